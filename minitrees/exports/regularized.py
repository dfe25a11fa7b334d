"""The regularized tree in each language. It is the one model that is not a sum of leaves.

With r = `regularization`, it predicts sum(r^j * p_j) / sum(r^j). Here p_0 is the value of the
row's own leaf, and p_j that of the leaf which it would reach by turning the other way j levels up.
"""

from __future__ import annotations

from collections.abc import Sequence

from ..core.errors import InputError
from ..tree.regularized import RegularizedTree
from . import to_c
from .dialects import double
from .shapes import Tables
from .to_python import PythonWriter, listing
from .to_sql import Cases, Choice, SqlWriter, text

_MOST_SQL_LEVELS = 200  # Each level needs its own copy of the tree.

_C_BLEND = """\
    /* The row's own leaf, mixed with those reached by turning the other way further up. */
    long starts[{depth} + 1], depth = 0, place = {root};
    double total = 0, weights = 0;
    volatile double weight = 1, product; /* so that no compiler fuses a product with a sum */
    while (place >= 0) {{
        const struct MT_OWN(node) *node = &MT_OWN(nodes)[place];
        int yes = MT_OWN(holds)(node->test, cells);
        starts[depth++] = yes ? node->no : node->yes;
        place = yes ? node->yes : node->no;
    }}
    starts[depth] = place;
    for (long height = 0; height <= depth && height <= {height}; height++) {{
        product = weight * leaves[MT_OWN(descend)(starts[depth - height], cells)];
        total += product;
        weights += weight;
        weight *= {decay!r};
    }}
    return total / weights;"""


class RegularizedPython(PythonWriter):
    ensemble: RegularizedTree

    def body(self) -> list[str]:
        return self.walk_tables()

    def combine(self, tables: Tables) -> list[str]:
        self.constants += listing("LEAVES", (repr(value) for (value,) in tables.leaves), 4)
        settings = f"{self.ensemble.regularization!r}, {self.ensemble.max_height!r}"
        return [f"    return blend(NODES, ROOTS[0], holds, LEAVES, {settings})"]


class RegularizedC(to_c.CWriter):
    ensemble: RegularizedTree

    def body(self) -> list[str]:
        return self.walk_tables()

    def combine(self, tables: Tables) -> list[str]:
        values = (to_c.number(value) for (value,) in tables.leaves)
        depth = max(self.ensemble.tree.depths)
        height = min(self.ensemble.max_height, depth)
        decay, root = self.ensemble.regularization, tables.roots[0]
        blend = _C_BLEND.format(depth=depth, height=height, decay=decay, root=root)
        return [to_c.array("double leaves[]", values, 4, "    "), blend]


class RegularizedSql(SqlWriter):
    ensemble: RegularizedTree

    def score(self, at: int) -> str:
        """The column `o3` is the value that a row reaches by turning the other way at depth 3."""
        tree = self.ensemble.tree
        deepest = max(tree.depths)
        if deepest > _MOST_SQL_LEVELS:
            raise InputError(
                f"SQL can hold a regularized tree of at most {_MOST_SQL_LEVELS} levels"
            )
        weights, sums = [1.0], [1.0]
        for _ in range(min(self.ensemble.max_height, deepest)):
            weights.append(weights[-1] * self.ensemble.regularization)
            sums.append(sums[-1] + weights[-1])

        cases = Cases(self.terms, lambda leaf: self.number(tree.values[leaf][0]))
        subtrees = cases.subtrees(tree)
        depth = Cases(self.terms, lambda leaf: str(tree.depths[leaf])).tree(tree)
        columns = [f"{double(text(subtrees[0]))} AS own", f"{text(depth)} AS levels"]
        terms = ["own"]
        for level in reversed(range(deepest)):
            columns.append(f"{double(text(self._turned(cases, subtrees, level)))} AS o{level}")
            weight = self._look_up(f"levels - {level}", weights[1 : deepest - level + 1], 1, 0.0)
            terms.append(f"o{level} * {weight}")
        total, divisor = "\n+ ".join(terms), self._look_up("levels", sums, 0, sums[-1])
        return self.using(f"({total})\n/ {divisor}", columns)

    def _turned(self, cases: Cases, subtrees: list[Choice], level: int) -> Choice:
        """The tree with the branches of its nodes at one level swapped, and 0 above that."""
        tree = self.ensemble.tree
        choices: dict[int, Choice] = {}
        for node in reversed([n for n, depth in enumerate(tree.depths) if depth <= level]):
            children = tree.children[node]
            if tree.depths[node] == level:
                below = [subtrees[child] for child in reversed(children)]
            else:
                below = [choices[child] for child in children]
            choices[node] = cases.split(tree, node, below) if children else Choice("0")
        return choices[0]

    def _look_up(self, key: str, values: Sequence[float], first: int, otherwise: float) -> str:
        """The value whose number, counting from `first`, is the key."""
        cases = " ".join(f"WHEN {at} THEN {self.number(v)}" for at, v in enumerate(values, first))
        rest = self.number(otherwise)
        return f"CASE {key} {cases} ELSE {rest} END" if cases else rest
