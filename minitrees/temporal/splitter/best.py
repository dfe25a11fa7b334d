"""The finder of a single tree, which looks for the best formula at each node."""

from __future__ import annotations

import math
from collections.abc import Sequence
from operator import attrgetter, itemgetter, methodcaller
from random import Random

from ...core.events import emit, wanted
from ...grammar.expressions import show
from ...tree.criteria import gini
from ...tree.grow import Split
from ...tree.target import NodeStats
from .blur import Blur
from .candidates import Candidate
from .cuts import Cases, gini_loss, tie_break
from .finder import Entry, FormulaFinder, Study

FINALISTS = 80
REFITTED = 4  # of the formulas that have constants left to solve for
PRICE_OF_A_CONSTANT = 1.5  # in cases, for each one after the first
BLURRED_SHARE = 0.8  # of a finalist's loss; the rest keeps an exact rule ahead of a near one
FEWEST_FOR_FLUKES = 10  # a handful of series is an example to be learned, not a sample
WEAK = 0.25  # a split is never a fluke if it gains this share of what a perfect one would
LUCK = 0.6  # what the best of thousands gains by chance, in cases, per doubling of the node
MOST_BATCHES = 12
FEWEST_FOR_MORE_BATCHES = 30  # with fewer cases, a wider search only finds more flukes


class BestFinder(FormulaFinder):
    """Tries every candidate at its best cut."""

    def __init__(self, study: Study, rng: Random, rows: Sequence[int]) -> None:
        super().__init__(study, rng)
        self.winners: list[Candidate] = []
        self._may_stop = self.settings.stop_at_flukes and len(rows) >= FEWEST_FOR_FLUKES
        self._rows_by_class: list[list[int]] = [[] for _ in self.target.classes or ()]
        for row in rows:
            self._rows_by_class[self.target.values[row]].append(row)

    def best_split(self, rows: list[int], summary: NodeStats) -> Split | None:
        cases = self._cases(rows)
        entries = self._search(cases, summary)
        if self.study.fits_constants:
            entries = self._by_blurred_loss(cases, self._finalists(cases, entries))
        for loss, candidate, cut in entries:
            formula = candidate.finished(cut)
            if formula is not None:
                passes = cases.select(candidate.truths(cut))
                if split := self._split(cases, formula, passes, loss):
                    self.winners.append(candidate)
                    return split
        return None

    def _search(self, cases: Cases, summary: NodeStats) -> list[Entry]:
        """Best first. The less the best explains, the more batches of the pool are tried."""
        entries: list[Entry] = []
        for number in range(MOST_BATCHES):
            pool = () if self.settings.search else self.study.pool.batch(number)
            entries += self._entries(methodcaller("best_cut", cases), pool)
            entries.sort(key=attrgetter("loss"))
            if self.settings.search or len(cases.rows) < FEWEST_FOR_MORE_BATCHES:
                break
            explained = _strength(100 * summary.impurity, entries[0].cut.loss) if entries else 0
            if number + 1 >= MOST_BATCHES * (1 - explained) ** 2:
                break
        return entries

    def _finalists(self, cases: Cases, entries: list[Entry]) -> list[Entry]:
        """The best few, with all their constants solved for."""
        finalists = [entry for entry in entries if not entry.candidate.others][:FINALISTS]
        bar = finalists[-1].loss if len(finalists) == FINALISTS else math.inf
        rough = [entry for entry in entries if entry.candidate.others and entry.loss <= bar]
        # Solving reads all the series, which is too dear for a small corner of a large set.
        if len(self.study.series) > max(500, 16 * len(cases.rows)):
            return finalists + rough[:REFITTED]
        return finalists + [_refitted(cases, entry) for entry in rough[:REFITTED]]

    def _by_blurred_loss(self, cases: Cases, finalists: list[Entry]) -> list[Entry]:
        """The finalists in a sounder order, or none if the best of them looks like a fluke."""
        blur, judged = Blur(cases, self._rows_by_class, self.target), []
        for entry in finalists:
            sides = blur.sides(entry.candidate.per_series(), entry.cut)
            price = 100 * PRICE_OF_A_CONSTANT * len(entry.candidate.others) / len(cases.rows)
            loss = entry.loss + price + BLURRED_SHARE * (cases.loss(*sides) - entry.cut.loss)
            loss += tie_break(math.fsum(sides[0]) / math.fsum(blur.totals))
            judged.append((loss, gini_loss(*sides) + price, entry))
        judged.sort(key=itemgetter(0))
        if wanted("trace"):
            for loss, _, (plain, candidate, cut) in judged[:3]:
                formula = show(candidate.closed(cut))
                text = f"{formula} has loss {plain:.4g}, and {loss:.4g} when blurred"
                emit("trace", text, formula=formula, loss=plain, blurred=loss)
        if judged and self._may_stop and _is_fluke(cases, blur, judged[0][1]):
            return []
        return [entry for _, _, entry in judged]


def _strength(before: float, after: float) -> float:
    """A split's gain, as a share of what one that keeps every class whole could gain."""
    most = min(before, 100 - before)
    return min(max((before - after) / most, 0), 1) if most > 0 else 1


def _is_fluke(cases: Cases, blur: Blur, after: float) -> bool:
    """Whether a split is weak, and gains no more than the best of thousands would by chance."""
    before = 100 * gini(blur.totals, math.fsum(blur.totals))
    weight = math.fsum(blur.totals) / math.fsum(cases.totals) * len(cases.rows)
    # Among many classes, even a perfect split gains little, and so does luck.
    by_chance = LUCK * math.log2(len(cases.rows)) * min(2 * (100 - before), 100) / weight
    return _strength(before, after) < WEAK and before - after < by_chance


def _refitted(cases: Cases, entry: Entry) -> Entry:
    """Solve for each fitted constant in turn, twice over, while the others stay as they are."""
    _, candidate, cut = entry
    for path in candidate.constants() * 2:
        attempt = candidate.reopened(cut, path)
        better = cases.best_cut(attempt.scores)
        if better.loss <= cut.loss + 1e-9:
            candidate, cut = attempt, better
    return Entry(entry.loss - entry.cut.loss + cut.loss, candidate, cut)
