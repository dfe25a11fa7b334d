"""Every command as a whole process, small and large; start-up; and two processes against one."""

from __future__ import annotations

import csv
import math
import random
import tempfile
import time
from collections.abc import Iterator
from pathlib import Path

import minitrees as mt

from .harness import Row, peer, process

PEER_FIT = """
import sys, pandas
from sklearn.tree import DecisionTreeClassifier, export_text
X = pandas.read_csv(sys.argv[1])
y = X.pop("label")
X = pandas.get_dummies(X)
print(export_text(DecisionTreeClassifier().fit(X, y), feature_names=list(X)))
"""
FORMULA = "G(a > 2 -> F[0,5](b < 0))"


def write_table(path: Path, size: int) -> Path:
    """Eight numbers and two categories, with a label that is a noisy function of four of them."""
    rng = random.Random(size)
    with open(path, "w", newline="") as file:
        out = csv.writer(file)
        out.writerow([*"abcdefgh", "colour", "region", "label"])
        for _ in range(size):
            x = [round(rng.gauss(0, 1), 3) for _ in range(8)]
            colour, region = rng.choice(["red", "green", "blue"]), f"r{rng.randrange(8)}"
            score = x[0] + x[1] * x[2] + (colour == "red") + rng.gauss(0, 0.5)
            out.writerow([*x, colour, region, "yes" if score > 0.3 else "no"])
    return path


def write_series(path: Path, size: int) -> Path:
    """Series of 100 steps and three channels. Half of them have a bump somewhere."""
    rng = random.Random(size)
    with open(path, "w", newline="") as file:
        out = csv.writer(file)
        out.writerow(["run", "step", *"abc", "label"])
        for series in range(size):
            peak, height = rng.randrange(100), 3 * (series % 2)
            for step in range(100):
                a, b, c = (rng.gauss(0, 1) for _ in range(3))
                a += height * math.exp(-(((step - peak) / 4) ** 2))
                out.writerow([series, step, *(f"{v:.3f}" for v in (a, b, c)), f"c{series % 2}"])
    return path


def start_up() -> Iterator[Row]:
    bare = process("-c", "pass", repeats=9)[0]
    for job, arguments in (
        ("import minitrees", ["-c", "import minitrees"]),
        ("minitrees --help", ["-m", "minitrees", "--help"]),
        ("minitrees fit --help", ["-m", "minitrees", "fit", "--help"]),
    ):
        added = process(*arguments, repeats=9)[0] - bare
        yield Row(f"`{job}`, beyond Python's own start", max(added, 0.0))


def against_scikit_learn(table: Path) -> Iterator[Row]:
    rival = process("-c", PEER_FIT, table)[0] if peer("pandas") and peer("sklearn") else None
    name = "pandas + scikit-learn" if rival else ""
    for job, flags in ("a printed tree", ["--no-score"]), ("a printed and scored tree", []):
        took, peak = process("-m", "minitrees", "fit", table, *flags, repeats=5)
        yield Row(f"From a CSV of 1,000 rows to {job}", took, name, rival, peak)


def commands(name: str, jobs: list[str], small: Path, large: Path) -> Iterator[Row]:
    """Each job on the large file, with its time on a file a tenth of the size."""
    for job in jobs:
        measured = []
        for data in small, large:
            words = {"DATA": data, "FORMULA": FORMULA, "MODEL": data.with_suffix(".json")}
            words |= {"PAGE": data.with_suffix(".html"), "FOLDER": data.parent}
            arguments = [words.get(word, word) for word in job.split()]
            measured.append(process("-m", "minitrees", *arguments, repeats=2))
        (quick, _), (took, peak) = measured
        result = f"{quick * 1000:,.0f} ms at a tenth of the size"
        yield Row(f"`{job}`, {name}", took, megabytes=peak, growth=took / quick, result=result)


def two_processes(table: Path) -> Row:
    """By the clock, so it needs two idle cores."""
    X, y = mt.read_table(table).split_target()
    took = {}
    for n_jobs in 1, 2:
        start = time.perf_counter()
        mt.ForestClassifier(n_jobs=n_jobs).fit(X, y)
        took[n_jobs] = time.perf_counter() - start
    return Row(f"A forest on {len(y):,} rows in two processes", took[2], "one process", took[1])


def a_million_rows(path: Path) -> Row:
    rng = random.Random(0)
    with open(path, "w") as file:
        file.write(",".join(f"c{n}" for n in range(20)) + ",label\n")
        for _ in range(1_000_000):
            x = [rng.random() for _ in range(20)]
            label = "yes" if x[0] + x[1] * x[2] + rng.random() > 1.25 else "no"
            file.write(",".join(f"{value:.6f}" for value in x) + f",{label}\n")
    cpu, peak = process("-m", "minitrees", "fit", path, "--set", "max_depth=8", repeats=1)
    return Row("`fit DATA --set max_depth=8`, 1,000,000 × 20", cpu, megabytes=peak)


def run(data: Path | None) -> Iterator[Row]:
    yield from start_up()
    saved = ["predict MODEL DATA --proba", "explain MODEL DATA", "show MODEL", "export MODEL"]
    table_jobs = ["fit DATA -o MODEL", *saved, "show MODEL --format svg", "fit DATA --report PAGE"]
    table_jobs += ["fit DATA --model rules --no-score", "dpg --ds DATA --dir FOLDER"]
    table_jobs += ["predict MODEL DATA --proba --reasons 3"]
    series_jobs = ["fit DATA --id run -o MODEL", *saved[:2], "monitor FORMULA DATA --id run"]
    with tempfile.TemporaryDirectory() as folder:
        tables = [write_table(Path(folder, f"t{n}.csv"), n) for n in (1_000, 2_000, 20_000)]
        series = [write_series(Path(folder, f"s{n}.csv"), n) for n in (50, 500)]
        yield from against_scikit_learn(tables[0])
        yield from commands("20,000 rows", table_jobs, *tables[1:])
        yield from commands("500 series", series_jobs, *series)
        yield two_processes(tables[2])
        yield a_million_rows(Path(folder, "million.csv"))
