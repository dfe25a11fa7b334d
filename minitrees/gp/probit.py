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
from operator import add, mul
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
from .samplers import MALA, LogDensity, Move, State, StepSize, evaluate, metropolis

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


def _negligible(margin: float, score: float) -> bool:
    """Whether a cut lies too far out to matter, as it does for most rows of an easy problem."""
    return margin > 7 and score > -4


def generate(covariance: Covariance, signs: Vector, scores: Vector) -> Truncated:
    """Turn the scores into cut-off normals, row by row, so that each z has its label's sign."""
    cut: Vector = []
    factor, margins = covariance.factor, []
    log_density = log_standard_normal(scores)
    for i, (sign, score) in enumerate(zip(signs, scores)):
        margin = sign * (covariance.means[i] + dot(factor.rows[i], cut)) / factor.diagonal[i]
        if not _negligible(margin, score):
            log_mass = log_cdf(margin)
            log_density += log_mass
            score = -log_quantile(log_mass + log_cdf(-score))
        cut.append(sign * score)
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
        by_score, by_margin = sign * dot(factor.columns[i], by_centre), 0.0
        if not _negligible(margin, score):
            pull = by_score / log_cdf_slope(-sign * truncated.cut[i])
            by_score, by_margin = pull * log_cdf_slope(-score), (1 - pull) * log_cdf_slope(margin)
        gradient.append(by_score - score)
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
    """MALA in the scores, which needs no factorisation. Steep scores learn to take short steps."""

    def __init__(self, signs: Vector, burn_in: int) -> None:
        self.signs = signs
        self.step_size = StepSize(None, MALA.target_acceptance, burn_in)
        self.steepness = _RunningMoments([0.0] * len(signs), [1.0] * len(signs), 3, burn_in)

    def start(self, covariance: Covariance, scores: Vector) -> None:
        self.covariance, self.density = covariance, partial(score_density, covariance, self.signs)
        self.state = evaluate(self.density, scores)

    def run(self, steps: int, rng: Random) -> None:
        for _ in range(steps):
            scales, h = [1 / sd for sd in self.steepness.sds], self.step_size.value
            self.state, acceptance = _scaled_step(self.density, self.state, scales, h, rng)
            self.step_size.learn(acceptance)
            self.steepness.learn(self.state.gradient)


class _ThetaSampler:
    """MALA in `theta`, where each proposal costs a factorisation.

    The true gradient would triple that cost, so the drift comes from a rough shape of the
    posterior, learnt in the burn-in. The Metropolis test keeps the chain exact for any drift.
    """

    def __init__(self, probit: Probit, mala: MALA) -> None:
        self.probit, burn_in = probit, mala.burn_in
        self.step_size = StepSize(mala.step_size, _THETA_ACCEPTANCE, burn_in)
        sds = [0.6 * min(parameter.prior.sd, 3.0) for parameter in probit.process.parameters()]
        self.shape = _RunningMoments(probit.first_theta, sds, 10 + 2 * len(sds), burn_in)

    def step(
        self, theta: Vector, covariance: Covariance, scores: State, rng: Random
    ) -> tuple[Vector, Covariance, float]:
        probit, proposed = self.probit, covariance

        def density(proposal: Vector) -> tuple[float, Vector]:
            nonlocal proposed
            foreseen = self._foreseen_gain(covariance, proposal, scores.position)
            if rng.random() >= metropolis(foreseen):
                return -math.inf, proposal
            proposed = probit.covariance(proposal)
            log_density = generate(proposed, probit.signs, scores.position).log_density
            return log_density + proposed.process.log_prior() - foreseen, self._drift(proposal)

        here = State(theta, scores.log_density + covariance.process.log_prior(), self._drift(theta))
        h = self.step_size.value
        # A length scale has a wall on one side and a plateau on the other, so no one step size
        # suits it. Each gets a random one, short of overshooting the centre.
        stretches = [min(math.exp(0.8 * z), math.sqrt(3 / h)) for z in normals(len(theta), rng)]
        scales = [sd * stretch for sd, stretch in zip(self.shape.sds, stretches)]
        there, acceptance = _scaled_step(density, here, scales, h, rng)
        self.step_size.learn(acceptance)
        self.shape.learn(there.position)
        return there.position, covariance if there is here else proposed, acceptance

    def _drift(self, theta: Vector) -> Vector:
        """The gradient of a heavy-tailed bell, which lets the chain out of its tails."""
        return [
            (mean - x) / (1.5 * sd * sd + 0.375 * (mean - x) ** 2)
            for x, mean, sd in zip(theta, self.shape.means, self.shape.sds)
        ]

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


def _scaled_step(
    density: LogDensity, state: State, scales: Vector, h: float, rng: Random
) -> tuple[State, float]:
    """A step of MALA, with each coordinate measured in a unit of its own."""
    latest = state

    def in_units(offsets: Vector) -> tuple[float, Vector]:
        nonlocal latest
        latest = evaluate(density, list(map(add, state.position, map(mul, scales, offsets))))
        return latest.log_density, list(map(mul, scales, latest.gradient))

    here = State([0.0] * len(scales), state.log_density, list(map(mul, scales, state.gradient)))
    there, acceptance = MALA().step(in_units, here, h, rng)
    return (state if there is here else latest), acceptance


class _RunningMoments:
    """Running means and standard deviations, from a guess that counts as `weight` values.

    It stops a little before the burn-in does, so that the step size can settle on the result.
    """

    def __init__(self, means: list[float], sds: list[float], weight: int, burn_in: int) -> None:
        self.means, self.sds = list(means), list(sds)
        self.weight, self.final_weight = weight, weight + 0.8 * burn_in

    def learn(self, values: list[float]) -> None:
        if self.weight < self.final_weight:
            self.weight += 1
            for i, value in enumerate(values):
                deviation, share = value - self.means[i], 1 / self.weight
                self.means[i] += share * deviation
                self.sds[i] = math.sqrt(
                    (1 - share) * (self.sds[i] ** 2 + share * deviation * deviation)
                )
