"""The splitter of a single tree, which looks for the best formula at each node.

1. Try every candidate at its best cut.
2. Solve for the other constants of the most promising ones.
3. Rank the finalists again by their soft splits, and by how well they agree with each other.
4. Leave the node a leaf if the winner gains no more than chance would: the significance stop.

On a log, step 1 screens candidates on a few rows and then fits windows. Step 4 counts episodes.

Steps 2 to 4 apply only to a grammar that fits constants. Without them, this is the method of Lee
et al., Interpretable Categorization of Heterogeneous Time Series Data (2018).
"""

from __future__ import annotations

import math
from collections.abc import Sequence
from heapq import nsmallest
from operator import attrgetter, sub
from random import Random
from typing import NamedTuple

from ...core.events import emit, muted, wanted
from ...data.columns import pick
from ...grammar.expressions import FITTED
from ...tree.criteria import ENTROPY
from ...tree.grow import Split
from ...tree.node import Totals
from ..critical import replaced
from ..language import show
from ..operators.signals import SUMMARIES
from .candidates import Candidate, Form
from .context import SearchContext
from .episodes import Episodes
from .node import FormulaNode, Trial, tie_break
from .pool import inside_out
from .screening import MOST_UNSCREENED, Screen
from .soft_split import SoftSplit, alike_groups

FEWEST_FOR_MORE_BATCHES = 30  # with fewer cases, a wider search only finds more lucky fits
_MOST_BATCHES = 12
_FINALISTS = 80
_SCREENED, _SHORTLISTED = 600, 16  # rows of a log, and candidates
_AFTER_FIRST, _AFTER_SECOND = 48, 5  # the candidates that go on from a large set's samples
_REFITTED = 4  # of the formulas that have constants left to solve for
_PRICE_OF_A_CONSTANT = 1.5  # in cases, for each one after the first
_SOFT_SHARE = 0.8  # of a finalist's loss; the rest keeps an exact rule ahead of a near one
_CONSENSUS = 0.2  # the share of a node's loss that full agreement with other finalists is worth
_FEWEST_TO_STOP = 10  # a handful of series is an example to be learned, not a sample
_WEAK = 0.25  # a split is always kept if it gains this share of what a perfect one would
_LUCK = 0.6  # what the best of thousands gains by chance, in cases, per doubling of the node
_LUCKY_BITS = 1.3  # likewise, in bits
# Episodes' worth of evidence. The root needs more, since it decides if there is any rule at all.
_AGREEMENT, _AGREEMENT_AT_ROOT = 8, 12
_LUCKY_EPISODES, _MOST_LUCK = 6, 0.55  # chance can explain so many of a log's, up to this share
_MOVE, _PRICE_OF_MOVING = 0.03, 0.15  # of a test's `stake`: for each move of a window, and for all
_WORTH_FITTING = 0.1  # of the root's impurity; a node with less keeps the grammar's windows


class _Finalist(NamedTuple):
    trial: Trial
    soft_loss: float  # what the finalists are ranked by
    impurity_left: float  # the soft split's loss by the criterion, even under a user's loss
    failing: Totals


