"""A model as a Python module. Users' text enters it only through `repr`."""

from __future__ import annotations

import keyword
import math
import re
from collections import Counter
from collections.abc import Iterable
from functools import cache
from typing import Any

from ..core.parts import optional, resource
from ..core.text import exact
from ..data.columns import Field
from ..data.matching import loosely, missing_cells
from ..tree.ensemble import TreeEnsemble
from ..tree.predicates import InSet, Interval
from .shapes import (
    IfStatements,
    Reading,
    Syntax,
    Tables,
    TablesOnly,
    filled,
    identifiers,
    is_small,
    readings,
)

_SYNTAX = Syntax("if {}:", "elif {}:", "else:", "", " and ", " or ")
_OWN_NAMES = "case cell holds leaves len max root row scores steps test tests totals zip"
_START = re.compile(r"^(?=[A-Za-z_#])", re.MULTILINE)
_DEFINED = re.compile(r"(?:def |class |import )?(\w+)")
_WORD = re.compile(r"\w+")


class PythonWriter:
    """Writes `predict`, the helpers that it calls, and the constants that it reads."""

    def __init__(self, ensemble: TreeEnsemble) -> None:
        self.ensemble, self.series = ensemble, ensemble.schema.series
        self.readings = readings(ensemble)
        self.fields = [cell.field for cell in self.readings]
        self.helpers = _helpers(self.series, bool(ensemble.schema.dates))
        reserved = [*keyword.kwlist, *_OWN_NAMES.split(), *self.helpers.definitions]
        self.variables = identifiers([field.name for field in self.fields], reserved)
        self.constants = _look_ups(self.readings, ensemble.schema.missing)
        self.alike = Counter(loosely(field.name) for field in ensemble.schema.fields)
        self.used_by_constants: set[str] = set()  # The constants are too long to search.
        case = "with a list of values per channel" if self.series else "of values by column name"
        self.usage = f"predict(case) takes a dict {case}. None and NaN are missing."
        if ensemble.schema.until:
            self.usage += "\nCut each series first, where the `until` of training first holds."

    def source(self, title: str) -> str:
        predict = self.functions()
        imports, helpers = self.helpers.needed_by(predict, also=self.used_by_constants)
        opening = f'"""{title}\n\n{self.usage}\n"""\n\nfrom __future__ import annotations\n'
        blocks = ["\n".join([opening, *imports]), predict, *helpers]
        return "\n\n\n".join(filter(None, [*blocks, "\n".join(self.constants)])) + "\n"

    def functions(self) -> str:
        if classes := self.ensemble.classes:
            self.usage += "\npredict_proba(case) gives the probability of each of the CLASSES."
            self.constants += listing("CLASSES", map(repr, classes), 5)
            start = [*self._decide(), "", "", "def predict_proba(case: Any) -> list[float]:"]
        else:
            start = ["def predict(case: Any) -> float:"]
        return "\n".join([*start, *self.body()])

    def _decide(self) -> list[str]:
        """`Decision.choose`, as the function `predict`."""
        lines = ["def predict(case: Any) -> Any:", "    scores = predict_proba(case)"]
        positive, threshold = self.ensemble.decision
        if positive is not None and threshold is not None:
            lines += [
                f"    if scores[{positive}] >= {threshold!r}:",
                f"        return CLASSES[{positive}]",
                f"    scores[{positive}] = -1.0  # so that the likeliest of the others wins",
            ]
        return [*lines, "    return CLASSES[scores.index(max(scores))]"]

    def body(self) -> list[str]:
        if not is_small(self.ensemble):
            return self.walk_tables()
        statements = IfStatements(self.ensemble, _SYNTAX, self, self._return)
        return [*self._read_variables(), *statements.lines()]

    def _return(self, scores: list[float], comment: str) -> str:
        return f"return {scores if self.ensemble.classes else scores[0]!r}  # {comment}"

    def walk_tables(self) -> list[str]:
        tables = Tables(self.ensemble)
        reading, holds = self._series_tests(tables) if self.series else self._row_tests(tables)
        combining = self.combine(tables)
        self.constants += [
            "# A place is a node's number, or ~n for leaf n. Each member starts at its root.",
            *listing("ROOTS", map(str, tables.roots), 10),
            "# Each node is a test's number, the place to go if it holds, and the place if not.",
            'NODES = read_nodes("""',
            *filled([f"{test} {yes} {no}" for test, yes, no in tables.nodes], 5),
            '""")',
        ]
        self.used_by_constants = {"math", "read_nodes"}
        function = ["    def holds(test: int) -> Any:", f"        return {holds}"]
        return [*reading, "", *function, "", *combining]

    def combine(self, tables: Tables) -> list[str]:
        """The statements that turn the leaves that a case reaches into its scores."""
        ensemble = self.ensemble
        self.constants.append(f"BASE = {tuple(ensemble.base)!r}")
        self.constants += listing("LEAVES", map(repr, tables.leaves), 1 if ensemble.classes else 4)
        scores = f"{ensemble.link.apply.__name__}(totals, len(leaves))"
        return [
            "    leaves = [LEAVES[descend(NODES, root, holds)] for root in ROOTS]",
            "    totals = [add_up(values) for values in zip(BASE, *leaves)]",
            f"    return {scores}" + ("" if ensemble.classes else "[0]"),
        ]

    # A predicate is written as a list of conditions, of which one must be true.

    def interval(self, test: Interval) -> list[str]:
        name, low, high = self.variables[test.feature], exact(test.low), exact(test.high)
        missing = f"math.isnan({name})"
        if test.low == test.high:
            return [missing if test.missing else "False"]
        if test.low == -math.inf:
            inside = f"not {missing}" if test.high == math.inf else f"{name} <= {high}"
        else:
            inside = f"{name} > {low}" if test.high == math.inf else f"{low} < {name} <= {high}"
        return [inside, missing] if test.missing else [inside]

    def in_set(self, test: InSet) -> list[str]:
        name, values = self.variables[test.feature], test.cells
        if values == [None]:
            return [f"{name} is not None" if test.negated else f"{name} is None"]
        if len(values) == 1:
            return [f"{name} {'!=' if test.negated else '=='} {values[0]!r}"]
        return [f"{name} {'not in' if test.negated else 'in'} {_set(values)}"]

    def formula(self, test: Any) -> list[str]:
        write = optional("temporal.to_python").FormulaWriter(self.ensemble.schema, self.variables)
        return [write(test.formula.expression)]

    def _series_tests(self, tables: Tables) -> tuple[list[str], str]:
        """The statements that read a series, and the expression that answers a numbered test."""
        tests = [f"        lambda: {' or '.join(test.accept(self))}," for test in tables.tests]
        return [*self._read_variables(), "    tests = [", *tests, "    ]"], "tests[test]()"

    def _row_tests(self, tables: Tables) -> tuple[list[str], str]:
        """The same for a row. Its tests are data, which Python loads much faster than code."""
        entries = _TestEntries(self.fields)
        self.constants += [
            "# (column, above, at most, if missing) or (column, categories, whether inside)",
            *listing("TESTS", (test.accept(entries) for test in tables.tests), 1),
        ]
        cells = [f"        {self._read_cell(f, self._given(f.name))}," for f in self.fields]
        return ["    row = [", *cells, "    ]"], "passes(TESTS[test], row)"

    def _given(self, name: str) -> str:
        """A column called "a" must not stand for both "a" and "A"."""
        return f"case[{name!r}]" if self.alike[loosely(name)] > 1 else f"cell_of(case, {name!r})"

    def _read_cell(self, field: Field, cell: str) -> str:
        if date := getattr(field.name, "column", None):
            moment = f"to_moment({self._given(date)}, {self.ensemble.schema.date_order!r}, MISSING)"
            return f"date_part({moment}, {vars(field.name)['part']!r})"
        if field.kind == "numeric":
            percent = ", percent=True" if field.percent else ""
            return f"to_number({cell}, MISSING, {self.ensemble.schema.decimal!r}{percent})"
        cell = f"to_number({cell}, MISSING, None)" if field.coded else cell
        table = f"CATEGORIES[{field.name!r}]"
        return "None" if field.ignored else f"to_category({cell}, {table}, {field.exact}, MISSING)"

    def _read_variables(self) -> list[str]:
        lines = []
        for field in self.fields:
            given = self._given(field.name)
            if self.series:
                value = f"[{self._read_cell(field, 'cell')} for cell in {given}]"
                if field.name in self.ensemble.schema.attributes:
                    value = f"attribute({value})"
            else:
                value = self._read_cell(field, given)
            lines.append(f"    {self.variables[field.name]} = {value}")
        if self.series:
            channels = ", ".join(self.variables.values()) or "*case.values()"
            lines.append(f"    steps = length({channels})")
        return lines


