"""Pictures of Gaussian processes, and their section of a report."""

from __future__ import annotations

import math
from collections.abc import Mapping, Sequence
from itertools import accumulate, chain

from ..core.compat import dot
from ..render import svg
from ..render.plot import Plot
from ..render.report.html import figure, paragraph
from ..render.svg import Markup
from .diagnostics import Diagnostics
from .estimators import GPModel
from .posterior import Estimate

_WIDTH = 840
_MOST_TRACES, _MOST_BARS, _MOST_CURVES = 9, 12, 6


def traces_svg(diagnostics: Diagnostics) -> Markup:
    """Each parameter along each chain. Chains that mix look like one fuzzy band."""
    plots = []
    for name in diagnostics.least_certain(_MOST_TRACES):
        trace = diagnostics.traces[name]
        steps = range(1, len(trace[0]) + 1)
        size, r_hat = diagnostics.effective_size[name], diagnostics.r_hat[name]
        health = f"draw ({size:.0f} effective, R-hat {r_hat:.2f})"
        plot = Plot(_WIDTH / 3, 140, steps, chain(*trace), name, health, whole_x=True)
        for index, draws in enumerate(trace):
            plot.line(steps, draws, svg.colour(index), stroke_width=1)
        plots.append(plot.markup())
    which = "" if len(plots) == len(diagnostics.traces) else " of the least certain parameters"
    return _grid(f"Traces{which}, a colour for each chain: they should overlap", plots, 3, 140)


def fit_svg(
    xs: Sequence[float],
    values: Sequence[float],
    intervals: Sequence[tuple[float, float]],
    data: Sequence[tuple[float, float]] = (),
    title: str = "The fit, with its band",
    labels: tuple[str, str] = ("x", "y"),
) -> Markup:
    """A curve of `values` at `xs`, in a band of (low, high) `intervals`, over the (x, y) `data`.

    `title` heads the picture, and `labels` name its two axes.
    """
    plot = _fit((_WIDTH, 300), xs, list(map(Estimate, values, intervals)), data, ("", *labels))
    return _grid(title, [plot], 1, 300)


def draws_svg(predictions: Sequence[Sequence[float]], labels: Sequence[float]) -> Markup:
    """Each draw's `predictions` as a faint line, over the held-out `labels` as dots."""
    title = "Each draw's predictions (lines) and the held-out labels (dots)"
    means = [sum(column) / len(column) for column in zip(*predictions)]
    order = sorted(range(len(labels)), key=lambda case: (labels[case], means[case]))
    xs, x_label = range(1, len(order) + 1), "held-out cases, by label and then by prediction"
    plot = Plot(_WIDTH, 300, xs, chain(labels, *predictions), "", x_label, "prediction")
    opacity = max(0.04, min(1.0, 6 / len(predictions)))
    for draw in predictions:
        plot.line(xs, [draw[case] for case in order], svg.colour(0), stroke_opacity=opacity)
    plot.dots(xs, [labels[case] for case in order], svg.colour(5), radius=3)
    return _grid(title, [plot.markup()], 1, 300)


def model_svg(model: GPModel) -> Markup:
    """A fitted estimator: its relevances, its answer along one feature, and any traces."""
    panels = [_bars(model.importances())]
    if model.posteriors_ and any(used.scale and used.scale.spread for used in model.inputs_):
        panels.append(_profile(model))
    if model.diagnostics_:
        panels.append(traces_svg(model.diagnostics_))
    return svg.stacked("A Gaussian process", panels)


def report_section(model: GPModel) -> list[Markup]:
    """What a report says about how the model decides."""
    about = (
        "A Gaussian process has no rules. It predicts from the training cases that resemble a "
        "new one, and says how sure it is. A column's relevance is how much it counts in that "
        "resemblance. A band is wide where the model is unsure."
    )
    parts = [paragraph(about), figure(model_svg(model)), svg.tag("h3", "Diagnostics")]
    parts.append(paragraph(model._method()))
    if not (diagnostics := model.diagnostics_):
        return [*parts, paragraph("Nothing was sampled, so there is no sampler to check.")]
    table = svg.tag("pre", svg.join(diagnostics.table().split("\n"), "\n"))
    return [*parts, *map(paragraph, diagnostics.verdict()), table]


