"""GPClassifier and GPRegressor: Gaussian processes that choose their own priors for a table."""

from __future__ import annotations

import math
from collections.abc import Sequence
from functools import cached_property
from typing import Any, cast

from ..core.checks import check_bool, check_choice, check_float, check_int
from ..core.events import emit
from ..core.parts import optional
from ..core.seeds import stream
from ..core.text import counted, printable, rounded
from ..data.convert import wants_arrays
from ..data.series import Data
from ..data.table import Table
from ..models.arrays import as_array
from ..models.base import Classifier, Model, Regressor
from ..tree.importances import Importances
from ..tree.target import Target
from .diagnostics import Diagnostics
from .inputs import Input, Scale, encode, inputs_of, refuse_missing, repeats
from .kernels import Matern12, Matern32, Matern52, SquaredExponential, Stationary
from .model import GP, MAX_ROWS, check_rows, duration, estimated_seconds
from .numerics import (
    Point,
    quantile,
)
from .parts import Bernoulli, Gamma, Gaussian, Likelihood, Normal, ZeroMean
from .posterior import Estimate, Posterior, class_estimates, class_probabilities
from .process import Process
from .samplers import MALA

KERNELS: dict[str, type[Stationary]] = {
    "matern12": Matern12,
    "matern32": Matern32,
    "matern52": Matern52,
    "squared_exponential": SquaredExponential,
}
_MAX_SAMPLED_ROWS = 500
# A quick wiggle can pass for noise, and noise for a wiggle, so a regressor compares several starts.
_STARTS = [(3.0, 0.8), (1.5, 0.3), (0.4, 0.3), (0.1, 0.3)]  # the length scales' reach; the noise


class GPModel(Model):
    """A Gaussian process on standardised features, with one length scale per column."""

    kernel: str
    max_rows: int | None
    inputs_: list[Input]
    points_: list[Point]
    posteriors_: list[Posterior]
    _kernel_name: str
    _scale_prior: Normal

    def importances(self) -> Importances:
        """Each feature's relevance: its share of the inverse length scales, over all draws."""
        names = [field.name for field in self._schema().fields]
        shares = Importances(dict.fromkeys(names, 0.0))
        for posterior in self.posteriors_:
            for draw in posterior.draws:
                inverses = [1 / length for length in draw.process.kernel.values["length_scale"]]
                total = sum(inverses) * len(posterior.draws) * len(self.posteriors_)
                for used, inverse in zip(self.inputs_, inverses):
                    shares[names[used.column]] += inverse / total
        return shares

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

    def _likelihood(self) -> Likelihood:
        raise NotImplementedError

    def _method(self) -> str:
        """How the model was fitted, in a sentence."""
        raise NotImplementedError

    def _bands(self, points: list[Point]) -> dict[str, list[Estimate]]:
        """What a picture shows at the points: each class's probability by name, or the value."""
        raise NotImplementedError

    def _observed(self) -> list[float]:
        """The training targets, if they are numbers."""
        return []

    def _prepare(
        self, data: Data, target: Target, max_rows: int, factorisations: float, other_ways: str
    ) -> list[Any]:
        """Refuse a fit that would take too long, encode the rows, and return their targets."""
        table, counts = cast(Table, data), repeats(target)
        self._kernel_name = check_choice("kernel", self.kernel, list(KERNELS))
        seconds = estimated_seconds(sum(counts), len(table.columns), factorisations)
        estimate = f"this fit would take {duration(seconds)}"
        check_rows(sum(counts), max_rows, estimate, other_ways)
        rows = [row for row, count in enumerate(counts) for _ in range(count)]
        numeric = [at for at, field in enumerate(table.schema.fields) if field.kind == "numeric"]
        refuse_missing(table, numeric, rows)
        if seconds > 60:
            emit("note", f"{estimate}; to be quicker, {other_ways}")
        self.inputs_ = inputs_of(repeated := table.take(rows))
        refuse_missing(table, [used.column for used in self.inputs_], rows)
        self.points_ = encode(repeated, self.inputs_)
        return [target.values[row] for row in rows]

    def _process(self, reach: float = 1.0) -> Process:
        """The prior, starting from length scales that are `reach` times the usual distance.

        Distances grow with the root of the number of columns, so the length scales do too.
        """
        usual = math.sqrt(len(self.inputs_) or 1)
        kernel = KERNELS[self._kernel_name](
            [reach * usual] * len(self.inputs_),
            math.exp(self._scale_prior.mean / 2),
            priors={
                "length_scale": Normal(1.2 + math.log(usual), 1.25),
                "scale": self._scale_prior,
            },
            groups=[group for group, used in enumerate(self.inputs_) for _ in range(used.width)],
        )
        return Process(self.points_, kernel, ZeroMean(), self._likelihood())

    def _points(self, data: Data) -> list[Point]:
        table = cast(Table, data)
        refuse_missing(table, [used.column for used in self.inputs_], range(len(table)))
        return encode(table, self.inputs_)

    def _describe(self) -> str:
        size = f"{counted(len(self.points_), 'row')} and {counted(len(self.inputs_), 'feature')}"
        heading = f"Gaussian process on {size}.\n{self._method()}"
        parts = [heading, f"Relevance:\n{self.importances().chart(20)}"]
        if diagnostics := self.diagnostics_:
            parts.append(str(diagnostics))
        return "\n\n".join(parts)

    def _repr_svg_(self) -> str | None:
        return optional("gp.pictures").model_svg(self) if self.__sklearn_is_fitted__() else None

    def _report(self) -> Any:
        """What to call this model in a report, and the section on how it decides."""
        return "a Gaussian process", optional("gp.pictures").report_section(self)

    def _state(self) -> Any:
        return optional("gp.saved").state(self)

    def _restore(self, state: dict[str, Any], plugins: Sequence[Any]) -> None:
        optional("gp.saved").restore(self, state)


