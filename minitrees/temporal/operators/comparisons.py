"""The six comparisons, which are false wherever a side is missing, and a grammar's thresholds."""

from __future__ import annotations

import math
import operator
from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING, Any

from ...core.bits import from_flags
from ...core.errors import InputError
from ...core.planes import Planes
from ...data.columns import CategoricalColumn, Column, NumericColumn
from ...grammar.expressions import FITTED, Expression, head
from ...grammar.operators import CONSTANT, SIGNAL, Parameter
from .. import stepwise
from ..memo import remembered
from .base import Quorum, TemporalOperator
from .shapes import Shape
from .signals import TALLIES

if TYPE_CHECKING:
    from ..english import English
    from ..evaluator import Evaluator
    from ..evidence import Witness
    from ..to_python import FormulaWriter

THRESHOLD = Parameter("a signal or a threshold", (*SIGNAL.kinds, "level", "fitted"))
SIGNAL_OR_TEXT = Parameter("a signal or a text", (*SIGNAL.kinds, "text"))


class Comparison(TemporalOperator):
    """`relation` is its English after "is", and `quantity` that before a number of steps."""

    precedence, associativity, pointwise = 6, "none", True
    meaning = staticmethod(stepwise.compare)

    def __init__(
        self, name: str, test: Callable[[Any, Any], bool], relation: str, quantity: str
    ) -> None:
        self.name, self.test, self.relation, self.quantity = name, test, relation, quantity

    def truth(self, evaluator: Evaluator, part: Expression) -> int:
        _, left, right = part
        return select(self.name, *order(evaluator, left, evaluator.threshold(left, right)))

    def members(self, evaluator: Evaluator, part: Expression) -> int:
        _, left, right = part
        if _has_category(evaluator, part):
            return super().members(evaluator, part)
        bounds = evaluator.first_values(evaluator.threshold(left, right))
        return from_flags(map(self.test, evaluator.first_values(left), bounds))

    def margins(self, evaluator: Evaluator, part: Expression) -> Sequence[float]:
        """How far the sides are from giving the other answer. A missing side fails outright."""
        if _has_category(evaluator, part) or isinstance(part[2], bool):
            return super().margins(evaluator, part)
        pairs = zip(*map(evaluator.values, part[1:]), evaluator.flags(part))
        gaps = ((abs(left - right) if left != right else 0.0, true) for left, right, true in pairs)
        return [gap if true else -gap if gap == gap else -math.inf for gap, true in gaps]

    def python(self, writer: FormulaWriter, part: Expression, steps: str) -> str:
        _, left, right = part
        constant = isinstance(right, (int, float))
        bound = writer.number(right) if constant else writer.signal(right, steps)
        return f"compare({writer.signal(left, steps)}, {self.name!r}, {bound})"

    def english(self, words: English, part: Expression, start: bool) -> str:
        if not _bounds_a_tally(part):
            return super().english(words, part, start)
        _, (tally, window, condition), bound = part
        amount = f"{self.quantity} {TALLIES[tally].amount(bound)}"
        return f"{words.lasting(condition)} for {amount}{words.window(window, start)}"

    def denial(self, words: English, part: Expression, start: bool) -> str:
        if not _bounds_a_tally(part):
            return super().denial(words, part, start)
        tally, window, _ = part[1]
        if TALLIES[tally].can_be_missing(window):
            return f"it is not so that {self.english(words, part, start)}"
        return words.condition((_OPPOSITES[self.name], *part[1:]), start)

    def ends_clearly(self, words: English, part: Expression) -> bool:
        return True

    def is_simple(self, part: Expression) -> bool:
        return not _bounds_a_tally(part)

    def clause(self, words: English, part: Expression, start: bool, adverb: str) -> str:
        left, right = (words.signal(side, start) for side in part[1:])
        return " ".join(filter(None, [left, "is", adverb, self.relation, right]))

    def why(self, witness: Witness, part: Expression, step: int) -> list[str]:
        _, left, right = part
        witness.note(part, [step])
        varies = isinstance(right, str) or head(right) not in ("", "text")
        return [witness.reading(side, step, part) for side in ([left, right] if varies else [left])]

    def tests(self, witness: Witness, part: Expression) -> list[Expression]:
        left = part[1]
        if head(left) in TALLIES and not isinstance(left[2], str) and not Shape.of(left[2]):
            return witness.tests(left[2])
        return [part]


