import copy
import math
import random
from collections import Counter
from types import SimpleNamespace

import pytest
from hypothesis import given
from hypothesis import strategies as st

import minitrees as mt
from benchmarks.series_data import planted
from examples.event_logs import CAUSES, make_logs
from minitrees.core.bits import from_flags
from minitrees.temporal.splitter.node import FormulaNode
from minitrees.tree.criteria import GINI, VARIANCE
from minitrees.tree.fast import objective_for
from minitrees.tree.target import Target

PEAK = mt.Grammar.parse("test = F(`x` > ?)")


@pytest.fixture(scope="module")
def motions():
    X, y = mt.load_dataset("basicmotions")
    return X.take(range(40)), y[:40], X.take(range(40, 80)), y[40:]


def root(model):
    return str(model.ensemble_.members[0].predicates[1])


def peaks(*values):
    return [{"x": [-1.0, value]} for value in values]


CASES = st.lists(
    st.tuples(
        st.sampled_from([-math.inf, 0, 1, 2, 3.5]), st.integers(0, 2), st.sampled_from([1, 0.3])
    ),
    min_size=2,
    max_size=9,
)


def gini_loss(yes, no):
    cost = sum(sum(side) - sum(w * w for w in side) / sum(side) for side in (yes, no))
    return 100 * cost / (sum(yes) + sum(no))


@pytest.mark.parametrize(("classes", "loss"), [("abc", None), ("abc", gini_loss), (None, None)])
@given(CASES, st.integers(1, 2), st.data())
def test_each_kind_of_cut_has_the_loss_that_brute_force_finds(classes, loss, cases, min_leaf, data):
    scores, targets, weights = zip(*cases)
    rows = data.draw(st.lists(st.integers(0, len(cases) - 1), min_size=2, max_size=12))

    def distance(a, b):
        return targets[a] != targets[b] if classes else (targets[a] - targets[b]) ** 2 / 2

    def spread(side):
        pairs = [weights[a] * weights[b] * distance(a, b) for a in side for b in side]
        return sum(pairs) / sum(weights[row] for row in side)

    def brute_force(at):
        sides = [[row for row in rows if (scores[row] > at) == side] for side in (True, False)]
        if min(map(len, sides)) < min_leaf:
            return math.inf
        wrong = 0
        for side in sides:
            wrong += spread(side)
        return 100 * wrong / (sum(weights[row] for row in rows) if classes else spread(rows))

    def agrees(trial, expected):
        return (trial.loss if trial else math.inf) == pytest.approx(expected, abs=1e-8)

    target = Target(targets, classes, weights)
    objective = objective_for(target, GINI if classes else VARIANCE, min_leaf)
    node = FormulaNode(objective.root(rows), rows, loss)
    if node.measure().impurity:
        free = SimpleNamespace(free=(2,), scores=scores)
        closed = SimpleNamespace(free=(), members=from_flags(score > 1 for score in scores))
        assert agrees(node.best_trial(free), min(map(brute_force, scores)))
        assert agrees(node.best_trial(closed), brute_force(1))
        for trial in node.best_trial(free), node.random_trial(random.Random(0), free):
            assert not trial or agrees(trial, brute_force(trial.cut.below))


def test_the_classic_loss_and_levels():
    X, y = peaks(0, 0, 8, 8), list("aabb")
    tree = mt.GrammarTreeClassifier(grammar="classic", search=mt.Exhaustive(3)).fit(X, y)
    assert root(tree) == "G(x < 1)"  # the third of ten levels from -1 to 8
    assert tree.ensemble_.members[0].losses[0] == pytest.approx(0.4)
    assert tree.node_members(X) == {1: [0, 1, 2, 3], 2: [0, 1], 3: [2, 3]}


def test_below_compares_with_a_level():
    grammar = mt.Grammar.parse("test = G(below($numeric, level))\nlevel = 1..10")
    tree = mt.GrammarTreeClassifier(grammar=grammar, search="exhaustive")
    assert root(tree.fit([{"x": [100]}, {"x": [1000]}], [0, 1])) == "G(x < 200)"


def test_a_threshold_is_a_short_decimal_in_the_middle_of_the_gap():
    tree = mt.GrammarTreeClassifier(grammar=PEAK).fit(peaks(0.1, 1.234, 4.987, 9), list("aabb"))
    assert root(tree) == "F(x > 3.1)"


