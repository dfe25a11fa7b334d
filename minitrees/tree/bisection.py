"""Branch and bound over the cuts of a coded column, for two classes.

Gain is convex in the counts on the left. So no cut inside a block of codes beats the better of
two ideal ones: all the block's 0s on the left and its 1s on the right, or the reverse. Blocks
that cannot beat the bar are dropped, and the others are halved. A dozen cuts usually decide.
"""

from __future__ import annotations

from .criteria import Scan, SumJudge

_ABOVE = [bytes(range(code + 1, 256)) for code in range(256)]

# The codes present[start:end], and the 0s and 1s on the left before them and after them.
Block = tuple[int, int, int, int, int, int]


def bisect_cuts(
    zeros: bytes, ones: bytes, present: bytes, head: tuple[int, int], judge: SumJudge, bar: float
) -> tuple[Scan, list[Block]]:
    """The best cut between the codes `present`, and the codes that may hide a better one.

    `zeros` and `ones` are each class's codes. `head` counts the 0s and 1s that stay on the left
    whatever the cut: the gaps, or none.
    """
    gain_of, slack = judge.gain, judge.slack
    best: Scan = None
    to_beat = bar
    single_codes = []
    head_zeros, head_ones = head
    blocks = [(0, len(present), head_zeros, head_ones, len(zeros), len(ones))]
    for block in blocks:
        start, end, zeros_before, ones_before, zeros_after, ones_after = block
        if (
            gain_of(zeros_after + ones_before, ones_before) <= bar
            and gain_of(zeros_before + ones_after, ones_after) <= bar
        ):
            continue
        if end - start == 1:
            single_codes.append(block)
            continue
        middle = (start + end) >> 1
        above = _ABOVE[present[middle - 1]]
        left_zeros = head_zeros + len(zeros.translate(None, above))
        left_ones = head_ones + len(ones.translate(None, above))
        size = left_zeros + left_ones
        gain = gain_of(size, left_ones)
        if gain > to_beat and judge.fewest <= size <= judge.most:
            best = gain, present[middle - 1], present[middle], size
            to_beat = gain + slack
            bar = gain - slack  # so that the codes on both sides of the best cut are kept
        blocks.append((start, middle, zeros_before, ones_before, left_zeros, left_ones))
        blocks.append((middle, end, left_zeros, left_ones, zeros_after, ones_after))
    return best, single_codes
