"""Exported SQL on each real engine, against `predict` and `predict_proba`."""

from datetime import date, datetime
from itertools import cycle

import pytest

import minitrees as mt
from tests.output import dated
from tests.output import shipping_models as shipping
from tests.peers import databases

TYPES = {bool: "BOOLEAN", int: "BIGINT", float: "DOUBLE PRECISION", str: "TEXT"}
TYPES.update({date: "DATE", datetime: "TIMESTAMP"})


class Database:
    def __init__(self, engine, run):
        self.engine, self.run = engine, run
        self.dialect = engine.removeprefix("newest_")
        self.dialects = [self.dialect] + [None] * (self.dialect in ("sqlite", "postgres"))

    def load(self, cases):
        """Put the cases in a table. A column is of text unless all its cells have another type."""
        quote, mark = "`" if self.engine == "mysql" else '"', "?"
        if self.engine in ("mysql", "postgres"):
            mark = "%s"
        columns = []
        for name in cases[0]:
            kinds = {type(case[name]) for case in cases} - {type(None)}
            kind = kinds.pop() if len(kinds) == 1 else str if str in kinds else float
            columns.append(f"{quote}{name.replace(quote, 2 * quote)}{quote} {TYPES[kind]}")
            if self.engine == "mysql":  # Its TIMESTAMP starts in 1970.
                columns[-1] = columns[-1].replace(" TIMESTAMP", " DATETIME")
        self.run("DROP TABLE IF EXISTS cases")
        self.run(f"CREATE TEMPORARY TABLE cases (place INTEGER, {', '.join(columns)})")
        rows = [(at, *map(case.get, cases[0])) for at, case in enumerate(cases)]
        self.run(f"INSERT INTO cases VALUES ({', '.join([mark] * len(rows[0]))})", rows)

    def answers(self, model, dialect, proba=False):
        sql = mt.export(model, "sql", proba=proba, dialect=dialect)
        if "SET jit = off;" in sql and self.engine == "postgres":  # as its comment asks
            self.run("SET jit = off")
        return self.run(f"SELECT {sql} FROM cases ORDER BY place")

    def check(self, model, cases, dialects=None):
        self.load(cases)
        for dialect in dialects or self.dialects:
            answers = self.answers(model, dialect, hasattr(model, "classes_"))
            shipping.assert_same_answers(model, cases, answers)


@pytest.fixture(scope="module", params=["sqlite", "newest_sqlite", "postgres", "duckdb", "mysql"])
def database(request):
    with getattr(databases, request.param)() as run:
        yield Database(request.param, run)


# Only these have Booleans, times with zones and NaN.
strictly_typed = pytest.mark.parametrize("database", ["postgres", "duckdb"], indirect=True)


def test_awkward_models(database):
    for seed, estimator in zip(range(20), cycle([*shipping.SINGLE, *shipping.ENSEMBLES])):
        model, rows = shipping.awkward_model(estimator, seed)
        cases = shipping.probes(model, rows[:12], most=1)
        database.check(model, cases + shipping.respelt(cases, seed))


def test_every_link(database):
    for model, cases in shipping.models_with_each_link():
        database.check(model, cases)


