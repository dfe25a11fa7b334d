"""Models as source code that needs nothing of this package."""

from __future__ import annotations

from typing import Any

from ..core.checks import check_choice
from ..core.collector import collector_paused
from ..core.errors import InputError
from ..core.text import listed
from ..io.saving import plugin_operators
from ..models.tree_model import TreeModel
from .to_c import to_c
from .to_python import to_python
from .to_sql import to_sql

_WRITERS = {"python": to_python, "sql": to_sql, "c": to_c}


@collector_paused()
def export(model: Any, language: str = "python") -> str:
    """A tree, rule or ensemble model as a Python module, a SQL expression or a C99 file.

    Each predicts just what the model does. Models of time series export to Python only.
    """
    write = _WRITERS[check_choice("language", str(language).lower(), list(_WRITERS))]
    if not isinstance(model, TreeModel):
        raise InputError(f"a {type(model).__name__} cannot be exported: only trees and rules can")
    ensemble = model._ensemble()
    if operators := plugin_operators(model):
        raise InputError(f"the plugin operator {listed(operators)} cannot be exported")
    if ensemble.schema.series and write is not to_python:
        raise InputError(f"a model of time series can be exported as python, not as {language}")
    return write(ensemble, f"{type(model).__name__}, exported by minitrees.")
