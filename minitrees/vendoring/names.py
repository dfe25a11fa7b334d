"""The global names that a statement defines and uses, and how to rewrite them in its text."""

from __future__ import annotations

import ast
import re
from collections.abc import Iterable, Iterator, Mapping
from typing import NamedTuple

_FUNCTIONS = ast.FunctionDef, ast.Lambda
_COMPREHENSIONS = ast.ListComp, ast.SetComp, ast.DictComp, ast.GeneratorExp


class Use(NamedTuple):
    """A global name, and the node whose text has it. In an f-string, that is the whole string."""

    name: str
    node: ast.expr | ast.stmt


def defined_by(statement: ast.stmt) -> list[str]:
    if isinstance(statement, (ast.FunctionDef, ast.ClassDef)):
        return [statement.name]
    return sorted(_bound([statement]))


def _bound(nodes: Iterable[ast.AST]) -> set[str]:
    """The names that some code binds in its own scope, but for those of our own modules."""
    names, waiting = set(), list(nodes)
    for node in waiting:
        if isinstance(node, (ast.FunctionDef, ast.ClassDef)):
            names.add(node.name)
        elif isinstance(node, ast.Name) and isinstance(node.ctx, ast.Store):
            names.add(node.id)
        elif isinstance(node, (ast.Import, ast.ImportFrom)):
            names.update(() if getattr(node, "level", 0) else [a.name for a in node.names])
        elif isinstance(node, ast.comprehension):
            waiting += [node.iter, *node.ifs]  # its target is its own, but a `:=` in it is not
        elif not isinstance(node, ast.Lambda):
            names.update([node.name] if isinstance(node, ast.ExceptHandler) and node.name else ())
            waiting += ast.iter_child_nodes(node)
    return names


def uses(
    node: ast.AST, local: frozenset[str] = frozenset(), in_class: frozenset[str] = frozenset()
) -> Iterator[Use]:
    """Every global name in some code. Functions see `local`, but not the names `in_class`."""
    inside: list[ast.AST] = []
    own: set[str] = set()
    if isinstance(node, ast.Name) and node.id not in local | in_class:
        yield Use(node.id, node)
    elif isinstance(node, ast.AnnAssign) and in_class:  # `number: number` names the global one
        yield from uses(node.annotation, local)
        yield from uses(node.value, local, in_class) if node.value else ()
        return
    elif isinstance(node, _FUNCTIONS):
        inside = [*node.body] if isinstance(node.body, list) else [node.body]
        own = _bound(inside) | {a.arg for a in ast.walk(node.args) if isinstance(a, ast.arg)}
    elif isinstance(node, _COMPREHENSIONS):
        first, *others = node.generators
        results = [c for c in ast.iter_child_nodes(node) if not isinstance(c, ast.comprehension)]
        yield from uses(first.iter, local, in_class)
        own = _bound(generator.target for generator in node.generators)
        for child in [*results, *first.ifs, *others]:
            yield from uses(child, local | own)
        return
    for child in ast.iter_child_nodes(node):
        if child in inside:
            yield from uses(child, local | own)
        elif isinstance(node, ast.ClassDef) and child in node.body:
            yield from uses(child, local, frozenset(_bound(node.body)))
        elif isinstance(node, ast.JoinedStr):  # before Python 3.12, its parts have no true places
            yield from (Use(use.name, node) for use in uses(child, local, in_class))
        else:
            yield from uses(child, local, in_class)


def renamed(text: str, statements: Iterable[ast.stmt], new: Mapping[str, str]) -> list[str]:
    """The lines of a module, with the new names in these statements."""
    places: dict[tuple[int, int, int], set[str]] = {}
    lines = text.encode().split(b"\n")  # since columns count bytes
    for statement in statements:
        if (name := getattr(statement, "name", "")) in new:
            start = lines[statement.lineno - 1].index(f" {name}".encode()) + 1
            places[statement.lineno - 1, start, start + len(name)] = {name}
        for name, node in uses(statement):
            first, last = node.lineno - 1, (node.end_lineno or 0) - 1
            for line in range(first, last + 1) if name in new else ():
                start = node.col_offset if line == first else 0
                end = (node.end_col_offset or 0) if line == last else len(lines[line])
                places.setdefault((line, start, end), set()).add(name)
    for (line, start, end), names in sorted(places.items(), reverse=True):
        piece = _with_names(lines[line][start:end].decode(), {name: new[name] for name in names})
        lines[line] = lines[line][:start] + piece.encode() + lines[line][end:]
    return b"\n".join(lines).decode().split("\n")


def _with_names(piece: str, new: Mapping[str, str]) -> str:
    """A bare name renamed, or else the names between the braces of an f-string."""

    def in_field(field: re.Match[str]) -> str:
        return re.sub(r"""(?<![\w.'"])\w+""", lambda word: new.get(word[0], word[0]), field[0])

    return new.get(piece) or re.sub(r"\{[^{}]*[{}]", in_field, piece)
