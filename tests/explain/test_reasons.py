"""A case's reasons are tests that it passes, in the order of what they add to its risk."""

import random

import pytest

import minitrees as mt
from minitrees.explain.reasons import reasons
from minitrees.tree.ensemble import TreeEnsemble
from minitrees.tree.predicates import Interval
from minitrees.tree.rules import RuleList


def loans(size=400):
    rng = random.Random(0)
    X = {
        "rate": [rng.randint(5, 25) for _ in range(size)],
        "home": rng.choices(["own", "rent"], k=size),
    }
    X["income"] = [rng.choice([None, *range(20, 90, 10)]) for _ in range(size)]
    risks = [0.02 + 0.6 * (r > 15) + 0.3 * (h == "rent") for r, h in zip(X["rate"], X["home"])]
    return mt.Table(X), ["bad" if rng.random() < risk else "good" for risk in risks]


MODELS = [
    mt.TreeClassifier(),
    mt.RulesetClassifier(),
    mt.BaggingClassifier(n_estimators=3),
    mt.ForestClassifier(n_estimators=10),
]


@pytest.mark.parametrize("model", MODELS, ids=repr)
def test_reasons_are_true_of_the_case_and_name_the_real_cause(model):
    X, y = loans()
    ensemble = model.fit(X, y).ensemble_
    tests = {
        test for member in ensemble.members for leaf in member.leaves for test in member.path(leaf)
    }
    tests |= {opposite for test in tests for opposite in test.opposites()}
    first = []
    for row, found in enumerate(reasons(ensemble, X, [0] * len(X), 2)):
        case = X.row(row)
        assert len(found) <= 2 and set(found) <= {str(t) for t in tests if t.holds(case)}
        first += [found[0] if found else ""] * (case["rate"] > 15)
    assert sum("rate" in reason for reason in first) > 0.8 * len(first)


def test_reasons_come_in_the_order_of_the_contributions():
    X, y = loans()
    numbers = [float(label == "bad") for label in y]
    forest = mt.ForestRegressor(n_estimators=5, max_depth=4).fit(X, numbers)
    for row, found in enumerate(reasons(forest.ensemble_, X.take(range(30)), [0] * 30, 3)):
        amounts = forest.explain(X.row(row)).contributions
        raising = sorted((name for name in amounts if amounts[name] > 1e-9), key=amounts.get)
        assert [reason.split()[0] for reason in found] == raising[::-1]


def test_a_case_that_falls_to_the_default_is_told_which_test_it_failed():
    X = mt.Table({"rate": [5] * 6 + [20] * 4})
    tree = mt.TreeClassifier(prune=False).fit(X, ["good"] * 6 + ["bad"] * 4).ensemble_.members[0]
    rules = RuleList([(Interval("rate", float("-inf"), 12.0),), ()], tree.stats[1:])
    found = reasons(TreeEnsemble(X.schema, ["bad", "good"], [rules]), X, [0] * 10, 1)
    assert found[0] == [] and found[-1][0].startswith("rate > 12")
