"""Other libraries' boosted trees as one of our ensembles. Each reader only lists their nodes."""

from __future__ import annotations

import math
import struct
from collections.abc import Iterable, Mapping, Sequence
from typing import Any, NamedTuple

from ..core.errors import InputError
from ..core.events import emit
from ..core.text import short_repr
from ..data.columns import Field, blank
from ..data.labels import as_labels
from ..data.schema import Names, Schema, check_distinct, default_names
from ..models.base import Classifier, Regressor
from ..models.tree_model import TreeModel
from ..tree.decision import Decision, rarer_of_two
from ..tree.ensemble import TreeEnsemble
from ..tree.links import Link
from ..tree.predicates import MISSING_FAILS, MISSING_PASSES, InSet, Interval, Predicate
from ..tree.target import NodeStats
from ..tree.tree import Tree
from .json_checks import count, damaged, number
from .numerals import RoundedName

_LEAST_WEIGHT = 1e-12  # A leaf that weighs nothing would not be shown.


class Imported(TreeModel):
    """Boosted trees that another library learned."""

    imported_, _single, random_state = True, False, 0

    def _fit(self, data: Any, target: Any, executor: Any) -> None:
        raise InputError("an imported boosted model can be fitted only by the library that made it")


class ImportedClassifier(Imported, Classifier):
    """A boosted classifier from `from_xgboost`, `from_lightgbm` or `from_sklearn`."""

    def __init__(self, *, positive: Any = None, threshold: float | None = None) -> None:
        self._keep(locals())


class ImportedRegressor(Imported, Regressor):
    """A boosted regressor from `from_xgboost`, `from_lightgbm` or `from_sklearn`."""


class Leaf(NamedTuple):
    points: float
    size: int  # of its training cases, or 0 if the library does not keep that
    weight: float


class Fork(NamedTuple):
    """A case goes to node `yes` if it is at most `cut` or, with `codes`, in those categories."""

    feature: int
    yes: int
    no: int
    gain: float
    cut: float
    codes: set[int] | None
    missing_is_yes: bool
    new_is_yes: bool = False  # for a category that training never saw
    passing: int = MISSING_PASSES

    def tests(self, field: Field) -> tuple[Predicate, Predicate]:
        """The predicates on its two branches."""
        name, known, cut = field.name, field.categories, self.cut
        yes, no = (self.passing, MISSING_FAILS)[:: 1 if self.missing_is_yes else -1]
        if not known:
            if self.codes is not None or not cut > -math.inf:
                raise damaged(f"a test of {short_repr(name)} has no threshold")
            return Interval(name, -math.inf, cut, yes), Interval(name, cut, math.inf, no)
        passes = cut.__ge__ if self.codes is None else self.codes.__contains__
        new = self.new_is_yes
        values = tuple(value for code, value in enumerate(known) if passes(code) != new)
        return InSet(name, values, new, yes, known), InSet(name, values, not new, no, known)


Nodes = Mapping[int, "Leaf | Fork"]  # by number; the root is 0


def boosted(
    schema: Schema,
    classes: list[Any] | None,
    link: Link,
    base: Sequence[float],
    trees: Sequence[Nodes],
) -> TreeModel:
    """The model. The trees take turns at the outputs, each of which has a number in `base`."""
    if not trees or len(trees) % len(base):
        raise damaged("it lacks some of its trees")
    idle = len(classes or base) - len(base)  # Of two classes, the first stays at 0.
    start = [0.0] * idle + [number("the base score", score) for score in base]
    members = [
        _tree(nodes, schema, idle + turn % len(base), len(start))
        for turn, nodes in enumerate(trees)
    ]
    model = ImportedClassifier() if classes else ImportedRegressor()
    model._adopt(schema, classes)
    model.ensemble_ = TreeEnsemble(schema, model._classes, members, link, start)
    model._mark_used()
    usual = map(math.fsum, zip(start, *(member.values[0] for member in members)))
    model._decide_by(Decision(rarer_of_two(list(usual))))
    return model


