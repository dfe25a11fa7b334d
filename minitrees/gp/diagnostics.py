"""How far to trust a run: effective sample size and split R-hat, in numbers and in words.

Both follow Vehtari, Gelman, Simpson, Carpenter and Buerkner (2021), as Stan and ArviZ do.
"""

from __future__ import annotations

import math
from bisect import bisect_left, bisect_right
from collections.abc import Mapping, Sequence
from functools import cached_property
from itertools import chain
from textwrap import fill

from ..core.compat import dot
from ..core.text import aligned, counted, printable
from .numerics import Vector, quantile

Trace = Sequence[Vector]  # one quantity's draws, chain by chain

ENOUGH_DRAWS = 100
GOOD_R_HAT = 1.05
SETTLED = 0.025  # how far chance may move predictions, as a share of the range of y
_FEWEST_ACCEPTED, _MOST_ACCEPTED = 0.08, 0.97
_MOST_LINES = 12


def mean_and_variance(values: Sequence[float]) -> tuple[float, float]:
    mean = math.fsum(values) / len(values)
    return mean, math.fsum((value - mean) ** 2 for value in values) / max(len(values) - 1, 1)


def _halves(trace: Trace) -> Trace:
    """Each chain as two, so that one that drifts disagrees with itself."""
    half = len(trace[0]) // 2
    return [part for draws in trace for part in (draws[:half], draws[-half:])]


def _normal_scores(trace: Trace) -> Trace:
    """Each draw replaced by the normal quantile of its rank, which tames heavy tails."""
    ordered = sorted(chain.from_iterable(trace))

    def score(value: float) -> float:
        rank = (bisect_left(ordered, value) + bisect_right(ordered, value) + 1) / 2
        return quantile((rank - 3 / 8) / (len(ordered) + 1 / 4))

    return [list(map(score, draws)) for draws in trace]


def _variances(trace: Trace) -> tuple[float, float]:
    """The variance within the chains, and an estimate of the whole variance."""
    means, variances = zip(*map(mean_and_variance, trace))
    within = sum(variances) / len(trace)
    return within, within * (1 - 1 / len(trace[0])) + mean_and_variance(means)[1]


def _too_short_or_stuck(trace: Trace) -> bool:
    return len(trace[0]) < 4 or all(min(draws) == max(draws) for draws in _halves(trace))


