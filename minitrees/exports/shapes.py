"""The two shapes of exported Python and C: `if` statements, or tables that a loop walks."""

from __future__ import annotations

import math
import re
import unicodedata
from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from functools import partial
from typing import Any, NamedTuple

from ..core.errors import InputError
from ..core.text import counted, short_repr
from ..io.storage import Numbering
from ..tree.ensemble import TreeEnsemble
from ..tree.member import Member
from ..tree.predicates import Interval
from ..tree.regularized import RegularizedTree
from ..tree.tree import Tree

# Past these, `if` statements are no pleasure to read, and Python soon refuses them.
MOST_READABLE = 400  # nodes or rules
DEEPEST_READABLE = 20


def is_readable(ensemble: TreeEnsemble) -> bool:
    member, *others = ensemble.members
    if others or isinstance(ensemble, RegularizedTree) or len(member.stats) > MOST_READABLE:
        return False
    return not isinstance(member, Tree) or max(member.depths) <= DEEPEST_READABLE


def bounds_of(test: Interval) -> list[tuple[str, float]]:
    """An interval's finite ends, each with the comparison that a value must pass."""
    return [(sign, end) for sign, end in [(">", test.low), ("<=", test.high)] if math.isfinite(end)]


class Syntax(NamedTuple):
    """How a language writes the parts of an `if` statement."""

    first: str
    next: str
    last: str
    end: str
    answer: str
    conjunction: Callable[[Iterable[Any]], str]
    literal: Callable[[Any], str]


def if_statements(ensemble: TreeEnsemble, syntax: Syntax) -> Iterator[str]:
    """The lines of a function's body, for an ensemble that `is_readable`."""
    (member,) = ensemble.members

    def answer(outcome: int, indent: str) -> str:
        summary = member.stats[outcome]
        name = "leaf" if isinstance(member, Tree) else "rule"
        remark = f"{name} {outcome + 1}, {counted(summary.size, 'case')}"
        return indent + syntax.answer.format(syntax.literal(ensemble.decide(summary.value)), remark)

    def subtree(tree: Tree, node: int, indent: str) -> Iterator[str]:
        children = tree.children[node]
        for child in children:
            if child == children[-1]:
                yield indent + syntax.last
            else:
                form = syntax.first if child == children[0] else syntax.next
                yield indent + form.format(syntax.conjunction([tree.predicates[child]]))
            yield from subtree(tree, child, indent + "    ")
        if not children:
            yield answer(node, indent)
        elif syntax.end:
            yield indent + syntax.end

    if isinstance(member, Tree):
        yield from subtree(member, 0, "    ")
        return
    for rule in member.leaves[:-1]:
        yield "    " + syntax.first.format(syntax.conjunction(member.path(rule)))
        yield answer(rule, "        ")
        if syntax.end:
            yield "    " + syntax.end
    yield answer(member.leaves[-1], "    ")


class Tables:
    """All members as one list of nodes: (a test's number, where to go if it holds, and if not).

    A place is a node's number or, if negative, the complement (~) of an outcome's number. An
    outcome is one member's prediction, or an ensemble member's ballot with an amount per class.
    """

    def __init__(self, ensemble: TreeEnsemble) -> None:
        self.tests, self.outcomes = Numbering(), Numbering()
        self.nodes: list[tuple[int, int, int]] = []
        self._ensemble = ensemble
        self._places: dict[tuple[float, ...], int] = {}
        self.roots = [
            member.linked(partial(self._outcome, member), self._node)[0]
            for member in ensemble.members
        ]

    def _node(self, test: Any, yes: int, no: int) -> int:
        self.nodes.append((self.tests[test], yes, no))
        return len(self.nodes) - 1

    def _outcome(self, member: Member, outcome: int) -> int:
        ensemble, summary = self._ensemble, member.stats[outcome]
        if summary.value not in self._places:
            if len(ensemble.members) == 1 or not ensemble.classes:
                meaning = ensemble.decide(summary.value)
            else:
                meaning = member.values[outcome]
            self._places[summary.value] = ~self.outcomes[meaning]
        return self._places[summary.value]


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


def are_words(categories: Sequence[Any]) -> bool:
    """Whether SQL and C can match these in any letter case: ASCII texts that then still differ."""
    texts = [text for text in categories if isinstance(text, str) and text.isascii()]
    lowered = {text.lower() for text in texts if text == text.strip()}
    return len(lowered) == len(categories) and any(map(str.islower, lowered))
