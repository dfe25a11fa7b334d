"""What the writers share: the two shapes of exported Python and C, and the reading of cells.

A small model becomes `if` statements, which people can read. Any other becomes tables that a
loop walks, which a compiler accepts at any size.
"""

from __future__ import annotations

import math
import re
import unicodedata
from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from functools import partial
from itertools import product
from typing import Any, NamedTuple, NoReturn

from ..core.errors import InputError
from ..core.text import short_repr
from ..data.columns import OTHERS, Category, Field
from ..data.matching import category_table, fold, missing_cells, spellings
from ..models.abridged import abridged, named_in
from ..tree.ensemble import TreeEnsemble
from ..tree.member import Member
from ..tree.predicates import Interval, Predicate, PredicateVisitor
from ..tree.rules import RuleList
from ..tree.tree import Tree

# Past these sizes, `if` statements are no pleasure to read, and Python soon refuses them.
_MOST_NODES = 400
_MOST_LEVELS = 20

_INDENT = "    "
_MOST_MIXED = 4  # A text with more letters beyond ASCII is listed only in the usual cases.


def is_small(ensemble: TreeEnsemble) -> bool:
    """Whether the model is one tree or rule list that fits in `if` statements."""
    member, *others = ensemble.members
    if others or len(member.stats) > _MOST_NODES:
        return False
    return all(len(member.lineage(leaf)) - 1 <= _MOST_LEVELS for leaf in member.leaves)


class TablesOnly:
    """A visitor of predicates that has no way to write a temporal formula."""

    def formula(self, test: Any) -> NoReturn:
        raise InputError(f"the formula {test} can be exported only as python or c")


class Syntax(NamedTuple):
    """How a language spells an `if` statement. The first two are format strings."""

    if_: str
    elif_: str
    else_: str
    end: str
    and_: str
    or_: str


class IfStatements:
    """Writes a model's only member as the lines of a function's body.

    `visitor` turns a predicate into the conditions of which one must be true, and `finish` writes
    the statement that returns a leaf's scores, with a comment.
    """

    def __init__(
        self,
        ensemble: TreeEnsemble,
        syntax: Syntax,
        visitor: PredicateVisitor[list[str]],
        finish: Callable[[list[float], str], str],
    ) -> None:
        self.ensemble, self.syntax = ensemble, syntax
        self.visitor, self.finish = visitor, finish

    def lines(self) -> list[str]:
        return [_INDENT + line for line in self.ensemble.members[0].accept(self)]

    def tree(self, tree: Tree) -> list[str]:
        blocks: dict[int, list[str]] = {}
        for node in reversed(range(len(tree))):  # Children come before their parent.
            children = tree.children[node]
            lines = []
            for child in children:
                form = self.syntax.if_ if child == children[0] else self.syntax.elif_
                if child == children[-1]:
                    lines.append(self.syntax.else_)
                else:
                    lines.append(form.format(self._condition([tree.predicates[child]])))
                lines += [_INDENT + line for line in blocks.pop(child)]
            blocks[node] = self._closed(lines) if children else [self._return(tree, node)]
        return blocks[0]

    def rule_list(self, rules: RuleList) -> list[str]:
        *conditional, default = rules.leaves
        lines = []
        for rule in conditional:
            opening = self.syntax.if_.format(self._condition(rules.path(rule)))
            lines += self._closed([opening, _INDENT + self._return(rules, rule)])
        return [*lines, self._return(rules, default)]

    def _closed(self, lines: list[str]) -> list[str]:
        return [*lines, self.syntax.end] if self.syntax.end else lines

    def _condition(self, premises: Sequence[Predicate]) -> str:
        terms = []
        for premise in premises:
            alternatives = premise.accept(self.visitor)
            either = self.syntax.or_.join(alternatives)
            terms.append(f"({either})" if len(alternatives) > 1 and len(premises) > 1 else either)
        return self.syntax.and_.join(terms)

    def _return(self, member: Member, leaf: int) -> str:
        scores = self.ensemble.leaf_scores(member, leaf)
        size = self.ensemble.wording.size(member.stats[leaf])
        comment = f"{member.leaf_noun} {leaf + 1}, {size}"
        if self.ensemble.classes:
            comment = f"{self.ensemble.decide(scores)!r}: {comment}"
        return self.finish(scores, comment)


class Tables:
    """All members as one list of nodes: a test's number, where to go if it holds, and if not.

    A place to go is a node's number or, if it is negative, the complement (~) of a leaf's number.
    Each distinct test and each distinct vector of leaf values is listed once.
    """

    def __init__(self, ensemble: TreeEnsemble) -> None:
        self.tests: dict[Predicate, int] = {}
        self.leaves: dict[Sequence[float], int] = {}
        self.nodes: list[tuple[int, int, int]] = []
        self.roots = [
            member.linked(partial(self._leaf, member.values), self._node)[0]
            for member in ensemble.members
        ]

    def _node(self, test: Predicate, yes: int, no: int) -> int:
        self.nodes.append((self.tests.setdefault(test, len(self.tests)), yes, no))
        return len(self.nodes) - 1

    def _leaf(self, values: Sequence[Sequence[float]], leaf: int) -> int:
        return ~self.leaves.setdefault(values[leaf], len(self.leaves))


