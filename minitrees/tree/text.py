"""Trees, rules and ensembles as plain ASCII text."""

from __future__ import annotations

import math
from collections.abc import Iterator
from typing import TYPE_CHECKING, NamedTuple

from ..core.text import counted, percent, printable, rounded
from .rules import RuleList
from .target import NodeStats
from .tree import Tree

if TYPE_CHECKING:
    from .ensemble import TreeEnsemble

_DEEPEST_INDENT = 30  # beyond this, a line shows its depth instead


def describe(ensemble: TreeEnsemble, max_depth: float = math.inf) -> str:
    """One tree or list of rules in full, or an ensemble in brief."""
    if len(ensemble.members) > 1:
        chart = ensemble.importances().chart(limit=15)
        return f"{size_of(ensemble)}. Importance of the features:\n{chart}"
    return ensemble.members[0].accept(_Printer(ensemble, max_depth))


class _Printer(NamedTuple):
    ensemble: TreeEnsemble
    max_depth: float

    def tree(self, tree: Tree) -> str:
        return "\n".join(_tree_lines(self.ensemble, tree, self.max_depth))

    def rule_list(self, rules: RuleList) -> str:
        return rules_text(self.ensemble)


def rules_text(ensemble: TreeEnsemble) -> str:
    """A numbered rule to a line, with a formula's English under it, member by member."""
    lines = []
    for number in range(len(ensemble.members)):
        if len(ensemble.members) > 1:
            lines += ["", member_name(ensemble, number)]
        rules = ensemble.alone(number).rules()
        margin = " " * len(f"{len(rules)}. ")
        for rule, line in zip(rules, str(rules).split("\n")):
            lines.append(line)
            for index, premise in enumerate(rule.premises if ensemble.schema.series else ()):
                lines.append(f"{margin}{'and' if index else 'that is, if'} {premise.english()}")
    return "\n".join(lines).lstrip("\n")


def _tree_lines(ensemble: TreeEnsemble, tree: Tree, max_depth: float) -> Iterator[str]:
    """A line per node: its number, the test that leads to it, and its training cases."""
    leaves = leaf_counts(tree)
    stack = [(0, "", "")]  # a node, what its line starts with, and what those under it start with
    while stack:
        node, start, under = stack.pop()
        stats, depth, children = tree.stats[node], tree.depths[node], branches(tree, node)
        facts = [cases(ensemble, stats.size)]
        answer = ""
        if not children or depth >= max_depth:
            answer = f" => {prediction(ensemble, stats)}"
            if stats.size:
                facts.append(agreement(ensemble, stats))
        if node in tree.losses:
            facts.append(f"loss {rounded(tree.losses[node])}")
        if children and depth >= max_depth:
            facts.append(f"{counted(leaves[node], 'leaf', 'leaves')} folded")
            children = []
        if depth > _DEEPEST_INDENT:
            start, under = f"(depth {depth}) ", ""
        test = tree.predicates[node] if node else "all"
        yield f"{start}[{node + 1}] {test}{answer}  ({', '.join(facts)})"
        is_first_child = node and tree.parents[node] == node - 1
        if ensemble.schema.series and is_first_child:
            margin = ("|" if children else "").ljust(len(f"[{node + 1}] "))
            yield f"{under}{margin}that is, {tree.predicates[node].english()}"
        for child in reversed(children):
            twig, stem = ("`-- ", "    ") if child == children[-1] else ("|-- ", "|   ")
            stack.append((child, under + twig, under + stem))


def branches(tree: Tree, node: int) -> list[int]:
    """A node's children, less one that no case reached and that only repeats the node's answer."""
    value, stats = tree.stats[node].value, tree.stats
    return [c for c in tree.children[node] if stats[c].size or stats[c].value != value]


def leaf_counts(tree: Tree) -> list[int]:
    """How many leaves with training cases lie at or below each node."""
    counts = [int(not below and s.size > 0) for below, s in zip(tree.children, tree.stats)]
    for node in range(len(tree) - 1, 0, -1):
        counts[tree.parents[node]] += counts[node]
    return counts


def member_name(ensemble: TreeEnsemble, number: int) -> str:
    noun = ensemble.members[number].noun.capitalize()
    return f"{noun} {number + 1} of {len(ensemble.members):,}"


def size_of(ensemble: TreeEnsemble) -> str:
    """`100 trees with 2,140 leaves`."""
    members, first = ensemble.members, ensemble.members[0]
    size = counted(sum(member.n_leaves for member in members), first.leaf_noun, first.leaves_noun)
    return f"{counted(len(members), first.noun)} with {size}"


def cases(ensemble: TreeEnsemble, count: int) -> str:
    return f"{count:,} series" if ensemble.schema.series else counted(count, "case")


def prediction(ensemble: TreeEnsemble, stats: NodeStats) -> str:
    decision = ensemble.decide(stats.value)
    return rounded(decision) if ensemble.classes is None else printable(decision)


def agreement(ensemble: TreeEnsemble, stats: NodeStats) -> str:
    """The largest class's share, or the standard deviation of the numbers."""
    if ensemble.classes is None:
        return f"sd {rounded(math.sqrt(stats.impurity), 3)}"
    return percent(max(stats.value))
