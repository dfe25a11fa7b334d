"""How wrong the running totals are, as each bin's slope and curvature for a Newton step.

Both losses are negative log likelihoods, so curvature is information: a bin whose curvatures
sum to H gives its points with a variance of 1 / H.
"""

from __future__ import annotations

import math
from abc import ABC, abstractmethod
from collections.abc import Sequence
from operator import mul, sub, truediv

from ..data.columns import pick
from ..tree.target import Target
from .smoothing import mean

_LEAST_CURVATURE = 1e-9  # a bin whose cases are all certain must not divide by zero
_TRUTH_KEPT = 0.3  # in `imitate`; it restores some of the sharp edges that smoothing blurs
_LEAST_NOISE = 1e-4  # as a share of the target's variance, for targets that are fitted exactly


class Loss(ABC):
    """The running totals of the training cases. `base` has the total that each output starts at."""

    base: list[float]
    deviance: float  # of the base alone
    decimals: int  # enough that rounding the points costs little
    largest_move = math.inf

    def trusted(self, move: float) -> float:
        return max(-self.largest_move, min(self.largest_move, move))

    @abstractmethod
    def focus(self, output: int) -> None:
        """Get ready for a sweep over the terms of one output."""

    @abstractmethod
    def sums(self, codes: Sequence[int], n_bins: int) -> tuple[list[float], list[float]]:
        """Each bin's downhill slope, and each bin's curvature."""

    @abstractmethod
    def add(self, codes: Sequence[int], points: Sequence[float]) -> None:
        """Give each case the points of its bin."""

    @abstractmethod
    def imitate(self) -> None:
        """From now on, aim mostly at the present predictions, which have less noise."""


class LogLoss(Loss):
    """For classes. Each has a total, and its probability is proportional to exp(total)."""

    largest_move = 2.0  # in log odds; further off, Newton's parabola says little
    decimals = 2

    def __init__(self, target: Target, weights: Sequence[float]) -> None:
        self.weights, labels = weights, target.values
        totals = target.class_weights(range(len(labels)))
        self._targets = [[float(label == k) for label in labels] for k in range(len(totals))]
        counts = [math.fsum(map(mul, weights, own)) or 1e-3 for own in self._targets]
        self.deviance = -2 * math.fsum(n * math.log(n / math.fsum(counts)) for n in counts)
        self._odds = [[count / max(counts)] * len(labels) for count in counts]
        # Weighting a class moves its start, and no other points (King and Zeng, 2001).
        self.base = [math.log(total / max(totals) or 1e-3 / max(counts)) for total in totals]

    def focus(self, output: int) -> None:
        self._output = output
        others = self._odds[:output] + self._odds[output + 1 :]
        self._rest = list(map(math.fsum, zip(*others))) if len(others) > 1 else others[0]

    def sums(self, codes: Sequence[int], n_bins: int) -> tuple[list[float], list[float]]:
        slopes, curvatures = [0.0] * n_bins, [_LEAST_CURVATURE] * n_bins
        mine, targets = self._odds[self._output], self._targets[self._output]
        for code, odds, rest, target, weight in zip(codes, mine, self._rest, targets, self.weights):
            probability = odds / (odds + rest)
            slopes[code] += weight * (target - probability)
            curvatures[code] += weight * probability * (1.0 - probability)
        return slopes, curvatures

    def add(self, codes: Sequence[int], points: Sequence[float]) -> None:
        factors = pick(list(map(math.exp, points)), codes)
        self._odds[self._output] = list(map(mul, self._odds[self._output], factors))

    def imitate(self) -> None:
        wholes = list(map(math.fsum, zip(*self._odds)))
        for odds, targets in zip(self._odds, self._targets):
            predicted = map(truediv, odds, wholes)
            targets[:] = [p + _TRUTH_KEPT * (y - p) for p, y in zip(predicted, targets)]


class SquaredLoss(Loss):
    """For numbers, with normal noise whose variance is estimated from the residuals."""

    def __init__(self, values: Sequence[float], weights: Sequence[float]) -> None:
        self.weights = weights
        # Measured from the first value, a constant's mean is exact.
        self.base = [values[0] + mean([value - values[0] for value in values], weights)]
        self._residuals = [value - self.base[0] for value in values]
        self._variance, self._imitating = max(self._mean_square(), 1e-200), False
        self.focus(0)

    def focus(self, output: int) -> None:
        if not self._imitating:
            self._noise = max(self._mean_square(), _LEAST_NOISE * self._variance)
            self.deviance = math.fsum(self.weights) * self._variance / self._noise
            self.decimals = -math.floor(math.log10(math.sqrt(self._noise) / 20))

    def sums(self, codes: Sequence[int], n_bins: int) -> tuple[list[float], list[float]]:
        errors, weights = [0.0] * n_bins, [_LEAST_CURVATURE] * n_bins
        for code, residual, weight in zip(codes, self._residuals, self.weights):
            errors[code] += weight * residual
            weights[code] += weight
        return [e / self._noise for e in errors], [w / self._noise for w in weights]

    def add(self, codes: Sequence[int], points: Sequence[float]) -> None:
        self._residuals = list(map(sub, self._residuals, pick(points, codes)))

    def imitate(self) -> None:
        self._residuals = [_TRUTH_KEPT * residual for residual in self._residuals]
        self._imitating = True

    def _mean_square(self) -> float:
        return mean(list(map(mul, self._residuals, self._residuals)), self.weights)
