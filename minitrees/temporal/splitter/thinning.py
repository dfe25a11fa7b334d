"""Growing trees on steps. Neighbours are near copies, so the search reads only some of them.

Its cost then hardly depends on the length of the log. Rare classes, and the rows around a change
of label, where an alarm is decided, are thinned less. Weights make up for that.
"""

from __future__ import annotations

import math
from collections.abc import Sequence
from itertools import compress, count
from operator import ne
from random import Random
from typing import Any

from ...core.seeds import stream
from ...data.columns import pick
from ...tree.ensemble import TreeEnsemble
from ...tree.fast import objective_for
from ...tree.pruning import prune_by_evidence
from ...tree.target import Target
from ...tree.tree import Tree
from ..steps import Steps
from .context import FormulaSettings
from .episodes import episodes_of
from .learner import FormulaLearner

_SEARCHED = 6000  # rows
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
        thin = [self._position[row] for row in rows if row in self._position]
        if self.settings.max_features:
            return self._learner(rng.sample(thin, min(len(thin), _FOR_EACH_RANDOM_TREE)), rng)
        tree = self._learner(thin, rng)
        if len(thin) < len(rows):
            self._recount(tree, rows)
        if self.settings.significance_stop and self.target.classes:
            # A test that only suited the searched rows gains nothing on all of them.
            return prune_by_evidence(tree, len(self.steps.names))
        return tree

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
    """One row at random from each stretch of so many of a kind, and the weights of those rows."""
    at, values = steps.at, target.values
    rows = sorted(target.rows(), key=at.__getitem__)
    near = _near_a_change(steps, rows, values) if target.classes else bytes(len(rows))
    kinds: dict[Any, list[int]] = {}
    for row, is_near in zip(rows, near):
        kinds.setdefault(target.classes and (values[row], is_near), []).append(row)
    stands_for = {}
    for own in kinds.values():
        stride = math.ceil(len(own) * len(kinds) / _SEARCHED) if len(rows) > _SEARCHED else 1
        for start in range(0, len(own), stride):
            row = rng.choice(own[start : start + stride])
            stands_for[row] = stride * (target.weights[row] if target.weights else 1.0)
    kept, weights = list(stands_for), list(stands_for.values())
    return kept, weights if len(set(weights)) > 1 else None


def _near_a_change(steps: Steps, rows: list[int], labels: Sequence[int]) -> bytearray:
    """For rows in order of time, whether the label changes within about a window of each."""
    near, ordered = bytearray(len(rows)), pick(labels, rows)
    for change in compress(count(1), map(ne, ordered, ordered[1:])):
        step = steps.at[rows[change]]
        reach = min(step - steps.first_seen(step), change, len(rows) - change)
        near[change - reach : change + reach] = b"\1" * (2 * reach)
    return near
