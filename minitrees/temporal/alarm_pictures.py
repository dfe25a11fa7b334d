"""A log over time: its true events, a model's alarms, and the channels that the model relies on."""

from __future__ import annotations

import math
from collections.abc import Sequence
from itertools import accumulate, groupby
from typing import Any

from ..data.columns import pick
from ..render import svg
from ..render.plot import Plot
from ..render.report.html import aside, figure, table
from ..render.svg import Markup, tag
from .alarms import AlarmScores, clock_of, in_order, unit_for
from .operators.windows import Duration
from .steps import Steps

_WIDTH, _LANE, _STRIP = 900, 96, 58
_COLUMNS = 850  # Rows are pooled into so many columns, so a long log makes no larger a picture.
_MOST_SERIES, _MOST_CHANNELS = 8, 4
_CHANNEL: Any = {"colour": svg.PALETTE[0], "stroke_width": 1}
_ALARM: Any = {"colour": svg.PALETTE[5], "stroke_width": 3, "stroke_linecap": "square"}
_UNITS = {"w": "weeks", "d": "days", "h": "hours", "min": "minutes", "s": "seconds"}


def alarm_parts(model: Any, scores: AlarmScores, X: Steps, y: Any, predicted: Any) -> list[Markup]:
    """The part of a report that judges the alarms."""
    rows = [[name.capitalize(), words] for name, words in scores.lines().items()]
    meaning = (
        "An alarm is a run of rows for which the event is predicted. An event is caught if an "
        "alarm overlaps it, and an alarm that overlaps no event is false. The lead time is from "
        "the start of the alarm to the moment when the event happens."
    )
    listing = table(["", "In the test"], rows, "wt")
    picture = figure(timeline(model, X, y, predicted, scores.positive))
    return [tag("h3", "Its alarms"), listing, aside(meaning), picture]


def timeline(model: Any, X: Steps, y: Any, predicted: Sequence[Any], event: Any) -> Markup:
    """A lane for the events (unless `y` is None), one for the alarms, and one for each channel."""
    every = in_order(X, range(len(X)))
    every.sort(key=lambda rows: event not in pick(y or predicted, rows))
    shown, (clock, in_seconds) = every[:_MOST_SERIES], clock_of(X)
    rows: list[int] = []
    moments: list[float] = []
    for series in shown:
        shift = clock[X.at[series[0]]] - (moments[-1] if moments else 0)
        moments += [clock[step] - shift for step in pick(X.at, series)]
        rows += series
    unit = unit_for(moments[-1]) if in_seconds else "steps"
    size, width = Duration.units.get(unit, 1), (moments[-1] or 1) / _COLUMNS
    pooled = groupby(zip(moments, rows), lambda pair: pair[0] // width)
    columns = [(at * width / size, [row for _, row in pairs]) for at, pairs in pooled]
    span = 0, moments[-1] / size

    def flagged(labels: Sequence[Any]) -> list[tuple[float, float]]:
        """The stretches in which some row has the event's label."""
        runs = groupby(columns, lambda column: event in pick(labels, column[1]))
        return [(xs[0], xs[-1]) for is_on, run in runs if is_on and (xs := [x for x, _ in run])]

    name = svg.shortened(event, 200)
    events, alarms = flagged(y) if y else [], flagged(predicted)
    title = f"Alarms for {name}, in orange" + (", and the true events, shaded" if y else "")
    lanes = [(title, [[(x, 0.0) for x in stretch] for stretch in alarms])]
    for channel in _main_channels(model):
        column = X.steps.column(channel)
        title = f"{svg.shortened(channel, 300)}: {column.take(pick(X.at, rows)).describe()}"
        lanes.append((title, [_outline(column, X.at, columns)]))
    joins = [moments[end] / size for end in accumulate(map(len, shown[:-1]))]
    pictures: list[Markup] = []
    for title, lines in lanes:
        height, style = (_LANE, _CHANNEL) if pictures else (_STRIP, _ALARM)
        levels = [level for line in lines for _, level in line]
        plot = Plot(_WIDTH, height, span, levels, title, whole_x=True, y_ticks=False)
        for first, last in events:
            plot.shade(first, last)
        for x in joins:
            plot.upright(x)
        for line in lines:
            plot.line([x for x, _ in line], [level for _, level in line], **style)
        pictures.append(svg.document(_WIDTH, height, title, plot.markup()))
    caption = f"Time in {_UNITS.get(unit, unit)}."
    if len(every) > 1:
        ids = ", ".join(X.series.number(X.owners[series[0]]) for series in shown)
        caption += f" {len(shown)} of the {len(every):,} series are laid end to end: {ids}."
    words, bottom = svg.paragraph(caption, 34, 0, _WIDTH - 46, fill=svg.MUTED)
    pictures.append(svg.document(_WIDTH, bottom + 8, caption, *words))
    return svg.stacked("Events and alarms over time", pictures)


def _main_channels(model: Any) -> list[str]:
    shares = model.importances()
    used = list(filter(shares.get, shares)) or list(shares)
    return sorted(used, key=shares.get, reverse=True)[:_MOST_CHANNELS]


def _outline(channel: Any, at: Sequence[int], columns: Any) -> list[tuple[float, float]]:
    """The least and the greatest value in each column, so that spikes survive."""
    points, missing = [], channel.MISSING
    for x, rows in columns:
        values = [v for v in pick(channel.stored, pick(at, rows)) if v == v and v != missing]
        points += [(x, min(values, default=math.nan)), (x, max(values, default=math.nan))]
    return points
