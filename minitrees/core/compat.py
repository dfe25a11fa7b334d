"""The few differences between the Pythons that we run on."""

from __future__ import annotations

import math
from _thread import _local
from collections.abc import Callable, Iterable
from operator import mul
from typing import Any

from .errors import UnavailableError


def _count_ones(bits: int) -> int:
    return bin(bits).count("1")


def _sum_of_products(left: Iterable[float], right: Iterable[float]) -> float:
    total: float = sum(map(mul, left, right))
    return total


popcount: Callable[[int], int] = getattr(int, "bit_count", _count_ones)  # Python 3.10
dot: Callable[[Iterable[float], Iterable[float]], float] = getattr(
    math, "sumprod", _sum_of_products
)  # Python 3.12. Its last digits differ between versions, so no tree may depend on it.


class _ThreadVariable(_local):
    """Stands in for a ContextVar on a minimal Python, which has no asyncio tasks either."""

    def __init__(self, name: str, default: Any) -> None:
        self.value = default

    def get(self) -> Any:
        return self.value

    def set(self, value: Any) -> None:
        self.value = value


def context_variable(name: str, default: Any) -> Any:
    """A value of which each thread and each asyncio task has its own."""
    try:
        return require("contextvars", name).ContextVar(name, default=default)
    except UnavailableError:
        return _ThreadVariable(name, default)


def require(module: str, feature: str, advice: str = "") -> Any:
    """Import a standard module that minimal installs lack, or say which feature needs it."""
    try:
        return __import__(module, fromlist=["_"])
    except ImportError:
        message = f"{feature} needs the standard module {module!r}, which this Python lacks"
        raise UnavailableError(f"{message}; {advice}" if advice else message) from None
