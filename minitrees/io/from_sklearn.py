"""Turning scikit-learn's fitted trees and forests into ours, without importing it."""

from __future__ import annotations

import math
from collections.abc import Sequence
from typing import Any

from ..core.errors import InputError, NotFittedError
from ..data.labels import as_labels
from ..models.forests import ForestClassifier, ForestRegressor
from ..models.tree_model import TreeModel
from ..models.trees import TreeClassifier, TreeRegressor
from ..tree.decision import Decision, rarer_of_two
from ..tree.ensemble import TreeEnsemble
from ..tree.links import EXP, IDENTITY, SOFTMAX
from ..tree.predicates import MISSING_FAILS, MISSING_PASSES, MISSING_PASSES_SILENTLY, Interval
from ..tree.target import NodeStats
from ..tree.tree import Tree
from .boosted import (
    Fork,
    Leaf,
    Nodes,
    boosted,
    classes_of,
    codes_in,
    link_of,
    schema_of,
    widest_threshold,
)

_TREES = ("DecisionTree", "ExtraTree")
_ENSEMBLES = ("RandomForest", "ExtraTrees", "Bagging")
_BOOSTED = ("GradientBoosting", "HistGradientBoosting")
_LINKS = {
    **dict.fromkeys(["log_loss", "exponential"], SOFTMAX),
    **dict.fromkeys(["squared_error", "absolute_error", "huber", "quantile"], IDENTITY),
    **dict.fromkeys(["poisson", "gamma"], EXP),
}


def from_sklearn(model: Any, feature_names: Any = None, class_names: Any = None) -> TreeModel:
    """A minitrees model that predicts just what this scikit-learn model does.

    model: a fitted decision tree, random forest, set of extra trees or bag of trees, or
        either kind of gradient boosting.
    feature_names: a name for each column. By default they are the model's own, or x0, x1...
    class_names: labels to replace those in `model.classes_`, as a list in that order or a dict.
    """
    _check_kind(model)
    given = getattr(model, "feature_names_in_", None) if feature_names is None else feature_names
    classes = classes_of(as_labels(getattr(model, "classes_", [])), class_names)
    if _is_one_of(model, _BOOSTED):
        return _boosted(model, given, classes)
    estimators, schema = _estimators_of(model), schema_of(model.n_features_in_, given, {})
    names = [field.name for field in schema.fields]
    # Each bagged tree has its own selection of the columns.
    selections = getattr(model, "estimators_features_", [range(len(names))] * len(estimators))
    columns = [[names[column] for column in selection] for selection in selections]
    incomplete = {name for pair in zip(estimators, columns) for name in _saw_missing(*pair)}
    trees = [
        _convert(estimator.tree_, its_names, _stats_of(estimator, classes), incomplete)
        for estimator, its_names in zip(estimators, columns)
    ]
    if not classes and estimators[0].criterion not in ("squared_error", "friedman_mse"):
        for tree in trees:  # Their impurity is no variance, and their value may be no mean.
            tree.values, tree.stats = tree.values, [s._replace(value=()) for s in tree.stats]
    converted: TreeModel
    if _is_one_of(model, _TREES):
        converted = (TreeClassifier if classes else TreeRegressor)(prune=False)
    else:
        converted = (ForestClassifier if classes else ForestRegressor)(n_estimators=len(trees))
    converted._adopt(schema, classes)
    converted.ensemble_ = TreeEnsemble(schema, converted._classes, trees)
    if classes:
        converted._decide_by(Decision(rarer_of_two(trees[0].stats[0].value)))
    converted.imported_ = True
    return converted


def _convert(source: Any, names: list[str], stats: list[NodeStats], incomplete: set[str]) -> Tree:
    """One of scikit-learn's trees in preorder. `incomplete` features had missing values."""
    lefts, rights = source.children_left.tolist(), source.children_right.tolist()
    features, thresholds = source.feature.tolist(), source.threshold.tolist()
    missing_left = source.missing_go_to_left.tolist()
    tree = Tree()
    stack: list[tuple[int, int, Interval | None]] = [(0, -1, None)]
    while stack:
        node, parent, predicate = stack.pop()
        number = tree.add(parent, predicate, stats[node])
        if lefts[node] >= 0:
            name = names[features[node]]
            passing = MISSING_PASSES if name in incomplete else MISSING_PASSES_SILENTLY
            left, right = (
                (passing, MISSING_FAILS) if missing_left[node] else (MISSING_FAILS, passing)
            )
            # An infinite threshold separates missing values from all numbers.
            cut = math.inf if thresholds[node] == math.inf else widest_threshold(thresholds[node])
            stack.append((rights[node], number, Interval(name, cut, math.inf, right)))
            stack.append((lefts[node], number, Interval(name, -math.inf, cut, left)))
    return tree


def _saw_missing(estimator: Any, names: list[str]) -> set[str]:
    """The features that must have had missing values in training, so that rules should say so.

    Otherwise scikit-learn sends missing values to the larger child, and never tests for them.
    """
    source = estimator.tree_
    sizes = source.n_node_samples
    left_excess = sizes[source.children_left] - sizes[source.children_right]
    to_smaller = left_excess * (2.0 * source.missing_go_to_left - 1) < 0
    revealing = (source.children_left >= 0) & (to_smaller | (source.threshold == math.inf))
    return {names[feature] for feature in source.feature[revealing].tolist()}


