"""Learn a model from a table or from time series.

It is fitted on all the cases. Its score comes from a fit with a quarter held out.

  minitrees fit iris
  minitrees fit loans.csv --target status --model rules -o loans.json
  minitrees fit log.csv --id recording --time step --report log.html
"""

from __future__ import annotations

import os
from argparse import ArgumentParser, Namespace
from contextlib import nullcontext
from typing import TYPE_CHECKING, Any

from ..core.checks import check_int
from ..core.compat import require
from ..core.errors import InputError
from ..core.events import listen
from ..core.parts import optional
from . import mt
from .estimators import KINDS, choose_task, make_model
from .options import add_data_options, add_plugin_option, check_outputs, read_labelled
from .terminal import deliver, note, say

if TYPE_CHECKING:
    from ..data.series import Data
    from ..models.base import Model

# Whoever gives -o such a name expects a picture, a page or predictions, not a model.
_NOT_MODELS = (".svg", ".png", ".pdf", ".dot", ".html", ".csv", ".ts")


def add_arguments(parser: ArgumentParser) -> None:
    add = parser.add_argument
    add("data", metavar="DATA", help=f"a CSV or .ts file, -, or one of {', '.join(mt.DATASETS)}")
    add("--model", choices=KINDS, default="tree", help="the kind of model (default: tree)")
    add("--task", choices=["classify", "regress"], help="default: decided from the target")
    about = "set a parameter, as in max_depth=3 (may be repeated)"
    add("--set", metavar="NAME=VALUE", action="append", default=[], help=about)
    add("--seed", metavar="N", type=int, default=0, help="for the model and the split (default: 0)")
    add("--jobs", metavar="N", type=int, default=1, help="processes to use; -1 for one per core")
    add("--grammar", metavar="FILE", help="for series: temporal, classic or a file of your own")
    add_plugin_option(parser)
    score = parser.add_mutually_exclusive_group().add_argument
    score("--test", metavar="FILE", help="score on this file")
    score("--cv", metavar="K", type=int, help="score by cross-validation in K folds")
    score("--no-score", action="store_true", help="only fit")
    about = "save the model as JSON or, by the name's ending, as .py, .sql or .c (may be repeated)"
    add("-o", "--output", metavar="MODEL", action="append", default=[], help=about)
    add("--report", metavar="FILE", help="write a page about the model, in HTML")
    add("--importances", action="store_true", help="add a chart of the features' importances")
    add("--trace", action="store_true", help="print each step of the algorithm")
    add_data_options(parser)


def run(options: Namespace) -> None:
    from . import summary

    # Whatever can be refused is refused before the fit, which may be long.
    _check_options(options)
    X, y = _read_training(options)
    if options.cv is not None:
        check_int("--cv", options.cv, 2, max(2, len(X)))
    task = choose_task(options, X, y)
    model = make_model(options, task, X.schema.series)
    outputs = {path: _language(path, model, X.schema.series) for path in options.output}
    test = None if options.test is None else read_labelled(options, options.test, schema=X.schema)

    say(f"Data: {summary.describe_data(X)}\n{summary.describe_target(X, y, task)}")
    say(f"Model: {model!r}")
    if options.trace:
        say(f"\nSteps of the fit on all {summary.cases(X)}:")
    # This fit comes before those that score it, as it may refuse data whose parts would pass.
    with listen(lambda event: say(event.text), "trace") if options.trace else nullcontext():
        model.fit(X, y)

    held_out = None
    if test is not None:
        held_out = summary.score_on_file(model, options.test, *test, known=y)
    elif options.cv is not None:
        held_out = summary.score_by_folds(model, X, y, options.cv, options.jobs)
    elif not options.no_score:
        held_out = summary.score_by_hold_out(model, X, y)
    say(f"\nFitted on all {summary.cases(X)}:\n{model}")
    if options.importances:
        say(f"\nImportance of the features:\n{model.importances()}")

    for path, language in outputs.items():
        _save(model, path, language)
    if options.report is not None:
        title = "standard input" if options.data == "-" else os.path.basename(options.data)
        mt.report(model, options.report, train=(X, y), held_out=held_out or False, title=title)
        note(f"wrote {options.report}", "")


def _check_options(options: Namespace) -> None:
    check_int("--seed", options.seed)
    if options.jobs != -1:
        check_int("--jobs", options.jobs, 1)
    if options.report is not None:
        optional("render")
    outputs = [*options.output, options.report]
    if "-" in outputs:
        raise InputError("fit prints its results on standard output, so -o and --report need files")
    if options.data == options.test == "-":
        raise InputError("standard input can be the data or the test, but not both")
    check_outputs(outputs, [options.data, options.test, options.grammar, *options.plugin])


def _read_training(options: Namespace) -> tuple[Data, list[Any]]:
    from ..data.convert import as_data

    X, y = read_labelled(options, options.data)
    if options.id is not None and X.schema.series and max(X.lengths) == 1:
        raise InputError("each id has one row, so this is a table; use --drop in place of --id")
    return as_data(X), y


def _language(path: str, model: Model, series: bool) -> str | None:
    """The language that this name asks for, or None for a model file, if it can be written."""
    if path.lower().endswith(_NOT_MODELS):
        raise InputError(f"-o saves a model, not {path}; see --report, show and predict")
    language = None if path.lower().endswith(".json") else optional("exports").language_of(path)
    if language is None:
        require("json", "a model file", "-o model.py saves the model as Python")
    else:
        optional("exports").check_exportable(model, language, series)
    return language


def _save(model: Model, path: str, language: str | None) -> None:
    if language is None:
        mt.save(model, path)
        note(f"wrote {path}", "")
    else:
        deliver(mt.export(model, language), path)
