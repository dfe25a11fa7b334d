"""Reading the files that XGBoost and LightGBM save, without either library."""

from __future__ import annotations

import math
import re
from typing import Any

from ..core.compat import require
from ..core.errors import InputError
from ..core.events import emit
from ..core.files import Path
from ..data.schema import Names
from ..models.tree_model import TreeModel
from ..tree.links import EXP, IDENTITY, SOFTMAX
from ..tree.predicates import MISSING_PASSES, MISSING_PASSES_SILENTLY
from .boosted import (
    Fork,
    Leaf,
    Nodes,
    boosted,
    classes_of,
    codes_in,
    float32,
    link_of,
    next_float32,
    schema_of,
    widest_threshold,
)
from .json_checks import count, damaged
from .model_file import untrusted

_PLAIN = "squarederror", "squaredlogerror", "absoluteerror", "pseudohubererror", "quantileerror"
_XGBOOST_LINKS = {
    **dict.fromkeys(["binary:logistic", "multi:softprob", "multi:softmax"], SOFTMAX),
    **dict.fromkeys([f"reg:{name}" for name in _PLAIN], IDENTITY),
    **dict.fromkeys(["count:poisson", "reg:gamma", "reg:tweedie"], EXP),
}
_MOST = 10**6  # of features, classes or one feature's categories
_LIGHTGBM_LINKS = {
    **dict.fromkeys(["binary", "cross_entropy", "multiclass"], SOFTMAX),
    **dict.fromkeys(["regression", "regression_l1", "huber", "fair", "quantile", "mape"], IDENTITY),
    **dict.fromkeys(["poisson", "gamma", "tweedie"], EXP),
}
_CATEGORICAL, _DEFAULT_LEFT, _ZERO_IS_MISSING, _NAN_IS_MISSING = 1, 2, 4, 8  # in decision_type
_ZERO = 1.0000000180025095e-35  # LightGBM reads whatever is no larger than this as 0.