def bounds_of(test: Interval) -> list[tuple[str, float]]:
    """An interval's finite ends, each with the comparison that a value must pass."""
    return [(sign, end) for sign, end in [(">", test.low), ("<=", test.high)] if math.isfinite(end)]


def identifiers(names: Iterable[str], reserved: Collection[str]) -> dict[str, str]:
    """A different plain variable name for each feature, as near to its own as is safe."""
    chosen, taken = {}, set(reserved)
    copies: dict[str, int] = {}
    for name in names:
        letters = unicodedata.normalize("NFKD", name).encode("ascii", "ignore").decode()
        stem = "_".join(re.findall("[a-z0-9]+", letters.lower()))[:40]
        stem = stem if stem[:1].isalpha() else f"x{stem}"
        variable = stem
        while variable in taken:
            copies[stem] = copies.get(stem, 1) + 1
            variable = f"{stem}_{copies[stem]}"
        chosen[name] = variable
        taken.add(variable)
    return chosen


def whole_text(text: str, language: str) -> str:
    """Refuse what a string of C or SQL cannot hold: a NUL, or half of a UTF-16 pair."""
    if re.search("[\0\ud800-\udfff]", text):
        raise InputError(f"{short_repr(text)} has a character that {language} cannot hold")
    return text


def filled(items: Iterable[str], per_line: int, separator: str = ", ") -> Iterator[str]:
    """Items on indented lines, each of which ends in the separator."""
    listed = list(items)
    for start in range(0, len(listed), per_line):
        yield "    " + separator.join(listed[start : start + per_line]) + separator.rstrip()


class Reading:
    """How to read one column, as data/matching.py does: as written, then folded, then as missing.

    SQL and C can be trusted to lower only the letters of ASCII. So a category that has other
    letters is listed with each of them in either case.
    """

    def __init__(self, field: Field, missing: frozenset[Any], minds_missing: bool) -> None:
        self.name, self.field = field.name, field
        self.date: str = getattr(field.name, "column", "")  # the column that it is a part of
        self.part: str = getattr(field.name, "part", "")
        self.categories = [category for category in field.categories if category not in OTHERS]
        self.table = category_table(self.categories, field.exact)
        self.minds_missing = minds_missing  # whether a test tells it from an unknown category
        self.missing_numbers = sorted(
            cell for cell in missing.difference(self.categories) if not isinstance(cell, str)
        )

    def as_written(self) -> dict[str, Category]:
        """The categories that folding would not find."""
        found = {} if self.field.exact else self.table
        return {str(c): c for c in self.categories if found.get(fold(c)) != c}

    def folded(self) -> dict[str, Category]:
        """The category that each text means, once it is trimmed and lowered."""
        return {
            form: category
            for category in ([] if self.field.exact else self.categories)
            for spelling in (*spellings(category), str(category).strip(" \t\r\n"))
            if self.table.get(spelling.lower()) == category
            for form in _in_any_case(spelling)
        }


def readings(ensemble: TreeEnsemble) -> list[Reading]:
    """One for each column that the model's tests use."""
    used = tuple(field for field in ensemble.schema.fields if field.name in ensemble.features)
    schema = abridged(ensemble.schema._replace(fields=used), named_in(ensemble))
    missing = missing_cells(schema.missing)
    has_categories = not schema.series and any(field.categories for field in used)
    tests: Any = Tables(ensemble).tests if has_categories else ()
    minding = {test.feature for test in tests if None in getattr(test, "cells", ())}
    return [Reading(f, missing, schema.series or f.name in minding) for f in schema.fields]


def missing_words(ensemble: TreeEnsemble) -> list[str]:
    return sorted(cell for cell in missing_cells(ensemble.schema.missing) if isinstance(cell, str))


def _in_any_case(text: str) -> list[str]:
    """What lowering only the ASCII letters can make of this text, in whatever case it comes."""
    cases = [[c] if c.isascii() else list(dict.fromkeys([c, c.upper()])) for c in text]
    forms = [text, text.upper(), text.title(), text.capitalize()]
    if sum(len(both) > 1 for both in cases) <= _MOST_MIXED:
        forms = list(map("".join, product(*cases)))
    alike = (form for form in forms if form.lower() == text.lower())  # "ß" is not "SS"
    return ["".join(c.lower() if c.isascii() else c for c in form) for form in alike]
