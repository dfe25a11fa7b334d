"""Turning scikit-learn's fitted trees and forests into ours, without importing it."""

from __future__ import annotations

import math
import struct
from collections.abc import Sequence
from typing import Any

from ..core.errors import InputError, NotFittedError
from ..data.columns import Field
from ..data.labels import as_labels
from ..data.schema import Schema, check_distinct, default_names
from ..models.forests import ForestClassifier, ForestRegressor
from ..models.tree_model import TreeModel
from ..models.trees import TreeClassifier, TreeRegressor
from ..tree.decision import Decision, rarer_of_two
from ..tree.ensemble import TreeEnsemble
from ..tree.predicates import MISSING_FAILS, MISSING_PASSES, MISSING_PASSES_SILENTLY, Interval
from ..tree.target import NodeStats
from ..tree.tree import Tree

_TREES = ("DecisionTree", "ExtraTree")
_ENSEMBLES = ("RandomForest", "ExtraTrees", "Bagging")


def from_sklearn(model: Any, feature_names: Any = None, class_names: Any = None) -> TreeModel:
    """A minitrees model that predicts just what this scikit-learn model does.

    model: a fitted decision tree, random forest, set of extra trees or bag of trees.
    feature_names: a name for each column. By default they are the model's own, or x0, x1...
    class_names: labels to replace those in `model.classes_`, as a list in that order or a dict.
    """
    estimators = _estimators_of(model)
    schema = _schema_of(model, feature_names)
    classes = _classes_of(model, class_names)
    names = [field.name for field in schema.fields]
    # Each bagged tree has its own selection of the columns.
    selections = getattr(model, "estimators_features_", [range(len(names))] * len(estimators))
    columns = [[names[column] for column in selection] for selection in selections]
    incomplete = {name for pair in zip(estimators, columns) for name in _saw_missing(*pair)}
    trees = [
        _convert(estimator.tree_, its_names, _stats_of(estimator, classes), incomplete)
        for estimator, its_names in zip(estimators, columns)
    ]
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


def widest_threshold(threshold: float) -> float:
    """The largest x for which float32(x) <= threshold, which is the test that scikit-learn makes.

    It lies halfway between two float32s, or just short of that if a tie would round upwards.

    >>> widest_threshold(1.0) == 1 + 2**-24
    True
    """
    below = _float32(threshold)
    if below > threshold:
        below = _next_float32(below, -1)
    halfway = (below + _next_float32(below, 1)) / 2
    return halfway if _float32(halfway) == below else math.nextafter(halfway, -math.inf)


def _float32(number: float) -> float:
    return float(struct.unpack("<f", struct.pack("<f", number))[0])


def _next_float32(number: float, direction: int) -> float:
    if not number:
        return direction * 2.0**-149
    (pattern,) = struct.unpack("<I", struct.pack("<f", number))
    pattern += direction if number > 0 else -direction
    return float(struct.unpack("<f", struct.pack("<I", pattern))[0])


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


def _estimators_of(model: Any) -> list[Any]:
    name = type(model).__name__
    if not _is_one_of(model, _TREES + _ENSEMBLES):
        raise InputError(
            "from_sklearn takes scikit-learn's decision trees, random forests, extra trees and "
            f"bagged trees, not a {name}"
        )
    if not hasattr(model, "tree_") and not hasattr(model, "estimators_"):
        raise NotFittedError(f"this {name} is not fitted yet; call fit first")
    estimators = list(getattr(model, "estimators_", [model]))
    first = estimators[0]
    if not _is_one_of(first, _TREES):
        raise InputError(f"from_sklearn takes bagged trees, not a bag of {type(first).__name__}")
    if first.n_outputs_ > 1:
        raise InputError(f"from_sklearn takes one target, but this {name} has {first.n_outputs_}")
    if not hasattr(first, "monotonic_cst"):  # before this, leaves held counts and not shares
        raise InputError("from_sklearn needs a model made by scikit-learn 1.4 or later")
    return estimators


def _schema_of(model: Any, feature_names: Any) -> Schema:
    given = getattr(model, "feature_names_in_", None) if feature_names is None else feature_names
    size = model.n_features_in_
    names = default_names(size) if given is None else list(map(str, given))
    if len(names) != size:
        raise InputError(f"feature_names has {len(names)} names, but the model has {size} features")
    check_distinct(names, "feature_names")
    return Schema(tuple(Field(name, "numeric") for name in names), named=given is not None)


def _classes_of(model: Any, class_names: Any) -> list[Any] | None:
    if not hasattr(model, "classes_"):
        if class_names is not None:
            raise InputError("class_names were given, but the model is a regressor")
        return None
    labels = as_labels(model.classes_)
    if class_names is None:
        return labels
    if isinstance(class_names, dict):
        class_names = [class_names.get(label, label) for label in labels]
    names = as_labels(class_names)
    if len(names) != len(labels) or len(set(names)) != len(labels):
        raise InputError(f"class_names needs one different name for each of the classes {labels}")
    return names
