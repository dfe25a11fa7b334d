"""A model of a table as one C99 file. Users' text enters it only as string literals."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from typing import Any

from ..core.errors import InputError
from ..core.text import listed
from ..data.columns import Field
from ..tree.ensemble import TreeEnsemble
from ..tree.predicates import InSet, Interval
from .shapes import (
    IfStatements,
    Syntax,
    Tables,
    TablesOnly,
    answer,
    are_words,
    bounds_of,
    filled,
    identifiers,
    is_small,
    whole_text,
)

_SYNTAX = Syntax(
    "if ({}) {{", "}} else if ({}) {{", "} else {", "}", "return {}; /* {} */", " && ", " || "
)

# The statements that apply each link to `scores`, in place.
_LINKS = {
    "mean": "    for (int at = 0; at < width; at++) scores[at] /= n_members;",
    "shares": """\
    double total = 0;
    for (int at = 0; at < width; at++) total += scores[at];
    for (int at = 0; at < width; at++) scores[at] /= total;""",
}

_ADD_UP = """\
    enum {{ n_members = {n_members}, width = {width} }};
    double scores[width] = {base};
    for (long member = 0; member < n_members; member++) {{
        const double *values = leaves[descend(roots[member], row)];
        for (int at = 0; at < width; at++) scores[at] += values[at];
    }}"""

_BEST_CLASS = """\
    int best = 0;
    for (int at = 1; at < width; at++) {
        if (scores[at] > scores[best]) best = at;
    }
    return classes[best];"""

# The keywords of C and C++, and the macros that compilers and common headers spell in lower case.
_RESERVED = """alignas alignof and and_eq asm auto bitand bitor bool break case catch char class
compl complex concept const constexpr continue default delete do double else enum errno explicit
export extern false float for friend goto i386 if imaginary inline int linux long math_errhandling
mutable namespace new noexcept noreturn not not_eq nullptr operator or or_eq private protected
public register requires restrict return short signed sizeof static static_assert stderr stdin
stdout struct switch template this thread_local throw true try typedef typeid typename typeof
typeof_unqual union unix unsigned using virtual void volatile while xor xor_eq"""

_IS = """\
/* With `loosely`, the text may have capitals, and spaces around it. */
static int is(const char *text, const char *category, int loosely) {
    if (text == NULL || !loosely) return text != NULL && strcmp(text, category) == 0;
    while (*text == ' ') text++;
    for (; *category; text++, category++) {
        if ((*text >= 'A' && *text <= 'Z' ? *text - 'A' + 'a' : *text) != *category) return 0;
    }
    while (*text == ' ') text++;
    return *text == 0;
}"""

_TYPES = """\
#include <stdint.h>

/* A column of categories is read as positions in `categories`. */
struct category { const char *text; int loosely; double number; };
/* low < value <= high or, with `from` above 0, whether the value is among listed[from..to). */
struct test { int column, if_missing; double low, high; long from, to; int if_listed; };
/* A place is a node's number, or -1 - n for leaf n. */
struct node { int_least32_t test, yes, no; };"""

_WALK = """\
/* A category's position within categories[from..to); -1 if it is new, and NAN if missing. */
static double position(const char *text, double number, long from, long to) {
    if (text == NULL && isnan(number)) return NAN;
    for (long at = from; at < to; at++) {
        const struct category *known = &categories[at];
        if (text ? is(text, known->text, known->loosely) : number == known->number) return at;
    }
    return -1;
}

static int holds(const struct test *test, const double *row) {
    double value = row[test->column];
    if (isnan(value)) return test->if_missing;
    if (!test->from) return test->low < value && value <= test->high;
    for (long at = test->from; at < test->to; at++) {
        if (listed[at] == value) return test->if_listed;
    }
    return !test->if_listed;
}

