"""No score is flattered by copies, groups or time."""

import math
import random
from datetime import date, timedelta

import pytest
from hypothesis import given
from hypothesis import strategies as st

import minitrees as mt
from minitrees.models.held_out import METRICS
from minitrees.scoring.assessment import assess, plan

MEMORISER = mt.TreeClassifier(prune=False)


def noise(size, seed=0):
    rng = random.Random(seed)
    return [[rng.random() for _ in "xyz"] for _ in range(size)], rng.choices("ab", k=size)


def patients():
    """Sixty patients with six near-equal rows each, and labels that are noise."""
    centres, labels = noise(60)
    rows = [(f"P{p}", centres[p][0] + visit * 1e-5) for visit in range(6) for p in range(60)]
    return dict(zip(["patient", "x"], zip(*rows))), labels * 6


def test_copies_of_noise_score_about_chance_unless_the_folds_are_given():
    X, y = (part * 4 for part in noise(100))
    assert mt.cross_validate(MEMORISER, X, y).score < 0.65
    assert mt.cross_validate(MEMORISER, X, y, [(range(300), range(300, 400))]).score == 1
    train, test, _, _ = mt.train_test_split(X, y)
    assert len(test) >= 100 and not any(row in train for row in test)


def test_copies_that_differ_only_in_an_id_are_copies():
    X, y = (part * 4 for part in noise(100))
    named = [[f"row {number}", *row] for number, row in enumerate(X)]
    assert mt.cross_validate(MEMORISER, named, y).score < 0.65


def test_copies_of_a_series_stay_together():
    X, y = noise(30)
    train, test, _, _ = mt.train_test_split([{"x": row} for row in X] * 3, y * 3)
    learned = [train.row(at) for at in range(len(train))]
    assert len(test) and not any(test.row(at) in learned for at in range(len(test)))


def test_copies_that_arise_by_chance_are_shuffled_like_any_row():
    rng = random.Random(0)
    X = [rng.choices("01", k=5) for _ in range(400)]
    label = {row: rng.choice("ab") for row in sorted(set(map(tuple, X)))}
    assert mt.cross_validate(MEMORISER, X, [label[tuple(row)] for row in X]).score > 0.95


@given(
    st.lists(st.integers(0, 9), min_size=3).filter(lambda ids: len(set(ids)) >= 3),
    st.integers(0, 9),
)
def test_each_case_is_tested_once_and_no_group_is_parted(ids, seed):
    X, y = noise(len(ids), seed)
    (trial,) = plan(mt.TreeClassifier(random_state=seed), X, y, ids, 3)
    assert sorted(row for fold in trial.folds for row in fold.test) == list(range(len(ids)))
    for train, test in trial.folds:
        assert {ids[row] for row in train}.isdisjoint(ids[row] for row in test)


def test_groups_bring_noise_down_to_chance():
    X, y = patients()
    x, ids = {"x": X["x"]}, X["patient"]
    assert mt.cross_validate(MEMORISER, x, y).score > 0.95
    assert mt.cross_validate(MEMORISER, x, y, groups=ids).score < 0.7
    assert mt.validation_curve(MEMORISER, x, y, "max_depth", [50], groups=ids).test_scores[0] < 0.7
    with pytest.raises(mt.MinitreesError, match="each of the 360 cases"):
        mt.cross_validate(MEMORISER, x, y, groups="patient")


def test_a_column_that_fixes_the_label_earns_a_second_score():
    X, y = patients()
    shuffled, grouped = assess(MEMORISER, X, y, plan(MEMORISER, X, y, count=5))
    assert "each patient held out whole" in grouped.chosen
    assert (
        sum(grouped.held_out.mistakes().values()) > 100 > sum(shuffled.held_out.mistakes().values())
    )
    assert len(plan(MEMORISER, X, noise(360, 1)[1])) == 1


