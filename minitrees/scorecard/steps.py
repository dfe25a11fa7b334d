"""From a curve to a few steps, each of which has to be worth its line on the card."""

from __future__ import annotations

import math
from collections.abc import Iterator, Sequence
from itertools import accumulate, groupby
from operator import add
from typing import NamedTuple

from ..data.columns import pick
from .features import Feature
from .smoothing import Curve, mean, monotone

# A change of direction must save more deviance than chance would, and as much as many lines do.
_TURN, _TURN_IN_LINES = 3.0, 25


class Steps(NamedTuple):
    """Groups of bins, the points of each, and the deviance that they save over one flat step."""

    groups: list[list[int]]
    points: list[float]
    gain: float

    def curve(self) -> list[float]:
        """The points of each bin."""
        by_bin = {b: points for group, points in zip(self.groups, self.points) for b in group}
        return [by_bin[b] for b in range(len(by_bin))]


def best_steps(feature: Feature, values: Curve, weights: Curve, most: int, price: float) -> Steps:
    """The steps with the most gain, after paying `price` for each and much more for turns.

    Noise, and columns that partly cancel each other, make a curve zigzag. So it competes with
    the nearest curves that only rise, only fall, or turn once.
    """
    ordered, order = slice(feature.n_ordered), feature.order(values)

    def worth(steps: Steps) -> float:
        zigzag = (_TURN + _TURN_IN_LINES * price) * turns(steps.curve()[ordered]) ** 2
        return steps.gain - price * feature.n_lines(steps.groups) - zigzag

    def best_like(shape: Curve) -> Steps:
        cut = [_steps(g, values, weights) for g in partitions(order, shape, weights, most, price)]
        if len(order) < len(values):
            cut = [both for steps in cut for both in _with_missing(steps, values, weights, most)]
        return max(cut, key=worth)

    if feature.direction:
        return best_like(monotone(values[ordered], weights, feature.direction))
    free = best_like(values)
    if not feature.n_ordered or not turns(values[ordered]):
        return free
    return max([*map(best_like, _simple_shapes(values[ordered], weights)), free], key=worth)


def partitions(
    order: Sequence[int], values: Curve, weights: Curve, most: int, price: float
) -> Iterator[list[list[int]]]:
    """The best way to cut the bins in `order` into 1, 2, ... steps, while a further step pays.

    This is Fisher's (1958) dynamic programme: the best k steps up to some bin are the best k - 1
    steps up to an earlier bin, and one more.

    >>> list(partitions(range(4), [0, 1, 5, 9], [1, 1, 1, 1], most=8, price=2))
    [[[0, 1, 2, 3]], [[0, 1], [2, 3]], [[0, 1], [2], [3]]]
    """
    runs = [list(run) for _, run in groupby(order, key=values.__getitem__)]
    gains = _gains([values[run[0]] for run in runs], [math.fsum(pick(weights, r)) for r in runs])
    best = [0.0] + [-math.inf] * len(runs)
    starts: list[list[int]] = []
    for _ in range(min(most, len(runs))):
        options = [list(map(add, best, row)) or [-math.inf] for row in gains]
        before, best = best[-1], list(map(max, options))
        if best[-1] - before < price / 2:  # half, as a spike pays only with its second cut
            return
        starts.append(list(map(list.index, options, best)))
        groups, end = [], len(runs)
        for start in reversed(starts):
            groups.append([b for run in runs[start[end] : end] for b in run])
            end = start[end]
        yield groups[::-1]


def turns(curve: Curve) -> int:
    """How often a curve changes direction."""
    rises = [after > before for before, after in zip(curve, curve[1:]) if after != before]
    return sum(first != second for first, second in zip(rises, rises[1:]))


def _gains(values: Curve, weights: Curve) -> list[list[float]]:
    """`gains[end][start]` is the deviance that one step over `values[start:end]` saves."""
    centre = mean(values, weights)
    moments = [(value - centre) * weight for value, weight in zip(values, weights)]
    gains = []
    for end in range(len(values) + 1):
        backwards = zip(accumulate(moments[:end][::-1]), accumulate(weights[:end][::-1]))
        gains.append([moment * moment / weight for moment, weight in backwards][::-1])
    return gains


def _steps(groups: list[list[int]], values: Curve, weights: Curve) -> Steps:
    masses = [math.fsum(pick(weights, group)) for group in groups]
    points = [mean(pick(values, group), pick(weights, group)) for group in groups]
    centre = mean(points, masses)
    return Steps(groups, points, math.fsum(m * (p - centre) ** 2 for p, m in zip(points, masses)))


def _with_missing(steps: Steps, values: Curve, weights: Curve, most: int) -> Iterator[Steps]:
    """The last bin holds the missing values. They join the nearest step, or get their own."""
    missing = [len(values) - 1]
    _, nearest = min(zip(steps.points, steps.groups), key=lambda step: abs(step[0] - values[-1]))
    # Since it is the nearest, they cannot pull its points past another step's.
    yield _steps([g + missing if g is nearest else g for g in steps.groups], values, weights)
    if len(steps.groups) < most:
        yield _steps([*steps.groups, missing], values, weights)


def _simple_shapes(values: Curve, weights: Curve) -> Iterator[Curve]:
    """The nearest curves that rise, rise to a peak, fall, and fall to a valley."""
    for direction, extreme in (1, max(values)), (-1, min(values)):
        yield monotone(values, weights, direction)
        turn = values.index(extreme)
        before = monotone(values[:turn], weights, direction)
        yield before + monotone(values[turn:], weights[turn:], -direction)
