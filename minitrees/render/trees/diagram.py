"""What a picture of a tree or a list of rules says, whether it ends up as SVG, DOT or Mermaid."""

from __future__ import annotations

from heapq import heappop, heappush, nlargest
from typing import NamedTuple

from ...core.text import counted, printable
from ...tree.ensemble import TreeEnsemble
from ...tree.member import Member
from ...tree.predicates import conjunction
from ...tree.target import NodeStats
from ...tree.text import agreement, branches, cases, leaf_counts, member_name, prediction
from ...tree.tree import Tree
from .. import svg

# A tree is drawn whole up to these sizes. A larger one shows its busiest nodes near the root.
_WHOLE_LEAVES, _WHOLE_DEPTH = 24, 10
_FOLDED_ENDS, _FOLDED_DEPTH = 16, 4
_MOST_BRANCHES = 12
_MOST_RULES = 25


class Box(NamedTuple):
    """`kind` is "question", "answer" or "folded". Parents come before their children."""

    parent: int  # a position among the boxes; -1 for the first
    edge: str  # the words on the line from the parent
    kind: str
    heading: str  # a line break parts the conditions of a rule
    facts: tuple[str, ...] = ()
    number: int = 0  # of the node or rule, from 1; 0 for none
    shares: tuple[float, ...] = ()  # of each class
    colour: str = svg.LINE


class Diagram(NamedTuple):
    boxes: list[Box]
    notes: list[str]  # what is shown, and what is folded
    classes: list[str]
    listed: bool  # whether it is a list of rules


def diagram_of(ensemble: TreeEnsemble, number: int = 0, max_depth: int | None = None) -> Diagram:
    """One member's diagram. `max_depth` counts levels of a tree, or rules of a list."""
    member, model = ensemble.members[number], ensemble.alone(number)
    if isinstance(member, Tree):
        boxes, notes = _tree_boxes(model, member, max_depth)
    else:
        boxes, notes = _rule_boxes(model, member, _MOST_RULES if max_depth is None else max_depth)
    if len(ensemble.members) > 1:
        notes.insert(0, f"{member_name(ensemble, number)}.")
    classes = list(map(printable, ensemble.classes or ()))
    return Diagram(boxes, notes, classes, not isinstance(member, Tree))


def opened(tree: Tree, max_depth: int | None) -> dict[int, list[int]]:
    """The nodes that are not folded, with those of their children that are shown."""
    if max_depth is None and (tree.n_leaves > _WHOLE_LEAVES or max(tree.depths) > _WHOLE_DEPTH):
        return _busiest(tree)
    nodes = (n for n, depth in enumerate(tree.depths) if max_depth is None or depth < max_depth)
    return {node: branches(tree, node) for node in nodes if tree.children[node]}


def _busiest(tree: Tree) -> dict[int, list[int]]:
    """Open the node with the most cases, again and again, while there is room."""
    shown: dict[int, list[int]] = {}
    ends, waiting = 1, [(0, 0)]
    while waiting:
        _, node = heappop(waiting)
        children = nlargest(_MOST_BRANCHES, branches(tree, node), lambda c: tree.stats[c].size)
        has_room = tree.depths[node] < _FOLDED_DEPTH and ends - 1 + len(children) <= _FOLDED_ENDS
        if children and has_room:
            shown[node] = sorted(children)
            ends += len(children) - 1
            for child in children:
                heappush(waiting, (-tree.stats[child].size, child))
    return shown


