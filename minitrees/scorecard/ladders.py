"""A formula as a term: a ladder of thresholds, on which a case takes the first rung that holds."""

from __future__ import annotations

import math
from bisect import bisect_left, bisect_right
from collections.abc import Callable, Iterator, Sequence
from itertools import chain, repeat
from typing import Any

from ..core.events import emit
from ..core.seeds import stream
from ..data.columns import pick
from ..data.series import SeriesSet
from ..temporal.critical import main_threshold, part_at
from ..temporal.evaluator import CACHE_MB
from ..temporal.formula import Formula
from ..temporal.grammars import as_grammar
from ..temporal.looking_back import evaluator_for
from ..temporal.predicate import FormulaTest
from ..temporal.splitter.candidates import Candidate
from ..temporal.splitter.pool import inside_out
from ..temporal.steps import Steps
from ..tree.node import Cut
from .features import Branch, Feature, Groups

_THRIFT = 12


class Ladder(Feature):
    """`formulas` differ in a threshold, and get stricter. A case's bin is how many of them hold."""

    def __init__(self, codes: bytes, formulas: Sequence[Any], test: Callable[[Any], Any]) -> None:
        self.codes: bytes = codes
        self.formulas, self.test = formulas, test
        self.n_bins = self.n_ordered = len(formulas) + 1
        self.sizes = list(map(codes.count, range(self.n_bins)))

    def branches(self, groups: Groups) -> Iterator[Branch]:
        for rung, group in enumerate(groups[:0:-1]):
            test = self.test(self.formulas[group[0] - 1])
            yield Branch(2 * rung, test, group)
            yield Branch(2 * rung, test.opposites()[0], range(group[0]))


class Formulas:
    """Draws the formulas of a grammar, and measures them on some series or steps.

    A `thrifty` one draws fewer of those with a `window` in the default grammar. They read every
    value in it, where shapes and patterns read bit sets, and in a large sum they are much alike.
    """

    def __init__(self, series: SeriesSet, grammar: Any, seed: int, thrifty: bool = False) -> None:
        self.series, self.seed, self.thrifty = series, seed, thrifty
        self.grammar = as_grammar(grammar, isinstance(series, Steps)).for_data(series)
        self._blank = Formula("true", self.grammar.plugins)
        self._evaluator = evaluator_for(series, self.grammar.operators, CACHE_MB)

    @property
    def overlap(self) -> float:
        """How many cases share a step: those of a window, or just one for whole series."""
        if not isinstance(series := self.series, Steps):
            return 1
        some = series.at[:: len(series) // 100 + 1]
        return sum(step + 1 - series.first_seen(step) for step in some) / len(some)

    def drawn(self, draws: int, cases: Sequence[int]) -> Iterator[Candidate]:
        """The different formulas among so many draws, each measured on these cases."""
        evaluator, space = self._evaluator, self.grammar.space()
        if len(cases) < len(self.series):
            some = self.series.take(cases)
            some = some.trimmed() if isinstance(some, Steps) else some
            evaluator = evaluator_for(some, self.grammar.operators, CACHE_MB)
        weights = {
            choice: choice.weight / (_THRIFT if self.thrifty and "window" in choice.children else 1)
            for choice in chain.from_iterable(space.choices.values())
        }
        choose = space.at_random(stream(self.seed, "scorecard"), weights)
        templates = dict.fromkeys(space.derive(choose)[0] for _ in range(draws))
        for done, template in enumerate(sorted(templates, key=inside_out), 1):
            yield Candidate.of(evaluator, template)
            if done % 32 == 0 or done == len(templates):
                emit("progress", "measuring formulas", done=done, total=len(templates))

    def ladder(
        self, candidate: Candidate, shares: Sequence[float], sample: Sequence[int]
    ) -> Ladder | None:
        """Rungs that about these `shares` of the `sample` are below, if any of them divides it."""
        if candidate.evaluator is not self._evaluator:
            candidate = Candidate(self._evaluator, candidate.expression, free=candidate.free)
        scores, rungs = candidate.per_series(), {}
        ordered, plain = sorted(pick(scores, sample)), None
        for share in shares:
            cut, threshold, formula = _rung(candidate, ordered, share, 0.25 / (len(shares) + 1))
            if 0 < (position := bisect_right(ordered, threshold)) < len(ordered):
                # Simplifying is slow, and what leaves one rung as it is leaves them all.
                finished = formula if plain else candidate.finished(cut)
                plain = finished == formula
                if finished is not None and not isinstance(finished, bool):
                    rungs[position] = threshold, finished
        if not rungs:
            return None
        thresholds, formulas = zip(*pick(rungs, sorted(rungs)))
        return Ladder(bytes(map(bisect_left, repeat(thresholds), scores)), formulas, self._test)

    @staticmethod
    def ranks(candidate: Candidate, steps: int) -> bytes:
        """Which of so many steps of equal size each case is on. It needs no formula written out."""
        ordered = sorted(scores := candidate.per_series())
        marks = {_gap(ordered, step / steps)[0] for step in range(1, steps)}
        return bytes(map(bisect_left, repeat(sorted(marks)), scores))

    def _test(self, expression: Any) -> FormulaTest:
        return FormulaTest.of(self._blank.with_expression(expression), self.series.schema)


def _gap(ordered: Sequence[float], share: float) -> tuple[float, float]:
    """The two different scores that are next to each other, nearest to this share of the way."""
    wanted = share * len(ordered)
    value = ordered[min(int(wanted), len(ordered) - 1)]
    first, after = bisect_left(ordered, value), bisect_right(ordered, value)
    at = first if after == len(ordered) or (first and wanted - first < after - wanted) else after
    return ordered[at - 1], ordered[at]


def _rung(
    candidate: Candidate, ordered: Sequence[float], share: float, leeway: float
) -> tuple[Cut, float, Any]:
    """A cut, the score above which its formula holds, and that formula."""
    cut, free, template = Cut(0.0, *_gap(ordered, share)), candidate.free, candidate.expression
    if free and free == main_threshold(template) and part_at(template, free[:-1])[0] in "<>":
        # Scores are exact here even on a threshold, so it may move to a rounder number.
        low, high = _gap(ordered, max(share - leeway, 0))[0], _gap(ordered, share + leeway)[1]
        cut = Cut(0.0, low, high) if math.isfinite(high - low) else cut
        formula = candidate.closed(cut)
        return cut, candidate.sign * part_at(formula, free), formula
    return cut, cut.below, candidate.closed(cut)
