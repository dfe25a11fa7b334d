"""Counting the paths along each edge of a predicate graph.

No case is traced through a tree. It is enough to know how many cases reach each leaf, because the
paths through a branch are the sum of those through the branches below it.

>>> ends = [End(branch=1, outcome=0, paths=2), End(branch=2, outcome=1, paths=3)]
>>> root, left, right = Branches([-1, 0, 0], [None, "x <= 2.5", "x > 2.5"], ends).tallies()
>>> paths_in(root), paths_by_outcome(root, 2), paths_by_outcome(right, 2)
(5, (2, 3), (0, 3))
"""

from __future__ import annotations

import struct
from collections import Counter, defaultdict
from collections.abc import Sequence
from typing import Any, NamedTuple

from ..tree.member import Member
from ..tree.rules import RuleList
from ..tree.tree import Tree
from .nodes import OTHERWISE, NodeNumbers

# A tally counts paths: first all of them, and then those that end in each outcome. For speed the
# counts are 64-bit lanes of one integer, so that a single addition updates them all.
_LANE = 64
_FULL_LANE = (1 << _LANE) - 1


class End(NamedTuple):
    """Where some paths end."""

    branch: int
    outcome: int
    paths: int


class Branches(NamedTuple):
    """A member's paths as a tree, parents first. Branch 0 is the root, and has no predicate."""

    parents: Sequence[int]
    predicates: Sequence[Any]
    ends: list[End]

    def tallies(self) -> list[int]:
        """The paths through each branch."""
        tallies = [0] * len(self.parents)
        for branch, outcome, paths in self.ends:
            tallies[branch] += _tally(outcome, paths)
        parents = self.parents
        for branch in range(len(parents) - 1, 0, -1):
            tallies[parents[branch]] += tallies[branch]
        return tallies


def premises(member: Member, leaf: int) -> Sequence[Any]:
    """The predicates on the way to a leaf or rule."""
    return member.path(leaf) or ([OTHERWISE] if leaf else [])


class AsBranches(NamedTuple):
    """Turns a member into `Branches`. These `ends` name its leaves or rules."""

    ends: list[End]

    def tree(self, tree: Tree) -> Branches:
        return Branches(tree.parents, tree.predicates, self.ends)

    def rule_list(self, rules: RuleList) -> Branches:
        """Each rule becomes a chain of its premises."""
        parents, predicates, ends = [-1], [None], []
        for end in self.ends:
            last = 0
            for premise in premises(rules, end.branch):
                parents.append(last)
                predicates.append(premise)
                last = len(parents) - 1
            ends.append(end._replace(branch=last))
        return Branches(parents, predicates, ends)


def without_rare_paths(
    members: list[Branches], number: NodeNumbers, share: float
) -> list[Branches]:
    """Drop the paths that are rarer than this share. Paths that read alike count as one."""
    prefixes: dict[tuple[int, int], int] = {}  # (a shorter prefix, one more node) -> a number
    counts: Counter[tuple[int, int]] = Counter()
    names = []
    for parents, predicates, ends in members:
        prefix = [-1]
        for parent, predicate in zip(parents[1:], predicates[1:]):
            prefix.append(prefixes.setdefault((prefix[parent], number[predicate]), len(prefixes)))
        names.append([(prefix[end.branch], end.outcome) for end in ends])
        for name, end in zip(names[-1], ends):
            counts[name] += end.paths
    total = sum(counts.values())
    common = {name for name, count in counts.items() if count / total >= share}
    return [
        member._replace(ends=[end for end, name in zip(member.ends, its_names) if name in common])
        for member, its_names in zip(members, names)
    ]


def count_paths(
    members: list[Branches], number: NodeNumbers
) -> tuple[dict[tuple[int, int], int], dict[int, int]]:
    """The paths along each edge, and the tally of each node, by node number."""
    edges: defaultdict[tuple[int, int], int] = defaultdict(int)
    tallies: defaultdict[int, int] = defaultdict(int)
    for member in members:
        through = member.tallies()
        nodes = [-1] * len(through)
        branches = zip(member.parents, member.predicates, through)
        for branch, (parent, predicate, tally) in enumerate(branches):
            if branch and tally:
                nodes[branch] = node = number[predicate]
                tallies[node] += tally
                if parent:
                    edges[nodes[parent], node] += tally & _FULL_LANE
        for branch, outcome, paths in member.ends:
            tallies[outcome] += _tally(outcome, paths)
            if branch:
                edges[nodes[branch], outcome] += paths
    return edges, tallies


def _tally(outcome: int, paths: int) -> int:
    return paths | paths << _LANE * (outcome + 1)


def paths_in(tally: int, outcome: int = -1) -> int:
    """How many of a tally's paths end in this outcome or, by default, in any."""
    return tally >> _LANE * (outcome + 1) & _FULL_LANE


def paths_by_outcome(tally: int, n_outcomes: int) -> tuple[int, ...]:
    """How many of a tally's paths end in each outcome."""
    return struct.unpack(f"<{n_outcomes}Q", (tally >> _LANE).to_bytes(8 * n_outcomes, "little"))