class _TestEntries(TablesOnly):
    """Writes predicates as the tuples that `runtime.passes` takes."""

    def __init__(self, fields: list[Field]) -> None:
        self.columns = {field.name: column for column, field in enumerate(fields)}

    def interval(self, test: Interval) -> str:
        bounds = f"{test.low!r}, {test.high!r}".replace("inf", "math.inf")
        return f"({self.columns[test.feature]}, {bounds}, {bool(test.missing)})"

    def in_set(self, test: InSet) -> str:
        return f"({self.columns[test.feature]}, {_set(test.cells)}, {not test.negated})"


@cache
def _helpers(series: bool, dates: bool = False) -> Helpers:
    paths = ["data/spelling.py", "data/matching.py", "exports/runtime.py", "tree/links.py"]
    paths += ["data/dates.py", "io/times.py", "io/date_features.py"] if dates else []
    more = optional("temporal.to_python").sources() if series else []
    return Helpers([*map(resource, paths), *more])


def listing(name: str, items: Iterable[str], per_line: int) -> list[str]:
    return [f"{name} = [", *filled(items, per_line), "]"]


def _set(values: list[Any]) -> str:
    return "{" + ", ".join(map(repr, values)) + "}" if values else "()"


def _look_ups(cells: list[Reading], missing: Iterable[str]) -> list[str]:
    """The constants with which cells are read."""
    words = filled(sorted(map(ascii, missing_cells(missing))), 12)
    lines = ["# Cells that stand for a missing value.", "MISSING = {", *words, "}"]
    cells = [cell for cell in cells if cell.field.categories and not cell.date]
    if tables := [f"{cell.name!r}: {cell.table!r}" for cell in cells]:
        lines.append("# The spellings of each category that a test names.")
        lines += ["CATEGORIES = {", *filled(tables, 1), "}"]
    return lines


