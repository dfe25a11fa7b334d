"""The default sampler for labels: f is integrated out, and MALA moves scores and theta by turns.

A label is the sign of z = f + noise, and z is normal with covariance K + I = L L'. Row by row,
z = mean + L e, where each e is a standard normal cut off so that z has the right sign (the
construction of Geweke, Hajivassiliou and Keane). The sampler holds the uncut normal *score* with
the same quantile as each e. However `theta` moves, z follows and still agrees with every label.
"""

from __future__ import annotations

import math
from collections.abc import Iterator
from functools import partial
from operator import mul
from random import Random
from typing import NamedTuple

from ..core.compat import dot
from .numerics import (
    Vector,
    axpy,
    log_cdf,
    log_cdf_slope,
    log_quantile,
    log_standard_normal,
    normals,
)
from .posterior import Draw
from .process import Covariance, Process
from .samplers import MALA, Move, State, StepSize, evaluate, metropolis

_THETA_ACCEPTANCE = 0.2  # low, because most rejections cost little
_SETS_PER_DRAW, _STEPS_PER_SET = 6, 5
_START_SPREAD = 0.3  # chains start apart, so that R-hat can tell whether they meet
_HEAD_START = 20  # steps of the scores before `theta` first moves
_TUNING_STEPS = 80  # of the scores' sampler, before it draws sets for predictions
_UNCLEAR_GAIN = 0.7  # so small a change in log density on some rows foretells nothing


class Truncated(NamedTuple):
    """The cut-off normals that some scores give, and the log density of those scores."""

    cut: Vector
    margins: Vector  # how far each cut lies out in its tail, in standard deviations
    log_density: float


def generate(covariance: Covariance, signs: Vector, scores: Vector) -> Truncated:
    """Turn the scores into cut-off normals, row by row, so that each z has its label's sign."""
    cut: Vector = []
    factor, margins = covariance.factor, []
    log_density = log_standard_normal(scores)
    for i, (sign, score) in enumerate(zip(signs, scores)):
        margin = sign * (covariance.means[i] + dot(factor.rows[i], cut)) / factor.diagonal[i]
        log_mass = log_cdf(margin)
        log_density += log_mass
        cut.append(-sign * log_quantile(log_mass + log_cdf(-score)))
        margins.append(margin)
    return Truncated(cut, margins, log_density)


def scores_of(covariance: Covariance, signs: Vector, z: Vector) -> Vector:
    """The scores that generate z, which must agree with the signs."""
    factor, scores = covariance.factor, []
    cut = factor.solve(axpy(-1, covariance.means, z))
    for sign, value, e, pivot in zip(signs, z, cut, factor.diagonal):
        margin = sign * (value / pivot - e)
        scores.append(-log_quantile(log_cdf(-sign * e) - log_cdf(margin)))
    return scores


def score_density(covariance: Covariance, signs: Vector, scores: Vector) -> tuple[float, Vector]:
    """The log density of the scores, and its gradient: the chain rule, from the last row back."""
    factor, truncated = covariance.factor, generate(covariance, signs, scores)
    gradient: Vector = []
    by_centre: Vector = []
    for i in reversed(range(len(signs))):
        sign, score, margin = signs[i], scores[i], truncated.margins[i]
        by_cut = sign * dot(factor.columns[i], by_centre)
        pull = by_cut / log_cdf_slope(-sign * truncated.cut[i])
        by_margin = (1 - pull) * log_cdf_slope(margin)
        gradient.append(pull * log_cdf_slope(-score) - score)
        by_centre.insert(0, sign * by_margin / factor.diagonal[i])
    return truncated.log_density, gradient[::-1]


class Probit:
    """The posterior of `theta` and the scores.

    `guess` is EP's approximation. It says where to start, and which rows are hardest: those with
    the least noisy sites. They go first, which makes the chain mix several times better.
    """

    def __init__(self, process: Process, y: Vector, guess: Draw) -> None:
        self.order = sorted(range(len(y)), key=guess.noise.__getitem__)
        self.process, self.points = process, [process.points[row] for row in self.order]
        self.signs = [2 * y[row] - 1 for row in self.order]
        f = guess.means(self.points)
        self.first_z = [sign * max(sign * value, 0.5) for sign, value in zip(self.signs, f)]
        self.first_theta = guess.theta

    def covariance(self, theta: Vector, rows: int | None = None) -> Covariance:
        """The covariance of z, on all rows or on the hardest."""
        points = self.points[:rows]
        return Covariance(self.process.at(theta)._replace(points=points), [1.0] * len(points))

    def walk(self, mala: MALA, rng: Random) -> Iterator[Move]:
        """One endless chain."""
        burn_in = mala.burn_in
        theta = axpy(_START_SPREAD, normals(len(self.first_theta), rng), self.first_theta)
        covariance = self.covariance(theta)
        first = [min(max(s, -5.0), 5.0) for s in scores_of(covariance, self.signs, self.first_z)]
        scores = _ScoreSampler(self.signs, burn_in + _HEAD_START)
        thetas = _ThetaSampler(self, mala)
        scores.start(covariance, first)
        scores.run(_HEAD_START, rng)
        while True:
            scores.run(1, rng)
            h = thetas.step_size.value
            theta, covariance, acceptance = thetas.step(theta, covariance, scores.state, rng)
            if covariance is not scores.covariance:
                scores.start(covariance, scores.state.position)
            log_density = scores.state.log_density + covariance.process.log_prior()
            yield Move(theta + scores.state.position, log_density, acceptance, h)

    def draws(self, positions: list[Vector], rng: Random) -> list[Draw]:
        """What predictions need. Each `theta` gets several z, since those come cheaply."""
        draws: list[Draw] = []
        size, scores = len(self.signs), _ScoreSampler(self.signs, burn_in=_TUNING_STEPS)
        for position in positions:
            theta, sets = position[:-size], []
            covariance = self.covariance(theta)
            scores.start(covariance, position[-size:])
            scores.run(0 if draws else _TUNING_STEPS, rng)
            for _ in range(_SETS_PER_DRAW):
                scores.run(_STEPS_PER_SET, rng)
                z = covariance.values(generate(covariance, self.signs, scores.state.position).cut)
                # Rounding costs nothing beside noise of 1, and keeps model files small.
                sets.append([round(value, 2) for _, value in sorted(zip(self.order, z))])
            draws.append(Draw(self.process, theta, [1.0] * size, sets))
        return draws


