"""Print a saved model."""

from __future__ import annotations

from argparse import ArgumentParser, Namespace
from typing import Any

from .inputs import add_model_argument, load_model
from .terminal import say


def add_arguments(parser: ArgumentParser) -> None:
    add_model_argument(parser)
    parser.add_argument("--rules", action="store_true", help="as a list of rules")
    parser.add_argument("--importances", action="store_true", help="a chart of the features")


def run(options: Namespace) -> None:
    model = load_model(options)
    if options.importances:
        say(importances_of(model))
    else:
        say(model.rules() if options.rules else model)


def importances_of(model: Any) -> Any:
    return model.importances()
