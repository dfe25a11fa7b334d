"""The parameters that single trees and forests on tables share, and their checks."""

from __future__ import annotations

import math
from typing import Any

from ..core.checks import check_bool, check_choice, check_float, check_int
from ..core.parts import has, lacking
from ..data.series import Data
from ..data.table import Table
from ..tree.binning import MOST_BINS
from ..tree.criteria import VARIANCE, ShareFunction, as_criterion
from ..tree.splitter import Settings, TableLearner
from ..tree.target import Target
from .tree_model import TreeModel, depth_limit


class TableTrees(TreeModel):
    """Binary trees on a table. docs/tables.md explains each parameter."""

    criterion: str | ShareFunction
    max_depth: int | None
    min_samples_split: int
    min_samples_leaf: int
    max_features: Any
    max_bins: int | None
    bin_factor: float
    extreme: bool
    penalty: float

    def _grower(self, table: Data, target: Target, subsets_pay: bool = False) -> TableLearner:
        assert isinstance(table, Table)
        criterion = VARIANCE if target.classes is None else as_criterion(self.criterion)
        max_bins = self.max_bins
        settings = Settings(
            criterion=criterion,
            max_depth=depth_limit(self.max_depth),
            min_samples_split=check_int("min_samples_split", self.min_samples_split, 2),
            min_samples_leaf=check_int("min_samples_leaf", self.min_samples_leaf, 1),
            max_bins=None if max_bins is None else check_int("max_bins", max_bins, 2, MOST_BINS),
            bin_factor=check_float("bin_factor", self.bin_factor, 0),
            subsets_pay=subsets_pay,
        )
        if (self.max_features, self.extreme, self.penalty) != (None, False, 0):
            if not has("extras"):
                raise lacking("extras", "max_features, extreme or penalty")
            settings = settings._replace(
                max_features=features_per_split(self.max_features, len(table.columns)),
                extreme=check_bool("extreme", self.extreme),
                penalty=check_float("penalty", self.penalty, 0, 1),
            )
        return TableLearner(table, target, settings)


def features_per_split(max_features: Any, features: int) -> int | None:
    """A count, a share, "sqrt", "log2" or "third" as a count; None for all, in order."""
    if max_features is None:
        return None
    if isinstance(max_features, str):
        named = {"sqrt": math.sqrt(features), "log2": math.log2(features), "third": features / 3}
        return max(1, int(named[check_choice("max_features", max_features, list(named))]))
    if isinstance(max_features, float):
        return max(1, int(check_float("max_features", max_features, 0, 1, "(]") * features))
    return check_int("max_features", max_features, 1, features)
