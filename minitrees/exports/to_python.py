"""A model as a Python module. Users' text enters it only through `repr`."""

from __future__ import annotations

import inspect
import keyword
import math
import re
from collections.abc import Iterable, Iterator
from typing import Any

from ..core.text import exact
from ..data.columns import Field
from ..data.spelling import NUMERIC_GAPS
from ..tree.ensemble import TreeEnsemble
from ..tree.predicates import InSet, Interval
from ..tree.regularized import RegularizedTree
from . import runtime
from .shapes import Syntax, Tables, filled, identifiers, if_statements, is_readable

_OWN_NAMES = "case row tests test steps root holds ends end cell math operator unicodedata"
_USAGE = {
    False: "predict(case) takes a dict of values by column name. None and NaN are missing.",
    True: "predict(case) takes a dict with a list of values per channel. None and NaN are missing.",
}


def to_python(ensemble: TreeEnsemble, title: str) -> str:
    helpers = _helpers(ensemble.schema.series)
    writer = _Writer(ensemble, [*keyword.kwlist, *_OWN_NAMES.split(), *helpers])
    blocks = list(writer.readable() if is_readable(ensemble) else writer.flat())
    # The tables hold no calls, so only `predict` and the helpers are searched.
    searched = blocks[0] + ("" if is_readable(ensemble) else " read_nodes(")
    used = _used_by(searched, helpers)
    code = "\n\n\n".join([blocks[0], *used, *blocks[1:]])
    modules = ["math", *(m for m in ("operator", "unicodedata") if m in "".join(used))]
    imports = "".join(f"import {module}\n" for module in modules)
    return (
        f'"""{title}\n\n{_USAGE[ensemble.schema.series]}\n"""\n\n'
        f"from __future__ import annotations\n\n{imports}from typing import Any\n\n\n{code}\n"
    )


def _helpers(series: bool) -> dict[str, str]:
    """The source of each function that exported code may call, by name."""
    modules = [runtime]
    if series:
        from ..temporal import stepwise

        modules.append(stepwise)
    helpers = {
        name: inspect.getsource(function).rstrip()
        for module in modules
        for name, function in vars(module).items()
        if inspect.isfunction(function)
    }
    words = "\n".join(filled(map(ascii, sorted(NUMERIC_GAPS)), 12))
    return {**helpers, "GAP_WORDS": f"GAP_WORDS = {{\n{words}\n}}"}


def _used_by(code: str, helpers: dict[str, str]) -> list[str]:
    used: set[str] = set()
    while new := set(re.findall(r"\w+(?=[(,])|GAP_WORDS", code)) & (helpers.keys() - used):
        used |= new
        code = re.sub('""".*?"""', "", "".join(map(helpers.__getitem__, new)))
    return [source for name, source in helpers.items() if name in used]


