"""The training table, prepared once and shared by all the trees that are grown from it."""

from __future__ import annotations

import math
from collections.abc import Iterable
from functools import cached_property
from typing import Any, NamedTuple

from ...data.columns import NumericColumn
from ...data.table import Table
from ..target import NodeStats, Target
from .coding import MOST_BINS, Categories, Coded, Numbers
from .judges import Terms

_LARGEST_CACHED_NODE = 200
_MOST_LISTED_VALUES = 1_000_000


class Settings(NamedTuple):
    """How a table's tree is grown. The estimators' parameters of the same names explain them."""

    criterion: str = "gini"  # or "entropy", "gain_ratio", "variance"
    multiway: bool = False  # a branch for each category, as in ID3, instead of two subsets
    max_depth: float = math.inf
    min_samples_split: int = 2
    min_samples_leaf: int = 1
    max_features: int | None = None
    max_bins: int | None = None
    bin_factor: float = 0.0
    extreme: bool = False
    penalty: float = 0.0
    default: int | None = None  # the class of a case that no multiway branch covers


class Sheet:
    """The coded columns, the target, and what follows from the settings."""

    def __init__(self, table: Table, target: Target, settings: Settings) -> None:
        self.settings = settings
        self.targets, self.classes, self.weights = target
        listed = len(table) * len(table.columns) <= _MOST_LISTED_VALUES
        self.columns: list[Coded] = [
            Numbers(index, column, listed)
            if isinstance(column, NumericColumn)
            else Categories(index, column)
            for index, column in enumerate(table.columns)
        ]
        self.by_sums = self.classes is None or len(self.classes) == 2
        self.by_counts = self.classes is not None and not self.weights
        self.by_entropy = settings.criterion in ("entropy", "gain_ratio")
        # Children take over their parent's sorted rows if they will read most of the columns.
        self.inherits = 2 * (settings.max_features or math.inf) >= len(self.columns)
        self.exact_below = (
            settings.bin_factor * settings.max_bins if settings.max_bins else math.inf
        )
        self.sweep_below = self._sweep_limit()
        self.bisect_from = self.sweep_below if self.by_counts and self.by_sums else math.inf
        self.summaries: dict[tuple[int, ...], NodeStats] = {}
        self._scales: dict[int, list[float]] = {}
        coding = len(table) >= min(self.sweep_below, self.exact_below) and not settings.extreme
        for column in self.columns:
            if coding and isinstance(column, Numbers):
                column.encode(settings.max_bins or MOST_BINS)

    def _sweep_limit(self) -> float:
        """The node size, found by timing, below which sorted rows beat counted codes."""
        if not self.by_counts:
            return 2000 if self.settings.max_bins else math.inf
        return 40 if self.by_entropy else 250 if self.inherits else 80

    @cached_property
    def packed(self) -> list[bytes]:
        """Each row's codes as bytes. Joined, they give any column of a node by one slice."""
        width = len(self.columns)
        everything = bytearray(width * len(self.targets))
        for column in self.columns:
            if column.codes and isinstance(column.codes, bytes):
                everything[column.index :: width] = column.codes
        frozen = bytes(everything)
        return [frozen[start : start + width] for start in range(0, len(frozen), width)]

    @cached_property
    def terms(self) -> Any:
        """The terms of the impurity; looked up in a list when weights are plain counts."""
        terms = Terms(self.settings.criterion)
        return terms if self.weights else [terms[n] for n in range(len(self.targets) + 1)]

    def even_scales(self, size: int) -> list[float]:
        """`scales` for rows of equal weight."""
        scales = self._scales.get(size)
        if scales is None:
            scales = self.scales(range(size), size, size)
            if size <= _LARGEST_CACHED_NODE:
                self._scales[size] = scales
        return scales

    def scales(self, lefts: Iterable[float], weight: float, size: int) -> list[float]:
        """For the cut before each row, what turns a squared excess into a gain.

        A cut that would leave too few rows gets NaN, which beats no bar.
        """
        factor = 2.0 * weight if self.classes and self.by_sums else weight
        scales = [factor / ((left * (weight - left)) or math.nan) for left in lefts]
        fewest = self.settings.min_samples_leaf
        scales[:fewest] = [math.nan] * fewest
        return scales[: size - fewest + 1]
