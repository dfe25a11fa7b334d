import csv
import gzip
import io
import os
import sys
import threading

import pytest
from data_helpers import cells, file, read, refusal
from hypothesis import given
from hypothesis import strategies as st

import minitrees as mt

CLEAN = """\
age,income,country,zip,member,status
31,1200.5,US,007,true,good
,-80.25,NA,010,false,bad
45,31000,DE,123,true,good
52,0.125,US,007,false,bad
"""
EXPECTED = {
    "age": [31, None, 45, 52],
    "income": [1200.5, -80.25, 31000, 0.125],
    "country": ["US", "NA", "DE", "US"],
    "zip": ["007", "010", "123", "007"],
    "member": [True, False, True, False],
    "status": ["good", "bad", "good", "bad"],
}
GERMAN = CLEAN.replace(",", ";").replace(".", ",")
QUOTED = "".join('"' + line.replace(",", '","') + '"\n' for line in CLEAN.splitlines())
UNTIDY = {
    "clean": CLEAN,
    "semicolons": CLEAN.replace(",", ";"),
    "tabs": CLEAN.replace(",", "\t"),
    "bars": CLEAN.replace(",", "|"),
    "decimal commas": GERMAN,
    "quoted decimal commas": QUOTED.replace(".", ","),
    "thousands": QUOTED.replace("1200.5", "1,200.5").replace("31000", "31,000"),
    "german thousands": GERMAN.replace("1200", "1.200").replace("31000", "31.000"),
    "spaced thousands": GERMAN.replace("1200", "1 200").replace("31000", "31\u202f000"),
    "money": CLEAN.replace("1200.5", "$1200.5").replace("-80.25", "($80.25)"),
    "minus sign": CLEAN.replace("-", "−"),
    "byte-order mark": "\ufeff" + CLEAN,
    "crlf": CLEAN.replace("\n", "\r\n"),
    "cr": CLEAN.replace("\n", "\r"),
    "crcrlf": CLEAN.replace("\n", "\r\r\n"),
    "no last line end": CLEAN.strip(),
    "quoted": QUOTED,
    "spaces": CLEAN.replace(",", " , "),
    "spaces around quotes": QUOTED.replace(",", " , ").replace("\n", " \n"),
    "empty lines": "\n" + CLEAN.replace("\n", "\n\n"),
    "empty rows": CLEAN.replace("bad\n", "bad\n,,,,,\n"),
    "trailing columns": CLEAN.replace("\n", ",,\n"),
    "trailing cells": CLEAN.replace("good\n", "good,\n"),
    "leading column": "".join("," + line for line in CLEAN.splitlines(True)),
    "title": "Loans of 2024\n" + CLEAN,
    "padded titles": "Loans,,,,,\nExported:,2024-01-31,,,,\n,,,,,\n" + CLEAN,
    "title with commas": "Loans, all of them, 2024\n\n" + GERMAN,
    "comment": "# a, b, c, d, e, f, g, h\n" + CLEAN,
    "excel's sep line": "sep=;\n" + GERMAN,
    "truth in capitals": CLEAN.replace("true", "TRUE", 1).replace("false", "False"),
    "gzip": gzip.compress(CLEAN.encode()),
    "joined gzip": gzip.compress(CLEAN[:50].encode()) + gzip.compress(CLEAN[50:].encode()),
    **{gap: CLEAN.replace("\n,", f"\n{gap},") for gap in ["NA", "N/A", "?", "NaN", " NA ", "-"]},
}


@pytest.mark.parametrize("name", UNTIDY)
def test_untidy_files_read_as_the_clean_one(name):
    table = read(UNTIDY[name])
    assert cells(table) == EXPECTED
    assert table.schema._replace(decimal=None) == read(CLEAN).schema


def test_types_are_reported():
    table = read(CLEAN)
    kinds = [field.kind for field in table.schema.fields]
    assert kinds == ["numeric", "numeric", "categorical", "categorical", "boolean", "categorical"]
    assert table.describe().splitlines()[2].split() == ["age", "numeric", "31", "to", "52", "1"]
    heard = []
    with mt.listen(lambda event: heard.append(event.text), "note"):
        assert read(CLEAN).notes == heard
    assert "'NA' is a code" in heard[0] and "--numeric zip" in heard[1]


