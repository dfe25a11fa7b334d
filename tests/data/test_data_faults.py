"""Inputs that once gave a silently wrong answer: rows, new data, and files of two meanings."""

import bz2
import enum
import lzma
import sqlite3
from datetime import date, datetime

import pytest
from data_helpers import cells, file, read, refusal
from hypothesis import given
from hypothesis import strategies as st

import minitrees as mt
from minitrees.data.convert import as_table


def fitted(text, **options):
    return mt.TreeClassifier(prune=False).fit(*mt.read_data(file(text), **options))


def predicted(model, text, **options):
    return model.predict(mt.read_data(file(text), schema=model.schema_, target=False, **options)[0])


def reloaded(model, folder):
    mt.save(model, folder / "model.json")
    return mt.load(folder / "model.json")


def notes_of(work, *arguments):
    heard = []
    with mt.listen(lambda event: heard.append(event.text), "note"):
        work(*arguments)
    return " ".join(heard)


def rows(header, *lines, times=4):
    return header + "\n" + "".join(f"{line}\n" for line in lines) * times


# One row in, one answer out


def test_an_empty_row_is_a_case_in_predict_only():
    model = fitted(rows("a,b,y", "1,5,low", "9,5,high", "2,5,low", ",,", ""))
    assert predicted(model, "a,b\n1,5\n,\n\n9,5\n1,6\n\n") == ["low", "low", "high", "low"]
    assert predicted(model, "a\r\r\n9\r\r\n1\r\r\n") == ["high", "low"]
    assert predicted(model, ",\n9,5\n") == ["low", "high"]
    assert predicted(model, 'a\n\n9\n\n9\n""\n\n') == ["low", "high", "low", "high", "low"]
    assert predicted(model, '{"a": 9}\n{}\n\n{"a": 9}\n') == ["high", "low", "high"]
    assert mt.read_data(file("a,b,y\n1,5,low\n,,\n"), schema=model.schema_)[1] == ["low"]


def test_a_column_that_no_test_uses_is_not_needed(tmp_path):
    model = fitted(rows("a,b,c,y", "1,5,u,low", "9,5,u,high"))
    for each in model, reloaded(model, tmp_path):
        assert predicted(each, "a\n9\n") == predicted(each, "a,b\n9,oops\n") == ["high"]
        assert each.predict([{"a": 9}]) == each.predict({"a": [9], "b": ["oops"]}) == ["high"]
        assert each.predict_one({"a": 9}) == each.predict_one([9, "oops", "v"]) == "high"
        assert "needs the column 'a'" in refusal(predicted, each, "b,c\n5,u\n")


def test_database_rows_are_matched_by_name():
    model = fitted(rows("a,b,y", "1,5,low", "9,5,high"))
    database = sqlite3.connect(":memory:")
    database.row_factory = sqlite3.Row
    found = database.execute("select 1 as b, 9 as a").fetchall()
    database.close()
    assert model.predict(found) == [model.predict_one(found[0])] == ["high"]


# New data is read as the training data was


def test_the_decimal_mark_of_training_stands(tmp_path):
    model = reloaded(fitted(rows("pay;y", "850,5;low", "1.200;high")), tmp_path)
    assert predicted(model, "pay\n2.500\n") == model.predict([["2.500"]]) == ["high"]
    assert predicted(model, "pay;n\n2.500;1\n3,5;1\n") == ["high", "low"]
    assert "--decimal" in refusal(predicted, model, "pay\n2.500\n3.5\n")
    assert predicted(model, "pay\n2.500\n3.5\n", decimal=".") == ["low", "low"]


def test_percentages_and_fractions_are_not_mixed_up(tmp_path):
    percent = reloaded(fitted(rows("use,y", "20%,low", "70%,high")), tmp_path)
    assert predicted(percent, "use\n66%\n") == predicted(percent, "use\n66\n") == ["high"]
    assert "percentages in training" in refusal(predicted, percent, "use\n0.66\n")
    assert "percentages in training" in refusal(percent.predict, [[0.66]])
    assert "percentages in training" in refusal(percent.predict_one, [0.66])
    fraction = fitted(rows("use,y", "0.2,low", "0.7,high"))
    assert "has percentages" in refusal(predicted, fraction, "use\n25%\n")


