"""Running independent jobs here, in worker processes or on any executor, with equal results."""

from __future__ import annotations

import os
from collections.abc import Callable, Sequence
from typing import Any, TypeVar

from .checks import check_int
from .compat import require
from .errors import InputError, MinitreesError, UnavailableError
from .events import emit, muted

Job = TypeVar("Job")
Result = TypeVar("Result")

_MOST_ON_WINDOWS = 61  # processes, since it can wait on no more at once


def run_jobs(
    work: Callable[[Job], Result],
    jobs: Sequence[Job],
    task: str,
    n_jobs: int | None = 1,
    executor: Any = None,
) -> list[Result]:
    """`[work(job) for job in jobs]`, in `n_jobs` batches, with progress reported as `task`.

    `work` holds the data (a `functools.partial` or a bound method), so the data is sent once
    per batch. `n_jobs=-1` means a batch per processor, as does an executor with no `n_jobs`.
    """
    if n_jobs == -1 or (executor is not None and n_jobs in (None, 1)):
        n_jobs = os.cpu_count()
    n_batches = min(check_int("n_jobs", 1 if n_jobs is None else n_jobs, 1), len(jobs))
    if executor is not None:
        return _run_on(executor, work, jobs, task, n_batches)
    if n_batches > 1:
        with _process_pool(
            min(n_batches, _MOST_ON_WINDOWS if os.name == "nt" else n_batches)
        ) as pool:
            return _run_on(pool, work, jobs, task, n_batches)
    results: list[Result] = []
    for job in jobs:
        emit("progress", task, done=len(results), total=len(jobs))
        results += _run_batch(work, [job])
    emit("progress", task, done=len(jobs), total=len(jobs))
    return results


def _process_pool(size: int) -> Any:
    import signal

    processes = require("concurrent.futures.process", "n_jobs above 1")
    quietly = signal.SIGINT, signal.SIG_DFL  # on Ctrl-C, workers end at once with no traceback
    try:
        return processes.ProcessPoolExecutor(size, initializer=signal.signal, initargs=quietly)
    except (NotImplementedError, OSError) as error:
        raise UnavailableError(f"n_jobs must be 1 where processes cannot start: {error}") from error


def _run_batch(work: Callable[[Job], Result], batch: Sequence[Job]) -> list[Result]:
    with muted("progress"):
        return [work(job) for job in batch]


def _run_on(
    executor: Any, work: Callable[[Job], Result], jobs: Sequence[Job], task: str, n_batches: int
) -> list[Result]:
    broken = require("concurrent.futures", "an executor").BrokenExecutor
    ends = [len(jobs) * batch // n_batches for batch in range(1, n_batches + 1)]
    results: list[Result] = []
    try:
        batches = [executor.submit(_run_batch, work, jobs[a:b]) for a, b in zip([0, *ends], ends)]
        for batch in batches:
            emit("progress", task, done=len(results), total=len(jobs))
            results += batch.result()
    except broken as error:
        raise MinitreesError(f"a worker died while {task}; {_why_workers_die()}") from error
    except Exception as error:
        if "pickle" not in str(error) and "local object" not in str(error):
            raise
        raise InputError(
            f"workers cannot be sent a lambda or a local function ({error}); "
            "define it at the top of a module, or use n_jobs=1"
        ) from error
    emit("progress", task, done=len(jobs), total=len(jobs))
    return results


def _why_workers_die() -> str:
    if require("multiprocessing", "workers").get_start_method() == "fork":
        return "it may have run out of memory"
    return (
        "each worker imports your script, so its work must stand under "
        "`if __name__ == '__main__':`. If it does, a worker may have run out of memory"
    )
