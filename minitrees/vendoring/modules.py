"""The package's own modules, and which of them a choice of parts needs."""

from __future__ import annotations

import ast
import re
from collections.abc import Iterable, Iterator
from functools import cache
from typing import NamedTuple

from .. import _HOMES
from ..core.compat import require
from ..core.parts import resource
from .small import OPTIONS

CORE = {"", "core", "data", "tree", "models"}

# The modules and folders that each part offers. Whatever they import comes with them.
PARTS = {
    "tree": ["models.trees"],
    "id3": ["models.id3"],
    "rules": ["models.ruleset"],
    "bagging": ["models.bagging"],
    "forest": ["models.forests"],
    "scorecard": ["scorecard"],
    "temporal": ["temporal", "grammar", "data.series"],
    "gp": ["gp"],
    "validation": ["models.metrics", "models.ranking", "models.validation"],
    "io": ["io"],
    "datasets": ["io"],
    "explain": ["explain", "graph"],
    "graph": ["graph"],
    "export": ["exports"],
    "render": ["render", "scoring"],
    **{option: [] for option in OPTIONS},
    "cli": ["cli", "io", "scoring", "__main__", "models"],
}
_ALWAYS = ["core.errors", "core.events", "data.table", "models.base"]


class Module(NamedTuple):
    """`name` is as `optional` takes it, and "" for the package itself."""

    name: str
    path: str
    text: str
    tree: ast.Module

    def source_of(self, statement: ast.ImportFrom) -> str:
        """The module that one of its relative imports names."""
        folder = self.path.split("/")[: -statement.level]
        return ".".join([*folder, *filter(None, [statement.module])])

    def imports(self, statements: Iterable[ast.AST]) -> Iterator[str]:
        """Our modules that these statements import."""
        for statement in statements:
            if isinstance(statement, ast.ImportFrom) and statement.level:
                source = self.source_of(statement)
                yield source
                inner = (f"{source}.{alias.name}".lstrip(".") for alias in statement.names)
                yield from (name for name in inner if name in paths())


@cache
def files() -> list[str]:
    """The path of every file in the package, which may lie in a zip."""
    package = require("importlib.resources", "vendoring").files(__name__.rsplit(".", 2)[0])
    found = [(entry.name, entry) for entry in package.iterdir()]
    for path, entry in found:
        if entry.is_dir() and entry.name != "__pycache__":
            found += [(f"{path}/{inner.name}", inner) for inner in entry.iterdir()]
    return sorted(path for path, entry in found if entry.is_file())


@cache
def paths() -> dict[str, str]:
    """The file of each module, by name."""
    sources = (path for path in files() if path.endswith(".py"))
    return {re.sub(r"(/?__init__)?\.py$", "", path).replace("/", "."): path for path in sources}


@cache
def module(name: str) -> Module:
    text = resource(paths()[name]).decode().replace("\r\n", "\n")
    return Module(name, paths()[name], text, ast.parse(text))


def folder_of(name: str) -> str:
    return name.partition(".")[0]


def is_for_types(node: ast.AST) -> bool:
    return isinstance(node, ast.If) and getattr(node.test, "id", "") == "TYPE_CHECKING"


@cache
def _imported_by(name: str) -> set[str]:
    """The modules that one imports, whether at its top or in a function, and its own folder."""
    nodes: list[ast.AST] = [module(name).tree]
    for node in nodes:
        nodes += () if is_for_types(node) else ast.iter_child_nodes(node)
    return {name.rpartition(".")[0], *module(name).imports(nodes)}


def _with_imports(names: Iterable[str]) -> set[str]:
    found = set(names)
    while new := {imported for name in found for imported in _imported_by(name)} - found:
        found |= new
    return found


def _is_under(name: str, places: Iterable[str]) -> bool:
    return any(f"{name}.".startswith(f"{place}.") for place in places)


class Selection(NamedTuple):
    parts: list[str]
    modules: list[Module]
    public: list[str]  # the names that the copy offers


def select(parts: list[str]) -> Selection:
    """A module that joins two optional folders is taken only if both were chosen."""
    places = [*_ALWAYS, *(place for part in parts for place in PARTS[part])]
    folders = CORE | set(map(folder_of, places))
    offered = (name for name in paths() if _is_under(name, places))
    usable = [name for name in offered if set(map(folder_of, _with_imports([name]))) <= folders]
    public = sorted(name for name, home in _HOMES.items() if home in usable)
    return Selection(parts, list(map(module, sorted(_with_imports(usable)))), public)
