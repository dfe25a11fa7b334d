"""A model of a table as one C99 file. Users' text enters it only with escapes.

Each field that a test uses is first read as a number. A text becomes its category's code.
"""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence
from typing import Any

from ..core.errors import InputError
from ..core.text import listed
from ..data.dates import MONTH_NUMBER
from ..tree.ensemble import TreeEnsemble
from ..tree.links import LARGEST_EXPONENT
from ..tree.predicates import InSet, Interval
from . import dates
from .shapes import (
    IfStatements,
    Syntax,
    Tables,
    TablesOnly,
    bounds_of,
    filled,
    identifiers,
    is_small,
    missing_words,
    readings,
    whole_text,
)

_SYNTAX = Syntax("if ({}) {{", "}} else if ({}) {{", "} else {", "}", " && ", " || ")

_OPENING = """\
#include <float.h>
#include <math.h>
#include <stdint.h>
#include <string.h>

#if DBL_MANT_DIG < 53 && !defined(MT_SHORT_DOUBLE)
#error "a short double changes answers near thresholds; to accept, define MT_SHORT_DOUBLE"
#endif

/* For two models in one program, #define predict and row as other names around each.
   Every other name here starts with what predict is called. */
#define MT_PASTE(start, end) start##end
#define MT_JOIN(start, end) MT_PASTE(start, end)
#define MT_OWN(name) MT_JOIN(predict, _##name)
#ifndef predict_proba
#define predict_proba MT_OWN(proba)
#endif"""

_EACH = "    for (int at = 0; at < width; at++) "
_SHARES = f"""\
    double total = 0;
{_EACH}total += scores[at];
{_EACH}scores[at] /= total;"""

# The statements that apply each link to `scores`, in place.
_LINKS = {
    "identity": "    /* The totals are the scores. */",
    "mean": f"{_EACH}scores[at] /= n_members;",
    "exp": f"{_EACH}scores[at] = exp(fmin(scores[at], {LARGEST_EXPONENT}));",
    "shares": _SHARES,
    "softmax": f"""\
    double highest = scores[0];
{_EACH}highest = fmax(highest, scores[at]);
{_EACH}scores[at] = exp(scores[at] - highest);
{_SHARES}""",
}

_ADD_UP = """\
    enum {{ n_members = {n_members}, width = {width} }};
    double scores[width] = {base};
    for (long member = 0; member < n_members; member++) {{
        const double *values = leaves[MT_OWN(descend)(roots[member], {0})];
        for (int at = 0; at < width; at++) scores[at] += values[at];
    }}"""

_DECIDE = """\
const char *predict({0}) {{
    double proba[{width}];
    int best = 0;
    predict_proba({1}, proba);
    if (isnan(proba[0])) return NULL;{threshold}
    for (int at = 1; at < {width}; at++) {{
        if (proba[at] > proba[best]) best = at;
    }}
    return MT_OWN(classes)[best];
}}"""

_THRESHOLD = """
    if (proba[{0}] >= {1!r}) return MT_OWN(classes)[{0}];
    proba[{0}] = -1; /* so that the likeliest of the others wins */"""

# The keywords of C and C++, and the macros that compilers and common headers spell in lower case.
RESERVED = """alignas alignof and and_eq asm auto bitand bitor bool break case catch char class
compl complex concept const constexpr continue default delete do double else enum errno explicit
export extern false float for friend goto i386 if imaginary inline int linux long math_errhandling
mutable namespace new noexcept noreturn not not_eq nullptr operator or or_eq private protected
public register requires restrict return short signed sizeof static static_assert stderr stdin
stdout struct switch template this thread_local throw true try typedef typeid typename typeof
typeof_unqual union unix unsigned using virtual void volatile while xor xor_eq"""

