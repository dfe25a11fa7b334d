"""Turn a model that XGBoost saved as JSON, or LightGBM as text, into a model file.

Example: minitrees import booster.json -o model.json --classes stays,leaves
"""

from __future__ import annotations

from argparse import Namespace

from ..core.errors import InputError
from ..core.parts import optional
from . import mt
from .options import Parser, check_outputs, check_replaceable, comma_list
from .terminal import note, say


def add_arguments(parser: Parser) -> None:
    add = parser.add_argument
    add("file", metavar="FILE", help="what the library's save_model wrote")
    add("-o", "--output", required=True, metavar="MODEL", help="the model file to write")
    add("--classes", metavar="LABELS", type=comma_list, help="labels for the classes 0, 1...")
    add("--features", metavar="NAMES", type=comma_list, help="a name for each column")
    about = "a column's categories in the order of their codes: colour=blue,red (may be repeated)"
    add("--categories", metavar="COL=NAMES", action="append", default=[], help=about)


def run(options: Namespace) -> None:
    check_outputs(options, options.output)
    check_replaceable(options.output, (".json",), b"{", "a model")
    with optional("io.model_file").untrusted(options.file, "import") as content:
        read = mt.from_lightgbm if content.startswith(b"tree") else mt.from_xgboost
    pairs = (text.partition("=") for text in options.categories)
    categories = {column.strip(): comma_list(names) for column, _, names in pairs}
    if not all(categories.values()):
        raise InputError("--categories needs COL=NAMES, as in colour=blue,red")
    model = read(options.file, options.features, options.classes, categories)
    mt.save(model, options.output)
    say(str(model))
    note(f"wrote {options.output}", "")
