"""What a temporal test looks like: real series that pass it, beside real series that fail it."""

from __future__ import annotations

import math
from collections import defaultdict
from collections.abc import Iterator, Sequence
from heapq import nlargest
from itertools import islice
from typing import Any, NamedTuple

from ..core import bits
from ..core.compat import popcount
from ..core.text import exact, printable
from ..data.columns import pick
from ..data.series import SeriesSet
from ..grammar.expressions import head, parts
from ..render import svg
from ..render.plot import Plot
from ..render.report.html import figure, more, paragraph, section
from ..render.svg import Markup
from ..render.trees import opened
from ..tree.ensemble import TreeEnsemble
from ..tree.rules import RuleList
from ..tree.tree import Tree
from .evidence import Evidence, Trace
from .language import ORDERINGS, show
from .operators.signals import TALLIES

_WIDTH, _PANEL, _MARGIN = 864, 420, 18
_EXAMPLES, _MOST_TRACES, _MOST_MARKS, _MOST_DOTS = 3, 4, 20, 100
_MOST_QUESTIONS, _ENSEMBLE_QUESTIONS = 12, 5  # in a report
_SPREAD_HEIGHT = 84


class Question(NamedTuple):
    title: str
    predicate: Any  # of a formula
    cases: int  # the series of which it is asked, as a bit set


class Example(NamedTuple):
    name: str
    colour: str
    evidence: Evidence


def example_pictures(
    ensemble: TreeEnsemble,
    number: int,
    max_depth: int | None,
    data: SeriesSet,
    labels: Sequence[Any] | None,
) -> list[Markup]:
    """A picture for each test in one member's diagram."""
    gallery = Gallery(data, labels, ensemble.classes or [])
    questions = ensemble.members[number].accept(_Questions(ensemble, data, max_depth))
    return [question_svg(question, gallery) for question in questions]


def series_section(ensemble: TreeEnsemble, data: SeriesSet, labels: list[Any]) -> Markup:
    """The part of a report that shows the tests of one member, or an ensemble's most useful."""
    if len(ensemble.members) == 1:
        questions = list(ensemble.members[0].accept(_Questions(ensemble, data, None)))
        which = "For each question, these are real series that came to it"
    else:
        earned: dict[Any, float] = defaultdict(float)
        for predicate, credit in ensemble.credits():
            earned[predicate] += credit
        best = enumerate(nlargest(_ENSEMBLE_QUESTIONS, earned, earned.__getitem__), 1)
        questions = [Question(f"Question {n}", test, bits.full_mask(len(data))) for n, test in best]
        which = "These are the questions that the members rely on most, each with real series"
    if not questions:
        return Markup()
    shown, gallery = questions[:_MOST_QUESTIONS], Gallery(data, labels, ensemble.classes or [])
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


class _Questions(NamedTuple):
    """A visitor that lists the tests of a member, each with the series that come to it."""

    ensemble: TreeEnsemble
    data: SeriesSet
    max_depth: int | None

    def tree(self, tree: Tree) -> Iterator[Question]:
        reaching = {0: bits.full_mask(len(self.data))}
        for node in sorted(opened(tree, self.max_depth)):
            yes, no = tree.children[node]
            reaching[yes] = reaching[node] & tree.predicates[yes].mask(self.data)
            reaching[no] = reaching[node] ^ reaching[yes]
            yield Question(f"Box {node + 1}", tree.predicates[yes], reaching[node])

    def rule_list(self, rules: RuleList) -> Iterator[Question]:
        undecided = bits.full_mask(len(self.data))
        for rule in islice(rules.leaves, self.max_depth):
            asked, premises = undecided, self.ensemble.rule(rules, rule).premises
            for part, premise in enumerate(premises, 1):
                title = f"Rule {rule + 1}, part {part}" if len(premises) > 1 else f"Rule {rule + 1}"
                yield Question(title, premise, asked)
                asked &= premise.mask(self.data)
            undecided ^= asked


class Gallery(NamedTuple):
    """Series to pick examples from, each with its class if that is known."""

    data: SeriesSet
    labels: Sequence[Any] | None
    classes: Sequence[Any]

    def example(self, question: Question, case: int) -> Example:
        name, colour = f"Series {svg.shortened(self.data.number(case), 80)}", svg.MUTED
        if self.labels:
            label = self.labels[case]
            name += f" ({svg.shortened(label, 170)})"
            colour = svg.colour(self.classes.index(label)) if label in self.classes else colour
        return Example(name, colour, question.predicate.formula.evidence(self.data.take([case])))

    def typical(self, question: Question, side: int) -> list[Example]:
        """The first series of each of a side's commonest classes, or two of its only class."""
        by_class: dict[Any, list[int]] = {}
        for case in bits.members(side):
            by_class.setdefault(self.labels and self.labels[case], []).append(case)
        groups = sorted(by_class.values(), key=len, reverse=True)[:_EXAMPLES]
        if len(groups) != 1:
            return [self.example(question, group[0]) for group in groups]
        first, *second = (self.example(question, case) for case in groups[0][:2])
        return [first, *(twin._replace(colour=svg.tint(twin.colour, 0.5)) for twin in second)]


