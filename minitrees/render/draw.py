"""Any model or predicate graph as text or as a picture."""

from __future__ import annotations

import math
import os
from typing import Any

from ..core.checks import check_choice, check_int
from ..core.compat import require
from ..core.errors import InputError, UnavailableError
from ..core.files import Path, write_atomically
from ..core.parts import optional
from ..data.convert import conform
from ..data.labels import match_labels
from ..models.base import Model
from ..models.targets import sized
from ..tree.ensemble import TreeEnsemble
from ..tree.text import describe, rules_text
from . import svg
from .diagram import WRITERS, as_svg
from .svg import Markup
from .trees import diagram_of

FORMATS = ("text", "rules", "dot", "mermaid", "svg", "png", "pdf")
_ENDINGS = {".txt": "text", ".gv": "dot", ".mmd": "mermaid"} | {f".{f}": f for f in FORMATS}


def draw(
    model: Any,
    path: Path | None = None,
    format: str | None = None,
    *,
    max_depth: int | None = None,
    tree: int | None = None,
    data: Any = None,
    **options: Any,
) -> str:
    """Return a model or a predicate graph as text or as the source of a picture.

    model: a fitted model, or a `PredicateGraph`.
    path: a file to write the result to as well.
    format: "text", "rules", "svg", "dot", "mermaid", "png" or "pdf". By default it follows the
        path's ending, or is "text". Graphviz makes PNG and PDF from the DOT, which is returned.
    max_depth: fold what lies deeper. Without it, large pictures fold themselves.
    tree: the member of an ensemble to show, counting from 1.
    data: X or (X, y), to show real series in the SVG picture of a temporal model; for a log,
        the channels, events and alarms over time.
    options: for a predicate graph, `color` ("community", or a metric such as "betweenness"),
        `max_nodes`, `weight` (for the centralities), `method` and `random_state` (for the
        communities), and `mark_classes` (whether classes keep their own colours under a metric).

    >>> model = mt.TreeClassifier(prune=False).fit({"x": [1, 2, 3, 4]}, ["a", "a", "b", "b"])
    >>> print(draw(model, format="rules"))
    1. if x <= 2.5 then a  (b: 0 of 2, risk 0)
    2. if x > 2.5 then b  (b: 2 of 2, risk 1)
    """
    format = _format_of(path, format)
    written_as = "dot" if format in ("png", "pdf") else format
    choices = {"max_depth": max_depth, "tree": tree, "data": data}
    text: str
    if hasattr(model, "_draw"):  # a predicate graph draws itself
        _refuse(choices, "a predicate graph")
        text = model._draw(written_as, **options)
    elif ensemble := ensemble_of(model, "draw takes a minitrees model or predicate graph"):
        _refuse(options, "a model")
        has_alarms = ensemble.schema.window and ensemble.decision.positive is not None
        if has_alarms and data is not None and format == "svg":
            itself = Markup(draw(model, format="svg", max_depth=max_depth, tree=tree))
            text = svg.stacked("A model and its alarms", [itself, _draw_alarms(model, data)])
        elif hasattr(model, "_report") and format in ("text", "svg") and tree is None:
            _refuse(choices, f"this {type(model).__name__}")
            text = _draw_whole(model, format)
        else:
            text = _draw_ensemble(ensemble, written_as, max_depth, tree, data)
    else:
        _refuse({**choices, **options}, f"this {type(model).__name__}")
        text = _draw_whole(model, written_as)
    text = text.rstrip("\n")
    if path is not None:
        write_atomically(path, text + "\n" if format == written_as else _graphviz(text, format))
    return text


def ensemble_of(model: object, wanted: str) -> TreeEnsemble | None:
    """The trees or rules of a fitted model, if it has any. `wanted` opens the error otherwise."""
    if not isinstance(model, Model):
        is_sklearn = type(model).__module__.startswith("sklearn.")
        advice = "; convert it with from_sklearn" if is_sklearn else ""
        raise InputError(f"{wanted}, not a {type(model).__name__}{advice}")
    model._schema()  # raises unless the model is fitted
    return model.ensemble_


