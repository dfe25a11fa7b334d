"""A model of a table as one SQL expression.

Parsers allow only a few nested CASEs. So each node's most deeply nested branch comes last and
goes on in the same CASE, as further WHENs. The nesting is then the tree's Strahler number, which
is at most log2 of its leaves however deep it is.
"""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import cache
from typing import Any, NamedTuple

from ..core.errors import InputError
from ..tree.bagging import confidence_vote
from ..tree.ensemble import TreeEnsemble
from ..tree.member import Member
from ..tree.regularized import RegularizedTree
from ..tree.target import NodeStats
from ..tree.tree import Tree
from .sql_values import Values, double, number

MAX_TERMS = 900  # members or classes: SQLite refuses an expression 1,000 operators deep
MAX_BLENDED_DEPTH = 200  # each level needs its own copy of the tree

_MOST_NESTING = 6  # old SQLite's parser has room for about 15, less what surrounds them
_MOST_ANDS = 100


class Choice(NamedTuple):
    """A value, or branches of which the first whose condition holds is taken."""

    value: str = ""
    branches: Sequence[tuple[str, Choice]] = ()
    nesting: int = 0


def to_sql(ensemble: TreeEnsemble, title: str) -> str:
    members, classes = ensemble.members, ensemble.classes
    if len(members) > 1 and max(len(members), len(classes or ())) > MAX_TERMS:
        raise InputError(f"SQL can hold an ensemble of at most {MAX_TERMS} members and classes")
    writer = _Writer(ensemble)
    if isinstance(ensemble, RegularizedTree):
        expression = writer.blended(ensemble)
    elif len(members) > 1:
        expression = writer.vote() if classes else f"({writer.total(0)}\n) / {len(members)}"
    else:
        literal = writer.values.literal if classes else number
        expression = _text(writer.choice(members[0], lambda s: literal(ensemble.decide(s.value))))
        expression = expression if classes else double(expression)
    return f"/* {title} Use it as: SELECT ... FROM your_table */\n{expression}\n"


