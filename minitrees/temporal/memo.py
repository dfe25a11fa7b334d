"""A cache with a bound on its memory."""

from __future__ import annotations

from collections import deque
from typing import Any, TypeVar

T = TypeVar("T")

_OVERHEAD = 400  # bytes for an entry's key and bookkeeping


class Memo(dict[Any, Any]):
    """Read it as a dict. When it is full, the oldest entries go; at size 0 it keeps nothing."""

    def __init__(self, megabytes: float) -> None:
        self.capacity = self.free = megabytes * 1e6
        self.paused = False  # for results that will never be asked for again
        self._sizes: deque[tuple[Any, int]] = deque()

    def keep(self, key: Any, value: T, size: int, cheap: bool = False) -> T:
        """What is `cheap` to work out again is kept only while half of the room is free."""
        if not (self.paused or (cheap and 2 * self.free < self.capacity)):
            self[key] = value
            self._sizes.append((key, size + _OVERHEAD))
            self.free -= size + _OVERHEAD
            while self.free < 0 and self._sizes:
                oldest, freed = self._sizes.popleft()
                self.pop(oldest, None)
                self.free += freed
        return value
