import copy
import math
import pickle
import tracemalloc
from array import array
from collections import namedtuple
from datetime import date
from decimal import Decimal

import pytest
from data_helpers import all_rows, cells, read, refusal
from hypothesis import given
from hypothesis import strategies as st

import minitrees as mt
from minitrees.data.convert import as_data, as_series, as_table, conform
from minitrees.data.labels import as_labels, match_labels
from minitrees.data.one_case import case_reader

COLUMNS = {"size": [1, None, 2.5], "colour": ["red", "blue", None], "ok": [True, False, True]}
ROWS = [list(row) for row in zip(*COLUMNS.values())]
SCHEMA = mt.Table(COLUMNS).schema


def test_every_shape_of_table_gives_the_same_cells():
    Row = namedtuple("Row", COLUMNS)
    sparse_dicts = [{k: v for k, v in zip(COLUMNS, row) if v is not None} for row in ROWS]
    for data in COLUMNS, sparse_dicts, [Row(*row) for row in ROWS], iter(sparse_dicts):
        assert cells(as_data(data)) == COLUMNS
    assert cells(as_data(ROWS)) == dict(zip(["x0", "x1", "x2"], COLUMNS.values()))
    assert [field.kind for field in SCHEMA.fields] == ["numeric", "categorical", "boolean"]


@pytest.mark.parametrize(
    ("values", "categorical", "expected"),
    [
        ([1, math.nan, "NA"], None, [1.0, None, None]),
        ([Decimal("1.5"), 2], None, [1.5, 2.0]),
        ([10.0, 2, math.nan], True, [10, 2, None]),
        (["1", "01"], None, ["1", "01"]),
        ([True, 1, "a", "b"], None, ["True", 1, "a", "b"]),
        ([date(2024, 1, 31)], None, ["2024-01-31"]),
    ],
)
def test_cells_become_plain_values(values, categorical, expected):
    assert repr(mt.Table({"a": values}, categorical).column("a").cells()) == repr(expected)


@given(st.permutations(["b", "a", 2, 1.0, 1, True, None, 2.5]))
def test_categories_do_not_depend_on_row_order(values):
    categories = mt.Table({"a": values}, True).column("a").categories
    assert repr(categories) == "(1, 2, 2.5, 'True', 'a', 'b')"


def test_take_drop_and_row():
    table = mt.Table(COLUMNS)
    assert all_rows(table.take([2, 0, -1])) == [dict(zip(COLUMNS, ROWS[i])) for i in (2, 0, 2)]
    assert table.take([0]).schema == table.schema and len(table.take([])) == 0
    assert table.drop(["size", 2]).names == ["colour"]
    assert "no position 3" in refusal(table.take, [3])
    assert "positions" in refusal(table.take, [True, False, True])


def test_the_user_s_data_is_neither_changed_nor_shared():
    data = copy.deepcopy(COLUMNS)
    table = as_table(data, categorical=["size"])
    assert data == COLUMNS
    data["size"][0] = 99
    assert cells(table) == COLUMNS


@pytest.mark.parametrize("data", [mt.Table(COLUMNS), mt.SeriesSet([COLUMNS, COLUMNS])])
def test_the_cache_is_neither_pickled_nor_taken(data):
    data.cache["key"] = lambda: None
    for other in pickle.loads(pickle.dumps(data)), data.take(range(len(data))):
        assert (all_rows(other), other.schema, other.cache) == (all_rows(data), data.schema, {})


@pytest.mark.parametrize(
    ("data", "parts"),
    [
        ([], ["empty"]),
        ({"a": []}, ["empty"]),
        ("loans.csv", ["read_table"]),
        (None, ["expected rows"]),
        ([1, 2, 3], ["row 0", "Reshape"]),
        ([[1, 2], [3]], ["row 1 has 1 values"]),
        ([[1], {"a": 1}], ["row 1"]),
        ({"a": [1], "b": [1, 2]}, ["'b' has 2 values"]),
        ({"a": 1}, ["must be a list"]),
        ({1: [1], "1": [2]}, ["both named"]),
        ([[1], [math.inf]], ["row 1", "'x0'", "infinite"]),
        ([[1], [10**400]], ["too large"]),
        ([[1], [2], ["oops"], [3]], ["row 2", "'oops'"]),
        ([[1], [[2]]], ["row 1", "not a single"]),
        ([[1j]], ["row 0", "real number"]),
        ([{"a": [1]}, {"b": [1]}], ["series 1", "'b'"]),
        ([[[1, 2], [3]]], ["series 0", "1 values"]),
        ([{"a": [1]}, {"a": []}], ["series 1 is empty"]),
        ([{"a": [1]}, {"a": [2, math.inf]}], ["series 1, step 1", "infinite"]),
    ],
)
def test_bad_data_gets_the_place_and_the_cause(data, parts):
    message = refusal(as_data, data)
    assert all(part in message for part in parts), message


