"""Solving for a fitted constant.

A formula such as `G[0,9](x > ?)` holds for a series exactly when the constant is on one side of
some critical value: here, below the least x in the window. Once every series' critical value is
known, the best constant is a cut through their sorted list, and nothing needs guessing.

This is the monotonicity that Asarin, Donzé, Maler and Nickovic use in "Parametric identification
of temporal properties" (2011). An operator whose record has a `quorum` gets its critical value
from an order statistic, and any other from a binary search.
"""

from __future__ import annotations

import math
from array import array
from collections.abc import Sequence
from functools import cache, partial
from itertools import count, repeat
from typing import NamedTuple

from ..core.bits import from_flags, members, to_flags
from ..core.errors import InputError
from ..core.planes import Planes
from ..data.columns import packed, pick
from ..grammar.expressions import FITTED, Expression, head
from ..grammar.operators import CONDITION, WHOLE_NUMBER
from .evaluator import Evaluator
from .language import OPERATORS, ORDERINGS
from .looking_back import StepEvaluator
from .memo import remembered
from .operators.base import Given, Quorum
from .operators.comparisons import select
from .operators.windows import FIRST_STEP, LAST_STEP, WHOLE, Duration
from .sliding import least
from .stepwise import deviation, mean

Path = tuple[int, ...]
Solved = tuple[Sequence[float], int, Planes]

SOON = ("window", 0, (Duration.name, (FITTED,)))  # from now until a fitted time

_MOST_OVERLAP = 20
_is_near = partial(math.isclose, rel_tol=1e-8)
_FEWEST_FOR_PLANES = 1000  # fewer scores do not repay building their planes


class Critical(NamedTuple):
    """With the constant c, the formula holds for series i when `scores[i] > sign * c`.

    A score is infinite where the constant makes no difference. What happens when the two sides
    are equal is left open, since a constant is put between two scores.
    """

    scores: list[float]
    sign: int

    def negated(self) -> Critical:
        return Critical([-score for score in self.scores], -self.sign)


def holes(expression: Expression, path: Path = ()) -> list[Path]:
    """The way down to each fitted constant, from left to right."""
    if not isinstance(expression, tuple):
        return []
    found = [path] if expression[0] == FITTED else []
    for position, argument in enumerate(expression):
        if isinstance(argument, tuple):
            found += holes(argument, (*path, position))
    return found


def part_at(expression: Expression, path: Path) -> Expression:
    return part_at(expression[path[0]], path[1:]) if path else expression


def replaced(expression: Expression, path: Path, new: Expression) -> Expression:
    if not path:
        return new
    at = path[0]
    return (*expression[:at], replaced(expression[at], path[1:], new), *expression[at + 1 :])


def counts_steps(evaluator: Evaluator, formula: Expression, path: Path) -> bool:
    """Whether the constant at `path` is a number of steps, and so must be whole."""
    owner = evaluator.operators[part_at(formula, path[:-1])[0]]
    return owner.parameters[path[-1] - 1] in (WHOLE_NUMBER, FIRST_STEP, LAST_STEP)


def critical(
    evaluator: Evaluator, formula: Expression, path: Path, roughly: bool = False
) -> Critical:
    """Each series' critical value for the constant at `path`. No other may still be open.

    A search may have them `roughly`, to nine digits, since it puts its constant in a wider gap.
    """
    owner = part_at(formula, path[:-1])
    if counts_steps(evaluator, formula, path):
        return _by_ladder(evaluator, formula, path)
    if owner[0] == Duration.name:
        return _by_waiting(evaluator, formula, path)
    if owner[0] not in ORDERINGS:
        return _by_bisection(evaluator, formula, path)
    if formula[0] == "not":
        return critical(evaluator, formula[1], path[1:]).negated()
    sign = 1 if owner[0] in (">", ">=") else -1
    if isinstance(evaluator, StepEvaluator) and not _is_quick_on_steps(evaluator, formula, path):
        margins = [sign * v if v == v else -math.inf for v in evaluator.values(owner[1])]
        return _by_margin(evaluator, formula, path[:-1], margins, sign)
    if path != main_threshold(formula):
        return _by_descent(evaluator, formula, path[:-1], sign)
    if quorum := _quorum(formula):
        return _by_order(evaluator, quorum, owner[1], sign)
    if roughly and head(owner[1]) == "sd" and not isinstance(evaluator, StepEvaluator):
        windows = evaluator.windows(owner[1][2], evaluator.spans(owner[1][1], False))
        values = list(map(_rough_deviation, windows))
    else:
        values = evaluator.first_values(owner[1])
    if sign > 0 and not math.isnan(sum(values)):
        return Critical(values, sign)
    return Critical([sign * value if value == value else -math.inf for value in values], sign)


