import math
import random
from collections import Counter

import pytest
from hypothesis import given
from hypothesis import strategies as st

import minitrees as mt
from minitrees.cli import main
from minitrees.tree.coverage import Coverage
from minitrees.tree.rule_pruning import Candidate, RulePruner
from minitrees.tree.rule_selection import RuleSelector
from minitrees.tree.target import Target

RISKS = [0.01, 0.01, 0.08, 0.3]


def loans(size=6000):
    """No grade makes "bad" the likelier class."""
    rng = random.Random(0)
    X = [{"grade": row % 4, "noise": rng.random()} for row in range(size)]
    return X, ["bad" if rng.random() < RISKS[case["grade"]] else "good" for case in X]


def test_rules_find_risks_that_change_no_label():
    X, y = loans()
    model = mt.RulesetClassifier().fit(X, y)
    assert [list(map(str, rule.premises)) for rule in model.rules()] == [
        ["grade > 2.5"],
        ["grade > 1.5"],
        [],
    ]
    assert [bad for bad, _ in model.predict_proba(X[:4])] == pytest.approx(RISKS, rel=0.3)
    assert set(model.predict(X)) == {"good"}
    assert mt.clone(model, threshold=0.05).fit(X, y).predict(X[:4]) == ["good"] * 2 + ["bad"] * 2


def test_counts_are_true_and_probabilities_add_one_average_case():
    X, y = loans(1000)
    model = mt.RulesetClassifier().fit(X, y)
    (member,) = model.ensemble_.members
    for stats, value, rows in zip(member.stats, member.values, model.node_members(X).values()):
        bad = sum(y[row] == "bad" for row in rows)
        assert stats.counts == (bad, len(rows) - bad)
        assert value[0] == pytest.approx((bad + y.count("bad") / 1000) / (len(rows) + 1))


def test_a_budget_of_two_keeps_the_strongest_rule():
    first, _ = mt.RulesetClassifier(max_rules=2).fit(*loans()).rules()
    assert list(map(str, first.premises)) == ["grade > 2.5"]


@pytest.mark.parametrize("method", ["pooled", "plain"])
def test_each_rule_of_a_larger_budget_fits_better(method):
    X, y = mt.load_dataset("wine")
    models = [mt.RulesetClassifier(method=method, max_rules=n).fit(X, y) for n in (1, 2, 3)]
    assert [model.n_leaves_ for model in models] == [1, 2, 3]
    one, two, three = (model.score(X, y) for model in models)
    assert one < two < three and three > 0.85


def test_a_budget_must_hold_the_default():
    with pytest.raises(ValueError, match="max_rules"):
        mt.RulesetClassifier(max_rules=0).fit(*loans(10))


def test_a_higher_price_gives_fewer_rules():
    X, y = mt.load_dataset("breast_cancer")
    sizes = [mt.RulesetClassifier(min_gain=gain).fit(X, y).n_leaves_ for gain in (0, 1, 10, 1000)]
    assert sizes[0] > sizes[1] > sizes[2] > sizes[3] == 1


def description_length(covers, labels):
    """Case by case: the bits for its class, and one more if it is not its group's commonest."""
    groups = {}
    for row, label in enumerate(labels):
        first = next((rule for rule, cover in enumerate(covers) if cover >> row & 1), None)
        groups.setdefault(first, []).append(label)
    bits = 0
    for group in groups.values():
        bits += len(group) - max(Counter(group).values())
        for label in group:
            smoothed = group.count(label) + labels.count(label) / len(labels)
            bits -= math.log2(smoothed / (len(group) + 1))
    return bits


@given(
    st.lists(st.integers(0, 2), min_size=12, max_size=12),
    st.lists(st.integers(0, 4095), min_size=1, max_size=4),
)
def test_the_best_place_is_the_best_of_all_tried_in_turn(labels, covers):
    target = Target(labels, "abc")
    selector = RuleSelector(RulePruner(Coverage(None, target), target, range(12)), 4095, 0.0)
    new, *old = covers
    saved, place = selector.best_place(
        Candidate((), 0, new), selector._groups([Candidate((), 0, cover) for cover in old])
    )
    savings = [
        description_length(old, labels) - description_length([*old[:at], new, *old[at:]], labels)
        for at in range(len(covers))
    ]
    assert saved == pytest.approx(max(0, *savings), abs=1e-5)
    assert saved <= 0 or saved == pytest.approx(savings[place], abs=1e-5)


def test_the_command_takes_a_budget(capsys):
    main(["fit", "wine", "--model", "rules", "--max-rules", "3", "--no-score"])
    assert "\n3. otherwise" in capsys.readouterr().out


def test_a_few_cases_among_many_thousands_get_their_exact_rule():
    model = mt.RulesetClassifier().fit({"x": range(15_000)}, [x >= 14_990 for x in range(15_000)])
    assert model.n_leaves_ == 2
    assert model.predict({"x": [14_989, 14_990]}) == [False, True]