def test_the_users_missing_words_hold_everywhere(tmp_path):
    text = rows("t,y", "1,cold", "9,warm", "-999,broken")
    model = reloaded(fitted(text, missing=-999), tmp_path)
    assert predicted(model, "t\n-999\n") == ["broken"]
    for cell in -999, -999.0, "-999":
        assert model.predict([[cell]]) == [model.predict_one([cell])] == ["broken"]
    assert model.predict(mt.Table({"t": [-999, -998]})) == ["broken", "cold"]


def test_another_sampling_rate_is_refused(tmp_path):
    def log(gap, size):
        steps = [(run, n * gap) for run in range(8) for n in range(size)]
        return "run,time,x,y\n" + "".join(f"{r},{t},{t * (r % 2)},{r % 2}\n" for r, t in steps)

    X, y = mt.read_data(file(log(1, 6)), id="run")
    model = reloaded(mt.GrammarTreeClassifier().fit(X, y), tmp_path)
    assert predicted(model, log(1, 9)) == y
    assert "0.1 apart" in refusal(predicted, model, log(0.1, 60))
    assert len(predicted(model, log(0.1, 60), step=0.1)) == 8


def test_values_far_outside_training_get_a_note(tmp_path):
    model = reloaded(fitted(rows("height,y", "1.5,short", "1.9,tall")), tmp_path)
    assert "far outside" in notes_of(model.predict, [[168], [172]])
    assert not notes_of(model.predict, [[1.4], [2.1], [170]])


class Colour(enum.Enum):
    RED = "r"
    BLUE = "b"


@pytest.mark.parametrize(
    ("known", "others"),
    [
        (
            [datetime(2024, 1, 1), datetime(2024, 1, 2)],
            [date(2024, 1, 2), "2024-01-02T00:00:00.000"],
        ),
        ([date(2024, 1, 1), date(2024, 1, 2)], [datetime(2024, 1, 2), "2024-01-02"]),
        (list(Colour), ["b", Colour.BLUE]),
        (["RED", "BLUE"], [Colour.BLUE, " blue\n"]),
        (["Colour.RED", "Colour.BLUE"], [Colour.BLUE]),
        (["Bern", "Zürich"], ["zürich", "ZÜRICH", "Zu\u0308rich"]),
        (["001", "007"], [7, 7.0, "7"]),
        ([False, True], ["TRUE", 1, "1"]),
    ],
)
def test_a_category_is_found_in_another_type_or_spelling(known, others):
    model = mt.TreeClassifier(prune=False).fit(
        [known[:1]] * 9 + [known[1:]] * 4, [*"aaaaaaaaabbbb"]
    )
    for cell in others:
        assert model.predict([[cell]]) == [model.predict_one([cell])] == ["b"], cell


def test_a_category_is_found_by_its_spellings_and_no_others():
    model = fitted(rows("k,y", "few,a", "few,a", "1000,b"))
    assert predicted(model, 'k\n"1,000"\n') == model.predict([["1,000"]]) == ["b"]
    assert predicted(model, "k\n$1000\n") == model.predict([["$1000"]]) == ["a"]
    exact = fitted(rows("k,y", "mW,a", "MW,a", "kW,b"))
    assert exact.schema_.fields[0].exact and exact.predict([["KW"], ["kW"]]) == ["a", "b"]


def test_every_inexact_match_is_noted():
    model = fitted(rows("T,y", "mW,a", "kW,b"))
    heard = notes_of(predicted, model, "t,temp\nMW,1\n")
    assert "took column 't' for 'T'" in heard and "took 'MW' for 'mW'" in heard
    assert not notes_of(predicted, model, "T\nmW\n")


# Readers


