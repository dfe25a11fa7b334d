"""A temporal formula on a tree's branch or in a rule's premises."""

from __future__ import annotations

import math
from collections.abc import Iterable, Mapping, Sequence
from typing import Any, NamedTuple

from ..data.schema import Schema
from ..data.series import SeriesSet
from ..grammar.expressions import parts
from ..tree.predicates import Predicate, PredicateVisitor, T
from .cases import with_attributes
from .english import English
from .formula import Formula
from .operators.signals import ChangeOver
from .simplify import implies
from .steps import Steps


class FormulaTest(NamedTuple):
    """The formula holds for the series. It is saved as `str(formula)`."""

    formula: Formula
    read_at: str = "first"  # which step of a case; "last" in a window, "any" for attributes

    @classmethod
    def of(cls, formula: Formula, schema: Schema) -> FormulaTest:
        """The test in a model with this schema."""
        if schema.window is not None:
            return cls(formula, "last")
        of_attributes = schema.attributes and set(schema.attributes).issuperset(formula.channels())
        return cls(formula, "any" if of_attributes else "first")

    @property
    def features(self) -> Sequence[str]:
        return self.formula.channels()

    def holds(self, case: Mapping[str, Any]) -> bool:
        series = SeriesSet([case])
        if self.read_at == "last":
            series = Steps(series, series.lengths[0]).take([series.lengths[0] - 1])
        elif self.read_at == "any":
            series = with_attributes(series, tuple(self.features))
        return bool(self.formula.members(series))

    def mask(self, data: Any) -> int:
        return self.formula.members(data)

    def signals(self) -> tuple[list[str], int]:
        """Its first channel and longest stride. Tests that agree in these share much work."""
        inside = parts(self.formula.expression)
        strides = (part[2] for part in inside if type(part) is tuple and part[0] == ChangeOver.name)
        return [part for part in inside if type(part) is str][:1], max(strides, default=0)

    def english(self) -> str:
        if self.read_at == "first":
            return self.formula.english()
        return English(self.formula.operators).condition(self.formula.expression, False)

    def joined(self, other: Predicate) -> Predicate | None:
        """The stronger of the two, if one says all that the other does."""
        if isinstance(other, FormulaTest):
            for strong, weak in (self, other), (other, self):
                if implies(strong.formula.expression, weak.formula.expression):
                    return strong
        return None

    def opposites(self) -> Sequence[FormulaTest]:
        return [self._replace(formula=self.formula.negated())]

    def rounded(self, decimals: int) -> FormulaTest:
        return self._replace(formula=self.formula.rounded(decimals))

    def evidence(self, case: Any) -> tuple[Any, str]:
        evidence = self.formula.evidence(case)
        return evidence, evidence.text

    def state(self) -> dict[str, Any]:
        return {"formula": str(self.formula)}

    def accept(self, visitor: PredicateVisitor[T]) -> T:
        return visitor.formula(self)

    def __str__(self) -> str:
        return str(self.formula)


def importance_by_step(
    credits: Iterable[tuple[Any, float]], steps: int, channel: str | None = None
) -> list[float]:
    """Spread each test's credit evenly over the steps that it reads, and scale the sum to 1."""
    totals = [0.0] * steps
    for test, credit in credits:
        now = steps - 1 if test.read_at == "last" else 0
        reached = test.formula.operators.reach(test.formula.expression, now, now)
        windows = [(name, int(max(a, 0)), b) for name, a, b in reached if isinstance(name, str)]
        for name, first, last in windows:
            read = range(first, int(min(last + 1, steps)) if channel in (None, name) else 0)
            for step in read:
                totals[step] += credit / len(windows) / len(read)
    whole = math.fsum(totals) or 1.0
    return [total / whole for total in totals]
