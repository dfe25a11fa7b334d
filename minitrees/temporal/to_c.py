"""Formulas and models of series in C99, with no allocation. streaming.c has the fixed parts."""

from __future__ import annotations

import math
import re
from typing import Any

from ..core.errors import InputError
from ..core.parts import resource
from ..data.columns import Field
from ..exports.shapes import Tables, identifiers
from ..exports.to_c import RESERVED, CWriter, comment_on, number
from ..tree.ensemble import TreeEnsemble
from .plan import Lowering, Plan, Term, Window, streamed

_OPERATIONS = {
    "not": "(!{})",
    "and": "({} && {})",
    "or": "({} || {})",
    "->": "(!{} || {})",
    "abs": "fabs({})",
    "*": "MT_OWN(times)({}, {})",
    "/": "MT_OWN(divided)({}, {})",
    "!=": "(islessgreater({}, {}) != 0)",
    "if": "({} ? {} : {})",
}

_SCAN = """\
static double MT_OWN(window{number})(const struct row *x, long steps, long now) {{
    struct MT_OWN(item) all = {{0, NAN, 0}};{sums}
    (void)x, (void)steps;
    for (long at = {start}, stop = {stop}; at < stop; at++) {{
        struct MT_OWN(item) item = {{0, {value}}};
        all = MT_OWN(merge)(MT_OWN({summary}), all, item);{after}
    }}
    return MT_OWN(result)(MT_OWN({summary}), all, {moments}, {empty});
}}"""

_UPDATE = """\
/* Take in a row. Returns 0; or 1 if a window has had more than MT_CAPACITY rows, after which the
   state must start again; or 2 for a row that is left out, as its time is missing or goes back. */
int MT_OWN(update)(struct MT_OWN(state) *x, const struct row *row) {{
    if (row) {{{}
        {}++;
    }}
    {} = (double)x->updates++;{}
    return x->overflow;
}}"""

_CLOCK = """
        if (!isfinite(MT_OWN(clock)(row)) || (x->updates && MT_OWN(clock)(row) < {0})) return 2;
        {0} = MT_OWN(clock)(row);"""

_CAPACITY = """\
#ifndef MT_CAPACITY
#define MT_CAPACITY {} /* the most rows that a window in units of time can hold */
#endif"""


