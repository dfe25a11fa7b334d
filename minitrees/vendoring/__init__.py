"""A copy of the package with only the chosen parts, as a folder or as one module."""

from __future__ import annotations

import os
import re
from collections.abc import Sequence

from .. import __version__
from ..core.checks import check_choice
from ..core.errors import InputError, MinitreesError
from ..core.files import write_atomically
from ..core.parts import resource
from .modules import PARTS, Selection, files, select
from .one_file import one_file

_ONLY_IN_FOLDERS = ("cli", "datasets")
_MARK = "This copy was written by `minitrees vendor`"


def vendor(path: str, only: Sequence[str] | None = None) -> int:
    """Write the copy, and return its number of lines. The same parts give the same bytes.

    path: A new folder, or a file whose name ends in .py.
    only: Names from `PARTS`, or None for all.
    """
    is_file = path.endswith(".py")
    every = [part for part in PARTS if not (is_file and part in _ONLY_IN_FOLDERS)]
    wanted = {check_choice("each part", part, list(PARTS)) for part in only or every}
    if extra := sorted(wanted.difference(every)):
        raise InputError(f"{extra[0]} cannot go in one module; give a folder as the output")
    selection = select([part for part in PARTS if part in wanted])
    heading = f"minitrees {__version__}: {', '.join(selection.parts)}.\n\n{_MARK}.\n"
    if is_file:
        _refuse_to_replace(path, os.path.exists(path) and not _is_our_copy(path))
        heading += "\n" + resource("LICENSE").decode().replace("\r\n", "\n")
        contents = {path: one_file(selection, heading, _text_files(selection)).encode()}
    else:
        _refuse_to_replace(path, os.path.isdir(path) and bool(os.listdir(path)))
        contents = {os.path.join(path, n): c for n, c in _folder(selection, heading).items()}
    for name, content in contents.items():
        try:
            os.makedirs(os.path.dirname(name) or ".", exist_ok=True)
        except OSError as error:
            raise MinitreesError(f"cannot write {name}: {error.strerror}") from error
        write_atomically(name, content)
    return sum(content.count(b"\n") for name, content in contents.items() if name.endswith(".py"))


def _folder(selection: Selection, heading: str) -> dict[str, bytes]:
    """The modules as they are, but for the package's own heading and list of names."""
    texts = {module.path: module.text for module in selection.modules}
    first = re.sub(r'(?s)""".*?"""', f'"""{heading}"""', texts["__init__.py"], count=1)
    offered = "".join(f'    "{name}",\n' for name in selection.public)
    texts["__init__.py"] = first.replace("sorted(_HOMES)", f"[\n{offered}]")
    others = ["LICENSE", *_text_files(selection)]
    if "datasets" in selection.parts:
        others += [path for path in files() if path.startswith("io/bundled/")]
    return {path: text.encode() for path, text in texts.items()} | {p: resource(p) for p in others}


def _text_files(selection: Selection) -> list[str]:
    """The grammars, C, style sheets and pages that lie beside the chosen modules."""
    folders = {os.path.dirname(module.path) for module in selection.modules}
    texts = (path for path in files() if path.endswith((".grammar", ".c", ".css", ".html")))
    return [path for path in texts if os.path.dirname(path) in folders]


def _is_our_copy(path: str) -> bool:
    with open(path, "rb") as file:
        return _MARK.encode() in file.read(1000)


def _refuse_to_replace(path: str, in_the_way: bool) -> None:
    if in_the_way:
        raise InputError(f"{path} is already there; delete it, or choose another name")
