import math
import random
from itertools import product

import pytest
import stepwise
from hypothesis import given, settings
from hypothesis import strategies as st

import minitrees as mt
from minitrees.core.bits import to_flags
from minitrees.temporal.critical import critical, holes, replaced
from minitrees.temporal.evaluator import Evaluator
from minitrees.temporal.language import OPERATORS, show

T, F = True, False


@pytest.mark.parametrize(
    ("text", "series", "expected"),
    [
        ("x >= 4", {"x": [4]}, True),
        ("x > 4", {"x": [4]}, False),
        ("x < 1", {"x": [None]}, False),
        ("x >= 1", {"x": [None]}, False),
        ("x != 1", {"x": [math.nan]}, False),
        ("not (x < 1)", {"x": [None]}, True),
        ("p U[1,2] q", {"p": [F, T, T], "q": [F, F, T]}, False),
        ("p U[1,2] q", {"p": [T, T, T], "q": [F, F, T]}, True),
        ("F[3,5](x > 0)", {"x": [1, 1]}, False),
        ("G[3,5](x < 0)", {"x": [1, 1]}, True),
        ("F(stays(p, 3))", {"p": [F, F, F, T]}, False),
        ("F(G[0,2](p))", {"p": [F, F, F, T]}, True),
        ("x > -1e-3", {"x": [0]}, True),
        ("G(G > 1)", {"G": [2, 3]}, True),
        ("F(`speed (km/h)` > 2)", {"speed (km/h)": [2, 3]}, True),
        ('F("speed (km/h)" > 2)', {"speed (km/h)": [2, 3]}, True),
        ("door == true AND mode != 'run'", {"door": [T, F], "mode": ["idle", "run"]}, True),
        ("F(m == 'a' or m != 'a')", {"m": [None]}, False),
        ("a == b", {"a": ["u", "v"], "b": ["u", "w"]}, True),
        ("count(p) >= 2 and share(p) < 0.7", {"p": [T, F, T]}, True),
        ("mean(x) > 0", {"x": [1.7e308, 1.7e308]}, False),
    ],
)
def test_known_answers(text, series, expected):
    # Three copies, since a window must never read the next series.
    assert mt.Formula(text).holds([series] * 3) == [expected] * 3
    assert mt.Formula(text).simplified().holds([series]) == [expected]


@given(stepwise.FORMULAS, stepwise.SERIES, st.sampled_from([0, 0.002, 100]))
@settings(max_examples=max(250, settings().max_examples))
def test_bits_agree_with_the_stepwise_evaluator_whatever_the_cache(formula, all_series, cache_mb):
    evaluator = Evaluator(mt.SeriesSet(all_series), OPERATORS, cache_mb)
    expected = [stepwise.holds(formula, series) for series in all_series]
    assert list(to_flags(evaluator.members(formula), len(all_series))) == expected
    at_every_step = [stepwise.holds(formula, s, t) for s in all_series for t in range(len(s["x"]))]
    assert list(to_flags(evaluator.truth(formula), len(at_every_step))) == at_every_step
    assert evaluator.memo.free >= 0 and (cache_mb or not evaluator.memo)


def test_every_window_on_longer_series():
    rng = random.Random(0)
    all_series = [
        {"x": [rng.random() for _ in range(n)], "y": [rng.random() for _ in range(n)]}
        for n in (1, 7, 8, 9, 23)
    ]
    evaluator = Evaluator(mt.SeriesSet(all_series), OPERATORS)
    for first, last in [(a, b) for a in (0, 1, 3, 8, 22) for b in range(a, 25, 2)]:
        window = f"[{first},{last}]"
        for text in f"x < 0.9 U{window} y > 0.9", f"F{window}(y > 0.9)", f"stays(x < 0.9, {last})":
            formula = mt.Formula(text).expression
            expected = [
                stepwise.holds(formula, s, t) for s in all_series for t in range(len(s["x"]))
            ]
            assert list(to_flags(evaluator.truth(formula), len(expected))) == expected, text


