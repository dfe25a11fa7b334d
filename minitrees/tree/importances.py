"""Which features a model relies on."""

from __future__ import annotations

import math
from collections.abc import Iterator

from ..core.checks import check_choice
from ..core.text import printable
from .ensemble import TreeEnsemble
from .member import Member
from .predicates import Predicate
from .tree import Tree

_BAR_WIDTH = 30


class Importances(dict[str, float]):
    """A number for each feature, in the data's order. It prints as a bar chart."""

    def chart(self, limit: int | None = None) -> str:
        """A bar for each of the `limit` largest."""
        ranked = sorted(self.items(), key=lambda item: -item[1])[:limit]
        width = max((len(printable(name)) for name, _ in ranked), default=0)
        scale = _BAR_WIDTH / (max([0.0, *self.values()]) or 1.0)
        lines = [
            f"{printable(name):<{width}} {value:6.3f} {'#' * round(value * scale)}".rstrip()
            for name, value in ranked
        ]
        if len(ranked) < len(self):
            lines.append(f"and {len(self) - len(ranked):,} more")
        return "\n".join(lines)

    def __str__(self) -> str:
        return self.chart()


def importances(ensemble: TreeEnsemble, kind: str = "gain") -> Importances:
    """Each feature's share of all the gain, or of all the rows that tests were put to."""
    totals = dict.fromkeys((field.name for field in ensemble.schema.fields), 0.0)
    for predicate, credit in credits(ensemble, kind):
        for feature in predicate.features:
            totals[feature] += credit / len(predicate.features)
    whole = math.fsum(totals.values()) or 1.0
    return Importances({name: total / whole for name, total in totals.items()})


def credits(ensemble: TreeEnsemble, kind: str = "gain") -> Iterator[tuple[Predicate, float]]:
    """Every test of every member, with what it earned."""
    by_gain = check_choice("kind", kind, ["gain", "rows"]) == "gain"
    for member in ensemble.members:
        if not isinstance(member, Tree):
            yield from _rule_credits(member, by_gain)
            continue
        for node, children in enumerate(member.children):
            if children:
                credit = member.gain(node) if by_gain else member.stats[node].weight
                yield member.predicates[children[0]], credit


def _rule_credits(rules: Member, by_gain: bool) -> Iterator[tuple[Predicate, float]]:
    """A rule's gain is the weight that it gets right, which its premises share."""
    for rule in rules.leaves:
        premises, summary = rules.path(rule), rules.stats[rule]
        for premise in premises:
            yield premise, summary.weight * (max(summary.value) / len(premises) if by_gain else 1)
