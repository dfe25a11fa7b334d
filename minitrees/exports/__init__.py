"""Models as source code that needs nothing of this package.

Every model of trees or rules computes `link(base + sum of its members' leaf values)`, so each
language has one writer for all of them, with a table of links by name.
"""

from __future__ import annotations

import os
from typing import Any, Union

from ..core.checks import check_choice
from ..core.collector import collector_paused
from ..core.errors import InputError
from ..core.files import Path
from ..models.tree_model import TreeModel
from ..tree.regularized import RegularizedTree
from .regularized import RegularizedC, RegularizedPython, RegularizedSql
from .to_c import CWriter
from .to_python import PythonWriter
from .to_sql import SqlWriter

LANGUAGES = {".py": "python", ".sql": "sql", ".c": "c"}

_Writers = dict[str, type[Union[PythonWriter, SqlWriter, CWriter]]]
_WRITERS: _Writers = {"python": PythonWriter, "sql": SqlWriter, "c": CWriter}
_REGULARIZED: _Writers = {"python": RegularizedPython, "sql": RegularizedSql, "c": RegularizedC}


@collector_paused()
def export(model: Any, language: str = "python") -> str:
    """The source code of a program that predicts exactly what the model does.

    model: a fitted tree, rule set or ensemble of them.
    language: "python" gives a module with `predict(case)`, "sql" one expression for SQLite and
        PostgreSQL, and "c" a C99 file. Models of time series export to Python only.

    >>> model = mt.TreeClassifier(prune=False).fit({"age": [20, 40]}, ["young", "old"])
    >>> print(export(model, "sql").partition("\\n")[2].strip())
    CASE
      WHEN ("age" <= 30 OR "age" IS NULL) THEN 'young'
      ELSE 'old'
    END
    """
    language = check_choice("language", str(language).lower(), list(_WRITERS))
    check_exportable(model, language)
    ensemble = model._ensemble()
    check_exportable(model, language, ensemble.schema.series)
    writers = _REGULARIZED if isinstance(ensemble, RegularizedTree) else _WRITERS
    return writers[language](ensemble).source(f"{type(model).__name__}, exported by minitrees.")


def language_of(path: Path) -> str | None:
    """The language that the ending of a file's name stands for, if any."""
    return LANGUAGES.get(os.path.splitext(path)[1].lower())


def check_exportable(model: Any, language: str, series: bool = False) -> None:
    """Refuse what cannot be exported. It works before a fit, so that no long fit is wasted."""
    if not isinstance(model, TreeModel):
        raise InputError(
            f"a {type(model).__name__} cannot be exported: trees and rules can, "
            "but not a Gaussian process"
        )
    if series and language != "python":
        raise InputError(f"a model of time series can be exported as python, not as {language}")
