"""A committee as JSON values, and back. docs/model-files.md describes the form.

A tree is its nodes in preorder, each with its depth, so no file can describe a cycle. Tests and
summaries stand where they are used or, in an ensemble, once each in a list that members share.
"""

from __future__ import annotations

import math
import sys
from collections.abc import Callable, Sequence
from typing import Any

from ..core.text import short_repr
from ..data.schema import Schema
from ..tree import bagging
from ..tree.ensemble import TreeEnsemble
from ..tree.links import SHARES
from ..tree.member import Member
from ..tree.regularized import RegularizedTree
from ..tree.rules import RuleList
from ..tree.target import NodeStats
from ..tree.tree import Tree
from .saved import LARGEST, count, damaged, number, record, typed
from .saved_predicates import PredicateReader, is_partition, predicate_state

Writer = Callable[[Any], Any]


class Numbering(dict[Any, int]):
    """Gives each new key the next number."""

    def __missing__(self, key: Any) -> int:
        self[key] = len(self)
        return len(self) - 1


def ensemble_state(ensemble: TreeEnsemble) -> dict[str, Any]:
    state: dict[str, Any] = {"voting": "confidence" if ensemble.link == SHARES else "mean"}
    if isinstance(ensemble, RegularizedTree):
        state["blend"] = {
            "regularization": ensemble.regularization,
            "max_height": ensemble.max_height,
        }
    if len(ensemble.members) == 1:
        state["members"] = [_member_state(ensemble.members[0], predicate_state, _summary_state)]
        return state
    tests, summaries = Numbering(), Numbering()
    members = [
        _member_state(member, tests.__getitem__, summaries.__getitem__)
        for member in ensemble.members
    ]
    state["tests"] = list(map(predicate_state, tests))
    state["summaries"] = list(map(_summary_state, summaries))
    return {**state, "members": members}


def _member_state(member: Member, test: Writer, summary: Writer) -> dict[str, Any]:
    summaries = map(summary, member.stats)
    if not isinstance(member, Tree):
        premises = (list(map(test, member.path(rule))) for rule in member.leaves)
        return {"rules": [{"if": tests, "then": then} for tests, then in zip(premises, summaries)]}
    tests = [None, *map(test, member.predicates[1:])]
    state: dict[str, Any] = {"nodes": list(map(list, zip(member.depths, tests, summaries)))}
    if losses := [[node, loss] for node, loss in member.losses.items() if math.isfinite(loss)]:
        state["losses"] = losses
    return state


def _summary_state(summary: NodeStats) -> dict[str, Any]:
    state = {"cases": summary.size, "value": list(summary.value)}
    if summary.weight != summary.size:
        state["weight"] = summary.weight
    if summary.impurity > 0:
        state["impurity"] = summary.impurity
    return state


def load_ensemble(
    state: dict[str, Any], schema: Schema, classes: list[Any] | None, plugins: Sequence[Any]
) -> TreeEnsemble:
    """The ensemble that `ensemble_state` described, if it is sound in every part."""
    tests = _Pool("test", state.get("tests", []), PredicateReader(schema, plugins))
    summaries = _Pool("summary", state.get("summaries", []), lambda s: _summary(s, classes))
    splits: set[tuple[int, ...]] = set()
    members = [
        _rules(saved, tests, summaries)
        if "rules" in typed("a member", saved, dict) and classes
        else _tree(saved, tests, summaries, splits)
        for saved in typed("members", state.get("members"), list)
    ]
    if len(set(map(type, members))) != 1:
        raise damaged("its members must be either trees or lists of rules")
    for split in splits:
        if not is_partition(tests.at(split)):
            branches = short_repr("; ".join(map(str, tests.at(split))))
            raise damaged(f"exactly one of a node's branches must hold, unlike {branches}")
    voting = state.get("voting")
    if voting != "mean" and not (voting == "confidence" and classes):
        raise damaged(f"the voting cannot be {short_repr(voting)}")
    if voting == "confidence" and "blend" not in state:
        return TreeEnsemble(schema, classes, list(map(bagging.voting, members)), SHARES)
    if "blend" in state:
        if classes or schema.series or len(members) > 1 or any(len(s) != 2 for s in splits):
            raise damaged("only one binary regression tree on a table can be blended")
        blend = record("the blend", state["blend"], ["regularization", "max_height"])
        regularization = number("regularization", blend["regularization"], 0, 1)
        tree: Any = members[0]
        return RegularizedTree(
            schema, tree, regularization, count("max_height", blend["max_height"])
        )
    return TreeEnsemble(schema, classes, members)


