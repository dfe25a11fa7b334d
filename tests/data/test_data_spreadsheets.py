"""What spreadsheets and other programs add to a table."""

import pytest
from data_helpers import cells, file, read, refusal

import minitrees as mt
from minitrees.data.convert import as_table


@pytest.mark.parametrize("size", [3, 30_000])
@pytest.mark.parametrize("last", ["Total,6,9", ",Grand total:,$9.00", "SUM,,9\n,,\n"])
def test_a_last_row_of_totals_is_skipped(size, last):
    clean = "a,b,c\n" + "".join(f"{row},{row % 7},{row % 3}\n" for row in range(size))
    table = read(clean + last)
    assert cells(table) == cells(read(clean))
    assert table.notes == [f"skipped the row of totals at line {size + 2}"]


@pytest.mark.parametrize(
    "rows", ["Total,1\nMen,2\nTotal,3", "a,1\nTotal,2\nb,3", "a,x\nb,y\nsum,z"]
)
def test_total_may_be_a_category(rows):
    assert len(read(f"who,what\n{rows}")) == 3


@pytest.mark.parametrize(
    ("name", "step", "ignored"),
    [
        ("CUSTID", 1, True),
        ("Sr. No.", 1, True),
        ("id", 7, True),
        ("Mach number", 7, False),
        ("day", 1, False),
        ("paid", 7, False),
    ],
)
def test_row_numbers_are_ignored(name, step, ignored):
    rows = "".join(f"{1 + step * row},{row % 2},{row % 3}\n" for row in range(20))
    assert as_table(read(f"{name},b,c\n{rows}")).schema.fields[0].ignored == ignored


def test_an_accountants_dash_is_zero():
    assert cells(read('a,b\n"$1,200.00",u\n $-   ,v\n$ -,w\n-,x\n'))["a"] == [1200, 0, 0, None]


def test_na_among_initials_is_a_gap():
    assert cells(read("school,n\nP,1\nPS,2\nNA,3\n"))["school"] == ["P", "PS", None]


def test_true_and_false_are_one_and_zero_where_a_model_wants_numbers():
    schema = mt.Table({"a": [0.5], "b": [1]}).schema
    assert cells(read("a,b\nTrue,1\nFALSE,2\n,3\n", schema=schema))["a"] == [1, 0, None]
    assert "'True'" in refusal(read, "a,b\nTrue,1\n2.5,2\n", schema=schema)


def test_rows_with_no_target_are_counted_or_left_out():
    text = "x,y\n1,\n2,5\n3,NA\n4,6\n"
    assert "line 2: the target 'y' is missing (2 of 4 rows)" in refusal(mt.read_data, file(text))
    X, y = mt.read_data(file(text), labelled_only=True)
    assert (cells(X), y) == ({"x": [2, 4]}, [5, 6]) and "left out 2 of 4 rows" in X.notes[0]
    assert mt.read_data(file(text), schema=X.schema, labelled_only=True)[1] == y


@pytest.mark.parametrize("y", [list(range(100)), [n / 7 for n in range(12)], list("ab" * 10)])
def test_a_split_holds_out_a_quarter_of_numbers_and_of_classes(y):
    assert len(mt.train_test_split([[0]] * len(y), y)[3]) == len(y) // 4


@pytest.mark.parametrize("end", ["\n", "\r\n"])
def test_files_joined_end_to_end(end):
    part = "\ufeffa,b,c\n1,2,x\n3,4,y\n".replace("\n", end)
    assert cells(read(part * 2)) == {"a": [1, 3] * 2, "b": [2, 4] * 2, "c": ["x", "y"] * 2}


MIDNIGHT = """run,Date,Time,x,result
a,2024-03-02,00:00:00,3,ok
a,2024-03-01,23:59:50,1,ok
a,2024-03-01,23:59:55,2,ok
b,2024-03-05,10:00:00,7,fail
"""


@pytest.mark.parametrize("time", [None, "Date", "time"])
def test_a_date_and_a_clock_time_are_one_time(time):
    X, y = mt.read_series(file(MIDNIGHT), id="run", time=time)
    assert (X.row(0), y) == ({"x": [1, 2, 3]}, ["ok", "fail"])
    assert mt.read_series(file(MIDNIGHT), schema=X.schema)[0].row(0) == X.row(0)


def test_a_second_clock_is_ignored_but_elapsed_time_is_not():
    rows = [f"{r},{t},{100 * r + t},{2 * t},{r % 2}\n" for r in range(4) for t in range(3)]
    X, _ = mt.read_series(file("run,step,epoch,run_time,y\n" + "".join(rows)), id="run")
    assert X.names == ["run_time"] and "'epoch' is ignored" in X.notes[-1]


@pytest.mark.parametrize("top", ["Sales, 2024\nx,y\n", "x,y\ndegC,m/s\n"])
def test_a_second_header_is_named_as_the_cause(top):
    assert "line 2: this line and line 1 could each" in refusal(read, top + "0,1\n2,3\n4,5\n")


def test_a_model_takes_a_file_with_no_rows():
    series = mt.read_series(file("run,step,x,y\n1,0,2,a\n1,1,3,a\n2,0,4,b\n"), id="run")[0]
    for X, header in (read("x,kind\n1,a\n"), "x,kind\n"), (series, "run,step,x,y\n"):
        empty, y = mt.read_data(file(header), schema=X.schema)
        assert (len(empty), empty.names, y) == (0, X.names, None)


@pytest.mark.parametrize(("day", "order"), [("03", "mdy"), ("31", None)])
def test_a_model_remembers_the_order_of_day_and_month(day, order):
    X, _ = mt.read_series(file(f"date,x\n01/{day}/2024,1\n01/02/2024,2\n"), date_order=order)
    new, _ = mt.read_series(file("date,x\n02/01/2024,5\n01/02/2024,6\n"), schema=X.schema)
    assert new.row(0) == {"x": [6, 5]}


def test_a_model_remembers_the_decimal_mark_for_numbers_that_leave_it_open():
    schema = read("a;b\n1,500;x\n", decimal=",").schema
    for text, value in ("a;b\n1,234;x\n", 1.234), ("a,b\n1.234,x\n", 1234), ("a,b\n1.5,x\n", 1.5):
        assert cells(read(text, schema=schema))["a"] == [value]


def test_the_word_that_makes_numbers_categories_has_its_line():
    assert "'oops' (the file, line 3)" in read("a,y\n1.5,p\noops,q\n3.5,p\n").notes[0]
