"""Turn a saved model into source code that needs nothing else: Python, SQL or C99."""

from __future__ import annotations

import os
from argparse import ArgumentParser, Namespace

from .inputs import add_model_argument, check_outputs, load_model
from .terminal import deliver

_LANGUAGES = {".py": "python", ".sql": "sql", ".c": "c"}


def language_of(path: str) -> str | None:
    return _LANGUAGES.get(os.path.splitext(path)[1].lower())


def add_arguments(parser: ArgumentParser) -> None:
    add_model_argument(parser)
    about = "default: by the ending of the output's name, or else python"
    parser.add_argument("--to", "--format", choices=_LANGUAGES.values(), type=str.lower, help=about)
    parser.add_argument("-o", "--output", metavar="FILE", help="default: standard output")


def run(options: Namespace) -> None:
    from .. import export

    check_outputs([options.output], [options.model, *options.plugin])
    language = options.to or language_of(options.output or "") or "python"
    deliver(export(load_model(options), language), options.output)
