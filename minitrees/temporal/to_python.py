"""Temporal formulas as calls of the functions in stepwise.py."""

from __future__ import annotations

import math
from typing import Any

from ..core.errors import InputError
from ..data.schema import Schema
from ..grammar.expressions import COMPARISONS, WHOLE, Expression, head

_SUMMARIES = {"mean": "mean", "sd": "deviation", "range": "spread", "rise": "rise"}
# An operator's function, and what its operands are besides any window: Signal, Condition, Number.
_POINTWISE = {
    "abs": ("absolute", "S"),
    "-": ("minus", "SS"),
    "not": ("negation", "C"),
    "and": ("both", "CC"),
    "or": ("either", "CC"),
    "->": ("implies", "CC"),
}
_OVER_TIME = {
    "change": ("change", "S"),
    "change_over": ("change", "SN"),
    "count": ("count", "C"),
    "share": ("share", "C"),
    "G": ("always", "C"),
    "F": ("eventually", "C"),
    "U": ("until", "CC"),
    "stays": ("stays", "CN"),
}


def python_number(number: float) -> str:
    return repr(number).replace("inf", "math.inf") if math.isinf(number) else repr(number)


class FormulaWriter:
    """`steps` is the code for the number of steps at which a value is needed: "1" or "steps"."""

    def __init__(self, schema: Schema, variables: dict[str, str]) -> None:
        self.kinds = {field.name: field.kind for field in schema.fields}
        self.variables = variables

    def __call__(self, formula: Expression) -> str:
        if head(formula) == "not":
            return f"not {self(formula[1])}"
        if isinstance(formula, (int, float)):
            return str(bool(formula))
        return f"{self.condition(formula, '1')}[0]"

    def condition(self, part: Expression, steps: str) -> str:
        if isinstance(part, str):
            return f"compare({self.signal(part, steps)}, '!=', 0)"
        if not head(part):
            return f"[{bool(part)}] * {steps}"
        if part[0] not in COMPARISONS:
            return self._call(part, steps)
        name, left, right = part
        if head(right) == "text":
            operands = f"texts({self._cells(left)})", repr(right[1])
        elif name in ("==", "!=") and "categorical" in map(self.kinds.get, (left, right)):
            operands = self._cells(left), self._cells(right)
        else:
            constant = isinstance(right, (int, float))
            bound = python_number(right) if constant else self.signal(right, steps)
            operands = self.signal(left, steps), bound
        return f"compare({operands[0]}, {name!r}, {operands[1]})"

    def signal(self, part: Expression, steps: str) -> str:
        if isinstance(part, str):
            variable = self.variables[part]
            return variable if self.kinds[part] == "numeric" else f"zero_or_one({variable})"
        if not head(part):
            return f"[{python_number(part)}] * {steps}"
        if part[0] not in _SUMMARIES:
            return self._call(part, steps)
        name, (_, first, last), inner = part
        values = self.signal(inner, "steps")
        return f"summarise({_SUMMARIES[name]}, {values}, {first}, {python_number(last)}, {steps})"

    def _cells(self, part: Expression) -> str:
        """A channel as it is, or a constant."""
        if head(part):
            raise InputError(f"a category cannot be compared with the result of {part[0]}")
        return self.variables[part] if isinstance(part, str) else python_number(part)

    def _call(self, part: Expression, steps: str) -> str:
        name, *operands = part
        if name not in _POINTWISE and name not in _OVER_TIME:
            raise InputError(f"the operator {name!r} cannot be exported")
        function, kinds = _POINTWISE.get(name) or _OVER_TIME[name]
        steps = steps if name in _POINTWISE else "steps"
        ends: Any = ()
        if head(operands[0]) == "window":
            window = operands.pop(0)
            ends = () if window == WHOLE and name in ("G", "F", "U") else window[1:]
        write: Any = {"S": self.signal, "C": self.condition, "N": lambda n, _: python_number(n)}
        arguments = [write[kind](operand, steps) for kind, operand in zip(kinds, operands)]
        return f"{function}({', '.join([*arguments, *map(python_number, ends)])})"