class _ScoreSampler:
    """MALA in the scores, which needs no factorisation."""

    def __init__(self, signs: Vector, burn_in: int) -> None:
        self.signs, self.mala = signs, MALA()
        self.step_size = StepSize(None, MALA.target_acceptance, burn_in)

    def start(self, covariance: Covariance, scores: Vector) -> None:
        self.covariance, self.density = covariance, partial(score_density, covariance, self.signs)
        self.state = evaluate(self.density, scores)

    def run(self, steps: int, rng: Random) -> None:
        for _ in range(steps):
            h = self.step_size.value
            self.state, acceptance = self.mala.step(self.density, self.state, h, rng)
            self.step_size.learn(acceptance)


class _ThetaSampler:
    """MALA in `theta`, where each proposal costs a factorisation.

    The true gradient would triple that cost, so the drift comes from a rough shape of the
    posterior: a mean and a standard deviation for each parameter, learnt in the burn-in.
    The Metropolis test keeps the chain exact for any drift.
    """

    def __init__(self, probit: Probit, mala: MALA) -> None:
        self.probit, self.mala = probit, mala
        self.step_size = StepSize(mala.step_size, _THETA_ACCEPTANCE, mala.burn_in)
        self.means = list(probit.first_theta)
        self.sds = [0.6 * min(parameter.prior.sd, 3.0) for parameter in probit.process.parameters()]
        self.seen = 10 + 2 * len(self.sds)  # that first guess counts as so many draws
        # The shape is fixed before the burn-in ends, so that the step size can settle on it.
        self.enough = self.seen + 0.8 * mala.burn_in

    def step(
        self, theta: Vector, covariance: Covariance, scores: State, rng: Random
    ) -> tuple[Vector, Covariance, float]:
        """The next `theta`, its covariance, and the probability that it had of being new."""
        probit, proposal, proposed = self.probit, theta, covariance

        def density(offsets: Vector) -> tuple[float, Vector]:
            """MALA moves in offsets from `theta`, each measured in its parameter's sd."""
            nonlocal proposal, proposed
            proposal = axpy(1.0, map(mul, self.sds, offsets), theta)
            foreseen = self._foreseen_gain(covariance, proposal, scores.position)
            if rng.random() >= metropolis(foreseen):
                return -math.inf, offsets
            proposed = probit.covariance(proposal)
            log_density = generate(proposed, probit.signs, scores.position).log_density
            return log_density + proposed.process.log_prior() - foreseen, self._drift(proposal)

        log_density = scores.log_density + covariance.process.log_prior()
        here = State([0.0] * len(theta), log_density, self._drift(theta))
        there, acceptance = self.mala.step(density, here, self.step_size.value, rng)
        if there is not here:
            theta, covariance = proposal, proposed
        self.step_size.learn(acceptance)
        self._learn_shape(theta)
        return theta, covariance, acceptance

    def _learn_shape(self, theta: Vector) -> None:
        if self.seen < self.enough:
            self.seen += 1
            for i, value in enumerate(theta):
                deviation, share = value - self.means[i], 1 / self.seen
                self.means[i] += share * deviation
                self.sds[i] = math.sqrt((1 - share) * (self.sds[i] ** 2 + share * deviation**2))

    def _drift(self, theta: Vector) -> Vector:
        """The gradient of a heavy-tailed bell, which lets the chain out of its tails."""
        zs = ((mean - x) / sd for x, mean, sd in zip(theta, self.means, self.sds))
        return [z / (1.5 + 0.375 * z * z) for z in zs]

    def _foreseen_gain(self, covariance: Covariance, proposal: Vector, scores: Vector) -> float:
        """The clear part of a proposal's gain on the hardest third of the rows, at little cost.

        Most bad proposals fail a Metropolis test on this alone. The full test then leaves it out,
        so that the two together are exact (delayed acceptance: Christen and Fox, 2005).
        """
        rows = (len(scores) + 2) // 3
        before, after = (
            generate(given, self.probit.signs, scores[:rows]).log_density
            for given in (covariance, self.probit.covariance(proposal, rows))
        )
        return math.copysign(max(abs(after - before) - _UNCLEAR_GAIN, 0.0), after - before)
