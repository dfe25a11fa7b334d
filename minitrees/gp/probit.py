"""The default sampler for labels: MALA in the scores and in `theta` by turns. See scores.py."""

from __future__ import annotations

import math
from collections.abc import Iterator
from functools import partial
from random import Random

from .chains import Move
from .linalg import Vector, moved
from .posterior import Draw
from .process import Covariance, Process
from .samplers import MALA, State, chance, evaluate, normals
from .scores import generate, score_density, scores_of
from .tuning import Spread, StepSize

_THETA_ACCEPTANCE = 0.2  # low, because most rejections cost little
_SETS_PER_DRAW, _STEPS_PER_SET = 6, 5
_START_SPREAD = 0.3  # chains start apart, so that R-hat can tell whether they meet
_HEAD_START = 20  # steps of the scores before `theta` first moves
_TUNING_STEPS = 80  # of the scores' sampler, before it draws sets for predictions
_UNCLEAR_GAIN = 0.7  # so small a change in log density on some rows foretells nothing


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
        burn_in = mala.schedule.burn_in
        theta = moved(self.first_theta, _START_SPREAD, normals(len(self.first_theta), rng))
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
        self.signs, self.mala = signs, MALA()
        self.step_size = StepSize(None, MALA.target_acceptance, burn_in)
        self.steepness = Spread([0.0] * len(signs), [1.0] * len(signs), 3, burn_in)

    def start(self, covariance: Covariance, scores: Vector) -> None:
        self.covariance, self.density = covariance, partial(score_density, covariance, self.signs)
        self.state = evaluate(self.density, scores)

    def run(self, steps: int, rng: Random) -> None:
        for _ in range(steps):
            scales, h = [1 / sd for sd in self.steepness.sds], self.step_size.value
            self.state, acceptance = self.mala.scaled_step(self.density, self.state, scales, h, rng)
            self.step_size.learn(acceptance)
            self.steepness.learn(self.state.gradient)


class _ThetaSampler:
    """MALA in `theta`, where each proposal costs a factorisation.

    The true gradient would triple that cost, so the drift comes from a rough shape of the
    posterior, learnt in the burn-in. The Metropolis test keeps the chain exact for any drift.
    """

    def __init__(self, probit: Probit, mala: MALA) -> None:
        self.probit, self.mala, burn_in = probit, mala, mala.schedule.burn_in
        self.step_size = StepSize(mala.step_size, _THETA_ACCEPTANCE, burn_in)
        sds = [0.6 * min(parameter.prior.sd, 3.0) for parameter in probit.process.parameters()]
        self.shape = Spread(probit.first_theta, sds, 10 + 2 * len(sds), burn_in)

    def step(
        self, theta: Vector, covariance: Covariance, scores: State, rng: Random
    ) -> tuple[Vector, Covariance, float]:
        probit, proposed = self.probit, covariance

        def density(proposal: Vector) -> tuple[float, Vector]:
            nonlocal proposed
            foreseen = self._foreseen_gain(covariance, proposal, scores.position)
            if rng.random() >= chance(foreseen):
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
        there, acceptance = self.mala.scaled_step(density, here, scales, h, rng)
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
