"""Plugins: users' own operators, written as plain Python functions."""

from __future__ import annotations

import os
import re
from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import Any, TypeVar

from ..core.errors import InputError
from ..core.files import Path
from .expressions import KEYWORDS, NAME, Expression, arguments, head
from .operators import CONDITION, NUMBER, SIGNAL, TEXT, WHOLE_NUMBER, Operator, Table

Signal = Sequence[float]  # a number per step of one series, NaN where it is missing
Condition = Sequence[bool]  # true or false per step of one series

Function = TypeVar("Function", bound=Callable[..., Any])
Kind = TypeVar("Kind")

_PARAMETERS = {
    "Signal": SIGNAL,
    "Condition": CONDITION,
    "float": NUMBER,
    "int": WHOLE_NUMBER,
    "str": TEXT,
}
_RESULTS = {"Signal": "signal", "Condition": "condition", "float": "measure", "bool": "verdict"}


class Plugin:
    """A set of operators, for the grammars, formulas and models that are handed it.

    Parameters
    ----------
    name : what error messages call the plugin.

    >>> parity = mt.Plugin("parity")
    >>> @parity.operator("{0} is even")
    ... def even(x: mt.Signal) -> mt.Condition:
    ...     return [value % 2 == 0 for value in x]
    >>> mt.Formula("F(even(n))", plugins=[parity]).english()
    'at some step, n is even'
    """

    def __init__(self, name: str) -> None:
        self.name = name
        self.operators: dict[str, Operator] = {}

    def __repr__(self) -> str:
        return f"Plugin({self.name!r})"

    def operator(self, phrase: str) -> Callable[[Function], Function]:
        """Add the decorated function. `phrase` is its English, with {0}, {1}... for arguments.

        Annotate each parameter as Signal, Condition, float, int or str, and the result as Signal
        or Condition (a value per step), or as float or bool (one value for the whole series).
        """
        if not isinstance(phrase, str):
            raise InputError('an operator needs its English: @plugin.operator("{0} is calm")')

        def add(function: Function) -> Function:
            self.operators[function.__name__] = _describe(function, phrase)
            return function

        return add

    @staticmethod
    def load(path: Path) -> Plugin:
        """Run the Python file at `path`, and return the one Plugin that it makes."""
        from importlib.machinery import SourceFileLoader
        from types import ModuleType

        module = ModuleType("plugin_file")
        module.__file__ = full_path = os.path.abspath(path)
        try:
            SourceFileLoader(module.__name__, full_path).exec_module(module)
        except Exception as error:
            raise InputError(f"cannot load the plugin {os.fspath(path)}: {error!r}") from error
        found = {value for value in vars(module).values() if isinstance(value, Plugin)}
        if len(found) != 1:
            raise InputError(f"{os.fspath(path)} must make one Plugin, but makes {len(found)}")
        plugin = _files[full_path] = found.pop()
        for name, operator in plugin.operators.items():
            operator.function = _FileFunction(operator.function, full_path, name)
        return plugin


class _FileFunction:
    """A plugin file's function. A worker process cannot import it, so it loads the file, once."""

    def __init__(self, function: Any, path: str, name: str) -> None:
        self.function, self.path, self.name = function, path, name

    def __call__(self, *given: Any) -> Any:
        return self.function(*given)

    def __reduce__(self) -> tuple[Any, ...]:
        return _function_from_file, (self.path, self.name)


_files: dict[str, Plugin] = {}


def _function_from_file(path: str, name: str) -> Any:
    return (_files.get(path) or Plugin.load(path)).operators[name].function


def _describe(function: Callable[..., Any], phrase: str) -> Operator:
    """The record of an operator, read from the annotations of its function."""
    from inspect import signature

    name, declared = function.__name__, signature(function)
    if not re.fullmatch(NAME, name) or name.lower() in KEYWORDS or name == "text":
        raise InputError(f"{name!r} cannot be the name of an operator")

    def kind(annotation: Any, kinds: Mapping[str, Kind], what: str) -> Kind:
        label = "Signal" if annotation == Signal else "Condition" if annotation == Condition else ""
        label = label or str(getattr(annotation, "__name__", annotation)).rpartition(".")[2]
        if label not in kinds:
            raise InputError(f"annotate {what} of {name} as one of {', '.join(kinds)}")
        return kinds[label]

    parameters = tuple(
        kind(parameter.annotation, _PARAMETERS, f"the parameter {parameter.name}")
        for parameter in declared.parameters.values()
    )
    try:
        phrase.format(*[parameter.description for parameter in parameters])
    except (LookupError, ValueError, AttributeError):
        raise InputError(
            f"the phrase of {name} may only use {{0}}, {{1}}... for its {len(parameters)} arguments"
        ) from None
    operator = Operator()
    operator.name, operator.parameters, operator.phrase = name, parameters, phrase
    operator.result = kind(declared.return_annotation, _RESULTS, "the result")
    operator.function = function
    return operator


def added_by(plugins: Iterable[Plugin], built_in: Table) -> dict[str, Operator]:
    """The plugins' operators. They may take any name that is not reserved."""
    added: dict[str, Operator] = {}
    for plugin in plugins:
        if not isinstance(plugin, Plugin):
            raise InputError(f"plugins must be Plugin objects, not {plugin!r}; see Plugin.load")
        for name, operator in plugin.operators.items():
            known = added.get(name) or built_in.get(name, operator)
            if known.function != operator.function and known.reserved:
                raise InputError(f"the plugin {plugin.name!r} redefines the operator {name}")
            added[name] = operator
    return added


def call(expression: Expression, operators: Table, names: Mapping[str, Any]) -> Any:
    """The value of an expression made of plugin operators, given the values of its names."""
    name = head(expression)
    if not name:
        if isinstance(expression, str) and expression not in names:
            raise InputError(f"no value was given for {expression!r}")
        return names.get(expression, expression)
    if name == "text":
        return expression[1]
    function = operators[name].function
    if function is None:
        raise InputError(f"{name!r} is not a plugin's operator; evaluate it with a Formula")
    return function(*[call(argument, operators, names) for argument in arguments(expression)])
