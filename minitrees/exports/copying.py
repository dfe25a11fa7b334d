"""Copying the package's own functions into exported Python, so that each is written only once.

`ast` and `inspect` take longer to import than a whole export takes. But in formatted source, a
statement at the top level is a line that starts with a name, and the names that it uses
are among its words. A word too many only copies a function that is never called.
"""

from __future__ import annotations

import re
from collections.abc import Iterable
from functools import cache

_START = re.compile(r"^(?=[A-Za-z_#])", re.MULTILINE)
_DEFINED = re.compile(r"(?:def |class |import )?(\w+)")
_WORD = re.compile(r"\w+")


class Helpers:
    """The functions, constants and imports of some files, by name."""

    def __init__(self, sources: Iterable[bytes]) -> None:
        self.definitions: dict[str, str] = {}
        for source in sources:
            self.definitions.update(_definitions_in(source))

    def needed_by(self, code: str, also: set[str]) -> tuple[list[str], list[str]]:
        """The imports, and the other definitions, that the code and these names need in turn."""
        needed: set[str] = set()
        names = {*_WORD.findall(code), *also}
        while new := (names & self.definitions.keys()) - needed:
            needed |= new
            names = {used for name in new for used in _names_in(self.definitions[name])}
        found = [text for name, text in self.definitions.items() if name in needed]
        imports = [text for text in found if text.startswith(("import ", "from "))]
        return (
            sorted(imports, key=lambda text: (text.startswith("from"), text)),
            [text for text in found if text not in imports],
        )


@cache
def _definitions_in(content: bytes) -> dict[str, str]:
    source = content.decode().replace("\r\n", "\n")
    found = {}
    for text in map(str.rstrip, _START.split(source.partition(" import annotations\n")[2])):
        if text.startswith("from ."):  # These are found where they are defined.
            continue
        if text.startswith("from "):
            start, _, names = text.partition(" import ")
            found.update({name: f"{start} import {name}" for name in _WORD.findall(names)})
        elif defined := _DEFINED.match(text):
            found[defined[1]] = text
    return found


@cache
def _names_in(definition: str) -> set[str]:
    """The words outside its docstrings and comments."""
    lines = "".join(definition.split('"""')[::2]).splitlines()
    return set(_WORD.findall(" ".join(line.partition(" # ")[0] for line in lines)))
