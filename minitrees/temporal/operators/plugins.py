"""A plugin's operator. Its function sees one series at a time, and may read any step of it."""

from __future__ import annotations

import math
from array import array
from collections.abc import Iterable
from itertools import repeat
from typing import TYPE_CHECKING, Any

from ...core.bits import from_flags, to_flags
from ...core.errors import InputError, MinitreesError
from ...core.text import printable
from ...grammar.expressions import Expression
from ...grammar.operators import CONDITION, SIGNAL, TEXT, Operator, Parameter
from .base import Given, Reach, TemporalOperator

if TYPE_CHECKING:
    from ..english import English
    from ..evaluator import Evaluator
    from ..evidence import Witness


class PluginCall(TemporalOperator):
    def __init__(self, declared: Operator) -> None:
        vars(self).update(vars(declared))

    def reach(self, part: Expression, first: float, last: float) -> list[Reach]:
        return [(argument, -math.inf, math.inf) for argument in part[1:]]

    def truth(self, evaluator: Evaluator, part: Expression) -> int:
        return from_flags(value > 0 or value < 0 for value in self.values(evaluator, part))

    def values(self, evaluator: Evaluator, part: Expression) -> array[float]:
        """The function's answers for each series, laid end to end."""
        assert self.function
        name, time = self.name, evaluator.timeline
        inputs = [_per_series(evaluator, *operand) for operand in self.operands(part)]
        result = array("d")
        for start, end, *given in zip(time.starts, time.ends, *inputs):
            try:
                answer = self.function(*given)
                answer = answer if hasattr(answer, "__iter__") else [answer] * (end - start)
                result.extend([math.nan if value is None else float(value) for value in answer])
            except Exception as error:
                raise MinitreesError(f"the plugin operator {name} failed: {error!r}") from error
            if len(result) != end:
                gave = len(result) - start
                raise InputError(f"{name} gave {gave} values for a series of {end - start} steps")
        return result

    def english(self, words: English, part: Expression, start: bool) -> str:
        return printable(super().english(words, part, start))

    def ends_clearly(self, words: English, part: Expression) -> bool:
        return True

    def reads_one_step(self, words: English, part: Expression) -> bool:
        return self.result in ("signal", "condition")

    def tests(self, witness: Witness, part: Expression) -> list[Expression]:
        return [part]


def _per_series(evaluator: Evaluator, need: Parameter, argument: Expression) -> Iterable[Any]:
    """What the function is handed for one parameter, series by series."""
    time = evaluator.timeline
    spans = map(slice, time.starts, time.ends)
    if need == SIGNAL:
        values = evaluator.values(argument)
        return (values[span].tolist() for span in spans)
    if need == CONDITION:
        flags = to_flags(evaluator.truth(argument), time.size)
        return (list(map(bool, flags[span])) for span in spans)
    if need == TEXT:
        return repeat(argument[1])
    if isinstance(argument, Given):
        return list(argument.value)
    if not isinstance(argument, (int, float)):
        shown = evaluator.operators.show(argument)
        raise InputError(f"a plugin operator needs a plain number, not {shown}")
    return repeat(argument)
