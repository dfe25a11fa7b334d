"""What every model made of trees or rules can do, on tables and on series."""

from __future__ import annotations

import math
from collections.abc import Sequence
from functools import partial
from typing import Any

from ..core.checks import check_bool, check_choice, check_float, check_int
from ..core.errors import InputError
from ..core.seeds import stream
from ..data.series import Data
from ..tree.ensemble import TreeEnsemble
from ..tree.grow import Learner, TreeLearner
from ..tree.importances import Importances, credits, importances
from ..tree.pruning import Pruned, prune_by_cost, prune_by_errors
from ..tree.rules import Rules
from ..tree.target import Target
from ..tree.tree import Tree
from .base import Model


class TreeModel(Model):
    """A subclass writes `_learner`. Bagging, forests and rule sets reuse it."""

    ensemble_: TreeEnsemble
    imported_ = False  # from scikit-learn, so that a refitted clone would be another kind of model

    def predict_one(self, case: Any) -> Any:
        ensemble = vars(self).get("ensemble_") or self._ensemble()
        return super().predict_one(case) if ensemble.schema.series else ensemble.predict_row(case)

    def rules(self) -> Rules:
        """One rule per leaf, or a rule set's rules in order. Print it, or read each `Rule`."""
        return self._ensemble().rules()

    def explain(self, case: Any) -> Any:
        """Why one row or series gets its prediction. Print the result, or read its parts."""
        from ..explain.case import explain

        return explain(self._ensemble(), self._conform_one(case))

    def node_members(self, X: Any, tree: int | None = None) -> dict[int, list[int]]:
        """The positions in X of the cases that reach each node or rule, by its printed number.

        `tree` picks a member of an ensemble, counting from 1.
        """
        ensemble = self._ensemble()
        if tree is None and len(ensemble.members) > 1:
            raise InputError("node_members needs one tree or rule set; pick one with tree=1")
        number = 0 if tree is None else check_int("tree", tree, 1, len(ensemble.members)) - 1
        member = ensemble.members[number]
        reached: dict[int, list[int]] = {n + 1: [] for n in range(len(member.stats))}
        for case, outcome in enumerate(ensemble.alone(number).routes(self._conform(X))[0]):
            for node in member.lineage(outcome) if isinstance(member, Tree) else [outcome]:
                reached[node + 1].append(case)
        return reached

    def importances(self, kind: str = "gain") -> Importances:
        """Each feature's share of the impurity removed ("gain") or of the rows split ("rows")."""
        return importances(self._ensemble(), kind)

    def time_importances(self, steps: int, channel: str | None = None) -> list[float]:
        """For series, the share of the gain earned at each step, by one channel or by all."""
        from ..temporal.splitter.predicate import importance_by_step

        if not self._schema().series:
            raise InputError("time_importances is for models of series; see importances()")
        check_choice("channel", channel, [None, *(field.name for field in self.schema_.fields)])
        return importance_by_step(credits(self._ensemble()), check_int("steps", steps, 1), channel)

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
        from ..render.trees.diagram import diagram_of
        from ..render.trees.picture import tree_svg

        ensemble = vars(self).get("ensemble_")
        return ensemble and tree_svg(diagram_of(ensemble, 0, None)).rstrip("\n")

    def _learner(self, data: Data, target: Target) -> Learner:
        """Check the parameters, and prepare to learn members from this data."""
        raise NotImplementedError

    def _fit(self, data: Data, target: Target, executor: Any) -> None:
        member = self._learner(data, target)(target.rows(), stream(self._seed()))
        self.ensemble_ = TreeEnsemble(self.schema_, self._classes, [member])

    def _scores(self, data: Data) -> list[list[float]]:
        return self.ensemble_.scores(data)

    def _predict(self, data: Data) -> list[Any]:
        return self.ensemble_.predict(data)

    def _describe(self) -> str:
        from ..tree.text import describe

        return describe(self.ensemble_)

    def _state(self) -> dict[str, Any]:
        from ..io.storage import ensemble_state

        state = ensemble_state(self.ensemble_)
        return {**state, "imported": True} if self.imported_ else state

    def _restore(self, state: dict[str, Any], plugins: Sequence[Any]) -> None:
        from ..io.storage import load_ensemble

        self.ensemble_ = load_ensemble(state, self.schema_, self._classes, plugins)
        self.imported_ = state.get("imported") is True

    def _ensemble(self) -> TreeEnsemble:
        self._schema()
        return self.ensemble_


def depth_limit(max_depth: int | None) -> float:
    return math.inf if max_depth is None else check_int("max_depth", max_depth)


def pruned(grower: TreeLearner, prune: bool, ccp_alpha: float | None = None) -> TreeLearner:
    """The grower, with the pruning that the parameters of these names ask for."""
    if ccp_alpha is not None:
        return Pruned(grower, partial(prune_by_cost, alpha=check_float("ccp_alpha", ccp_alpha, 0)))
    return Pruned(grower, prune_by_errors) if check_bool("prune", prune) else grower
