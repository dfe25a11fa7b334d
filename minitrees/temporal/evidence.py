"""Why a formula is true or false for one series: the steps and values that decided it."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from typing import NamedTuple

from ..core.text import counted, exact, printable, rounded
from ..grammar.expressions import Expression, head
from .english import English
from .evaluator import Evaluator
from .language import COMPARE, show
from .operators.comparisons import is_threshold_test
from .operators.shapes import Shape
from .operators.signals import SUMMARIES, TALLIES
from .operators.windows import in_time


class Trace(NamedTuple):
    """One comparison, ready to draw. For `mean[3,9](x) > 2` the values are those of x."""

    label: str
    values: list[float]  # per step; 0 and 1 for a test of a Boolean, a category or a plugin
    window: tuple[int, int]  # the steps that can matter; first > last if the series has none
    comparison: str
    threshold: float | None  # None if no line belongs among these values
    steps: list[int]  # those that decided, or at which a shape occurs
    summary: str = ""
    value: float | None = None  # of the summary
    example: Sequence[int] = ()  # of a shape: the steps that one occurrence covers


class Evidence(NamedTuple):
    """Whether a formula holds, the reason in words, and a trace of each of its comparisons."""

    holds: bool
    text: str
    traces: list[Trace]

    def __str__(self) -> str:
        return self.text


class Witness:
    """Follows a formula down through an evaluator of one series, noting the deciding steps.

    The case of one row has no use for step numbers, so its words count back from the step `now`.
    """

    def __init__(self, evaluator: Evaluator, now: int | None = None) -> None:
        self.now = now
        self.evaluator, self.english = evaluator, English(evaluator.operators)
        self.operators = evaluator.operators
        self.length = evaluator.timeline.size
        self.decided: dict[Expression, list[int]] = {}

    def evidence(self, formula: Expression, step: int = 0) -> Evidence:
        text = "; ".join(dict.fromkeys(self.why(formula, step)))
        tests = set(self.tests(formula))
        reached = dict.fromkeys(self.operators.reach(formula, step, step))
        traces = [self._trace(part, first, last) for part, first, last in reached if part in tests]
        return Evidence(self.holds(formula, step), text, traces)

    def holds(self, part: Expression, step: int) -> bool:
        if not step:
            return bool(self.evaluator.members(part))
        return bool(self.evaluator.truth(part) >> step & 1)

    def why(self, part: Expression, step: int) -> list[str]:
        """The facts that make a condition true or false at a step."""
        return self.operators[head(part)].why(self, part, step)

    def why_among(self, part: Expression, steps: range, wanted: bool) -> list[str]:
        """A step at which the part is as wanted or, if there is none, how near it came."""
        if not steps:
            edge = f"the series ends {self.when(self.length - 1)}"
            if steps.start < self.length:
                edge = f"it falls just before {self.when(steps.start).removeprefix('at ')}"
            return [f"the window has no steps; {edge}"]
        if len(steps) == 1:
            return self.why(part, steps[0])
        return self.operators[head(part)].why_among(self, part, steps, wanted)

    def tests(self, part: Expression) -> list[Expression]:
        """The comparisons, Boolean channels and plugin conditions that a condition is made of."""
        return self.operators[head(part)].tests(self, part)

    def note(self, test: Expression, steps: Iterable[int]) -> None:
        """Mark these steps as deciding in the trace of a test."""
        self.decided.setdefault(test, []).extend(steps)

    def steps_in(self, window: Expression, step: int) -> range:
        """The steps of a window, as seen from one step."""
        lows, highs = self.evaluator.spans(window, step > 0)
        return range(lows[step], highs[step])

    def steps_where(self, part: Expression, steps: range, wanted: bool) -> list[int]:
        flags = self.evaluator.flags(part)
        return [step for step in steps if flags[step] == wanted]

    def when(self, step: int) -> str:
        if self.now is None:
            return f"at step {step}"
        return "now" if step == self.now else f"{counted(self.now - step, 'step')} ago"

    def step_name(self, step: int) -> str:
        """A step as it stands in a list."""
        return str(step) if self.now is None else self.when(step)

    def during(self, steps: range) -> str:
        if self.now is None:
            return f"from step {steps[0]} to {steps[-1]}"
        if len(steps) == 1:
            return self.when(steps[0])
        if steps[-1] == self.now:
            return f"in the last {len(steps):,} steps"
        return f"from {self.now - steps[0]:,} to {self.when(steps[-1])}"

    def fact(self, subject: str, value: str, step: int) -> str:
        """Such as "x is 4 at step 7", "x is 4 now" or "3 steps ago, x was 4"."""
        if self.now in (None, step):
            return f"{subject} is {value} {self.when(step)}"
        return f"{self.when(step)}, {subject} was {value}"

    def reading(self, signal: Expression, step: int, test: Expression) -> str:
        """The value of a signal at a step, in words, with as many digits as the test needs."""
        if isinstance(signal, str) and self.evaluator.column(signal).field.kind != "numeric":
            cell = self.evaluator.column(signal).take([step]).cells()[0]
            said = "missing" if cell is None else printable(cell)
        else:
            value = self._value(signal, step)
            said = rounded(value) if value == value else "missing"
            if is_threshold_test(test) and value == value:
                compare = COMPARE[test[0]]
                if compare(float(said), test[2]) != compare(value, test[2]):
                    said = exact(value)  # rounding would put it on the wrong side
        if head(signal) in TALLIES and Shape.of(signal[2]):
            return f"the shape's {signal[0]} is {said}"
        if self.operators[head(signal)].has_subscript and self.now is None:
            window = signal[1]
            if (step or in_time(window) or window[1] < 0) and (seen := self.steps_in(window, step)):
                window, step = ("window", seen[0], seen[-1]), 0
            if not step:
                return f"{self.english.signal((signal[0], window, signal[2]))} is {said}"
        return self.fact(self.english.signal(signal, False), said, step)

    def _value(self, signal: Expression, step: int) -> float:
        evaluator = self.evaluator
        return evaluator.values(signal)[step] if step else evaluator.first_values(signal)[0]

    def _trace(self, test: Expression, first: float, last: float) -> Trace:
        steps, flags = self.decided.get(test, []), self.evaluator.flags
        if not is_threshold_test(test):
            held = flags(test) if last else bytes([self.holds(test, 0)]) * self.length
            return Trace(show(test), [*map(float, held)], self._clip(first, last), "", None, steps)
        comparison, signal, threshold = test
        summary, value = "", None
        if first == last and 0 <= first < self.length and head(signal) in (*SUMMARIES, *TALLIES):
            value, steps = self._value(signal, int(first)), []
            summary, window, signal = signal
            among = self.steps_in(window, int(first))
            first, last = among.start, among.stop - 1
            threshold = threshold if summary == "mean" else None
        window, example = self._clip(first, last), range(0)
        if shape := summary in TALLIES and Shape.of(signal):
            steps = self.steps_where(signal, among, True)
            example = shape.covered(steps[len(steps) // 2]) if steps else example
            signal, summary = shape.signal, "shape"
        values = flags(signal) if summary in TALLIES else self.evaluator.values(signal)
        about = comparison, threshold, steps, summary, value, example
        return Trace(show(signal), list(map(float, values)), window, *about)

    def _clip(self, first: float, last: float) -> tuple[int, int]:
        return int(max(first, 0)), int(min(last, self.length - 1))
