"""Compare a whole column of floats with a threshold in a few dozen integer operations.

Plane k is the set of rows whose float has bit k set. Floats of one sign are ordered like their
bit patterns, so a comparison reads the planes from the top, as one compares two long numbers
digit by digit, and stops once no row is still tied.
"""

from __future__ import annotations

import math
import struct
import sys
from array import array
from functools import cached_property

from .bits import full_mask

_SIGN = 63


class Planes:
    """The bit planes of a column, each built when a comparison first needs it."""

    def __init__(self, values: array[float]) -> None:
        self._values = values
        self._planes: list[int] = []  # from the sign downwards
        self._all = full_mask(len(values))

    def plane(self, bit: int) -> int:
        """The rows whose float has this bit set; 63 is the sign."""
        while len(self._planes) <= _SIGN - bit:
            self._planes += reversed(_byte_planes(self._values, 7 - len(self._planes) // 8))
        return self._planes[_SIGN - bit]

    @cached_property
    def present(self) -> int:
        """The rows that are not NaN, whose pattern lies above that of infinity."""
        smaller, equal = self._compare_magnitude(math.inf)
        return smaller | equal

    def compare(self, threshold: float) -> tuple[int, int]:
        """The rows below the threshold and the rows equal to it. NaN is in neither."""
        smaller, equal = self._compare_magnitude(abs(threshold))
        negative = self.plane(_SIGN) & self.present
        if threshold > 0:
            return smaller | negative, equal ^ (equal & negative)
        # Both zeros equal zero.
        below = negative ^ (negative & (smaller | equal))
        return below, equal & negative if threshold else equal

    def at_most(self, threshold: float) -> int:
        below, equal = self.compare(threshold)
        return below | equal

    def _compare_magnitude(self, magnitude: float) -> tuple[int, int]:
        pattern = int.from_bytes(struct.pack(">d", magnitude), "big")
        smaller, tied = 0, self._all
        for bit in range(_SIGN - 1, -1, -1):
            ones = tied & self.plane(bit)
            if pattern >> bit & 1:
                if ones != tied:
                    smaller |= tied ^ ones
                    tied = ones
            elif ones:
                tied ^= ones
            if not tied:
                break
        return smaller, tied


def _byte_planes(values: array[float], byte: int) -> list[int]:
    """The eight planes of one byte of every float, by transposing 8 x 8 blocks of bits."""
    raw = values.tobytes()
    offset = byte if sys.byteorder == "little" else 7 - byte
    lanes = [int.from_bytes(raw[offset + 8 * lane :: 64], "little") for lane in range(8)]
    for shift, pattern in (4, b"\x0f"), (2, b"\x33"), (1, b"\x55"):
        mask = int.from_bytes(pattern * (len(values) // 8 + 1), "little")
        for low in range(8):
            if not low & shift:
                swapped = (lanes[low] >> shift ^ lanes[low + shift]) & mask
                lanes[low + shift] ^= swapped
                lanes[low] ^= swapped << shift
    return lanes
