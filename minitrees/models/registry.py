"""The estimators by name. A model file can name nothing else."""

from __future__ import annotations

from .. import _HOMES
from ..core.parts import optional
from .base import Model

ESTIMATORS = [name for name in _HOMES if name.endswith(("Classifier", "Regressor"))]


def estimator_class(name: str) -> type[Model]:
    """The class for one of the names in `ESTIMATORS`."""
    found: type[Model] = getattr(optional(_HOMES[name]), name)
    return found
