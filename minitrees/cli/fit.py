"""Learn a model from a table or from time series.

It is fitted on all the cases. Its score comes from a fit with a quarter held out.

  minitrees fit iris
  minitrees fit loans.csv --target status --model rules --cost 10 -o loans.json
  minitrees fit log.csv --id recording --time step --report log.html
"""

from __future__ import annotations

import os
from argparse import Namespace
from contextlib import nullcontext

from ..core.compat import require
from ..core.errors import InputError
from ..core.events import listen
from ..core.parts import optional
from ..models.base import Model
from ..models.held_out import metric_for
from . import mt, summary
from .options import Parser, check_outputs, check_replaceable, read_labelled, sql_options
from .terminal import deliver, note, say
from .training import KINDS, choose_task, make_model, read_training

# Whoever names such a file expects data or a picture in it, and neither a model nor a page.
_OTHER_KINDS = (".csv", ".tsv", ".ts", ".arff", ".jsonl", ".gz", ".svg", ".png", ".pdf", ".dot")
_PAGES = (".html", ".htm")


def add_arguments(parser: Parser) -> None:
    add = parser.add_argument
    add("data", metavar="DATA", help=f"a CSV or .ts file, -, or one of {', '.join(mt.DATASETS)}")
    add(
        "--model",
        dest="kind",
        choices=KINDS,
        default="tree",
        help="the kind of model (default: tree)",
    )
    add("--max-leaves", metavar="N", type=int, help="the best tree with at most N leaves")
    add("--max-rules", metavar="N", type=int, help="the best rule set with at most N rules")
    about = "set a parameter, as in max_depth=3 (may be repeated)"
    add("--set", metavar="NAME=VALUE", action="append", default=[], help=about)
    add("--grammar", metavar="FILE", help="for series: temporal, classic or a file of your own")
    parser.add_plugin_option()
    score = parser.add_mutually_exclusive_group().add_argument
    score("--test", metavar="FILE", help="score on this file")
    score("--cv", metavar="K", type=int, help="score by cross-validation in K folds")
    score("--no-score", action="store_true", help="only fit")
    about = "save the model as JSON or, by the name's ending, as .py, .sql or .c (may be repeated)"
    add("-o", "--output", metavar="MODEL", action="append", default=[], help=about)
    add("--report", metavar="FILE", help="write a page about the model, in HTML")
    add("--importances", action="store_true", help="add a chart of the features' importances")
    add("--trace", action="store_true", help="print each step of the algorithm")
    parser.add_training_options()
    parser.add_data_options()
    parser.add_sql_options()


def run(options: Namespace) -> None:
    # Whatever can be refused is refused before the fit, which may be long.
    _check_options(options)
    training = read_training(options)
    X, y = training.data, training.y
    task = choose_task(options, X, y)
    model = make_model(options, options.kind, task, X.schema.series)
    metric = options.metric and metric_for(model, options.metric)
    outputs = {path: _language(path, model, X.schema.series) for path in options.output}
    if any(sql_options(options).values()):
        if "sql" not in outputs.values():
            raise InputError("--proba, --dialect and --table are for SQL, as in -o model.sql")
        optional("exports").check_exportable(model, "sql", proba=options.proba)
    test = None if options.test is None else read_labelled(options, options.test, schema=X.schema)
    trials = [] if test or options.no_score else training.trials(model, options.cv or 1)

    say(f"Data: {summary.describe_data(X)}\n{summary.describe_target(X, y, task)}")
    say(f"Model: {model!r}")
    if options.trace:
        say(f"\nSteps of the fit on all {summary.cases(X)}:")
    # This fit comes before those that score it, as it may refuse data whose parts would pass.
    with listen(lambda event: say(event.text), "trace") if options.trace else nullcontext():
        model.fit(X, y)

    scores = None
    if test is not None:
        scores = summary.score_on_file(model, options.test, *test, y, metric)
    elif not options.no_score:
        scores = training.assess(model, trials, options.jobs)
        summary.print_assessment(model, X, scores, metric)
    say(f"\nFitted on all {summary.cases(X)}:\n{model}")
    if options.importances:
        say(f"\nImportance of the features:\n{model.importances()}")

    # Code comes last, since a model may prove too large for a language.
    for path in (path for path in outputs if outputs[path] is None):
        mt.save(model, path)
        note(f"wrote {path}", "")
    if options.report is not None:
        title = "standard input" if options.data == "-" else os.path.basename(options.data)
        mt.report(model, options.report, train=(X, y), held_out=scores or False, title=title)
        note(f"wrote {options.report}", "")
    for path, language in outputs.items():
        if language is not None:
            wishes = sql_options(options) if language == "sql" else {}
            deliver(mt.export(model, language, **wishes), path)


def _check_options(options: Namespace) -> None:
    if options.report is not None:
        optional("render")
    outputs = [*options.output, options.report]
    if "-" in outputs:
        raise InputError("fit prints its results on standard output, so -o and --report need files")
    if options.data == options.test == "-":
        raise InputError("standard input can be the data or the test, but not both")
    check_outputs(options, *outputs)
    if options.report is not None:
        if options.report.lower().endswith(_OTHER_KINDS):
            raise InputError(f"--report writes a page of HTML, not {options.report}")
        check_replaceable(options.report, _PAGES, b"<!doctype html>", "a report")


def _language(path: str, model: Model, series: bool) -> str | None:
    """The language that this name asks for, or None for a model file, if it can be written."""
    if path.lower().endswith(_OTHER_KINDS + _PAGES):
        raise InputError(f"-o saves a model, not {path}; see --report, show and predict")
    language = None if path.lower().endswith(".json") else optional("exports").language_of(path)
    if language is None:
        require("json", "a model file", "-o model.py saves the model as Python")
        check_replaceable(path, (".json",), b"{", "a model")
    else:
        optional("exports").check_exportable(model, language, series)
    return language