class _Writer:
    def __init__(self, ensemble: TreeEnsemble) -> None:
        self.ensemble, self.values = ensemble, Values(ensemble.schema)
        self.number = cache(number)

    def choice(self, member: Member, answer: Callable[[NodeStats], str]) -> Choice:
        if isinstance(member, Tree):
            return self._subtrees(member, lambda leaf: answer(member.stats[leaf]))[0]
        branches = []
        for rule in member.leaves:
            premises: Any = member.path(rule)
            condition = _all_of(map(self.values.condition, premises))
            branches.append((condition, Choice(answer(member.stats[rule]))))
        return _choose(branches)

    def total(self, position: int) -> str:
        """The sum of what each member's ballot gives one class, added in the model's order."""

        @cache
        def amount(summary: NodeStats) -> str:
            return self.number(
                (
                    summary.value
                    if self.ensemble.link.name == "mean"
                    else confidence_vote(summary.value)
                )[position]
            )

        terms = [_text(self.choice(member, amount)) for member in self.ensemble.members]
        return "\n+ ".join([double("0"), *terms])

    def vote(self) -> str:
        classes = self.ensemble.classes or ()
        places = range(len(classes))
        totals = ",\n".join(f"{self.total(at)} AS t{at}" for at in places)
        divisor = str(len(self.ensemble.members))
        if self.ensemble.link.name == "shares":
            divisor = f"({' + '.join(f't{at}' for at in places)})"
        shares = ", ".join(f"t{at} / {divisor} AS p{at}" for at in places)
        wins = [_all_of(f"p{at} >= p{later}" for later in places[at + 1 :]) for at in places]
        labels = [Choice(self.values.literal(label)) for label in classes]
        winner = _text(Choice(branches=list(zip(wins, labels))) if labels[1:] else labels[0])
        return _using(winner, f"{shares} FROM (SELECT\n{totals}\nLIMIT 1) AS totals")

    def blended(self, blend: RegularizedTree) -> str:
        """`o3` is the value that a row would reach by turning the other way at depth 3."""
        (tree,) = self.ensemble.members
        assert isinstance(tree, Tree)
        deepest = max(tree.depths)
        if deepest > MAX_BLENDED_DEPTH:
            raise InputError(
                f"SQL can hold a regularized tree of at most {MAX_BLENDED_DEPTH} levels"
            )
        subtrees = self._subtrees(tree, lambda leaf: self.number(tree.stats[leaf].value[0]))
        depth = _text(self._subtrees(tree, lambda leaf: str(tree.depths[leaf]))[0])
        columns = [f"{double(_text(subtrees[0]))} AS own", f"{depth} AS levels"]
        weights, sums = [1.0], [1.0]
        for _ in range(min(blend.max_height, deepest)):
            weights.append(weights[-1] * blend.regularization)
            sums.append(sums[-1] + weights[-1])
        terms = ["own"]
        for level in reversed(range(deepest)):
            columns.append(f"{double(_text(self._turned(tree, subtrees, level)))} AS o{level}")
            weight = self._lookup(f"levels - {level}", weights[1 : deepest - level + 1], 1, 0.0)
            terms.append(f"o{level} * {weight}")
        total = "\n+ ".join(terms)
        return _using(
            f"({total})\n/ {self._lookup('levels', sums, 0, sums[-1])}", ",\n".join(columns)
        )

    def _turned(self, tree: Tree, subtrees: list[Choice], level: int) -> Choice:
        """The tree with the branches of its nodes at one level swapped, and 0 above that."""
        choices: dict[int, Choice] = {}
        for node in reversed([n for n, depth in enumerate(tree.depths) if depth <= level]):
            children = tree.children[node]
            swapped = tree.depths[node] == level
            below = (
                [subtrees[c] for c in children[::-1]] if swapped else [choices[c] for c in children]
            )
            choices[node] = self._split(tree, node, below) if children else Choice("0")
        return choices[0]

    def _lookup(self, key: str, values: Sequence[float], first: int, otherwise: float) -> str:
        cases = " ".join(f"WHEN {at} THEN {self.number(v)}" for at, v in enumerate(values, first))
        rest = self.number(otherwise)
        return f"CASE {key} {cases} ELSE {rest} END" if cases else rest

    def _subtrees(self, tree: Tree, answer: Callable[[int], str]) -> list[Choice]:
        choices = [Choice()] * len(tree)
        for node in reversed(range(len(tree))):
            below = [choices[child] for child in tree.children[node]]
            choices[node] = self._split(tree, node, below) if below else Choice(answer(node))
        return choices

    def _split(self, tree: Tree, node: int, below: list[Choice]) -> Choice:
        conditions = [self.values.condition(tree.predicates[c]) for c in tree.children[node]]
        # Exactly one branch holds, so their order is free.
        return _choose(sorted(zip(conditions, below), key=lambda branch: branch[1].nesting))


def _choose(branches: list[tuple[str, Choice]]) -> Choice:
    last = branches[-1][1]
    while len(branches) > 1 and last.value and branches[-2][1].value == last.value:
        del branches[-2]
    if len(branches) == 1:
        return last
    return Choice("", branches, max(last.nesting, branches[-2][1].nesting + 1))


def _text(choice: Choice, indent: str = "") -> str:
    if choice.value:
        return choice.value
    return "\n".join(["CASE", *_whens(choice, [], indent + "  "), indent + "END"])


def _whens(choice: Choice, given: list[str], indent: str) -> Iterator[str]:
    """The clauses for the rows that pass the `given` conditions."""
    while choice.branches:
        *others, (_, choice) = choice.branches
        for condition, branch in others:
            if branch.nesting < _MOST_NESTING:
                yield f"{indent}WHEN {_all_of([*given, condition])} THEN {_text(branch, indent)}"
            else:
                yield from _whens(branch, [*given, condition], indent)
    yield f"{indent}{f'WHEN {_all_of(given)} THEN' if given else 'ELSE'} {choice.value}"


def _all_of(conditions: Iterable[str]) -> str:
    terms = list(conditions)
    while len(terms) > _MOST_ANDS:
        groups = (terms[at : at + _MOST_ANDS] for at in range(0, len(terms), _MOST_ANDS))
        terms = [f"({' AND '.join(group)})" for group in groups]
    return " AND ".join(terms)


def _using(expression: str, columns: str) -> str:
    """An expression with named parts. LIMIT keeps a database from working out each at every use."""
    return f"(SELECT {expression} FROM (SELECT\n{columns}\nLIMIT 1) AS parts)"
