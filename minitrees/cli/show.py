"""Print or draw a saved model.

minitrees show model.json --rules
minitrees show model.json -o tree.svg
minitrees show model.json --importances permutation --data held_out.csv
"""

from __future__ import annotations

from argparse import Namespace
from typing import Any

from ..core.errors import InputError
from . import mt
from .options import Parser, check_outputs, load_model, read
from .terminal import deliver, note, say


def add_arguments(parser: Parser) -> None:
    parser.add_model_argument()
    view = parser.add_mutually_exclusive_group().add_argument
    about = "such as svg, dot, mermaid, png or pdf (default: by -o's ending, or else text)"
    view("--format", type=str.lower, help=about)
    view("--rules", dest="format", action="store_const", const="rules", help="--format rules")
    about = "chart the features' importances (default: gain; permutation needs --data)"
    kinds = ["gain", "rows", "permutation"]
    view("--importances", nargs="?", const="gain", choices=kinds, help=about)
    add = parser.add_argument
    add("--tree", metavar="N", type=int, help="one member of an ensemble, counted from 1")
    add("--max-depth", metavar="N", type=int, help="fold the tree below this depth")
    add("--data", metavar="DATA", help="cases to shuffle, or series to draw beside their rules")
    parser.add_output_option()
    parser.add_metric_option()
    parser.add_data_options()


def run(options: Namespace) -> None:
    check_outputs(options, options.output)
    if options.metric and options.importances != "permutation":
        raise InputError("--metric is for --importances permutation")
    model = load_model(options)
    data = options.data and read(options, options.data, schema=model.schema_)
    path = None if options.output == "-" else options.output
    if not options.importances:
        _draw(options, model, data, path)
    elif path:
        deliver(f"{_importances(model, options, data)}\n", path)
    else:
        say(_importances(model, options, data))


def _draw(options: Namespace, model: Any, data: Any, path: str | None) -> None:
    text = mt.draw(
        model, path, options.format, max_depth=options.max_depth, tree=options.tree, data=data
    )
    if path:
        note(f"wrote {path}", "")
    elif options.format in (None, "text", "rules"):
        say(text)
    else:
        deliver(text + "\n")


def _importances(model: Any, options: Namespace, data: Any) -> object:
    kind = options.importances
    if kind == "permutation":
        if not data or data[1] is None:
            raise InputError("permutation importances need --data, with the target in it")
        ranks = getattr(model, "positive_", None) in data[1] and len(set(data[1])) > 1
        metric = options.metric or ("auc" if ranks else None)
        return mt.permutation_importances(model, *data, metric=metric)
    if kind == "rows" and not hasattr(model, "rules"):
        raise InputError("a Gaussian process splits no rows; use --importances gain or permutation")
    return model.importances(kind) if kind == "rows" else model.importances()
