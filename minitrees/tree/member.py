"""What a tree and a list of rules have in common."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import Any, TypeVar

from .predicates import Predicate
from .target import NodeStats

T = TypeVar("T")


class Member(ABC):
    """Sends each case to exactly one outcome: a leaf, or the first rule that fires."""

    stats: list[NodeStats]  # indexed by outcome

    @property
    @abstractmethod
    def leaves(self) -> Sequence[int]:
        """The numbers of the leaves or rules."""

    @property
    def n_leaves(self) -> int:
        """The number of outcomes, not counting those that only catch unforeseen cases."""
        return sum(self.stats[outcome].size > 0 for outcome in self.leaves)

    @abstractmethod
    def path(self, outcome: int) -> Sequence[Predicate]:
        """The predicates from the root to a leaf, or a rule's premises."""

    @abstractmethod
    def tests(self) -> Iterable[Predicate]:
        """A predicate for each question that it asks."""

    @abstractmethod
    def masks(self, data: Any, everyone: int) -> Iterator[tuple[int, int]]:
        """Outcomes with the bit sets of their cases. This is how series are routed."""

    @abstractmethod
    def linked(self, end: Callable[[int], T], test: Callable[[Any, T, T], T]) -> list[T]:
        """The member as yes-or-no tests, for the router and for exports: a start per node or rule.

        `end(outcome)` makes a stop, and `test(predicate, yes, no)` a step that leads to two others.
        """

    def __getstate__(self) -> dict[str, Any]:
        """Leave out cached properties, which would double what workers send back."""
        return {name: value for name, value in vars(self).items() if not hasattr(type(self), name)}
