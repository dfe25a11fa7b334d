"""Apply a saved model to new data, and write CSV with one row for each row or series.

Columns are found by name and read as in training. Extra columns are ignored.

  minitrees predict loans.json new.csv --keep loan_id --proba --reasons 3
  tail -f -n +1 sensors.csv | minitrees predict alarm.json --follow --keep time
"""

from __future__ import annotations

from argparse import Namespace
from collections.abc import Sequence
from typing import Any

from ..core.checks import check_int
from ..core.errors import InputError
from ..core.parts import optional
from ..core.text import listed
from ..data.one_case import conform_one
from . import mt
from .follow import EachAlone, follow, is_following
from .options import Parser, cells_as_written, check_outputs, decision, load_model, read
from .terminal import csv_text, deliver, note

_MOST_REASONS = 100


def add_arguments(parser: Parser) -> None:
    parser.add_model_argument()
    parser.add_follow_option()
    about = "add each class's probability, or the 95%% interval of a Gaussian process's number"
    parser.add_argument("--proba", action="store_true", help=about)
    about = "add up to N tests that do most to raise the row's risk, or its number"
    parser.add_argument("--reasons", metavar="N", type=int, help=about)
    parser.add_output_option()
    parser.add_decision_options()
    parser.add_data_options()


def run(options: Namespace) -> int:
    check_outputs(options, options.output)
    model = load_model(options)
    model.set_params(**decision(options, model))
    if options.reasons is not None:
        check_int("--reasons", options.reasons, 1, _MOST_REASONS)
        if model.ensemble_ is None:
            raise InputError("--reasons needs a model that is made of tests, as trees are")
    if options.proba and not (hasattr(model, "classes_") or hasattr(model, "predict_interval")):
        raise InputError("--proba is for models of classes, and this one predicts numbers")
    if is_following(options):
        return _follow(options, model)
    X, _ = read(options, options.data, schema=model.schema_, target=False, carry=options.keep)
    _note_empty_columns(model, X.steps if X.schema.series else X)
    ids = [(X.schema.id or "id", X.ids)] if _has_ids(X) else []
    kept = [
        (name, cells_as_written(X, name)) for name in options.keep or () if name not in dict(ids)
    ]
    answers = zip(_headings(model, options), _columns(model, X, options))
    deliver(csv_text([*ids, *kept, *answers]), options.output)
    return 0


def _follow(options: Namespace, model: Any) -> int:
    def of_table(case: Any) -> list[Any]:
        if not (options.proba or options.reasons):
            return [model.predict_one(case)]
        return [cells[0] for cells in _columns(model, conform_one(case, model.schema_), options)]

    def of_steps(answer: Any) -> list[Any]:
        return [model.decide(answer), *answer] if options.proba else [answer]

    headings = _headings(model, options)
    if not model.schema_.series:
        return follow(options, EachAlone(model.schema_, of_table), headings, list)
    if options.reasons:
        raise InputError("--reasons cannot be used with --follow for a model of series")
    return follow(options, mt.Monitor(model, proba=options.proba), headings, of_steps)


def _headings(model: Any, options: Namespace) -> list[str]:
    doubt = [f"p({label})" for label in getattr(model, "classes_", ())] or ["low", "high"]
    reasons = [f"reason {rank + 1}" for rank in range(options.reasons or 0)]
    return ["prediction", *doubt * options.proba, *reasons]


def _has_ids(X: Any) -> bool:
    return bool(X.schema.id if X.schema.window else X.schema.series)


def _columns(model: Any, X: Any, options: Namespace) -> list[Sequence[object]]:
    """The predictions and, if asked, how sure the model is of them, and why."""
    if options.proba and hasattr(model, "classes_"):
        rows = model.predict_proba(X)
        # Reading the label off the probabilities saves a second pass over the model.
        predictions, width = list(map(model.decide, rows)), len(model.classes_)
    else:
        predictions, width = model.predict(X), 2 * options.proba
        rows = model.predict_interval(X) if options.proba else []
    reasons = _reasons(model, X, predictions, options.reasons) if options.reasons else []
    return [predictions, *([row[index] for row in rows] for index in range(width)), *reasons]


def _reasons(model: Any, X: Any, predictions: Sequence[object], most: int) -> list[list[str]]:
    """Reasons toward the positive class or, among many with none named, the predicted one."""
    if not hasattr(model, "classes_"):
        toward = [0] * len(X)
    else:
        labels = predictions if model.positive_ is None else [model.positive_] * len(X)
        toward = list(map(model.classes_.index, labels))
    home = "scorecard.explanation" if hasattr(model, "n_values_") else "explain.reasons"
    rows = optional(home).reasons(model.ensemble_, X, toward, most)
    return [[row[rank] if rank < len(row) else "" for row in rows] for rank in range(most)]


def _note_empty_columns(model: Any, table: Any) -> None:
    from ..data.columns import is_empty

    empty = [column.name for column in table.columns if is_empty(column)]
    try:
        used = [name for name in empty if name in model.selected_features_]
    except (AttributeError, InputError):  # Only a model of trees or rules says what it reads.
        return
    if used and len(table) > 1:
        note(f"every value is missing in {listed(used)}, which the model uses")
