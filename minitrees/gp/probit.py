"""The default sampler for labels: f is integrated out, and the rest moves by turns.

A label is the sign of z = f + noise, and z is normal with covariance K + I = L L'. Row by row,
z = mean + L e, where each e is a standard normal cut off so that z has the right sign (the
construction of Geweke, Hajivassiliou and Keane). The sampler holds the uncut normal *score* with
the same quantile as each e. However `theta` moves, z follows and still agrees with every label.

MALA moves the scores. A gradient by `theta` would triple the cost of its step, so `theta` takes
random-walk Metropolis steps.
"""

from __future__ import annotations

import math
from collections.abc import Iterator
from contextlib import suppress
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
from .posterior import Covariance, Draw, Process
from .samplers import MALA, Move, StepSize, evaluate, metropolis

_THETA_ACCEPTANCE = 0.2  # low, because most rejections cost little
_SETS_PER_DRAW, _STEPS_PER_SET = 6, 5
_START_SPREAD = 0.3  # chains start apart, so that R-hat can tell whether they meet
_TUNING_STEPS = 80  # of the scores alone, before they are put to use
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
        self.first_theta = guess.theta

    def covariance(self, theta: Vector, rows: int | None = None) -> Covariance:
        """The covariance of z, on all rows or on the hardest."""
        points = self.points[:rows]
        return Covariance(self.process.at(theta)._replace(points=points), [1.0] * len(points))

    def walk(self, mala: MALA, rng: Random) -> Iterator[Move]:
        """One endless chain."""
        theta = axpy(_START_SPREAD, normals(len(self.first_theta), rng), self.first_theta)
        scores = _ScoreSampler(self.signs, _TUNING_STEPS + mala.burn_in)
        scores.start(self.covariance(theta), [0.0] * len(self.signs))
        scores.run(_TUNING_STEPS, rng)
        sds = [min(parameter.prior.sd, 3.0) for parameter in self.process.parameters()]
        step_size = StepSize(mala.step_size, _THETA_ACCEPTANCE, mala.burn_in)
        while True:
            scores.run(1, rng)
            h, position = step_size.value, scores.state.position
            proposal = axpy(math.sqrt(h), map(mul, sds, normals(len(theta), rng)), theta)
            proposed, acceptance = self._judge(proposal, scores, rng)
            if rng.random() < acceptance:
                theta = proposal
                scores.start(proposed, position)
            step_size.learn(acceptance)
            yield Move(theta + position, scores.log_joint(), acceptance, h)

    def _judge(self, theta: Vector, scores: _ScoreSampler, rng: Random) -> tuple[Covariance, float]:
        """A proposed `theta`'s covariance, and the probability of accepting it.

        Most bad proposals fail a cheap test on the hardest third of the rows. The full test leaves
        that gain out, so the two together are exact (delayed acceptance: Christen and Fox, 2005).
        """

        def log_density(given: Covariance, rows: int | None = None) -> float:
            return generate(given, self.signs, scores.state.position[:rows]).log_density

        rows, now = (len(self.signs) + 2) // 3, scores.covariance
        with suppress(ArithmeticError):
            gain = log_density(self.covariance(theta, rows), rows) - log_density(now, rows)
            foreseen = math.copysign(max(abs(gain) - _UNCLEAR_GAIN, 0.0), gain)
            if rng.random() < metropolis(foreseen):
                new = self.covariance(theta)
                gain = log_density(new) + new.process.log_prior() - scores.log_joint()
                return new, metropolis(gain - foreseen)
        return now, 0.0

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

    def log_joint(self) -> float:
        """The log density of the scores and `theta` together."""
        return self.state.log_density + self.covariance.process.log_prior()
