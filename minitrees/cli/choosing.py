"""From the data and the options to an estimator: classes or numbers, which kind, what settings."""

from __future__ import annotations

import os
import re
import sys
from argparse import Namespace
from collections import Counter
from typing import Any

from ..core.errors import InputError
from .inputs import plugins

# For each kind: the estimator for classes, for numbers, and for series.
KINDS = {
    "tree": ("TreeClassifier", "TreeRegressor", "GrammarTreeClassifier"),
    "id3": ("ID3Classifier", None, None),
    "rules": ("RulesetClassifier", None, "RulesetClassifier"),
    "bagging": ("BaggingClassifier", None, "BaggingClassifier"),
    "forest": ("ForestClassifier", "ForestRegressor", "GrammarForestClassifier"),
    "gp": ("GPClassifier", "GPRegressor", None),
}
_CLASS_NAME = r"(?i)(.*[ _.-])?(class|label|category|type|kind|group|cluster|code|id)"
_package = sys.modules[__name__.rsplit(".", 2)[0]]


def decide_task(X: Any, y: list[Any]) -> tuple[str, str]:
    """Either "classify" or "regress", with the reason if the choice was not plain."""
    counts = Counter(y)
    if not all(type(label) in (int, float) for label in counts):
        return "classify", ""
    if len(counts) <= 2:
        return "classify", "it has so few values"
    if any(label % 1 for label in counts):
        return "regress", "" if len(counts) > 20 else "it has fractions"
    if X.schema.series:
        return "classify", ""
    if len(y) >= 3 * len(counts):
        if len(counts) <= 10:
            return "classify", "it has only a few whole numbers"
        if re.fullmatch(_CLASS_NAME, X.schema.target or ""):
            return "classify", "it has whole numbers and is named like a class"
        # Counts and sizes thin out towards their ends. Codes have no holes and no rare values.
        unbroken = min(counts) in (0, 1) and max(counts) - min(counts) == len(counts) - 1
        if unbroken and len(counts) <= 50 and max(counts.values()) <= 3 * min(counts.values()):
            return "classify", "its whole numbers look like codes"
    return "regress", f"it has {len(counts):,} different whole numbers"


def estimator_class(kind: str, task: str, series: bool) -> Any:
    """The estimator of this kind for this task and data."""
    column = 2 if series else 1 if task == "regress" else 0
    name = KINDS[kind][column]
    if series and task == "regress":
        raise InputError("models of series predict classes, not numbers; try --task classify")
    if name is None:
        suited = "|".join(other for other in KINDS if KINDS[other][column])
        if series:
            raise InputError(f"--model {kind} is for tables; series need {suited}")
        raise InputError(
            f"--model {kind} predicts classes, but the target is read as numbers; "
            f"use --model {suited}, or --task classify"
        )
    return getattr(_package, name)


def make_model(options: Namespace, task: str, series: bool) -> Any:
    """The unfitted estimator that the options ask for."""
    model = estimator_class(options.model, task, series)(random_state=options.seed)
    if options.grammar is not None:
        if not series:
            raise InputError("--grammar is for series, but the data is a table; see --id")
        _set_grammar(model, options)
    elif options.plugin:
        raise InputError("--plugin needs a --grammar that uses its operators")
    if "n_jobs" in model.get_params():
        model.set_params(n_jobs=1 if options.trace else options.jobs)  # traces must not mix
    settings = dict(map(_setting, options.set))
    if options.seed and "random_state" in settings:
        raise InputError("give either --seed or --set random_state, not both")
    return model.set_params(**settings)


def _set_grammar(model: Any, options: Namespace) -> None:
    from .. import BaggingClassifier, Grammar, GrammarTreeClassifier, RulesetClassifier

    grammar = options.grammar
    if os.path.exists(grammar) or grammar not in ("temporal", "classic"):
        grammar = Grammar.load(grammar, plugins=plugins(options))
    if isinstance(model, BaggingClassifier):
        model = model.set_params(estimator=RulesetClassifier()).estimator
    if isinstance(model, RulesetClassifier):
        model = model.set_params(estimator=GrammarTreeClassifier()).estimator
    model.set_params(grammar=grammar)


def _setting(text: str) -> tuple[str, Any]:
    """`max_depth=3`, `search=MonteCarlo(2000, 5)` or `class_weight={yes: 5, no: 1}`."""
    import ast

    def value_of(node: Any) -> Any:
        if isinstance(node, ast.Name):
            return {"none": None, "true": True, "false": False}.get(node.id.lower(), node.id)
        if isinstance(node, (ast.List, ast.Tuple)):
            return list(map(value_of, node.elts))
        if isinstance(node, ast.Dict):
            return dict(zip(map(value_of, node.keys), map(value_of, node.values)))
        if isinstance(node, ast.Call) and isinstance(node.func, ast.Name):
            named = {str(keyword.arg): value_of(keyword.value) for keyword in node.keywords}
            return _part(node.func.id, list(map(value_of, node.args)), named)
        return ast.literal_eval(node)

    name, equals, value = map(str.strip, text.partition("="))
    if not equals:
        raise InputError(f"--set needs NAME=VALUE, not {text!r}")
    try:
        return name.replace("-", "_"), value_of(ast.parse(value, mode="eval").body)
    except InputError:
        raise
    except (SyntaxError, ValueError, TypeError, RecursionError):
        return name.replace("-", "_"), value


def _part(name: str, arguments: list[Any], named: dict[str, Any]) -> Any:
    """A search or an estimator. Nothing else can be called from the command line."""
    maker: Any = getattr(_package, name) if name in _package.__all__ else None
    if not isinstance(maker, type) or not (hasattr(maker, "minimize") or hasattr(maker, "fit")):
        raise InputError(f"--set: {name} is not one of our searches or estimators")
    try:
        return maker(*arguments, **named)
    except TypeError as error:
        raise InputError(f"--set: {error}") from None
