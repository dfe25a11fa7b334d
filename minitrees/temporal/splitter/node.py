"""The training series at one node, and the loss of each way of cutting them in two.

A formula with an open threshold gives each series a score, so it is a numeric column, and the
sweep of tree/node.py finds its best cut. The series that fail the formula are on the cut's left.
People are shown a loss instead of a gain: 100 times the mean impurity of the two sides or, for
numbers, the percentage of the node's variance that is left.
"""

from __future__ import annotations

import math
from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from functools import cached_property
from operator import sub
from random import Random
from typing import Any

from ...core.bits import bit_set, to_flags
from ...core.compat import popcount
from ...data.columns import pick
from ...tree.node import ANY_GAIN, Cut, Node, Totals, scan
from ...tree.target import NodeStats
from .candidates import Candidate

# A user's loss, which gets the weight of each class on the true side and on the false side.
SplitLoss = Callable[[Sequence[float], Sequence[float]], float]

_ROUNDING = 0.02  # of a test's `stake`, which a round threshold may cost
_DECIMALS = 11  # of a loss; rounding errors must not decide between formulas that fit equally well


class Trial:
    """How a candidate did at one node. `penalty` is the price of the candidate's size."""

    __slots__ = ("candidate", "cut", "loss", "penalty")

    def __init__(self, candidate: Candidate, cut: Cut, loss: float) -> None:
        self.candidate, self.cut, self.loss, self.penalty = candidate, cut, loss, 0.0

    def total(self) -> float:
        """The loss with the penalty, by which trials are ranked."""
        return self.loss + self.penalty


def tie_break(share_passing: float) -> float:
    """Of two equal tests, the one that fewer pass wins: an unseen category then joins the many."""
    return 1e-9 * share_passing


def somewhere_between(one: float, other: float, share: float) -> float:
    """So far along the way between two scores or, if one is infinite, the lesser."""
    at = one * share + other * (1 - share)
    return at if math.isfinite(at) else min(one, other)