def question_svg(question: Question, gallery: Gallery) -> Markup:
    """The question in words, and under it a column of plots for yes and another for no."""
    heading = f"{question.title}: {question.predicate.english()}?"
    title, y = svg.paragraph(heading, 0, 0, _WIDTH / 1.08, 13, font_weight=700)
    formula, y = svg.paragraph(question.predicate, 0, y, _WIDTH, 11, fill=svg.MUTED)
    passing = question.cases & question.predicate.mask(gallery.data)
    sides = {"Yes": passing, "No": question.cases ^ passing}
    examples = [gallery.typical(question, side) for side in sides.values()]
    both, pieces, bottom = examples[0] + examples[1], [*title, *formula], 0.0
    for column, (answer, side) in enumerate(sides.items()):
        panel, height = _panel(f"{answer}: {popcount(side):,} series", examples[column], both)
        pieces.append(svg.moved(column * (_WIDTH - _PANEL), y + 8, *panel))
        bottom = max(bottom, y + 8 + height)
    traces = both[0].evidence.traces if both else []
    if len(traces) == 1 and traces[0].summary:
        pieces.append(svg.moved(0, bottom + 10, _spread(question, gallery, traces[0].summary)))
        bottom += _SPREAD_HEIGHT + 4
    return svg.document(_WIDTH + 2 * _MARGIN, bottom + 30, heading, svg.moved(_MARGIN, 10, *pieces))


def _spread(question: Question, gallery: Gallery, summary: str) -> Markup:
    """A summary such as a range is one number per series, so it has an axis of its own."""
    summaries = TALLIES if summary == "shape" else [summary]
    formula = question.predicate.formula.expression
    tests = (part for part in parts(formula) if head(part) in ORDERINGS)
    _, signal, threshold = next(test for test in tests if head(test[1]) in summaries)
    cases = bits.members(question.cases)
    dots, yes_side = [], "left"
    for case in cases[:: math.ceil(len(cases) / _MOST_DOTS)]:
        _, colour, evidence = gallery.example(question, case)
        if (value := evidence.traces[0].value) is not None and not math.isnan(value):
            dots.append((value, colour))
            if value != threshold and (value > threshold) == evidence.holds:
                yes_side = "right"
    title = f"The shape's {signal[0]}" if summary == "shape" else show(signal)
    title += f", a dot for each of {len(dots)} series. "
    title += f"Yes is {yes_side} of the dashed line at {exact(threshold)}."
    values = [threshold, *(value for value, _ in dots)]
    plot = Plot(_WIDTH, _SPREAD_HEIGHT, values, [-1, 5], title, y_ticks=False)
    for index, (value, colour) in enumerate(dots):
        plot.dots([value], [index % 5], colour, radius=3)
    plot.upright(threshold)
    return plot.markup()


def _panel(title: str, examples: list[Example], both: list[Example]) -> tuple[list[Markup], float]:
    """A plot for each comparison in the formula, and then why each example got its answer."""
    pieces = [svg.text(0, 14, title, font_weight=700), svg.line(0, 20, _PANEL, 20, svg.GRID)]
    y = 24.0
    for index in range(min([_MOST_TRACES, *(len(e.evidence.traces) for e in both)])):
        if examples:
            plot, height = _plot(index, examples, both)
            pieces.append(svg.moved(0, y, plot))
            y += height
    for example in examples:
        pieces.append(svg.line(0, y + 11, 18, y + 11, example.colour, stroke_width=3))
        why = f"{example.name}: {example.evidence.text}"
        reason, y = svg.paragraph(why, 24, y, _PANEL - 24, 11)
        pieces += reason
    return pieces, y


def _plot(index: int, examples: list[Example], both: list[Example]) -> tuple[Markup, float]:
    """One comparison for these examples, on axes that suit both sides, and its height."""
    traces = [example.evidence.traces[index] for example in both]
    first, label = traces[0], printable(traces[0].label)
    steps = 0, max(len(trace.values) - 1 for trace in traces) or 1
    # What is only true or false gets a lane for each example, since such lines would overlap.
    if in_lanes := not first.comparison or first.summary in ("count", "share"):
        height, levels, title = 100, [0.5, -_EXAMPLES + 0.5], f"steps at which {label}"
    else:
        height, levels, title = 150, [value for trace in traces for value in trace.values], label
    if first.summary == "shape":
        title += " (a dot at each occurrence, and one in bold)"
    if first.threshold is not None:
        levels.append(first.threshold)
        title += f" (dashed line: {exact(first.threshold)})"
    plot = Plot(_PANEL, height, steps, levels, title, "step", whole_x=True, y_ticks=not in_lanes)
    start, end = first.window[0], max(e.evidence.traces[index].window[1] for e in examples)
    if start <= end:
        plot.shade(start, end)
    for lane, example in reversed(list(enumerate(examples))):
        trace = example.evidence.traces[index]
        marked = trace.steps if len(trace.steps) <= _MOST_MARKS else []
        if in_lanes:
            plot.strip(trace.values, -lane, example.colour)
            plot.dots(marked, [-lane] * len(marked), svg.INK)
        else:
            _draw_signal(plot, trace, marked, example.colour)
    if first.threshold is not None:
        plot.level(first.threshold)
    return plot.markup(), height


def _draw_signal(plot: Plot, trace: Trace, marked: list[int], colour: str) -> None:
    plot.line(range(len(trace.values)), trace.values, colour)
    plot.dots(marked, [trace.values[step] for step in marked], colour, radius=3.5)
    if trace.example:
        plot.line(trace.example, pick(trace.values, trace.example), colour, stroke_width=4.5)
        starts = trace.steps[:: len(trace.steps) // _WIDTH + 1]
        plot.dots(starts, pick(trace.values, starts), colour, radius=2)
    if trace.summary == "mean" and trace.value is not None:
        plot.line(trace.window, [trace.value] * 2, colour, stroke_width=2.5)
