"""Single binary trees on tables."""

from __future__ import annotations

from typing import Any

from ..core.checks import check_bool, check_float, check_int
from ..core.parts import has, lacking
from ..core.seeds import stream
from ..data.series import Data
from ..tree.criteria import ShareFunction
from ..tree.ensemble import TreeEnsemble
from ..tree.grow import Learner
from ..tree.pruning import prune_by_cost
from ..tree.regularized import RegularizedTree
from ..tree.target import Target
from ..tree.tuning import Folds
from .base import Classifier, Regressor
from .table_trees import TableTrees
from .tree_model import leaf_limit, pruned


class TreeClassifier(TableTrees, Classifier):
    """A binary tree with thresholds on numbers and subsets of categories, pruned by default.

    Each node takes the test that lowers the impurity most, as in CART (Breiman et al., 1984).
    Missing values go to the side that gains most. Pruning keeps the splits that sharpen the
    probabilities, even if no label changes; see tree/pruning.py.

    >>> late = [day % 4 == 0 for day in range(100)] + [False] * 300
    >>> print(mt.TreeClassifier().fit({"weight": range(400)}, late))
    [1] all  (400 cases)
    |-- [2] weight <= 96.5 => False  (True: 25 of 97, risk 0.24)
    `-- [3] weight > 96.5 => False  (True: 0 of 303, risk 0.0037)
    Risk is the probability of True, smoothed where cases are few.
    """

    prune: bool
    ccp_alpha: float | None
    max_leaves: int | None

    def __init__(
        self,
        *,
        criterion: str | ShareFunction = "gini",
        max_leaves: int | None = None,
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
        positive: Any = None,
        threshold: float | None = None,
        class_weight: Any = None,
        categorical: Any = None,
        random_state: int = 0,
    ) -> None:
        self._keep(locals())

    def _learner(self, data: Data, target: Target) -> Learner:
        grower = self._grower(data, target, subsets_pay=self.prune and self.ccp_alpha is None)
        return pruned(grower, len(data.names), self.prune, self.ccp_alpha, self.max_leaves)


class TreeRegressor(TableTrees, Regressor):
    """A regression tree, pruned by cost and complexity, with the cost set by cross-validation.

    regularization: With r above 0 the tree is left whole instead, and each prediction is blended
        with those of nearby leaves: the leaf across the branch j levels up has weight r^j. "auto"
        chooses r by cross-validation, and `regularization_` is the result.
    max_height: The most levels up that the blend reaches.

    >>> mt.TreeRegressor().fit({"x": [1, 2, 8, 9]}, [10, 10, 30, 30]).predict({"x": [0, 7]})
    [10.0, 30.0]
    """

    prune: bool
    ccp_alpha: float | None
    max_leaves: int | None
    regularization: Any
    max_height: int

    def __init__(
        self,
        *,
        regularization: float | str = 0.0,
        max_height: int = 1000,
        max_leaves: int | None = None,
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

    @property
    def regularization_(self) -> float:
        """The regularization in use: the one given, or the one that "auto" chose."""
        return getattr(self._ensemble(), "regularization", 0.0)

    def _fit(self, data: Data, target: Target, executor: Any) -> None:
        alpha = None if self.ccp_alpha is None else check_float("ccp_alpha", self.ccp_alpha, 0)
        max_height = check_int("max_height", self.max_height)
        max_leaves = leaf_limit(self.max_leaves)
        prune = check_bool("prune", self.prune) and alpha is None
        grower = self._grower(data, target, subsets_pay=prune and not self.regularization)
        folds = Folds(data, target, grower.afresh, stream(self._seed(), "folds"))
        if self.regularization != 0 and not has("extras"):
            raise lacking("extras", "regularization")
        regularization = self._regularization(folds, max_height)
        tree = grower.afresh(target.rows(), stream(self._seed()))
        if prune and not regularization:
            alpha = folds.best_alpha(tree)
        if alpha is not None or self.max_leaves:
            tree = prune_by_cost(tree, alpha or 0.0, max_leaves)
        if regularization:
            self.ensemble_ = RegularizedTree(self.schema_, tree, regularization, max_height)
        else:
            self.ensemble_ = TreeEnsemble(self.schema_, None, [tree])

    def _regularization(self, folds: Folds, max_height: int) -> float:
        if self.regularization == "auto":
            return folds.best_regularization(max_height)
        return check_float("regularization", self.regularization, 0, 1)
