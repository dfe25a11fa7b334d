"""The lines of a file, standard input or an open file, gzipped or not."""

from __future__ import annotations

import io
import os
import re
import sys
import zlib
from collections.abc import Iterator, Sequence
from itertools import chain
from typing import Any, BinaryIO, NamedTuple
from unicodedata import normalize

from ..core.errors import InputError
from ..core.text import printable, short_repr
from ..data.cells import Place
from ..data.schema import option

MAX_LINE = 100_000_000  # characters
_BLOCK_SIZE = 1 << 16  # small enough for a block's cells to stay in the processor's cache
_NOT_TEXT = {
    b"PK\x03\x04": "a workbook or a zip archive; save it as CSV, or unpack it",
    b"\xd0\xcf\x11\xe0": "a workbook; save it as CSV",
    b"PAR1\x15": "a Parquet file; save it as CSV",
}


class Block(NamedTuple):
    """Consecutive lines, with their line ends. Readers work a block at a time, for speed."""

    start: int  # the number of the first line
    lines: list[str]


class Source:
    """Something to read, more than once if need be. So a stream is kept in memory."""

    def __init__(self, source: Any, encoding: str | None = None) -> None:
        self.encoding = encoding or "utf-8"
        self._content: bytes | None = None
        if isinstance(source, str) and source == "-":
            self.name = "standard input"
            self._keep(getattr(sys.stdin, "buffer", sys.stdin) or io.BytesIO())
        elif isinstance(source, (str, os.PathLike)):
            self._path = os.fsdecode(source)
            self.name = printable(self._path)
            if not os.path.isfile(self._path):  # a pipe, or nothing
                with self._open() as file:
                    self._keep(file)
        elif hasattr(source, "read"):
            self.name = printable(getattr(source, "name", "the file"))
            self._keep(source)
        else:
            raise InputError(f"expected a path, '-' or an open file, not {short_repr(source)}")

    def _keep(self, file: Any) -> None:
        try:
            content = file.read()
        except (OSError, ValueError) as error:
            raise InputError(f"cannot read {self.name}: {error}") from None
        if isinstance(content, str):
            content, self.encoding = content.encode("utf-8", "backslashreplace"), "utf-8"
        self._content = content

    def _open(self) -> BinaryIO:
        try:
            return open(self._path, "rb") if self._content is None else io.BytesIO(self._content)
        except (OSError, ValueError) as error:
            reason = getattr(error, "strerror", error)
            raise InputError(f"cannot read {self.name[:200]}: {reason}") from None

    def place(self, lines: Sequence[int]) -> Place:
        """Says where each row came from, given the rows' lines."""
        return lambda row: f"{self.name}, line {lines[row]}"

    def error(self, line: int, message: str) -> InputError:
        return InputError(f"{self.name}, line {line}: {message}")

    def lines(self) -> Iterator[tuple[int, str]]:
        """Each line, after its number."""
        return chain.from_iterable(enumerate(lines, start) for start, lines in self.blocks())

    def blocks(self) -> Iterator[Block]:
        start, size = 1, _BLOCK_SIZE // 8  # the first block is small, as it is read several times
        try:
            with self._open() as binary, self._decoded(binary) as file:
                while text := file.read(size):
                    if len(rest := file.readline(MAX_LINE)) == MAX_LINE:
                        line = start + text.count("\n")
                        raise self.error(line, f"a line may have at most {MAX_LINE:,} characters")
                    lines = self._checked_lines(text + rest, start)
                    yield Block(start, lines)
                    start += len(lines)
                    # A wide file needs many lines in a block, or the work per column dominates.
                    per_line = (len(text) + len(rest)) // len(lines)
                    size = min(max(_BLOCK_SIZE, 128 * per_line), 64 * _BLOCK_SIZE)
        except UnicodeError:
            raise self._wrong_encoding(start) from None
        except (OSError, zlib.error) as error:
            raise InputError(f"cannot read {self.name}: {error}") from None

    def _decoded(self, file: BinaryIO) -> io.TextIOWrapper:
        first_bytes = file.read(8)
        for signature, kind in _NOT_TEXT.items():
            if first_bytes.startswith(signature):
                raise InputError(f"{self.name} is {kind}")
        file.seek(0)
        if first_bytes.startswith(b"\x1f\x8b"):
            file = io.BufferedReader(_Gunzipped(file))
        try:
            # Bytes that cannot be decoded become surrogates, so that their line can be named.
            return io.TextIOWrapper(file, self.encoding, "surrogateescape", newline="")
        except (LookupError, TypeError, ValueError):
            raise InputError(f"there is no text encoding {short_repr(self.encoding)}") from None

    def _checked_lines(self, text: str, start: int) -> list[str]:
        if "\0" in text or not text.isascii():
            if fault := re.search("[\0\ud800-\udfff]", text):
                raise self._wrong_encoding(start + text.count("\n", 0, fault.start()))
            # Byte-order marks go, and é becomes one letter however it was typed.
            text = normalize("NFC", text.replace("\ufeff", "")) or "\n"
        return io.StringIO(text, newline="").readlines()

    def _wrong_encoding(self, line: int) -> InputError:
        return self.error(
            line,
            f"the text is not {self.encoding}; save it as UTF-8, or name its encoding, "
            f"as in {option('encoding', 'cp1252')} or 'utf-16'",
        )


class _Gunzipped(io.RawIOBase):
    """What `gzip.open` would give. Debian's minimal Python has `zlib`, but not `gzip`."""

    def __init__(self, file: BinaryIO) -> None:
        self._file = file
        self._member = zlib.decompressobj(zlib.MAX_WBITS + 16)

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        while True:
            member = self._member
            packed = member.unused_data or member.unconsumed_tail or self._file.read(_BLOCK_SIZE)
            if member.eof and not packed:
                return 0
            if member.eof:  # gzip files may be joined end to end
                member = self._member = zlib.decompressobj(zlib.MAX_WBITS + 16)
            if unpacked := member.decompress(packed, len(buffer)):
                buffer[: len(unpacked)] = unpacked
                return len(unpacked)
            if not packed:
                raise zlib.error("the gzip file is cut short")
