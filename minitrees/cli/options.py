"""The parser, and the options that commands share: data, plugins, models and outputs."""

from __future__ import annotations

import csv
import os
from argparse import ArgumentParser, Namespace, RawDescriptionHelpFormatter
from collections.abc import Iterable
from contextlib import suppress
from functools import partial
from typing import TYPE_CHECKING, Any, NoReturn

from ..core.errors import InputError
from . import mt
from .terminal import say

if TYPE_CHECKING:
    from .. import Plugin

# These options go to `read_data` under their own names.
_READER_OPTIONS = (
    *("target", "id", "time", "step", "date_order", "categorical", "numeric", "drop"),
    *("missing", "header", "delimiter", "decimal", "encoding", "labelled_only"),
)


class Parser(ArgumentParser):
    """A parser whose mistakes are one line, like any other bad input."""

    def __init__(self, command: str, description: str | None) -> None:
        # Without a width, argparse imports shutil, which is slow and missing from minimal Pythons.
        formatter = partial(RawDescriptionHelpFormatter, max_help_position=26, width=80)
        super().__init__(command, description=description, formatter_class=formatter)

    def error(self, message: str) -> NoReturn:
        raise InputError(f"{message}; see `{self.prog} --help`")

    def print_help(self, file: object = None) -> None:
        say(self.format_help().rstrip())


def add_data_options(parser: ArgumentParser) -> None:
    add = parser.add_argument_group("reading the data").add_argument
    names: dict[str, Any] = {"type": comma_list, "action": "extend"}
    add("--target", metavar="COL", help="the column to predict (default: the last)")
    add("--labelled-only", action="store_true", help="leave out a table's rows with no target")
    add("--id", metavar="COL", help="the column that tells series apart, with one row per step")
    add("--time", metavar="COL", help="the column that orders a series' steps")
    add("--no-time", dest="time", action="store_const", const=False, help="keep the file's order")
    add("--step", help="put the steps on a grid of this spacing, such as 0.5 or 5min")
    add("--date-order", choices=["dmy", "mdy", "ymd"], help="how to read 01/02/03")
    add("--categorical", metavar="COLS", help="columns to read as categories", **names)
    add("--numeric", metavar="COLS", help="columns to read as numbers", **names)
    add("--drop", metavar="COLS", help="columns to leave out", **names)
    add("--missing", metavar="WORDS", help="more words that mean a missing value", **names)
    add("--header", action="store_const", const=True, help="the first row names the columns")
    add("--no-header", dest="header", action="store_const", const=False, help="it does not")
    add("--delimiter", metavar="CHAR", help="the separator, or `tab` (default: found in the file)")
    add("--decimal", metavar="CHAR", help="the decimal mark (default: found in the file)")
    add("--encoding", metavar="NAME", help="the text's encoding (default: UTF-8)")


def comma_list(text: str) -> list[str]:
    """Names between commas. One that has a comma in it is quoted, as in CSV."""
    return [name.strip() for row in csv.reader(text.splitlines()) for name in row]


def read(options: Namespace, source: str, **overrides: Any) -> tuple[Any, Any]:
    """A table or series, and their labels or None."""
    if source != "-" and source not in mt.DATASETS and not os.path.exists(source):
        raise InputError(
            f"there is no file {source!r}; the bundled sets are {', '.join(mt.DATASETS)}"
        )
    given = {name: getattr(options, name, None) for name in _READER_OPTIONS}
    X, y = mt.read_data(source, **{**given, **overrides})
    return X, y


def read_labelled(options: Namespace, source: str, **overrides: Any) -> tuple[Any, list[Any]]:
    """A table or series, and the labels that they must have."""
    X, y = read(options, source, **overrides)
    if y is None:
        raise InputError(f"{source} has no labels to learn from or to score against")
    return X, y


def add_plugin_option(parser: ArgumentParser) -> None:
    about = "run this Python file, which adds operators to formulas (may be repeated)"
    parser.add_argument("--plugin", metavar="FILE.py", action="append", default=[], help=about)


def plugins(options: Namespace) -> list[Plugin]:
    return [mt.Plugin.load(path) for path in options.plugin]


def add_model_argument(parser: ArgumentParser) -> None:
    parser.add_argument("model", metavar="MODEL", help="a file saved by `fit -o`")
    add_plugin_option(parser)


def load_model(options: Namespace) -> Any:
    return mt.load(options.model, plugins=plugins(options))


def check_outputs(outputs: Iterable[str | None], inputs: Iterable[str | None]) -> None:
    """Refuse, before any long work, an output that cannot be written or would destroy an input."""
    sources = [source for source in inputs if source is not None]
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


def _same_file(path: str, source: str) -> bool:
    with suppress(OSError):
        return os.path.samestat(os.stat(path), os.fstat(0) if source == "-" else os.stat(source))
    return False
