"""The rows of a table that reach one node: summarised, counted by code, sorted and divided."""

from __future__ import annotations

import math
from collections.abc import Iterable, Sequence
from itertools import accumulate, compress, repeat
from operator import mul, sub
from typing import Any

from ...data.columns import pick
from ..criteria import class_summary
from ..target import NodeStats
from .coding import Coded, Numbers
from .judges import Cell, ClassJudge, Judge, SumJudge, entropy_gain, variance_gain
from .sheet import Sheet
from .tallies import NOT, count_each, count_ones, distinct

TINY = 8  # rows; so few are sorted afresh, since the search usually stops after a few columns


class Cases:
    """Row numbers, in order of class; `counts` says how many each class has.

    `scratch` has a slot for each row of the table. Nodes that are open together share no row,
    so one list serves a whole tree.
    """

    __slots__ = (
        "_centred",
        "_class_terms",
        "_joined",
        "counts",
        "orders",
        "rows",
        "scales",
        "scratch",
        "sheet",
        "summary",
    )
    summary: NodeStats

    def __init__(
        self, sheet: Sheet, scratch: list[Any], rows: list[int], counts: tuple[int, ...]
    ) -> None:
        self.sheet, self.scratch, self.rows, self.counts = sheet, scratch, rows, counts
        self.orders: dict[int, list[int]] = {}  # the rows sorted by a column, by its index
        self.scales: list[float] | None = None  # kept for the sweeps
        self._class_terms: tuple[list[float], float, float] | None = None
        self._joined = b""
        self._centred = False

    @classmethod
    def root(cls, sheet: Sheet, rows: Sequence[int]) -> Cases:
        scratch = [0.0] * len(sheet.targets)
        if sheet.classes is None:
            return cls(sheet, scratch, list(rows), ())
        by_class: list[list[int]] = [[] for _ in sheet.classes]
        labels = sheet.targets
        for row in rows:
            by_class[labels[row]].append(row)
        rows = [row for members in by_class for row in members]
        return cls(sheet, scratch, rows, tuple(map(len, by_class)))

    def summarise(self) -> NodeStats:
        sheet = self.sheet
        if sheet.by_counts:
            summary = sheet.summaries.get(self.counts)  # the same few counts come up all the time
            if summary is None:
                summary = class_summary(len(self.rows), self.counts, sheet.settings.criterion)
                sheet.summaries[self.counts] = summary
        elif sheet.classes:
            summary = class_summary(len(self.rows), self.class_totals(), sheet.settings.criterion)
        else:
            summary = self._centre()
        self.summary = summary
        return summary

    def class_totals(self) -> Sequence[float]:
        weights = self.sheet.weights
        if not weights:
            return self.counts
        return [math.fsum(map(weights.__getitem__, rows)) for rows in self.by_class(self.rows)]

    def class_terms(self) -> tuple[list[float], float, float]:
        """What `sweep_classes` needs of the counts, which is the same for every column."""
        if self._class_terms is None:
            size, squares = len(self.rows), sum([count * count for count in self.counts])
            self._class_terms = list(map(float, self.counts)), 2 / size, squares / size**2
        return self._class_terms

    def by_class(self, values: Any) -> list[Any]:
        """Cut a list that has one value for each row into a part for each class."""
        ends = accumulate(self.counts)
        return [values[end - count : end] for count, end in zip(self.counts, ends)]

    def judge(self) -> Judge:
        sheet, summary = self.sheet, self.summary
        if not sheet.by_sums:
            by_class = ClassJudge(summary, sheet.settings.min_samples_leaf)
            by_class.totals, by_class.terms = self.class_totals(), sheet.terms
            by_class.is_gini = not sheet.by_entropy
            return by_class
        judge = SumJudge(summary, sheet.settings.min_samples_leaf)
        if sheet.by_entropy:
            zeros, ones = self.class_totals()
            judge.gain = entropy_gain(zeros, ones, sheet.terms)
        elif sheet.classes:
            judge.gain = variance_gain(summary.weight, summary.value[1], 2.0)
        else:
            judge.gain = variance_gain(summary.weight, 0.0, 1.0)
        return judge

    def centred(self) -> list[float]:
        """Weight times (target - the node's mean), by row number."""
        if not self._centred:  # two classes; a regression's summary has done it already
            self._centred, share, weights = True, self.summary.value[1], self.sheet.weights
            scratch, labels = self.scratch, self.sheet.targets
            for row in self.rows:
                scratch[row] = (
                    (labels[row] - share) * weights[row] if weights else labels[row] - share
                )
        return self.scratch

    def _centre(self) -> NodeStats:
        rows, targets, scratch = self.rows, self.sheet.targets, self.scratch
        weights, origin = self.sheet.weights, targets[rows[0]]
        self._centred = True
        if len(rows) == 1:
            return NodeStats(1, weights[rows[0]] if weights else 1.0, (origin,), 0.0)
        # Measured from one of its own values, a target of 1e9 + 1 loses no digits.
        shifted = [targets[row] - origin for row in rows]
        squares = 0.0
        if weights:
            own = [weights[row] for row in rows]
            weight = math.fsum(own)
            mean = math.fsum(map(mul, own, shifted)) / weight
            for row, value, share in zip(rows, shifted, own):
                scratch[row] = excess = (value - mean) * share
                squares += excess * (value - mean)
        else:
            weight = float(len(rows))
            mean = math.fsum(shifted) / weight
            for row, value in zip(rows, shifted):
                scratch[row] = excess = value - mean
                squares += excess * excess
        return NodeStats(len(rows), weight, (origin + mean,), squares / weight)

    def order(self, column: Numbers) -> list[int]:
        """The rows sorted by a column, gaps last."""
        order = self.orders.get(column.index)
        if order is None:
            order = self.orders[column.index] = sorted(self.rows, key=column.keys.__getitem__)
        return order

    def codes(self, column: Coded) -> Any:
        """Each row's code in a column: bytes, unless it has over 255 categories."""
        if not isinstance(column.codes, bytes):
            return pick(column.codes, self.rows)
        if not self._joined:
            self._joined = b"".join(pick(self.sheet.packed, self.rows))
        return self._joined[column.index :: len(self.sheet.columns)]

    @property
    def is_packed(self) -> bool:
        """Whether `codes` now costs only a slice."""
        return bool(self._joined)

    def has_gaps(self, column: Numbers) -> bool:
        if not column.has_gaps:
            return False
        if column.index in self.orders:
            return column.keys[self.orders[column.index][-1]] == math.inf
        return column.gap in self.codes(column)

    def cells(self, keys: Iterable[Any], rows: Sequence[int]) -> Iterable[Cell]:
        """A cell for each of these rows."""
        sheet = self.sheet
        weights = pick(sheet.weights, rows) if sheet.weights else repeat(1)
        payloads: Iterable[Any] = pick(sheet.targets if sheet.classes else self.scratch, rows)
        if sheet.weights and sheet.classes and sheet.by_sums:
            payloads = map(mul, payloads, weights)
        return zip(keys, repeat(1), weights, payloads)

    def tally(self, codes: Any) -> list[Cell]:
        """The rows merged into a cell for each code (and class, with many), in order of code."""
        if not self.sheet.by_counts or not isinstance(codes, bytes):
            return self._tally_row_by_row(codes)
        if self.sheet.by_sums:
            present, ones = distinct(codes), codes[self.counts[0] :]
            counts = count_each(codes, present)
            return list(zip(present, counts, counts, count_each(ones, present)))
        cells: list[Cell] = []
        for label, part in enumerate(self.by_class(codes)):
            if part:
                present = distinct(part)
                counts = count_each(part, present)
                cells += zip(present, counts, counts, repeat(label))
        return sorted(cells)

    def _tally_row_by_row(self, codes: Sequence[int]) -> list[Cell]:
        sheet = self.sheet
        if sheet.classes is None:
            parts = [(0, codes, self.rows)]
        else:
            labels = range(len(self.counts))
            parts = list(zip(labels, self.by_class(codes), self.by_class(self.rows)))
        cells: list[Cell] = []
        for label, part, rows in parts:
            for code, group in _by_code(part, rows).items():
                weight = math.fsum(pick(sheet.weights, group)) if sheet.weights else len(group)
                if sheet.classes is None:
                    payload = math.fsum(pick(self.scratch, group))
                else:
                    payload = label * weight if sheet.by_sums else label
                cells.append((code, len(group), weight, payload))
        cells.sort()
        return _merged(cells) if sheet.classes and sheet.by_sums else cells

    def is_larger(self, flags: bytes) -> bool:
        """Whether the flagged rows weigh at least as much as the others."""
        weights = self.sheet.weights
        if not weights:
            return 2 * count_ones(flags) >= self.summary.weight
        return 2 * math.fsum(compress(pick(weights, self.rows), flags)) >= self.summary.weight

    def divide(self, flags: bytes) -> tuple[Cases, Cases]:
        """The rows whose flag is 1, and the others."""
        rows, sheet, scratch = self.rows, self.sheet, self.scratch
        on_left, start = [], 0
        for count in self.counts:
            on_left.append(count_ones(flags[start : start + count]))
            start += count
        on_right = tuple(map(sub, self.counts, on_left))
        left = Cases(sheet, scratch, list(compress(rows, flags)), tuple(on_left))
        right = Cases(sheet, scratch, list(compress(rows, flags.translate(NOT))), on_right)
        if self.orders and sheet.inherits and len(rows) > TINY + 1:
            self._hand_down_orders(flags, left, right)
        return left, right

    def _hand_down_orders(self, flags: bytes, left: Cases, right: Cases) -> None:
        """Dividing sorted rows keeps them sorted, at a quarter of the cost of sorting."""
        goes_left = self.scratch
        for row, flag in zip(self.rows, flags):
            goes_left[row] = flag == 1
        while self.orders:
            index, order = self.orders.popitem()
            lefts = left.orders[index] = []
            rights = right.orders[index] = []
            for row in order:
                if goes_left[row]:
                    lefts.append(row)
                else:
                    rights.append(row)

    def group(self, codes: Sequence[int]) -> dict[int, Cases]:
        """The rows of each code."""
        labels, classes = self.sheet.targets, range(len(self.counts))
        return {
            code: Cases(
                self.sheet, self.scratch, rows, tuple(map(pick(labels, rows).count, classes))
            )
            for code, rows in _by_code(codes, self.rows).items()
        }


def _by_code(codes: Sequence[int], rows: Sequence[int]) -> dict[int, list[int]]:
    """The rows that have each code, in order of code."""
    groups: dict[int, list[int]] = {code: [] for code in sorted(set(codes))}
    for code, row in zip(codes, rows):
        groups[code].append(row)
    return groups


def _merged(cells: list[Cell]) -> list[Cell]:
    """Add up neighbouring cells with the same key."""
    merged: list[Cell] = []
    for key, count, weight, total in cells:
        if merged and merged[-1][0] == key:
            _, more, more_weight, more_total = merged.pop()
            count, weight, total = count + more, weight + more_weight, total + more_total
        merged.append((key, count, weight, total))
    return merged
