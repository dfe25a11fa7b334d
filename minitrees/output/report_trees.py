"""The parts of a report that show trees and rules, and the graph of an ensemble."""

from __future__ import annotations

from collections import Counter
from collections.abc import Sequence
from heapq import nlargest
from itertools import islice
from typing import Any

from ..core import bits
from ..core.seeds import stream
from ..core.text import counted
from ..data.series import Data, SeriesSet
from ..explain.importances import credits
from ..explain.predicate_graph import PredicateGraph
from ..render import svg
from ..render.diagram import diagram_of
from ..render.graph_svg import graph_svg
from ..render.graph_view import COLORINGS
from ..render.svg import Markup, tag
from ..render.text import agreement, member_name, percent, prediction
from ..render.tree_svg import tree_svg
from ..tree.committee import Committee
from ..tree.predicates import Predicate
from ..tree.tree import Tree
from .report_html import aside, figure, more, name, paragraph, section, swatch, table

_MOST_RULES, _MEMBERS_RULES, _MOST_PREMISES, _MOST_QUESTIONS, _MOST_GROUPS = 100, 5, 12, 12, 20
_RULES_DRAWN = 6
_GRAPH_PATHS = 100_000  # cases times members; more would cost time and change little
_GRAPH_NODES, _GRAPH_FORMULAS = 25, 16  # more are too small to read on paper


def model_section(committee: Committee) -> Markup:
    member, several = committee.members[0], len(committee.members) > 1
    is_tree = isinstance(member, Tree)
    diagram = diagram_of(committee, 0, None if is_tree else _RULES_DRAWN)
    parts = []
    if several:
        how = "averaged" if committee.classes is None else "combined in a vote"
        parts.append(
            paragraph(
                f"The model has {len(committee.members):,} members, each grown with some "
                f"randomness in its cases or its choices, and their answers are {how}. "
                "No one member decides; the first is shown as an example."
            )
        )
    reading = (
        "Start at box 1, answer its question about a case, and follow the line with your answer "
        "until you reach a coloured box, which is the prediction."
        if is_tree
        else "Try the rules in order. The first that fits a case gives the prediction."
    )
    if committee.classes is None:
        reading += " “sd” is the standard deviation: how far its training cases lie from it."
    else:
        reading += " Bars show the mix of classes among the training cases that came to a box."
    if is_tree and diagram.notes[several:]:
        reading += " A dashed box stands for more questions than there is room for."
    if committee.blend:
        reading += " The model then blends that number with those of nearby boxes."
    parts += [
        paragraph(reading),
        figure(tree_svg(diagram)),
    ]
    whose = member_name(committee, 0) if several else "The same model"
    parts += [tag("h3", f"{whose}, rule by rule"), *_rules(committee)]
    return section("How it decides", *parts)


def _rules(committee: Committee) -> list[Markup]:
    """The first member's rules: a list's in order, and a tree's with the busiest first."""
    member = committee.members[0]
    summaries, outcomes = member.summaries, list(member.outcomes)
    if is_tree := isinstance(member, Tree):
        outcomes = sorted(
            (o for o in outcomes if summaries[o].size), key=lambda o: -summaries[o].size
        )
    rows = []
    for outcome in outcomes[: _MOST_RULES if len(committee.members) == 1 else _MEMBERS_RULES]:
        summary = summaries[outcome]
        mark = "" if committee.classes is None else swatch(summary.winner)
        rule = committee.rule(member, outcome)
        rows.append(
            [
                outcome + 1,
                _premises(rule.premises)
                or ("always" if len(outcomes) == 1 else "no earlier rule fits"),
                tag("div", mark, name(prediction(committee, summary)), class_="answer"),
                f"{summary.size:,}",
                agreement(committee, summary) if rule.accuracy is None else percent(rule.accuracy),
            ]
        )
    sure = "Spread" if committee.classes is None else "Confidence"
    heads = ["Box" if is_tree else "Rule", "If", "Then", "Cases", sure]
    remark = "The rules that cover most training cases come first. " * is_tree
    if committee.classes is not None:
        remark += (
            "Confidence is the share of its training cases that a rule gets right, marked down "
            "if they are few. On new cases it may be lower."
        )
    return [table(heads, rows, "nttnn"), aside(remark), more(len(outcomes), len(rows), "rules")]


def _premises(premises: Sequence[Predicate]) -> Markup:
    """One to a line, in words."""
    lines = [svg.shortened(premise.english(), 1600) for premise in premises[:_MOST_PREMISES]]
    if len(premises) > len(lines):
        lines.append(counted(len(premises) - len(lines), "more condition"))
    return svg.join(
        tag("div", tag("i", "and ") if index else "", line, class_="premise")
        for index, line in enumerate(lines)
    )