class Helpers:
    """The definitions in some of our files, which exports copy so that each is written only once.

    `ast` and `inspect` take longer to import than a whole export takes. But in formatted source, a
    statement at the top level is a line that starts with a name, and the names that it uses
    are among its words. A word too many only copies a function that is never called.
    """

    def __init__(self, sources: Iterable[bytes]) -> None:
        self.definitions = dict(pair for text in sources for pair in _definitions_in(text).items())
        for name in "MISSING", "MISSING_AMONG_NUMBERS":  # Each export lists its own such words.
            self.definitions.pop(name, None)

    def needed_by(self, code: str, also: set[str]) -> tuple[list[str], list[str]]:
        """The imports, and the other definitions, that the code and these names need in turn."""
        needed: set[str] = set()
        names = {*_WORD.findall(code), *also}
        while new := (names & self.definitions.keys()) - needed:
            needed |= new
            names = {used for name in new for used in _names_in(self.definitions[name])}
        found = [text for name, text in self.definitions.items() if name in needed]
        imports = [text for text in found if text.startswith(("import ", "from "))]
        return (
            sorted(imports, key=lambda text: (text.startswith("from"), text)),
            [text for text in found if text not in imports],
        )


@cache
def _definitions_in(content: bytes) -> dict[str, str]:
    source = content.decode().encode("ascii", "backslashreplace").decode().replace("\r\n", "\n")
    found = {}
    for text in map(str.rstrip, _START.split(source.partition(" import annotations\n")[2])):
        if text.startswith("from ."):  # These are found where they are defined.
            continue
        if text.startswith("from "):
            start, _, names = text.partition(" import ")
            found.update({name: f"{start} import {name}" for name in _WORD.findall(names)})
        elif defined := _DEFINED.match(text):
            found[defined[1]] = text
    return found


@cache
def _names_in(definition: str) -> set[str]:
    """The words outside its docstrings and comments."""
    lines = "".join(definition.split('"""')[::2]).splitlines()
    return set(_WORD.findall(" ".join(line.partition(" # ")[0] for line in lines)))
