"""A schema with only the categories that a model names, for whatever is written down.

The others may be people's names or addresses. No test tells them apart, from each other or from
a category that is new, so one stand-in takes their place and no answer changes.

>>> rows = {"who": ["ann", "bob", "bob", "cy", "cy"]}
>>> model = mt.TreeClassifier(prune=False).fit(rows, ["a", "b", "b", "a", "a"])
>>> abridged(model.schema_, named_by(model)).fields[0].categories
('bob', '(any other)')
"""

from __future__ import annotations

from collections import defaultdict
from itertools import chain
from typing import Any

from ..core.parts import optional
from ..data.columns import OTHER_NUMBER, OTHER_TEXT, Category, Field
from ..data.matching import fold, missing_cells, spellings
from ..data.schema import Schema
from ..tree.ensemble import TreeEnsemble
from ..tree.predicates import InSet, Interval, simplified

Named = defaultdict[str, set[Category]]  # by column


def named_by(model: Any) -> Named:
    """The categories that a fitted model of any kind tells apart."""
    if model.ensemble_:
        return named_in(model.ensemble_)
    named: Named = defaultdict(set)
    for inner in getattr(model, "estimators_", ()):  # of a bag of whole models
        for name, categories in named_by(inner).items():
            named[name] |= categories
    for column, _, codes, _ in getattr(model, "inputs_", ()):  # of a Gaussian process
        field = model.schema_.fields[column]
        named[field.name].update(field.categories[code] for code in codes)
    return named


def named_in(ensemble: TreeEnsemble) -> Named:
    collector = _Collector(ensemble.schema)
    if any(field.categories for field in ensemble.schema.fields):
        for member in ensemble.members:
            member.accept(collector)
    # A rule merges the tests on its path, and may then be printed as the categories that are left.
    known, named = collector.known, collector.named
    if any(len(named[name]) < len(known[name]) <= 2 * len(named[name]) for name in known):
        for member in ensemble.members:
            for leaf in member.leaves:
                for test in simplified(member.path(leaf)):
                    test.accept(collector)
    return named


class _Collector:
    """Visits members and their predicates."""

    def __init__(self, schema: Schema) -> None:
        self.named: Named = defaultdict(set)
        self.known = {field.name: field.categories for field in schema.fields}

    def tree(self, tree: Any) -> None:
        for test in tree.predicates[1:]:
            test.accept(self)

    def rule_list(self, rules: Any) -> None:
        for test in rules.tests():
            test.accept(self)

    def interval(self, test: Interval) -> None:
        pass

    def in_set(self, test: InSet) -> None:
        self.named[test.feature].update(test.known if test.prints_the_rest else test.values)

    def formula(self, test: Any) -> None:
        """A plugin, or a comparison of two channels, can tell any categories apart."""
        parts = list(optional("grammar.expressions").parts(test.formula.expression))
        equations = (part for part in parts if isinstance(part, tuple) and part[0] in ("==", "!="))
        pairs = [sides for _, *sides in equations if all(isinstance(s, str) for s in sides)]
        channels = test.features if test.formula.plugin_operators() else list(chain(*pairs))
        for name in test.features:
            self.named[name].update(
                category
                for category in self.known[name]
                if name in channels or ("text", str(category)) in parts or category in parts
            )


def abridged(schema: Schema, named: Named) -> Schema:
    missing = missing_cells(schema.missing)
    return schema._replace(
        fields=tuple(_abridged(f, named[f.name], missing) for f in schema.fields)
    )


def _abridged(field: Field, named: set[Category], missing: frozenset[Any]) -> Field:
    """A category stays, too, if its cells would otherwise be read as missing or as another.

    So does its column's name, which SQL would otherwise take for a sign that the column is absent.
    """
    if field.kind != "categorical" or hasattr(field.name, "part"):  # Months are no secret.
        return field
    taken = {*map(fold, missing), *(s for c in named if not field.exact for s in spellings(c))}
    taken.add(fold(field.name))
    kept = [c for c in field.categories if c in named or not taken.isdisjoint(spellings(c))]
    if len(kept) == len(field.categories):
        return field
    other = OTHER_TEXT if field.holds_text else OTHER_NUMBER
    return field._replace(categories=tuple(dict.fromkeys([*kept, other])))
