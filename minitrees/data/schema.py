"""What a model remembers of its training data, and how names are found again."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from typing import Any, NamedTuple

from ..core.errors import InputError
from ..core.events import emit
from ..core.text import listed, short_repr
from .columns import Field
from .matching import loosely


class Schema(NamedTuple):
    """The columns or channels of some data, and how its file was read."""

    fields: tuple[Field, ...]
    series: bool = False
    target: str | None = None
    id: str | None = None
    time: str | None = None
    step: float | None = None  # in seconds, if the times are dates
    named: bool = True  # false if the names x0, x1, ... are ours
    missing: tuple[str, ...] = ()  # the user's own words for a missing value
    decimal: str | None = None  # the mark that settles numbers such as 1,234
    date_order: str | None = None
    spacing: float | None = None  # the time from step to step, if training's was regular
    window: int | str | None = None  # each step is a case that sees so many steps, or so much time
    window_rows: int | None = None  # the most rows that a window of time held in training
    until: str | None = None  # a formula, before which each series is cut
    event: Any = None  # the label that a horizon warns of
    attributes: tuple[str, ...] = ()  # the channels that have one value for a whole series
    dates: tuple[str, ...] = ()  # the columns whose date, month, weekday and hour are features


class Names:
    """Finds a column by its name or, failing that, by the same name in another letter case."""

    def __init__(self, names: Sequence[str]) -> None:
        self.names = names
        self._exact = {name: position for position, name in enumerate(names)}
        self._loose: dict[str, int | None] = {}
        for position, name in enumerate(map(loosely, names)):
            self._loose[name] = None if name in self._loose else position

    def find(self, name: str) -> int | None:
        return self._exact.get(name, self._loose.get(loosely(name)))

    def position(self, wanted: Any) -> int:
        """The position of a column that the user gave by name or by position."""
        if hasattr(wanted, "__index__") and not isinstance(wanted, bool):
            if -len(self.names) <= wanted < len(self.names):
                return int(wanted) % len(self.names)
        elif isinstance(wanted, str) and (found := self.find(wanted)) is not None:
            return found
        raise InputError(f"there is no column {wanted!r}; the columns are {listed(self.names)}")

    def select(self, wanted: Any) -> set[int]:
        """The positions of one column, of several, of all (True) or of none (False, None)."""
        if wanted is None or isinstance(wanted, bool):
            return set(range(len(self.names))) if wanted else set()
        several = isinstance(wanted, Iterable) and not isinstance(wanted, str)
        return set(map(self.position, wanted if several else [wanted]))


def match_fields(schema: Schema, names: Sequence[str], named: bool) -> list[int | None]:
    """Where each field of the schema is among `names`. One that no test uses may be absent."""
    fields, finder = schema.fields, Names(names)
    found = [finder.find(field.name) for field in fields]
    exact = {at for field, at in zip(fields, found) if at is not None and names[at] == field.name}
    # A column called "a" must not stand for both "a" and "A".
    found = [None if at in exact and names[at] != f.name else at for f, at in zip(fields, found)]
    absent = [f.name for f, at in zip(fields, found) if at is None and not f.ignored]
    if schema.named and found.count(None) < len(found):
        absent = [f.name for f in fields if f.used and f.name in absent] if absent else []
    noun = "channel" if schema.series else "column"
    if named and not absent:
        for field, at in zip(fields, found):
            if at is not None and names[at] != field.name:
                emit("note", f"took {noun} {short_repr(names[at])} for {short_repr(field.name)}")
        return found
    if named and schema.named:
        raise InputError(
            f"the model needs the {noun if len(absent) == 1 else noun + 's'} {listed(absent)}, "
            f"but the data has only {listed(names)}"
        )
    if len(names) != len(fields):
        raise InputError(
            f"the data has {len(names)} {noun}s, but the model was fitted on {len(fields)}: "
            + listed([field.name for field in fields])
        )
    return list(range(len(fields)))


def default_names(count: int) -> list[str]:
    return [f"x{position}" for position in range(count)]


def check_distinct(names: Sequence[str], place: str = "the data") -> None:
    first: dict[str, int] = {}
    for position, name in enumerate(names, 1):
        if first.setdefault(name, position) != position:
            raise InputError(
                f"{place}: columns {first[name]} and {position} are both named {short_repr(name)}; "
                "rename one of these duplicates"
            )


def option(name: str, value: object) -> str:
    """How to set an option, both in Python and on the command line."""
    word = str(value[0] if isinstance(value, list) else value)
    word = word if word.replace("-", "").replace(".", "").isalnum() else repr(word)
    return f"{name}={value!r} (--{name.replace('_', '-')} {word})"
