"""The part of a report that shows the predicate graph of an ensemble."""

from __future__ import annotations

from heapq import nlargest
from itertools import islice

from ..core.parts import resource
from ..core.seeds import stream
from ..core.text import percent
from ..data.series import Data
from ..render import svg
from ..render.report.html import aside, more, name, paragraph, section, table
from ..render.report.trees import premise_list
from ..render.svg import Markup, tag
from ..tree.ensemble import TreeEnsemble
from .pictures import COLORINGS, draw_graph
from .predicate_graph import PredicateGraph

_MOST_GROUPS = 20
_GRAPH_PATHS = 100_000  # cases times members; more would cost time and change little
_GRAPH_NODES, _GRAPH_FORMULAS = 25, 16  # more are too small to read on paper


def graph_section(ensemble: TreeEnsemble, data: Data) -> Markup:
    size = max(200, _GRAPH_PATHS // len(ensemble.members))
    sample = data
    if len(data) > size:
        sample = data.take(sorted(stream(0, "report").sample(range(len(data)), size)))
    graph = PredicateGraph(ensemble, sample)
    nodes = _GRAPH_FORMULAS if ensemble.schema.series else _GRAPH_NODES
    which = "every training case" if sample is data else f"{size:,} randomly chosen training cases"
    return section(
        "What the members have learned together",
        paragraph(
            f"This predicate graph follows {which} through every member. A box is a statement "
            "that was true on the way, and an arrow leads to the next statement or to the "
            "prediction. Thick arrows are the busy routes."
        ),
        _viewer(Markup(draw_graph(graph, "svg", max_nodes=nodes))),
        *_constraints(graph, len(sample)),
        *_communities(graph),
    )


def _viewer(picture: Markup) -> Markup:
    """The graph, under controls that the script in viewer.html shows and brings to life."""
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
    script = resource("explain/viewer.html").decode()
    return svg.join([tag("figure", controls, view, meanings, class_="graph"), Markup(script)])


def _constraints(graph: PredicateGraph, size: int) -> list[Markup]:
    constraints = graph.constraints()
    largest = nlargest(_MOST_GROUPS, constraints.values(), lambda constraint: constraint.support)
    rows = [
        [
            name(constraint.outcome),
            premise_list(constraint.premises) or "nothing in particular",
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
