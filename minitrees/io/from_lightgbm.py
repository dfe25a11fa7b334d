"""Reading the text file of LightGBM's `save_model`, without LightGBM."""

from __future__ import annotations

import math
import re
from typing import Any

from ..core.bits import members
from ..core.compat import require
from ..core.errors import InputError
from ..core.files import Path
from ..data.schema import Names
from ..models.tree_model import TreeModel
from ..tree.links import EXP, IDENTITY, SOFTMAX
from ..tree.predicates import MISSING_PASSES, MISSING_PASSES_SILENTLY
from .boosted import Fork, Leaf, Nodes, boosted, classes_of, importing, link_of, schema_of
from .json_checks import count, damaged

_LINKS = {
    **dict.fromkeys(["binary", "cross_entropy", "multiclass"], SOFTMAX),
    **dict.fromkeys(["regression", "regression_l1", "huber", "fair", "quantile", "mape"], IDENTITY),
    **dict.fromkeys(["poisson", "gamma", "tweedie"], EXP),
}
_CATEGORICAL, _DEFAULT_LEFT, _ZERO_IS_MISSING, _NAN_IS_MISSING = 1, 2, 4, 8  # in decision_type
_ZERO = 1.0000000180025095e-35  # LightGBM reads whatever is no larger than this as 0.


def from_lightgbm(
    path: Path, feature_names: Any = None, class_names: Any = None, categories: Any = None
) -> TreeModel:
    """A model that predicts what this LightGBM model does.

    path: the file that `save_model("model.txt")` wrote.
    feature_names: a name for each column. By default they are the file's own, or x0, x1...
    class_names: labels for the classes 0, 1..., as a list or a dict.
    categories: {column: its categories in the order of their codes}, where the file lacks them.
    """
    with importing(path) as content:
        if not content.startswith(b"tree"):
            raise InputError('it is not what LightGBM writes for save_model("model.txt")')
        body, footer = content.decode().replace("\r\n", "\n").split("\nend of trees\n")
        if "\nparameters:" in footer and "\nend of parameters" not in footer:
            raise damaged("it is cut short")
        header, *blocks = map(_entries, body.split("\nTree="))
        objective, *options = header.get("objective", ["custom"])
        link = link_of(f"{objective} sqrt" if "sqrt" in options else objective, _LINKS)
        width = count("num_class", int(*header["num_class"]), len(blocks))
        if len(blocks) != len(header["tree_sizes"]) or (width > 1) != (objective == "multiclass"):
            raise damaged("it has the wrong number of trees")
        scale = float(options[0].removeprefix("sigmoid:")) if objective == "binary" else 1.0
        scale /= len(blocks) / width if "average_output" in header else 1  # a random forest
        trees = [_nodes(block, scale) for block in blocks]
        own = header["feature_names"]
        if feature_names is None and own != [f"Column_{at}" for at in range(len(own))]:
            feature_names = own
        names = [field.name for field in schema_of(len(own), feature_names, {}).fields]
        given = set(map(Names(names).position, categories or ()))
        found = _categories(header["feature_infos"], footer, given)
        schema = schema_of(len(own), feature_names, found, categories)
        if any(int(kind) & _ZERO_IS_MISSING for b in blocks for kind in b["decision_type"]):
            schema = schema._replace(missing=("0", str(_ZERO), str(-_ZERO)))
        classes = classes_of([*range(max(width, 2))] if link == SOFTMAX else [], class_names)
        return boosted(schema, classes, link, [0.0] * width, trees)


def _entries(block: str) -> dict[str, list[str]]:
    lines = (line.partition("=") for line in block.split("\n"))
    return {key: words.split(" ") if words else [] for key, _, words in lines}


def _nodes(tree: dict[str, list[str]], scale: float) -> Nodes:
    """LightGBM numbers its forks from 0 up and its leaves from -1 down."""
    if tree.get("is_linear") == ["1"]:
        raise InputError("trees with a linear model in each leaf (linear_tree) are not supported")
    nodes: dict[int, Leaf | Fork] = {}
    for at, value in enumerate(tree["leaf_value"]):
        size = int(tree["leaf_count"][at]) if tree["leaf_count"] else 0
        nodes[~at] = Leaf(float(value) * scale, size, size)
    for at in range(int(*tree["num_leaves"]) - 1):
        parts = "decision_type", "split_feature", "left_child", "right_child"
        kind, feature, left, right = (int(tree[part][at]) for part in parts)
        cut, gain = float(tree["threshold"][at]), float(tree["split_gain"][at])
        cut = math.nextafter(cut, -1) if cut == -_ZERO else cut
        if kind & _CATEGORICAL:  # The threshold is the number of a bit set, in 32-bit words.
            start, end = map(int, tree["cat_boundaries"][int(cut) : int(cut) + 2])
            words = (int(word).to_bytes(4, "little") for word in tree["cat_threshold"][start:end])
            codes = set(members(int.from_bytes(b"".join(words), "little")))
            nodes[at] = Fork(feature, left, right, gain, cut, codes, False)
        else:  # Where training saw no missing value, one is read as 0.
            saw_any = kind & (_ZERO_IS_MISSING | _NAN_IS_MISSING)
            is_left = bool(kind & _DEFAULT_LEFT) if saw_any else cut >= 0
            passing = MISSING_PASSES if saw_any else MISSING_PASSES_SILENTLY
            nodes[at] = Fork(feature, left, right, gain, cut, None, is_left, is_left, passing)
    return nodes if len(nodes) > 1 else {0: nodes[-1]}


def _categories(infos: list[str], footer: str, given: set[int]) -> dict[int, Any]:
    """Each categorical column's names, if it came from pandas, or else its codes."""
    found: dict[int, Any] = {
        at: range(count("a category's code", max(map(int, info.split(":"))), 10**6) + 1)
        for at, info in enumerate(infos)
        if info != "none" and not info.startswith("[")
    }
    saved = footer.partition("\npandas_categorical:")[2].strip()
    if saved in ("", "null", "[]"):
        return found
    lists = require("json", "importing categories", "import it on another Python").loads(saved)
    # The lists do not name their columns, and a constant column has no codes in `infos`.
    declared = "".join(re.findall(r"\n\[categorical_feature: ([\d,]+)\]", footer))
    columns = sorted({*found, *given, *map(int, re.findall(r"\d+", declared))})
    if len(lists) != len(columns) and not (len(lists) == len(given) and len(lists) < len(columns)):
        raise InputError(
            f"it lists the categories of {len(lists)} columns, but does not say which; in Python, "
            "pass categories={column: [...]} for each column of pandas' category type"
        )
    return dict(zip(columns, lists)) if len(lists) == len(columns) else found