def test_a_name_alone_drops_nothing():
    lines = [f"{n * 137 % 4001},{n * 17 % 101},{n % 2}" for n in range(40)]
    table = as_table(read(rows("Reynolds number,index,b", *lines, times=1)))
    assert not any(field.ignored for field in table.schema.fields)


def test_a_text_column_of_small_groups_is_used():
    text = rows("shop,y", *(f"shop {n},{'ab'[n % 2]}" for n in range(20)), times=3)
    assert fitted(text).selected_features_ == ["shop"]


def test_a_column_that_counts_the_rows_is_not_learned_from():
    lines = [f"{n * 7 % 5},{1000 + n},{'ab'[n > 19]}" for n in range(40)]
    text = rows("x,customer,y", *lines, times=1)
    assert "customer" not in fitted(text).selected_features_
    assert fitted(text, numeric="customer").selected_features_ == ["customer"]
    assert fitted(text, drop="x").selected_features_ == ["customer"]
    lines = [f"r{n % 4},{n // 4},{n},{n % 3},{n % 2}" for n in range(40)]
    assert mt.read_series(file(rows("run,step,line,x,y", *lines, times=1)), id="run")[0].names == [
        "x"
    ]


def test_one_leading_zero_leaves_numbers_numbers():
    table = read(rows("income,y", *(f"{1000 + 7 * n},a" for n in range(99)), "0950,b", times=1))
    assert cells(table)["income"][-2:] == [1686, 950]


def test_labels_and_codes_are_not_merged():
    text = rows("x,y", "1,250.1", "2,250.10")
    assert "--categorical y" in refusal(mt.read_data, file(text))
    assert set(mt.read_data(file(text), categorical="y")[1]) == {"250.1", "250.10"}
    assert set(mt.read_data(file(text), numeric="y")[1]) == {250.1}
    codes = [8944100000000000011, 8944100000000000029]
    assert cells(mt.Table({"sim": codes}))["sim"] == codes
    assert cells(read(rows("sim", *codes, times=1)))["sim"] == list(map(str, codes))


@pytest.mark.parametrize(("usual", "other"), [("good", "good."), ("CO", "Co"), ("up", "Up")])
def test_near_copies_of_labels_have_one_rule(usual, other):
    def sources(y):
        yield [[n % 3] for n in range(len(y))], y
        yield mt.read_data(file(rows("x,y", *(f"1,{label}" for label in y), times=1)))
        series = rows(f"@classLabel true {usual} {other}\n@data", *(f"1:{v}" for v in y), times=1)
        yield [[1]] * len(y), mt.read_series(file(series))[1]

    for X, y in sources([usual] * 9 + [other]):
        assert "nearly the same" in refusal(mt.TreeClassifier().fit, X, y)
    for X, y in sources([usual, other] * 5):
        model = mt.TreeClassifier()
        assert "nearly the same" in notes_of(model.fit, X, y)
        assert model.classes_ == sorted([usual, other])
    assert "nearly the same" in refusal(mt.TreeClassifier().fit, [[0]] * 9, [1] * 8 + ["1"])


def test_a_list_in_quotes_is_no_decimal_comma():
    text = 'a,b\n"1,2",1.125\n"2,3",1.250\n'
    assert "--decimal" in refusal(read, text)
    assert "--categorical a" in refusal(read, text + '"4,5",1.5\n')
    assert cells(read(text, categorical="a", decimal=".")) == {
        "a": ["1,2", "2,3"],
        "b": [1.125, 1.25],
    }


def test_points_that_may_be_thousands_are_noted():
    text = "n\tk\n990\ta\n1.200\tb\n12.000\ta\n"
    assert "--decimal" in read(text).notes[0]
    assert cells(read(text, decimal=","))["n"] == [990, 1200, 12000]
    assert not read(text, decimal=".").notes


