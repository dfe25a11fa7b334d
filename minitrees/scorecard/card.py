"""A scorecard as people read it. All comes from the ensemble, so a loaded model reads the same."""

from __future__ import annotations

import math
from collections.abc import Mapping, Sequence
from textwrap import TextWrapper
from typing import Any, NamedTuple

from ..core.text import aligned, exact, percent, printable
from ..tree.ensemble import TreeEnsemble
from ..tree.importances import Importances
from ..tree.predicates import Predicate, conjunction

_CHANCES = 0.01, 0.02, 0.05, 0.1, 0.2, 0.3, 0.5, 0.7, 0.8, 0.9, 0.95, 0.99


class Line(NamedTuple):
    """A step of a term: its tests, its points and its share of the training cases."""

    tests: Sequence[Predicate]
    points: float
    share: float

    @property
    def label(self) -> str:
        return conjunction(self.tests) or "otherwise"

    @property
    def features(self) -> list[str]:
        return [name for test in self.tests for name in test.features]

    @property
    def range(self) -> Any:
        """The `Interval` that it covers, if it is a step along one scale."""
        return self.tests[0].accept(_Range()) if len(self.tests) == 1 else None


class _Range:
    def interval(self, test: Predicate) -> Predicate:
        return test

    def in_set(self, test: Predicate) -> None:
        return None

    def formula(self, test: Any) -> None:
        return None


def average(term: Mapping[int, Line]) -> float:
    """The mean points of the training cases."""
    return math.fsum(line.share * line.points for line in term.values())


def importances(ensemble: TreeEnsemble) -> Importances:
    """Each feature's share of how far the points stray from their average, over the cases."""
    totals = dict.fromkeys((field.name for field in ensemble.schema.fields), 0.0)
    for term in (term for card in cards(ensemble) for term in card.terms.values()):
        centre = average(term)
        for line in term.values():
            for name in line.features:
                totals[name] += line.share * abs(line.points - centre) / len(line.features)
    whole = math.fsum(totals.values()) or 1.0
    return Importances({name: total / whole for name, total in totals.items()})


def as_printed(term: Mapping[int, Line]) -> list[Line]:
    """Steps along a scale are all shown. Of other lines, those without points become one."""
    lines = list(term.values())
    if lines[0].range:
        return lines
    rest = math.fsum(line.share for line in lines if not line.points)
    return [*(line for line in lines if line.points), Line((), 0.0, rest)]


class Card:
    """The points toward one class, or toward the predicted number. `terms` goes by member."""

    def __init__(self, ensemble: TreeEnsemble, output: int) -> None:
        classes = ensemble.classes or [ensemble.schema.target or "the prediction"]
        self.name = printable(classes[output])

        def points(value: Sequence[float]) -> float:  # of two classes, only the lead matters
            return value[output] - value[1 - output] if len(value) == 2 else value[output]

        self.start = points(ensemble.base)
        self.terms: dict[int, dict[int, Line]] = {}
        for number, tree in enumerate(ensemble.members):
            shares = [stats.size / (tree.stats[0].size or 1) for stats in tree.stats]
            lines = {n: Line(tree.path(n), points(tree.values[n]), shares[n]) for n in tree.leaves}
            if any(line.points for line in lines.values()):
                self.terms[number] = lines
        self.lines = [line for term in self.terms.values() for line in term.values() if line.points]
        numbers = [self.start, *(line.points for line in self.lines)]
        self._decimals = max(len(exact(number).partition(".")[2]) for number in numbers)
        self._plain = not any("e" in exact(number) for number in numbers)

    def signed(self, points: float) -> str:
        """Points with as many decimals as the others on the card, so that they line up."""
        return f"{points + 0.0:+.{self._decimals}f}" if self._plain else f"{points:+.15g}"

    def __str__(self) -> str:
        rows = [
            (f"Points for {self.name}", "points", "cases"),
            ("  start", self.signed(self.start), ""),
        ]
        for term in self.terms.values():
            rows.append(("", "", ""))
            for line in as_printed(term):
                points = self.signed(line.points) if line.points else "."
                rows.append((f"  {line.label}", points, percent(line.share)))
        return points_table(rows)


def cards(ensemble: TreeEnsemble) -> list[Card]:
    """One card for a number or for the positive of two classes; otherwise one for each class."""
    if len(ensemble.base) == 2:
        return [Card(ensemble, int(ensemble.decision.positive != 0))]
    return [Card(ensemble, output) for output in range(len(ensemble.base))]


def describe(ensemble: TreeEnsemble) -> str:
    meaning, look_up = how_to_read(ensemble)
    parts = [*map(str, cards(ensemble)), meaning + "\n" + aligned(look_up)]
    return "\n".join(["\n\n".join(parts).rstrip(), *ensemble.wording.legend()])


def how_to_read(ensemble: TreeEnsemble) -> tuple[str, list[list[str]]]:
    """What a total means, in words and as the two rows of a look-up table."""
    adding = "In each block, one line holds. Add its points, if any, to the start."
    if not ensemble.features:
        adding = "No column tells enough to earn points, so the start is the total."
    if ensemble.classes is None:
        return f"{adding}\nThe total is the prediction.", []
    if len(ensemble.classes) == 2:
        totals = [f"{math.log(chance / (1 - chance)):.1f}" for chance in _CHANCES]
        chances = [f"{chance:.0%}" for chance in _CHANCES]
        meaning = f"The probability of {cards(ensemble)[0].name} is 1 / (1 + exp(-total)):"
        return f"{adding}\n{meaning}", [["total", *totals], ["probability", *chances]]
    gaps = 0, 0.2, 0.5, 1, 1.5, 2, 3, 4, 5
    behind = ["behind the highest total by", *map(str, gaps)]
    weights = ["weight", *(f"{math.exp(-gap):.2f}" for gap in gaps)]
    return f"{adding}\nA class's probability is its share of all the weights:", [behind, weights]


def points_table(rows: Sequence[Sequence[str]]) -> str:
    """Aligned rows, in which a long first cell runs over several lines."""
    wrapper = TextWrapper(64, "", " " * 6, break_long_words=False, break_on_hyphens=False)
    broken = []
    for first, *numbers in rows:
        *above, last = wrapper.wrap(first) or [""]
        broken += [[line] + [""] * len(numbers) for line in above] + [[last, *numbers]]
    return aligned(broken)
