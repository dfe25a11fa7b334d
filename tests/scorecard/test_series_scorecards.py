"""Scorecards whose terms are formulas, on whole series and on logs."""

import math
import re
from random import Random

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import minitrees as mt
from minitrees.scorecard import ridge

FEW = {"n_candidates": 400}


def saws(count, seed, kinds=("up", "down", "even")):
    """Noisy teeth at any phase. The classes have the same values and speeds, in another order."""
    rng, series, labels = Random(seed), [], []
    peaks = {"up": 8, "down": 4, "even": 6}
    for number in range(count):
        labels.append(label := kinds[number % len(kinds)])
        start, peak = rng.randrange(12), peaks[label]
        phases = [(start + step) % 12 for step in range(60)]
        heights = [p / peak if p < peak else (12 - p) / (12 - peak) for p in phases]
        series.append({"x": [height + rng.gauss(0, 0.07) for height in heights]})
    return mt.SeriesSet(series), labels


def wear(seed, size=1500):
    """A log whose target is the mean of the last ten readings of one channel."""
    rng = Random(seed)
    heat, noise = ([rng.gauss(0, 1) for _ in range(size)] for _ in range(2))
    means = [sum(heat[max(at - 9, 0) : at + 1]) / min(at + 1, 10) for at in range(size)]
    return mt.Steps({"heat": heat, "noise": noise}, 10), means


def by_hand(printed, series):
    """The totals that a reader gets from the printed card alone."""
    head, *blocks, _ = printed.split("\n\n")
    totals = [float(cell) for cell in head.split("\n")[1].split()[1:]]
    for block in blocks:
        formula, lines = re.search(r"\n  (\S.*)((?:\n    .*)+)$", block).groups()
        for line in lines.strip().split("\n"):
            label, points = line.split()[: -len(totals) - 1], line.split()[-len(totals) - 1 : -1]
            if (
                label == ["otherwise"]
                or mt.Formula(formula.replace("?", label[-1])).holds([series])[0]
            ):
                totals = [t + (0 if p == "." else float(p)) for t, p in zip(totals, points)]
                break
    return totals


@pytest.fixture(scope="module")
def card():
    return mt.ScorecardClassifier(**FEW).fit(*saws(45, 0))


@pytest.fixture(scope="module")
def whole():
    return mt.ScorecardClassifier(max_terms="all", n_candidates=1000).fit(*saws(45, 0))


def test_cards_tell_shapes_apart(card, whole):
    X, y = saws(150, 1)
    assert card.score(X, y) > 0.93 and len(card.ensemble_.members) <= 30
    assert whole.score(X, y) > 0.96 and len(whole.ensemble_.members) > 400
    assert mt.log_loss(y, whole.predict_proba(X)) < 0.2


def test_the_printed_card_is_the_model(card):
    X, _ = saws(4, 2)
    for at, chances in enumerate(card.predict_proba(X)):
        odds = [math.exp(total) for total in by_hand(str(card), X.row(at))]
        assert [own / sum(odds) for own in odds] == pytest.approx(chances)


def test_all_terms_print_and_explain_by_the_largest(whole):
    case = saws(1, 3)[0].row(0)
    explanation = whole.explain(case)
    sizes = [abs(line.points) for line in explanation.lines]
    assert sizes == sorted(sizes, reverse=True) and " smaller " in str(explanation)
    leaves = zip(whole.ensemble_.members, whole.ensemble_.routes(mt.SeriesSet([case])))
    at = whole.classes_.index(whole.predict_one(case))
    total = whole.ensemble_.base[at] + sum(tree.values[leaf][at] for tree, (leaf,) in leaves)
    assert explanation.total == pytest.approx(total)
    assert "weaker terms are not shown" in str(whole) and len(str(whole).split("\n")) < 400


def test_a_card_is_saved_exported_and_drawn(card, tmp_path):
    X, y = saws(6, 4)
    mt.save(card, tmp_path / "card.json")
    assert str(mt.load(tmp_path / "card.json")) == str(card)
    exec(mt.export(card, "python"), module := {})
    assert [module["predict"](X.row(at)) for at in range(6)] == card.predict(X)
    assert "holds for ? =" in card._repr_svg_()


