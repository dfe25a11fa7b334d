"""Trees, rules and ensembles as plain ASCII text."""

from __future__ import annotations

import math
from collections.abc import Iterator, Sequence
from functools import cached_property
from typing import TYPE_CHECKING, NamedTuple

from ..core.text import counted, exact, percent, printable, rounded
from .links import MEAN
from .member import Member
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
        text = f"{size_of(ensemble)}. Importance of the features:\n{chart}"
    else:
        text = ensemble.members[0].accept(_Printer(ensemble, max_depth))
    return "\n".join([text, *ensemble.wording.legend()])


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
            if ensemble.schema.series:
                for index, premise in enumerate(rule.premises):
                    lines.append(f"{margin}{'and' if index else 'that is, if'} {premise.english()}")
    return "\n".join(lines).lstrip("\n")


def _tree_lines(ensemble: TreeEnsemble, tree: Tree, max_depth: float) -> Iterator[str]:
    """A line per node: its number, the test that leads to it, and its training cases."""
    wording = ensemble.wording
    leaves = leaf_counts(tree) if max_depth < math.inf else []
    stack = [(0, 0, "", "")]  # a node, its depth, and how its line and those under it start
    while stack:
        node, depth, start, under = stack.pop()
        stats, children = tree.stats[node], branches(tree, node)
        is_leaf = not children or depth >= max_depth
        answer = f" => {wording.prediction(tree, node)}" if is_leaf else ""
        facts = [wording.support(tree, node) if is_leaf else wording.size(stats)]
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
            stack.append((child, depth + 1, under + twig, under + stem))


def branches(tree: Tree, node: int) -> list[int]:
    """A node's children, less one that no case reached and that only repeats the node's answer."""
    value, stats = tree.stats[node].value, tree.stats
    return [c for c in tree.children[node] if stats[c].weight or stats[c].value != value]


def leaf_counts(tree: Tree) -> list[int]:
    """How many leaves with training cases lie at or below each node."""
    counts = [int(not below and s.weight > 0) for below, s in zip(tree.children, tree.stats)]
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
    whole_series = ensemble.schema.series and not ensemble.schema.window
    return f"{count:,} series" if whole_series else counted(count, "case")


class Wording:
    """What is said of a node, in text and in pictures. Every count and share is the real one."""

    def __init__(self, ensemble: TreeEnsemble) -> None:
        self.ensemble, self.classes = ensemble, ensemble.classes or []
        self.positive, self.threshold = ensemble.decision
        if ensemble.link != MEAN:  # a leaf then holds a vote or points, not a probability
            self.positive = None

    def conclusion(self, member: Member, node: int) -> str:
        """`good  (bad: 3 of 20, risk 0.14)`."""
        return f"{self.prediction(member, node)}  ({self.support(member, node)})"

    def prediction(self, member: Member, node: int) -> str:
        is_constant = len(member.values) == 1 and not any(member.values[0])  # it is all in the base
        if self.ensemble.link.adds_points and not is_constant:
            return self._points(member.values[node])
        answer = self.ensemble.decide(self.ensemble.leaf_scores(member, node))
        return printable(answer) if self.classes else rounded(answer, self._digits)

    def _points(self, value: Sequence[float]) -> str:
        """What a leaf adds to a sum, such as `+0.4 for bad`. By itself it predicts nothing."""
        names = [f" for {printable(label)}" for label in self.classes] or [""]
        if len(value) == 2:  # only the positive class's lead matters
            at = int(self.ensemble.decision.positive != 0)
            value, names = [value[at] - value[1 - at]], [names[at]]
        return ", ".join(f"{v:+.6g}{name}" for v, name in zip(value, names) if v) or "no points"

    def size(self, stats: NodeStats) -> str:
        """The number of training cases or, where an imported model lacks that, their weight."""
        is_known = stats.size or not stats.weight
        return cases(self.ensemble, stats.size) if is_known else f"weight {rounded(stats.weight)}"

    def support(self, member: Member, node: int) -> str:
        """The training cases: how many are positive, or right, or how far their numbers spread."""
        stats = member.stats[node]
        size = self.size(stats)
        if not stats.value:
            return size
        if not self.classes:
            return f"{size}, sd {rounded(math.sqrt(stats.impurity), 3)}" if stats.size else size
        scores = self.ensemble.leaf_scores(member, node)
        label = self.ensemble.decision.choose(scores) if self.positive is None else self.positive
        weighted = _is_weighted(stats)
        if not stats.size:
            facts = [size]
        elif not stats.counts:
            facts = [size, f"{percent(stats.value[label])} by weight"]
        else:
            facts = [f"{stats.counts[label]:,} of {stats.size:,}"]
            if weighted or self.positive is None:
                facts.append(percent(stats.counts[label] / stats.size))
        if self.positive is None:
            return ", ".join(facts)
        facts.append(f"{'weighted ' * weighted}risk {self._risk(scores[label])}")
        return f"{printable(self.classes[label])}: {', '.join(facts)}"

    def legend(self) -> list[str]:
        """What a reader must be told besides the leaves: any smoothing, and any threshold."""
        lines, positive = [], self.ensemble.decision.positive
        name = "" if positive is None else printable(self.classes[positive])
        member, *others = self.ensemble.members
        if self.positive is not None and not others and _is_smoothed(member, self.positive):
            lines.append(f"Risk is the probability of {name}, smoothed where cases are few.")
        if self.threshold is not None:
            lines.append(f"It predicts {name} from a probability of {self.threshold:.6g}.")
        return lines

    def _risk(self, risk: float) -> str:
        """Two digits, or as many as show on which side of the threshold and of 1 it lies."""
        mark = 0.5 if self.threshold is None else self.threshold
        for digits in range(2, 17):
            short = float(f"{risk:.{digits}g}")
            if (short < mark, short > mark, short < 1) == (risk < mark, risk > mark, risk < 1):
                return exact(short)
        return exact(risk)

    @cached_property
    def _digits(self) -> int:
        """The significant digits that tell a tree's different leaves apart."""
        member = self.ensemble.members[0]
        values = {self.ensemble.leaf_scores(member, leaf)[0] for leaf in member.leaves}
        distinct = len({rounded(value, 13) for value in values})  # Further digits are rounding.
        return next(n for n in range(4, 14) if len({rounded(v, n) for v in values}) >= distinct)


def _is_smoothed(member: Member, label: int) -> bool:
    return any(
        abs(value[label] * stats.size - stats.counts[label]) > 1e-6 and not _is_weighted(stats)
        for value, stats in zip(member.values, member.stats)
        if stats.counts
    )


def _is_weighted(stats: NodeStats) -> bool:
    shares = zip(stats.value, stats.counts)
    return any(abs(share * stats.weight - count) > 1e-6 for share, count in shares)
