"""The pieces of the scorecard's fit, each against a slow and obvious version."""

import math
from itertools import combinations
from random import Random

import pytest
from hypothesis import given
from hypothesis import strategies as st

from minitrees.scorecard import smoothing, steps

bins = st.lists(st.tuples(st.integers(-9, 9), st.integers(1, 9)), min_size=1, max_size=7)


def average(cells):
    return sum(value * weight for value, weight in cells) / sum(weight for _, weight in cells)


def squared_error(cells, groups):
    means = [average([cells[b] for b in group]) for group in groups]
    return sum(cells[b][1] * (cells[b][0] - m) ** 2 for g, m in zip(groups, means) for b in g)


@given(bins)
def test_the_dynamic_programme_finds_the_best_cuts(cells):
    size = len(cells)
    for groups in steps.partitions(range(size), *zip(*cells), most=4, price=0):
        every = (
            [range(a, b) for a, b in zip((0, *cuts), (*cuts, size))]
            for cuts in combinations(range(1, size), len(groups) - 1)
        )
        assert [b for group in groups for b in group] == list(range(size))
        least = min(squared_error(cells, other) for other in every)
        assert squared_error(cells, groups) == pytest.approx(least, abs=1e-9)


@given(bins)
def test_pooling_violators_gives_the_max_min_formula(cells):
    size = len(cells)
    expected = [
        max(min(average(cells[a : b + 1]) for b in range(at, size)) for a in range(at + 1))
        for at in range(size)
    ]
    assert smoothing.monotone(*zip(*cells), +1) == pytest.approx(expected)


def test_the_smoother_solves_penalised_least_squares():
    """At the minimum of sum(w (f - z)^2) + sum((f[i+1] - f[i])^2) / q, one q fits every bin."""
    rng = Random(0)
    weights = [rng.uniform(5, 20) for _ in range(30)]
    values = [math.sin(at / 5) + rng.gauss(0, w**-0.5) for at, w in enumerate(weights)]
    curve = smoothing.smooth(values, weights, 30, doubt=0)
    padded = [curve[0], *curve, curve[-1]]
    bends = [a - 2 * b + c for a, b, c in zip(padded, padded[1:], padded[2:])]
    variances = [bend / (w * (f - z)) for bend, w, f, z in zip(bends, weights, curve, values)]
    assert variances == pytest.approx([variances[0]] * 30)
    assert 0.005 < variances[0] < 0.2  # the sine's own steps have a variance of 0.02
