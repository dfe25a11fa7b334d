"""Climbing a log density."""

from __future__ import annotations

import math
from collections import deque

from ..core.compat import dot
from ..core.events import emit
from .linalg import Vector, moved
from .samplers import LogDensity, State, evaluate, starting_state

_MOST_STEPS = 100
_MOVES_REMEMBERED = 20
_LEAST_GAIN = 1e-4  # Armijo's rule: the share of the gain that the slope promises
_LONGEST_STEP = 1.5  # on the log scale; a longer leap could land on a plateau and stay there


def maximize(density: LogDensity, start: Vector, tolerance: float) -> State:
    """L-BFGS, until three steps in a row gain less than `tolerance` between them."""
    state = starting_state(density, start)
    history: deque[tuple[Vector, Vector]] = deque(maxlen=_MOVES_REMEMBERED)
    heights = [state.log_density]
    for step in range(_MOST_STEPS):
        emit("progress", "optimising", done=step, total=_MOST_STEPS)
        higher = _line_search(density, state, _newton_direction(state.gradient, history))
        if higher is None:
            break
        move = moved(higher.position, -1, state.position)
        flattening = moved(state.gradient, -1, higher.gradient)
        if dot(move, flattening) > 1e-12:
            history.append((move, flattening))
        state = higher
        heights.append(state.log_density)
        emit("trace", f"step {step + 1}: log density {heights[-1]:.3f}", **state._asdict())
        if step >= 2 and heights[-1] - heights[-4] < tolerance:
            break
    emit("progress", "optimising", done=_MOST_STEPS, total=_MOST_STEPS)
    return state


def _newton_direction(gradient: Vector, history: deque[tuple[Vector, Vector]]) -> Vector:
    """The gradient over the curvature that the last moves revealed (Nocedal, 1980)."""
    if not history:
        return gradient
    direction, amounts = gradient, []
    for move, flattening in reversed(history):
        amounts.append(dot(move, direction) / dot(move, flattening))
        direction = moved(direction, -amounts[-1], flattening)
    move, flattening = history[-1]
    scale = dot(move, flattening) / dot(flattening, flattening)
    direction = [scale * value for value in direction]
    for (move, flattening), amount in zip(history, reversed(amounts)):
        correction = amount - dot(flattening, direction) / dot(move, flattening)
        direction = moved(direction, correction, move)
    return direction


def _line_search(density: LogDensity, state: State, direction: Vector) -> State | None:
    """A point in this direction that is clearly higher, if there is one."""
    slope = dot(direction, state.gradient)
    if slope < 1e-12:
        return None
    length = min(1.0, _LONGEST_STEP / max(map(abs, direction)))
    for _ in range(8):
        trial = evaluate(density, moved(state.position, length, direction))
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
