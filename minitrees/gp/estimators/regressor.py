"""An exact Gaussian process for numbers, with error bars."""

from __future__ import annotations

import math
from collections.abc import Sequence
from typing import Any

from ...core.checks import check_float
from ...core.text import rounded
from ...data.convert import wants_arrays
from ...data.series import Data
from ...explain.explanation import Bounds, Explanation
from ...io.saved import LARGEST, record
from ...models.base import Regressor, as_array
from ...tree.target import Target
from .. import GP, Gamma, Gaussian, Normal, cost, normal
from ..kernels import Point
from .base import SAVED_KEYS, Curve, GPModel
from .files import load_scale
from .inputs import Scale

_FACTORISATIONS = 80  # what a fit usually costs
# A quick wiggle can pass for noise, and noise for a wiggle, so several starts are compared.
_STARTS = [(3.0, 0.8), (1.5, 0.3), (0.4, 0.3), (0.1, 0.3)]  # the length scales' reach; the noise


class GPRegressor(GPModel, Regressor):
    """An exact Gaussian process, with the length scales and noise that are most probable.

    `max_rows` is 1,000 by default.
    """

    max_rows: int | None
    target_scale_: Scale
    _scale_prior = Normal(0, 1.5)  # the target is standardised

    def __init__(
        self,
        *,
        kernel: str = "matern52",
        max_rows: int | None = None,
        categorical: Any = None,
        random_state: int = 0,
    ) -> None:
        self._keep(locals())

    def _likelihood(self, noise: float = 1.0) -> Gaussian:
        # Each fitted length scale soaks up some noise, as each coefficient does in least squares.
        # This prior gives it back, without which the intervals would be too narrow.
        shape = 1 + 0.75 * min(len(self.inputs_), len(self.points_) / 2)
        return Gaussian(noise, priors={"noise": Gamma(shape, shape)})

    def _fit(self, data: Data, target: Target, executor: Any) -> None:
        limit = cost.MAX_ROWS if self.max_rows is None else self.max_rows
        values = self._prepare(data, target, limit, _FACTORISATIONS, "use fewer rows or a forest")
        self.target_scale_ = Scale.of(values)
        y = self.target_scale_.scores(values)
        starts = []
        for reach, noise in _STARTS:
            kernel, likelihood = self._process(reach).kernel, self._likelihood(noise)
            starts.append(GP(self.points_, y, kernel, likelihood, max_rows=limit))
        best = max(starts, key=lambda gp: gp.log_posterior(gp.start)[0])
        # A constant target has no most probable parameters: smaller ones are always better.
        self.posteriors_ = [best.optimize() if any(y) else best.condition()]

    def _method(self) -> str:
        noise = self.posteriors_[0].draws[0].process.likelihood["noise"] * self.target_scale_.spread
        return f"Exact, at the most probable length scales. The noise has sd {rounded(noise)}."

    def _scores(self, data: Data) -> list[list[float]]:
        centre, spread = self.target_scale_
        means = self.posteriors_[0].draws[0].means(self._points(data))
        return [[centre + spread * mean] for mean in means]

    def predict_interval(self, X: Any, level: float = 0.95, *, noise: bool = True) -> Any:
        """For each case, the (low, high) that holds its value with probability `level`.

        Without `noise`, the interval is for the mean of all cases just like it.
        """
        points = self._points(self._conform(X))
        intervals = self._intervals(points, check_float("level", level, 0, 1, "()"), noise)
        return as_array(intervals) if wants_arrays(X) else intervals

    def _intervals(self, points: list[Point], level: float, noise: bool = True) -> list[Bounds]:
        (posterior,), (centre, spread) = self.posteriors_, self.target_scale_
        means, variances = posterior.predict_y(points) if noise else posterior.predict_f(points)
        reaches = (-normal.quantile((1 - level) / 2) * math.sqrt(v) for v in variances)
        return [
            (centre + spread * (mean - reach), centre + spread * (mean + reach))
            for mean, reach in zip(means, reaches)
        ]

    def explain(self, case: Any) -> Explanation:
        """One row's prediction with its uncertainty. Print it, or read its parts."""
        data = self._conform_one(case)
        result, points = Explanation(None, self._predict(data)), self._points(data)
        (result.interval,) = self._intervals(points, 0.95)
        (result.mean_interval,) = self._intervals(points, 0.95, noise=False)
        return result

    def _curves(self, points: list[Point]) -> list[Curve]:
        intervals = self._intervals(points, 0.95)
        return [(None, [low / 2 + high / 2 for low, high in intervals], intervals)]

    def _observed(self) -> list[float]:
        centre, spread = self.target_scale_
        return [centre + spread * y for y in self.posteriors_[0].draws[0].targets[0]]

    def _state(self) -> dict[str, Any]:
        return {**super()._state(), "target": self.target_scale_._asdict()}

    def _restore(self, state: dict[str, Any], plugins: Sequence[Any]) -> None:
        super()._restore(record("the process", state, [*SAVED_KEYS, "target"]), plugins)
        self.target_scale_ = load_scale(record("target", state["target"], Scale._fields), LARGEST)
