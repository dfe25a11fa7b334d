"""The operators that look along the series: eventually, always, until, since and stays."""

from __future__ import annotations

import math
from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING, Any

from ...core.bits import from_flags
from ...core.text import counted
from ...grammar.expressions import Expression, head
from ...grammar.operators import CONDITION, WHOLE_NUMBER
from .. import sliding, stepwise
from .base import Quorum, Reach, TemporalOperator
from .windows import WHOLE, WINDOW, Windowed, amount, in_time, is_settled, mirrored, offset

if TYPE_CHECKING:
    from ..english import English
    from ..evaluator import Evaluator
    from ..evidence import Witness


class Eventually(Windowed):
    """`F[a,b](p)`: p holds at some step of the window."""

    name, aliases, parameters = "F", ("eventually",), (WINDOW, CONDITION)
    meaning = staticmethod(stepwise.eventually)

    def truth(self, evaluator: Evaluator, part: Expression) -> int:
        _, window, inner = part
        if in_time(window):
            return _step_by_step(self, evaluator, part)
        return evaluator.timeline.eventually(evaluator.truth(inner), *window[1:])

    def members(self, evaluator: Evaluator, part: Expression) -> int:
        _, window, inner = part
        if in_time(window):
            return super().members(evaluator, part)
        return evaluator.timeline.series_with_any(evaluator.truth(inner), *window[1:])

    def margins(self, evaluator: Evaluator, part: Expression) -> Sequence[float]:
        return sliding.greatest(evaluator.margins(part[2]), evaluator.spans(part[1]))

    def quorum(self, part: Expression) -> Quorum:
        return Quorum((2,), part[1], lambda width: 1)

    def english(self, words: English, part: Expression, start: bool) -> str:
        _, window, inner = part
        (_, first, last), steps = window, words.window(window, start)
        if _is_one_step(window):
            return _at_one_step(words, part, start)
        if not words.is_simple(inner):
            return f"at some step{steps}, {words.condition(inner, False)}"
        said = words.clause(inner)
        if not start and first in (0, 1) and 0 < offset(last) < math.inf:
            within = f"within the next {amount(last).removeprefix('1 ')}"
            return f"{said} {'' if first else 'then or '}{within}"
        return f"{said} at some step{steps}"

    def denial(self, words: English, part: Expression, start: bool) -> str:
        steps, inner = words.window(part[1], start), part[2]
        if _is_one_step(part[1]):
            return f"it is not so that {self.english(words, part, start)}"
        if words.is_simple(inner):
            return words.clause(inner, "never") + steps
        return f"there is no step{steps} at which {words.condition(inner, False)}"

    def ends_clearly(self, words: English, part: Expression) -> bool:
        return words.is_simple(part[2])

    def why(self, witness: Witness, part: Expression, step: int) -> list[str]:
        steps = witness.steps_in(part[1], step)
        alone = in_time(part[1]) and len(steps) == 1 and not witness.holds(part, step)
        remark = ["no other step falls within the time"] if alone else []
        return witness.why_among(part[2], steps, wanted=True) + remark


