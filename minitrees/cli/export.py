"""Turn a saved model into source code that needs nothing else: Python, SQL or C99.

minitrees export alarm.json -o alarm.c
minitrees export --formula "G(heat > 90 -> F[0,5](fan))" -o fan.c
"""

from __future__ import annotations

from argparse import ArgumentParser, Namespace
from typing import Any

from ..core.parts import optional
from . import mt
from .options import add_plugin_option, check_outputs, load_model
from .terminal import deliver


def add_arguments(parser: ArgumentParser) -> None:
    what = parser.add_mutually_exclusive_group(required=True).add_argument
    what("model", metavar="MODEL", nargs="?", help="a file saved by `fit -o`")
    what("--formula", help="export this temporal formula, and not a model")
    add_plugin_option(parser)
    about = "such as sql or c (default: by the ending of the output's name, or else python)"
    parser.add_argument("--to", "--format", metavar="LANGUAGE", help=about)
    parser.add_argument("-o", "--output", metavar="FILE", help="default: standard output")
    add_sql_options(parser)


def add_sql_options(parser: ArgumentParser) -> None:
    add = parser.add_argument_group("SQL").add_argument
    add("--proba", action="store_true", help="give each class's probability beside the prediction")
    about = "default: SQL that suits both SQLite and PostgreSQL"
    add("--dialect", choices=["sqlite", "postgres", "duckdb", "mysql"], help=about)
    add("--table", metavar="NAME", help="write a whole query, which reads this table")


def sql_options(options: Namespace) -> dict[str, Any]:
    return {name: getattr(options, name) for name in ("proba", "dialect", "table")}


def run(options: Namespace) -> None:
    exports = optional("exports")
    check_outputs([options.output], [options.model, *options.plugin])
    language = options.to or exports.language_of(options.output or "") or "python"
    model = load_model(options) if options.formula is None else mt.Formula(options.formula)
    deliver(exports.export(model, language, **sql_options(options)), options.output)
