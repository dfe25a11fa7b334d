"""Checking and encoding the targets and weights of `fit`, and comparing predictions with them."""

from __future__ import annotations

import math
from collections.abc import Iterable, Mapping, Sequence
from operator import eq, mul
from typing import Any

from ..core.checks import check_float
from ..core.errors import InputError
from ..data.labels import as_labels, check_near_copies
from ..tree.target import Target

LARGEST = 1e50  # squares and products of targets and weights must stay finite


def class_target(y: Any, sample_weight: Any, class_weight: Any, size: int) -> Target:
    labels = sized("y", y, size)
    classes = sorted_labels(labels)
    if len(classes) > max(20, size / 2) and any(type(c) is float and c % 1 for c in classes):
        raise InputError(
            f"the target is continuous ({len(classes):,} different numbers in {size:,} cases), "
            "not a set of classes; use a regressor, or --task regress"
        )
    check_near_copies(labels, classes)
    position = {label: index for index, label in enumerate(classes)}
    values = list(map(position.__getitem__, labels))
    target = Target(values, classes, case_weights(sample_weight, size))
    if class_weight is None:
        return target
    factors = _class_factors(class_weight, target)
    weights = [factors[v] * w for v, w in zip(values, target.weights or [1.0] * size)]
    return target._replace(weights=case_weights(weights, size))


def number_target(y: Any, sample_weight: Any, size: int) -> Target:
    return Target(numbers("y", y, size), None, case_weights(sample_weight, size))


def sorted_labels(labels: Iterable[Any]) -> list[Any]:
    """The different labels: numbers in order, then text in order."""
    try:
        return sorted(dict.fromkeys(labels), key=lambda label: (isinstance(label, str), label))
    except TypeError:
        raise InputError("labels must be text, numbers or Booleans") from None


def sized(name: str, values: Any, size: int) -> list[Any]:
    if values is None:
        raise InputError(f"{name} is None, but every case needs one")
    plain = as_labels(values)
    if len(plain) != size:
        raise InputError(f"{name} has {len(plain):,} values, but there are {size:,} cases")
    return plain


def numbers(name: str, values: Any, size: int, low: float = -LARGEST) -> list[float]:
    plain = sized(name, values, size)
    for row, value in enumerate(plain):
        if not isinstance(value, (int, float)) or not low <= value <= LARGEST:
            raise InputError(
                f"{name}[{row}] is {value!r}, but must be a number from {low:g} to {LARGEST:g}"
            )
    return list(map(float, plain))


def case_weights(sample_weight: Any, size: int) -> list[float] | None:
    """The weights, or None if they are all 1."""
    if sample_weight is None:
        return None
    weights = numbers("sample_weight", sample_weight, size, low=0)
    if not any(weights):
        raise InputError("every sample weight is zero, so there is nothing to learn from")
    return None if set(weights) == {1.0} else weights


def _class_factors(class_weight: Any, target: Target) -> list[float]:
    classes = target.classes or ()
    if class_weight == "balanced":
        totals = target.class_weights(range(len(target.values)))
        even = math.fsum(totals) / len(classes)
        return [even / total if total else 0.0 for total in totals]
    if not isinstance(class_weight, Mapping):
        raise InputError(f"class_weight must be 'balanced' or a dict, not {class_weight!r}")
    # A fold may lack a class, so an unknown key is an error only beside a class with no weight.
    unknown = [label for label in class_weight if label not in classes]
    if unknown and not all(label in class_weight for label in classes):
        raise InputError(f"class_weight names {unknown[0]!r}, but the classes are {classes}")
    return [check_float(f"class_weight[{c!r}]", class_weight.get(c, 1), 0) for c in classes]


def weighted_mean(values: Sequence[float], sample_weight: Any) -> float:
    if not values:
        raise InputError("there are no cases to score")
    weights = case_weights(sample_weight, len(values)) or [1.0] * len(values)
    return math.fsum(map(mul, values, weights)) / math.fsum(weights)


def share_right(truth: list[Any], predicted: list[Any], sample_weight: Any) -> float:
    return weighted_mean(list(map(eq, truth, predicted)), sample_weight)


def rms(truth: list[float], predicted: list[float], sample_weight: Any) -> float:
    return math.sqrt(weighted_mean([(a - b) ** 2 for a, b in zip(truth, predicted)], sample_weight))


def share_explained(truth: list[float], predicted: list[float], sample_weight: Any) -> float:
    """R squared. If the truth never varies, it is 1 for perfect predictions and 0 for others."""
    error = rms(truth, predicted, sample_weight)
    spread = rms(truth, [weighted_mean(truth, sample_weight)] * len(truth), sample_weight)
    return 1 - (error / spread) ** 2 if spread and len(set(truth)) > 1 else float(not error)
