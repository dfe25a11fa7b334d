"""Predicates: the statements on a tree's branches and in a rule's premises."""

from __future__ import annotations

import math
from array import array
from collections.abc import Iterable, Mapping, Sequence
from itertools import compress
from typing import Any, NamedTuple, Protocol, TypeVar

from ..core.bits import equal_to, from_flags, full_mask
from ..core.parts import has
from ..core.planes import Planes
from ..core.text import exact, is_float32_edge, printable
from ..data.columns import OTHERS

# Where a missing value goes. That is worth printing only if training saw any in the column.
MISSING_FAILS, MISSING_PASSES_SILENTLY, MISSING_PASSES = 0, 1, 2
MISSING_IN_FILES = ("fail", "pass silently", "pass")

T = TypeVar("T")
T_co = TypeVar("T_co", covariant=True)


class PredicateVisitor(Protocol[T_co]):
    """Code that treats each kind of predicate in its own way, such as a writer of SQL."""

    def interval(self, test: Interval) -> T_co: ...

    def in_set(self, test: InSet) -> T_co: ...

    def formula(self, test: Any) -> T_co: ...


class Predicate(Protocol):
    """A true-or-false statement about a case. It is hashable, and `str` prints it exactly."""

    @property
    def features(self) -> Sequence[str]:
        """The columns or channels that it reads."""

    def holds(self, case: Mapping[str, Any]) -> bool:
        """The answer for one case, given as `data.row(i)` gives it."""

    def mask(self, data: Any) -> int:
        """The answers for a whole Table or SeriesSet, as a bit set."""

    def opposites(self) -> Sequence[Predicate]:
        """Predicates that, between them, hold wherever this one does not."""

    def joined(self, other: Predicate) -> Predicate | None:
        """One predicate that means "this and the other", if there is one."""

    def rounded(self, decimals: int) -> Predicate:
        """The predicate with its thresholds rounded, which may change its meaning."""

    def english(self) -> str:
        """The statement in words."""

    def evidence(self, case: Any) -> tuple[Any, str]:
        """What makes it hold for data that has one case: the value, and that in words."""

    def state(self) -> dict[str, Any]:
        """What a model file holds of it."""

    def accept(self, visitor: PredicateVisitor[T]) -> T:
        """Call the visitor's method for this kind of predicate."""


class Interval(NamedTuple):
    """`low < feature <= high`. With `low == high`, only a missing value can pass."""

    feature: str
    low: float = -math.inf
    high: float = math.inf
    missing: int = MISSING_FAILS

    @property
    def features(self) -> Sequence[str]:
        return (self.feature,)

    def holds(self, case: Mapping[str, Any]) -> bool:
        value = case[self.feature]
        is_missing = value is None or value != value
        return bool(self.missing) if is_missing else self.low < value <= self.high

    def mask(self, data: Any) -> int:
        if not has("speed"):
            values, low, high = data.column(self.feature).values, self.low, self.high
            return from_flags(low < x <= high if x == x else self.missing for x in values)
        key = Planes, self.feature
        if key not in data.cache:
            data.cache[key] = Planes(data.column(self.feature).values)
        planes: Planes = data.cache[key]
        inside = planes.present if self.high == math.inf else planes.at_most(self.high)
        if self.low > -math.inf:
            inside &= ~planes.at_most(self.low)
        return inside | (full_mask(len(data)) ^ planes.present) if self.missing else inside

    def joined(self, other: Predicate) -> Predicate | None:
        if not isinstance(other, Interval) or other.feature != self.feature:
            return None
        low, high = max(self.low, other.low), min(self.high, other.high)
        return Interval(self.feature, min(low, high), high, min(self.missing, other.missing))

    def opposites(self) -> Sequence[Interval]:
        missing = MISSING_FAILS if self.missing else MISSING_PASSES
        sides = (-math.inf, self.low), (self.high, math.inf)
        return [Interval(self.feature, low, high, missing) for low, high in sides]

    def rounded(self, decimals: int) -> Interval:
        low, high = _round(self.low, decimals), _round(self.high, decimals)
        return self._replace(low=low, high=high) if low < high else self

    def evidence(self, case: Any) -> tuple[Any, str]:
        return _cell_evidence(self, case)

    def state(self) -> dict[str, Any]:
        if self.low == self.high:
            return _state(self, {"in": []})
        bounds = {"above": self.low, "at_most": self.high}
        return _state(self, {name: end for name, end in bounds.items() if math.isfinite(end)})

    def accept(self, visitor: PredicateVisitor[T]) -> T:
        return visitor.interval(self)

    def english(self) -> str:
        forms = "{x} is at most {b}", "{x} is above {a}", "{x} is above {a} and at most {b}"
        return self._say(*forms, ", or is missing")

    def __str__(self) -> str:
        return self._say("{x} <= {b}", "{x} > {a}", "{a} < {x} <= {b}", " or missing")

    def _say(self, below: str, above: str, between: str, or_missing: str) -> str:
        name = printable(self.feature)
        if self.low == self.high:
            return f"{name} is missing"
        if self.low == -math.inf and self.high == math.inf:
            return f"{name} is not missing"
        write = getattr(self.feature, "text", exact)
        low = "" if self.low == -math.inf else write(float(self.low))
        high = "" if self.high == math.inf else write(float(self.high))
        text = (between if low and high else above if low else below).format(x=name, a=low, b=high)
        return text + or_missing if self.missing == MISSING_PASSES else text


