"""What `fit` and `compare` share: the options about scoring, and the cases to learn from."""

from __future__ import annotations

from argparse import ArgumentParser, Namespace
from typing import TYPE_CHECKING, Any, NamedTuple

from ..core.checks import check_int
from ..core.errors import InputError
from .options import add_decision_options, add_metric_option, cells_as_written, read_labelled

if TYPE_CHECKING:
    from ..data.columns import Column
    from ..data.series import Data
    from ..models.base import Model
    from ..scoring.assessment import Assessment, Trial


def add_training_options(parser: ArgumentParser) -> None:
    add = parser.add_argument
    add("--task", choices=["classify", "regress"], help="default: decided from the target")
    add("--seed", metavar="N", type=int, default=0, help="for the model and the split (default: 0)")
    add("--jobs", metavar="N", type=int, default=1, help="processes to use; -1 for one per core")
    add("--group", metavar="COL", help="test on whole groups, such as patients; it is no feature")
    add = parser.add_argument_group("running logs").add_argument
    add("--window", metavar="N", help="make each row a case that sees N steps, or a time: 30min")
    add("--horizon", metavar="H", help="predict whether the event comes within H steps, or a time")
    about = "each series ends in the event; with no --horizon, predict the time left"
    add("--failure-at-end", action="store_true", help=about)
    add("--until", metavar="FORMULA", help="cut each series before this is first true")
    add_metric_option(parser)
    add_decision_options(parser)


class Training(NamedTuple):
    data: Data  # as a model sees it
    y: list[Any]
    as_read: Data  # with the dates and ids that a model ignores
    groups: list[str] | None
    dropped: list[Column]

    def plan(self, model: Model, folds: int) -> list[Trial]:
        from ..scoring.assessment import plan

        return plan(model, self.as_read, self.y, self.groups, folds, self.dropped)

    def assess(self, model: Model, trials: list[Trial], jobs: int) -> Assessment:
        from ..scoring.assessment import assess

        jobs = 1 if "n_jobs" in model.get_params() else jobs  # It uses the processes itself.
        return assess(model, self.data, self.y, trials, jobs)


def read_training(options: Namespace) -> Training:
    from ..data.cells import categorical_column
    from ..data.convert import as_data

    check_int("--seed", options.seed)
    if options.jobs != -1:
        check_int("--jobs", options.jobs, 1)
    aside = [*(options.drop or ()), *([options.group] if options.group else ())]
    drop = [name for name in aside if name != options.id] or None
    X, y = read_labelled(options, options.data, drop=drop, carry=aside)
    if options.id is not None and X.schema.series and max(X.lengths) == 1:
        raise InputError("each id has one row, so this is a table; use --drop in place of --id")
    if options.cv is not None:
        check_int("--cv", options.cv, 2, max(2, len(X)))
    groups = options.group and [cell.strip() for cell in cells_as_written(X, options.group)]
    dropped: list[Column] = [
        categorical_column(name, [cell.strip() or None for cell in cells_as_written(X, name)])
        for name in (() if X.schema.series else options.drop or ())
    ]
    return Training(as_data(X), y, X, groups or None, dropped)
