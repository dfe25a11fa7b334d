"""A model of a table as one C99 file. Users' text enters it only as string literals."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence
from typing import Any

from ..core.errors import InputError
from ..core.text import listed
from ..data.columns import Field
from ..tree.ensemble import TreeEnsemble
from ..tree.predicates import InSet, Interval
from ..tree.regularized import RegularizedTree
from . import c_text
from .shapes import (
    Syntax,
    Tables,
    are_words,
    bounds_of,
    filled,
    identifiers,
    if_statements,
    is_readable,
    whole_text,
)


def to_c(ensemble: TreeEnsemble, title: str) -> str:
    writer = _Writer(ensemble)
    helpers, body = writer.readable() if is_readable(ensemble) else writer.flat()
    result = "const char *" if ensemble.classes else "double "
    blocks = [
        f"/* {title}\n   Set every field: a missing number is NAN, and missing text is NULL. */",
        "#include <math.h>\n#include <string.h>",
        "\n".join(["struct row {", *writer.declarations(), "};"]),
        *helpers,
        "\n".join([f"{result}predict(const struct row *x) {{", *body, "}"]),
    ]
    return "\n\n".join(blocks) + "\n"


def holds_text(field: Field) -> bool:
    """Whether a field is a string in C. Booleans and numeric codes are doubles."""
    return any(isinstance(value, str) or not abs(value) < 2**53 for value in field.categories)


class _Writer:
    def __init__(self, ensemble: TreeEnsemble) -> None:
        self.ensemble = ensemble
        self.fields = {f.name: f for f in ensemble.schema.fields if not f.ignored}
        self.variables = identifiers(self.fields, c_text.RESERVED.split())
        self.texts = {name for name, field in self.fields.items() if holds_text(field)}
        self.words = {name for name, field in self.fields.items() if are_words(field.categories)}
        self.compares_text = False
        for values in ensemble.classes or (), *(self.fields[n].categories for n in self.variables):
            if len(set(map(str, values))) < len(values):
                raise InputError(f"C cannot tell {listed(values)} apart, since they become text")

    def declarations(self) -> Iterator[str]:
        for name, variable in self.variables.items():
            kind = "const char *" if name in self.texts else "double "
            quoted = _string(name).replace("/", "\\057")  # so it can neither open nor end a comment
            yield f"    {kind}{variable};" + (f" /* {quoted} */" if variable != name else "")
        if not self.variables:
            yield "    char unused;"

    def readable(self) -> tuple[list[str], list[str]]:
        literal = _string if self.ensemble.classes else _number
        forms = "if ({}) {{", "}} else if ({}) {{", "} else {", "}", "return {}; /* {} */"
        syntax = Syntax(*forms, self._conjunction, literal)
        body = list(if_statements(self.ensemble, syntax))
        helpers = [c_text.IS] if self.compares_text else []  # an unused one would be a warning
        return helpers, body if len(body) > 1 else ["    (void)x;", *body]

    def flat(self) -> tuple[list[str], list[str]]:
        """Each array starts with or falls back on a blank entry, since C has no empty ones."""
        tables = Tables(self.ensemble)
        cells, categories, positions = self._row()
        columns = {name: at for at, name in enumerate(self.fields)}
        tests, members = [], ["0"]
        for test in tables.tests:
            if isinstance(test, Interval):
                rest = f"{_number(test.low)}, {_number(test.high)}, 0, 0, 0"
            else:
                start = len(members)
                members += (str(positions[test.feature, value]) for value in test.values)
                rest = f"0, 0, {start}, {len(members)}, {not test.negated:d}"
            tests.append(f"{{{columns[test.feature]}, {test.missing > 0:d}, {rest}}}")
        nodes = [f"{{{test}, {yes}, {no}}}" for test, yes, no in tables.nodes]
        constants, combination = self._combination(tables)
        helpers = [
            c_text.TYPES,
            _array("struct category categories[]", categories, 2),
            _array("int_least32_t listed[]", members, 16),
            _array("struct test tests[]", tests or ["{0, 0, 0, 0, 0, 0, 0}"], 1),
            _array("struct node nodes[]", nodes or ["{0, 0, 0}"], 4),
            _array("long roots[]", map(str, tables.roots), 10),
            *constants,
            c_text.IS,
            c_text.WALK,
        ]
        row = ["    const double row[] = {", *(f"        {cell}," for cell in cells), "    };"]
        unused = [] if positions else ["    (void)position, (void)x;"]
        return helpers, [*row, *unused, combination]

    def _row(self) -> tuple[list[str], list[str], dict[tuple[str, Any], int]]:
        """The code that reads each field as a number, all categories, and their positions."""
        cells, categories, positions = [], ["{NULL, 0, 0}"], {}
        for name, field in self.fields.items():
            cell, text, start = f"x->{self.variables[name]}", name in self.texts, len(categories)
            for value in field.categories:
                positions[name, value] = len(categories)
                entry = f"{self._text(name, value)}, 0" if text else f"NULL, 0, {_number(value)}"
                categories.append(f"{{{entry}}}")
            if field.categories:
                given = f"{cell}, NAN" if text else f"NULL, {cell}"
                cell = f"position({given}, {start}, {len(categories)})"
            cells.append(cell)
        return cells or ["0"], categories, positions

    def _combination(self, tables: Tables) -> tuple[list[str], str]:
        """The arrays of outcomes, and the statements that turn them into a prediction."""
        ensemble, members = self.ensemble, len(tables.roots)
        if ensemble.classes and members > 1:
            classes = len(ensemble.classes)
            ballots = ("{" + ", ".join(map(_number, ballot)) + "}" for ballot in tables.outcomes)
            divisor = f"divisor = {members}"
            if ensemble.link.name == "shares":
                divisor = f"for (int at = 0; at < {classes}; at++) divisor += totals[at]"
            return [
                _array("char *const classes[]", map(_string, ensemble.classes), 4),
                _array(f"double outcomes[][{classes}]", ballots, 1),
            ], c_text.VOTE.format(classes=classes, members=members, divisor=divisor)
        kind, literal = ("char *const", _string) if ensemble.classes else ("double", _number)
        outcomes = [_array(f"{kind} outcomes[]", map(literal, tables.outcomes), 4)]
        if isinstance(ensemble, RegularizedTree):
            tree: Any = ensemble.members[0]
            depth = max(tree.depths)
            decay, height = ensemble.regularization, ensemble.max_height
            return outcomes, c_text.BLEND.format(
                depth=depth, height=min(height, depth), decay=decay
            )
        one = "    return outcomes[descend(roots[0], row)];"
        return outcomes, one if members == 1 else c_text.AVERAGE.format(members=members)

    def _text(self, name: str, category: Any) -> str:
        """A category, and whether to match it loosely, as `is` takes them."""
        return (
            f"{_string(category.lower())}, 1" if name in self.words else f"{_string(category)}, 0"
        )

    def _conjunction(self, tests: Iterable[Any]) -> str:
        choices = [self._alternatives(test) for test in tests]
        if len(choices) == 1:
            return " || ".join(choices[0])
        return " && ".join(f"({' || '.join(c)})" if len(c) > 1 else c[0] for c in choices)

    def _alternatives(self, test: Interval | InSet) -> Sequence[str]:
        """Conditions of which one must hold."""
        cell, text = f"x->{self.variables[test.feature]}", test.feature in self.texts
        missing = f"{cell} == NULL" if text else f"isnan({cell})"
        if isinstance(test, InSet):
            matches = [
                f"is({cell}, {self._text(test.feature, value)})"
                if text
                else f"{cell} == {_number(value)}"
                for value in test.values
            ]
            self.compares_text |= text and bool(matches)
            if test.negated:
                failing = matches if test.missing else [*matches, missing]
                return [f"!({' || '.join(failing)})" if failing else "1"]
        elif test.low == test.high:
            matches = []
        else:
            sides = [f"{cell} {sign} {_number(bound)}" for sign, bound in bounds_of(test)]
            matches = [f"({' && '.join(sides)})"] if len(sides) > 1 else sides or [f"!{missing}"]
        return [*matches, missing] if test.missing else matches or ["0"]


def _array(declaration: str, items: Iterable[str], per_line: int) -> str:
    return "\n".join([f"static const {declaration} = {{", *filled(items, per_line), "};"])


def _number(value: Any) -> str:
    return repr(float(value)).replace("inf", "INFINITY")


def _string(value: Any) -> str:
    """Text as UTF-8. Octal escapes have a fixed length, and without `??` there is no trigraph."""
    spelled = (
        chr(byte) if 32 <= byte < 127 and byte not in b'"\\?' else f"\\{byte:03o}"
        for byte in whole_text(str(value), "C").encode()
    )
    return f'"{"".join(spelled)}"'
