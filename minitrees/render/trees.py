"""What the diagram of a tree or of a list of rules says, and what it folds away."""

from __future__ import annotations

from collections.abc import Callable
from heapq import heappop, heappush, nlargest

from ..core.text import counted, printable, rounded
from ..tree.ensemble import TreeEnsemble
from ..tree.member import Member
from ..tree.predicates import conjunction
from ..tree.rules import RuleList
from ..tree.text import branches, leaf_counts, member_name
from ..tree.tree import Tree
from . import svg
from .diagram import Box, Diagram, Drawing, Edge, Legend, Pen
from .layout import as_list, as_tree

# A tree is drawn whole up to these sizes. A larger one shows its busiest nodes near the root.
_WHOLE_LEAVES, _WHOLE_DEPTH = 24, 10
_FOLDED_ENDS, _FOLDED_DEPTH = 16, 4
_MOST_BRANCHES, _MOST_RULES, _MOST_CLASSES = 12, 25, 60
_FOLDED = Box("", fill="#f5f7fa", pen=Pen(dashed=True))


def diagram_of(
    ensemble: TreeEnsemble, number: int = 0, max_depth: int | None = None, root: int = 0
) -> Diagram:
    """One member's diagram, from `root` down. `max_depth` counts levels, or rules of a list."""
    sketch = _Sketch(ensemble.alone(number), ensemble.members[number], max_depth, root)
    diagram: Diagram = sketch.member.accept(sketch)
    if len(ensemble.members) > 1:
        diagram.notes.insert(0, f"{member_name(ensemble, number)}.")
    return diagram


def opened(tree: Tree, max_depth: int | None, root: int = 0) -> dict[int, list[int]]:
    """The nodes that are not folded, with those of their children that are shown."""
    nodes = [root]
    for node in nodes:
        nodes += tree.children[node]
    levels = tree.depths[nodes[-1]] - tree.depths[root]
    if max_depth is None and (leaf_counts(tree)[root] > _WHOLE_LEAVES or levels > _WHOLE_DEPTH):
        return _busiest(tree, root)
    nodes = [n for n in sorted(nodes) if max_depth is None or tree.depths[n] < max_depth]
    return {node: branches(tree, node) for node in nodes if tree.children[node]}


def _busiest(tree: Tree, root: int) -> dict[int, list[int]]:
    """Open the node with the most cases, again and again, while there is room."""
    shown: dict[int, list[int]] = {}
    ends, waiting, deepest = 1, [(0.0, root)], tree.depths[root] + _FOLDED_DEPTH
    while waiting:
        _, node = heappop(waiting)
        children = nlargest(_MOST_BRANCHES, branches(tree, node), lambda c: tree.stats[c].size)
        has_room = tree.depths[node] < deepest and ends - 1 + len(children) <= _FOLDED_ENDS
        if children and has_room:
            shown[node] = sorted(children)
            ends += len(children) - 1
            for child in children:
                heappush(waiting, (-(tree.stats[child].size or tree.stats[child].weight), child))
    return shown


