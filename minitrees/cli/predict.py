"""Apply a saved model to new data, and write CSV with one row for each row or series.

Columns are found by name and read as in training. Extra columns are ignored.

  minitrees predict loans.json new.csv --keep loan_id --proba --reasons 3
"""

from __future__ import annotations

from argparse import ArgumentParser, Namespace
from collections.abc import Sequence
from typing import Any

from ..core.checks import check_int
from ..core.errors import InputError
from ..core.parts import optional
from ..core.text import listed
from .options import (
    add_data_options,
    add_decision_options,
    add_model_argument,
    cells_as_written,
    check_outputs,
    comma_list,
    decision,
    load_model,
    read,
)
from .terminal import csv_text, deliver, note

_MOST_REASONS = 100


def add_arguments(parser: ArgumentParser) -> None:
    add_model_argument(parser)
    parser.add_argument("data", metavar="DATA", help="a CSV or .ts file, - or a bundled set")
    about = "add each class's probability, or the 95%% interval of a Gaussian process's number"
    parser.add_argument("--proba", action="store_true", help=about)
    about = "copy these columns of the data as they are, to join the answers by"
    parser.add_argument("--keep", metavar="COLS", type=comma_list, action="extend", help=about)
    about = "add up to N tests that do most to raise the row's risk, or its number"
    parser.add_argument("--reasons", metavar="N", type=int, help=about)
    parser.add_argument("-o", "--output", metavar="FILE", help="default: standard output")
    add_decision_options(parser)
    add_data_options(parser)


def run(options: Namespace) -> None:
    check_outputs([options.output], [options.model, options.data, *options.plugin])
    model = load_model(options)
    model.set_params(**decision(options, model))
    if options.reasons is not None:
        check_int("--reasons", options.reasons, 1, _MOST_REASONS)
        if model.ensemble_ is None:
            raise InputError("--reasons needs a model that is made of tests, as trees are")
    if options.proba and not (hasattr(model, "classes_") or hasattr(model, "predict_interval")):
        raise InputError("--proba is for models of classes, and this one predicts numbers")
    X, _ = read(options, options.data, schema=model.schema_, target=False, carry=options.keep)
    _note_empty_columns(model, X.steps if X.schema.series else X)
    ids = [(X.schema.id or "id", X.ids)] if _has_ids(X) else []
    kept = [
        (name, cells_as_written(X, name)) for name in options.keep or () if name not in dict(ids)
    ]
    answers = _answers(model, X, options.proba)
    if options.reasons:
        answers += _reasons(model, X, answers[0][1], options.reasons)
    deliver(csv_text([*ids, *kept, *answers]), options.output)


def _has_ids(X: Any) -> bool:
    return bool(X.schema.id if X.schema.window else X.schema.series)


def _answers(model: Any, X: Any, proba: bool) -> list[tuple[str, Sequence[object]]]:
    """The named columns: the predictions and, if asked, how sure the model is of them."""
    if not proba:
        return [("prediction", model.predict(X))]
    if hasattr(model, "classes_"):
        classes, rows = model.classes_, model.predict_proba(X)
        names = [f"p({label})" for label in classes]
        # Reading the label off the probabilities saves a second pass over the model.
        predictions = list(map(model.decide, rows))
    else:
        names, rows, predictions = ["low", "high"], model.predict_interval(X), model.predict(X)
    columns = [(name, [row[index] for row in rows]) for index, name in enumerate(names)]
    return [("prediction", predictions), *columns]


def _reasons(
    model: Any, X: Any, predictions: Sequence[object], most: int
) -> list[tuple[str, Sequence[object]]]:
    """Reasons toward the positive class or, among many with none named, the predicted one."""
    if not hasattr(model, "classes_"):
        toward = [0] * len(X)
    else:
        labels = predictions if model.positive_ is None else [model.positive_] * len(X)
        toward = list(map(model.classes_.index, labels))
    home = "scorecard.explanation" if hasattr(model, "n_values_") else "explain.reasons"
    rows = optional(home).reasons(model.ensemble_, X, toward, most)
    return [
        (f"reason {rank + 1}", [row[rank] if rank < len(row) else "" for row in rows])
        for rank in range(most)
    ]


def _note_empty_columns(model: Any, table: Any) -> None:
    from ..data.columns import is_empty

    empty = [column.name for column in table.columns if is_empty(column)]
    try:
        used = [name for name in empty if name in model.selected_features_]
    except (AttributeError, InputError):  # Only a model of trees or rules says what it reads.
        return
    if used and len(table) > 1:
        note(f"every value is missing in {listed(used)}, which the model uses")
