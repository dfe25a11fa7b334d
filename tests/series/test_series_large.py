"""Screening on large sets of series, and forests that are dealt from a deck."""

import random
import statistics

import pytest
from hypothesis import given
from hypothesis import strategies as st

import minitrees as mt
from benchmarks.series_data import planted
from minitrees.temporal.critical import _rough_deviation
from minitrees.temporal.splitter import best, pool

GRAMMAR = mt.Grammar.parse(
    "t = F[w]($numeric > ?) | F[w]($numeric < ?) | mean[w]($numeric) > ? | sd[w]($numeric) > ?\n"
    "w = [0,inf] | $half | $quarter"
)


def noise(count, seed=0):
    """Series of unequal lengths, with a tenth of the values missing."""
    rng = random.Random(seed)

    def channel(steps):
        return [rng.random() if rng.random() > 0.1 else None for _ in range(steps)]

    lengths = [rng.randint(8, 12) for _ in range(count)]
    return [{name: channel(steps) for name in "abc"} for steps in lengths]


def spiked(X, channel, rows):
    for row in rows:
        X[row][channel][row % 8] = 3


def test_screening_finds_each_class_however_rare_and_measures_few_series(monkeypatch):
    X = noise(1500)
    y = ["rare" if row % 400 == 1 else "even" if row % 2 == 0 else "odd" for row in range(1500)]
    spiked(X, "a", range(0, 1500, 2))
    spiked(X, "b", range(1, 1500, 400))
    measured, original = [], pool.Pool.on
    monkeypatch.setattr(pool.Pool, "on", lambda *a: measured.append(original(*a)) or measured[-1])
    tree = mt.GrammarTreeClassifier(grammar=GRAMMAR, n_candidates=400).fit(X, y)
    assert tree.predict(X) == y and tree.n_leaves_ == 3 and tree.selected_features_ == ["a", "b"]
    assert 0 < sum(len(own.evaluator.judged_at) for own in measured if own._batches) < 500


@pytest.mark.parametrize("job", ["weights", "rare numbers", "repeats"])
def test_screening_agrees_with_measuring_everything(job, monkeypatch):
    X, special, weights = noise(1100), range(3, 1100, 100), None
    spiked(X, "c", special)
    y = [50.0 * (row in special) for row in range(1100)]
    model = mt.GrammarTreeRegressor(grammar=GRAMMAR, n_candidates=300, max_depth=1)
    if job != "rare numbers":
        model = mt.GrammarTreeClassifier(grammar=GRAMMAR, n_candidates=300, max_depth=1)
    if job == "weights":  # a few heavy series of a class outweigh the many that `a` tells
        spiked(X, "a", range(0, 1100, 2))
        y = [row in special or row % 2 == 0 for row in range(1100)]
        weights = [1000 if row in special else row % 3 for row in range(1100)]
        weights[1::100] = [1000] * 11
    if job == "repeats":
        model = mt.BaggingClassifier(estimator=model, n_estimators=1)
    screened = str(model.fit(X, y, weights))
    monkeypatch.setattr(best, "MOST_UNSCREENED", 10_000)
    assert "F(c > 2)" in screened and screened == str(model.fit(X, y, weights))


def test_screening_recovers_a_pattern_of_events():
    tree = mt.GrammarTreeClassifier(n_candidates=500).fit(*planted(1100, 0, length=20))
    assert tree.n_leaves_ == 2 and tree.score(*planted(300, 1, length=20)) >= 0.98


def test_a_dealt_forests_formulas_send_each_series_where_it_went_in_training():
    X, y = noise(60), [row % 3 for row in range(60)]
    forest = mt.GrammarForestClassifier(n_estimators=8, n_candidates=300).fit(X, y)
    for tree, leaves in zip(forest.ensemble_.members, forest.ensemble_.routes(mt.SeriesSet(X))):
        assert [list(leaves).count(leaf) for leaf in tree.leaves] == [
            tree.stats[leaf].size for leaf in tree.leaves
        ]
    assert forest.score(X, y) > 0.95


def test_a_setting_that_shapes_the_trees_is_obeyed():
    X, y = noise(40), [0, 1] * 20

    def trees(**settings):
        forest = mt.GrammarForestClassifier(n_estimators=4, grammar=GRAMMAR, **settings)
        return forest.fit(X, y).ensemble_.members

    assert [len(tree) for tree in trees(max_depth=1)] == [3] * 4
    assert min(stats.size for tree in trees(min_samples_leaf=5) for stats in tree.stats) >= 5
    assert sum(map(len, trees(max_features=1))) > sum(map(len, trees(max_features=70)))
    assert [t.predicates for t in trees()] == [t.predicates for t in trees(n_jobs=2)]


@given(st.lists(st.integers(-999, 999), min_size=1), st.sampled_from([0, 300, 1e7, 1e14]))
def test_the_searchs_standard_deviation_has_nine_digits(tenths, offset):
    values = [offset + tenth / 10 for tenth in tenths]
    assert _rough_deviation(values) == pytest.approx(statistics.pstdev(values), rel=1e-9, abs=0)


@pytest.mark.parametrize("count, copies", [(150, 1), (120, 400)])
def test_many_or_long_series_get_the_answers_that_each_gets_alone(count, copies):
    X = noise(40)
    spiked(X, "a", range(0, 40, 2))
    model = mt.GrammarForestClassifier(n_estimators=4).fit(X, [row % 2 for row in range(40)])
    few = noise(10, seed=1)
    spiked(few, "a", range(0, 10, 2))
    few = mt.SeriesSet([{name: own * copies for name, own in one.items()} for one in few])
    alone = [list(model.predict_proba(few.take([row]))[0]) for row in range(10)]
    together = model.predict_proba(few.take([row % 10 for row in range(count)]))
    assert list(map(list, together)) == alone * (count // 10)
    assert len(set(map(tuple, alone))) > 1
