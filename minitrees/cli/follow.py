"""`--follow`: each row of a stream gets one line of CSV, as soon as its answer is known."""

from __future__ import annotations

from argparse import Namespace
from collections import defaultdict, deque
from collections.abc import Callable, Sequence
from contextlib import suppress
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

    needs_time = reads_time = False

    def __init__(self, schema: Any, answer: Callable[[Any], Any]) -> None:
        self.schema, self.update = schema, lambda case, time: answer(case)

    def another(self) -> EachAlone:
        return self

    def finish(self) -> list[Any]:
        return []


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
    # A model whose window counts steps only checks the rate, so it can do without a time.
    unless_needed, clock = suppress(*[] if monitor.needs_time else [InputError]), []
    if monitor.needs_time or (monitor.reads_time and options.time is not False):
        with unless_needed:
            clock = rows.time_columns(options.time or schema.time)
    if monitor.needs_time and len(clock) == 1:
        rows.check_unit(clock[0])
    if schema.id and not id:
        note(f"the rows are one series, as there is no column {schema.id!r}; --id names one")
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
            time = None
            if clock and own.reads_time:
                with unless_needed:
                    time = rows.seconds(" ".join(cells[at] for at in clock))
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
