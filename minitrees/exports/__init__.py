"""Models as source code that needs nothing of this package.

Every model of trees or rules computes `link(base + sum of its members' leaf values)`, so each
language has one writer for all of them, with a table of links by name.
"""

from __future__ import annotations

import os
from typing import Any

from ..core.checks import check_choice
from ..core.collector import collector_paused
from ..core.errors import InputError
from ..core.files import Path
from ..core.parts import optional
from ..models.base import Classifier
from ..models.tree_model import TreeModel
from ..tree.ensemble import TreeEnsemble
from ..tree.regularized import RegularizedTree

LANGUAGES = {".py": "python", ".sql": "sql", ".c": "c"}

# A writer is loaded only when it is used, which saves much of a short command's time.
_WRITERS = {
    ("table", "python"): ("exports.to_python", "PythonWriter"),
    ("table", "sql"): ("exports.to_sql", "SqlWriter"),
    ("table", "c"): ("exports.to_c", "CWriter"),
    ("regularized", "python"): ("exports.regularized", "RegularizedPython"),
    ("regularized", "sql"): ("exports.regularized", "RegularizedSql"),
    ("regularized", "c"): ("exports.regularized", "RegularizedC"),
    ("series", "python"): ("exports.to_python", "PythonWriter"),
    ("series", "c"): ("temporal.to_c", "SeriesC"),
    ("steps", "python"): ("temporal.to_python", "StepsPython"),
    ("steps", "c"): ("temporal.to_c", "StepsC"),
    ("formula", "python"): ("temporal.to_python", "FormulaPython"),
    ("formula", "c"): ("temporal.to_c", "FormulaC"),
}


@collector_paused()
def export(
    model: Any,
    language: str = "python",
    *,
    proba: bool = False,
    dialect: str | None = None,
    table: str | None = None,
) -> str:
    """The source code of a program that predicts exactly what the model does.

    model: a fitted tree, rule set or ensemble of them, or a Formula.
    language: "python" gives a module and "c" a C99 file, each with `predict` and, for classes,
        `predict_proba`. "sql" gives one expression, for models of tables. For a formula, or a
        model with a window, Python has a `Monitor` too, and C a state and `predict_update`.
    proba: in SQL, give the columns `prediction` and `p(label)` for each class.
    dialect: "sqlite", "postgres", "duckdb" or "mysql". Without one, SQL suits the first two.
    table: in SQL, give a whole query, which adds the answers to the rows of this table.

    >>> model = mt.TreeClassifier(prune=False).fit({"age": [20, 40]}, ["young", "old"])
    >>> import sqlite3
    >>> database = sqlite3.connect(":memory:").execute("CREATE TABLE people AS SELECT 25 AS age")
    >>> database.execute(export(model, "sql", proba=True, table="people")).fetchall()
    [(25, 'young', 0.0, 1.0)]
    """
    language = check_choice("language", str(language).lower(), list(LANGUAGES.values()))
    check_exportable(model, language)
    is_formula = not isinstance(model, TreeModel)
    ensemble = optional("temporal.to_python").as_rule(model) if is_formula else model._ensemble()
    check_exportable(model, language, ensemble.schema.series, proba)
    if language != "sql" and (dialect or table):
        raise InputError(f"a dialect or a table is for sql, not for {language}")
    if ensemble.schema.series:
        tests: list[Any] = [test for member in ensemble.members for test in member.tests()]
        optional("temporal.plan").refuse_plugins(test.formula for test in tests)
    kind = "formula" if is_formula else _kind_of(ensemble)
    module, name = _WRITERS[kind, language]
    writer = getattr(optional(module), name)
    title = f"{type(model).__name__}, exported by minitrees."
    if language == "sql":
        return str(writer(ensemble, _dialect(dialect)).source(title, proba, table))
    return str(writer(ensemble).source(title))


def _kind_of(ensemble: TreeEnsemble) -> str:
    if ensemble.schema.series:
        return "steps" if ensemble.schema.window else "series"
    return "regularized" if isinstance(ensemble, RegularizedTree) else "table"


def _dialect(name: str | None) -> Any:
    from .dialects import DIALECTS

    return DIALECTS[check_choice("dialect", name, list(DIALECTS))]


def language_of(path: Path) -> str | None:
    """The language that the ending of a file's name stands for, if any."""
    return LANGUAGES.get(os.path.splitext(path)[1].lower())


def check_exportable(model: Any, language: str, series: bool = False, proba: bool = False) -> None:
    """Refuse what cannot be exported. It works before a fit, so that no long fit is wasted."""
    if not isinstance(model, TreeModel) and not hasattr(model, "expression"):
        raise InputError(
            f"a {type(model).__name__} cannot be exported: trees and rules can, "
            "but not a Gaussian process"
        )
    if proba and not isinstance(model, Classifier):
        raise InputError("probabilities are for models of classes, and this one predicts numbers")
    if series and language == "sql":
        raise InputError(
            f"a model of time series can be exported as python or c, not as {language}"
        )