def _tree_boxes(
    model: TreeEnsemble, tree: Tree, max_depth: int | None
) -> tuple[list[Box], list[str]]:
    shown, leaves = opened(tree, max_depth), leaf_counts(tree)
    values = [summary.value[0] for summary in tree.stats]
    span = min(values), max(values)
    queue, hidden = [(0, -1, "")], 0
    boxes: list[Box] = []
    more: list[Box] = []
    for node, parent, edge in queue:
        box = _answer(model, tree.stats[node], span)
        box = box._replace(parent=parent, edge=edge, number=node + 1)
        if node in shown:
            question, edges = _question(tree, node, shown[node])
            facts: tuple[str, ...] = (_mixture(model, tree.stats[node]),)
            if model.schema.series:
                facts = (str(tree.predicates[node + 1]), *facts)
            box = box._replace(kind="question", heading=question, facts=facts)
            queue += [(child, len(boxes), edge) for child, edge in zip(shown[node], edges)]
            if left_out := len(branches(tree, node)) - len(edges):
                hidden += leaves[node] - sum(leaves[child] for child in shown[node])
                heading = counted(left_out, "more branch", "more branches")
                more.append(Box(len(boxes), "others", "folded", heading))
        elif tree.children[node]:
            hidden += leaves[node]
            heading = f"{counted(leaves[node], 'leaf', 'leaves')} folded"
            facts = (_mixture(model, tree.stats[node]),)
            box = box._replace(kind="folded", heading=heading, facts=facts)
        boxes.append(box)
    note = (
        f"{hidden:,} of the {leaves[0]:,} leaves are folded into the dashed boxes. "
        f"The whole tree is {counted(max(tree.depths), 'level')} deep."
    )
    return boxes + more, [note] if hidden else []


def _question(tree: Tree, node: int, shown: list[int]) -> tuple[str, list[str]]:
    """What a node asks, and the answer that leads to each of these children."""
    first = tree.children[node][0]
    if len(tree.children[node]) == 2:
        edges = ["yes" if child == first else "no" for child in shown]
        return f"{tree.predicates[first].english()}?", edges
    name = printable(tree.predicates[first].features[0])
    edges = [
        tree.predicates[child].english().removeprefix(f"{name} is ")
        if tree.stats[child].size
        else "anything else"
        for child in shown
    ]
    return f"{name}?", edges


def _rule_boxes(model: TreeEnsemble, rules: Member, most: int) -> tuple[list[Box], list[str]]:
    """Each rule is a question: yes leads to its answer, and no to the next rule."""
    *tested, default = rules.leaves
    boxes: list[Box] = []
    previous = -1
    for rule in tested[:most]:
        premises = model.rule(rules, rule).premises
        facts = (conjunction(premises),) if model.schema.series else ()
        question = "\nand ".join(premise.english() for premise in premises) + "?"
        boxes.append(Box(previous, "no", "question", question, facts, rule + 1))
        previous = len(boxes) - 1
        boxes.append(_answer(model, rules.stats[rule])._replace(parent=previous, edge="yes"))
    notes = ["The first rule that fits a case decides."]
    if left_out := len(tested[most:]):
        boxes.append(Box(previous, "no", "folded", counted(left_out, "more rule")))
        previous = len(boxes) - 1
        notes.append(f"{left_out:,} of the {len(tested) + 1:,} rules are folded.")
    last = _answer(model, rules.stats[default])
    return [*boxes, last._replace(parent=previous, edge="otherwise", number=default + 1)], notes


def _answer(model: TreeEnsemble, summary: NodeStats, span: tuple[float, float] = (0, 0)) -> Box:
    """A leaf, in its class's colour or in a shade for its place in the `span` of all values."""
    facts = cases(model, summary.size)
    if summary.size:
        facts += f", {agreement(model, summary)}"
    box = Box(-1, "", "answer", prediction(model, summary), (facts,))
    if model.classes is not None:
        return box._replace(shares=summary.value, colour=svg.colour(summary.winner))
    height = (summary.value[0] - span[0]) / (span[1] - span[0] or 1)
    return box._replace(colour=svg.tint(svg.colour(0), 0.15 + 0.85 * height))


def _mixture(model: TreeEnsemble, summary: NodeStats) -> str:
    size, answer = cases(model, summary.size), svg.shortened(prediction(model, summary), 130)
    if model.classes is None:
        return f"{size}, mean {answer}"
    noun = "" if answer[:1].isalpha() else "class "  # "50% 0" would be a riddle
    return f"{size}, {agreement(model, summary)} {noun}{answer}"


def fill_of(box: Box) -> str:
    if box.kind != "answer":
        return svg.PAPER if box.kind == "question" else "#f5f7fa"
    return svg.tint(box.colour, 0.2 if box.shares else 0.4)


def stroke_of(box: Box) -> str:
    """Pale colours make no outline."""
    strong = box.kind == "answer" and box.shares and box.colour in svg.PALETTE[:6]
    return box.colour if strong else svg.LINE
