"""The change to the fewest features of a row that alters its prediction.

A *box* allows some values of each feature, and costs what it takes to move the row into it. A
smaller box never costs less. So the first box with another prediction that a best-first search
meets is the cheapest, as in Dijkstra's algorithm. That a leaf is a box, and the nearest one with
another answer a counterfactual, is from Carreira-Perpinan and Hada (2021).

>>> model = mt.TreeClassifier(prune=False).fit({"age": [10, 16, 20, 40]}, list("nnyy"))
>>> print(model.explain({"age": 12}).counterfactual)
It would be y if age were 19.
"""

from __future__ import annotations

import math
from collections import defaultdict
from collections.abc import Iterable, Iterator
from heapq import heappop, heappush
from itertools import count, islice
from typing import Any, NamedTuple

from ..core.parts import optional
from ..core.text import printable, rounded
from ..tree.ensemble import TreeEnsemble
from ..tree.predicates import MISSING_PASSES, InSet, Interval, cell_text
from ..tree.rules import RuleList
from ..tree.tree import Tree

MAX_TRIES = 5_000  # for a list of rules the problem is NP-hard, so the search has an end
_OPEN_ENDS = {-math.inf, math.inf}

Cells = dict[str, Any]  # values by feature


class Counterfactual(NamedTuple):
    """With these new values, and all else as it is, the model predicts `prediction`."""

    changes: Cells
    prediction: Any
    case: Cells  # the whole changed row

    def __str__(self) -> str:
        changes = (f"{printable(name)} were {cell_text(new)}" for name, new in self.changes.items())
        number = isinstance(self.prediction, float)
        answer = rounded(self.prediction, 6) if number else printable(self.prediction)
        return f"It would be {answer} if {' and '.join(changes)}."


def counterfactual(ensemble: TreeEnsemble, row: Cells) -> Counterfactual | None:
    """For one tree or list of rules. Of equally few changes, it takes the smallest."""
    (member,) = ensemble.members
    before = ensemble.predict_one(row)
    for changes in member.accept(_Search(ensemble, row)):
        changed = {**row, **changes}
        if (after := ensemble.predict_one(changed)) != before:
            return Counterfactual(_as_given(changes), after, _as_given(changed))
    return None


def _as_given(cells: Cells) -> Cells:
    """A date becomes text again, and its month, weekday and hour go without saying."""
    return {
        str(name): cell_text(value, name) if hasattr(name, "part") and value is not None else value
        for name, value in cells.items()
        if getattr(name, "column", name) == name
    }


class Move(NamedTuple):
    """A feature's new value. A number's move has a size below 1, and a new category's is 1."""

    size: float
    value: Any


_TO_MISSING, _IMPOSSIBLE = Move(2.0, None), Move(math.inf, None)


class Box(NamedTuple):
    tests: dict[str, Any]  # the one predicate that each feature must pass
    moves: dict[str, Move]  # for the features on which the row fails it

    def changes(self) -> Cells:
        changes: Cells = {}
        for name, (_, value) in self.moves.items():  # A date's move has a value for each part.
            changes.update(value if isinstance(value, dict) else {name: value})
        return changes


