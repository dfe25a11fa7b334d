"""MALA, HMC and NUTS, for any log density.

A log density is a function from a position to its value and gradient there. Each sampler is one
`step` from a state to the next; `Sampler.sample` runs the chains.
"""

from __future__ import annotations

import math
from collections.abc import Callable, Iterable, Iterator
from functools import partial
from random import Random
from typing import Any, NamedTuple

from ..core.checks import check_float, check_int
from ..core.compat import dot
from ..core.errors import InputError
from ..core.events import emit, wanted
from ..core.parallel import run_jobs
from ..core.seeds import stream
from .diagnostics import Diagnostics
from .numerics import Vector, axpy, normals

LogDensity = Callable[[Vector], tuple[float, Vector]]
Walk = Callable[[Random], Iterator["Move"]]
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


def metropolis(log_ratio: float) -> float:
    """Metropolis's probability of accepting. NaN is rejected."""
    return 0.0 if math.isnan(log_ratio) else math.exp(min(log_ratio, 0.0))


class Move(NamedTuple):
    """Where one iteration ended, and the probability that its proposal had of being accepted."""

    position: Vector
    log_density: float
    acceptance: float
    step_size: float


class Chains(NamedTuple):
    """`draws[chain][draw]` is a position. `acceptance` is the mean rate after the burn-in."""

    draws: list[list[Vector]]
    acceptance: float

    def pooled(self) -> list[Vector]:
        return [draw for chain in self.draws for draw in chain]

    def spaced(self, count: int) -> list[Vector]:
        """About `count` draws, evenly spaced, and as many from each chain."""
        length = len(self.draws[0])
        each = min(length, max(1, count // len(self.draws)))
        return [chain[(i + 1) * length // each - 1] for chain in self.draws for i in range(each)]

    def trace(self, coordinate: int) -> list[Vector]:
        """One coordinate's values, chain by chain."""
        return [[draw[coordinate] for draw in chain] for chain in self.draws]

    def diagnostics(self) -> Diagnostics:
        traces = {f"x[{i}]": self.trace(i) for i in range(len(self.draws[0][0]))}
        return Diagnostics(traces, self.acceptance)


class StepSize:
    """A step size that seeks a target rate of acceptance, unless it is given.

    Its logarithm follows the excess of each acceptance over the target, with a gain that falls
    (Robbins and Monro, 1951). At the end of the burn-in it stays at its recent average.
    """

    def __init__(self, given: float | None, target: float, burn_in: int) -> None:
        self.value = given or 0.25
        self.target, self.burn_in = target, 0 if given else burn_in
        self.seen, self.log_average = 0, 0.0

    def learn(self, acceptance: float) -> None:
        self.seen += 1
        if self.seen <= self.burn_in:
            log_value = math.log(self.value) + 2 * (acceptance - self.target) / self.seen**0.5
            log_value = min(log_value, 50.0)  # on a flat density it would grow without end
            self.log_average += 3 * (log_value - self.log_average) / (self.seen + 2)
            self.value = math.exp(self.log_average if self.seen == self.burn_in else log_value)


class Sampler:
    """The base of all samplers. It runs the chains, and a subclass writes `step`."""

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
        """Each of the `chains` has `iterations` steps, which include the `burn_in`.

        That is a fifth of them by default. Of the rest, every `thin`-th is kept. A `step_size`
        of None is adapted, during the burn-in only.
        """
        if step_size is not None:
            step_size = check_float("step_size", step_size, 0, ends="()")
        self.step_size = step_size
        self.iterations = check_int("iterations", iterations, 1)
        burn_in = self.iterations // 5 if burn_in is None else burn_in
        self.burn_in = check_int("burn_in", burn_in, 0, self.iterations - 1)
        self.thin = check_int("thin", thin, 1, self.iterations - self.burn_in)
        self.chains = check_int("chains", chains, 1)

    def step(self, density: LogDensity, state: State, h: float, rng: Random) -> tuple[State, float]:
        """The next state for the step size h, and the probability that it had of being new."""
        raise NotImplementedError

    def walk(self, density: LogDensity, start: Vector, rng: Random) -> Iterator[Move]:
        """One endless chain."""
        state = starting_state(density, start)
        step_size = StepSize(self.step_size, self.target_acceptance, self.burn_in)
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
        """Draw from `density`, with every chain beginning at `start` and seeded by `random_state`.

        The chains run in `n_jobs` processes or on an `executor`, with the same result.
        """
        return self.run(partial(self.walk, density, list(start)), random_state, n_jobs, executor)

    def run(self, walk: Walk, seed: int, n_jobs: int | None, executor: Any) -> Chains:
        """Follow an endless walk once for each chain, and keep the draws."""
        work = partial(self._run_chain, walk, check_int("random_state", seed))
        if executor is None and n_jobs in (None, 1):
            runs = list(map(work, range(self.chains)))  # reports each iteration, not each chain
        else:
            runs = run_jobs(work, range(self.chains), "sampling", n_jobs, executor)
        acceptance = sum(run.acceptance for run in runs) / len(runs)
        return Chains([run.draws[0] for run in runs], acceptance)

    def _run_chain(self, walk: Walk, seed: int, chain: int) -> Chains:
        draws, accepted, total = [], 0.0, self.chains * self.iterations
        for done, move in zip(range(1, self.iterations + 1), walk(stream(seed, "chain", chain))):
            if done > self.burn_in:
                accepted += move.acceptance
                if (done - self.burn_in) % self.thin == 0:
                    draws.append(move.position)
            emit("progress", "sampling", done=chain * self.iterations + done, total=total)
            if wanted("trace"):
                text = (
                    f"chain {chain + 1}, {'draw' if done > self.burn_in else 'burn-in'} {done}: "
                    f"step size {move.step_size:.3g}, chance of acceptance {move.acceptance:.3f}, "
                    f"log density {move.log_density:.3f}"
                )
                emit("trace", text, chain=chain, iteration=done, **move._asdict())
        return Chains([draws], accepted / (self.iterations - self.burn_in))


class MALA(Sampler):
    """The Metropolis-adjusted Langevin algorithm (Roberts and Tweedie, 1996).

    It proposes x + h/2 gradient + sqrt(h) noise, and a Metropolis test makes the chain exact.

    >>> chains = MALA().sample(lambda x: (-((x[0] - 3) ** 2) / 2, [3 - x[0]]), start=[0])
    >>> round(sum(x for (x,) in chains.pooled()) / len(chains.pooled()))
    3
    """

    target_acceptance = 0.574  # best in many dimensions (Roberts and Rosenthal, 1998)

    def step(self, density: LogDensity, state: State, h: float, rng: Random) -> tuple[State, float]:
        noise = normals(len(state.position), rng)
        proposal = evaluate(density, axpy(math.sqrt(h), noise, self.drift(state, h)))
        acceptance = metropolis(self.log_ratio(state, proposal, h))
        return (proposal if rng.random() < acceptance else state), acceptance

    def drift(self, state: State, h: float) -> Vector:
        """The centre of the proposals from a state: a little way uphill."""
        return axpy(h / 2, state.gradient, state.position)

    def log_ratio(self, state: State, proposal: State, h: float) -> float:
        """The gain in log density, corrected for how likely the ways out and back are."""
        out = math.dist(proposal.position, self.drift(state, h))
        back = math.dist(state.position, self.drift(proposal, h))
        return proposal.log_density - state.log_density + (out * out - back * back) / (2 * h)


class _Particle(NamedTuple):
    state: State
    momentum: Vector

    def log_density(self) -> float:
        return self.state.log_density - 0.5 * dot(self.momentum, self.momentum)

    def leapfrog(self, density: LogDensity, h: float) -> _Particle:
        momentum = axpy(h / 2, self.state.gradient, self.momentum)
        state = evaluate(density, axpy(h, momentum, self.state.position))
        return _Particle(state, axpy(h / 2, state.gradient, momentum))


class HMC(Sampler):
    """Hamiltonian Monte Carlo (Neal, 2011): follow a particle that was given a random momentum.

    A path has a random number of steps up to `leaps`, since a fixed number could resonate.
    The other `settings` are those of `MALA`.
    """

    def __init__(self, *, leaps: int = 15, **settings: Any) -> None:
        super().__init__(**settings)
        self.leaps = check_int("leaps", leaps, 1)

    def step(self, density: LogDensity, state: State, h: float, rng: Random) -> tuple[State, float]:
        first = last = _Particle(state, normals(len(state.position), rng))
        for _ in range(rng.randint(1, self.leaps)):
            last = last.leapfrog(density, h)
            if last.state.log_density == -math.inf:
                break
        acceptance = metropolis(last.log_density() - first.log_density())
        return (last.state if rng.random() < acceptance else state), acceptance


class _Path(NamedTuple):
    """A stretch of a trajectory, in the order in which it was built."""

    first: _Particle
    last: _Particle
    chosen: State
    log_weight: float
    acceptances: Vector
    stopped: bool

    def joined(self, more: _Path, h: float, rng: Random, favour_new: bool) -> _Path:
        acceptances = self.acceptances + more.acceptances
        if more.stopped:
            return self._replace(acceptances=acceptances, stopped=True)
        low, high = sorted([self.log_weight, more.log_weight])
        total = high + math.log1p(math.exp(low - high))
        switch = metropolis(more.log_weight - (self.log_weight if favour_new else total))
        chosen = more.chosen if rng.random() < switch else self.chosen
        span = axpy(-1, self.first.state.position, more.last.state.position)
        turned = any(h * dot(span, end.momentum) < 0 for end in (self.first, more.last))
        return _Path(self.first, more.last, chosen, total, acceptances, turned)


class NUTS(Sampler):
    """The No-U-Turn sampler (Hoffman and Gelman, 2014): HMC that doubles its path until it turns.

    It doubles at most `max_depth` times. The next state is drawn from the whole path, in proportion
    to density (Betancourt, 2017). The other `settings` are those of `MALA`.
    """

    def __init__(self, *, max_depth: int = 8, **settings: Any) -> None:
        super().__init__(**settings)
        self.max_depth = check_int("max_depth", max_depth, 1, 20)

    def step(self, density: LogDensity, state: State, h: float, rng: Random) -> tuple[State, float]:
        origin = _Particle(state, normals(len(state.position), rng))

        def beyond(end: _Particle, depth: int, h: float) -> _Path:
            """The next 2^depth steps from one end of the path."""
            if depth == 0:
                new = end.leapfrog(density, h)
                gain = new.log_density() - origin.log_density()
                return _Path(
                    new, new, new.state, gain, [metropolis(gain)], stopped=not gain > _DIVERGED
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
        return path.chosen, sum(path.acceptances) / len(path.acceptances)
