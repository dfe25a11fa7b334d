"""The finder of a forest, whose trees are extremely randomised (Geurts, Ernst and Wehenkel)."""

from __future__ import annotations

import math
from collections.abc import Sequence
from functools import partial
from operator import attrgetter
from random import Random

from ...tree.grow import Split
from ...tree.target import NodeStats
from .candidates import Candidate
from .cuts import Cases, Cut
from .finder import FormulaFinder, Study

_ATTEMPTS = 5  # a few unlucky draws must not end a branch


class RandomFinder(FormulaFinder):
    """Tries a few of the `draws` at each node, each at a random cut."""

    def __init__(self, study: Study, rng: Random, draws: Sequence[Candidate]) -> None:
        super().__init__(study, rng)
        self.draws = draws

    def best_split(self, rows: list[int], summary: NodeStats) -> Split | None:
        cases = self._cases(rows)
        cut_of = partial(self._random_cut, cases)
        for _ in range(_ATTEMPTS):
            few = self.rng.choices(self.draws, k=self.settings.max_features) if self.draws else ()
            for loss, candidate, cut in sorted(self._entries(cut_of, few), key=attrgetter("loss")):
                scores = cases.select(candidate.per_series())
                formula = candidate.finished(_widened(cut, scores))
                if formula is not None:
                    return self._split(cases, formula, [score > cut.low for score in scores], loss)
        return None

    def _random_cut(self, cases: Cases, candidate: Candidate) -> Cut:
        if candidate.hole:
            return cases.random_cut(candidate.scores, self.rng)
        return candidate.best_cut(cases)


def _widened(cut: Cut, scores: Sequence[float]) -> Cut:
    """From a cut at one point to one that reaches halfway to the nearest score on each side."""
    at = cut.low
    low, high = max(s for s in scores if s <= at), min(s for s in scores if s > at)
    if math.isinf(low) or math.isinf(high):
        return Cut(cut.loss, low, high)
    return Cut(cut.loss, low / 2 + at / 2, high / 2 + at / 2)
