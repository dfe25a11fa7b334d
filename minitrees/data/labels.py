"""The targets that users give, as plain values in the order of the cases."""

from __future__ import annotations

import math
from collections import Counter
from collections.abc import Sequence
from typing import Any

from ..core.errors import InputError
from ..core.events import emit
from ..core.text import listed, short_repr
from .cells import cell_reader, plain_cells, row_place
from .columns import CategoricalColumn, Field, NumericColumn
from .series import is_long_frame
from .shapes import is_frame, plain, raw_columns
from .spelling import without_case


def as_labels(y: Any) -> list[Any]:
    """Targets as a new list of plain Python values."""
    if isinstance(y, (NumericColumn, CategoricalColumn)):
        y = y.cells()
    if is_frame(y) or getattr(y, "ndim", 1) == 2:
        if y.shape[1] != 1:
            raise InputError(f"y must be one column of targets, but it has {y.shape[1]}")
        y = raw_columns(y).values[0]
    if hasattr(y, "__array__") and not hasattr(y, "__iter__"):
        y = y.__array__()
    several = hasattr(y, "__iter__") and getattr(y, "ndim", 1) > 0
    if not several or isinstance(y, (str, bytes, dict, set)):
        raise InputError(f"y must be a list with one target per case, not {short_repr(y)}")
    labels, _ = plain_cells(y, "y", row_place)
    faults = {
        label for label in set(labels) if label in (None, math.inf, -math.inf) or label != label
    }
    if faults:
        row = min(map(labels.index, faults))
        fault = "missing" if plain(labels[row]) is None else "infinite"
        raise InputError(f"row {row}: the target is {fault}; correct it or remove the row")
    return labels


def check_near_copies(labels: Sequence[Any], classes: Sequence[Any]) -> None:
    """Labels are taken as written, so a slip such as "good." beside "good" would be a class."""
    first: dict[str, Any] = {}
    keys = (without_case(str(label).strip().rstrip(".,;!")) for label in classes)
    pairs = [
        (first[k], label) for k, label in zip(keys, classes) if first.setdefault(k, label) != label
    ]
    counts = Counter(labels if pairs else ())
    for pair in pairs:
        rare, usual = sorted(pair, key=counts.__getitem__)
        both = f"the labels {short_repr(rare)} and {short_repr(usual)} are nearly the same"
        if len(pairs) > 1 or 3 * counts[rare] <= counts[usual]:
            raise InputError(
                f"{both}, and {counts[rare]:,} of the cases have the first; "
                "spell them alike or, if they are two classes, rename one"
            )
        emit("note", f"{both}, but are taken as two classes")


def match_labels(labels: Sequence[Any], classes: Sequence[Any]) -> list[Any]:
    """Test labels spelled as the model's classes are: 1 for "1", or True for "TRUE"."""
    read = cell_reader(Field("y", "categorical", tuple(classes)))
    meant = {label: read(label) for label in set(labels)}
    if len(meant) > 1 and set(classes).isdisjoint(meant.values()):
        raise InputError(
            f"the labels are {listed(list(dict.fromkeys(labels)), 5)}, "
            f"but the model's classes are {listed(classes, 5)}"
        )
    return [label if meant[label] is None else meant[label] for label in labels]


def paired(X: Any, values: Any) -> Any:
    """Values in the order of X's series, if pandas labels both with the series' ids."""
    if is_long_frame(X) and hasattr(values, "loc"):
        ids = X.index.unique(level=0)
        if len(values) == len(ids) and set(values.index) == set(ids):
            return values.loc[ids]
    return values