class Always(Windowed):
    """`G[a,b](p)`: p holds at every step of the window, which is to say that it fails at none."""

    name, aliases, parameters = "G", ("always",), (WINDOW, CONDITION)
    meaning = staticmethod(stepwise.always)
    needs_every_step = True

    def definition(self, part: Expression) -> Expression:
        return "not", ("F", part[1], ("not", part[2]))

    def members(self, evaluator: Evaluator, part: Expression) -> int:
        return evaluator.members(self.definition(part))

    def quorum(self, part: Expression) -> Quorum:
        return Quorum((2,), part[1], lambda width: width)

    def english(self, words: English, part: Expression, start: bool) -> str:
        _, window, inner = part
        steps = self._steps(words, window, start)
        if _is_one_step(window):
            return _at_one_step(words, part, start) + " (if there is such a step)" * bool(window[1])
        if words.is_simple(inner):
            return words.clause(inner, "always") + steps
        if head(inner) == "->":
            cause, effect = (words.grouped(side, False) for side in inner[1:])
            when = "" if window == WHOLE and start else f"{steps.strip()}, "
            return f"{when}whenever {cause}, {effect}"
        return f"at every step{steps}, {words.condition(inner, False)}"

    def denial(self, words: English, part: Expression, start: bool) -> str:
        if words.is_simple(part[2]) and not _is_one_step(part[1]):
            return words.clause(part[2], "not always") + self._steps(words, part[1], start)
        return f"it is not so that {self.english(words, part, start)}"

    def ends_clearly(self, words: English, part: Expression) -> bool:
        return words.is_simple(part[2])

    def why(self, witness: Witness, part: Expression, step: int) -> list[str]:
        return witness.why_among(part[2], witness.steps_in(part[1], step), wanted=False)

    def _steps(self, words: English, window: Expression, start: bool) -> str:
        may_be_cut_short = not start and 0 < offset(window[2]) < math.inf
        return words.window(window, start) + (" (or to the end)" if may_be_cut_short else "")


class Until(Windowed):
    """`p U[a,b] q`: q holds at some step of the window, and p from now up to just before it."""

    name, precedence, associativity = "U", 4, "right"
    aliases: tuple[str, ...] = ("until",)
    parameters = (WINDOW, CONDITION, CONDITION)
    meaning: Callable[..., Any] = staticmethod(stepwise.until)
    slide: Callable[..., list[float]] = staticmethod(sliding.until)
    needs_every_step = True
    direction = 1

    def build(self, arguments: list[Expression]) -> Expression:
        if is_settled(arguments[0]) and offset(arguments[0][1]) < 0:
            raise ValueError("U looks ahead and since looks back, both with ends from 0 up")
        return self.name, *arguments

    def reach(self, part: Expression, first: float, last: float) -> list[Reach]:
        _, goal = super().reach(part, first, last)
        return [(part[2], min(first, goal[1]), max(last, goal[2])), goal]

    def truth(self, evaluator: Evaluator, part: Expression) -> int:
        _, window, hold, goal = part
        if in_time(window):
            return _step_by_step(self, evaluator, part)
        first, last = max(window[1], 0), window[2]
        time, truth = evaluator.timeline, evaluator.truth
        return time.until(truth(hold), truth(goal), first, last, self.direction)

    def margins(self, evaluator: Evaluator, part: Expression) -> Sequence[float]:
        return self.slide(*map(evaluator.margins, part[2:]), evaluator.spans(self.window(part)))

    def english(self, words: English, part: Expression, start: bool) -> str:
        hold, goal = (words.grouped(side, False) for side in part[2:])
        since = "from the start" if start else "from then"
        some = "" if start and _is_one_step(part[1]) else " at some step"
        return f"{hold} {since} until,{some}{words.window(part[1], start)}, {goal}"

    def why(self, witness: Witness, part: Expression, step: int) -> list[str]:
        hold, goal = part[2:]
        steps = witness.steps_in(self.window(part), step)
        arrivals = witness.steps_where(goal, steps, True)
        if not arrivals:
            return witness.why_among(goal, steps, True)
        nearest = arrivals[:: self.direction][0]
        between = range(step, nearest, self.direction)[:: self.direction]
        held = witness.why_among(hold, between, False) if between else []
        return held + witness.why(goal, nearest)


class Since(Until):
    """`p since[a,b] q`: q held from a to b steps ago, and p at every later step up to now."""

    name, aliases, reserved = "since", (), False
    meaning, slide = staticmethod(stepwise.since), staticmethod(sliding.since)
    direction = -1

    def window(self, part: Expression) -> Expression:
        return mirrored(part[1])

    def english(self, words: English, part: Expression, start: bool) -> str:
        hold, goal = (words.grouped(side, False) for side in part[2:])
        steps = "" if part[1] == WHOLE else words.window(self.window(part), False)
        return f"{hold} ever since a step{steps} at which {goal}"


