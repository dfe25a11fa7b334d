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
from typing import Any

from ..core.checks import check_int
from ..core.compat import require
from ..core.errors import InputError
from ..core.events import listen
from ..core.files import write_atomically
from .choosing import KINDS, decide_task, make_model
from .describing import cases, describe_data, describe_target
from .export import language_of
from .inputs import add_data_options, add_plugin_option, check_outputs, read
from .terminal import note, say


def add_arguments(parser: ArgumentParser) -> None:
    from .. import DATASETS

    add = parser.add_argument
    add("data", metavar="DATA", help=f"a CSV or .ts file, -, or one of {', '.join(DATASETS)}")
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
    from .scoring import note_copies, score_folds, score_held_out, score_test

    check_int("--seed", options.seed)
    if options.jobs != -1:
        check_int("--jobs", options.jobs, 1)
    _check_paths(options)
    X, y = _read_training(options)
    if options.cv is not None:
        check_int("--cv", options.cv, 2, max(2, len(X)))
    task, reason = _task(options, X, y)
    model = make_model(options, task, X.schema.series)
    _check_formats(options, X.schema.series)
    test = None if options.test is None else _read_test(options, X.schema)
    say(f"Data: {describe_data(X)}\n{describe_target(X, y, task, reason)}")
    say(f"Model: {model!r}")
    if options.trace:
        say(f"\nSteps of the fit on all {cases(X)}:")
    # This fit comes before those that score it, as it may refuse data whose parts would pass.
    with listen(lambda event: say(event.text), "trace") if options.trace else nullcontext():
        model.fit(X, y)
    held_out = None
    if not test and not options.no_score:
        note_copies(X)
    if test:
        score_test(model, options.test, test, y)
    elif options.cv is not None:
        held_out = score_folds(model, X, y, options.cv, options.jobs)
    elif not options.no_score:
        held_out = score_held_out(model, X, y)
    say(f"\nFitted on all {cases(X)}:\n{model}")
    if options.importances:
        from .show import importances_of

        say(f"\nImportance of the features:\n{importances_of(model)}")
    for path in options.output:
        _save(model, path)
    if options.report is not None:
        from .. import report

        scores = None if test else held_out or False
        title = "standard input" if options.data == "-" else os.path.basename(options.data)
        report(model, options.report, train=(X, y), test=test, held_out=scores, title=title)
        note(f"wrote {options.report}", "")


def _check_paths(options: Namespace) -> None:
    outputs = [*options.output, options.report]
    if "-" in outputs:
        raise InputError("fit prints its results on standard output, so -o and --report need files")
    if options.data == options.test == "-":
        raise InputError("standard input can be the data or the test, but not both")
    check_outputs(outputs, [options.data, options.test, options.grammar, *options.plugin])


def _check_formats(options: Namespace, series: bool) -> None:
    """Refuse now what would otherwise fail only after the fit."""
    for path in options.output:
        language = language_of(path)
        if path.lower().endswith((".svg", ".png", ".pdf", ".dot", ".html", ".csv", ".ts")):
            raise InputError(f"-o saves a model, not {path}; see --report, show and predict")
        if language is None:
            require("json", "a model file", "-o model.py saves the model as Python")
        elif options.model == "gp" or (series and language != "python"):
            what = "a model of series" if series else "a Gaussian process"
            endings = ".json or .py" if series else ".json"
            raise InputError(f"{what} cannot be written as {path}; save it as {endings}")


def _task(options: Namespace, X: Any, y: list[Any]) -> tuple[str, str]:
    if options.task == "regress":
        for label in y:
            if type(label) not in (int, float):
                raise InputError(f"--task regress needs numbers, but the target has {label!r}")
    named = [name.casefold() for name in options.categorical or ()]
    if options.task or str(X.schema.target).casefold() in named:
        return options.task or "classify", ""
    return decide_task(X, y)


def _read_training(options: Namespace) -> tuple[Any, list[Any]]:
    from ..data.convert import as_data

    X, y = read(options, options.data)
    if y is None:
        raise InputError(f"{options.data} has no labels to learn from")
    if options.id is not None and X.schema.series and max(X.lengths) == 1:
        raise InputError("each id has one row, so this is a table; use --drop in place of --id")
    return as_data(X), y


def _read_test(options: Namespace, schema: Any) -> tuple[Any, list[Any]]:
    X, y = read(options, options.test, schema=schema)
    if y is None:
        raise InputError(f"{options.test} has no labels to score against")
    return X, y


def _save(model: Any, path: str) -> None:
    if language := language_of(path):
        from .. import export

        write_atomically(path, export(model, language))
    else:
        from .. import save

        save(model, path)
    note(f"wrote {path}", "")
