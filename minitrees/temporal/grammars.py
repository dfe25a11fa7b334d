"""Grammars of formulas: the built-in ones, and what data fills in."""

from __future__ import annotations

import pkgutil
from collections import Counter
from functools import cache
from itertools import combinations
from typing import Any

from ..core.errors import InputError
from ..data.columns import CategoricalColumn
from ..data.convert import as_series
from ..data.series import SeriesSet
from ..grammar.expressions import WHOLE, Expression
from ..grammar.rules import BaseGrammar
from .language import OPERATORS, THRESHOLDS

BUILT_IN = ("temporal", "classic")
MAX_CATEGORIES = 50  # of one channel: the commonest


class Grammar(BaseGrammar):
    """Rules that derive formulas, or any expressions made of a plugin's operators.

    >>> Grammar.parse("test = G(cond) | F(cond)  cond = `speed` > 1 | not cond").count(depth=3)
    4
    """

    BUILT_IN = {**OPERATORS, **THRESHOLDS}
    FROM_DATA = {
        "$numeric": "name",
        "$boolean": "name",
        "$category": "condition",
        "$difference": "signal",
        "$window": "window",
        "$duration": "whole",
    }

    def for_data(self, X: Any) -> Grammar:
        """A copy in which `$numeric` and the other symbols stand for what these series have."""
        series = as_series(X)
        kinds = {field.name: field.kind for field in series.schema.fields}
        numeric = [name for name in kinds if kinds[name] == "numeric"]
        length = sorted(series.lengths)[len(series) // 2]
        return self.filled(
            {
                "$numeric": numeric,
                "$boolean": [name for name in kinds if kinds[name] == "boolean"],
                "$category": _categories(series),
                "$difference": _differences(numeric),
                "$window": _windows(length),
                "$duration": [
                    k for k in (2, 3, 5, 8, 12, 20, 30, 50, 100) if k <= max(length / 3, 2)
                ],
            }
        )


def as_grammar(grammar: Grammar | str) -> Grammar:
    """A grammar of formulas, or the name of a built-in one."""
    if isinstance(grammar, str) and grammar in BUILT_IN:
        return _built_in(grammar)
    if not isinstance(grammar, Grammar):
        raise InputError(
            f"grammar must be 'temporal', 'classic' or a Grammar, not {grammar!r}; "
            "read your own with Grammar.load or Grammar.parse (--grammar FILE)"
        )
    if not grammar.kinds <= {"condition", "name", "truth"}:
        raise InputError(f"the grammar's first rule, {grammar.start}, must derive only conditions")
    return grammar


@cache
def _built_in(name: str) -> Grammar:
    text = pkgutil.get_data(str(__package__), f"{name}.grammar") or b""
    return Grammar.parse(text.decode())


def _categories(series: SeriesSet) -> list[Expression]:
    tests = []
    for column in series.steps.columns:
        if isinstance(column, CategoricalColumn) and column.field.kind == "categorical":
            common = [code for code, _ in Counter(column.codes).most_common() if code >= 0]
            for code in sorted(common[:MAX_CATEGORIES]):
                tests.append(("==", column.name, ("text", str(column.categories[code]))))
    return tests


def _differences(numeric: list[str]) -> list[Expression]:
    pairs = combinations(range(len(numeric)), 2)
    return [("-", numeric[a], numeric[b]) for a, b in pairs if b - a <= 6]


def _windows(length: int) -> list[Expression]:
    """The whole series, and half-overlapping halves, quarters and eighths of a typical one."""
    windows = [WHOLE]
    for pieces in (2, 4, 8):
        for half_steps in range(2 * pieces - 1):
            first = half_steps * length // (2 * pieces)
            last = (half_steps + 2) * length // (2 * pieces) - 1
            if last > first:
                windows.append(("window", first, last))
    return list(dict.fromkeys(windows))
