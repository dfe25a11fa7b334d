"""What the two Gaussian process estimators share: inputs, priors, relevances and files."""

from __future__ import annotations

import math
from collections.abc import Sequence
from itertools import accumulate
from typing import Any, NamedTuple, Optional, cast

from ...core.checks import check_choice
from ...core.compat import dot
from ...core.events import emit
from ...core.text import counted
from ...data.series import Data
from ...data.table import Table
from ...explain.explanation import Bounds
from ...models.base import Model
from ...tree.importances import Importances
from ...tree.target import Target
from .. import cost, kernels
from ..diagnostics import Diagnostics
from ..kernels import Point
from ..likelihoods import Likelihood
from ..means import ZeroMean
from ..parameters import Normal
from ..posterior import Posterior
from ..process import Process
from . import files
from .inputs import Input, encode, inputs_of, refuse_gaps, repeats

KERNELS: dict[str, type[kernels.Stationary]] = {
    "matern12": kernels.Matern12,
    "matern32": kernels.Matern32,
    "matern52": kernels.Matern52,
    "squared_exponential": kernels.SquaredExponential,
}

SAVED_KEYS = ["kernel", "inputs", "points", "posteriors"]
Curve = tuple[Optional[str], list[float], list[Bounds]]  # a class, predictions, 95% intervals


class Profile(NamedTuple):
    feature: str
    xs: list[float]
    curves: list[Curve]
    data: list[tuple[float, float]]  # the training cases, if this is the only feature


class GPModel(Model):
    """A Gaussian process on standardised features, with one length scale per column."""

    kernel: str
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

    @property
    def diagnostics_(self) -> Diagnostics | None:
        """How far to trust the sampler, or None if nothing was sampled."""
        return None

    def profile(self) -> Profile | None:
        """The predictions along the most relevant number, if any, with the rest in step."""
        relevances, fields = list(self.importances().values()), self.schema_.fields
        starts = accumulate((used.width for used in self.inputs_), initial=0)
        numbers = [(u.column, u.scale, at) for u, at in zip(self.inputs_, starts) if u.scale]
        if not numbers or not self.posteriors_:
            return None
        column, (centre, spread), at = max(numbers, key=lambda number: relevances[number[0]])
        seen = [point[at] for point in self.points_]
        grid = [min(seen) + (max(seen) - min(seen)) * step / 80 for step in range(81)]
        # Holding correlated features still would lead through places where no case ever lies.
        lines = [(sum(other), dot(other, seen)) for other in zip(*self.points_)]
        path = [tuple((level + slope * x) / len(seen) for level, slope in lines) for x in grid]
        curves = self._curves(path)
        dots = zip(seen, self._observed()) if len(self.inputs_) == 1 else ()
        data = [(centre + spread * x, y) for x, y in dots]
        return Profile(fields[column].name, [centre + spread * x for x in grid], curves, data)

    def _curves(self, points: list[Point]) -> list[Curve]:
        raise NotImplementedError

    def _observed(self) -> list[float]:
        """The training targets, if they are numbers."""
        return []

    def _likelihood(self) -> Likelihood:
        raise NotImplementedError

    def _method(self) -> str:
        """How the model was fitted, in a sentence."""
        raise NotImplementedError

    def _prepare(
        self, data: Data, target: Target, max_rows: int, work: float, other_ways: str
    ) -> list[Any]:
        """Check and encode the data, for a fit of `work` factorisations. Returns the targets."""
        table, counts = cast(Table, data), repeats(target)
        self._kernel_name = check_choice("kernel", self.kernel, list(KERNELS))
        seconds = cost.seconds(sum(counts), len(table.columns), work)
        estimate = f"this fit would take {cost.duration(seconds)}"
        cost.check_rows(sum(counts), max_rows, estimate, other_ways)
        rows = [row for row, count in enumerate(counts) for _ in range(count)]
        refuse_gaps(table, range(len(table.columns)), rows)
        if seconds > 60:
            emit("note", f"{estimate}; to be quicker, {other_ways}")
        table = table.take(rows)
        self.inputs_ = inputs_of(table)
        self.points_ = encode(table, self.inputs_)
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
        refuse_gaps(table, [used.column for used in self.inputs_], range(len(table)))
        return encode(table, self.inputs_)

    def _describe(self) -> str:
        size = f"{counted(len(self.points_), 'row')} and {counted(len(self.inputs_), 'feature')}"
        heading = f"Gaussian process on {size}.\n{self._method()}"
        parts = [heading, f"Relevance:\n{self.importances().chart(20)}"]
        if diagnostics := self.diagnostics_:
            parts.append(str(diagnostics))
        return "\n\n".join(parts)

    def _repr_svg_(self) -> str | None:
        from ...render.gp_pictures import gp_svg

        return gp_svg(self) if self.__sklearn_is_fitted__() else None

    def _state(self) -> dict[str, Any]:
        return {
            "kernel": self._kernel_name,
            "inputs": list(map(files.input_state, self.inputs_)),
            "points": list(map(list, self.points_)),
            "posteriors": list(map(files.posterior_state, self.posteriors_)),
        }

    def _restore(self, state: dict[str, Any], plugins: Sequence[Any]) -> None:
        self._kernel_name = check_choice("the saved kernel", state["kernel"], list(KERNELS))
        self.inputs_ = files.load_inputs(state["inputs"], self.schema_)
        self.points_ = files.load_points(state["points"], self.inputs_)
        wanted = len(self._positive_classes()) if self._classes else 1
        self.posteriors_ = files.load_posteriors(state["posteriors"], wanted, self._process())

    def _positive_classes(self) -> range:
        """The classes that have a process against the rest. Of two, the second stands for both."""
        count = len(self._classes or ())
        return range(0 if count > 2 else 1, count)