@pytest.mark.parametrize("typo", [None, "31/31/2020"])
@pytest.mark.parametrize("spelling", ["%Y-%m-%d", "%d/%m/%Y", "%m/%d/%Y", "%b %d, %Y"])
def test_the_headline_is_on_the_latest_rows_in_any_order(spelling, typo):
    days = random.Random(0).sample(list(range(100)) * 2, 200)
    x, y = noise(200)
    when = [(date(2020, 11, 1) + timedelta(day)).strftime(spelling) for day in days]
    when[days.index(3)] = typo
    latest, shuffled = plan(MEMORISER, {"x": [row[0] for row in x], "when": when}, y)
    assert (latest.chosen, shuffled.chosen) == ("the latest by when", "chosen at random")
    assert latest.folds[0].test == [row for row, day in enumerate(days) if day >= 75]


def test_a_number_is_a_time_only_if_it_is_named_so_and_rises():
    x, y = noise(80)
    for name, values, count in (
        ("time", range(80), 2),
        ("time", [r[0] for r in x], 1),
        ("dose", range(80), 1),
    ):
        assert len(plan(MEMORISER, {name: list(values)}, y)) == count


def test_the_report_shares_these_tests(tmp_path):
    X, y = patients()
    X["when"] = [str(date(2020, 1, 1) + timedelta(day)) for day in range(360)]
    mt.report(mt.clone(MEMORISER).fit(X, y), tmp_path / "r.html", (X, y))
    page = (tmp_path / "r.html").read_text()
    assert "the latest by when" in page and "each patient held out whole" in page


def test_bare_rows_can_be_split_and_then_taken_as_series():
    X, y = [[0, 0, 9 * (n % 2), n / 99] for n in range(24)], ["calm", "spike"] * 12
    X_train, X_test, y_train, y_test = mt.train_test_split(X, y)
    for model in mt.GrammarTreeClassifier(), mt.TreeClassifier():
        assert model.fit(X_train, y_train).predict(X_test) == y_test


def risky(size=300):
    """A rare class that is never the likelier one, but is five times as likely where x is 1."""
    rng = random.Random(0)
    X = {"x": [n % 2 for n in range(size)], "noise": rng.choices([0, 1], k=size)}
    return X, ["bad" if rng.random() < (0.3 if x else 0.06) else "good" for x in X["x"]]


@pytest.mark.parametrize("name", ["roc_auc", "average_precision", "log_loss", "brier_score"])
def test_a_metric_scores_the_pooled_risks_of_the_rarer_class(name):
    (X, y), model = risky(), mt.TreeClassifier(max_depth=1, prune=False)
    table, halves = mt.Table(X), [range(150), range(150, 300)]
    risks = [
        row[0]
        for test, train in (halves, halves[::-1])
        for row in model.fit(table.take(train), [y[at] for at in train]).predict_proba(
            table.take(test)
        )
    ]
    result = mt.cross_validate(model, X, y, [halves[::-1], halves], metric=name)
    assert result.score == pytest.approx(getattr(mt, name)(y, risks, "bad"))


def test_a_loss_is_best_when_lowest_and_importances_follow_the_metric():
    (X, y), model = risky(), mt.TreeClassifier(max_depth=1, prune=False)
    assert mt.validation_curve(model, X, y, "max_depth", [0, 1], metric="brier").best == 1
    model.fit(X, y)
    assert mt.permutation_importances(model, X, y)["x"] == 0
    for metric in "auc", "log_loss":
        assert mt.permutation_importances(model, X, y, metric=metric)["x"] > 0.05
    with pytest.raises(mt.MinitreesError, match="auc"):
        mt.cross_validate(model, X, y, metric="r_squared")


def test_a_fold_may_lack_the_positive_class():
    X, y = noise(20)[0], ["a"] * 9 + ["b"] * 10 + ["c"]
    model = mt.TreeClassifier(positive="c", threshold=0.2)
    result = mt.cross_validate(model, X, y, metric="auc")
    assert result.score <= 0.5 and sum(map(math.isnan, result.scores)) == 4


