"""What `explain` gives for a Gaussian process: 95% intervals in place of rules."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

from ..core.text import printable, rounded
from ..explain.explanation import Explanation, indented_table
from ..tree.decision import Decision
from .posterior import Bounds, Estimate


class ClassExplanation(Explanation):
    """`intervals` has a 95% interval for the probability of each class."""

    def __init__(
        self, classes: Sequence[Any], estimates: Sequence[Estimate], decision: Decision
    ) -> None:
        super().__init__(classes, [estimate.value for estimate in estimates], decision)
        self.intervals = {label: estimate.interval for label, estimate in zip(classes, estimates)}

    def __str__(self) -> str:
        rows = []
        for label, share in sorted(self.probabilities.items(), key=lambda item: -item[1]):
            low, high = (f"{end:.3f}" for end in self.intervals[label])
            rows.append([printable(label), f"{share:.3f}", f"(95% interval {low} to {high})"])
        lead = "Among cases just like this one, the share of each class is probably:"
        return "\n".join([super().__str__(), lead, *indented_table(rows)])


class NumberExplanation(Explanation):
    """`interval` is for this case's value, and `mean_interval` for the mean of all like it."""

    interval: Bounds
    mean_interval: Bounds

    def __init__(self, value: float, interval: Bounds, mean_interval: Bounds) -> None:
        super().__init__(None, [value])
        self.interval, self.mean_interval = interval, mean_interval

    def __str__(self) -> str:
        lines = [super().__str__()]
        spans = {"this case": self.interval, "the mean of cases just like it": self.mean_interval}
        for what, (low, high) in spans.items():
            lines.append(f"95% interval for {what}: {rounded(low, 6)} to {rounded(high, 6)}")
        return "\n".join(lines)
