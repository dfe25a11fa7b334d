"""The split finder for tables: ask each column for its best cut, and take the best of those."""

from __future__ import annotations

import math
from collections.abc import Iterator, Sequence
from functools import partial
from random import Random
from typing import Any

from ..core.events import emit, wanted
from ..data.table import Table
from .cases import TINY, Cases
from .coding import Coded, Numbers
from .criteria import Cut, Judge, entropy
from .grow import Split, grow
from .predicates import Predicate
from .sheet import Settings, Sheet
from .subsets import best_subset, branch_each, each_test, random_subset, subset_test
from .target import Summary, Target
from .thresholds import best_threshold, random_threshold, sweep, threshold_test
from .tree import Tree

_ANY_CUT = -1.0  # a cut with no gain is still taken: XOR pays only one level down


class TableLearner:
    """Grows trees from one table. Its trees share the record of features used so far."""

    def __init__(self, table: Table, target: Target, settings: Settings) -> None:
        self.sheet = Sheet(table, target, settings)
        self.used: set[int] = set()

    def __call__(self, rows: Sequence[int], rng: Random) -> Tree:
        sheet, settings = self.sheet, self.sheet.settings
        finder = TableFinder(sheet, rng, self.used)
        min_split = max(settings.min_samples_split, 2 * settings.min_samples_leaf)
        return grow(finder, Cases.root(sheet, rows), settings.max_depth, min_split)

    def afresh(self, rows: Sequence[int], rng: Random) -> Tree:
        """A tree for which no feature counts as used yet."""
        self.used = set()
        return self(rows, rng)


class TableFinder:
    def __init__(self, sheet: Sheet, rng: Random, used: set[int]) -> None:
        self.sheet, self.settings, self.rng, self.used = sheet, sheet.settings, rng, used
        self.columns = list(sheet.columns)
        self.tracing = wanted("trace")
        numbers: Any = best_threshold
        categories: Any = branch_each if self.settings.multiway else best_subset
        if self.settings.extreme:
            numbers, categories = (
                partial(random_threshold, rng=rng),
                partial(random_subset, rng=rng),
            )
        self.searches = [numbers if isinstance(c, Numbers) else categories for c in sheet.columns]

    def summarise(self, cases: Cases | Summary) -> Summary:
        return cases.summarise() if isinstance(cases, Cases) else cases

    def best_split(self, cases: Cases, summary: Summary) -> Split | None:
        judge = cases.judge()
        by_ratio = self.settings.criterion == "gain_ratio"
        best = self._best_by_ratio(cases, judge) if by_ratio else self._best_by_gain(cases, judge)
        if best is None:
            return None
        column, cut = best
        if self.settings.penalty:
            self.used.add(column.index)
        if self.tracing:
            emit("trace", f"  split on {column.name}", feature=column.name, chosen=True)
        return Split(self._branches(cases, column, cut))

    def _best_by_gain(self, cases: Cases, judge: Judge) -> tuple[Coded, Cut] | None:
        best, bar, ceiling = None, _ANY_CUT, self._ceiling(cases, judge)
        enough = self.settings.max_features or math.inf
        for tried, column in enumerate(self._candidates(), 1):
            worth = self._worth(column) if self.settings.penalty else 1.0
            if self.tracing:
                self._trace(cases, column, judge)
            cut = self.searches[column.index](cases, column, judge, bar / worth)
            if cut:
                best, bar = (column, cut), cut.gain * worth + judge.slack
            if (
                best
                and (tried >= enough or bar > ceiling)
                and not (self.tracing and tried < enough)
            ):
                break
        return best

    def _best_by_ratio(self, cases: Cases, judge: Judge) -> tuple[Coded, Cut] | None:
        """C4.5's choice: of the tests with at least average gain, most gain per bit of split."""
        cuts: list[tuple[float, Coded, Cut]] = []
        for tried, column in enumerate(self._candidates(), 1):
            if self.tracing:
                self._trace(cases, column, judge)
            if cut := self.searches[column.index](cases, column, judge, _ANY_CUT):
                cuts.append((cut.gain * self._worth(column), column, cut))
            if cuts and tried >= (self.settings.max_features or math.inf):
                break
        best, bar = None, -math.inf
        average = math.fsum([gain for gain, _, _ in cuts]) / (len(cuts) or 1)
        for gain, column, cut in cuts:
            if gain >= average - judge.slack:
                ratio = gain / (entropy(cut.weights, judge.weight) or math.inf)
                if ratio > bar:
                    best, bar = (column, cut), ratio + judge.slack
        return best

    def _candidates(self) -> Iterator[Coded]:
        return self._shuffled() if self.settings.max_features else iter(self.columns)

    def _shuffled(self) -> Iterator[Coded]:
        """The columns in random order, drawn only as they are needed."""
        columns, draw = self.columns, self.rng.random
        for left in range(len(columns), 0, -1):
            drawn = int(draw() * left)
            columns[drawn], columns[left - 1] = columns[left - 1], columns[drawn]
            yield columns[left - 1]

    def _worth(self, column: Coded) -> float:
        """Deng and Runger's regularization: a feature not yet used must gain more."""
        return 1.0 if column.index in self.used else 1.0 - self.settings.penalty

    def _ceiling(self, cases: Cases, judge: Judge) -> float:
        """A gain that no cut can pass, so that the search can stop on reaching it."""
        summary = cases.summary
        if self.sheet.classes is None and 2 < summary.size <= TINY and judge.fewest == 1:
            targets = self.sheet.targets
            ideal = sweep(cases, sorted(cases.rows, key=targets.__getitem__), targets, judge, 0.0)
            if ideal:
                return ideal[0]
        return summary.weight * summary.impurity

    def _branches(self, cases: Cases, column: Coded, cut: Cut) -> list[tuple[Predicate, Any]]:
        if isinstance(column, Numbers):
            yes, no, flags = threshold_test(cases, column, cut)
        elif cut.test:
            yes, no, flags = subset_test(cases, column, cut)
        else:
            groups = cases.group(cases.codes(column))
            children = [*groups.values(), self._uncovered(cases.summary)]
            return list(zip(each_test(column, list(groups)), children))
        left, right = cases.divide(flags)
        return [(yes, left), (no, right)]

    def _uncovered(self, parent: Summary) -> Summary:
        shares, default = parent.value, self.settings.default
        if default is not None:
            shares = tuple(float(label == default) for label in range(len(shares)))
        return Summary(0, 0.0, shares, 0.0)

    def _trace(self, cases: Cases, column: Coded, judge: Judge) -> None:
        """Report a column's best cut, even if it loses, without disturbing the random stream."""
        state = self.rng.getstate()
        cut = self.searches[column.index](cases, column, judge, _ANY_CUT)
        self.rng.setstate(state)
        if cut is None:
            return
        test: object = column.name
        if isinstance(column, Numbers):
            test = threshold_test(cases, column, cut)[0]
        elif cut.test:
            test = subset_test(cases, column, cut)[0]
        gain = max(0.0, cut.gain / judge.weight)
        text = f"  {test}: gain {gain:.4g}"
        if self.settings.criterion == "gain_ratio":
            text += f", ratio {gain / (entropy(cut.weights, judge.weight) or math.inf):.4g}"
        emit("trace", text, feature=column.name, gain=gain)
