"""What the user says about how to read a file."""

from __future__ import annotations

from typing import Any, NamedTuple

from ..core.checks import check_choice
from ..data.dates import ORDERS
from ..data.schema import Schema
from ..data.shapes import is_sequence


class Options(NamedTuple):
    """`read_table` and `read_series` explain each of these. Every reader takes them all."""

    categorical: Any = None
    numeric: Any = None
    drop: Any = None
    header: bool | None = None
    encoding: str | None = None
    delimiter: str | None = None
    decimal: str | None = None
    missing: Any = None
    schema: Schema | None = None
    skip: Any = None
    target: Any = None  # for these three, None asks to find the column, and False means none
    id: Any = None
    time: Any = None
    step: Any = None
    date_order: str | None = None
    window: Any = None
    horizon: Any = None
    failure_at_end: bool = False
    event: Any = None
    until: str | None = None
    dates: Any = None
    carry: Any = None  # the names of columns to copy as they are written, into `Table.carried`
    timed: bool = False  # the caller's formula has windows in units of time

    @property
    def counts_steps(self) -> bool:
        """Whether windows will count rows, which is no measure of time if the stamps are uneven."""
        return not (self.timed or str(self.window or 1).strip()[-1:].isalpha())

    def checked(self) -> Options:
        """The options, with `missing` as a tuple of words that includes those of training."""
        check_choice("header", self.header, (None, True, False))
        check_choice("decimal", self.decimal, (None, ".", ","))
        check_choice("date_order", self.date_order, (None, *ORDERS))
        given = () if self.missing is None else self.missing
        words = {str(word).strip() for word in (given if is_sequence(given) else [given])}
        words.update(self.schema.missing if self.schema else ())
        return self._replace(missing=tuple(sorted(words)))


def numbered_as_in_training(schema: Schema, names: list[str]) -> bool:
    """Whether a file with no header has the columns that training left out, such as the target."""
    known = {field.name for field in schema.fields} | {schema.target, schema.id, schema.time}
    return not schema.named and len(names) > len(schema.fields) and names[-1] in known
