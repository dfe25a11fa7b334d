"""Gaussian processes for small tables: honest probabilities and error bars."""

from __future__ import annotations

import math
from collections.abc import Sequence
from functools import cached_property
from typing import Any

from ..core.checks import one_of, real, whole
from ..core.events import emit
from ..core.seeds import stream
from ..core.text import counted, printable, rounded
from ..data.convert import wants_arrays
from ..data.series import Data
from ..gp import GP, MALA, Bernoulli, Diagnostics, Gamma, Gaussian, Normal, cost, normal
from ..gp.kernels import Point
from ..tree.saved import LARGEST, record
from ..tree.target import Target
from .base import Classifier, Regressor, as_array
from .gaussian_answers import (
    ClassExplanation,
    Interval,
    ValueExplanation,
    probabilities,
    probability_intervals,
)
from .gaussian_base import Curve, GPModel
from .gaussian_files import load_scale
from .gaussian_inputs import Scale

_STATE = ["kernel", "inputs", "points", "posteriors"]


class GPClassifier(GPModel, Classifier):
    """A probit Gaussian process, sampled with MALA. Each of many classes stands against the rest.

    `quick=True` swaps sampling for expectation propagation at the most probable length scales.
    `iterations` is per chain, and its first fifth is burn-in. `max_rows` is 500 by default,
    or 1,000 when quick. Print the fitted model to learn how far to trust it.
    """

    quick: bool
    iterations: int
    chains: int
    max_rows: int | None
    n_jobs: int | None
    _scale_prior = Normal(2, 3)  # wide, as classes that barely overlap need a steep function

    def __init__(
        self,
        *,
        quick: bool = False,
        kernel: str = "matern52",
        iterations: int = 1000,
        chains: int = 2,
        max_rows: int | None = None,
        categorical: Any = None,
        n_jobs: int | None = 1,
        random_state: int = 0,
    ) -> None:
        self._keep(locals())

    def _likelihood(self) -> Bernoulli:
        return Bernoulli()

    def _fit(self, data: Data, target: Target, executor: Any) -> None:
        quick = one_of("quick", self.quick, [False, True])
        iterations = whole("iterations", self.iterations, 20)
        sampler = MALA(iterations=iterations, chains=self.chains)
        steps, classes = iterations * sampler.schedule.chains, self._positive_classes()
        limit = cost.MAX_ROWS if quick else cost.MAX_SAMPLED_ROWS
        limit = limit if self.max_rows is None else self.max_rows
        work = len(classes) * (150 if quick else 300 + 0.7 * steps)
        other_ways = f"use {'' if quick else 'quick=True, '}fewer rows or a forest"
        labels = self._prepare(data, target, limit, work, other_ways)
        process, self.posteriors_ = self._process(), []
        for positive in classes:
            emit("trace", f"class {printable(self.classes_[positive])} against the rest")
            y = [label == positive for label in labels]
            gp = GP(self.points_, y, process.kernel, process.likelihood, max_rows=limit)
            if quick:
                self.posteriors_.append(gp.optimize())
                continue
            posterior = gp.sample(
                sampler,
                random_state=stream(self._seed(), positive).getrandbits(32),
                n_jobs=self.n_jobs,
                executor=executor,
            )
            self.posteriors_.append(posterior)

    @cached_property
    def diagnostics_(self) -> Diagnostics | None:
        """How far to trust the sampler, over all classes; or None if nothing was sampled."""
        fields = self._schema().fields
        names = [f"log length of {fields[used.column].name}" for used in self.inputs_]
        runs = [posterior.diagnostics for posterior in self.posteriors_ if posterior.diagnostics]
        if not runs:
            return None
        traces = {}
        for label, run in zip(self._classes or (), runs):
            for name, trace in zip([*names, "log signal scale"], run.traces.values()):
                traces[f"{label}: {name}" if len(runs) > 1 else name] = trace
        errors = [run.prediction_error for run in runs if run.prediction_error is not None]
        acceptance = sum(run.acceptance for run in runs) / len(runs)
        return Diagnostics(traces, acceptance, max(errors, default=None))

    def _method(self) -> str:
        if not self.posteriors_:
            return "It saw only one class."
        if not self.diagnostics_:
            return "Fitted by expectation propagation, at the most probable length scales."
        trace = next(iter(self.diagnostics_.traces.values()))
        return f"Sampled with MALA: {counted(len(trace), 'chain')} of {len(trace[0]):,} draws."

    def _scores(self, data: Data) -> list[list[float]]:
        return probabilities(self.posteriors_, self._points(data))

    def explain(self, case: Any) -> ClassExplanation:
        """One row's prediction, and how sure its probability is. Print it, or read its parts."""
        points, classes = self._points(self._conform_one(case)), self._classes or []
        (shares,) = probabilities(self.posteriors_, points)
        (intervals,) = probability_intervals(self.posteriors_, points)
        best = classes[shares.index(max(shares))]
        return ClassExplanation(
            best, max(shares), dict(zip(classes, shares)), dict(zip(classes, intervals))
        )

    def _curves(self, points: list[Point]) -> list[Curve]:
        shares = probabilities(self.posteriors_, points)
        intervals = probability_intervals(self.posteriors_, points)
        return [
            (str((self._classes or [])[c]), [s[c] for s in shares], [i[c] for i in intervals])
            for c in self._positive_classes()
        ]

    def _restore(self, state: dict[str, Any], plugins: Sequence[Any]) -> None:
        super()._restore(record("the process", state, _STATE), plugins)


