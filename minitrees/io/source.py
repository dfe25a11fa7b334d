"""What to read: the lines of a file or a stream, gzipped or not, and the user's options."""

from __future__ import annotations

import io
import os
import re
import sys
import zlib
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from itertools import chain
from typing import Any, BinaryIO, NamedTuple
from unicodedata import normalize

from ..core.checks import check_choice
from ..core.errors import InputError
from ..core.text import printable, short_repr
from ..data.cells import Place
from ..data.dates import ORDERS
from ..data.schema import Schema, option
from ..data.shapes import is_sequence

MAX_LINE = 100_000_000  # characters
_BLOCK_SIZE = 1 << 16  # small enough for a block's cells to stay in the processor's cache
_NOT_TEXT = {
    b"PK\x03\x04": "a workbook or a zip archive; save it as CSV, or unpack it",
    b"\xd0\xcf\x11\xe0": "a workbook; save it as CSV",
    b"PAR1\x15": "a Parquet file; save it as CSV",
    b"BZh91AY&": "packed with bzip2; unpack it, as only gzip is read",
    b"\xfd7zXZ": "packed with xz; unpack it, as only gzip is read",
    b"\x28\xb5\x2f\xfd": "packed with zstd; unpack it, as only gzip is read",
}


class Block(NamedTuple):
    """Consecutive lines, with their line ends. Readers work a block at a time, for speed."""

    start: int  # the number of the first line
    text: str

    def lines(self) -> list[str]:
        return io.StringIO(self.text, newline="").readlines()

    def height(self) -> int:
        returns = self.text.count("\r") - self.text.count("\r\n") if "\r" in self.text else 0
        return self.text.count("\n") + returns + (self.text[-1:] not in "\r\n")


class Source:
    """Something to read, more than once if need be. So a stream is kept in memory."""

    def __init__(self, source: Any, encoding: str | None = None, skip: Any = None) -> None:
        self.encoding = encoding or "utf-8"
        self.skipped = _line_ranges(skip)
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
        return chain.from_iterable(enumerate(block.lines(), block.start) for block in self.blocks())

    def content(self) -> Iterator[tuple[int, str]]:
        """The same, stripped, and without blank lines or comments, for formats other than CSV."""
        stripped = ((number, line.strip()) for number, line in self.lines())
        return ((number, line) for number, line in stripped if line[:1] not in ("", "#", "%"))

    def blocks(self) -> Iterator[Block]:
        """The text, in which the lines to skip are empty, so that the others keep their numbers."""
        start, size = 1, _BLOCK_SIZE // 8  # the first block is small, as it is read several times
        with self._as_text(self._open(), lambda: start) as file:
            while text := file.read(size):
                if len(rest := file.readline(MAX_LINE)) == MAX_LINE:
                    line = start + text.count("\n")
                    raise self.error(line, f"a line may have at most {MAX_LINE:,} characters")
                block = self._checked(Block(start, text + rest))
                yield block
                start += (height := block.height())
                # A wide file needs many lines in a block, or the work per column dominates.
                per_line = len(block.text) // height
                size = min(max(_BLOCK_SIZE, 128 * per_line), 64 * _BLOCK_SIZE)

    @contextmanager
    def _as_text(self, binary: BinaryIO, line: Callable[[], int]) -> Iterator[io.TextIOWrapper]:
        """The file, decoded. A failure to read it becomes an error at the current `line`."""
        try:
            with binary, self._decoded(binary) as file:
                yield file
        except UnicodeError:
            raise self._wrong_encoding(line()) from None
        except (OSError, zlib.error) as error:
            raise InputError(f"cannot read {self.name}: {error}") from None

    def skips(self, line: int) -> bool:
        return any(line in lines for lines in self.skipped)

    def _decoded(self, file: BinaryIO) -> io.TextIOWrapper:
        buffered: Any = file if hasattr(file, "peek") else io.BufferedReader(file)
        file, first_bytes = buffered, buffered.peek(8)  # a pipe cannot be read twice
        for signature, kind in _NOT_TEXT.items():
            if first_bytes.startswith(signature):
                raise InputError(f"{self.name} is {kind}")
        if first_bytes.startswith(b"\x1f\x8b"):
            file = io.BufferedReader(_Gunzipped(file))
        try:
            # Bytes that cannot be decoded become surrogates, so that their line can be named.
            return io.TextIOWrapper(file, self.encoding, "surrogateescape", newline="")
        except (LookupError, TypeError, ValueError):
            raise InputError(f"there is no text encoding {short_repr(self.encoding)}") from None

    def _checked(self, block: Block) -> Block:
        start, text = block
        if any(start < lines.stop for lines in self.skipped):
            numbered = enumerate(block.lines(), start)
            text = "".join("\r\n" if self.skips(number) else line for number, line in numbered)
        if "\0" in text or not text.isascii():
            if fault := re.search("[\0\ud800-\udfff]", text):
                line = start + text.count("\n", 0, fault.start())
                is_wide = 4 * text.count("\0") > len(text)  # in UTF-16, every other byte
                if fault[0] == "\0" and not is_wide:
                    raise self.error(line, "the text has a NUL character in it; remove that")
                raise self._wrong_encoding(line, "utf-16" if is_wide else "cp1252")
            # Byte-order marks go, and é becomes one letter however it was typed.
            text = normalize("NFC", text.replace("\ufeff", "")) or "\n"
        return Block(start, text)

    def _wrong_encoding(self, line: int, example: str = "cp1252") -> InputError:
        advice = f"save it as UTF-8, or name its encoding, as in {option('encoding', example)}"
        return self.error(line, f"the text is not {self.encoding}; {advice}")


