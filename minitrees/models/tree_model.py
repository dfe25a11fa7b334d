"""What every model made of trees or rules can do, on tables and on series."""

from __future__ import annotations

import math
from collections.abc import Sequence
from functools import partial
from typing import Any

from ..core.checks import flag, one_of, real, whole
from ..core.errors import InputError
from ..core.seeds import stream
from ..data.series import Data
from ..explain.importances import Importances, credits, importances
from ..tree.committee import Committee
from ..tree.grow import Learner, TreeLearner
from ..tree.pruning import Pruned, prune_by_cost, prune_by_errors
from ..tree.rules import Rules
from ..tree.target import Target
from ..tree.tree import Tree
from .base import Model


class TreeModel(Model):
    """A subclass writes `_learner`. Bagging, forests and rule sets reuse it."""

    committee_: Committee
    imported_ = False  # from scikit-learn, so that a refitted clone would be another kind of model

    def predict_one(self, case: Any) -> Any:
        committee = vars(self).get("committee_") or self._committee()
        return super().predict_one(case) if committee.schema.series else committee.predict_row(case)

    def rules(self) -> Rules:
        """One rule per leaf, or a rule set's rules in order. Print it, or read each `Rule`."""
        return self._committee().rules()

    def explain(self, case: Any) -> Any:
        """Why one row or series gets its prediction. Print the result, or read its parts."""
        from ..explain.case import explain

        return explain(self._committee(), self._conform_one(case))

    def node_members(self, X: Any, tree: int | None = None) -> dict[int, list[int]]:
        """The positions in X of the cases that reach each node or rule, by its printed number.

        `tree` picks a member of an ensemble, counting from 1.
        """
        committee = self._committee()
        if tree is None and len(committee.members) > 1:
            raise InputError("node_members needs one tree or rule set; pick one with tree=1")
        number = 0 if tree is None else whole("tree", tree, 1, len(committee.members)) - 1
        member = committee.members[number]
        reached: dict[int, list[int]] = {n + 1: [] for n in range(len(member.summaries))}
        for case, outcome in enumerate(committee.alone(number).routes(self._conform(X))[0]):
            for node in member.lineage(outcome) if isinstance(member, Tree) else [outcome]:
                reached[node + 1].append(case)
        return reached

    def importances(self, kind: str = "gain") -> Importances:
        """Each feature's share of the impurity removed ("gain") or of the rows split ("rows")."""
        return importances(self._committee(), kind)

    def time_importances(self, steps: int, channel: str | None = None) -> list[float]:
        """For series, the share of the gain earned at each step, by one channel or by all."""
        from ..tree.formulas.predicate import importance_by_step

        if not self._schema().series:
            raise InputError("time_importances is for models of series; see importances()")
        one_of("channel", channel, [None, *(field.name for field in self.schema_.fields)])
        return importance_by_step(credits(self._committee()), whole("steps", steps, 1), channel)

    @property
    def selected_features_(self) -> list[str]:
        """The columns or channels that the model reads."""
        return [f.name for f in self._schema().fields if f.name in self._committee().features]

    @property
    def n_leaves_(self) -> int:
        """The number of leaves or rules, over all members."""
        return sum(member.n_leaves for member in self._committee().members)

    def _repr_svg_(self) -> str | None:
        """The picture that Jupyter shows."""
        from ..render.trees.diagram import diagram_of
        from ..render.trees.picture import tree_svg

        committee = vars(self).get("committee_")
        return committee and tree_svg(diagram_of(committee, 0, None)).rstrip("\n")

    def _learner(self, data: Data, target: Target) -> Learner:
        """Check the parameters, and prepare to learn members from this data."""
        raise NotImplementedError

    def _fit(self, data: Data, target: Target, executor: Any) -> None:
        member = self._learner(data, target)(target.rows(), stream(self._seed()))
        self.committee_ = Committee(self.schema_, self._classes, [member])

    def _scores(self, data: Data) -> list[list[float]]:
        return self.committee_.scores(data)

    def _predict(self, data: Data) -> list[Any]:
        return self.committee_.predict(data)

    def _describe(self) -> str:
        from ..render.text import describe

        return describe(self.committee_)

    def _state(self) -> dict[str, Any]:
        from ..tree.storage import committee_state

        state = committee_state(self.committee_)
        return {**state, "imported": True} if self.imported_ else state

    def _restore(self, state: dict[str, Any], plugins: Sequence[Any]) -> None:
        from ..tree.storage import load_committee

        self.committee_ = load_committee(state, self.schema_, self._classes, plugins)
        self.imported_ = state.get("imported") is True

    def _committee(self) -> Committee:
        self._schema()
        return self.committee_


def depth_limit(max_depth: int | None) -> float:
    return math.inf if max_depth is None else whole("max_depth", max_depth)


def pruned(grower: TreeLearner, prune: bool, ccp_alpha: float | None = None) -> TreeLearner:
    """The grower, with the pruning that the parameters of these names ask for."""
    if ccp_alpha is not None:
        return Pruned(grower, partial(prune_by_cost, alpha=real("ccp_alpha", ccp_alpha, 0)))
    return Pruned(grower, prune_by_errors) if flag("prune", prune) else grower