def _profile(model: GPModel) -> Markup:
    """The predictions along the most relevant number, with the other features in step."""
    relevances = list(model.importances().values())
    starts = accumulate((used.width for used in model.inputs_), initial=0)
    numbers = [(u.column, u.scale, at) for u, at in zip(model.inputs_, starts) if u.scale]
    column, scale, at = max(numbers, key=lambda n: (n[1].spread > 0, relevances[n[0]]))
    seen = [point[at] for point in model.points_]
    grid = [min(seen) + (max(seen) - min(seen)) * step / 80 for step in range(81)]
    # Each feature follows its regression line on this one. Holding correlated features still
    # would lead through places where no case ever lies.
    spread = dot(seen, seen)
    lines = [(sum(other) / len(seen), dot(other, seen) / spread) for other in zip(*model.points_)]
    path = [tuple(level + slope * x for level, slope in lines) for x in grid]
    bands, observed = model._profile(path)

    feature, alone = model.schema_.fields[column].name, len(model.points_[0]) == 1
    xs = list(map(scale.restore, grid))
    data = list(zip(map(scale.restore, seen), observed)) if alone else []
    y_label = "probability" if model._classes else model.schema_.target or "y"
    across = min(len(bands), 3)
    size = _WIDTH / across, 250 if across == 1 else 170
    plots = [
        _fit(size, xs, band, data, (label, feature, y_label))
        for label, band in list(bands.items())[:_MOST_CURVES]
    ]
    others = "" if alone else ", with the other features in step"
    title = f"The prediction and its 95% band along {svg.shortened(feature, 300)}{others}"
    return _grid(title, plots, across, size[1])


def _bars(relevances: Mapping[str, float]) -> Markup:
    ranked = sorted(relevances.items(), key=lambda item: -item[1])[:_MOST_BARS]
    which = "each feature" if len(ranked) == len(relevances) else f"the top {len(ranked)} features"
    parts, left = [], 12 + min(240.0, max(svg.text_width(name) for name, _ in ranked))
    for row, (name, share) in enumerate(ranked):
        y, length = 20 * row, 420 * share / (ranked[0][1] or 1)
        parts.append(svg.text(left - 8, y + 11, svg.shortened(name, 240), "end"))
        parts.append(svg.rect(left, y, length, 14, svg.colour(0)))
        parts.append(svg.text(left + length + 6, y + 11, f"{share:.0%}", fill=svg.MUTED))
    return _grid(f"Relevance of {which}", [svg.join(parts)], 1, 20 * len(ranked))


def _grid(title: str, plots: Sequence[Markup], across: int, height: float) -> Markup:
    """A whole picture: rows of plots of this `height`, under a title."""
    parts, step = [svg.text(10, 24, title, font_weight="bold")], height + 8
    for place, plot in enumerate(plots):
        row, column = divmod(place, across)
        parts.append(svg.moved(10 + column * _WIDTH / across, 34 + step * row, plot))
    return svg.document(_WIDTH + 20, 40 + step * math.ceil(len(plots) / across), title, *parts)


def _fit(
    size: tuple[float, float],
    xs: Sequence[float],
    band: Sequence[Estimate],
    data: Sequence[tuple[float, float]],
    words: tuple[str, str, str],
) -> Markup:
    data_xs, data_ys = [x for x, _ in data], [y for _, y in data]
    values, intervals = zip(*band)
    lows, highs = zip(*intervals)
    plot = Plot(*size, [*xs, *data_xs], [*lows, *highs, *data_ys], *words)
    plot.band(xs, lows, highs, svg.colour(0))
    plot.line(xs, values, svg.colour(0), stroke_width=2)
    plot.dots(data_xs, data_ys, svg.INK)
    return plot.markup()