class InSet(NamedTuple):
    """`feature in values` or, when `negated`, `feature not in values`.

    Categories that training never saw pass only the negated form. `known` has all that it did
    see, so that `colour not in {red}` can print as `colour = blue` when there are just the two.
    """

    feature: str
    values: tuple[Any, ...]
    negated: bool = False
    missing: int = MISSING_FAILS
    known: tuple[Any, ...] = ()

    @property
    def features(self) -> Sequence[str]:
        return (self.feature,)

    @property
    def cells(self) -> list[Any]:
        """`values`, and None if a missing value goes the way that they do."""
        return [*self.values, None] if bool(self.missing) != self.negated else list(self.values)

    @property
    def prints_the_rest(self) -> bool:
        """Whether the known categories that pass make a list as short, and all have names."""
        is_short = 0 < len(self.known) - len(self.values) <= len(self.values)
        return self.negated and is_short and self.known[-1] not in OTHERS

    def holds(self, case: Mapping[str, Any]) -> bool:
        value = case[self.feature]
        return bool(self.missing) if value is None else (value in self.values) != self.negated

    def mask(self, data: Any) -> int:
        column, cells = data.column(self.feature), set(self.cells)
        listed = [cell in cells for cell in (*column.categories, None)]  # missing has the code -1
        if not has("speed") or len(listed) > 256:
            inside = from_flags(map(listed.__getitem__, column.codes))
        else:
            inside = 0
            for code in compress([*range(len(column.categories)), -1], listed):
                if (key := (InSet, self.feature, code)) not in data.cache:
                    data.cache[key] = equal_to(code, column.codes)
                inside |= data.cache[key]
        return inside ^ full_mask(len(column)) if self.negated else inside

    def joined(self, other: Predicate) -> Predicate | None:
        if not isinstance(other, InSet) or other.feature != self.feature:
            return None
        first, second = (other, self) if self.negated else (self, other)
        listed = set(second.values)
        if first.negated:
            listed.update(first.values)
            values = [value for value in self.known if value in listed]
        else:
            values = [value for value in first.values if (value in listed) != second.negated]
        return first._replace(values=tuple(values), missing=min(self.missing, other.missing))

    def opposites(self) -> Sequence[InSet]:
        missing = MISSING_FAILS if self.missing else MISSING_PASSES
        return [self._replace(negated=not self.negated, missing=missing)]

    def rounded(self, decimals: int) -> InSet:
        return self

    def evidence(self, case: Any) -> tuple[Any, str]:
        value, reason = _cell_evidence(self, case)
        if value not in (None, *self.known) and set(OTHERS).isdisjoint(self.known):
            reason += ", which training never saw; new categories go this way"
        return value, reason

    def state(self) -> dict[str, Any]:
        return _state(self, {"not_in" if self.negated else "in": list(self.values)})

    def accept(self, visitor: PredicateVisitor[T]) -> T:
        return visitor.in_set(self)

    def english(self) -> str:
        return self._say("is", "is not", "is one of {}", "is none of {}", ", or is missing")

    def __str__(self) -> str:
        return self._say("=", "!=", "in {{{}}}", "not in {{{}}}", " or missing")

    def _say(self, equal: str, unequal: str, inside: str, outside: str, or_missing: str) -> str:
        name, values, negated = printable(self.feature), self.values, self.negated
        if self.prints_the_rest:
            excluded = set(values)
            values, negated = tuple(v for v in self.known if v not in excluded), False
        if not values:
            return f"{name} is not missing" if negated else f"{name} is missing"
        listed = ", ".join(map(_category, values))
        if len(values) == 1:
            text = f"{name} {unequal if negated else equal} {listed}"
        else:
            text = f"{name} {(outside if negated else inside).format(listed)}"
        return text + or_missing if self.missing == MISSING_PASSES else text


def cell_text(value: Any, feature: str = "") -> str:
    """A cell as people read it. The name of a date knows how to write one."""
    if value is None:
        return "missing"
    return getattr(feature, "text", exact)(value) if isinstance(value, float) else printable(value)


def _cell_evidence(test: Interval | InSet, case: Any) -> tuple[Any, str]:
    value = case.column(test.feature).cells()[0]
    by_default = value is None and test.missing != MISSING_PASSES
    text = cell_text(value, test.feature)
    return value, f"it is {text}" + (", and such cases go this way" if by_default else "")


def _state(test: Interval | InSet, parts: dict[str, Any]) -> dict[str, Any]:
    missing = {"gaps": MISSING_IN_FILES[test.missing]} if test.missing else {}
    return {"feature": test.feature, **parts, **missing}


def _round(number: float, decimals: int) -> float:
    if abs(number) > 1e308:  # rounding up could overflow
        return number
    # An imported model has 755 as 755.0000305, the last number that is 755 as a float32.
    (single,) = array("f", [number])
    if is_float32_edge(number) and single == float(f"{single:.7g}"):
        number = single
    return round(number, decimals)


def _category(value: object) -> str:
    text = printable(value)
    return f'"{text}"' if "," in text or text != text.strip() or not text else text


def simplified(premises: Iterable[Predicate]) -> tuple[Predicate, ...]:
    """The same conjunction with tests of one feature merged: `x <= 8, x <= 3` is `x <= 3`."""
    kept: list[Predicate] = []
    for premise in premises:
        for position, earlier in enumerate(kept):
            both = earlier.joined(premise)
            if both is not None:
                kept[position] = both
                break
        else:
            kept.append(premise)
    return tuple(kept)


def conjunction(premises: Sequence[Predicate]) -> str:
    """Premises joined by "and", with brackets where an "or" would make that ambiguous."""
    texts = list(map(str, premises))
    if len(texts) > 1:
        texts = [f"({text})" if " or " in text or " -> " in text else text for text in texts]
    return " and ".join(texts)
