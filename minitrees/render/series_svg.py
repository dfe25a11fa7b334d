"""What a temporal test looks like: real series that pass it, beside real series that fail it."""

from __future__ import annotations

import math
from collections.abc import Iterator, Sequence
from itertools import islice, zip_longest
from typing import Any, NamedTuple, Optional

from ..core import bits
from ..core.compat import popcount
from ..core.text import exact, printable
from ..data.series import SeriesSet
from ..temporal.evidence import Evidence, Trace
from ..tree.committee import Committee
from ..tree.tree import Tree
from . import svg
from .diagram import opened
from .plot import Plot
from .svg import Markup

WIDTH = 900
_PANEL, _PLOT_HEIGHT, _MARGIN = 420, 140, 18
_EXAMPLES, _MOST_TRACES, _MOST_MARKS = 3, 3, 20
_DASHES = (None, "6 2", "1 3")  # for examples of one class, which share its colour

Labels = Optional[Sequence[Any]]  # each series' class, if known


class Question(NamedTuple):
    title: str
    predicate: Any  # of a formula
    cases: int  # the series of which it is asked, as a bit set


class Example(NamedTuple):
    name: str
    colour: str
    dashes: str | None
    evidence: Evidence


def questions_of(
    committee: Committee, number: int, data: SeriesSet, max_depth: int | None = None
) -> Iterator[Question]:
    """The tests of one member, each with the series that come to it."""
    member, everyone = committee.members[number], bits.everyone(len(data))
    if isinstance(member, Tree):
        reaching = {0: everyone}
        for node in sorted(opened(member, max_depth)):
            yes, no = member.children[node]
            reaching[yes] = reaching[node] & member.predicates[yes].mask(data)
            reaching[no] = reaching[node] ^ reaching[yes]
            yield Question(f"Node {node + 1}", member.predicates[yes], reaching[node])
        return
    for rule, fired in islice(member.masks(data, everyone), max_depth):
        asked, premises = everyone, committee.rule(member, rule).premises
        for part, premise in enumerate(premises, 1):
            title = f"Rule {rule + 1}" + f", part {part}" * (len(premises) > 1)
            yield Question(title, premise, asked)
            asked &= premise.mask(data)
        everyone ^= fired


def question_svg(
    question: Question, data: SeriesSet, labels: Labels, classes: Sequence[Any]
) -> Markup:
    """The question in words, and under it a column of plots for yes and another for no."""
    heading = f"{question.title}: {question.predicate.english()}?"
    parts, y = _paragraph(heading, 0, 0, (WIDTH - 2 * _MARGIN) / 1.08, 13, font_weight=700)
    formula, y = _paragraph(question.predicate, 0, y, WIDTH - 2 * _MARGIN, 11, fill=svg.MUTED)
    passing = question.cases & question.predicate.mask(data)
    sides = {"Yes": passing, "No": question.cases ^ passing}
    examples = [_examples(question, side, data, labels, classes) for side in sides.values()]
    both, height = examples[0] + examples[1], 0.0
    for column, (answer, side) in enumerate(sides.items()):
        panel, end = _panel(f"{answer}: {popcount(side):,} series", examples[column], both)
        parts.append(svg.moved(column * (WIDTH - 2 * _MARGIN - _PANEL), y + 8, *panel))
        height = max(height, y + 8 + end)
    return svg.document(WIDTH, height + 30, heading, svg.moved(_MARGIN, 10, *parts, *formula))


def _examples(
    question: Question, side: int, data: SeriesSet, labels: Labels, classes: Sequence[Any]
) -> list[Example]:
    """The first series of each of the commonest classes on a side, and at least two if it can."""
    by_class: dict[Any, list[int]] = {}
    for case in bits.members(side):
        by_class.setdefault(labels and labels[case], []).append(case)
    groups = sorted(by_class.values(), key=len, reverse=True)[:_EXAMPLES]
    in_turn = (case for turn in zip_longest(*groups) for case in turn if case is not None)
    examples: list[Example] = []
    for case in islice(in_turn, max(2, len(groups))):
        label = labels and labels[case]
        colour = svg.colour(classes.index(label)) if label in classes else svg.INK
        dashes = _DASHES[sum(example.colour == colour for example in examples)]
        name = f"Series {svg.shortened(data.ids[case], 80)}"
        name += f" ({svg.shortened(label, 110)})" if labels else ""
        evidence = question.predicate.formula.evidence(data.take([case]))
        examples.append(Example(name, colour, dashes, evidence))
    return examples


def _panel(title: str, examples: list[Example], both: list[Example]) -> tuple[list[Markup], float]:
    """A plot for each comparison in the formula, and then why each example got its answer."""
    parts = [svg.text(0, 14, title, font_weight=700), svg.line(0, 20, _PANEL, 20, svg.GRID)]
    y = 24.0
    for index in range(min([_MOST_TRACES, *(len(e.evidence.traces) for e in both)])):
        if examples:
            parts.append(svg.moved(0, y, _plot(index, examples, both)))
            y += _PLOT_HEIGHT
    for example in examples:
        look = {"stroke_width": 2, "stroke_dasharray": example.dashes}
        parts.append(svg.line(0, y + 11, 18, y + 11, example.colour, **look))
        reason, y = _paragraph(f"{example.name}: {example.evidence.text}", 24, y, _PANEL - 24, 11)
        parts += reason
    return parts, y


def _plot(index: int, examples: list[Example], both: list[Example]) -> Markup:
    """One comparison for these examples, on axes that suit both sides."""
    traces = [example.evidence.traces[index] for example in both]
    first = traces[0]
    heights = [value for trace in traces for value in trace.values]
    heights.append(math.nan if first.threshold is None else first.threshold)
    flags = not first.comparison or first.summary in ("count", "share")
    steps = 0, max(len(trace.values) - 1 for trace in traces) or 1
    title = _title(first, flags)
    heights = [0, 1] if flags else heights
    plot = Plot(_PANEL, _PLOT_HEIGHT, steps, heights, title, "step", whole_x=True)
    start, end = first.window[0], max(e.evidence.traces[index].window[1] for e in examples)
    if start <= end:
        plot.shade(start, end)
    for example in examples:
        trace = example.evidence.traces[index]
        values = trace.values
        plot.line(range(len(values)), values, example.colour, stroke_dasharray=example.dashes)
        marked = trace.steps[:_MOST_MARKS]
        plot.dots(marked, [values[step] for step in marked], example.colour, radius=3.5)
        if trace.summary == "mean" and trace.value is not None and not math.isnan(trace.value):
            plot.line(trace.window, [trace.value] * 2, example.colour, stroke_width=3)
    if first.threshold is not None:
        plot.level(first.threshold)
    return plot.markup()


def _title(trace: Trace, flags: bool) -> str:
    if trace.threshold is not None:
        return f"{printable(trace.label)} (dashed line: {exact(trace.threshold)})"
    return printable(trace.label) + " (1 is true)" * flags


def _paragraph(
    words: object, x: float, y: float, width: float, size: int, **style: object
) -> tuple[list[Markup], float]:
    """Lines of text below `y`, and where they end."""
    parts = []
    for line in svg.wrapped(words, width, size):
        y += size + 4
        parts.append(svg.text(x, y, line, None, font_size=size, **style))
    return parts, y
