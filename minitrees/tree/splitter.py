"""Binary trees on tables: ask each column for its best test, and take the best of those.

This is CART (Breiman et al., 1984). Its options make the trees of random forests (Breiman, 2001),
extremely randomised trees (Geurts et al., 2006) and regularized forests (Deng and Runger, 2012).

>>> tree = mt.TreeClassifier().fit({"x": [1, 2, 5, 6]}, ["a", "a", "b", "b"])
>>> print(tree.rules()[0].premises[0])
x <= 3.5
"""

from __future__ import annotations

import math
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import partial
from random import Random
from typing import Any, NamedTuple, Optional, cast

from ..core.events import wanted
from ..core.parts import has
from ..data.table import Table
from .binning import BinnedColumn, BinnedNumbers, BinnedTable
from .choice import ColumnTest, best_test, trace_choice, trace_tests
from .criteria import GINI, Criterion
from .fast import objective_for
from .grow import Split, grow
from .node import ANY_GAIN, Node, Objective
from .quick_search import QuickSearch
from .subsets import best_subset, paid_subset, random_subset
from .target import Target
from .thresholds import ThresholdSearch, random_threshold
from .tree import Tree

# Gives a column's best test at a node, if that gains more than the third argument.
ColumnSearch = Callable[[Node, Any, float], Optional[ColumnTest]]


class Settings(NamedTuple):
    """How a table's tree is grown. The estimators' parameters of the same names explain them."""

    criterion: Criterion = GINI
    max_depth: float = math.inf
    min_samples_split: int = 2
    min_samples_leaf: int = 1
    max_features: int | None = None
    max_bins: int | None = None
    bin_factor: float = 0.0
    extreme: bool = False
    penalty: float = 0.0
    subsets_pay: bool = False  # see `paid_subset`


class TableLearner:
    """Grows trees from one table. They share its bins, and the record of the columns used."""

    def __init__(self, table: Table, target: Target, settings: Settings) -> None:
        self.settings = settings
        self.objective = Objective(target, settings.criterion, settings.min_samples_leaf)
        self.thresholds = ThresholdSearch(settings.max_bins, settings.bin_factor)
        if has("speed"):  # These give the same trees sooner.
            self.objective = objective_for(target, settings.criterion, settings.min_samples_leaf)
            # Sorted rows are worth handing down only if most of the columns will be read.
            self.objective.keeps_orders = 2 * (settings.max_features or math.inf) >= len(
                table.columns
            )
            self.thresholds = QuickSearch(self.objective, settings.max_bins, settings.bin_factor)
        if settings.extreme:
            self.table = BinnedTable(table, max_bins=None, pool_rare=True)
        else:
            self.table = self.thresholds.bin(table, pool_rare=True)
        self.used: set[int] = set()

    def __call__(self, rows: Sequence[int], rng: Random) -> Tree:
        settings, splitter = self.settings, TableSplitter(self, rng)
        fewest = max(settings.min_samples_split, 2 * settings.min_samples_leaf)
        return grow(splitter.best_split, self.objective.root(rows), settings.max_depth, fewest)

    def afresh(self, rows: Sequence[int], rng: Random) -> Tree:
        """A tree for which no column counts as used yet."""
        self.used = set()
        return self(rows, rng)


class TableSplitter:
    """Finds the tests of one tree."""

    def __init__(self, learner: TableLearner, rng: Random) -> None:
        self.learner, self.settings, self.rng = learner, learner.settings, rng
        self.columns = list(learner.table.columns)
        self.tracing = wanted("trace")
        numbers: ColumnSearch = learner.thresholds.best
        categories: ColumnSearch = paid_subset if self.settings.subsets_pay else best_subset
        if self.settings.extreme:
            numbers, categories = partial(random_threshold, rng), partial(random_subset, rng)
        self.searches = [
            numbers if isinstance(column, BinnedNumbers) else categories for column in self.columns
        ]
        if has("speed"):
            self.enough = self.settings.max_features or len(self.columns)
            at_random = self.settings.max_features or self.settings.extreme
            self.most_gain_wins = not (at_random or self.settings.penalty)

    def best_split(self, node: Node) -> Split | None:
        """The branches of the best test, or None if nothing separates the rows."""
        if self.tracing:
            self._trace_candidates(node)
        if has("speed") and not self.settings.criterion.by_ratio:
            best = self._by_gain(node)
        else:
            best = best_test(node, self._all_tests(node))
        if best is None:
            return None
        if self.settings.penalty:
            self.learner.used.add(best.column.index)
        if self.tracing:
            trace_choice(best)
        return best.split(node)

    def _by_gain(self, node: Node) -> ColumnTest | None:
        """Each column has only to beat the best so far, which lets its search end early."""
        columns, to_beat = self._candidates(), ANY_GAIN
        quick = cast(QuickSearch, self.learner.thresholds)
        if self.most_gain_wins:
            columns, to_beat = quick.shortlist(node, self.columns)
        searches, penalty = self.searches, self.settings.penalty
        ceiling = quick.ceiling(node)
        best, untried = None, self.enough
        for column in columns:
            worth = self._worth(column) if penalty else 1.0
            if test := searches[column.index](node, column, to_beat / worth):
                best, to_beat = test, test.gain * worth + node.tolerance
            untried -= 1
            if to_beat > ceiling or (untried <= 0 and best):
                break
        return best

    def _all_tests(self, node: Node, penalised: bool = True) -> list[ColumnTest]:
        """Each candidate's best test, even if it loses."""
        tests = []
        for tried, column in enumerate(self._candidates(), 1):
            if test := self.searches[column.index](node, column, ANY_GAIN):
                if self.settings.penalty and penalised:
                    test.gain *= self._worth(column)
                tests.append(test)
            if self.settings.max_features and tests and tried >= self.enough:
                break
        return tests

    def _candidates(self) -> Iterable[BinnedColumn]:
        return self._shuffled() if self.settings.max_features else self.columns

    def _shuffled(self) -> Iterator[BinnedColumn]:
        """The columns in random order, drawn only as they are needed."""
        columns, draw = self.columns, self.rng.random
        for left in range(len(columns), 0, -1):
            drawn = int(draw() * left)
            columns[drawn], columns[left - 1] = columns[left - 1], columns[drawn]
            yield columns[left - 1]

    def _worth(self, column: BinnedColumn) -> float:
        """The share of its gain that counts: a column that is not yet used pays the penalty."""
        return 1.0 if column.index in self.learner.used else 1.0 - self.settings.penalty

    def _trace_candidates(self, node: Node) -> None:
        """Make a dry run of the search, which leaves the random stream as it was."""
        state, columns = self.rng.getstate(), self.columns[:]
        trace_tests(node, self._all_tests(node, penalised=False))
        self.rng.setstate(state)
        self.columns[:] = columns
