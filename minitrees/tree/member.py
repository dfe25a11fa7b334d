"""What a tree and a list of rules have in common, as members of an ensemble."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from functools import cached_property
from typing import Any, Protocol, TypeVar

from .predicates import Predicate
from .target import NodeStats

T = TypeVar("T")
T_co = TypeVar("T_co", covariant=True)


class MemberVisitor(Protocol[T_co]):
    """Code that treats each kind of member in its own way, such as a printer or an exporter."""

    def tree(self, tree: Any) -> T_co: ...

    def rule_list(self, rules: Any) -> T_co: ...


class Member(ABC):
    """Sends each case to exactly one leaf. In a list of rules, that is the first rule to fire."""

    noun: str  # what people call it
    leaf_noun: str  # and its leaves, in the singular and the plural
    leaves_noun: str
    stats: list[NodeStats]  # the training cases at each node or rule

    @cached_property
    def values(self) -> list[tuple[float, ...]]:
        """What each leaf adds to the ensemble's sum: unless set, its class shares or its mean."""
        return [stats.value for stats in self.stats]

    @property
    @abstractmethod
    def leaves(self) -> Sequence[int]:
        """The numbers of the nodes or rules at which cases end."""

    @property
    def shown_leaves(self) -> Sequence[int]:
        """The leaves that people see and count."""
        return self.leaves

    @property
    def n_leaves(self) -> int:
        return len(self.shown_leaves)

    @abstractmethod
    def leaf_of(self, case: Mapping[str, Any]) -> int:
        """The leaf that one case reaches. router.py and bulk.py find it sooner."""

    @abstractmethod
    def path(self, leaf: int) -> Sequence[Predicate]:
        """The predicates from the root to a leaf, or a rule's premises."""

    @abstractmethod
    def lineage(self, leaf: int) -> list[int]:
        """The numbered places that a case passes on its way to a leaf, the leaf included."""

    @abstractmethod
    def tests(self) -> Iterable[Predicate]:
        """A predicate for each question that it asks."""

    @abstractmethod
    def credits(self, by_gain: bool) -> Iterator[tuple[Predicate, float]]:
        """Each test with the gain that it made, or else the weight of the cases that it saw."""

    @abstractmethod
    def linked(self, end: Callable[[int], T], test: Callable[[Any, T, T], T]) -> list[T]:
        """The member as yes-or-no steps, with the step at which each node or rule starts.

        `end(leaf)` makes a last step, and `test(predicate, yes, no)` one that leads to two others.
        """

    @abstractmethod
    def accept(self, visitor: MemberVisitor[T]) -> T:
        """Call the visitor's method for this kind of member."""
