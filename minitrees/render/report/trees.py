"""The parts of a report that show trees and rules, and what they rely on."""

from __future__ import annotations

from collections.abc import Sequence
from contextlib import suppress
from typing import Any, NamedTuple

from ...core.errors import UnavailableError
from ...core.parts import optional
from ...core.text import counted, percent
from ...data.series import Data
from ...tree.ensemble import TreeEnsemble
from ...tree.links import MEAN
from ...tree.predicates import Predicate
from ...tree.rules import RuleList
from ...tree.text import member_name
from ...tree.tree import Tree
from .. import svg
from ..diagram import as_svg
from ..svg import Markup, tag
from ..trees import diagram_of, favoured
from .html import aside, bar, figure, more, name, paragraph, section, swatch, table

_MOST_RULES = 100
_MEMBERS_RULES = 5  # of an ensemble's first member
_RULES_DRAWN = 6
_MOST_OPENED = 32  # pictures of the branches that are folded
_MOST_PREMISES = 12
_MOST_FEATURES = 20


class Guide(NamedTuple):
    """What a report shows and says that depends on the kind of member."""

    kind: str  # completes "This is ..."
    pictures: list[Markup]
    reading: str  # how to read them
    leaves: Sequence[int]  # in the order in which the table of rules lists them
    leaf_heading: str
    order: str = ""  # a remark on that order


class _Guides(NamedTuple):
    """A visitor that gives the guide to an ensemble's first member."""

    ensemble: TreeEnsemble

    def tree(self, tree: Tree) -> Guide:
        count, pictures = len(self.ensemble.members), _tree_pictures(self.ensemble, tree)
        one = f"a decision tree with {counted(tree.n_leaves, 'leaf', 'leaves')}"
        many = "a sum" if self.ensemble.link.adds_points else "a forest"
        kind = f"{many} of {count:,} decision trees" if count > 1 else one
        reading = (
            "Start at box 1, answer its question about a case, and follow the line with your "
            "answer until you reach a box in bold type, which is the tree's answer."
        )
        if len(pictures) > 1:
            reading += " A dashed box stands for more questions. Click it to see them."
        positive = self.ensemble.wording.positive
        leaves = sorted(
            (leaf for leaf in tree.leaves if tree.stats[leaf].weight),
            key=lambda leaf: -(tree.stats[leaf].size or tree.stats[leaf].weight),
        )
        order = "The rules that cover most training cases come first. "
        if positive is not None:
            leaves.sort(key=lambda leaf: -tree.values[leaf][positive])
            order = "The riskiest come first. "
        return Guide(kind, pictures, reading, leaves, "Box", order)

    def rule_list(self, rules: RuleList) -> Guide:
        count, diagram = len(self.ensemble.members), diagram_of(self.ensemble, 0, _RULES_DRAWN)
        one = f"a list of {counted(rules.n_leaves, 'rule')}"
        kind = f"a vote among {count:,} lists of rules" if count > 1 else one
        reading = "Try the rules in order. The first that fits a case gives the prediction."
        boxes = [box._replace(link="rules" * box.pen.dashed) for box in diagram.boxes]
        picture = figure(as_svg(diagram._replace(boxes=boxes)))
        return Guide(kind, [picture], reading, rules.leaves, "Rule")


def _tree_pictures(ensemble: TreeEnsemble, tree: Tree) -> list[Markup]:
    """The top of the tree. Each folded box links to a picture of its branch, which opens."""
    roots, pictures = [0], []
    for root in roots:
        diagram = diagram_of(ensemble, root=root)
        for at, box in enumerate(diagram.boxes):
            if box.pen.dashed and box.number and len(roots) <= _MOST_OPENED:
                roots.append(box.number - 1)
                diagram.boxes[at] = box._replace(link=f"box-{box.number}")
        picture = tag("div", figure(as_svg(diagram)), id=f"box-{root + 1}")
        summary = tag("summary", f"Box {root + 1}")
        pictures.append(tag("details", summary, picture) if root else picture)
    return pictures


