"""Growing trees on steps. Neighbours are near copies, so the search reads only some of them.

Its cost then hardly depends on the length of the log. A rare class is thinned less than the
others, and its rows weigh less to make up for that.
"""

from __future__ import annotations

import math
from collections.abc import Sequence
from random import Random

from ...core.seeds import stream
from ...data.columns import pick
from ...tree.ensemble import TreeEnsemble
from ...tree.fast import objective_for
from ...tree.target import Target
from ...tree.tree import Tree
from ..steps import Steps
from .context import FormulaSettings
from .episodes import episodes_of
from .learner import FormulaLearner

_SEARCHED, _OF_EACH_CLASS = 4000, 400  # rows
_FOR_EACH_RANDOM_TREE = 600  # of those, since a forest's trees together see them all


class StepLearner:
    """Grows a tree on any rows of a log."""

    def __init__(self, steps: Steps, target: Target, settings: FormulaSettings) -> None:
        self.steps, self.target, self.settings = steps, target, settings
        rows, weights = _thinned(steps, target, stream(settings.seed, "thinning"))
        self._position = dict(zip(rows, range(len(rows))))
        thin = Target(pick(target.values, rows), target.classes, weights)
        episodes = pick(episodes_of(steps, target), rows)
        self._learner = FormulaLearner(steps.take(rows).trimmed(), thin, settings, episodes)

    def __call__(self, rows: Sequence[int], rng: Random) -> Tree:
        thin = [self._position[row] for row in self._searched(rows)]
        if self.settings.max_features:
            return self._learner(rng.sample(thin, min(len(thin), _FOR_EACH_RANDOM_TREE)), rng)
        tree = self._learner(thin, rng)
        if len(thin) < len(rows):
            self._recount(tree, rows)
        return tree

    def _searched(self, rows: Sequence[int]) -> list[int]:
        return list(filter(self._position.__contains__, rows))

    def _recount(self, tree: Tree, rows: Sequence[int]) -> None:
        """Give each node the stats of all the rows that reach it."""
        (leaves,) = TreeEnsemble(self.steps.schema, None, [tree]).routes(self.steps.take(rows))
        reached: list[list[int]] = [[] for _ in range(len(tree))]
        for row, leaf in zip(rows, leaves):
            reached[leaf].append(row)
        objective = objective_for(self.target, self.settings.criterion)
        scratch = [0.0] * len(self.steps)
        for node in reversed(range(len(tree))):
            own = reached.pop()
            tree.stats[node] = objective.node(own, scratch).measure()
            if node:
                reached[tree.parents[node]] += own


def _thinned(steps: Steps, target: Target, rng: Random) -> tuple[list[int], list[float] | None]:
    """One row at random from each stretch of so many in a class, and the weights of those rows."""
    rows = sorted(target.rows(), key=steps.at.__getitem__)
    by_class: dict[int, list[int]] = {}
    for row in rows:
        by_class.setdefault(target.values[row] if target.classes else 0, []).append(row)
    widest, stands_for = math.ceil(len(rows) / _SEARCHED), {}
    for own in by_class.values():
        stride = min(widest, math.ceil(len(own) / _OF_EACH_CLASS))
        for start in range(0, len(own), stride):
            row = rng.choice(own[start : start + stride])
            stands_for[row] = stride * (target.weights[row] if target.weights else 1.0)
    kept, weights = list(stands_for), list(stands_for.values())
    return kept, weights if len(set(weights)) > 1 else None
