"""The parser, and the options that commands share: data, plugins, models and outputs."""

from __future__ import annotations

import csv
import math
import os
from argparse import ArgumentParser, Namespace, RawDescriptionHelpFormatter
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from typing import TYPE_CHECKING, Any, NoReturn

from ..core.checks import check_float
from ..core.errors import InputError
from ..core.files import standard_stream
from ..core.parts import optional
from . import mt
from .terminal import say

if TYPE_CHECKING:
    from .. import Plugin


class Parser(ArgumentParser):
    """A parser that knows the shared options, and whose mistakes are one line, as others are."""

    def __init__(self, command: str, description: str | None) -> None:
        # Without a width, argparse imports shutil, which is slow and missing from minimal Pythons.
        formatter = partial(RawDescriptionHelpFormatter, max_help_position=26, width=80)
        super().__init__(command, description=description, formatter_class=formatter)
        self.parse: Callable[[list[str]], Namespace] = self.parse_args

    def error(self, message: str) -> NoReturn:
        raise InputError(f"{message}; see `{self.prog} --help`")

    def print_help(self, file: object = None) -> None:
        say(self.format_help().rstrip())

    def add_data_argument(self) -> None:
        self.add_argument("data", metavar="DATA", help="a CSV or .ts file, - or a bundled set")

    def add_output_option(self) -> None:
        self.add_argument("-o", "--output", metavar="FILE", help="default: standard output")

    def add_model_argument(self) -> None:
        self.add_argument("model", metavar="MODEL", help="a file saved by `fit -o`")
        self.add_plugin_option()

    def add_plugin_option(self) -> None:
        about = "run this Python file, which adds operators to formulas (may be repeated)"
        self.add_argument("--plugin", metavar="FILE.py", action="append", default=[], help=about)

    def add_data_options(self) -> None:
        add = self.add_argument_group("reading the data").add_argument
        names: dict[str, Any] = {"type": comma_list, "action": "extend"}
        add("--target", metavar="COL", help="the column to predict (default: the last)")
        add("--labelled-only", action="store_true", help="leave out a table's rows with no target")
        add("--id", metavar="COL", help="the column that tells series apart, with one row per step")
        add("--time", metavar="COL", help="the column that orders a series' steps")
        add(
            "--no-time",
            dest="time",
            action="store_const",
            const=False,
            help="keep the file's order",
        )
        add("--step", help="put the steps on a grid of this spacing, such as 0.5 or 5min")
        add("--date-order", choices=["dmy", "mdy", "ymd"], help="how to read 01/02/03")
        add("--categorical", metavar="COLS", help="columns to read as categories", **names)
        add("--numeric", metavar="COLS", help="columns to read as numbers", **names)
        add("--dates", metavar="COLS", help="dates to use, with month, weekday and hour", **names)
        add("--drop", metavar="COLS", help="columns to leave out", **names)
        add("--missing", metavar="WORDS", help="more words that mean a missing value", **names)
        add("--header", action="store_const", const=True, help="the first row names the columns")
        add("--no-header", dest="header", action="store_const", const=False, help="it does not")
        add(
            "--skip",
            metavar="N",
            help="pass over the first N lines, or a range of lines such as 2-3",
        )
        add(
            "--delimiter",
            metavar="CHAR",
            help="the separator, or `tab` (default: found in the file)",
        )
        add("--decimal", metavar="CHAR", help="the decimal mark (default: found in the file)")
        add("--encoding", metavar="NAME", help="the text's encoding (default: UTF-8)")

    def add_metric_option(self) -> None:
        about = "accuracy, auc, average_precision, log_loss or brier; r_squared or rms_error"
        self.add_argument("--metric", metavar="NAME", type=str.lower, help=about)

    def add_decision_options(self) -> None:
        group = self.add_argument_group("turning a risk into a decision")
        about = "the class of interest (default: the rarer of two)"
        group.add_argument("--positive", metavar="LABEL", help=about)
        add = group.add_mutually_exclusive_group().add_argument
        add("--threshold", metavar="P", type=float, help="predict that class from this risk up")
        add("--cost", metavar="RATIO", type=float, help="a miss costs so many false alarms")

    def add_training_options(self) -> None:
        add = self.add_argument
        add("--task", choices=["classify", "regress"], help="default: decided from the target")
        add(
            "--seed",
            metavar="N",
            type=int,
            default=0,
            help="for the model and the split (default: 0)",
        )
        add(
            "--jobs", metavar="N", type=int, default=1, help="processes to use; -1 for one per core"
        )
        add(
            "--group",
            metavar="COL",
            help="test on whole groups, such as patients; it is no feature",
        )
        add = self.add_argument_group("running logs").add_argument
        add(
            "--window", metavar="N", help="make each row a case that sees N steps, or a time: 30min"
        )
        add(
            "--horizon",
            metavar="H",
            help="predict whether the event comes within H steps, or a time",
        )
        about = "each series ends in the event; with no --horizon, predict the time left"
        add("--failure-at-end", action="store_true", help=about)
        add("--until", metavar="FORMULA", help="cut each series before this is first true")
        self.add_metric_option()
        self.add_decision_options()

    def add_sql_options(self) -> None:
        add = self.add_argument_group("SQL").add_argument
        add(
            "--proba",
            action="store_true",
            help="give each class's probability beside the prediction",
        )
        about = "default: SQL that suits both SQLite and PostgreSQL"
        add("--dialect", choices=["sqlite", "postgres", "duckdb", "mysql"], help=about)
        add("--table", metavar="NAME", help="write a whole query, which reads this table")

    def add_follow_option(self) -> None:
        self.parse = self.parse_intermixed_args  # or an option before DATA would leave it out
        self.add_argument(
            "data", metavar="DATA", nargs="?", help="a CSV or .ts file, - or a bundled set"
        )
        about = "answer each row as it arrives, as from `tail -f log.csv |`; DATA is then optional"
        self.add_argument("--follow", action="store_true", help=about)
        about = "copy these columns of the data beside the answers, to join them by"
        self.add_argument("--keep", metavar="COLS", type=comma_list, action="extend", help=about)


