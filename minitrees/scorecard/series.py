"""Learn a scorecard whose terms are formulas, for whole series or for the steps of a log.

A grammar gives thousands of formulas, and forward selection keeps a page of them. With many
cases they are then fitted as a table's columns are. Few cases cannot place steps, so there the
steps are of equal size, and ridge regression gives all classes their points at once. With no limit
on the terms, that regression takes every formula.
"""

from __future__ import annotations

import math
from collections.abc import Sequence
from heapq import nlargest
from itertools import compress, product
from typing import TYPE_CHECKING

from ..core.seeds import stream
from ..data.columns import pick
from ..tree.links import SOFTMAX
from ..tree.target import Target
from ..tree.tree import Tree
from .fitting import Limits
from .ridge import HeldOut, Vectors, dot, forward_selection, ridge
from .smoothing import mean
from .trees import as_tree

if TYPE_CHECKING:
    from .ladders import Formulas, Ladder

_SAMPLED = 1500  # cases that choose the formulas and their thresholds
_BINS, _RANKS, _STEPS_OF_ALL = 32, 8, 4
_PENALTY, _PENALTY_OF_ALL = 0.5, 0.1
_FOLDS, _HELD_OUT = 4, 60  # folds are tried until so many cases have been held out
_GOLDEN = 0.618034  # its multiples spread evenly between whole numbers


