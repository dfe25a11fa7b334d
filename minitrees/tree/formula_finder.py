"""The split finders that search a grammar for the formula to test at each node."""

from __future__ import annotations

import math
from collections.abc import Callable, Iterable, Sequence
from functools import cached_property
from random import Random
from typing import Any, NamedTuple

from ..core.bits import to_flags
from ..core.events import emit
from ..core.seeds import stream
from ..data.series import SeriesSet
from ..grammar.derivations import Space
from ..grammar.expressions import FITTED, Expression, parts
from ..grammar.search import Search
from ..temporal.critical import counts_steps
from ..temporal.evaluator import Evaluator
from ..temporal.formula import Formula
from ..temporal.grammars import Grammar
from .criteria import class_summary
from .formula_blur import Blur, rescaled
from .formula_candidates import Candidate
from .formula_cuts import Cases, Cut, SplitLoss
from .formula_predicate import Holds
from .grow import Split, grow
from .target import Summary, Target
from .tree import Tree

FINALISTS = 80
REFITTED = 3  # of the finalists that have constants left to solve for
PRICE_OF_A_CONSTANT = 1.5  # in cases, for each constant after the first
MIX = 0.2


class Settings(NamedTuple):
    grammar: Grammar
    search: Search | None  # None draws `n_candidates` formulas once, for all nodes and trees
    n_candidates: int
    loss: SplitLoss
    size_penalty: float
    max_depth: float
    min_samples_split: int
    min_samples_leaf: int
    cache_mb: float
    seed: int
    max_features: int = 0  # above 0, a node tries only so many candidates, each at a random cut


class FormulaLearner:
    """Grows trees on one set of series, and keeps what they can share."""

    def __init__(self, series: SeriesSet, target: Target, settings: Settings) -> None:
        self.series, self.target, self.settings = series, target, settings
        self.grammar = settings.grammar.for_data(series)
        self.fits_constants = self.grammar.fits_constants
        self.blank = Formula("true", self.grammar.plugins)

    def __call__(self, rows: Sequence[int], rng: Random) -> Tree:
        finder = (RandomFinder if self.settings.max_features else BestFinder)(self, rows, rng)
        return grow(finder, list(rows), self.settings.max_depth, self.settings.min_samples_split)

    def __reduce__(self) -> tuple[Any, ...]:
        return FormulaLearner, (self.series, self.target, self.settings)  # without the caches

    @cached_property
    def evaluator(self) -> Evaluator:
        return Evaluator(self.series, self.grammar.operators, self.settings.cache_mb)

    @cached_property
    def space(self) -> Space:
        return self.grammar.space(self.settings.search and self.settings.search.depth)

    @cached_property
    def pool(self) -> list[tuple[Candidate, float]]:
        """Candidates drawn once, each with its size penalty, and as often as it was drawn."""
        pick = self.space.at_random(stream(self.settings.seed, "pool"))
        drawn = [self.space.derive(pick) for _ in range(self.settings.n_candidates)]
        measured: dict[Expression, Any] = dict.fromkeys(template for template, _ in drawn)
        # Formulas on the same signal are measured together, while the cache still holds it.
        for done, template in enumerate(sorted(measured, key=_inside_out)):
            measured[template] = Candidate.of(self.evaluator, template)
            if not done % 16:
                emit("progress", "measuring formulas", done=done, total=len(measured))
        penalty = self.settings.size_penalty
        return [(measured[template], penalty * len(choices)) for template, choices in drawn]

    def candidate(self, template: Expression) -> Candidate:
        if not self.fits_constants:
            return Candidate(self.evaluator, template, (), ())
        key, memo = (Candidate, template), self.evaluator.memo
        known: Candidate | None = memo.get(key)
        return known or memo.keep(key, Candidate.of(self.evaluator, template), 8 * len(self.series))


def _inside_out(template: Expression) -> list[str]:
    names = [part[0] if isinstance(part, tuple) else part for part in parts(template)]
    return [name for name in reversed(names) if isinstance(name, str) and name != FITTED]


class Entry(NamedTuple):
    """A candidate as it did at one node. `loss` includes the penalty."""

    loss: float
    candidate: Candidate
    cut: Cut


class _Finder:
    def __init__(self, learner: FormulaLearner, rows: Sequence[int], rng: Random) -> None:
        self.learner, self.rng = learner, rng
        self.target, self.settings = learner.target, learner.settings

    def summarise(self, rows: list[int]) -> Summary:
        return class_summary(len(rows), self.target.class_weights(rows))

    def _cases(self, rows: list[int]) -> Cases:
        return Cases(rows, self.target, self.settings.loss, self.settings.min_samples_leaf)

    def _try(
        self,
        cases: Cases,
        find_cut: Callable[[Sequence[float]], Cut],
        pool: Callable[[], Iterable[tuple[Candidate, float]]],
    ) -> list[Entry]:
        """The candidates that the search meets or, without one, those of the pool."""

        def cut_of(candidate: Candidate) -> Cut:
            if candidate.hole:
                return find_cut(candidate.scores)
            return Cut(cases.loss_of(candidate.members), 0.0, 1.0)

        learner, search = self.learner, self.settings.search
        if search is None:
            return [Entry((cut := cut_of(c)).loss + penalty, c, cut) for c, penalty in pool()]
        met = []

        def loss(template: Expression) -> float:
            candidate = learner.candidate(template)
            met.append((candidate, cut_of(candidate)))
            return met[-1][1].loss

        found = search.explore(learner.space, loss, self.rng, self.settings.size_penalty)
        return [Entry(total, *pair) for total, pair in zip(found.values(), met)]

    def _split(
        self, expression: Expression, rows: list[int], passes: Iterable[Any], loss: float
    ) -> Split | None:
        sides: tuple[list[int], list[int]] = [], []
        for row, passed in zip(rows, passes):
            sides[not passed].append(row)
        if min(map(len, sides)) < self.settings.min_samples_leaf:
            return None
        formula = self.learner.blank.with_expression(expression)
        return Split([(Holds(formula), sides[0]), (Holds(formula.negated()), sides[1])], loss)


