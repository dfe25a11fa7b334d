"""The model's way of reading a cell, as look-up tables that SQL and C can follow.

Those languages can be trusted to lower only the letters of ASCII. So a category that has other
letters is listed with each of them in either case.
"""

from __future__ import annotations

from itertools import product

from ..data.cells import cell_reader
from ..data.columns import Category, Field
from ..data.spelling import MISSING_AMONG_NUMBERS, number
from ..tree.ensemble import TreeEnsemble
from ..tree.predicates import Predicate

_MOST_MIXED = 4  # A text with more such letters is listed only in the cases that people write.


def spellings(category: Category) -> list[str]:
    return [
        str(category).strip(" \t\r\n").lower(),
        *({True: ["1"], False: ["0"]}[category] if isinstance(category, bool) else []),
    ]


class Reading:
    """How to read one column that the model's tests use."""

    def __init__(self, field: Field, named: set[Category], missing: tuple[str, ...]) -> None:
        self.name, self.is_text = field.name, holds_text(field)
        self.exact = len({spellings(c)[0] for c in field.categories}) < len(field.categories)
        self.categories = [category for category in field.categories if category in named]
        read = cell_reader(field)
        words = sorted(MISSING_AMONG_NUMBERS.union(missing))
        self.missing_words = [word for word in words if read(word) not in field.categories]
        numbers = {number(word) for word in missing} - {None, *field.categories}
        self.missing_numbers: list[float] = sorted(numbers)  # type: ignore[arg-type]

    def forms(self) -> dict[str, Category]:
        """The category that each text means, once it is trimmed and lowered (unless `exact`)."""
        if self.exact:
            return {str(category): category for category in self.categories}
        return {
            form: category
            for category in self.categories
            for spelling in (*spellings(category), str(category).strip(" \t\r\n"))
            for form in _in_any_case(spelling)
        }


def readings(ensemble: TreeEnsemble) -> list[Reading]:
    schema = ensemble.schema
    named: dict[str, set[Category]] = {name: set() for name in ensemble.features}

    def note(test: Predicate, yes: int, no: int) -> int:
        named[test.features[0]].update(getattr(test, "values", ()))
        return 0

    for member in ensemble.members:
        member.linked(int, note)
    return [Reading(f, named[f.name], schema.missing) for f in schema.fields if f.name in named]


def holds_text(field: Field) -> bool:
    """Whether some category is one that a double cannot hold."""
    return any(isinstance(value, str) or not abs(value) < 2**53 for value in field.categories)


def _in_any_case(text: str) -> list[str]:
    """What lowering only the ASCII letters can make of this text, in whatever case it comes."""
    cases = [[c] if c.isascii() else list(dict.fromkeys([c, c.upper()])) for c in text]
    forms = [text, text.upper(), text.title(), text.capitalize()]
    if sum(len(both) > 1 for both in cases) <= _MOST_MIXED:
        forms = list(map("".join, product(*cases)))
    alike = (form for form in forms if form.lower() == text.lower())  # "ß" is not "SS"
    return ["".join(c.lower() if c.isascii() else c for c in form) for form in alike]
