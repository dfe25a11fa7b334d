"""Constraints: bounds that hold for the cases that a model assigns to a class.

Each end of each feature has a ladder of ever tighter predicates. A constraint takes from each
ladder the last rung that still holds for the class's cases, so it is true by construction.

>>> X = {"x": [1, 2, 3, 4, 5]}
>>> model = mt.TreeClassifier(prune=False).fit(X, list("abbcc"))
>>> print(mt.PredicateGraph(model, X).constraints()["b"])
Class b: 2 cases, coverage 100%, precision 100%, base rate 40.0%
  1.5 < x <= 3.5
"""

from __future__ import annotations

import math
from collections import Counter
from collections.abc import Callable, Iterator
from functools import cache
from itertools import compress
from typing import Any, NamedTuple

from ..core.bits import from_flags, full_mask, to_flags
from ..core.compat import popcount
from ..core.text import counted, percent
from ..data.series import Data, SeriesSet
from ..data.table import Table
from ..tree.predicates import MISSING_FAILS, MISSING_PASSES, InSet, Interval, Predicate
from .counts import Branches, paths_in
from .nodes import OTHERWISE, Node

Mask = Callable[[Any], int]  # the cases for which a predicate holds


class Constraint(NamedTuple):
    """What is true of a class's cases.

    `bounds` maps a feature to (low, high), meaning low < x <= high, or to a set of categories.
    A missing value passes for the features in `missing`. `premises` say the same with short
    numbers; on series they are formulas, and there are no bounds.
    """

    outcome: Node
    bounds: dict[str, Any]
    missing: set[str]
    premises: list[Predicate]
    support: int  # the cases that the model assigns to the class
    coverage: float  # the share of those that meet the constraint
    precision: float  # of the cases that meet it, the share that the model assigns to the class
    base_rate: float  # that share among all cases, which is the precision of saying nothing

    def __str__(self) -> str:
        head = (
            f"{self.outcome}: {counted(self.support, 'case')}, "
            f"coverage {percent(self.coverage, 1)}, precision {percent(self.precision, 1)}, "
            f"base rate {percent(self.base_rate, 1)}"
        )
        lines = list(map(str, self.premises)) or ["no constraint"]
        return "\n  ".join([head, *lines])


class Constraints(dict[Any, Constraint]):
    """A constraint for each class. It prints them all."""

    def __str__(self) -> str:
        return "\n".join(map(str, self.values()))


class Ladder(NamedTuple):
    """Predicates `rung(0)`, `rung(1)` and so on, each tighter than the one before."""

    size: int
    rung: Callable[[int], Predicate]

    def tightest(self, cases: int, least: int, mask: Mask) -> Predicate | None:
        """The last rung that holds for at least so many of the cases, found by bisection."""
        low, high = 0, self.size
        while low < high:
            middle = (low + high) // 2
            if popcount(cases & mask(self.rung(middle))) >= least:
                low = middle + 1
            else:
                high = middle
        return self.rung(low - 1) if low else None


def class_constraints(
    data: Data, assigned: list[int], members: list[Branches], outcomes: list[Node], coverage: float
) -> Constraints:
    """A constraint for each outcome that is assigned to some case."""
    mask: Mask = cache(lambda predicate: predicate.mask(data))
    reach = _tallies_by_predicate(members)
    constraints = Constraints()
    for position in sorted(set(assigned)):
        cases = from_flags(map(position.__eq__, assigned))
        on_paths = [predicate for predicate, tally in reach.items() if paths_in(tally, position)]
        others = full_mask(len(data)) ^ cases
        least = math.ceil(coverage * popcount(cases) * (1 - 1e-12))
        if isinstance(data, SeriesSet):  # formulas have no order, so each is a ladder of one rung
            ladders = [Ladder(1, [formula].__getitem__) for formula in on_paths]
            premises = _enclose(ladders, _peel(ladders, cases, others, least, mask), mask)
            premises = _fewest(premises, others, mask)
        else:
            ladders = list(_ladders(data, on_paths, cases, mask))
            premises = _enclose(ladders, _peel(ladders, cases, others, least, mask), mask)
        node = outcomes[position]
        constraints[node.outcome] = _measured(node, premises, cases, others, mask)
    return constraints


def _tallies_by_predicate(members: list[Branches]) -> dict[Any, int]:
    """For each real predicate, a tally in which the outcomes that it leads to are not zero."""
    reach: dict[Any, int] = {}
    for member in members:
        for predicate, tally in zip(member.predicates, member.tallies()):
            reach[predicate] = reach.get(predicate, 0) | tally
    return {p: tally for p, tally in reach.items() if p is not None and p is not OTHERWISE}


def _ladders(table: Table, on_paths: list[Any], cases: int, mask: Mask) -> Iterator[Ladder]:
    """A ladder for each category column on the paths, and one for each end of each number."""
    tests: dict[str, list[Any]] = {name: [] for name in table.names}
    for predicate in on_paths:
        tests[predicate.feature].append(predicate)
    for name, predicates in tests.items():
        if predicates and table.column(name).field.categories:
            yield _category_ladder(table, name, predicates, cases)
        elif predicates:
            yield from _interval_ladders(name, predicates, cases, mask)