def test_ids_and_dates_are_kept_out_of_training():
    size = 40
    useless = {
        "id": list(range(size)),
        "PassengerId": list(range(100, 100 + size)),
        "name": [f"person {n}" for n in range(size)],
        "joined": [f"2024-01-{n % 20 + 1:02}" for n in range(size)],
        "nothing": [None] * size,
    }
    useful = {
        "x": [n / 2 for n in range(size)],
        "paid": list(range(0, 3 * size, 3)),
        "shop_id": [1, 2] * 20,
    }
    chosen = as_table({**useless, **useful})  # in Python, ids are kept
    assert [field.name for field in chosen.schema.fields if field.ignored] == list(useless)[3:]
    assert len(chosen.notes) == len(useless) - 2
    rows = [[*useless, *useful], *zip(*useless.values(), *useful.values())]
    whole = read("\n".join(",".join(map(str, row)).replace("None", "") for row in rows))
    table = as_table(whole)
    assert [field.name for field in table.schema.fields if field.ignored] == list(useless)
    assert len(table.notes) == len(useless) and cells(whole) == {**useless, **useful}
    assert as_table(whole) is table and as_table(table) is table
    assert (
        cells(conform(useful, table.schema)) == cells(conform(whole, table.schema)) == cells(table)
    )
    assert as_table(whole, categorical=["name"]).column("name").cells() == useless["name"]
    assert as_table(read("id,y\n1,a\n2,b\n3,a\n4,b\n", numeric="id")).row(0)["id"] == 1


def test_a_first_column_that_counts_the_rows():
    rows = "".join(f"{n + 1},{n % 3}\n" for n in range(20))
    assert as_table(read(rows)).row(0) == {"x0": None, "x1": 0}
    named = as_table(read("dose,b\n" + rows))
    assert named.row(0) == {"dose": None, "b": 0} and "counts the rows" in named.notes[0]


def test_a_fold_is_not_judged_anew():
    table = as_table({"city": [f"c{n % 20}" for n in range(100)]})
    assert as_table(table.take(range(20))).row(0) == {"city": "c0"}


def test_numbers_held_as_text_are_not_lost():
    texts = [str(n / 2) for n in range(20)]
    assert as_table({"a": ["?", *texts]}).column("a").cells()[:3] == [None, 0, 0.5]
    assert "row 20" in refusal(as_table, {"a": [*texts, "oops"]})


def test_series_in_every_shape():
    expected = [{"x0": [1, 2], "x1": [3, None]}, {"x0": [5], "x1": [6]}]
    by_channel = {"x0": [[1, 2], [5]], "x1": [[3, None], [6]]}
    for data in expected, [[[1, 2], [3, math.nan]], [(5,), (6,)]], by_channel:
        series = as_data(data)
        assert (all_rows(series), series.starts, series.lengths) == (expected, [0, 2, 3], [2, 1])
    assert all_rows(series.take([1, 0])) == expected[::-1] and series.take([1]).ids == [1]
    assert series.describe().startswith("2 series of 1 to 2 steps, 2 channels")
    assert all_rows(as_series([[1, 2], [3]])) == [{"x0": [1, 2]}, {"x0": [3]}]
    assert as_series([{"x": [None]}]).schema.fields[0].kind == "numeric"
    assert "series" in refusal(as_table, series) and "--id" in refusal(as_series, mt.Table(ROWS))