def _line_ranges(skip: Any) -> list[range]:
    """The lines that `skip` names: 3 is the first three, and "1,3-4" is lines 1, 3 and 4."""
    ranges: list[range] = []
    for part in () if skip is None else str(skip).split(","):
        if not (span := re.fullmatch(r"(?:([0-9]{1,9})-)?([0-9]{1,9})", part.strip())):
            raise InputError(
                f"skip must be a number of lines, or a range such as '2-3', not {short_repr(skip)}"
            )
        first = span[1] or (span[2] if ranges else 1)
        ranges.append(range(int(first), int(span[2]) + 1))
    return ranges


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


class Options(NamedTuple):
    """`read_table` and `read_series` explain each of these. Every reader takes them all."""

    categorical: Any = None
    numeric: Any = None
    drop: Any = None
    header: bool | None = None
    encoding: str | None = None
    delimiter: str | None = None
    decimal: str | None = None
    missing: Any = None
    schema: Schema | None = None
    skip: Any = None
    target: Any = None  # for these three, None asks to find the column, and False means none
    id: Any = None
    time: Any = None
    step: Any = None
    date_order: str | None = None
    window: Any = None
    horizon: Any = None
    failure_at_end: bool = False
    event: Any = None
    until: str | None = None
    dates: Any = None
    carry: Any = None  # the names of columns to copy as they are written, into `Table.carried`
    timed: bool = False  # the caller's formula has windows in units of time

    @property
    def counts_steps(self) -> bool:
        """Whether windows will count rows, which is no measure of time if the stamps are uneven."""
        return not (self.timed or str(self.window or 1).strip()[-1:].isalpha())

    def checked(self) -> Options:
        """The options, with `missing` as a tuple of words that includes those of training."""
        check_choice("header", self.header, (None, True, False))
        check_choice("decimal", self.decimal, (None, ".", ","))
        check_choice("date_order", self.date_order, (None, *ORDERS))
        given = () if self.missing is None else self.missing
        words = {str(word).strip() for word in (given if is_sequence(given) else [given])}
        words.update(self.schema.missing if self.schema else ())
        return self._replace(missing=tuple(sorted(words)))


OPTION_NAMES = Options._fields


def numbered_as_in_training(schema: Schema, names: list[str]) -> bool:
    """Whether a file with no header has the columns that training left out, such as the target."""
    known = {field.name for field in schema.fields} | {schema.target, schema.id, schema.time}
    return not schema.named and len(names) > len(schema.fields) and names[-1] in known
