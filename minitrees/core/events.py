"""The library is silent. It emits events, which feed the progress bar and the teaching trace."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager
from typing import Any, NamedTuple

from .compat import context_variable


class Event(NamedTuple):
    """Something that happened.

    `kind` is "progress" (with `done` and `total` in `data`), "note" (the user should know) or
    "trace" (a step of an algorithm). `text` says it in words, and `data` has the numbers.
    """

    kind: str
    text: str
    data: dict[str, Any]


# Each callback with its kinds. A fit in another thread or task must not be overheard.
_listeners = context_variable("listeners", ())


@contextmanager
def _heard_by(*listeners: tuple[Callable[[Event], object], tuple[str, ...]]) -> Iterator[None]:
    before = _listeners.get()
    _listeners.set(listeners)
    try:
        yield
    finally:
        _listeners.set(before)


def listen(callback: Callable[[Event], object], *kinds: str) -> AbstractContextManager[None]:
    """Within the `with` block, call `callback` on each `Event` of these `kinds`.

    The kinds are "note", "progress" and "trace". Naming none means all three.
    """
    return _heard_by(*_listeners.get(), (callback, kinds or ("progress", "note", "trace")))


def muted(*unwanted: str) -> AbstractContextManager[None]:
    """Drop events of these kinds, as when a forest's progress stands for that of its trees."""
    return _heard_by(
        *(
            (callback, tuple(kind for kind in kinds if kind not in unwanted))
            for callback, kinds in _listeners.get()
        )
    )


def wanted(kind: str) -> bool:
    """Whether anyone listens. Ask before doing work only to describe it."""
    return any(kind in kinds for _, kinds in _listeners.get())


def emit(kind: str, text: str, **data: Any) -> None:
    for callback, kinds in _listeners.get():
        if kind in kinds:
            callback(Event(kind, text, data))
