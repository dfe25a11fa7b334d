"""Building a large forest's million lists without Python's cycle collector going over them."""

from __future__ import annotations

import gc
from collections.abc import Iterator
from contextlib import contextmanager


@contextmanager
def collector_paused() -> Iterator[None]:
    """They hold no cycles, and searching them for some would take more time than the work."""
    was_running = gc.isenabled()
    if was_running:  # otherwise another thread has paused it, and may be about to resume it
        gc.disable()
    try:
        yield
    finally:
        if was_running:
            gc.enable()
