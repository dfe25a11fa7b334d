"""One self-contained page about a model, for readers who do not program."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

from ... import __version__
from ...core.compat import require
from ...core.errors import InputError
from ...core.events import muted
from ...core.files import Path, write_atomically
from ...core.text import counted
from ...data.labels import match_labels, paired
from ...data.series import Data
from ...models.base import Model
from ...models.targets import numbers, sized
from ...models.validation import HeldOut, evaluate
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
    held_out: Any = None,
    title: str | None = None,
    notes: Sequence[str] = (),
) -> None:
    """Write a page of HTML about a fitted model, with its scores, its rules and its data.

    model: any fitted model.
    path: the file to write.
    train: the (X, y) that the model learned from.
    test: an (X, y) to score it on. Without one, a clone is fitted on three quarters of `train`
        and scored on the rest.
    held_out: (truth, predicted, how), to use predictions that you already have, where `how`
        completes "Scored by ...". False leaves the scores out.
    title: a name for the data.
    notes: remarks on the data.
    """
    ensemble_of(model, "report takes a minitrees model")
    data, y = _cases(model, "train", train)
    verdict, scores = _scores_section(model, _held_out(model, data, y, test, held_out))
    kind, body = _model_sections(model, data, y)
    sections = [scores, *body]
    with muted("note"):  # reading again recalls which columns were set aside, and why
        notes = list(dict.fromkeys([*notes, *model._read(train[0]).notes]))
    sections.append(data_section(data, y, model._classes, notes))
    target = model.schema_.target
    heading = (
        "A model of the data" if target is None else f"Predicting {svg.shortened(target, 400)}"
    )
    header = tag(
        "header",
        aside(title) if title else "",
        tag("h1", heading),
        tag("p", f"This is {kind}, learned from {data.extent(' and ')}. ", verdict),
    )
    footer = tag("footer", f"Made by minitrees {__version__} from ", tag("code", repr(model)))
    write_atomically(path, _page(heading, header, *sections, footer))


def _page(title: str, *parts: Markup) -> str:
    style = Markup(require("pkgutil", "a report").get_data(__package__, "page.css").decode())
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


def _held_out(model: Model, data: Data, y: list[Any], test: Any, given: Any) -> HeldOut | None:
    if given is False:
        return None
    if isinstance(given, HeldOut):
        return given
    if given is not None:
        if not isinstance(given, (tuple, list)) or len(given) != 3 or not len(given[0]):
            raise InputError("held_out must be (truth, predicted, how), or False")
        truth, predicted = (_targets(model, "held_out", part, len(given[0])) for part in given[:2])
        return HeldOut(truth, predicted, given[2], y)
    if test is not None:
        return evaluate(model, *_cases(model, "test", test), y)
    # A clone of a converted model would be grown by our learner, and so say nothing about it.
    return None if getattr(model, "imported_", False) else refit(model, data, y)


def _scores_section(model: Model, held_out: HeldOut | None) -> tuple[str, Markup]:
    """A sentence for the top of the page, and the section."""
    if held_out is None:
        return "It was not tested on unseen cases, so its accuracy is unknown.", Markup()
    verdict, details = (class_scores if model._classes else number_scores)(held_out)
    how = paragraph(
        f"A fair test needs cases that were not learned from. Scored by {held_out.how}."
    )
    return verdict, section("How well it predicts", how, *details)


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
