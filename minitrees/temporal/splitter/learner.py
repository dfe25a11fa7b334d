"""Growing trees whose tests are formulas from a grammar.

A table's tree can try every column. Here the tests are the sentences of a grammar, so each node
tries a sample of them: a pool that is drawn once, or those that a search meets. best.py chooses
among them for a single tree, and extreme.py for a forest.

A `?` in the grammar is a constant left open. A formula with one gives each series a number, such as
its maximum for `F(heat > ?)`, and that is cut like a table's column. A formula with several, such
as "x passes ? and then y passes ?", is called a pattern.

>>> series = [{"heat": heat} for heat in ([1, 2], [4, 4], [1, 8], [4, 9])]
>>> tree = mt.GrammarTreeClassifier(grammar=mt.Grammar.parse("test = F(`heat` > ?)"))
>>> print(tree.fit(series, ["ok", "ok", "hot", "hot"]).rules()[0].premises[0])
F(heat > 6)
"""

from __future__ import annotations

from collections import Counter
from collections.abc import Sequence
from copy import copy
from functools import cached_property, partial
from random import Random
from typing import Any

from ...core.events import muted
from ...core.seeds import stream
from ...data.series import SeriesSet
from ...tree.grow import grow
from ...tree.target import Target
from ...tree.tree import Tree
from .best import FEWEST_FOR_MORE_BATCHES, BestSplitter
from .candidates import Candidate
from .context import FormulaSettings, SearchContext
from .extreme import dealt_forest, random_split

_PATTERN_SHARE = 1 / 30  # of the draws, for each pattern: enough for most nodes to meet it
_PILOT_DEPTH = 4


class FormulaLearner:
    """Grows a tree on any rows of one set of series."""

    def __init__(
        self,
        series: SeriesSet,
        target: Target,
        settings: FormulaSettings,
        episodes: Sequence[int] | None = None,
    ) -> None:
        self._given = series, target, settings, episodes
        self.context = SearchContext(*self._given)

    def __call__(self, rows: Sequence[int], rng: Random) -> Tree:
        context, settings = self.context, self.context.settings
        root, limits = context.root(rows), (settings.max_depth, settings.min_samples_split)
        if not settings.max_features:
            return grow(BestSplitter(context, rng, root).best_split, root, *limits)
        draws = [] if settings.search else self._forest_draws
        return grow(partial(random_split, context, draws, rng), root, *limits)

    def deal(self, n_trees: int, n_jobs: int | None, executor: Any) -> list[Tree]:
        """A whole forest on all the rows, which no setting shapes."""
        return dealt_forest(self.context, Counter(self._forest_draws), n_trees, n_jobs, executor)

    def __reduce__(self) -> tuple[Any, ...]:
        """A worker process gets the data without the caches."""
        return FormulaLearner, self._given

    @cached_property
    def _forest_draws(self) -> list[Candidate]:
        """The pool, and the patterns that a careful pilot tree finds, which chance would miss."""
        context = copy(self.context)
        draws, root = context.pool.draws, context.root(context.target.rows())
        if not context.episodes:  # a log's nodes make a shortlist of their own
            context.pool = context.pool.for_patterns()
        pilot = BestSplitter(context, stream(context.settings.seed), root)
        if any(candidate.others for candidate in draws):
            with muted("trace", "progress"):
                grow(pilot.best_split, root, _PILOT_DEPTH, FEWEST_FOR_MORE_BATCHES)
        patterns = [Candidate(context.evaluator, *form) for form in pilot.patterns]
        return draws + patterns * int(_PATTERN_SHARE * len(draws))
