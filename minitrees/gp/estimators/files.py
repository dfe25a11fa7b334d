"""A Gaussian process's state as JSON values, and back. docs/model-files.md has the form."""

from __future__ import annotations

import sys
from collections.abc import Sequence
from typing import Any

from ...data.schema import Schema
from ...io.saved import count, damaged, number, record, typed
from ..diagnostics import Diagnostics
from ..kernels import Point
from ..posterior import Draw, Posterior
from ..process import Process
from .inputs import FARTHEST, Input, Scale

_LARGEST_LOG = 30.0  # far past any prior, and small enough for every product to stay finite
_LARGEST_VALUE = 1e40


def input_state(used: Input) -> dict[str, Any]:
    how = used.scale._asdict() if used.scale else {"codes": list(used.codes)}
    return {"column": used.column, **how}


def posterior_state(posterior: Posterior) -> dict[str, Any]:
    draws = []
    for draw in posterior.draws:
        noise = draw.noise if len(set(draw.noise)) > 1 else draw.noise[0]
        draws.append({"theta": draw.theta, "noise": noise, "targets": draw.targets})
    if not (health := posterior.diagnostics):
        return {"draws": draws}
    run = {"acceptance": health.acceptance, "prediction_error": health.prediction_error}
    return {"draws": draws, "run": {**run, "traces": list(health.traces.values())}}


def _items(name: str, saved: Any, length: int | None = None) -> list[Any]:
    """A list of this length or, by default, of any but none."""
    items: list[Any] = typed(name, saved, list)
    if length is None and not items:
        raise damaged(f"{name} has no entries")
    if length is not None and len(items) != length:
        raise damaged(f"{name} has {len(items)} entries, not {length}")
    return items


def _numbers(name: str, saved: Any, length: int | None, low: float, high: float) -> list[float]:
    return [number(f"each of {name}", value, low, high) for value in _items(name, saved, length)]


def load_scale(saved: Any, largest: float = sys.float_info.max) -> Scale:
    centre = number("a centre", saved["centre"], -largest, largest)
    return Scale(centre, number("a spread", saved["spread"], 0, largest))


def load_inputs(saved: Any, schema: Schema) -> list[Input]:
    inputs: list[Input] = []
    for one in typed("inputs", saved, list):
        column = count("an input's column", one["column"], len(schema.fields) - 1)
        field = schema.fields[column]
        if field.kind == "numeric":
            scale = load_scale(record("an input", one, ["column", *Scale._fields]))
            inputs.append(Input(column, scale))
        else:
            codes = _items("codes", record("an input", one, ["column", "codes"])["codes"])
            last = len(field.categories) - 1
            inputs.append(Input(column, None, [count("a code", code, last) for code in codes]))
    if schema.series or len({used.column for used in inputs}) < len(inputs):
        raise damaged("the inputs must be different columns of a table")
    return inputs


def load_points(saved: Any, inputs: Sequence[Input]) -> list[Point]:
    width = sum(used.width for used in inputs)
    points = _items("points", saved)
    return [tuple(_numbers("a point", point, width, -FARTHEST, FARTHEST)) for point in points]


def load_posteriors(saved: Any, wanted: int, prior: Process) -> list[Posterior]:
    posteriors = []
    for one in _items("posteriors", saved, wanted):
        record("a posterior", one, ["draws"], ["run"])
        draws = [_draw(draw, prior) for draw in _items("draws", one["draws"])]
        posteriors.append(Posterior(draws, _run(one["run"], prior) if "run" in one else None))
    if len({posterior.diagnostics is None for posterior in posteriors}) > 1:
        raise damaged("either every posterior was sampled, or none")
    return posteriors


def _draw(saved: Any, prior: Process) -> Draw:
    record("a draw", saved, ["theta", "noise", "targets"])
    size, noise = len(prior.points), saved["noise"]
    theta = _numbers("theta", saved["theta"], len(prior.theta()), -_LARGEST_LOG, _LARGEST_LOG)
    noise = noise if type(noise) is list else [noise] * size
    targets = [
        _numbers("targets", values, size, -_LARGEST_VALUE, _LARGEST_VALUE)
        for values in _items("targets", saved["targets"])
    ]
    return Draw(prior, theta, _numbers("noise", noise, size, 0, _LARGEST_VALUE), targets)


def _run(saved: Any, prior: Process) -> Diagnostics:
    record("a run", saved, ["acceptance", "prediction_error", "traces"])
    names = [parameter.name for parameter in prior.parameters()]
    traces, error = _items("traces", saved["traces"], len(names)), saved["prediction_error"]
    length = len(_items("a chain", _items("a trace", traces[0])[0]))
    chains = [
        [_numbers("a chain", c, length, -_LARGEST_LOG, _LARGEST_LOG) for c in _items("a trace", t)]
        for t in traces
    ]
    acceptance = number("acceptance", saved["acceptance"], 0, 1)
    error = None if error is None else number("prediction_error", error, 0, 1)
    return Diagnostics(dict(zip(names, chains)), acceptance, error)
