"""What a chain learns during its burn-in, and then leaves alone."""

from __future__ import annotations

import math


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


class Spread:
    """Running means and standard deviations, from a guess that counts as `weight` values.

    It stops a little before the burn-in does, so that the step size can settle on the result.
    """

    def __init__(self, means: list[float], sds: list[float], weight: int, burn_in: int) -> None:
        self.means, self.sds = list(means), list(sds)
        self.weight, self.final_weight = weight, weight + 0.8 * burn_in

    def learn(self, values: list[float]) -> None:
        if self.weight < self.final_weight:
            self.weight += 1
            for i, value in enumerate(values):
                gap, share = value - self.means[i], 1 / self.weight
                self.means[i] += share * gap
                self.sds[i] = math.sqrt((1 - share) * (self.sds[i] ** 2 + share * gap * gap))
