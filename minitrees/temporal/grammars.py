"""Grammars of formulas: the built-in ones, and what data fills in."""

from __future__ import annotations

import math
import pkgutil
from collections import Counter
from collections.abc import Iterable
from functools import cache
from typing import Any

from ..core.errors import InputError
from ..data.columns import CategoricalColumn, NumericColumn
from ..data.convert import as_series
from ..data.series import SeriesSet
from ..grammar.expressions import FITTED, Expression, head, parts
from ..grammar.operators import CONDITION
from ..grammar.plugins import Plugin
from ..grammar.rules import BaseGrammar
from .language import GRAMMAR_ONLY, OPERATORS, Operators
from .stepwise import mean

BUILT_IN = ("temporal", "classic")
MAX_CATEGORIES = 50  # of one channel: the commonest
NEIGHBOURS = 32  # a channel is paired only with the next few, so that pairs grow linearly
_SAMPLED_STEPS = 500
_LIKE = 3.001  # the most that like scales differ by; not 3, where rounding would decide


class Grammar(BaseGrammar):
    """Rules that derive formulas, or any expressions made of a plugin's operators.

    Parameters
    ----------
    text : the rules, each `name = alternative | alternative...`. The first is the start.
    plugins : the `Plugin`s whose operators the rules use.
    source : what error messages call the text.

    >>> mt.Grammar.parse("test = G(cond) | F(cond)  cond = `speed` > 1 | not cond").count(3)
    4
    """

    operators: Operators

    BUILT_IN = Operators({**OPERATORS, **GRAMMAR_ONLY})
    FROM_DATA = {
        "$numeric": "name",
        "$boolean": "name",
        "$category": "condition",
        "$difference": "signal",
        "$half": "window",
        "$quarter": "window",
        "$eighth": "window",
        "$duration": "whole",
        "$rare": "real",
    }

    @property
    def fits_constants(self) -> bool:
        """Whether any rule has a `?`."""
        templates = (a.templates[0] for rule in self.alternatives.values() for a in rule)
        return any(head(part) == FITTED for template in templates for part in parts(template))

    def for_data(self, X: Any) -> Grammar:
        """A copy in which `$numeric` and the other symbols stand for what the series `X` have."""
        series, text = as_series(X), str(self)
        kinds = {field.name: field.kind for field in series.schema.fields}
        length = sorted(series.lengths)[len(series) // 2]
        durations = sorted({max(2, length // 16), max(4, length // 6)})
        return self.filled(
            {
                "$numeric": [name for name in kinds if kinds[name] == "numeric"],
                "$boolean": [name for name in kinds if kinds[name] == "boolean"],
                "$category": _categories(series) if "$category" in text else [],
                "$difference": _differences(series) if "$difference" in text else [],
                "$half": _windows(length, 2),
                "$quarter": _windows(length, 4),
                "$eighth": _windows(length, 8),
                "$duration": durations,
                "$rare": [min(1.5 / length, 0.25)],
            }
        )

    def _table(self, plugins: Iterable[Plugin]) -> Operators:
        return self.BUILT_IN.with_plugins(plugins)


def as_grammar(grammar: Grammar | str) -> Grammar:
    """A grammar of formulas, or the name of a built-in one."""
    if isinstance(grammar, str) and grammar in BUILT_IN:
        return _built_in(grammar)
    if not isinstance(grammar, Grammar):
        raise InputError(
            f"grammar must be 'temporal', 'classic' or a Grammar, not {grammar!r}; "
            "read your own with Grammar.load or Grammar.parse (--grammar FILE)"
        )
    if not grammar.kinds.issubset(CONDITION.kinds):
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


def _differences(series: SeriesSet) -> list[Expression]:
    """Two differences per channel: those in which most variation cancels out."""
    stride = len(series.steps) // _SAMPLED_STEPS | 1
    samples = {}
    for column in series.steps.columns:
        if isinstance(column, NumericColumn):
            # Huge values count as missing, since their squares would overflow.
            values = [v if abs(v) < 1e100 else math.nan for v in column.values[::stride]]
            known = [value for value in values if value == value]
            if len(set(known)) > 1:
                centre = mean(known)
                samples[column.name] = tuple(v - centre if v == v else 0.0 for v in values)
    sizes = {name: math.hypot(*values) for name, values in samples.items()}

    def left_over(pair: tuple[str, str]) -> float:
        one, other = pair
        share = math.dist(samples[one], samples[other]) / math.hypot(sizes[one], sizes[other])
        return round(share, 6)  # the last digits of `dist` differ between Pythons

    names = list(samples)
    pairs = [(a, b) for at, a in enumerate(names, 1) for b in names[at : at + NEIGHBOURS]]
    # Channels on very different scales are in different units, and their difference means nothing.
    pairs = [(a, b) for a, b in pairs if 0 < sizes[a] / _LIKE < sizes[b] < sizes[a] * _LIKE]
    return [("-", *pair) for pair in sorted(pairs, key=left_over)[: 2 * len(names)]]


def _windows(length: int, pieces: int) -> list[Expression]:
    """Windows over so many pieces of a typical series, each overlapping half of the next."""
    marks = [half * length // (2 * pieces) for half in range(2 * pieces)]
    ends = [*(mark - 1 for mark in marks[2:]), math.inf]
    return list(dict.fromkeys(("window", a, b) for a, b in zip(marks, ends) if b >= a))
