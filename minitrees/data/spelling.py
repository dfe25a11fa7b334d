"""How people write truth values, missing values and words."""

from __future__ import annotations

# Words that mean "missing" in any column, and those that do so only among numbers.
MISSING = frozenset(["", "?", "N/A", "n/a", "#N/A", "NaN", "nan", "NULL", "null", "<NA>", "\\N"])
MISSING_AMONG_NUMBERS = MISSING.union(
    ["NA", "na", "NAN", "-nan", "None", "Null", "n.a.", ".", "-", "--", "–", "—"]
)
TRUTH = {"true": True, "false": False}


def without_case(text: str) -> str:
    """The same for yes, Yes and YES, but not for symbols such as a and A, Aa and AA, mW and MW."""
    lower = text.lower()
    is_word = len(set(filter(str.isalpha, lower))) > 1 and not any(map(str.isdigit, lower))
    usual = text in (text.upper(), text.capitalize(), text.title())
    return lower if is_word and usual else text