class _Pool:
    """The tests or the summaries of a file: the shared ones, then those written in place."""

    def __init__(self, name: str, shared: Any, read: Callable[[Any], Any]) -> None:
        self.name, self.read = name, read
        self.items = list(map(read, typed(f"the {name} list", shared, list)))
        self.shared = len(self.items)

    def positions(self, entries: Sequence[Any]) -> Sequence[int]:
        if set(map(type, entries)) == {int} and min(entries) >= 0 and max(entries) < self.shared:
            return entries  # a forest's nodes are checked in bulk
        return list(map(self._position, entries))

    def at(self, positions: Sequence[int]) -> list[Any]:
        return list(map(self.items.__getitem__, positions))

    def _position(self, entry: Any) -> int:
        if type(entry) is not int:
            self.items.append(self.read(entry))
            return len(self.items) - 1
        if not 0 <= entry < self.shared:
            raise damaged(f"there is no {self.name} number {short_repr(entry)}")
        return entry


def _tree(state: Any, tests: _Pool, summaries: _Pool, splits: set[tuple[int, ...]]) -> Tree:
    """Read a tree, and add the tests of each node's branches to `splits`."""
    nodes = typed("nodes", record("a tree", state, ["nodes"], ["losses"])["nodes"], list)
    if set(map(type, nodes)) != {list} or set(map(len, nodes)) != {3}:
        raise damaged("a tree needs nodes, each a list of its depth, its test and its summary")
    depths, its_tests, its_summaries = zip(*nodes)
    if set(map(type, depths)) != {int} or depths[0] != 0 or its_tests[0] is not None:
        raise damaged("depths must be whole numbers, and the root must have depth 0 and no test")
    positions = tests.positions(its_tests[1:])
    tree = Tree()
    tree.parents = _parents(depths)
    tree.predicates = [None, *tests.at(positions)]
    tree.stats = summaries.at(summaries.positions(its_summaries))
    branches: dict[int, list[int]] = {parent: [] for parent in tree.parents[1:]}
    for parent, position in zip(tree.parents[1:], positions):
        branches[parent].append(position)
    splits.update(map(tuple, branches.values()))
    if not (tree.stats[0].size and tree.stats[0].weight):
        raise damaged("a tree has no cases")
    for node, loss in typed("losses", state.get("losses", []), list):
        largest = sys.float_info.max
        tree.losses[count("a node", node, len(tree) - 1)] = number("loss", loss, -largest, largest)
    return tree


def _parents(depths: Sequence[int]) -> list[int]:
    """In preorder, a node's parent is the latest node one level up."""
    parents, latest, previous = [-1], [0] * len(depths), 0
    for node, depth in enumerate(depths[1:], 1):
        if not 0 < depth <= previous + 1:
            raise damaged(f"node {node + 1} cannot have depth {short_repr(depth)}")
        parents.append(latest[depth - 1])
        latest[depth], previous = node, depth
    return parents


def _rules(state: Any, tests: _Pool, summaries: _Pool) -> RuleList:
    saved = typed("rules", record("a list of rules", state, ["rules"])["rules"], list)
    rules = [record("a rule", rule, ["if", "then"]) for rule in saved]
    premises = [tuple(tests.at(tests.positions(typed("if", rule["if"], list)))) for rule in rules]
    if not premises or premises[-1] or not all(premises[:-1]):
        raise damaged("the last rule, and no other, must be free of premises")
    return RuleList(premises, summaries.at(summaries.positions([rule["then"] for rule in rules])))


def _summary(state: Any, classes: list[Any] | None) -> NodeStats:
    record("a summary", state, ("cases", "value"), ("weight", "impurity"))
    size, saved = count("cases", state["cases"]), typed("a value", state["value"], list)
    if len(saved) != len(classes or [None]):
        raise damaged(f"{short_repr(saved)} must hold one share for each class, or one mean")
    if classes is None:
        value: tuple[float, ...] = (number("a mean", saved[0]),)
    else:
        value = tuple([number("a share", share, 0, 1 + 1e-9) for share in saved])
        if abs(math.fsum(value) - 1) > 1e-6:
            raise damaged(f"the shares {short_repr(saved)} do not add up to 1")
    weight = number("a weight", state.get("weight", size), 0)
    return NodeStats(
        size, weight, value, number("impurity", state.get("impurity", 0), 0, LARGEST**2)
    )
