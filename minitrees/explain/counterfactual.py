"""The change to the fewest features of a row that alters its prediction.

A *box* allows some values of each feature, and costs what it takes to move the row into it. A
smaller box never costs less. So the first box with another prediction that a best-first search
meets is the cheapest, as in Dijkstra's algorithm.
"""

from __future__ import annotations

import math
from collections.abc import Iterable, Iterator
from heapq import heappop, heappush
from itertools import count
from typing import Any, NamedTuple, Union

from ..core.text import exact, printable, rounded
from ..tree.committee import Committee
from ..tree.predicates import GAPS_FAIL, GAPS_PASS, Among, Interval
from ..tree.tree import Tree

Test = Union[Interval, Among]
Box = dict[str, Test]

MAX_REPAIRS = 5_000  # for a list of rules the problem is NP-hard, so the search has an end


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


def counterfactual(committee: Committee, case: dict[str, Any]) -> Counterfactual | None:
    """For one tree or list of rules. Of equally few changes, it takes the smallest."""
    (member,) = committee.members
    before = committee.predict_row(case)
    if isinstance(member, Tree):
        search = _Search(case, member.predicates[1:])
        search.add({}, [], 0)
    else:
        premises: list[Any] = [member.path(rule) for rule in member.outcomes]
        search = _Search(case, [test for tests in premises for test in tests])
        for rule, tests in enumerate(premises):
            if committee.decide(member.summaries[rule].value) != before:
                search.add({}, tests, rule)
    repairs = 0
    for box, place, changes in search:
        if isinstance(member, Tree) and member.children[place]:
            for child in member.children[place]:
                search.add(box, [member.predicates[child]], child)
            continue
        changed = {**case, **changes}
        after = committee.predict_row(changed)
        if after != before:
            return Counterfactual(changes, after, changed)
        if not isinstance(member, Tree):  # an earlier rule fired, so one of its premises must go
            if (repairs := repairs + 1) > MAX_REPAIRS:
                break
            blocking = next(ts for ts in premises if all(test.holds(changed) for test in ts))
            for test in blocking:
                for opposite in _opposites(test):
                    search.add(box, [opposite], place)
    return None


class _Search:
    """Boxes, cheapest first: by the number of changes, and then by their size."""

    def __init__(self, case: dict[str, Any], tests: Iterable[Test]) -> None:
        self.case = case
        self.gappy: set[str] = set()  # a value may go missing only where training saw gaps
        self.thresholds: dict[str, set[float]] = {}
        for test in tests:
            if test.gaps == GAPS_PASS:
                self.gappy.add(test.feature)
            if isinstance(test, Interval):
                self.thresholds.setdefault(test.feature, set()).update((test.low, test.high))
        self.spans = {name: _span(ends) for name, ends in self.thresholds.items()}
        self.heap: list[Any] = []
        self.seen: set[Any] = set()
        self.order = count()

    def add(self, box: Box, tests: Iterable[Test], place: int) -> None:
        """Queue the part of a box in which these tests hold, unless it is empty."""
        box = dict(box)
        for test in tests:
            both: Any = box[test.feature].joined(test) if test.feature in box else test
            box[test.feature] = both
        moves = {name: self._move(test) for name, test in box.items() if not test.holds(self.case)}
        size = math.fsum(size for size, _ in moves.values())
        key = place, frozenset(box.values())
        if size < math.inf and key not in self.seen:
            self.seen.add(key)
            changes = {name: value for name, (_, value) in moves.items()}
            heappush(self.heap, (len(changes), size, next(self.order), box, place, changes))

    def __iter__(self) -> Iterator[tuple[Box, int, dict[str, Any]]]:
        while self.heap:
            yield heappop(self.heap)[3:]

    def _move(self, test: Test) -> tuple[float, Any]:
        """The size of the smallest change that passes a test, and the new value."""
        own = self.case[test.feature]
        if isinstance(test, Among):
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
        return 2.0 if test.gaps and test.feature in self.gappy else math.inf, None


def _span(thresholds: set[float]) -> float:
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
    gaps = GAPS_FAIL if test.gaps else GAPS_PASS
    if isinstance(test, Among):
        return [test._replace(negated=not test.negated, gaps=gaps)]
    sides = (-math.inf, test.low), (test.high, math.inf)
    return [Interval(test.feature, low, high, gaps) for low, high in sides]