class FormulaNode:
    """A tree's `node` with its `rows` in their first order, and the user's `loss` if any."""

    def __init__(self, node: Node, rows: Sequence[int], loss: SplitLoss | None) -> None:
        self.node, self.rows, self._custom_loss = node, rows, loss
        self.gain = self._custom_gain if loss else node.gain
        self.sample: Any = None  # of a large set, for screening.py; children inherit it
        self._unlike: dict[Any, list[int]] = {}

    def measure(self) -> NodeStats:
        return self.node.measure()

    def divide(self, passes: Iterable[int]) -> tuple[FormulaNode, FormulaNode]:
        """The rows that pass a test, and those that fail it."""
        yes: list[int] = []
        no: list[int] = []
        for row, passed in zip(self.rows, passes):
            (yes if passed else no).append(row)
        return self._child(yes), self._child(no)

    def _child(self, rows: list[int]) -> FormulaNode:
        node = self.node.objective.node(rows, self.node.scratch)
        child = FormulaNode(node, rows, self._custom_loss)
        child.sample = self.sample
        return child

    def loss(self, gain: float) -> float:
        """The loss of a cut with this gain."""
        stats = self.node.stats
        scale = 100 if self.node.objective.classes else 100 / stats.impurity
        return round(scale * (stats.impurity - gain / stats.weight), _DECIMALS) + 0.0

    def soft_losses(self, failing: Totals, totals: Totals) -> tuple[float, float]:
        """The loss of a soft split of some `totals`, and what it would be by the criterion."""
        if not self.node.objective.classes:
            loss = self.loss(self.node.gain(failing))
            return loss, loss
        passing, cost = list(map(sub, totals, failing)), self.node.objective.criterion.cost
        loss = 100 * (cost(passing) + cost(failing)) / math.fsum(totals)
        return self._custom_loss(passing, list(failing)) if self._custom_loss else loss, loss

    def _custom_gain(self, failing: Totals) -> float:
        """The gain that `loss` turns back into the user's loss."""
        assert self._custom_loss
        loss = self._custom_loss(list(map(sub, self.node.totals, failing)), list(failing))
        return self.node.stats.weight * (self.node.stats.impurity - loss / 100)

    def best_trial(self, candidate: Candidate) -> Trial | None:
        """A candidate at its best cut, or None if it cannot split the node."""
        if not candidate.free:
            return self._closed_trial(candidate)
        node, scores = self.node, candidate.scores
        order = sorted(node.rows, key=scores.__getitem__)
        if self._custom_loss:
            cut = scan(node, node.row_bins(order, scores), ANY_GAIN, self.gain)
        else:
            cut = node.sweep(order, scores, ANY_GAIN)
        return Trial(candidate, cut, self.loss(cut.gain)) if cut else None

    def stake(self, trial: Trial) -> float:
        """The lesser of a test's gain and the loss that it leaves."""
        return min(trial.loss, self.loss(0.0) - trial.loss)

    def rounded(self, trial: Trial) -> Trial:
        """The trial with a threshold of fewer digits, if that does all but as well.

        Among a log's many rows the best cut is in a narrow gap, whose last digits mean nothing.
        """
        candidate, cut = trial.candidate, trial.cut
        scores = pick(candidate.per_series(), self.rows)
        finite = list(filter(math.isfinite, scores)) or [0.0]
        widest, gap = max(finite) / 20 - min(finite) / 20, cut.above - cut.below
        if not 1e-300 < gap < widest:
            return trial
        for digits in range(-math.floor(math.log10(widest)), -math.floor(math.log10(gap))):
            at, room = round(cut.below + gap / 2, digits), 10.0 ** (-digits - 3)
            failing = [row for row, score in zip(self.rows, scores) if score <= at]
            totals = self.node.totals_of(failing)
            rough = self._trial(candidate, totals, len(failing), at - room, at + room)
            if rough and rough.loss <= trial.loss + _ROUNDING * self.stake(trial) + tie_break(1):
                rough.penalty = trial.penalty
                return rough
        return trial

    def random_trial(self, rng: Random, candidate: Candidate) -> Trial | None:
        """A candidate cut somewhere between two random series with different targets."""
        if not candidate.free:
            return self._closed_trial(candidate)
        scores, rows, uniform = candidate.scores, self.rows, rng.random
        one = rows[int(uniform() * len(rows))]
        others = self._rows_unlike(one) if self.node.objective.classes else rows
        at = somewhere_between(scores[one], scores[others[int(uniform() * len(others))]], uniform())
        failing = [row for row in rows if scores[row] <= at]
        return self._trial(candidate, self.node.totals_of(failing), len(failing), at, at)

    def _closed_trial(self, candidate: Candidate) -> Trial | None:
        """A formula with no free parameter has a score of 0 or 1, and its members are a bit set."""
        if not self.node.objective.classes:  # numbers have no large groups
            flags = to_flags(candidate.members, len(self.node.scratch))
            rows = [row for row in self.rows if not flags[row]]
            return self._trial(candidate, self.node.totals_of(rows), len(rows), 0, 1)
        members, failing, count = candidate.members, [0.0] * len(self.node.totals), 0
        for group, size, repeats, shares in self._groups:
            outside = (size - popcount(members & group)) * repeats
            count += outside
            for position, amount in shares:
                failing[position] += outside * amount
        return self._trial(candidate, failing, count, 0, 1)

    def _trial(
        self, candidate: Candidate, failing: Totals, count: int, below: float, above: float
    ) -> Trial | None:
        passing, fewest = len(self.rows) - count, self.node.objective.min_samples_leaf
        if count < fewest or passing < fewest:
            return None
        gain = self.gain(failing)
        loss = self.loss(gain) + tie_break(passing / len(self.rows))
        return Trial(candidate, Cut(gain, below, above), loss)

    def _rows_unlike(self, row: int) -> list[int]:
        targets = self.node.objective.values
        target = targets[row]
        if target not in self._unlike:
            self._unlike[target] = [other for other in self.rows if targets[other] != target]
        return self._unlike[target]

    @cached_property
    def _groups(self) -> list[tuple[int, int, int, list[tuple[int, float]]]]:
        """Rows with the same target, weight and number of repeats, which can be counted at once.

        Each group is its bit set, its size, its repeats, and what one row adds to the totals.
        """
        targets, weights = self.node.objective.values, self.node.objective.weights
        alike: dict[tuple[Any, float, int], list[int]] = {}
        for row, repeats in Counter(self.rows).items():
            kind = targets[row], weights[row] if weights else 1, repeats
            alike.setdefault(kind, []).append(row)
        groups = []
        for (_, _, repeats), rows in alike.items():
            shares = [pair for pair in enumerate(self.node.totals_of(rows[:1])) if pair[1]]
            groups.append((bit_set(rows, len(targets)), len(rows), repeats, shares))
        return groups
