"""Counting in byte strings, with the loops inside built-ins."""

from __future__ import annotations

from collections import Counter
from zlib import adler32

# `codes.translate(AT_MOST[c])` has a 1 for each code up to c, and `NOT` swaps 0s and 1s.
AT_MOST = [(b"\1" * (code + 1)).ljust(256, b"\0") for code in range(256)]
NOT = AT_MOST[0]

_ALL_CODES = bytes(range(256))
_LONGEST_SUM = 65520


def count_ones(flags: bytes) -> int:
    """`flags.count(1)`, ten times faster: half of Adler's checksum is the sum of the bytes."""
    if len(flags) <= _LONGEST_SUM:
        return adler32(flags, 0) & 0xFFFF
    starts = range(0, len(flags), _LONGEST_SUM)
    return sum([count_ones(flags[start : start + _LONGEST_SUM]) for start in starts])


def distinct(codes: bytes) -> bytes:
    """`sorted(set(codes))`: delete from all codes those that are not there."""
    return _ALL_CODES.translate(None, _ALL_CODES.translate(None, codes))


def count_each(codes: bytes, present: bytes) -> list[int]:
    """How often each of the codes `present` occurs."""
    if len(present) > 50 and len(codes) > 200:  # one pass of `Counter` costs fifty of `count`
        return list(map(Counter(codes).__getitem__, present))
    return list(map(codes.count, present))
