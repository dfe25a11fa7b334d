"""Grammars of formulas: the built-in ones, and what data fills in."""

from __future__ import annotations

import math
from collections import Counter
from collections.abc import Iterable
from functools import cache
from typing import Any

from ..core.errors import InputError
from ..core.parts import resource
from ..data.columns import CategoricalColumn, Column, NumericColumn
from ..data.convert import as_series
from ..data.series import SeriesSet
from ..grammar.expressions import FITTED, Expression, head, parts
from ..grammar.operators import CONDITION
from ..grammar.plugins import Plugin
from ..grammar.rules import BaseGrammar
from ..tree.binning import rare_categories
from .critical import SOON
from .language import GRAMMAR_ONLY, OPERATORS, Operators
from .looking_back import pace
from .operators.shapes import STRIDES
from .operators.windows import offset
from .steps import Steps
from .stepwise import mean

BUILT_IN = ("temporal", "classic")
MAX_CATEGORIES = 50  # of one channel: the commonest
NEIGHBOURS = 32  # a channel is paired only with the next few, so that pairs grow linearly
_SAMPLED_STEPS = 500
_STRIDES_IN = 5  # the longest shape
_FAR = 15  # standard deviations between the means of two channels
_APART, _UNRELATED = 2, 0.8  # the same in a log, for two with more than this `left_over`
_PARTS = (1, 3, 6, 18, 54, 162, 486, 1458)  # of a window, so that one is near any cause's length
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
        "$attribute": "condition",
        "$change": "signal",
        "$difference": "signal",
        "$half": "window",
        "$quarter": "window",
        "$eighth": "window",
        "$recent": "window",
        "$soon": "window",
        "$duration": "whole",
        "$stride": "whole",
        "$rare": "real",
    }

    @property
    def fits_constants(self) -> bool:
        """Whether any rule has a `?`."""
        templates = (a.templates[0] for rule in self.alternatives.values() for a in rule)
        return any(head(part) == FITTED for template in templates for part in parts(template))

    def for_data(self, X: Any, differences: bool = True) -> Grammar:
        """A copy in which `$numeric` and the other symbols stand for what the series `X` have.

        Without `differences`, `$difference` stands for nothing.
        """
        series, text = as_series(X), str(self)
        paired = differences and "$difference" in text
        apart = series.schema.attributes if "$attribute" in text else ()
        channels = [column for column in series.steps.columns if column.name not in apart]
        attributes = [series.steps.column(name).take(series.starts[:-1]) for name in apart]
        above = [(">", name, (FITTED,)) for name in _named(attributes, "numeric")]
        numeric = _named(channels, "numeric")
        length = sorted(series.lengths)[len(series.lengths) // 2]
        recent: list[Expression] = [("window", 0, math.inf)]
        in_time = "$soon" in text and _is_uneven(series)
        soon: list[Expression] = [SOON if in_time else ("window", 1, (FITTED,))]
        changes = [("change", name) for name in numeric]
        unit = ""
        if isinstance(series, Steps):  # its evaluator turns these windows around
            length, unit = math.ceil(offset(series.window)), head(series.window)
            steps = math.ceil(offset(series.window) / pace(series))
            rungs = [steps // n for n in _PARTS if steps >= (n if n <= 6 else 3 * n)]
            soon = recent = [("window", (FITTED, 0), (FITTED, n - (not unit))) for n in rungs]
            changes = changes if length > 1 and not unit else []
        pieces = {"$half": 2, "$quarter": 4, "$eighth": 8}
        return self.filled(
            {
                "$numeric": numeric,
                "$boolean": _named(channels, "boolean"),
                "$category": _categories(channels) if "$category" in text else [],
                "$attribute": [*above, *_named(attributes, "boolean"), *_categories(attributes)],
                "$change": changes,
                "$difference": _differences(channels if paired else [], isinstance(series, Steps)),
                **{symbol: _windows(length, count, unit) for symbol, count in pieces.items()},
                "$recent": recent,
                "$soon": soon,
                "$duration": sorted({max(2, length // 16), max(4, length // 6)}),
                "$stride": [stride for stride in STRIDES if _STRIDES_IN * stride < length],
                "$rare": [min(1.5 / length, 0.25)],
            }
        )

    def _table(self, plugins: Iterable[Plugin]) -> Operators:
        return self.BUILT_IN.with_plugins(plugins)


def as_grammar(grammar: Grammar | str, for_steps: bool = False) -> Grammar:
    """A grammar of formulas, or the name of a built-in one."""
    if isinstance(grammar, str) and grammar in BUILT_IN:
        return _built_in("steps" if for_steps and grammar == "temporal" else grammar)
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
    return Grammar.parse(resource(f"temporal/{name}.grammar").decode())


def _categories(columns: Iterable[Column]) -> list[Expression]:
    tests = []
    for column in columns:
        if isinstance(column, CategoricalColumn) and column.field.kind == "categorical":
            unnamed = {column.MISSING, *rare_categories(column)}
            common = [
                code for code, _ in Counter(column.codes).most_common() if code not in unnamed
            ]
            for code in sorted(common[:MAX_CATEGORIES]):
                tests.append(("==", column.name, ("text", str(column.categories[code]))))
    return tests


def _named(columns: Iterable[Column], kind: str) -> list[Expression]:
    return [column.name for column in columns if column.field.kind == kind]


def _is_uneven(series: SeriesSet) -> bool:
    """Whether steps are so unevenly spaced that a number of them is no measure of time."""
    times, starts = series.times or (), set(series.starts)
    gaps = [times[at] - times[at - 1] for at in range(1, len(times)) if at not in starts]
    return max(gaps, default=0) > 1.5 * min(gaps, default=0)


def _differences(columns: Iterable[Column], is_log: bool) -> list[Expression]:
    """Two differences per channel: those in which most variation cancels out."""
    samples, centres = {}, {}
    for column in columns:
        stride = len(column) // _SAMPLED_STEPS | 1
        if isinstance(column, NumericColumn):
            # Huge values count as missing, since their squares would overflow.
            values = [v if abs(v) < 1e100 else math.nan for v in column.values[::stride]]
            known = [value for value in values if value == value]
            if len(set(known)) > 1:
                centre = centres[column.name] = mean(known)
                samples[column.name] = tuple(v - centre if v == v else 0.0 for v in values)
    sizes = {name: math.hypot(*values) for name, values in samples.items()}

    def left_over(pair: tuple[str, str]) -> float:
        one, other = pair
        share = math.dist(samples[one], samples[other]) / math.hypot(sizes[one], sizes[other])
        return round(share, 6)  # the last digits of `dist` differ between Pythons

    def share_a_unit(pair: tuple[str, str]) -> bool:
        """Channels far apart in spread or in level measure different things."""
        one, other = pair
        deviation = math.hypot(sizes[one], sizes[other]) / math.sqrt(len(samples[one]))
        far = _APART if is_log and left_over(pair) > _UNRELATED else _FAR
        near = abs(centres[one] - centres[other]) < far * deviation
        return near and 0 < sizes[one] / _LIKE < sizes[other] < sizes[one] * _LIKE

    names = list(samples)
    pairs = [(a, b) for at, a in enumerate(names, 1) for b in names[at : at + NEIGHBOURS]]
    return [
        ("-", *pair)
        for pair in sorted(filter(share_a_unit, pairs), key=left_over)[: 2 * len(names)]
    ]


def _windows(length: int, pieces: int, unit: str = "") -> list[Expression]:
    """Windows over so many pieces of a typical series, each overlapping half of the next."""
    marks = [half * length // (2 * pieces) for half in range(2 * pieces)]
    ends = [*(mark - (not unit) for mark in marks[2:]), math.inf]
    spans = dict.fromkeys((a, b) for a, b in zip(marks, ends) if b >= a)
    return [
        ("window", *((unit, float(end)) if unit and 0 < end < math.inf else end for end in span))
        for span in spans
    ]