@pytest.mark.parametrize("kind", [mt.GrammarTreeClassifier, mt.GrammarForestClassifier])
@pytest.mark.parametrize("pair", [(1.2e308, 1.6e308), (0.3, 0.1 + 0.2), (None, 5e-324)])
def test_extreme_values_are_told_apart(kind, pair):
    model = kind(n_candidates=150, **({"n_estimators": 3} if "Forest" in kind.__name__ else {}))
    assert model.fit(peaks(*pair), ["a", "b"]).predict(peaks(*pair)) == ["a", "b"]


@pytest.mark.parametrize("grammar", ["temporal", "classic"])
def test_degenerate_sets_give_one_leaf(grammar):
    tree = mt.GrammarTreeClassifier(grammar=grammar, n_candidates=100)
    assert tree.fit(peaks(1, 1, 1), ["yes", "yes", "no"]).predict_proba(peaks(7)) == [
        [1 / 3, 2 / 3]
    ]
    assert tree.fit([{"x": [1]}], [20]).predict(peaks(7)) == [20]
    assert tree.n_leaves_ == 1 and "20" in str(tree) and tree.time_importances(2) == [0, 0]


def test_an_unpruned_tree_learns_xor():
    X = [{"p": [p], "q": [q], "same": [1]} for p in (0, 1) for q in (0, 1)]
    grammar = mt.Grammar.parse("t = $numeric > ?")
    tree = mt.GrammarTreeClassifier(grammar=grammar, prune=False).fit(X, [0, 1, 1, 0])
    assert tree.predict(X) == [0, 1, 1, 0] and tree.selected_features_ == ["p", "q"]


def test_xor_is_learned_by_default():
    X = [{"p": [p], "q": [q], "same": [1]} for p in (0, 1) for q in (0, 1)]
    assert mt.GrammarTreeClassifier().fit(X, [0, 1, 1, 0]).predict(X) == [0, 1, 1, 0]


@pytest.mark.parametrize("kind", [mt.GrammarTreeClassifier, mt.GrammarForestClassifier])
@pytest.mark.parametrize("colours", [("red", "blue"), ("blue", "red")])
def test_an_unseen_category_goes_to_the_larger_child(kind, colours):
    X = [{"x": [colour] * 2} for colour in [colours[0]] * 3 + [colours[1]]]
    assert kind().fit(X, list("AAAB")).predict([{"x": ["green"] * 2}]) == ["A"]


def test_a_planted_rule_is_recovered():
    X, y = planted(150, seed=5)
    tree = mt.GrammarTreeClassifier().fit(X, y)
    assert tree.n_leaves_ == 2 and tree.score(*planted(300, seed=6)) >= 0.95
    assert tree.selected_features_ == ["a", "b"]
    assert (
        mt.GrammarForestClassifier(n_estimators=15).fit(X, y).score(*planted(300, seed=6)) >= 0.95
    )


def test_a_pattern_that_the_first_batch_misses_is_found_by_trees_and_forests():
    X, y = planted(80, seed=1, channels=8, length=30)
    new = planted(200, seed=2, channels=8, length=30)
    assert mt.GrammarTreeClassifier(n_candidates=900).fit(X, y).score(*new) >= 0.95
    forest = mt.GrammarForestClassifier(n_candidates=900, n_estimators=15)
    assert forest.fit(X, y).score(*new) >= 0.9


def test_labels_that_are_noise_give_a_small_tree():
    X, y = planted(100, seed=0, length=20, flipped=0.5)
    tree = mt.GrammarTreeClassifier(n_candidates=300)
    assert tree.fit(X, y).n_leaves_ <= 3
    whole = tree.set_params(prune=False).fit(X, y).n_leaves_
    assert whole > 10 and tree.score(X, y) == 1
    assert tree.set_params(ccp_alpha=0.03).fit(X, y).n_leaves_ < whole


def test_leaves_separate_the_causes_of_failure():
    logs, labels, causes = make_logs(300, seed=1)
    tree = mt.GrammarTreeClassifier().fit(logs, labels)
    members = tree.node_members(logs)
    found = []
    for leaf in tree.ensemble_.members[0].leaves:
        ((cause, count),) = Counter(causes[i] for i in members[leaf + 1]).most_common(1)
        assert count >= 0.95 * len(members[leaf + 1])
        found.append(cause)
    assert sorted(found) == sorted([*CAUSES, "none"])


