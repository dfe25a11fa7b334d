"""Growing many members on resampled rows: the part that forests and bagging share."""

from __future__ import annotations

import math
from collections.abc import Sequence
from contextlib import nullcontext
from functools import partial
from random import Random
from typing import Any

from ..core.checks import check_bool, check_int
from ..core.collector import collector_paused
from ..core.errors import InputError
from ..core.events import emit, muted, wanted
from ..core.parallel import run_jobs
from ..core.seeds import stream
from ..data.series import Data
from ..tree.ensemble import TreeEnsemble
from ..tree.grow import Learner
from ..tree.member import Member
from ..tree.target import Target
from .metrics import accuracy, r_squared
from .tree_model import TreeModel


class Ensemble(TreeModel):
    """Member i is learned from a random stream of its own, so workers change nothing."""

    n_estimators: int
    n_jobs: int | None
    bootstrap: bool = True
    oob_score: bool = False
    oob_score_: float  # accuracy or R squared, each case judged by the members that never saw it
    _voting = "mean"

    def _fit(self, data: Data, target: Target, executor: Any) -> None:
        numbers = range(check_int("n_estimators", self.n_estimators, 1))
        bootstrap = check_bool("bootstrap", self.bootstrap)
        if check_bool("oob_score", self.oob_score) and not bootstrap:
            raise InputError("oob_score needs bootstrap=True, or no case is out of the bag")
        learn = partial(_learn, self._learner(data, target), target.rows(), bootstrap, self._seed())
        n_jobs, executor = (1, None) if self._in_order() else (self.n_jobs, executor)
        # Formulas may run users' code, whose garbage could hold cycles.
        with nullcontext() if data.schema.series else collector_paused():
            members = run_jobs(learn, numbers, "growing the members", n_jobs, executor)
        self.ensemble_ = TreeEnsemble(self.schema_, self._classes, members, self._voting)
        if self.oob_score:
            self.oob_score_ = self._out_of_bag_score(data, target)

    def _in_order(self) -> bool:
        """Whether each member depends on those before it."""
        return False

    def _out_of_bag_score(self, data: Data, target: Target) -> float:
        ensemble, rows = self.ensemble_, target.rows()
        totals = {row: [0.0] * len(self._classes or [None]) for row in rows}
        votes = dict.fromkeys(rows, 0)
        for number, member in enumerate(ensemble.members):
            unseen = sorted(totals.keys() - resample(rows, stream(self._seed(), number)))
            (route,) = ensemble.alone(number).routes(data.take(unseen))
            for row, outcome in zip(unseen, route):
                votes[row] += 1
                for index, amount in ensemble.ballot(member.stats[outcome]):
                    totals[row][index] += amount
        judged = [row for row in rows if votes[row]]
        if not judged:
            raise InputError("no case was left out of any bag; use more estimators or more cases")
        truth = [target.values[row] for row in judged]
        weights = target.weights and [target.weights[row] for row in judged]
        if self._classes is None:
            return r_squared(truth, [totals[row][0] / votes[row] for row in judged], weights)
        return accuracy(truth, [totals[row].index(max(totals[row])) for row in judged], weights)

    def _state(self) -> dict[str, Any]:
        return {**super()._state(), "oob_score": vars(self).get("oob_score_")}

    def _restore(self, state: dict[str, Any], plugins: Sequence[Any]) -> None:
        from ..io.saved import number

        super()._restore(state, plugins)
        if state["oob_score"] is not None:
            self.oob_score_ = number("oob_score", state["oob_score"], -math.inf, 1)


def resample(rows: Sequence[int], rng: Random) -> list[int]:
    """A bootstrap sample: as many rows again, drawn with replacement."""
    return rng.choices(rows, k=len(rows))


def _learn(learner: Learner, rows: list[int], bootstrap: bool, seed: int, number: int) -> Member:
    rng = stream(seed, number)
    sample = resample(rows, rng) if bootstrap else rows
    if wanted("trace"):
        drawn = len(set(sample))
        text = f"member {number + 1} draws {drawn:,} of the {len(rows):,} cases"
        emit("trace", text, member=number + 1, drawn=drawn)
    with muted("note"):
        return learner(sample, rng)