class SeriesC(CWriter):
    """For whole series: each window is a function, which goes through its steps."""

    usage = CWriter.usage + "\n   predict takes a series as an array of rows, and their number."
    case = cells = "const struct row *x, long steps", "x, steps"

    def __init__(self, ensemble: TreeEnsemble) -> None:
        super().__init__(ensemble)
        self.channels = [cell.field for cell in self.readings.values()]
        self.lowering = Lowering(self.channels)
        self.written: dict[Any, str] = {}  # the name of each function so far
        if ensemble.schema.until:
            self.usage += "\n   Cut each series first, where the `until` of training first holds."
        if ensemble.schema.window and ensemble.schema.attributes:
            self.usage += "\n   A value that training had once for each series goes in every row."

    def functions(self) -> list[str]:
        functions = self.own_functions()
        self.helpers[:0] = _paragraphs_for("\n".join([*self.helpers, *functions]))
        return functions

    def own_functions(self) -> list[str]:
        return super().functions()

    def read_cells(self) -> list[str]:
        return ["    (void)x, (void)steps;"]

    def formula(self, test: Any) -> list[str]:  # type: ignore[override]
        term = self.lowering.condition(test.formula.expression)
        return [f"{comment_on(str(test))} {self.term(term, '0')}"]

    def numbered_tests(self, tables: Tables) -> list[str]:
        cases = [f"    case {n}: return {self.formula(t)[0]};" for n, t in enumerate(tables.tests)]
        opening = f"static int MT_OWN(holds)(long number, {self.case[0]}) {{"
        lines = [opening, *self.read_cells(), "    switch (number) {", *cases, "    }"]
        self.helpers.append("\n".join([*lines, "    return 0;", "}"]))
        return []

    def term(self, term: Term, now: str | None) -> str:
        """The code for a term at the step `now` of a series or, with None, in a stream's state."""
        if not isinstance(term, tuple):
            return number(term)
        if isinstance(term, Window):
            return f"{self._scan(term)}(x, steps, {now})"
        name, *operands = term
        if name == "at":
            if now is None:
                return f"x->values[{operands[0]}]"
            channel = self.channels[operands[0]].name
            if channel in self.ensemble.schema.attributes:
                return f"MT_OWN(attribute)(x, steps, {now}, {self.reader(channel)})"
            return f"{self.reader(channel)}(x + {now})"
        if name in ("==", "!=") and (channel := self._text_in(operands[0])):
            if isinstance(operands[1], tuple):
                raise InputError(f"C can compare the text in {channel!r} only with a fixed text")
            operands[1] = self.codes.get((channel, operands[1]), math.inf)
        codes = [self.term(operand, now) for operand in operands]
        return _OPERATIONS.get(name, f"({{}} {name} {{}})").format(*codes)

    def item(self, operand: Term, now: str | None) -> str:
        """The value and the goal of a `struct item`."""
        name = operand[0] if isinstance(operand, tuple) else ""
        if name == "if":
            exists, otherwise = self.term(operand[1], now), self.term(operand[3], now)
            return f"!{exists} ? {otherwise} : {self.item(operand[2], now)}"
        sides = operand[1:] if name == "pair" else (operand, 0)
        return ", ".join(self.term(side, now) for side in sides)

    def reader(self, channel: str) -> str:
        """The name of the function that reads a channel from a row."""
        if channel not in self.written:
            name = self.written[channel] = f"MT_OWN(read_{self.variables[channel]})"
            lines = [f"static double {name}(const struct row *x) {{", *self.read_cell(channel)]
            self.helpers.append("\n".join([*lines, f"    return {self._cell(channel)};", "}"]))
        return self.written[channel]

    def clock(self) -> str:
        """The name of the function that reads a row's time, for which the row gets a field."""
        if None not in self.written:
            time = self.ensemble.schema.time or "time"
            self.fields[time], self.written[None] = Field(time, "numeric"), "MT_OWN(clock)"
            self.variables = identifiers(self.fields, RESERVED.split())
            self.usage += f"\n   The field {self.variables[time]} is the time, in seconds."
            body = f"return MT_OWN(ticks)(x->{self.variables[time]});"
            self.helpers.append(f"static double MT_OWN(clock)(const struct row *x) {{ {body} }}")
        return self.written[None]

    def _text_in(self, term: Term) -> str:
        is_cell = isinstance(term, tuple) and term[0] == "at" and term[1] < len(self.channels)
        return self.channels[term[1]].name if is_cell and self.channels[term[1]].holds_text else ""

    def _scan(self, window: Window) -> str:
        if window in self.written:
            return self.written[window]
        summary, first, last, timed, operand, empty = window
        value, exact = self.item(operand, "at"), summary in ("mean", "sd")
        edge = f"MT_OWN(edge)(x, steps, now, {{}}, {self.clock() if timed else 'NULL'})"
        after = "\n        if (item.value != 0) break;" if summary == "any" else ""
        function = _SCAN.format(
            number=len(self.written),
            sums="\n    struct MT_OWN(moments) moments = {0, 0, {{0}}, {{0}}};" * exact,
            start=edge.format(number(first)) if first else "now",
            stop=edge.format(number(last + 1)) if last else "now + 1",
            value=value,
            summary=summary,
            after="\n        MT_OWN(include)(&moments, 1, item.value);" if exact else after,
            moments="&moments" if exact else "NULL",
            empty=self.term(empty, None),
        )
        self.helpers.append(function)
        return self.written.setdefault(window, f"MT_OWN(window{len(self.written)})")


