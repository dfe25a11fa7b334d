"""A pair of axes with lines, bands, dots and marks on them, as SVG."""

from __future__ import annotations

import math
from collections.abc import Iterable, Sequence
from itertools import groupby

from ..core.text import rounded
from . import svg
from .svg import Markup

_SMALL = 10  # the font size of ticks


class Axis:
    """Maps the range of some values, with a `margin` to spare, to pixels `start` to `end`."""

    def __init__(self, values: Iterable[float], start: float, end: float, margin: float = 0):
        finite = [value for value in values if math.isfinite(value)] or [0.0]
        low, high = min(finite), max(finite)
        self.middle = low / 2 + high / 2  # halves, because the plain difference can overflow
        self.reach = (high / 2 - low / 2) * (1 + margin)
        if self.reach < 1e-300:
            self.reach = max(abs(low) / 10, 1)
        self.start, self.end = start, end

    def __call__(self, value: float) -> float:
        """The pixel of a value. Values beyond the range stay at its edge."""
        share = min(1.0, max(0.0, (value - self.middle) / self.reach / 2 + 0.5))
        return self.start + share * (self.end - self.start)

    def ticks(self, spacing: float, whole: bool = False) -> list[tuple[float, str]]:
        """Round values at least `spacing` pixels apart, as (pixel, label)."""
        least = max(self.reach * min(1, 2 * spacing / abs(self.end - self.start)), whole)
        power = 10.0 ** math.floor(math.log10(least))
        step = next(power * times for times in (1, 2, 5, 10) if power * times >= least)
        centre, around = self.middle / step, self.reach / step + 1e-9
        multiples = range(math.ceil(centre - around), math.floor(centre + around) + 1)
        digits = max(4, len(str(round(centre))) + 1)
        return [(self(n * step), rounded(n * step, digits)) for n in multiples]


