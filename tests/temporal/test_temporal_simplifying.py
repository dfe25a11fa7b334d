import itertools

import pytest

import minitrees as mt
from minitrees.temporal.operators.comparisons import level

COMPARISONS = [f"x {sign} {bound}" for sign in ("<", "<=", ">", ">=") for bound in ("1", "2", "y")]
PARTS = [form.format(c) for c in COMPARISONS for form in ("{}", "not ({})")]
PARTS += ["F(x > 1)", "G(x > 1)", "F(x > 2)", "G(x > 2)", "(x > 1 and y > 1)", "(x > 1 or y > 1)"]
PARTS += ["F[0,1](x > 1)", "F[1,1](x > 1)"]
VALUES = [None, 0, 1, 1.5, 2, 3]


@pytest.mark.parametrize("connective", ["and", "or"])
def test_every_pair_of_conditions_keeps_its_meaning(connective):
    series = mt.SeriesSet(
        [{"x": [x, later], "y": [y, y]} for x, later, y in itertools.product(VALUES, repeat=3)]
    )
    for left, right in itertools.product(PARTS, repeat=2):
        formula = mt.Formula(f"{left} {connective} {right}")
        assert formula.simplified().holds(series) == formula.holds(series), formula


@pytest.mark.parametrize(
    ("text", "simpler"),
    [
        ("x > 1 and x > 2", "x > 2"),
        ("not (x > 1) and not (x > 2)", "not (x > 1)"),
        ("F[-20,0](valve and F[-9,0](valve))", "F[-20,0](valve)"),
        ("x > 1 or (x > 1 and y > 1)", "x > 1"),
    ],
)
def test_a_part_that_another_implies_is_dropped(text, simpler):
    assert str(mt.Formula(text).simplified()) == simpler


def test_levels_are_even_and_short_and_keep_the_exact_ends():
    assert level(0, 1000, 2, 10) == 111.111
    assert level(0.123456789, 9.87654321, 10, 10) == 9.87654321
