"""Several modules as one: their own text, in the order of their imports.

Imports between them go, and a name that two of them define gets its module's name in front. Where
code uses a module as an object, as in `router.follow` or `optional("io.times")`, a namespace
stands in for it. What nothing in the copy can reach is left out.
"""

from __future__ import annotations

import ast
import builtins
import re
import textwrap
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from .. import _HOMES
from ..core.parts import resource
from .branches import specialised
from .modules import CORE, Module, Selection, folder_of, is_for_types
from .names import defined_by, renamed, uses
from .small import NOT_OFFERED, SMALL, UNUSED

# Takes the place of core/parts.py.
_PARTS = '''\
"""How one part of this file reaches another, which the file may lack."""

from typing import Any

from .errors import UnavailableError


def has(part: str) -> bool:
    """Whether this copy has a part. One that is more than trees and rules needs no such care."""
    return True


def lacking(part: str, feature: str) -> UnavailableError:
    return UnavailableError(f"{feature} needs the part {part!r}, which this copy lacks")


def optional(module: str) -> Any:
    """What stands for one of the package's modules, or an error that names the missing part."""
    if module not in _MODULES:
        raise UnavailableError(f"this needs {module}, which this copy lacks")
    return _MODULES[module]


def resource(path: str) -> bytes:
    """One of the package's text files. A module's source is its section of this file."""
    if path in _FILES:
        return _FILES[path].encode()
    for section in __loader__.get_source(__name__).split("\\n# ==== "):
        if section.startswith(f"{path} "):
            code = section.split('"' * 3, 2)[2]  # what follows its docstring
            return f"from __future__ import annotations\\n{code}".encode()
    raise FileNotFoundError(path)
'''


class Symbol(NamedTuple):
    """A global of one module. With no name it is the module itself."""

    module: str
    name: str = ""
    ours: bool = True


class Piece(NamedTuple):
    """What is kept or left out as one: a statement at the top of a module, or a method."""

    module: str
    statement: ast.stmt
    owner: ast.ClassDef | None = None


def one_file(selection: Selection, heading: str, files: Iterable[str]) -> str:
    """The text of the module. `files` are the paths of the text files that it should hold."""
    return _Bundle(selection, list(files)).text(heading)


