"""The slow, obvious way to score splits, and random tables to try it on."""

import itertools
import math

from hypothesis import strategies as st


def impurity(criterion, targets, weights):
    """Weight times impurity."""
    whole = sum(weights)
    if criterion == "variance":
        mean = sum(t * w for t, w in zip(targets, weights)) / whole
        return sum(w * (t - mean) ** 2 for t, w in zip(targets, weights))
    shares = [sum(w for t, w in zip(targets, weights) if t == c) / whole for c in set(targets)]
    if criterion == "gini":
        return whole * (1 - sum(share**2 for share in shares))
    return -whole * sum(share * math.log2(share) for share in shares)


def gain(criterion, targets, weights, parts):
    def cost(rows):
        return impurity(criterion, [targets[r] for r in rows], [weights[r] for r in rows])

    return cost([row for part in parts for row in part]) - sum(map(cost, parts))


def left_sides(cells, rows):
    """Every set of rows that one test on this column can send left."""
    values = {cells[row] for row in rows} - {None}
    if all(isinstance(value, str) for value in values):
        sizes = range(len(values) + 1)
        groups = [set(c) for n in sizes for c in itertools.combinations(sorted(values), n)]
    else:
        groups = [set()] + [{v for v in values if v <= limit} for limit in values]
    for group in groups:
        for gaps in set(), {None}:
            yield [row for row in rows if cells[row] in group | gaps]


def best_gain(criterion, columns, targets, weights, rows, min_leaf):
    """The most that any test gains on these rows, or None if there is no test."""
    gains = [
        gain(criterion, targets, weights, [left, [row for row in rows if row not in left]])
        for cells in columns.values()
        for left in left_sides(cells, rows)
        if min_leaf <= len(left) <= len(rows) - min_leaf
    ]
    return max(gains, default=None)


KINDS = {
    "few": st.integers(-2, 3).map(float),
    "many": st.integers(-400, 400).map(lambda n: n / 8),
    "text": st.sampled_from("abcde"),
}


@st.composite
def tables(draw, kinds=tuple(KINDS), max_rows=30):
    size = draw(st.integers(2, max_rows))
    columns = {}
    for index, kind in enumerate(draw(st.lists(st.sampled_from(kinds), min_size=1, max_size=3))):
        cells = draw(st.lists(KINDS[kind], min_size=size, max_size=size))
        for row in draw(st.sets(st.integers(1, size - 1), max_size=draw(st.sampled_from([0, 8])))):
            cells[row] = None
        columns[f"c{index}"] = cells
    return columns


def column_for(columns, elements):
    size = len(columns["c0"])
    return st.lists(elements, min_size=size, max_size=size)
