"""Monitoring row by row, against Reelay, whose monitors are written in C++."""

from __future__ import annotations

import random
from collections import deque
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import minitrees as mt

from .harness import Row, peer, process, seconds

FORMULA = "a > 0.9 -> (once[0:{0}](b < 0.2) and historically[0:{0}](a < 2))"
PATTERN = "{{a > 0.9}} -> (once[0:{0}]{{b < 0.2}} and historically[0:{0}]{{a < 2}})"
SUMMARIES = "mean[-{0},0](a) > 0.5 and range[-{0},0](b) > 0.9"
LONG_RUN = """
import random, minitrees as mt
monitor, draw = mt.Monitor({formula!r}), random.random
for _ in range({rows}): monitor.update({{"a": draw(), "b": draw()}})
"""


def run(data: Path | None) -> Iterator[Row]:
    draw, reelay = random.Random(0).random, peer("reelay")
    rows = [{"a": draw(), "b": draw()} for _ in range(50_000)]

    def per_row(monitor: Any) -> float:
        return seconds(lambda: deque(map(monitor.update, rows), 0), repeats=5) / len(rows)

    for width in 10, 10_000:
        ours, theirs, result = mt.Monitor(FORMULA.format(width)), None, ""
        if reelay:
            other = reelay.discrete_timed_monitor(pattern=PATTERN.format(width), condense=False)
            same = sum(ours.update(row) == other.update(row)["value"] for row in rows)
            theirs, result = per_row(other), f"{same:,} of {len(rows):,} answers agree"
        job = f"Monitor.update, window {width:,}"
        yield Row(job, per_row(ours), "Reelay" if reelay else "", theirs, result=result)
    for width in 10, 10_000:
        monitor = mt.Monitor(SUMMARIES.format(width))
        yield Row(f"An exact mean and a range, window {width:,}", per_row(monitor))
    formula = FORMULA.format(1000) + " and range[-1000,0](b) > 0"
    for count in 10_000, 10_000_000:
        cpu, peak = process("-c", LONG_RUN.format(formula=formula, rows=count), repeats=1)
        yield Row(f"A whole process that monitors {count:,} rows", cpu, megabytes=peak)