def r_hat(trace: Trace) -> float:
    """Split R-hat: near 1 if the halves of all chains agree, in their centre and their spread.

    `trace` is one quantity's draws, as a list for each chain.

    >>> r_hat([[1, 2, 1, 2], [8, 9, 8, 9]]) > GOOD_R_HAT
    True
    """
    if _too_short_or_stuck(trace):
        return math.inf
    halves = _halves(trace)
    ordered = sorted(chain.from_iterable(halves))
    median = (ordered[len(ordered) // 2 - 1] + ordered[len(ordered) // 2]) / 2
    folded = [[abs(value - median) for value in draws] for draws in halves]
    variances = [_variances(_normal_scores(version)) for version in (halves, folded)]
    return max(math.sqrt(whole / within) for within, whole in variances if within)


def effective_size(trace: Trace) -> float:
    """The number of independent draws that are worth as much as `trace`, a list for each chain."""
    if _too_short_or_stuck(trace):
        return 1.0
    halves = _normal_scores(_halves(trace))
    length, total = len(halves[0]), len(halves) * len(halves[0])
    within, whole = _variances(halves)
    means = [mean_and_variance(draws)[0] for draws in halves]
    centred = [[value - mean for value in draws] for draws, mean in zip(halves, means)]

    def correlation(lag: int) -> float:
        covariance = sum(dot(draws[lag:], draws[:-lag]) for draws in centred) / total
        return 1 - (within - covariance) / whole

    # Geyer's rule: add the lags in pairs, while the pairs are positive, and never let them rise.
    time, ceiling, lag, even, odd = -1.0, math.inf, 0, 1.0, correlation(1)
    while lag < length - 4 and even + odd > 0:
        ceiling = min(ceiling, even + odd)
        time += 2 * ceiling
        lag += 2
        even, odd = correlation(lag), correlation(lag + 1)
    time += even if even + odd >= 0 else max(even, 0.0)
    return total / max(time, 1 / math.log10(total))


def monte_carlo_error(trace: Trace) -> float:
    """How far the mean of these draws may be from that of an endless run: one standard error."""
    _, variance = mean_and_variance(list(chain.from_iterable(trace)))
    return math.sqrt(variance / effective_size(trace))


class Diagnostics:
    """The health of a run. Print it for the verdict in words.

    `traces` maps each parameter to its draws, chain by chain, and `effective_size` and `r_hat` map
    it to its figures. `acceptance` is the share of proposals accepted. `prediction_error` is how
    far chance may have moved trial predictions, as a share of the range of y, if any were made.
    """

    def __init__(
        self, traces: Mapping[str, Trace], acceptance: float, prediction_error: float | None = None
    ) -> None:
        self.traces, self.acceptance, self.prediction_error = traces, acceptance, prediction_error

    @cached_property
    def effective_size(self) -> dict[str, float]:
        return {name: effective_size(trace) for name, trace in self.traces.items()}

    @cached_property
    def r_hat(self) -> dict[str, float]:
        return {name: r_hat(trace) for name, trace in self.traces.items()}

    @property
    def parameters_settled(self) -> bool:
        enough = min(self.effective_size.values()) >= ENOUGH_DRAWS
        return enough and max(self.r_hat.values()) <= GOOD_R_HAT

    def verdict(self) -> list[str]:
        """A few sentences on what can be trusted, and what to do about the rest."""
        lines = [f"The sampler accepted {self.acceptance:.0%} of its proposals."]
        if self.acceptance < _FEWEST_ACCEPTED:
            lines[0] += (
                " That is too few: use a smaller step size, or a longer burn-in to adapt it."
            )
        elif self.acceptance > _MOST_ACCEPTED:
            lines[0] += " Its steps may be needlessly short: try a larger step size."
        size = min(self.effective_size.values())
        figures = (
            f"the least certain has {counted(round(size), 'effective draw')} ({ENOUGH_DRAWS} are "
            f"wanted), and the worst split R-hat is {max(self.r_hat.values()):.2f} (up to "
            f"{GOOD_R_HAT} means that the chains agree)."
        )
        if self.parameters_settled:
            lines.append(f"The parameters are pinned down: {figures}")
        else:
            lines.append(
                f"The run is too short to pin down the parameters: {figures} Before relying on "
                f"them, use about {max(2, math.ceil(ENOUGH_DRAWS / size))} times the iterations."
            )
        if self.prediction_error is not None:
            error = f"chance moves them by about {self.prediction_error:.1%} of their range."
            if self.prediction_error <= SETTLED:
                lines.append(f"The predictions have settled: {error}")
            else:
                lines.append(f"The predictions have not settled: {error} Use more iterations.")
        return lines

    def least_certain(self, count: int) -> list[str]:
        """The names of the parameters with the fewest effective draws, in their own order."""
        worst = sorted(self.traces, key=self.effective_size.__getitem__)[:count]
        return [name for name in self.traces if name in worst]

    def table(self) -> str:
        """The figures of each parameter or, if there are many, of the least certain."""
        shown = self.least_certain(_MOST_LINES)
        rows = [["parameter", "mean", "sd", "effective draws", "split R-hat"]]
        for name in shown:
            mean, variance = mean_and_variance(list(chain.from_iterable(self.traces[name])))
            spread = [f"{mean:.2f}", f"{math.sqrt(variance):.2f}"]
            health = [f"{self.effective_size[name]:.0f}", f"{self.r_hat[name]:.2f}"]
            rows.append([printable(name), *spread, *health])
        more = len(self.traces) - len(shown)
        return aligned(rows) + (f"\n... and {more} with more effective draws" if more else "")

    def __repr__(self) -> str:
        return "\n".join([*(fill(line, 88) for line in self.verdict()), "", self.table()])
