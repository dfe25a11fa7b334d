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
    """The bit planes of a column, each built when a comparison first needs it.

    If thresholds will come `in_order`, each comparison starts where its bits leave the last one's.
    """

    def __init__(self, values: array[float], in_order: bool = False) -> None:
        self._values = values
        self._planes: list[int] = []  # from the sign downwards
        self._all = full_mask(len(values))
        self._in_order = in_order
        self._last = 0, [(0, self._all)]  # a pattern, and (smaller, tied) after each of its bits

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

    @cached_property
    def _negative(self) -> int:
        return self.plane(_SIGN) & self.present

    def compare(self, threshold: float) -> tuple[int, int]:
        """The rows below the threshold and the rows equal to it. NaN is in neither."""
        smaller, equal = self._compare_magnitude(abs(threshold))
        negative = self._negative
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
        last, trail = self._last
        trail = trail[: _SIGN + 1 - (pattern ^ last).bit_length()]
        smaller, tied = trail[-1]
        for bit in range(_SIGN - len(trail), -1, -1):
            if not tied:
                break
            ones = tied & self.plane(bit)
            if pattern >> bit & 1:
                if ones != tied:
                    smaller |= tied ^ ones
                    tied = ones
            elif ones:
                tied ^= ones
            if self._in_order:
                trail.append((smaller, tied))
        self._last = pattern, trail
        return smaller, tied


def _byte_planes(values: array[float], byte: int) -> list[int]:
    """The eight planes of one byte of every float."""
    raw = values.tobytes()
    offset = byte if sys.byteorder == "little" else 7 - byte
    lanes = [int.from_bytes(raw[offset + 8 * lane :: 64], "little") for lane in range(8)]
    return transposed(lanes, len(values))


def transposed(lanes: list[int], size: int) -> list[int]:
    """Turn bytes into planes, or back. Lane k holds the bytes of rows k, k + 8, k + 16..."""
    for shift, pattern in (4, b"\x0f"), (2, b"\x33"), (1, b"\x55"):
        mask = int.from_bytes(pattern * (size // 8 + 1), "little")
        for low in range(8):
            if not low & shift:
                swapped = (lanes[low] >> shift ^ lanes[low + shift]) & mask
                lanes[low + shift] ^= swapped
                lanes[low] ^= swapped << shift
    return lanes