class BestSplitter:
    """Finds the formulas of the tree that grows from `root`, and notes which are `patterns`."""

    def __init__(self, context: SearchContext, rng: Random, root: FormulaNode) -> None:
        self.context, self.rng = context, rng
        self.patterns: list[Form] = []
        self._may_stop = context.settings.significance_stop and len(root.rows) >= _FEWEST_TO_STOP
        self._root, self._groups = root.node, alike_groups(root.node)
        is_pooled = context.fits_constants and not (context.settings.search or context.episodes)
        self._screens = is_pooled and len(context.series) > MOST_UNSCREENED
        self._episodes, stats = context.episodes, root.measure()
        self._whole = stats.weight * stats.impurity
        if not (context.episodes or context.target.classes):  # then each series is one
            self._episodes = Episodes(range(len(context.series)), context.target, 1)

    def best_split(self, node: FormulaNode) -> Split | None:
        """The branches of the best formula, or None if the node should stay a leaf."""
        if self._screens:
            twin, groups, trials = self._screened(node)
        else:
            twin, groups, trials = node, self._groups, self._search(self.context, node)
        if self.context.fits_constants and trials:
            soft = SoftSplit(twin.node, groups)
            finalists = _by_soft_loss(twin, soft, _refined(twin, trials))
            by_classes = self._may_stop and not self._episodes
            if by_classes and _is_insignificant(node, soft, finalists[0]):
                return None
            trials = [finalist.trial for finalist in finalists]
            leader = min(trials, key=Trial.total)
            if self.context.episodes and leader.candidate.compares == "count":
                trials.insert(0, leader)  # A count has no noise for a soft split to allow for.
        for trial in trials:
            if self.context.episodes:
                if trial.cut.below == -math.inf and trial.candidate.compares in SUMMARIES:
                    continue  # it asks if there is any value, which `F(x > c)` says more plainly
                trial = node.rounded(trial)
            formula = trial.candidate.finished(trial.cut)
            if formula is not None:
                passes = pick(trial.candidate.truths(trial.cut), twin.rows)
                if split := self.context.split(node, formula, passes, trial.total()):
                    if self._may_stop and self._lacks_evidence(node, trial, passes):
                        return None
                    if trial.candidate.others:
                        self.patterns.append(trial.candidate.form())
                    return split
        return None

    def _lacks_evidence(self, node: FormulaNode, trial: Trial, passes: Sequence[int]) -> bool:
        """Whether a split is weak for the tree as a whole, and too few episodes agree on it."""
        is_root, runs = node.node is self._root, self.context.episodes
        luck = min(_LUCKY_EPISODES / len(set(runs.numbers)), _MOST_LUCK) if is_root and runs else 0
        perfect = self._whole / max(len(self._root.counts) - 1, 1)
        if not self._episodes or trial.cut.gain > max(_WEAK, luck) * perfect:
            return False
        needed = _AGREEMENT_AT_ROOT if is_root else _AGREEMENT
        return self._episodes.agreement(node.node, node.rows, passes) < needed

    def _screened(self, node: FormulaNode) -> tuple[FormulaNode, list[Sequence[int]], list[Trial]]:
        """The node's twin in its last sample, the groups there, and the trials that got so far."""
        screen, rng = Screen(self.context, node, self.rng), self.rng
        first = screen.first()
        with muted("progress"):
            trials = self._search(first.context, screen.stand_in(first))[:_AFTER_FIRST]
        if second := screen.second():
            few = screen.stand_in(second)
            trials = _refined(few, second.retried(few, trials, rng))
            trials = nsmallest(_AFTER_SECOND, trials, key=Trial.total)
        last = screen.last(self._groups)
        twin = last.context.root(last.held(node.rows))
        twin.measure()
        groups = alike_groups(last.context.root(last.positions.values()).node)
        return twin, groups, last.retried(twin, trials, rng)

    def _search(self, context: SearchContext, node: FormulaNode) -> list[Trial]:
        """The trials, best first. The less the best explains, the more batches are tried."""
        search = context.settings.search
        if context.episodes and not search:
            trials = context.trials(node, node.best_trial, self._shortlist(node), self.rng)
            if node.node.stats.weight * node.node.stats.impurity > _WORTH_FITTING * self._whole:
                for trial in _worth_fitting(trials):
                    trials.append(self._fitted(node, trial))
                    if trials[-1].total() >= trial.total():
                        break  # where fitting does not help the leader, it seldom helps the next
            return sorted(dict.fromkeys(trials), key=Trial.total)
        trials = []
        for number in range(_MOST_BATCHES):
            pool = () if search else context.pool.batch(number)
            trials += context.trials(node, node.best_trial, pool, self.rng)
            trials.sort(key=Trial.total)
            if search or not context.target.classes or len(node.rows) < FEWEST_FOR_MORE_BATCHES:
                break
            explained = _strength(node.loss(0.0), trials[0].loss) if trials else 0
            if number + 1 >= _MOST_BATCHES * (1 - explained) ** 2:
                break
        return trials

    def _fitted(self, node: FormulaNode, first: Trial) -> Trial:
        """Compass search: move a window's end while that pays, and otherwise halve the stride."""
        best, stride = first, max(first.candidate.ends().values()) // 2 or 1
        while stride:
            drawn, ends = best.candidate.drawn, best.candidate.ends()
            moves = [(at, ends[at] + by) for at in ends for by in (-stride, stride)]
            moved = (replaced(drawn, at, (FITTED, end)) for at, end in moves if end >= 0)
            tried = filter(None, map(node.best_trial, map(self.context.candidate, moved)))
            rival = min(tried, key=Trial.total, default=best)
            if rival.loss < best.loss - _MOVE * node.stake(best) - tie_break(1):
                best, rival.penalty = rival, first.penalty + _PRICE_OF_MOVING * node.stake(rival)
            else:
                stride //= 2
        return best

    def _shortlist(self, node: FormulaNode) -> list[Candidate]:
        """The candidates that do best on a few of a log's rows of each class, by a quick sweep."""
        context, groups = self.context, node.node.by_class(node.node.rows)
        rows = [row for own in groups for row in own[:: len(own) * len(groups) // _SCREENED + 1]]
        few = FormulaNode(context.unweighted.root(rows), rows, None)
        if not few.measure().impurity:
            return context.pool.batch(0)
        trials = context.trials(few, few.best_trial, context.pool.batch(0), self.rng)
        return [trial.candidate for trial in nsmallest(_SHORTLISTED, trials, key=Trial.total)]


def _worth_fitting(trials: Sequence[Trial]) -> list[Trial]:
    """The best two that differ in more than their windows. Only the leader may have several."""
    kinds: dict[str, Trial] = {}
    for place, trial in enumerate(sorted(trials, key=Trial.total)):
        if 0 < len(trial.candidate.ends()) <= (2 if place else 4):
            kinds.setdefault(str(inside_out(trial.candidate.drawn)), trial)
    return list(kinds.values())[:2]


def _refined(node: FormulaNode, trials: Sequence[Trial]) -> list[Trial]:
    """The best few, with all their constants solved for."""
    solved = [trial for trial in trials if not trial.candidate.others][:_FINALISTS]
    worst = solved[-1].total() if len(solved) == _FINALISTS else math.inf
    rough = [trial for trial in trials if trial.candidate.others and trial.total() <= worst]
    # Solving reads all the series, which is too dear for a small corner of a large set.
    if len(node.node.scratch) > max(500, 16 * len(node.rows)):
        return solved + rough[:_REFITTED]
    return solved + [_refitted(node, trial) for trial in rough[:_REFITTED]]


def _by_soft_loss(node: FormulaNode, soft: SoftSplit, trials: Sequence[Trial]) -> list[_Finalist]:
    """The finalists, best first, as new series would probably rank them."""
    finalists = []
    for trial in trials:
        failing, share = soft.failing(trial.candidate.per_series(), trial.cut)
        price = 100 * _PRICE_OF_A_CONSTANT * len(trial.candidate.others) / len(node.rows)
        soft_loss, impurity_left = node.soft_losses(failing, soft.totals)
        softening = _SOFT_SHARE * (soft_loss - trial.loss)
        loss = trial.total() + price + softening + tie_break(1 - share)
        finalists.append(_Finalist(trial, loss, impurity_left + price, failing))
    finalists.sort(key=attrgetter("soft_loss"))
    # A pattern of events is like no other formula, so consensus would drop it for its symptoms.
    if finalists[0].trial.candidate.free and not finalists[0].trial.candidate.others:
        finalists = _by_consensus(soft, finalists, _CONSENSUS * node.loss(0.0))
    for trial, loss, *_ in finalists[:3] if wanted("trace") else ():
        formula = show(trial.candidate.closed(trial.cut))
        text = f"{formula} has loss {trial.total():.4g}, and {loss:.4g} when blurred"
        emit("trace", text, formula=formula, loss=trial.total(), blurred=loss)
    return finalists


def _by_consensus(soft: SoftSplit, finalists: list[_Finalist], worth: float) -> list[_Finalist]:
    """The finalists, best first, when agreeing with the leaders takes up to `worth` off a loss."""
    agreed = soft.consensus([finalist.trial.candidate.per_series() for finalist in finalists])
    helped = [f._replace(soft_loss=f.soft_loss - worth * a) for f, a in zip(finalists, agreed)]
    return sorted(helped, key=attrgetter("soft_loss"))


def _strength(before: float, after: float) -> float:
    """A split's gain, as a share of what one that keeps every class whole could gain."""
    most = min(before, 100 - before)
    return min(max((before - after) / most, 0), 1) if most > 0 else 1


def _is_insignificant(node: FormulaNode, soft: SoftSplit, best: _Finalist) -> bool:
    """Whether a split is weak, and gains no more than the best of thousands would by chance."""
    before = 100 * node.node.objective.criterion.cost(soft.totals) / math.fsum(soft.totals)
    # Among many classes, even a perfect split gains little, and so does luck.
    by_chance = _LUCK * math.log2(len(node.rows)) * min(2 * (100 - before), 100) / soft.size
    if _strength(before, best.impurity_left) >= _WEAK or before - best.impurity_left >= by_chance:
        return False
    # Gini hardly notices when a small risk doubles, but the bits needed to name the classes do.
    passing, bits = list(map(sub, soft.totals, best.failing)), ENTROPY.cost
    saved = (bits(soft.totals) - bits(passing) - bits(best.failing)) / math.fsum(soft.totals)
    choices = (sum(map(bool, soft.totals)) - 1) * (1 + len(best.trial.candidate.others))
    return saved * soft.size < _LUCKY_BITS * choices * math.log2(len(node.rows))


def _refitted(node: FormulaNode, trial: Trial) -> Trial:
    """Solve for each fitted constant in turn, twice over, while the others stay as they are."""
    best = trial
    for path in trial.candidate.constants() * 2:
        attempt = node.best_trial(best.candidate.reopened(best.cut, path))
        if attempt and attempt.loss <= best.loss + 1e-9:
            best, attempt.penalty = attempt, trial.penalty
    return best
