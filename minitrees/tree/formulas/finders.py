"""The split finders that search a grammar for the formula to test at each node."""

from __future__ import annotations

import math
from collections.abc import Callable, Iterable, Sequence
from functools import cached_property, partial
from operator import attrgetter, itemgetter
from random import Random
from typing import Any, NamedTuple

from ...core.bits import to_flags
from ...core.events import emit, muted, wanted
from ...core.seeds import stream
from ...data.series import SeriesSet
from ...grammar.expressions import Expression, show
from ...grammar.search import Search
from ...temporal.evaluator import Evaluator
from ...temporal.formula import Formula
from ...temporal.grammars import Grammar
from ..criteria import class_summary, gini
from .blur import Blur
from .candidates import Candidate
from .cuts import Cases, Cut, SplitLoss, gini_loss
from .pool import Pool
from .predicate import Holds
from ..grow import Split, grow
from ..target import Summary, Target
from ..tree import Tree

FINALISTS = 80
REFITTED = 4  # of the formulas that have constants left to solve for
PRICE_OF_A_CONSTANT = 1.5  # in cases, for each one after the first
BLURRED_SHARE = 0.8  # of a finalist's loss; the rest keeps an exact rule ahead of a near one
MOST_BATCHES = 12
FEWEST_FOR_MORE_BATCHES = 30  # with fewer cases, a wider search only finds more flukes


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


