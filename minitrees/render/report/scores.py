"""The part of a report that says how well the model does on cases that it has not seen."""

from __future__ import annotations

import math
from itertools import accumulate, groupby
from operator import sub
from typing import Any

from ...core.text import counted, percent, rounded
from ...data.columns import Column
from ...models.base import Model, clone
from ...models.held_out import METRICS, HeldOut
from ...models.metrics import classification_report, confusion_matrix, r_squared, rms_error
from ...models.ranking import score_levels
from ...scoring.assessment import Assessment, assess, is_ranking, plan
from ...tree.rule_pruning import pessimistic_accuracy
from .. import svg
from ..plot import Plot
from ..svg import Markup, tag
from .html import aside, bar, figure, more, name, paragraph, scrolling, table

# Refitting a whole large forest would cost nearly as much as fitting it did.
_ROWS_TIMES_MEMBERS, _FEWEST_MEMBERS = 800_000, 25
_WIDEST_MATRIX, _MOST_CLASSES, _MOST_DOTS = 12, 60, 1000

_NO_BETTER = ", so the model is no better than that guess."
_WIDTH, _HEIGHT = 380, 290  # At this size a phone shows the whole picture.
_BANDS, _SMALLEST_BAND = 10, 20
_RISKIEST = 0.1  # the share of the cases that the gains curve is read at


