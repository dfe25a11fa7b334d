"""Bagging: learn each member of an ensemble from its own bootstrap sample (Breiman, 1996).

A tree changes much when its cases change a little. Trees from different samples err in different
places, so their mean errs less. A random forest is a bag of trees that also draw their features.

>>> bootstrap(range(6), Random(1))
[0, 5, 4, 1, 2, 2]
"""

from __future__ import annotations

from collections.abc import Callable, Sequence
from functools import partial
from random import Random
from typing import Any, TypeVar

from ..core.events import emit, muted, wanted
from ..core.parallel import run_jobs
from ..core.seeds import stream
from ..data.series import Data
from .ensemble import TreeEnsemble

T = TypeVar("T")


def bootstrap(rows: Sequence[int], rng: Random) -> list[int]:
    """As many rows again, drawn with replacement. About 37% are left out of the bag."""
    return rng.choices(rows, k=len(rows))


def bag(
    learn: Callable[[Sequence[int], Random], T],
    rows: Sequence[int],
    n_members: int,
    seed: int,
    resample: bool = True,
    n_jobs: int | None = 1,
    executor: Any = None,
) -> list[T]:
    """Call `learn` on a bootstrap sample of the rows for each member, and return what it learns.

    A member draws from a generator of its own, made from the seed and its number. So the number of
    workers changes nothing. The members' answers are averaged by `TreeEnsemble` (ensemble.py).
    """
    learn_member = partial(_learn_member, learn, rows, seed, resample)
    return run_jobs(learn_member, range(n_members), "growing the members", n_jobs, executor)


def _learn_member(
    learn: Callable[[Sequence[int], Random], T],
    rows: Sequence[int],
    seed: int,
    resample: bool,
    number: int,
) -> T:
    rng = stream(seed, number)
    sample = bootstrap(rows, rng) if resample else rows
    if wanted("trace"):
        drawn = len(set(sample))
        text = f"member {number + 1} draws {drawn:,} of the {len(rows):,} cases"
        emit("trace", text, member=number + 1, drawn=drawn)
    with muted("note"):
        return learn(sample, rng)


def out_of_bag_scores(
    ensemble: TreeEnsemble, data: Data, rows: Sequence[int], seed: int
) -> dict[int, list[float]]:
    """Each row's scores from just the members that never saw it, if there are any.

    The samples are not kept: the same seed and number draw the same sample again.
    """
    totals = {row: list(ensemble.base) for row in rows}
    voters = dict.fromkeys(rows, 0)
    for number, member in enumerate(ensemble.members):
        unseen = sorted(totals.keys() - bootstrap(rows, stream(seed, number)))
        (leaves,) = ensemble.alone(number).routes(data.take(unseen))  # the leaf of each row
        for row, leaf in zip(unseen, leaves):
            totals[row] = [total + value for total, value in zip(totals[row], member.values[leaf])]
            voters[row] += 1
    return {row: ensemble.link.apply(totals[row], voters[row]) for row in rows if voters[row]}
