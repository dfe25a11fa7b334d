"""The most probable parameters: L-BFGS for numbers, and expectation propagation for labels.

Expectation propagation, or EP (Minka, 2001), replaces each label by a normal observation, called
its site, that acts on the posterior as the label does. The model is then a regression.
"""

from __future__ import annotations

import math
from collections import deque
from typing import NamedTuple

from ..core.compat import dot
from ..core.events import emit
from .numerics import (
    Vector,
    axpy,
    log_cdf_slope,
)
from .process import Covariance, Evidence, Process
from .samplers import LogDensity, State, evaluate, starting_state

_MOST_STEPS = 100
_MOVES_REMEMBERED = 20
_LEAST_GAIN = 1e-4  # Armijo's rule: the share of the gain that the slope promises
_LONGEST_STEP = 1.5  # on the log scale; a longer leap could land on a plateau and stay there

_ROUNDS = 50
_DAMPING = 0.7  # all sites move at once, so a full step would overshoot
_VAGUEST = 1e-6  # the least weight of a site, against that of all the others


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


class Adam:
    """Steps of about unit size: recent gradients over their size (Kingma and Ba, 2015)."""

    def __init__(self, size: int) -> None:
        self.means, self.squares, self.steps = [0.0] * size, [0.0] * size, 0

    def direction(self, gradient: Vector) -> Vector:
        self.steps += 1
        # Averages that keep 70% and 90% of the past, corrected for having started at zero.
        quick, slow = 0.3 / (1 - 0.7**self.steps), 0.1 / (1 - 0.9**self.steps)
        self.means = [old + quick * (g - old) for old, g in zip(self.means, gradient)]
        self.squares = [old + slow * (g * g - old) for old, g in zip(self.squares, gradient)]
        return [mean / (math.sqrt(square) + 0.01) for mean, square in zip(self.means, self.squares)]


class Sites(NamedTuple):
    """For each label, the normal observation that stands in for it, and that one's variance."""

    targets: Vector
    noise: Vector


def _refined(sites: Sites, evidence: Evidence, y: Vector) -> Sites:
    """Move each site towards the one that acts as its label does, given all the others."""
    refined = Sites([], [])
    for label, target, noise, by_noise, by_mean in zip(
        y, sites.targets, sites.noise, evidence.by_noise, evidence.by_mean
    ):
        # The cavity: the belief about f without this site, by the leave-one-out formulas.
        precision = by_mean * by_mean - 2 * by_noise
        mean, variance = target - by_mean / precision, max(1 / precision - noise, 0.0)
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


def _step_length(progress: float) -> float:
    """Steady at first, then falling for a third of the rounds, and nothing in the last tenth."""
    return 0.35 * min(1.0, max(0.0, 2.7 - 3 * progress))


def expectation_propagation(process: Process, y: Vector) -> tuple[Vector, Sites]:
    """The most probable `theta` by EP's estimate of the evidence, and the sites there.

    One factorisation serves both a round of EP and a step in `theta`. The objective shifts as the
    sites do, so the steps are Adam's, which needs no line search. They shrink to nothing, and
    leave the sites time to settle.
    """
    theta = process.theta()
    sites = Sites([4 * label - 2 for label in y], [4.0] * len(y))  # +2 or -2, give or take 2
    adam = Adam(len(theta))
    for step in range(_ROUNDS):
        emit("progress", "approximating", done=step, total=_ROUNDS)
        current = process.at(theta)
        evidence = Covariance(current, sites.noise).evidence(sites.targets)
        sites = _refined(sites, evidence, y)
        _, gradient = current.add_prior(evidence.value, evidence.by_parameter)
        theta = axpy(_step_length(step / _ROUNDS), adam.direction(gradient), theta)
        text = f"EP round {step + 1}: steepest slope {max(map(abs, gradient), default=0):.3f}"
        emit("trace", text, theta=theta, gradient=gradient)
    emit("progress", "approximating", done=_ROUNDS, total=_ROUNDS)
    return theta, sites
