"""ARFF and JSON Lines. Each is cut into the cells that a CSV file would have, and read as those."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Iterator
from itertools import chain
from typing import Any, NamedTuple

from ..core.compat import require
from ..core.text import counted, short_repr
from ..data.schema import check_distinct
from .source import Source

_QUOTED = r"""'(?:[^'\\]|\\.)*'|"(?:[^"\\]|\\.)*\""""
_ATTRIBUTE = re.compile(rf"(?i)@attribute\s+({_QUOTED}|[^\s{{]+)\s*(.+)")
_CELL = re.compile(rf"\s*((?:[0-9]+ +)?(?:{_QUOTED})|[^,\t]*) *(?:[,\t]|$)")


class Typed(NamedTuple):
    names: list[str]
    rows: dict[int, list[str]]  # by their lines
    nominal: frozenset[int] = frozenset()  # the columns that the file declares to be categories


def read_typed(source: Source, notes: list[str]) -> Typed | None:
    """The file's cells, if its first line shows it to be ARFF or JSON Lines."""
    stripped = ((number, line.strip()) for number, line in source.lines())
    lines = ((number, line) for number, line in stripped if line[:1] not in ("", "%"))
    first = next((pair for pair in lines if not pair[1].startswith(("#", "//"))), (0, ""))
    if re.match(r"(?i)@(relation|attribute)\b", first[1]):
        return _read_arff(source, chain([first], lines))
    if re.match(r'\{\s*["}]', first[1]):
        return _read_json_lines(source, chain([first], lines), notes)
    return None


def _read_arff(source: Source, lines: Iterator[tuple[int, str]]) -> Typed:
    """Weka's format: an @attribute line for each column, @data, and then rows, perhaps sparse."""
    names: list[str] = []
    zeros, nominal = [], set()
    for number, line in lines:
        if line.lower().startswith("@data"):
            break
        if attribute := _ATTRIBUTE.match(line):
            name, kind = attribute.groups()
            if kind.lower().startswith("relational"):
                raise source.error(number, "relational ARFF is not read; use the set's .ts file")
            if kind.startswith("{"):
                nominal.add(len(names))
            names.append(_unquoted(name))
            # What a sparse row leaves out is 0, or the first category.
            zeros.append(_cells(kind[1:].rpartition("}")[0])[0] if kind[0] == "{" else "0")
        elif not line.lower().startswith("@relation"):
            raise source.error(number, f"expected @attribute or @data, not {short_repr(line)}")
    check_distinct(names, source.name)
    rows = {}
    for number, line in lines:
        cells = _cells(line.strip("{}"))
        if line.startswith("{"):
            pairs = (cell.strip().partition(" ") for cell in cells if cell.strip())
            given = {at: value for at, _, value in pairs}
            cells = [given.pop(str(at), zero) for at, zero in enumerate(zeros)] + list(given)
        if len(cells) < len(names) or any(map(str.strip, cells[len(names) :])):
            size = counted(len(cells), "value")
            raise source.error(number, f"this row has {size} for {len(names)} attributes")
        rows[number] = list(map(_unquoted, cells)) if "'" in line or '"' in line else cells
    return Typed(names, rows, frozenset(nominal))


def _cells(line: str) -> list[str]:
    if not re.search("['\"\t]", line):
        return line.split(",")
    return _CELL.findall(line)[: None if line.endswith(",") else -1]


def _unquoted(cell: str) -> str:
    cell = cell.strip()
    return re.sub(r"\\(['\"%\\])", r"\1", cell[1:-1]) if re.fullmatch(_QUOTED, cell) else cell


def _read_json_lines(source: Source, lines: Iterator[tuple[int, str]], notes: list[str]) -> Typed:
    """An object on each line. Numbers stay text, so that they are read as in any other file."""
    json = require("json", "JSON Lines")
    decode = json.JSONDecoder(parse_float=str, parse_int=str, parse_constant=str).decode
    records = {}
    for number, line in lines:
        try:
            records[number] = dict(_flat(decode(line), "", notes))
        except (ValueError, AttributeError, RecursionError):
            raise source.error(number, "each line must be one JSON object") from None
    # A key that some lines lack must not end up last, where it would be taken for the target.
    ends = Counter(key for record in records.values() for key in list(record)[-1:])
    names = sorted(
        dict.fromkeys(chain(*records.values())), key=lambda key: 2 * ends[key] > len(records)
    )
    if len(names) * len(records) > 1000 * sum(map(len, records.values())) + 1000:
        raise source.error(1, "the lines have too few keys in common to make a table")
    return Typed(names, {n: [row.get(key, "") for key in names] for n, row in records.items()})


def _flat(record: Any, prefix: str, notes: list[str]) -> Iterator[tuple[str, str]]:
    """The keys and cells of an object. In {"car": {"age": 3}}, the key is car.age."""
    for key, value in record.items():
        if isinstance(value, dict):
            yield from _flat(value, f"{prefix}{key}.", notes)
        elif isinstance(value, list):
            notes.append(f"the lists under {short_repr(prefix + key)} are left out")
        else:
            yield prefix + key, "" if value is None else str(value)
