"""Try every kind of model that suits the data, on the same folds.

The size and the time are those of a fit on all the cases.

  minitrees compare wine
  minitrees compare loans.csv --target status --metric log_loss
"""

from __future__ import annotations

import time
from argparse import Namespace
from typing import Any

from ..core.errors import InputError, MinitreesError
from ..core.text import counted
from ..models.held_out import metric_for
from . import summary
from .options import Parser
from .terminal import say
from .training import choose_task, make_model, read_training, suited_kinds

_MOST_ROWS = {"gp": 2000}  # Each of its fits takes up to a minute.
_NAME, _SCORE = 11, 19  # widths of columns


def add_arguments(parser: Parser) -> None:
    add = parser.add_argument
    parser.add_data_argument()
    add("--cv", metavar="K", type=int, default=5, help="the number of folds (default: 5)")
    parser.add_training_options()
    parser.add_data_options()
    parser.set_defaults(grammar=None, plugin=[], set=[], trace=False)


def run(options: Namespace) -> None:
    training = read_training(options)
    X, y = training.data, training.y
    task = choose_task(options, X, y)
    first = make_model(options, "tree", task, X.schema.series)
    metric = options.metric and metric_for(first, options.metric)
    trials = training.trials(first, options.cv)
    say(f"Data: {summary.describe_data(X)}\n{summary.describe_target(X, y, task)}\n")
    heads: list[str] = []
    for kind in suited_kinds(task, X.schema.series):
        if len(X) > _MOST_ROWS.get(kind, len(X)):
            say(f"{kind:<{_NAME}}left out, as it is slow on so many rows")
            continue
        try:
            model = make_model(options, kind, task, X.schema.series)
            if "quick" in model.get_params():  # Sampling in every fold would take minutes.
                model.set_params(quick=True)
            start = time.perf_counter()
            model.fit(X, y)
            seconds = time.perf_counter() - start
            scores = training.assess(model, trials, options.jobs)
        except MinitreesError as error:
            if not heads:  # What the first and plainest model refuses is a fault in the input.
                raise
            say(f"{kind:<{_NAME}}left out: {error}")
            continue
        if not scores:
            raise InputError(f"with {summary.cases(X)}, none can be spared for a test")
        metric = metric or scores.metric(model)
        if not heads:
            heads = [metric.title + "*" * number for number in range(len(scores))]
            for head, score in zip(heads, scores):
                say(f"{head}: by {score.how}")
            say("\n" + _line("model", heads, "seconds", "size"))
        cells = [summary.figure(score.held_out, metric) for score in scores]
        say(_line(kind, cells, f"{seconds:.2f}", _size(model)))
        if alarms := scores[0].alarms():
            say("\n".join(" " * _NAME + line for line in str(alarms).splitlines()))


def _line(kind: str, scores: list[str], seconds: str, size: str) -> str:
    return f"{kind:<{_NAME}}{''.join(f'{score:<{_SCORE}}' for score in scores)}{seconds:>7}  {size}"


def _size(model: Any) -> str:
    """How much there is to read."""
    if hasattr(model, "n_values_"):
        return counted(model.n_values_, "value")
    if model.ensemble_ is None:
        return "all the rows" + (", with quick=true" if getattr(model, "quick", False) else "")
    member, *others = model.ensemble_.members
    leaves = counted(model.n_leaves_, member.leaf_noun, member.leaves_noun)
    return f"{leaves} in {counted(len(others) + 1, member.noun)}" if others else leaves
