"""The inner loops of the exact search: try the cut before each row, in sorted order.

They give what a judge's `scan` would, several times faster. A cut between equal values is ruled
out only once it beats the bar, which is rare.
"""

from __future__ import annotations

from collections.abc import Sequence

from .judges import Scan


def sweep_sums(
    order: Sequence[int],
    keys: Sequence[float],
    scales: Sequence[float],
    centred: Sequence[float],
    bar: float,
    slack: float,
) -> Scan:
    """For variance, and Gini with two classes. The gain is (sum of centred targets)^2 * scale."""
    best = None
    excess, previous = 0.0, 0
    for row, scale in zip(order, scales):
        if excess * excess * scale > bar and keys[row] != keys[previous]:
            best, below, above = excess * excess * scale, previous, row
            bar = best + slack
        excess += centred[row]
        previous = row
    return None if best is None else (best, keys[below], keys[above], 0.0)


def sweep_classes(
    order: Sequence[int],
    keys: Sequence[float],
    scales: Sequence[float],
    labels: Sequence[int],
    totals: Sequence[float],
    twice_per_row: float,
    purity: float,
    bar: float,
    slack: float,
) -> Scan:
    """For Gini with many classes. The gain is sum((left[c] - size * share[c])^2) * scale.

    Multiplied out, that needs only two running sums: of left[c]^2 and of left[c] * totals[c].
    `purity` is sum(share[c]^2), and `twice_per_row` is 2 over the node's size.
    """
    next_odd = [1.0] * len(totals)  # a square grows by the next odd number
    best = None
    squares = products = size = 0.0
    previous = 0
    for row, scale in zip(order, scales):
        gain = (squares - size * (products * twice_per_row - size * purity)) * scale
        if gain > bar and keys[row] != keys[previous]:
            best, below, above = gain, previous, row
            bar = gain + slack
        label = labels[row]
        squares += next_odd[label]
        next_odd[label] += 2.0
        products += totals[label]
        size += 1.0
        previous = row
    return None if best is None else (best, keys[below], keys[above], 0.0)


def out_of_reach(labels: bytes, counts: Sequence[int], bar: float, shortest_stride: int) -> bool:
    """Whether a few strides along the sorted labels show that no cut's Gini gain beats the bar.

    Moving one row to the left adds less than 2 to the gain. So from a cut that gains g, the next
    (bar - g) / 2 cuts need no look.
    """
    size = sum(counts)
    before = sum([count * count for count in counts]) / size
    left = [0] * len(counts)
    position, gain = 0, 0.0
    while (stride := int((bar - gain) / 2)) >= shortest_stride:
        start, position = position, position + stride
        if position >= len(labels):
            return True
        left = [n + labels.count(label, start, position) for label, n in enumerate(left)]
        left_squares = sum([n * n for n in left])
        right_squares = sum([(count - n) ** 2 for count, n in zip(counts, left)])
        gain = left_squares / position + right_squares / (size - position) - before
    return False