def ensemble_sections(ensemble: TreeEnsemble, data: Data, y: list[Any]) -> tuple[str, list[Markup]]:
    """What kind of model this is, and the sections about it."""
    guide: Guide = ensemble.members[0].accept(_Guides(ensemble))
    sections = [_importance_section(ensemble), _model_section(ensemble, guide, data)]
    if ensemble.schema.series:
        sections.append(optional("temporal.pictures").series_section(ensemble, data, y))
    if len(ensemble.members) > 1:
        with suppress(UnavailableError):  # a copy without explain/ reports all but the graph
            sections.append(optional("explain.report").graph_section(ensemble, data, y))
    return guide.kind, sections


def _importance_section(ensemble: TreeEnsemble) -> Markup:
    shares = ensemble.importances()
    ranked = sorted(filter(shares.__getitem__, shares), key=shares.__getitem__, reverse=True)
    if not ranked:
        return Markup()
    noun = "channel" if ensemble.schema.series else "column"
    used = f"{len(ranked):,} of the {len(shares):,} {noun}s"
    used = f"every {noun}" if len(ranked) == len(shares) else used
    rows = [
        [name(feature), percent(shares[feature]), bar(shares[feature] / shares[ranked[0]])]
        for feature in ranked[:_MOST_FEATURES]
    ]
    return section(
        "What matters most",
        paragraph(
            f"The model uses {used}. A long bar "
            f"means that it leans on that {noun}, not that the {noun} causes the answer. "
            f"A {noun} with many different values tends to get more than its due."
        ),
        table([noun.title(), "Importance", ""], rows, "tnb"),
        more(len(ranked), len(rows), f"{noun}s in use"),
    )


def _model_section(ensemble: TreeEnsemble, guide: Guide, data: Data) -> Markup:
    several, reading = len(ensemble.members) > 1, guide.reading
    parts = []
    if several and ensemble.link.adds_points:
        parts.append(paragraph("Each member gives points, which are added up. The first is shown."))
    elif several:
        how = "averaged" if ensemble.link == MEAN else "combined in a vote"
        about = (
            f"The model has {len(ensemble.members):,} members, each grown with some "
            f"randomness in its cases or its choices, and their answers are {how}. "
            "No one member decides; the first is shown as an example."
        )
        parts.append(paragraph(about))
    if not ensemble.members[0].stats[0].value:
        reading += " The model was imported, without the details of its training cases."
    elif ensemble.classes is None:
        reading += " “sd” is the standard deviation: how far its training cases lie from it."
    elif ensemble.wording.positive is not None:
        reading += " The darker a box, the higher its risk."
    else:
        reading += " Bars show the mix of classes among the training cases that came to a box."
    if ensemble.blended(data.take([0])):  # only a regularized tree blends
        reading += " The model then blends that number with those of nearby boxes."
    whose = member_name(ensemble, 0) if several else "The same model"
    parts += [paragraph(reading), *guide.pictures]
    parts += [tag("h3", f"{whose}, rule by rule", id="rules"), *_rules(ensemble, guide)]
    return section("How it decides", *parts)


def _rules(ensemble: TreeEnsemble, guide: Guide) -> list[Markup]:
    """The first member's rules, as a table."""
    member, leaves = ensemble.members[0], guide.leaves
    otherwise = "always" if len(leaves) == 1 else "no earlier rule fits"
    rows = []
    for leaf in leaves[: _MOST_RULES if len(ensemble.members) == 1 else _MEMBERS_RULES]:
        rule = ensemble.rule(member, leaf)
        mark = "" if ensemble.classes is None else swatch(favoured(ensemble, member, leaf))
        answer = tag("div", mark, name(ensemble.wording.prediction(member, leaf)), class_="answer")
        condition = premise_list(rule.premises) or otherwise
        rows.append([leaf + 1, condition, answer, ensemble.wording.support(member, leaf)])
    heads = [guide.leaf_heading, "If", "Then", "Training cases"]
    remark = " ".join([guide.order, *ensemble.wording.legend()])
    return [table(heads, rows, "nctt"), aside(remark), more(len(leaves), len(rows), "rules")]


def premise_list(premises: Sequence[Predicate]) -> Markup:
    """One to a line, in words."""
    lines = [svg.shortened(premise.english(), 1600) for premise in premises[:_MOST_PREMISES]]
    if len(premises) > len(lines):
        lines.append(counted(len(premises) - len(lines), "more condition"))
    return svg.join(
        tag("div", tag("i", "and ") if index else "", line, class_="premise")
        for index, line in enumerate(lines)
    )
