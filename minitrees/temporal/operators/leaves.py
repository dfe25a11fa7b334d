"""Channels and constants: the parts of a formula that have no operator."""

from __future__ import annotations

import math
from array import array
from collections.abc import Sequence
from typing import TYPE_CHECKING

from ...core.errors import InputError
from ...core.text import printable
from ...data.columns import CategoricalColumn
from ...grammar.expressions import Expression
from .base import Given, Reach, TemporalOperator
from .comparisons import order, select

if TYPE_CHECKING:
    from ..english import English
    from ..evaluator import Evaluator
    from ..evidence import Witness


class Leaf(TemporalOperator):
    """As a condition, a channel holds where it has a value other than 0 or false."""

    name = ""

    def reach(self, part: Expression, first: float, last: float) -> list[Reach]:
        return []

    def truth(self, evaluator: Evaluator, part: Expression) -> int:
        if isinstance(part, str):
            return select("!=", *order(evaluator, part, 0))
        if isinstance(part, Given):
            return int(part.value)
        return evaluator.timeline.all if part else 0

    def margins(self, evaluator: Evaluator, part: Expression) -> Sequence[float]:
        if isinstance(part, Given) and not isinstance(part.value, int):
            return list(part.value)
        return super().margins(evaluator, part)

    def values(self, evaluator: Evaluator, part: Expression) -> array[float]:
        """A constant, or a Boolean channel as 0 and 1. A numeric channel needs no work."""
        if not isinstance(part, str):
            return array("d", [part]) * evaluator.timeline.size
        column = evaluator.column(part)
        assert isinstance(column, CategoricalColumn)
        if not all(isinstance(category, bool) for category in column.categories):
            name = evaluator.operators.show(part)
            raise InputError(f"{name} holds categories; compare it with == or != and a text")
        numbers = [*map(float, column.categories), math.nan]
        return array("d", map(numbers.__getitem__, column.codes))

    def first_values(self, evaluator: Evaluator, part: Expression) -> list[float]:
        if isinstance(part, (int, float)):
            return [float(part)] * len(evaluator.timeline.starts)
        return super().first_values(evaluator, part)

    def english(self, words: English, part: Expression, start: bool) -> str:
        if isinstance(part, str):
            return super().english(words, part, start)
        return "(always true)" if part else "(never true)"

    def ends_clearly(self, words: English, part: Expression) -> bool:
        return True

    def is_simple(self, part: Expression) -> bool:
        return isinstance(part, str)

    def clause(self, words: English, part: Expression, start: bool, adverb: str) -> str:
        return " ".join(filter(None, [printable(part), "is", adverb, "true"]))

    def reads_one_step(self, words: English, part: Expression) -> bool:
        return isinstance(part, str)

    def why(self, witness: Witness, part: Expression, step: int) -> list[str]:
        if not isinstance(part, str):
            return super().why(witness, part, step)
        witness.note(part, [step])
        return [witness.reading(part, step, part)]

    def tests(self, witness: Witness, part: Expression) -> list[Expression]:
        return [part] if isinstance(part, str) else []
