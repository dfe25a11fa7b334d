"""Predicates as JSON values, and the check that a node's branches fit together."""

from __future__ import annotations

import math
import sys
from collections.abc import Sequence
from typing import Any

from ..core.text import short_repr
from ..data.columns import Field
from ..data.schema import Schema
from ..tree.predicates import InSet, Interval
from .saved import damaged, number, record, typed

_GAPS = ("fail", "pass silently", "pass")  # MISSING_FAILS, MISSING_PASSES_SILENTLY, MISSING_PASSES


def predicate_state(predicate: Any) -> dict[str, Any]:
    if not isinstance(predicate, (InSet, Interval)):
        return {"formula": str(predicate.formula)}
    state: dict[str, Any] = {"feature": predicate.feature}
    if isinstance(predicate, InSet):
        state["not_in" if predicate.negated else "in"] = list(predicate.values)
    elif predicate.low == predicate.high:
        state["in"] = []
    else:
        bounds = {"above": predicate.low, "at_most": predicate.high}
        state.update({name: bound for name, bound in bounds.items() if math.isfinite(bound)})
    if predicate.missing:
        state["gaps"] = _GAPS[predicate.missing]
    return state


class PredicateReader:
    """Rebuilds predicates, which may speak only of what the schema has."""

    def __init__(self, schema: Schema, plugins: Sequence[Any]) -> None:
        self.series, self.plugins = schema.series, plugins
        self.fields = {field.name: field for field in schema.fields}
        self.categories = {f.name: dict(zip(f.categories, f.categories)) for f in schema.fields}

    def __call__(self, state: Any) -> Any:
        if self.series:
            return self._formula(record("a test", state, ["formula"])["formula"])
        field = self._field(typed("a test", state, dict).get("feature"))
        if state.get("gaps", "fail") not in _GAPS:
            raise damaged(f"gaps cannot {short_repr(state['gaps'])}")
        gaps = _GAPS.index(state.get("gaps", "fail"))
        return (self._interval if field.kind == "numeric" else self._among)(field, state, gaps)

    def _field(self, name: Any) -> Field:
        if typed("a test's feature", name, str) not in self.fields:
            raise damaged(f"a test reads {short_repr(name)}, which is not among the fields")
        return self.fields[name]

    def _interval(self, field: Field, state: dict[str, Any], gaps: int) -> Interval:
        if state.get("in") == []:
            record("a test", state, ["feature", "in"], ["gaps"])
            return Interval(field.name, math.inf, math.inf, gaps)
        record("a test", state, ["feature"], ["above", "at_most", "gaps"])
        largest = sys.float_info.max
        low, high = (
            number("a threshold", state[key], -largest, largest) if key in state else unbounded
            for key, unbounded in (("above", -math.inf), ("at_most", math.inf))
        )
        if low >= high:
            raise damaged(f"no number is above {low} and at most {high}")
        return Interval(field.name, low, high, gaps)

    def _among(self, field: Field, state: dict[str, Any], gaps: int) -> InSet:
        key = "not_in" if "not_in" in state else "in"
        record("a test", state, ["feature", key], ["gaps"])
        known, listed = self.categories[field.name], typed("a test's categories", state[key], list)
        if field.ignored or not known.keys() >= set(listed) or len(set(listed)) < len(listed):
            raise damaged(f"{short_repr(field.name)} lacks the categories {short_repr(listed)}")
        values = tuple(map(known.__getitem__, listed))
        return InSet(field.name, values, key == "not_in", gaps, field.categories)

    def _formula(self, text: Any) -> Any:
        from ..temporal.formula import Formula
        from ..temporal.predicate import FormulaTest

        formula = Formula(typed("a formula", text, str), self.plugins)
        for channel in formula.channels():
            self._field(channel)
        return FormulaTest(formula)


def is_partition(branches: Sequence[Any]) -> bool:
    """Whether there are two branches or more, and exactly one of them holds for any case."""
    if len(branches) < 2:
        return False
    first, second, *others = branches
    if not isinstance(first, (InSet, Interval)):
        either_way = first.formula.negated() == second.formula or (
            second.formula.negated() == first.formula
        )
        return bool(either_way and not others)
    if len({b.feature for b in branches}) > 1 or sum(b.missing > 0 for b in branches) != 1:
        return False
    if isinstance(first, InSet):
        rests = [set(branch.values) for branch in branches if branch.negated]
        listed = [value for branch in branches if not branch.negated for value in branch.values]
        return rests == [set(listed)] and len(rests[0]) == len(listed)
    spans = sorted((branch.low, branch.high) for branch in branches if branch.low < branch.high)
    return [low for low, _ in spans] + [math.inf] == [-math.inf] + [high for _, high in spans]