def _rough_deviation(values: Sequence[float]) -> float:
    """The distance from the mean takes a fifth of the time of exact sums, where it is safe."""
    if not values:
        return math.nan
    middle = mean(values := tuple(values))
    sd = math.dist(values, (middle,) * len(values)) / math.sqrt(len(values))
    if not 1e-100 + 1e-9 * abs(middle) < sd < 1e100:
        return deviation(values)
    # Rounding hides the last bits, in which versions of Python differ.
    large = sd * (2**21 + 1)
    return large - (large - sd)


def holding(evaluator: Evaluator, formula: Expression) -> int:
    """`evaluator.members`, but quicker for a forest, whose formulas differ only in a threshold."""
    if head(formula) == "not":
        return evaluator.everyone ^ holding(evaluator, formula[1])
    path = main_threshold(formula)
    constant = part_at(formula, path)
    if not isinstance(constant, (int, float)) or not path or math.isinf(constant):
        return evaluator.members(formula)
    template, relation = replaced(formula, path, (FITTED,)), part_at(formula, path[:-1])[0]
    scores, sign, planes = _solved(evaluator, template, path, roughly=True)
    if head(formula[1]) == "sd" and any(map(_is_near, scores, repeat(sign * constant))):
        scores, sign, planes = _solved(evaluator, template, path, roughly=False)
    relation = relation.replace("<", ">")
    if len(scores) < _FEWEST_FOR_PLANES:
        bar = sign * constant if relation == ">" else math.nextafter(sign * constant, -math.inf)
        return from_flags([score > bar for score in scores])
    below, equal = planes.compare(sign * constant)
    return select(relation, below, equal, evaluator.everyone)


def _solved(evaluator: Evaluator, template: Expression, path: Path, roughly: bool) -> Solved:
    """The critical values and their planes, which serve every threshold."""
    known: Solved | None = evaluator.memo.get((template, roughly))
    if known is None:
        scores, sign = critical(evaluator, template, path, roughly)
        known = (stored := packed("d", scores)), sign, Planes(stored)
        evaluator.memo.keep((template, roughly), known, 16 * len(scores))
    return known


def main_threshold(formula: Expression) -> Path:
    """The way to the threshold of the commonest formulas, whose critical values are plain to see.

    They are `s > c`, `G(s > c)`, `F(s > c)`, and `count(s > c) >= k` or the same with `share`.
    """
    if quorum := _quorum(formula):
        return (*quorum.path, 2)
    return (2,) if head(formula) in ORDERINGS else ()


def _quorum(formula: Expression) -> Quorum | None:
    """The formula's quorum, if it has one and what it counts is a comparison with a threshold."""
    operator = OPERATORS.get(head(formula))
    quorum = operator.quorum(formula) if operator else None
    return quorum if quorum and head(part_at(formula, quorum.path)) in ORDERINGS else None


def _by_order(evaluator: Evaluator, quorum: Quorum, signal: Expression, sign: int) -> Critical:
    """If k steps of a window must be above the constant, its k-th largest value is critical."""
    lows, highs = evaluator.spans(quorum.window, False)
    needed, scores = cache(quorum.needed), []
    for values, low, high in zip(evaluator.windows(signal, (lows, highs)), lows, highs):
        k = needed(high - low)
        if not 0 < k <= len(values):
            scores.append(-math.inf if k else math.inf)
        elif k in (1, len(values)):
            scores.append(sign * (max if (k == 1) == (sign > 0) else min)(values))
        else:
            scores.append(sign * sorted(values)[-k if sign > 0 else k - 1])
    return Critical(scores, sign)


def _is_quick_on_steps(evaluator: Evaluator, formula: Expression, path: Path) -> bool:
    """Whether a main threshold needs no pass over windows that overlap many times."""
    if path != main_threshold(formula) or head(formula) in ORDERINGS:
        return path == main_threshold(formula)
    lows, highs = evaluator.spans(formula[1], False)
    return sum(highs) - sum(lows) < _MOST_OVERLAP * evaluator.timeline.size


def _by_margin(
    evaluator: Evaluator, formula: Expression, path: Path, margins: Sequence[float], sign: int
) -> Critical:
    """If the condition at `path` has these margins, and all others are simply true or false, the
    formula's robustness is its critical value."""
    for depth, position in enumerate(path):
        part = part_at(formula, path[:depth])
        sign *= -1 if part[0] == "not" or (part[0], position) == ("->", 1) else 1
        for other, need in enumerate(evaluator.operators[part[0]].parameters, 1):
            if need == CONDITION and other != position:
                truth = Given(evaluator.truth(part[other]))
                formula = replaced(formula, (*path[:depth], other), truth)
        if part[0] in ORDERINGS:
            raise InputError("on steps, a `?` inside a count needs a first guess, as in ?(0.1)")
    robustness = evaluator.margins(replaced(formula, path, Given(margins)))
    return Critical(list(pick(robustness, evaluator.judged_at)), sign)


