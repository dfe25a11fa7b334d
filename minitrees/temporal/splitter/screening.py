"""Searching a large set of series, where measuring every candidate on all would take too long.

A node measures the pool on a few of its series, the best of the pool on more, and only the best of
those on all: successive halving (Karnin, Koren and Somekh, "Almost optimal exploration in
multi-armed bandits", 2013). A sample takes some series of every class, however rare, and weights
restore the classes' true shares.
"""

from __future__ import annotations

import math
from collections.abc import Iterable, Sequence
from itertools import chain
from random import Random

from ...data.columns import pick
from ...tree.fast import objective_for
from ...tree.node import Node, rows_by_code
from .candidates import Candidate
from .context import SearchContext
from .node import FormulaNode, Trial

MOST_UNSCREENED = 1000  # series
_FIRST_SHARE, _FEWEST_AT_ROOT, _FEWEST = 1 / 40, 240, 40  # the size of a node's first sample
_GROWTH = 5  # from the first sample to the second
_FEWEST_OF_A_CLASS = 4
_SMALL = 120  # series in a node
_MOST_LACKING = 0.25
_BANDS = 6  # of a numeric target
_OUTSIDERS = 24  # of each class, for soft splits to borrow


class Sample:
    """Some of the training series, numbered afresh in a `context` of their own."""

    def __init__(self, context: SearchContext, rows: Iterable[int]) -> None:
        self.positions = {row: at for at, row in enumerate(dict.fromkeys(rows))}
        self.context = context.only(list(self.positions))

    def held(self, rows: Sequence[int]) -> list[int]:
        """The new numbers of those rows that are in the sample."""
        return [self.positions[row] for row in rows if row in self.positions]

    def retried(self, node: FormulaNode, trials: Sequence[Trial], rng: Random) -> list[Trial]:
        """The trials of another sample, repeated on a node of this one. The best comes first."""
        candidates = (Candidate(self.context.evaluator, *one.candidate.form()) for one in trials)
        return sorted(self.context.trials(node, node.best_trial, candidates, rng), key=Trial.total)


class Screen:
    """The three samples of one node."""

    def __init__(self, context: SearchContext, node: FormulaNode, rng: Random) -> None:
        self._context, self._node = context, node
        self._weights = weights = context.target.weights or [1.0] * len(context.series)
        # A random order, in which heavy series tend to come first.
        self._groups = [
            sorted(own, key=lambda row: rng.random() / weights[row]) for own in _groups(node.node)
        ]
        share = max(_FIRST_SHARE, _FEWEST_AT_ROOT / len(context.series))
        fewest = max(_FEWEST / len(self._groups), _FEWEST_OF_A_CLASS)
        self._sizes = [math.ceil(max(share * len(own), fewest)) for own in self._groups]

    def first(self) -> Sample:
        """The parent's, whose pool is already measured, if that will do."""
        node = self._node
        if node.sample is None or not self._will_do(node.sample):
            # A small node takes all its series, which then serve its whole subtree.
            node.sample = Sample(
                self._context, node.rows if len(node.rows) <= _SMALL else self._some(1)
            )
        sample: Sample = node.sample
        return sample

    def second(self) -> Sample | None:
        """None, if it would hold most of the node."""
        rows = self._some(_GROWTH)
        return Sample(self._context, rows) if 2 * len(rows) < len(self._node.rows) else None

    def last(self, by_class: Sequence[Sequence[int]]) -> Sample:
        """All the node's series and some others of its classes, from the whole set `by_class`."""
        counts = self._node.node.counts if self._context.target.classes else ()
        others = (own[:: len(own) // _OUTSIDERS + 1] for own, n in zip(by_class, counts) if n)
        return Sample(self._context, chain(self._node.rows, *others))

    def stand_in(self, sample: Sample) -> FormulaNode:
        """The node's series in a sample. They share the weight of their group's absent ones."""
        rows, weights = [], list(pick(self._weights, list(sample.positions)))
        for own in self._groups:
            rows += (held := sample.held(own))
            absent = math.fsum(self._weights[row] for row in own if row not in sample.positions)
            for row in dict.fromkeys(held):
                weights[row] += absent / len(held)
        settings = self._context.settings
        target = sample.context.target._replace(weights=weights)
        objective = objective_for(target, settings.criterion)
        node = FormulaNode(objective.root(rows), rows, settings.loss)
        node.measure()
        return node

    def _will_do(self, sample: Sample) -> bool:
        """Whether the groups of which it holds too few are a small part of what is to be gained."""
        node, lacking, gains = self._node.node, 0.0, 0.0
        for own, size in zip(self._groups, self._sizes):
            gains += (gain := node.gain(node.totals_of(own)))
            lacking += gain * (2 * len(sample.held(own)) < min(len(own), size))
        return lacking < _MOST_LACKING * gains

    def _some(self, times: int) -> list[int]:
        pairs = zip(self._groups, self._sizes)
        return [row for own, size in pairs for row in own[: size * times]]


def _groups(node: Node) -> list[Sequence[int]]:
    """The rows of each class or, so that rare values are sampled too, of equally wide bands."""
    if node.objective.classes:
        return list(filter(None, node.by_class(node.rows)))
    values = pick(node.objective.values, node.rows)
    low, high = min(values), max(values)
    bands = [int(_BANDS * (value - low) / (high - low)) for value in values]
    return list(rows_by_code(bands, node.rows).values())
