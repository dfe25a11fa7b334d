"""Writing a file so that a crash or a full disk leaves the earlier one whole."""

from __future__ import annotations

import os
from contextlib import suppress
from typing import Union

from .errors import MinitreesError

Path = Union[str, "os.PathLike[str]"]


def write_atomically(path: Path, content: str | bytes) -> None:
    """Write beside the target, then rename over it. Text is written as UTF-8."""
    data = content.encode("utf-8", "backslashreplace") if isinstance(content, str) else content
    try:
        stream = standard_stream(path)
        if stream or (os.path.exists(path) and not os.path.isfile(path)):
            # A rename would replace /dev/null, a pipe, or the log that the shell appends to.
            with open(stream or path, "wb", closefd=not stream) as device:
                device.write(data)
        else:
            _replace(os.path.realpath(path), data)
    except OSError as error:
        raise MinitreesError(f"cannot write {os.fspath(path)}: {error.strerror}") from error


def standard_stream(path: Path) -> int | None:
    """1 or 2, if the path is where standard output or standard error goes, as /dev/stdout is."""
    for descriptor in (1, 2):
        with suppress(OSError):
            status = os.fstat(descriptor)
            if status.st_ino and os.path.samestat(os.stat(path), status):
                return descriptor
    return None


def _replace(target: str, data: bytes) -> None:
    draft = os.path.join(os.path.dirname(target), f".{os.urandom(6).hex()}.tmp")
    try:
        with open(draft, "xb") as file:
            if os.path.exists(target):
                os.chmod(draft, os.stat(target).st_mode)  # a private file stays private
            file.write(data)
            file.flush()
            os.fsync(file.fileno())
        os.replace(draft, target)
    finally:
        with suppress(FileNotFoundError):
            os.remove(draft)
