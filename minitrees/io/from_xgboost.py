"""Reading the JSON file of XGBoost's `save_model`, without XGBoost."""

from __future__ import annotations

import math
from typing import Any

from ..core.compat import require
from ..core.errors import InputError
from ..core.events import emit
from ..core.files import Path
from ..models.tree_model import TreeModel
from ..tree.links import EXP, IDENTITY, SOFTMAX
from .boosted import Fork, Leaf, Nodes, boosted, classes_of, importing, link_of, schema_of
from .from_sklearn import float32, next_float32, widest_threshold
from .json_checks import count, damaged

_PLAIN = "squarederror", "squaredlogerror", "absoluteerror", "pseudohubererror", "quantileerror"
_LINKS = {
    **dict.fromkeys(["binary:logistic", "multi:softprob", "multi:softmax"], SOFTMAX),
    **dict.fromkeys([f"reg:{name}" for name in _PLAIN], IDENTITY),
    **dict.fromkeys(["count:poisson", "reg:gamma", "reg:tweedie"], EXP),
}
_MOST = 10**6  # of features, classes or one feature's categories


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
    with importing(path) as content:
        if b'"learner"' not in content:
            raise InputError('it is not what XGBoost writes for save_model("model.json")')
        learner = json.loads(content)["learner"]
        shape, booster = learner["learner_model_param"], learner["gradient_booster"]
        link = link_of(learner["objective"]["name"], _LINKS)
        if booster["name"] not in ("gbtree", "dart") or int(shape.get("num_target", 1)) > 1:
            raise InputError("only the boosters gbtree and dart, with one target, are supported")
        model = booster.get("gbtree", booster)["model"]
        scales = booster.get("weight_drop") or [1.0] * len(model["trees"])
        trees = [_nodes(tree, scales[at]) for at, tree in enumerate(model["trees"])]
        width = count("num_class", int(shape["num_class"]), len(trees)) or 1
        if len(trees) != int(model["gbtree_model_param"]["num_trees"]):
            raise damaged("it lacks some of its trees")
        # A round may hold several trees for one class and then several for the next.
        turns: list[list[Nodes]] = [[] for _ in range(width)]
        for at, tree in enumerate(trees):
            turns[count("a tree's class", model["tree_info"][at])].append(tree)
        if len(set(map(len, turns))) > 1:
            raise damaged("its classes have different numbers of trees")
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
        schema = schema_of(size, names, _categories(model, trees), categories)
        classes = classes_of([*range(max(width, 2))] if link == SOFTMAX else [], class_names)
        return boosted(schema, classes, link, base * (width // len(base)), trees)


def _nodes(tree: Any, scale: float) -> Nodes:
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


def _categories(model: Any, trees: list[Nodes]) -> dict[int, Any]:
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
