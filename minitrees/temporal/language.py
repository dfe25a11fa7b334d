"""The built-in operators: what each takes and gives, and what the summaries compute."""

from __future__ import annotations

import math
import operator
from collections.abc import Callable, Iterator, Sequence
from itertools import repeat
from typing import Any

from ..grammar.expressions import FITTED, Expression, arguments, head
from ..grammar.expressions import show as show
from ..grammar.plugins import Operator

MAX_SLIDING_WIDTH = 10_000  # of a summary that is needed at every step, not just at the first


def mean(values: Sequence[float]) -> float:
    return math.fsum(values) / len(values)


def standard_deviation(values: Sequence[float]) -> float:
    deviations = list(map(operator.sub, values, repeat(mean(values))))
    return math.sqrt(math.fsum(map(operator.mul, deviations, deviations)) / len(values))


# Each gets the values in a window that are not missing, and there is at least one.
SUMMARIES: dict[str, Callable[[Sequence[float]], float]] = {
    "mean": mean,
    "sd": standard_deviation,
    "range": lambda values: max(values) - min(values),
    "rise": lambda values: values[-1] - values[0],
}
CHANGES = ("change", "change_over")
TALLIES = ("count", "share")
ORDERINGS = ("<", "<=", ">", ">=")
COMPARE: dict[str, Callable[[Any, Any], bool]] = {
    "<": operator.lt,
    "<=": operator.le,
    ">": operator.gt,
    ">=": operator.ge,
    "==": operator.eq,
    "!=": lambda a, b: bool(a < b or a > b),  # unlike Python's, false for NaN
}
CONNECTIVES = ("not", "and", "or", "->")

OPERATORS = {
    "window": Operator(("steps", "end"), "window"),
    "change": Operator(("signal",), "signal"),
    "change_over": Operator(("signal", "steps"), "signal"),
    "abs": Operator(("signal",), "signal"),
    "-": Operator(("signal", "signal"), "signal"),
    **dict.fromkeys(SUMMARIES, Operator(("window", "signal"), "signal")),
    **dict.fromkeys(TALLIES, Operator(("window", "condition"), "signal")),
    **dict.fromkeys(ORDERINGS, Operator(("signal", "bound"), "condition")),
    **dict.fromkeys(("==", "!="), Operator(("signal", "value"), "condition")),
    "not": Operator(("condition",), "condition"),
    **dict.fromkeys(("and", "or", "->"), Operator(("condition", "condition"), "condition")),
    **dict.fromkeys(("G", "F"), Operator(("window", "condition"), "condition")),
    "U": Operator(("window", "condition", "condition"), "condition"),
    "stays": Operator(("condition", "steps"), "condition"),
}
# Only grammars have these. They become plain numbers before anyone sees the formula.
THRESHOLDS = {
    FITTED: Operator(("constant",), "fitted"),
    "level": Operator(("constant", "constant"), "level"),
    **dict.fromkeys(("below", "above"), Operator(("signal", "constant"), "condition")),
}


def lag(change: Expression) -> int:
    """How many steps back a change looks."""
    return int(change[2]) if change[2:] else 1


def reach(expression: Expression, first: int = 0, last: float = 0) -> Iterator[tuple[Any, ...]]:
    """Each part of a formula, with the first and last step at which its value can matter."""
    yield expression, first, last
    name, inner = head(expression), arguments(expression)
    if name == "stays":
        yield from reach(inner[0], first, last + max(inner[1] - 1, 0))
    elif name in CHANGES:
        yield from reach(inner[0], max(first - lag(expression), 0), last)
    elif name and name not in OPERATORS:  # a plugin may look anywhere
        for argument in inner:
            yield from reach(argument, 0, math.inf)
    elif inner and head(inner[0]) == "window":
        _, start, end = inner[0]
        if name == "U":
            yield from reach(inner[1], first, last + end)
        yield from reach(inner[-1], first + start, last + end)
    else:
        for argument in inner:
            yield from reach(argument, first, last)
