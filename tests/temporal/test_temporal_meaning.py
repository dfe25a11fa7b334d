import math
import random
from itertools import product

import pytest
import stepwise
from hypothesis import given, settings
from hypothesis import strategies as st

import minitrees as mt
from minitrees.core.bits import to_flags
from minitrees.temporal import stepwise as specification
from minitrees.temporal.critical import critical, holes, replaced
from minitrees.temporal.evaluator import Evaluator
from minitrees.temporal.language import OPERATORS, show
from minitrees.temporal.operators.signals import SUMMARIES
from minitrees.temporal.to_python import FormulaWriter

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
    evaluator = Evaluator(mt.SeriesSet(all_series, time="time"), OPERATORS, cache_mb)
    expected = [stepwise.holds(formula, series) for series in all_series]
    assert list(to_flags(evaluator.members(formula), len(all_series))) == expected
    at_every_step = [stepwise.holds(formula, s, t) for s in all_series for t in range(len(s["x"]))]
    assert list(to_flags(evaluator.truth(formula), len(at_every_step))) == at_every_step
    for margin, truth in zip(evaluator.margins(formula), at_every_step):
        assert margin >= 0 if truth else margin <= 0
    assert evaluator.memo.free >= 0 and (cache_mb or not evaluator.memo)


def test_every_window_on_longer_series():
    rng = random.Random(0)
    all_series = [
        {"x": [rng.random() for _ in range(n)], "y": [rng.random() for _ in range(n)]}
        for n in (1, 7, 8, 9, 23)
    ]
    evaluator = Evaluator(mt.SeriesSet(all_series), OPERATORS)
    for first, last in [
        (a, b) for a in (-30, -22, -8, -1, 0, 1, 3, 8, 22) for b in range(a, 25, 7)
    ]:
        window = f"[{first},{last}]"
        texts = [f"F{window}(y > 0.9)", f"range{window}(x) > 0.6"]
        if first >= 0:
            texts += [f"x < 0.9 {word}{window} y > 0.9" for word in ("U", "since")]
        for text in [*texts, f"stays(x < 0.9, {abs(last)})"]:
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
    X = mt.SeriesSet(all_series, time="time")
    assert list(to_flags(mt.Formula(str(formula.simplified())).members(X), len(X))) == expected
    assert list(to_flags(formula.negated().members(X), len(X))) == [not truth for truth in expected]
    assert formula.english() != formula.negated().english()
    evidence = formula.evidence(X.row(1), step := X.lengths[1] // 2)
    assert evidence.holds == stepwise.holds(expression, all_series[1], step)
    assert all(len(trace.values) == len(all_series[1]["x"]) for trace in evidence.traces)


@given(stepwise.FORMULAS, stepwise.SERIES)
@settings(max_examples=max(80, settings().max_examples))
def test_the_specification_agrees_at_every_step(formula, all_series):
    schema, case = mt.SeriesSet(all_series, time="time").schema, all_series[1]
    writer = FormulaWriter(schema, {name: name for name in case})
    scope = {**vars(specification), **case, "case": case, "steps": len(case["x"])}
    scope.update({name: [math.nan if v is None else v for v in case[name]] for name in "xy"})
    expected = [stepwise.holds(formula, case, t) for t in range(len(case["x"]))]
    assert eval(writer.condition(formula, "steps"), scope) == expected
    assert eval(writer(formula), scope) == expected[0]


@given(
    st.lists(st.floats() | stepwise.NUMBERS.map(float), min_size=1, max_size=12),
    st.integers(-5, 2),
    st.integers(0, 6),
    st.sampled_from(list(SUMMARIES.values())),
)
@settings(max_examples=max(300, settings().max_examples))
def test_a_sliding_summary_is_the_same_number_as_a_fresh_one(signal, first, width, summary):
    windows = specification.in_steps(len(signal), first, first + width)
    fresh = specification.summarise(summary.meaning, signal, windows)
    slid = summary.slide(signal, tuple(zip(*windows)))
    assert [repr(value + 0.0) for value in slid] == [repr(value + 0.0) for value in fresh]


TEMPLATES = [
    "F[2,9](G[-2,0](S R ?))",
    "G[-3,2](S R ?)",
    "F[0,300ms](S R ?)",
    "F[3,3]((S R ?) since[0,1min] `door`)",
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
    scores, sign = critical(
        Evaluator(mt.SeriesSet(all_series, time="time"), OPERATORS), expression, path
    )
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
