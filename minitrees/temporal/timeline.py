"""Temporal operators on all series at once.

The series lie end to end in one integer, a bit per step, so a condition's truth at every step
of every series is one number, and `and`, `or` and `not` are one operation each. Looking
ahead or back is a shift, masked so that no series reads another. Step 0 is the lowest bit.

>>> two_series = Timeline([0, 3, 6])
>>> f"{two_series.eventually(0b010_100, 0, 1):06b}"
'011110'
"""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from functools import cached_property, lru_cache
from itertools import repeat
from operator import and_, itemgetter, mul, sub

from ..core.bits import bit_set, from_flags, full_mask
from ..core.compat import popcount
from ..data.columns import pick

Spans = tuple[Sequence[int], Sequence[int]]  # where stretches of steps start, and where they stop


class Timeline:
    """Series i has the bits from `starts[i]` up to `starts[i + 1]`, and at least one."""

    def __init__(self, starts: Sequence[int]) -> None:
        self.size = starts[-1]
        self.starts, self.ends = starts[:-1], starts[1:]
        self.lengths = list(map(sub, self.ends, self.starts))
        self.longest = max(self.lengths, default=0)
        self.all = full_mask(self.size)
        self.lasts = bit_set((end - 1 for end in self.ends), self.size)
        self.body = self.all ^ self.lasts
        self._room = _room_finder(self.all, self.body)
        # Index 0 stands twice more because `itemgetter` needs two indices to give a tuple.
        self._last_bytes = itemgetter(*[(end - 1) // 8 for end in self.ends], 0, 0)
        self._last_bits = int.from_bytes(bytes(1 << (end - 1) % 8 for end in self.ends), "little")

    def ahead(self, truth: int, steps: int) -> int:
        """At each step, the truth so many steps later (or earlier); false outside the series."""
        if abs(steps) >= self.longest:
            return 0
        if steps < 0:
            return (truth & self._room(-steps)) << -steps
        return (truth >> steps) & self._room(steps) if steps else truth

    # Below, a `direction` of -1 makes time run backwards.

    def eventually(self, truth: int, first: float, last: float, direction: int = 1) -> int:
        """Each round doubles how far the answer looks, so a window takes log(width) rounds."""
        if first < 0:
            back = self.eventually(truth, max(-last, 0), -first, -1)
            return back | self.eventually(truth, 1, last)
        width = int(min(last, self.longest) - first) + 1
        for more in _doublings(width):
            truth |= self.ahead(truth, direction * more)
        return self.ahead(truth, direction * int(first)) if width > 0 else 0

    def stays(self, truth: int, steps: int, direction: int = 1) -> int:
        """True now and for `steps` steps in all."""
        for more in _doublings(steps):
            truth &= self.ahead(truth, direction * more)
        return truth if steps else self.all

    def until(self, hold: int, goal: int, first: int, last: float, direction: int = 1) -> int:
        """`goal` at some step in the window, and `hold` at every step from now up to that one."""
        width = int(min(last, self.longest)) - first + 1
        for more in _doublings(width):
            goal |= self.stays(hold, more, direction) & self.ahead(goal, direction * more)
        reached = self.ahead(goal, direction * first) if width > 0 else 0
        return self.stays(hold, first, direction) & reached

    def series_with_any(self, truth: int, first: int, last: float) -> int:
        """The set of series in which the truth holds at some step from `first` to `last`.

        Adding ones to all of a series' steps but its last makes any true step carry into that.
        """
        if last < 0:
            return 0
        if first > 0:
            truth &= self._from_step(first)
        if last + 1 < self.longest:
            truth ^= truth & self._from_step(int(last) + 1)
        if not truth:
            return 0
        carried = (((truth & self.body) + self.body) | truth) & self.lasts
        if carried == self.lasts:
            return full_mask(len(self.ends))
        # Gather the byte with each series' last bit, and keep only that bit.
        picked = bytes(self._last_bytes(carried.to_bytes(self.size // 8 + 1, "little")))
        flags = int.from_bytes(picked, "little") & self._last_bits
        return from_flags(flags.to_bytes(len(self.ends), "little"))

    def counts(self, truth: int) -> Iterator[int]:
        """The number of true steps in each series: the bits that it owns of the bytes it is in."""
        slices, masks = self._own_bytes
        pieces = pick(truth.to_bytes(self.size // 8 + 1, "little"), slices)
        as_number: Callable[..., int] = int.from_bytes
        return map(popcount, map(and_, map(as_number, pieces, repeat("little")), masks))

    @cached_property
    def _own_bytes(self) -> tuple[list[slice], list[int]]:
        slices = [slice(start // 8, end // 8 + 1) for start, end in zip(self.starts, self.ends)]
        return slices, [full_mask(n) << start % 8 for start, n in zip(self.starts, self.lengths)]

    def steps_of(self, series: int) -> int:
        """All the steps of a set of series."""
        digits = f"{series:0{len(self.lengths)}b}"
        return int("".join(map(mul, digits, reversed(self.lengths))), 2)

    def _from_step(self, step: int) -> int:
        return self._room(step) << step if step < self.longest else 0


def _room_finder(all_steps: int, body: int) -> Callable[[int], int]:
    @lru_cache(maxsize=128)
    def room(steps: int) -> int:
        """The steps that have this many more after them in their series."""
        mask = body
        for more in _doublings(steps):
            mask &= mask >> more
        return mask if steps else all_steps

    return room


def _doublings(width: int) -> list[int]:
    """The shifts that grow a stretch of one step to this width: 1, 2, 4, ... and the rest."""
    shifts, seen = [], 1
    while seen < width:
        shifts.append(min(seen, width - seen))
        seen += shifts[-1]
    return shifts