_CODE = """\
/* A text is compared as it is (how = 0), trimmed (1), or trimmed and in lower case (2). */
struct MT_OWN(spelling) { const char *text; int how; double code; };

/* The code of the first spelling that a text has, or -1. The list ends in NULL. */
static double MT_OWN(code)(const char *text, const struct MT_OWN(spelling) *spelling) {
    const char *spaces = " \\t\\r\\n";
    if (text == NULL) return NAN;
    for (; spelling->text; spelling++) {
        const char *given = text + (spelling->how ? strspn(text, spaces) : 0);
        const char *wanted = spelling->text;
        for (; *wanted; given++, wanted++) {
            int lowers = spelling->how == 2 && *given >= 'A' && *given <= 'Z';
            if ((lowers ? *given - 'A' + 'a' : *given) != *wanted) break;
        }
        if (!*wanted && !given[spelling->how ? strspn(given, spaces) : 0]) return spelling->code;
    }
    return -1;
}"""
_EXACT, _TRIMMED, _LOWERED = range(3)

_OR_MISSING = """\
/* A text that is no known category may be a word for a missing value. */
static double MT_OWN(or_missing)(const char *text, const struct MT_OWN(spelling) *spellings) {
    double code = MT_OWN(code)(text, spellings);
    return code < 0 ? MT_OWN(code)(text, MT_OWN(missing)) : code;
}"""

_TYPES = """\
/* low < value <= high or, with `from` above 0, whether the value is among listed[from..to). */
struct MT_OWN(test) { int column, if_missing; double low, high; long from, to; int if_listed; };"""

_NODE = """\
/* A place is a node's number, or -1 - n for leaf n. */
struct MT_OWN(node) { int_least32_t test, yes, no; };"""

_HOLDS = """\
static int MT_OWN(holds)(long number, const double *cells) {
    const struct MT_OWN(test) *test = &MT_OWN(tests)[number];
    double value = cells[test->column];
    if (isnan(value)) return test->if_missing;
    if (!test->from) return test->low < value && value <= test->high;
    for (long at = test->from; at < test->to; at++) {
        if (MT_OWN(listed)[at] == value) return test->if_listed;
    }
    return !test->if_listed;
}"""

_DESCEND = """\
/* The number of the leaf that a case reaches from this place. */
static long MT_OWN(descend)(long place, {}) {{
    while (place >= 0) {{
        const struct MT_OWN(node) *node = &MT_OWN(nodes)[place];
        place = MT_OWN(holds)(node->test, {}) ? node->yes : node->no;
    }}
    return -1 - place;
}}"""


