"""Formulas in the few terms that monitors and exported C know how to run.

`Lowering` says every operator with arithmetic, connectives and one kind of `Window`. `Plan` then
makes all windows look back: one that looks b steps ahead gives its answer b steps late, and
whatever is combined with it is held back as long (Maler, Nickovic and Pnueli, "On synthesizing
controllers from bounded-response properties", 2007).
"""

from __future__ import annotations

import math
from collections.abc import Iterable, Sequence
from functools import cache
from typing import Any, NamedTuple

from ..core.errors import InputError
from ..data.columns import Field
from ..data.schema import Schema
from ..grammar.expressions import Expression, head, parts
from .language import COMPARE, OPERATORS, ORDERINGS, show
from .operators.windows import WHOLE, in_time, offset
from .stepwise import microseconds

_LONGEST_WAIT = 1_000_000
Term = Any  # a constant, ("at", position among the values), (operation, *terms) or a Window


class Window(NamedTuple):
    """A summary of those values of a term, from `first` to `last` on, that are not missing."""

    summary: str
    first: float
    last: float
    timed: bool  # whether the ends are microseconds, and not steps
    operand: Term
    empty: Any = math.nan  # the answer if there are none


class Lowering:
    """Turns formulas about these fields into terms."""

    def __init__(self, fields: Sequence[Field]) -> None:
        self.fields = fields
        self.positions = {field.name: at for at, field in enumerate(fields)}

    def condition(self, part: Expression, margin: bool = False) -> Term:
        """A term for its truth or its margin. The two have the same shape."""
        name = head(part)
        no, yes = (-math.inf, math.inf) if margin else (False, True)
        if not name:
            truth = ("!=", self.signal(part), 0) if isinstance(part, str) else bool(part)
            return ("if", truth, yes, no) if margin else truth
        if name in COMPARE:
            sides = self._sides(*part)
            if margin and isinstance(part[2], bool):
                return "if", (name, *sides), yes, no
            return ("margin", *sides, (name, *sides)) if margin else (name, *sides)
        operator = built_in(part)
        if (same := operator.definition(part)) is not None:
            return self.condition(same, margin)
        inner = [self.condition(operand, margin) for _, operand in operator.operands(part)]
        negation = (lambda term: ("-", 0.0, term)) if margin else (lambda term: ("not", term))
        some, both = ("max", "min") if margin else ("any", "and")
        if name == "F":
            return Window(some, *_ends(part[1]), inner[0], no)
        if name in ("U", "since"):  # The hold must also bridge the gap from now to the window.
            first, last, timed = _ends(operator.window(part))
            summary, gap = ("until", (0, first - 1)) if name == "U" else ("since", (last + 1, 0))
            reached = Window(summary, first, last, timed, ("pair", *inner), no)
            broken = Window(some, gap[0], gap[1], timed, negation(inner[0]), no)
            return (both, negation(broken), reached) if gap[0] <= gap[1] else reached
        if name == "not":
            return negation(inner[0])
        if margin and name == "->":
            return "max", negation(inner[0]), inner[1]
        if name not in ("and", "or", "->"):
            raise InputError(f"the operator {name!r} has no definition for a monitor or for C")
        return ({"and": "min", "or": "max"}[name] if margin else name, *inner)

    def signal(self, part: Expression) -> Term:
        name = head(part)
        field = self.fields[self.positions[part]] if isinstance(part, str) else None
        if name == "text" or (field and field.kind == "categorical"):
            raise InputError(f"{show(part)} is a category, so it cannot be used as a number")
        if not name:
            return ("at", self.positions[part]) if isinstance(part, str) else float(part)
        operator = built_in(part)
        if operator.pointwise:
            return (name, *map(self.signal, part[1:]))
        if not operator.has_subscript:  # a change
            now, lag = self.signal(part[1]), operator.lag(part)
            return "-", now, Window("latest", -lag, -lag, False, now)
        ends = _ends(part[1])
        if name in ("count", "share"):
            hits = Window("sum", *ends, self.condition(part[2]), 0)
            return hits if name == "count" else ("/", hits, Window("sum", *ends, 1, 0))
        pair = {"range": ("max", "min"), "rise": ("latest", "earliest")}.get(name)
        windows = [Window(summary, *ends, self.signal(part[2])) for summary in pair or [name]]
        return ("-", *windows) if pair else windows[0]

    def _sides(self, name: str, left: Expression, right: Expression) -> tuple[Term, Term]:
        """Only a channel can hold categories, and only == and != compare them."""
        if name in ORDERINGS or not isinstance(left, str):
            return self.signal(left), self.signal(right)
        own = self.positions[left]
        if head(right) == "text":
            named = (c for c in self.fields[own].categories if str(c) == right[1])
            return ("at", own), next(named, right[1])
        is_channel = right in self.positions
        return ("at", own), ("at", self.positions[right]) if is_channel else self.signal(right)


