"""What every benchmark module uses.

A module has `run(data)`, a generator of `Row`s. `data` is the folder of public data sets, with
series/ and tables/ in it, or None, in which case the rows that need it are left out.
"""

from __future__ import annotations

import functools
import gc
import importlib
import os
import random
import subprocess
import sys
import time
import tracemalloc
from collections.abc import Callable
from pathlib import Path
from typing import Any, NamedTuple

ROOT = Path(__file__).parent.parent


class Row(NamedTuple):
    """One measured job. Leave out what does not apply."""

    job: str
    seconds: float | None = None
    peer: str = ""
    peer_seconds: float | None = None
    megabytes: float | None = None
    growth: float | None = None  # the time at ten times the size, over the time at this size
    result: str = ""  # accuracy, or whatever else shows that the job was done well


def seconds(work: Callable[[], object], repeats: int = 3, calls: int = 1) -> float:
    """The least CPU time of one call. Work that takes over two seconds is not repeated."""
    times = []
    for _ in range(repeats):
        gc.collect()
        start = time.process_time()
        for _ in range(calls):
            work()
        times.append(time.process_time() - start)
        if times[-1] > 2:
            break
    return min(times) / calls


def megabytes(work: Callable[[], object]) -> float:
    """The most memory that Python allocated at once during the work. Tracing is slow."""
    tracemalloc.start()
    try:
        work()
        return tracemalloc.get_traced_memory()[1] / 1e6
    finally:
        tracemalloc.stop()


def process(*arguments: object, repeats: int = 3) -> tuple[float, float]:
    """CPU seconds and peak megabytes of a whole `python ARGUMENTS...` process."""
    # A child's peak memory starts from its parent's, so a small go-between does the measuring.
    go_between = (
        "import resource, subprocess, sys;"
        "subprocess.run(sys.argv[1:], check=True, stdout=subprocess.DEVNULL);"
        "used = resource.getrusage(resource.RUSAGE_CHILDREN);"
        "print(used.ru_utime + used.ru_stime, used.ru_maxrss / 1000)"
    )
    command = [sys.executable, "-c", go_between, sys.executable, *map(str, arguments)]
    environment = {**os.environ, "PYTHONPATH": str(ROOT), "PYTHONDONTWRITEBYTECODE": ""}
    runs = []
    for _ in range(repeats):
        done = subprocess.run(command, capture_output=True, text=True, env=environment)
        if done.returncode:
            raise RuntimeError(done.stderr)
        cpu, peak = map(float, done.stdout.split())
        runs.append((cpu, peak))
        if cpu > 2:
            break
    return min(runs)


@functools.cache
def yard() -> float:
    """The CPU seconds of a fixed workload, which carries times from one machine to another."""

    def sort_and_scan() -> None:
        draw = random.Random(0).random
        numbers = [draw() for _ in range(20_000)]
        ranks_of_small = 0
        for _ in range(20):
            for rank, position in enumerate(sorted(range(20_000), key=numbers.__getitem__)):
                if numbers[position] < 0.5:
                    ranks_of_small += rank

    return seconds(sort_and_scan, repeats=7)


def peer(module: str) -> Any:
    """A peer's module, or None when it is not installed."""
    try:
        return importlib.import_module(module)
    except ImportError:
        return None


def folds(labels: list[Any], stratified: bool = True) -> list[tuple[list[int], list[int]]]:
    """Five (training, test) splits: a row's fold is its position within its class, modulo 5."""
    seen: dict[Any, int] = {}
    fold_of = []
    for label in labels:
        group = label if stratified else None
        fold_of.append(seen.get(group, 0) % 5)
        seen[group] = seen.get(group, 0) + 1
    rows = range(len(labels))
    return [
        ([row for row in rows if fold_of[row] != k], [row for row in rows if fold_of[row] == k])
        for k in range(5)
    ]
