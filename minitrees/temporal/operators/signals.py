"""Operators that give a number at each step: arithmetic, changes, summaries and tallies."""

from __future__ import annotations

import math
import operator
from array import array
from collections.abc import Callable, Iterable, Sequence
from itertools import repeat
from typing import TYPE_CHECKING, Any

from ...core.text import exact
from ...data.columns import packed
from ...grammar.expressions import Expression
from ...grammar.operators import CONDITION, SIGNAL, WHOLE_NUMBER, Parameter, table_of
from .. import sliding, stepwise
from ..timeline import Spans
from .base import Reach, TemporalOperator
from .windows import WHOLE, WINDOW, Windowed, offset

if TYPE_CHECKING:
    from ..english import English
    from ..evaluator import Evaluator
    from ..to_python import FormulaWriter

_AT_ONCE = 2000  # floats in a list, so that they stay in the processor's cache


class Arithmetic(TemporalOperator):
    """Works on each step alone, so its `meaning` serves for all the series at once too."""

    result, pointwise = "signal", True

    def __init__(self, name: str, precedence: int, phrase: str, meaning: Callable[..., Any]):
        self.name, self.precedence, self.phrase, self.meaning = name, precedence, phrase, meaning
        self.parameters = (SIGNAL, SIGNAL) if precedence else (SIGNAL,)

    def values(self, evaluator: Evaluator, part: Expression) -> array[float]:
        return array("d", self.meaning(*map(evaluator.values, part[1:])))

    def first_values(self, evaluator: Evaluator, part: Expression) -> list[float]:
        return list(self.meaning(*map(evaluator.first_values, part[1:])))


class Change(TemporalOperator):
    name, result = "change", "signal"
    parameters: tuple[Parameter, ...] = (SIGNAL,)
    phrase = "the change in {0}"
    meaning = staticmethod(stepwise.change)

    def lag(self, part: Expression) -> int:
        """How many steps back it looks."""
        return 1

    def reach(self, part: Expression, first: float, last: float) -> list[Reach]:
        return [(part[1], first - self.lag(part), last)]

    def values(self, evaluator: Evaluator, part: Expression) -> array[float]:
        values, lag = evaluator.values(part[1]), self.lag(part)
        changes = values[:lag]
        for at in range(lag, len(values), _AT_ONCE):
            pairs = zip(values[at : at + _AT_ONCE], values[at - lag : at - lag + _AT_ONCE])
            changes += packed("d", [now - before for now, before in pairs])
        missing = array("d", [math.nan]) * min(lag, evaluator.timeline.longest)
        for start, length in zip(evaluator.timeline.starts, evaluator.timeline.lengths):
            changes[start : start + min(lag, length)] = missing[:length]
        return changes


class ChangeOver(Change):
    name, parameters = "change_over", (SIGNAL, WHOLE_NUMBER)
    phrase = "the {1}-step change in {0}"

    def lag(self, part: Expression) -> int:
        return int(part[2])


class Summary(Windowed):
    """A number for the values in a window.

    `meaning` gets those of one window, which are at least one and none missing. `slide` gives the
    same answers for the windows of all steps, in one pass.
    """

    parameters, result = (WINDOW, SIGNAL), "signal"

    def __init__(
        self,
        name: str,
        noun: str,
        meaning: Callable[[Sequence[float]], float],
        slide: Callable[[Sequence[float], Spans], Iterable[float]],
    ) -> None:
        self.name, self.meaning, self.slide = name, meaning, slide
        self.phrase = f"the {noun} of {{0}}{{window}}"

    def values(self, evaluator: Evaluator, part: Expression) -> array[float]:
        return array("d", self.slide(evaluator.values(part[2]), evaluator.spans(part[1])))

    def first_values(self, evaluator: Evaluator, part: Expression) -> list[float]:
        windows = evaluator.windows(part[2], evaluator.spans(part[1], False))
        return [self.meaning(values) if values else math.nan for values in windows]

    def python(self, writer: FormulaWriter, part: Expression, steps: str) -> str:
        values, windows = writer.signal(part[2], "steps"), writer.windows(part[1], steps)
        return f"summarise({self.meaning.__name__}, {values}, {windows})"


class Count(Windowed):
    """A tally: at how many steps of a window a condition holds."""

    name, parameters, result = "count", (WINDOW, CONDITION), "signal"
    phrase = "the number of steps{window} at which ({0})"
    meaning: Callable[..., Any] = staticmethod(stepwise.count)

    def values(self, evaluator: Evaluator, part: Expression) -> array[float]:
        lows, highs = evaluator.spans(part[1])
        hits = sliding.totals(evaluator.flags(part[2]), (lows, highs))
        return array("d", map(self.of, hits, map(operator.sub, highs, lows)))

    def first_values(self, evaluator: Evaluator, part: Expression) -> list[float]:
        lows, highs = evaluator.spans(part[1], False)
        hits = map(evaluator.flags(part[2]).count, repeat(1), lows, highs)
        return list(map(self.of, hits, map(operator.sub, highs, lows)))

    def of(self, hits: float, width: int) -> float:
        """The tally, if the condition holds at so many steps of a window of this width."""
        return hits

    def can_be_missing(self, window: Expression) -> bool:
        return False

    def amount(self, tally: float) -> str:
        """A value of the tally, in words."""
        return f"{exact(tally)} step{'s' * (tally != 1)} in all"

    def english(self, words: English, part: Expression, start: bool) -> str:
        _, window, condition = part
        said = words.condition(condition, False)
        return self.phrase.format(said, window=words.window(window, start))


class Share(Count):
    name = "share"
    phrase = "the share of steps{window} at which ({0})"
    meaning = staticmethod(stepwise.share)

    def first_values(self, evaluator: Evaluator, part: Expression) -> list[float]:
        if part[1] != WHOLE:
            return super().first_values(evaluator, part)
        time = evaluator.timeline
        return list(map(operator.truediv, time.counts(evaluator.truth(part[2])), time.lengths))

    def of(self, hits: float, width: int) -> float:
        return hits / width if width else math.nan

    def can_be_missing(self, window: Expression) -> bool:
        return not offset(window[1]) <= 0 <= offset(window[2])  # then it may have no steps

    def amount(self, tally: float) -> str:
        return f"{100 * tally:.10g}% of the steps"


ARITHMETIC = [
    Arithmetic("+", 7, "{0} plus {1}", stepwise.plus),
    Arithmetic("-", 7, "{0} minus {1}", stepwise.minus),
    Arithmetic("*", 8, "{0} times {1}", stepwise.times),
    Arithmetic("/", 8, "{0} divided by {1}", stepwise.divided),
    Arithmetic("abs", 0, "the absolute value of {0}", stepwise.absolute),
]
SUMMARIES = table_of(
    [
        Summary("mean", "mean", stepwise.mean, sliding.mean),
        Summary("sd", "standard deviation", stepwise.deviation, sliding.deviation),
        Summary("range", "range", stepwise.spread, sliding.spread),
        Summary("rise", "net rise", stepwise.rise, sliding.rise),
    ]
)
TALLIES = table_of([Count(), Share()])
ALL = [Change(), ChangeOver(), *ARITHMETIC, *SUMMARIES.values(), *TALLIES.values()]