def test_a_code_for_missing_is_named():
    text = rows("a,y", *(f"{n % 7},{-200 if n % 5 == 0 else n % 13}" for n in range(50)), times=1)
    assert "--missing -200" in refusal(mt.read_data, file(text))
    assert -200 in mt.read_data(file(text), numeric="y")[1]
    assert "--missing -200" in as_table(mt.read_data(file(text), target="a")[0]).notes[0]
    lines = [f"-200,{n % 13}:{-200 if n % 5 == 0 else n % 13}" for n in range(50)]
    text = rows("@targetLabel true\n@data", *lines, times=1)
    assert "--missing -200" in refusal(mt.read_series, file(text))
    assert "--missing -200" in mt.read_series(file(text), numeric="target")[0].notes[0]


@pytest.mark.parametrize(
    ("times", "expected"),
    [
        ("02:40 02:55 02:10 02:25", "summer time"),
        ("23:40 23:55 00:10 00:25", "midnight"),
        ("0 1 0 1", "--id"),
        ("10:00 10:05 10:05 10:10", [1, 2, 3, 4]),
        ("10:10 10:05 10:05 10:00", [4, 2, 3, 1]),
        ("02:40+02:00 02:55+02:00 02:10+01:00 02:25+01:00", [1, 2, 3, 4]),
    ],
)
def test_a_log_is_never_shuffled_by_its_clock(times, expected):
    text = rows("time,x", *(f"{time},{x}" for x, time in enumerate(times.split(), 1)), times=1)
    if isinstance(expected, str):
        assert expected in refusal(mt.read_series, file(text))
        assert mt.read_series(file(text), time=False)[0].row(0)["x"] == [1, 2, 3, 4]
    else:
        assert mt.read_series(file(text))[0].row(0)["x"] == expected


def test_a_constant_column_is_not_taken_for_a_label_that_varies():
    text = "run,step,operator,label\n1,0,Al,0\n1,1,Al,1\n2,0,Bo,1\n2,1,Bo,0\n"
    assert "'operator'" in refusal(mt.read_series, file(text), id="run")


BODY = "1.5,2,lo\n3.5,4,hi\n5.5,6,lo\n"
NOMINAL = "% A title\n@RELATION r\n@attribute x numeric\n"
NOMINAL += "@ATTRIBUTE 'y' real\n@attribute c {lo, hi}\n@data\n"
SAME = {
    "totals": ("x,y,c\n" + BODY + "Total,12,\nAverage,4,\n", {}),
    "an average": ("x,y,c\n" + BODY + "Mean,4,\nMax,6,\n", {}),
    "R": ('"x","y","c"\n"1",1.5,2,"lo"\n"2",3.5,4,"hi"\n"7",5.5,6,"lo"\n', {}),
    "R with spaces": ('"x" "y" "c"\n"Al" 1.5 2 "lo"\n"Bo" 3.5 4 "hi"\n"Cy" 5.5 6 "lo"\n', {}),
    "comments": ("# a remark, or two\n" * 110 + "x,y,c\n" + BODY, {}),
    "numpy": ("# x y c\n" + BODY.replace(",", " "), {}),
    "numpy with commas": ("# x,y,c\n" + BODY, {}),
    "units": ("x,y,c\nm,s,\n" + BODY, {"skip": "2-2"}),
    "wide preamble": ("a,b,c,d,e\nf,g,h,i,j\nx,y,c\n" + BODY, {"skip": 2}),
    "logger": ("TOA5,a,b,c,d\nx,y,c\nm,s,\nAvg,Smp,Smp\n" + BODY, {"skip": "1,3-4"}),
    "arff": (NOMINAL + "1.5,2,lo\n% remark\n3.5, 4, 'hi'\n5.5\t6\t\"lo\"\n", {}),
    "sparse arff": (NOMINAL + "{0 1.5, 1 2}\n{0 3.5,1 4,2 'hi'}\n{0 5.5, 1 6}\n", {}),
    "json lines": (
        '{"x": 1.5, "y": 2, "c": "lo"}\n\n{"c": "hi", "x": 3.5, "y": 4}\n{"x":5.5,"y":6,"c":"lo"}',
        {},
    ),
}


