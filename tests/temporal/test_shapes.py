"""Shapes: how they are drawn, said and shown."""

from random import Random

import pytest

import minitrees as mt
from minitrees.temporal.evaluator import Evaluator
from minitrees.temporal.grammars import Grammar
from minitrees.temporal.operators.shapes import Shape

PEAK = "change_over(x, 2) > 3 and F[2,2](change_over(x, 2) < -3)"


def test_a_drawn_shape_occurs_where_its_words_say():
    rng = Random(0)
    x = [rng.gauss(0, 1) for _ in range(80)]
    evaluator = Evaluator(mt.SeriesSet([{"x": x}]), Grammar.BUILT_IN)
    for number in range(60):
        drawn = evaluator.adapted(("shape", "x", d := 1 + number % 4, number))
        shape = Shape.of(drawn)

        def holds(at, order, way, bound, d=d):
            if not order * d <= at < len(x):
                return False
            rise = x[at] - x[at - d]
            value = [x[at], rise, rise - (x[at - d] - x[at - 2 * d])][order]
            return value > bound if way == ">" else value < bound

        tests = list(enumerate(shape.tests))
        expected = [all(holds(at + n * d, *test) for n, test in tests) for at in range(len(x))]
        assert list(evaluator.flags(drawn)) == expected and any(expected)
        assert (shape.signal, shape.stride) == ("x", d) and 2 <= len(tests) <= 4


@pytest.mark.parametrize(
    ("condition", "words"),
    [
        (PEAK, "x rises by more than 3, then falls by more than 3, in strides of 2 steps"),
        ("x < -1 and F[1,1](change(x) > -2)", "x is below -1, then falls by less than 2 if at all"),
        (
            "change(x) < 0 and F[1,1](change(change(x)) > 1)",
            "x falls, then bends up by more than 1",
        ),
        ("change(change(x)) < 2 and F[1,1](x > 0)", "x bends up by less than 2 if at all, then is"),
    ],
)
def test_english(condition, words):
    assert words in mt.Formula(f"share({condition}) > 0.1").english()


@pytest.mark.parametrize(
    "condition",
    [
        "x > 1 and F[2,2](y > 1)",
        "x > 1 and F[1,2](x > 1)",
        "x > 1 and F[2,2](change(x) > 1)",
        "x > 1 and F[2,2](x > 1) and F[5,5](x > 1)",
        "x > 1 and F[2s,2s](x > 1)",
        "x > 1 and F[2,2](x >= 1)",
    ],
)
def test_what_only_resembles_a_shape_keeps_its_own_words(condition):
    assert "strides" not in mt.Formula(f"share({condition}) > 0.1").english()


def test_evidence_marks_each_occurrence():
    series = {"x": [0, 0, 0, 2, 5, 2, 0, 0, 0, 0]}
    evidence = mt.Formula(f"share({PEAK}) > 0.05").evidence(series)
    (trace,) = evidence.traces
    assert (trace.values, trace.value, trace.steps) == (series["x"], 0.1, [4])
    assert trace.example == range(2, 7)
    assert evidence.holds and evidence.text == "the shape's share is 0.1"


def motifs(count, seed):
    """Noise with small motifs, which only the order of their levels tells apart."""
    rng, series = Random(seed), []
    for number in range(count):
        x = [rng.gauss(0, 0.15) for _ in range(80)]
        for at in range(4, 70, 12):
            at += rng.randrange(4)
            for step, level in enumerate([1, 0, -1][:: 1 if number % 2 else -1]):
                x[at + step] += level
            x[at + 6] += rng.choice([-2, 2])
        series.append({"x": x})
    return series, [number % 2 for number in range(count)]


def test_a_tree_finds_a_shape_and_its_picture_marks_it():
    grammar = mt.Grammar.parse("test = share(shape(x, 1, k)) > ?\nk = 1..300")
    tree = mt.GrammarTreeClassifier(grammar=grammar, n_candidates=300).fit(*motifs(40, 0))
    assert tree.score(*motifs(100, 1)) > 0.9
    picture = mt.draw(tree, format="svg", data=motifs(10, 0))
    assert "a dot at each occurrence" in picture and 'stroke-width="4.5"' in picture