class CWriter(TablesOnly):
    """Writes `struct row`, the arrays and functions that `predict` needs, and `predict`."""

    usage = "Set every field: a missing number is NAN, and missing text is NULL."
    case = "const struct row *x", "x"  # how `predict` declares a case, and how it passes it on
    cells = "const double *cells", "cells"  # the same for the functions that walk the tables

    def __init__(self, ensemble: TreeEnsemble) -> None:
        self.ensemble, self.readings = ensemble, {cell.name: cell for cell in readings(ensemble)}
        self.fields = {field.name: field for field in ensemble.schema.fields if not field.ignored}
        self.variables = identifiers(self.fields, RESERVED.split())
        self.codes = {
            (name, category): code
            for name, cell in self.readings.items()
            if cell.field.holds_text
            for code, category in enumerate(cell.categories)
        }
        # Only the helpers in use, since an unused one earns a warning.
        texts = [cell for cell in self.readings.values() if cell.field.holds_text and not cell.date]
        self.dated = [self._cell(name) for name, cell in self.readings.items() if cell.date]
        self.helpers = [_CODE] if texts or self.dated else []
        if (minds_missing := any(cell.minds_missing for cell in texts)) or self.dated:
            words = (f"{{{_string(word)}, {_TRIMMED}, NAN}}" for word in missing_words(ensemble))
            self.helpers += [_spellings("MT_OWN(missing)", words), *[_OR_MISSING] * minds_missing]
        if self.dated:
            self.usage += "\n   An unreadable date gives NULL for a label, and NAN for a number."
            months = (f'{{"{name}", {_LOWERED}, {n}}}' for name, n in MONTH_NUMBER.items())
            self.helpers.append(_spellings("MT_OWN(months)", months))
            self.helpers.append(dates.c_function(ensemble.schema.date_order))
        for values in ensemble.classes or (), *(c.categories for c in self.readings.values()):
            if len(set(map(str, values))) < len(values):
                raise InputError(f"C cannot tell {listed(values)} apart, since they become text")

    def source(self, title: str) -> str:
        functions = self.functions()
        row = "\n".join(["struct row {", *self._declarations(), "};"])
        blocks = [f"/* {title}\n   {self.usage} */", _OPENING, row, *self.helpers, *functions]
        return "\n\n".join(blocks) + "\n"

    def functions(self) -> list[str]:
        body = "\n".join([*self.read_cells(), *self.body(), "}"])
        functions = [f"double predict({self.case[0]}) {{\n{body}"]
        if classes := self.ensemble.classes:
            self.usage += "\n   predict_proba gives the probability of each of the predict_classes."
            positive, threshold = self.ensemble.decision
            check = "" if None in (positive, threshold) else _THRESHOLD.format(positive, threshold)
            functions = [
                array("char *const MT_OWN(classes)[]", map(_string, classes), 4),
                f"void predict_proba({self.case[0]}, double proba[{len(classes)}]) {{\n{body}",
                _DECIDE.format(*self.case, width=len(classes), threshold=check),
            ]
        return functions

    def body(self) -> list[str]:
        if not is_small(self.ensemble):
            return self.walk_tables()
        return IfStatements(self.ensemble, _SYNTAX, self, self._return).lines()

    def _return(self, scores: list[float], comment: str) -> str:
        if not self.ensemble.classes:
            return f"return {number(scores[0])}; {comment_on(comment)}"
        each = ", ".join(f"proba[{at}] = {number(score)}" for at, score in enumerate(scores))
        return f"{each}; return; {comment_on(comment)}"

    def walk_tables(self) -> list[str]:
        """C has no empty arrays, so each starts with a blank entry or falls back on one."""
        tables = Tables(self.ensemble)
        reading = self.numbered_tests(tables)
        nodes = [f"{{{test}, {yes}, {no}}}" for test, yes, no in tables.nodes]
        self.helpers += [
            _NODE,
            array("struct MT_OWN(node) MT_OWN(nodes)[]", nodes or ["{0, 0, 0}"], 4),
            _DESCEND.format(*self.cells),
        ]
        return [*reading, *self.combine(tables)]

    def numbered_tests(self, tables: Tables) -> list[str]:
        """Write the function `holds`, and give the statements that prepare its `cells`."""
        entries = _TestEntries(self)
        tests = [test.accept(entries) for test in tables.tests]
        self.helpers += [
            _TYPES,
            array("double MT_OWN(listed)[]", entries.listed, 12),
            array("struct MT_OWN(test) MT_OWN(tests)[]", tests or ["{0, 0, 0, 0, 0, 0, 0}"], 1),
            _HOLDS,
        ]
        cells = ", ".join(map(self._cell, self.readings)) or "0"
        return [f"    const double cells[] = {{{cells}}};"]

    def combine(self, tables: Tables) -> list[str]:
        """The statements that turn the leaves that a row reaches into its scores."""
        ensemble, width = self.ensemble, len(self.ensemble.base)
        return [
            array("long roots[]", map(str, tables.roots), 10, "    "),
            array(f"double leaves[][{width}]", map(_vector, tables.leaves), 1, "    "),
            _ADD_UP.format(
                self.cells[1], n_members=len(tables.roots), width=width, base=_vector(ensemble.base)
            ),
            _LINKS[ensemble.link.name],
            f"{_EACH}proba[at] = scores[at];" if ensemble.classes else "    return scores[0];",
        ]

    # A predicate is written as a list of conditions, of which one must be true.

    def interval(self, test: Interval) -> list[str]:
        cell = self._cell(test.feature)
        missing = f"isnan({cell})"
        if test.low == test.high:  # Naming the cell keeps it from being an unused variable.
            return [missing if test.missing else f"{cell} > INFINITY"]
        sides = [f"{cell} {sign} {number(bound)}" for sign, bound in bounds_of(test)]
        inside = [f"({' && '.join(sides)})"] if len(sides) > 1 else sides or [f"!{missing}"]
        return [*inside, missing] if test.missing else inside

    def in_set(self, test: InSet) -> list[str]:
        cell = self._cell(test.feature)
        matches = [
            f"isnan({cell})" if value is None else f"{cell} == {self.code(test.feature, value)}"
            for value in test.cells
        ] or [f"{cell} > INFINITY"]
        return [f"!({' || '.join(matches)})"] if test.negated else matches

    def code(self, name: str, category: Any) -> str:
        """The number that a cell of this category is read as."""
        code = self.codes.get((name, category))
        return number(category) if code is None else f"{code} {comment_on(repr(category))}"

    def _cell(self, name: str) -> str:
        return f"{self.variables[name]}_"

    def _declarations(self) -> Iterator[str]:
        for name, variable in self.variables.items():
            if getattr(name, "column", name) != name:  # A month is read from its date.
                continue
            is_text = self.fields[name].holds_text or name in self.ensemble.schema.dates
            kind = "const char *" if is_text else "double "
            yield f"    {kind}{variable};" + (
                f" {comment_on(repr(name))}" if variable != name else ""
            )
        if not self.variables:
            yield "    char unused;"

    def read_cells(self) -> list[str]:
        lines = [line for name in self.readings for line in self.read_cell(name)]
        if self.dated:
            refusal = self._return([float("nan")] * len(self.ensemble.base), "an unreadable date")
            lines.append(f"    if (isinf({') || isinf('.join(self.dated)})) {{ {refusal} }}")
        return lines or ["    (void)x;"]

    def read_cell(self, name: str) -> Iterator[str]:
        cell, given, variable = self.readings[name], f"x->{self.variables[name]}", self._cell(name)
        if cell.date:
            given = f"MT_OWN(date)(x->{self.variables[cell.date]}, '{cell.part[0]}')"
        elif cell.field.holds_text:
            known = (
                f"{{{_string(form)}, {how}, {self.codes[name, category]}}}"
                for how, forms in [(_EXACT, cell.as_written()), (_LOWERED, cell.folded())]
                for form, category in forms.items()
            )
            yield _spellings(f"{variable}texts", known, "    ")
            function = "or_missing" if cell.minds_missing else "code"
            given = f"MT_OWN({function})({given}, {variable}texts)"
        elif markers := [f"{given} == {number(marker)}" for marker in cell.missing_numbers]:
            given = f"{' || '.join(markers)} ? NAN : {given}"
        yield f"    const double {variable} = {given};"