def _format_of(path: Path | None, format: str | None) -> str:
    if format is None and path is not None:
        format = _ENDINGS.get(os.path.splitext(path)[1].lower())
        if format is None:
            raise InputError(
                f"cannot tell the format of {os.fspath(path)}: end its name with .svg, .txt, "
                ".dot, .mmd, .png or .pdf, or give a format"
            )
    format = check_choice("format", "text" if format is None else str(format).lower(), FORMATS)
    if format in ("png", "pdf") and path is None:
        raise InputError(f"a {format.upper()} picture needs a file to go to")
    return format


def _refuse(options: dict[str, Any], subject: str) -> None:
    for name, value in options.items():
        if value is not None:
            raise InputError(f"{name} does not apply to a picture of {subject}")


def _draw_ensemble(
    ensemble: TreeEnsemble, format: str, max_depth: int | None, tree: int | None, data: Any
) -> str:
    number = 0 if tree is None else check_int("tree", tree, 1, len(ensemble.members)) - 1
    max_depth = None if max_depth is None else check_int("max_depth", max_depth)
    if data is not None and not (ensemble.schema.series and format == "svg"):
        raise InputError("data is drawn only in the SVG picture of a model of series")
    if format in ("text", "rules"):
        chosen = ensemble if tree is None else ensemble.alone(number)
        depth = math.inf if max_depth is None else max_depth
        return describe(chosen, depth) if format == "text" else rules_text(chosen)
    diagram = diagram_of(ensemble, number, max_depth)
    if data is None:
        return WRITERS[format](diagram)
    series, labels = _cases(ensemble, data)
    pictures = optional("temporal.pictures")
    examples = pictures.example_pictures(ensemble, number, max_depth, series, labels)
    return svg.stacked("A model with examples of its tests", [as_svg(diagram), *examples])


def _draw_alarms(model: Any, data: Any) -> Any:
    log, labels = _cases(model.ensemble_, data)
    event = optional("temporal.alarms").event_of(log, model.positive_)
    timeline = optional("temporal.alarm_pictures").timeline
    return timeline(model, log, labels, model.predict(log), event)


def _cases(ensemble: TreeEnsemble, data: Any) -> tuple[Any, list[Any] | None]:
    X, y = data if isinstance(data, tuple) and len(data) == 2 else (data, None)
    if not len(series := conform(X, ensemble.schema)):
        raise InputError("data has no cases to draw")
    classes = ensemble.classes or []
    return series, None if y is None else match_labels(sized("y", y, len(series)), classes)


def _draw_whole(model: Any, format: str) -> str:
    """A model that is not read tree by tree prints itself, and may have a picture of its own."""
    if format == "text":
        return str(model)
    picture: str | None = model._repr_svg_()
    if picture is None:
        raise InputError("a bag of whole models has no picture; draw one of its estimators_")
    if format != "svg":
        raise InputError(f"a {type(model).__name__} has no tree or rules; draw it as svg or text")
    return picture


def _graphviz(source: str, format: str) -> bytes:
    advice = "draw it as SVG instead, which needs nothing else and opens in any browser"
    subprocess = require("subprocess", format.upper(), advice)
    command = ["dot", "-Tpng", "-Gdpi=144"] if format == "png" else ["dot", "-Tpdf"]
    try:
        done = subprocess.run(command, input=source.encode(), capture_output=True)
    except OSError:
        message = f"{format.upper()} needs Graphviz's `dot` on the PATH; {advice}"
        raise UnavailableError(message) from None
    if done.returncode:
        complaint = " ".join(done.stderr.decode(errors="replace").split())
        raise UnavailableError(f"Graphviz failed ({complaint}); {advice}")
    return bytes(done.stdout)
