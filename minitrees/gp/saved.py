"""A Gaussian process's state as JSON values, and back. docs/model-files.md has the form."""

from __future__ import annotations

import math
import sys
from typing import Any

from ..core.checks import check_choice
from ..data.schema import Schema
from ..io.json_checks import LARGEST, count, damaged, number, record, typed
from ..models.abridged import abridged, named_by
from .diagnostics import Diagnostics
from .estimators import KERNELS, GPClassifier, GPModel, GPRegressor
from .inputs import FARTHEST, Input, Scale
from .numerics import Point, Vector
from .posterior import Draw, Posterior, Process

_LARGEST_LOG = 30.0  # far past any prior, and small enough for every product to stay finite
_LARGEST_VALUE = 1e40


def state(model: GPModel) -> dict[str, Any]:
    in_file = abridged(model.schema_, named_by(model))
    saved: dict[str, Any] = {
        "kernel": model._kernel_name,
        "inputs": [_input_state(used, model.schema_, in_file) for used in model.inputs_],
        "points": list(map(list, model.points_)),
        "posteriors": list(map(_posterior_state, model.posteriors_)),
    }
    if isinstance(model, GPRegressor):
        saved["target"] = model.target_scale_._asdict()
        saved["widening"] = model.widening_
    return saved


def restore(model: GPClassifier | GPRegressor, saved: Any) -> None:
    """Check a saved `state`, and give it to a model that has its schema and classes."""
    keys = ["kernel", "inputs", "points", "posteriors"]
    if isinstance(model, GPRegressor):
        record("the process", saved, [*keys, "target"], ["widening"])
        model.widening_ = number("widening", saved.get("widening", 1.0), 1, _LARGEST_VALUE)
        model.target_scale_ = _scale(record("target", saved["target"], Scale._fields), LARGEST)
        wanted = 1
    else:
        record("the process", saved, keys)
        wanted = len(model._positive_classes())
    model._kernel_name = check_choice("the saved kernel", saved["kernel"], list(KERNELS))
    model.inputs_ = _inputs(saved["inputs"], model.schema_)
    model.points_ = _points(saved["points"], sum(used.width for used in model.inputs_))
    prior, posteriors = model._process(), _items("posteriors", saved["posteriors"], wanted)
    model.posteriors_ = [_posterior(posterior, prior) for posterior in posteriors]
    if len({posterior.diagnostics is None for posterior in model.posteriors_}) > 1:
        raise damaged("either every posterior was sampled, or none")


def _input_state(used: Input, schema: Schema, in_file: Schema) -> dict[str, Any]:
    known, kept = schema.fields[used.column].categories, in_file.fields[used.column].categories
    codes = [kept.index(known[code]) for code in used.codes]
    how = {**used.scale._asdict(), "gaps": used.gaps} if used.scale else {"codes": codes}
    return {"column": used.column, **how}


def _posterior_state(posterior: Posterior) -> dict[str, Any]:
    draws = []
    for draw in posterior.draws:
        noise = draw.noise if len(set(draw.noise)) > 1 else draw.noise[0]
        draws.append({"theta": draw.theta, "noise": noise, "targets": draw.targets})
        if draw.precision:
            draws[-1].update(basis=list(map(list, draw.process.points)), precision=draw.precision)
    saved: dict[str, Any] = {"draws": draws, "tuned_on": posterior.tuned_on}
    if run := posterior.diagnostics:
        figures = {"acceptance": run.acceptance, "prediction_error": run.prediction_error}
        saved["run"] = {**figures, "traces": list(run.traces.values())}
    return saved


def _items(name: str, saved: Any, length: int | None = None) -> list[Any]:
    """A list of this length or, by default, of any but none."""
    items: list[Any] = typed(name, saved, list)
    if length is None and not items:
        raise damaged(f"{name} has no entries")
    if length is not None and len(items) != length:
        raise damaged(f"{name} has {len(items)} entries, not {length}")
    return items


def _numbers(name: str, saved: Any, length: int, high: float, signed: bool = True) -> Vector:
    low = -high if signed else 0
    return [number(f"each of {name}", value, low, high) for value in _items(name, saved, length)]


def _points(saved: Any, width: int) -> list[Point]:
    return [tuple(_numbers("a point", one, width, FARTHEST)) for one in _items("points", saved)]


def _scale(saved: Any, largest: float = sys.float_info.max) -> Scale:
    centre = number("a centre", saved["centre"], -largest, largest)
    return Scale(centre, number("a spread", saved["spread"], 0, largest))


def _inputs(saved: Any, schema: Schema) -> list[Input]:
    inputs: list[Input] = []
    for one in typed("inputs", saved, list):
        column = count("an input's column", one["column"], len(schema.fields) - 1)
        field = schema.fields[column]
        if field.kind == "numeric":
            scale = _scale(record("an input", one, ["column", *Scale._fields], ["gaps"]))
            inputs.append(Input(column, scale, gaps=typed("gaps", one.get("gaps", False), bool)))
        else:
            codes = _items("codes", record("an input", one, ["column", "codes"])["codes"])
            last = len(field.categories) - 1
            inputs.append(Input(column, None, [count("a code", code, last) for code in codes]))
    if schema.series or len({used.column for used in inputs}) < len(inputs):
        raise damaged("the inputs must be different columns of a table")
    return inputs


def _posterior(saved: Any, prior: Process) -> Posterior:
    record("a posterior", saved, ["draws"], ["run", "tuned_on"])
    draws = [_draw(draw, prior) for draw in _items("draws", saved["draws"])]
    tuned_on = typed("tuned_on", saved.get("tuned_on"), int, None)
    return Posterior(draws, _run(saved["run"], prior) if "run" in saved else None, tuned_on)


def _draw(saved: Any, prior: Process) -> Draw:
    record("a draw", saved, ["theta", "noise", "targets"], ["basis", "precision"])
    precision = None
    if "basis" in saved:
        prior = prior._replace(points=_points(saved["basis"], len(prior.points[0])))
        length = math.comb(len(prior.points) + 1, 2)
        precision = _numbers("precision", saved.get("precision"), length, _LARGEST_VALUE)
    size, noise = len(prior.points), saved["noise"]
    theta = _numbers("theta", saved["theta"], len(prior.theta()), _LARGEST_LOG)
    noise = noise if type(noise) is list else [noise] * size
    targets = [
        _numbers("targets", values, size, _LARGEST_VALUE)
        for values in _items("targets", saved["targets"])
    ]
    noise = _numbers("noise", noise, size, _LARGEST_VALUE, signed=False)
    return Draw(prior, theta, noise, targets, precision)


def _run(saved: Any, prior: Process) -> Diagnostics:
    record("a run", saved, ["acceptance", "prediction_error", "traces"])
    names = [parameter.name for parameter in prior.parameters()]
    traces, error = _items("traces", saved["traces"], len(names)), saved["prediction_error"]
    length = len(_items("a chain", _items("a trace", traces[0])[0]))
    chains = [
        [_numbers("a chain", c, length, _LARGEST_LOG) for c in _items("a trace", t)] for t in traces
    ]
    acceptance = number("acceptance", saved["acceptance"], 0, 1)
    error = None if error is None else number("prediction_error", error, 0, 1)
    return Diagnostics(dict(zip(names, chains)), acceptance, error)