@pytest.mark.parametrize("max_terms", [None, "all"])
def test_random_labels_give_no_confidence(max_terms):
    X, y = saws(60, 0, ["up", "down"])
    Random(0).shuffle(y)
    card = mt.ScorecardClassifier(max_terms=max_terms, **FEW).fit(X, y)
    fresh, labels = saws(100, 1, ["even"])[0], ["up", "down"] * 50
    assert mt.log_loss(labels, card.predict_proba(fresh)) < math.log(2) + 0.15


@pytest.mark.parametrize(
    "rule",
    [
        "F(x > ?)",
        "G[0,2](x <= ?)",
        "not F(change(x) < ?)",
        "count(x > 1) > ?",
        "F(stays(x > 0, ?))",
        "F(x > 0 and F[1,2](x < ?))",
        "F(x > level(9, 10)) | G(x < 3)",
    ],
)
@pytest.mark.parametrize("count", [40, 320])
def test_any_grammar_counts_the_cases_that_its_formulas_route(rule, count, tmp_path):
    rng, grammar = Random(1), mt.Grammar.parse(f"test = {rule}")
    cells = [None, -2, -1, 0, 1, 1, 2, 3, 4]
    X = mt.SeriesSet([{"x": [0, *rng.choices(cells, k=rng.randint(1, 9))]} for _ in range(count)])
    asked = re.sub(r"\?|level.*?\)", "2", rule.split(" | ")[-1])
    card = mt.ScorecardRegressor(grammar=grammar, n_candidates=20)
    card.fit(X, y := [float(holds) for holds in mt.Formula(asked).holds(X)])
    assert card.ensemble_.features
    for tree, leaves in zip(card.ensemble_.members, card.ensemble_.routes(X)):
        assert all(tree.stats[leaf].size == leaves.count(leaf) for leaf in tree.leaves)
    assert card.score(X, y) > 0.2
    mt.save(card, tmp_path / "card.json")
    assert mt.load(tmp_path / "card.json").grammar == grammar


def test_a_log_gets_the_formula_behind_it():
    (X, means), (later, truth) = wear(0), wear(1)
    card = mt.ScorecardRegressor(**FEW).fit(X, means)
    assert card.score(later, truth) > 0.9 and "\n  mean[-9,0](heat) > ?\n" in str(card)
    assert card.predict(later.take([700]))[0] == pytest.approx(monitored(card, later, 700))
    alarm = mt.ScorecardClassifier(**FEW).fit(X, [value > 0.5 for value in means])
    assert mt.average_precision([v > 0.5 for v in truth], alarm.predict_proba(later)) > 0.9


def monitored(card, steps, at):
    monitor = mt.Monitor(card)
    rows = steps.row(at)
    return [monitor.update(dict(zip(rows, cells))) for cells in zip(*rows.values())][-1]


@pytest.mark.parametrize("max_terms", [None, "all"])
def test_tiny_and_constant_data(max_terms):
    make = mt.ScorecardClassifier(max_terms=max_terms, **FEW).fit
    series = [{"heat": [1, peak, 2]} for peak in (3, 4, 8, 9)]
    assert make(series, list("aabb")).predict(series) == list("aabb")
    assert make(series[1:3], list("ab")).predict(series[1:3]) == list("ab")
    assert make(series, list("aaaa")).predict(series) == list("aaaa")
    assert make([{"heat": [1, 1]}] * 4, list("abbb")).predict(series) == list("bbbb")


def test_options_for_the_other_kind_of_data_are_refused():
    with pytest.raises(mt.MinitreesError, match="monotone is for"):
        mt.ScorecardClassifier(monotone={"x": 1}).fit(*saws(6, 0))
    with pytest.raises(mt.MinitreesError, match="grammar is for series"):
        mt.ScorecardClassifier(grammar="classic").fit([[1], [2]], ["a", "b"])