def refit(model: Model, X: Any, y: list[Any], groups: Any, unused: list[Column]) -> Assessment:
    """The scores of copies of the model, with fewer members if the ensemble is large."""
    members, trials = getattr(model, "n_estimators", 1), plan(model, X, y, groups, 1, unused)
    affordable = max(_FEWEST_MEMBERS, _ROWS_TIMES_MEMBERS // len(y))
    if members <= affordable:
        return assess(model, X, y, trials)
    remark = (
        f". To save time the copy has {affordable} members instead of {members:,}, "
        "so the real model is likely to do a little better"
    )
    scores = assess(clone(model, n_estimators=affordable), X, y, trials)
    return Assessment(score._replace(how=score.how + remark) for score in scores)


def class_scores(held_out: HeldOut) -> tuple[list[str], list[Markup]]:
    """A sentence for the top of the page, and the details."""
    truth, predicted = held_out.truth, held_out.predicted
    commonest, size = held_out.commonest(), len(truth)
    right, guessed = size - sum(held_out.mistakes().values()), truth.count(commonest)
    low, high = wilson_interval(right, size)
    verdict = [
        "On cases held back from training it is right ",
        tag("strong", f"{percent(right / size, 1)} of the time"),
        ". Always answering ",
        name(commonest),
        f" would be right {percent(guessed / size, 1)} of the time",
        "." if right > guessed else _no_more_accurate(held_out),
    ]
    rivals = [
        ("This model", right, svg.PALETTE[0]),
        (svg.join(["Always ", name(commonest)]), guessed, svg.LINE),
    ]
    rows = [
        [who, f"{count:,} of {size:,}", percent(count / size, 1), bar(count / size, colour)]
        for who, count, colour in rivals
    ]
    luck = (
        f"Luck plays a part in a test of {counted(size, 'case')}. On many more like them, "
        f"expect between {percent(low, 1)} and {percent(high, 1)} (a 95% confidence interval)."
    )
    details = [table(["", "Right", "Accuracy", ""], rows, "tnnb"), aside(luck)]
    if is_ranking(held_out):  # Accuracy cannot judge a model of a rare class, so it comes second.
        verdict, ranking = ranking_scores(held_out)
        caution = paragraph("Accuracy counts a miss and a false alarm alike, whatever they cost.")
        details = [*ranking, tag("h3", "Its decisions"), caution, *details]
    return verdict, details + _by_class(truth, predicted) + _mistakes(held_out)


def _no_more_accurate(held_out: HeldOut) -> str:
    """The end of the verdict on a model that is right no more often than a guess."""
    auc = held_out.score_or_nan(METRICS["auc"]) if held_out.probabilities else math.nan
    if auc > 0.5:
        return f". Yet its probabilities rank the cases with AUC {auc:.3f}, where a guess gets 0.5."
    return _NO_BETTER


def wilson_interval(right: int, size: int, z: float = 1.96) -> tuple[float, float]:
    """Wilson's confidence interval for a share, which stays sensible near 0 and 1."""
    least_right, least_wrong = (pessimistic_accuracy(n, size, z) for n in (right, size - right))
    return max(least_right, 0.0), 1 - max(least_wrong, 0.0)


def _by_class(truth: list[Any], predicted: list[Any]) -> list[Markup]:
    scores, answered = classification_report(truth, predicted), set(predicted)
    largest = set(sorted(scores, key=lambda label: -scores[label].support)[:_MOST_CLASSES])
    rows = [
        [
            name(label),
            f"{score.support:,}",
            percent(score.recall, 1) if score.support else "no cases",
            percent(score.precision, 1) if label in answered else "never predicted",
        ]
        for label, score in scores.items()
        if label in largest
    ]
    heads = ["Class", "Cases", "Found (recall)", "Right when predicted (precision)"]
    shown = more(len(scores), len(rows), "classes")
    return [tag("h3", "Class by class"), table(heads, rows, "tnnn"), shown]


def _mistakes(held_out: HeldOut) -> list[Markup]:
    truth, predicted = held_out.truth, held_out.predicted
    heading = tag("h3", "What is mistaken for what")
    if len({*truth, *predicted}) <= _WIDEST_MATRIX:
        reading = aside("Rows are the truth, and columns the prediction. Blue is right.")
        return [heading, reading, _matrix(truth, predicted)]
    mistakes = held_out.mistakes()
    rows = [[name(a), name(b), f"{count:,}"] for (a, b), count in mistakes.most_common(10)]
    listing = table(["Truth", "Prediction", "Cases"], rows, "ttn")
    return [heading, listing, more(len(mistakes), len(rows), "kinds of mistake")] if rows else []


def _matrix(truth: list[Any], predicted: list[Any]) -> Markup:
    labels, counts = confusion_matrix(truth, predicted)
    rows = []
    for label, row in zip(labels, counts):
        cells = [tag("th", name(label))]
        for guess, count in zip(labels, row):
            strength = 0.1 + 0.4 * count / sum(row) if count else 0
            shade = svg.tint(svg.PALETTE[0 if guess == label else 5], strength)
            cells.append(tag("td", f"{count:,}" if count else "", style=f"background:{shade}"))
        rows.append(tag("tr", *cells))
    head = tag("tr", tag("th"), *(tag("th", name(label)) for label in labels))
    return scrolling(tag("table", tag("thead", head), tag("tbody", *rows), class_="matrix"))


def number_scores(held_out: HeldOut) -> tuple[list[str], list[Markup]]:
    """A sentence for the top of the page, and the details."""
    truth, predicted = held_out.truth, held_out.predicted
    mean = held_out.mean()
    guessed = [mean] * len(truth)
    error, baseline = rms_error(truth, predicted), rms_error(truth, guessed)
    verdict = [
        "On cases held back from training it is typically ",
        tag("strong", f"off by {rounded(error)}"),
        f". Always answering the average, {rounded(mean)}, would be off by {rounded(baseline)}",
        "." if error < baseline else _NO_BETTER,
    ]
    rivals = [
        ("This model", predicted, error, svg.PALETTE[0]),
        ("Always the average", guessed, baseline, svg.LINE),
    ]
    rows = [
        [
            who,
            f"{r_squared(truth, answers):.3f}".replace("-0.000", "0.000"),
            rounded(math.fsum(map(abs, map(sub, truth, answers))) / len(truth)),
            rounded(rms),
            bar(rms / (max(error, baseline) or 1), colour),
        ]
        for who, answers, rms, colour in rivals
    ]
    heads = ["", "R squared", "Average error", "Typical error", "(shorter is better)"]
    return verdict, [
        table(heads, rows, "tnnnb"),
        aside(
            "The typical error (root mean square) gives more weight to large misses than the "
            "average does. R squared is 1 for perfect predictions and about 0 for useless ones."
        ),
        tag("h3", "Predictions against the truth"),
        paragraph("Each dot is a case. The nearer it is to the line, the better the prediction."),
        figure(_scatter(truth, predicted)),
    ]


def _scatter(truth: list[float], predicted: list[float]) -> Markup:
    every = math.ceil(len(truth) / _MOST_DOTS)
    span = min(*truth, *predicted), max(*truth, *predicted)
    title = f"One case in {every} is shown" if every > 1 else ""
    plot = Plot(520, 380, span, span, title, "true value", "predicted value")
    plot.line(span, span, svg.MUTED, stroke_dasharray="5 3")
    plot.dots(truth[::every], predicted[::every], svg.PALETTE[0])
    return svg.document(520, 380, "Predicted against true values", plot.markup())


def ranking_scores(held_out: HeldOut) -> tuple[list[str], list[Markup]]:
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
        "." if auc > 0.5 else _NO_BETTER,
        f" At its threshold it{decisions}",
    ]
    details = [_against_a_guess(held_out), *_gains(truth, risks, positive)]
    return verdict, details + _calibration(truth, risks, positive)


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
