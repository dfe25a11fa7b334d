"""The change to the fewest features of a row that alters its prediction.

A *box* allows some values of each feature, and costs what it takes to move the row into it. A
smaller box never costs less. So the first box with another prediction that a best-first search
meets is the cheapest, as in Dijkstra's algorithm.
"""

from __future__ import annotations

import math
from collections.abc import Iterable, Iterator
from heapq import heappop, heappush
from itertools import chain, count, islice
from typing import Any, NamedTuple, Union

from ..core.text import exact, printable, rounded
from ..data.schema import Schema
from ..tree.ensemble import TreeEnsemble
from ..tree.predicates import MISSING_FAILS, MISSING_PASSES, InSet, Interval
from ..tree.tree import Tree

Test = Union[Interval, InSet]

MAX_TRIES = 5_000  # for a list of rules the problem is NP-hard, so the search has an end


class Counterfactual(NamedTuple):
    """With these new values, and all else as it is, the model predicts `prediction`."""

    changes: dict[str, Any]
    prediction: Any
    case: dict[str, Any]  # the whole changed row

    def __str__(self) -> str:
        changes = (f"{printable(name)} were {said(value)}" for name, value in self.changes.items())
        number = isinstance(self.prediction, float)
        outcome = rounded(self.prediction, 6) if number else printable(self.prediction)
        return f"It would be {outcome} if {' and '.join(changes)}."


def said(value: Any) -> str:
    """A cell as people read it."""
    if value is None:
        return "missing"
    return exact(value) if isinstance(value, float) else printable(value)


def counterfactual(ensemble: TreeEnsemble, case: dict[str, Any]) -> Counterfactual | None:
    """For one tree or list of rules. Of equally few changes, it takes the smallest."""
    (member,) = ensemble.members
    found = _in_tree if isinstance(member, Tree) else _in_rules
    before = ensemble.predict_one(case)
    for changes in found(ensemble, case):
        changed = {**case, **changes}
        if (after := ensemble.predict_one(changed)) != before:
            return Counterfactual(changes, after, changed)
    return None


def _in_tree(ensemble: TreeEnsemble, case: dict[str, Any]) -> Iterator[dict[str, Any]]:
    """The changes that lead to each leaf, cheapest first."""
    tree: Any = ensemble.members[0]
    search = _Search(ensemble.schema, case, tree.predicates[1:])
    search.add(Box({}, {}), [], 0)
    for box, node in search:
        for child in tree.children[node]:
            search.add(box, [tree.predicates[child]], child)
        if not tree.children[node]:
            yield box.changes()


def _in_rules(ensemble: TreeEnsemble, case: dict[str, Any]) -> Iterator[dict[str, Any]]:
    """Changes that meet a rule with another prediction, and break the rules in its way."""
    rules: Any = ensemble.members[0]
    search = _Search(ensemble.schema, case, chain.from_iterable(rules.premises))
    before = ensemble.predict_one(case)
    for rule, premises in enumerate(rules.premises):
        if ensemble.decide(rules.stats[rule].value) != before:
            search.add(Box({}, {}), premises, rule)
    for box, rule in islice(search, MAX_TRIES):
        yield box.changes()
        # The caller wants more, so an earlier rule fired. One of its premises is the first to fail.
        changed = {**case, **box.changes()}
        blocking = next(tests for tests in rules.premises if all(t.holds(changed) for t in tests))
        for position, test in enumerate(blocking):
            for opposite in _opposites(test):
                search.add(box, [*blocking[:position], opposite], rule)


class Box(NamedTuple):
    tests: dict[str, Any]  # what each feature must pass
    moves: dict[str, tuple[float, Any]]  # where the row does not: the change's size, the new value

    def changes(self) -> dict[str, Any]:
        return {name: value for name, (_, value) in self.moves.items()}


class _Search:
    """Boxes, cheapest first: by the number of changes, and then by their size."""

    def __init__(self, schema: Schema, case: dict[str, Any], tests: Iterable[Test]) -> None:
        self.case = case
        self.categories = {field.name: field.categories for field in schema.fields}
        self.gappy: set[str] = set()  # a value may go missing only where training saw gaps
        thresholds: dict[str, list[float]] = {name: [] for name in case}
        for test in tests:
            if test.missing == MISSING_PASSES:
                self.gappy.add(test.feature)
            if isinstance(test, Interval):
                thresholds[test.feature] += test.low, test.high
        self.spans = {name: _span(ends) for name, ends in thresholds.items()}
        self.heap: list[Any] = []
        self.order = count()

    def add(self, box: Box, tests: Iterable[Any], place: int) -> None:
        """Queue the part of a box in which these tests hold, unless it is empty."""
        box = Box(dict(box.tests), dict(box.moves))
        for test in tests:
            name = test.feature
            if isinstance(test, InSet):
                test = test._replace(known=self.categories[name])
            both = box.tests[name] = box.tests[name].joined(test) if name in box.tests else test
            if not both.holds(self.case):
                box.moves[name] = self._move(both)
        size = math.fsum([size for size, _ in box.moves.values()])
        if size < math.inf:
            heappush(self.heap, (len(box.moves), size, next(self.order), box, place))

    def __iter__(self) -> Iterator[tuple[Box, int]]:
        while self.heap:
            yield heappop(self.heap)[3:]

    def _move(self, test: Test) -> tuple[float, Any]:
        """The size of the smallest change that passes a test, and the new value.

        A number's change has a size below 1, a new category 1, and a value going missing 2.
        """
        own = self.case[test.feature]
        if isinstance(test, InSet):
            listed = set(test.values)
            for category in test.known:
                if (category in listed) != test.negated:
                    return 1.0, category
        elif test.low < test.high and math.isfinite(value := _nearest(test, own)):
            if own is None:
                return 1.0, value
            distance = max(test.low - own, own - test.high)
            size = distance / (distance + self.spans[test.feature])
            return size if size < 1 else 1.0, value
        may_go_missing = test.missing and test.feature in self.gappy
        return (2.0 if may_go_missing else math.inf), None


def _span(thresholds: list[float]) -> float:
    """A feature's scale, so that changes to different features can be compared."""
    finite = list(filter(math.isfinite, thresholds)) or [0.0]
    return max(finite) - min(finite) or abs(finite[0]) or 1.0


def _nearest(interval: Interval, own: float | None) -> float:
    """A short number inside the interval and near a row's own; a whole one, if that suits."""
    low, high = interval.low, interval.high
    downwards = low == -math.inf if own is None else own > high
    if downwards and high == math.inf:
        return 0.0
    edge = high if downwards else low
    decimals = next((d for d in range(16) if round(edge, d) == edge), 16)
    choices = [high] if downwards else [round(low + 10.0**-d, d) for d in range(decimals, 17)]
    if own is not None and own % 1 == 0 and decimals <= 1:
        choices.insert(0, math.floor(edge) + (0.0 if downwards else 1.0))
    return next((x for x in choices if low < x <= high), math.nextafter(low, math.inf))


def _opposites(test: Test) -> list[Test]:
    """Tests that between them pass all that this one fails."""
    gaps = MISSING_FAILS if test.missing else MISSING_PASSES
    if isinstance(test, InSet):
        return [test._replace(negated=not test.negated, missing=gaps)]
    sides = (-math.inf, test.low), (test.high, math.inf)
    return [Interval(test.feature, low, high, gaps) for low, high in sides]
