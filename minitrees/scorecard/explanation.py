"""Why a scorecard gives a case its prediction: the lines that hold, and their sum."""

from __future__ import annotations

import math
from collections.abc import Iterator

from ..data.series import Data
from ..explain.explanation import Explanation, Step
from ..tree.ensemble import TreeEnsemble
from .card import Card, average, cards, points_table

_MOST_LINES = 30


class PointsExplanation(Explanation):
    """An `Explanation` in the points of the printed card; of several, the predicted class's.

    lines: The lines that hold, largest first, each with its `tests` and `points`.
    baseline, contributions, total: The start, each feature's points, and their sum.
    """

    def __init__(self, ensemble: TreeEnsemble, case: Data) -> None:
        scores = ensemble.scores(case)[0]
        super().__init__(ensemble.classes, scores, ensemble.decision)
        self._card = (
            Card(ensemble, ensemble.decision.choose(scores))
            if len(scores) > 2
            else cards(ensemble)[0]
        )
        routes = ensemble.routes(case)
        held = [term[routes[number][0]] for number, term in self._card.terms.items()]
        self.lines = sorted((x for x in held if x.points), key=lambda line: -abs(line.points))
        self.baseline = self._card.start
        self.total = math.fsum([self.baseline, *(line.points for line in self.lines)])
        for line in self.lines[:_MOST_LINES]:
            self.steps += [Step(test, *test.evidence(case)) for test in line.tests]
        for line in self.lines:
            for name in line.features:
                share = line.points / len(line.features)
                self.contributions[name] = self.contributions.get(name, 0.0) + share

    def _contributions(self) -> Iterator[str]:
        card, rest = self._card, self.lines[_MOST_LINES:]
        reasons = {step.test: step.reason for step in self.steps}
        rows = [("  start", card.start)]
        for line in self.lines[:_MOST_LINES]:
            evidence = "; ".join(dict.fromkeys(reasons[test] for test in line.tests))
            rows.append((f"  {line.label}  ({evidence})", line.points))
        if rest:
            rows.append((f"  {len(rest):,} smaller", math.fsum(line.points for line in rest)))
        rows.append(("  total", self.total))
        yield f"Points for {card.name}:"
        yield points_table([(label, card.signed(points)) for label, points in rows])


def reasons(ensemble: TreeEnsemble, data: Data, toward: list[int], most: int) -> list[list[str]]:
    """For each case, the lines that most raise its total `toward` an output above the average."""
    by_output, found = {output: Card(ensemble, output) for output in set(toward)}, []
    raises: dict[tuple[int, int, int], tuple[float, str]] = {}
    for output, card in by_output.items():
        for number, term in card.terms.items():
            usual = average(term)
            usually = card.signed(usual)
            for leaf, line in term.items():
                words = f"{line.label} ({card.signed(line.points)} points; average {usually})"
                raises[output, number, leaf] = line.points - usual, words
    for output, leaves in zip(toward, zip(*ensemble.routes(data))):
        held = [raises[output, number, leaves[number]] for number in by_output[output].terms]
        found.append([words for rise, words in sorted(held, reverse=True)[:most] if rise > 0])
    return found
