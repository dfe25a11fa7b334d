"""Generated series for the benchmarks and tests."""

from __future__ import annotations

import math
import random
from array import array
from pathlib import Path

import minitrees as mt
from minitrees.data.columns import NumericColumn


def planted(
    count: int, seed: int, channels: int = 3, length: int = 100, flipped: float = 0.0
) -> tuple[mt.SeriesSet, list[bool]]:
    """Noise in which a spike in `a` is, or is not, followed within 5 steps by a dip in `b`.

    Every series has one spike and one dip, at random times, so only their timing tells. Lengths
    vary by 40% either way, and a share of the labels is `flipped`.
    """
    rng = random.Random(seed)
    names = ["a", "b", *(f"noise{number}" for number in range(channels - 2))]
    values = {name: array("d") for name in names}
    starts, labels = [0], []
    for _ in range(count):
        steps, follows = rng.randint(length * 3 // 5, length * 7 // 5), rng.random() < 0.5
        for column in values.values():
            column.extend([rng.gauss(0, 1) for _ in range(steps)])
        spike = rng.randrange(steps - 5)
        dip = rng.choice([step for step in range(steps) if (1 <= step - spike <= 5) == follows])
        values["a"][starts[-1] + spike] = rng.uniform(4, 6)
        values["b"][starts[-1] + dip] = -rng.uniform(4, 6)
        starts.append(starts[-1] + steps)
        labels.append(follows != (rng.random() < flipped))
    columns = [NumericColumn(name, values[name]) for name in names]
    return mt.SeriesSet.of(mt.Table.of(columns), starts), labels


def read_auslan(data: Path) -> tuple[mt.SeriesSet, list[str]]:
    return mt.read_series(
        data / "series" / "auslan.csv", id="recording", time="step", target="word"
    )


def waves(
    count: int, length: int, channels: int, classes: int = 4, seed: int = 0
) -> tuple[mt.SeriesSet, list[int]]:
    """Noisy sine waves, whose size and frequency depend on the class, with some overlap."""
    rng, labels = random.Random(seed), [row % classes for row in range(count)]
    columns = [NumericColumn(f"x{number}", array("d")) for number in range(channels)]
    for label in labels:
        for number, column in enumerate(columns):
            shape = random.Random(f"{label}/{number % 4}")
            size = shape.uniform(1, 3) * rng.gauss(1, 0.15)
            speed = shape.uniform(2, 20) * rng.gauss(1, 0.15) / length
            column.values.extend([size * math.sin(speed * t) + rng.random() for t in range(length)])
    return mt.SeriesSet.of(mt.Table.of(columns), range(0, count * length + 1, length)), labels