class _Sketch:
    """A visitor of members, which collects the boxes and edges of a one-member model."""

    def __init__(self, model: TreeEnsemble, member: Member, max_depth: int | None, root: int):
        self.model, self.member, self.max_depth, self.root = model, member, max_depth, root
        # Boxes are shaded by their risk or their number. Otherwise they have their class's colour.
        self.shaded = model.wording.positive if model.classes else 0
        self.span = min(map(self._level, member.leaves)), max(map(self._level, member.leaves))
        self.boxes: list[Box] = []
        self.edges: list[Edge] = []

    def tree(self, tree: Tree) -> Diagram:
        shown, leaves = opened(tree, self.max_depth, self.root), leaf_counts(tree)
        queue, hidden = [(self.root, -1, "")], 0  # a node waits with its parent's box and its edge
        left_out: dict[int, int] = {}  # how many of a box's branches are not shown
        for node, parent, label in queue:
            box = self._answer(node)
            if node in shown:
                question, answers = _question(tree, node, shown[node])
                formula = [str(tree.predicates[node + 1])] if self.model.schema.series else []
                box = Box(question, [*formula, *self._mixture(node)], shares=box.shares)
                queue += [(c, len(self.boxes), answer) for c, answer in zip(shown[node], answers)]
                if count := len(branches(tree, node)) - len(answers):
                    hidden += leaves[node] - sum(leaves[child] for child in shown[node])
                    left_out[len(self.boxes)] = count
            elif tree.children[node]:
                hidden += leaves[node]
                heading = f"{counted(leaves[node], 'leaf', 'leaves')} folded"
                box = box._replace(
                    heading=heading, facts=self._mixture(node), bold=False, pen=_FOLDED.pen
                )
            self._add(box._replace(number=node + 1), parent, label)
        for parent, count in left_out.items():
            heading = counted(count, "more branch", "more branches")
            self._add(_FOLDED._replace(heading=heading), parent, "others")
        note = (
            f"{hidden:,} of the {leaves[self.root]:,} leaves are folded into the dashed boxes. "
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
            self._add(self._answer(rule), previous, "yes")
        notes = ["The first rule that fits a case decides."]
        if hidden := len(tested[most:]):
            folded = _FOLDED._replace(heading=counted(hidden, "more rule"))
            previous = self._add(folded, previous, "no")
            notes.append(f"{hidden:,} of the {len(tested) + 1:,} rules are folded.")
        last = self._answer(default)._replace(number=default + 1)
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
        legend = Legend("class", "Classes", entries)
        if classes and self.shaded is not None:
            low, high = self.span
            risks = dict.fromkeys([low, (low + high) / 2, high])
            entries = [(self._shade(risk), rounded(risk, 2)) for risk in risks]
            legend = Legend("class", f"Risk of {svg.shortened(classes[self.shaded], 150)}", entries)
        return Diagram(title, self.boxes, self.edges, notes, [legend] if classes else [], layout)

    def _level(self, node: int) -> float:
        return self.model.leaf_scores(self.member, node)[self.shaded or 0]

    def _shade(self, level: float) -> str:
        low, high = self.span
        height = min(max((level - low) / (high - low or 1), 0), 1)
        return svg.tint(svg.colour(self.shaded or 0), 0.04 + 0.56 * height)

    def _answer(self, node: int) -> Box:
        """A leaf. If it is shaded by risk, an outline marks a prediction of the positive class."""
        member, wording, shares = self.member, self.model.wording, self.member.stats[node].value
        box = Box(wording.prediction(member, node), [wording.support(member, node)], bold=True)
        if self.model.classes is None:
            return box._replace(fill=self._shade(self._level(node)))
        label = favoured(self.model, member, node)
        box = box._replace(
            fill=svg.tint(svg.colour(label), 0.3), pen=Pen(svg.colour(label), 2), shares=shares
        )
        if self.shaded is None:
            return box
        return box._replace(
            facts=self._mixture(node),
            fill=self._shade(self._level(node)),
            pen=Pen(svg.INK, 2) if label == self.shaded else Pen(),
            shares=[share * (at == self.shaded) for at, share in enumerate(shares)],
        )

    def _mixture(self, node: int) -> list[str]:
        """The training cases of an inner node: `versicolor: 50 of 100, 50%`."""
        member, wording = self.member, self.model.wording
        answer = svg.shortened(wording.prediction(member, node), 130)
        if self.model.link.adds_points:  # only a leaf's points count
            return [wording.size(member.stats[node])]
        if self.model.classes is None:
            stats = member.stats[node]
            return [f"{wording.size(stats)}, {'mean ' if stats.value else ''}{answer}"]
        support = wording.support(member, node)
        return [f"{answer}: {support}"] if wording.positive is None else support.rsplit(", ", 1)


def favoured(model: TreeEnsemble, member: Member, node: int) -> int:
    """The position of the class that a node predicts, or to which it gives most points."""
    if not model.link.adds_points:
        return model.decision.choose(model.leaf_scores(member, node))
    return member.values[node].index(max(member.values[node]))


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
