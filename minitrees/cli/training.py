"""From the options to what a fit needs: the cases, the task, and an estimator with its settings."""

from __future__ import annotations

import os
import re
from argparse import Namespace
from collections import Counter
from typing import Any, NamedTuple

from ..core.checks import check_int
from ..core.errors import InputError
from ..data.cells import categorical_column
from ..data.columns import Column
from ..data.convert import as_data
from ..data.series import Data
from ..models.base import Model
from ..models.registry import estimator_class
from ..scoring.assessment import Assessment, Trial, assess, plan
from . import mt
from .options import cells_as_written, decision, plugins, read_labelled


class Training(NamedTuple):
    data: Data  # as a model sees it
    y: list[Any]
    as_read: Data  # with the dates and ids that a model ignores
    groups: list[str] | None
    dropped: list[Column]

    def trials(self, model: Model, folds: int) -> list[Trial]:
        return plan(model, self.as_read, self.y, self.groups, folds, self.dropped)

    def assess(self, model: Model, trials: list[Trial], jobs: int) -> Assessment:
        jobs = 1 if "n_jobs" in model.get_params() else jobs  # It uses the processes itself.
        return assess(model, self.data, self.y, trials, jobs)


def read_training(options: Namespace) -> Training:
    check_int("--seed", options.seed)
    if options.jobs != -1:
        check_int("--jobs", options.jobs, 1)
    aside = [*(options.drop or ()), *([options.group] if options.group else ())]
    drop = [name for name in aside if name != options.id] or None
    X, y = read_labelled(options, options.data, drop=drop, carry=aside)
    if options.id is not None and X.schema.series and max(X.lengths) == 1:
        raise InputError("each id has one row, so this is a table; use --drop in place of --id")
    if options.cv is not None:
        check_int("--cv", options.cv, 2, max(2, len(X)))
    groups = options.group and [cell.strip() for cell in cells_as_written(X, options.group)]
    dropped: list[Column] = [
        categorical_column(name, [cell.strip() or None for cell in cells_as_written(X, name)])
        for name in (() if X.schema.series else options.drop or ())
    ]
    return Training(as_data(X), y, X, groups or None, dropped)


class Kind(NamedTuple):
    """The names of the estimators that one word for `--model` stands for."""

    classes: str | None = None
    numbers: str | None = None
    series: str | None = None
    numbers_of_series: str | None = None


KINDS = {
    "tree": Kind(
        "TreeClassifier", "TreeRegressor", "GrammarTreeClassifier", "GrammarTreeRegressor"
    ),
    "id3": Kind("ID3Classifier"),
    "rules": Kind("RulesetClassifier", series="RulesetClassifier"),
    "bagging": Kind("BaggingClassifier", series="BaggingClassifier"),
    "forest": Kind(
        "ForestClassifier", "ForestRegressor", "GrammarForestClassifier", "GrammarForestRegressor"
    ),
    "scorecard": Kind(*["ScorecardClassifier", "ScorecardRegressor"] * 2),
    "gp": Kind("GPClassifier", "GPRegressor"),
}
_CLASS_NAME = r"(?i)(.*[ _.-])?(class|label|category|type|kind|group|cluster|code|id)"


class Task(NamedTuple):
    """Whether the target is classes or numbers, with the reason if that was not plain."""

    classifies: bool
    reason: str = ""


def choose_task(options: Namespace, X: Data, y: list[Any]) -> Task:
    """The task that the options ask for, or else the one that the target suggests."""
    texts = [label for label in dict.fromkeys(y) if type(label) not in (int, float)]
    if options.task == "regress":
        if texts:
            raise InputError(f"--task regress needs numbers, but the target has {texts[0]!r}")
        return Task(False)
    categorical = [name.casefold() for name in options.categorical or ()]
    if texts or options.task == "classify" or str(X.schema.target).casefold() in categorical:
        return Task(True)
    if getattr(options, "failure_at_end", False):
        return Task(options.horizon is not None)
    if X.schema.series and X.schema.target is None:  # a .ts file's @targetLabel
        return Task(False)
    return _task_of_numbers(X, y)


