"""What every model made of trees or rules can do, on tables and on series."""

from __future__ import annotations

import math
from collections.abc import Sequence
from typing import Any

from ..core.checks import whole
from ..core.errors import InputError
from ..core.seeds import stream
from ..data.series import Data
from ..explain.importances import Importances, importances
from ..tree.committee import Committee
from ..tree.grow import Learner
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

    def node_members(self, X: Any) -> dict[int, list[int]]:
        """The positions in X of the cases that reach each node or rule, by its printed number."""
        member, *others = self._committee().members
        if others:
            raise InputError("node_members needs one tree or rule set, not an ensemble")
        reached: dict[int, list[int]] = {n + 1: [] for n in range(len(member.summaries))}
        for case, outcome in enumerate(self.committee_.routes(self._conform(X))[0]):
            for node in member.lineage(outcome) if isinstance(member, Tree) else [outcome]:
                reached[node + 1].append(case)
        return reached

    def importances(self, kind: str = "gain") -> Importances:
        """Each feature's share of the impurity removed ("gain") or of the rows split ("rows")."""
        return importances(self._committee(), kind)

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
        from ..render.diagram import diagram_of
        from ..render.tree_svg import tree_svg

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

        return {
            **committee_state(self.committee_),
            **({"imported": True} if self.imported_ else {}),
        }

    def _restore(self, state: dict[str, Any], plugins: Sequence[Any]) -> None:
        from ..tree.storage import load_committee

        self.committee_ = load_committee(state, self.schema_, self._classes, plugins)
        self.imported_ = state.get("imported") is True

    def _committee(self) -> Committee:
        self._schema()
        return self.committee_


def depth_limit(max_depth: int | None) -> float:
    return math.inf if max_depth is None else whole("max_depth", max_depth)
