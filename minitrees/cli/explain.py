"""Say why a case gets its prediction, with the case's own values.

minitrees explain loans.json new.csv --row 12
minitrees explain log.json log.csv --series run-7,run-9
"""

from __future__ import annotations

from argparse import Namespace
from typing import Any

from ..core.errors import InputError
from ..core.text import printable
from .options import Parser, comma_list, load_model, read
from .terminal import note, say


def add_arguments(parser: Parser) -> None:
    parser.add_model_argument()
    parser.add_data_argument()
    pick = parser.add_mutually_exclusive_group().add_argument
    about = "rows or series by position, counted from 1 (default: the first)"
    pick("--row", metavar="N", type=comma_list, action="extend", help=about)
    pick("--series", metavar="ID", type=comma_list, action="extend", help="series by their ids")
    pick("--all", action="store_true", help="every case")
    parser.add_data_options()


def run(options: Namespace) -> None:
    model = load_model(options)
    X, _ = read(options, options.data, schema=model.schema_, target=False)
    whole_series = X.schema.series and not X.schema.window
    for number, case in enumerate(_chosen(options, X)):
        title = f"Series {printable(X.ids[case])}" if whole_series else f"Row {case + 1:,}"
        if number:
            say()
        say(f"{title}\n{model.explain(X.row(case))}")


def _chosen(options: Namespace, X: Any) -> list[int]:
    if options.all or not len(X):
        return list(range(len(X)))
    if options.series:
        if not X.schema.series or X.schema.window:
            raise InputError("--series is for models of whole series; use --row")
        positions = {str(id): position for position, id in enumerate(X.ids)}
        for id in options.series:
            if id not in positions:
                raise InputError(f"there is no series {id!r}; the first is {str(X.ids[0])!r}")
        return [positions[id] for id in options.series]
    if not options.row and len(X) > 1:
        note(f"this is the first of {len(X):,} cases; choose others with --row or --all")
    for row in options.row or ():
        if not row.isdecimal() or len(row) > 18 or not 1 <= int(row) <= len(X):
            raise InputError(f"--row must be from 1 to {len(X):,}, not {row!r}")
    return [int(row) - 1 for row in options.row or [1]]
