"""Check a temporal formula on each series, and write CSV that says where it holds.

minitrees monitor "G(speed > 5 -> F[0,3](brake))" log.csv --id trip --why
"""

from __future__ import annotations

from argparse import ArgumentParser, Namespace

from . import mt
from .options import add_data_options, add_plugin_option, check_outputs, plugins, read
from .terminal import csv_text, deliver, note


def add_arguments(parser: ArgumentParser) -> None:
    add = parser.add_argument
    add("formula", metavar="FORMULA")
    add("data", metavar="DATA", help="a .ts file, or CSV, which without --id is one series")
    add("--why", action="store_true", help="add the steps and values that decided each answer")
    add("--margin", action="store_true", help="add by how much the formula holds or fails")
    add("--check", action="store_true", help="exit with status 1 if it fails for any series")
    add("-o", "--output", metavar="FILE", help="default: standard output")
    add_plugin_option(parser)
    add_data_options(parser)


def run(options: Namespace) -> int:
    check_outputs([options.output], [options.data, *options.plugin])
    formula = mt.Formula(options.formula, plugins(options))
    # In a CSV file, a column that looks like a label may be a channel that the formula reads.
    labelled = options.data in mt.DATASETS or options.data.lower().endswith((".ts", ".ts.gz"))
    target = options.target or (None if labelled else False)
    X, y = read(options, options.data, series=True, target=target)
    holds = formula.holds(X)
    columns = [(X.schema.id or "id", X.ids), ("holds", holds)]
    if options.margin:
        columns.append(("margin", [float(f"{margin:.12g}") for margin in formula.robustness(X)]))
    if y is not None:
        columns.append((X.schema.target or "label", y))
    if options.why:
        columns.append(("why", [formula.evidence(X.take([case])).text for case in range(len(X))]))
    deliver(csv_text(columns), options.output)
    note(f"{formula.english()}\nholds for {sum(holds):,} of {len(holds):,} series", "")
    return int(options.check and not all(holds))
