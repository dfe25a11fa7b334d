"""Running commands in this process, which is quick, or in their own, which is real."""

import contextlib
import csv
import io
import os
import subprocess
import sys
from pathlib import Path
from typing import NamedTuple

from minitrees.cli import main

ROOT = Path(__file__).parent.parent.parent


class Result(NamedTuple):
    status: int
    out: str
    err: str

    @property
    def rows(self):
        return list(csv.reader(io.StringIO(self.out)))


def attempt(*arguments):
    out, err = io.StringIO(), io.StringIO()
    with contextlib.redirect_stdout(out), contextlib.redirect_stderr(err):
        status = main(list(map(str, arguments)))
    return Result(status, out.getvalue(), err.getvalue())


def run(*arguments):
    result = attempt(*arguments)
    assert result.status == 0, result.err
    return result


def refusal(*arguments):
    """The one line that bad input earns."""
    result = attempt(*arguments)
    lines = [line for line in result.err.splitlines() if not line.startswith("note: ")]
    assert result.status == 2 and len(lines) == 1, result
    return lines[0]


def start(*arguments, environment=(), **options):
    variables = {**os.environ, "PYTHONPATH": str(ROOT), "PYTHONUNBUFFERED": "", **dict(environment)}
    pipes = {"stdin": subprocess.DEVNULL, "stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
    command = [sys.executable, "-m", "minitrees", *map(str, arguments)]
    return subprocess.Popen(command, env=variables, **{**pipes, **options})


def write_csv(path, rows):
    with open(path, "w", encoding="utf-8", newline="") as file:
        csv.writer(file).writerows(rows)
    return path


def labelled(path, labels, target="y"):
    """A file in which the feature `x` gives the label away."""
    codes = {label: code for code, label in enumerate(dict.fromkeys(labels))}
    return write_csv(path, [["x", target], *([codes[label] + 0.5, label] for label in labels)])


def trips(path):
    """Twelve series. The failed ones have a spike in speed."""
    rows = [["trip", "t", "speed", "outcome"]]
    for trip in range(12):
        for step in range(8):
            speed = 9 if trip % 2 and step == trip // 2 + 1 else (trip + step) % 3
            rows.append([f"t{trip:02}", step, speed, "failed" if trip % 2 else "fine"])
    return write_csv(path, rows)


PLUGIN = """
import minitrees as mt

plugin = mt.Plugin("spikes")


@plugin.operator("{0} jumps by more than {1}")
def jumps(x: mt.Signal, size: float) -> mt.Condition:
    return [False] + [now - before > size for before, now in zip(x, x[1:])]
"""
GRAMMAR = "test = F(jumps(channel, size))\nchannel = $numeric\nsize = 1..6\n"