def _by_waiting(evaluator: Evaluator, formula: Expression, path: Path) -> Critical:
    """`F[0,?](p)`, with a fitted time, holds wherever the wait for p is no longer."""
    eventually = part_at(formula, path[:-3])
    if eventually[:2] != ("F", SOON):
        raise InputError("a time can be fitted only as in F[$soon](...)")
    return _by_margin(evaluator, formula, path[:-3], _haste(evaluator, eventually[2]), -1)


@remembered
def _haste(evaluator: Evaluator, condition: Expression) -> Sequence[float]:
    """At each step, minus the seconds until the condition next holds."""
    flags, ticks = evaluator.flags(condition), evaluator.ticks
    arrivals = [tick if flag else math.inf for tick, flag in zip(ticks, flags)]
    soonest = least(arrivals, evaluator.spans(WHOLE))
    return array("d", [(now - then) / 1e6 for now, then in zip(ticks, soonest)])


def _by_descent(evaluator: Evaluator, formula: Expression, path: Path, sign: int) -> Critical:
    """For any formula: a binary search among each series' own values, in all series at once.

    The comparison is replaced by "the step's rank in its series is at least r". Each round
    evaluates the formula once and so settles one more bit of every series' r.
    """
    signal, time = part_at(formula, path)[1], evaluator.timeline

    def holds_with(steps: int) -> int:
        return time.steps_of(evaluator.members(replaced(formula, path, Given(steps))))

    tied, *planes = _rank_planes(evaluator, signal)
    with_none = holds_with(0)
    with evaluator.memo.paused():
        # Under an odd number of negations, more true steps make the formula false.
        negative = time.all if with_none & ~holds_with(tied) else 0
        above = 0
        for plane in planes:
            upper = tied & (plane if sign > 0 else ~plane)
            enough = holds_with(above | upper) ^ negative
            above |= upper & ~enough
            tied &= ~(upper ^ enough)
    # What is still tied is the step with the critical value.
    values, always = evaluator.values(signal), to_flags(with_none ^ negative, time.size)
    steps = map(to_flags(tied).find, [1] * len(time.starts), time.starts, time.ends)
    scores = [
        math.inf if always[start] else -math.inf if step < 0 else sign * values[step]
        for start, step in zip(time.starts, steps)
    ]
    return Critical(scores, sign).negated() if negative else Critical(scores, sign)


@remembered
def _rank_planes(evaluator: Evaluator, signal: Expression) -> Sequence[int]:
    """The steps that have a value, then the bits of each value's rank in its series."""
    time = evaluator.timeline
    values, ranks = evaluator.values(signal), array("d")
    for start, end in zip(time.starts, time.ends):
        own = values[start:end].tolist()
        # From 2**52 on, the low bits of a float are those of a whole number.
        rank = dict(zip(sorted([value for value in own if value == value]), count(2.0**52 + 1)))
        ranks.extend([rank.get(value, math.nan) for value in own])
    planes = Planes(ranks)
    bits = reversed(range((time.longest + 1).bit_length()))
    return planes.present, *map(planes.plane, bits)


def _by_ladder(evaluator: Evaluator, formula: Expression, path: Path) -> Critical:
    """For a number of steps: try 1, 2, 3... with wider rungs further up, and see what changes."""
    scores = [math.nan] * len(evaluator.timeline.starts)
    at_first = held = evaluator.members(replaced(formula, path, 1))
    steps = 1
    while steps < evaluator.timeline.longest:
        steps += 1 + steps // 12
        before, held = held, evaluator.members(replaced(formula, path, steps))
        for series in members(before ^ held):
            scores[series] = steps - 0.5
    sign = 1 if at_first & ~held else -1
    unchanged = [math.inf if flag else -math.inf for flag in to_flags(held, len(scores))]
    return Critical([sign * s if s == s else same for s, same in zip(scores, unchanged)], sign)


def _by_bisection(evaluator: Evaluator, formula: Expression, path: Path) -> Critical:
    """For a plugin's constant: bisect in each series, on a scale that is fine near zero."""
    size = len(evaluator.timeline.starts)

    def holds_at(points: list[float]) -> bytes:
        constants = Given(list(map(_stretch, points)))
        return to_flags(evaluator.members(replaced(formula, path, constants)), size)

    points, step = [0.5] * size, 2.0**15
    at_least, at_most = holds_at([-2 * step] * size), holds_at([2 * step] * size)
    with evaluator.memo.paused():
        while step >= 1:
            unchanged = map(int.__eq__, holds_at(points), at_least)
            points = [at + step if same else at - step for at, same in zip(points, unchanged)]
            step /= 2
    sign = 1 if sum(at_least) >= sum(at_most) else -1
    scores = [
        sign * _stretch(at) if low != high else math.inf if low else -math.inf
        for at, low, high in zip(points, at_least, at_most)
    ]
    return Critical(scores, sign)


def _stretch(point: float) -> float:
    """From ±65,536 to about ±1e10, with neighbours 0.07% apart down to sizes of 1e-9."""
    return float(f"{1e-9 * math.sinh(0.00068 * point):.6g}")
