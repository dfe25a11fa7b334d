"""Choosing how far to prune or to blend a regression tree, growing just one tree per fold."""

from __future__ import annotations

import heapq
import math
from collections.abc import Iterator
from random import Random

from ..core.events import emit, muted
from ..core.parts import has
from ..data.columns import pick
from ..data.series import Data
from .ensemble import TreeEnsemble
from .grow import TreeLearner
from .regularized import RegularizedTree, blend
from .target import Target
from .tree import Tree

_FOLDS = 5
_FEWEST_ROWS = 10  # with fewer, cross-validation is only noise
_ENOUGH_HELD_OUT = 4000  # rows; a large table needs only one fold
_LARGE_LEAF, _MANY_LEAVES = 150, 300  # a large table has rows enough for so many such leaves
_REGULARIZATIONS = (0.0, 0.2, 0.4, 0.5, 0.6, 0.7, 0.75, 0.8, 0.85, 0.9, 0.93, 0.95, 0.97, 0.99)
_WORTH_SIMPLICITY = 0.01  # the share of extra squared error that a smaller tree may cost


class Folds:
    """Trees grown on four fifths of the rows, each with the rows that it did not see."""

    def __init__(self, data: Data, target: Target, grow: TreeLearner, rng: Random) -> None:
        self.data, self.target, self.grow, self.rng = data, target, grow, rng

    def best_regularization(self, max_height: int) -> float:
        errors = dict.fromkeys(_REGULARIZATIONS, 0.0)
        for tree, held_out in self._folds():
            neighbours = RegularizedTree(self.data.schema, tree, 0.0, max_height).neighbours(
                self.data.take(held_out)
            )
            for row, leaves in zip(held_out, neighbours):
                values = [tree.stats[leaf].value[0] for leaf in leaves]
                for regularization in errors:
                    errors[regularization] += self._error(row, blend(values, regularization))
        for regularization, error in errors.items():
            text = f"regularization {regularization:g}: held-out squared error {error:.5g}"
            emit("trace", text, regularization=regularization, error=error)
        return min(errors, key=errors.__getitem__)

    def best_alpha(self, whole: Tree) -> float:
        """The highest price of a leaf at which the held-out error is about at its lowest."""
        error, links = 0.0, []
        for tree, errors in self._node_errors(whole):
            error += errors[0]
            links += weakest_links(tree, errors)
        links.sort(reverse=True)
        alphas = [alpha for alpha, _ in links]
        curve = [(4 * alphas[0] if links else 0.0, error)]
        for (alpha, saved), following in zip(links, [*alphas[1:], 0.0]):
            error -= saved
            if following < alpha:
                curve.append((math.sqrt(alpha * following), max(0.0, error)))
        lowest = min(error for _, error in curve)
        return next(alpha for alpha, error in curve if error <= lowest * (1 + _WORTH_SIMPLICITY))

    def _node_errors(self, whole: Tree) -> Iterator[tuple[Tree, list[float]]]:
        """Trees, with the error that each node would make as a leaf, on rows that it did not see.

        A large table's tree with large leaves is not grown again. Its own errors serve, raised by
        what the best of so many tests gains by luck (Foster and George, 1994).
        """
        if whole.stats[0].size >= _LARGE_LEAF * max(whole.n_leaves, _MANY_LEAVES):
            width = len(self.data.schema.fields)
            luck = [2 * math.log(stats.size * width) / stats.size for stats in whole.stats]
            yield whole, [s.weight * s.impurity * (1 + x) for s, x in zip(whole.stats, luck)]
            return
        for tree, held_out in self._folds():
            errors, data = [0.0] * len(tree), self.data
            route = TreeEnsemble(data.schema, None, [tree]).routes
            ends = route(data.take(held_out))[0] if has("speed") else pick(route(data)[0], held_out)
            for row, leaf in zip(held_out, ends):
                for node in tree.lineage(leaf):
                    errors[node] += self._error(row, tree.stats[node].value[0])
            yield tree, errors

    def _folds(self) -> Iterator[tuple[Tree, list[int]]]:
        rows = self.target.rows()
        self.rng.shuffle(rows)
        needed = min(_FOLDS, math.ceil(_FOLDS * _ENOUGH_HELD_OUT / len(rows)))
        for fold in range(needed if len(rows) >= _FEWEST_ROWS else 0):
            held_out = sorted(rows[fold::_FOLDS])
            with muted("trace"):
                tree = self.grow(sorted(set(rows).difference(held_out)), self.rng)
            yield tree, held_out

    def _error(self, row: int, prediction: float) -> float:
        miss: float = self.target.values[row] - prediction
        return miss * miss * (self.target.weights[row] if self.target.weights else 1.0)


def weakest_links(tree: Tree, errors: list[float]) -> list[tuple[float, float]]:
    """Each alpha at which cost-complexity pruning cuts something, with the errors that saved.

    A split takes with it all those below that would otherwise outlast it.
    """
    # Each node's heap has (-gain per split, gain, splits, errors saved) for the links below it.
    heaps: list[list[tuple[float, float, int, float]]] = [[] for _ in errors]
    for node in reversed(range(len(tree))):
        if tree.children[node]:
            smaller, heap = sorted((heaps[child] for child in tree.children[node]), key=len)
            while smaller:
                heapq.heappush(heap, smaller.pop())
            left, right = tree.children[node]
            gain, splits, saved = tree.gain(node), 1, errors[node] - errors[left] - errors[right]
            while heap and -heap[0][0] >= gain / splits:
                _, more_gain, more_splits, more_saved = heapq.heappop(heap)
                gain, splits, saved = gain + more_gain, splits + more_splits, saved + more_saved
            heapq.heappush(heap, (-gain / splits, gain, splits, saved))
            heaps[node] = heap
    return [(-rate / tree.stats[0].weight, saved) for rate, _, _, saved in heaps[0]]