def _task_of_numbers(X: Data, y: list[float]) -> Task:
    """Whether the target's numbers are amounts, or codes that stand for classes."""
    counts = Counter(y)
    if len(counts) <= 2:
        return Task(True, "it has so few values")
    if any(label % 1 for label in counts):
        return Task(False, "" if len(counts) > 20 else "it has fractions")
    if X.schema.series and not X.schema.window and len(y) >= 2 * len(counts):
        return Task(True)
    if len(y) >= 3 * len(counts):
        if len(counts) <= 10:
            return Task(True, "it has only a few whole numbers")
        if re.fullmatch(_CLASS_NAME, X.schema.target or ""):
            return Task(True, "it has whole numbers and is named like a class")
        # Counts and sizes thin out towards their ends. Codes have no holes and no rare values.
        unbroken = min(counts) in (0, 1) and max(counts) - min(counts) == len(counts) - 1
        if unbroken and len(counts) <= 50 and max(counts.values()) <= 3 * min(counts.values()):
            return Task(True, "its whole numbers look like codes")
    return Task(False, f"it has {len(counts):,} different whole numbers")


def suited_kinds(task: Task, series: bool) -> dict[str, str]:
    """The words for `--model` that suit the task and the data, each with its estimator's name."""
    jobs = ("series", "numbers_of_series") if series else ("classes", "numbers")
    job = jobs[not task.classifies]
    return {word: getattr(names, job) for word, names in KINDS.items() if getattr(names, job)}


def new_estimator(kind: str, task: Task, series: bool, **params: Any) -> Model:
    """The unfitted estimator of this kind that suits the task and the data."""
    suited = suited_kinds(task, series)
    if kind in suited:
        return estimator_class(suited[kind])(**params)
    if series and not KINDS[kind].series:
        raise InputError(f"--model {kind} is for tables; series need {'|'.join(suited)}")
    raise InputError(
        f"--model {kind} predicts classes, but the target is read as numbers; "
        f"use --model {'|'.join(suited)}, or --task classify"
    )


def make_model(options: Namespace, kind: str, task: Task, series: bool) -> Model:
    """The unfitted estimator that the options ask for."""
    model = new_estimator(kind, task, series, random_state=options.seed)
    if options.grammar is not None:
        if not series:
            raise InputError("--grammar is for series, but the data is a table; see --id")
        _set_grammar(model, options)
    elif options.plugin:
        raise InputError("--plugin needs a --grammar that uses its operators")
    if "n_jobs" in model.get_params():
        # The traces of several processes would be mixed up.
        model.set_params(n_jobs=1 if options.trace else options.jobs)
    settings = dict(map(_setting, options.set))
    for name, suited in ("max_leaves", "tree"), ("max_rules", "rules"):
        if (size := getattr(options, name, None)) is not None:  # `compare` has no such options
            if name not in model.get_params():
                flag = name.replace("_", "-")
                raise InputError(f"--{flag} is for --model {suited}, not {kind}")
            settings[name] = size
    if options.seed and "random_state" in settings:
        raise InputError("give either --seed or --set random_state, not both")
    return model.set_params(**{**settings, **decision(options, model)})


def _set_grammar(model: Any, options: Namespace) -> None:
    """Give the grammar to the tree, which a rule set holds inside it, and a bag inside that."""
    grammar = options.grammar
    if os.path.exists(grammar) or grammar not in ("temporal", "classic"):
        grammar = mt.Grammar.load(grammar, plugins=plugins(options))
    if isinstance(model, mt.BaggingClassifier):
        model = model.set_params(estimator=mt.RulesetClassifier()).estimator
    if isinstance(model, mt.RulesetClassifier):
        model = model.set_params(estimator=mt.GrammarTreeClassifier()).estimator
    model.set_params(grammar=grammar)


def _setting(text: str) -> tuple[str, Any]:
    """The name and value in `max_depth=3`, `search=MonteCarlo(2000, 5)` or `class_weight={a: 5}`.

    The value is parsed as Python but never run. What does not parse is taken as plain text.
    """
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
            return _construct(node.func.id, list(map(value_of, node.args)), named)
        return ast.literal_eval(node)

    name, equals, value = map(str.strip, text.partition("="))
    if not equals:
        raise InputError(f"--set needs NAME=VALUE, not {text!r}")
    try:
        return name.replace("-", "_"), value_of(ast.parse(value, mode="eval").body)
    except InputError:
        raise
    except (SyntaxError, ValueError, TypeError, RecursionError):
        if value.startswith(("{", "[")):
            raise InputError(f"--set cannot read {value}; quote any name with a space") from None
        return name.replace("-", "_"), value


def _construct(name: str, arguments: list[Any], named: dict[str, Any]) -> Any:
    """A search or an estimator. Nothing else can be called from the command line."""
    maker: Any = getattr(mt, name) if name in mt.__all__ else None
    if not isinstance(maker, type) or not (hasattr(maker, "minimize") or hasattr(maker, "fit")):
        raise InputError(f"--set: {name} is not one of our searches or estimators")
    try:
        return maker(*arguments, **named)
    except TypeError as error:
        raise InputError(f"--set: {error}") from None
