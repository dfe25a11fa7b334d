"""A model of a table as one SQL expression.

Parsers allow only a few nested CASEs. So each node's most deeply nested branch comes last and
goes on in the same CASE, as further WHENs. The nesting is then the tree's Strahler number, which
is at most log2 of its leaves however deep it is.
"""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import cache
from typing import NamedTuple

from ..core.errors import InputError
from ..tree.ensemble import TreeEnsemble
from ..tree.member import Member
from ..tree.rules import RuleList
from ..tree.tree import Tree
from .shapes import answer
from .sql_dialect import Dialect, double, number

_MOST_TERMS = 900  # SQLite refuses an expression that is 1,000 operators deep.
_MOST_NESTING = 6  # Old SQLite's parser has room for about 15 CASEs, less what surrounds them.
_MOST_ANDS = 100

# Each link, as a function from the expressions of the totals to those of the scores.
_LINKS: dict[str, Callable[[list[str], int], list[str]]] = {
    "mean": lambda totals, n_members: [f"{total} / {n_members}" for total in totals],
    "shares": lambda totals, _: [f"{total} / ({' + '.join(totals)})" for total in totals],
}


class SqlWriter:
    """Writes a CASE for each member and class, adds them up, and picks the largest score."""

    def __init__(self, ensemble: TreeEnsemble) -> None:
        self.ensemble, self.dialect = ensemble, Dialect(ensemble.schema)
        self.number = cache(number)

    def source(self, title: str) -> str:
        return f"/* {title} Use it as: SELECT ... FROM your_table */\n{self.prediction()}\n"

    def prediction(self) -> str:
        ensemble = self.ensemble
        n_members, width = len(ensemble.members), len(ensemble.base)
        if n_members == 1:
            return self._only_member(ensemble.members[0])
        if max(n_members, width) > _MOST_TERMS:
            raise InputError(
                f"SQL can hold an ensemble of at most {_MOST_TERMS} members and classes"
            )
        link = _LINKS[ensemble.link.name]
        if not ensemble.classes:
            return link([f"({self._total(0)}\n)"], n_members)[0]
        totals = ",\n".join(f"{self._total(at)} AS t{at}" for at in range(width))
        linked = link([f"t{at}" for at in range(width)], n_members)
        scores = ", ".join(f"{score} AS p{at}" for at, score in enumerate(linked))
        parts = f"{scores} FROM (SELECT\n{totals}\nLIMIT 1) AS totals"
        return using(self._best_class(ensemble.classes), parts)

    def _only_member(self, member: Member) -> str:
        """With one member, each leaf's prediction is known in advance."""
        ensemble = self.ensemble
        literal = self.dialect.literal if ensemble.classes else self.number
        cases = Cases(self.dialect, lambda leaf: literal(answer(ensemble, member.values[leaf])))
        expression = text(member.accept(cases))
        return expression if ensemble.classes else double(expression)

    def _total(self, at: int) -> str:
        """One entry of the base plus that of each member's leaf, added in the model's order."""

        def term(member: Member) -> str:
            values = member.values
            return text(member.accept(Cases(self.dialect, lambda n: self.number(values[n][at]))))

        base = double(self.number(self.ensemble.base[at]))
        return "\n+ ".join([base, *map(term, self.ensemble.members)])

    def _best_class(self, classes: Sequence[object]) -> str:
        """The class with the largest of the scores p0, p1... The first wins a tie."""
        places = range(len(classes))
        wins = [_all_of(f"p{at} >= p{later}" for later in places[at + 1 :]) for at in places]
        labels = [Choice(self.dialect.literal(label)) for label in classes]
        return text(_choose(list(zip(wins, labels))))


class Choice(NamedTuple):
    """A value, or branches of which the first whose condition holds is taken."""

    value: str = ""
    branches: Sequence[tuple[str, Choice]] = ()
    nesting: int = 0


class Cases:
    """Turns a member into a Choice. `value` gives the expression at each leaf."""

    def __init__(self, dialect: Dialect, value: Callable[[int], str]) -> None:
        self.condition, self.value = dialect.condition, value

    def tree(self, tree: Tree) -> Choice:
        return self.subtrees(tree)[0]

    def rule_list(self, rules: RuleList) -> Choice:
        conditions = (_all_of(map(self.condition, rules.path(rule))) for rule in rules.leaves)
        return _choose(list(zip(conditions, map(Choice, map(self.value, rules.leaves)))))

    def subtrees(self, tree: Tree) -> list[Choice]:
        """The choice that is left to make at each node."""
        choices = [Choice()] * len(tree)
        for node in reversed(range(len(tree))):
            below = [choices[child] for child in tree.children[node]]
            choices[node] = self.split(tree, node, below) if below else Choice(self.value(node))
        return choices

    def split(self, tree: Tree, node: int, below: list[Choice]) -> Choice:
        conditions = [self.condition(tree.predicates[child]) for child in tree.children[node]]
        # Exactly one branch holds, so their order is free.
        return _choose(sorted(zip(conditions, below), key=lambda branch: branch[1].nesting))


def _choose(branches: list[tuple[str, Choice]]) -> Choice:
    """A choice among branches, less those at the end that give the same value as the last."""
    last = branches[-1][1]
    while len(branches) > 1 and last.value and branches[-2][1].value == last.value:
        del branches[-2]
    if len(branches) == 1:
        return last
    return Choice("", branches, max(last.nesting, branches[-2][1].nesting + 1))


def text(choice: Choice, indent: str = "") -> str:
    if choice.value:
        return choice.value
    return "\n".join(["CASE", *_whens(choice, [], indent + "  "), indent + "END"])


def _whens(choice: Choice, given: list[str], indent: str) -> Iterator[str]:
    """The clauses for the rows that pass the `given` conditions."""
    while choice.branches:
        *others, (_, choice) = choice.branches
        for condition, branch in others:
            if branch.nesting < _MOST_NESTING:
                yield f"{indent}WHEN {_all_of([*given, condition])} THEN {text(branch, indent)}"
            else:
                yield from _whens(branch, [*given, condition], indent)
    yield f"{indent}{f'WHEN {_all_of(given)} THEN' if given else 'ELSE'} {choice.value}"


def _all_of(conditions: Iterable[str]) -> str:
    terms = list(conditions)
    while len(terms) > _MOST_ANDS:
        groups = (terms[at : at + _MOST_ANDS] for at in range(0, len(terms), _MOST_ANDS))
        terms = [f"({' AND '.join(group)})" for group in groups]
    return " AND ".join(terms)


def using(expression: str, columns: str) -> str:
    """An expression with named parts. LIMIT keeps a database from working out each at every use."""
    return f"(SELECT {expression} FROM (SELECT\n{columns}\nLIMIT 1) AS parts)"
