"""Turn a model that XGBoost saved as JSON, or LightGBM as text, into a model file.

Example: minitrees import booster.json -o model.json --classes stays,leaves
"""

from __future__ import annotations

from argparse import ArgumentParser, Namespace

from ..core.parts import optional
from . import mt
from .options import check_outputs, check_replaceable
from .terminal import note, say


def add_arguments(parser: ArgumentParser) -> None:
    add = parser.add_argument
    add("file", metavar="FILE", help="what the library's save_model wrote")
    add("-o", "--output", required=True, metavar="MODEL", help="the model file to write")
    add("--classes", metavar="LABELS", help="labels for the classes 0, 1..., such as good,bad")
    add("--features", metavar="NAMES", help="a name for each column (default: the file's own)")


def run(options: Namespace) -> None:
    check_outputs([options.output], [options.file])
    check_replaceable(options.output, (".json",), b"{", "a model")
    with optional("io.boosted").importing(options.file) as content:
        read = mt.from_lightgbm if content.startswith(b"tree") else mt.from_xgboost
    lists = options.features, options.classes
    model = read(options.file, *(text and list(map(str.strip, text.split(","))) for text in lists))
    mt.save(model, options.output)
    say(str(model))
    note(f"wrote {options.output}", "")
