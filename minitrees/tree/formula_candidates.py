"""A grammar's expressions, measured on the training series and made into plain formulas."""

from __future__ import annotations

import math
from array import array
from bisect import bisect_left, bisect_right
from collections.abc import Sequence

from ..core.text import short_between
from ..data.columns import packed
from ..grammar.expressions import FITTED, Expression, head, parts, rewrite
from ..temporal.critical import Path, counts_steps, critical, holes, part_at, replaced
from ..temporal.evaluator import Evaluator
from ..temporal.language import ORDERINGS
from ..temporal.simplify import simplify
from .formula_cuts import Cut


class Candidate:
    """An expression with at most one constant still open, at `hole`.

    With one, it has a score per series, and holds for those above a cut. Otherwise it has the
    set of its `members`. `others` are the fitted constants that only have a first guess.
    """

    __slots__ = ("evaluator", "expression", "hole", "others", "scores", "sign", "members")

    def __init__(
        self, evaluator: Evaluator, expression: Expression, hole: Path, others: Sequence[Path]
    ) -> None:
        self.evaluator, self.expression, self.hole, self.others = (
            evaluator,
            expression,
            hole,
            others,
        )
        if hole:
            scores, self.sign = critical(evaluator, expression, hole)
            self.scores: array[float] = packed("d", scores)
        else:
            self.members = evaluator.members(expression)

    @classmethod
    def of(cls, evaluator: Evaluator, template: Expression) -> Candidate:
        """The last plain `?` stays open, and every other fitted constant gets its first guess."""
        paths = list(holes(template))
        hole = next((path for path in paths[::-1] if len(part_at(template, path)) == 1), ())
        others = [path for path in paths if path != hole]
        for path in others:
            template = replaced(template, path, _first_guess(evaluator, template, path))
        return cls(evaluator, template, hole, others)

    def closed(self, cut: Cut) -> Expression:
        """The expression with its open constant as a short decimal, well inside the cut's gap."""
        if not self.hole:
            return self.expression
        _, low, high = cut
        if math.isinf(low) or math.isinf(high):
            finite = list(filter(math.isfinite, self.scores)) or [0.0]
            room = max(finite) / 4 - min(finite) / 4 or abs(finite[0]) or 1.0
            low, high = max(low, min(finite) - room), min(high, max(finite) + room)
        constant = self.sign * short_between(low, high) + 0.0
        if counts_steps(self.evaluator, self.expression, self.hole):
            constant = max(round(constant), 1)
        return replaced(self.expression, self.hole, constant)

    def reopened(self, cut: Cut, hole: Path) -> Candidate:
        """Close the open constant at this cut, and open another."""
        others = [path for path in (*self.others, self.hole) if path and path != hole]
        return Candidate(self.evaluator, replaced(self.closed(cut), hole, (FITTED,)), hole, others)

    def finished(self, cut: Cut) -> Expression | None:
        """A simple formula with nothing but numbers in it, or None if a window runs backwards."""

        def with_number(part: Expression) -> Expression:
            if head(part) in ORDERINGS:
                return (*part[:2], self.evaluator.threshold(part[1], part[2]))
            return part

        expression = self.closed(cut)
        if any(head(part) == "window" and part[1] > part[2] for part in parts(expression)):
            return None
        return simplify(rewrite(expression, with_number))


def _first_guess(evaluator: Evaluator, template: Expression, path: Path) -> float:
    """`?(0.9)` is that quantile of the signal it is compared with; elsewhere, that number."""
    owner, given = part_at(template, path[:-1]), part_at(template, path)[1:]
    if owner[0] not in ORDERINGS:
        guess: float = given[0] if given else 1
        return round(min(max(guess, 0), 1e9)) if counts_steps(evaluator, template, path) else guess
    ordered = evaluator.ordered(owner[1]) or [0.0]
    share = min(max(given[0], 0), 1) if given else 0.5
    value = ordered[int(share * (len(ordered) - 1))]
    # Between this value and its neighbour on the side of the middle, so that the value passes.
    above = (bisect_right if share < 0.5 else bisect_left)(ordered, value)
    if above in (0, len(ordered)):
        above = (bisect_left if share < 0.5 else bisect_right)(ordered, value)
    return short_between(ordered[above - 1], ordered[above]) if 0 < above < len(ordered) else value
