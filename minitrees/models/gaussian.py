"""Gaussian processes for small tables: honest probabilities and error bars."""

from __future__ import annotations

import math
from collections.abc import Sequence
from functools import cached_property
from typing import Any, NamedTuple

from ..core.checks import one_of, real, whole
from ..core.events import emit
from ..core.seeds import stream
from ..core.text import counted, printable, rounded
from ..data.convert import wants_arrays
from ..data.series import Data
from ..gp import GP, MALA, Bernoulli, Diagnostics, Gaussian, Normal, Posterior, cost, normal
from ..gp.kernels import Point
from ..tree.saved import LARGEST, record
from ..tree.target import Target
from .base import Classifier, Regressor, as_array
from .gaussian_base import Curve, GPModel, Interval
from .gaussian_files import load_scale
from .gaussian_inputs import Scale

_STATE = ["kernel", "inputs", "points", "posteriors"]
_SIMULATIONS = 400


class ClassExplanation(NamedTuple):
    """A prediction, with each class's probability and a 95% interval for that probability."""

    prediction: Any
    probability: float
    probabilities: dict[Any, float]
    intervals: dict[Any, Interval]

    def __repr__(self) -> str:
        lines = [f"Prediction: {printable(self.prediction)} (probability {self.probability:.3f})"]
        lines.append("Among cases just like this one, the share of each class is probably:")
        for label, share in sorted(self.probabilities.items(), key=lambda item: -item[1])[:8]:
            low, high = self.intervals[label]
            lines.append(
                f"  {printable(label)}: {share:.3f} (95% interval {low:.3f} to {high:.3f})"
            )
        return "\n".join(lines)


class ValueExplanation(NamedTuple):
    """A prediction, with 95% intervals for the case itself and for the mean of all like it."""

    prediction: float
    interval: Interval
    mean_interval: Interval

    def __repr__(self) -> str:
        one, mean = (" to ".join(rounded(end, 6) for end in ends) for ends in self[1:])
        return (
            f"Prediction: {rounded(self.prediction, 6)}\n"
            f"95% interval for this case: {one}\n"
            f"95% interval for the mean of cases just like it: {mean}"
        )


class GPClassifier(GPModel, Classifier):
    """A probit Gaussian process, sampled with MALA. Each of many classes stands against the rest.

    `quick=True` swaps sampling for expectation propagation at the most probable length scales.
    `iterations` is per chain, and its first fifth is burn-in. `max_rows` is 500 by default,
    or 1,000 when quick. Print the fitted model to learn how far to trust it.
    """

    _scale_prior = Normal(2, 3)  # wide, as classes that barely overlap need a steep function

    def __init__(
        self,
        *,
        quick: bool = False,
        kernel: str = "matern52",
        iterations: int = 900,
        chains: int = 2,
        max_rows: int | None = None,
        categorical: Any = None,
        n_jobs: int | None = 1,
        random_state: int = 0,
    ) -> None:
        self._keep(locals())

    quick: bool
    iterations: int
    chains: int
    max_rows: int | None
    n_jobs: int | None

    def _likelihood(self) -> Bernoulli:
        return Bernoulli()

    def _fit(self, data: Data, target: Target, executor: Any) -> None:
        quick = one_of("quick", self.quick, [False, True])
        iterations = whole("iterations", self.iterations, 20)
        sampler = MALA(iterations=iterations, chains=self.chains)
        steps, classes = iterations * sampler.schedule.chains, self._positive_classes()
        limit = cost.MAX_ROWS if quick else cost.MAX_SAMPLED_ROWS
        limit = limit if self.max_rows is None else self.max_rows
        work = len(classes) * (150 if quick else 300 + steps // 2)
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
                keep=min(max(steps // 60, 8), 200),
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
        return self._probabilities(self._points(data))

    def _probabilities(self, points: list[Point]) -> list[list[float]]:
        if not self.posteriors_:
            return [[1.0] for _ in points]
        return list(map(_shares, zip(*(p.predict_y(points).mean for p in self.posteriors_))))

    def _intervals(self, points: list[Point], level: float) -> list[list[Interval]]:
        """For each point and class, an interval for the probability, by simulation."""
        simulated = [_simulate(p, points, seed) for seed, p in enumerate(self.posteriors_)]
        tail, intervals = int(_SIMULATIONS * (1 - level) / 2), []
        for i, expected in enumerate(self._probabilities(points)):
            worlds = list(map(_shares, zip(*(chances[i] for chances in simulated))))
            by_class = map(sorted, zip(*worlds or [[1.0]] * _SIMULATIONS))
            intervals.append(
                [(min(c[tail], p), max(c[~tail], p)) for c, p in zip(by_class, expected)]
            )
        return intervals

    def explain(self, case: Any) -> ClassExplanation:
        """One row's prediction, and how sure its probability is. Print it, or read its parts."""
        points, classes = self._points(self._conform([case])), self._classes or []
        (shares,), (intervals,) = self._probabilities(points), self._intervals(points, 0.95)
        best = classes[shares.index(max(shares))]
        return ClassExplanation(
            best, max(shares), dict(zip(classes, shares)), dict(zip(classes, intervals))
        )

    def _curves(self, points: list[Point]) -> list[Curve]:
        shares, intervals = self._probabilities(points), self._intervals(points, 0.95)
        return [
            (str((self._classes or [])[c]), [s[c] for s in shares], [i[c] for i in intervals])
            for c in self._positive_classes()
        ]

    def _restore(self, state: dict[str, Any], plugins: Sequence[Any]) -> None:
        super()._restore(record("the process", state, _STATE), plugins)


def _shares(chances: Sequence[float]) -> list[float]:
    """Each class's probability, from the chances against the rest. None is ever quite zero."""
    every = [1 - chances[0], chances[0]] if len(chances) == 1 else chances
    floor = max(1e-12 * max(every), 1e-300)
    floored = [max(chance, floor) for chance in every]
    total = sum(floored)
    return [chance / total for chance in floored]


def _simulate(posterior: Posterior, points: list[Point], seed: int) -> list[list[float]]:
    """For each point, draws of Phi(f). All points share the random numbers, so bands are smooth."""
    parts = [part for draw in posterior.draws for part in draw.f_given_each(points)]
    rng = stream(seed, "intervals")
    noises = [normal.quantile((i + 0.5) / _SIMULATIONS) for i in range(_SIMULATIONS)]
    worlds = [(rng.choice(parts), noise) for noise in rng.sample(noises, _SIMULATIONS)]
    return [
        [normal.cdf(f.mean[i] + noise * math.sqrt(f.variance[i])) for f, noise in worlds]
        for i in range(len(points))
    ]


class GPRegressor(GPModel, Regressor):
    """An exact Gaussian process, with the length scales and noise that are most probable."""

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

    max_rows: int
    target_scale_: Scale

    def _likelihood(self) -> Gaussian:
        return Gaussian(0.3, priors={"noise": Normal(-1.5, 1.5)})

    def _fit(self, data: Data, target: Target, executor: Any) -> None:
        values = self._prepare(data, target, self.max_rows, 80, "use fewer rows or a forest")
        self.target_scale_ = Scale.of(values)
        y = self.target_scale_.scores(values)
        # From too long a length scale, a quick wiggle looks like noise and is never found.
        starts = [
            GP(self.points_, y, process.kernel, process.likelihood, max_rows=self.max_rows)
            for process in map(self._process, [2.0, 0.5, 0.1])
        ]
        self.posteriors_ = [max(starts, key=lambda gp: gp.log_posterior(gp.start)[0]).optimize()]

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
        data = self._conform([case])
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