class SeriesCard:
    """The ways to fit one card. `target` has no case without weight."""

    def __init__(self, formulas: Formulas, target: Target, limits: Limits, draws: int) -> None:
        self.formulas, self.target, self.limits, self.draws = formulas, target, limits, draws
        self.cases = list(range(len(target.values)))
        stream(formulas.seed, "cases").shuffle(self.cases)
        self.weights = target.weights or [1.0] * len(self.cases)
        self.targets: Vectors = [target.values]
        self.sample = sorted(self.cases[:_SAMPLED])
        if target.classes:
            labels = range(len(target.classes))
            self.targets = [[float(value == k) for value in target.values] for k in labels]
            groups = [list(compress(self.cases, pick(own, self.cases))) for own in self.targets]
            # A rare class gets as much of the sample as a common one, if it has the cases.
            self.sample = sorted(c for own in groups for c in own[: _SAMPLED // len(groups) + 1])

    def chosen(self, bins: int = _BINS) -> list[Ladder]:
        """The formulas that together tell most, each with so many bins."""
        drawn = self.formulas.drawn(self.draws, self.sample)
        # Of formulas that rank the cases alike, the shortest is the last, and so the one kept.
        longest_first = sorted(drawn, key=lambda candidate: -len(str(candidate.expression)))
        by_ranks = {self.formulas.ranks(one, _RANKS): one for one in longest_first}
        self._ranks = list(by_ranks)
        best = pick(list(by_ranks.values()), self._selected(self.sample))
        shares = [step / bins for step in range(1, bins)]
        return list(filter(None, (self.formulas.ladder(c, shares, self.sample) for c in best)))

    def by_ridge(self) -> tuple[list[Tree], list[float]]:
        """The trees and the base of a card on which each rung adds points for every output."""
        ladders = self.chosen(self.limits.steps)
        rungs = [(ladder, rung) for ladder in ladders for rung in range(1, ladder.n_bins)]
        flags = [_reaching(ladder.codes, rung) for ladder, rung in rungs]
        first = self._slopes(flags, self.cases)
        sizes = [dot(slopes, slopes) for slopes in zip(*first)]
        kept = sorted(nlargest(int(self.limits.lines), range(len(rungs)), sizes.__getitem__))
        fitted = self._slopes(pick(flags, kept), self.cases)
        rises = dict(zip(pick(rungs, kept), zip(*fitted)))
        trees, base = self._trees(ladders, rises, *self._calibration(self._in_folds()), 2)
        return sorted(
            trees, key=lambda tree: -max(math.fsum(map(abs, v)) for v in tree.values)
        ), base

    def with_all_terms(self) -> tuple[list[Tree], list[float]]:
        """The same for every formula. Its rungs all add the same points, which has less noise."""
        ladders, n_rungs = list["Ladder"](), min(self.limits.steps, _STEPS_OF_ALL) - 1
        for number, candidate in enumerate(self.formulas.drawn(self.draws, self.cases)):
            # Like formulas get their rungs at different heights, and so add up to a slope.
            shift = 0.1 + 0.8 * (number * _GOLDEN % 1)
            shares = [(rung + shift) / n_rungs for rung in range(n_rungs)]
            ladders += filter(None, [self.formulas.ladder(candidate, shares, self.sample)])
        columns = [ladder.codes for ladder in ladders]
        slopes, held_out = ridge(
            columns, self.cases, self.targets, self.weights, _PENALTY_OF_ALL, _HELD_OUT
        )
        by_ladder = zip(ladders, zip(*slopes))
        rises = {(one, rung): rise for one, rise in by_ladder for rung in range(1, one.n_bins)}
        return self._trees(ladders, rises, *self._calibration(held_out), 6)

    def _slopes(self, flags: Sequence[bytes], cases: Sequence[int]) -> Vectors:
        return ridge(flags, cases, self.targets, self.weights, _PENALTY)[0]

    def _selected(self, cases: Sequence[int]) -> list[int]:
        """Forward selection on some cases of the sample."""
        position = dict(zip(self.sample, range(len(self.sample))))
        targets = [pick(target, self.sample) for target in self.targets]
        return forward_selection(self._ranks, pick(position, cases), targets, self.limits.terms)

    def _in_folds(self) -> HeldOut:
        """`by_ridge` in outline. Each fold must choose afresh, or its cases would look too easy."""
        cases, held_out = sorted(self.sample, key=self.target.values.__getitem__), {}
        n_folds = min(_FOLDS, len(cases), math.ceil(_FOLDS * _HELD_OUT / len(cases)))
        for fold in range(n_folds if self.target.classes else 0):
            train = [case for at, case in enumerate(cases) if at % _FOLDS != fold]
            chosen = pick(self._ranks, self._selected(train))
            by_case = (dict(zip(self.sample, column)) for column in chosen)
            ranks = [bytes(own.get(case, 0) for case in range(len(self.cases))) for own in by_case]
            flags = [_reaching(column, rung) for column in ranks for rung in range(1, _RANKS)]
            slopes = self._slopes(flags, train)
            centre = [sum(pick(column, train)) / len(train) for column in flags]
            for case in cases[fold::_FOLDS]:
                row = [column[case] - middle for column, middle in zip(flags, centre)]
                held_out[case] = [dot(row, own) for own in slopes]
        return held_out

    def _calibration(self, held_out: HeldOut) -> tuple[float, list[float]]:
        """The scale and the base that turn a fit into the likeliest log odds for held-out cases."""
        means = [mean(target, self.weights) for target in self.targets]
        if not self.target.classes:
            return 1.0, means

        def log_likelihood(choice: tuple[float, list[float]]) -> float:
            (scale, base), terms, doubt = choice, [], 1 / (len(held_out) + 2)
            for case, fitted in held_out.items():
                chances = SOFTMAX.apply([b + scale * f for b, f in zip(base, fitted)], 1)
                # As in Platt's scaling, a label is a little in doubt, or no scale is too large.
                logs = [math.log(chance + 1e-300) for chance in chances]
                right, any_class = logs[self.target.values[case]], math.fsum(logs) / len(logs)
                terms.append(self.weights[case] * ((1 - doubt) * right + doubt * any_class))
            return math.fsum(terms)

        priors = [[trust * math.log(m + 1e-9) for m in means] for trust in (1, 0.75, 0.5)]
        return max(product([1.25**power for power in range(18)], priors), key=log_likelihood)

    def _trees(
        self,
        ladders: Sequence[Ladder],
        rises: dict[tuple[Ladder, int], tuple[float, ...]],
        scale: float,
        base: list[float],
        decimals: int,
    ) -> tuple[list[Tree], list[float]]:
        """Points that add up the `rises` of each rung, and are 0 for the average case."""
        if not self.target.classes:
            spread = math.sqrt(mean([(v - base[0]) ** 2 for v in self.targets[0]], self.weights))
            decimals -= math.floor(math.log10(spread or 1))

        def rounded(points: Sequence[float]) -> tuple[float, ...]:
            zero = points[0] if len(points) == 2 else 0.0  # of two classes, the first stays at 0
            return tuple([round(value - zero, decimals) + 0.0 for value in points])

        trees = []
        for ladder in ladders:
            groups, totals = [[0]], [[0.0] * len(base)]
            for rung in range(1, ladder.n_bins):
                if rise := rises.get((ladder, rung)):
                    groups.append([])
                    totals.append([total + scale * r for total, r in zip(totals[-1], rise)])
                groups[-1].append(rung)
            sizes = [sum(pick(ladder.sizes, group)) for group in groups]
            if self.target.weights:
                sizes = [
                    math.fsum(compress(self.weights, map(g.__contains__, ladder.codes)))
                    for g in groups
                ]
            centre = [mean(own, sizes) for own in zip(*totals)]
            steps = [rounded([t - c for t, c in zip(total, centre)]) for total in totals]
            if any(map(any, steps)):
                by_bin = [points for points, group in zip(steps, groups) for _ in group]
                trees.append(as_tree(ladder, groups, by_bin, self.target))
        return trees, list(rounded(base))


def _reaching(codes: bytes, rung: int) -> bytes:
    """1 for the cases on this rung or a higher one, and 0 for the others."""
    return codes.translate(bytes(rung) + b"\1" * (256 - rung))