def from_xgboost(
    path: Path, feature_names: Any = None, class_names: Any = None, categories: Any = None
) -> TreeModel:
    """A model that predicts what this XGBoost model does; after early stopping, at its best round.

    path: the file that `save_model("model.json")` wrote.
    feature_names: a name for each column. By default they are the file's own, or x0, x1...
    class_names: labels for the classes 0, 1..., as a list or a dict.
    categories: {column: its categories in the order of their codes}, where the file lacks them.
    """
    json = require("json", "importing from XGBoost", "import it elsewhere, and export it as Python")
    with untrusted(path, "import") as content:
        if b'"learner"' not in content:
            raise InputError('it is not what XGBoost writes for save_model("model.json")')
        learner = json.loads(content)["learner"]
        shape, booster = learner["learner_model_param"], learner["gradient_booster"]
        link = link_of(learner["objective"]["name"], _XGBOOST_LINKS)
        if booster["name"] not in ("gbtree", "dart") or int(shape.get("num_target", 1)) > 1:
            raise InputError("only the boosters gbtree and dart, with one target, are supported")
        model = booster.get("gbtree", booster)["model"]
        scales = booster.get("weight_drop") or [1.0] * len(model["trees"])
        trees = [_xgboost_nodes(tree, scales[at]) for at, tree in enumerate(model["trees"])]
        width = count("num_class", int(shape["num_class"]), len(trees)) or 1
        # A round may hold several trees for one class and then several for the next.
        turns: list[list[Nodes]] = [[] for _ in range(width)]
        for at, tree in enumerate(trees):
            turns[count("a tree's class", model["tree_info"][at])].append(tree)
        if {len(turn) * width for turn in turns} != {int(model["gbtree_model_param"]["num_trees"])}:
            raise damaged("it lacks some of its trees")
        trees = [tree for turn in zip(*turns) for tree in turn]
        if best := learner.get("attributes", {}).get("best_iteration"):
            rounds = count("best_iteration", int(best)) + 1
            trees = trees[: rounds * width * int(model["gbtree_model_param"]["num_parallel_tree"])]
            emit("note", f"the model ends at round {rounds}, which early stopping found best")
        base = [float32(float(score)) for score in shape["base_score"].strip("[]").split(",")]
        if link == EXP or (link == SOFTMAX and width == 1):  # It is saved as a prediction.
            base = [math.log(base[0] if link == EXP else base[0] / (1 - base[0]))]
        if len(base) not in (1, width) or (width > 1 and link != SOFTMAX):
            raise damaged("its base score does not suit its classes")
        size = count("num_feature", int(shape["num_feature"]), _MOST)
        names = (learner.get("feature_names") or None) if feature_names is None else feature_names
        schema = schema_of(size, names, _xgboost_categories(model, trees), categories)
        classes = classes_of([*range(max(width, 2))] if link == SOFTMAX else [], class_names)
        return boosted(schema, classes, link, base * (width // len(base)), trees)


def _xgboost_nodes(tree: Any, scale: float) -> Nodes:
    if int(tree["tree_param"].get("size_leaf_vector", 1)) > 1:
        raise InputError("trees with a vector in each leaf (multi_output_tree) are not supported")
    spans = zip(*(tree.get(f"categories_{part}", ()) for part in ("nodes", "segments", "sizes")))
    codes = {at: set(tree["categories"][start : start + size]) for at, start, size in spans}
    nodes: dict[int, Leaf | Fork] = {}
    for at, left in enumerate(tree["left_children"]):
        right, value = tree["right_children"][at], float32(float(tree["split_conditions"][at]))
        feature, gain = tree["split_indices"][at], tree["loss_changes"][at]
        missing_left = bool(tree["default_left"][at])
        if left == -1:
            nodes[at] = Leaf(value * scale, 0, tree["sum_hessian"][at])
        elif at in codes:
            nodes[at] = Fork(feature, right, left, gain, 0.0, codes[at], not missing_left)
        else:  # XGBoost tests float32(x) < value.
            cut = value if value == math.inf else widest_threshold(next_float32(value, -1))
            nodes[at] = Fork(feature, left, right, gain, cut, None, missing_left)
    return nodes


def _xgboost_categories(model: Any, trees: list[Nodes]) -> dict[int, Any]:
    """Each categorical column's names, which files have from version 3.1 on, or else its codes."""
    found: dict[int, Any] = {}
    for node in (node for nodes in trees for node in nodes.values()):
        if isinstance(node, Fork) and node.codes:
            size = count("a category's code", max(node.codes), _MOST) + 1
            found[node.feature] = range(max(size, len(found.get(node.feature, ()))))
    for at, column in enumerate(model.get("cats", {}).get("enc", ())):
        values, ends = column["values"], column.get("offsets")
        if ends and all(0 <= byte < 128 for byte in values):
            found[at] = [bytes(values[start:end]).decode() for start, end in zip(ends, ends[1:])]
        elif values:  # Beyond ASCII, XGBoost cuts names at the wrong bytes and loses the last.
            found[at] = None if ends else values
    return found


def from_lightgbm(
    path: Path, feature_names: Any = None, class_names: Any = None, categories: Any = None
) -> TreeModel:
    """A model that predicts what this LightGBM model does.

    path: the file that `save_model("model.txt")` wrote.
    feature_names: a name for each column. By default they are the file's own, or x0, x1...
    class_names: labels for the classes 0, 1..., as a list or a dict.
    categories: {column: its categories in the order of their codes}, where the file lacks them.
    """
    with untrusted(path, "import") as content:
        if not content.startswith(b"tree"):
            raise InputError('it is not what LightGBM writes for save_model("model.txt")')
        body, footer = content.decode().replace("\r\n", "\n").split("\nend of trees\n")
        if "\nparameters:" in footer and "\nend of parameters" not in footer:
            raise damaged("it is cut short")
        header, *blocks = map(_entries, body.split("\nTree="))
        objective, *options = header.get("objective", ["custom"])
        link = link_of(f"{objective} sqrt" if "sqrt" in options else objective, _LIGHTGBM_LINKS)
        width = count("num_class", int(*header["num_class"]), len(blocks))
        if len(blocks) != len(header["tree_sizes"]) or (width > 1) != (objective == "multiclass"):
            raise damaged("it has the wrong number of trees")
        scale = float(options[0].removeprefix("sigmoid:")) if objective == "binary" else 1.0
        scale /= len(blocks) / width if "average_output" in header else 1  # a random forest
        trees = [_lightgbm_nodes(block, scale) for block in blocks]
        own = header["feature_names"]
        if feature_names is None and own != [f"Column_{at}" for at in range(len(own))]:
            feature_names = own
        names = [field.name for field in schema_of(len(own), feature_names, {}).fields]
        given = set(map(Names(names).position, categories or ()))
        found = _lightgbm_categories(header["feature_infos"], footer, given)
        schema = schema_of(len(own), feature_names, found, categories, doubles=True)
        if any(int(kind) & _ZERO_IS_MISSING for b in blocks for kind in b["decision_type"]):
            schema = schema._replace(missing=("0", str(_ZERO), str(-_ZERO)))
        classes = classes_of([*range(max(width, 2))] if link == SOFTMAX else [], class_names)
        return boosted(schema, classes, link, [0.0] * width, trees)


def _entries(block: str) -> dict[str, list[str]]:
    lines = (line.partition("=") for line in block.split("\n"))
    return {key: words.split(" ") if words else [] for key, _, words in lines}


def _lightgbm_nodes(tree: dict[str, list[str]], scale: float) -> Nodes:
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
            codes = codes_in(tree["cat_threshold"][start:end])
            nodes[at] = Fork(feature, left, right, gain, cut, codes, False)
        else:  # Where training saw no missing value, one is read as 0.
            saw_any = kind & (_ZERO_IS_MISSING | _NAN_IS_MISSING)
            is_left = bool(kind & _DEFAULT_LEFT) if saw_any else cut >= 0
            passing = MISSING_PASSES if saw_any else MISSING_PASSES_SILENTLY
            nodes[at] = Fork(feature, left, right, gain, cut, None, is_left, is_left, passing)
    return nodes if len(nodes) > 1 else {0: nodes[-1]}


def _lightgbm_categories(infos: list[str], footer: str, given: set[int]) -> dict[int, Any]:
    """Each categorical column's names, if it came from pandas, or else its codes."""
    found: dict[int, Any] = {
        at: range(count("a category's code", max(map(int, info.split(":"))), _MOST) + 1)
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
            f"it lists the categories of {len(lists)} columns, but does not say which; pass "
            "categories={column: [...]} (--categories) for each column of pandas' category type"
        )
    return dict(zip(columns, lists)) if len(lists) == len(columns) else found