class _TestEntries(TablesOnly):
    """Writes predicates as values of `struct test`, and collects the codes that they list."""

    def __init__(self, writer: CWriter) -> None:
        self.columns = {name: column for column, name in enumerate(writer.readings)}
        self.codes = writer.codes
        self.listed = ["0"]

    def interval(self, test: Interval) -> str:
        return self._entry(test, f"{number(test.low)}, {number(test.high)}, 0, 0, 0")

    def in_set(self, test: InSet) -> str:
        start = len(self.listed)
        self.listed += [number(self.codes.get((test.feature, v), v)) for v in test.values]
        return self._entry(test, f"0, 0, {start}, {len(self.listed)}, {not test.negated:d}")

    def _entry(self, test: Interval | InSet, rest: str) -> str:
        return f"{{{self.columns[test.feature]}, {bool(test.missing):d}, {rest}}}"


def array(declaration: str, items: Iterable[str], per_line: int, indent: str = "") -> str:
    lines = [f"static const {declaration} = {{", *filled(items, per_line), "};"]
    return indent + f"\n{indent}".join(lines)


def _spellings(name: str, entries: Iterable[str], indent: str = "") -> str:
    return array(f"struct MT_OWN(spelling) {name}[]", [*entries, "{NULL, 0, 0}"], 5, indent)


def number(value: Any) -> str:
    return repr(float(value)).replace("inf", "INFINITY").replace("nan", "NAN")


def _vector(values: Sequence[float]) -> str:
    return "{" + ", ".join(map(number, values)) + "}"


def comment_on(text: str) -> str:
    """The text must not open or end a comment."""
    return "/* " + _string(text)[1:-1].replace("/", "\\057") + " */"


def _string(value: Any) -> str:
    """Text as UTF-8. Octal escapes have a fixed length, and without `??` there is no trigraph."""
    spelled = (
        chr(byte) if 32 <= byte < 127 and byte not in b'"\\?' else f"\\{byte:03o}"
        for byte in whole_text(str(value), "C").encode()
    )
    return f'"{"".join(spelled)}"'