class Plot:
    """Axes that fill `width` by `height` and cover the values `xs` and `ys`.

    Draw on it in the data's units, then place `markup()` with `svg.moved` or `svg.document`.
    `whole_x` puts ticks at whole numbers only, as for steps.

    >>> plot = Plot(300, 200, xs=[0, 1], ys=[0, 1], x_label="predicted", y_label="observed")
    >>> plot.line([0, 1], [0, 1], svg.MUTED)
    >>> plot.dots([0.2, 0.7], [0.25, 0.6], svg.colour(0))
    >>> svg.document(300, 200, "Calibration", plot.markup()).count("<circle")
    2
    """

    def __init__(
        self,
        width: float,
        height: float,
        xs: Iterable[float],
        ys: Iterable[float],
        title: str = "",
        x_label: str = "",
        y_label: str = "",
        whole_x: bool = False,
        y_ticks: bool = True,
    ) -> None:
        top, bottom = 22 if title else 6, height - (34 if x_label else 20)
        self.y = Axis(ys, bottom, top, margin=0.1)
        levels = self.y.ticks(22) if y_ticks else []
        left = max([26, *(svg.text_width(label, _SMALL) for _, label in levels)])
        left += 24 if y_label else 8
        right = width - 12
        self.x = Axis(xs, left, right, margin=0 if whole_x else 0.04)
        small = {"font_size": _SMALL, "fill": svg.MUTED}
        self.parts = [svg.line(left, bottom, right, bottom, svg.LINE)]
        for y, label in levels:
            self.parts.append(svg.line(left, y, right, y, svg.GRID))
            self.parts.append(svg.text(left - 5, y + 3.5, label, "end", **small))
        for x, label in self.x.ticks(45, whole_x):
            self.parts.append(svg.line(x, bottom, x, bottom + 3, svg.LINE))
            self.parts.append(svg.text(x, bottom + 14, label, "middle", **small))
        if title:
            self.parts.append(svg.text(left, 14, svg.shortened(title, right - left)))
        if x_label:
            words = svg.shortened(x_label, right - left, _SMALL)
            self.parts.append(svg.text((left + right) / 2, height - 6, words, "middle", **small))
        if y_label:
            words = svg.shortened(y_label, bottom - top, _SMALL)
            upright = svg.text(0, 0, words, "middle", transform="rotate(-90)", **small)
            self.parts.append(svg.moved(12, (top + bottom) / 2, upright))

    def line(self, xs: Iterable[float], ys: Iterable[float], colour: str, **style: object) -> None:
        """A line that breaks at NaN. However many points it has, it keeps two per pixel."""
        path = ""
        for missing, run in groupby(zip(xs, ys), key=lambda point: math.isnan(point[1])):
            if not missing:
                pixels = _thinned([(self.x(x), self.y(y)) for x, y in run])
                path += f"M{_points(pixels)}h0"  # h0 makes a lone point show
        style = {"stroke_width": 1.3, "stroke_linecap": "round", **style}
        self.parts.append(
            svg.tag("path", d=path, fill="none", stroke=colour, stroke_linejoin="round", **style)
        )

    def band(
        self, xs: Sequence[float], lows: Iterable[float], highs: Iterable[float], colour: str
    ) -> None:
        """Shade between two curves."""
        outline = [*zip(xs, lows), *reversed(list(zip(xs, highs)))]
        points = _points((self.x(x), self.y(y)) for x, y in outline)
        self.parts.append(svg.tag("polygon", points=points, fill=colour, fill_opacity=0.2))

    def dots(
        self, xs: Iterable[float], ys: Iterable[float], colour: str, radius: float = 2.5
    ) -> None:
        pixels = [(self.x(x), self.y(y)) for x, y in zip(xs, ys) if not math.isnan(y)]
        marks = (svg.tag("circle", cx=x, cy=y, r=radius) for x, y in pixels)
        opacity = 0.5 if len(pixels) > 30 else None
        self.parts.append(svg.tag("g", *marks, fill=colour, fill_opacity=opacity))

    def shade(self, first: float, last: float) -> None:
        """Shade a stretch of the x axis from top to bottom."""
        left, right = self.x(first), self.x(last)
        height = self.y.start - self.y.end
        box = svg.rect(left - 1, self.y.end, right - left + 2, height, svg.LINE, fill_opacity=0.18)
        self.parts.append(box)

    def strip(self, flags: Sequence[float], y: float, colour: str) -> None:
        """A bar at height `y` over each run of steps whose flag is 1."""
        edges = (
            (round(self.x(step - 0.5)), round(self.x(step + 0.5)))
            for step, flag in enumerate(flags)
            if flag == 1
        )
        pixels = sorted({x for left, right in edges for x in range(left, max(right, left + 1))})
        path = ""
        for _, group in groupby(enumerate(pixels), key=lambda pair: pair[1] - pair[0]):
            run = [x for _, x in group]
            path += f"M{run[0]},{self.y(y):.0f}h{len(run)}"
        self.parts.append(svg.tag("path", d=path, stroke=colour, stroke_width=8))

    def level(self, value: float) -> None:
        """A dashed line across the plot."""
        self._dashed(self.x.start, self.y(value), self.x.end, self.y(value))

    def upright(self, value: float) -> None:
        """A dashed line down the plot."""
        self._dashed(self.x(value), self.y.start, self.x(value), self.y.end)

    def _dashed(self, x1: float, y1: float, x2: float, y2: float) -> None:
        self.parts.append(svg.line(x1, y1, x2, y2, svg.INK, stroke_dasharray="5 3"))

    def markup(self) -> Markup:
        return svg.join(self.parts)


def _thinned(pixels: list[tuple[float, float]]) -> list[tuple[float, float]]:
    """The lowest and the highest point in each column of pixels, so that spikes survive."""
    kept = []
    for _, group in groupby(pixels, key=lambda point: round(point[0])):
        column = sorted(group, key=lambda point: point[1])
        kept += sorted({column[0], column[-1]})
    return kept


def _points(pixels: Iterable[tuple[float, float]]) -> str:
    return " ".join(f"{x:.1f},{y:.1f}" for x, y in pixels)
