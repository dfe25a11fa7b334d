"""What every model made of trees or rules can do, on tables and on series."""

from __future__ import annotations

import math
from collections.abc import Callable, Sequence
from functools import partial
from typing import Any, Protocol

from ..core.checks import check_bool, check_choice, check_float, check_int
from ..core.errors import InputError
from ..core.parts import optional
from ..core.seeds import stream
from ..data.series import Data
from ..tree.ensemble import TreeEnsemble
from ..tree.grow import Learner, TreeLearner
from ..tree.importances import Importances
from ..tree.pruning import Pruned, prune_by_cost, prune_by_evidence
from ..tree.rules import Rules
from ..tree.target import Target
from .base import Model


class Predictor(Protocol):
    """What `fit` learns: a `TreeEnsemble` or, in a bag of whole models, a `ModelBag`."""

    def scores(self, data: Data) -> list[list[float]]: ...

    def predict(self, data: Data) -> list[Any]: ...

    @property
    def predict_one(self) -> Callable[[Any], Any]: ...

    def importances(self, kind: str = "gain") -> Importances: ...

    def explain(self, case: Data) -> Any: ...

    def state(self) -> dict[str, Any]: ...


class TreeModel(Model):
    """A model made of trees or rules, which can be printed, explained, saved and exported.

    A subclass writes `_learner`, which rule sets and bagging can then reuse. To combine several
    members in its own way, it writes a `_fit` that sets `ensemble_` instead.
    """

    imported_ = False  # from another library, so a refitted clone would be another kind of model
    _single = True  # whether it fits just one member

    def predict_one(self, case: Any) -> Any:
        """The prediction for `case`, which is one row or one series."""
        return (self.ensemble_ or self._predictor()).predict_one(case)

    def rules(self) -> Rules:
        """One rule per leaf, or a rule set's rules in order. Print it, or read each `Rule`."""
        return self._ensemble().rules()

    def explain(self, case: Any) -> Any:
        """Why `case`, one row or series, gets its prediction. Print it, or read its parts."""
        return self._predictor().explain(self._conform_one(case))

    def node_members(self, X: Any, tree: int | None = None) -> dict[int, list[int]]:
        """The positions in X of the cases that reach each node or rule, by its printed number.

        `tree` picks a member of an ensemble, counting from 1.
        """
        ensemble = self._ensemble()
        if tree is None and len(ensemble.members) > 1:
            raise InputError("node_members needs one tree or rule set; pick one with tree=1")
        number = 0 if tree is None else check_int("tree", tree, 1, len(ensemble.members)) - 1
        member = ensemble.members[number]
        reached: dict[int, list[int]] = {node + 1: [] for node in range(len(member.stats))}
        for case, leaf in enumerate(ensemble.alone(number).routes(self._conform(X))[0]):
            for node in member.lineage(leaf):
                reached[node + 1].append(case)
        return reached

    def importances(self, kind: str = "gain") -> Importances:
        """Each feature's share of the impurity removed, or for `kind="rows"` of the rows split."""
        return self._predictor().importances(check_choice("kind", kind, ["gain", "rows"]))

    def time_importances(self, steps: int, channel: str | None = None) -> list[float]:
        """For series of so many `steps`, the share of the gain earned at each.

        With a `channel`, only the gain of the tests that read it counts.
        """
        if not self._schema().series:
            raise InputError("time_importances is for models of series; see importances()")
        check_choice("channel", channel, [None, *(field.name for field in self.schema_.fields)])
        by_step = optional("temporal.predicate").importance_by_step
        return list(by_step(self._ensemble().credits(), check_int("steps", steps, 1), channel))

    @property
    def selected_features_(self) -> list[str]:
        """The columns or channels that the model reads."""
        return [f.name for f in self._schema().fields if f.name in self._ensemble().features]

    @property
    def n_leaves_(self) -> int:
        """The number of leaves or rules, over all members."""
        return sum(member.n_leaves for member in self._ensemble().members)

    def _repr_svg_(self) -> str | None:
        """The picture that Jupyter shows."""
        return optional("render.draw").draw(self, format="svg") if self.ensemble_ else None

    def _learner(self, data: Data, target: Target) -> Learner:
        """Check the parameters, and prepare to learn members from this data."""
        raise NotImplementedError

    def _fit(self, data: Data, target: Target, executor: Any) -> None:
        member = self._learner(data, target)(target.rows(), stream(self._seed()))
        self.ensemble_ = TreeEnsemble(self.schema_, self._classes, [member])

    def _predictor(self) -> Predictor:
        return self._ensemble()

    def _scores(self, data: Data) -> list[list[float]]:
        return self._predictor().scores(data)

    def _predict(self, data: Data) -> list[Any]:
        return self._predictor().predict(data)

    def _describe(self) -> str:
        return str(self._predictor())

    def _state(self) -> dict[str, Any]:
        state = self._predictor().state()
        return {**state, "imported": True} if self.imported_ else state

    def _restore(self, state: dict[str, Any], plugins: Sequence[Any]) -> None:
        load = optional("io.model_file").load_ensemble
        self.ensemble_ = load(state, self.schema_, self._classes, plugins)
        self.imported_ = state.get("imported") is True


def depth_limit(max_depth: int | None) -> float:
    return math.inf if max_depth is None else check_int("max_depth", max_depth)


def leaf_limit(max_leaves: int | None) -> float:
    return math.inf if max_leaves is None else check_int("max_leaves", max_leaves, 1)


def pruned(
    grower: TreeLearner,
    n_features: int,
    prune: bool,
    ccp_alpha: float | None = None,
    max_leaves: int | None = None,
) -> TreeLearner:
    """The grower, with the pruning that the parameters of these names ask for."""
    most = leaf_limit(max_leaves)
    if ccp_alpha is None and check_bool("prune", prune):
        return Pruned(grower, partial(prune_by_evidence, n_features=n_features, max_leaves=most))
    if ccp_alpha is None and max_leaves is None:
        return grower
    alpha = 0.0 if ccp_alpha is None else check_float("ccp_alpha", ccp_alpha, 0)
    return Pruned(grower, partial(prune_by_cost, alpha=alpha, max_leaves=most))