class GPRegressor(GPModel, Regressor):
    """An exact Gaussian process, with the length scales and noise that are most probable."""

    max_rows: int
    target_scale_: Scale
    _scale_prior = Normal(0, 1.5)  # the target is standardised

    def __init__(
        self,
        *,
        kernel: str = "matern52",
        max_rows: int = cost.MAX_ROWS,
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
        values = self._prepare(data, target, self.max_rows, 80, "use fewer rows or a forest")
        self.target_scale_ = Scale.of(values)
        y = self.target_scale_.scores(values)
        # A quick wiggle can pass for noise, and noise for a wiggle, so the start matters.
        starts = [
            GP(
                self.points_,
                y,
                self._process(reach).kernel,
                self._likelihood(noise),
                max_rows=len(y),
            )
            for reach, noise in [(3.0, 0.8), (1.5, 0.3), (0.4, 0.3), (0.1, 0.3)]
        ]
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
        intervals = self._intervals(points, real("level", level, 0, 1, "()"), noise)
        return as_array(intervals) if wants_arrays(X) else intervals

    def _intervals(self, points: list[Point], level: float, noise: bool = True) -> list[Interval]:
        (posterior,), (centre, spread) = self.posteriors_, self.target_scale_
        means, variances = posterior.predict_y(points) if noise else posterior.predict_f(points)
        reaches = (-normal.quantile((1 - level) / 2) * math.sqrt(v) for v in variances)
        return [
            (centre + spread * (mean - reach), centre + spread * (mean + reach))
            for mean, reach in zip(means, reaches)
        ]

    def explain(self, case: Any) -> ValueExplanation:
        """One row's prediction with its uncertainty. Print it, or read its parts."""
        data = self._conform_one(case)
        one, mean = (self._intervals(self._points(data), 0.95, noise)[0] for noise in (True, False))
        return ValueExplanation(self._predict(data)[0], one, mean)

    def _curves(self, points: list[Point]) -> list[Curve]:
        intervals = self._intervals(points, 0.95)
        return [(None, [low / 2 + high / 2 for low, high in intervals], intervals)]

    def _observed(self) -> list[float]:
        centre, spread = self.target_scale_
        return [centre + spread * y for y in self.posteriors_[0].draws[0].targets[0]]

    def _state(self) -> dict[str, Any]:
        return {**super()._state(), "target": self.target_scale_._asdict()}

    def _restore(self, state: dict[str, Any], plugins: Sequence[Any]) -> None:
        super()._restore(record("the process", state, [*_STATE, "target"]), plugins)
        self.target_scale_ = load_scale(record("target", state["target"], Scale._fields), LARGEST)