def comma_list(text: str) -> list[str]:
    """Names between commas. One that has a comma in it is quoted, as in CSV."""
    return [name.strip() for row in csv.reader(text.splitlines()) for name in row]


def reader_options(options: Namespace) -> dict[str, Any]:
    """The options that go to the readers, under their own names."""
    known = optional("io.source").OPTION_NAMES
    return {name: value for name, value in vars(options).items() if name in known}


def read(options: Namespace, source: str, **overrides: Any) -> tuple[Any, Any]:
    """A table or series, and their labels or None."""
    if source != "-" and source not in mt.DATASETS and not os.path.exists(source):
        raise InputError(
            f"there is no file {source!r}; the bundled sets are {', '.join(mt.DATASETS)}"
        )
    given = {**reader_options(options), "labelled_only": options.labelled_only}
    if given.get("horizon") is not None:
        given["event"] = options.positive
    X, y = mt.read_data(source, **{**given, **overrides})
    return X, y


def read_labelled(options: Namespace, source: str, **overrides: Any) -> tuple[Any, list[Any]]:
    """A table or series, and the labels that they must have."""
    X, y = read(options, source, **overrides)
    if y is None:
        hint = "" if X.schema.window else "; for a label in each row of a log, add --window 30"
        raise InputError(f"{source} has no labels to learn from or to score against{hint}")
    return X, y


def cells_as_written(X: Any, name: str) -> list[str]:
    """Each row's cell in a column that was read with `carry`, or each series' one cell."""
    if not X.steps.carried:
        raise InputError(f"there is no column {name!r}, as the data has only channels")
    cells = list(map(X.steps.carried[name].__getitem__, X.steps.lines or ()))
    if X.schema.window and cells:
        return [cells[step] for step in X.at]
    if len(cells) == len(X):
        return cells
    for start, stop, id in zip(X.starts, X.starts[1:], X.ids):
        if len(set(cells[start:stop])) > 1:
            raise InputError(
                f"column {name!r} must have one value in each series, unlike in {id!r}"
            )
    return [cells[start] for start in X.starts[:-1]]


def decision(options: Namespace, model: Any) -> dict[str, Any]:
    """The parameters that --positive, --threshold and --cost set."""
    params = {} if options.positive is None else {"positive": options.positive}
    if options.threshold is not None:
        params["threshold"] = check_float("--threshold", options.threshold, 0, 1, "(]")
    if options.cost is not None:  # From this risk up, a false alarm is the cheaper mistake.
        params["threshold"] = 1 / (1 + check_float("--cost", options.cost, 0, math.inf, "()"))
    if params and "positive" not in model.get_params():
        raise InputError("--positive, --threshold and --cost are for classes, not for numbers")
    if params.keys() == {"positive"} and hasattr(model, "schema_") and model.threshold is not None:
        saved = model.positive_
        if model.set_params(**params).positive_ != saved:
            raise InputError(
                f"the model's threshold is for {saved!r}; with another --positive, "
                "give --threshold or --cost too"
            )
    return params


def plugins(options: Namespace) -> list[Plugin]:
    return [mt.Plugin.load(path) for path in options.plugin]


def sql_options(options: Namespace) -> dict[str, Any]:
    return {name: getattr(options, name) for name in ("proba", "dialect", "table")}


def load_model(options: Namespace) -> Any:
    return mt.load(options.model, plugins=plugins(options))


def check_outputs(options: Namespace, *outputs: str | None) -> None:
    """Refuse, before any long work, an output that cannot be written or would destroy an input."""
    inputs = [getattr(options, name, None) for name in ("data", "test", "model", "file", "grammar")]
    sources = [*filter(None, inputs), *getattr(options, "plugin", ())]
    seen = set()
    for output in outputs:
        if output is None or output == "-":
            continue
        path = os.path.realpath(output)
        folder = os.path.dirname(path)
        if os.path.isdir(path) or output.endswith(("/", os.sep)):
            raise InputError(f"cannot write {output}: it is a folder")
        if not os.path.isdir(folder):
            raise InputError(f"cannot write {output}: there is no folder {folder}")
        if os.path.exists(output) and not os.path.isfile(output):  # It is a device or a pipe.
            continue
        if not all(os.access(p, os.W_OK) for p in (folder, path) if os.path.exists(p)):
            raise InputError(f"cannot write {output}: permission denied")
        if any(_same_file(path, source) for source in sources):
            raise InputError(f"{output} is an input, and would be overwritten; name another file")
        if path in seen:
            raise InputError(f"{output} is named for two outputs")
        seen.add(path)


def check_replaceable(path: str, endings: tuple[str, ...], opening: bytes, what: str) -> None:
    """Refuse to write over a file that is not of this kind, by its name or by its first bytes."""
    if path.lower().endswith(endings) or not os.path.isfile(path) or standard_stream(path):
        return
    with suppress(OSError), open(path, "rb") as file:
        if opening.startswith(file.read(len(opening))):
            return
    raise InputError(f"{path} exists and is not {what}, so it is left alone; name another file")


def _same_file(path: str, source: str) -> bool:
    with suppress(OSError):
        return os.path.samestat(os.stat(path), os.fstat(0) if source == "-" else os.stat(source))
    return False
