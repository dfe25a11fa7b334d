"""What a cell means to a model. Exports follow the same rules, and exported Python copies them.

A category has a short list of spellings, and a cell finds it if its trimmed, lower-case text is
in that list. That is one `IN` in SQL and one loop in C.
"""

from __future__ import annotations

import math
import re
from collections import Counter
from collections.abc import Iterable, Sequence
from typing import Any
from unicodedata import normalize

from .spelling import MISSING_AMONG_NUMBERS, TRUTH, number


def fold(cell: Any) -> str:
    return str(cell).strip(" \t\r\n").lower()


def loosely(name: str) -> str:
    return " ".join(name.removeprefix("# ").replace("_", " ").casefold().split())


def to_number(cell: Any, missing: Any, decimal: Any, percent: bool = False) -> float:
    """A cell such as 7 or "$1,200.50" as a float, or as NaN, which fails any `<`, if missing."""
    if not isinstance(cell, (int, float)) and (text := str(cell).strip()) in missing:
        return math.nan
    if isinstance(cell, str) and (decimal == "," or text.rstrip(".0123456789").lstrip("-")):
        read = TRUTH.get(text.lower(), number(text, decimal or "."))
        is_unclear = not decimal and "," in text and number(text, ",") is not None  # as 1,200 is
        cell = cell if read is None or is_unclear or ("%" in text and not percent) else read
    return math.nan if (value := float(cell)) in missing else value


def to_category(cell: Any, table: Any, exact: bool, missing: Any) -> Any:
    """The category in `table` that a cell means, None if it is missing, or else the cell itself."""
    if cell is None or (not isinstance(cell, str) and str(cell) in ("nan", "<NA>", "NaT")):
        return None
    cell = cell.decode("utf-8", "backslashreplace") if isinstance(cell, bytes) else cell
    for form in cell, getattr(cell, "_value_", cell), getattr(cell, "_name_", cell):  # of an Enum
        for key in form, str(form) if exact else fold(form):
            if key in table:
                return table[key]
    return None if cell in missing or str(cell).strip() in missing else cell


def spellings(category: Any) -> list[str]:
    """The folded texts that mean this category, as other programs and types would write it.

    >>> spellings("Red"), spellings("007"), spellings(True)
    (['red'], ['007', '7', '7.0'], ['true', '1', '1.0'])
    """
    text = fold(category)
    forms = [text, normalize("NFC", text), normalize("NFD", text)]
    forms += {"yes": ["true"], "t": ["true"], "no": ["false"], "f": ["false"]}.get(text, [])
    if text in TRUTH or re.fullmatch(r"-?[0-9]{1,99}(\.0+)?", text):
        whole = int(TRUTH.get(text, text.partition(".")[0]))
        forms += [f"{whole}", f"{whole}.0", f"{whole:,}"]
        forms += [word for word in TRUTH if TRUTH[word] == whole]
    elif re.fullmatch(r"-?[0-9]*\.[0-9]+", text):
        forms.append(repr(float(text)))
    elif stamp := re.fullmatch(r"(\d{4}-\d\d-\d\d)(?:[ t](\d\d:\d\d:\d\d)(?:\.0+)?)?", text):
        day, clock = stamp.groups("00:00:00")
        forms += [day] if clock == "00:00:00" else []
        forms += [f"{day}t{clock[:5]}"] if clock.endswith(":00") else []
        forms += [f"{day} {clock}", *(f"{day}t{clock}{'.000000000'[:n]}" for n in (0, 4, 7, 10))]
    return list(dict.fromkeys(forms))


def share_a_spelling(categories: Sequence[Any]) -> bool:
    """Whether some differ only in spelling, as mW and MW do. Their column must match exactly."""
    forms = [form for category in categories for form in spellings(category) if form not in TRUTH]
    return len(set(forms)) < len(forms)


def category_table(categories: Sequence[Any], exact: bool) -> dict[Any, Any]:
    """Each category under itself, and under the spellings that are its alone."""
    pairs = [(form, c) for c in categories for form in ([str(c)] if exact else spellings(c))]
    uses = Counter(form for form, _ in pairs)
    return {**{form: c for form, c in pairs if uses[form] == 1}, **{c: c for c in categories}}


def missing_cells(own: Iterable[str]) -> frozenset[Any]:
    """The words for a missing value, with the user's `own`. -999 stands for -999.0 too."""
    numbers = [float(word) for word in own if re.fullmatch(r"[-+]?\d*\.?\d+([eE][-+]?\d+)?", word)]
    return frozenset([*MISSING_AMONG_NUMBERS, "NaT", *own, *numbers])
