"""Turn a saved model into source code that needs nothing else: Python, SQL or C99.

minitrees export alarm.json -o alarm.c
minitrees export --formula "G(heat > 90 -> F[0,5](fan))" -o fan.c
"""

from __future__ import annotations

from argparse import Namespace

from ..core.parts import optional
from . import mt
from .options import Parser, check_outputs, check_replaceable, load_model, sql_options
from .terminal import deliver


def add_arguments(parser: Parser) -> None:
    what = parser.add_mutually_exclusive_group(required=True).add_argument
    what("model", metavar="MODEL", nargs="?", help="a file saved by `fit -o`")
    what("--formula", help="export this temporal formula, and not a model")
    parser.add_plugin_option()
    about = "such as sql or c (default: by the ending of the output's name, or else python)"
    parser.add_argument("--to", "--format", metavar="LANGUAGE", help=about)
    parser.add_output_option()
    parser.add_sql_options()


def run(options: Namespace) -> None:
    exports = optional("exports")
    check_outputs(options, options.output)
    language = options.to or exports.language_of(options.output or "") or "python"
    model = load_model(options) if options.formula is None else mt.Formula(options.formula)
    code = exports.export(model, language, **sql_options(options))
    check_replaceable(options.output or "", (".py", ".sql", ".c", ".h"), code[:2].encode(), "code")
    deliver(code, options.output)
