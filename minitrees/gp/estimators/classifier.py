"""A probit Gaussian process for classes, with honest probabilities."""

from __future__ import annotations

from collections.abc import Sequence
from functools import cached_property
from typing import Any

from ...core.checks import check_bool, check_int
from ...core.events import emit
from ...core.seeds import stream
from ...core.text import counted, printable
from ...data.series import Data
from ...explain.explanation import Explanation
from ...io.saved import record
from ...models.base import Classifier
from ...tree.target import Target
from .. import GP, MALA, Bernoulli, Diagnostics, Normal, cost
from ..kernels import Point
from .answers import probabilities, probability_intervals
from .base import SAVED_KEYS, Curve, GPModel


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
        quick = check_bool("quick", self.quick)
        iterations = check_int("iterations", self.iterations, 20)
        sampler = MALA(iterations=iterations, chains=self.chains)
        steps, classes = iterations * sampler.schedule.chains, self._positive_classes()
        limit = cost.MAX_ROWS if quick else cost.MAX_SAMPLED_ROWS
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

    def explain(self, case: Any) -> Explanation:
        """One row's prediction, and how sure its probability is. Print it, or read its parts."""
        points, classes = self._points(self._conform_one(case)), self._classes or []
        result = Explanation(classes, probabilities(self.posteriors_, points)[0])
        result.intervals = dict(zip(classes, probability_intervals(self.posteriors_, points)[0]))
        return result

    def _curves(self, points: list[Point]) -> list[Curve]:
        shares = probabilities(self.posteriors_, points)
        intervals = probability_intervals(self.posteriors_, points)
        return [
            (str((self._classes or [])[c]), [s[c] for s in shares], [i[c] for i in intervals])
            for c in self._positive_classes()
        ]

    def _restore(self, state: dict[str, Any], plugins: Sequence[Any]) -> None:
        super()._restore(record("the process", state, SAVED_KEYS), plugins)