class StepsC(SeriesC):
    """For a model with a window: `update` keeps a state, from which `predict` answers."""

    usage = CWriter.usage + (
        "\n   Start a struct predict_state as zeros. For each row, call"
        "\n   predict_update(&state, &row) and then predict(&state)."
    )
    case = cells = "const struct MT_OWN(state) *x", "x"

    def own_functions(self) -> list[str]:
        self.plan = Plan(self.ensemble.schema._replace(fields=tuple(self.channels)))
        return [*super().own_functions(), self.update()]

    def read_cells(self) -> list[str]:
        return ["    (void)x;"]

    def formula(self, test: Any) -> list[str]:  # type: ignore[override]
        term = self.plan.add(self.lowering.condition(test.formula.expression))
        return [f"{comment_on(str(test))} {self.term(term, None)}"]

    def update(self) -> str:
        """Write the state, and give the function that updates it."""
        plan, members, statements = self.plan, list[str](), ""
        for window, (_, at) in plan.windows.items():
            statements += f"\n    x->values[{at}] = {self._slide(window, at, members)};"
        step, length, time = (self.term(t, None) for t in (plan.step, plan.length, plan.time))
        reading = _CLOCK.format(time) if plan.timed and self.clock() else ""
        for at, field in enumerate(self.channels):
            reading += f"\n        x->values[{at}] = {self.reader(field.name)}(row);"
        size = len(self.channels) + 3 + len(plan.windows)
        values = f"double values[{size}]; /* the cells, step, length and time, then each window */"
        state = "\n    ".join(
            ["struct MT_OWN(state) {", "long long updates;", "int overflow;", values, *members]
        )
        capacity = _CAPACITY.format(max(256, 2 * (self.ensemble.schema.window_rows or 0)))
        self.helpers[:0] = [*[capacity] * ("MT_CAPACITY" in state), state + "\n};"]
        return _UPDATE.format(reading, length, step, statements)

    def _slide(self, window: tuple[Any, ...], at: int, members: list[str]) -> str:
        """The call that slides a window. What it must remember is added to `members`."""
        summary, first, last, empty, clock, operand = window
        now = self.term(clock, None)
        if summary == "any" and last == 0:
            members.append(f"struct MT_OWN(lately) window{at};")
            holds = self.term(operand, None)
            return f"MT_OWN(once)(&x->window{at}, {number(first)}, {now}, {holds})"
        span, exact = -(last if math.isinf(first) else first), summary in ("mean", "sd")
        size = "MT_CAPACITY + 1" if span and clock != self.plan.step else f"{span + 2:.0f}"
        members.append(f"struct MT_OWN(window) window{at}; struct MT_OWN(item) ring{at}[{size}];")
        members += [f"struct MT_OWN(moments) moments{at};"] * exact
        moments, empty = f"&x->moments{at}" if exact else "NULL", self.term(empty, None)
        return (
            f"MT_OWN(slide)(&x->window{at}, x->ring{at}, {size}, {moments},"
            f"\n        MT_OWN({summary}), {number(first)}, {number(last)}, {empty},"
            f"\n        (struct MT_OWN(item)){{{now}, {self.item(operand, None)}}}, &x->overflow)"
        )


class FormulaC(StepsC):
    """`predict_series` judges a whole series. If the formula can stream, there is a state too."""

    def own_functions(self) -> list[str]:
        test: Any = self.ensemble.members[0].path(0)[0]
        schema = self.ensemble.schema._replace(fields=tuple(self.channels))
        lines = [*SeriesC.read_cells(self), f"    return {SeriesC.formula(self, test)[0]};", "}"]
        whole = "\n".join([f"int MT_OWN(series)({SeriesC.case[0]}) {{", *lines])
        self.usage += "\n   predict_series(rows, steps) says whether it holds for a whole series."
        try:
            self.plan, term = streamed(test.formula.expression, schema)
        except InputError:
            self.usage = self.usage.replace(StepsC.usage, CWriter.usage)
            return [whole]
        step = "-", self.plan.step, self.plan.delay
        answer = "if", ("and", (">=", step, 0), ("<", step, self.plan.length)), term, -1
        about = (
            f"/* 1 or 0 for the step {self.plan.delay} rows ago, or -1 if there is none. After the"
            " last row,\n   so many updates with NULL for the row bring the remaining answers. */"
        )
        predict = f"int predict({self.case[0]}) {{\n    return (int){self.term(answer, None)};\n}}"
        return [whole, self.update(), f"{about}\n{predict}"]


def _paragraphs_for(code: str) -> list[str]:
    """Those of streaming.c that the code needs, since an unused function earns a warning."""
    source = resource("temporal/streaming.c").decode().replace("\r\n", "\n")
    needed, code = [], re.sub(r'/\*.*?\*/|".*?"', "", code)  # users' text calls nothing
    for paragraph in reversed(re.sub(r"\bmt_(\w+)", r"MT_OWN(\1)", source).split("\n\n")[1:]):
        defined = re.search(r"MT_OWN\(\w+\)(?=\(| \{)", paragraph)
        if defined and defined[0] in code:
            needed.append(paragraph.rstrip())
            code += paragraph
    return needed[::-1]
