"""The probit model with f integrated out, in coordinates where MALA mixes.

A label is the sign of z = f + noise, and z is normal with covariance K + I = L L'. Row by row,
z = mean + L e, where each e is a standard normal cut off so that z has the right sign (the
construction of Geweke, Hajivassiliou and Keane). The sampler holds the uncut normal *score* with
the same quantile as each e. However `theta` moves, z follows and still agrees with every label.
"""

from __future__ import annotations

import math
from collections.abc import Iterator
from functools import lru_cache, partial
from random import Random
from typing import NamedTuple

from ..core.compat import dot
from .chains import Move
from .linalg import Vector, moved
from .normal import log_cdf, log_cdf_slope, log_quantile
from .posterior import Draw
from .process import Covariance, Process, log_standard_normal
from .samplers import MALA, evaluate, normals
from .tuning import Spread, StepSize

_THETA_ACCEPTANCE = 0.3  # a drift that is only roughly right does best between MALA and a walk
_SETS_PER_DRAW, _STEPS_PER_SET = 8, 4


class Rows(NamedTuple):
    """The cut-off normals that some scores give, and the log density of those scores."""

    cut: Vector
    margins: Vector  # how far each cut lies out in its tail, in standard deviations
    log_density: float


def _harmless(margin: float, score: float) -> bool:
    """Whether a cut lies too far out to matter, as it does for most rows of an easy problem."""
    return margin > 7 and score > -4


def generate(covariance: Covariance, signs: Vector, scores: Vector) -> Rows:
    cut: Vector = []
    factor, margins = covariance.factor, []
    log_density = log_standard_normal(scores)
    for i, (sign, score) in enumerate(zip(signs, scores)):
        margin = sign * (covariance.means[i] + dot(factor.rows[i], cut)) / factor.diagonal[i]
        if not _harmless(margin, score):
            log_mass = log_cdf(margin)
            log_density += log_mass
            score = -log_quantile(log_mass + log_cdf(-score))
        cut.append(sign * score)
        margins.append(margin)
    return Rows(cut, margins, log_density)


def scores_of(covariance: Covariance, signs: Vector, z: Vector) -> Vector:
    """The scores that generate z, which must agree with the signs."""
    factor, scores = covariance.factor, []
    cut = factor.solve(moved(z, -1, covariance.means))
    for sign, value, e, pivot in zip(signs, z, cut, factor.diagonal):
        margin = sign * (value / pivot - e)
        scores.append(-log_quantile(log_cdf(-sign * e) - log_cdf(margin)))
    return scores


def score_density(covariance: Covariance, signs: Vector, scores: Vector) -> tuple[float, Vector]:
    """The log density of the scores, and its gradient: the chain rule, from the last row back."""
    factor, rows = covariance.factor, generate(covariance, signs, scores)
    gradient: Vector = []
    by_centre: Vector = []
    for i in reversed(range(len(signs))):
        sign, score, margin = signs[i], scores[i], rows.margins[i]
        by_score, by_margin = sign * dot(factor.columns[i], by_centre), 0.0
        if not _harmless(margin, score):
            pull = by_score / log_cdf_slope(-sign * rows.cut[i])
            by_score, by_margin = pull * log_cdf_slope(-score), (1 - pull) * log_cdf_slope(margin)
        gradient.append(by_score - score)
        by_centre.insert(0, sign * by_margin / factor.diagonal[i])
    return rows.log_density, gradient[::-1]


class _ScoreSampler:
    """MALA on the scores, which needs no factorisation. Steep scores learn to take short steps."""

    def __init__(self, signs: Vector, burn_in: int) -> None:
        self.signs, self.mala = signs, MALA()
        self.step_size = StepSize(None, MALA.target_acceptance, burn_in)
        self.steepness = Spread([0.0] * len(signs), weight=3, burn_in=burn_in)

    def run(self, covariance: Covariance, scores: Vector, steps: int, rng: Random) -> Vector:
        density = partial(score_density, covariance, self.signs)
        state = evaluate(density, scores)
        for _ in range(steps):
            scales, h = [1 / sd for sd in self.steepness.sds], self.step_size.value
            state, acceptance = self.mala.scaled_step(density, state, scales, h, rng)
            self.step_size.learn(acceptance)
            self.steepness.learn(state.gradient)
        return state.position