def problem(seed, size=12, width=6):
    rng = Random(seed)
    columns = [bytes(rng.choices(range(8), k=size)) for _ in range(width)]
    return columns, [rng.gauss(0, 1) for _ in range(size)], [rng.uniform(1, 3) for _ in range(size)]


@settings(max_examples=20)
@given(st.integers(0, 999))
def test_ridge_has_no_slope_left_to_follow(seed):
    columns, y, weights = problem(seed)
    (slopes,), _ = ridge.ridge(columns, range(12), [y], weights, 0.1)
    errors = [v - ridge.dot(row, slopes) for v, row in zip(y, zip(*columns))]
    intercept = ridge.dot(errors, weights) / sum(weights)
    variance = sum(ridge.dot(c, c) / 12 - (sum(c) / 12) ** 2 for c in columns)
    for column, slope in zip(columns, slopes):
        pull = sum(w * (e - intercept) * x for w, e, x in zip(weights, errors, column))
        assert pull == pytest.approx(0.1 * variance * sum(weights) / 12 * slope, abs=1e-2)


def test_blocks_of_many_cases_average_to_the_true_slopes(monkeypatch):
    monkeypatch.setattr(ridge, "BLOCK", 40)
    columns, noise, _ = problem(0, 400, 3)
    y = [2 * a - b + e for a, b, e in zip(*columns[:2], noise)]
    (slopes,), _ = ridge.ridge(columns, range(400), [y], [1] * 400, 0.01)
    assert slopes == pytest.approx([2, -1, 0], abs=0.06)


def test_selection_passes_over_a_copy_for_what_is_still_unexplained():
    (a, b, c), noise, _ = problem(0, 2000, 3)
    y = [2 * x - z + e for x, z, e in zip(a, c, noise)]
    assert ridge.forward_selection([bytes(2000), b, a, a, c], range(2000), [y], 2) == [2, 4]


def test_left_out_cases_get_the_fit_of_the_others():
    rng = Random(1)
    columns = [bytes(rng.choices(range(4), k=14)) for _ in range(40)]
    y, weights = [rng.gauss(0, 1) for _ in range(14)], [1] * 14
    held_out = ridge.ridge(columns, range(14), [y], weights, 0.01, 5)[1]
    assert sorted(held_out) == [9, 10, 11, 12, 13]
    for case, (fitted,) in held_out.items():
        others = [at for at in range(14) if at != case]
        (slopes,), _ = ridge.ridge(columns, others, [y], weights, 0.01)
        row = [column[case] - sum(column[at] for at in others) / 13 for column in columns]
        refitted = (sum(y) - y[case]) / 13 + ridge.dot(row, slopes)
        assert sum(y) / 14 + fitted == pytest.approx(refitted, abs=0.005)


def test_a_share_counts_only_the_steps_of_its_own_series():
    rng = Random(2)
    series = [[rng.choice([0, 1]) for _ in range(length)] for length in [*range(1, 40), 8, 8, 1]]
    X = mt.SeriesSet([{"x": [2.5 * v for v in values]} for values in series])
    for share in 0.1, 0.3, 0.5, 0.6, 0.9:
        expected = [sum(values) / len(values) > share for values in series]
        assert mt.Formula(f"share(x > 1) > {share}").holds(X) == expected


def test_a_deviation_on_its_threshold_is_judged_exactly():
    series = [{"x": [-0.1, 0.1]}]
    for bound, above in (0.1 - 1e-15, True), (0.1 + 1e-15, False):
        assert mt.Formula(f"sd(x) > {bound!r}").holds(series) == [above]
        assert mt.Formula(f"sd(x) < {bound!r}").holds(series) == [not above]


def test_ridge_copes_with_copies_and_extreme_weights():
    columns = [bytes([0, 0, 1, 1, 2, 2, 3, 3] * 10)]
    y, weights = [2.0 * x for x in columns[0]], [1e-6, 1.0, 1e6, 1.0, 1.0] * 16
    (slopes,), _ = ridge.ridge(columns, range(80), [y], weights, 0.001)
    assert slopes == pytest.approx([2], abs=0.01)
