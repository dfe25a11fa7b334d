"""Learn a scorecard: fit smooth curves, add a few pairs, then imitate that model with steps.

Each stage is backfitting (Hastie and Tibshirani, 1986): visit the terms in turn, and refit each
to what the others leave unexplained. Nothing here knows where the features come from.
"""

from __future__ import annotations

import math
from collections.abc import Iterator, Sequence
from itertools import combinations, count, groupby
from operator import sub
from typing import NamedTuple

from .features import Feature, Groups
from .losses import Loss
from .pairs import banded, best_halves, sharpened
from .smoothing import Curve, mean, monotone, smooth
from .steps import best_steps

_RATES = 0.2, 0.3, 0.45, 0.7, 1, 1  # early moves are short, so the first column cannot take all
_SWEEPS_WITH_PAIRS = 4
_SWEEPS_OF_STEPS = 5
_PAIRED = 12  # pairs are sought among this many of the strongest features
_PAIR_EVIDENCE = 16.0  # chi-squared; thousands of tables are tried, so chance alone reaches 10
_LEAST_PRICE, _PRICE_SHARE = 0.25, 5e-5  # a line must save this deviance, and this share of it all


class Limits(NamedTuple):
    """The most steps in a term, pairs, features and pairs together, and lines on the card."""

    steps: int
    pairs: int
    terms: float
    lines: float


class Term:
    """The points that one feature gives to one output: a class, or the predicted number."""

    def __init__(self, feature: Feature, output: int) -> None:
        self.feature, self.output = feature, output
        self.curve: Curve = [0.0] * feature.n_bins  # the points of each bin
        self.groups: Groups = [range(feature.n_bins)]  # the bins of each step

    @property
    def flat(self) -> bool:
        return min(self.curve) == max(self.curve)

    @property
    def strength(self) -> float:
        """The variance of its points over the cases."""
        centre = mean(self.curve, self.feature.sizes)
        return mean([(points - centre) ** 2 for points in self.curve], self.feature.sizes)

    def move(self, curve: Curve, loss: Loss) -> None:
        if not self.flat or min(curve) < max(curve):  # to stay flat takes no time
            loss.add(self.feature.codes, list(map(sub, curve, self.curve)))
            self.curve = curve


def fit_terms(terms: list[Term], loss: Loss, limits: Limits) -> list[Term]:
    """Give the terms their steps, and return them with the pairs that were found."""
    doubt = 0.3 * math.log(1 + len(terms))
    for rate in _RATES:
        for term in _in_turn(terms, loss):
            _smooth(term, loss, rate, doubt)
        # The more columns prove useless, the more evidence each of the others needs.
        useless = sum(term.flat for term in terms)
        doubt = max(0.0, math.log((useless + 1) / (len(terms) - useless + 1)))
    terms = terms + _pairs(terms, loss, limits.pairs)
    for _ in range(_SWEEPS_WITH_PAIRS):
        for term in _in_turn([term for term in terms if not term.flat], loss):
            _smooth(term, loss, 1, doubt)
    loss.imitate()
    _cut_into_steps(terms, loss, limits)
    return terms


def _smooth(term: Term, loss: Loss, rate: float, doubt: float) -> None:
    """Take a Newton step in each bin, smooth the result, and move part of the way there."""
    feature = term.feature
    slopes, curvatures = loss.sums(feature.codes, feature.n_bins)
    wanted = [old + slope / h for old, slope, h in zip(term.curve, slopes, curvatures)]
    curve = smooth(wanted, curvatures, feature.n_ordered, doubt)
    if feature.direction:
        ordered = slice(feature.n_ordered)
        curve[ordered] = monotone(curve[ordered], curvatures, feature.direction)
    if min(curve) < max(curve):
        curve = [old + loss.trusted(rate * (new - old)) for old, new in zip(term.curve, curve)]
    else:
        curve = [mean(term.curve, curvatures)] * feature.n_bins
    term.move(curve, loss)


def _pairs(terms: Sequence[Term], loss: Loss, most: int) -> list[Term]:
    """The best pairs. Each is judged again in its turn, as an earlier one may have explained it."""
    candidates = []
    for output, its_terms in groupby(terms if most else (), key=lambda term: term.output):
        loss.focus(output)
        free = [term for term in its_terms if not term.feature.direction]
        strongest = sorted(free, key=lambda term: -term.strength)[:_PAIRED]
        for both in combinations([banded(term.feature, term.curve) for term in strongest], 2):
            candidates.append((best_halves(*both, loss)[0], both, output))
    found: list[Term] = []
    # In a large table, much that is surely real is still too small to be worth its lines.
    needed = max(_PAIR_EVIDENCE, 10 * _PRICE_SHARE * loss.deviance)
    for evidence, both, output in sorted(candidates, key=lambda candidate: -candidate[0]):
        if evidence < needed or len(found) == most:
            break
        loss.focus(output)
        evidence, pair = sharpened(*both, loss)
        if evidence >= needed and pair.well_filled:
            found.append(Term(pair, output))
            _smooth(found[-1], loss, 1, 0.0)
    return found


def _cut_into_steps(terms: Sequence[Term], loss: Loss, limits: Limits) -> None:
    """Replace curves by steps, and raise the price of a line until the card is short enough."""
    price = max(_LEAST_PRICE, _PRICE_SHARE * loss.deviance)
    for sweep in count(1):
        # The weakest go first, so that the strongest can make up for what they lose.
        live = sorted((term for term in terms if not term.flat), key=lambda term: term.strength)
        features = list(dict.fromkeys(term.feature for term in reversed(live)))
        excess = max(0, len(features) - limits.terms)
        kept = set(features[: len(features) - math.ceil(excess / 2)])
        for term in _in_turn(live, loss):
            feature = term.feature
            slopes, curvatures = loss.sums(feature.codes, feature.n_bins)
            wanted = [
                old + loss.trusted(g / h) for old, g, h in zip(term.curve, slopes, curvatures)
            ]
            steps = best_steps(
                feature, wanted, curvatures, limits.steps if feature in kept else 1, price
            )
            term.groups = steps.groups
            term.move(steps.curve(), loss)
        lines = sum(term.feature.n_lines(term.groups) for term in live)
        if lines > limits.lines:
            price *= max(1.1, (lines / limits.lines) ** 2)
        elif sweep >= _SWEEPS_OF_STEPS and not excess:
            return


def _in_turn(terms: Sequence[Term], loss: Loss) -> Iterator[Term]:
    """The terms, with the loss turned to the output of each."""
    for output in sorted({term.output for term in terms}):
        loss.focus(output)
        yield from (term for term in terms if term.output == output)
