"""Turn a saved model into source code that needs nothing else: Python, SQL or C99."""

from __future__ import annotations

from argparse import ArgumentParser, Namespace

from ..core.parts import optional
from .options import add_model_argument, check_outputs, load_model
from .terminal import deliver


def add_arguments(parser: ArgumentParser) -> None:
    add_model_argument(parser)
    about = "such as sql or c (default: by the ending of the output's name, or else python)"
    parser.add_argument("--to", "--format", metavar="LANGUAGE", help=about)
    parser.add_argument("-o", "--output", metavar="FILE", help="default: standard output")


def run(options: Namespace) -> None:
    exports = optional("exports")
    check_outputs([options.output], [options.model, *options.plugin])
    language = options.to or exports.language_of(options.output or "") or "python"
    deliver(exports.export(load_model(options), language), options.output)