/* The number of the leaf that a row reaches from this place. */
static long descend(long place, const double *row) {
    while (place >= 0) {
        const struct node *node = &nodes[place];
        place = holds(&tests[node->test], row) ? node->yes : node->no;
    }
    return -1 - place;
}"""


class CWriter(TablesOnly):
    """Writes `struct row`, the arrays and functions that `predict` needs, and `predict`."""

    def __init__(self, ensemble: TreeEnsemble) -> None:
        self.ensemble = ensemble
        self.fields = {field.name: field for field in ensemble.schema.fields if not field.ignored}
        self.variables = identifiers(self.fields, _RESERVED.split())
        self.texts = {name for name, field in self.fields.items() if _holds_text(field)}
        self.words = {name for name, field in self.fields.items() if are_words(field.categories)}
        self.literal = _string if ensemble.classes else number
        self.helpers: list[str] = []  # Only those in use, since an unused one earns a warning.
        for values in ensemble.classes or (), *(f.categories for f in self.fields.values()):
            if len(set(map(str, values))) < len(values):
                raise InputError(f"C cannot tell {listed(values)} apart, since they become text")

    def source(self, title: str) -> str:
        body = self.body()
        result = "const char *" if self.ensemble.classes else "double "
        usage = "Set every field: a missing number is NAN, and missing text is NULL."
        blocks = [
            f"/* {title}\n   {usage} */",
            "#include <math.h>\n#include <string.h>",
            "\n".join(["struct row {", *self._declarations(), "};"]),
            *self.helpers,
            "\n".join([f"{result}predict(const struct row *x) {{", *body, "}"]),
        ]
        return "\n\n".join(blocks) + "\n"

    def body(self) -> list[str]:
        if not is_small(self.ensemble):
            return self.walk_tables()
        lines = IfStatements(self.ensemble, _SYNTAX, self, self.literal).lines()
        return lines if len(lines) > 1 else ["    (void)x;", *lines]

    def walk_tables(self) -> list[str]:
        """C has no empty arrays, so each starts with a blank entry or falls back on one."""
        tables = Tables(self.ensemble)
        cells, categories, positions = self._read_row()
        entries = _TestEntries(self.fields, positions)
        tests = [test.accept(entries) for test in tables.tests]
        nodes = [f"{{{test}, {yes}, {no}}}" for test, yes, no in tables.nodes]
        self.helpers += [
            _TYPES,
            array("struct category categories[]", categories, 2),
            array("int_least32_t listed[]", map(str, entries.listed), 16),
            array("struct test tests[]", tests or ["{0, 0, 0, 0, 0, 0, 0}"], 1),
            array("struct node nodes[]", nodes or ["{0, 0, 0}"], 4),
            array("long roots[]", map(str, tables.roots), 10),
            _IS,
            _WALK,
        ]
        row = ["    const double row[] = {", *(f"        {cell}," for cell in cells), "    };"]
        unused = [] if positions else ["    (void)position, (void)x;"]
        return [*row, *unused, *self.combine(tables)]

    def combine(self, tables: Tables) -> list[str]:
        """The statements that turn the leaves that a row reaches into a prediction."""
        ensemble = self.ensemble
        if len(ensemble.members) == 1:
            kind = "char *const" if ensemble.classes else "double"
            answers = (self.literal(answer(ensemble, values)) for values in tables.leaves)
            self.helpers.append(array(f"{kind} leaves[]", answers, 4))
            return ["    return leaves[descend(roots[0], row)];"]
        if ensemble.classes:
            self.helpers.append(array("char *const classes[]", map(_string, ensemble.classes), 4))
        width, base = len(ensemble.base), _vector(ensemble.base)
        self.helpers.append(array(f"double leaves[][{width}]", map(_vector, tables.leaves), 1))
        return [
            _ADD_UP.format(n_members=len(ensemble.members), width=width, base=base),
            _LINKS[ensemble.link.name],
            _BEST_CLASS if ensemble.classes else "    return scores[0];",
        ]

    # A predicate is written as a list of conditions, of which one must be true.

    def interval(self, test: Interval) -> list[str]:
        cell, missing = self._cell(test.feature), self._is_missing(test.feature)
        if test.low == test.high:
            return [missing if test.missing else "0"]
        sides = [f"{cell} {sign} {number(bound)}" for sign, bound in bounds_of(test)]
        inside = [f"({' && '.join(sides)})"] if len(sides) > 1 else sides or [f"!{missing}"]
        return [*inside, missing] if test.missing else inside

    def in_set(self, test: InSet) -> list[str]:
        matches = [
            self._is_missing(test.feature) if value is None else self._equals(test.feature, value)
            for value in test.cells
        ]
        if test.negated:
            return [f"!({' || '.join(matches)})" if matches else "1"]
        return matches or ["0"]

    def _cell(self, name: str) -> str:
        return f"x->{self.variables[name]}"

    def _is_missing(self, name: str) -> str:
        return f"{self._cell(name)} == NULL" if name in self.texts else f"isnan({self._cell(name)})"

    def _equals(self, name: str, category: Any) -> str:
        if name not in self.texts:
            return f"{self._cell(name)} == {number(category)}"
        self.helpers = [_IS]
        return f"is({self._cell(name)}, {self._text(name, category)})"

    def _text(self, name: str, category: Any) -> str:
        """A category, and whether to match it loosely, as the C function `is` takes them."""
        loosely = name in self.words
        return f"{_string(category.lower() if loosely else category)}, {loosely:d}"

    def _declarations(self) -> Iterator[str]:
        for name, variable in self.variables.items():
            kind = "const char *" if name in self.texts else "double "
            quoted = _string(name).replace("/", "\\057")  # It must not open or end a comment.
            yield f"    {kind}{variable};" + (f" /* {quoted} */" if variable != name else "")
        if not self.variables:
            yield "    char unused;"

    def _read_row(self) -> tuple[list[str], list[str], dict[tuple[str, Any], int]]:
        """The code that reads each field as a number, all categories, and their positions."""
        cells, categories, positions = [], ["{NULL, 0, 0}"], {}
        for name, field in self.fields.items():
            cell, text, start = self._cell(name), name in self.texts, len(categories)
            for value in field.categories:
                positions[name, value] = len(categories)
                entry = f"{self._text(name, value)}, 0" if text else f"NULL, 0, {number(value)}"
                categories.append(f"{{{entry}}}")
            if field.categories:
                given = f"{cell}, NAN" if text else f"NULL, {cell}"
                cell = f"position({given}, {start}, {len(categories)})"
            cells.append(cell)
        return cells or ["0"], categories, positions


class _TestEntries(TablesOnly):
    """Writes predicates as values of `struct test`, and collects the categories that they list."""

    def __init__(self, names: Iterable[str], positions: dict[tuple[str, Any], int]) -> None:
        self.columns = {name: column for column, name in enumerate(names)}
        self.positions = positions
        self.listed = [0]

    def interval(self, test: Interval) -> str:
        return self._entry(test, f"{number(test.low)}, {number(test.high)}, 0, 0, 0")

    def in_set(self, test: InSet) -> str:
        start = len(self.listed)
        self.listed += [self.positions[test.feature, value] for value in test.values]
        return self._entry(test, f"0, 0, {start}, {len(self.listed)}, {not test.negated:d}")

    def _entry(self, test: Interval | InSet, rest: str) -> str:
        return f"{{{self.columns[test.feature]}, {bool(test.missing):d}, {rest}}}"


def array(declaration: str, items: Iterable[str], per_line: int) -> str:
    return "\n".join([f"static const {declaration} = {{", *filled(items, per_line), "};"])


def number(value: Any) -> str:
    return repr(float(value)).replace("inf", "INFINITY")


def _vector(values: Iterable[float]) -> str:
    return "{" + ", ".join(map(number, values)) + "}"


def _holds_text(field: Field) -> bool:
    """Whether a field is a string in C. Booleans and numeric codes are doubles."""
    return any(isinstance(value, str) or not abs(value) < 2**53 for value in field.categories)


def _string(value: Any) -> str:
    """Text as UTF-8. Octal escapes have a fixed length, and without `??` there is no trigraph."""
    spelled = (
        chr(byte) if 32 <= byte < 127 and byte not in b'"\\?' else f"\\{byte:03o}"
        for byte in whole_text(str(value), "C").encode()
    )
    return f'"{"".join(spelled)}"'