def test_types_can_be_overridden():
    table = read(CLEAN, categorical="AGE", numeric=["zip"], drop=[1, "member"], missing=["NA", 45])
    assert cells(table) == {
        "age": [31, None, None, 52],
        "country": ["US", None, "DE", "US"],
        "zip": [7, 10, 123, 7],
        "status": EXPECTED["status"],
    }
    assert table.column("age").categories == (31, 52)
    assert cells(read("a,b\n-999.0,x\n1.5,y\n", missing="-999"))["a"] == [None, 1.5]
    assert cells(read("a,b\n1.1,x\n1.10,y\n", categorical=True))["a"] == ["1.1", "1.10"]


@pytest.mark.parametrize(
    ("content", "options", "parts"),
    [
        ("", {}, ["is empty"]),
        ("\n ,\n", {}, ["is empty"]),
        ("a,b\n", {}, ["no rows"]),
        ("a,b\n1,2\n\n3\n", {}, ["line 4", "1 cell", "has 2"]),
        ("a,b\n1,2,3\n4,5,6\n", {}, ["line 2", "3 cells"]),
        ("a,b\n1,2,3\n4\n", {}, ["line 2", "3 cells"]),
        ("a,b\nx,y,z\nx,y,w\n", {}, ["line 2", "3 cells"]),
        (
            "a,b\n1,x\n2,y\noops,x\n3,y\n",
            {},
            ["line 4", "'oops'", "--categorical a", "--missing oops"],
        ),
        ("a,b\n1,x\n2,y\n1_0,x\n3,y\n", {}, ["line 4", "'1_0'"]),
        ('a,b\n1,"x\ny"\n2,y\n3,y\noops,x\n', {}, ["line 6"]),
        ('a,b\n5,x\n"1,234",y\n', {}, ["line 3", "1234 or 1.234", "--decimal"]),
        ("a;b\n5;x\n1,234;y\n", {}, ["line 3", "--decimal"]),
        ("a;b\n5;x\n1.234;y\n", {}, ["line 3", "--decimal"]),
        ("a;b\n1,5;x\n2.5;y\n", {}, ["line 2", "decimal mark"]),
        ("a,b\n1.5,x\n", {"decimal": ","}, ["line 2", "decimal mark"]),
        ("a,b\n5%,x\n0.3,y\n", {}, ["line 3", "units"]),
        ("a,b\n1,x\n-inf,y\n", {}, ["line 3", "'a'", "infinite"]),
        ("a,b\n1,x\n1e999,y\n", {}, ["line 3", "infinite"]),
        ("Title\na,b,a\n1,2,3\n", {}, ["line 2", "columns 1 and 3", "'a'"]),
        ('a,b\n1,"x\n2,y\n3,"z"\n', {}, ["line 2", "quotation mark"]),
        ("name,2019,2021\nAnn,1,2\nBo,3,4\n", {}, ["line 1", "--header", "--no-header"]),
        ("a,b\n1,x\n2,é\n".encode("cp1252"), {}, ["line 3", "--encoding"]),
        ("a,b\n1,2\n".encode("utf-16"), {}, ["--encoding"]),
        ("a,b\n1,2\n".encode("utf-16-le"), {}, ["--encoding"]),
        (b"PK\x03\x04...", {}, ["workbook", "save it as CSV"]),
        (b"\xd0\xcf\x11\xe0...", {}, ["workbook", "save it as CSV"]),
        (gzip.compress(CLEAN.encode())[:-9], {}, ["cut short"]),
        (CLEAN, {"encoding": "hex"}, ["no text encoding"]),
        (CLEAN, {"drop": "agee"}, ["no column 'agee'", "'age'"]),
        (CLEAN, {"numeric": "country"}, ["line 2", "'US'"]),
        (CLEAN, {"numeric": "age", "categorical": "age"}, ["'age'", "cannot be"]),
        (CLEAN, {"delimiter": "::"}, ["one character"]),
        (CLEAN, {"decimal": ";"}, ["decimal must be"]),
    ],
)
def test_bad_files_get_the_place_and_the_cause(content, options, parts):
    message = refusal(read, content, **options)
    assert all(part in message for part in parts), message


