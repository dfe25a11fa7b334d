"""ID3 (Quinlan, Induction of Decision Trees, 1986), with C4.5's thresholds on numbers.

Ask the question that tells most about the class, and then do the same in each branch:

    gain(S, column) = |S| * entropy(S) - sum(|S_v| * entropy(S_v) for each value v of the column)

S is the set of rows at a `Node`, and S_v those of them with the value v. `best_split` below asks
one question, and `grow` (grow.py) calls it again for each branch until the branch is pure.

>>> days = {"sky": ["sun", "sun", "rain", "rain"], "windy": [True, False, True, False]}
>>> mt.ID3Classifier().fit(days, ["play", "play", "stay", "stay"]).selected_features_
['sky']
"""

from __future__ import annotations

import math
from collections.abc import Sequence
from random import Random

from ..core.events import wanted
from ..data.table import Table
from .binning import BinnedColumn, BinnedNumbers
from .choice import ColumnTest, best_test, trace_choice, trace_tests
from .criteria import ENTROPY, Criterion
from .grow import Split, grow
from .multiway import Multiway
from .node import Node
from .quick_search import objective_and_search
from .target import Target
from .tree import Tree


class ID3:
    """Grows ID3 trees on a table. `default` is the class of a case that no branch covers."""

    def __init__(
        self,
        table: Table,
        target: Target,
        criterion: Criterion = ENTROPY,
        max_depth: float = math.inf,
        min_samples_split: int = 2,
        default: int | None = None,
    ) -> None:
        self.criterion, self.default = criterion, default
        self.max_depth, self.min_samples_split = max_depth, min_samples_split
        # The objective makes nodes that know their impurity. The search finds a cut in numbers.
        self.objective, self.thresholds = objective_and_search(target, criterion)
        self.columns = self.thresholds.bin(table).columns  # each category as a code: 0, 1, 2...

    def __call__(self, rows: Sequence[int], rng: Random) -> Tree:
        """The tree for these rows. Every `Learner` is given an `rng`, though ID3 needs none."""
        root = self.objective.root(rows)
        return grow(self.best_split, root, self.max_depth, self.min_samples_split)

    def best_split(self, node: Node) -> Split | None:
        """Test each column, and branch on the best. With no test left, the node is a leaf."""
        columns = self.thresholds.worth_testing(node, self.columns)  # less any that cannot win
        tests = [test for column in columns if (test := self.test_on(node, column))]
        best = best_test(node, tests)
        if best is None:
            return None
        if wanted("trace"):
            trace_tests(node, tests)
            trace_choice(best)
        return best.split(node)

    def test_on(self, node: Node, column: BinnedColumn) -> ColumnTest | None:
        """A threshold on numbers, or a branch for each category. None if all rows are alike."""
        if isinstance(column, BinnedNumbers):
            return self.thresholds.best(node, column)
        branches = node.totals_by_code(node.codes(column)).values()  # the class counts of each
        if len(branches) == 1:
            return None
        # With no sample weights, a node's weight is |S|, and a branch's cost |S_v| * entropy(S_v).
        before = node.stats.weight * node.stats.impurity
        after = math.fsum([self.criterion.cost(branch) for branch in branches])
        return Multiway(column, before - after, branches, self.default)
