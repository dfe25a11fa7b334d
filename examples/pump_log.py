"""Write the made-up logs pump.csv and pump_later.csv, which the docs learn from and follow.

A row is a minute of a pump's life. Its bearing is at risk while the mean temperature of the last
ten minutes is above 75, whatever a single noisy reading says.
"""

import random
from collections import deque
from datetime import datetime, timedelta
from pathlib import Path


def write_log(path: Path, start: datetime, minutes: int) -> None:
    rng, recent = random.Random(start.day), deque[float](maxlen=10)
    lines, load, warmth = ["time,load,temperature,bearing"], 50, 65.0
    for minute in range(minutes):
        if rng.random() < 0.05:
            load = rng.randrange(30, 100, 5)
        warmth += (45 + 0.4 * load - warmth) / 8
        recent.append(round(rng.gauss(warmth, 4), 1))
        bearing = "at risk" if sum(recent) / len(recent) > 75 else "fine"
        time = start + timedelta(minutes=minute)
        lines.append(f"{time:%Y-%m-%d %H:%M},{load},{recent[-1]},{bearing}")
    path.write_text("\n".join(lines) + "\n")


if __name__ == "__main__":
    write_log(Path("pump.csv"), datetime(2025, 3, 1), 1440)
    write_log(Path("pump_later.csv"), datetime(2025, 3, 2), 240)
