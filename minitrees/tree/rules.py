"""Rules, and ordered lists of them."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from itertools import compress
from operator import add
from typing import Any, NamedTuple

from .criteria import GINI
from .member import Member, MemberVisitor, T
from .predicates import Predicate, conjunction
from .target import NodeStats


class Rule(NamedTuple):
    """If all premises hold, then the prediction.

    `support` counts the training cases that end here. `accuracy` is Laplace's estimate,
    (right + 1) / (support + 2); it is None for regression.
    """

    premises: tuple[Predicate, ...]
    prediction: Any
    support: int
    accuracy: float | None
    conclusion: str  # the prediction and its training cases, as they are printed

    def __str__(self) -> str:
        condition = f"if {conjunction(self.premises)} then" if self.premises else "otherwise"
        return f"{condition} {self.conclusion}"


class Rules(list[Rule]):
    """A list of rules that prints one numbered rule to a line."""

    def __str__(self) -> str:
        width = len(str(len(self)))
        return "\n".join(f"{number:>{width}}. {rule}" for number, rule in enumerate(self, 1))


class RuleList(Member):
    """The first rule whose premises all hold decides. The last has none: it is the default."""

    noun, leaf_noun, leaves_noun = "rule set", "rule", "rules"

    def __init__(self, premises: list[tuple[Predicate, ...]], stats: list[NodeStats]) -> None:
        self.premises = premises
        self.stats = stats

    @property
    def leaves(self) -> Sequence[int]:
        return range(len(self.premises))

    def leaf_of(self, case: Mapping[str, Any]) -> int:
        fires = (all(premise.holds(case) for premise in rule) for rule in self.premises)
        return next(compress(self.leaves, fires))

    def lineage(self, leaf: int) -> list[int]:
        return [leaf]

    def credits(self, by_gain: bool) -> Iterator[tuple[Predicate, float]]:
        """A rule splits its cases from those of later rules. Its premises share that gain."""
        later = [0.0] * len(self.stats[0].value)
        for premises, stats in zip(self.premises[::-1], self.stats[::-1]):
            own = [stats.weight * share for share in stats.value]
            both = list(map(add, own, later))
            gain = max(0.0, GINI.cost(both) - GINI.cost(own) - GINI.cost(later))
            for premise in premises:
                yield premise, gain / len(premises) if by_gain else stats.weight
            later = both

    def accept(self, visitor: MemberVisitor[T]) -> T:
        return visitor.rule_list(self)

    def path(self, leaf: int) -> Sequence[Predicate]:
        return self.premises[leaf]

    def tests(self) -> Iterable[Predicate]:
        return [premise for premises in self.premises for premise in premises]

    def linked(self, end: Callable[[int], T], test: Callable[[Any, T, T], T]) -> list[T]:
        steps: list[Any] = [None]
        for rule in reversed(self.leaves):
            step = end(rule)
            for premise in reversed(self.premises[rule]):
                step = test(premise, step, steps[-1])
            steps.append(step)
        return steps[:0:-1]