class Ordering(Comparison):
    """<, <=, > and >=, whose right side may be a threshold that is fitted to the data."""

    parameters, cost = (SIGNAL, THRESHOLD), "low"

    @property
    def upwards(self) -> bool:
        """Whether a larger left side is more likely to pass."""
        return self.name.startswith(">")

    def quorum(self, part: Expression) -> Quorum | None:
        if not (_bounds_a_tally(part) and self.upwards):
            return None
        _, (name, window, _), bound = part

        def needed(width: int) -> int:
            enough = (k for k in range(width + 1) if self.test(TALLIES[name].of(k, width), bound))
            return next(enough, width + 1)

        return Quorum((1, 2), window, needed)

    def why_among(
        self, witness: Witness, part: Expression, steps: range, wanted: bool
    ) -> list[str]:
        """Against a threshold, the most telling step is the one with the most extreme value."""
        if is_threshold_test(part):
            found = witness.steps_where(part, steps, wanted)
            values, highest = witness.evaluator.values(part[1]), wanted == self.upwards
            if present := [step for step in found or steps if not math.isnan(values[step])]:
                best = (max if highest else min)(present, key=values.__getitem__)
                extreme = "highest" if highest else "lowest"
                remark = "" if found else f", its {extreme} {witness.during(steps)}"
                return [witness.why(part, best)[0] + remark]
        return super().why_among(witness, part, steps, wanted)


class Equality(Comparison):
    """== and !=, which also compare categories."""

    parameters = (SIGNAL, SIGNAL_OR_TEXT)

    def truth(self, evaluator: Evaluator, part: Expression) -> int:
        if not _has_category(evaluator, part):
            return super().truth(evaluator, part)
        (_, left, right), show = part, evaluator.operators.show
        if not isinstance(left, str):
            raise InputError(
                f"{show(left)} is numeric, so it cannot be compared with {show(right)}"
            )
        other = evaluator.column(right) if isinstance(right, str) else right
        return compare_categories(evaluator.column(left), other, self.name == "==", show)

    def python(self, writer: FormulaWriter, part: Expression, steps: str) -> str:
        _, left, right = part
        if head(right) == "text":
            return f"compare(texts({writer.cells(left)}), {self.name!r}, {right[1]!r})"
        if "categorical" in map(writer.kinds.get, (left, right)):
            return f"compare({writer.cells(left)}, {self.name!r}, {writer.cells(right)})"
        return super().python(writer, part, steps)


def _differs(left: float, right: float) -> bool:
    return left < right or left > right  # unlike Python's !=, this is false for NaN


ALL = [
    Ordering("<", operator.lt, "below", "less than"),
    Ordering("<=", operator.le, "at most", "at most"),
    Ordering(">", operator.gt, "above", "more than"),
    Ordering(">=", operator.ge, "at least", "at least"),
    Equality("==", operator.eq, "", "exactly"),
    Equality("!=", _differs, "other than", "other than"),
]
COMPARE = {comparison.name: comparison.test for comparison in ALL}
ORDERINGS = ("<", "<=", ">", ">=")
_OPPOSITES = {"<": ">=", "<=": ">", ">": "<=", ">=": "<", "==": "!=", "!=": "=="}


class Fitted(TemporalOperator):
    """`?` is a constant to fit to the data, and `?(c)` starts from the guess c."""

    name, parameters, result = FITTED, (CONSTANT,), "fitted"


class Level(TemporalOperator):
    """`level(k, n)` is the k-th of n even steps from a signal's least value to its greatest."""

    name, parameters, result = "level", (CONSTANT, CONSTANT), "level"


class AgainstLevel(TemporalOperator):
    """`above(x, k)` is short for `x > level(k, 10)`."""

    parameters = (SIGNAL, CONSTANT)

    def __init__(self, name: str, comparison: str) -> None:
        self.name, self.comparison = name, comparison

    def build(self, arguments: list[Expression]) -> Expression:
        signal, number = arguments
        return self.comparison, signal, (Level.name, number, 10)


