"""What the two finders of formulas share: the settings, the data and the way to try candidates."""

from __future__ import annotations

import math
from collections.abc import Callable, Iterable
from random import Random
from typing import Any, NamedTuple

from ...data.series import SeriesSet
from ...grammar.expressions import Expression
from ...grammar.search import Search
from ...tree.criteria import class_summary
from ...tree.grow import Split
from ...tree.target import NodeStats, Target
from ..evaluator import Evaluator
from ..formula import Formula
from ..grammars import Grammar
from .candidates import Candidate
from .cuts import Cases, Cut, SplitLoss
from .pool import Pool
from .predicate import FormulaTest


class Settings(NamedTuple):
    grammar: Grammar
    search: Search | None  # None tries one pool of `n_candidates` formulas at every node
    n_candidates: int
    loss: SplitLoss
    size_penalty: float
    max_depth: float
    min_samples_split: int
    min_samples_leaf: int
    cache_mb: float
    seed: int
    stop_at_flukes: bool = False
    max_features: int = 0  # above 0, a node tries only so many candidates, each at a random cut


class Entry(NamedTuple):
    """How a candidate did at one node. `loss` includes the size penalty, and `cut.loss` not."""

    loss: float
    candidate: Candidate
    cut: Cut


class Study:
    """One set of series, and all that the trees grown on it can share."""

    def __init__(self, series: SeriesSet, target: Target, settings: Settings) -> None:
        self.series, self.target, self.settings = series, target, settings
        grammar, search = settings.grammar.for_data(series), settings.search
        self.fits_constants = grammar.fits_constants
        self.evaluator = Evaluator(series, grammar.operators, settings.cache_mb)
        self.space = grammar.space(search.depth if search else None)
        self.pool = Pool(self.evaluator, self.space, settings.n_candidates, settings.seed)
        self.blank = Formula("true", grammar.plugins)

    def candidate(self, template: Expression) -> Candidate:
        if not self.fits_constants:
            return Candidate(self.evaluator, template)
        key, memo = (Candidate, template), self.evaluator.memo
        known: Candidate | None = memo.get(key)
        return known or memo.keep(key, Candidate.of(self.evaluator, template), 8 * len(self.series))


class FormulaFinder:
    """What both finders share. A node's cases are a list of rows."""

    def __init__(self, study: Study, rng: Random) -> None:
        self.study, self.rng = study, rng
        self.target, self.settings = study.target, study.settings

    def summarise(self, rows: list[int]) -> NodeStats:
        return class_summary(len(rows), self.target.class_weights(rows))

    def _cases(self, rows: list[int]) -> Cases:
        return Cases(rows, self.target, self.settings.loss, self.settings.min_samples_leaf)

    def _entries(
        self, cut_of: Callable[[Candidate], Cut], pool: Iterable[Candidate]
    ) -> list[Entry]:
        """The candidates that split the node: those that the search meets, or else the pool's."""
        search, penalty = self.settings.search, self.settings.size_penalty
        if search is None:
            tried = [(candidate, cut_of(candidate)) for candidate in pool]
            losses: Iterable[float] = [cut.loss + penalty * c.size for c, cut in tried]
        else:
            tried = []

            def loss(template: Expression) -> float:
                candidate = self.study.candidate(template)
                tried.append((candidate, cut_of(candidate)))
                return tried[-1][1].loss

            losses = search.explore(self.study.space, loss, self.rng, penalty).values()
        return [Entry(total, *pair) for total, pair in zip(losses, tried) if total < math.inf]

    def _split(
        self, cases: Cases, formula: Expression, passes: Iterable[Any], loss: float
    ) -> Split | None:
        yes: list[int] = []
        no: list[int] = []
        for row, passed in zip(cases.rows, passes):
            (yes if passed else no).append(row)
        if min(len(yes), len(no)) < self.settings.min_samples_leaf:
            return None
        test = self.study.blank.with_expression(formula)
        return Split([(FormulaTest(test), yes), (FormulaTest(test.negated()), no)], loss)
