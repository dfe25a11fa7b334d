"""One self-contained page about a model, for readers who do not program."""

from __future__ import annotations

import os
from collections.abc import Sequence
from typing import Any

from ... import __version__
from ...core.errors import InputError
from ...core.events import muted
from ...core.files import Path, write_atomically
from ...core.parts import optional, resource
from ...core.text import counted
from ...data.labels import match_labels, paired
from ...data.series import Data
from ...data.table import Table
from ...models.abridged import named_by
from ...models.base import Model
from ...models.held_out import HeldOut, evaluate
from ...models.targets import numbers, sized
from ...scoring.assessment import Assessment, Score, separate
from .. import svg
from ..draw import ensemble_of
from ..svg import Markup, tag
from .data import data_section
from .html import aside, paragraph, section
from .scores import class_scores, number_scores, refit
from .trees import ensemble_sections

# The policy makes the browser itself refuse any request. The empty icon saves it from making one.
_HEAD = Markup("""<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<meta http-equiv="Content-Security-Policy"
 content="default-src 'none'; img-src data:; style-src 'unsafe-inline'; script-src 'unsafe-inline'">
<link rel="icon" href="data:,">""")


def report(
    model: Model,
    path: Path,
    train: tuple[Any, Any],
    test: tuple[Any, Any] | None = None,
    *,
    groups: Any = None,
    held_out: Any = None,
    title: str | None = None,
    notes: Sequence[str] = (),
) -> None:
    """Write a page of HTML about a fitted model, with its scores, its rules and its data.

    model: any fitted model.
    path: the file to write.
    train: the (X, y) that the model learned from.
    test: an (X, y) to score it on. Without one, a clone is fitted on three quarters of `train`
        and scored on the rest, which are the latest rows if the rows carry a time.
    groups: each training case's group, which that clone's test holds out whole.
    held_out: (truth, predicted, how), to use predictions that you already have, where `how`
        completes "Scored by ...". False leaves the scores out.
    title: a name for the data.
    notes: remarks on the data.
    """
    ensemble_of(model, "report takes a minitrees model")
    data, y = _cases(model, "train", train)
    assessment = _assessment(model, train[0], y, test, groups, held_out)
    verdict, scores = _scores_section(model, assessment)
    kind, body = _model_sections(model, data, y)
    sections = [scores, *body]
    with muted("note"):  # reading again recalls which columns were set aside, and why
        notes = list(dict.fromkeys([*notes, *model._read(train[0]).notes]))
    source = data.steps.source  # The folders above a file can name a person or a client.
    notes = [note.replace(source, os.path.basename(source)) for note in notes]
    sections.append(data_section(data, y, model._classes, notes, named_by(model)))
    target = svg.shortened(model.schema_.target, 400)
    heading = "A model of the data" if model.schema_.target is None else f"Predicting {target}"
    header = tag(
        "header",
        aside(title) if title else "",
        tag("h1", heading),
        tag("p", f"This is {kind}, learned from {data.extent(' and ')}. ", verdict),
    )
    footer = tag("footer", f"Made by minitrees {__version__} from ", tag("code", repr(model)))
    write_atomically(path, _page(heading, header, *sections, footer))


def _page(title: str, *parts: Markup) -> str:
    style = Markup(resource("render/report/page.css").decode())
    head = tag("head", _HEAD, tag("title", title), tag("style", style))
    body = tag("body", tag("main", svg.join(parts, "\n")))
    return f"<!doctype html>\n{tag('html', head, body, lang='en')}\n"


def _cases(model: Model, what: str, pair: Any) -> tuple[Data, list[Any]]:
    if not isinstance(pair, (tuple, list)) or len(pair) != 2:
        raise InputError(f"{what} must be a pair, (X, y)")
    data = model._conform(pair[0])
    if not len(data):
        raise InputError(f"{what} has no cases")
    return data, _targets(model, f"the y of {what}", paired(*pair), len(data))


def _targets(model: Model, what: str, values: Any, size: int) -> list[Any]:
    """Numbers, or labels spelled as the model's classes are."""
    if model._classes is None:
        return numbers(what, values, size)
    return match_labels(sized(what, values, size), model._classes)


def _assessment(
    model: Model, X: Any, y: list[Any], test: Any, groups: Any, given: Any
) -> Assessment:
    if given is False or isinstance(given, Assessment):
        return given or Assessment()
    if given is not None:
        if not isinstance(given, (tuple, list)) or len(given) != 3 or not len(given[0]):
            raise InputError("held_out must be (truth, predicted, how), or False")
        truth, predicted = (_targets(model, "held_out", part, len(given[0])) for part in given[:2])
        return Assessment([Score(HeldOut(truth, predicted, y), given[2])])
    if test is not None:
        cases, truth = _cases(model, "test", test)
        return separate(evaluate(model, cases, truth, y), cases)
    if getattr(model, "imported_", False):
        return Assessment()  # A clone would be grown by our learner, and say nothing about it.
    # The rows' times may be among the columns that the model ignores.
    ignored = {field.name for field in model.schema_.fields if field.ignored}
    columns = Table(X).columns if ignored and not model.schema_.series else []
    return refit(model, model._conform(X), y, groups, [c for c in columns if c.name in ignored])


def _scores_section(model: Model, scores: Assessment) -> tuple[str, Markup]:
    """A sentence for the top of the page, and the section."""
    if not scores:
        return "It was not tested on unseen cases, so its accuracy is unknown.", Markup()
    headline, *others = scores
    verdict, details = (class_scores if model._classes else number_scores)(headline.held_out)
    how = f"A fair test needs cases that were not learned from. Scored by {headline.how}."
    if alarms := headline.alarms():
        rows = headline.log, headline.held_out.truth, headline.held_out.predicted
        parts = optional("temporal.alarm_pictures").alarm_parts(model, alarms, *rows)
        details = [*parts, tag("h3", "Row by row"), *details]
    metric, tests = scores.metric(model), [paragraph(how)]
    for other in others:
        fair = f"That test gives {metric.title} {headline.held_out.score(metric):.3f}. "
        beside = f"On cases {other.chosen}, it is {other.held_out.score_or_nan(metric):.3f}."
        tests.append(paragraph(fair, tag("strong", beside)))
    return svg.join(verdict), section("How well it predicts", *tests, *details)


def _model_sections(model: Any, data: Data, y: list[Any]) -> tuple[str, list[Markup]]:
    """What kind of model this is, and the sections that say how it decides."""
    if hasattr(model, "_report"):  # a model with pictures of its own describes itself
        kind, parts = model._report()
    elif model.ensemble_:
        return ensemble_sections(model.ensemble_, data, y)
    else:
        kind = f"a vote among {counted(len(model.estimators_), 'model')}"
        parts = [paragraph(f"It holds {model}. They vote.")]
    return kind, [section("How it decides", *parts)]