@pytest.mark.parametrize(
    ("content", "options", "expected"),
    [
        ("a;b\n1,234;2,5\n", {}, [1.234]),
        ("a;b\n1.234;2,5\n", {}, [1234]),
        ("a;b\n1.234;2.5\n", {}, [1.234]),
        ("a;b\n1,234;x\n", {"decimal": "."}, [1234]),
        ("a;b\n1,234;x\n", {"decimal": ","}, [1.234]),
        ("a,b\n1.234,x\n", {}, [1.234]),
        ("a  b\n 1.5  2\n-3 4 \n", {}, [1.5, -3]),
        ("a,b\n12%,x\n7.5 %,y\n", {}, [12, 7.5]),
        ("a,b\nNA,x\nred,y\n", {}, [None, "red"]),
        ("a,b\nNA,x\nred,y\n", {"categorical": "a"}, ["NA", "red"]),
        ("a,b\nNA,x\nTRUE,y\n", {}, [None, True]),
        ("a,b\n2,x\n4,y\nmore,y\nmore,x\n", {}, ["2", "4", "more", "more"]),
        ("a,b\nAa,1\nAA,2\nmW,3\nMW,4\n", {}, ["Aa", "AA", "mW", "MW"]),
        ("a,b\nYes,1\nyes,2\nyes,3\n", {}, ["yes"] * 3),
        ("a,b\nYes,1\nyes,2\n", {"categorical": "a"}, ["Yes", "yes"]),
        ("a,b\ne\u0301,1\n\u00e9,2\n", {}, ["é", "é"]),
        ("a,b\né,1\n".encode("utf-16"), {"encoding": "utf-16"}, ["é"]),
    ],
)
def test_spellings(content, options, expected):
    assert cells(read(content, **options))["a"] == expected


@pytest.mark.parametrize(
    ("content", "options", "names", "size"),
    [
        ("1.5,2\n3,4\n", {}, ["x0", "x1"], 2),
        ("1.5,a\n3,b\n4,a\n", {}, ["x0", "x1"], 3),
        ("1.5,,\n3,b,2\n4,a,2\n", {}, ["x0", "x1", "x2"], 3),
        ("red,yes\nblue,no\nred,yes\nred,no\n", {}, ["x0", "x1"], 4),
        ("Title\nred,1\nblue,2\n", {"header": False}, ["x0", "x1"], 2),
        ("Title\ncolour,ok\nred,yes\nblue,no\n", {}, ["colour", "ok"], 2),
        ("1,0,y\n5,6,a\n7,8,a\n", {}, ["1", "0", "y"], 2),
        ("1.5,2.5\n3,4\n", {"header": True}, ["1.5", "2.5"], 1),
        (",a\n0,x\n1,y\n", {}, ["Unnamed: 0", "a"], 2),
        ("a\n1\n2\n", {}, ["a"], 2),
    ],
)
def test_headers(content, options, names, size):
    table = read(content, **options)
    assert (table.names, len(table)) == (names, size)


def test_targets_keep_their_types():
    def targets(*words):
        return read("a,y\n" + "".join(f"1,{word}\n" for word in words)).split_target()[1]

    assert repr(targets("20", "10.0")) == "[20, 10]"
    assert repr(targets("20", "10.5")) == "[20.0, 10.5]"
    assert repr(targets("01", "1")) == "['01', '1']"
    assert repr(targets("TRUE", "false")) == "[True, False]"
    assert "line 3: the target 'y' is missing" in refusal(targets, "a", "", "b")
    assert read(CLEAN).split_target("Member")[0].schema.target == "member"


def test_a_column_may_change_late_in_a_large_file():
    rows = [f"{n % 50},{n % 7},{n % 9 + 1}.125,x\n" for n in range(30_000)]
    text = "a,b,c,d\n" + "".join(rows)
    table = read(text + '007,NA,"1,234.5","y\nz"\n')
    assert table.row(8) == {"a": 8, "b": 1, "c": 9.125, "d": "x"}
    assert table.row(-1) == {"a": 7, "b": None, "c": 1234.5, "d": "y\nz"}
    assert "line 30002: column 'b'" in refusal(read, text + "1,oops,1,x\n")
    assert "line 30002: the text is not" in refusal(read, text.encode() + b"1,1,1,\xff\n")


