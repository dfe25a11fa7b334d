"""Apply a saved model to new data, and write CSV with one row for each row or series.

Columns are found by name and read as in training. Extra columns are ignored.
"""

from __future__ import annotations

from argparse import ArgumentParser, Namespace
from typing import Any

from ..core.errors import InputError
from ..core.text import listed
from ..data.columns import is_empty
from .inputs import add_data_options, add_model_argument, check_outputs, load_model, read
from .terminal import csv_text, deliver, note


def add_arguments(parser: ArgumentParser) -> None:
    add_model_argument(parser)
    parser.add_argument("data", metavar="DATA", help="a CSV or .ts file, - or a bundled set")
    about = "add each class's probability, or the 95%% interval of a Gaussian process's number"
    parser.add_argument("--proba", action="store_true", help=about)
    parser.add_argument("-o", "--output", metavar="FILE", help="default: standard output")
    add_data_options(parser)


def run(options: Namespace) -> None:
    check_outputs([options.output], [options.model, options.data, *options.plugin])
    model = load_model(options)
    if options.proba and not (hasattr(model, "classes_") or hasattr(model, "predict_interval")):
        raise InputError("--proba is for models of classes, and this one predicts numbers")
    X, _ = read(options, options.data, schema=model.schema_, target=False)
    _note_empty_columns(model, X.steps if X.schema.series else X)
    if options.proba and hasattr(model, "classes_"):
        shares, classes = model.predict_proba(X), model.classes_
        header = ["prediction", *(f"p({label})" for label in classes)]
        columns = [[classes[row.index(max(row))] for row in shares], *zip(*shares)]
    else:
        header, columns = ["prediction"], [model.predict(X)]
        if options.proba:
            header += ["low", "high"]
            columns += zip(*model.predict_interval(X))
    if X.schema.series:
        header.insert(0, X.schema.id or "id")
        columns.insert(0, X.ids)
    deliver(csv_text([header, *zip(*columns)]), options.output)


def _note_empty_columns(model: Any, table: Any) -> None:
    used = model.ensemble_.features if hasattr(model, "ensemble_") else ()
    empty = [column.name for column in table.columns if column.name in used and is_empty(column)]
    if empty and len(table) > 1:
        note(f"every value is missing in {listed(empty)}, which the model uses")
