"""Operators that give a number at each step: arithmetic, changes, summaries and tallies."""

from __future__ import annotations

import math
import operator
from array import array
from collections.abc import Callable, Sequence
from itertools import repeat
from typing import TYPE_CHECKING, Any

from ...core.errors import InputError
from ...core.text import exact
from ...grammar.expressions import Expression
from ...grammar.operators import CONDITION, SIGNAL, WHOLE_NUMBER, Parameter, table_of
from .. import stepwise
from .base import Reach, TemporalOperator
from .windows import WINDOW, Spans, spans

if TYPE_CHECKING:
    from ..english import English
    from ..evaluator import Evaluator
    from ..to_python import FormulaWriter

MAX_SLIDING_WIDTH = 10_000  # of a summary that is needed at every step, not just at the first


class Arithmetic(TemporalOperator):
    """Applies a function of numbers at each step."""

    result, pointwise = "signal", True
    apply: Callable[..., Any]

    def values(self, evaluator: Evaluator, part: Expression) -> array[float]:
        return array("d", map(self.apply, *map(evaluator.values, part[1:])))

    def first_values(self, evaluator: Evaluator, part: Expression) -> list[float]:
        return list(map(self.apply, *map(evaluator.first_values, part[1:])))


class Minus(Arithmetic):
    name, precedence, parameters = "-", 7, (SIGNAL, SIGNAL)
    phrase = "{0} minus {1}"
    meaning, apply = staticmethod(stepwise.minus), staticmethod(operator.sub)


class Absolute(Arithmetic):
    name, parameters = "abs", (SIGNAL,)
    phrase = "the absolute value of {0}"
    meaning, apply = staticmethod(stepwise.absolute), staticmethod(abs)


class Change(TemporalOperator):
    name, result = "change", "signal"
    parameters: tuple[Parameter, ...] = (SIGNAL,)
    phrase = "the change in {0}"
    meaning = staticmethod(stepwise.change)

    def lag(self, part: Expression) -> int:
        """How many steps back it looks."""
        return 1

    def reach(self, part: Expression, first: int, last: float) -> list[Reach]:
        return [(part[1], max(first - self.lag(part), 0), last)]

    def values(self, evaluator: Evaluator, part: Expression) -> array[float]:
        values, lag = evaluator.values(part[1]), self.lag(part)
        missing, earlier = array("d", [math.nan]), array("d")
        for start, end in zip(evaluator.timeline.starts, evaluator.timeline.ends):
            earlier += missing * min(lag, end - start) + values[start : max(end - lag, start)]
        return array("d", map(operator.sub, values, earlier))


class ChangeOver(Change):
    name, parameters = "change_over", (SIGNAL, WHOLE_NUMBER)
    phrase = "the {1}-step change in {0}"

    def lag(self, part: Expression) -> int:
        return int(part[2])


class OverWindow(TemporalOperator):
    """Gives one number for the steps of a window. Mostly only the first step's is needed."""

    result = "signal"

    def measure(self, evaluator: Evaluator, operand: Expression, where: Spans) -> list[float]:
        """The number for each of these stretches of steps."""
        raise NotImplementedError

    def first_values(self, evaluator: Evaluator, part: Expression) -> list[float]:
        time = evaluator.timeline
        return self.measure(evaluator, part[2], spans(part[1], time.starts, time.ends))

    def values(self, evaluator: Evaluator, part: Expression) -> array[float]:
        _, window, operand = part
        time = evaluator.timeline
        if min(window[2] + 1, time.longest) - window[1] > MAX_SLIDING_WIDTH:
            raise InputError(
                f"{evaluator.operators.show(part)} is needed at every step, so its window must be "
                f"within the limit of {MAX_SLIDING_WIDTH:,} steps"
            )
        result = array("d")
        for start, end in zip(time.starts, time.ends):
            where = spans(window, range(start, end), [end] * (end - start))
            result.extend(self.measure(evaluator, operand, where))
        return result


class Summary(OverWindow):
    """Its `meaning` gets the values in a window that are not missing, and there is at least one."""

    parameters = (WINDOW, SIGNAL)

    def __init__(self, name: str, noun: str, meaning: Callable[[Sequence[float]], float]) -> None:
        self.name, self.meaning = name, meaning
        self.phrase = f"the {noun} of {{0}}{{window}}"

    def measure(self, evaluator: Evaluator, operand: Expression, where: Spans) -> list[float]:
        windows = evaluator.windows(operand, where)
        return list(map(stepwise.summary_of, repeat(self.meaning), windows))

    def python(self, writer: FormulaWriter, part: Expression, steps: str) -> str:
        _, (_, first, last), signal = part
        values, ends = writer.signal(signal, "steps"), f"{first}, {writer.number(last)}"
        return f"summarise({self.meaning.__name__}, {values}, {ends}, {steps})"


class Count(OverWindow):
    """A tally: at how many steps of a window a condition holds."""

    name, parameters = "count", (WINDOW, CONDITION)
    phrase = "the number of steps{window} at which ({0})"
    meaning: Callable[..., Any] = staticmethod(stepwise.count)

    def measure(self, evaluator: Evaluator, operand: Expression, where: Spans) -> list[float]:
        return list(map(evaluator.flags(operand).count, repeat(1), *where))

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

    def measure(self, evaluator: Evaluator, operand: Expression, where: Spans) -> list[float]:
        widths = map(operator.sub, where[1], where[0])
        return list(map(self.of, super().measure(evaluator, operand, where), widths))

    def of(self, hits: float, width: int) -> float:
        return hits / width if width else math.nan

    def can_be_missing(self, window: Expression) -> bool:
        return bool(window[1])  # a window that starts later may have no steps

    def amount(self, tally: float) -> str:
        return f"{100 * tally:.10g}% of the steps"


SUMMARIES = table_of(
    [
        Summary("mean", "mean", stepwise.mean),
        Summary("sd", "standard deviation", stepwise.deviation),
        Summary("range", "range", stepwise.spread),
        Summary("rise", "net rise", stepwise.rise),
    ]
)
TALLIES = table_of([Count(), Share()])
ALL = [Change(), ChangeOver(), Absolute(), Minus(), *SUMMARIES.values(), *TALLIES.values()]
