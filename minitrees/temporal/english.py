"""Formulas as English sentences that are true to their meaning, missing values included.

Each operator's record has its own words, and asks this class for those of its operands. `start`
says that a part is read at the series' first step, where a window's ends are step numbers. Inside
another operator they count from "then".
"""

from __future__ import annotations

from ..core.text import printable
from ..grammar.expressions import Expression, head
from .language import Operators, show
from .operators.shapes import Shape


class English:
    def __init__(self, operators: Operators) -> None:
        self.operators = operators

    def condition(self, part: Expression, start: bool = True) -> str:
        return self.operators[head(part)].english(self, part, start)

    def denial(self, part: Expression, start: bool) -> str:
        """That the condition does not hold."""
        return self.operators[head(part)].denial(self, part, start)

    def signal(self, part: Expression, start: bool = True) -> str:
        if head(part) in ("", "text"):
            return printable(part) if isinstance(part, str) else show(part)
        return self.operators[head(part)].english(self, part, start)

    def grouped(self, part: Expression, start: bool, clear: bool = False) -> str:
        """A condition inside a longer sentence, in brackets unless its end is clear."""
        said = self.condition(part, start)
        clear = clear or self.operators[head(part)].ends_clearly(self, part)
        return said if clear and not said.startswith("it is not so") else f"({said})"

    def term(self, part: Expression, start: bool) -> str:
        """A signal inside a longer one, in brackets if its end would be unclear."""
        operator, said = self.operators[head(part)], self.signal(part, start)
        return f"({said})" if operator.precedence or operator.has_subscript else said

    def lasting(self, part: Expression) -> str:
        """A condition before "for so many steps", which a "not" in it must not seem to cover."""
        shape = Shape.of(part)
        said = shape.english(self) if shape else self.condition(part, False)
        plain = self.is_simple(part) or not head(part) or self.operators[head(part)].function
        return said if plain else f"({said})"

    def is_simple(self, part: Expression) -> bool:
        """Whether a condition is one clause, "x is above 3", into which an adverb fits."""
        return self.operators[head(part)].is_simple(part)

    def clause(self, part: Expression, adverb: str = "") -> str:
        """A simple condition, with an adverb such as "always" or "never"."""
        return self.operators[head(part)].clause(self, part, False, adverb)

    def when(self, part: Expression, start: bool) -> str:
        """The words that keep "x is above 3" from seeming to speak of the whole series."""
        return " at the first step" if start and self.reads_one_step(part) else ""

    def reads_one_step(self, part: Expression) -> bool:
        return self.operators[head(part)].reads_one_step(self, part)

    def window(self, window: Expression, start: bool) -> str:
        return self.operators["window"].english(self, window, start)
