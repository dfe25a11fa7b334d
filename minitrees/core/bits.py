"""Sets of cases as integers: bit i is set when case i is in the set."""

from __future__ import annotations

import sys
from array import array
from collections.abc import Iterable
from itertools import compress, count

_FLAG_TO_DIGIT = b"0" + b"1" * 255
_DIGIT_TO_FLAG = bytes.maketrans(b"01", b"\0\1")


def full_mask(size: int) -> int:
    """The set of all `size` cases."""
    return (1 << size) - 1


def from_flags(flags: Iterable[int]) -> int:
    """The set of the positions whose flag is true. `int(text, 2)` does the loop."""
    return int(bytes(flags).translate(_FLAG_TO_DIGIT)[::-1] or b"0", 2)


def equal_to(code: int, codes: array[int]) -> int:
    """The set of the positions that hold this code. Only the lowest bytes are compared."""
    lowest = codes.tobytes()[0 if sys.byteorder == "little" else 3 :: 4]
    return from_flags(lowest.translate(bytes(code % 256) + b"\1" + bytes(255 - code % 256)))


def bit_set(rows: Iterable[int], size: int) -> int:
    """The set of these cases, out of `size`."""
    flags = bytearray(size)
    for row in rows:
        flags[row] = 1
    return from_flags(flags)


def to_flags(bits: int, size: int = 0) -> bytes:
    """One byte per case, 1 for members and 0 for others, padded to at least `size`."""
    digits = f"{bits:b}" if bits else ""
    return digits.encode()[::-1].translate(_DIGIT_TO_FLAG).ljust(size, b"\0")


def members(bits: int) -> list[int]:
    """The cases in a set, in order."""
    return list(compress(count(), to_flags(bits)))