class _Bundle:
    def __init__(self, selection: Selection, files: list[str]) -> None:
        self.public, self.files = selection.public, files
        self.modules = {module.name: module for module in selection.modules}
        self.unoffered: set[str] = set()
        self.unused: set[str] = set()
        if SMALL.issuperset(parts := selection.parts):
            parts = [*parts, "speed"] if "extras" in parts else parts
            self.modules = {name: specialised(m, parts) for name, m in self.modules.items()}
            self.unoffered.update(*(NOT_OFFERED[p] for p in NOT_OFFERED if p not in parts))
            self.unused.update(*(UNUSED[p] for p in UNUSED if p not in parts))
            self.public = [name for name in self.public if name not in self.unoffered]
        self.modules["core.parts"] = Module(
            "core.parts", "core/parts.py", _PARTS, ast.parse(_PARTS)
        )
        self.scopes = {name: dict(self._globals_of(m)) for name, m in self.modules.items()}
        self.needed = {self._resolve(Symbol(_HOMES[name], name)) for name in self.public}
        self.needed |= {Symbol(name) for name in self.modules if "__all__" in self._own(name)}
        self.needed |= {Symbol("", "__version__")}
        self.words: set[str] = set()  # the attributes and strings in the code that is kept
        self.kept: set[ast.stmt] = set()
        self._keep_what_is_reached(exports="exports" in self.modules)
        self.names = self._choose_names()

    # What each name means

    def _globals_of(self, module: Module) -> Iterator[tuple[str, Symbol]]:
        for statement in ast.walk(module.tree):
            if isinstance(statement, ast.ImportFrom) and statement.level:
                for alias in statement.names:
                    yield alias.name, Symbol(module.source_of(statement), alias.name)
        for statement in module.tree.body:
            if isinstance(statement, ast.Import):
                yield from ((a.name, Symbol(a.name, ours=False)) for a in statement.names)
            elif isinstance(statement, ast.ImportFrom) and not statement.level:
                source = str(statement.module)
                yield from ((a.name, Symbol(source, a.name, False)) for a in statement.names)
            elif _is_code(statement):
                yield from ((name, Symbol(module.name, name)) for name in defined_by(statement))

    def _own(self, module: str) -> list[str]:
        """The names that a module defines, but none for the package, which this file replaces."""
        scope = self.scopes[module] if module else {}
        return [name for name, symbol in scope.items() if symbol == Symbol(module, name)]

    def _resolve(self, symbol: Symbol) -> Symbol:
        """Follow imports to where a name is defined."""
        while symbol.ours and symbol.name:
            found = self.scopes.get(symbol.module, {}).get(symbol.name, None)
            if found in (None, symbol):
                inner = f"{symbol.module}.{symbol.name}".lstrip(".")
                return Symbol(inner) if found is None or inner in self.modules else symbol
            symbol = found or symbol
        return symbol

    def _meanings(self, module: str) -> dict[str, Symbol]:
        return {name: self._resolve(symbol) for name, symbol in self.scopes[module].items()}

    def _members(self, module: str) -> dict[str, Symbol]:
        """What the namespace for a module holds: what it lists, or else what code asks of it."""
        offers_all = "__all__" in self._own(module)
        return {
            name: symbol
            for name, symbol in sorted(self._meanings(module).items())
            if symbol.ours and name != "__all__" and (offers_all or name in self.words)
            if symbol.module in self.modules and (offers_all or symbol.module == module)
        }

    # What is kept

    def _pieces(self) -> Iterator[Piece]:
        for name, module in self.modules.items():
            for statement in filter(_is_code, module.tree.body):
                yield Piece(name, statement)
                if isinstance(statement, ast.ClassDef):
                    methods = (s for s in statement.body if self._is_internal(name, statement, s))
                    yield from (Piece(name, method, statement) for method in methods)

    def _is_internal(self, module: str, owner: ast.ClassDef, member: ast.stmt) -> bool:
        """Whether only the package uses it, so that it can go if nothing in the copy does."""
        folder = folder_of(module)
        if _declares_a_parameter(module, owner, member):
            return bool(self.unoffered)
        if isinstance(member, (ast.Assign, ast.AnnAssign)):
            # A tuple's fields may be given by position, though a schema's never are.
            is_tuple = "NamedTuple" in map(ast.unparse, owner.bases) and owner.name != "Schema"
            name = defined_by(member)[0]
            is_private = name in self.unoffered or name not in ("__slots__", "_estimator_type")
            return bool(self.unoffered) and is_private and not is_tuple
        if not isinstance(member, ast.FunctionDef) or folder not in CORE:
            return False
        if f"{owner.name}.{member.name}" in self.unused:
            return True
        if member.name in self.unoffered or member.name.endswith("_"):
            return member.name in self.unoffered
        is_private = member.name.startswith("_") and member.name != "_estimator_type"
        is_hidden = bool(self.unoffered) and folder == "data" and owner.name not in self.public
        return folder == "tree" or is_private or is_hidden

    def _keep_what_is_reached(self, exports: bool) -> None:
        """Exported code is copied from the source by name, so with exports all of it stays."""
        waiting = list(self._pieces())
        meanings = {name: self._meanings(name) for name in self.modules}
        while True:
            namespaces = [s.module for s in self.needed if s.ours and not s.name]
            for module in [*namespaces, *self._asked_for()]:
                self.needed.update(self._members(module).values() if module in meanings else ())
            reached = [piece for piece in waiting if self._is_reached(piece, exports)]
            if not reached:
                return
            for module, statement, owner in reached:
                self.kept.add(statement)
                own = () if owner else defined_by(statement)
                self.needed.update(Symbol(module, name) for name in own)
                self._take_in(module, statement, meanings[module])
            waiting = [piece for piece in waiting if piece.statement not in self.kept]

    def _is_reached(self, piece: Piece, keep_all: bool) -> bool:
        module, statement, owner = piece
        names = defined_by(statement)
        if owner and _declares_a_parameter(module, owner, statement):
            return False
        if owner:
            is_used = (
                not self.words.isdisjoint(names) and f"{owner.name}.{names[0]}" not in self.unused
            )
            return owner in self.kept and is_used
        if names == ["__all__"]:
            return False
        if not names or (keep_all and module) or folder_of(module) not in CORE:
            return True
        return any(Symbol(module, name) in self.needed for name in names)

    def _take_in(self, module: str, statement: ast.stmt, meanings: dict[str, Symbol]) -> None:
        """Note the names, attributes and strings that a kept statement uses."""
        if isinstance(statement, ast.ClassDef):
            body = [s for s in statement.body if not self._is_internal(module, statement, s)]
            statement = ast.ClassDef(**{**vars(statement), "body": body})
        self.needed.update(meanings[use.name] for use in uses(statement) if use.name in meanings)
        for node in ast.walk(statement):
            if isinstance(node, ast.Attribute):
                self.words.add(node.attr)
            elif isinstance(node, ast.keyword) and node.arg:
                self.words.add(node.arg)
            elif isinstance(node, ast.Constant) and isinstance(node.value, str):
                self.words.add(node.value)

    def _asked_for(self) -> list[str]:
        """The modules that code may ask `optional` for."""
        asked = (name for name in self.modules if name in self.words and self._own(name))
        return sorted(name for name in asked if name not in CORE)

    def _is_copied(self, module: str) -> bool:
        """Whether exports copy from a module's text, which must then keep its names and imports."""
        return module.replace(".", "/") + ".py" in self.words

    # What it is called

    def _choose_names(self) -> dict[Symbol, str]:
        """The first claim to a name wins: public names, then those that exports look up."""

        def priority(symbol: Symbol) -> tuple[object, ...]:
            is_public = symbol.name in self.public and symbol.module == _HOMES[symbol.name]
            is_copied = self._is_copied(symbol.module)
            return not is_public, not is_copied, symbol not in listed, symbol.ours, symbol

        packages = (name for name in self.modules if "__all__" in self._own(name))
        listed = {symbol for name in packages for symbol in self._members(name).values()}
        in_use = set(re.findall(r"\w+", "".join(m.text for m in self.modules.values())))
        names: dict[Symbol, str] = {}
        taken = set(dir(builtins))
        for symbol in sorted(self.needed, key=priority):
            place = symbol.module.split(".")
            name = symbol.name or place.pop()
            while name in taken or (name in in_use and name != (symbol.name or name)):
                name = _prefixed(name, place.pop() if place else "own")
            names[symbol] = name
            taken.add(name)
        return names

    # The text

    def text(self, heading: str) -> str:
        sections = list(filter(None, map(self._section, self._in_order())))
        tables = [f"__all__ = {_display(map(repr, self.public), '[]')}"]
        modules = (f"{name!r}: {self._namespace(name)}" for name in self._asked_for())
        if Symbol("core.parts", "optional") in self.needed:
            tables.append(f"_MODULES = {_display(modules, '{}')}")
        if Symbol("core.parts", "resource") in self.needed:
            files = (f"{path!r}: {_text_literal(resource(path).decode())}" for path in self.files)
            tables.append("_FILES = {\n" + "".join(f"    {entry},\n" for entry in files) + "}")
        sections.append("\n\n".join([_banner("What this file offers"), *tables]))
        imports = self._imports("SimpleNamespace(" in "".join(sections))
        head = f'"""{heading}"""\n\nfrom __future__ import annotations\n\n{imports}'
        return "\n\n\n".join([head, *sections]) + "\n"

    def _in_order(self) -> list[Module]:
        """Each module after those that it imports at its top."""
        order: dict[str, Module] = {}

        def visit(name: str, above: tuple[str, ...]) -> None:
            if name not in order and name not in above:
                module = self.modules[name]
                for imported in module.imports(module.tree.body):
                    visit(imported, (*above, name))
                order[name] = module

        for name in self.modules:
            visit(name, ())
        return list(order.values())

    def _imports(self, has_namespaces: bool) -> str:
        plain, by_module = [], {"types": ["SimpleNamespace"]} if has_namespaces else {}
        for (module, name, ours), final in sorted(self.names.items()):
            entry = (name or module) + f" as {final}" * (final != (name or module))
            if not ours and name:
                by_module.setdefault(module, []).append(entry)
            elif not ours:
                plain.append(f"import {entry}")
        froms = (
            line
            if len(line := f"from {module} import {', '.join(names)}") <= 100
            else f"from {module} import {_display(names, '()', room=0)}"
            for module, names in sorted(by_module.items())
        )
        return "\n".join([*plain, *froms])

    def _section(self, module: Module) -> str:
        meanings = self._meanings(module.name).items()
        new = {old: self.names[s] for old, s in meanings if self.names.get(s, old) != old}
        lines: list[str | None] = [*renamed(module.text, module.tree.body, new)]
        for first, last in self._left_out(module):
            lines[first:last] = [None] * (last - first)
        code = "\n".join(line for line in lines if line is not None).strip()
        code = re.sub(r'(?m)^(class .*\n    """(?:(?!""")[\s\S])*"""\n)(?=    )', r"\1\n", code)
        if Symbol(module.name) in self.needed and module.name:
            code += f"\n\n\n{self.names[Symbol(module.name)]} = {self._namespace(module.name)}"
        elif self.kept.isdisjoint(module.tree.body):
            return ""
        return f"{_banner(module.path)}\n{code}"

    def _left_out(self, module: Module) -> Iterator[tuple[int, int]]:
        """Ranges of lines. A statement takes the comments and blank lines above it along."""
        for parent in ast.walk(module.tree):
            body = getattr(parent, "body", None)
            before = getattr(parent, "lineno", 0)
            for statement in body if isinstance(body, list) else ():
                if parent is module.tree:
                    stays = self._is_copied(module.name) and _is_standard_import(statement)
                    gone = not (stays or statement in self.kept or isinstance(statement, ast.Expr))
                elif parent in module.tree.body and isinstance(parent, ast.ClassDef):
                    is_internal = self._is_internal(module.name, parent, statement)
                    gone = is_internal and statement not in self.kept
                else:
                    gone = isinstance(statement, ast.ImportFrom) and statement.level > 0
                    before = statement.lineno - 1
                if gone:
                    yield before, statement.end_lineno
                before = statement.end_lineno

    def _namespace(self, module: str) -> str:
        members = (f"{name}={self.names[s]}" for name, s in self._members(module).items())
        return f"SimpleNamespace{_display(members, '()')}"


