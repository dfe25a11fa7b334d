"""The one model that every learner of trees or rules produces."""

from __future__ import annotations

import math
from collections.abc import Callable, Iterator, Sequence
from copy import copy
from functools import cached_property, partial
from itertools import islice, repeat
from operator import add
from typing import Any

from ..core.parts import has, optional
from ..data.columns import pick
from ..data.one_case import conform_one
from ..data.schema import Schema
from ..data.series import Data
from . import router
from .bulk import Bulk
from .decision import LIKELIEST, Decision
from .importances import Importances
from .links import EXP, MEAN, Link
from .member import Member
from .predicates import Predicate, simplified
from .rules import Rule, Rules
from .target import laplace
from .text import Wording, describe

_ROWS_AT_ONCE = 8192  # enough to keep a tree in the processor's cache, and little memory
_FEW_ROWS = 200  # are followed one by one, with no thought of bit sets
_MANY_CLASSES = 16  # are summed case by case, which skips the many that a leaf does not have


class TreeEnsemble:
    """An additive model: `link(base + the sum of its members' leaf values)`.

    A member is a tree or a list of rules, and sends a case to exactly one leaf. A leaf's value
    is a vector with an entry for each class or, when `classes` is None, with one entry. One
    tree, a forest and a vote of rule sets differ only in these values and in the link. The
    `decision` turns the resulting probabilities into a label.

    Methods that take `data` expect it to conform to the schema.
    """

    def __init__(
        self,
        schema: Schema,
        classes: list[Any] | None,
        members: Sequence[Member],
        link: Link = MEAN,
        base: Sequence[float] | None = None,
    ) -> None:
        self.schema = schema
        self.classes = classes
        self.members = members
        self.link = link
        self.decision = LIKELIEST
        self.base = tuple(base or [0.0] * len(classes or [None]))

    def routes(self, data: Data) -> list[list[int]]:
        """For each member, the leaf that each case reaches."""
        if not has("speed"):
            rows = zip(*(column.cells() for column in data.steps.columns))
            cases = [dict(zip(data.names, row)) for row in rows]
            return [list(map(member.leaf_of, cases)) for member in self.members]
        routes: list[list[int]] = [[] for _ in self.members]
        for batch in self._routes_in_batches(data):
            for route, leaves in zip(routes, batch):
                route += leaves
        return routes

    def scores(self, data: Data) -> list[list[float]]:
        """For each case, the probability of each class, or [the predicted number]."""
        return list(self._each_score(data))

    def _score(self, leaves: Sequence[int]) -> list[float]:
        """The model's formula, for a case that reaches these leaves, one in each member."""
        totals = list(self.base)
        for values, leaf in zip(self._sparse_values, leaves):
            for position, amount in values[leaf]:
                totals[position] += amount
        return self.link.apply(totals, len(self.members))

    def decide(self, scores: Sequence[float]) -> Any:
        """The class or number that these scores stand for."""
        return scores[0] if self.classes is None else self.classes[self.decision.choose(scores)]

    def predict(self, data: Data) -> list[Any]:
        if len(self.members) == 1:
            return list(pick(self._decisions, self.routes(data)[0]))
        highest_wins = len(self.base) > 1 and self.decision.threshold is None and self.link != EXP
        # Close votes take a second pass, which for whole series costs more than counting saves.
        whole_series = self.schema.series and self.schema.window is None
        highest_wins = highest_wins and not (whole_series or self._is_dense)
        if not (highest_wins and len(data) > _FEW_ROWS and self._in_bulk(data)):
            return list(map(self.decide, self._each_score(data)))
        winners: list[Any] = list(self._bulk.winners(data))
        if close := [case for case, winner in enumerate(winners) if winner is None]:
            for case, scores in zip(close, self.scores(data.take(close))):
                winners[case] = self.decision.choose(scores)
        return list(pick(self.classes, winners))

    def predict_routed(self, data: Data, routes: list[list[int]]) -> list[Any]:
        """`predict`, for a caller that already has `routes(data)`."""
        return [self.decide(self._score(leaves)) for leaves in zip(*routes)]

    @cached_property
    def predict_one(self) -> Callable[[Any], Any]:
        """A function from one case, as a user gives it, to its prediction."""
        if self.schema.series or not has("speed"):
            return lambda case: self.predict(conform_one(case, self.schema))[0]
        read, follow = router.row_reader(self.schema), router.follow
        roots = [steps[0] for steps in self._steps]
        if len(roots) == 1:
            decisions = self._decisions
            return lambda case: decisions[follow(roots, (read(case),))[0]]
        return lambda case: self.decide(self._score(follow(roots, repeat(read(case)))))

    def blended(self, case: Data) -> list[tuple[int, float]]:
        """The leaves, with weights, that are blended for one case. See `RegularizedTree`."""
        return []

    def alone(self, number: int) -> TreeEnsemble:
        """One member as a model of its own."""
        if len(self.members) == 1:
            return self
        one = copy(self)
        one.members = [self.members[number]]
        return one

    def deciding(self, decision: Decision) -> TreeEnsemble:
        """The same model with another decision."""
        other = copy(self)
        other.decision = decision
        return other

    def leaf_scores(self, member: Member, leaf: int) -> list[float]:
        """The scores that a leaf or an inner node would give if its member stood alone."""
        return self.link.apply(list(map(add, self.base, member.values[leaf])), 1)

    def rule(self, member: Member, leaf: int) -> Rule:
        """The path to a leaf as a rule, with the tests of each feature merged."""
        stats, scores = member.stats[leaf], self.leaf_scores(member, leaf)
        accuracy = None
        if self.classes is not None and stats.value:
            label = self.decision.choose(scores)
            right = stats.counts[label] if stats.counts else stats.value[label] * stats.size
            accuracy = laplace(right, stats.size)
        premises, conclusion = simplified(member.path(leaf)), self.wording.conclusion(member, leaf)
        return Rule(premises, self.decide(scores), stats.size, accuracy, conclusion)

    @cached_property
    def wording(self) -> Wording:
        return Wording(self)

    def rules(self) -> Rules:
        """Every member's rules in turn."""
        members = self.members
        return Rules(self.rule(member, leaf) for member in members for leaf in member.shown_leaves)

    def credits(self, kind: str = "gain") -> Iterator[tuple[Predicate, float]]:
        """Every test of every member, with the "gain" that it made or the "rows" that it saw."""
        for member in self.members:
            yield from member.credits(kind == "gain")

    def importances(self, kind: str = "gain") -> Importances:
        """Each feature's share of the credits. A test of several features divides its own."""
        totals = dict.fromkeys((field.name for field in self.schema.fields), 0.0)
        for predicate, credit in self.credits(kind):
            for feature in predicate.features:
                totals[feature] += credit / len(predicate.features)
        whole = math.fsum(totals.values()) or 1.0
        return Importances({name: total / whole for name, total in totals.items()})

    def explain(self, case: Data) -> Any:
        return optional("explain.explanation").explain(self, case)

    def state(self) -> dict[str, Any]:
        """What a model file holds of it."""
        state: dict[str, Any] = optional("io.model_file").ensemble_state(self)
        return state

    @cached_property
    def features(self) -> set[str]:
        """The columns or channels that any member reads."""
        found: set[str] = set()
        for member in self.members:
            if len(found) < len(self.schema.fields):
                found.update(name for test in member.tests() for name in test.features)
        return found

    def __str__(self) -> str:
        return describe(self)

    def __getstate__(self) -> dict[str, Any]:
        """Leave out the cached properties: the router's steps are nested too deeply to pickle."""
        return {name: value for name, value in vars(self).items() if not hasattr(type(self), name)}

    # The rest is for speed: look-ups that are done once, before the first prediction.

    def _each_score(self, data: Data) -> Iterator[list[float]]:
        if len(self.members) == 1:
            return map(list, pick(self._leaf_scores, self.routes(data)[0]))
        few_classes = len(self.base) < _MANY_CLASSES
        if self._is_dense or few_classes and len(data) > _FEW_ROWS and self._in_bulk(data):
            return map(self.link.apply, self._bulk.totals(data), repeat(len(self.members)))
        batches = self._routes_in_batches(data)
        return (self._score(leaves) for routes in batches for leaves in zip(*routes))

    @property
    def _is_dense(self) -> bool:
        """Whether it is a card of formulas. Its leaves all differ, with points for every class."""
        return self.schema.series and self.link.adds_points

    def _in_bulk(self, data: Data) -> bool:
        """Whether to route the cases as bit sets. Series always are."""
        return self.schema.series or len(data) > _FEW_ROWS and self._bulk.pays(len(data))

    @cached_property
    def _bulk(self) -> Bulk:
        return Bulk(self)

    def _routes_in_batches(self, data: Data) -> Iterator[Sequence[Sequence[int]]]:
        if has("speed") and self._in_bulk(data):
            yield from self._bulk.routes(data)
            return
        all_rows = router.rows_of(data.steps, self.features)
        if len(self.members) == 1:  # Rows that are read only once need not be kept.
            yield [router.follow(repeat(self._steps[0][0]), all_rows)]
        while rows := list(islice(all_rows, _ROWS_AT_ONCE)):
            yield [router.follow(repeat(steps[0]), rows) for steps in self._steps]

    @cached_property
    def _steps(self) -> list[list[router.Step]]:
        test = partial(router.test, router.positions(self.schema))
        return [member.linked(router.end, test) for member in self.members]

    @cached_property
    def _sparse_values(self) -> list[dict[int, list[tuple[int, float]]]]:
        """Each leaf's value as (position, amount) pairs. Most of a forest's leaves have one."""
        pairs = {
            value: [(position, amount) for position, amount in enumerate(value) if amount]
            for value in {member.values[leaf] for member in self.members for leaf in member.leaves}
        }
        return [
            {leaf: pairs[member.values[leaf]] for leaf in member.leaves} for member in self.members
        ]

    @cached_property
    def _leaf_scores(self) -> dict[int, list[float]]:
        """Each leaf's scores, when there is one member."""
        return {leaf: self.leaf_scores(self.members[0], leaf) for leaf in self.members[0].leaves}

    @cached_property
    def _decisions(self) -> dict[int, Any]:
        return {leaf: self.decide(scores) for leaf, scores in self._leaf_scores.items()}
