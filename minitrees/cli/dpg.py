"""Explain a forest by its decision predicate graph.

It fits a forest on 70% of the data and scores it on the rest, or takes a saved model, and
writes the scores, the communities and constraints, and a table of the nodes.

  minitrees dpg --ds iris --l 5 --pv 0.001 --t 2 --plot
  minitrees dpg --data loans.csv --target status --trees 20 --plot --color-by betweenness
  minitrees dpg --data loans.csv --model loans.json --dir results
"""

from __future__ import annotations

import os
from argparse import Namespace
from typing import Any

from ..core.checks import check_float, check_int
from ..core.errors import InputError, MinitreesError
from ..core.parts import optional
from ..core.text import counted, exact, rounded
from . import mt
from .options import Parser, check_outputs, load_model, read, read_labelled
from .terminal import csv_text, deliver, escape_controls, say
from .training import Task, choose_task, new_estimator


def add_arguments(parser: Parser) -> None:
    add = parser.add_argument
    about = "a file, or a bundled set such as iris (the default), wine, cancer, digits or diabetes"
    add("--data", "--dataset", "--ds", metavar="DATA", help=about)
    add("--target-column", "--target_column", dest="target", metavar="COL", help="as --target")
    source = parser.add_mutually_exclusive_group().add_argument
    source("--trees", "--n_learners", "--l", metavar="N", type=int, help="default: 5")
    source("--model", metavar="MODEL", help="explain this saved model on all of the data")
    parser.add_plugin_option()
    add("--task", choices=["classify", "regress"], help="default: decided from the target")
    add("--seed", metavar="N", type=int, default=0, help="for the split and forest (default: 0)")
    about = "drop paths rarer than this share of all paths (default: 0)"
    add("--min-path-share", "--pv", metavar="SHARE", type=float, default=0.0, help=about)
    about = "round thresholds (default: to a thousandth of each feature's range)"
    add("--decimals", "--t", metavar="N", type=int, help=about)
    about = "for centralities: inverse makes busy edges short; count matches the dpg package"
    add("--weight", choices=["inverse", "count"], help=about)
    about = "how to find communities (default: outcome)"
    add("--method", choices=["outcome", "propagation", "louvain"], default="outcome", help=about)
    about = "the share of each class that its constraint must hold for (default: 1)"
    add("--coverage", metavar="SHARE", type=float, default=1.0, help=about)
    add("--output-dir", "--dir", metavar="DIR", default=".", help="for the files (default: here)")
    _add_picture_arguments(parser)
    parser.add_data_options()


def _add_picture_arguments(parser: Parser) -> None:
    group = parser.add_argument_group("the picture (any of these draws it)")
    add, color = group.add_argument, group.add_mutually_exclusive_group().add_argument
    add("--plot", action="store_true", help="draw the graph, as SVG and as DOT")
    add("--plot-dir", "--save_plot_dir", metavar="DIR", help="default: with the other files")
    color("--color-by", "--attribute", metavar="METRIC", help='such as "Betweenness Centrality"')
    color("--communities", action="store_true", help="colour by community (the default)")
    about = "give classes their own colours, and leave them out of a metric's scale"
    add("--mark-classes", "--class_flag", action="store_true", help=about)
    about = "draw the N busiest nodes of a large graph (default: 40)"
    add("--max-nodes", metavar="N", type=int, help=about)


def run(options: Namespace) -> None:
    check_float("--min-path-share", options.min_path_share, 0, 1, "[]")
    check_float("--coverage", options.coverage, 0, 1, "(]")
    check_int("--decimals", options.decimals or 0)
    picture = _picture_options(options)
    source = _source(options)
    if options.model is None:
        X, y = read_labelled(options, source)
        _make_folders(options)
        model, X, stats = _fit(options, X, y)
    else:
        model = load_model(options)
        X, y = read(options, source, schema=model.schema_)
        _make_folders(options)
        stats = _stats(model, X, y, "of the data, which the model may have been fitted on")
    graph = mt.PredicateGraph(model, X, options.min_path_share, options.decimals)
    communities = graph.communities(options.method, options.seed)
    name = _name(options, getattr(model, "n_estimators", 1))
    files = {
        f"{name}_stats.txt": escape_controls(stats),
        f"{name}_dpg_metrics.txt": escape_controls(_summary(graph, communities, options.coverage)),
        f"{name}_node_metrics.csv": _node_table(graph, options.weight),
    }
    files = {os.path.join(options.output_dir, file): text for file, text in files.items()}
    if picture:
        stem = os.path.join(options.plot_dir or options.output_dir, name)
        for format in "svg", "dot":
            files[f"{stem}.{format}"] = mt.draw(graph, format=format, **picture) + "\n"
    say(stats.partition("\n\n")[0].rstrip())
    say(f"\n{graph.headline()}\n{communities}")
    check_outputs(options, *files)
    for path, text in files.items():
        deliver(text, path)


