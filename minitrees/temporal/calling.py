"""Running a plugin's function, which sees one series at a time, on a whole set of them."""

from __future__ import annotations

import math
from array import array
from collections.abc import Iterable
from itertools import repeat
from typing import TYPE_CHECKING, Any

from ..core.bits import to_flags
from ..core.errors import InputError, MinitreesError
from ..grammar.expressions import Expression, show

if TYPE_CHECKING:
    from .evaluator import Evaluator


class Given:
    """Stands in a formula for a ready bit set, or for a constant that differs by series."""

    def __init__(self, value: Any) -> None:
        self.value = value


def call_plugin(evaluator: Evaluator, call: Expression) -> array[float]:
    """The function's answers for each series, laid end to end."""
    name, time = call[0], evaluator.timeline
    kinds, _, _, function = evaluator.operators[name]
    assert function
    inputs = [_per_series(evaluator, kind, argument) for kind, argument in zip(kinds, call[1:])]
    result = array("d")
    for start, end, *given in zip(time.starts, time.ends, *inputs):
        try:
            answer = function(*given)
            answer = answer if hasattr(answer, "__iter__") else [answer] * (end - start)
            result.extend([math.nan if value is None else float(value) for value in answer])
        except Exception as error:
            raise MinitreesError(f"the plugin operator {name} failed: {error!r}") from error
        if len(result) != end:
            gave = len(result) - start
            raise InputError(f"{name} gave {gave} values for a series of {end - start} steps")
    return result


def _per_series(evaluator: Evaluator, kind: str, argument: Expression) -> Iterable[Any]:
    time = evaluator.timeline
    spans = map(slice, time.starts, time.ends)
    if kind == "signal":
        values = evaluator.values(argument)
        return (values[span].tolist() for span in spans)
    if kind == "condition":
        flags = to_flags(evaluator.truth(argument), time.size)
        return (list(map(bool, flags[span])) for span in spans)
    if isinstance(argument, Given):
        return list(argument.value)
    if kind != "text" and not isinstance(argument, (int, float)):
        raise InputError(f"a plugin operator needs a plain number, not {show(argument)}")
    return repeat(argument[1] if kind == "text" else argument)
