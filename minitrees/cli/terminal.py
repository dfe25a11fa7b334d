"""Everything that commands write: safe for any terminal, pipe or spreadsheet."""

from __future__ import annotations

import csv
import errno
import io
import os
import re
import sys
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, nullcontext, suppress
from functools import cache
from typing import Any, Final, TextIO

from ..core.errors import MinitreesError
from ..core.events import Event, listen
from ..core.files import write_atomically

# Control characters other than tab and newline, and the marks that reverse the text after them.
_CONTROL = r"[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069]"
# A spreadsheet runs a cell that starts like a formula, but a signed number or a bare sign is safe.
_FORMULA = r"\s*[=+\-@]"
_HARMLESS = r"\s*([+-](\d+\.?\d*|\.\d+)([eE][+-]?\d+)?%?|[+\-/]+|[=@])\s*"
_BAR_WIDTH = 24


def say(text: object = "") -> None:
    """Print a result for people to read."""
    _write(sys.stdout, escape_controls(f"{text}\n"))


def note(text: str, kind: str = "note") -> None:
    """Print a remark on standard error, where it stays out of the results."""
    _write(sys.stderr, escape_controls(f"{kind}: {text}\n" if kind else f"{text}\n"))


def deliver(text: str, path: str | None = None) -> None:
    """Write what a program will read, exactly and as UTF-8, to a file or to standard output."""
    if path not in (None, "-"):
        write_atomically(path, text)
        note(f"wrote {path}", "")
    elif not sys.stdout.isatty():
        _write(sys.stdout, text, "utf-8")
    elif escape_controls(text) == text:
        say(text.removesuffix("\n"))
    else:
        raise MinitreesError("the output has control characters in it; write it with -o FILE")


def send_row(cells: Sequence[Any]) -> None:
    """Write one line of CSV now. If its reader has gone, the command ends, as a stream may not."""
    if not _write(sys.stdout, csv_text([(cell, ()) for cell in cells]), "utf-8"):
        raise BrokenPipeError


def escape_controls(text: str) -> str:
    """The text with its control characters spelled out, so that a terminal cannot obey them."""
    return re.sub(_CONTROL, lambda found: found[0].encode("unicode_escape").decode(), text)


def csv_text(columns: Sequence[tuple[str, Sequence[object]]]) -> str:
    """Named columns as CSV, in which users' text stays text when a spreadsheet opens it."""
    # Labels repeat, so each different text is checked only once.
    values = {value for name, cells in columns for value in (name, *cells)}
    safe: dict[object, str] = {value: _inert(value) for value in values if isinstance(value, str)}
    # Some spreadsheets split at semicolons or tabs, and a formula could start after one.
    splits = any(";" in text or "\t" in text for text in safe.values())
    output = io.StringIO()
    quoting: Final = csv.QUOTE_NONNUMERIC if splits else csv.QUOTE_MINIMAL
    written = ([safe.get(value, value) for value in (name, *cells)] for name, cells in columns)
    csv.writer(output, lineterminator="\n", quoting=quoting).writerows(zip(*written))
    return output.getvalue()


def _inert(text: str) -> str:
    """The text, with a leading apostrophe if a spreadsheet would run it as a formula."""
    text = escape_controls(text)
    return "'" + text if re.match(_FORMULA, text) and not re.fullmatch(_HARMLESS, text) else text


def _write(stream: TextIO, text: str, encoding: str | None = None) -> bool:
    """Returns whether anyone is still reading."""
    _bar.erase()
    encoding = encoding or getattr(stream, "encoding", None) or "utf-8"
    data = text.encode(encoding, "backslashreplace")
    try:
        if hasattr(stream, "buffer"):
            while data:  # An unbuffered stream takes what fits on the disk, and reports no error.
                data = data[stream.buffer.write(data) or 0 :]
        else:
            stream.write(data.decode(encoding))
        stream.flush()
    except OSError as error:
        # Python flushes the stream once more as it exits, which would fail in the same way.
        with suppress(OSError):
            os.dup2(os.open(os.devnull, os.O_WRONLY), stream.fileno())
        # A reader that has seen enough, such as `head`, must not stop a model from being saved.
        # Windows reports its closed pipe as EINVAL.
        if not isinstance(error, BrokenPipeError) and error.errno != errno.EINVAL:
            raise MinitreesError(f"cannot write the output: {error.strerror}") from None
        return False
    return True


class _Bar:
    """One line on standard error, drawn as each task starts and then ten times a second."""

    def __init__(self) -> None:
        self.due, self.length = 0.0, 0

    def draw(self, event: Event) -> None:
        if time.monotonic() >= self.due or not event.data["done"]:
            share = min(1.0, event.data["done"] / (event.data["total"] or 1))
            line = f"{event.text[:45]} [{'#' * int(share * _BAR_WIDTH):<{_BAR_WIDTH}}] {share:.0%}"
            print("\r" + line.ljust(self.length), end="", file=sys.stderr, flush=True)
            self.due, self.length = time.monotonic() + 0.1, len(line)

    def erase(self) -> None:
        if self.length:
            print("\r" + " " * self.length, end="\r", file=sys.stderr, flush=True)
            self.length = 0


_bar = _Bar()


@contextmanager
def notes_and_progress() -> Iterator[None]:
    """Print each of the library's notes once, and show its progress if a person is watching."""
    note_once = cache(note)
    progress = listen(_bar.draw, "progress") if sys.stderr.isatty() else nullcontext()
    with listen(lambda event: note_once(event.text), "note"), progress:
        yield
