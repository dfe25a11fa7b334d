"""Random streams that depend on a seed and a position, and on nothing else."""

from __future__ import annotations

from random import Random


def stream(seed: int, *position: int | str) -> Random:
    """The generator for, say, tree 7 of seed 0.

    Text seeds go through SHA-512, so no stream of one seed is also a stream of the next.
    """
    return Random("/".join(map(str, (seed, *position))))
