"""Any model or predicate graph as text or as a picture."""

from __future__ import annotations

import math
import os
from typing import Any

from ..core.checks import check_choice, check_int
from ..core.compat import require
from ..core.errors import InputError, UnavailableError
from ..core.files import Path, write_atomically
from ..data.convert import conform
from ..data.labels import match_labels
from ..data.series import SeriesSet
from ..models.base import Model
from ..models.targets import sized
from ..models.tree_model import TreeModel
from ..tree.ensemble import TreeEnsemble
from ..tree.text import describe, rules_text
from . import svg
from .trees.diagram import diagram_of
from .trees.picture import tree_svg
from .trees.sources import tree_dot, tree_mermaid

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
    """A model or a predicate graph as text, rules, DOT, Mermaid or SVG, also written to `path`.

    The format follows the path's ending unless it is given. PNG and PDF are made from the DOT,
    by Graphviz. `max_depth` folds what lies deeper; without it, large pictures fold themselves.
    `tree` picks a member of an ensemble, counting from 1. With `data`, X or (X, y), the SVG of
    a temporal model shows real series. `options` are for graphs: `color`, `max_nodes` and more.
    """
    format = _format_of(path, format)
    written_as = "dot" if format in ("png", "pdf") else format
    choices = {"max_depth": max_depth, "tree": tree, "data": data}
    if not isinstance(model, Model):
        _refuse(choices, "a predicate graph")
        text = _draw_graph(model, written_as, options)
    elif ensemble := ensemble_of(model):
        _refuse(options, "a model")
        text = _draw_trees(ensemble, written_as, max_depth, tree, data)
    else:
        _refuse({**choices, **options}, f"this {type(model).__name__}")
        text = _draw_other(model, written_as)
    text = text.rstrip("\n")
    if path is not None:
        write_atomically(path, text + "\n" if format == written_as else _graphviz(text, format))
    return text


def ensemble_of(model: Model) -> TreeEnsemble | None:
    """The trees or rules of a fitted model, if it is made of those."""
    model._schema()
    return getattr(model, "ensemble_", None)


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


def _draw_trees(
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
        return {"dot": tree_dot, "mermaid": tree_mermaid, "svg": tree_svg}[format](diagram)
    pictures = _series_pictures(ensemble, number, max_depth, data)
    return svg.stacked("A model with examples of its tests", [tree_svg(diagram), *pictures])


def _series_pictures(
    ensemble: TreeEnsemble, number: int, max_depth: int | None, data: Any
) -> list[svg.Markup]:
    from .trees.examples import Gallery, question_svg, questions_of

    X, y = data if isinstance(data, tuple) and len(data) == 2 else (data, None)
    series, classes = conform(X, ensemble.schema), ensemble.classes or []
    assert isinstance(series, SeriesSet)
    labels = None if y is None else match_labels(sized("y", y, len(series)), classes)
    questions = questions_of(ensemble, number, series, max_depth)
    return [question_svg(question, Gallery(series, labels, classes)) for question in questions]


def _draw_graph(graph: Any, format: str, options: dict[str, Any]) -> str:
    from ..explain.dpg.path_graph import PathGraph
    from .graphs.picture import graph_svg
    from .graphs.sources import graph_dot, graph_mermaid, graph_text

    if not isinstance(graph, PathGraph):
        raise InputError(not_ours(graph, "draw takes a minitrees model or predicate graph"))
    if format == "rules":
        raise InputError("a predicate graph has no rules; see its constraints()")
    writers = {"text": graph_text, "dot": graph_dot, "mermaid": graph_mermaid, "svg": graph_svg}
    return writers[format](graph, **options)


def _draw_other(model: Model, format: str) -> str:
    """A Gaussian process, or a bag of whole models."""
    if format == "text":
        return str(model)
    if isinstance(model, TreeModel):
        raise InputError("a bag of whole models has no picture; draw one of its estimators_")
    if format != "svg":
        raise InputError("a Gaussian process has no tree or rules; draw it as svg or text")
    from .gp_pictures import gp_svg

    return gp_svg(model)


def not_ours(thing: object, wanted: str) -> str:
    is_sklearn = type(thing).__module__.startswith("sklearn.")
    advice = "; convert it with from_sklearn" if is_sklearn else ""
    return f"{wanted}, not a {type(thing).__name__}{advice}"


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