@given(stepwise.FORMULAS, stepwise.SERIES)
@settings(max_examples=max(120, settings().max_examples))
def test_printing_simplifying_and_explaining_keep_the_meaning(expression, all_series):
    formula = mt.Formula(show(expression))
    assert formula.expression == expression
    expected = [stepwise.holds(expression, series) for series in all_series]
    assert mt.Formula(str(formula.simplified())).holds(all_series) == expected
    assert formula.negated().holds(all_series) == [not truth for truth in expected]
    assert formula.english() != formula.negated().english()
    evidence = formula.evidence(mt.SeriesSet(all_series).take([1]))
    assert evidence.holds == expected[1]
    assert all(len(trace.values) == len(all_series[1]["x"]) for trace in evidence.traces)


TEMPLATES = [
    "S R ?",
    "not G[1,4](S R ?)",
    "F[2,inf](S R ?)",
    "count[0,7](S R ?) >= 2",
    "share[1,9](S R ?) >= 0.3",
    "count(S R ?) <= 1",
    "F(stays(S R ?, 2))",
    "G(`door` -> F[0,2](S R ?))",
    "G(S R ? -> `door`)",
    "(S R ?) U[1,5] `door`",
    "F(`y` > 0 and F[1,3](S R ?))",
]


@pytest.mark.parametrize("template", TEMPLATES)
@given(stepwise.SERIES, st.sampled_from("<>"), st.sampled_from(["`x`", "mean[0,2](`x`)"]))
@settings(max_examples=max(12, settings().max_examples // 10))
def test_critical_values_predict_the_truth_at_any_constant(template, all_series, relation, signal):
    text = template.replace("S", signal).replace("R", relation)
    (expression,) = mt.Grammar.parse(f"test = {text}").enumerate()
    (path,) = holes(expression)
    scores, sign = critical(Evaluator(mt.SeriesSet(all_series), OPERATORS), expression, path)
    for constant in (-7, -1.71, -0.51, 0.053, 0.21, 0.77, 1.31, 7, 2e9):
        formula = replaced(expression, path, constant)
        expected = [stepwise.holds(formula, series) for series in all_series]
        assert [score > sign * constant for score in scores] == expected


@pytest.mark.parametrize(
    "template", ["F(stays(`x` > 0, ?))", "not G(`y` > 0 -> F[1,?](`x` > 0))", "F[?,inf](`door`)"]
)
@given(stepwise.SERIES)
@settings(max_examples=max(12, settings().max_examples // 10))
def test_critical_numbers_of_steps(template, all_series):
    (expression,) = mt.Grammar.parse(f"test = {template}").enumerate()
    (path,) = holes(expression)
    scores, sign = critical(Evaluator(mt.SeriesSet(all_series), OPERATORS), expression, path)
    for steps in range(1, max(len(series["x"]) for series in all_series) + 1):
        expected = [stepwise.holds(replaced(expression, path, steps), s) for s in all_series]
        assert [score > sign * steps for score in scores] == expected


@pytest.mark.parametrize("count", [5, 400])
def test_shared_scores_are_exact_on_a_threshold(count):
    rng = random.Random(count)
    values = [-1, 0, 1, 2, None]
    all_series = [{"x": [1.0] + rng.choices(values, k=rng.randrange(6))} for _ in range(count)]
    series = mt.SeriesSet(all_series)
    shapes = [
        "F[1,3](x R)",
        "G[1,3](x R)",
        "mean[2,4](x) R",
        "count(x R) > 1",
        "share[2,9](x R) >= 0.5",
    ]
    for shape, relation, constant in product(shapes, ["<", "<=", ">", ">="], values[:-1]):
        formula = mt.Formula(shape.replace("R", f"{relation} {constant}"))
        assert formula.holds(series) == [stepwise.holds(formula.expression, s) for s in all_series]
