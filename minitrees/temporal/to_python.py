"""Formulas and models of series as Python.

For a whole series, a formula becomes calls of the functions in stepwise.py. For a stream, it
becomes a plan, written as data beside a copy of streaming.py.
"""

from __future__ import annotations

import math
from contextlib import suppress
from typing import Any

from ..core.errors import InputError
from ..core.parts import resource
from ..data.schema import Schema
from ..exports.shapes import Tables, filled
from ..exports.to_python import PythonWriter
from ..grammar.expressions import Expression, head
from ..tree.ensemble import TreeEnsemble
from ..tree.rules import RuleList
from .formula import Formula
from .operators.windows import WHOLE, in_time, offset
from .plan import Lowering, Plan, built_in, refuse_plugins, schema_of, streamed
from .predicate import FormulaTest

_MONITOR = '''

class Monitor(Stream):
    """Follows one series, as in `answer = monitor.update(row)`."""

    def __init__(self, answer: Any = {}) -> None:
        super().__init__(PLAN, read_row, answer)'''

_LAST_STEP = '''


def at_last_step(case: Any) -> Any:
    """What a monitor knows after the last step of a case. A monitor passes that in itself."""
    if isinstance(case, list):
        return case
    length(*case.values())
    monitor = Monitor(list)
    return [monitor.update(dict(zip(case, cells))) for cells in zip(*case.values())][-1]'''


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
        return str(built_in(part).python(self, part, steps))


def as_rule(formula: Formula) -> TreeEnsemble:
    """A formula in the shape of a model, which is what the writers take."""
    refuse_plugins([formula])
    rule = RuleList([(FormulaTest(formula),), ()], [])
    return TreeEnsemble(schema_of(formula.expression), None, [rule])


class StreamingPython(PythonWriter):
    def __init__(self, ensemble: TreeEnsemble) -> None:
        super().__init__(ensemble)
        self.plan = Plan(ensemble.schema._replace(fields=tuple(self.fields)))

    def monitor(self, tests: dict[Any, Any], answer: str) -> str:
        """Add the plan, its tests and the class to the constants, and give the row's reader."""
        self.usage += "\nMonitor().update(row, time=None) answers for each row as it arrives."
        plan = self.plan.as_data()
        windows = map(repr, plan.pop("windows"))
        self.constants += [
            "inf, nan = math.inf, math.nan",
            f"PLAN = {plan!r}",
            "# (summary, first, last, if empty, clock, operand)",
            *['PLAN["windows"] = [', *filled(windows, 1), "]"],
            "TESTS = {",
            *filled((f"{text!r}: function_of({term!r})" for text, term in tests.items()), 1),
            "}",
            _MONITOR.format(answer),
        ]
        self.used_by_constants |= {"math", "function_of", "Stream"}
        cells = [f"        {self._read_cell(f, f'row[{f.name!r}]')}," for f in self.fields]
        ending = "    return [math.nan if cell is None else cell for cell in cells]"
        opening = "\n\n\ndef read_row(row: Any) -> Any:\n    cells = ["
        return "\n".join([opening, *cells, "    ]", ending])


class StepsPython(StreamingPython):
    """For a model with a window. `predict` answers for the last step of a case."""

    def functions(self) -> str:
        self.usage += " It answers for the last step."
        self.terms: dict[Any, Any] = {}
        return super().functions() + _LAST_STEP + self.monitor(self.terms, "predict")

    def formula(self, test: Any) -> list[str]:
        self.terms[str(test)] = self._term(test)
        return [f"TESTS[{str(test)!r}](values)"]

    def _read_variables(self) -> list[str]:
        return ["    values = at_last_step(case)"]

    def _series_tests(self, tables: Tables) -> tuple[list[str], str]:
        self.terms = dict(enumerate(map(self._term, tables.tests)))
        return self._read_variables(), "TESTS[test](values)"

    def _term(self, test: Any) -> Any:
        return self.plan.add(Lowering(self.fields).condition(test.formula.expression))


class FormulaPython(StreamingPython):
    """`predict` says if the formula holds for a series. It gets a monitor if it can have one."""

    def functions(self) -> str:
        test: Any = self.ensemble.members[0].path(0)[0]
        opening = f"def predict(case: Any) -> Any:\n    # {str(test)!r}"
        code = "\n".join([opening, *self._read_variables(), f"    return {self.formula(test)[0]}"])
        with suppress(InputError):
            self.plan, term = streamed(test.formula.expression, self.plan.schema)
            code += self.monitor({"formula": term}, 'TESTS["formula"]')
        return code
