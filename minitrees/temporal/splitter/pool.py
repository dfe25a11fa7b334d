"""Candidates that are drawn and measured once, and then tried at every node of every tree."""

from __future__ import annotations

from collections.abc import Iterable
from copy import copy
from functools import cached_property

from ...core.events import emit
from ...core.seeds import stream
from ...grammar.derivations import Space
from ...grammar.expressions import FITTED, Expression, head, parts
from ..evaluator import Evaluator
from ..operators.shapes import DrawnShape
from .candidates import Candidate

_ONE_IN = 5


class Pool:
    """`size` draws from a grammar, and further batches of as many for the nodes that need them."""

    def __init__(self, evaluator: Evaluator, space: Space, size: int, seed: int) -> None:
        self.evaluator, self.space, self.size, self.seed = evaluator, space, size, seed
        self._drawn: dict[int, list[tuple[Expression, int]]] = {}
        self._measured: dict[Expression, Candidate] = {}
        self._batches: dict[int, list[Candidate]] = {}

    def on(self, evaluator: Evaluator) -> Pool:
        """The same draws, to be measured on other series."""
        pool = Pool(evaluator, self.space, self.size, self.seed)
        pool._drawn = self._drawn
        return pool

    def for_patterns(self) -> Pool:
        """A quicker pool to try: its patterns, and enough of the rest to be a match for them."""
        first = [c for n, c in enumerate(self.batch(0)) if c.others or n % _ONE_IN == 0]
        pool = copy(self)
        pool._batches = {0: first}
        return pool

    @cached_property
    def draws(self) -> list[Candidate]:
        """The first batch, with each candidate as often as it was drawn."""
        drawn = self._draw(0)
        self._batches[0] = self._measure(drawn)
        return [self._measured[template] for template, _ in drawn]

    def batch(self, number: int) -> list[Candidate]:
        """The candidates that are new in a batch. Batches must be asked for in order.

        Later batches leave out formulas with a plain `?`. Those that remain are patterns of
        events: there are many of them, but each takes only a few integer operations.
        """
        if self.draws and number not in self._batches:
            self._batches[number] = self._measure(self._draw(number))
        return self._batches[number]

    def _draw(self, number: int) -> list[tuple[Expression, int]]:
        if number not in self._drawn:
            pick = self.space.at_random(stream(self.seed, "pool", number))
            derived = (self.space.derive(pick) for _ in range(self.size))
            self._drawn[number] = [
                (template, len(choices))
                for template, choices in derived
                if not number or (FITTED,) not in parts(template)
            ]
        return self._drawn[number]

    def _measure(self, drawn: Iterable[tuple[Expression, int]]) -> list[Candidate]:
        sizes = {template: size for template, size in drawn if template not in self._measured}
        # Formulas on one signal are measured together, while the cache still holds that signal.
        for done, template in enumerate(sorted(sizes, key=inside_out), 1):
            self._measured[template] = Candidate.of(self.evaluator, template, sizes[template])
            if not self._batches and (done % 32 == 0 or done == len(sizes)):
                emit("progress", "measuring formulas", done=done, total=len(sizes))
        return [self._measured[template] for template in sizes]


def inside_out(template: Expression) -> list[str]:
    """The channels and operators of a formula, from last to first; then a shape's stride."""
    names = [head(part) or part for part in parts(template)]
    named = [name for name in reversed(names) if isinstance(name, str) and name != FITTED]
    return [*named, "", *map(str, names)] if DrawnShape.name in named else named
