"""Monitors against the obvious evaluator, the bit-parallel one, and answers worked by hand."""

import math
import random
import tracemalloc
from datetime import datetime

import pytest
from hypothesis import given

import minitrees as mt
from minitrees.temporal.evaluator import Evaluator
from minitrees.temporal.language import OPERATORS
from minitrees.temporal.operators.modal import Eventually
from minitrees.temporal.operators.windows import Windowed
from tests.temporal.stepwise import SERIES, holds
from tests.temporal.streams import STREAMABLE, formula_of, rows_of, run, step_models


@given(STREAMABLE, SERIES)
def test_each_step_has_the_truth_and_margin_of_the_finished_log(expression, series):
    monitor = mt.Monitor(formula_of(expression), margin=True)
    answers = [pair for one in series for pair in run(monitor, rows_of(one))]
    expected = [holds(expression, one, now) for one in series for now in range(len(one["x"]))]
    evaluator = Evaluator(mt.SeriesSet(series, time="time"), OPERATORS)
    assert [truth for truth, _ in answers] == expected
    assert expected == list(map(bool, evaluator.flags(expression)))
    assert [margin for _, margin in answers] == list(evaluator.margins(expression))


def test_a_look_ahead_inside_a_window_of_time():
    rows = rows_of({"x": [0, 9, 0, 0, 0], "time": [0, 1, 2, 3, 4]})
    answers = run(mt.Monitor("F[-2s,-1s](F[1,1](x > 5))"), rows)
    assert answers == [False, True, True, False, False]


def test_a_look_ahead_is_answered_late():
    monitor = mt.Monitor("F[0,2](x > 5)")
    assert monitor.delay == 2
    assert [monitor.update({"x": x}) for x in (0, 0, 0, 9, 0)] == [None, None, False, True, True]
    assert monitor.finish() == [True, False]
    assert monitor.update({"x": 0}) is None and monitor.finish() == [False]


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("G(x < 5)", [False, True, False, True]),
        ("not F(x >= 5)", [False, True, False, True]),
        ("G(x < 9) and G(x > 1)", [False, False, True, True]),
        ("G[1,inf](x < 5)", [True, True, False, True]),
        ("G[90s,inf](x > 4)", [True, True, True, False]),
    ],
)
def test_an_outer_always_is_checked_step_by_step(text, expected):
    rows = rows_of({"x": [9, 1, 7, 2], "time": [0, 60, 120, 180]})
    assert run(mt.Monitor(text), rows) == expected


@pytest.mark.parametrize("text", ["F(x > 1)", "G(x > 1 -> F[0,1h](x < 0))", "mean(x) > 1"])
def test_an_answer_that_may_never_come_is_refused(text):
    with pytest.raises(mt.MinitreesError, match="cannot wait"):
        mt.Monitor(text)


def test_a_refused_row_changes_nothing():
    monitor = mt.Monitor("count[-1min,0](x > 0) == 2")
    assert monitor.update({"x": 1}, time="2024-01-01 12:00:00") is False
    for row, time, cause in [
        ({"x": "high"}, 2e9, "not a number"),
        ({"y": 1}, 2e9, "needs the channel 'x'"),
        ({"x": 1}, None, "needs a time"),
        ({"x": 1}, 0, "before"),
    ]:
        with pytest.raises(mt.MinitreesError, match=cause):
            monitor.update(row, time)
    assert monitor.update({"X": "1"}, time=datetime(2024, 1, 1, 12, 1)) is True


def test_two_channels_of_text_can_be_matched():
    rows = rows_of({"a": ["on", "on", None, 2], "b": ["on", "off", "on", 2.0]})
    assert run(mt.Monitor("a != b"), rows) == [False, True, False, False]


def test_a_huge_value_leaves_no_trace_in_later_means():
    rows = rows_of({"x": [1e300, 0.1, 0.1, 0.1]})
    monitor = mt.Monitor("mean[-1,0](x) == 0.1 and sd[-1,0](x) == 0")
    assert run(monitor, rows) == [False, False, True, True]


def test_memory_does_not_grow_with_the_stream():
    text = "sd[-9,0](x) > range[-inf,0](x) or (x > 0.1 since[2s,inf] G[-5s,0](x > 0.3))"
    monitor, draw, peaks = mt.Monitor(text), random.Random(0).random, []
    tracemalloc.start()
    for start, stop in (0, 500), (500, 5000):
        for time in range(start, stop):
            monitor.update({"x": draw()}, time)
        peaks.append(tracemalloc.get_traced_memory()[1])
    tracemalloc.stop()
    assert peaks[1] < peaks[0] + 10_000


@pytest.mark.parametrize("name", ["tree", "forest", "timed", "numbers"])
def test_a_model_gives_its_offline_answers(name):
    model, log = step_models(name)
    X = mt.SeriesSet([log], time="time")
    assert run(mt.Monitor(model), rows_of(log)) == list(model.predict(X))
    if name != "numbers":
        assert run(mt.Monitor(model, proba=True), rows_of(log)) == model.predict_proba(X)


def test_other_models_are_told_what_to_do():
    whole = mt.GrammarTreeClassifier().fit([{"x": [1, 2]}, {"x": [5, math.pi]}], ["a", "b"])
    with pytest.raises(mt.MinitreesError, match="window="):
        mt.Monitor(whole)
    with pytest.raises(mt.MinitreesError, match="predict_one"):
        mt.Monitor(mt.TreeClassifier().fit([[1], [2]], ["a", "b"]))


def exported(subject):
    exec(mt.export(subject), module := {})
    return module


@given(STREAMABLE, SERIES)
def test_exported_python_streams_a_formula(expression, series):
    module = exported(formula_of(expression))
    for one in series:
        expected = [holds(expression, one, now) for now in range(len(one["x"]))]
        assert run(module["Monitor"](), rows_of(one)) == expected
        assert module["predict"](one) == expected[0]


@pytest.mark.parametrize("name", ["tree", "forest", "timed", "numbers"])
def test_exported_python_streams_a_model(name):
    model, log = step_models(name)
    module, expected = exported(model), list(model.predict(mt.SeriesSet([log], time="time")))
    assert run(module["Monitor"](), rows_of(log)) == expected
    assert module["predict"](log) == expected[-1]


def test_a_new_operator_needs_only_a_definition(monkeypatch):
    class Mostly(Windowed):
        name, parameters, phrase = "mostly", Eventually.parameters, "{0} at most steps{window}"

        def definition(self, part):
            return ">", ("share", *part[1:]), 0.5

    monkeypatch.setitem(OPERATORS, "mostly", Mostly())
    formula, xs = mt.Formula("mostly[-1,0](x > 1)"), [2, 0, 2, 2]
    truths, margins = [True, False, False, True], [0.5, 0.0, 0.0, 0.5]
    steps = mt.Steps({"x": xs}, window=2)
    assert (formula.holds(steps), formula.robustness(steps)) == (truths, margins)
    monitor = mt.Monitor(formula, margin=True)
    assert [monitor.update({"x": x}) for x in xs] == list(zip(truths, margins))
    exported = {}
    exec(mt.export(formula, "python"), exported)
    assert [exported["predict"]({"x": [x]}) for x in (0, 2)] == [False, True]