def test_a_model_that_ranks_is_not_called_a_guess(tmp_path):
    X, y = risky(1000)
    model = mt.TreeClassifier(max_depth=1, prune=False).fit(X, y)
    mt.report(model, tmp_path / "r.html", (X, y), (X, y))
    page = (tmp_path / "r.html").read_text()
    auc = mt.roc_auc(y, model.predict_proba(X))
    assert f"AUC is {auc:.3f}" in page and "no better" not in page
    caught = sum(x and label == "bad" for x, label in zip(X["x"], y)) / y.count("bad")
    assert f"The riskiest 50% of the cases hold {caught:.0%}" in page and "Calibration" in page


def test_nor_is_one_that_ranks_many_classes(tmp_path):
    X, y = risky(1000)
    y = ["worse" if label == "bad" and row % 3 else label for row, label in enumerate(y)]
    model = mt.TreeClassifier(max_depth=1, prune=False).fit(X, y)
    mt.report(model, tmp_path / "r.html", (X, y), (X, y))
    assert f"AUC {mt.roc_auc(y, model.predict_proba(X)):.3f}" in (tmp_path / "r.html").read_text()


DAYS = [date(2020, 1, 1) + timedelta(5 * day) for day in range(200)]


def headline(columns, y=None, groups=None):
    x, labels = noise(200)
    return plan(MEMORISER, {"x": [row[0] for row in x], **columns}, y or labels, groups)[0]


@pytest.mark.parametrize(
    "name, spell",
    [
        ("month", lambda day: f"{day:%Y-%m}"),
        ("issued", lambda day: f"{day:%b-%Y}"),
        ("order_date", lambda day: int(f"{day:%Y%m%d}")),
        ("created_at", lambda day: (day - date(1970, 1, 1)).days * 86400),
    ],
)
def test_months_and_numbers_can_be_dates_too(name, spell):
    (fold,), chosen = headline({name: list(map(spell, DAYS[::-1]))})
    assert chosen == f"the latest by {name}" and 40 < max(fold.test) < min(fold.train) < 60


def test_the_time_is_the_date_that_every_row_has_and_is_no_birthday():
    shuffled = list(map(str, random.Random(0).sample(DAYS, 200)))
    closed = [f"{day + timedelta(999)}" if n % 3 else None for n, day in enumerate(DAYS)]
    columns = {"dob": list(map(str, DAYS)), "closed": closed, "opened": shuffled}
    assert headline(columns).chosen == "the latest by opened"


def test_groups_that_last_throughout_are_learned_only_before_the_test():
    stores = [n % 20 for n in range(200)]
    ((train, test),), _ = headline({"day": list(map(str, DAYS))}, groups=stores)
    assert max(train) < min(test) and not {stores[n] for n in train} & {stores[n] for n in test}


def test_the_latest_rows_reach_back_until_they_have_both_classes():
    y = ["bad" if n % 10 == 0 and n < 140 else "good" for n in range(200)]
    ((_, test),), chosen = headline({"day": list(map(str, DAYS))}, y)
    assert chosen == "the latest by day" and test == list(range(100, 200))


def test_groups_are_found_through_noise_but_a_measurement_is_none():
    (X, y), rng = patients(), random.Random(1)
    flipped = [label if rng.random() > 0.06 else "ab"[label == "a"] for label in y]
    assert "patient" in plan(MEMORISER, X, flipped)[-1].chosen
    amounts = [100 * x + rng.random() for x in X["x"]]
    assert "patient" in plan(mt.TreeRegressor(), X, amounts)[-1].chosen
    ages = [n % 60 for n in range(360)]
    by_age = [age + rng.random() for age in ages]
    assert len(plan(mt.TreeRegressor(), {"age": ages, "x": X["x"]}, by_age)) == 1


def test_a_logs_folds_are_ranked_each_by_itself():
    X, y = mt.Steps({"x": [1] * 600}, 3), [n % 50 < 25 - n // 30 for n in range(600)]
    model = mt.GrammarTreeClassifier(n_candidates=5)
    (score,) = assess(model, X, y, plan(model, X, y, count=3))
    assert score.held_out.score(METRICS["auc"]) == 0.5
