"""Model files: strict, versioned JSON. docs/model-files.md describes the format."""

from __future__ import annotations

import os
from collections.abc import Callable, Iterable
from functools import partial
from typing import Any

from .. import __version__
from ..core.collector import collector_paused
from ..core.compat import require
from ..core.errors import InputError
from ..core.files import Path, write_atomically
from ..core.text import printable, short_repr
from .saved import damaged
from .saving import model_from_state, model_state

FORMAT = "minitrees model"
VERSION = 1
MAX_BYTES = 1_000_000_000
MAX_NESTING = 40  # of parameters, which hold lists, dicts and other models' parameters

_LAID_OUT_UP_TO = 500_000  # characters; nobody reads a longer file
_LINE = 160
_NO_JSON = "export the model as Python instead: export(model, 'python') (fit -o model.py)"


@collector_paused()
def save(model: Any, path: Path) -> None:
    """Write a fitted model to a JSON file. If that fails, an earlier file stays whole."""
    json = require("json", "saving a model", _NO_JSON)
    state = {"format": FORMAT, "version": VERSION, "written_by": __version__, **model_state(model)}
    dump = partial(json.dumps, ensure_ascii=False, allow_nan=False, check_circular=False)
    try:
        text = dump(state, separators=(",", ":"))
    except (TypeError, ValueError) as error:
        raise InputError(f"the model holds a value that JSON cannot: {error}") from error
    if len(text) <= _LAID_OUT_UP_TO:
        text = _laid_out(state, dump)
    content = f"{text}\n".encode("utf-8", "backslashreplace")
    _check_size("the model", len(content))
    _check_nesting(state)
    write_atomically(path, content)


@collector_paused()
def load(path: Path, plugins: Iterable[Any] = ()) -> Any:
    """Read a model file. That runs no code; a model that uses plugins must be handed them."""
    json = require("json", "loading a model", _NO_JSON)
    name = printable(os.fspath(path))
    try:
        state = json.loads(_read(path), parse_constant=_refuse, object_pairs_hook=_object)
        _take_header(state)
        _check_nesting(state)
        return model_from_state(state, tuple(plugins))
    except InputError as error:
        raise InputError(f"cannot load {name}: {error}") from error
    except OSError as error:
        raise InputError(f"cannot read {name}: {error.strerror}") from error
    except MemoryError:
        raise InputError(f"cannot load {name}: there is not enough memory") from None
    except RecursionError:
        raise InputError(f"cannot load {name}: {damaged('it is nested too deeply')}") from None
    except ValueError as error:
        raise InputError(f"cannot load {name}: it is damaged, or not JSON: {error}") from error


def _read(path: Path) -> str:
    with open(path, "rb") as file:
        _check_size("it", os.fstat(file.fileno()).st_size)
        content = bytearray(file.read(4096))
        if content.lstrip(b"\xef\xbb\xbf \t\r\n")[:1] != b"{":  # so a data file is not read whole
            raise InputError("it is not a model file" if content else "it is empty")
        while block := file.read(1 << 24):  # a pipe does not know its size
            content += block
            _check_size("it", len(content))
    return content.decode("utf-8-sig")


def _check_size(what: str, size: int) -> None:
    if size > MAX_BYTES:
        raise InputError(f"{what} is over the limit of {MAX_BYTES // 10**6:,} MB for a model file")


def _check_nesting(state: dict[str, Any]) -> None:
    level: list[Any] = [state.get("parameters")]
    for _ in range(MAX_NESTING):
        groups = (v.values() if type(v) is dict else v for v in level if type(v) in (dict, list))
        level = [value for group in groups for value in group]
    if level:
        raise InputError(f"the parameters are nested beyond the limit of {MAX_NESTING} levels")


def _take_header(state: dict[str, Any]) -> None:
    if state.pop("format", None) != FORMAT:
        raise InputError("it is JSON, but not a model file")
    version, writer = state.pop("version", None), state.pop("written_by", None)
    if type(version) is not int or version < 1:
        raise damaged(f"its version cannot be {short_repr(version)}")
    if version > VERSION:
        raise InputError(
            f"it has a newer format (version {short_repr(version)}, from release {short_repr(writer)}) "
            f"than release {__version__} reads (up to {VERSION}); upgrade to open it"
        )


def _refuse(constant: str) -> None:
    raise damaged(f"{constant} is not allowed in JSON")


def _object(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    entries = dict(pairs)
    if len(entries) < len(pairs):
        raise damaged(f"an object has a key twice: {short_repr([key for key, _ in pairs])}")
    return entries


def _laid_out(value: Any, dump: Callable[[Any], str], indent: str = "") -> str:
    """JSON with a line for each field, node or rule."""
    line, inner = dump(value), indent + "  "
    if len(line) > _LINE and type(value) is dict:
        items = [f"{dump(key)}: {_laid_out(item, dump, inner)}" for key, item in value.items()]
    elif type(value) is list and value and all(type(item) in (dict, list) for item in value):
        items = [_laid_out(item, dump, inner) for item in value]
    else:
        return line
    return f"{line[0]}\n{inner}" + f",\n{inner}".join(items) + f"\n{indent}{line[-1]}"