class Plan:
    """The `windows` that a stream must keep, in order, for the terms given to `add`."""

    def __init__(self, schema: Schema) -> None:
        if schema.step:
            raise InputError(
                "a stream's rows are not put on a grid; fit the model without step= (--step), "
                "and give its window in units of time"
            )
        self.schema, self.delay, self.timed = schema, 0, False
        self.step, self.length, self.time = (("at", len(schema.fields) + at) for at in range(3))
        self.windows: dict[tuple[Any, ...], Term] = {}
        self._late = cache(self._looking_back)

    def add(self, term: Term) -> Term:
        """A term without windows, which gives the same value `delay` steps later."""
        term, delay = self._late(term)
        self.delay = max(self.delay, delay)
        return term

    def as_data(self) -> dict[str, Any]:
        """What `streaming.Stream` takes."""
        names = [field.name for field in self.schema.fields]
        return {
            "cells": len(self.schema.fields),
            "attributes": [at for at, name in enumerate(names) if name in self.schema.attributes],
            "time": (self.schema.time or "time") if self.timed else None,
            "delay": self.delay,
            "windows": list(self.windows),
        }

    def _looking_back(self, term: Term) -> tuple[Term, int]:
        if not isinstance(term, tuple) or term[0] == "at":
            return term, 0
        if not isinstance(term, Window):
            operands = list(map(self._late, term[1:]))
            delay = max(own for _, own in operands)
            return (term[0], *(self._held(part, delay - own) for part, own in operands)), delay
        summary, first, last, timed, operand, empty = term
        if last > (0 if timed else _LONGEST_WAIT):
            raise InputError(
                "a stream cannot wait for a window that looks ahead without end, or by a time; "
                f"end it within {_LONGEST_WAIT:,} steps, as in F[0,60], or look back: F[-1h,0]"
            )
        (operand, delay), ahead = self._late(operand), int(max(last, 0))
        if delay or ahead:  # Steps before the first row, or after the last, must not count.
            step = "-", self.step, delay
            exists = "and", (">=", step, 0), ("<", step, self.length)
            operand = "if", exists, operand, False if summary == "any" else math.nan
        clock = self._held(self.time, delay, -math.inf) if timed else self.step
        self.timed |= timed
        kept = self._keep(summary, first - ahead, last - ahead, empty, clock, operand)
        return kept, delay + ahead

    def _held(self, term: Term, steps: int, at_first: float = math.nan) -> Term:
        if not steps or not isinstance(term, tuple):
            return term
        return self._keep("latest", -steps, -steps, at_first, self.step, term)

    def _keep(self, *window: Any) -> Term:
        return self.windows.setdefault(window, ("at", self.time[1] + 1 + len(self.windows)))


def streamed(formula: Expression, schema: Schema, margin: bool = False) -> tuple[Plan, Term]:
    """A plan for one formula, and the term for its answer at each step."""
    plan, lowering, checked = Plan(schema), Lowering(schema.fields), at_each_step(formula)
    term = lowering.condition(checked)
    if margin:
        term = "pair", term, ("+", lowering.condition(checked, margin), 0.0)  # so never -0.0
    return plan, plan.add(term)


def at_each_step(formula: Expression) -> Expression:
    """What a stream checks at each step: the formula, less an outer `G` that has no end."""
    if head(formula) == "not" and head(formula[1]) == "F" and formula[1][1][2] == math.inf:
        return at_each_step(("G", formula[1][1], ("not", formula[1][2])))
    if head(formula) == "and":
        sides = tuple(map(at_each_step, formula[1:]))
        return formula if sides[0] == formula[1] or sides[1] == formula[2] else ("and", *sides)
    if head(formula) != "G" or formula[1][2] != math.inf or offset(formula[1][1]) < 0:
        return formula
    _, window, inner = formula
    if window == WHOLE:
        return at_each_step(inner)
    start = ("seconds", -window[1][1]) if in_time(window) else -window[1]
    return "->", ("F", ("window", -math.inf, start), True), inner


def schema_of(formula: Expression) -> Schema:
    """The channels that a formula reads. Its comparisons show which hold categories."""
    uses = [part for part in parts(formula) if isinstance(part, str)]
    tests = [part[1:] for part in parts(formula) if head(part) in ("==", "!=")]
    pairs = [sides for sides in tests if all(isinstance(side, str) for side in sides)]
    fields = []
    for name in dict.fromkeys(uses):
        texts = [right[1] for left, right in tests if left == name and head(right) == "text"]
        if uses.count(name) == sum(pair.count(name) for pair in pairs):
            texts = [0]  # It is only matched with other channels, so any cell will do.
        kind = "categorical" if texts else "numeric"
        fields.append(Field(name, kind, tuple(dict.fromkeys(texts)), exact=True))
    return Schema(tuple(fields), series=True)


def built_in(part: Expression) -> Any:
    """The record of a part's operator, which must be one of our own."""
    operator = OPERATORS.get(part[0])
    if not operator or not (hasattr(operator, "meaning") or operator.definition(part) is not None):
        raise InputError(f"the plugin operator {part[0]!r} cannot be exported or monitored")
    return operator


def _ends(window: Expression) -> tuple[float, float, bool]:
    first, last = (microseconds(end[1]) if head(end) else end for end in window[1:])
    return first, last, in_time(window)


def refuse_plugins(formulas: Iterable[Any]) -> None:
    """A plugin's operator may have a built-in one's name, so its name alone cannot tell."""
    for formula in formulas:
        for name in formula.plugin_operators():
            raise InputError(f"the plugin operator {name!r} cannot be exported or monitored")
