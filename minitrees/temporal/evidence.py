"""Why a formula is true or false for one series: the steps and values that decided it."""

from __future__ import annotations

from collections.abc import Iterator
from typing import NamedTuple

from ..core.bits import to_flags
from ..core.text import counted, exact, printable, rounded
from ..grammar.expressions import Expression, head, show
from .english import English
from .evaluator import Evaluator
from .language import COMPARE, CONNECTIVES, ORDERINGS, SUMMARIES, TALLIES, reach


class Trace(NamedTuple):
    """One comparison, ready to draw. For `mean[3,9](x) > 2` the values are those of x."""

    label: str
    values: list[float]  # per step; 0 and 1 for a test of a Boolean, a category or a plugin
    window: tuple[int, int]  # the steps that can matter; first > last if the series has none
    comparison: str
    threshold: float | None  # None if no line belongs among these values
    steps: list[int]  # those that decided
    summary: str = ""
    value: float | None = None  # of the summary


class Evidence(NamedTuple):
    holds: bool
    text: str
    traces: list[Trace]

    def __str__(self) -> str:
        return self.text


class Witness:
    """Follows a formula down through an evaluator of one series, noting the deciding steps."""

    def __init__(self, evaluator: Evaluator) -> None:
        self.evaluator, self.english = evaluator, English(evaluator.operators)
        self.length = evaluator.timeline.size
        self.decided: dict[Expression, list[int]] = {}

    def evidence(self, formula: Expression) -> Evidence:
        text = "; ".join(dict.fromkeys(self.why(formula, 0)))
        tests = set(self._tests(formula))
        traces = [
            self._trace(*found) for found in dict.fromkeys(reach(formula)) if found[0] in tests
        ]
        return Evidence(self.holds(formula, 0), text, traces)

    def holds(self, part: Expression, step: int) -> bool:
        if not step:
            return bool(self.evaluator.members(part))
        return bool(self.evaluator.truth(part) >> step & 1)

    def why(self, part: Expression, step: int) -> list[str]:
        name = head(part)
        if name == "not":
            return self.why(part[1], step)
        if name in ("and", "or", "->"):
            left, right = part[1:]
            if self.holds(left, step) == (name == "or"):
                return self.why(left, step)
            if name == "or" and self.holds(right, step):
                return self.why(right, step)
            return self.why(left, step) + self.why(right, step)
        if name in ("G", "F"):
            return self._why_among(part[2], self._steps(part[1], step), wanted=name == "F")
        if name == "stays":
            if step + part[2] > self.length:
                return [f"the series ends at step {self.length - 1}"]
            return self._why_among(part[1], range(step, step + part[2]), wanted=False)
        if name == "U":
            return self._why_until(part[1], part[2], part[3], step)
        self.decided.setdefault(part, []).append(step)
        if name in COMPARE:
            varying = isinstance(part[2], str) or head(part[2]) not in ("", "text")
            return [self._reading(side, step, part) for side in part[1 : 3 if varying else 2]]
        if isinstance(part, str):
            return [self._reading(part, step, part)]
        return [f"{show(part)} is {str(self.holds(part, step)).lower()} at step {step}"]

    def _why_among(self, part: Expression, steps: range, wanted: bool) -> list[str]:
        """A step at which the part is as wanted or, if there is none, how near it came."""
        if not steps:
            return [f"the window has no steps; the series ends at step {self.length - 1}"]
        if len(steps) == 1:
            return self.why(part, steps[0])
        if head(part) == "not":
            return self._why_among(part[1], steps, not wanted)
        flags = self._flags(part)
        found = [step for step in steps if flags[step] == wanted]
        span = f"from step {steps[0]} to {steps[-1]}"
        if _is_threshold_test(part):
            values = self.evaluator.values(part[1])
            highest = wanted == (part[0] in (">", ">="))
            if present := [step for step in found or steps if values[step] == values[step]]:
                best = (max if highest else min)(present, key=values.__getitem__)
                remark = "" if found else f", its {'highest' if highest else 'lowest'} {span}"
                return [self.why(part, best)[0] + remark]
        if found:
            return self.why(part, found[0])
        if head(part) == "stays" and wanted:
            runs = self._flags(part[1])[steps[0] : steps[-1] + part[2]].split(b"\0")
            longest = counted(max(map(len, runs)), "step")
            return [f"{show(part[1])} holds for at most {longest} in a row"]
        if head(part) == ("and" if wanted else "->"):  # only steps at which its left holds matter
            flags = self._flags(part[1])
            if not (triggers := [step for step in steps if flags[step]]):
                return self._why_among(part[1], steps, True)
            self.decided.setdefault(part[1], []).extend(triggers)
            listed = ", ".join(map(str, triggers[:5])) + (", ..." if triggers[5:] else "")
            outcome = f"{show(part[2])} holds at {'none' if wanted else 'each'} of them"
            return [
                f"{show(part[1])} at {counted(len(triggers), 'step')} ({listed}), and {outcome}"
            ]
        self.decided.setdefault(part, []).extend(() if wanted else steps)
        return [f"{show(part)} holds at {'no' if wanted else 'every'} step {span}"]

    def _why_until(
        self, window: Expression, hold: Expression, goal: Expression, step: int
    ) -> list[str]:
        steps, reached = self._steps(window, step), self._flags(goal)
        arrival = next((at for at in steps if reached[at]), None)
        if arrival is None:
            return self._why_among(goal, steps, True)
        before = self._why_among(hold, range(step, arrival), False) if arrival > step else []
        return before + self.why(goal, arrival)

    def _reading(self, signal: Expression, step: int, test: Expression) -> str:
        if isinstance(signal, str) and self.evaluator.column(signal).field.kind != "numeric":
            cell = self.evaluator.column(signal).take([step]).cells()[0]
            said = "missing" if cell is None else printable(cell)
        else:
            value = self._value(signal, step)
            said = rounded(value) if value == value else "missing"
            if _is_threshold_test(test) and value == value:
                compare = COMPARE[test[0]]
                if compare(float(said), test[2]) != compare(value, test[2]):
                    said = exact(value)  # rounding would put it on the wrong side
        if head(signal) in (*SUMMARIES, *TALLIES):
            name, (_, first, last), inner = signal
            from_start = name, ("window", step + first, step + last), inner
            return f"{self.english.signal(from_start)} is {said}"
        return f"{self.english.signal(signal, False)} is {said} at step {step}"

    def _value(self, signal: Expression, step: int) -> float:
        evaluator = self.evaluator
        return evaluator.values(signal)[step] if step else evaluator.first_values(signal)[0]

    def _flags(self, part: Expression) -> bytes:
        return to_flags(self.evaluator.truth(part), self.length)

    def _steps(self, window: Expression, step: int) -> range:
        return range(step + window[1], int(min(step + window[2] + 1, self.length)))

    def _tests(self, part: Expression) -> Iterator[Expression]:
        """The comparisons, Boolean channels and plugin conditions that a condition is made of."""
        name = head(part)
        if name in COMPARE and head(part[1]) in TALLIES and not isinstance(part[1][2], str):
            yield from self._tests(part[1][2])
        elif name in (*CONNECTIVES, "G", "F", "U", "stays"):
            for inner in part[1:]:
                yield from self._tests(inner)
        elif name != "window" and not isinstance(part, (int, float)):
            yield part

    def _trace(self, test: Expression, first: int, last: float) -> Trace:
        steps, end = self.decided.get(test, []), self.length - 1
        if not _is_threshold_test(test):
            flags = self._flags(test) if last else bytes([self.holds(test, 0)]) * self.length
            return Trace(
                show(test), [*map(float, flags)], (first, int(min(last, end))), "", None, steps
            )
        comparison, signal, threshold = test
        summary, value = "", None
        if not last and head(signal) in (*SUMMARIES, *TALLIES):
            value, steps = self._value(signal, 0), []
            summary, (_, first, last), signal = signal
            threshold = threshold if summary == "mean" else None
        values = self._flags(signal) if summary in TALLIES else self.evaluator.values(signal)
        window = first, int(min(last, end))
        drawn = list(map(float, values))
        return Trace(show(signal), drawn, window, comparison, threshold, steps, summary, value)


def _is_threshold_test(part: Expression) -> bool:
    return head(part) in ORDERINGS and isinstance(part[2], (int, float))