@given(
    st.lists(
        st.sampled_from(["", " ", "NA", ".", "n.a.", "–", "?", "-99"]), min_size=1, max_size=3
    ),
    st.sampled_from([3, 10**6]),
    st.sampled_from([(",", ""), (",", ".25"), (";", ",25")]),
    st.integers(0, 4000),
)
def test_missing_words_may_start_anywhere_and_change(words, distinct, marks, first):
    (delimiter, fraction), rows = marks, range(6000)
    absent = {n: words[n * len(words) // 6000] for n in rows[first + 1 :: 7]}
    lines = [absent.get(n, f"{n % distinct}{fraction}") + f"{delimiter}a\n" for n in rows]
    table = read(f"x{delimiter}y\n" + "".join(lines), missing=[-99] if "-99" in words else None)
    expected = [None if n in absent else n % distinct + 0.25 * bool(fraction) for n in rows]
    assert cells(table)["x"] == expected


@given(
    st.lists(
        st.tuples(
            st.none() | st.floats(allow_nan=False, allow_infinity=False),
            st.text('ab,;"\n é', min_size=1).filter(lambda text: text == text.strip()),
        ),
        min_size=1,
        max_size=30,
    ),
    st.sampled_from(",\t"),
    st.sampled_from(["\n", "\r\n"]),
    st.sampled_from([1, 300]),  # many copies make blocks end anywhere, even inside quotes
)
def test_what_the_csv_module_writes_is_read_back(rows, delimiter, line_end, copies):
    text, rows = io.StringIO(), rows * copies
    csv.writer(text, delimiter=delimiter, lineterminator=line_end).writerows([("x", "w"), *rows])
    table = read(text.getvalue(), delimiter=delimiter)
    assert list(zip(*cells(table).values())) == rows


def test_paths_streams_and_standard_input(tmp_path, monkeypatch):
    path = tmp_path / "loans.csv"
    path.write_text(CLEAN)
    monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(file(gzip.compress(CLEAN.encode()))))
    for given_source in path, str(path), io.StringIO(CLEAN), "-":
        assert cells(mt.read_table(given_source)) == EXPECTED
    assert "No such file" in refusal(mt.read_table, tmp_path / "absent.csv")
    assert "cannot read" in refusal(mt.read_table, tmp_path)
    assert "expected a path" in refusal(mt.read_table, 3)


@pytest.mark.skipif(not hasattr(os, "mkfifo"), reason="needs named pipes")
def test_a_pipe_is_read_once(tmp_path):
    os.mkfifo(pipe := tmp_path / "pipe")
    threading.Thread(target=pipe.write_text, args=[CLEAN], daemon=True).start()
    assert cells(mt.read_table(pipe)) == EXPECTED


def test_an_endless_line_is_refused():
    content = gzip.compress(b"a,b\n") + gzip.compress(b"1" * 1_000_000) * 500
    assert "line 2: a line may have at most" in refusal(read, content)


def test_prediction_files_are_read_with_the_training_types():
    schema = read(CLEAN, missing="-1").split_target()[0].schema
    text = "extra;Member;ZIP;Country;INCOME;Age\n1;TRUE;123;NA;2,5;-1\n2;;10;FR;;\n3;;;;;\nx;;;;;\n"
    X, y = mt.read_data(file(text), schema=schema)
    assert y is None and X.names == ["age", "income", "country", "zip", "member"]
    assert list(X.row(0).values()) == [None, 2.5, "NA", "123", True]
    assert list(X.row(1).values()) == [None, None, "FR", "010", None]
    assert X.column("country").categories == ("DE", "NA", "US", "FR")
    assert mt.read_data(file(CLEAN), schema=schema)[1] == EXPECTED["status"]
    assert cells(read(CLEAN, schema=schema, drop="only in training")) == EXPECTED
    unfilled = CLEAN.replace("good", "").replace("bad", "")
    assert mt.read_data(file(unfilled), schema=schema)[1] is None
    assert mt.read_data(file(CLEAN.replace("good", "")), schema=schema, target=False)[1] is None
    assert "needs the column 'age'" in refusal(read, CLEAN.replace("age", "years"), schema=schema)
    assert "line 2" in refusal(read, CLEAN.replace("31,", "old,"), schema=schema)


def test_a_model_from_a_file_with_no_header_reads_such_files():
    schema = mt.read_data(file("yes,red,big\nno,blue,big\n"), header=False, target=0)[0].schema
    X, y = mt.read_data(file("blue,small\nred,big\n"), schema=schema)
    assert (cells(X), y) == ({"x1": ["blue", "red"], "x2": ["small", "big"]}, None)
    X, y = mt.read_data(file("no,red,big\n"), schema=schema)
    assert (cells(X), y) == ({"x1": ["red"], "x2": ["big"]}, ["no"])
    assert "has 4 columns" in refusal(read, "no,red,big,7\n", schema=schema)
    assert read("no,red,big,7\n", schema=schema, drop=3).row(0)["x1"] == "red"


def test_quoted_cells_run_across_blocks():
    cell = "line\n" * 40 + "end"
    text = "n,text\n" + "".join(f'{n},"{cell}"\n' for n in range(2000))
    assert cells(read(text)) == {"n": list(range(2000)), "text": [cell] * 2000}
    assert f"line {2 + 41 * 2000}: this row" in refusal(read, text + "1\n")
