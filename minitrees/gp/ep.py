"""Expectation propagation: each label stands in as a normal observation, called its site."""

from __future__ import annotations

import math
from typing import NamedTuple

from ..core.events import emit
from . import normal
from .linalg import Vector, moved
from .optimize import Adam
from .process import Covariance, Evidence, Process

_ROUNDS = 50
_DAMPING = 0.7  # all sites move at once, so a full step would overshoot
_VAGUEST = 1e-6  # the least weight of a site, against that of all the others


class Sites(NamedTuple):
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
        ratio = normal.log_cdf_slope(z)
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


def approximate(process: Process, y: Vector) -> tuple[Vector, Sites]:
    """The most probable `theta` by EP's estimate of the evidence, and the sites there.

    One factorisation serves both a round of EP and a step in `theta`. The objective shifts as the
    sites do, so the steps are Adam's, which needs no line search. They shrink to nothing, and
    leave the sites time to settle.
    """
    theta = process.theta()
    sites = Sites([4 * label - 2 for label in y], [4.0] * len(y))  # +2 or -2, give or take 2
    climber = Adam(len(theta))
    for step in range(_ROUNDS):
        emit("progress", "approximating", done=step, total=_ROUNDS)
        current = process.at(theta)
        evidence = Covariance(current, sites.noise).evidence(sites.targets)
        sites = _refined(sites, evidence, y)
        _, gradient = current.add_prior(evidence.value, evidence.by_parameter)
        theta = moved(theta, _step_length(step / _ROUNDS), climber.direction(gradient))
        text = f"EP round {step + 1}: steepest slope {max(map(abs, gradient), default=0):.3f}"
        emit("trace", text, theta=theta, gradient=gradient)
    emit("progress", "approximating", done=_ROUNDS, total=_ROUNDS)
    return theta, sites
