"""From each bin's noisy estimate to a smooth curve, with the smoothness chosen by the data.

Bin i gives `values[i]` with variance `1 / weights[i]`. The true values of ordered bins are taken
to be a random walk, and those of categories to scatter about their mean. Either way there is one
unknown, the variance of the steps or of the scatter, and we take the one under which the
estimates are likeliest (empirical Bayes). If that is zero the curve is flat, and the column goes.
"""

from __future__ import annotations

import math
from collections.abc import Callable, Sequence
from operator import mul

Curve = Sequence[float]


def mean(values: Curve, weights: Curve) -> float:
    return math.fsum(map(mul, values, weights)) / math.fsum(weights)


def smooth(values: Curve, weights: Curve, n_ordered: int, doubt: float) -> list[float]:
    """The first `n_ordered` bins are in order. A curve must beat a flat one by `doubt` in deviance.

    >>> smooth([0.1, -0.1, 0.1, -0.1], [1, 1, 1, 1], n_ordered=0, doubt=2)
    [0.0, 0.0, 0.0, 0.0]
    """
    if not n_ordered:
        return _shrunk(values, weights, mean(values, weights), doubt)
    curve = _walk(values[:n_ordered], weights[:n_ordered], doubt)
    centre = mean(curve, weights[:n_ordered]) if min(curve) < max(curve) else curve[0]
    return curve + _shrunk(values[n_ordered:], weights[n_ordered:], centre, doubt)


def _likeliest(deviance: Callable[[float], float], variance: float, doubt: float) -> float:
    """The best of 0 and of `variance` times the powers of 3. Deviance is -2 log likelihood."""
    best, least, previous = 0.0, deviance(0.0) - doubt, math.inf
    for _ in range(20):
        found = deviance(variance)
        if found < least:
            best, least = variance, found
        elif found > max(previous, least + doubt + 5):  # well past the best, and getting worse
            break
        variance, previous = variance * 3, found
    return best


def _shrunk(values: Curve, weights: Curve, centre: float, doubt: float) -> list[float]:
    """Each value moved toward the centre: far if it rests on few cases, and hardly if on many."""

    def deviance(scatter: float) -> float:
        spreads = [scatter + 1 / weight for weight in weights]
        return math.fsum(math.log(s) + (v - centre) ** 2 / s for v, s in zip(values, spreads))

    scatter = _likeliest(deviance, 1 / math.fsum(weights), doubt) if values else 0.0
    return [centre + (v - centre) * scatter / (scatter + 1 / w) for v, w in zip(values, weights)]


def _walk(values: Curve, weights: Curve, doubt: float) -> list[float]:
    """The likeliest path: a Kalman filter, then Rauch, Tung and Striebel's pass backwards."""
    smallest = 3 / (len(values) * math.fsum(weights))
    step = _likeliest(lambda step: _filter(values, weights, step)[0], smallest, doubt)
    states = _filter(values, weights, step)[1]
    curve = [states.pop()[0]]
    for level, variance in reversed(states):
        curve.append(curve[-1] + (level - curve[-1]) * step / (variance + step))
    return curve[::-1]


def _filter(values: Curve, weights: Curve, step: float) -> tuple[float, list[tuple[float, float]]]:
    """The deviance, and at each bin the level and its variance, given the bins so far."""
    level, variance, deviance = values[0], 1 / weights[0], 0.0
    states = [(level, variance)]
    for value, weight in zip(values[1:], weights[1:]):
        surprise, spread = value - level, variance + step + 1 / weight
        deviance += math.log(spread) + surprise * surprise / spread
        trust = (variance + step) / spread
        level, variance = level + trust * surprise, trust / weight
        states.append((level, variance))
    return deviance, states


def monotone(values: Curve, weights: Curve, direction: int) -> list[float]:
    """The nearest curve that never falls (+1) or never rises (-1): pool adjacent violators.

    >>> monotone([1, 3, 2, 4], [1, 1, 1, 1], +1)
    [1, 2.5, 2.5, 4]
    """
    pools: list[tuple[float, float, int]] = []
    for value, weight in zip(values, weights):
        size = 1
        while pools and direction * (value - pools[-1][0]) < 0:
            other, its_weight, its_size = pools.pop()
            weight, size = weight + its_weight, size + its_size
            value += (other - value) * its_weight / weight
        pools.append((value, weight, size))
    return [value for value, _, size in pools for _ in range(size)]
