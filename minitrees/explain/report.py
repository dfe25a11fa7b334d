"""The part of a report that shows the predicate graph of an ensemble."""

from __future__ import annotations

import math
from collections.abc import Iterator
from typing import Any

from ..core.bits import from_flags
from ..core.compat import popcount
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

_MOST_GROUPS, _CANDIDATES = 20, 12
_GRAPH_PATHS = 100_000  # cases times members; more would cost time and change little
_GRAPH_NODES = 16  # more are too small to read on paper
_LEAST_GAIN = 0.1  # by which a constraint's precision must exceed the base rate


def graph_section(ensemble: TreeEnsemble, data: Data, y: list[Any]) -> Markup:
    size = max(200, _GRAPH_PATHS // len(ensemble.members))
    sample = data
    if len(data) > size:
        sample = data.take(sorted(stream(0, "report").sample(range(len(data)), size)))
    graph = PredicateGraph(ensemble, sample)
    if sum(outcome in graph.paths for outcome in graph.outcomes) < 2:
        return Markup()
    which = "every training case" if sample is data else f"{size:,} randomly chosen training cases"
    return section(
        "What the members have learned together",
        *_what_leads_where(graph, data, y),
        tag("h3", "The routes that cases take"),
        paragraph(
            f"This predicate graph follows {which} through every member. A box is a statement "
            "that was true on the way, and an arrow leads to the next statement or to the "
            "prediction. Thick arrows are the busy routes."
        ),
        _viewer(Markup(draw_graph(graph, "svg", max_nodes=_GRAPH_NODES))),
        *_constraints(graph, len(sample)),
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


def _what_leads_where(graph: PredicateGraph, data: Data, y: list[Any]) -> Iterator[Markup]:
    """Each community's first predicates, checked against the true answers of all the cases."""
    truth = list(map(graph._outcomes.position, y))
    tests = {graph._number.nodes[at]: test for test, at in graph._number.items()}
    for community in sorted(graph.communities(), key=lambda group: group.base_rate)[:_MOST_GROUPS]:
        its_cases = from_flags(map(graph.outcomes.index(community.outcome).__eq__, truth))
        base_rate, rows = popcount(its_cases) / len(y), dict[object, list[str]]()
        for node in (node for node in community[:_CANDIDATES] if node.features):
            cases = tests[node].mask(data)
            hits, size = popcount(cases & its_cases), popcount(cases)
            # A test may matter only after other tests. Alone, it is then within chance.
            if hits - base_rate * size > 3 * math.sqrt(size * base_rate * (1 - base_rate)):
                row = [premise_list([tests[node]]), f"{hits:,} of {size:,}", percent(hits / size)]
                rows.setdefault(node if data.schema.series else node.features, row)
        if rows:
            usual = ["Base rate", f"{popcount(its_cases):,} of {len(y):,}", percent(base_rate)]
            yield tag("h3", "What leads to ", name(community.outcome))
            yield table(["If", "Training cases", "Share"], [*rows.values(), usual], "tnn")


def _constraints(graph: PredicateGraph, size: int) -> list[Markup]:
    """Those that tell a class's cases from the others."""
    rows = [
        [name(c.outcome), premise_list(c.premises), percent(c.precision), percent(c.base_rate)]
        for c in graph.constraints().values()
        if c.precision - c.base_rate > _LEAST_GAIN
    ]
    parts = [
        tag("h3", "Constraints: what the cases with a prediction have in common"),
        paragraph(
            f"Of the {size:,} cases followed, all that get a prediction meet its conditions. "
            "Precision says how many of the cases that meet them get that prediction, and the "
            "base rate how many of all cases do."
        ),
        table(["Prediction", "Conditions", "Precision", "Base rate"], rows[:_MOST_GROUPS], "tcnn"),
        more(len(rows), _MOST_GROUPS, "constraints"),
    ]
    return parts if rows else []
