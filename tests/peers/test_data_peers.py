import csv
import importlib.util
import json
import math
from pathlib import Path

import pytest

import minitrees as mt
from minitrees.data.convert import as_data, as_series, conform, wants_arrays
from minitrees.data.labels import as_labels
from minitrees.data.one_case import case_reader

EXPECTED = {
    "f": [1.5, None, 3],
    "n": [1, None, 3],
    "s": ["a", None, "b"],
    "c": ["y", "x", None],
    "b": [True, None, False],
}
KINDS = ["numeric", "numeric", "categorical", "categorical", "boolean"]


def cells(table):
    return {column.name: column.cells() for column in table.columns}


def all_rows(data):
    return [data.row(index) for index in range(len(data))]


def test_csv_spectrum(shared, tmp_path):
    paths = sorted((shared / "data/csv-spectrum").glob("*.csv"))
    assert len(paths) == 11
    for path in paths:
        # Packaging strips the carriage returns from the suite's CRLF files, so they are put back.
        copy = tmp_path / path.name
        line_end = b"\r\n" if "crlf" in path.name else b"\n"
        copy.write_bytes(path.read_bytes().replace(b"\r\n", b"\n").replace(b"\n", line_end))
        rows = all_rows(mt.read_table(copy, categorical=True))
        texts = [{k: "" if v is None else str(v) for k, v in row.items()} for row in rows]
        assert texts == json.loads(path.with_suffix(".json").read_text("utf-8")), path.name
        assert len(mt.read_table(copy)) == len(rows)


def test_real_tables_agree_with_pandas(shared):
    pandas = pytest.importorskip("pandas")
    for path in sorted((shared / "data/tables").glob("*.csv")):
        frame = pandas.read_csv(path)
        expected = frame.astype(object).where(frame.notna(), None).to_dict("list")
        assert cells(mt.read_table(path)) == cells(mt.Table(frame)) == expected, path.name


def test_real_tables_without_their_header(shared, tmp_path):
    for path in sorted((shared / "data/tables").glob("*.csv")):
        (tmp_path / "bare.csv").write_text(path.read_text().split("\n", 1)[1])
        bare, whole = mt.read_table(tmp_path / "bare.csv"), mt.read_table(path)
        assert list(cells(bare).values()) == list(cells(whole).values()), path.name


def test_auslan_agrees_with_the_csv_module(shared):
    path = shared / "data/series/auslan.csv"
    X, y = mt.read_series(path, id="recording")
    rows = list(csv.DictReader(path.read_text().splitlines()))
    assert (len(X), len(X.names)) == (216, 22)
    assert X.steps.column("yaw_2").cells() == [float(row["yaw_2"]) for row in rows]
    assert y == [row["word"] for row in rows if row["step"] == "0"]


def test_ts_files_agree_with_aeon():
    datasets = pytest.importorskip("aeon.datasets")
    folder = Path(importlib.util.find_spec("aeon.datasets").origin).parent / "data"
    for name in "BasicMotions", "JapaneseVowels", "GunPoint", "Covid3Month":
        path = folder / name / f"{name}_TRAIN.ts"
        arrays, labels = datasets.load_from_ts_file(str(path))
        X, y = mt.read_series(path)
        assert all_rows(X) == all_rows(as_data(arrays))
        assert [label.lower() if isinstance(label, str) else label for label in y] == list(labels)


def test_pandas_columns_of_every_type():
    pandas = pytest.importorskip("pandas")
    types = {"f": "float32", "n": "Int64", "s": "string", "c": "category", "b": "boolean"}
    frame = pandas.DataFrame(EXPECTED).astype(types).set_axis([7, 5, 6])
    table = as_data(frame)
    assert cells(table) == EXPECTED and [field.kind for field in table.schema.fields] == KINDS
    assert cells(conform(frame.iloc[:, ::-1], table.schema)) == EXPECTED
    read = case_reader(table.schema)
    assert read(frame.iloc[0, ::-1]) == read(frame.iloc[:1]) == [1.5, 1, "a", "y", True]
    assert math.isnan(read(frame.iloc[1])[1]) and read(frame.iloc[1])[2:] == [None, "x", None]
    assert as_labels(frame["n"].dropna()) == as_labels(frame[["n"]].dropna()) == [1, 3]
    with pytest.raises(ValueError, match="row 1: the target is missing"):
        as_labels(frame["s"])
    odd = pandas.DataFrame(
        {
            "code": pandas.Categorical([10, 2]),
            "when": pandas.to_datetime(["2024-01-31", None]),
            "took": pandas.to_timedelta(["1min", None]),
        }
    )
    assert cells(as_data(odd)) == {
        "code": [10, 2],
        "when": ["2024-01-31 00:00:00", None],
        "took": [60, None],
    }
    assert as_data(odd).column("code").categories == (2, 10) and wants_arrays(frame)
    with pytest.raises(ValueError, match="both named"):
        as_data(pandas.DataFrame([[1, 2]], columns=["a", "a"]))


