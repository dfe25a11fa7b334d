"""The operators that look along the series: eventually, always, until and stays."""

from __future__ import annotations

import math
from typing import TYPE_CHECKING

from ...core.text import counted
from ...grammar.expressions import Expression, head
from ...grammar.operators import CONDITION, WHOLE_NUMBER
from .. import stepwise
from .base import Quorum, Reach, TemporalOperator
from .windows import WHOLE, WINDOW, steps_in

if TYPE_CHECKING:
    from ..english import English
    from ..evaluator import Evaluator
    from ..evidence import Witness


class Eventually(TemporalOperator):
    """`F[a,b](p)`: p holds at some step of the window."""

    name, aliases, parameters = "F", ("eventually",), (WINDOW, CONDITION)
    meaning = staticmethod(stepwise.eventually)

    def truth(self, evaluator: Evaluator, part: Expression) -> int:
        _, (_, first, last), inner = part
        return evaluator.timeline.eventually(evaluator.truth(inner), first, last)

    def members(self, evaluator: Evaluator, part: Expression) -> int:
        _, (_, first, last), inner = part
        return evaluator.timeline.series_with_any(evaluator.truth(inner), first, last)

    def quorum(self, part: Expression) -> Quorum:
        return Quorum((2,), part[1], lambda width: 1)

    def english(self, words: English, part: Expression, start: bool) -> str:
        _, window, inner = part
        (_, first, last), steps = window, words.window(window, start)
        if not words.is_simple(inner):
            return f"at some step{steps}, {words.condition(inner, False)}"
        said = words.clause(inner)
        if not start and first == last > 0:
            return f"{counted(first, 'step')} later {said}"
        if not start and first <= 1 <= last < math.inf:
            return f"{said} {'' if first else 'then or '}within the next {counted(last, 'step')}"
        return f"{said} at some step{steps}"

    def denial(self, words: English, part: Expression, start: bool) -> str:
        steps, inner = words.window(part[1], start), part[2]
        if words.is_simple(inner):
            return words.clause(inner, "never") + steps
        return f"there is no step{steps} at which {words.condition(inner, False)}"

    def ends_clearly(self, words: English, part: Expression) -> bool:
        return words.is_simple(part[2])

    def why(self, witness: Witness, part: Expression, step: int) -> list[str]:
        return witness.why_among(part[2], steps_in(part[1], step, witness.length), wanted=True)


class Always(TemporalOperator):
    """`G[a,b](p)`: p holds at every step of the window."""

    name, aliases, parameters = "G", ("always",), (WINDOW, CONDITION)
    meaning = staticmethod(stepwise.always)
    needs_every_step = True

    def truth(self, evaluator: Evaluator, part: Expression) -> int:
        _, (_, first, last), inner = part
        return evaluator.timeline.always(evaluator.truth(inner), first, last)

    def members(self, evaluator: Evaluator, part: Expression) -> int:
        _, (_, first, last), inner = part
        failures = evaluator.timeline.all ^ evaluator.truth(inner)
        return evaluator.everyone ^ evaluator.timeline.series_with_any(failures, first, last)

    def quorum(self, part: Expression) -> Quorum:
        return Quorum((2,), part[1], lambda width: width)

    def english(self, words: English, part: Expression, start: bool) -> str:
        _, window, inner = part
        steps = self._steps(words, window, start)
        if words.is_simple(inner):
            return words.clause(inner, "always") + steps
        if head(inner) == "->":
            cause, effect = (words.grouped(side, False) for side in inner[1:])
            when = "" if window == WHOLE and start else f"{steps.strip()}, "
            return f"{when}whenever {cause}, {effect}"
        return f"at every step{steps}, {words.condition(inner, False)}"

    def denial(self, words: English, part: Expression, start: bool) -> str:
        if words.is_simple(part[2]):
            return words.clause(part[2], "not always") + self._steps(words, part[1], start)
        return f"it is not so that {self.english(words, part, start)}"

    def ends_clearly(self, words: English, part: Expression) -> bool:
        return words.is_simple(part[2])

    def why(self, witness: Witness, part: Expression, step: int) -> list[str]:
        return witness.why_among(part[2], steps_in(part[1], step, witness.length), wanted=False)

    def _steps(self, words: English, window: Expression, start: bool) -> str:
        may_be_cut_short = not start and window[2] < math.inf
        return words.window(window, start) + (" (or to the end)" if may_be_cut_short else "")


class Until(TemporalOperator):
    """`p U[a,b] q`: q holds at some step of the window, and p from now up to just before it."""

    name, precedence, associativity = "U", 4, "right"
    parameters = (WINDOW, CONDITION, CONDITION)
    meaning = staticmethod(stepwise.until)
    needs_every_step = True

    def reach(self, part: Expression, first: int, last: float) -> list[Reach]:
        _, (_, soonest, latest), hold, goal = part
        return [(hold, first, last + latest), (goal, first + soonest, last + latest)]

    def truth(self, evaluator: Evaluator, part: Expression) -> int:
        _, (_, first, last), hold, goal = part
        return evaluator.timeline.until(evaluator.truth(hold), evaluator.truth(goal), first, last)

    def english(self, words: English, part: Expression, start: bool) -> str:
        hold, goal = (words.grouped(side, False) for side in part[2:])
        since = "from the start" if start else "from then"
        return f"{hold} {since} until, at some step{words.window(part[1], start)}, {goal}"

    def why(self, witness: Witness, part: Expression, step: int) -> list[str]:
        _, window, hold, goal = part
        steps = steps_in(window, step, witness.length)
        arrivals = witness.steps_where(goal, steps, True)
        if not arrivals:
            return witness.why_among(goal, steps, True)
        before = range(step, arrivals[0])
        held = witness.why_among(hold, before, False) if before else []
        return held + witness.why(goal, arrivals[0])


class Stays(TemporalOperator):
    """`stays(p, n)`: p holds for n steps from now. Unlike G, it fails if the series ends first."""

    name, parameters = "stays", (CONDITION, WHOLE_NUMBER)
    meaning = staticmethod(stepwise.stays)
    needs_every_step = True

    def reach(self, part: Expression, first: int, last: float) -> list[Reach]:
        return [(part[1], first, last + max(part[2] - 1, 0))]

    def truth(self, evaluator: Evaluator, part: Expression) -> int:
        return evaluator.timeline.stays(evaluator.truth(part[1]), part[2])

    def english(self, words: English, part: Expression, start: bool) -> str:
        steps = ("the first " if start else "") + counted(part[2], "step")
        return f"{words.lasting(part[1])} for {steps} in a row"

    def ends_clearly(self, words: English, part: Expression) -> bool:
        return True

    def why(self, witness: Witness, part: Expression, step: int) -> list[str]:
        _, inner, duration = part
        if step + duration > witness.length:
            return [f"the series ends at step {witness.length - 1}"]
        return witness.why_among(inner, range(step, step + duration), wanted=False)

    def why_never(
        self, witness: Witness, part: Expression, steps: range, wanted: bool
    ) -> list[str]:
        if not wanted:
            return super().why_never(witness, part, steps, wanted)
        _, inner, duration = part
        runs = witness.flags(inner)[steps[0] : steps[-1] + duration].split(b"\0")
        longest = counted(max(map(len, runs)), "step")
        return [f"{witness.operators.show(inner)} holds for at most {longest} in a row"]


ALL = [Always(), Eventually(), Until(), Stays()]
