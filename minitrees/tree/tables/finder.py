"""The split finder for tables: ask each column for its best cut, and take the best of those."""

from __future__ import annotations

import math
from collections.abc import Iterable, Iterator, Sequence
from functools import partial
from random import Random
from typing import Any

from ...core.events import emit, wanted
from ...core.text import printable, rounded
from ...data.table import Table
from ..criteria import entropy
from ..grow import Split, grow
from ..predicates import Predicate
from ..target import NodeStats, Target
from ..tree import Tree
from .bisection import contenders
from .cases import TINY, Cases
from .coding import Coded, Numbers
from .judges import Cut, Judge
from .sheet import Settings, Sheet
from .subsets import best_subset, branch_each, each_test, random_subset, subset_test
from .thresholds import best_threshold, random_threshold, sweep, threshold_test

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
    """A search takes (cases, column, judge, bar), and gives the column's best cut above the bar."""

    def __init__(self, sheet: Sheet, rng: Random, used: set[int]) -> None:
        self.sheet, self.rng, self.used = sheet, rng, used
        self.settings = settings = sheet.settings
        self.columns = list(sheet.columns)
        self.enough = settings.max_features or len(self.columns)
        self.tracing = wanted("trace")
        self.narrows = not (settings.max_features or settings.penalty or settings.extreme)
        numbers: Any = best_threshold
        categories: Any = branch_each if settings.multiway else best_subset
        if settings.extreme:
            numbers = partial(random_threshold, rng=rng)
            categories = partial(random_subset, rng=rng)
        self.searches = [numbers if isinstance(c, Numbers) else categories for c in sheet.columns]

    def summarise(self, cases: Cases | NodeStats) -> NodeStats:
        return cases.summarise() if isinstance(cases, Cases) else cases

    def best_split(self, cases: Cases, summary: NodeStats) -> Split | None:
        judge = cases.judge()
        if self.tracing:
            self._trace_candidates(cases, judge)
        by_ratio = self.settings.criterion == "gain_ratio"
        best = self._best_by_ratio(cases, judge) if by_ratio else self._best_by_gain(cases, judge)
        if best is None:
            return None
        column, cut = best
        self.used.add(column.index)
        if self.tracing:
            emit("trace", f"  split on {printable(column.name)}", chosen=column.name)
        return Split(self._branches(cases, column, cut))

    def _best_by_gain(self, cases: Cases, judge: Judge) -> tuple[Coded, Cut] | None:
        columns, bar = self._candidates(), _ANY_CUT
        if self.narrows and self.sheet.bisect_from <= len(cases.rows) < self.sheet.exact_below:
            columns, bar = contenders(cases, self.columns, judge, bar)
        searches, penalty = self.searches, self.settings.penalty
        ceiling = self._ceiling(cases, judge)
        best, untried = None, self.enough
        for column in columns:
            worth = self._worth(column) if penalty else 1.0
            if cut := searches[column.index](cases, column, judge, bar / worth):
                best, bar = (column, cut), cut.gain * worth + judge.slack
            untried -= 1
            if bar > ceiling or (untried <= 0 and best):
                break
        return best

    def _best_by_ratio(self, cases: Cases, judge: Judge) -> tuple[Coded, Cut] | None:
        """C4.5's choice: of the tests with at least average gain, most gain per bit of split."""
        cuts = [(cut.gain * self._worth(c), c, cut) for c, cut in self._all_cuts(cases, judge)]
        average = math.fsum([gain for gain, _, _ in cuts]) / (len(cuts) or 1)
        best, bar = None, -math.inf
        for gain, column, cut in cuts:
            ratio = gain / _split_information(cut)
            if gain >= average - judge.slack and ratio > bar:
                best, bar = (column, cut), ratio + judge.slack
        return best

    def _all_cuts(self, cases: Cases, judge: Judge) -> list[tuple[Coded, Cut]]:
        """Each candidate's best cut, even if it loses."""
        cuts = []
        for tried, column in enumerate(self._candidates(), 1):
            if cut := self.searches[column.index](cases, column, judge, _ANY_CUT):
                cuts.append((column, cut))
            if cuts and tried >= self.enough:
                break
        return cuts

    def _candidates(self) -> Iterable[Coded]:
        return self._shuffled() if self.settings.max_features else self.columns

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

    def _uncovered(self, parent: NodeStats) -> NodeStats:
        shares, default = parent.value, self.settings.default
        if default is not None:
            shares = tuple(float(label == default) for label in range(len(shares)))
        return NodeStats(0, 0.0, shares, 0.0)

    def _trace_candidates(self, cases: Cases, judge: Judge) -> None:
        """A dry run of the search, which leaves the random stream as it was."""
        state, columns = self.rng.getstate(), self.columns[:]
        for column, cut in self._all_cuts(cases, judge):
            test: object = printable(column.name)
            if isinstance(column, Numbers):
                test = threshold_test(cases, column, cut)[0]
            elif cut.test:
                test = subset_test(cases, column, cut)[0]
            gain = cut.gain / judge.weight if cut.gain > judge.slack else 0.0
            text = f"  {test}: gain {rounded(gain)}"
            if self.settings.criterion == "gain_ratio":
                text += f", ratio {rounded(gain / _split_information(cut))}"
            emit("trace", text, feature=column.name, gain=gain)
        self.rng.setstate(state)
        self.columns[:] = columns


def _split_information(cut: Cut) -> float:
    """The bits needed to say which branch a case takes."""
    return entropy(cut.weights, math.fsum(cut.weights)) or math.inf