class _Writer:
    """Writes `predict`, and then the constants that it needs, as blocks of lines."""

    def __init__(self, ensemble: TreeEnsemble, reserved: list[str]) -> None:
        self.ensemble, schema = ensemble, ensemble.schema
        self.fields = [field for field in schema.fields if field.name in ensemble.features]
        self.variables = identifiers([field.name for field in self.fields], reserved)

    def readable(self) -> Iterator[str]:
        answer = "return {}  # {}"
        syntax = Syntax("if {}:", "elif {}:", "else:", "", answer, self._conjunction, repr)
        yield self._predict([*self._assignments(), *if_statements(self.ensemble, syntax)])
        yield from self._categories()

    def flat(self) -> Iterator[str]:
        tables = Tables(self.ensemble)
        constants = []
        if self.ensemble.schema.series:
            tests = [f"        lambda: {self._condition(test)}," for test in tables.tests]
            lines = [*self._assignments(), "    tests = [", *tests, "    ]"]
            holds = "tests[test]()"
        else:
            cells = [f"        {self._cell(f, f'case[{f.name!r}]')}," for f in self.fields]
            lines, holds = ["    row = [", *cells, "    ]"], "passes(TESTS[test], row)"
            columns = {field.name: at for at, field in enumerate(self.fields)}
            entries = (_test_entry(test, columns[test.feature]) for test in tables.tests)
            constants += [
                "# (column, above, at most, if missing) or (column, categories, whether inside)",
                *_listing("TESTS", entries, 1),
            ]
        lines += ["", "    def holds(test: int) -> Any:", f"        return {holds}", ""]
        yield self._predict([*lines, *self._combination()])
        yield from self._categories()
        voting = self.ensemble.classes and len(tables.roots) > 1
        if voting:
            constants += _listing("CLASSES", map(repr, self.ensemble.classes or ()), 5)
        constants += [
            *_listing("OUTCOMES", map(repr, tables.outcomes), 1 if voting else 4),
            "# A place is a node's number, or ~n for outcome n. Each member starts at its root.",
            *_listing("ROOTS", map(str, tables.roots), 10),
            "# Each node is a test's number, the place to go if it holds, and the place if not.",
            'NODES = read_nodes("""',
            *filled([f"{test} {yes} {no}" for test, yes, no in tables.nodes], 5),
            '""")',
        ]
        yield "\n".join(constants)

    def _predict(self, body: list[str]) -> str:
        return "\n".join(["def predict(case: Any) -> Any:", *body])

    def _combination(self) -> list[str]:
        ensemble = self.ensemble
        if isinstance(ensemble, RegularizedTree):
            decay, height = ensemble.regularization, ensemble.max_height
            return [f"    return blend(NODES, ROOTS[0], holds, OUTCOMES, {decay!r}, {height!r})"]
        if len(ensemble.members) == 1:
            return ["    return OUTCOMES[descend(NODES, ROOTS[0], holds)]"]
        vote = f"vote(ends, CLASSES, by_confidence={ensemble.link.name == 'shares'})"
        return [
            "    ends = [OUTCOMES[descend(NODES, root, holds)] for root in ROOTS]",
            f"    return {vote if ensemble.classes else 'average(ends)'}",
        ]

    def _assignments(self) -> Iterator[str]:
        series = self.ensemble.schema.series
        for field in self.fields:
            source = f"case[{field.name!r}]"
            value = self._cell(field, "cell" if series else source)
            value = f"[{value} for cell in {source}]" if series else value
            yield f"    {self.variables[field.name]} = {value}"
        if series:
            channels = list(self.variables.values()) or ["*case.values()"]
            yield f"    steps = length({', '.join(channels)})"

    def _cell(self, field: Field, source: str) -> str:
        if field.kind == "numeric":
            return f"number({source})"
        return "None" if field.ignored else f"category({source}, CATEGORIES[{field.name!r}])"

    def _categories(self) -> Iterator[str]:
        if lines := [f"    {f.name!r}: {f.categories!r}," for f in self.fields if f.categories]:
            yield "\n".join(["CATEGORIES = {", *lines, "}"])

    def _conjunction(self, tests: Iterable[Any]) -> str:
        listed = list(tests)
        return " and ".join(
            f"({self._condition(test)})"
            if len(listed) > 1 and isinstance(test, Interval) and test.missing
            else self._condition(test)
            for test in listed
        )

    def _condition(self, test: Any) -> str:
        if isinstance(test, Interval):
            return _interval(test, self.variables[test.feature])
        if isinstance(test, InSet):
            return _among(test, self.variables[test.feature])
        from ..temporal.to_python import FormulaWriter

        return FormulaWriter(self.ensemble.schema, self.variables)(test.formula.expression)


def _interval(test: Interval, name: str) -> str:
    low, high, missing = exact(test.low), exact(test.high), f"math.isnan({name})"
    if test.low == test.high:
        return missing if test.missing else "False"
    if test.low == -math.inf:
        inside = f"not {missing}" if test.high == math.inf else f"{name} <= {high}"
    else:
        inside = f"{name} > {low}" if test.high == math.inf else f"{low} < {name} <= {high}"
    return f"{inside} or {missing}" if test.missing else inside


def _among(test: InSet, name: str) -> str:
    values = test.cells
    if values == [None]:
        return f"{name} is not None" if test.negated else f"{name} is None"
    if len(values) == 1:
        return f"{name} {'!=' if test.negated else '=='} {values[0]!r}"
    return f"{name} {'not in' if test.negated else 'in'} {_set(values)}"


def _set(values: list[Any]) -> str:
    return "{" + ", ".join(map(repr, values)) + "}" if values else "()"


def _test_entry(test: Interval | InSet, column: int) -> str:
    if isinstance(test, InSet):
        return f"({column}, {_set(test.cells)}, {not test.negated})"
    bounds = f"{test.low!r}, {test.high!r}".replace("inf", "math.inf")
    return f"({column}, {bounds}, {bool(test.missing)})"


def _listing(name: str, items: Iterable[str], per_line: int) -> list[str]:
    return [f"{name} = [", *filled(items, per_line), "]"]
