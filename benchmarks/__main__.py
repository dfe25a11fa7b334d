"""Run the benchmarks and print a Markdown table for each area."""

from __future__ import annotations

import argparse
import importlib
import os
import platform
from pathlib import Path

from .harness import Row, yard

AREAS = sorted(
    path.stem for path in Path(__file__).parent.glob("*.py") if "\ndef run(" in path.read_text()
)


def duration(seconds: float | None) -> str:
    if seconds is None:
        return ""
    if seconds < 1e-3:
        return f"{seconds * 1e6:.3g} µs"
    return f"{seconds * 1e3:.3g} ms" if seconds < 1 else f"{seconds:.3g} s"


def cells(row: Row) -> list[str]:
    ratio = ""
    if row.seconds and row.peer_seconds:
        faster = row.peer_seconds / row.seconds
        ratio = f"{faster:,.1f}× faster" if faster >= 1 else f"**{1 / faster:,.1f}× slower**"
    return [
        row.job,
        duration(row.seconds),
        ", ".join(filter(None, [row.peer, duration(row.peer_seconds)])),
        ratio,
        "" if row.megabytes is None else f"{row.megabytes:.0f}",
        "" if row.growth is None else f"{row.growth:.1f}×",
        row.result,
    ]


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m benchmarks", description=__doc__)
    parser.add_argument("areas", nargs="*", help=f"any of {', '.join(AREAS)} (default: all)")
    parser.add_argument("--data", type=Path, help="the folder with series/ and tables/")
    options = parser.parse_args()
    os.environ["OMP_NUM_THREADS"] = os.environ["OPENBLAS_NUM_THREADS"] = "1"
    print(f"Python {platform.python_version()}; one yard is {yard():.4f} s.")
    for area in options.areas or AREAS:
        print(f"\n### {area}\n\n| Job | Time | Peer | Ratio | Peak MB | At 10× | Result |")
        print("|---" * 7 + "|")
        for row in importlib.import_module(f".{area}", __package__).run(options.data):
            print("|", " | ".join(cells(row)), "|", flush=True)


if __name__ == "__main__":
    main()
