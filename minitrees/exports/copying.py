"""Copying the package's own functions into exported Python, so that each is written only once."""

from __future__ import annotations

import ast
import inspect
from collections.abc import Iterable
from functools import cache
from types import ModuleType
from typing import NamedTuple


class Definition(NamedTuple):
    """The statement at the top level of a module that defines a name."""

    text: str
    statement: ast.stmt

    @property
    def is_import(self) -> bool:
        return isinstance(self.statement, (ast.Import, ast.ImportFrom))


class Helpers:
    """The functions, constants and imports of some modules. `replacements` overrule them."""

    def __init__(self, modules: Iterable[ModuleType], **replacements: str) -> None:
        self.definitions: dict[str, Definition] = {}
        for source in [*map(inspect.getsource, modules), *replacements.values()]:
            self.definitions.update(_definitions_in(source))

    def needed_by(self, code: str, also: set[str]) -> tuple[list[str], list[str]]:
        """The imports, and the other definitions, that the code and these names need in turn."""
        needed: set[str] = set()
        names = _names_in(ast.parse(code)) | also
        while new := (names & self.definitions.keys()) - needed:
            needed |= new
            names = {used for name in new for used in _names_in(self.definitions[name].statement)}
        found = [definition for name, definition in self.definitions.items() if name in needed]
        imports = {definition.text for definition in found if definition.is_import}
        return (
            sorted(imports, key=lambda text: (text.startswith("from"), text)),
            [definition.text for definition in found if not definition.is_import],
        )


@cache
def _definitions_in(source: str) -> dict[str, Definition]:
    lines, found = source.splitlines(), {}
    for statement in ast.parse(source).body:
        text = "\n".join(lines[statement.lineno - 1 : statement.end_lineno])
        found.update(dict.fromkeys(_defined_by(statement), Definition(text, statement)))
    return found


def _defined_by(statement: ast.stmt) -> Iterable[str]:
    if isinstance(statement, (ast.Import, ast.ImportFrom)):
        return [alias.name for alias in statement.names]
    if isinstance(statement, ast.FunctionDef):
        return [statement.name]
    if isinstance(statement, (ast.Assign, ast.AnnAssign)):
        return sorted(_names_in(statement, ast.Store))
    return []


def _names_in(code: ast.AST, role: type = ast.Load) -> set[str]:
    """The names that some code reads or, with `ast.Store`, assigns."""
    return {n.id for n in ast.walk(code) if isinstance(n, ast.Name) and isinstance(n.ctx, role)}
