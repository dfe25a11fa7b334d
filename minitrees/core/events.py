"""The library is silent. It emits events, which feed the progress bar and the teaching trace."""

from __future__ import annotations

from _thread import _local
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager
from typing import Any, NamedTuple


class Event(NamedTuple):
    """Something that happened.

    `kind` is "progress" (with `done` and `total` in `data`), "note" (the user should know) or
    "trace" (a step of an algorithm). `text` says it in words, and `data` has the numbers.
    """

    kind: str
    text: str
    data: dict[str, Any]


class _Audience(_local):
    """Each thread has its own listeners, so that fits in other threads do not disturb them."""

    listeners: tuple[tuple[Callable[[Event], object], tuple[str, ...]], ...] = ()


_audience = _Audience()


@contextmanager
def _heard_by(*listeners: tuple[Callable[[Event], object], tuple[str, ...]]) -> Iterator[None]:
    before, _audience.listeners = _audience.listeners, listeners
    try:
        yield
    finally:
        _audience.listeners = before


def listen(callback: Callable[[Event], object], *kinds: str) -> AbstractContextManager[None]:
    """Within the `with` block, call `callback` on each `Event` of these `kinds`.

    The kinds are "note", "progress" and "trace". Naming none means all three.
    """
    return _heard_by(*_audience.listeners, (callback, kinds or ("progress", "note", "trace")))


def muted(*unwanted: str) -> AbstractContextManager[None]:
    """Drop events of these kinds, as when a forest's progress stands for that of its trees."""
    return _heard_by(
        *(
            (callback, tuple(kind for kind in kinds if kind not in unwanted))
            for callback, kinds in _audience.listeners
        )
    )


def wanted(kind: str) -> bool:
    """Whether anyone listens. Ask before doing work only to describe it."""
    return any(kind in kinds for _, kinds in _audience.listeners)


def emit(kind: str, text: str, **data: Any) -> None:
    for callback, kinds in _audience.listeners:
        if kind in kinds:
            callback(Event(kind, text, data))
