"""Judging a model of a log as its user will: by events and alarms, and not by rows."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from itertools import groupby
from typing import Any, NamedTuple

from ..core.errors import InputError
from ..core.text import counted, percent, printable
from ..data.labels import match_labels
from ..grammar.expressions import head
from ..models.targets import sized, sorted_labels
from ..tree.decision import rarer_of_two
from .operators.windows import Duration, amount
from .steps import Steps

_EARLIEST_DATE, _LATEST_DATE = 1e8, 1e10  # the years 1973 and 2286, in seconds


class AlarmScores(NamedTuple):
    """Print it, or read its parts.

    An event is a run of rows in one series that have the positive label, and an alarm is a run
    for which that label is predicted. An event is caught if an alarm overlaps it, and an alarm
    that overlaps no event is false. With a horizon, an event includes the rows that should warn.
    """

    positive: Any
    events: int
    alarms: int
    false_alarms: int
    # For each event caught, how long before it happened its first alarm began; negative if after.
    lead_times: list[float]
    in_seconds: bool  # or else in steps
    share_on: float  # of the rows outside events, those with the alarm on

    @property
    def caught(self) -> int:
        return len(self.lead_times)

    def lines(self) -> dict[str, str]:
        """Each score in words, by its name."""
        event, outside = printable(self.positive), percent(self.share_on, 1)
        lines = {
            "events caught": f"{self.caught:,} of {self.events:,} (an event is a run of {event})",
            "false alarms": f"{self.false_alarms:,} of {counted(self.alarms, 'alarm')}; "
            f"the alarm is on for {outside} of the rows outside events",
        }
        if leads := sorted(self.lead_times):
            worst, usual, best = (self._words(leads[at]) for at in (0, (len(leads) - 1) // 2, -1))
            lines["lead time"] = usual if worst == best else f"median {usual} ({worst} to {best})"
        return lines

    def __str__(self) -> str:
        return "\n".join(f"{name}: {words}" for name, words in self.lines().items())

    def _words(self, lead: float) -> str:
        size: Any = abs(lead)
        if self.in_seconds:
            unit = Duration.units[unit_for(size)]
            size = Duration.name, round(round(size / unit) * unit, 6)
        return f"{amount(size)} {'early' if lead > 0 else 'late'}" if lead else "on time"


def alarm_scores(X: Steps, y: Any, predicted: Any, positive: Any = None) -> AlarmScores:
    """The events caught, the false alarms and the lead times of predictions for a log.

    X: The rows of a log, from `Steps` or `read_series(window=...)`, in any order.
    y: Each row's label.
    predicted: Each row's prediction. A row that has None, as after `cross_validate`, is left out.
    positive: The label of an event. By default it is the horizon's, or the rarer of two.

    >>> X = mt.Steps({"heat": [1, 7, 8, 9, 1, 8, 1, 1]}, window=2)
    >>> print(mt.alarm_scores(X, [0, 0, 1, 1, 0, 0, 0, 1], [0, 1, 1, 1, 0, 1, 0, 0]))
    events caught: 1 of 2 (an event is a run of 1)
    false alarms: 1 of 2 alarms; the alarm is on for 40.0% of the rows outside events
    lead time: 1 step early
    """
    if not isinstance(X, Steps):
        raise InputError("alarms are scored on a log: use Steps, or read_series with window=")
    y, predicted = sized("y", y, len(X)), list(predicted)
    if len(predicted) != len(y):
        raise InputError(f"there are {len(predicted):,} predictions for {len(y):,} rows")
    labels = sorted_labels(set(predicted) - {None})
    y = match_labels(y, labels)
    labels = sorted_labels({*labels, *y})
    positive = event_of(X, None) if positive is None else positive
    if positive is None:
        if (rarer := rarer_of_two(list(map(y.count, labels[:3])))) is None:
            raise InputError("name the label of an event, with positive=")
        positive = labels[rarer]
    (positive,) = match_labels([positive], labels)
    clock, in_seconds = clock_of(X)
    events = alarms = false_alarms = quiet_rows = rows_on = 0
    leads: list[float] = []
    for rows in in_order(X, [row for row, label in enumerate(predicted) if label is not None]):
        true, raised = (bytes(said[row] == positive for row in rows) for said in (y, predicted))
        for start, stop in _runs(raised):
            alarms += 1
            false_alarms += not any(true[start:stop])
            rows_on += true.count(0, start, stop)
        quiet_rows += true.count(0)
        for start, stop in _runs(true):
            events += 1
            if (first := raised.find(1, start, stop)) >= 0:
                began, step = raised.rfind(0, 0, first) + 1, X.at[rows[start]]
                if true.find(1, began, start) >= 0:  # Left on from another event, it warns of none.
                    began = start
                happened = X.horizon.happens.find(1, step) if X.horizon else step
                leads.append(clock[max(happened, step)] - clock[X.at[rows[began]]])
    share_on = rows_on / max(quiet_rows, 1)
    return AlarmScores(positive, events, alarms, false_alarms, leads, in_seconds, share_on)


def event_of(X: Steps, positive: Any) -> Any:
    """The label to raise alarms for. A horizon's event need not be the rarer class."""
    return X.horizon.label if X.horizon else positive


def in_order(X: Steps, rows: Sequence[int]) -> list[list[int]]:
    """These cases series by series, each in the order of time."""
    ordered = sorted(rows, key=X.at.__getitem__)
    return [list(group) for _, group in groupby(ordered, X.owners.__getitem__)]


def clock_of(X: Steps) -> tuple[Sequence[float], bool]:
    """Each step's time, and whether that is in seconds. Bare numbers may be cycles or days."""
    has_unit = head(X.window) or (X.horizon and head(X.horizon.length))
    if X.times and (has_unit or _EARLIEST_DATE < X.times[0] < _LATEST_DATE):
        return X.times, True
    return range(len(X.steps)), False


def unit_for(seconds: float) -> str:
    """The largest unit of time in which rounding loses little."""
    return next((name for name, size in Duration.units.items() if seconds >= 3 * size), "ms")


def _runs(flags: bytes) -> Iterator[tuple[int, int]]:
    stop, flags = 0, flags + b"\0"
    while (start := flags.find(1, stop)) >= 0:
        yield start, (stop := flags.index(0, start))
