"""What the record of an operator has, and the defaults that suit most operators."""

from __future__ import annotations

import math
from array import array
from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING, Any, NamedTuple

from ...grammar.expressions import Expression
from ...grammar.operators import CONDITION, SIGNAL, Operator, Parameter

if TYPE_CHECKING:
    from ..english import English
    from ..evaluator import Evaluator
    from ..evidence import Witness
    from ..to_python import FormulaWriter

Reach = tuple[Expression, float, float]  # a part, and the first and last step at which it matters


class Quorum(NamedTuple):
    """A formula holds when the condition at `path` holds at `needed(width)` steps of a window."""

    path: tuple[int, ...]
    window: Expression
    needed: Callable[[int], int]


class Given:
    """Stands in a formula for a ready bit set, or for a constant that differs by series."""

    def __init__(self, value: Any) -> None:
        self.value = value


class TemporalOperator(Operator):
    """An operator of formulas. Each method gets `part`, a call of it: `(name, *arguments)`.

    A record needs a `name`, `parameters` and a `phrase`, where `{window}` stands for the window.
    If other operators can say the same, its `definition` does the rest. If not, it needs a stepwise
    `meaning`, and either `truth` or, if its `result` is "signal", `values`. It needs `reach` if it
    reads other steps than the present one.
    """

    # A function in stepwise.py. It takes the operands and then, if there is a window, where that
    # starts and stops at each step.
    meaning: Callable[..., Any]
    pointwise = False  # whether its value at a step depends on that step alone
    needs_every_step = False  # whether one missing value can make it false
    cost = "high"  # of `truth`, which decides if it is cached: "negligible", "low" or "high"

    def operands(self, part: Expression) -> list[tuple[Parameter, Expression]]:
        """The arguments other than the window, each with its parameter."""
        return list(zip(self.parameters, part[1:]))[self.has_subscript :]

    def window(self, part: Expression) -> Expression:
        """The steps that it reads, if it has a subscript."""
        return part[1]

    def reach(self, part: Expression, first: float, last: float) -> list[Reach]:
        """The steps at which each operand matters, if the part does from `first` to `last`."""
        return [(operand, first, last) for _, operand in self.operands(part)]

    def definition(self, part: Expression) -> Expression | None:
        """The same condition in terms of other operators."""
        return None

    # Its meaning for all series at once.

    def truth(self, evaluator: Evaluator, part: Expression) -> int:
        """The bit set of the steps at which a condition holds."""
        return evaluator.truth(self.definition(part))

    def members(self, evaluator: Evaluator, part: Expression) -> int:
        """The bit set of the series at whose first step a condition holds."""
        return evaluator.timeline.series_with_any(evaluator.truth(part), 0, 0)

    def values(self, evaluator: Evaluator, part: Expression) -> array[float]:
        """A signal's value at every step."""
        raise NotImplementedError

    def first_values(self, evaluator: Evaluator, part: Expression) -> list[float]:
        """A signal's value at the first step of each series."""
        return list(map(evaluator.values(part).__getitem__, evaluator.timeline.starts))

    def margins(self, evaluator: Evaluator, part: Expression) -> Sequence[float]:
        """A condition's robustness at every step. One that is simply true has no finite margin."""
        if (same := self.definition(part)) is not None:
            return evaluator.margins(same)
        return [math.inf if flag else -math.inf for flag in evaluator.flags(part)]

    def quorum(self, part: Expression) -> Quorum | None:
        """With a quorum, the critical value of a threshold is found without a search."""
        return None

    # Its meaning one step at a time, as exported code.

    def python(self, writer: FormulaWriter, part: Expression, steps: str) -> str:
        """A call of `meaning` that gives a list with at least the first `steps` steps."""
        if not hasattr(self, "meaning"):
            return writer.condition(self.definition(part), steps)
        arguments, wanted = [], steps if self.pointwise else "steps"
        for parameter, operand in self.operands(part):
            if parameter == CONDITION:
                arguments.append(writer.condition(operand, wanted))
            elif parameter == SIGNAL:
                arguments.append(writer.signal(operand, wanted))
            else:
                arguments.append(writer.number(operand))
        if self.has_subscript:
            arguments.append(writer.windows(self.window(part), steps))
        return f"{self.meaning.__name__}({', '.join(arguments)})"

    # Its English. `start` says that the part is read at the first step of the series.

    def english(self, words: English, part: Expression, start: bool) -> str:
        """The `phrase`, filled in, or a simple condition's `clause`."""
        if self.is_simple(part):
            return self.clause(words, part, start, "") + words.when(part, start)
        said = [
            (words.grouped if need == CONDITION else words.term)(operand, start and self.pointwise)
            for need, operand in self.operands(part)
        ]
        window = words.window(part[1], start) if self.has_subscript else ""
        sentence = self.phrase.format(*said, window=window)
        if self.result == "condition" and not self.pointwise:
            sentence += words.when(part, start)
        return sentence

    def denial(self, words: English, part: Expression, start: bool) -> str:
        """That a condition does not hold."""
        if self.is_simple(part):
            return self.clause(words, part, start, "not") + words.when(part, start)
        return f"it is not so that {words.grouped(part, start)}"

    def ends_clearly(self, words: English, part: Expression) -> bool:
        """Whether a condition can stand in a longer sentence without brackets."""
        return False

    def is_simple(self, part: Expression) -> bool:
        """Whether a condition has a `clause`."""
        return False

    def clause(self, words: English, part: Expression, start: bool, adverb: str) -> str:
        """A simple condition with an adverb in it, as in "x is never above 3"."""
        raise NotImplementedError

    def reads_one_step(self, words: English, part: Expression) -> bool:
        """Whether its words speak of one step, without saying which."""
        if self.pointwise:
            return any(map(words.reads_one_step, part[1:]))
        return not self.has_subscript

    # Its evidence, for one series.

    def why(self, witness: Witness, part: Expression, step: int) -> list[str]:
        """The facts that make a condition true or false at a step."""
        witness.note(part, [step])
        truth = str(witness.holds(part, step)).lower()
        return [witness.fact(witness.operators.show(part), truth, step)]

    def why_among(
        self, witness: Witness, part: Expression, steps: range, wanted: bool
    ) -> list[str]:
        """Why a condition is as wanted at one of these steps, or at none."""
        if found := witness.steps_where(part, steps, wanted):
            return witness.why(part, found[0])
        return self.why_never(witness, part, steps, wanted)

    def why_never(
        self, witness: Witness, part: Expression, steps: range, wanted: bool
    ) -> list[str]:
        """What to say when a condition is as wanted at none of these steps."""
        witness.note(part, () if wanted else steps)
        shown, which = witness.operators.show(part), "no" if wanted else "every"
        return [f"{shown} holds at {which} step {witness.during(steps)}"]

    def tests(self, witness: Witness, part: Expression) -> list[Expression]:
        """What a picture should trace: the tests in its conditions or, if it has none, itself."""
        conditions = [operand for need, operand in self.operands(part) if need == CONDITION]
        if not conditions:
            return [part]
        return [test for inner in conditions for test in witness.tests(inner)]