@pytest.mark.parametrize("shape", range(shipping.N_EXTREME))
def test_extreme_shapes(database, shape):
    _, model, cases = shipping.extreme_models()[shape]
    database.check(model, cases[:: len(cases) // 100 + 1], [database.dialect])


def test_columns_of_text_as_after_importing_a_file(database):
    for model, cases in shipping.oddly_spelt():
        database.check(model, cases, [database.dialect])
    for model, cases in shipping.oddly_spelt(tab=" ") if database.dialect == "sqlite" else ():
        database.check(model, cases, [None])


def test_true_and_false_in_a_column_of_ones_and_zeros(database):
    model = mt.TreeClassifier(prune=False).fit({"x": [0, 0, 1]}, list("aab"))
    database.load([{"x": text} for text in ("True", "false", "1", "NA")])
    assert database.answers(model, database.dialect) == [("b",), ("a",), ("b",), ("a",)]


@pytest.mark.parametrize(
    "cells, kind, is_read",
    [
        (["Yes", "No"], "BOOLEAN", True),
        (["t", "f"], "BOOLEAN", True),
        (["2022-01-13", "2022-01-14"], "DATE", True),
        (["09:00:00", "10:30:00"], "TIME", True),
        (["Y", "N"], "BOOLEAN", False),
        (["Yes", "yes"], "BOOLEAN", False),
        (["Yes", "T"], "BOOLEAN", False),
        (["9:00", "10:30"], "TIME", False),
        (["2022/01/13", "2022/01/14"], "DATE", False),
        (["2022-01-13 09:00", "2022-01-13 10:00"], "TIMESTAMP", False),
    ],
)
@strictly_typed
def test_categories_in_a_typed_column_are_found_or_refused(database, cells, kind, is_read):
    model = mt.ID3Classifier().fit({"x": cells}, [1, 2])
    database.check(model, [{"x": cell} for cell in cells], [database.dialect])
    database.run(f"ALTER TABLE cases ALTER x TYPE {kind} USING CAST(x AS {kind})")
    if is_read:
        assert database.answers(model, database.dialect) == [(1,), (2,)]
    else:
        with pytest.raises(Exception, match="load the column as text"):
            database.answers(model, database.dialect)


@strictly_typed
def test_a_column_with_a_time_zone_is_refused(database):
    model = dated.models(True, "dmy")[0]
    database.check(model, dated.rows(["2022-01-14 19:00:00+02:00"]), [database.dialect])
    database.run('ALTER TABLE cases ALTER "at" TYPE TIMESTAMPTZ USING CAST("at" AS TIMESTAMPTZ)')
    with pytest.raises(Exception, match="lost the time zone"):
        database.answers(model, database.dialect)


@strictly_typed
def test_nan_is_missing(database):
    model = mt.TreeClassifier(prune=False).fit({"x": [1, 1, 1, 9]}, list("aaab"))
    database.check(model, [{"x": float("nan")}, {"x": 9.0}])


def test_text_that_is_no_number_is_an_error(database):
    model = shipping.threshold_tree([1000.5])
    database.load([{"x": "7"}, {"x": "1,200"}])
    for dialect in database.dialects:
        with pytest.raises(Exception, match="1,200|overflow|double precision = text|JSON"):
            database.answers(model, dialect)


def test_an_absent_column_is_an_error(database):
    database.load([{"y": 7}])
    with pytest.raises(Exception, match="(?i)column"):
        database.answers(shipping.threshold_tree([0.5]), database.dialect)


def test_sql_with_no_dialect_is_right_or_an_error(database):
    model = mt.ID3Classifier().fit({"name": ["a", "b"]}, [1, 2])
    database.load([{"name": "b"}, {"name": "a"}])
    if database.engine == "mysql":  # There "name" would be a text.
        with pytest.raises(Exception, match="syntax"):
            database.answers(model, None)
    else:
        assert database.answers(model, None) == [(2,), (1,)]
        database.load([{"other": "a"}])
        with pytest.raises(Exception, match="(?i)column|overflow"):
            database.answers(model, None)
        rows = [{"smoker": text} for text in ("smoker", "never", "former", "once")]
        database.load(rows)
        model = mt.TreeClassifier(prune=False).fit(rows, [1, 2, 1, 1])
        assert database.answers(model, None) == [(1,), (2,), (1,), (1,)]


@pytest.mark.parametrize(
    "estimator", [mt.ForestClassifier(n_estimators=5), mt.TreeRegressor(regularization=0.5)]
)
def test_features_with_the_names_that_the_sql_uses(database, estimator):
    names = ["t0", "t1", "p0", "levels", "own", "o0", "parts", "a", "a_", "prediction"]
    rows = [{name: at * (7 + i) % 23 for i, name in enumerate(names)} for at in range(23)]
    database.check(mt.clone(estimator).fit(rows, [at % 3 for at in range(23)]), rows)


def test_a_forest_to_the_last_bit(database):
    """Its hundred numbers must be added in the model's order."""
    X, y = mt.load_dataset("diabetes")
    model = mt.ForestRegressor(max_depth=3).fit(X, y)
    assert "SET jit = off;" in mt.export(model, "sql", dialect="postgres")
    database.check(model, [X.row(at) for at in range(200)])


def test_a_whole_query(database):
    model = mt.TreeClassifier(prune=False).fit({"age": [20, 40]}, ["young", "old"])
    database.load([{"age": 25}])
    query = mt.export(model, "sql", proba=True, dialect=database.dialect, table="cases")
    assert database.run(query) == [(0, 25, "young", 0.0, 1.0)]


@pytest.mark.parametrize("timed, order", [(False, "mdy"), (True, "dmy")])
def test_dates(database, timed, order):
    moments = dated.moments(60, seed=2)
    typed = [moments, [moment.date() for moment in moments]] * ("sqlite" not in database.engine)
    for model in dated.models(timed, order):
        database.check(model, dated.cases(order), [database.dialect])
        for cells in typed:
            database.check(model, dated.rows([*cells, None]), [database.dialect])


@pytest.mark.parametrize("cell", ["soon", "06/30/2017", "1/2/17 1:00", "2017-06-30 1:05 PM", "7"])
@pytest.mark.parametrize("part", ["%b", "%a", "%Y"])
def test_a_date_that_sql_cannot_read_stops_the_query(database, cell, part):
    moments = dated.moments(60)
    X = mt.Table({"at": [moment.date() for moment in moments]}, dates="at", date_order="dmy")
    labels = [moment.strftime(part) < {"%Y": "2000"}.get(part, "N") for moment in moments]
    database.load([{"at": cell}])
    with pytest.raises(Exception, match=r"(?i)date|json|timestamp"):
        database.answers(mt.TreeClassifier(max_depth=1).fit(X, labels), database.dialect)