def _stats_of(estimator: Any, classes: Sequence[Any] | None) -> list[NodeStats]:
    source = estimator.tree_
    values = source.value[:, 0, :].tolist()
    if classes and len(estimator.classes_) < len(classes):  # its bag lacked some classes
        known = estimator.classes_.tolist()
        shares = (dict(zip(known, value)) for value in values)
        values = [[share.get(at, 0.0) for at in range(len(classes))] for share in shares]
    impurities = [max(impurity, 0.0) for impurity in source.impurity.tolist()]
    sizes, weights = source.n_node_samples.tolist(), source.weighted_n_node_samples.tolist()
    stats = list(map(NodeStats, sizes, weights, map(tuple, values), impurities))
    if classes and sizes == weights:  # with weights or a bootstrap, the counts are lost
        stats = [s._replace(counts=tuple(round(p * s.size) for p in s.value)) for s in stats]
    return stats


def _is_one_of(model: Any, families: Sequence[str]) -> bool:
    """Only scikit-learn's own classes count, since a subclass may predict in another way."""
    name = type(model).__name__.removesuffix("Classifier").removesuffix("Regressor")
    return type(model).__module__.startswith("sklearn.") and name in families


def _check_kind(model: Any) -> None:
    name = type(model).__name__
    if not _is_one_of(model, _TREES + _ENSEMBLES + _BOOSTED):
        raise InputError(
            "from_sklearn takes scikit-learn's decision trees, random forests, extra trees, "
            f"bagged trees and gradient boosting, not a {name}"
        )
    if not any(hasattr(model, part) for part in ("tree_", "estimators_", "_predictors")):
        raise NotFittedError(f"this {name} is not fitted yet; call fit first")


def _estimators_of(model: Any) -> list[Any]:
    name, estimators = type(model).__name__, list(getattr(model, "estimators_", [model]))
    first = estimators[0]
    if not _is_one_of(first, _TREES):
        raise InputError(f"from_sklearn takes bagged trees, not a bag of {type(first).__name__}")
    if first.n_outputs_ > 1:
        raise InputError(f"from_sklearn takes one target, but this {name} has {first.n_outputs_}")
    if not hasattr(first, "monotonic_cst"):  # before this, leaves held counts and not shares
        raise InputError("from_sklearn needs a model made by scikit-learn 1.4 or later")
    return estimators


def _boosted(model: Any, names: Any, classes: list[Any] | None) -> TreeModel:
    """Either kind of gradient boosting. scikit-learn has no public name for some of its parts."""
    link, categories = link_of(model.loss, _LINKS), {}
    if hasattr(model, "estimators_"):
        if model.init not in (None, "zero"):
            raise InputError("from_sklearn takes no gradient boosting that starts from init=")
        doubled = 2 if model.loss == "exponential" else 1  # It learns half of the log odds.
        base = doubled * model._raw_predict_init([[0.0] * model.n_features_in_])[0]
        trees = [_nodes(e.tree_, doubled * model.learning_rate) for e in model.estimators_.flat]
    else:
        base, columns = model._baseline_prediction.ravel(), list(range(model.n_features_in_))
        if model.is_categorical_ is not None:  # Such columns are encoded, and moved to the front.
            columns.sort(key=lambda at: not model.is_categorical_[at])
            known = model._preprocessor.named_transformers_["encoder"].categories_
            for at, values in zip(columns, known):
                categories[at] = [v for v in values.tolist() if v is not None and v == v]
        trees = [_binned_nodes(tree, columns) for turn in model._predictors for tree in turn]
    schema = schema_of(
        model.n_features_in_, names, categories, doubles=hasattr(model, "_predictors")
    )
    return boosted(schema, classes, link, base.tolist(), trees)


def _nodes(tree: Any, scale: float) -> Nodes:
    nodes: dict[int, Leaf | Fork] = {}
    weights, sizes = tree.weighted_n_node_samples.tolist(), tree.n_node_samples.tolist()
    losses = (tree.impurity * weights).tolist()
    for at, (yes, no) in enumerate(zip(tree.children_left.tolist(), tree.children_right.tolist())):
        if yes < 0:
            nodes[at] = Leaf(tree.value.item(at) * scale, sizes[at], weights[at])
        else:
            gain, cut = losses[at] - losses[yes] - losses[no], widest_threshold(tree.threshold[at])
            fork = Fork(int(tree.feature[at]), yes, no, gain, cut, None, sizes[yes] > sizes[no])
            nodes[at] = fork._replace(passing=MISSING_PASSES_SILENTLY)
    return nodes


def _binned_nodes(tree: Any, columns: list[int]) -> Nodes:
    nodes: dict[int, Leaf | Fork] = {}
    for at, row in enumerate(tree.nodes.tolist()):
        node = dict(zip(tree.nodes.dtype.names, row))
        if node["is_leaf"]:
            nodes[at] = Leaf(node["value"], node["count"], node["count"])
            continue
        codes, is_left = None, bool(node["missing_go_to_left"])
        if node["is_categorical"]:
            codes = codes_in(tree.raw_left_cat_bitsets[node["bitset_idx"]])
        yes, no, gain, cut = (node[key] for key in ("left", "right", "gain", "num_threshold"))
        nodes[at] = Fork(columns[node["feature_idx"]], yes, no, gain, cut, codes, is_left, is_left)
    return nodes
