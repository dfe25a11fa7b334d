"""not, and, or and ->. On bit sets each is one operation, whether the bits are steps or series."""

from __future__ import annotations

from collections.abc import Sequence
from operator import neg
from typing import TYPE_CHECKING

from ...core.text import counted
from ...grammar.expressions import Expression, head
from ...grammar.operators import CONDITION, Parameter
from .. import stepwise
from .base import TemporalOperator
from .windows import offset

if TYPE_CHECKING:
    from ..english import English
    from ..evaluator import Evaluator
    from ..evidence import Witness


class Connective(TemporalOperator):
    parameters: tuple[Parameter, ...] = (CONDITION, CONDITION)
    pointwise, cost = True, "negligible"

    def connect(self, everything: int, *operands: int) -> int:
        """The result for these bit sets, of which `everything` is the full one."""
        raise NotImplementedError

    def truth(self, evaluator: Evaluator, part: Expression) -> int:
        return self.connect(evaluator.timeline.all, *map(evaluator.truth, part[1:]))

    def members(self, evaluator: Evaluator, part: Expression) -> int:
        return self.connect(evaluator.everyone, *map(evaluator.members, part[1:]))

    def why(self, witness: Witness, part: Expression, step: int) -> list[str]:
        """For `and` and `->`, a false left side settles the matter."""
        _, left, right = part
        if not witness.holds(left, step):
            return witness.why(left, step)
        return witness.why(left, step) + witness.why(right, step)


class Not(Connective):
    name, precedence, parameters = "not", 5, (CONDITION,)
    meaning = staticmethod(stepwise.negation)

    def connect(self, everything: int, *operands: int) -> int:
        return everything ^ operands[0]

    def margins(self, evaluator: Evaluator, part: Expression) -> Sequence[float]:
        return list(map(neg, evaluator.margins(part[1])))

    def english(self, words: English, part: Expression, start: bool) -> str:
        return words.denial(part[1], start)

    def denial(self, words: English, part: Expression, start: bool) -> str:
        return words.condition(part[1], start)

    def ends_clearly(self, words: English, part: Expression) -> bool:
        return words.operators[head(part[1])].ends_clearly(words, part[1])

    def why(self, witness: Witness, part: Expression, step: int) -> list[str]:
        return witness.why(part[1], step)

    def why_among(
        self, witness: Witness, part: Expression, steps: range, wanted: bool
    ) -> list[str]:
        return witness.why_among(part[1], steps, not wanted)


class And(Connective):
    name, precedence, regroups = "and", 3, True
    meaning = staticmethod(stepwise.both)

    def connect(self, everything: int, *operands: int) -> int:
        return operands[0] & operands[1]

    def margins(self, evaluator: Evaluator, part: Expression) -> Sequence[float]:
        return list(map(min, *map(evaluator.margins, part[1:])))

    def english(self, words: English, part: Expression, start: bool) -> str:
        right = part[2]
        comes_later = not start and head(right) == "F" and offset(right[1][1]) > 0
        return (" and then " if comes_later else " and ").join(_sides(words, part, start))

    def why_never(
        self, witness: Witness, part: Expression, steps: range, wanted: bool
    ) -> list[str]:
        if wanted:
            return _at_triggers(witness, part, steps, "none")
        return super().why_never(witness, part, steps, wanted)


class Or(Connective):
    name, precedence, regroups = "or", 2, True
    meaning = staticmethod(stepwise.either)

    def connect(self, everything: int, *operands: int) -> int:
        return operands[0] | operands[1]

    def margins(self, evaluator: Evaluator, part: Expression) -> Sequence[float]:
        return list(map(max, *map(evaluator.margins, part[1:])))

    def english(self, words: English, part: Expression, start: bool) -> str:
        return " or ".join(_sides(words, part, start))

    def why(self, witness: Witness, part: Expression, step: int) -> list[str]:
        for side in part[1:]:
            if witness.holds(side, step):
                return witness.why(side, step)
        return witness.why(part[1], step) + witness.why(part[2], step)


class Implies(Connective):
    name, aliases, precedence, associativity = "->", ("implies",), 1, "right"
    phrase = "if {0}, then {1}"
    meaning = staticmethod(stepwise.implies)

    def connect(self, everything: int, *operands: int) -> int:
        return (everything ^ operands[0]) | operands[1]

    def margins(self, evaluator: Evaluator, part: Expression) -> Sequence[float]:
        return evaluator.margins(("or", ("not", part[1]), part[2]))

    def why_never(
        self, witness: Witness, part: Expression, steps: range, wanted: bool
    ) -> list[str]:
        if wanted:
            return super().why_never(witness, part, steps, wanted)
        return _at_triggers(witness, part, steps, "each")


ALL = [Not(), And(), Or(), Implies()]


def _sides(words: English, part: Expression, start: bool) -> list[str]:
    """The two sides in words. A row of the same connective needs no brackets."""
    return [words.grouped(side, start, clear=head(side) == part[0]) for side in part[1:]]


def _at_triggers(witness: Witness, part: Expression, steps: range, how_many: str) -> list[str]:
    """Only the steps at which the left side holds can matter, so say what happens at those."""
    (_, left, right), show = part, witness.operators.show
    triggers = witness.steps_where(left, steps, True)
    if not triggers:
        return witness.why_among(left, steps, True)
    witness.note(left, triggers)
    listed = ", ".join(map(witness.step_name, triggers[:5])) + (", ..." if triggers[5:] else "")
    where = f"{show(left)} at {counted(len(triggers), 'step')} ({listed})"
    return [f"{where}, and {show(right)} holds at {how_many} of them"]
