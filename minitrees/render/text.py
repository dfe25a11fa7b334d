"""Trees, rules and ensembles as plain ASCII text."""

from __future__ import annotations

import math

from ..core.text import counted, printable, rounded
from ..tree.committee import Committee
from ..tree.target import Summary
from ..tree.tree import Tree

_DEEPEST_INDENT = 40  # beyond this, a line shows its depth instead


def describe(committee: Committee) -> str:
    """One tree or list of rules in full, or an ensemble in brief."""
    first = committee.members[0]
    if len(committee.members) > 1:
        return _ensemble(committee)
    return tree_text(committee, first) if isinstance(first, Tree) else str(committee.rules())


def tree_text(committee: Committee, tree: Tree) -> str:
    """A line per node: its number, the test that leads to it, and its training cases."""
    lines = []
    for node, summary in enumerate(tree.summaries):
        depth = tree.depths[node]
        indent = "|  " * (depth - 1) if depth <= _DEEPEST_INDENT else f"(depth {depth}) "
        test = tree.predicates[node] if node else "all"
        facts = _facts(committee, summary, leaf=not tree.children[node])
        if node in tree.losses:
            facts += f", loss {rounded(tree.losses[node])}"
        outcome = "" if tree.children[node] else f" => {_outcome(committee, summary)}"
        if summary.size or summary.value != tree.summaries[tree.parents[node]].value:
            lines.append(f"{indent}[{node + 1}] {test}{outcome}  ({facts})")
    return "\n".join(lines)


def _outcome(committee: Committee, summary: Summary) -> str:
    decision = committee.decide(summary.value)
    return rounded(decision) if committee.classes is None else printable(decision)


def _facts(committee: Committee, summary: Summary, leaf: bool) -> str:
    cases = counted(summary.size, "case")
    if not leaf or not summary.size:
        return cases
    if committee.classes is None:
        return f"{cases}, sd {rounded(math.sqrt(summary.impurity), 3)}"
    return f"{cases}, {math.floor(max(summary.value) * 100 + 1e-9)}%"


def _ensemble(committee: Committee) -> str:
    from ..explain.importances import importances

    members = committee.members
    size = sum(member.n_leaves for member in members)
    if isinstance(members[0], Tree):
        what = f"{counted(len(members), 'tree')} with {counted(size, 'leaf', 'leaves')}"
    else:
        what = f"{counted(len(members), 'rule set')} with {counted(size, 'rule')}"
    return f"{what}. Importance of the features:\n{importances(committee).chart(limit=15)}"
