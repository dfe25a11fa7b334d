"""A statement about a time series, in temporal logic."""

from __future__ import annotations

from collections.abc import Iterable
from typing import Any

from ..core.bits import to_flags
from ..core.checks import check_float, check_int
from ..core.errors import InputError
from ..core.events import emit, wanted
from ..core.text import listed, short_repr
from ..data.columns import Field
from ..data.convert import as_series
from ..data.schema import Names
from ..data.series import SeriesSet
from ..grammar.expressions import Expression, head, parts, rewrite
from ..grammar.kinds import Checker
from ..grammar.operators import CONDITION
from ..grammar.plugins import Plugin
from ..grammar.syntax import Parser
from .critical import holding
from .english import English
from .evaluator import CACHE_MB, Evaluator
from .evidence import Evidence, Witness
from .frames import is_one_recording
from .language import COMPARE, GRAMMAR_ONLY, OPERATORS
from .looking_back import evaluator_for
from .operators.comparisons import Comparison
from .operators.connectives import And
from .operators.signals import Arithmetic, Change
from .operators.windows import Duration, offset
from .simplify import negation, simplify
from .steps import Steps


class Formula:
    """A formula, which holds for a series when it is true at its first step.

    Parameters
    ----------
    text : the formula. It compares channels (`x > 3`, `mode == "idle"`), joins conditions with
        `not`, `and`, `or` and `->`, and looks along the series with `G` (always), `F`
        (eventually), `U` (until) and `since`, each over an optional window such as `[0,5]`,
        `[-9,0]` or `[0,1h]`.
    plugins : the `Plugin`s whose operators the text uses.

    >>> mt.Formula("G(a > 0.5 -> F[0,2](b < 0.2))").holds([{"a": [1, 0], "b": [1, 0]}])
    [True]
    """

    __slots__ = ("expression", "operators")

    def __init__(self, text: str, plugins: Iterable[Plugin] = ()) -> None:
        self.operators = OPERATORS.with_plugins(plugins)
        parser = Parser(text, "formula", self.operators)
        syntax = parser.expression()
        if parser.peek().kind != "end":
            raise parser.unexpected("an operator or the end")
        checker = Checker(parser, grammar_only=GRAMMAR_ONLY)
        self.expression: Expression = checker.expression(syntax, CONDITION, "a formula")

    def with_expression(self, expression: Expression) -> Formula:
        """A formula with the same plugins, around an expression that is known to be sound."""
        formula = Formula.__new__(Formula)
        formula.expression, formula.operators = expression, self.operators
        return formula

    def __str__(self) -> str:
        return self.operators.show(self.expression)

    def __repr__(self) -> str:
        return f"Formula({str(self)!r})"

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Formula) and self.expression == other.expression

    def __hash__(self) -> int:
        return hash(self.expression)

    def english(self) -> str:
        """The formula as a sentence. Steps are numbered from 0.

        One that only looks back is meant for any step, so its words do not name the first.
        """
        return English(self.operators).condition(self.expression, not self._looks_only_back())

    def holds(self, X: Any, cache_mb: float = CACHE_MB) -> list[bool]:
        """Whether the formula holds, for each series in `X` or, given `Steps`, at each step.

        Up to `cache_mb` megabytes of partial results are kept. A SeriesSet holds on to them, for
        the next formula.
        """
        if isinstance(X, (list, tuple)) and not X:
            return []
        series = self._series(X)
        evaluator = self._evaluator(series, check_float("cache_mb", cache_mb, 0))
        self._refuse_steps_outside(evaluator)
        self._point_out_traps(evaluator, not isinstance(series, Steps))
        return list(map(bool, to_flags(holding(evaluator, self.expression), len(series))))

    def robustness(self, X: Any) -> list[float]:
        """For each series in `X`, the margin by which the formula holds or, if negative, fails.

        The margin of `x > 3` is x - 3. `not` negates a margin, `and` and `G` take the least, and
        `or` and `F` the greatest (Fainekos and Pappas, "Robustness of temporal logic
        specifications for continuous-time signals", 2009). At 0, only `holds` tells the truth.

        >>> mt.Formula("G(x < 10)").robustness([{"x": [7, 8]}, {"x": [9, 13]}])
        [2.0, -3.0]
        """
        if isinstance(X, (list, tuple)) and not X:
            return []
        self._refuse_missing_changes()
        evaluator = self._evaluator(self._series(X))
        self._refuse_steps_outside(evaluator)
        margins = evaluator.margins(self.expression)
        return [margins[start] + 0.0 for start in evaluator.judged_at]

    def members(self, series: SeriesSet) -> int:
        """The series for which the formula holds, as a bit set."""
        return holding(self._evaluator(series), self.expression)

    def evidence(self, series: Any, step: int = 0) -> Evidence:
        """The steps and values that make the formula true or false at a `step` of one `series`."""
        series = series if isinstance(series, SeriesSet) else as_series([series])
        if len(series) != 1:
            raise InputError(f"evidence is for one series, not {len(series):,}")
        now = None
        if isinstance(series, Steps):
            series = series.trimmed().series
            now = step = series.lengths[0] - 1
        step = check_int("step", step, 0, series.lengths[0] - 1)
        return Witness(self._evaluator(series), now).evidence(self.expression, step)

    def negated(self) -> Formula:
        """The formula that holds exactly where this one does not."""
        return self.with_expression(negation(self.expression))

    def simplified(self) -> Formula:
        """A formula with the same meaning and, if possible, fewer parts."""
        return self.with_expression(simplify(self.expression))

    def rounded(self, decimals: int) -> Formula:
        """A copy with its thresholds rounded to `decimals` places, which may change its meaning."""

        def round_threshold(part: Expression) -> Expression:
            if head(part) in COMPARE and isinstance(part[2], float):
                return (*part[:2], round(part[2], decimals) + 0.0)
            return part

        return self.with_expression(rewrite(self.expression, round_threshold))

    def channels(self) -> list[str]:
        """The names of the channels that the formula reads, from left to right."""
        return list(dict.fromkeys(p for p in parts(self.expression) if isinstance(p, str)))

    def windows(self) -> list[tuple[str, int, float]]:
        """Each use of a channel, with the first and last step that it can read."""
        reached = self.operators.reach(self.expression)
        return [(part, int(max(a, 0)), b) for part, a, b in reached if isinstance(part, str)]

    def is_timed(self) -> bool:
        """Whether it has a window in units of time, and so needs time stamps."""
        return Duration.name in map(head, parts(self.expression))

    def plugin_operators(self) -> list[str]:
        """The names of the operators that come from plugins."""
        names = dict.fromkeys(map(head, parts(self.expression)))
        return [name for name in names if self.operators[name].function]

    def _looks_only_back(self) -> bool:
        ahead = max(last for _, _, last in self.operators.reach(self.expression))
        windowed = [p for p in parts(self.expression) if self.operators[head(p)].has_subscript]
        windows = [self.operators[part[0]].window(part) for part in windowed]
        return ahead == 0 and any(offset(window[1]) < 0 for window in windows)

    def _series(self, X: Any) -> SeriesSet:
        """A frame with the formula's channels as its columns is one recording."""
        if is_one_recording(X):
            names = Names(list(map(str, X.columns)))
            if any(names.find(c) is not None for c in self.channels()):
                X = [X]
        return as_series(X)

    def _refuse_steps_outside(self, evaluator: Evaluator) -> None:
        within = self.with_expression(evaluator.adapted(self.expression))
        if within != self:
            raise InputError(f"{self} reads more than a step's window; try {within}")

    def _refuse_missing_changes(self) -> None:
        for part, first, last in self.operators.reach(self.expression):
            from_step = part[1][1] if head(part) == "G" and first == last == 0 else None
            if isinstance(from_step, int) and 0 <= from_step < (lag := _lag(part[2])):
                raise InputError(
                    f"{self.operators.show(part)} cannot hold, since the change is missing before "
                    f"step {lag}; start the window there, as in G[{lag},inf]"
                )

    def _point_out_traps(self, evaluator: Evaluator, first_step_only: bool) -> None:
        """A misspelt category, or a missing value, silently makes a comparison false."""
        self._refuse_missing_changes()
        if first_step_only and self._looks_only_back():
            emit("note", "this is judged at step 0, which has no past; G(...) checks every step")
        for part in dict.fromkeys(parts(self.expression)):
            if head(part) in COMPARE and isinstance(part[1], str) and head(part[2]) == "text":
                _check_category(evaluator.column(part[1]).field, part[2][1])
            elif self.operators[head(part)].needs_every_step and wanted("note"):
                channels = self.with_expression(part).channels()
                if partial := [name for name in channels if None in evaluator.column(name).cells()]:
                    emit(
                        "note",
                        f"a comparison is false at the missing values in {listed(partial)}, so "
                        f"they can break {part[0]}; `not F(x >= 5)` overlooks them, where "
                        "`G(x < 5)` does not",
                    )

    def _evaluator(self, series: SeriesSet, cache_mb: float = CACHE_MB) -> Evaluator:
        """The one that the series keep, so that formulas share what they have in common."""
        plugged = [operator.function for operator in self.operators.values() if operator.function]
        key = Evaluator, cache_mb, *plugged
        if key not in series.cache:
            series.cache[key] = evaluator_for(series, self.operators, cache_mb)
        evaluator: Evaluator = series.cache[key]
        return evaluator


def _lag(part: Expression) -> int:
    """For how many steps at the start a change keeps a signal missing, or a condition false."""
    operator = OPERATORS.get(head(part))
    if isinstance(operator, Change):
        return operator.lag(part) + _lag(part[1])
    spreads = isinstance(operator, (Arithmetic, Comparison, And))
    return max(map(_lag, part[1:])) if spreads else 0


def _check_category(field: Field, text: str) -> None:
    known = list(map(str, field.categories))
    if field.kind == "categorical" and text not in known:
        message = f"{short_repr(field.name)} is never {short_repr(text)}, only {listed(known)}"
        if text.casefold() in map(str.casefold, known):
            raise InputError(f"{message}; letter case matters")
        emit("note", message)
