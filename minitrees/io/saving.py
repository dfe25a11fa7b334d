"""A fitted model as JSON values, and back: its kind, parameters, schema, classes and state."""

from __future__ import annotations

import math
from collections.abc import Mapping, Sequence, Set
from typing import Any

from ..core.errors import InputError
from ..core.text import listed, short_repr
from ..data.columns import Field, blank
from ..data.schema import Schema
from ..models.base import Classifier, Model
from ..models.registry import ESTIMATORS, estimator_class
from .saved import damaged, number, record, typed

_PLAIN = (str, int, float, bool)


def model_state(model: Model) -> dict[str, Any]:
    """All that is needed to rebuild a fitted model, made only of what JSON has."""
    state = _recipe(model)
    schema = model._schema()
    state["schema"] = {
        **schema._asdict(),
        "fields": [_field_state(field) for field in schema.fields],
        "missing": list(schema.missing),
    }
    state["classes"] = model._classes
    if operators := plugin_operators(model):
        state["plugin_operators"] = operators
    state["learned"] = model._state()
    return state


def model_from_state(state: Any, plugins: Sequence[Any] = ()) -> Any:
    """The model that `model_state` described. Anything unsound raises an InputError."""
    parts = ["model", "parameters", "schema", "classes", "learned"]
    record("a model", state, parts, ["plugin_operators"])
    try:
        _check_plugins(typed("plugin_operators", state.get("plugin_operators", []), list), plugins)
        model = _from_recipe(state, plugins)
        classifies = isinstance(model, Classifier)
        saved = typed("classes", state["classes"], list if classifies else None)
        if saved == []:
            raise damaged("it has no classes")
        model._adopt(_schema(state["schema"]), saved and _different("classes", saved))
        model._restore(typed("learned", state["learned"], dict), plugins)
    except InputError:
        raise
    except (ArithmeticError, AttributeError, LookupError, TypeError, ValueError) as error:
        # A part of the wrong shape. Catching that here keeps each model's `_restore` short.
        raise damaged(f"a part is missing or of the wrong type ({short_repr(error)})") from error
    return model


def plugin_operators(model: Model) -> list[str]:
    """The operators of plugins that a model's formulas use."""
    ensemble = getattr(model, "ensemble_", None)
    if not ensemble or not ensemble.schema.series:
        return []
    tests = {test for member in ensemble.members for test in member.tests()}
    return sorted({name for test in tests for name in test.formula.plugin_operators()})


def _check_plugins(needed: list[Any], plugins: Sequence[Any]) -> None:
    if absent := [name for name in needed if not any(name in p.operators for p in plugins)]:
        raise InputError(
            f"it needs the plugin that defines {listed(absent)}; "
            "pass plugins=[Plugin.load(FILE)] (--plugin FILE)"
        )


def _recipe(model: Any) -> dict[str, Any]:
    """Every parameter is written, so that a default that changes later changes no saved model."""
    name = type(model).__name__
    if (
        not isinstance(model, Model)
        or name not in ESTIMATORS
        or type(model) is not estimator_class(name)
    ):
        raise InputError(f"only our own models can be saved, not a {name}")
    parameters = model.get_params(deep=False).items()
    return {"model": name, "parameters": {key: _encode(model, key, v) for key, v in parameters}}


def _from_recipe(state: dict[str, Any], plugins: Sequence[Any]) -> Model:
    if typed("the model's kind", state["model"], str) not in ESTIMATORS:
        raise damaged(f"there is no kind of model called {short_repr(state['model'])}")
    kind = estimator_class(state["model"])
    saved = record("the list of parameters", state["parameters"], [], kind._defaults())
    return kind(**{name: _decode(kind, name, value, plugins) for name, value in saved.items()})


def _encode(model: Model, name: str, value: Any) -> Any:
    """A parameter's value. What JSON lacks becomes an object with one key, which names its type."""

    def each(items: Any) -> list[Any]:
        return [_encode(model, name, item) for item in items]

    if hasattr(value, "tolist"):  # numpy's arrays and scalars, and pandas' column names
        value = value.tolist()
    if type(value) is float and not math.isfinite(value):
        return {"float": repr(value)}
    if value is None or isinstance(value, _PLAIN):
        return value
    if isinstance(value, (list, range)):
        return each(value)
    if type(value) is tuple:
        return {"tuple": each(value)}
    if isinstance(value, Set):
        return {"set": each(sorted(value, key=repr))}
    if isinstance(value, Mapping):
        return {"dict": list(map(each, value.items()))}
    if isinstance(value, Model):
        return {"estimator": _recipe(value)}
    return {"object": model._save_param(name, value)}


def _decode(kind: type[Model], name: str, saved: Any, plugins: Sequence[Any]) -> Any:
    if type(saved) is list:
        return [_decode(kind, name, item, plugins) for item in saved]
    if type(saved) is not dict:
        return saved
    ((tag, inner),) = saved.items()
    if tag == "object":
        return kind._load_param(name, inner, plugins)
    if tag == "estimator":
        return _from_recipe(record(name, inner, ["model", "parameters"]), plugins)
    if tag == "float":
        return float(typed(name, inner, str))
    container = {"tuple": tuple, "set": set, "dict": dict}[tag]
    return container(_decode(kind, name, typed(name, inner, list), plugins))


def _field_state(field: Field) -> dict[str, Any]:
    categories = {} if field.kind == "numeric" else {"categories": list(field.categories)}
    return {"name": field.name, "kind": field.kind, **categories}


def _schema(state: Any) -> Schema:
    record("the schema", state, ["fields"], Schema._fields)
    saved = Schema(**state)
    fields = tuple(map(_field, typed("fields", saved.fields, list)))
    if not _different("the fields' names", [field.name for field in fields]):
        raise damaged("it has no fields")
    for name in "series", "named":
        typed(name, getattr(saved, name), bool)
    for name in "target", "id", "time":
        typed(name, getattr(saved, name), str, None)
    if saved.decimal not in (None, ".", ",") or saved.date_order not in (None, "dmy", "mdy", "ymd"):
        raise damaged("its decimal mark or its order of dates is unknown")
    missing = [typed("missing", word, str) for word in typed("missing", state["missing"], list)]
    step = None if saved.step is None else number("step", saved.step, math.ulp(0))
    return saved._replace(fields=fields, missing=tuple(missing), step=step)


def _field(state: Any) -> Field:
    record("a field", state, ["name", "kind"], ["categories"])
    name = typed("a field's name", state["name"], str)
    categories = _different("categories", typed("categories", state.get("categories", []), list))
    field = Field(name, state["kind"], categories)
    if field not in (Field(name, "numeric"), blank(name, 0, categories).field):
        raise damaged(
            f"{short_repr(name)} cannot be {short_repr(field.kind)} with {short_repr(categories)}"
        )
    return field


def _different(name: str, values: list[Any]) -> tuple[Any, ...]:
    for value in values:
        if typed(f"each of {name}", value, *_PLAIN) in (math.inf, -math.inf):
            raise damaged(f"{name} must be finite")
    if len(set(values)) < len(values):
        raise damaged(f"{name} must all differ")
    return tuple(values)
