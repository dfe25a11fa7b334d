"""Dates as features, against what `datetime` says of them."""

import io
import pickle
import re
import sqlite3
from datetime import date, datetime, timedelta

import pytest

import minitrees as mt
from minitrees.cli import main
from minitrees.core.errors import InputError
from minitrees.scoring.assessment import plan
from tests.output import dated, shipping_models

DAYS = [date(2017, 1, 1) + timedelta(days) for days in range(365)]


def fitted(label, cells=DAYS, estimator=mt.TreeClassifier, **options):
    return estimator().fit(mt.Table({"at": cells}, dates="at", **options), list(map(label, DAYS)))


def csv_of(spelling, header="at,y"):
    lines = (f'"{day.strftime(spelling)}",{day.month in (7, 8)}' for day in DAYS)
    return io.StringIO("\n".join([header, *lines]))


@pytest.mark.parametrize(
    "label, test",
    [
        (lambda day: day <= date(2017, 6, 20), "at <= 2017-06-20"),
        (lambda day: day.month in (7, 8), "month of at in {Jul, Aug}"),
        (lambda day: day.isoweekday() > 5, "weekday of at in {Sat, Sun}"),
    ],
)
def test_each_part_is_found_and_printed(label, test, tmp_path):
    model = fitted(label)
    assert test in str(model) and "hour" not in str(model.importances())
    mt.save(model, tmp_path / "m.json")
    for copy in model, mt.load(tmp_path / "m.json"), pickle.loads(pickle.dumps(model)):
        assert test in str(copy)
        assert copy.predict({"at": DAYS}) == list(map(label, DAYS))
        assert [copy.predict_one([f"{day} 23:59"]) for day in DAYS] == list(map(label, DAYS))


def test_a_printed_threshold_is_true_to_the_second():
    X, y = dated.training(timed=True)
    model = mt.TreeClassifier(max_depth=1).fit(X, [8 <= price < 99 for price in y])
    edge = datetime.fromisoformat(re.search(r"at <= (\S+ [\d:]+)", str(model))[1])
    around = [edge, edge + timedelta(seconds=0.9), edge + timedelta(seconds=1)]
    assert model.predict(dated.rows(around)) == [False, False, True]


def test_iso_dates_are_read_as_any_others():
    def read(*cells, **options):
        text = io.StringIO("at,y\n" + "".join(f"{cell},a\n" for cell in cells))
        return mt.read_table(text, dates="at", **options).column("at").cells()

    assert read("2024-01-31 23:59:59", "2024-01-02 00:00:00")[0] == "2024-01-31 23:59:59"
    assert read("2024-01-31 00:00:00", "2024-01-02 00:00:00") == ["2024-01-31", "2024-01-02"]
    assert read("2024-01-31", "9999-12-31", missing="9999-12-31") == ["2024-01-31", None]
    with pytest.raises(InputError, match="line 3: column 'at' has '2024-02-31'"):
        read("2024-01-31", "2024-02-31")


def test_hours_and_missing_dates():
    X, y = dated.training(timed=True)
    model = mt.TreeRegressor(prune=False).fit(X, y)
    assert "hour of at <= 17" in str(model) and "at is missing" in str(model)
    assert model.predict(X) == y == [model.predict_one(X.row(at)) for at in range(len(y))]


@pytest.mark.parametrize(
    "spelling", ["%d/%m/%Y", "%m/%d/%y", "%Y%m%d", "%a, %d %b %Y", "%B %d, %Y"]
)
def test_spellings_give_one_model(spelling):
    X, y = mt.read_table(csv_of(spelling), dates=["at"]).split_target()
    model = mt.TreeClassifier().fit(X, y)
    assert str(model) == str(fitted(lambda day: day.month in (7, 8)))
    new, labels = mt.read_data(csv_of(spelling), schema=model.schema_)
    assert model.predict(new) == labels == y


def test_new_dates_are_read_in_the_order_of_training():
    for spelling, is_summer in ("%d/%m/%Y", True), ("%m/%d/%Y", False):
        model = fitted(lambda day: day.month == 7, [day.strftime(spelling) for day in DAYS])
        new = mt.read_table(io.StringIO("at\n01/07/2018\n"), schema=model.schema_)
        assert model.predict(new) == [model.predict_one(["01/07/2018"])] == [is_summer]