# These become plain numbers before anyone sees the formula.
GRAMMAR_ONLY = [Fitted(), Level(), AgainstLevel("below", "<"), AgainstLevel("above", ">")]


def is_threshold_test(part: Expression) -> bool:
    return head(part) in ORDERINGS and isinstance(part[2], (int, float))


def _bounds_a_tally(comparison: Expression) -> bool:
    return head(comparison[1]) in TALLIES and isinstance(comparison[2], (int, float))


def _has_category(evaluator: Evaluator, comparison: Expression) -> bool:
    _, left, right = comparison
    channels = [evaluator.column(side) for side in (left, right) if isinstance(side, str)]
    return head(right) == "text" or any(c.field.kind == "categorical" for c in channels)


@remembered
def order(evaluator: Evaluator, left: Expression, right: Expression) -> tuple[int, int, int]:
    """The steps at which left < right, at which left == right, and at which both have a value."""
    planes = evaluator.planes(left)
    if isinstance(right, (int, float)):
        below, equal = planes.compare(right)
        return below, equal, planes.present
    return compare_columns(planes, evaluator.planes(right))


def select(comparison: str, below: int, equal: int, present: int) -> int:
    """Any comparison, from the steps at which the left side is below, equal, or has a value."""
    chosen = below if comparison in ("<", ">=") else equal
    if comparison in ("<=", ">"):
        chosen |= below
    return chosen if comparison in ("<", "<=", "==") else present ^ chosen


def compare_columns(left: Planes, right: Planes) -> tuple[int, int, int]:
    """`order` for two signals: go down their bits, until no step is still tied."""
    present = left.present & right.present
    smaller, tied = 0, present  # by size, whatever the signs
    for bit in range(62, -1, -1):
        if differing := tied & (left.plane(bit) ^ right.plane(bit)):
            smaller |= differing & right.plane(bit)
            tied ^= differing
            if not tied:
                break
    left_negative, right_negative = left.plane(63) & present, right.plane(63) & present
    equal = tied & ~(left_negative ^ right_negative)
    if equal != tied:
        equal |= tied & left.compare(0.0)[1]  # the two zeros
    larger = present ^ smaller ^ tied
    below = (left_negative & (larger | ~right_negative)) | (smaller & ~right_negative)
    return below & ~equal, equal, present


def compare_categories(
    column: Column, other: Expression, equal: bool, show: Callable[[Expression], str]
) -> int:
    """The steps at which a channel is, or is not, a text, a number or another channel."""
    name = show(column.name)
    if isinstance(column, NumericColumn):
        if all(map(math.isnan, column.values)):
            return 0  # with no values at all, the channel's type is unknown
        raise InputError(f"{name} is numeric, so it cannot be compared with a category")
    if isinstance(other, (NumericColumn, CategoricalColumn)):
        pairs = zip(column.cells(), other.cells())
        return from_flags(None not in (a, b) and (a == b) == equal for a, b in pairs)
    if head(other) == "text":
        if column.field.kind == "boolean" and other[1] not in ("True", "False"):
            raise InputError(f"{name} is Boolean; write true or false, without quotes")
        passes = [(str(category) == other[1]) == equal for category in column.categories]
    elif head(other):
        raise InputError(f"{name} holds categories, but {show(other)} is numeric")
    else:
        passes = [(category == other) == equal for category in column.categories]
    return from_flags(map([*passes, False].__getitem__, column.codes))  # -1 codes missing


def level(low: float, high: float, number: int, levels: int) -> float:
    """One of so many evenly spaced values from `low` (1) to `high`, to about six digits."""
    if not 1 <= number <= levels:
        raise InputError(f"level({number}, {levels}) must be from level 1 to level {levels}")
    if number in (1, levels) or low == high:
        return low if number == 1 else high
    share = (number - 1) / (levels - 1)
    digits = 5 - math.floor(math.log10(high / 2 - low / 2 or high - low))
    return round(low * (1 - share) + high * share, digits) + 0.0
