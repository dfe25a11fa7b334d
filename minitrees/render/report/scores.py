"""The part of a report that says how well the model does on cases that it has not seen."""

from __future__ import annotations

import math
from operator import sub
from typing import Any

from ...core.text import counted, percent, rounded
from ...data.columns import Column
from ...models.base import Model, clone
from ...models.held_out import METRICS, HeldOut
from ...models.metrics import classification_report, confusion_matrix, r_squared, rms_error
from ...scoring.assessment import Assessment, assess, is_ranking, plan
from ...tree.rule_pruning import pessimistic_accuracy
from .. import svg
from ..plot import Plot
from ..svg import Markup, tag
from .html import aside, bar, figure, more, name, paragraph, scrolling, table
from .ranking import ranking_scores

# Refitting a whole large forest would cost nearly as much as fitting it did.
_ROWS_TIMES_MEMBERS, _FEWEST_MEMBERS = 800_000, 25
_WIDEST_MATRIX, _MOST_CLASSES, _MOST_DOTS = 12, 60, 1000


def refit(model: Model, X: Any, y: list[Any], groups: Any, unused: list[Column]) -> Assessment:
    """The scores of copies of the model, with fewer members if the ensemble is large."""
    members, trials = getattr(model, "n_estimators", 1), plan(model, X, y, groups, 1, unused)
    affordable = max(_FEWEST_MEMBERS, _ROWS_TIMES_MEMBERS // len(y))
    if members <= affordable:
        return assess(model, X, y, trials)
    excuse = (
        f". To save time the copy has {affordable} members instead of {members:,}, "
        "so the real model is likely to do a little better"
    )
    scores = assess(clone(model, n_estimators=affordable), X, y, trials)
    return Assessment(score._replace(how=score.how + excuse) for score in scores)


def class_scores(held_out: HeldOut) -> tuple[Markup, list[Markup]]:
    """A sentence for the top of the page, and the details."""
    truth, predicted = held_out.truth, held_out.predicted
    commonest, size = held_out.commonest(), len(truth)
    right, guessed = size - sum(held_out.mistakes().values()), truth.count(commonest)
    low, high = wilson_interval(right, size)
    verdict = svg.join(
        [
            "On cases held back from training it is right ",
            tag("strong", f"{percent(right / size, 1)} of the time"),
            ". Always answering ",
            name(commonest),
            f" would be right {percent(guessed / size, 1)} of the time",
            "." if right > guessed else _excuse(held_out),
        ]
    )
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


def _excuse(held_out: HeldOut) -> str:
    """The end of the verdict on a model that is right no more often than a guess."""
    auc = held_out.score_or_nan(METRICS["auc"]) if held_out.probabilities else math.nan
    if auc > 0.5:
        return f". Yet its probabilities rank the cases with AUC {auc:.3f}, where a guess gets 0.5."
    return ", so the model is no better than that guess."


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


def number_scores(held_out: HeldOut) -> tuple[Markup, list[Markup]]:
    """A sentence for the top of the page, and the details."""
    truth, predicted = held_out.truth, held_out.predicted
    mean = held_out.mean()
    guessed = [mean] * len(truth)
    error, baseline = rms_error(truth, predicted), rms_error(truth, guessed)
    verdict = svg.join(
        [
            "On cases held back from training it is typically ",
            tag("strong", f"off by {rounded(error)}"),
            f". Always answering the average, {rounded(mean)}, would be off by {rounded(baseline)}",
            "." if error < baseline else ", so the model is no better than that guess.",
        ]
    )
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
    return verdict, [
        table(
            ["", "R squared", "Average error", "Typical error", "(shorter is better)"],
            rows,
            "tnnnb",
        ),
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