def _interval_ladders(name: str, tests: list[Interval], cases: int, mask: Mask) -> list[Ladder]:
    """Lower bounds that rise through the thresholds, and upper bounds that fall."""
    missing = MISSING_PASSES if cases & ~mask(Interval(name)) else MISSING_FAILS
    ends = sorted({end for test in tests for end in (test.low, test.high) if math.isfinite(end)})

    def above(height: int) -> Interval:
        return Interval(name, ends[height], math.inf, missing)

    def at_most(height: int) -> Interval:
        if height == len(ends):  # past the last threshold, only missing values are left
            return Interval(name, math.inf, math.inf, missing)
        return Interval(name, -math.inf, ends[-1 - height], missing)

    return [Ladder(len(ends), above), Ladder(len(ends) + 1, at_most)]


def _category_ladder(table: Table, name: str, tests: list[InSet], cases: int) -> Ladder:
    """The class's categories, less the rarest, less the next rarest and so on.

    Those that no test names may be private. They count as one, `...`, and are never listed.
    """
    column, named = table.column(name), {value for test in tests for value in test.values}
    known, cells = column.field.categories, compress(column.cells(), to_flags(cases))
    counts = Counter(cell if cell is None or cell in named else ... for cell in cells)
    missing = MISSING_PASSES if counts.pop(None, 0) else MISSING_FAILS
    rising = sorted(counts, key=counts.__getitem__)
    # A rung that allows every category would say nothing.
    first = int(all((category if category in named else ...) in counts for category in known))

    def rung(height: int) -> InSet:
        kept = set(rising[first + height :])
        negated = ... in kept
        listed = named - kept if negated else kept
        return InSet(name, tuple(filter(listed.__contains__, known)), negated, missing, known)

    return Ladder(len(rising) + 1 - first, rung)


def _peel(ladders: list[Ladder], cases: int, others: int, least: int, mask: Mask) -> int:
    """Give up cases until `least` remain, wherever that shuts out most others per case lost.

    This is the peeling of Friedman and Fisher's PRIM (1999).
    """
    while (size := popcount(cases)) > least:
        for premise in _enclose(ladders, cases, mask):
            others &= mask(premise)
        options = []
        for ladder in ladders:
            for allowance in {math.ceil((size - least) / 4), size - least}:
                rung = ladder.tightest(cases, size - allowance, mask)
                if rung and (lost := popcount(cases & ~mask(rung))):
                    options.append((popcount(others & ~mask(rung)) / lost, lost, mask(rung)))
        if not options:
            break
        cases &= max(options)[2]
    return cases


def _enclose(ladders: list[Ladder], cases: int, mask: Mask) -> list[Predicate]:
    """The tightest premises that hold for all these cases, with a feature's two ends joined."""
    premises: list[Predicate] = []
    for ladder in ladders:
        rung = ladder.tightest(cases, popcount(cases), mask)
        if rung and premises and (both := premises[-1].joined(rung)):
            premises[-1] = both
        elif rung:
            premises.append(rung)
    return premises


def _fewest(premises: list[Predicate], others: int, mask: Mask) -> list[Predicate]:
    """A few of the premises that together shut out all the other cases that any of them does."""
    chosen = []
    while premises:
        best = min(premises, key=lambda premise: popcount(others & mask(premise)))
        if not others & ~mask(best):
            break
        chosen.append(best)
        others &= mask(best)
    return chosen


def _measured(node: Node, premises: list[Any], cases: int, others: int, mask: Mask) -> Constraint:
    inside, reading = cases | others, _Reading(mask)
    for premise in premises:
        inside &= mask(premise)
    short = [premise.accept(reading) for premise in premises]
    missing = {premise.feature for premise in premises if reading.bounds and premise.missing}
    support, covered = popcount(cases), popcount(inside & cases)
    shares = covered / support, covered / popcount(inside), support / popcount(cases | others)
    return Constraint(node, reading.bounds, missing, short, support, *shares)


class _Reading:
    """Notes each premise's bounds, and returns a shorter premise that picks the same cases."""

    def __init__(self, mask: Mask) -> None:
        self.mask = mask
        self.bounds: dict[str, Any] = {}

    def interval(self, premise: Interval) -> Predicate:
        """Such as 0.8 for 0.800000041723251."""
        self.bounds[premise.feature] = premise.low, premise.high
        for digits in range(6, 17):
            low, high = (float(f"{end:.{digits}g}") for end in (premise.low, premise.high))
            short = premise._replace(low=low, high=high)
            if low < high and self.mask(short) == self.mask(premise):
                return short
        return premise

    def in_set(self, premise: InSet) -> Predicate:
        values = set(premise.values)
        self.bounds[premise.feature] = set(premise.known) - values if premise.negated else values
        # With `known`, a negated premise may print as the list of all the other categories.
        return premise._replace(known=()) if len(premise.known) > 2 else premise

    def formula(self, premise: Predicate) -> Predicate:
        return premise