class GPClassifier(GPModel, Classifier):
    """A probit Gaussian process: P(class) = Phi(f), with f ~ GP(0, kernel), sampled with MALA.

    Of more than two classes, each is fitted against the rest (Rasmussen and Williams, 2006,
    chapter 3). Print the fitted model to learn how far to trust it.

    quick: use expectation propagation at the most probable length scales, and sample nothing.

    kernel: "matern52", "matern32", "matern12" or "squared_exponential".

    iterations: the length of each chain. The first fifth is burn-in.

    chains: how many chains to run.

    max_rows: refuse more rows than this. None means 500, or 1,000 when quick.

    >>> model = mt.GPClassifier(quick=True).fit([[1], [2], [3], [7], [8], [9]], list("aaabbb"))
    >>> model.predict([[2.5], [7.5]])
    ['a', 'b']
    """

    quick: bool
    iterations: int
    chains: int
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
        positive: Any = None,
        threshold: float | None = None,
        categorical: Any = None,
        n_jobs: int | None = 1,
        random_state: int = 0,
    ) -> None:
        self._keep(locals())

    def explain(self, case: Any) -> Any:
        """One row's prediction, and how sure its probability is. Print it, or read its parts."""
        points = self._points(self._conform_one(case))
        (estimates,) = class_estimates(self.posteriors_, points)
        return optional("gp.explanation").ClassExplanation(self._classes, estimates, self._decision)

    def _fit(self, data: Data, target: Target, executor: Any) -> None:
        quick = check_bool("quick", self.quick)
        iterations = check_int("iterations", self.iterations, 20)
        sampler = MALA(iterations=iterations, chains=self.chains)
        steps, classes = iterations * sampler.chains, self._positive_classes()
        limit = MAX_ROWS if quick else _MAX_SAMPLED_ROWS
        limit = limit if self.max_rows is None else self.max_rows
        work = len(classes) * (150 if quick else 300 + 0.7 * steps)  # factorisations, as timed
        other_ways = f"use {'' if quick else 'quick=True, '}fewer rows or a forest"
        labels = self._prepare(data, target, limit, work, other_ways)
        process, self.posteriors_ = self._process(), []
        for positive in classes:
            emit("trace", f"class {printable(self.classes_[positive])} against the rest")
            y = [label == positive for label in labels]
            gp = GP(self.points_, y, process.kernel, process.likelihood, max_rows=limit)
            if quick:
                self.posteriors_.append(gp.optimize())
            else:
                seed = stream(self._seed(), positive).getrandbits(32)
                run = gp.sample(sampler, random_state=seed, n_jobs=self.n_jobs, executor=executor)
                self.posteriors_.append(run)

    def _positive_classes(self) -> range:
        """The classes that have a process against the rest. Of two, the second stands for both."""
        count = len(self._classes or ())
        return range(0 if count > 2 else 1, count)

    def _likelihood(self) -> Bernoulli:
        return Bernoulli()

    def _method(self) -> str:
        if not self.posteriors_:
            return "It saw only one class."
        if not self.diagnostics_:
            return "Fitted by expectation propagation, at the most probable length scales."
        trace = next(iter(self.diagnostics_.traces.values()))
        return f"Sampled with MALA: {counted(len(trace), 'chain')} of {len(trace[0]):,} draws."

    def _scores(self, data: Data) -> list[list[float]]:
        return class_probabilities(self.posteriors_, self._points(data))

    def _bands(self, points: list[Point]) -> dict[str, list[Estimate]]:
        by_point, classes = class_estimates(self.posteriors_, points), self._classes or []
        return {str(classes[c]): [row[c] for row in by_point] for c in self._positive_classes()}


