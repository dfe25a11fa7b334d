import math
from itertools import combinations, product

import pytest
from hypothesis import given, settings

import minitrees as mt
from minitrees.data.columns import Field
from minitrees.tree.ensemble import TreeEnsemble
from minitrees.tree.links import Link
from minitrees.tree.predicates import MISSING_PASSES, Interval
from minitrees.tree.rules import RuleList
from minitrees.tree.target import NodeStats
from minitrees.tree.tree import Tree
from tests.output.shipping_models import (
    ENSEMBLES,
    SINGLE,
    awkward_models,
    by_hand,
    predicates,
    probes,
    spikes,
    telling_values,
    threshold_tree,
)


@given(awkward_models())
def test_an_explanation_agrees_with_the_model(fitted):
    model, rows = fitted
    cases = probes(model, rows, most=1)
    for case in cases[:: len(cases) // 8 + 1]:
        why = model.explain(case)
        assert why.prediction == model.predict_one(case)
        if why.probability is not None:
            assert list(why.probabilities.values()) == model.predict_proba([case])[0]
        assert all(step.test.holds(case) for step in why.steps)
        assert [step.value for step in why.steps] == [case[s.test.feature] for s in why.steps]
        assert str(why).replace("\n", "").isprintable()
        if why.number and not why.member:  # one tree or rule set
            assert model.node_members([case])[why.number] == [0]
        if why.blended:
            mixed = sum(leaf.value * leaf.weight for leaf in why.blended)
            assert mixed == pytest.approx(why.prediction, abs=1e-6)


@given(awkward_models([model for model in ENSEMBLES if getattr(model, "n_estimators", 0) > 1]))
def test_votes_and_contributions_add_up(fitted):
    model, rows = fitted
    why = model.explain(rows[0])
    voters = 0 if why.in_points else model.n_estimators  # a constant target needs no vote
    assert sum(why.votes.values()) == voters and why.counterfactual is None
    if why.baseline is not None:
        answer = why.prediction if why.probability is None else why.probability
        assert why.baseline + sum(why.contributions.values()) == pytest.approx(answer, abs=1e-6)


def fewest_changes(model, case):
    """By trying every telling value of every set of features."""
    gappy = {test.feature for test in predicates(model) if test.missing == MISSING_PASSES}
    values = {
        f.name: list(f.categories or telling_values(model, f)[:-1]) + [None] * (f.name in gappy)
        for f in model.schema_.fields
        if not f.ignored
    }
    before = model.predict_one(case)
    for size in range(1, len(values) + 1):
        for names in combinations(values, size):
            for cells in product(*map(values.get, names)):
                if model.predict_one({**case, **dict(zip(names, cells))}) != before:
                    return size
    return None


@settings(max_examples=3 * settings.default.max_examples)
@given(awkward_models(SINGLE))
def test_the_counterfactual_changes_the_fewest_features(fitted):
    model, rows = fitted
    for case in rows[:10]:
        found = model.explain(case).counterfactual
        assert (found and len(found.changes)) == fewest_changes(model, case)
        if found:
            after = model.predict([{**case, **found.changes}])[0]
            assert after == found.prediction != model.predict_one(case)


def rule_list(names, *rules):
    summaries = [NodeStats(1, 1.0, (1.0 - label, float(label)), 0.0) for _, label in rules]
    member = RuleList([tuple(premises) for premises, _ in rules], summaries)
    fields = [Field(name, "numeric") for name in names]
    return by_hand(mt.RulesetClassifier(), fields, [0, 1], [member])


def test_earlier_rules_must_be_broken_too():
    low = {name: Interval(name, high=0.5) for name in "abcd"}
    model = rule_list(
        "abcd",
        ([low["a"], low["b"]], 0),
        ([low["c"], low["b"]], 0),
        ([Interval("d", 0.5)], 1),
        ([], 0),
    )
    found = model.explain([0, 0, 0, 0]).counterfactual
    assert found.changes == {"d": 1, "b": 1}
    assert str(found) == "It would be 1 if d were 1 and b were 1."


def test_a_hopeless_search_ends():
    names = [f"x{at}" for at in range(60)]
    pairs = [[Interval(name, high=0.5) for name in names[at : at + 2]] for at in range(0, 60, 2)]
    model = rule_list(names, *[(pair, 0) for pair in pairs], ([], 1))
    assert model.explain([0] * 60).counterfactual is None


@pytest.mark.parametrize(
    "threshold, own, new",
    [
        (2.45, 1.4, 2.46),
        (2.45, 5.1, 2.45),
        (30.5, 22, 31),
        (30.5, 40, 30),
        (0.3, 0.25, 0.4),
        (1.5e308, -1e308, math.nextafter(1.5e308, math.inf)),
        (2.45, None, 2.45),
    ],
)
def test_new_values_are_near_and_short(threshold, own, new):
    assert threshold_tree([threshold]).explain([own]).counterfactual.changes == {"x": new}


def test_how_a_path_prints():
    rows = {"colour": ["red"] * 3 + ["blue"], "size": [1, 1, 1, 1]}
    model = mt.ID3Classifier().fit(rows, list("AAAB"))
    assert str(model.explain({"colour": "blue", "size": 1})) == (
        "Prediction: B (probability 1.000)\n"
        "The path to leaf 2:\n"
        "  [2] colour is blue  (it is blue)\n"
        "  => B  (B: 1 of 1, risk 1)\n"
        "It would be A if colour were red."
    )
    assert "green, which training never saw" in str(model.explain({"colour": "green", "size": 1}))


def test_one_leaf_and_a_very_deep_tree():
    why = mt.TreeClassifier().fit([[1]] * 3, ["yes", "yes", "no"]).explain([1])
    assert (why.prediction, why.probability, why.steps, why.support) == ("yes", 2 / 3, [], 3)
    assert why.counterfactual is None
    why = threshold_tree([at + 0.5 for at in range(1500)]).explain([1400])
    assert len(why.steps) == 1401 and len(why.rule.premises) == 1
    assert why.counterfactual.prediction in (1399, 1401)


def test_a_series_gets_evidence():
    series, labels = spikes()
    grammar = mt.Grammar.parse("test = F($numeric > 3)")
    why = mt.GrammarTreeClassifier(grammar=grammar).fit(series, labels).explain(series[5])
    (step,) = why.steps
    assert why.prediction == "spiky" and step.value.holds
    assert "at step 5" in step.reason and step.test.english() in str(why)


def stump(name, root, low, high):
    """A test of `name <= 0`, whose nodes add these points to the second of two classes."""
    tree = Tree()
    for parent, test in (-1, None), (0, Interval(name, high=0.0)), (0, Interval(name, 0.0)):
        tree.add(parent, test, NodeStats(1, 1.0, (0.5, 0.5), 0.0))
    tree.values = [(0.0, points) for points in (root, low, high)]
    return tree


@pytest.mark.parametrize(
    "row, label, baseline, amounts",
    [([1, -1], "bad", -0.5, {"a": 3, "b": -1.5}), ([-1, 1], "good", 0.5, {"a": 2, "b": -0.5})],
)
def test_under_a_softmax_contributions_add_up_to_the_log_odds(row, label, baseline, amounts):
    softmax = Link("softmax", lambda xs, _: [math.exp(x) / sum(map(math.exp, xs)) for x in xs])
    table = mt.Table({"a": row[:1], "b": row[1:]})
    schema = mt.TreeClassifier().fit({"a": [0.5, 1.5], "b": [0.5, 1.5]}, [0, 1]).schema_
    members = [stump("a", 0, -2, 3), stump("b", 0.5, -1, 1)]
    why = TreeEnsemble(schema, ["good", "bad"], members, softmax, [0, -1]).explain(table)
    assert (why.prediction, why.baseline, why.contributions) == (label, baseline, amounts)
    log_odds = math.log(why.probability / (1 - why.probability))
    assert baseline + sum(amounts.values()) == pytest.approx(log_odds)
    assert "moved the score" in str(why) and not why.votes and why.rule is None
