"""Check a temporal formula on each series, and write CSV that says where it holds.

Without --id, a CSV file is one series. --keep is for --follow.

minitrees monitor "G(speed > 5 -> F[0,3](brake))" log.csv --id trip --why
tail -f -n +1 log.csv | minitrees monitor "F[-9,0](brake)" --follow --keep time
"""

from __future__ import annotations

from argparse import Namespace
from collections import Counter
from typing import Any

from ..core.errors import InputError
from . import mt
from .follow import follow, is_following
from .options import Parser, check_outputs, plugins, read
from .terminal import csv_text, deliver, note


def add_arguments(parser: Parser) -> None:
    add = parser.add_argument
    add("formula", metavar="FORMULA")
    parser.add_follow_option()
    add("--why", action="store_true", help="add the steps and values that decided each answer")
    add("--margin", action="store_true", help="add by how much the formula holds or fails")
    add("--check", action="store_true", help="exit with status 1 if it fails for any series")
    parser.add_output_option()
    parser.add_plugin_option()
    parser.add_data_options()


def run(options: Namespace) -> int:
    check_outputs(options, options.output)
    formula = mt.Formula(options.formula, plugins(options))
    if is_following(options):
        return _follow(options, formula)
    if options.keep:
        raise InputError("--keep is for --follow, which answers for each row")
    # In a CSV file, a column that looks like a label may be a channel that the formula reads.
    labelled = options.data in mt.DATASETS or options.data.lower().endswith((".ts", ".ts.gz"))
    target = options.target or (None if labelled else False)
    X, y = read(options, options.data, series=True, target=target, timed=formula.is_timed())
    holds = formula.holds(X)
    columns = [(X.schema.id or "id", X.ids), ("holds", holds)]
    if options.margin:
        columns.append(("margin", list(map(_short, formula.robustness(X)))))
    if y is not None:
        columns.append((X.schema.target or "label", y))
    if options.why:
        columns.append(("why", [formula.evidence(X.take([case])).text for case in range(len(X))]))
    deliver(csv_text(columns), options.output)
    note(f"{formula.english()}\nholds for {sum(holds):,} of {len(holds):,} series", "")
    return int(options.check and not all(holds))


def _follow(options: Namespace, formula: Any) -> int:
    tally = Counter[Any]()

    def as_cells(answer: Any) -> list[Any]:
        cells = [answer[0], _short(answer[1])] if options.margin else [answer]
        tally[cells[0]] += 1
        return cells

    headings = ["holds", "margin"] if options.margin else ["holds"]
    status = follow(options, mt.Monitor(formula, options.margin), headings, as_cells, numbered=True)
    note(f"holds at {tally[True]:,} of {tally[True] + tally[False]:,} steps", "")
    return status or int(options.check and tally[False] > 0)


def _short(margin: float) -> float:
    """Without the noise that subtracting leaves in the last digits."""
    return float(f"{margin:.12g}")