def _is_code(statement: ast.stmt) -> bool:
    is_docstring = isinstance(statement, ast.Expr) and isinstance(statement.value, ast.Constant)
    is_import = isinstance(statement, (ast.Import, ast.ImportFrom)) or is_for_types(statement)
    return not (is_docstring or is_import)


def _declares_a_parameter(module: str, owner: ast.ClassDef, member: ast.stmt) -> bool:
    """Whether it only tells a type checker again what an estimator's `__init__` takes."""
    is_bare = isinstance(member, ast.AnnAssign) and not member.value
    return is_bare and folder_of(module) == "models" and owner.name not in ("Model", "Classifier")


def _is_standard_import(statement: ast.stmt) -> bool:
    if isinstance(statement, ast.ImportFrom):
        return not statement.level and statement.module != "__future__"
    return isinstance(statement, ast.Import)


def _prefixed(name: str, prefix: str) -> str:
    """`_state` becomes `_predicates_state`, `Node` `PathsNode`, and `LARGEST` `TARGETS_LARGEST`."""
    bare = name.lstrip("_")
    if bare.isupper():
        prefix = prefix.upper() + "_"
    else:
        prefix = prefix.title().replace("_", "") if bare[0].isupper() else prefix + "_"
    return name[: -len(bare)] + prefix + bare


def _banner(title: str) -> str:
    return f"# ==== {title} ".ljust(100, "=")


def _display(items: Iterable[str], brackets: str, room: int = 88) -> str:
    """Items between brackets: on one line if they fit, or else on a line each."""
    listed = list(items)
    if len(line := ", ".join(listed)) <= room:
        return brackets[0] + line + brackets[1]
    lines = textwrap.indent("".join(f"{item},\n" for item in listed), "    ")
    return f"{brackets[0]}\n{lines}{brackets[1]}"


def _text_literal(text: str) -> str:
    return (
        '"""\\\n' + text.replace("\r\n", "\n").replace("\\", "\\\\").replace('"""', '\\"""') + '"""'
    )