class FormulaLearner:
    """Grows trees on one set of series, and keeps what they can share."""

    def __init__(self, series: SeriesSet, target: Target, settings: Settings) -> None:
        self.series, self.target, self.settings = series, target, settings
        grammar, search = settings.grammar.for_data(series), settings.search
        self.fits_constants = grammar.fits_constants
        self.evaluator = Evaluator(series, grammar.operators, settings.cache_mb)
        self.space = grammar.space(search.depth if search else None)
        self.pool = Pool(self.evaluator, self.space, settings.n_candidates, settings.seed)
        self.blank = Formula("true", grammar.plugins)

    def __call__(self, rows: Sequence[int], rng: Random) -> Tree:
        finder = (
            RandomFinder(self, rng) if self.settings.max_features else BestFinder(self, rng, rows)
        )
        return grow(finder, list(rows), self.settings.max_depth, self.settings.min_samples_split)

    def __reduce__(self) -> tuple[Any, ...]:
        return FormulaLearner, (self.series, self.target, self.settings)  # without the caches

    @cached_property
    def forest_draws(self) -> list[Candidate]:
        """The pool, and the patterns that one careful tree finds, since chance would miss them."""
        scout = BestFinder(self, stream(self.settings.seed), self.target.rows())
        if self.fits_constants and self.pool.draws:
            with muted("trace", "progress"):
                grow(scout, self.target.rows(), max_depth=4, min_split=FEWEST_FOR_MORE_BATCHES)
        patterns = [winner for winner in scout.winners if winner.others]
        return self.pool.draws + patterns * (len(self.pool.draws) // 30)

    def candidate(self, template: Expression) -> Candidate:
        if not self.fits_constants:
            return Candidate(self.evaluator, template)
        key, memo = (Candidate, template), self.evaluator.memo
        known: Candidate | None = memo.get(key)
        return known or memo.keep(key, Candidate.of(self.evaluator, template), 8 * len(self.series))


class _Finder:
    """What both finders share. A node's cases are a list of rows."""

    def __init__(self, learner: FormulaLearner, rng: Random) -> None:
        self.learner, self.rng = learner, rng
        self.target, self.settings = learner.target, learner.settings

    def summarise(self, rows: list[int]) -> Summary:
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
                candidate = self.learner.candidate(template)
                tried.append((candidate, cut_of(candidate)))
                return tried[-1][1].loss

            losses = search.explore(self.learner.space, loss, self.rng, penalty).values()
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
        test = self.learner.blank.with_expression(formula)
        return Split([(Holds(test), yes), (Holds(test.negated()), no)], loss)


class BestFinder(_Finder):
    """Tries every candidate at its best cut."""

    def __init__(self, learner: FormulaLearner, rng: Random, rows: Sequence[int]) -> None:
        super().__init__(learner, rng)
        self.winners: list[Candidate] = []
        self._rows_by_class: list[list[int]] = [[] for _ in self.target.classes or ()]
        for row in rows:
            self._rows_by_class[self.target.values[row]].append(row)

    def best_split(self, rows: list[int], summary: Summary) -> Split | None:
        cases = self._cases(rows)
        entries = self._search(cases, summary)
        if self.learner.fits_constants:
            entries = self._by_blurred_loss(cases, _finalists(cases, entries))
        for loss, candidate, cut in entries:
            formula = candidate.finished(cut)
            if formula is not None:
                flags = to_flags(self.learner.evaluator.members(formula), len(self.target.values))
                if split := self._split(cases, formula, cases.select(flags), loss):
                    self.winners.append(candidate)
                    return split
        return None

    def _search(self, cases: Cases, summary: Summary) -> list[Entry]:
        """Best first. The less the best explains, the more batches of the pool are tried."""
        entries: list[Entry] = []
        for number in range(MOST_BATCHES):
            pool = () if self.settings.search else self.learner.pool.batch(number)
            entries += self._entries(partial(_best_cut, cases), pool)
            entries.sort(key=attrgetter("loss"))
            if self.settings.search or len(cases.rows) < FEWEST_FOR_MORE_BATCHES:
                break
            explained = _strength(100 * summary.impurity, entries[0].cut.loss) if entries else 0
            if number + 1 >= MOST_BATCHES * (1 - explained) ** 2:
                break
        return entries

    def _by_blurred_loss(self, cases: Cases, finalists: list[Entry]) -> list[Entry]:
        """The finalists in a sounder order, or none if the best of them looks like a fluke."""
        blur, judged = Blur(cases, self._rows_by_class, self.target), []
        for entry in finalists:
            sides = blur.sides(entry.candidate.per_series(), entry.cut)
            price = 100 * PRICE_OF_A_CONSTANT * len(entry.candidate.others) / len(cases.rows)
            loss = entry.loss + price + BLURRED_SHARE * (cases.loss(*sides) - entry.cut.loss)
            judged.append((loss, gini_loss(*sides) + price, entry))
        judged.sort(key=itemgetter(0))
        if wanted("trace"):
            for loss, _, (plain, candidate, cut) in judged[:3]:
                formula = show(candidate.closed(cut))
                text = f"{formula} has loss {plain:.4g}, and {loss:.4g} when blurred"
                emit("trace", text, formula=formula, loss=plain, blurred=loss)
        if judged and self.settings.stop_at_flukes and _is_fluke(cases, blur, judged[0][1]):
            return []
        return [entry for _, _, entry in judged]


def _best_cut(cases: Cases, candidate: Candidate) -> Cut:
    if candidate.hole:
        return cases.best_cut(candidate.scores)
    return Cut(cases.loss_of(candidate.members), 0, 1)


def _strength(before: float, after: float) -> float:
    """A split's gain, as a share of what one that keeps every class whole could gain."""
    most = min(before, 100 - before)
    return min(max((before - after) / most, 0), 1) if most > 0 else 1


def _is_fluke(cases: Cases, blur: Blur, after: float) -> bool:
    """Whether a split is weak, and gains no more than the best of thousands would by chance."""
    before = 100 * gini(blur.totals, math.fsum(blur.totals))
    weight = math.fsum(blur.totals) / math.fsum(cases.totals) * len(cases.rows)
    by_chance = 1.2 * math.log2(len(cases.rows)) * min(100 - before, 50) / weight
    return _strength(before, after) < 0.25 and before - after < by_chance


def _finalists(cases: Cases, entries: list[Entry]) -> list[Entry]:
    """The best few, with all their constants solved for."""
    finalists = [entry for entry in entries if not entry.candidate.others][:FINALISTS]
    bar = finalists[-1].loss if len(finalists) == FINALISTS else math.inf
    rough = [entry for entry in entries if entry.candidate.others][:REFITTED]
    return finalists + [_refitted(cases, entry) for entry in rough if entry.loss <= bar]


def _refitted(cases: Cases, entry: Entry) -> Entry:
    """Solve for each fitted constant in turn, twice over, while the others stay as they are."""
    _, candidate, cut = entry
    for path in candidate.constants() * 2:
        attempt = candidate.reopened(cut, path)
        better = cases.best_cut(attempt.scores)
        if better.loss <= cut.loss + 1e-9:
            candidate, cut = attempt, better
    return Entry(entry.loss - entry.cut.loss + cut.loss, candidate, cut)


class RandomFinder(_Finder):
    """Tries a few candidates, each at a random cut, as extremely randomised trees do."""

    def best_split(self, rows: list[int], summary: Summary) -> Split | None:
        cases, rng, settings = self._cases(rows), self.rng, self.settings

        def random_cut(candidate: Candidate) -> Cut:
            return (
                cases.random_cut(candidate.scores, rng)
                if candidate.hole
                else _best_cut(cases, candidate)
            )

        for _ in range(5):  # a few unlucky draws must not end a branch
            few = (
                ()
                if settings.search
                else rng.choices(self.learner.forest_draws, k=settings.max_features)
            )
            for loss, candidate, cut in sorted(
                self._entries(random_cut, few), key=attrgetter("loss")
            ):
                scores = cases.select(candidate.per_series())
                formula = candidate.finished(_widened(cut, scores) if candidate.hole else cut)
                if formula is not None:
                    return self._split(cases, formula, [score > cut.low for score in scores], loss)
        return None


def _widened(cut: Cut, scores: Sequence[float]) -> Cut:
    """From a cut at one point to one that reaches halfway to the nearest score on each side."""
    at = cut.low
    low, high = max(s for s in scores if s <= at), min(s for s in scores if s > at)
    if math.isinf(low) or math.isinf(high):
        return Cut(cut.loss, low, high)
    return Cut(cut.loss, low / 2 + at / 2, high / 2 + at / 2)