class GPRegressor(GPModel, Regressor):
    """An exact Gaussian process: y = f + noise, with f ~ GP(0, kernel).

    The length scales and the noise maximise the marginal likelihood times their priors
    (Rasmussen and Williams, 2006, chapters 2 and 5).

    kernel: "matern52", "matern32", "matern12" or "squared_exponential".

    max_rows: refuse more rows than this. None means 1,000.

    >>> model = mt.GPRegressor().fit([[1], [2], [3], [5], [6]], [10, 20, 30, 50, 60])
    >>> round(model.predict_one([4]))
    40
    """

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

    def predict_interval(self, X: Any, level: float = 0.95, *, noise: bool = True) -> Any:
        """For each case of `X`, the (low, high) that holds its value with probability `level`.

        Without `noise`, the interval is for the mean of all cases just like it.
        """
        points = self._points(self._conform(X))
        estimates = self._estimates(points, check_float("level", level, 0, 1, "()"), noise)
        intervals = [estimate.interval for estimate in estimates]
        return as_array(intervals) if wants_arrays(X) else intervals

    def explain(self, case: Any) -> Any:
        """One row's prediction with its uncertainty. Print it, or read its parts."""
        data = self._conform_one(case)
        points = self._points(data)
        (of_case,), (of_mean,) = self._estimates(points), self._estimates(points, noise=False)
        explanation = optional("gp.explanation").NumberExplanation
        return explanation(self._predict(data)[0], of_case.interval, of_mean.interval)

    def _fit(self, data: Data, target: Target, executor: Any) -> None:
        limit = MAX_ROWS if self.max_rows is None else self.max_rows
        work = 80  # factorisations, as timed
        values = self._prepare(data, target, limit, work, "use fewer rows or a forest")
        self.target_scale_ = Scale.of(values)
        y = self.target_scale_.standardise(values)
        starts = []
        for reach, noise in _STARTS:
            kernel, likelihood = self._process(reach).kernel, self._likelihood(noise)
            starts.append(GP(self.points_, y, kernel, likelihood, max_rows=limit))
        best = max(starts, key=lambda gp: gp.log_posterior(gp.start)[0])
        # A constant target has no most probable parameters: smaller ones are always better.
        self.posteriors_ = [best.optimize() if any(y) else best.condition()]

    def _likelihood(self, noise: float = 1.0) -> Gaussian:
        # Each fitted length scale soaks up some noise, as each coefficient does in least squares.
        # This prior gives it back, without which the intervals would be too narrow.
        shape = 1 + 0.75 * min(len(self.inputs_), len(self.points_) / 2)
        return Gaussian(noise, priors={"noise": Gamma(shape, shape)})

    def _method(self) -> str:
        noise = self.posteriors_[0].draws[0].process.likelihood["noise"] * self.target_scale_.spread
        return f"Exact, at the most probable length scales. The noise has sd {rounded(noise)}."

    def _scores(self, data: Data) -> list[list[float]]:
        means = self.posteriors_[0].draws[0].means(self._points(data))
        return [[self.target_scale_.restore(mean)] for mean in means]

    def _estimates(
        self, points: list[Point], level: float = 0.95, noise: bool = True
    ) -> list[Estimate]:
        (posterior,), restore = self.posteriors_, self.target_scale_.restore
        means, variances = posterior.predict_y(points) if noise else posterior.predict_f(points)
        z = -quantile((1 - level) / 2)
        return [
            Estimate(restore(mean), (restore(mean - z * sd), restore(mean + z * sd)))
            for mean, sd in zip(means, map(math.sqrt, variances))
        ]

    def _bands(self, points: list[Point]) -> dict[str, list[Estimate]]:
        return {"": self._estimates(points)}

    def _observed(self) -> list[float]:
        return list(map(self.target_scale_.restore, self.posteriors_[0].draws[0].targets[0]))
