"""A scorecard as a small plot for each term, with the share of the training cases at each step."""

from __future__ import annotations

import math
from collections.abc import Sequence
from typing import Any

from ..core.text import percent
from ..render import svg
from ..render.report import html
from ..render.svg import Markup
from ..tree.ensemble import TreeEnsemble
from ..tree.predicates import MISSING_PASSES, cell_text
from .card import Card, Line, Rung, as_ladder, as_printed, cards, how_to_read, strongest

_WIDTH, _ACROSS, _MOST_TERMS = 330, 3, 60
_SMALL: dict[str, Any] = {"font_size": 10, "fill": svg.MUTED}
_KEY = "Grey shows the share of the training cases at each step."


def picture(ensemble: TreeEnsemble) -> Markup:
    """The plots in a grid, card by card, and how to read them."""
    parts, y, width = [], 0.0, _WIDTH * _ACROSS
    for card in cards(ensemble):
        parts.append(svg.text(12, y + 26, _heading(card), font_size=16, font_weight="bold"))
        ends = [y + 36] * _ACROSS
        for plot in _plots(card):
            column = ends.index(min(ends))
            parts.append(svg.moved(column * _WIDTH, ends[column], plot))
            ends[column] += svg.dimensions(plot)[1]
        y = max(ends)
    meaning, look_up = how_to_read(ensemble)
    words, y = svg.paragraph(" ".join([_KEY, *meaning.split("\n")]), 12, y, 0.8 * width)
    for name, *cells in look_up:
        y += 18
        words += [svg.text(180 + 50 * at, y, cell, "end") for at, cell in enumerate(cells)]
        words.append(svg.text(12, y, name))
    return svg.document(width, y + 14, "A scorecard", *parts, *words)


def report_section(ensemble: TreeEnsemble) -> list[Markup]:
    """The same plots, set to wrap on a narrow page."""
    meaning, look_up = how_to_read(ensemble)
    parts = [html.paragraph(meaning.replace("\n", " "))]
    parts += [html.table(look_up[0], look_up[1:], "w" + "n" * len(look_up[0]))] if look_up else []
    parts += map(html.paragraph, [*ensemble.wording.legend(), _KEY])
    for card in cards(ensemble):
        wrapping = "display:flex;flex-wrap:wrap;align-items:flex-start"
        parts += [svg.tag("h3", _heading(card)), svg.tag("div", *_plots(card), style=wrapping)]
    return parts


def _heading(card: Card) -> str:
    cut = f"; the {_MOST_TERMS} strongest terms" if len(card.terms) > _MOST_TERMS else ""
    return f"Points for {svg.shortened(card.name, 400)}: start at {card.signed(card.start)}{cut}"


def _plots(card: Card) -> list[Markup]:
    """All share one scale, so that a term that matters more looks larger."""
    terms = [as_printed(card.terms[number]) for number in strongest(card, _MOST_TERMS)]
    reach = max((max(x.points for x in t) - min(x.points for x in t) for t in terms), default=1)
    plots = []
    for lines in terms:
        title = " and ".join(lines[0].features)
        parts, y = (_stairs if lines[0].range else _bars)(card, lines, reach)
        heading = svg.text(12, 20, svg.shortened(title, _WIDTH - 40), font_weight="bold")
        plots.append(svg.document(_WIDTH, y + 14, f"Points for {title}", heading, *parts))
    return plots


def _stairs(card: Card, lines: Sequence[Line], reach: float) -> tuple[list[Markup], float]:
    """Steps of equal width, with each cut written under the line where it falls."""
    width, top = (_WIDTH - 36) / len(lines), max(line.points for line in lines)
    zero = 44 + 90 * top / reach
    floor = zero - 90 * min(line.points for line in lines) / reach + 40
    parts, path = [svg.line(12, zero, _WIDTH - 24, zero, svg.GRID)], ""
    widest = max(svg.text_width(card.signed(line.points), 1) for line in lines)
    size = max(7.0, min(10.0, 0.85 * width / widest))
    for at, line in enumerate(lines):
        test = line.range
        x, y, height = 12 + at * width, zero - 90 * line.points / reach, 24 * line.share
        path += f"{'L' if at and test.low < test.high else 'M'}{x:.1f},{y:.1f}h{width:.1f}"
        parts.append(
            svg.text(
                x + width / 2,
                y - 5,
                card.signed(line.points) if line.points else "0",
                "middle",
                font_size=size,
            )
        )
        parts.append(svg.rect(x + 1, floor - height, width - 2, height, svg.LINE))
        parts.append(
            svg.text(x + width / 2, floor - height - 3, percent(line.share), "middle", **_SMALL)
        )
        if test.missing == MISSING_PASSES:
            words = "or missing" if test.low < test.high else "missing"
            parts.append(svg.text(x + width / 2, floor + 36, words, "middle", **_SMALL))
        if test.low < test.high < math.inf:
            below = floor + 13 + 11 * (at % 2) * (len(lines) > 5)
            parts.append(svg.line(x + width, floor, x + width, below - 9, svg.MUTED))
            parts.append(
                svg.text(
                    x + width,
                    below,
                    f"≤ {cell_text(test.high, test.feature)}",
                    "middle",
                    font_size=10,
                )
            )
    parts.append(svg.tag("path", d=path, fill="none", stroke=svg.colour(0), stroke_width=2))
    return parts, floor + 26


def _bars(card: Card, lines: Sequence[Line], reach: float) -> tuple[list[Markup], float]:
    """For steps that have no order: each one's test, and under it its points and its cases."""
    parts, y, scale = list[Markup](), 24.0, 130 / reach
    zero = 60 - scale * min(line.points for line in lines)
    if isinstance(lines[0], Rung):
        english, _, labels = as_ladder(lines)
        parts, y = svg.paragraph(english, 12, y, _WIDTH - 36, 11, fill=svg.MUTED)
    else:
        labels = [line.label for line in lines]
    for line, label in zip(lines, labels):
        for row in svg.wrapped(label, _WIDTH - 36, 11, most=20):
            y += 14
            parts.append(svg.text(12, y, row, font_size=11))
        y, length = y + 14, scale * line.points
        parts.append(
            svg.text(50, y, card.signed(line.points) if line.points else "0", "end", font_size=10)
        )
        parts.append(svg.rect(zero + min(length, 0), y - 8, abs(length) + 1, 8, svg.colour(0)))
        parts.append(svg.rect(250, y - 8, 56 * line.share, 8, svg.LINE))
        parts.append(svg.text(246, y, percent(line.share), "end", **_SMALL))
    return parts, y
