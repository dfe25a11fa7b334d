"""What a Gaussian process says of a case: probabilities, intervals and explanations."""

from __future__ import annotations

import math
from bisect import bisect_left
from collections.abc import Iterable, Sequence
from itertools import accumulate
from typing import Any, NamedTuple

from ...core.seeds import stream
from ...core.text import printable, rounded
from ...gp import Posterior, normal
from ...gp.kernels import Point

Interval = tuple[float, float]

_WORLDS = 400


class ClassExplanation(NamedTuple):
    """A prediction, with each class's probability and a 95% interval for that probability."""

    prediction: Any
    probability: float
    probabilities: dict[Any, float]
    intervals: dict[Any, Interval]

    def __repr__(self) -> str:
        lines = [f"Prediction: {printable(self.prediction)} (probability {self.probability:.3f})"]
        lines.append("Among cases just like this one, the share of each class is probably:")
        for label, share in sorted(self.probabilities.items(), key=lambda item: -item[1])[:8]:
            low, high = self.intervals[label]
            lines.append(
                f"  {printable(label)}: {share:.3f} (95% interval {low:.3f} to {high:.3f})"
            )
        return "\n".join(lines)


class ValueExplanation(NamedTuple):
    """A prediction, with 95% intervals for the case itself and for the mean of all like it."""

    prediction: float
    interval: Interval
    mean_interval: Interval

    def __repr__(self) -> str:
        one, mean = (" to ".join(rounded(end, 6) for end in ends) for ends in self[1:])
        return (
            f"Prediction: {rounded(self.prediction, 6)}\n"
            f"95% interval for this case: {one}\n"
            f"95% interval for the mean of cases just like it: {mean}"
        )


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
) -> list[list[Interval]]:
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


def _interval(claims: Iterable[float], weights: Sequence[float], mean: float) -> Interval:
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