def series_section(committee: Committee, data: SeriesSet, y: list[Any]) -> Markup:
    from ..render.series_svg import Gallery, Question, question_svg, questions_of

    if len(committee.members) == 1:
        questions = list(questions_of(committee, 0, data))
        which = "For each question, these are real series that came to it"
    else:
        earned: Counter[Any] = Counter()
        for predicate, credit in credits(committee):
            earned[predicate] += credit  # type: ignore[assignment]
        questions = [
            Question(f"Question {rank}", predicate, bits.everyone(len(data)))
            for rank, (predicate, _) in enumerate(earned.most_common(5), 1)
        ]
        which = "These are the questions that the members rely on most, each with real series"
    if not questions:
        return Markup()
    shown, gallery = questions[:_MOST_QUESTIONS], Gallery(data, y, committee.classes or [])
    return section(
        "What the questions look like",
        paragraph(
            f"{which}: yes on the left, and no on the right. The shaded steps are those that the "
            "question looks at, a dashed black line is its threshold, a thick level line is an "
            "average, and a dot marks a step that settled the answer."
        ),
        *(figure(question_svg(question, gallery)) for question in shown),
        more(len(questions), len(shown), "questions"),
    )


def graph_section(committee: Committee, data: Data) -> Markup:
    size = max(200, _GRAPH_PATHS // len(committee.members))
    sample = data
    if len(data) > size:
        sample = data.take(sorted(stream(0, "report").sample(range(len(data)), size)))
    graph = PredicateGraph(committee, sample)
    nodes = _GRAPH_FORMULAS if committee.schema.series else _GRAPH_NODES
    which = "every training case" if sample is data else f"{size:,} randomly chosen training cases"
    return section(
        "What the members have learned together",
        paragraph(
            f"This predicate graph follows {which} through every member. A box is a statement "
            "that was true on the way, and an arrow leads to the next statement or to the "
            "prediction. Thick arrows are the busy routes."
        ),
        _viewer(graph_svg(graph, max_nodes=nodes)),
        *_constraints(graph, len(sample)),
        *_communities(graph),
    )


def _viewer(picture: Markup) -> Markup:
    """The graph, under controls that report.js shows and brings to life."""
    choices = (tag("option", title, value=key) for key, title in COLORINGS.items())
    buttons = {"in": "Zoom in", "out": "Zoom out", "reset": "Fit"}
    controls = tag(
        "div",
        tag("label", "Colour by ", tag("select", *choices, autocomplete="off")),
        *(tag("button", words, type="button", data_zoom=key) for key, words in buttons.items()),
        tag("span", "Drag to move. Ctrl and the wheel also zoom.", class_="aside"),
        class_="controls",
        hidden="",
    )
    meanings = aside(
        "A community is a group of statements that favour the same prediction. Betweenness is "
        "high for a crossroads that many routes pass, local reaching for a statement that is "
        "asked early, and closeness for one that is soon reached. Degree counts a box's arrows."
    )
    view = tag("div", picture, class_="view", style=f"--height:{svg.dimensions(picture)[1]}px")
    return tag("figure", controls, view, meanings, class_="graph")


def _constraints(graph: PredicateGraph, size: int) -> list[Markup]:
    constraints = graph.constraints()
    largest = nlargest(_MOST_GROUPS, constraints.values(), lambda constraint: constraint.support)
    rows = [
        [
            name(constraint.outcome),
            _premises(constraint.premises) or "nothing in particular",
            f"{constraint.support:,}",
            percent(constraint.precision),
        ]
        for constraint in constraints.values()
        if constraint in largest
    ]
    return [
        tag("h3", "Constraints: what the cases with each prediction have in common"),
        paragraph(
            f"Of the {size:,} cases followed, all that get a prediction meet its conditions. "
            "Precision says how many of the cases that meet them get that prediction."
        ),
        table(["Prediction", "Conditions", "Cases", "Precision"], rows, "ttnn"),
        more(len(constraints), len(rows), "predictions"),
    ]


def _communities(graph: PredicateGraph) -> list[Markup]:
    communities = graph.communities()
    rows = [
        [
            name(group.outcome),
            svg.join(
                tag("div", svg.shortened(node, 1600), class_="premise") for node in group.main
            ),
            f"{len(group):,}",
            percent(group.share),
        ]
        for group in islice(communities, _MOST_GROUPS)
    ]
    heads = ["Favours", "Busiest statements", "Boxes", "Routes that end there"]
    return [
        tag("h3", "Communities: statements that point the same way"),
        table(heads, rows, "ttnn"),
        more(len(communities), len(rows), "communities"),
    ]
