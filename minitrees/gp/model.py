"""A Gaussian process with its data: its log posterior, the ways to fit it, and their cost."""

from __future__ import annotations

import math
from collections import deque
from collections.abc import Iterable
from functools import partial
from typing import Any, NamedTuple

from ..core.checks import check_int
from ..core.compat import dot
from ..core.errors import InputError
from ..core.events import emit
from ..core.seeds import stream
from .diagnostics import Diagnostics, monte_carlo_error
from .kernels import Kernel
from .numerics import Vector, axpy, log_cdf_slope, log_standard_normal
from .parts import Bernoulli, Gaussian, Likelihood, Mean, ZeroMean
from .posterior import Covariance, Draw, Moments, Posterior, Process, as_points, mixture
from .probit import Probit
from .samplers import MALA, Chains, LogDensity, Sampler, State, evaluate, starting_state

MAX_ROWS = 1000
_TRIALS = 30  # made-up cases on which the predictions are watched
_MOST_STEPS = 100
_MOVES_REMEMBERED = 20
_LEAST_GAIN = 1e-4  # Armijo's rule: the share of the gain that the slope promises
_LONGEST_STEP = 1.5  # on the log scale; a longer leap could land on a plateau and stay there

_ROUNDS = 50
EP_WORK, SEARCH_WORK = 3 * _ROUNDS, 80  # the usual cost of EP and of L-BFGS, in factorisations
_DAMPING = 0.7  # all sites move at once, so a full step would overshoot
_VAGUEST = 1e-6  # the least weight of a site, against that of all the others