@pytest.mark.parametrize(
    "model",
    [
        mt.GrammarTreeClassifier(),
        mt.GrammarTreeClassifier(search=mt.Genetic(60, 4)),
        mt.GrammarTreeClassifier(search=mt.CrossEntropy(60, 4), prune=True),
        mt.GrammarForestClassifier(n_estimators=20, bootstrap=True, oob_score=True),
        mt.GrammarForestClassifier(n_estimators=10, search=mt.MonteCarlo(10), grammar="classic"),
        mt.RulesetClassifier(),
        mt.BaggingClassifier(n_estimators=3, estimator=mt.GrammarTreeClassifier(n_candidates=300)),
    ],
    ids=repr,
)
def test_every_kind_of_model_learns_explains_and_survives_saving(model, motions, tmp_path):
    X, y, new_X, new_y = motions
    assert model.fit(X, y).score(new_X, new_y) >= 0.8
    assert str(model.explain(new_X.row(0))) and mt.PredicateGraph(model, X).edges
    mt.save(model, tmp_path / "m.json")
    for twin in mt.load(tmp_path / "m.json"), copy.deepcopy(model):
        assert twin.predict_proba(new_X) == model.predict_proba(new_X) and repr(twin) == repr(model)
    assert model.predict(new_X.take([7, 30])) == [model.predict_one(new_X.row(i)) for i in (7, 30)]


@pytest.mark.parametrize("grammar", ["temporal", "classic"])
def test_the_cache_changes_nothing_and_the_seed_does(grammar, motions):
    def rules(**settings):
        tree = mt.GrammarTreeClassifier(grammar=grammar, n_candidates=40, max_depth=2, **settings)
        return str(tree.fit(*motions[:2]).rules())

    assert rules() == rules(cache_mb=0) == rules(cache_mb=0.1) != rules(random_state=1)


def test_weights_limits_and_a_custom_loss(tmp_path):
    X, y = peaks(1, 2, 3, 4, 5, 6), list("abbbab")
    stump = mt.GrammarTreeClassifier(grammar=PEAK, max_depth=1, prune=False)
    assert root(stump.fit(X, y)) == "F(x > 1.5)"
    assert root(stump.fit(X, y, sample_weight=[0, 1, 1, 1, 9, 1])) == "F(x > 4.5)"
    assert root(copy.copy(stump).set_params(min_samples_leaf=3).fit(X, y)) == "F(x > 3.5)"
    stump.set_params(loss=lambda yes, no: 100 * abs(sum(yes) - 1))
    assert root(stump.fit(X, y)) == "F(x > 5.5)"
    mt.save(stump, tmp_path / "m.json")
    loaded = mt.load(tmp_path / "m.json")
    assert loaded.predict(X) == stump.predict(X)
    with pytest.raises(ValueError, match="left out of the model file"):
        loaded.fit(X, y)


def test_importances_by_time_point_at_the_window():
    rng = random.Random(0)
    X = [[[rng.random() + (i % 2 and 8 <= t < 12) for t in range(16)]] for i in range(20)]
    forest = mt.GrammarForestClassifier(n_estimators=30).fit(X, [0, 1] * 10)
    shares = forest.time_importances(16)
    assert sum(shares) == pytest.approx(1) and min(shares[8:12]) > max(shares[:4])
    tree = mt.GrammarTreeClassifier(grammar=mt.Grammar.parse("t = mean[$quarter]($numeric) > ?"))
    assert tree.fit(X, [0, 1] * 10).time_importances(16, "x0") == [0] * 8 + [0.25] * 4 + [0] * 4


def test_a_window_that_runs_backwards_never_enters_a_tree():
    grammar = mt.Grammar.parse("t = F(`x` > ? or F[n,1](`x` > 9))\nn = 5")
    assert mt.GrammarTreeClassifier(grammar=grammar).fit(peaks(0, 1), [0, 1]).n_leaves_ == 1


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"grammar": "mine.grammar"}, "Grammar.load"),
        ({"grammar": mt.Grammar.parse("t = change(`x`)")}, "must derive only conditions"),
        ({"grammar": mt.Grammar.parse("t = F(`y` > ?)")}, "no channel 'y'"),
        ({"search": "annealing"}, "search must be one of"),
        ({"search": mt.MonteCarlo(9, 1)}, "is needed"),
        ({"cache_mb": -1}, "cache_mb"),
    ],
)
def test_bad_settings(settings, message):
    with pytest.raises(mt.MinitreesError, match=message):
        mt.GrammarTreeClassifier(**settings).fit(peaks(0, 1), [0, 1])
