"""What all the trees that are grown on one set of series can share."""

from __future__ import annotations

import math
from collections.abc import Callable, Iterable, Sequence
from copy import copy
from functools import cached_property
from random import Random
from typing import NamedTuple

from ...data.columns import pick
from ...data.series import SeriesSet
from ...grammar.expressions import Expression
from ...grammar.search import Search
from ...tree.criteria import GINI, Criterion
from ...tree.fast import objective_for
from ...tree.grow import Split
from ...tree.node import Objective
from ...tree.target import Target
from ..formula import Formula
from ..grammars import Grammar
from ..looking_back import evaluator_for
from ..predicate import FormulaTest
from .candidates import Candidate
from .episodes import Episodes
from .node import FormulaNode, SplitLoss, Trial
from .pool import Pool

_EVEN_LOSS = 50  # of a node with two classes in equal numbers
_DOUBT_OF_A_DIFFERENCE = 0.02  # the share of its gain that does not count


class FormulaSettings(NamedTuple):
    """How a tree of formulas is grown. The estimators' parameters explain these."""

    grammar: Grammar
    search: Search | None  # None tries one pool of `n_candidates` formulas at every node
    n_candidates: int
    criterion: Criterion
    loss: SplitLoss | None  # None ranks formulas by the criterion
    size_penalty: float
    max_depth: float
    min_samples_split: int
    min_samples_leaf: int
    cache_mb: float
    seed: int
    differences: bool = True
    significance_stop: bool = False
    max_features: int = 0  # above 0, a node tries only so many candidates, each at a random cut


class SearchContext:
    """One set of series with its target, the grammar's formulas, and the cache of their values.

    `episodes` has a number for each case, which those that are near copies share.
    """

    def __init__(
        self,
        series: SeriesSet,
        target: Target,
        settings: FormulaSettings,
        episodes: Sequence[int] | None = None,
    ) -> None:
        self.series, self.target, self.settings = series, target, settings
        self.episodes = Episodes(episodes, target, settings.min_samples_leaf) if episodes else None
        self.objective = objective_for(target, settings.criterion, settings.min_samples_leaf)
        grammar, search = settings.grammar.for_data(series, settings.differences), settings.search
        self.fits_constants = grammar.fits_constants
        self.evaluator = evaluator_for(series, grammar.operators, settings.cache_mb)
        self.space = grammar.space(search.depth if search else None)
        self.pool = Pool(self.evaluator, self.space, settings.n_candidates, settings.seed)
        self._blank = Formula("true", grammar.plugins)

    def only(self, rows: Sequence[int]) -> SearchContext:
        """The same search on some of the series, which are numbered afresh."""
        part, (values, classes, weights), settings = copy(self), self.target, self.settings
        part.series = self.series.take(rows)
        part.target = Target(pick(values, rows), classes, weights and pick(weights, rows))
        part.objective = objective_for(part.target, settings.criterion, settings.min_samples_leaf)
        part.evaluator = evaluator_for(part.series, self.evaluator.operators, settings.cache_mb / 4)
        part.pool = self.pool.on(part.evaluator)
        return part

    @cached_property
    def unweighted(self) -> Objective:
        """The objective whose sweep is quickest."""
        criterion = GINI if self.target.classes else self.settings.criterion
        return objective_for(self.target._replace(weights=None), criterion)

    def root(self, rows: Iterable[int]) -> FormulaNode:
        """The first node of a new tree."""
        rows = list(rows)
        return FormulaNode(self.objective.root(rows), rows, self.settings.loss)

    def trials(
        self,
        node: FormulaNode,
        try_out: Callable[[Candidate], Trial | None],
        pool: Iterable[Candidate],
        rng: Random,
    ) -> list[Trial]:
        """The candidates that split a node: those that the search meets, or else the pool's."""
        search, size_penalty = self.settings.search, self.settings.size_penalty
        before = node.loss(0.0)
        if self.fits_constants:  # or size alone would decide where one class is rare
            size_penalty *= min(before / _EVEN_LOSS, 1)

        def doubt(trial: Trial) -> float:
            return _DOUBT_OF_A_DIFFERENCE * (before - trial.loss) * trial.candidate.subtracts

        if search is None:
            trials = [trial for trial in map(try_out, pool) if trial and trial.loss < math.inf]
            for trial in trials:
                trial.penalty = size_penalty * trial.candidate.size + doubt(trial)
            return trials
        met: dict[Expression, Trial] = {}

        def loss(template: Expression) -> float:
            trial = try_out(self.candidate(template))
            if trial and trial.loss < math.inf:
                met[template] = trial
            return trial.loss + doubt(trial) if trial else math.inf

        totals = search.explore(self.space, loss, rng, size_penalty)
        for template, trial in met.items():
            trial.penalty = totals[template] - trial.loss
        return list(met.values())

    def candidate(self, template: Expression) -> Candidate:
        if not self.fits_constants:
            return Candidate(self.evaluator, self.evaluator.adapted(template), drawn=template)
        key, memo = (Candidate, template), self.evaluator.memo
        known: Candidate | None = memo.get(key)
        return known or memo.keep(key, Candidate.of(self.evaluator, template), 8 * len(self.series))

    def split(
        self, node: FormulaNode, formula: Expression, passes: Iterable[int], loss: float
    ) -> Split | None:
        """The two branches of a formula, unless one of them would get too few series."""
        yes, no = node.divide(passes)
        if min(len(yes.rows), len(no.rows)) < self.settings.min_samples_leaf:
            return None
        if self.episodes and not all(self.episodes.can_carry(side.node) for side in (yes, no)):
            return None
        test = self.test(formula)
        return Split([(test, yes), (test.opposites()[0], no)], loss)

    def test(self, formula: Expression) -> FormulaTest:
        return FormulaTest.of(self._blank.with_expression(formula), self.series.schema)