class Spelling(TemporalOperator):
    """One of rtamt's words for a `G` or an `F` with a window that reaches back, or is one step."""

    reserved = False

    def __init__(self, name: str, stands_for: str, step: int = 0) -> None:
        self.name, self.stands_for, self.step = name, stands_for, step
        self.parameters = (CONDITION,) if step else (WINDOW, CONDITION)

    def build(self, arguments: list[Expression]) -> Expression:
        if self.step:
            return self.stands_for, ("window", self.step, self.step), *arguments
        window, inner = arguments
        if not is_settled(window) or offset(window[1]) < 0:
            raise ValueError(
                f"{self.name} needs plain ends from 0 up, as in {self.name}[0,5], "
                f"which is {self.stands_for}[-5,0]"
            )
        return self.stands_for, mirrored(window), inner


class Stays(TemporalOperator):
    """`stays(p, n)`: p holds for n steps from now. Unlike G, it fails if the series ends first."""

    name, parameters = "stays", (CONDITION, WHOLE_NUMBER)
    meaning = staticmethod(stepwise.stays)
    needs_every_step = True

    def reach(self, part: Expression, first: float, last: float) -> list[Reach]:
        return [(part[1], first, last + max(part[2] - 1, 0))]

    def definition(self, part: Expression) -> Expression:
        _, inner, duration = part
        lasts = "G", ("window", 0, duration - 1), inner
        fits = "F", ("window", duration - 1, duration - 1), True
        return ("and", lasts, fits) if duration else True

    def truth(self, evaluator: Evaluator, part: Expression) -> int:
        return evaluator.timeline.stays(evaluator.truth(part[1]), part[2])

    def margins(self, evaluator: Evaluator, part: Expression) -> Sequence[float]:
        _, inner, duration = part
        spans = evaluator.spans(("window", 0, duration - 1))
        least = zip(sliding.least(evaluator.margins(inner), spans), *spans)
        return [margin if high - low == duration else -math.inf for margin, low, high in least]

    def english(self, words: English, part: Expression, start: bool) -> str:
        steps = ("the first " if start else "") + counted(part[2], "step")
        return f"{words.lasting(part[1])} for {steps} in a row"

    def ends_clearly(self, words: English, part: Expression) -> bool:
        return True

    def why(self, witness: Witness, part: Expression, step: int) -> list[str]:
        _, inner, duration = part
        if step + duration > witness.length:
            return [f"the series ends {witness.when(witness.length - 1)}"]
        return witness.why_among(inner, range(step, step + duration), wanted=False)

    def why_never(
        self, witness: Witness, part: Expression, steps: range, wanted: bool
    ) -> list[str]:
        if not wanted:
            return super().why_never(witness, part, steps, wanted)
        _, inner, duration = part
        runs = witness.evaluator.flags(inner)[steps[0] : steps[-1] + duration].split(b"\0")
        longest = counted(max(map(len, runs)), "step")
        return [f"{witness.operators.show(inner)} holds for at most {longest} in a row"]


ALL = [Always(), Eventually(), Until(), Since(), Stays()]
ALL += [Spelling("once", "F"), Spelling("historically", "G")]
ALL += [Spelling("next", "G", 1), Spelling("prev", "G", -1)]


def _step_by_step(operator: Windowed, evaluator: Evaluator, part: Expression) -> int:
    """A window in units of time has another width at each step, so no shift of bits will do."""
    windows = zip(*evaluator.spans(operator.window(part)))
    return from_flags(operator.meaning(*map(evaluator.flags, part[2:]), windows))


def _is_one_step(window: Expression) -> bool:
    return window[1] == window[2] and not in_time(window)


def _at_one_step(words: English, part: Expression, start: bool) -> str:
    _, (_, step, _), inner = part
    said = words.grouped(inner, False)
    if start and step >= 0:
        return f"{said} at step {step}" if words.is_simple(inner) else f"at step {step}, {said}"
    return f"{amount(step)} {'earlier' if step < 0 else 'later'} {said}" if step else said
