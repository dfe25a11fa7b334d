"""What a Gaussian process says of a case: probabilities, and intervals for them."""

from __future__ import annotations

import math
from bisect import bisect_left
from collections.abc import Iterable, Sequence
from itertools import accumulate

from ...core.seeds import stream
from ...explain.explanation import Bounds
from .. import Posterior, normal
from ..kernels import Point

_WORLDS = 400  # simulated for each interval


def probabilities(posteriors: Sequence[Posterior], points: list[Point]) -> list[list[float]]:
    """For each point, each class's chance against the rest, scaled to add up to 1."""
    if not posteriors:
        return [[1.0] for _ in points]
    by_point = map(_claims, zip(*(posterior.predict_y(points).mean for posterior in posteriors)))
    return [[claim / sum(claims) for claim in claims] for claims in by_point]


def _claims(chances: Sequence[float]) -> list[float]:
    """One process speaks for two classes. No class is ever quite ruled out."""
    every = [1 - chances[0], chances[0]] if len(chances) == 1 else chances
    return [max(chance, 1e-12) for chance in every]


def probability_intervals(
    posteriors: Sequence[Posterior], points: list[Point]
) -> list[list[Bounds]]:
    """For each point and class, a 95% interval for the probability, over simulated worlds.

    A world weighs as much as all classes together claim the point, which makes the mean over
    the worlds the predicted probability.
    """
    if not posteriors:
        return [[(1.0, 1.0)] for _ in points]
    simulated = [_simulate(posterior, points, seed) for seed, posterior in enumerate(posteriors)]
    intervals = []
    for expected, *chances in zip(probabilities(posteriors, points), *simulated):
        worlds = list(map(_claims, zip(*chances)))
        weights = list(map(sum, worlds))
        by_class = zip(zip(*worlds), expected)
        intervals.append([_interval(claims, weights, mean) for claims, mean in by_class])
    return intervals


def _interval(claims: Iterable[float], weights: Sequence[float], mean: float) -> Bounds:
    shares, ordered = zip(*sorted((claim / w, w) for claim, w in zip(claims, weights)))
    below = list(accumulate(ordered))
    low, high = (shares[bisect_left(below, tail * below[-1])] for tail in (0.025, 0.975))
    return min(low, mean), max(high, mean)  # a lopsided distribution can leave its mean outside


def _simulate(posterior: Posterior, points: list[Point], seed: int) -> list[list[float]]:
    """For each point, draws of Phi(f). All points share the random numbers, so bands are smooth."""
    parts = [part for draw in posterior.draws for part in draw.f_given_each(points)]
    rng = stream(seed, "intervals")
    noises = [normal.quantile((i + 0.5) / _WORLDS) for i in range(_WORLDS)]
    worlds = [(rng.choice(parts), noise) for noise in rng.sample(noises, _WORLDS)]
    return [
        [normal.cdf(f.mean[i] + noise * math.sqrt(f.variance[i])) for f, noise in worlds]
        for i in range(len(points))
    ]
