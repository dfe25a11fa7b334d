"""The estimator for Quinlan's ID3. The algorithm is in tree/id3.py."""

from __future__ import annotations

from typing import Any

from ..core.checks import check_int
from ..data.series import Data
from ..data.table import Table
from ..tree.criteria import ShareFunction, as_criterion
from ..tree.grow import Learner
from ..tree.id3 import ID3
from ..tree.target import Target
from .base import Classifier
from .targets import sorted_labels
from .tree_model import TreeModel, depth_limit, pruned


class ID3Classifier(TreeModel, Classifier):
    """A tree by information gain, with a branch per category and thresholds on numbers.

    default: The label of a case that no branch covers, such as one with an unseen category. With
        None, it gets the majority of the node where it stopped.
    prune: Whether to cut back the splits that tell too little, and smooth the probabilities.
    """

    criterion: str | ShareFunction
    default: Any
    max_depth: int | None
    min_samples_split: int
    prune: bool

    def __init__(
        self,
        *,
        criterion: str | ShareFunction = "entropy",
        default: Any = None,
        max_depth: int | None = None,
        min_samples_split: int = 2,
        prune: bool = False,
        positive: Any = None,
        threshold: float | None = None,
        class_weight: Any = None,
        categorical: Any = None,
        random_state: int = 0,
    ) -> None:
        self._keep(locals())

    def _target(self, y: Any, sample_weight: Any, size: int) -> Target:
        values, seen, weights = target = super()._target(y, sample_weight, size)
        if self.default is None or seen is None or self.default in seen:
            return target
        classes = sorted_labels([*seen, self.default])  # a label such as "unknown" is a class too
        added = classes.index(self.default)
        return Target([value + (value >= added) for value in values], classes, weights)

    def _learner(self, data: Data, target: Target) -> Learner:
        assert isinstance(data, Table) and target.classes
        # Inside a rule set, the default is no class unless the data has it.
        has_default = self.default in target.classes
        id3 = ID3(
            data,
            target,
            criterion=as_criterion(self.criterion),
            max_depth=depth_limit(self.max_depth),
            min_samples_split=check_int("min_samples_split", self.min_samples_split, 2),
            default=target.classes.index(self.default) if has_default else None,
        )
        return pruned(id3, len(data.columns), self.prune)
