"""Reading files and converting users' data, against pandas and aeon."""

from __future__ import annotations

import random
import tempfile
from collections.abc import Iterator
from datetime import datetime, timedelta
from functools import partial
from pathlib import Path

import minitrees as mt
from minitrees.data.convert import as_table
from minitrees.data.one_case import case_reader

from .harness import Row, peer, process, seconds


def write_table(path: Path, rows: int, columns: int, kind: str = "numbers") -> Path:
    draw = random.Random(0)
    make = {
        "numbers": lambda: f"{draw.gauss(0, 1):.6f}",
        "decimal commas": lambda: f"{draw.gauss(0, 1):.6f}".replace(".", ","),
        "a tenth missing": lambda: f"{draw.random():.4f}" if draw.random() > 0.1 else "",
        "mostly missing": lambda: f"{draw.random():.4f}" if draw.random() < 0.1 else "",
        "1,000 categories": lambda: f"kind {draw.randrange(1000)}",
        "quoted text": lambda: f'"kind, {draw.randrange(10)}"',
    }[kind]
    delimiter = ";" if kind == "decimal commas" else ","
    lines = [
        delimiter.join([*(make() for _ in range(columns)), draw.choice("ab")]) + "\n"
        for _ in range(min(rows, 10_000))
    ]
    with path.open("w") as file:
        file.write(delimiter.join([*(f"c{n}" for n in range(columns)), "y"]) + "\n")
        for _ in range(rows // len(lines)):
            file.writelines(lines)
    return path


def write_orders(path: Path, rows: int) -> None:
    """A narrow table in no order, whose first column is a different time stamp in every row."""
    draw, start = random.Random(0), datetime(2024, 1, 1)
    with path.open("w") as file:
        file.write("placed,due,price,items,colour,y\n")
        for _ in range(rows):
            placed = start + timedelta(seconds=draw.randrange(10**8))
            due = start.date() + timedelta(days=draw.randrange(1000))
            colour, label = draw.choice(["red", "green", "blue"]), draw.choice("ab")
            file.write(
                f"{placed},{due},{draw.random():.4f},{draw.randrange(999)},{colour},{label}\n"
            )


def write_long(path: Path, lengths: list[int], stamp=lambda run, step: step) -> Path:
    draw = random.Random(0)
    steps = [",".join(f"{draw.gauss(0, 1):.5f}" for _ in range(6)) for _ in range(997)]
    with path.open("w") as file:
        file.write("run,step,a,b,c,d,e,f,label\n")
        for run, length in enumerate(lengths):
            file.writelines(
                f"{run},{stamp(run, t)},{steps[t % 997]},{'xy'[run % 2]}\n" for t in range(length)
            )
    return path


def write_ts(path: Path, count: int) -> Path:
    draw = random.Random(0)
    line = ":".join(",".join(f"{draw.gauss(0, 1):.5f}" for _ in range(200)) for _ in range(6))
    tags = "@problemName x\n@timeStamps false\n@univariate false\n@equalLength true\n"
    path.write_text(f"{tags}@classLabel true a\n@data\n" + f"{line}:a\n" * count)
    return path


def against(job, ours, name, theirs, larger=None) -> Row:
    time = seconds(ours)
    growth = larger and seconds(larger) / time
    return Row(job, time, name if theirs else "", theirs and seconds(theirs), growth=growth)


def tables(folder: Path, data: Path | None) -> Iterator[Row]:
    pandas = peer("pandas")

    def compared(job, path, larger=None, **options):
        theirs = pandas and partial(pandas.read_csv, path, **options)
        larger = larger and partial(mt.read_table, larger)
        return against(f"read_table, {job}", partial(mt.read_table, path), "pandas", theirs, larger)

    path, large = folder / "table.csv", write_table(folder / "large.csv", 200_000, 20)
    yield compared("1,000 x 20", write_table(path, 1000, 20))
    yield compared("20,000 x 20", write_table(path, 20_000, 20), large)
    yield compared("500 x 2,000", write_table(path, 500, 2000))
    for kind in "a tenth missing", "mostly missing", "1,000 categories", "quoted text":
        yield compared(f"20,000 x 20, {kind}", write_table(path, 20_000, 20, kind))
    write_table(path, 20_000, 20, "decimal commas")
    yield compared("20,000 x 20, decimal commas", path, sep=";", decimal=",")
    write_orders(path, 40_000)
    yield compared("40,000 x 6, two of dates", path)
    dates = ["placed", "due"]
    ours, theirs = partial(mt.read_table, path, dates=dates), pandas and pandas.read_csv
    job = "read_table, the same with dates="
    yield against(job, ours, "pandas", theirs and partial(theirs, path, parse_dates=dates))
    if data:
        yield compared("adult.csv", Path(data) / "tables/adult.csv")

    write_table(large, 1_000_000, 20)
    time, peak = process("-c", f"import minitrees; minitrees.read_data({str(large)!r})", repeats=1)
    row = Row("process that reads 1,000,000 x 20", time, megabytes=peak)
    if pandas:
        time, peak = process("-c", f"import pandas; pandas.read_csv({str(large)!r})", repeats=1)
        row = row._replace(peer="pandas", peer_seconds=time, result=f"pandas: {peak:.0f} MB")
    yield row


def series(folder: Path) -> Iterator[Row]:
    pandas, aeon = peer("pandas"), peer("aeon.datasets")

    def by_pandas(path, **options):
        frame = pandas.read_csv(path, **options).sort_values(["run", "step"])
        return [steps.to_numpy() for _, steps in frame[list("abcdef")].groupby(frame["run"])]

    read = partial(mt.read_series, id="run", time="step", target="label")
    shapes = {"200 x 200 steps": [200] * 200, "one long among short": [30_000] + [10] * 1000}
    for shape, lengths in shapes.items():
        path, large = (
            write_long(folder / "a.csv", lengths),
            write_long(folder / "b.csv", lengths * 10),
        )
        theirs = pandas and partial(by_pandas, path)
        job = f"read_series, long CSV, {shape}"
        yield against(job, partial(read, path), "pandas", theirs, partial(read, large))

    start = datetime(2024, 1, 1)
    write_long(path, [200] * 200, lambda run, step: start + timedelta(hours=run, seconds=step))
    theirs = pandas and partial(by_pandas, path, parse_dates=["step"])
    yield against("read_series, long CSV, 40,000 dates", partial(read, path), "pandas", theirs)

    path, large = write_ts(folder / "a.ts", 200), write_ts(folder / "b.ts", 2000)
    theirs = aeon and partial(aeon.load_from_ts_file, str(path))
    ours, larger = partial(mt.read_series, path), partial(mt.read_series, large)
    yield against("read_series, .ts, 200 x 200 steps x 6", ours, "aeon", theirs, larger)


def conversions() -> Iterator[Row]:
    draw, numpy = random.Random(0), peer("numpy")
    rows = [[draw.random() for _ in range(20)] for _ in range(100_000)]
    theirs = numpy and partial(numpy.array, rows)
    yield against("Table from 100,000 lists of 20", partial(as_table, rows), "numpy", theirs)
    if numpy:
        array = numpy.array(rows)
        yield Row("Table from a 100,000 x 20 array", seconds(partial(as_table, array)))
    for name in "wine", "ames":
        X, _ = mt.load_dataset(name)
        read, case = case_reader(X.schema), X.row(0)
        for shape, given in ("dict", case), ("list", list(case.values())):
            yield Row(
                f"one case of {name} as a {shape}", seconds(partial(read, given), calls=20_000)
            )


def run(data: Path | None) -> Iterator[Row]:
    with tempfile.TemporaryDirectory() as folder:
        yield from tables(Path(folder), data)
        yield from series(Path(folder))
    yield from conversions()
