"""The quick method on many rows: tune the parameters on some rows, then condition on all.

Where exact conditioning is too slow, f is described by its values at some *basis* rows. Each row
then has a short vector of features, whose dot products come close to the kernel, and the process
is a linear regression on those. What the features miss of a row's variance counts as noise
(FITC: Snelson and Ghahramani, 2006). The time is linear in the rows.
"""

from __future__ import annotations

import math
from collections.abc import Callable, Sequence
from itertools import chain
from random import Random

from ..core.compat import dot
from ..core.events import emit
from .model import EP_WORK, GP, SEARCH_WORK, Sites, estimated_seconds
from .numerics import Cholesky, Point, Vector, diagonal_positions, gram
from .posterior import Covariance, Draw, Moments, Posterior, blocks

_FEWEST_TUNED = 100
_RANKS = range(60, 501, 10)
_LEAST_MISSED = 1e-8  # of a row's variance; with less noise, rounding would swamp the prior
# Each round of EP uses this share of the features. The early ones need only be rough.
_ROUNDS = [0.25] * 7 + [0.5] * 3 + [1.0] * 2
_ROUGH = 0.3  # the tolerance of tuning on some rows, whose best parameters are a guess anyway


def fit_within(
    seconds: float,
    model_of: Callable[[list[Point], Vector], GP],
    points: list[Point],
    y: Vector,
    labels: bool,
    rng: Random,
) -> Posterior:
    """The posterior at the most probable parameters, in about so many estimated `seconds`.

    `model_of` gives the model of some points and their y, which are `labels` or else numbers.
    Its kernel is stationary and its mean is zero.
    """
    size, width = len(points), len(points[0])
    sizes, work = range(_FEWEST_TUNED, size + 1), EP_WORK if labels else SEARCH_WORK
    affordable = (n for n in sizes if estimated_seconds(n, width, work) <= seconds)
    tuned = max(affordable, default=_FEWEST_TUNED)
    if tuned >= size:
        return model_of(points, y).optimize()
    order = _balanced(y, rng) if labels else rng.sample(range(size), size)
    some = model_of([points[row] for row in order[:tuned]], [y[row] for row in order[:tuned]])
    theta = some.optimize(_ROUGH).draws[0].theta
    process = some.process._replace(points=points).at(theta)
    sites = Sites.first(y) if labels else Sites(y, [process.likelihood["noise"] ** 2] * size)
    rounds = _ROUNDS if labels else []

    if estimated_seconds(size, width, 3 * (len(rounds) + 1)) <= seconds:
        for _ in rounds:
            evidence = Covariance(process, sites.noise).evidence(sites.targets)
            sites = sites.refined(evidence.left_out, y)
        return Posterior([Draw(process, theta, sites.noise, [sites.targets])], tuned_on=tuned)

    def cost(rank: int) -> float:
        """The features and the last regression take a pass each, and a round of EP takes two."""
        ranks = [rank] * 2 + [share * rank for share in rounds] * 2
        return size * (sum(m * (4e-9 * m + 3e-7) for m in ranks) + 6e-9 * rank * width)

    rank = max((m for m in _RANKS if cost(m) <= seconds), default=_RANKS[0])
    # Random rows predict as well as a pivoted Cholesky's choice, which favours outliers.
    basis = list(dict.fromkeys(points[row] for row in order))[:rank]
    on_basis = Covariance(process._replace(points=basis), [0.0] * len(basis))
    features: list[Vector] = []  # for each row, L^-1 times its covariances with the basis
    for block in blocks(points):
        features += on_basis.factor.solve_covariances(on_basis.process.across(block), len(block))[0]
    variance = process.kernel["scale"] ** 2
    for done, share in enumerate(rounds, 1):
        sites = sites.refined(_Regression(features, share, variance, sites).left_out(), y)
        emit("progress", "conditioning", done=done, total=len(rounds))
    last = _Regression(features, 1.0, variance, sites)
    f = on_basis.values(last.weights)
    draw = Draw(on_basis.process, theta, [0.0] * len(f), [f], last.precision)
    return Posterior([draw], tuned_on=tuned)


def _balanced(y: Vector, rng: Random) -> list[int]:
    """The rows in random order, with the two labels by turns, so that a rare one is seen early."""
    turns, seen = {}, {0.0: 0, 1.0: 0}
    for row in rng.sample(range(len(y)), len(y)):
        turns[row] = seen[y[row]] = seen[y[row]] + 1
    return sorted(turns, key=turns.__getitem__)


class _Regression:
    """Bayesian linear regression of the sites on the first `share` of the features.

    The weights are standard normal at first (Rasmussen and Williams, 2006, section 2.1), and
    `variance` is that of f.
    """

    def __init__(self, features: list[Vector], share: float, variance: float, sites: Sites) -> None:
        rank = math.ceil(share * len(features[0]))
        # Each row is divided by the standard deviation of its noise, which leaves noise of 1.
        self.sds: Vector = []
        self.rows: list[Sequence[float]] = []
        for row, noise in zip(features, sites.noise):
            missed = max(variance - math.hypot(*row[:rank]) ** 2, _LEAST_MISSED * variance)
            self.sds.append(sd := math.sqrt(noise + missed))
            self.rows.append([value / sd for value in row[:rank]])
        self.targets = [target / sd for target, sd in zip(sites.targets, self.sds)]
        columns = list(zip(*self.rows))
        self.precision = gram(columns)
        for position in diagonal_positions(rank):
            self.precision[position] += 1
        self.factor = Cholesky(self.precision, rank)
        pulls = self.factor.solve(dot(column, self.targets) for column in columns)
        self.weights = self.factor.transposed_solve(pulls)

    def left_out(self) -> Moments:
        """What the other rows predict for each site, by the formulas for a row's leverage."""
        leverages = []
        for block in blocks(self.rows):
            leverages += self.factor.solve_covariances([*chain(*zip(*block))], len(block))[1]
        predicted = Moments([], [])
        for row, target, sd, h in zip(self.rows, self.targets, self.sds, leverages):
            predicted.mean.append(sd * (dot(row, self.weights) - h * target) / (1 - h))
            predicted.variance.append(sd * sd / (1 - h))
        return predicted
