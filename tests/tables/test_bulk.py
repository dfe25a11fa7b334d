"""Bulk prediction gives exactly the answers of a slow walk through the model, row by row."""

import math
import random
import tracemalloc
from array import array

import pytest
from hypothesis import given
from hypothesis import strategies as st

import minitrees as mt
from minitrees.core.planes import Planes
from minitrees.tree import bulk, ensemble
from minitrees.tree.decision import Decision
from minitrees.tree.links import EXP, IDENTITY, MEAN, SHARES, SOFTMAX
from minitrees.tree.predicates import InSet, Interval
from minitrees.tree.rules import RuleList
from minitrees.tree.tree import Tree

NUMBERS = [-1e300, -2.5, -5e-324, -0.0, 0.0, 0.1, math.nextafter(0.1, 1), 1.0, 3.0]
STATS = mt.TreeRegressor().fit([[0]], [0]).ensemble_.members[0].stats[0]


def some_test(rng):
    if rng.random() < 0.3:
        return InSet("c", tuple(rng.sample("abcd", 2)), rng.random() < 0.5, rng.randrange(3))
    return Interval(rng.choice("xy"), high=rng.choice(NUMBERS), missing=rng.randrange(3))


def some_member(rng):
    if rng.random() < 0.3:
        rules = [tuple(some_test(rng) for _ in range(rng.randint(1, 3))) for _ in range(4)]
        return RuleList([*rules, ()], [STATS] * 5)
    tree, stack = Tree(), [(-1, None, 0)]
    while stack:
        parent, test, depth = stack.pop()
        node = tree.add(parent, test, STATS)
        if depth < 4 and rng.random() < 0.8:
            test = some_test(rng)
            stack += [(node, test.opposites()[-1], depth + 1), (node, test, depth + 1)]
    return tree


def walked(model, case):
    totals, leaves = list(model.base), []
    for member in model.members:
        leaves.append(next(n for n in member.leaves if all(p.holds(case) for p in member.path(n))))
        totals = [total + x for total, x in zip(totals, member.values[leaves[-1]])]
    return leaves, model.link.apply(totals, len(model.members))


@given(
    seed=st.integers(0, 10**6),
    width=st.sampled_from([1, 2, 3, 5, 17]),
    amounts=st.sampled_from([(1.0, 2.0), (0.1, 0.2, 0.3), (1.0, 1 + 2**-52, 1e-9), (1e-20, 3e-20)]),
    size=st.sampled_from([1, 33, 64, 90]),
)
def test_any_additive_model_answers_as_a_walk_does(seed, width, amounts, size):
    rng = random.Random(seed)
    cells = {"x": [None, *NUMBERS], "y": NUMBERS, "c": [None, *"abcde"]}
    table = mt.Table({name: [*rng.choices(own, k=size), own[1]] for name, own in cells.items()})
    table = table.take(range(size))
    link = rng.choice([MEAN, IDENTITY, EXP] if width == 1 else [MEAN, SHARES, SOFTMAX])
    if link != SHARES:
        amounts = (*amounts, 0.0, -amounts[0])
    members = [some_member(rng) for _ in range(rng.randint(1, 7))]
    for member in members:
        member.values = [tuple(rng.choices(amounts, k=width)) for _ in member.stats]
    base = rng.choice([None, rng.choices(amounts, k=width)])
    classes = list(range(width)) if width > 1 else None
    model = ensemble.TreeEnsemble(table.schema, classes, members, link, base)
    model.decision = Decision(0, rng.choice([None, None, 0.3]))
    leaves, scores = zip(*(walked(model, table.row(row)) for row in range(size)))
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(ensemble, "_FEW_ROWS", 0)
        patch.setattr(bulk, "_MOST_ROWS", 70)
        patch.setattr(bulk.Bulk, "pays", lambda self, n_rows: True)
        assert list(map(list, zip(*model.routes(table)))) == list(leaves)
        assert model.scores(table) == list(scores)
        assert model.predict(table) == list(map(model.decide, scores))


@given(st.lists(st.floats()), st.lists(st.floats(allow_nan=False)))
def test_thresholds_that_share_work_give_their_own_answers(values, thresholds):
    planes = Planes(array("d", values), in_order=True)
    for limit in [*sorted(thresholds + [v for v in values if v == v]), *thresholds]:
        assert planes.at_most(limit) == sum(1 << n for n, v in enumerate(values) if v <= limit)


@pytest.mark.parametrize("count", [255, 256, 300])
def test_sets_of_many_categories(count):
    cells = [None, *(f"c{n:03}" for n in range(count))]
    test = InSet("c", (cells[1], cells[-1]), negated=True)
    assert test.mask(mt.Table({"c": cells})) == (1 << count) - 4


def test_a_tree_thousands_of_levels_deep():
    tree = Tree()
    node = tree.add(-1, None, STATS)
    for level in range(3000):
        tree.add(node, Interval("x", high=float(level)), STATS)
        node = tree.add(node, Interval("x", low=float(level)), STATS)
    table = mt.Table({"x": range(3001)})
    ((leaves,),) = bulk.Bulk(ensemble.TreeEnsemble(table.schema, None, [tree])).routes(table)
    assert list(leaves) == tree.leaves


def test_a_forest_needs_little_memory_besides_its_answers():
    rng = random.Random(0)
    table = mt.Table({name: [rng.random() for _ in range(100_000)] for name in "xy"})
    labels = [x > 0.5 for x in table.column("x").values[:300]]
    forest = mt.ForestClassifier(n_estimators=40).fit(table.take(range(300)), labels)
    tracemalloc.start()
    predictions = forest.predict(table)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 100 * len(table)
    assert predictions[::997] == [forest.predict_one(table.row(n)) for n in range(0, 100_000, 997)]
