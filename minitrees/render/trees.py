"""What the diagram of a tree or of a list of rules says, and what it folds away."""

from __future__ import annotations

from collections.abc import Callable
from heapq import heappop, heappush, nlargest

from ..core.text import counted, printable
from ..tree.ensemble import TreeEnsemble
from ..tree.member import Member
from ..tree.predicates import conjunction
from ..tree.rules import RuleList
from ..tree.text import branches, cases, leaf_counts, member_name
from ..tree.tree import Tree
from . import svg
from .diagram import Box, Diagram, Drawing, Edge, Legend, Pen
from .layout import as_list, as_tree

# A tree is drawn whole up to these sizes. A larger one shows its busiest nodes near the root.
_WHOLE_LEAVES, _WHOLE_DEPTH = 24, 10
_FOLDED_ENDS, _FOLDED_DEPTH = 16, 4
_MOST_BRANCHES, _MOST_RULES, _MOST_CLASSES = 12, 25, 60
_FOLDED = Box("", fill="#f5f7fa", pen=Pen(dashed=True))


def diagram_of(ensemble: TreeEnsemble, number: int = 0, max_depth: int | None = None) -> Diagram:
    """One member's diagram. `max_depth` counts levels of a tree, or rules of a list."""
    diagram: Diagram = ensemble.members[number].accept(_Sketch(ensemble.alone(number), max_depth))
    if len(ensemble.members) > 1:
        diagram.notes.insert(0, f"{member_name(ensemble, number)}.")
    return diagram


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


class _Sketch:
    """A visitor of members, which collects the boxes and edges of a one-member model."""

    def __init__(self, model: TreeEnsemble, max_depth: int | None) -> None:
        self.model, self.max_depth = model, max_depth
        self.boxes: list[Box] = []
        self.edges: list[Edge] = []

    def tree(self, tree: Tree) -> Diagram:
        shown, leaves = opened(tree, self.max_depth), leaf_counts(tree)
        means = [stats.value[0] for stats in tree.stats]
        span = min(means), max(means)
        queue, hidden = [(0, -1, "")], 0  # each node waits with its parent's box and its edge
        left_out: dict[int, int] = {}  # how many of a box's branches are not shown
        for node, parent, label in queue:
            box = self._answer(tree, node, span)
            if node in shown:
                question, answers = _question(tree, node, shown[node])
                formula = [str(tree.predicates[node + 1])] if self.model.schema.series else []
                box = Box(question, [*formula, self._mixture(tree, node)], shares=box.shares)
                queue += [(c, len(self.boxes), answer) for c, answer in zip(shown[node], answers)]
                if count := len(branches(tree, node)) - len(answers):
                    hidden += leaves[node] - sum(leaves[child] for child in shown[node])
                    left_out[len(self.boxes)] = count
            elif tree.children[node]:
                hidden += leaves[node]
                heading = f"{counted(leaves[node], 'leaf', 'leaves')} folded"
                facts = [self._mixture(tree, node)]
                box = _FOLDED._replace(heading=heading, facts=facts, shares=box.shares)
            self._add(box._replace(number=node + 1), parent, label)
        for parent, count in left_out.items():
            heading = counted(count, "more branch", "more branches")
            self._add(_FOLDED._replace(heading=heading), parent, "others")
        note = (
            f"{hidden:,} of the {leaves[0]:,} leaves are folded into the dashed boxes. "
            f"The whole tree is {counted(max(tree.depths), 'level')} deep."
        )
        return self._diagram("A decision tree", [note] if hidden else [], as_tree)

    def rule_list(self, rules: RuleList) -> Diagram:
        """Each rule is a question: yes leads to its answer, and no to the next rule."""
        *tested, default = rules.leaves
        most = _MOST_RULES if self.max_depth is None else self.max_depth
        previous = -1
        for rule in tested[:most]:
            premises = self.model.rule(rules, rule).premises
            formula = [conjunction(premises)] if self.model.schema.series else []
            question = "\nand ".join(premise.english() for premise in premises) + "?"
            previous = self._add(Box(question, formula, number=rule + 1), previous, "no")
            self._add(self._answer(rules, rule), previous, "yes")
        notes = ["The first rule that fits a case decides."]
        if hidden := len(tested[most:]):
            folded = _FOLDED._replace(heading=counted(hidden, "more rule"))
            previous = self._add(folded, previous, "no")
            notes.append(f"{hidden:,} of the {len(tested) + 1:,} rules are folded.")
        last = self._answer(rules, default)._replace(number=default + 1)
        self._add(last, previous, "otherwise")
        return self._diagram("A list of rules", notes, as_list)

    def _add(self, box: Box, parent: int, label: str) -> int:
        """Add a box and the edge from its parent, which is -1 for none. Return its position."""
        if parent >= 0:
            self.edges.append(Edge(parent, len(self.boxes), label))
        self.boxes.append(box)
        return len(self.boxes) - 1

    def _diagram(
        self, title: str, notes: list[str], layout: Callable[[Diagram], Drawing]
    ) -> Diagram:
        classes = (self.model.classes or [])[:_MOST_CLASSES]
        entries = [(svg.colour(index), printable(label)) for index, label in enumerate(classes)]
        legends = [Legend("class", "Classes", entries)] if classes else []
        return Diagram(title, self.boxes, self.edges, notes, legends, layout)

    def _answer(self, member: Member, node: int, span: tuple[float, float] = (0, 0)) -> Box:
        """A leaf, in its class's colour or in a shade for its place in the `span` of all means."""
        stats, wording = member.stats[node], self.model.wording
        box = Box(wording.prediction(member, node), [wording.support(member, node)], bold=True)
        if self.model.classes is None:
            height = (stats.value[0] - span[0]) / (span[1] - span[0] or 1)
            return box._replace(fill=svg.tint(svg.colour(0), 0.06 + 0.34 * height))
        colour = svg.colour(self.model.decision.choose(self.model.leaf_scores(member, node)))
        pen = Pen(colour) if colour in svg.PALETTE[:6] else Pen()  # pale colours make no outline
        return box._replace(fill=svg.tint(colour, 0.2), pen=pen, shares=stats.value)

    def _mixture(self, member: Member, node: int) -> str:
        """The training cases of an inner node: `versicolor: 50 of 100, 50%`."""
        wording = self.model.wording
        answer = svg.shortened(wording.prediction(member, node), 130)
        if self.model.classes is None:
            return f"{cases(self.model, member.stats[node].size)}, mean {answer}"
        support = wording.support(member, node)
        return f"{answer}: {support}" if wording.positive is None else support


def _question(tree: Tree, node: int, shown: list[int]) -> tuple[str, list[str]]:
    """What a node asks, and the answer that leads to each of these children."""
    first = tree.children[node][0]
    if len(tree.children[node]) == 2:
        answers = ["yes" if child == first else "no" for child in shown]
        return f"{tree.predicates[first].english()}?", answers
    name = printable(tree.predicates[first].features[0])
    answers = [
        tree.predicates[child].english().removeprefix(f"{name} is ")
        if tree.stats[child].size
        else "anything else"
        for child in shown
    ]
    return f"{name}?", answers