def test_polars_columns_of_every_type():
    polars = pytest.importorskip("polars")
    frame = polars.DataFrame(EXPECTED, strict=False).cast({"c": polars.Categorical})
    table = as_data(frame)
    assert cells(table) == EXPECTED and [field.kind for field in table.schema.fields] == KINDS
    assert as_labels(frame["s"].drop_nulls()) == ["a", "b"] and wants_arrays(frame)
    assert all_rows(as_data(polars.DataFrame({"v": [[1, 2], [3]]}))) == [{"v": [1, 2]}, {"v": [3]}]


def test_numpy_arrays_and_scalars():
    np = pytest.importorskip("numpy")
    grid = np.arange(6).reshape(3, 2)
    expected = {"x0": [0, 2, 4], "x1": [1, 3, 5]}
    scalars = [list(row) for row in grid.astype("float32")]
    for data in grid, np.asfortranarray(grid, ">f8"), grid.astype(object), list(grid), scalars:
        assert cells(as_data(data)) == expected
    assert cells(as_data(np.ma.masked_equal(grid, 2)))["x0"] == [0, None, 4]
    assert as_data(grid > 1).schema.fields[0].kind == "boolean"
    assert cells(as_data(np.array([(1, "a")], "i4,U1"))) == {"f0": [1], "f1": ["a"]}
    assert repr(as_labels([np.int64(1), np.str_("a"), np.True_])) == "[1, 'a', True]"
    assert as_labels(grid[:, :1]) == [0, 2, 4]
    read = case_reader(as_data(grid).schema)
    assert repr(read(scalars[1])) == repr(read(grid[1] * 1.0)) == "[2.0, 3.0]"
    for bad in grid[0], grid * 1j, np.full((1, 1), np.inf), np.zeros((0, 2)), np.zeros((2, 0)):
        with pytest.raises(mt.MinitreesError):
            as_data(bad)


def test_aeon_s_layouts():
    np, pandas = pytest.importorskip("numpy"), pytest.importorskip("pandas")
    cube = np.arange(12.0).reshape(2, 2, 3)  # series, channels, steps
    frames = [pandas.DataFrame(series.T) for series in cube]
    nested = pandas.DataFrame([[pandas.Series(channel) for channel in series] for series in cube])
    expected = [{"x0": [0, 1, 2], "x1": [3, 4, 5]}, {"x0": [6, 7, 8], "x1": [9, 10, 11]}]
    for data in cube, cube.astype(int), list(cube), frames, nested:
        assert all_rows(as_data(data)) == expected
    indexed = as_series(pandas.concat(frames, keys=["a", "b"]))
    assert (all_rows(indexed), indexed.ids) == (expected, ["a", "b"])
    for flat in cube[:, 0], pandas.DataFrame(cube[:, 0]):
        assert all_rows(as_series(flat)) == [{"x0": [0, 1, 2]}, {"x0": [6, 7, 8]}]


@pytest.mark.parametrize("name", ["iris", "wine", "breast_cancer", "digits", "diabetes"])
def test_bundled_tables_agree_with_scikit_learn(name):
    datasets = pytest.importorskip("sklearn.datasets")
    theirs = getattr(datasets, f"load_{name}")(**({"scaled": False} if name == "diabetes" else {}))
    X, y = mt.load_dataset(name)
    assert list(cells(X).values()) == theirs.data.T.tolist()
    assert y == list(
        theirs.target_names[theirs.target] if "target_names" in theirs else theirs.target
    )


def test_labels_are_paired_with_a_long_frame_by_id():
    pd = pytest.importorskip("pandas")
    rows = [(run, step, float(run < 3), run < 3) for run in range(5, -1, -1) for step in range(3)]
    log = pd.DataFrame(rows, columns=["run", "step", "x", "hot"])
    X, y = log.set_index(["run", "step"])[["x"]], log.groupby("run").hot.first()
    model = mt.GrammarTreeClassifier().fit(X, y)
    assert model.predict_one({"x": [1, 1, 1]}) is True and model.score(X, y) == 1


def test_the_probabilities_of_no_rows_keep_their_columns():
    pd = pytest.importorskip("pandas")
    frame = pd.DataFrame({"x": [1, 2, 3]})
    assert mt.TreeClassifier().fit(frame, list("abc")).predict_proba(frame[:0]).shape == (0, 3)


def test_a_flat_long_frame_is_not_taken_for_series():
    pd = pytest.importorskip("pandas")
    with pytest.raises(ValueError, match="set_index"):
        mt.SeriesSet(pd.DataFrame({"run": ["a", "a"], "x": [0.5, 1.5]}))


def test_a_pyarrow_table_is_fitted_and_predicted():
    arrow = pytest.importorskip("pyarrow", reason="needs pyarrow")
    kinds = arrow.array([1, 2, 1, 2] * 3).dictionary_encode()
    table = arrow.table({"f": [1.5, None, 3, 4] * 3, "kind": kinds})
    model = mt.TreeClassifier(prune=False).fit(table, arrow.chunked_array([[*"pqpq"] * 3]))
    assert [field.kind for field in model.schema_.fields] == ["numeric", "categorical"]
    assert list(model.predict(table.select(["kind", "f"]))) == [*"pqpq"] * 3
