"""Growing trees of formulas."""

from __future__ import annotations

from collections.abc import Sequence
from functools import cached_property
from random import Random
from typing import Any

from ...core.events import muted
from ...core.seeds import stream
from ...data.series import SeriesSet
from ...tree.grow import Splitter, grow
from ...tree.target import Target
from ...tree.tree import Tree
from .best import FEWEST_FOR_MORE_BATCHES, BestFinder
from .candidates import Candidate
from .extreme import RandomFinder
from .finder import Settings, Study

_PATTERN_SHARE = 1 / 30  # of the draws, for each pattern: enough for most nodes to meet it


class FormulaLearner:
    """Grows a tree on any rows of one set of series."""

    def __init__(self, series: SeriesSet, target: Target, settings: Settings) -> None:
        self.study = Study(series, target, settings)

    def __call__(self, rows: Sequence[int], rng: Random) -> Tree:
        settings = self.study.settings
        finder: Splitter
        if settings.max_features:
            finder = RandomFinder(self.study, rng, [] if settings.search else self._forest_draws)
        else:
            finder = BestFinder(self.study, rng, rows)
        return grow(finder, list(rows), settings.max_depth, settings.min_samples_split)

    def __reduce__(self) -> tuple[Any, ...]:
        study = self.study
        return FormulaLearner, (study.series, study.target, study.settings)  # without the caches

    @cached_property
    def _forest_draws(self) -> list[Candidate]:
        """The pool, and the patterns that one careful tree finds, since chance would miss them."""
        draws, rows = self.study.pool.draws, self.study.target.rows()
        scout = BestFinder(self.study, stream(self.study.settings.seed), rows)
        if any(candidate.others for candidate in draws):
            with muted("trace", "progress"):
                grow(scout, rows, max_depth=4, min_split=FEWEST_FOR_MORE_BATCHES)
        patterns = [winner for winner in scout.winners if winner.others]
        return draws + patterns * int(_PATTERN_SHARE * len(draws))