def test_conform_matches_names_and_types():
    data = {
        "OK": ["TRUE", 0],
        "extra": [[], math.inf],
        "Colour": ["green", "Red"],
        "size": ["7", "?"],
    }
    table = conform(data, SCHEMA)
    assert cells(table) == {"size": [7, None], "colour": ["green", "red"], "ok": [True, False]}
    assert table.column("colour").categories == ("blue", "red", "green")
    assert conform(table, SCHEMA) is table
    assert cells(conform(ROWS, SCHEMA)) == COLUMNS
    assert conform([[None] * 3], SCHEMA).schema.fields == SCHEMA.fields
    assert conform([], SCHEMA).schema.fields == SCHEMA.fields
    assert "'colour', 'ok'" in refusal(conform, {"size": [1]}, SCHEMA)
    assert "has 2 columns" in refusal(conform, [[1, "red"]], SCHEMA)
    assert "row 1, column 'size': 'big'" in refusal(
        conform, [ROWS[0], ["big", "red", True]], SCHEMA
    )
    assert "fitted on a table" in refusal(conform, mt.SeriesSet([COLUMNS]), SCHEMA)


def test_conform_finds_categories_across_types():
    schema = mt.Table({"n": [7, 8], "s": ["7", "07"]}, categorical=True).schema
    found = cells(conform({"n": ["7", 8.0, "9"], "s": ["7", "07", "007"]}, schema))
    assert found == {"n": [7, 8, "9"], "s": ["7", "07", "007"]}
    assert conform([[7.0]], mt.Table([["7"], ["a"]]).schema).row(0) == {"x0": "7"}
    assert "'A'" in refusal(conform, {"a": [1]}, mt.Table({"a": [1], "A": [2]}).schema)


def test_conform_series():
    series = mt.SeriesSet([{"a": [1, 2], "b": ["x", "y"]}])
    assert conform(series, series.schema) is series
    assert conform([{"B": ["y"], "A": [3]}], series.schema).row(0) == {"a": [3], "b": ["y"]}
    assert conform([[[3], ["z"]]], series.schema).row(0) == {"a": [3], "b": ["z"]}


CELLS = st.sampled_from(
    [None, math.nan, 1, 0.0, 2.5, "3", "NA", "red", "Blue", True, "false", math.inf]
)


@given(st.lists(CELLS, min_size=2, max_size=4), st.sampled_from([list, tuple, dict]), st.booleans())
def test_one_case_is_read_as_it_is_in_a_table(row, shape, all_numeric):
    schema = mt.Table(dict.fromkeys(COLUMNS, [1.0])).schema if all_numeric else SCHEMA
    case = dict(zip(COLUMNS, row)) if shape is dict else shape(row)
    before = repr(case)
    try:
        expected = list(conform([case], schema).row(0).values())
    except mt.MinitreesError:
        refusal(case_reader(schema), case)
    else:
        assert [cell if cell == cell else None for cell in case_reader(schema)(case)] == expected
    assert repr(case) == before


def test_labels():
    assert as_labels(iter(["a", 1, True])) == ["a", 1, True]
    assert "row 1: the target is missing" in refusal(as_labels, [1, None])
    assert "row 2: the target is missing" in refusal(as_labels, [1, 2, math.nan])
    assert "row 0: the target is infinite" in refusal(as_labels, [math.inf])
    assert "y must be" in refusal(as_labels, None) and "y must be" in refusal(as_labels, "status")
    assert match_labels([1, 2, 5], ["1", "2", "x"]) == ["1", "2", 5]


@pytest.mark.parametrize("typecode", "df")
def test_series_of_arrays_are_joined_without_boxing_their_values(typecode):
    data = [[array(typecode, range(500))] * 6] * 100
    tracemalloc.start()
    series = mt.SeriesSet(data)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert series.row(99)["x5"] == list(range(500)) and peak < 24 * 500 * 6 * 100


@pytest.mark.parametrize(
    ("form", "is_date"),
    [
        ("2024-01-{:02}", True),
        ("{}/1/24", True),
        ("Mon, {}th March 2024", True),
        ("2024-01-{:02} 10:00 CET", True),
        ("{}:30 pm", True),
        ("1.2.{:02}", False),
        ("4000-{}-77", False),
        ("room {}", False),
    ],
)
def test_text_is_a_date_if_it_can_be_read_as_one(form, is_date):
    texts = [form.format(day) for day in range(1, 20)] + ["0000-00-00"]
    assert as_table({"when": texts * 3}).schema.fields[0].ignored == is_date
