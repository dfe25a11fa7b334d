"""A running log as cases: each step is one, and sees its recent past."""

from __future__ import annotations

import re
from bisect import bisect_left, bisect_right
from collections.abc import Iterable, Iterator, Sequence
from copy import copy
from functools import cached_property
from typing import Any, NamedTuple

from ..core.errors import InputError
from ..core.seeds import stream
from ..core.text import listed, short_repr
from ..data.columns import pick
from ..data.convert import as_series
from ..data.series import SeriesSet
from ..data.table import Table, positions
from ..grammar.expressions import Expression, head
from .frames import as_log
from .operators.windows import Duration, amount, offset

_BLOCK = 4096  # cases at a time, so that the values of all of a forest's formulas fit in the cache
_FEWEST_SERIES = 4  # With fewer, a test takes the latest steps instead of whole series.


class Horizon(NamedTuple):
    """What the targets of some steps warn of, and how far they look ahead for it."""

    length: Expression
    label: Any
    happens: bytes  # for each step of the log, 1 if the event is then under way


class Steps(SeriesSet):
    """Each step of some series as a case, which sees only the `window` that ends at it.

    The cases are in the order of a frame's rows, or else of the series and their steps, and `fit`
    takes a target for each. This is a view: no window is copied.

    Args:
        series: A SeriesSet or whatever makes one; or one recording, as {channel: values}, a
            Table or a frame with a row per step.
        window: A number of steps, or a time such as "30min", which needs time stamps.

    >>> steps = Steps({"heat": [1, 2, 8, 3]}, window=2)
    >>> len(steps), steps.row(2)
    (4, {'heat': [2.0, 8.0]})
    >>> mt.Formula("F[-1,0](heat > 5)").holds(steps)
    [False, False, True, True]
    """

    series: SeriesSet  # whose `steps`, `starts`, `lengths` and `times` are this view's too
    at: Sequence[int]  # for each case, the position of its step in `steps`
    horizon: Horizon | None = None

    def __init__(self, series: Any, window: int | str) -> None:
        series, rows = (series.series, None) if isinstance(series, Steps) else as_log(series)
        self.series = series = as_series(series)
        self.window = length_of("window", window, 1)
        self.steps, self.starts, self.times = series.steps, series.starts, series.times
        self.lengths, self.at, self.cache = series.lengths, rows or range(len(series.steps)), {}
        self.schema = series.schema._replace(window=window if head(self.window) else self.window)
        if head(self.window) and len(series) and self.times is None:
            raise InputError(
                f"the window {window} needs time stamps; name their column with time= (--time)"
            )

    def __len__(self) -> int:
        return len(self.at)

    def __repr__(self) -> str:
        return f"<Steps: {len(self):,} windows of {amount(self.window)}: {listed(self.names)}>"

    @cached_property
    def owners(self) -> list[int]:
        """For each case, the position of its series."""
        return [bisect_right(self.starts, step) - 1 for step in self.at]

    @property
    def ids(self) -> list[Any]:  # type: ignore[override]
        """For each case, the id of its series."""
        return list(pick(self.series.ids, self.owners))

    def only(self, at: Sequence[int]) -> Steps:
        """The view in which the steps at these positions are the cases."""
        view = copy(self)
        view.at, view.cache = at, {}
        vars(view).pop("owners", None)
        return view

    def take(self, rows: Iterable[int]) -> Steps:
        """The cases at these positions, in this order. Each still sees all of its past."""
        return self.only(pick(self.at, positions(rows, len(self))))

    def row(self, row: int) -> dict[str, list[Any]]:
        """What the case at this position sees, as {channel: values}."""
        return self.take([row]).trimmed().series.row(0)

    def with_steps(self, steps: Table) -> Steps:
        view = Steps(self.series.with_steps(steps), self.schema.window or 1).only(self.at)
        view.horizon = self.horizon
        return view

    def extent(self, joint: str = ", ") -> str:
        seen = f"{len(self):,} rows that each see the last {amount(self.window)}"
        return f"{seen}, in {self.series.extent(joint)}"

    def first_seen(self, step: int) -> int:
        """The position of the earliest step in the window that ends at this one."""
        start = self.starts[bisect_right(self.starts, step) - 1]
        if not head(self.window):
            return int(max(start, step - self.window + 1))
        assert self.times
        return bisect_left(self.times, self.times[step] - self.window[1] - 1e-6, start, step)

    def _is_settled(self, step: int, later: int) -> bool:
        """Whether the target at one step is known before a later step of its series."""
        length = self.horizon.length if self.horizon else 0
        clock = self.times if self.times and head(length) else range(len(self.steps))
        return step < later and (not length or clock[step] + offset(length) < clock[later])

    def apart_from(self, cases: Iterable[int], test: Iterable[int]) -> list[int]:
        """Those of the cases whose window and horizon share no step with a test case's."""
        tested = sorted(self.at[case] for case in test)

        def is_apart(step: int) -> bool:
            after = bisect_left(tested, step)
            pairs = (sorted([step, other]) for other in tested[max(after - 1, 0) : after + 1])
            return all(
                bisect_right(self.starts, first) != bisect_right(self.starts, second)
                or self._is_settled(first, self.first_seen(second))
                for first, second in pairs
            )

        return [case for case in cases if is_apart(self.at[case])]

    def trimmed(self) -> Steps:
        """The same cases, in a copy of just the stretches of the log that they see."""
        stretches: list[list[int]] = []
        moved, kept = {}, 0
        for step in sorted(set(self.at)):
            first = self.first_seen(step)
            if not stretches or first >= stretches[-1][1]:
                stretches.append([first, first])
            kept += step + 1 - stretches[-1][1]
            stretches[-1][1], moved[step] = step + 1, kept - 1
        series = self.series.cut([slice(*stretch) for stretch in stretches])
        return Steps(series, self.schema.window or 1).only(pick(moved, self.at))

    def blocks(self) -> Iterator[Steps]:
        for start in range(0, len(self), _BLOCK):
            yield self.only(self.at[start : start + _BLOCK]).trimmed()

    def own_folds(
        self, count: int, seed: int, share: float = 0.25
    ) -> tuple[list[tuple[list[int], list[int]]], str]:
        """Training and test cases that share no step, and the words for how they were chosen.

        Neighbouring steps are near copies, so whole series are held out or, if there are too few,
        the latest stretch of each. No training case's horizon then reaches a test case's window.
        A `count` of 1 holds out about this `share`.
        """
        by_series: dict[int, list[int]] = {}
        for case in sorted(range(len(self)), key=self.at.__getitem__):
            by_series.setdefault(self.owners[case], []).append(case)
        groups = list(by_series.values())
        folds: list[tuple[list[int], list[int]]] = [([], []) for _ in range(count)]
        if len(groups) >= max(count, _FEWEST_SERIES):
            stream(seed, "folds").shuffle(groups)
            few = min(max(round(share * len(groups)), 1), len(groups) - 1)
            for number, (train, test) in enumerate(folds):
                for turn, cases in enumerate(groups):
                    held_out = turn % count == number if count > 1 else turn < few
                    (test if held_out else train).extend(cases)
            return folds, "in whole series, chosen at random"
        evenly = [part / (count + 1) for part in range(1, count + 2)]
        edges = evenly if count > 1 else [1 - share, 1]
        for number, (train, test) in enumerate(folds):
            for cases in groups:
                cut, stop = (int(len(cases) * edge) for edge in edges[number : number + 2])
                first = self.first_seen(self.at[cases[cut]])
                train += [case for case in cases[:cut] if self._is_settled(self.at[case], first)]
                test += cases[cut:stop]
        return folds, "later than the training rows, with no window across the cut"


def length_of(name: str, given: Any, least: int) -> Expression:
    """A whole number of steps or, for text with a unit, a duration as formulas hold it."""
    units = Duration.units
    match = re.fullmatch(r"(\d{1,12}(?:\.\d+)?) *([a-z]*)", str(given).strip().lower())
    if match and match[2] in units and float(match[1]):
        return Duration.name, round(float(match[1]) * units[match[2]], 6)
    if match and not match[2] and match[1].isdigit() and int(match[1]) >= least:
        return int(match[1])
    raise InputError(
        f"{name} must be a number of steps from {least} up, or a time such as 30min in one of the "
        f"units {', '.join(units)}, not {short_repr(given)}"
    )
