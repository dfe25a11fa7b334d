"""MALA, HMC and NUTS, for any log density.

A log density is a function from a position to its value and gradient there. Each sampler is one
`step` from a state to the next; `Sampler.sample` runs the chains.
"""

from __future__ import annotations

import math
from collections.abc import Callable, Iterable, Iterator
from functools import partial
from operator import add, mul
from random import Random
from typing import Any, NamedTuple

from ..core.checks import check_float, check_int
from ..core.compat import dot
from ..core.errors import InputError
from .chains import Chains, Move, Schedule, run_chains
from .linalg import Vector, moved
from .tuning import StepSize

LogDensity = Callable[[Vector], tuple[float, Vector]]
_DIVERGED = -1000  # a path that loses this much log density has flown off


class State(NamedTuple):
    position: Vector
    log_density: float
    gradient: Vector


def evaluate(density: LogDensity, position: Vector) -> State:
    """The state at a position. Where the density is NaN or overflows, it counts as zero."""
    try:
        if math.isfinite(sum(position)):
            value, gradient = density(position)
            if math.isfinite(value + sum(gradient)):
                return State(position, value, list(gradient))
    except ArithmeticError:
        pass
    return State(position, -math.inf, [0.0] * len(position))


def starting_state(density: LogDensity, start: Iterable[float]) -> State:
    state = evaluate(density, list(map(float, start)))
    if state.log_density == -math.inf:
        raise InputError("the log density and its gradient must be finite at the start")
    if len(state.gradient) != len(state.position):
        raise InputError("the gradient must have one number for each coordinate of the position")
    return state


def chance(log_ratio: float) -> float:
    """Metropolis's probability of accepting. NaN is rejected."""
    return 0.0 if math.isnan(log_ratio) else math.exp(min(log_ratio, 0.0))


def normals(count: int, rng: Random) -> Vector:
    return [rng.gauss(0.0, 1.0) for _ in range(count)]


class Sampler:
    """The settings that all samplers share.

    `iterations` includes the `burn_in`, which is a fifth of it by default. Of the rest, every
    `thin`-th is kept. A `step_size` of None is adapted, during the burn-in only.
    """

    target_acceptance = 0.8

    def __init__(
        self,
        *,
        step_size: float | None = None,
        iterations: int = 1000,
        burn_in: int | None = None,
        thin: int = 1,
        chains: int = 2,
    ) -> None:
        self.step_size = (
            None if step_size is None else check_float("step_size", step_size, 0, ends="()")
        )
        self.schedule = Schedule.checked(iterations, burn_in, thin, chains)

    def step(self, density: LogDensity, state: State, h: float, rng: Random) -> tuple[State, float]:
        """The next state for the step size h, and the probability that it had of being new."""
        raise NotImplementedError

    def walk(self, density: LogDensity, start: Vector, rng: Random) -> Iterator[Move]:
        """One endless chain."""
        state = starting_state(density, start)
        step_size = StepSize(self.step_size, self.target_acceptance, self.schedule.burn_in)
        while True:
            h = step_size.value
            state, acceptance = self.step(density, state, h, rng)
            step_size.learn(acceptance)
            yield Move(state.position, state.log_density, acceptance, h)

    def sample(
        self,
        density: LogDensity,
        start: Iterable[float],
        *,
        random_state: int = 0,
        n_jobs: int | None = 1,
        executor: Any = None,
    ) -> Chains:
        """Draw from a density. The result is the same for any number of workers."""
        walk = partial(self.walk, density, list(start))
        return run_chains(walk, self.schedule, random_state, n_jobs, executor)