class _Search:
    """Proposes changes, cheapest first: by their number, and then by their size."""

    mover: _Mover

    def __init__(self, ensemble: TreeEnsemble, row: Cells) -> None:
        self.ensemble, self.row = ensemble, row
        self.heap: list[tuple[int, float, int, Box, int]] = []
        self.arrivals = count()  # breaks ties

    def tree(self, tree: Tree) -> Iterator[Cells]:
        """The changes that lead to each leaf."""
        self.mover = _Mover(self.ensemble, self.row, tree.predicates[1:])
        self._push(Box({}, {}), [], 0)
        for box, node in self._cheapest_first():
            for child in tree.children[node]:
                self._push(box, [tree.predicates[child]], child)
            if not tree.children[node]:
                yield box.changes()

    def rule_list(self, rules: RuleList) -> Iterator[Cells]:
        """Changes that meet a rule with another prediction, and break the rules in its way."""
        self.mover = _Mover(self.ensemble, self.row, rules.tests())
        before = self.ensemble.predict_one(self.row)
        for rule, premises in enumerate(rules.premises):
            if self.ensemble.decide(self.ensemble.leaf_scores(rules, rule)) != before:
                self._push(Box({}, {}), premises, rule)
        for box, rule in islice(self._cheapest_first(), MAX_TRIES):
            yield box.changes()
            # The caller wants more, so an earlier rule fired. Let each premise in turn be the
            # first of that rule's to fail.
            changed = {**self.row, **box.changes()}
            fired = next(tests for tests in rules.premises if all(t.holds(changed) for t in tests))
            for position, test in enumerate(fired):
                for opposite in test.opposites():
                    self._push(box, [*fired[:position], opposite], rule)

    def _cheapest_first(self) -> Iterator[tuple[Box, int]]:
        while self.heap:
            yield heappop(self.heap)[3:]

    def _push(self, box: Box, tests: Iterable[Any], place: int) -> None:
        """Queue the part of a box in which these tests hold, unless it is empty."""
        box = Box(dict(box.tests), dict(box.moves))
        for test in tests:
            name = test.feature
            if categories := self.mover.fields[name].categories:
                test = test._replace(known=categories)  # joining two negated tests needs them all
            both = box.tests[name] = box.tests[name].joined(test) if name in box.tests else test
            if date := getattr(name, "column", None):
                if date in box.moves or not both.holds(self.row):
                    box.moves[date] = self.mover.date(date, box.tests)
            elif not both.holds(self.row):
                box.moves[name] = both.accept(self.mover)
        size = math.fsum([move.size for move in box.moves.values()])
        if size < math.inf:
            heappush(self.heap, (len(box.moves), size, next(self.arrivals), box, place))


class _Mover:
    """Finds the smallest move that takes a row past a test that it fails."""

    def __init__(self, ensemble: TreeEnsemble, row: Cells, all_tests: Iterable[Any]) -> None:
        self.row = row
        self.fields = {field.name: field for field in ensemble.schema.fields}
        tests: dict[str, list[Any]] = defaultdict(list)
        for test in all_tests:
            tests[test.feature].append(test)
        numeric = [name for name in tests if not self.fields[name].categories]
        self.spans = {name: _span(tests[name]) for name in numeric}
        # A value may go missing only where training saw missing values.
        self.seen_missing = {
            name for name in tests if any(test.missing == MISSING_PASSES for test in tests[name])
        }

    def interval(self, test: Interval) -> Move:
        own = self.row[test.feature]
        if test.low == test.high or not math.isfinite(value := _nearest(test, own)):
            return self._to_missing(test)
        if own is None:
            return Move(1.0, value)
        distance = max(test.low - own, own - test.high)
        size = distance / (distance + self.spans[test.feature])
        return Move(size if size < 1 else 1.0, value)  # overflow makes the size NaN

    def in_set(self, test: InSet) -> Move:
        listed = set(test.values)
        for category in self.fields[test.feature].categories:
            if (category in listed) != test.negated:
                return Move(1.0, category)
        return self._to_missing(test)

    def date(self, column: str, tests: dict[str, Any]) -> Move:
        """A move of a year is as large as one across the range of a number's thresholds."""
        parts: list[Any] = [name for name in self.fields if getattr(name, "column", 0) == column]
        own, year = self.row[column], 365 * (86400 if parts[0].part == "second" else 1)
        start = (self.fields[column].span or (0, 0))[1] if own is None else own
        if new := optional("explain.nearest_date").nearest(parts, tests, int(start)):
            distance = abs(new[column] - start)
            return Move(1.0 if own is None else distance / (distance + year), new)
        if all(self._to_missing(tests[name]) == _TO_MISSING for name in parts if name in tests):
            return _TO_MISSING._replace(value=dict.fromkeys(parts))
        return _IMPOSSIBLE

    def _to_missing(self, test: Interval | InSet) -> Move:
        return _TO_MISSING if test.missing and test.feature in self.seen_missing else _IMPOSSIBLE


def _span(tests: list[Interval]) -> float:
    """The range of a feature's thresholds, by which moves of different features are compared."""
    ends = [*{test.low for test in tests}.union(test.high for test in tests) - _OPEN_ENDS] or [0.0]
    return max(ends) - min(ends) or abs(ends[0]) or 1.0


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