def _tree(nodes: Nodes, schema: Schema, output: int, width: int) -> Tree:
    """An inner node's points are the mean of its leaves'. Its impurity is what the tests below
    it gained, per unit of weight, so that importances are the library's own."""
    tree, unvisited, visited = Tree(), dict(nodes), []
    stack: list[tuple[int, int, Predicate | None]] = [(0, -1, None)]
    while stack:
        key, parent, test = stack.pop()
        visited.append(node := unvisited.pop(key))  # A damaged file's cycle fails here.
        at = tree.add(parent, test, NodeStats(0, 0.0, (), 0.0))
        if isinstance(node, Fork):
            feature = count("a feature's number", node.feature, len(schema.fields) - 1)
            yes, no = node.tests(schema.fields[feature])
            stack += [(node.no, at, no), (node.yes, at, yes)]
    points = [0.0] * len(tree)
    for at, node in reversed(list(enumerate(visited))):
        if isinstance(node, Leaf):
            weight = max(number("a weight", node.weight, 0), _LEAST_WEIGHT)
            points[at] = number("a leaf's value", node.points)
            tree.stats[at] = NodeStats(count("a count", node.size), weight, (), 0.0)
            continue
        first, second = tree.children[at]
        a, b = tree.stats[first], tree.stats[second]
        weight, gain = a.weight + b.weight, max(number("a gain", node.gain), 0.0)
        points[at] = (a.weight * points[first] + b.weight * points[second]) / weight
        gain += a.weight * a.impurity + b.weight * b.impurity
        tree.stats[at] = NodeStats(a.size + b.size, weight, (), gain / weight)
    tree.values = [(0.0,) * output + (p,) + (0.0,) * (width - output - 1) for p in points]
    return tree


def schema_of(
    size: int, names: Any, categories: Mapping[int, Any], given: Any = None, doubles: bool = False
) -> Schema:
    """`categories` has some columns' categories in the order of their codes, unless `given` has.

    Thresholds print with the digits that the library's floats, or else its `doubles`, make sure.
    """
    own = default_names(size) if names is None else list(map(str, names))
    if len(own) != size:
        raise InputError(f"feature_names has {len(own)} names, but the model has {size} features")
    check_distinct(own, "feature_names")
    fields = [Field(RoundedName.of(name, 12 if doubles else 7), "numeric") for name in own]
    given = {Names(own).position(name): values for name, values in (given or {}).items()}
    for at, values in {**categories, **given}.items():
        if values is None:
            raise InputError(
                f"the file garbles the categories of {short_repr(own[at])}; list them in the "
                f"order of their codes, as categories={{{own[at]!r}: [...]}} (--categories)"
            )
        if coded := isinstance(values, range):
            emit("note", f"column {short_repr(own[at])} must hold codes: the file has no names")
        if len(set(values := as_labels(values))) < len(values):
            raise InputError(f"the categories of {short_repr(own[at])} must all differ")
        fields[at] = blank(own[at], 0, tuple(values)).field._replace(coded=coded)
    return Schema(tuple(fields), named=names is not None)


def classes_of(labels: list[Any], class_names: Any) -> list[Any] | None:
    """The library's labels, of which a regressor has none, or the user's in their place."""
    if class_names is None:
        return labels or None
    if not labels:
        raise InputError("class_names were given, but the model is a regressor")
    if isinstance(class_names, dict):
        class_names = [class_names.get(label, label) for label in labels]
    names = as_labels(class_names)
    if len(names) != len(labels) or len(set(names)) != len(labels):
        raise InputError(f"class_names needs one different name for each of the classes {labels}")
    return names


def link_of(objective: str, links: Mapping[str, Link]) -> Link:
    if objective not in links:
        supported = ", ".join(links)
        raise InputError(f"the objective {short_repr(objective)} is not supported; {supported} are")
    return links[objective]


def codes_in(words: Iterable[Any]) -> set[int]:
    """The members of a bit set that comes in words of 32 bits."""
    return {
        32 * at + bit for at, word in enumerate(words) for bit in range(32) if int(word) >> bit & 1
    }


def widest_threshold(threshold: float) -> float:
    """The largest x for which float32(x) <= threshold, which is the test that scikit-learn makes.

    It lies halfway between two float32s, or just short of that if a tie would round upwards.

    >>> widest_threshold(1.0) == 1 + 2**-24
    True
    """
    below = float32(threshold)
    if below > threshold:
        below = next_float32(below, -1)
    halfway = (below + next_float32(below, 1)) / 2
    return halfway if float32(halfway) == below else math.nextafter(halfway, -math.inf)


def float32(number: float) -> float:
    return float(struct.unpack("<f", struct.pack("<f", number))[0])


def next_float32(number: float, direction: int) -> float:
    if not number:
        return direction * 2.0**-149
    (pattern,) = struct.unpack("<I", struct.pack("<f", number))
    pattern += direction if number > 0 else -direction
    return float(struct.unpack("<f", struct.pack("<I", pattern))[0])
