"""A scorecard as people read it. All comes from the ensemble, so a loaded model reads the same."""

from __future__ import annotations

import math
import re
from collections.abc import Callable, Mapping, Sequence
from heapq import nlargest
from itertools import takewhile
from textwrap import TextWrapper, fill
from typing import Any, NamedTuple

from ..core.text import aligned, exact, percent, printable
from ..tree.ensemble import TreeEnsemble
from ..tree.importances import Importances
from ..tree.predicates import Predicate, conjunction

_CHANCES = 0.01, 0.02, 0.05, 0.1, 0.2, 0.3, 0.5, 0.7, 0.8, 0.9, 0.95, 0.99
_MOST_PRINTED, _STRONGEST = 200, 30  # terms; of more than the first, only the second are printed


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


class Rung(Line):
    """A step of a formula's ladder: the last test holds, and any stricter one before it fails."""

    @property
    def label(self) -> str:
        *stricter, test = self.tests
        if not stricter:
            return test.english()
        _, (_, higher) = blanked([test.english(), stricter[0].opposites()[0].english()])
        return f"{test.english()}, but not for {higher}"

    @property
    def features(self) -> list[str]:
        return list(self.tests[-1].features)


def blanked(sentences: Sequence[str]) -> tuple[str, list[str]]:
    """What some sentences share, with `?` where they differ, and what each has there.

    >>> blanked(["F(x > 3)", "F(x > 35)"])
    ('F(x > ?)', ['3', '35'])
    """
    words = [re.split(r"([\s(),\[\]])", sentence) for sentence in sentences]
    start = _n_shared(words)
    end = _n_shared([own[start:][::-1] for own in words])
    shared = "".join([*words[0][:start], "?", *words[0][len(words[0]) - end :]])
    return shared, ["".join(own[start : len(own) - end]) for own in words]


def _n_shared(lists: Sequence[Sequence[str]]) -> int:
    return len(list(takewhile(lambda same: len(set(same)) == 1, zip(*lists))))


def as_ladder(lines: Sequence[Line]) -> tuple[str, str, list[str]]:
    """A formula's English and its text, and the short label of each of its lines."""
    tests = [line.tests[-1] for line in lines[:-1]]
    if len(tests) == 1:
        return tests[0].english(), str(tests[0]), ["holds", "otherwise"]
    formula, values = blanked(list(map(str, tests)))
    labels = [f"holds for ? = {value}" for value in values]
    return blanked([test.english() for test in tests])[0], formula, [*labels, "otherwise"]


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
    if lines[0].range or isinstance(lines[0], Rung):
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
            if any(map(points, tree.values)):
                self.terms[number] = _lines(tree, points, ensemble.schema.series)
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


def _lines(tree: Any, points: Callable[[Any], float], is_ladder: bool) -> dict[int, Line]:
    lines: dict[int, Line] = {}
    for leaf in tree.leaves:
        line = Line(
            tree.path(leaf),
            points(tree.values[leaf]),
            tree.stats[leaf].size / (tree.stats[0].size or 1),
        )
        deciding = 1 if leaf == len(tree) - 1 else 2  # of a ladder's tests, which imply the others
        lines[leaf] = Rung(line.tests[-deciding:], *line[1:]) if is_ladder else line
    return lines


def strongest(card: Card, most: int) -> list[int]:
    """The terms whose points stray furthest from their average; all, in order, if they are few."""

    def spread(number: int) -> float:
        term, centre = card.terms[number], average(card.terms[number])
        return math.fsum(line.share * abs(line.points - centre) for line in term.values())

    return list(card.terms) if len(card.terms) <= most else nlargest(most, card.terms, spread)


def _ladders(all_cards: Sequence[Card]) -> str:
    """One table for all the cards, since a formula may give points to every class."""
    terms = {number: term for card in all_cards for number, term in card.terms.items()}
    shown = sorted(terms)
    if len(shown) > _MOST_PRINTED:
        each = math.ceil(_STRONGEST / len(all_cards))
        shown = list(dict.fromkeys(n for card in all_cards for n in strongest(card, each)))
    rows = [["Points for", *(card.name for card in all_cards), "cases"]]
    rows.append(["    start", *(card.signed(card.start) for card in all_cards), ""])
    headings = {}
    for number in shown:
        english, formula, labels = as_ladder(list(terms[number].values()))
        headings[len(rows)] = f"\n{fill(english, 98, subsequent_indent='  ')}\n  {formula}\n"
        for label, (leaf, line) in zip(labels, terms[number].items()):
            points = [
                number in card.terms and card.terms[number][leaf].points for card in all_cards
            ]
            cells = [card.signed(own) if own else "." for card, own in zip(all_cards, points)]
            rows.append([f"    {label}", *cells, percent(line.share)])
    lines = [headings.get(at, "") + line for at, line in enumerate(aligned(rows).split("\n"))]
    if rest := len(terms) - len(shown):
        lines.append(f"\n{rest:,} weaker terms are not shown; explain() adds up all that hold.")
    return "\n".join(lines)


def cards(ensemble: TreeEnsemble) -> list[Card]:
    """One card for a number or for the positive of two classes; otherwise one for each class."""
    if len(ensemble.base) == 2:
        return [Card(ensemble, int(ensemble.decision.positive != 0))]
    return [Card(ensemble, output) for output in range(len(ensemble.base))]


def describe(ensemble: TreeEnsemble) -> str:
    meaning, look_up = how_to_read(ensemble)
    if ensemble.schema.series:
        return f"{_ladders(cards(ensemble))}\n\n{meaning}\n{aligned(look_up)}".rstrip()
    parts = [*map(str, cards(ensemble)), meaning + "\n" + aligned(look_up)]
    return "\n".join(["\n\n".join(parts).rstrip(), *ensemble.wording.legend()])


def how_to_read(ensemble: TreeEnsemble) -> tuple[str, list[list[str]]]:
    """What a total means, in words and as the two rows of a look-up table."""
    adding = "In each block, one line holds. Add its points, if any, to the start."
    if ensemble.schema.series:
        adding = "In each block, take the first line that holds. Add its points to the start."
    if not ensemble.features:
        nothing = "No formula" if ensemble.schema.series else "No column"
        adding = f"{nothing} tells enough to earn points, so the start is the total."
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
