from itertools import combinations

from hypothesis import given
from hypothesis import strategies as st

from minitrees.explain.layout import Arc, layered

ends = st.integers(0, 8)
pairs = st.tuples(ends, ends).filter(lambda pair: pair[0] != pair[1])


@given(
    st.lists(st.integers(20, 200), min_size=9, max_size=9),
    st.dictionaries(pairs, st.integers(1, 50), max_size=20),
)
def test_nothing_overlaps_and_routes_pass_every_row(widths, counts):
    edges = [Arc(*pair, count, 15) for pair, count in counts.items()]
    layout = layered(widths, edges)
    slots = {*layout.nodes, *(slot for route in layout.routes for slot in route)}
    for a, b in combinations(slots, 2):
        assert a.row != b.row or abs(a.x - b.x) > (a.width + b.width) / 2
    for slot in slots:
        assert slot.width / 2 - 1e-6 <= slot.x <= layout.width - slot.width / 2 + 1e-6
        assert 0 <= slot.row < layout.rows
    for edge, route in zip(edges, layout.routes):
        assert (route[0], route[-1]) == (layout.nodes[edge.source], layout.nodes[edge.target])
        assert {b.row - a.row for a, b in zip(route, route[1:])} in ({1}, {-1})


def test_the_lightest_edge_of_a_cycle_points_up():
    layout = layered([50] * 3, [Arc(0, 1, 1, 9), Arc(1, 2, 5, 9), Arc(2, 0, 7, 9)])
    assert [node.row for node in layout.nodes] == [4, 0, 2]


def test_a_tree_has_no_crossings():
    layout = layered([50] * 15, [Arc((child - 1) // 2, child, 1, 9) for child in range(1, 15)])
    leaves = [node.x for node in layout.nodes[7:]]
    assert leaves == sorted(leaves)


def test_dead_ends_and_lone_nodes_sit_at_the_bottom():
    layout = layered([50] * 5, [Arc(0, 1, 1, 9), Arc(1, 2, 1, 9), Arc(0, 3, 1, 9)])
    assert [node.row for node in layout.nodes] == [0, 2, 4, 4, 4]
