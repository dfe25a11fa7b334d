"""Single binary trees on tables."""

from __future__ import annotations

from functools import partial
from typing import Any

from ..core.checks import real
from ..data.series import Data
from ..tree.blend import Blend
from ..tree.grow import Learner
from ..tree.pruning import Pruned, prune_by_cost, prune_pessimistically
from ..tree.target import Target
from .base import Classifier, Regressor
from .table_trees import TableTrees


class TreeClassifier(TableTrees, Classifier):
    """A binary tree with thresholds on numbers and subsets of categories, pruned by default."""

    prune: bool
    ccp_alpha: float | None

    def __init__(
        self,
        *,
        criterion: str = "gini",
        max_depth: int | None = None,
        min_samples_split: int = 2,
        min_samples_leaf: int = 1,
        max_features: int | float | str | None = None,
        max_bins: int | None = None,
        bin_factor: float = 2.0,
        extreme: bool = False,
        penalty: float = 0.0,
        prune: bool = True,
        ccp_alpha: float | None = None,
        class_weight: Any = None,
        categorical: Any = None,
        random_state: int = 0,
    ) -> None:
        self._keep(locals())

    def _learner(self, data: Data, target: Target) -> Learner:
        grower = self._grower(data, target)
        if self.ccp_alpha is not None:
            return Pruned(
                grower, partial(prune_by_cost, alpha=real("ccp_alpha", self.ccp_alpha, 0))
            )
        return Pruned(grower, prune_pessimistically) if self.prune else grower


class TreeRegressor(TableTrees, Regressor):
    """A regression tree."""

    regularization: Any
    max_height: int

    def __init__(
        self,
        *,
        regularization: float | str = 0.0,
        max_height: int = 1000,
        max_depth: int | None = None,
        min_samples_split: int = 2,
        min_samples_leaf: int = 1,
        max_features: int | float | str | None = None,
        max_bins: int | None = None,
        bin_factor: float = 2.0,
        extreme: bool = False,
        penalty: float = 0.0,
        prune: bool = True,
        ccp_alpha: float | None = None,
        categorical: Any = None,
        random_state: int = 0,
    ) -> None:
        self._keep(locals())

    def _learner(self, data: Data, target: Target) -> Learner:
        return self._grower(data, target)

    def _fit(self, data: Data, target: Target, executor: Any) -> None:
        super()._fit(data, target, executor)
        if self.regularization:
            self.committee_.blend = Blend(self.regularization, self.max_height)
