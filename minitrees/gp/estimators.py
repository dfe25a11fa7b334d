"""GPClassifier and GPRegressor: Gaussian processes that choose their own priors for a table."""

from __future__ import annotations

import math
from collections.abc import Sequence
from functools import cached_property
from typing import Any, cast

from ..core.checks import check_bool, check_choice, check_float, check_int
from ..core.errors import InputError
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
from .inputs import Input, Scale, encode, inputs_of
from .kernels import Matern12, Matern32, Matern52, SquaredExponential, Stationary
from .large import fit_within
from .model import EP_WORK, GP, SEARCH_WORK, check_rows, duration, estimated_seconds
from .numerics import Point, Vector, quantile
from .parts import Bernoulli, Gamma, Gaussian, Likelihood, Normal, ZeroMean
from .posterior import Estimate, Posterior, Process, class_estimates, class_probabilities
from .samplers import MALA

KERNELS: dict[str, type[Stationary]] = {
    "matern12": Matern12,
    "matern32": Matern32,
    "matern52": Matern52,
    "squared_exponential": SquaredExponential,
}
_MOST_ROWS, _MOST_SAMPLED_ROWS = 50_000, 500
# Seconds are estimated from the numbers of rows and columns, so a fit is the same on any machine.
_SAMPLING_SECONDS = 60
_QUICK_SECONDS = 15  # for tuning, and again for conditioning; half as much more for many classes
_USUAL_STEPS = 2000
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

    def _profile(self, points: list[Point]) -> tuple[dict[str, list[Estimate]], Vector]:
        """For a picture: each curve at the points by name, and any numeric training targets."""
        raise NotImplementedError

    def _prepare(self, data: Data, target: Target) -> list[Any]:
        """Encode the rows, and return their targets."""
        self._kernel_name = check_choice("kernel", self.kernel, list(KERNELS))
        counts = target.weights or [1] * len(data)
        if any(count % 1 for count in counts):
            raise InputError("a Gaussian process takes only whole sample weights: they repeat rows")
        if sum(counts) > _MOST_ROWS:
            raise InputError(
                f"{sum(counts):,.0f} rows are more than the {_MOST_ROWS:,} that a Gaussian process "
                "takes; use a sample of them, or a forest"
            )
        rows = [row for row, count in enumerate(counts) for _ in range(int(count))]
        self.inputs_ = inputs_of(repeated := cast(Table, data).take(rows))
        self.points_ = encode(repeated, self.inputs_)
        return [target.values[row] for row in rows]

    def _seconds(self, factorisations: float) -> float:
        return estimated_seconds(len(self.points_), len(self.points_[0]), factorisations)

    def _check_cost(self, max_rows: int, factorisations: float) -> None:
        """Refuse a fit in full of too many rows, and give notice of a long one."""
        seconds, instead = self._seconds(factorisations), "leave quick and max_rows unset"
        estimate = f"this fit would take {duration(seconds)}"
        check_rows(len(self.points_), max_rows, estimate, instead)
        if seconds > _SAMPLING_SECONDS:
            emit("note", f"{estimate}; to be quicker, {instead}")

    def _model_of(self, points: list[Point], y: Vector) -> GP:
        """The prior, with these observations."""
        return GP(points, y, self._process().kernel, self._likelihood(), max_rows=len(y))

    def _optimized(self, ys: list[Vector]) -> list[Posterior]:
        """For each y, the posterior at the most probable parameters. Classes share the time."""
        if self.max_rows is not None:
            self._check_cost(self.max_rows, len(ys) * EP_WORK if self._classes else SEARCH_WORK)
            return [self._model_of(self.points_, y).optimize() for y in ys]
        rng, labels = stream(self._seed(), "subsets"), self._classes is not None
        seconds = min(_QUICK_SECONDS, 1.5 * _QUICK_SECONDS / (len(ys) or 1))
        return [fit_within(seconds, self._model_of, self.points_, y, labels, rng) for y in ys]

    def _rows_used(self) -> str:
        """Which rows tuned the parameters and how all were then used, unless that was in full."""
        if not (tuned := self.posteriors_[0].tuned_on):
            return ""
        draws = [posterior.draws[0] for posterior in self.posteriors_]
        how = f"at rank {max(len(d.noise) for d in draws)}" if draws[0].precision else "exactly"
        return f"\nTuned on {tuned:,} rows, then conditioned on all {len(self.points_):,} {how}."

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
    """A probit Gaussian process: P(class) = Phi(f), with f ~ GP(0, kernel).

    Of more than two classes, each is fitted against the rest (Rasmussen and Williams, 2006,
    chapter 3). Print the fitted model to learn how far to trust it.

    quick: True uses expectation propagation at the most probable length scales. False samples:
    MALA moves the latent values, and Metropolis steps the length scales. None samples if the
    table is small or `max_rows` is set.

    kernel: "matern52", "matern32", "matern12" or "squared_exponential".

    iterations: the length of each chain. The first fifth is burn-in.

    chains: how many chains to run.

    max_rows: fit in full up to so many rows, and refuse more. With None, a large table is tuned
    on some rows and then conditioned on all; or, if quick is False, refused past 500 rows.

    >>> model = mt.GPClassifier(quick=True).fit([[1], [2], [3], [7], [8], [9]], list("aaabbb"))
    >>> model.predict([[2.5], [7.5]])
    ['a', 'b']
    """

    quick: bool | None
    iterations: int
    chains: int
    n_jobs: int | None
    _scale_prior = Normal(2, 3)  # wide, as classes that barely overlap need a steep function

    def __init__(
        self,
        *,
        quick: bool | None = None,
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
        points = encode(self._conform_one(case), self.inputs_)
        (estimates,) = class_estimates(self.posteriors_, points)
        return optional("gp.explanation").ClassExplanation(self._classes, estimates, self._decision)

    def _fit(self, data: Data, target: Target, executor: Any) -> None:
        sampler = MALA(iterations=check_int("iterations", self.iterations, 20), chains=self.chains)
        labels, classes = self._prepare(data, target), self._positive_classes()
        ys = [[float(label == positive) for label in labels] for positive in classes]
        if self._is_quick():
            self.posteriors_ = self._optimized(ys)
            return
        limit = _MOST_SAMPLED_ROWS if self.max_rows is None else self.max_rows
        self._check_cost(limit, self._sampling_work(sampler.iterations * sampler.chains))
        self.posteriors_ = []
        for positive, y in zip(classes, ys):
            emit("trace", f"class {printable(self.classes_[positive])} against the rest")
            gp = self._model_of(self.points_, y)
            seed = stream(self._seed(), positive).getrandbits(32)
            run = gp.sample(sampler, random_state=seed, n_jobs=self.n_jobs, executor=executor)
            self.posteriors_.append(run)

    def _is_quick(self) -> bool:
        if self.quick is not None:
            return check_bool("quick", self.quick)
        # A run of the usual length is judged, so that asking for a longer one never stops it.
        slow = self._seconds(self._sampling_work(_USUAL_STEPS)) > _SAMPLING_SECONDS
        return self.max_rows is None and (slow or len(self.points_) > _MOST_SAMPLED_ROWS)

    def _sampling_work(self, steps: int) -> float:
        """In factorisations: EP finds the start, and then each step takes up to one."""
        return len(self._positive_classes()) * (EP_WORK + steps)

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
            how = "Fitted by expectation propagation, at the most probable length scales."
            return how + self._rows_used()
        trace = next(iter(self.diagnostics_.traces.values()))
        return (
            f"Sampled in {counted(len(trace), 'chain')} of {len(trace[0]):,} draws.\n"
            "MALA moved the latent values, and Metropolis steps the length and signal scales."
        )

    def _scores(self, data: Data) -> list[list[float]]:
        return class_probabilities(self.posteriors_, encode(data, self.inputs_))

    def _profile(self, points: list[Point]) -> tuple[dict[str, list[Estimate]], Vector]:
        by_point, classes = class_estimates(self.posteriors_, points), self._classes or []
        return {str(classes[c]): [row[c] for row in by_point] for c in self._positive_classes()}, []


class GPRegressor(GPModel, Regressor):
    """A Gaussian process for numbers: y = f + noise, with f ~ GP(0, kernel).

    The length scales and the noise maximise the marginal likelihood times their priors
    (Rasmussen and Williams, 2006, chapters 2 and 5).

    kernel: "matern52", "matern32", "matern12" or "squared_exponential".

    max_rows: fit exactly up to so many rows, and refuse more. With None, a large table is tuned
    on some rows and then conditioned on all, at low rank if need be.

    >>> model = mt.GPRegressor().fit([[1], [2], [3], [5], [6]], [10, 20, 30, 50, 60])
    >>> round(model.predict_one([4]))
    40
    """

    target_scale_: Scale
    widening_: float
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
        points = encode(self._conform(X), self.inputs_)
        estimates = self._estimates(points, check_float("level", level, 0, 1, "()"), noise)
        intervals = [estimate.interval for estimate in estimates]
        return as_array(intervals) if wants_arrays(X) else intervals

    def explain(self, case: Any) -> Any:
        """One row's prediction with its uncertainty. Print it, or read its parts."""
        data = self._conform_one(case)
        points = encode(data, self.inputs_)
        (of_case,), (of_mean,) = self._estimates(points), self._estimates(points, noise=False)
        explanation = optional("gp.explanation").NumberExplanation
        return explanation(self._predict(data)[0], of_case.interval, of_mean.interval)

    def _fit(self, data: Data, target: Target, executor: Any) -> None:
        values = self._prepare(data, target)
        self.target_scale_ = Scale.of(values)
        self.posteriors_ = self._optimized([self.target_scale_.standardise(values)])
        # Parameters that were tuned on few rows fit those better than they will fit new ones.
        # Akaike's final prediction error (1970) says by how much the variance falls short.
        rows = self.posteriors_[0].tuned_on or len(values)
        parameters = min(len(self.inputs_), rows / 2)
        self.widening_ = (rows + parameters) / (rows - parameters)

    def _model_of(self, points: list[Point], y: Vector) -> GP:
        starts = [
            GP(points, y, self._process(reach).kernel, self._likelihood(noise), max_rows=len(y))
            for reach, noise in _STARTS
        ]
        return max(starts, key=lambda gp: gp.log_posterior(gp.start)[0])

    def _likelihood(self, noise: float = 1.0) -> Gaussian:
        # Each fitted length scale soaks up some noise, as each coefficient does in least squares.
        # This prior gives it back, without which the intervals would be too narrow.
        shape = 1 + 0.75 * min(len(self.inputs_), len(self.points_) / 2)
        return Gaussian(noise, priors={"noise": Gamma(shape, shape)})

    def _method(self) -> str:
        noise = self.posteriors_[0].draws[0].process.likelihood["noise"] * self.target_scale_.spread
        how = "At" if self.posteriors_[0].tuned_on else "Exact, at"
        how += f" the most probable length scales. The noise has sd {rounded(noise)}."
        return how + self._rows_used()

    def _scores(self, data: Data) -> list[list[float]]:
        means = self.posteriors_[0].draws[0].means(encode(data, self.inputs_))
        return [[self.target_scale_.restore(mean)] for mean in means]

    def _estimates(
        self, points: list[Point], level: float = 0.95, noise: bool = True
    ) -> list[Estimate]:
        (posterior,), restore = self.posteriors_, self.target_scale_.restore
        means, variances = posterior.predict_y(points) if noise else posterior.predict_f(points)
        z = -quantile((1 - level) / 2) * math.sqrt(self.widening_)
        return [
            Estimate(restore(mean), (restore(mean - z * sd), restore(mean + z * sd)))
            for mean, sd in zip(means, map(math.sqrt, variances))
        ]

    def _profile(self, points: list[Point]) -> tuple[dict[str, list[Estimate]], Vector]:
        (draw,) = self.posteriors_[0].draws
        observed = [] if draw.precision else draw.targets[0]  # at low rank, they are not kept
        return {"": self._estimates(points)}, list(map(self.target_scale_.restore, observed))
