"""Telling numbers from codes, and printing imported thresholds."""

from __future__ import annotations

import math
import re
from collections.abc import Collection, Iterable
from itertools import filterfalse

from ..core.text import exact
from ..data.spelling import number

_CODE = re.compile(r"0[0-9]+")
_NO_NUMBER = re.compile(r"[:/a-dghj-mo-su-xzA-DGHJ-MO-SU-XZ]")  # a quick test; 1e5 and inf pass
_DIGITS_TO_ONES = bytes.maketrans(b"0123456789", b"1" * 10)


def is_number(text: str) -> bool:
    return _NO_NUMBER.search(text) is None and (
        number(text) is not None or number(text, ",") is not None
    )


def numbers_among(texts: Iterable[str]) -> set[str]:
    return set(filter(is_number, filterfalse(_NO_NUMBER.search, texts)))


def shapes_of(texts: Iterable[str]) -> set[str]:
    """The texts with 1 for every digit. Thousands of dates or ids can be judged by a few shapes.

    >>> shapes_of(["2024-01-31", "1999-12-05"])
    {'1111-11-11'}
    """
    joined = "\0".join(texts).encode(errors="replace")
    return set(joined.translate(_DIGITS_TO_ONES).decode().split("\0"))


def fitting_marks(numbers: Collection[str]) -> list[str]:
    """The decimal marks with which all the numbers make sense."""
    return [mark for mark in ".," if all(number(text, mark) is not None for text in numbers)]


def are_codes(numbers: Collection[str]) -> bool:
    """Whether these digits are names: many start with 0, or a float could not tell them apart."""
    if not all(map(str.isdigit, numbers)):
        return False
    long = {text.lstrip("0") for text in numbers if len(text) > 15}
    padded = sum(map(is_code, numbers))
    many = padded > (len(numbers) > 12) and 20 * padded >= len(numbers)
    return many or len(set(map(float, long - {""}))) < len(long - {""})


def is_code(text: str) -> bool:
    """Whether these are digits with a leading zero, such as 007, which a number would lose."""
    return _CODE.fullmatch(text) is not None


class RoundedName(str):
    """The name of an imported feature, whose thresholds print with so many `digits`."""

    digits: int

    @classmethod
    def of(cls, name: str, digits: int) -> RoundedName:
        rounded = cls(name)
        rounded.digits = digits
        return rounded

    def text(self, value: float) -> str:
        """Rounding a threshold down changes no answer for a value that has no more digits.

        >>> [RoundedName.of("x", 7).text(cut) for cut in (0.800000041723251, 2.99999988079071)]
        ['0.8', '2.999999']
        """
        if len(exact(value)) < 15:  # as a user's own values are
            return exact(value)
        if not 1e-30 < abs(value) < 1e30:  # LightGBM's zero is 1e-35.
            return "0" if 0 < value < 1 else f"{value:.0e}"
        decimals = max(self.digits - 1 - math.floor(math.log10(abs(value))), 0)
        short = round(value, decimals)
        return exact(short if short <= value else round(short - 10**-decimals, decimals))
