"""How people write numbers, truth values and missing values."""

from __future__ import annotations

import re
from collections.abc import Collection, Iterable

# Words that mean "missing" in any column, and those that do so only among numbers.
MISSING = frozenset(["", "?", "N/A", "n/a", "#N/A", "NaN", "nan", "NULL", "null", "<NA>", "\\N"])
MISSING_AMONG_NUMBERS = MISSING.union(
    ["NA", "na", "NAN", "-nan", "None", "Null", "n.a.", ".", "-", "--", "–", "—"]
)
TRUTH = {"true": True, "false": False}

_UNITS = "$€£¥%"
_SPACERS = " '’\u00a0\u202f"
_CODE = re.compile(r"0[0-9]+")
_NUMBER_LIKE = re.compile(r"(?i)[^a-z:/]*(?:e[^a-z]+|inf(?:inity)?)?")  # a quick first test
_NUMBER = {
    mark: re.compile(
        rf"[+-]?(?:(?:[0-9]+|[1-9][0-9]{{0,2}}(?:[{grouper}{_SPACERS}][0-9]{{3}})+"
        rf"|[1-9][0-9]?(?:,[0-9]{{2}})+,[0-9]{{3}})"  # lakhs and crores
        rf"(?:[{mark}][0-9]*)?|[{mark}][0-9]+)(?:e[+-]?[0-9]+)?|[+-]?inf(?:inity)?",
        re.IGNORECASE | re.ASCII,
    )
    for mark, grouper in (".,", ",.")
}
_TO_PLAIN = {mark: str.maketrans(mark, ".", grouper + _SPACERS) for mark, grouper in (".,", ",.")}


def number(text: str, mark: str = ".") -> float | None:
    """The number that `text` spells with this decimal mark, as in -1,234.5 or $12, or None."""
    text = text.replace("−", "-")
    if text[:1] + text[-1:] == "()" or text.endswith("-"):  # how accountants write negatives
        text = "-" + text[:-1].removeprefix("(")
    if sign := unit(text):
        text = text.replace(sign, "", 1).strip()
        if text == "-" and sign != "%":  # and how they write zero
            return 0.0
    if not _NUMBER[mark].fullmatch(text) or text.count(mark) > 1:
        return None
    return float(text.translate(_TO_PLAIN[mark]))


def unit(text: str) -> str:
    """The currency or percent sign at either end of a number, or nothing."""
    bare = text.strip("+-−()")
    return next((end for end in (bare[:1], bare[-1:]) if end in _UNITS), "")


def is_number(text: str) -> bool:
    return number(text) is not None or number(text, ",") is not None


def numbers_among(texts: Iterable[str]) -> set[str]:
    return set(filter(is_number, filter(_NUMBER_LIKE.fullmatch, texts)))


def are_codes(numbers: Collection[str]) -> bool:
    return any(map(is_code, numbers)) and all(map(str.isdigit, numbers))


def is_code(text: str) -> bool:
    """Whether these are digits with a leading zero, such as 007, which a number would lose."""
    return _CODE.fullmatch(text) is not None
