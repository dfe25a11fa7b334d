"""A cache with a bound on its memory."""

from __future__ import annotations

from collections import deque
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import wraps
from typing import Any, TypeVar, cast

T = TypeVar("T")
Work = TypeVar("Work", bound=Callable[..., Any])

_OVERHEAD = 400  # bytes for an entry's key and bookkeeping


class Memo(dict[Any, Any]):
    """Read it as a dict. When it is full, the oldest entries go; at size 0 it keeps nothing."""

    def __init__(self, megabytes: float) -> None:
        self.capacity = self.free = megabytes * 1e6
        self._paused = False
        self._sizes: deque[tuple[Any, int]] = deque()

    def keep(self, key: Any, value: T, size: int, cheap: bool = False) -> T:
        """What is `cheap` to work out again is kept only while half of the room is free."""
        if not (self._paused or (cheap and 2 * self.free < self.capacity)):
            self[key] = value
            self._sizes.append((key, size + _OVERHEAD))
            self.free -= size + _OVERHEAD
            while self.free < 0 and self._sizes:
                oldest, freed = self._sizes.popleft()
                self.pop(oldest, None)
                self.free += freed
        return value

    @contextmanager
    def paused(self) -> Iterator[None]:
        """Keep nothing new, while working out what will never be asked for again."""
        self._paused = True
        try:
            yield
        finally:
            self._paused = False


def remembered(work: Work) -> Work:
    """Keep a function's results in the `memo` of its first argument."""

    @wraps(work)
    def recall(owner: Any, *arguments: Any) -> Any:
        key = work, arguments
        known = owner.memo.get(key)
        if known is None:
            known = work(owner, *arguments)
            owner.memo.keep(key, known, size_of(known))
        return known

    return cast(Work, recall)


def size_of(value: Any) -> int:
    """About how many bytes a bit set, an array, bytes or a tuple of such takes."""
    if isinstance(value, int):
        return value.bit_length() * 4 // 30  # CPython stores 30 bits in 4 bytes
    if isinstance(value, tuple):
        return sum(map(size_of, value))
    return memoryview(value).nbytes
