"""The part of a report that says how well the model ranks cases by risk."""

from __future__ import annotations

import math
from itertools import accumulate, groupby

from ...core.text import percent
from ...models.held_out import METRICS, HeldOut
from ...models.ranking import score_levels
from .. import svg
from ..plot import Plot
from ..svg import Markup, tag
from .html import aside, figure, name, paragraph, table

_WIDTH, _HEIGHT = 380, 290  # At this size a phone shows the whole picture.
_BANDS, _SMALLEST_BAND = 10, 20
_RISKIEST = 0.1  # the share of the cases that the gains curve is read at


def ranking_scores(held_out: HeldOut) -> tuple[Markup, list[Markup]]:
    """A sentence for the top of the page, and the details."""
    positive, auc = name(held_out.positive), held_out.score(METRICS["auc"])
    truth = [label == held_out.positive for label in held_out.truth]
    risks = held_out.risks(held_out.positive)
    found = held_out.found()
    flagged, positives = held_out.predicted.count(held_out.positive), sum(truth)
    decisions = (
        f" finds {percent(found / positives)} of them (recall), and is right "
        f"{percent(found / flagged)} of the times that it says so (precision)."
        if flagged
        else " never gives that answer; a lower threshold would flag the riskiest cases."
    )
    verdict = [
        "On cases held back from training its ",
        tag("strong", f"AUC is {auc:.3f}"),
        ": that is how often it gives a case of ",
        positive,
        " a higher risk than another case, where a guess gets 0.5",
        "." if auc > 0.5 else ", so the model is no better than that guess.",
        f" At its threshold it{decisions}",
    ]
    details = [_against_a_guess(held_out), *_gains(truth, risks, positive)]
    return svg.join(verdict), details + _calibration(truth, risks, positive)


def _against_a_guess(held_out: HeldOut) -> Markup:
    guess = held_out.guessed()
    rows = [
        [
            metric.title[0].upper() + metric.title[1:],
            *(f"{answers.score(metric):.3f}" for answers in (held_out, guess)),
            "higher" if metric.sign > 0 else "lower",
        ]
        for metric in METRICS.values()
        if metric.reads == "probabilities"
    ]
    return table(["", "This model", "One risk for all", "Better is"], rows, "tnnw")


def _gains(truth: list[bool], risks: list[float], positive: Markup) -> list[Markup]:
    levels, size, positives = score_levels(truth, risks), len(truth), sum(truth)
    seen = [100 * count / size for count in accumulate(map(sum, levels), initial=0)]
    found = [100 * n / positives for n in accumulate((level[1] for level in levels), initial=0.0)]
    plot = Plot(_WIDTH, _HEIGHT, (0, 100), (0, 100), "", "% of cases, riskiest first", "% found")
    plot.line((0, 100), (0, 100), svg.MUTED, stroke_dasharray="5 3")
    plot.line(seen, found, svg.PALETTE[0], stroke_width=2)
    at = next(at for at, share in enumerate(seen) if share >= 100 * _RISKIEST)
    return [
        tag("h3", "Starting with the riskiest cases"),
        paragraph(
            f"The riskiest {percent(seen[at] / 100)} of the cases hold "
            f"{percent(found[at] / 100)} of those that are ",
            positive,
            ". The dashed line is what picking at random finds.",
        ),
        figure(svg.document(_WIDTH, _HEIGHT, "Gains curve", plot.markup())),
    ]


def risk_bands(truth: list[bool], risks: list[float]) -> list[tuple[float, float]]:
    """The mean risk and the real share of positives, in bands of about equally many cases."""
    wanted = max(_SMALLEST_BAND, len(truth) / _BANDS)
    bands: list[list[tuple[float, bool]]] = [[]]
    for _, tied in groupby(sorted(zip(risks, truth)), key=lambda case: case[0]):
        if len(bands[-1]) >= wanted:
            bands.append([])
        bands[-1] += tied
    if len(bands) > 1 and len(bands[-1]) < _SMALLEST_BAND:
        bands[-2:] = [bands[-2] + bands[-1]]
    totals = ((map(math.fsum, zip(*band)), len(band)) for band in bands)
    return [(risk / size, real / size) for (risk, real), size in totals]


def _calibration(truth: list[bool], risks: list[float], positive: Markup) -> list[Markup]:
    said, real = ([100 * share for share in shares] for shares in zip(*risk_bands(truth, risks)))
    span = 0, max(*said, *real)
    plot = Plot(_WIDTH, _HEIGHT, span, span, "", "predicted risk, %", "real share, %")
    plot.line(span, span, svg.MUTED, stroke_dasharray="5 3")
    plot.line(said, real, svg.PALETTE[0])
    plot.dots(said, real, svg.PALETTE[0], 4)
    return [
        tag("h3", "Whether the risks come true"),
        paragraph("Each dot is a band of cases with like risks of ", positive, "."),
        figure(svg.document(_WIDTH, _HEIGHT, "Calibration", plot.markup())),
        aside("On the dashed line, a risk of 10% comes true one time in ten."),
    ]
