"""Formulas for a step's case, which read its window and nothing else."""

from __future__ import annotations

import math
from array import array
from collections.abc import Sequence

from ..core.bits import from_flags, full_mask
from ..core.errors import InputError
from ..data.columns import pick
from ..data.series import SeriesSet
from ..grammar.expressions import FITTED, Expression, arguments, head
from .evaluator import Evaluator
from .language import Operators
from .memo import remembered
from .operators.signals import SUMMARIES, Change
from .operators.windows import WHOLE, Duration, amount, mirrored, offset
from .steps import Steps
from .timeline import Spans


class StepEvaluator(Evaluator):
    """Judges a formula at the step of each case, in place of each series' first."""

    def __init__(self, steps: Steps, operators: Operators, cache_mb: float) -> None:
        super().__init__(steps.series, operators, cache_mb)
        self.judged_at, self.everyone = steps.at, full_mask(len(steps))
        self.window, self._pace = steps.window, pace(steps)
        self._room = offset(self.window) - (not head(self.window))  # how far back a case sees

    def members(self, formula: Expression) -> int:
        return from_flags(pick(self.flags(formula), self.judged_at))

    def first_values(self, signal: Expression) -> list[float]:
        if head(signal) in ("mean", "sd", "rise"):  # these slide over spans in any order
            slide = SUMMARIES[head(signal)].slide
            return list(slide(self.values(signal[2]), self.spans(signal[1], False)))
        return list(pick(self.values(signal), self.judged_at))

    @remembered
    def spans(self, window: Expression, every_step: bool = True) -> Spans:
        if every_step:
            return super().spans(window)
        lows, highs = (array("q", pick(edges, self.judged_at)) for edges in self.spans(window))
        return lows, highs

    def adapted(self, template: Expression) -> Expression:
        """What a grammar's formula means for a step: time runs backwards from it.

        An omitted window is the case's, `[2,5]` becomes `[-5,-2]`, and `U` becomes `since`. A
        window is shortened until all that it reads is within the case.
        """
        return self._turned(super().adapted(template), self._room, self._room)[0]

    def _turned(self, part: Expression, room: float, omitted: float) -> tuple[Expression, float]:
        """A part that looks back by at most `room`, and how far it does."""
        name, operator = head(part), self.operators[head(part)]
        if name == "stays":
            lasting = ("window", 0, max(_guessed(part[2], omitted) - 1, 0))
            return self._turned(("G", lasting, part[1]), room, omitted)
        if operator.function:
            raise InputError(f"the plugin operator {name} may read beyond a step's window")
        inner = arguments(part)[operator.has_subscript :]
        if not inner:
            return part, 0
        lag = (_guessed(part[2], omitted) if part[2:] else 1) if isinstance(operator, Change) else 0
        if lag and (head(self.window) or lag > room):
            raise self._outside(part)
        # An omitted window inside another leaves that one half of the room.
        share = omitted // (1 + operator.has_subscript)
        turned = [self._turned(p, room - lag, share) for p in inner]
        operands, used = [operand for operand, _ in turned], max(back for _, back in turned)
        if isinstance(operator, Change):
            return (name, operands[0], lag)[: len(part)], used + lag
        if not operator.has_subscript:
            return (name, *operands), used
        near, far = self._distances(part, omitted)
        far = min(far, room - used)
        window = ("window", *map(self._end, (min(near, far), far)))
        if name in ("U", "since"):
            return ("since", window, *operands), used + far
        return (name, mirrored(window), *operands), used + far

    def _distances(self, part: Expression, omitted: float) -> Sequence[float]:
        """How far from the present the two ends of a window are, the nearer first."""
        if part[1] == WHOLE:
            return 0, omitted
        ends = [self._placed(end, omitted) if head(end) == FITTED else end for end in part[1][1:]]
        if any(0 < abs(offset(e)) < math.inf and head(e) != head(self.window) for e in ends):
            raise self._outside(part)
        first, last = map(offset, ends)
        return (first, last) if first >= 0 else (max(-last, 0), -first)

    def _placed(self, fitted: Expression, room: float) -> Expression:
        return self._end(min(_guessed(fitted, room / self._pace) * self._pace, room))

    def _end(self, distance: float) -> Expression:
        distance = round(distance, 6)
        return (Duration.name, distance) if head(self.window) and distance else int(distance)

    def _outside(self, part: Expression) -> InputError:
        return InputError(
            f"{self.operators.show(part)} can read steps outside the window of "
            f"{amount(self.window)}; widen the window, or measure both in steps or both in time"
        )


def evaluator_for(series: SeriesSet, operators: Operators, cache_mb: float) -> Evaluator:
    if isinstance(series, Steps):
        return StepEvaluator(series, operators, cache_mb)
    return Evaluator(series, operators, cache_mb)


def round_time(least: float, most: float) -> float:
    """So many seconds, from `least` up to but not `most`, in the largest unit that will do."""
    for unit in Duration.units.values():
        whole = round((least + most) / 2 / unit) * unit
        if whole and least <= whole < most:
            return float(whole)
    return round((least + most) / 2, 6)


def pace(steps: Steps) -> float:
    """A typical early step, in the window's measure: 1, or a round number of seconds."""
    times = steps.times[:1000] if steps.times and head(steps.window) else ()
    gaps = sorted(b - a for a, b in zip(times, times[1:]) if b > a) or [1]
    return round_time(0.7 * gaps[len(gaps) // 2], 1.3 * gaps[len(gaps) // 2]) or 1e-6


def _guessed(length: Expression, room: float) -> Expression:
    """A fitted length's present guess, in steps."""
    if head(length) != FITTED:
        return length
    return round(length[1]) if length[1:] else max(int(room) // 3, 1)
