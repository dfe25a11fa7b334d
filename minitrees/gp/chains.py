"""Running Markov chains: burn-in, thinning, workers, progress and the trace."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from functools import partial
from random import Random
from typing import Any, NamedTuple

from ..core.checks import check_int
from ..core.events import emit, wanted
from ..core.parallel import run_jobs
from ..core.seeds import stream
from .diagnostics import Diagnostics
from .linalg import Vector


class Move(NamedTuple):
    """Where one iteration ended, and the probability that its proposal had of being accepted."""

    position: Vector
    log_density: float
    acceptance: float
    step_size: float


Walk = Callable[[Random], Iterator[Move]]


class Schedule(NamedTuple):
    iterations: int
    burn_in: int
    thin: int
    chains: int

    @classmethod
    def checked(cls, iterations: int, burn_in: int | None, thin: int, chains: int) -> Schedule:
        iterations = check_int("iterations", iterations, 1)
        burn_in = iterations // 5 if burn_in is None else burn_in
        burn_in = check_int("burn_in", burn_in, 0, iterations - 1)
        thin = check_int("thin", thin, 1, iterations - burn_in)
        return cls(iterations, burn_in, thin, check_int("chains", chains, 1))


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


def run_chains(
    walk: Walk, schedule: Schedule, seed: int, n_jobs: int | None, executor: Any
) -> Chains:
    work = partial(_run_chain, walk, schedule, check_int("random_state", seed))
    if executor is None and n_jobs in (None, 1):
        runs = list(map(work, range(schedule.chains)))  # reports each iteration, not each chain
    else:
        runs = run_jobs(work, range(schedule.chains), "sampling", n_jobs, executor)
    return Chains([draws for draws, _ in runs], sum(rate for _, rate in runs) / len(runs))


def _run_chain(walk: Walk, schedule: Schedule, seed: int, chain: int) -> tuple[list[Vector], float]:
    iterations, burn_in, thin, chains = schedule
    draws, accepted = [], 0.0
    for done, move in zip(range(1, iterations + 1), walk(stream(seed, "chain", chain))):
        if done > burn_in:
            accepted += move.acceptance
            if (done - burn_in) % thin == 0:
                draws.append(move.position)
        emit("progress", "sampling", done=chain * iterations + done, total=chains * iterations)
        if wanted("trace"):
            text = (
                f"chain {chain + 1}, {'draw' if done > burn_in else 'burn-in'} {done}: "
                f"step size {move.step_size:.3g}, chance of acceptance {move.acceptance:.3f}, "
                f"log density {move.log_density:.3f}"
            )
            emit("trace", text, chain=chain, iteration=done, **move._asdict())
    return draws, accepted / (iterations - burn_in)