def _source(options: Namespace) -> str:
    if options.data is None and options.model is not None:
        raise InputError("--model needs --data: the graph counts the paths that cases take")
    source: str = options.data or "iris"
    return "breast_cancer" if source == "cancer" and not os.path.isfile(source) else source


def _name(options: Namespace, trees: int) -> str:
    data = "stdin" if options.data == "-" else os.path.basename(options.data or "iris")
    stem = os.path.splitext(data.removesuffix(".gz"))[0]
    decimals = "auto" if options.decimals is None else options.decimals
    return f"{stem}_l{trees}_pv{exact(options.min_path_share)}_t{decimals}"


def _picture_options(options: Namespace) -> dict[str, Any] | None:
    asked = [options.plot_dir, options.color_by, options.communities, options.mark_classes]
    if not options.plot and not any(asked) and options.max_nodes is None:
        return None
    pictures = optional("explain.pictures")
    words = (options.color_by or "community").casefold().replace("_", " ").replace("-", " ").split()
    color = "_".join(word for word in words if word not in ("centrality", "nodes"))
    if color not in pictures.COLORINGS:
        known = ", ".join(pictures.COLORINGS.values())
        raise InputError(f"cannot colour by {options.color_by!r}; choose one of {known}")
    picture = {name: vars(options)[name] for name in ("weight", "method", "mark_classes")}
    if options.max_nodes is not None:
        picture["max_nodes"] = check_int("--max-nodes", options.max_nodes, 2, pictures.MOST_NODES)
    return {"color": color, "random_state": options.seed, **picture}


def _fit(options: Namespace, X: Any, y: Any) -> tuple[Any, Any, str]:
    """A forest, the cases that it was fitted on, and its scores on the others."""
    task = Task(True) if X.schema.series else choose_task(options, X, y)
    trees = check_int("--trees", 5 if options.trees is None else options.trees, 1)
    parts = mt.train_test_split(X, y, 0.3, stratify=task.classifies, random_state=options.seed)
    X_train, X_test, y_train, y_test = parts
    params = {"n_estimators": trees, "random_state": options.seed}
    model = new_estimator("forest", task, X.schema.series, **params).fit(X_train, y_train)
    return model, X_train, _stats(model, X_test, y_test, "held out from the fit")


def _stats(model: Any, X: Any, y: Any, which: str) -> str:
    """The text of the file of scores. Its first paragraph is printed too."""
    from ..models.held_out import evaluate

    if not y:
        return f"Model: {model!r}\nNo scores: there are no labelled cases to test on.\n"
    tested = evaluate(model, X, y, known=y)
    lines = [f"Model: {model!r}", f"Scored on {counted(len(y), 'case')} {which}"]
    labels = tested.truth, tested.predicted
    if hasattr(model, "classes_"):
        lines.append(f"Accuracy: {mt.accuracy(*labels):.3f}")
        lines.append(f"\nConfusion matrix:\n{mt.confusion_matrix(*labels)}")
        lines.append(f"\nClassification report:\n{mt.classification_report(*labels)}")
    else:
        lines.append(f"RMS error: {rounded(mt.rms_error(*labels))}")
        lines.append(f"R squared: {mt.r_squared(*labels):.3f}")
    return "\n".join(lines) + "\n"


def _summary(graph: Any, communities: Any, coverage: float) -> str:
    lines = [graph.headline(), "", "Constraints:", str(graph.constraints(coverage))]
    lines += ["", "Communities, with their most telling predicates first:"]
    for community in communities:
        lines.append(community.describe(most=len(community)))
    return "\n".join(lines) + "\n"


def _node_table(graph: Any, weight: str | None) -> str:
    """A row of CSV for each node, under the headings that the dpg package uses."""
    metrics = {
        "Label": {node: str(node) for node in graph.nodes},
        "Degree": graph.degrees(),
        "In degree nodes": graph.in_degrees(),
        "Out degree nodes": graph.out_degrees(),
        "Betweenness centrality": graph.betweenness(weight),
        "Local reaching centrality": graph.local_reaching(weight),
    }
    return csv_text([(name, [of[node] for node in graph.nodes]) for name, of in metrics.items()])


def _make_folders(options: Namespace) -> None:
    for folder in options.output_dir, options.plot_dir:
        try:
            os.makedirs(folder or ".", exist_ok=True)
        except OSError as error:
            raise MinitreesError(f"cannot make the folder {folder}: {error.strerror}") from None