def test_unclear_and_wrong_dates_are_refused():
    with pytest.raises(InputError, match=r"row 0.*swapped.*--date-order"):
        mt.Table({"at": ["01/02/2017"]}, dates="at")
    with pytest.raises(InputError, match=r"line 3.*'2017-02-30'"):
        mt.read_table(io.StringIO("at,y\n2017-02-28,a\n2017-02-30,b\n"), dates="at")
    with pytest.raises(InputError, match="'soon', but it is no date"):
        fitted(lambda day: day.month == 7).predict_one({"at": "soon"})


def test_a_word_for_missing_is_not_an_hour():
    text = "at,y\n" + "".join(f"{m},{m.hour == 0}\n" for m in dated.moments(200)) + "0,False\n"
    X, y = mt.read_table(io.StringIO(text), dates="at", missing="0").split_target()
    model = mt.TreeClassifier().fit(X, y)
    assert model.explain(["2017-01-01 00:30"]).steps[0].reason == "it is 0"


@pytest.mark.parametrize("estimator", [mt.TreeClassifier, mt.RulesetClassifier])
def test_a_counterfactual_is_the_nearest_real_date(estimator):
    def label(day):
        return day.month in (3, 7, 8) and day.isoweekday() > 5

    model = fitted(label, estimator=estimator)
    for day in DAYS[::11]:
        change = model.explain({"at": day}).counterfactual
        assert list(change.changes) == ["at"] and model.predict_one(change.case) != label(day)
        around = (day + timedelta(days) for days in range(-200, 200))
        least = min(abs(d - day) for d in around if model.predict_one([d]) != label(day))
        assert abs(date.fromisoformat(change.changes["at"]) - day) == least


@pytest.mark.parametrize("timed, order", [(False, "mdy"), (True, "dmy")])
def test_python_and_sqlite_read_the_original_column(timed, order):
    cases = dated.cases(order)
    database = sqlite3.connect(":memory:").execute("CREATE TABLE cases (at, size)")
    database.executemany("INSERT INTO cases VALUES (:at, :size)", cases)
    for model in dated.models(timed, order):
        proba = hasattr(model, "classes_")
        sql = mt.export(model, "sql", dialect="sqlite", proba=proba)
        answers = database.execute(f"SELECT {sql} FROM cases").fetchall()
        shipping_models.assert_same_answers(model, cases, answers)
        worded = cases + dated.rows(["Fri, 30th June 2017 6:05 pm", 20170630, datetime(2017, 7, 1)])
        answers = shipping_models.python_answers(model, worded)
        shipping_models.assert_same_answers(model, worded, answers)
    database.connection.close()
    with pytest.raises(InputError, match="--dialect"):
        mt.export(model, "sql")


def test_the_headline_score_is_on_the_latest_rows():
    X, y = mt.read_table(csv_of("%Y%m%d"), dates=["at"]).split_target()
    model = mt.TreeClassifier().fit(X, y)
    for data in X, mt.read_data(csv_of("%Y%m%d"), schema=model.schema_)[0]:
        latest, shuffled = plan(model, data, y)[:2]
        assert latest.chosen == "the latest by at" and "random" in shuffled.chosen
        assert min(latest.folds[0][1]) > max(latest.folds[0][0])


def test_the_command_line_advises_dates_and_takes_them(tmp_path, capsys):
    data, model = str(tmp_path / "days.csv"), str(tmp_path / "m.json")
    (tmp_path / "days.csv").write_text(csv_of("%d.%m.%Y").read())
    main(["fit", data])
    assert "(--dates at)" in capsys.readouterr().err
    assert main(["fit", data, "--dates", "at", "-o", model]) == 0
    assert "month of at in {Jul, Aug}" in capsys.readouterr().out
    assert main(["explain", model, data, "--row", "3"]) == 0
    assert "if at were 2016-08-31" in capsys.readouterr().out
    for more in [], ["--follow"]:
        assert main(["predict", model, data, "--reasons", "1", *more]) == 0
        assert capsys.readouterr().out.count("month of at in {Jul, Aug}") == 62
