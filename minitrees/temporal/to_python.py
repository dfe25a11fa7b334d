"""Formulas as Python expressions that call the functions in stepwise.py."""

from __future__ import annotations

import math

from ..core.errors import InputError
from ..core.parts import resource
from ..data.schema import Schema
from ..grammar.expressions import Expression, head
from .language import OPERATORS
from .operators.windows import WHOLE, in_time, offset


def sources() -> list[bytes]:
    """The files from which exported Python copies what it needs."""
    return [resource("temporal/stepwise.py"), resource("temporal/streaming.py")]


class FormulaWriter:
    """Writes code that finds each channel, as a list, in the variable that `variables` names.

    The code also needs the length of the series in a variable called `steps` and, for windows
    in units of time, the stamps in the dict `case`, under the name of the time. The methods'
    `steps` is the code for the number of steps at which a value is wanted: "1" or "steps".
    """

    def __init__(self, schema: Schema, variables: dict[str, str]) -> None:
        self.kinds = {field.name: field.kind for field in schema.fields}
        self.variables, self.time = variables, schema.time or "time"

    def __call__(self, formula: Expression) -> str:
        """The code for whether the formula holds for the series."""
        if head(formula) == "not":
            return f"not {self(formula[1])}"
        if isinstance(formula, (int, float)):
            return str(bool(formula))
        return f"{self.condition(formula, '1')}[0]"

    def condition(self, part: Expression, steps: str) -> str:
        if isinstance(part, str):
            return f"compare({self.signal(part, steps)}, '!=', 0)"
        return self._call(part, steps) if head(part) else f"[{bool(part)}] * {steps}"

    def signal(self, part: Expression, steps: str) -> str:
        if isinstance(part, str):
            variable = self.variables[part]
            return variable if self.kinds[part] == "numeric" else f"zero_or_one({variable})"
        return self._call(part, steps) if head(part) else f"[{self.number(float(part))}] * {steps}"

    def windows(self, window: Expression, steps: str) -> str:
        """Where a window starts and stops, at each of the steps."""
        ends = "".join(f", {self.number(offset(end))}" for end in window[1:] if window != WHOLE)
        code = f"in_seconds(case[{self.time!r}]" if in_time(window) else "in_steps(steps"
        return f"{code}{ends})" + ("" if steps == "steps" else f"[:{steps}]")

    def cells(self, part: Expression) -> str:
        """A channel as it is, or a constant."""
        if head(part):
            raise InputError(f"a category cannot be compared with the result of {part[0]}")
        return self.variables[part] if isinstance(part, str) else self.number(part)

    def number(self, number: float) -> str:
        return repr(number).replace("inf", "math.inf") if math.isinf(number) else repr(number)

    def _call(self, part: Expression, steps: str) -> str:
        if not hasattr(OPERATORS.get(part[0]), "meaning"):  # it is a plugin's
            raise InputError(f"the operator {part[0]!r} cannot be exported")
        return OPERATORS[part[0]].python(self, part, steps)
