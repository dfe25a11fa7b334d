"""How the core reaches the optional folders, any of which a copy may lack."""

from __future__ import annotations

import os
from importlib import import_module
from typing import Any

from .errors import UnavailableError

_PACKAGE = __name__.rsplit(".", 2)[0]  # users may rename it


def has(part: str) -> bool:
    """True, for the package has every part. In a small one-file copy, `vendor` settles it.

    There `if has("speed"):` becomes just the branch that is taken; see vendoring/branches.py.
    """
    return True


def lacking(part: str, feature: str) -> UnavailableError:
    return UnavailableError(f"{feature} needs the part {part!r}, which this copy lacks")


def optional(module: str) -> Any:
    """One of our modules, such as "io.times", or an error that names the missing part."""
    try:
        return import_module(f"{_PACKAGE}.{module}")
    except ModuleNotFoundError as error:
        if not str(error.name).startswith(f"{_PACKAGE}."):
            raise
        raise UnavailableError(f"this needs {error.name}, which this copy lacks") from None


def resource(path: str) -> bytes:
    """One of the package's files, such as "temporal/classic.grammar", even from inside a zip."""
    package: Any = import_module(_PACKAGE)
    return bytes(
        package.__spec__.loader.get_data(os.path.join(*package.__path__, *path.split("/")))
    )
