"""How people write numbers, truth values, missing values and words."""

from __future__ import annotations

import re

# Words that mean "missing" in any column, and those that do so only among numbers.
MISSING = frozenset(["", "?", "N/A", "n/a", "#N/A", "NaN", "nan", "NULL", "null", "<NA>", "\\N"])
MISSING_AMONG_NUMBERS = MISSING.union(
    ["NA", "na", "NAN", "-nan", "None", "Null", "n.a.", ".", "-", "--", "–", "—"]
)
TRUTH = {"true": True, "false": False}
_UNITS = "$€£¥%"
_SPACERS = " '’\u00a0\u202f"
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
    if mark == "," and re.fullmatch(r"-?[$£]-?\d{1,3},\d{3}", text):  # which can only be thousands
        return None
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


def without_case(text: str) -> str:
    """The same for yes, Yes and YES, but not for symbols such as a and A, Aa and AA, mW and MW."""
    lower = text.lower()
    is_word = len(set(filter(str.isalpha, lower))) > 1 and not any(map(str.isdigit, lower))
    usual = text in (text.upper(), text.capitalize(), text.title())
    return lower if is_word and usual else text
