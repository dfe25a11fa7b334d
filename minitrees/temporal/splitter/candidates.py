"""A grammar's expressions, measured on the training series and made into plain formulas."""

from __future__ import annotations

import math
from array import array
from bisect import bisect_left, bisect_right
from collections.abc import Sequence
from functools import cached_property

from ...core.bits import to_flags
from ...core.text import short_between
from ...data.columns import packed
from ...grammar.expressions import FITTED, Expression, head, parts, rewrite
from ...tree.node import Cut
from ..critical import (
    Path,
    counts_steps,
    critical,
    holes,
    main_threshold,
    part_at,
    replaced,
)
from ..evaluator import Evaluator
from ..language import ORDERINGS
from ..looking_back import round_time
from ..operators.windows import Duration
from ..simplify import simpler

Form = tuple[Expression, int, Path, Sequence[Path]]


class Candidate:
    """An expression with at most one free parameter: a constant still open, at the path `free`.

    With one, it has a score per series, and holds for those above a cut. Otherwise it has the
    set of its `members`. `others` are its other fitted constants, which have a value for now.
    """

    def __init__(
        self,
        evaluator: Evaluator,
        expression: Expression,
        size: int = 0,
        free: Path = (),
        others: Sequence[Path] = (),
        drawn: Expression = None,  # the grammar's template
    ) -> None:
        self.evaluator, self.expression, self.size = evaluator, expression, size
        self.free, self.others, self.drawn = free, others, drawn
        self.compares = head(expression[1]) if free == (2,) else ""  # "sd", in `sd(x) > ?`
        if free:
            scores, self.sign = critical(evaluator, expression, free, roughly=True)
            self.scores: array[float] = packed("d", scores)
        else:
            self.members = evaluator.members(expression)

    @classmethod
    def of(cls, evaluator: Evaluator, template: Expression, size: int = 0) -> Candidate:
        """The last plain `?` stays open, and every other fitted constant gets its first guess."""
        drawn, template = template, evaluator.adapted(template)
        paths = holes(template)
        free = next((path for path in paths[::-1] if len(part_at(template, path)) == 1), ())
        others = [path for path in paths if path != free]
        for path in others:
            template = replaced(template, path, _first_guess(evaluator, template, path))
        return cls(evaluator, template, size, free, others, drawn)

    def ends(self) -> dict[Path, int]:
        """The way to each fitted end of a window in the template, and its present guess."""
        paths = [at for at in holes(self.drawn) if part_at(self.drawn, at[:-1])[0] == "window"]
        return {at: round(guess) for at in paths for guess in part_at(self.drawn, at)[1:]}

    @cached_property
    def subtracts(self) -> bool:
        """Whether it has a difference of channels and a constant to fit."""
        return bool(self.free or self.others) and "-" in map(head, parts(self.expression))

    def form(self) -> Form:
        """`Candidate(evaluator, *form)` is the same candidate, measured on other series."""
        return self.expression, self.size, self.free, self.others

    def per_series(self) -> Sequence[float]:
        """The scores or, with no free parameter, 1 for members and 0 for the others."""
        return self.scores if self.free else to_flags(self.members, len(self.evaluator.judged_at))

    def truths(self, cut: Cut) -> Sequence[int]:
        """Whether the closed formula holds, for each series. Scores say so where they are exact."""
        formula = self.closed(cut)
        if self.free and self.free == main_threshold(formula):
            threshold = self.sign * part_at(formula, self.free)
            if cut.below < threshold < cut.above:
                return [score > threshold for score in self.scores]
        members = self.evaluator.members(formula) if self.free else self.members
        return to_flags(members, len(self.evaluator.judged_at))

    def constants(self) -> list[Path]:
        """The way to each fitted constant, with numbers of steps first."""
        paths = [path for path in (*self.others, self.free) if path]
        return sorted(paths, key=lambda at: not counts_steps(self.evaluator, self.expression, at))

    def closed(self, cut: Cut) -> Expression:
        """The expression with its free parameter as a short decimal, well inside the cut's gap."""
        if not self.free:
            return self.expression
        low, high = cut.below, cut.above
        if math.isinf(low) or math.isinf(high):
            finite = list(filter(math.isfinite, self.scores)) or [0.0]
            room = max(finite) / 4 - min(finite) / 4 or abs(finite[0]) or 1.0
            low, high = max(low, min(finite) - room), min(high, max(finite) + room)
        constant = self.sign * short_between(low, high) + 0.0
        if counts_steps(self.evaluator, self.expression, self.free):
            constant = max(round(constant), 1)
        elif part_at(self.expression, self.free[:-1])[0] == Duration.name:
            constant = round_time(max(-high, 0), max(-low, 1e-3))
        return replaced(self.expression, self.free, constant)

    def reopened(self, cut: Cut, free: Path) -> Candidate:
        """Fix the free parameter at this cut, and free another constant."""
        others = [path for path in self.constants() if path != free]
        expression = replaced(self.closed(cut), free, (FITTED,))
        return Candidate(self.evaluator, expression, self.size, free, others)

    def finished(self, cut: Cut) -> Expression | None:
        """The `formula` of a cut, or None if it makes no sense."""
        return self.formula(cut) if self.is_writable() and not self.splits_hairs(cut) else None

    def formula(self, cut: Cut) -> Expression:
        """A simple formula with nothing but numbers in it."""

        def settled(part: Expression) -> Expression:
            if isinstance(part, str):  # a grammar may have the channel in another letter case
                return self.evaluator.column(part).name
            if not isinstance(part, tuple):
                return part
            if part[0] == "abs" and not any(v < 0 for v in self.evaluator.values(part[1])):
                return part[1]
            if part[0] in ORDERINGS:
                part = (*part[:2], self.evaluator.threshold(part[1], part[2]))
            return simpler(part)

        return rewrite(self.closed(cut), settled)

    def is_writable(self) -> bool:
        return self.evaluator.operators.can_write(self.expression)

    def splits_hairs(self, cut: Cut) -> bool:
        """Whether the cut parts scores that differ only by rounding, such as two ways to 11/3."""
        some = self.scores[:: len(self.scores) // 16 + 1] if self.free else ()
        distances = sorted({abs(score - cut.below) for score in some if math.isfinite(score)})
        return bool(distances) and cut.above - cut.below < 1e-9 * distances[len(distances) // 2]


def _first_guess(evaluator: Evaluator, template: Expression, path: Path) -> float:
    """In `x > ?(0.1)`, a threshold that a tenth of all steps pass; elsewhere, the number given."""
    owner, given = part_at(template, path[:-1]), part_at(template, path)[1:]
    if owner[0] not in ORDERINGS:
        guess: float = given[0] if given else 1
        return round(min(max(guess, 0), 1e9)) if counts_steps(evaluator, template, path) else guess
    ordered, upwards = evaluator.ordered(owner[1]) or [0.0], owner[0].startswith(">")
    passing = int(min(max(given[0] if given else 0.5, 0), 1) * (len(ordered) - 1))
    value = ordered[-1 - passing if upwards else passing]
    # Use the gap beside this value that lets it pass or, if there is none, the other one.
    gaps = [bisect_left(ordered, value), bisect_right(ordered, value)]
    for above in gaps if upwards else reversed(gaps):
        if 0 < above < len(ordered):
            return short_between(ordered[above - 1], ordered[above])
    return value