class GP:
    """y | f ~ `likelihood` and f ~ GP(`mean`, `kernel`), with priors on their parameters.

    `X` has a row of numbers for each `y`, and more than `max_rows` are refused.

    A *position* is the free parameters, called `names`, followed by whitened values v for which
    f = mean + L v. A Gaussian likelihood needs no v, as f is integrated out exactly.

    >>> from_one_point = GP([0], [3], mt.gp.Constant(1), Gaussian(noise=1)).condition()
    >>> round(from_one_point.predict_f([0]).mean[0], 6)  # halfway from the prior's 0 to the 3
    1.5
    """

    def __init__(
        self,
        X: Iterable[Any],
        y: Iterable[Any],
        kernel: Kernel,
        likelihood: Likelihood,
        mean: Mean | None = None,
        *,
        max_rows: int = MAX_ROWS,
    ) -> None:
        mean = ZeroMean() if mean is None else mean
        for part, kind in [(kernel, Kernel), (likelihood, Likelihood), (mean, Mean)]:
            if not isinstance(part, kind):
                raise InputError(f"{part!r} is not a {kind.__name__.lower()}")
        points, self.y = as_points(X), list(map(likelihood.observation, y))
        if not points or len(points) != len(self.y):
            raise InputError(f"X has {len(points)} rows and y has {len(self.y)}")
        each = duration(estimated_seconds(len(points), len(points[0]), 3))
        check_rows(len(points), max_rows, f"each step of a fit would take {each}")
        kernel.check(len(points[0]))
        mean.check(len(points[0]))
        self.process = Process(points, kernel, mean, likelihood)
        self.names = _distinct([parameter.name for parameter in self.process.parameters()])
        self.exact = isinstance(likelihood, Gaussian)
        self.start = self.process.theta() + [0.0] * (0 if self.exact else len(points))

    def log_posterior(self, position: Vector) -> tuple[float, Vector]:
        """The log of likelihood times prior at a position, and its gradient."""
        if len(position) != len(self.start):
            raise InputError(f"a position has {len(self.start)} numbers, not {len(position)}")
        process, white = self.process.at(position), list(position[len(self.names) :])
        return _marginal(process, self.y) if self.exact else _whitened(process, self.y, white)

    def condition(self, position: Vector | None = None) -> Posterior:
        """The posterior at one position: by default `start`, with the parameters as given."""
        return Posterior([self._draw(self.start if position is None else position)])

    def _draw(self, position: Vector) -> Draw:
        theta, white = position[: len(self.names)], position[len(self.names) :]
        process = self.process.at(theta)
        if self.exact:
            return Draw(self.process, theta, _noise(process), [self.y])
        no_noise = [0.0] * len(self.y)
        return Draw(self.process, theta, no_noise, [Covariance(process, no_noise).values(white)])

    def optimize(self, tolerance: float = 0.01) -> Posterior:
        """The posterior at the most probable parameters: exact if Gaussian, by EP if Bernoulli.

        The exact search ends when three steps together gain less than `tolerance` in log posterior.
        """
        if self.exact and not any(self.y) and isinstance(self.process.mean, ZeroMean):
            return self.condition()  # Nothing is most probable: smaller scales are always better.
        if self.exact:
            return self.condition(maximize(self.log_posterior, self.start, tolerance).position)
        if not isinstance(self.process.likelihood, Bernoulli):
            raise InputError("only Gaussian and Bernoulli likelihoods can be optimised; use sample")
        theta, sites = expectation_propagation(self.process, self.y)
        return Posterior([Draw(self.process, theta, sites.noise, [sites.targets])])

    def sample(
        self,
        sampler: Sampler | None = None,
        *,
        keep: int | None = None,
        whitened: bool = False,
        random_state: int = 0,
        n_jobs: int | None = 1,
        executor: Any = None,
    ) -> Posterior:
        """Run the `sampler` (MALA by default), and `keep` about so many draws for predictions.

        Each costs a factorisation, so by default one in 60 is kept, from 8 to 200 in all.
        MALA on a Bernoulli likelihood runs with f integrated out, which mixes far better,
        unless `whitened` is set. All else samples `log_posterior`. The chains are seeded by
        `random_state`, and run in `n_jobs` processes or on an `executor`.
        """
        sampler = MALA() if sampler is None else sampler
        steps = sampler.iterations * sampler.chains
        keep = min(max(steps // 60, 8), 200) if keep is None else check_int("keep", keep, 1)
        if not self.start:
            raise InputError("every parameter is fixed, so there is nothing to sample")
        labels = isinstance(self.process.likelihood, Bernoulli)
        if labels and isinstance(sampler, MALA) and not whitened:
            probit = Probit(self.process, self.y, self.optimize().draws[0])
            walk = partial(probit.walk, sampler)
            chains = sampler.run(walk, random_state, n_jobs, executor)
            draws = probit.draws(chains.spaced(keep), stream(random_state, "draws"))
        else:
            walk = partial(sampler.walk, self.log_posterior, self.start)
            chains = sampler.run(walk, random_state, n_jobs, executor)
            draws = list(map(self._draw, chains.spaced(keep)))
        return Posterior(draws, self._diagnose(chains, draws))

    def _diagnose(self, chains: Chains, draws: list[Draw]) -> Diagnostics:
        traces = {  # rounded, since model files keep them
            name: [[round(value, 4) for value in chain] for chain in chains.trace(i)]
            for i, name in enumerate(self.names or ["first whitened value"])
        }
        return Diagnostics(traces, chains.acceptance, self._prediction_error(draws, chains))

    def _prediction_error(self, draws: list[Draw], chains: Chains) -> float | None:
        """The Monte Carlo error of predictions near some rows, as a share of y's range."""
        length = len(draws) // len(chains.draws)
        if length < 4:
            return None
        rng = stream(0, "trials")
        ends = [rng.choices(self.process.points, k=2) for _ in range(_TRIALS)]
        trials = [tuple(0.75 * a + 0.25 * b for a, b in zip(*pair)) for pair in ends]
        errors = [
            monte_carlo_error([list(means[i : i + length]) for i in range(0, len(draws), length)])
            for means in zip(*(mixture(draw.y_given_each(trials)).mean for draw in draws))
        ]
        return math.sqrt(dot(errors, errors) / _TRIALS) / (max(self.y) - min(self.y) or 1.0)


def _distinct(names: list[str]) -> list[str]:
    """Numbers the names that repeat, as in a sum of kernels."""
    return [
        name if names.count(name) == 1 else f"{name} {names[: i + 1].count(name)}"
        for i, name in enumerate(names)
    ]


def _noise(process: Process) -> Vector:
    return [process.likelihood["noise"] ** 2] * len(process.points)


def _marginal(process: Process, y: Vector) -> tuple[float, Vector]:
    """The log posterior for a Gaussian likelihood, with f integrated out, and its gradient."""
    noise = _noise(process)
    covariance = Covariance(process, noise)
    evidence = covariance.evidence(y)
    by_log_noise = 0.0 if any(covariance.jittered) else 2 * dot(noise, evidence.by_noise)
    return process.add_prior(evidence.value, [*evidence.by_parameter, by_log_noise])


def _whitened(process: Process, y: Vector, white: Vector) -> tuple[float, Vector]:
    """The joint log posterior of the parameters and the whitened values, and its gradient."""
    covariance = Covariance(process, [0.0] * len(y))
    terms = list(map(process.likelihood.log_density, y, covariance.values(white)))
    value = sum(term for term, _, _ in terms) + log_standard_normal(white)
    by_f = [slope for _, slope, _ in terms]
    by_likelihood = [sum(slopes) for slopes in zip(*(slopes for _, _, slopes in terms))]
    by_process, _ = covariance.gradient(by_f, white, [a * v for a, v in zip(by_f, white)])
    value, by_theta = process.add_prior(value, by_process + by_likelihood)
    return value, by_theta + axpy(-1, white, covariance.factor.transposed_times(by_f))


def estimated_seconds(rows: int, features: int, factorisations: float) -> float:
    """A rough time on CPython. A gradient costs as much as three factorisations."""
    return factorisations * rows**2 * (1.1e-9 * rows + 2e-7 + 6e-9 * features)


def duration(seconds: float) -> str:
    for unit, length in [("years", 31_557_600), ("days", 86_400), ("hours", 3600), ("minutes", 60)]:
        if seconds >= 2 * length:
            return f"about {seconds / length:,.0f} {unit}"
    return f"about {max(seconds, 2):.0f} seconds"


def check_rows(rows: int, max_rows: int, cost: str, other_ways: str = "use fewer rows") -> None:
    if rows > check_int("max_rows", max_rows, 1):
        raise InputError(
            f"{rows:,} rows are more than the {max_rows:,} that a Gaussian process takes in full, "
            f"as its time grows with their cube: {cost}. To go ahead anyway, set max_rows={rows}; "
            f"or {other_ways}"
        )


def maximize(density: LogDensity, start: Vector, tolerance: float) -> State:
    """L-BFGS, until three steps in a row gain less than `tolerance` between them.

    >>> maximize(lambda x: (-((x[0] - 1) ** 2) / 2, [1 - x[0]]), [0.0], 1e-6).position
    [1.0]
    """
    state = starting_state(density, start)
    history: deque[tuple[Vector, Vector]] = deque(maxlen=_MOVES_REMEMBERED)
    log_densities = [state.log_density]
    for step in range(_MOST_STEPS):
        emit("progress", "optimising", done=step, total=_MOST_STEPS)
        higher = _line_search(density, state, _newton_direction(state.gradient, history))
        if higher is None:
            break
        move = axpy(-1, state.position, higher.position)
        gradient_drop = axpy(-1, higher.gradient, state.gradient)
        if dot(move, gradient_drop) > 1e-12:
            history.append((move, gradient_drop))
        state = higher
        log_densities.append(state.log_density)
        emit("trace", f"step {step + 1}: log density {log_densities[-1]:.3f}", **state._asdict())
        if step >= 2 and log_densities[-1] - log_densities[-4] < tolerance:
            break
    emit("progress", "optimising", done=_MOST_STEPS, total=_MOST_STEPS)
    return state


def _newton_direction(gradient: Vector, history: deque[tuple[Vector, Vector]]) -> Vector:
    """The gradient over the curvature that the last moves revealed (Nocedal, 1980)."""
    if not history:
        return gradient
    direction, amounts = gradient, []
    for move, gradient_drop in reversed(history):
        amounts.append(dot(move, direction) / dot(move, gradient_drop))
        direction = axpy(-amounts[-1], gradient_drop, direction)
    move, gradient_drop = history[-1]
    scale = dot(move, gradient_drop) / dot(gradient_drop, gradient_drop)
    direction = [scale * value for value in direction]
    for (move, gradient_drop), amount in zip(history, reversed(amounts)):
        correction = amount - dot(gradient_drop, direction) / dot(move, gradient_drop)
        direction = axpy(correction, move, direction)
    return direction


def _line_search(density: LogDensity, state: State, direction: Vector) -> State | None:
    """A point in this direction that is clearly higher, if there is one."""
    slope = dot(direction, state.gradient)
    if slope < 1e-12:
        return None
    length = min(1.0, _LONGEST_STEP / max(map(abs, direction)))
    for _ in range(8):
        trial = evaluate(density, axpy(length, direction, state.position))
        if trial.log_density > state.log_density + _LEAST_GAIN * length * slope:
            return trial
        length /= 3
    return None


class Sites(NamedTuple):
    """For each label, the normal observation that stands in for it, and that one's variance.

    Expectation propagation, or EP (Minka, 2001), chooses each site to act on the posterior as its
    label does. The model is then a regression.
    """

    targets: Vector
    noise: Vector

    @classmethod
    def first(cls, y: Vector) -> Sites:
        """A guess to start from: +2 or -2, give or take 2."""
        return cls([4 * label - 2 for label in y], [4.0] * len(y))

    def refined(self, left_out: Moments, y: Vector) -> Sites:
        """Move each site towards the one that acts as its label does, given all the others."""
        refined = Sites([], [])
        for label, target, noise, mean, total in zip(y, self.targets, self.noise, *left_out):
            variance = max(total - noise, 0.0)  # of the cavity: the belief in f without this site
            # The label's log likelihood under the cavity, as a function of the cavity's mean.
            sign, spread = 2 * label - 1, math.sqrt(1 + variance)
            z = sign * mean / spread
            ratio = log_cdf_slope(z)
            slope = sign * ratio / spread
            curvature = min(max(ratio * (ratio + z), _VAGUEST), 1.0) / (1 + variance)
            # The site with the same slope and curvature, blended with the old one.
            new_target, new_noise = mean + slope / curvature, 1 / curvature - variance
            old, new = (1 - _DAMPING) / noise, _DAMPING / new_noise
            refined.targets.append((old * target + new * new_target) / (old + new))
            refined.noise.append(1 / (old + new))
        return refined


def expectation_propagation(process: Process, y: Vector) -> tuple[Vector, Sites]:
    """The most probable `theta` by EP's estimate of the evidence, and the sites there.

    One factorisation serves both a round of EP and a step in `theta`. The objective shifts as the
    sites do, so the steps are Adam's (Kingma and Ba, 2015), which needs no line search: recent
    gradients over their size.
    """
    theta = process.theta()
    sites, means, squares = Sites.first(y), [0.0] * len(theta), [0.0] * len(theta)
    for step in range(_ROUNDS):
        emit("progress", "approximating", done=step, total=_ROUNDS)
        current = process.at(theta)
        evidence = Covariance(current, sites.noise).evidence(sites.targets)
        sites = sites.refined(evidence.left_out, y)
        _, gradient = current.add_prior(evidence.value, evidence.by_parameter)
        # Averages that keep 70% and 90% of the past, corrected for having started at zero.
        quick, slow = 0.3 / (1 - 0.7 ** (step + 1)), 0.1 / (1 - 0.9 ** (step + 1))
        means = [old + quick * (g - old) for old, g in zip(means, gradient)]
        squares = [old + slow * (g * g - old) for old, g in zip(squares, gradient)]
        # Steady at first, then falling, and nothing in the last tenth, while the sites settle.
        length = 0.35 * min(1.0, max(0.0, 2.7 - 3 * step / _ROUNDS))
        theta = axpy(length, [m / (math.sqrt(s) + 0.01) for m, s in zip(means, squares)], theta)
        text = f"EP round {step + 1}: steepest slope {max(map(abs, gradient), default=0):.3f}"
        emit("trace", text, theta=theta, gradient=gradient)
    emit("progress", "approximating", done=_ROUNDS, total=_ROUNDS)
    return theta, sites
