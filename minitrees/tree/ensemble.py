"""A fitted model as the rest of the package sees it: members, and how their answers combine."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from functools import cached_property, partial
from itertools import islice, repeat
from typing import Any

from ..core import bits
from ..data.one_case import case_reader
from ..data.schema import Schema
from ..data.series import Data, SeriesSet
from . import router
from .blend import Blend
from .member import Member
from .predicates import simplified
from .router import Row, Step, follow, rows_of
from .rules import Rule, RuleList, Rules, laplace
from .target import NodeStats
from .tree import Tree

Ballot = Sequence[tuple[int, float]]  # (class, amount) pairs; for regression, ((0, value),)

_ROWS_AT_ONCE = 8192  # enough to keep a tree in the processor's cache, and little memory


class TreeEnsemble:
    """One tree, one list of rules, or many. `classes` is None for regression.

    Each member casts the ballot of the outcome that a case reaches, and ballots are added in
    order. With `voting="mean"` a ballot is the outcome's class shares or value, and the sum is
    divided by the number of members. With "confidence" it is the largest share alone, and the
    sum is divided by its total. The largest result wins, and the first class wins a tie.

    Methods that take data expect it to conform to the schema.
    """

    def __init__(
        self,
        schema: Schema,
        classes: list[Any] | None,
        members: Sequence[Member],
        voting: str = "mean",
        blend: Blend | None = None,
    ) -> None:
        self.schema = schema
        self.classes = classes
        self.members = members
        self.voting = voting
        self.blend = blend  # only for one binary regression tree

    def __reduce__(self) -> tuple[Any, ...]:
        # The router's steps are nested too deeply to pickle, and are quickly rebuilt.
        return TreeEnsemble, (self.schema, self.classes, self.members, self.voting, self.blend)

    def alone(self, number: int) -> TreeEnsemble:
        """One member as a model of its own."""
        if len(self.members) == 1:
            return self
        return TreeEnsemble(self.schema, self.classes, [self.members[number]])

    def decide(self, scores: Sequence[float]) -> Any:
        """The class or number that these scores, or a summary's value, stand for."""
        return scores[0] if self.classes is None else self.classes[scores.index(max(scores))]

    def ballot(self, summary: NodeStats) -> Ballot:
        if self.voting == "confidence":
            return [(summary.winner, max(summary.value))]
        return [(index, share) for index, share in enumerate(summary.value) if share]

    def routes(self, data: Data) -> list[list[int]]:
        """For each member, the outcome of each case."""
        routes: list[list[int]] = [[] for _ in self.members]
        for batch in self._route_in_batches(data):
            for route, outcomes in zip(routes, batch):
                route += outcomes
        return routes

    def scores(self, data: Data) -> list[list[float]]:
        """For each case, the probability of each class, or [value]."""
        if self.blend and not isinstance(data, SeriesSet):
            return [[self._blended(row)] for row in rows_of(data, self.features)]
        batches = self._route_in_batches(data)
        return [scores for batch in batches for scores in self.scores_routed(batch)]

    def scores_routed(self, routes: list[list[int]]) -> list[list[float]]:
        """The scores that follow from `routes`, leaving aside any blend."""
        totals = [[0.0] * self._width for _ in routes[0]]
        for ballots, outcomes in zip(self._ballots, routes):
            for total, outcome in zip(totals, outcomes):
                for index, amount in ballots[outcome]:
                    total[index] += amount
        return list(map(self._divided, totals))

    def predict(self, data: Data) -> list[Any]:
        if len(self.members) == 1 and not self.blend:
            return list(map(self._decisions.__getitem__, self.routes(data)[0]))
        return list(map(self.decide, self.scores(data)))

    @cached_property
    def predict_row(self) -> Callable[[Any], Any]:
        """`predict` for one row of a table, with every look-up done in advance."""
        read, starts = self._row_reader(), [steps[0] for steps in self._steps]
        if self.blend:
            return lambda case: self._blended(read(case))
        if len(starts) == 1:
            decisions = self._decisions
            return lambda case: decisions[follow(starts, (read(case),))[0]]

        def vote(case: Any) -> Any:
            totals = [0.0] * self._width
            for ballots, outcome in zip(self._ballots, follow(starts, repeat(read(case)))):
                for index, amount in ballots[outcome]:
                    totals[index] += amount
            return self.decide(self._divided(totals))

        return vote

    def neighbours(self, data: Data, blend: Blend) -> Iterator[list[int]]:
        """For each row, its own leaf and then the leaves that are blended with it."""
        assert not isinstance(data, SeriesSet)
        return (self._neighbours(row, blend) for row in rows_of(data, self.features))

    def rule(self, member: Member, outcome: int) -> Rule:
        summary = member.stats[outcome]
        accuracy = None
        if self.classes is not None:
            accuracy = max(summary.value)
            if not isinstance(member, RuleList):
                accuracy = laplace(accuracy * summary.size, summary.size)
        premises = simplified(member.path(outcome))
        return Rule(premises, self.decide(summary.value), summary.size, accuracy)

    def rules(self) -> Rules:
        """Every member's rules in turn. A leaf that no training case reached gives none."""
        return Rules(
            self.rule(member, outcome)
            for member in self.members
            for outcome in member.leaves
            if member.stats[outcome].size or isinstance(member, RuleList)
        )

    @cached_property
    def features(self) -> set[str]:
        """The columns or channels that any member reads."""
        return {
            name for member in self.members for test in member.tests() for name in test.features
        }

    @cached_property
    def _width(self) -> int:
        return len(self.classes or [None])

    @cached_property
    def _steps(self) -> list[list[Step]]:
        position = {field.name: index for index, field in enumerate(self.schema.fields)}
        return [
            member.linked(router.end, partial(router.test, position)) for member in self.members
        ]

    @cached_property
    def _ballots(self) -> list[dict[int, Ballot]]:
        shared: dict[tuple[float, ...], Ballot] = {}  # most leaves of a forest are pure

        def ballot(summary: NodeStats) -> Ballot:
            if summary.value not in shared:
                shared[summary.value] = self.ballot(summary)
            return shared[summary.value]

        return [{o: ballot(member.stats[o]) for o in member.leaves} for member in self.members]

    @cached_property
    def _decisions(self) -> list[Any]:
        return [self.decide(summary.value) for summary in self.members[0].stats]

    def _divided(self, totals: list[float]) -> list[float]:
        divisor = float(len(self.members))
        if self.voting == "confidence":
            divisor = 0.0
            for total in totals:  # not `sum`, whose rounding depends on Python's version
                divisor += total
        return [total / divisor for total in totals]

    def _route_in_batches(self, data: Data) -> Iterator[list[list[int]]]:
        if isinstance(data, SeriesSet):
            yield [_route_by_masks(member, data) for member in self.members]
            return
        all_rows = rows_of(data, self.features)
        while rows := list(islice(all_rows, _ROWS_AT_ONCE)):
            yield [follow(repeat(steps[0]), rows) for steps in self._steps]

    def _row_reader(self) -> Callable[[Any], Row]:
        read = case_reader(self.schema)
        categorical = [i for i, field in enumerate(self.schema.fields) if field.kind != "numeric"]

        def read_and_wrap(case: Any) -> Row:
            row = list(read(case))
            for index in categorical:
                row[index] = {row[index]}
            return row

        return read_and_wrap if categorical else read

    def _neighbours(self, row: Row, blend: Blend) -> list[int]:
        tree, steps = self.members[0], self._steps[0]
        assert isinstance(tree, Tree)

        def descend(nodes: list[int]) -> list[int]:
            return follow(map(steps.__getitem__, nodes), repeat(row))

        return blend.neighbours(tree, descend([0])[0], descend)

    def _blended(self, row: Row) -> float:
        assert self.blend
        values = self._decisions
        return self.blend.mix([values[leaf] for leaf in self._neighbours(row, self.blend)])


def _route_by_masks(member: Member, data: SeriesSet) -> list[int]:
    route = [0] * len(data)
    for outcome, cases in member.masks(data, bits.full_mask(len(data))):
        for case in bits.members(cases):
            route[case] = outcome
    return route