class Probit:
    """The posterior of `theta` and the scores.

    `guess` is EP's approximation. It says where to start, and which rows are hardest: those with
    the least noisy sites. They go first, which makes the chain mix several times better.
    """

    def __init__(self, process: Process, y: Vector, guess: Draw) -> None:
        self.order = sorted(range(len(y)), key=guess.noise.__getitem__)
        self.original = process
        self.process = process._replace(points=[process.points[row] for row in self.order])
        self.signs = [2 * y[row] - 1 for row in self.order]
        f = guess.means(self.process.points)
        self.first_z = [sign * max(sign * value, 0.5) for sign, value in zip(self.signs, f)]
        self.first_theta = guess.theta

    def covariance(self, theta: tuple[float, ...]) -> Covariance:
        return Covariance(self.process.at(theta), [1.0] * len(self.signs))

    def walk(self, mala: MALA, rng: Random) -> Iterator[Move]:
        """One chain: a MALA step in the scores, then one in `theta`, and so on.

        The true gradient by `theta` would triple the cost of a step, so its drift comes from a
        normal approximation learnt in the burn-in. The Metropolis test keeps the chain exact.
        """
        burn_in, covariance = mala.schedule.burn_in, lru_cache(2)(self.covariance)
        step_size = StepSize(mala.step_size, _THETA_ACCEPTANCE, burn_in)
        shape = Spread(self.first_theta, weight=20, burn_in=burn_in)
        score_sampler = _ScoreSampler(self.signs, burn_in + 20)
        theta = moved(self.first_theta, 0.3, normals(len(self.first_theta), rng))
        scores = scores_of(covariance(tuple(theta)), self.signs, self.first_z)
        scores = [min(max(score, -5.0), 5.0) for score in scores]
        scores = score_sampler.run(covariance(tuple(theta)), scores, 20, rng)

        def density(theta: Vector) -> tuple[float, Vector]:
            given = covariance(tuple(theta))
            log_density = generate(given, self.signs, scores).log_density
            drift = [(m - x) / (1.5 * sd * sd) for x, m, sd in zip(theta, shape.means, shape.sds)]
            return log_density + given.process.log_prior(), drift

        while True:
            scores = score_sampler.run(covariance(tuple(theta)), scores, 1, rng)
            h = step_size.value
            scales = [sd * _random_stretch(h, rng) for sd in shape.sds]
            state, acceptance = mala.scaled_step(density, evaluate(density, theta), scales, h, rng)
            theta = state.position
            step_size.learn(acceptance)
            shape.learn(theta)
            yield Move(theta + scores, state.log_density, acceptance, h)

    def draws(self, positions: list[Vector], rng: Random) -> list[Draw]:
        """What predictions need. Each `theta` gets several z, since those come cheaply."""
        draws: list[Draw] = []
        size, score_sampler = len(self.signs), _ScoreSampler(self.signs, burn_in=80)
        for position in positions:
            theta, scores = position[:-size], position[-size:]
            covariance, sets = self.covariance(tuple(theta)), []
            if not draws:
                score_sampler.run(covariance, scores, 80, rng)
            for _ in range(_SETS_PER_DRAW):
                scores = score_sampler.run(covariance, scores, _STEPS_PER_SET, rng)
                z = covariance.values(generate(covariance, self.signs, scores).cut)
                # Rounding costs nothing beside noise of 1, and keeps model files small.
                sets.append([round(value, 2) for _, value in sorted(zip(self.order, z))])
            draws.append(Draw(self.original, theta, [1.0] * size, sets))
        return draws


def _random_stretch(h: float, rng: Random) -> float:
    """A factor for one coordinate's step, short of overshooting the centre of the drift.

    A length scale has a steep wall on one side and a plateau on the other: no one size suits it.
    """
    return min(math.exp(rng.gauss(0.0, 0.6)), math.sqrt(3 / h))
