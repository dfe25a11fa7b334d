"""A formula or a model that answers row by row, as a log is written."""

from __future__ import annotations

import math
from collections.abc import Callable
from copy import copy
from operator import sub
from typing import Any

from ..core.errors import InputError
from ..core.text import short_repr
from ..data.one_case import case_reader
from ..data.schema import Schema
from ..models.base import Model
from ..tree.ensemble import TreeEnsemble
from .formula import Formula
from .plan import Lowering, Plan, refuse_plugins, schema_of, streamed
from .stamps import check_rate, steady_gap
from .streaming import Stream, function_of


class Monitor(Stream):
    """Answers for each row of one series as it arrives, as it would for the finished log.

    An update takes the same time whatever the window, and only the window is kept in memory.
    A formula that looks n steps ahead is answered n rows late; that number is `delay`.

    Args:
        formula_or_model: A Formula or its text, which is judged at every step, or a model that
            was fitted with a window. An outer `G` with no end is checked step by step.
        margin: Answer with a formula's truth and its robustness, as a pair.
        proba: Answer with the probability of each of a model's classes.

    >>> monitor = mt.Monitor("G(heat > 90 -> F[0,1](fan))")
    >>> [monitor.update({"heat": heat, "fan": False}) for heat in (70, 95, 80)]
    [None, True, False]
    >>> monitor.delay, monitor.finish()
    (1, [True])
    """

    error = InputError

    def __init__(self, formula_or_model: Any, margin: bool = False, proba: bool = False) -> None:
        is_model = isinstance(formula_or_model, Model)
        if (margin and is_model) or (proba and not hasattr(formula_or_model, "classes_")):
            raise InputError("margin is for formulas, and proba for fitted models of classes")
        if is_model:
            plan, answer = _for_model(formula_or_model._ensemble(), proba)
        else:
            plan, answer = _for_formula(formula_or_model, margin)
        self.schema, self.needs_time = plan.schema, plan.timed
        data = plan.as_data()
        if self.schema.spacing and not plan.timed and not isinstance(self.schema.window, str):
            data["time"] = self.schema.time or "time"
        super().__init__(data, _row_reader(plan.schema), answer)

    @property
    def reads_time(self) -> bool:
        """Whether the next row's time is of use, to the windows or to check the rate."""
        return bool(self._time)

    def _stamp(self, row: Any, time: Any) -> float:
        """Where windows count steps, times are read only until they show the rate of training."""
        if self.needs_time:
            return super()._stamp(row, time)
        try:
            latest = super()._stamp(row, time) / 1e6
        except InputError:
            self._time = None
        else:
            self._latest: list[float] = [*(self._latest[-3:] if self._steps else ()), latest]
            if gap := steady_gap(map(sub, self._latest[1:], self._latest)):
                check_rate(gap, self.schema, "no time (--no-time)")
                self._time = None
        return self._ticks

    def another(self) -> Monitor:
        """A monitor for another series, which starts afresh and shares only the plan."""
        other = copy(self)
        Stream.__init__(other, self._plan, self._read, self._answer)
        return other


def _for_formula(formula: Any, margin: bool) -> tuple[Plan, Callable[[list[Any]], Any]]:
    formula = formula if isinstance(formula, Formula) else Formula(formula)
    refuse_plugins([formula])
    formula._refuse_missing_changes()
    plan, term = streamed(formula.expression, schema_of(formula.expression), margin)
    return plan, function_of(term)


def _for_model(ensemble: TreeEnsemble, proba: bool) -> tuple[Plan, Callable[[list[Any]], Any]]:
    """Every window takes in every row, but only the tests on the row's paths are worked out."""
    if ensemble.schema.window is None:
        raise InputError(
            "this model judges whole series; one fitted with window= (--window) follows a stream"
            if ensemble.schema.series
            else "a model of a table needs no monitor; call its predict_one for each row"
        )
    tests: list[Any] = [test for member in ensemble.members for test in member.tests()]
    refuse_plugins(test.formula for test in tests)
    plan, lowering = Plan(ensemble.schema), Lowering(ensemble.schema.fields)

    def question(test: Any, yes: Any, no: Any) -> Any:
        return function_of(plan.add(lowering.condition(test.formula.expression))), yes, no

    members = ensemble.members
    roots = [member.linked(lambda leaf: (None, leaf, 0), question)[0] for member in members]

    def answer(values: list[Any]) -> Any:
        leaves = []
        for holds, yes, no in roots:
            while holds:
                holds, yes, no = yes if holds(values) else no
            leaves.append(yes)
        scores = ensemble._score(leaves)
        return scores if proba else ensemble.decide(scores)

    return plan, answer


def _row_reader(schema: Schema) -> Callable[[Any], list[Any]]:
    """`case_reader`, with NaN for a missing category too."""
    read = case_reader(schema)
    truths = [(at, f.name) for at, f in enumerate(schema.fields) if f.kind == "boolean" and f.used]

    def read_with_categories(row: Any) -> list[Any]:
        cells = read(row)
        for at, name in truths:
            if cells[at] not in (True, False, None):
                raise InputError(f"column {name!r}: {short_repr(cells[at])} is not true or false")
        return [math.nan if cell is None else cell for cell in cells]

    return read if all(f.kind == "numeric" for f in schema.fields) else read_with_categories