@pytest.mark.parametrize("name", SAME)
def test_other_layouts_and_formats_read_as_plain_csv(name):
    text, options = SAME[name]
    assert list(cells(read(text, **options)).items()) == list(cells(read("x,y,c\n" + BODY)).items())


@pytest.mark.parametrize(
    ("content", "part"),
    [
        (SAME["units"][0], "--skip 2-2"),
        ("a\tb\tc\nd\td\td\n\t\tclass\nu\tv\tw\nu\tu\tw\n", "--skip 2-3"),
        (SAME["wide preamble"][0], "--skip"),
        (SAME["logger"][0], "--skip"),
        (
            rows("1" + "\t0.5" * 9, *(f"{n % 2}" + f"\t{n}.5" * 9 for n in range(9))),
            "a series on each",
        ),
        ("a,b\n1,2\n".encode("utf-16"), "--encoding utf-16"),
        ("a,b\n1,x\0\n2,y\n", "line 2: the text has a NUL"),
        ("a,b\noops,x\n1,x\n2,y\n3,y\n4,x\n", "--missing oops"),
        ("a,b\nstring,string\nu,v\nu,w\n", "--skip 2-2"),
        (bz2.compress(b"a,b\n"), "bzip2"),
        (lzma.compress(b"a,b\n"), "xz"),
        ('<?xml version="1.0"?>\n<log>\n\t<trace/>\n</log>\n', "XES"),
        ('[{"a": 1},\n{"a": 2}]', "JSON array"),
        ('{"a": 1}\n[1, 2]\n', "line 2: each line must be one JSON object"),
        (NOMINAL + "1,2\n", "line 7: this row has 2 values for 3"),
        ("@relation r\n@attribute s relational\n", ".ts file"),
    ],
)
def test_files_that_cannot_be_read_get_true_advice(content, part):
    assert part in refusal(mt.read_data, file(content))


def test_rows_that_look_like_comments_or_summaries_are_kept():
    assert cells(read("#,k\n#1,1\n#2,2\n3,3\n", categorical=0))["k"] == [1, 2, 3]
    assert cells(read("name,age\nAl,3\nMax,4\nTotal,7\n"))["name"] == ["Al", "Max"]


def test_semicolons_inside_cells_do_not_cut_them():
    assert cells(read("a;b,1.5,x\nc;d,2.5,y\n", header=False))["x0"] == ["a;b", "c;d"]


def test_json_keys_may_be_absent_or_nested():
    table = read('{"a": 1, "y": true}\n{"car": {"age": 3}, "a": null, "y": false}\n{"z": "007"}\n')
    assert cells(table) == {
        "car.age": [None, 3, None],
        "a": [1, None, None],
        "z": [None, None, "007"],
        "y": [True, False, None],
    }
    assert table.names[-1] == "y"
    assert "'tags' are left out" in read('{"a": 1, "tags": [2]}').notes[0]


@given(st.lists(st.text("ab ,'\"\\%{}", min_size=1).map(lambda text: f"x{text}x"), min_size=1))
def test_quoted_arff_text_is_read_back(texts):
    escaped = ("".join("\\" + c if c in "'\\%" else c for c in text) for text in texts)
    head = "@relation r\n@attribute s string\n@attribute n {1,2}\n@data\n"
    table = read(head + "".join(f"'{text}',?\n" for text in escaped))
    assert cells(table) == {"s": texts, "n": [None] * len(texts)}


def test_a_dozen_names_get_a_note():
    text = rows(
        "who,age,y", *(f"{name}x,{n % 5},{n % 2}" for n, name in enumerate("ABCDEFGHIJKL")), times=1
    )
    assert "no model but ID3 learns from column 'who'" in notes_of(fitted, text)
    assert "who" not in fitted(text).selected_features_


def test_a_label_with_a_stray_mark_is_no_class():
    y = ["pass", "fail"] * 9 + ["Pass!"]
    assert "nearly the same" in refusal(mt.TreeClassifier().fit, [[0]] * 19, y)
