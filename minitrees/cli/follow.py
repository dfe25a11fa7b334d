"""`--follow`: each row of a stream gets one line of CSV, as soon as its answer is known."""

from __future__ import annotations

from argparse import Namespace
from collections import defaultdict, deque
from collections.abc import Callable, Sequence
from contextlib import suppress
from operator import sub
from typing import Any

from ..core.errors import InputError
from ..core.parts import optional
from .options import reader_options
from .terminal import note, send_row


def is_following(options: Namespace) -> bool:
    if not options.follow and options.data is None:
        raise InputError("the following arguments are required: DATA, or else --follow")
    return bool(options.follow)


class EachAlone:
    """Stands in for a monitor where a row's answer depends on no other row."""

    needs_time = False

    def __init__(self, schema: Any, answer: Callable[[Any], Any]) -> None:
        self.schema, self.update = schema, lambda case, time: answer(case)

    def another(self) -> EachAlone:
        return self

    def finish(self) -> list[Any]:
        return []


def rate_checker(options: Namespace, rows: Any) -> Callable[[str, Sequence[str]], None] | None:
    """A check of each series' rows, until four in turn have shown a steady rate, the right one."""
    schema, clock = rows.schema, []
    if schema.spacing and not isinstance(schema.window, str) and options.time is not False:
        with suppress(InputError):  # A stream need not have a time.
            clock = rows.time_columns(options.time or schema.time)
    latest: dict[str, list[float]] = defaultdict(list)
    passed = set()

    def check(id: str, cells: Sequence[str]) -> None:
        if id in passed:
            return
        times, stamps = latest[id], optional("temporal.stamps")
        with suppress(InputError):
            times[:] = *times[-3:], rows.seconds(" ".join(cells[at] for at in clock))
        if now := stamps.steady_gap(map(sub, times[1:], times)):
            stamps.check_rate(now, schema, "--no-time")
            passed.add(id)

    return check if clock else None


def follow(
    options: Namespace,
    monitor: Any,
    headings: Sequence[str],
    as_cells: Callable[[Any], Sequence[Any]],
    numbered: bool = False,
) -> int:
    """Write each row's id, kept cells, line if `numbered`, and answer. Returns the exit status."""
    for name in "output", "step", "window", "until", "why":
        if getattr(options, name, None):
            raise InputError(f"--{name} cannot be used with --follow")
    schema = monitor.schema
    rows = optional("io.stream").LiveRows(options.data or "-", schema, **reader_options(options))
    id = options.id or (schema.id if schema.id and rows.names.find(schema.id) is not None else None)
    clock = rows.time_columns(options.time or schema.time) if monitor.needs_time else []
    check_rate = rate_checker(options, rows)
    labels = list(dict.fromkeys(filter(None, [id, *(options.keep or ())])))
    places = list(map(rows.names.position, labels))
    # For each series, a monitor and the lines that wait for its answers, in their order.
    series: dict[str, Any] = defaultdict(lambda: (monitor.another(), deque[list[Any]]()))
    header = [*labels, *["line"] * numbered, *headings]

    def settle(waiting: deque[list[Any]], answers: list[Any]) -> None:
        for cells in map(as_cells, answers):
            send_row([*waiting.popleft(), *cells])
            while waiting and len(waiting[0]) == len(header):  # a bad row's line is complete
                send_row(waiting.popleft())

    send_row(header)
    status = 0
    for line, text in rows:
        label: list[Any] = [""] * len(labels) + [line] * numbered
        try:
            cells = rows.cells(line, text)
            label[: len(places)] = [cells[at] for at in places]
            if id and not label[0]:
                raise InputError(f"the id {id!r} is missing")
            own, waiting = series[label[0] if id else ""]
            if check_rate:
                check_rate(label[0] if id else "", cells)
            time = rows.seconds(" ".join(cells[at] for at in clock)) if clock else None
            answer = own.update(rows.case(cells), time)
        except InputError as error:
            note(f"{rows.name}, line {line}: {error}; the row has no answer", "error")
            status, waiting = 2, series[label[0] if id else ""][1]
            (waiting.append if waiting else send_row)(label + [""] * len(headings))
        else:
            waiting.append(label)
            settle(waiting, [] if answer is None else [answer])
    for own, waiting in series.values():
        settle(waiting, own.finish())
    return status
