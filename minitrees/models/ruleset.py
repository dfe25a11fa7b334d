"""An ordered list of rules, for tables and for series."""

from __future__ import annotations

import math
from typing import Any

from ..core.checks import check_choice, check_float, check_int
from ..core.errors import InputError
from ..core.parts import has, lacking, optional
from ..data.convert import as_data
from ..data.series import Data, SeriesSet
from ..data.table import Table
from ..tree.binning import MOST_BINS
from ..tree.grow import Learner
from ..tree.id3 import ID3
from ..tree.rule_learner import RuleLearner
from ..tree.splitter import Settings, TableLearner
from ..tree.target import Target
from .base import Classifier
from .tree_model import TreeModel


class RulesetClassifier(TreeModel, Classifier):
    """Rules read off trees and pruned on rows that the trees did not see. The first to fire wins.

    The method is that of C4.5rules (Quinlan, 1993); see tree/rule_learner.py.

    estimator: The tree classifier to take rules from, or None for the usual one.
    method: "plain" grows ID3 on two thirds of the rows, and prunes conditions and rules on the
        rest, by errors. "pooled" takes rules from a tree for each third, and keeps those that
        sharpen the probabilities, so it finds the risk of a rare class.
    min_gain: What a rule must gain: a multiple of the usual price in bits or, for "plain", a
        number of extra cases right. Raise it for fewer rules.
    max_rules: The most rules, counting the default at the end, or None for no limit.

    >>> model = mt.RulesetClassifier().fit({"x": range(30)}, ["low"] * 10 + ["high"] * 20)
    >>> model.predict({"x": [3, 27]})
    ['low', 'high']
    """

    estimator: Any
    method: str
    min_gain: float | None
    max_rules: int | None

    def __init__(
        self,
        *,
        estimator: TreeModel | None = None,
        method: str = "pooled",
        min_gain: float | None = None,
        max_rules: int | None = None,
        positive: Any = None,
        threshold: float | None = None,
        class_weight: Any = None,
        categorical: Any = None,
        random_state: int = 0,
    ) -> None:
        self._keep(locals())

    def _read(self, X: Any) -> Data:
        return read_for(self.estimator, X, self.categorical)

    def _learner(self, data: Data, target: Target) -> Learner:
        pooled = check_choice("method", self.method, ["pooled", "plain"]) == "pooled"
        if self.method == "plain" and not has("id3"):
            raise lacking("id3", "the plain method")
        if self.estimator is not None and not has("extras"):
            raise lacking("extras", "an estimator of your own")
        if self.min_gain is not None:
            min_gain = check_float("min_gain", self.min_gain, 0)
        else:  # a small table cannot spare a row for each rule
            min_gain = min(1.0, len(data) / 100) if pooled else 0.0
        most = math.inf if self.max_rules is None else check_int("max_rules", self.max_rules, 1) - 1
        grower = self._grower(data, target.without_class_weights() if pooled else target)
        return RuleLearner(data, target, grower, pooled, min_gain, most)

    def _grower(self, data: Data, target: Target) -> Learner:
        tree = self.estimator
        if tree is None:
            if not isinstance(data, SeriesSet):
                return self._table_grower(data, target)
            tree = optional("temporal.estimators").GrammarTreeClassifier()
        if not learns_one_member(tree):
            raise InputError(f"estimator must be a single tree classifier, not {tree!r}")
        return tree._learner(data, target)  # type: ignore[no-any-return]

    def _table_grower(self, table: Table, target: Target) -> Learner:
        if has("id3") and self.method == "plain":
            return ID3(table, target)
        # A split of a handful of rows gives rules that would only be dropped again.
        fewest = min(12, max(2, math.isqrt(len(table)) // 4))
        # On noise, deep trees and the exact best cut of many thousand rows take long to find.
        settings = Settings(
            max_depth=10 + len(target.classes or ()),
            min_samples_split=fewest,
            max_bins=MOST_BINS,
            bin_factor=32,
            subsets_pay=True,
        )
        return TableLearner(table, target, settings)


def learns_one_member(model: Any) -> bool:
    """Whether this is a classifier that fits one tree or one list of rules."""
    return isinstance(model, TreeModel) and isinstance(model, Classifier) and model._single


def read_for(estimator: Any, X: Any, categorical: Any) -> Data:
    """Training data as an inner estimator would read it or, without one, by its shape."""
    if not isinstance(estimator, Classifier):
        data = as_data(X, categorical)
        if not data.schema.series:
            return data
        tree: Classifier = optional("temporal.estimators").GrammarTreeClassifier()
        return tree._read(data)
    return estimator._read(X if categorical is None else as_data(X, categorical))
