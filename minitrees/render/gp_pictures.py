"""Pictures of Gaussian processes: traces, a fit with its band, and each draw's predictions."""

from __future__ import annotations

import math
from collections.abc import Mapping, Sequence
from itertools import chain
from typing import Any, NamedTuple

from ..gp.diagnostics import Diagnostics
from . import svg
from .plot import Plot
from .svg import Markup

_WIDTH = 840
_MOST_TRACES, _MOST_BARS, _MOST_CURVES = 9, 12, 6


class _Panel(NamedTuple):
    markup: Markup
    height: float


def traces_svg(diagnostics: Diagnostics) -> Markup:
    """Each parameter along each chain. Chains that mix look like one fuzzy band."""
    return _stacked("Traces of the sampler", _traces(diagnostics))


def fit_svg(
    xs: Sequence[float],
    values: Sequence[float],
    intervals: Sequence[tuple[float, float]],
    data: Sequence[tuple[float, float]] = (),
    title: str = "The fit, with its band",
    labels: tuple[str, str] = ("x", "y"),
) -> Markup:
    """A one-dimensional fit with its band, over the (x, y) of the data."""
    return _stacked(title, _fit((_WIDTH, 300), xs, values, intervals, data, (title, *labels)))


def draws_svg(predictions: Sequence[Sequence[float]], labels: Sequence[float]) -> Markup:
    """Each draw's predictions as a faint line, over the held-out labels as dots."""
    title = "Each draw's predictions (lines) and the held-out labels (dots)"
    means = [sum(column) / len(column) for column in zip(*predictions)]
    order = sorted(range(len(labels)), key=lambda case: (labels[case], means[case]))
    xs, x_label = range(1, len(order) + 1), "held-out cases, by label and then by prediction"
    plot = Plot(_WIDTH, 300, xs, chain(labels, *predictions), title, x_label, "prediction")
    opacity = max(0.04, min(1.0, 6 / len(predictions)))
    for draw in predictions:
        plot.line(xs, [draw[case] for case in order], svg.colour(0), stroke_opacity=opacity)
    plot.dots(xs, [labels[case] for case in order], svg.colour(5), radius=3)
    return _stacked(title, _Panel(plot.markup(), 300))


def gp_svg(model: Any) -> Markup:
    """A fitted estimator: its relevances, its answer along one feature, and any traces."""
    panels = [_bars(model.importances())]
    if profile := model.profile():
        feature, xs, curves, data = profile
        others = "" if len(model.inputs_) == 1 else ", with the other features in step"
        title = f"The prediction and its 95% band along {svg.shortened(feature, 300)}{others}"
        plots, across = [], min(len(curves), 3)
        for label, values, intervals in curves[:_MOST_CURVES]:
            size = _WIDTH / across, 250 if across == 1 else 170
            y_label = model.schema_.target or "y" if label is None else "probability"
            plots.append(_fit(size, xs, values, intervals, data, (label or "", feature, y_label)))
        panels.append(_grid(title, plots, across))
    if model.diagnostics_:
        panels.append(_traces(model.diagnostics_))
    return _stacked("A Gaussian process", *panels)


def _stacked(title: str, *panels: _Panel) -> Markup:
    parts, top = [], 10.0
    for panel in panels:
        parts.append(svg.moved(10, top, panel.markup))
        top += panel.height + 16
    return svg.document(_WIDTH + 20, top, title, *parts)


def _bars(relevances: Mapping[str, float]) -> _Panel:
    ranked = sorted(relevances.items(), key=lambda item: -item[1])[:_MOST_BARS]
    which = "each feature" if len(ranked) == len(relevances) else f"the top {len(ranked)} features"
    parts = [svg.text(0, 14, f"Relevance of {which}", font_weight="bold")]
    left = 12 + min(240.0, max(svg.text_width(name) for name, _ in ranked))
    for row, (name, share) in enumerate(ranked):
        y, length = 26 + 20 * row, 420 * share / (ranked[0][1] or 1)
        parts.append(svg.text(left - 8, y + 11, svg.shortened(name, 240), "end"))
        parts.append(svg.rect(left, y, length, 14, svg.colour(0)))
        parts.append(svg.text(left + length + 6, y + 11, f"{share:.0%}", fill=svg.MUTED))
    return _Panel(svg.join(parts), 26 + 20 * len(ranked))


def _grid(title: str, plots: Sequence[_Panel], across: int) -> _Panel:
    parts, height = [svg.text(0, 14, title, font_weight="bold")], plots[0].height + 8
    for place, plot in enumerate(plots):
        row, column = divmod(place, across)
        parts.append(svg.moved(column * _WIDTH / across, 24 + height * row, plot.markup))
    return _Panel(svg.join(parts), 24 + height * math.ceil(len(plots) / across))


def _fit(
    size: tuple[float, float],
    xs: Sequence[float],
    values: Sequence[float],
    intervals: Sequence[tuple[float, float]],
    data: Sequence[tuple[float, float]],
    words: tuple[str, str, str],
) -> _Panel:
    data_xs, data_ys = [x for x, _ in data], [y for _, y in data]
    lows, highs = zip(*intervals)
    plot = Plot(*size, [*xs, *data_xs], [*lows, *highs, *data_ys], *words)
    plot.band(xs, lows, highs, svg.colour(0))
    plot.line(xs, values, svg.colour(0), stroke_width=2)
    plot.dots(data_xs, data_ys, svg.INK)
    return _Panel(plot.markup(), size[1])


def _traces(diagnostics: Diagnostics) -> _Panel:
    plots = []
    for name in diagnostics.least_certain(_MOST_TRACES):
        trace = diagnostics.traces[name]
        steps = range(1, len(trace[0]) + 1)
        size, r_hat = diagnostics.effective_size[name], diagnostics.r_hat[name]
        health = f"draw ({size:.0f} effective, R-hat {r_hat:.2f})"
        plot = Plot(_WIDTH / 3, 140, steps, chain(*trace), name, health, whole_x=True)
        for index, draws in enumerate(trace):
            plot.line(steps, draws, svg.colour(index), stroke_width=1)
        plots.append(_Panel(plot.markup(), 140))
    which = "" if len(plots) == len(diagnostics.traces) else " of the least certain parameters"
    return _grid(f"Traces{which}, a colour for each chain: they should overlap", plots, 3)