class BestFinder(_Finder):
    """Tries every candidate at its best cut."""

    def __init__(self, learner: FormulaLearner, rows: Sequence[int], rng: Random) -> None:
        super().__init__(learner, rows, rng)
        self.blur = Blur(rows, self.target)
        self._noises: dict[Candidate, tuple[list[float], float]] = {}

    def best_split(self, rows: list[int], summary: Summary) -> Split | None:
        cases, learner = self._cases(rows), self.learner
        entries = self._try(cases, cases.best_cut, lambda: dict(learner.pool).items())
        entries = sorted((e for e in entries if e.loss < math.inf), key=lambda entry: entry.loss)
        if learner.fits_constants:
            entries = self._finalists(cases, entries)
        for entry in entries:
            expression = entry.candidate.finished(entry.cut)
            if expression is not None:
                flags = to_flags(learner.evaluator.members(expression), len(learner.series))
                if split := self._split(expression, rows, cases.select(flags), entry.loss):
                    return split
        return None

    def _finalists(self, cases: Cases, entries: list[Entry]) -> list[Entry]:
        """The best few, with all their constants solved for, in order of their blurred loss."""
        price = 100 * PRICE_OF_A_CONSTANT / len(cases.rows)
        finalists = [entry for entry in entries if not entry.candidate.others][:FINALISTS]
        bar = finalists[-1].loss if len(finalists) == FINALISTS else math.inf
        rough = [entry for entry in entries if entry.candidate.others][:REFITTED]
        finalists += [
            _refitted(cases, entry) for entry in rough if entry.loss + price <= bar or not finalists
        ]
        witnesses = self.blur.witnesses(cases)

        def blurred(entry: Entry) -> float:
            total, candidate, cut = entry
            scores = (
                candidate.scores
                if candidate.hole
                else to_flags(candidate.members, len(self.target.values))
            )
            if candidate not in self._noises:
                scaled = rescaled(scores)
                self._noises[candidate] = scaled, self.blur.noise(scaled)
            scaled, noise = self._noises[candidate]
            at = (
                (scaled[scores.index(cut.low)] + scaled[scores.index(cut.high)]) / 2
                if candidate.hole
                else 0.5
            )
            loss = self.blur.loss(cases, witnesses, scaled, noise, at)
            return total + (1 - MIX) * (loss - cut.loss) + price * len(candidate.others)

        return sorted(finalists, key=blurred)


def _refitted(cases: Cases, entry: Entry) -> Entry:
    """Solve for each fitted constant in turn, twice over, while the others stay as they are."""
    total, candidate, cut = entry
    evaluator, expression = candidate.evaluator, candidate.expression
    paths = [path for path in (*candidate.others, candidate.hole) if path]
    paths.sort(key=lambda path: not counts_steps(evaluator, expression, path))
    for path in paths * 2:
        attempt = candidate.reopened(cut, path)
        better = cases.best_cut(attempt.scores)
        if better.loss <= cut.loss + 1e-9:
            candidate, cut = attempt, better
    return Entry(total - entry.cut.loss + cut.loss, candidate, cut)


class RandomFinder(_Finder):
    """Tries a few candidates, each at a random cut, as extremely randomised trees do."""

    def best_split(self, rows: list[int], summary: Summary) -> Split | None:
        cases, rng = self._cases(rows), self.rng

        def few() -> list[tuple[Candidate, float]]:
            return rng.choices(self.learner.pool, k=self.settings.max_features)

        for _ in range(5):
            entries = self._try(cases, lambda scores: cases.random_cut(scores, rng), few)
            loss, candidate, cut = min(entries, key=lambda entry: entry.loss)
            if loss < math.inf:
                if candidate.hole:
                    scores, at = cases.select(candidate.scores), cut.low
                    passes: Sequence[Any] = [score > at for score in scores]
                    low, high = max(s for s in scores if s <= at), min(s for s in scores if s > at)
                    cut = Cut(
                        cut.loss, low / 2 + at / 2, high / 2 + at / 2 if at > -math.inf else high
                    )
                else:
                    passes = cases.select(to_flags(candidate.members, len(self.target.values)))
                if (expression := candidate.finished(cut)) is not None:
                    return self._split(expression, rows, passes, loss)
        return None