class MALA(Sampler):
    """The Metropolis-adjusted Langevin algorithm: x + h/2 gradient + sqrt(h) noise."""

    target_acceptance = 0.574  # best in many dimensions (Roberts and Rosenthal, 1998)

    def step(self, density: LogDensity, state: State, h: float, rng: Random) -> tuple[State, float]:
        noise = normals(len(state.position), rng)
        proposal = evaluate(density, moved(self.drift(state, h), math.sqrt(h), noise))
        acceptance = chance(self.log_ratio(state, proposal, h))
        return (proposal if rng.random() < acceptance else state), acceptance

    def drift(self, state: State, h: float) -> Vector:
        """The centre of the proposals from a state: a little way uphill."""
        return moved(state.position, h / 2, state.gradient)

    def log_ratio(self, state: State, proposal: State, h: float) -> float:
        """The gain in log density, corrected for how likely the ways out and back are."""
        out = math.dist(proposal.position, self.drift(state, h))
        back = math.dist(state.position, self.drift(proposal, h))
        return proposal.log_density - state.log_density + (out * out - back * back) / (2 * h)

    def scaled_step(
        self, density: LogDensity, state: State, scales: Vector, h: float, rng: Random
    ) -> tuple[State, float]:
        """`step`, with each coordinate measured in a unit of its own."""
        latest = state

        def in_units(offsets: Vector) -> tuple[float, Vector]:
            nonlocal latest
            latest = evaluate(density, list(map(add, state.position, map(mul, scales, offsets))))
            return latest.log_density, list(map(mul, scales, latest.gradient))

        here = State([0.0] * len(scales), state.log_density, list(map(mul, scales, state.gradient)))
        there, acceptance = self.step(in_units, here, h, rng)
        return (state if there is here else latest), acceptance


class _Particle(NamedTuple):
    state: State
    momentum: Vector

    def log_density(self) -> float:
        return self.state.log_density - 0.5 * dot(self.momentum, self.momentum)

    def leapfrog(self, density: LogDensity, h: float) -> _Particle:
        momentum = moved(self.momentum, h / 2, self.state.gradient)
        state = evaluate(density, moved(self.state.position, h, momentum))
        return _Particle(state, moved(momentum, h / 2, state.gradient))


class HMC(Sampler):
    """Hamiltonian Monte Carlo. A path has up to `leaps` steps: a fixed number could resonate."""

    def __init__(self, *, leaps: int = 15, **settings: Any) -> None:
        super().__init__(**settings)
        self.leaps = check_int("leaps", leaps, 1)

    def step(self, density: LogDensity, state: State, h: float, rng: Random) -> tuple[State, float]:
        first = last = _Particle(state, normals(len(state.position), rng))
        for _ in range(rng.randint(1, self.leaps)):
            last = last.leapfrog(density, h)
            if last.state.log_density == -math.inf:
                break
        acceptance = chance(last.log_density() - first.log_density())
        return (last.state if rng.random() < acceptance else state), acceptance


class _Path(NamedTuple):
    """A stretch of a trajectory, in the order in which it was built."""

    first: _Particle
    last: _Particle
    chosen: State
    log_weight: float
    chances: Vector
    stopped: bool

    def joined(self, more: _Path, h: float, rng: Random, favour_new: bool) -> _Path:
        chances = self.chances + more.chances
        if more.stopped:
            return self._replace(chances=chances, stopped=True)
        low, high = sorted([self.log_weight, more.log_weight])
        total = high + math.log1p(math.exp(low - high))
        switch = chance(more.log_weight - (self.log_weight if favour_new else total))
        chosen = more.chosen if rng.random() < switch else self.chosen
        span = moved(more.last.state.position, -1, self.first.state.position)
        turned = any(h * dot(span, end.momentum) < 0 for end in (self.first, more.last))
        return _Path(self.first, more.last, chosen, total, chances, turned)


class NUTS(Sampler):
    """The No-U-Turn sampler (Hoffman and Gelman, 2014): HMC that doubles its path until it turns.

    The next state is drawn from the whole path, in proportion to density (Betancourt, 2017).
    """

    def __init__(self, *, max_depth: int = 8, **settings: Any) -> None:
        super().__init__(**settings)
        self.max_depth = check_int("max_depth", max_depth, 1, 20)

    def step(self, density: LogDensity, state: State, h: float, rng: Random) -> tuple[State, float]:
        origin = _Particle(state, normals(len(state.position), rng))

        def beyond(end: _Particle, depth: int, h: float) -> _Path:
            if depth == 0:
                new = end.leapfrog(density, h)
                gain = new.log_density() - origin.log_density()
                return _Path(
                    new, new, new.state, gain, [chance(gain)], stopped=not gain > _DIVERGED
                )
            half = beyond(end, depth - 1, h)
            if half.stopped:
                return half
            return half.joined(beyond(half.last, depth - 1, h), h, rng, favour_new=False)

        path = _Path(origin, origin, state, 0.0, [], stopped=False)
        for depth in range(self.max_depth):
            if rng.random() < 0.5:
                path, h = path._replace(first=path.last, last=path.first), -h
            path = path.joined(beyond(path.last, depth, h), h, rng, favour_new=True)
            if path.stopped:
                break
        return path.chosen, sum(path.chances) / len(path.chances)
