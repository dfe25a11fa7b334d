"""Text from a file, standard input or an open file, gzipped or not, a block of lines at a time."""

from __future__ import annotations

import codecs
import io
import os
import re
import sys
import zlib
from collections.abc import Iterator, Sequence
from functools import partial
from itertools import chain
from typing import Any
from unicodedata import normalize

from ..core.errors import InputError
from ..core.text import printable, short_repr
from ..data.cells import Place
from ..data.schema import option

MAX_LINE = 100_000_000  # characters
_PIECE = 1 << 16  # small enough for a block's cells to stay in the processor's cache
_TS_START = re.compile(
    r"(?i)(?:\s|[#%].*\n)*@(?:problemname|timestamps|univariate|\w+label|data)\s"
)
_NOT_TEXT = {
    b"PK\x03\x04": "a workbook or a zip archive; save it as CSV, or unpack it",
    b"\xd0\xcf\x11\xe0": "a workbook; save it as CSV",
    b"PAR1\x15": "a Parquet file; save it as CSV",
}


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

    def _open(self) -> io.BufferedIOBase:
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

    def is_ts(self) -> bool:
        """Whether this is a .ts file, by its name or by its first tag."""
        start = next(self._texts())
        return self.name.lower().endswith((".ts", ".ts.gz")) or bool(_TS_START.match(start))

    def blocks(self) -> Iterator[tuple[int, str]]:
        """Runs of whole lines, each with the number of its first line. All end in a newline."""
        line, pieces, size, ends = 1, [], 0, 0
        for text in self._texts():
            pieces.append(text)
            size += len(text)
            new_ends = text.count("\n")
            ends += new_ends
            # Wide files need many lines in a block, or the work per column outweighs the cells.
            if new_ends and (ends >= 128 or size > 64 * _PIECE):
                cut = text.rindex("\n") + 1
                yield line, _whole([*pieces[:-1], text[:cut]])
                line, pieces, size, ends = line + ends, [text[cut:]], len(text) - cut, 0
            elif size > MAX_LINE:
                raise self.error(line + ends, f"a line may have at most {MAX_LINE:,} characters")
        if size:
            yield line, _whole(pieces).removesuffix("\n") + "\n"

    def _texts(self) -> Iterator[str]:
        try:
            "".encode(self.encoding)  # refuses codecs that are not for text
            decoder = codecs.getincrementaldecoder(self.encoding)()
        except (LookupError, TypeError, ValueError):
            raise InputError(f"there is no text encoding {short_repr(self.encoding)}") from None
        line_ends = io.IncrementalNewlineDecoder(decoder, translate=False)  # never splits \r\n
        line = 1
        advice = f"save it as UTF-8, or name its encoding, as in {option('encoding', 'cp1252')}"
        for index, piece in enumerate(chain(self._pieces(), [b""])):
            try:
                text = line_ends.decode(piece, final=not piece)
            except UnicodeError as error:
                line += piece.count(b"\n", 0, getattr(error, "start", 0))
                raise self.error(line, f"the text is not {self.encoding}; {advice}") from None
            if "\0" in text:
                line += text.count("\n", 0, text.index("\0"))
                raise self.error(line, f"there is a zero byte, as in UTF-16; {advice}")
            if "\r" in text:
                text = re.sub("\r(?!\n)", "\n", text)
            line += text.count("\n")
            yield text if index else text.removeprefix("\ufeff")

    def _pieces(self) -> Iterator[bytes]:
        with self._open() as file:
            start = file.read(8)
            for signature, kind in _NOT_TEXT.items():
                if start.startswith(signature):
                    raise InputError(f"{self.name} is {kind}")
            file.seek(0)
            pieces = iter(partial(file.read, _PIECE), b"")
            try:
                yield from _gunzipped(pieces) if start.startswith(b"\x1f\x8b") else pieces
            except (OSError, zlib.error) as error:
                raise InputError(f"cannot read {self.name}: {error}") from None


def _whole(pieces: list[str]) -> str:
    return normalize("NFC", "".join(pieces))  # so that é is one letter, however it was typed


def _gunzipped(pieces: Iterator[bytes]) -> Iterator[bytes]:
    """Minimal Pythons have zlib but not gzip."""
    member = zlib.decompressobj(zlib.MAX_WBITS + 16)
    for piece in pieces:
        while piece:
            if member.eof:  # gzip files may be joined end to end
                member = zlib.decompressobj(zlib.MAX_WBITS + 16)
            if unpacked := member.decompress(piece, _PIECE):
                yield unpacked
            piece = member.unused_data or member.unconsumed_tail
    if not member.eof:
        raise zlib.error("the gzip file is cut short")
