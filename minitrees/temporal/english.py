"""Formulas as English sentences that are true to their meaning, gaps included.

`start` says that a part is read at the series' first step, where a window's ends are step
numbers. Inside another operator they count from "then".
"""

from __future__ import annotations

import math
from collections.abc import Mapping

from ..core.text import counted, printable
from ..grammar.expressions import WHOLE, Expression, head, show
from ..grammar.plugins import Operator
from .language import COMPARE, OPERATORS, SUMMARIES, TALLIES

_RELATIONS = {
    "<": "below",
    "<=": "at most",
    ">": "above",
    ">=": "at least",
    "==": "",
    "!=": "other than",
}
_SUMMARY_NAMES = {"mean": "mean", "sd": "standard deviation", "range": "range", "rise": "net rise"}


class English:
    def __init__(self, operators: Mapping[str, Operator]) -> None:
        self.operators = operators

    def condition(self, part: Expression, start: bool = True, negated: bool = False) -> str:
        name = head(part)
        if name == "not":
            return self.condition(part[1], start, not negated)
        if name in ("G", "F"):
            return self._quantified(name, part[1], part[2], start, negated)
        if _is_tally_bound(part):
            return self._tallied(part, start, negated)
        if _is_atom(part):
            said = self._atom(part, start, "not" if negated else "")
            return f"{said} at the first step" if start and _reads_one_step(part) else said
        if negated:
            return f"it is not so that {self._grouped(part, start)}"
        if name in ("and", "or"):
            sides = [self._grouped(side, start, beside=name) for side in part[1:]]
            return f" {name} ".join(sides)
        if name == "->":
            return f"if {self._grouped(part[1], start)}, then {self._grouped(part[2], start)}"
        if name == "U":
            hold, goal = (self._grouped(side, False) for side in part[2:])
            when = "at some step" + _range(part[1], start)
            return f"{hold} {'from the start' if start else 'from then'} until, {when}, {goal}"
        if name == "stays":
            first = "the first " if start else ""
            return f"{self._grouped(part[1], False)} for {first}{counted(part[2], 'step')} in a row"
        if not name:
            return "anything goes" if part else "the impossible happens"
        return self._plugin(part) + (" at the first step" if start else "")

    def signal(self, part: Expression, start: bool = True) -> str:
        name = head(part)
        if name == "change":
            return f"the change in {self._term(part[1], False)}"
        if name == "change_over":
            return f"the {part[2]}-step change in {self._term(part[1], False)}"
        if name == "abs":
            return f"the size of {self._term(part[1], start)}"
        if name == "-":
            return f"{self._term(part[1], start)} minus {self._term(part[2], start)}"
        if name in SUMMARIES:
            over = _range(part[1], start)
            return f"the {_SUMMARY_NAMES[name]} of {self._term(part[2], False)}{over}"
        if name in TALLIES:
            steps = f"the {'number' if name == 'count' else 'share'} of steps"
            return f"{steps}{_range(part[1], start)} at which ({self.condition(part[2], False)})"
        if name not in ("", "text"):
            return self._plugin(part)
        return printable(part) if isinstance(part, str) else show(part)

    def _atom(self, part: Expression, start: bool, adverb: str) -> str:
        if isinstance(part, str):
            return " ".join(filter(None, [printable(part), "is", adverb, "true"]))
        left, right = (self.signal(side, start) for side in part[1:])
        return " ".join(filter(None, [left, "is", adverb, _RELATIONS[part[0]], right]))

    def _quantified(
        self, name: str, window: Expression, inner: Expression, start: bool, negated: bool
    ) -> str:
        steps = _range(window, start)
        if _is_atom(inner) and not _is_tally_bound(inner):
            if name == "F" and not negated:
                return f"{self._atom(inner, False, '')} at some step{steps}"
            adverb = "never" if name == "F" else "not always" if negated else "always"
            return self._atom(inner, False, adverb) + steps
        if name == "G" and head(inner) == "->":
            cause, effect = (self._grouped(side, False) for side in inner[1:])
            return f"{'it is not so that, ' if negated else ''}whenever {cause}{steps}, {effect}"
        if name == "G":
            lead = "it is not so that at every step" if negated else "at every step"
        else:
            lead = "at no step" if negated else "at some step"
        return f"{lead}{steps}, {self.condition(inner, False)}"

    def _tallied(self, part: Expression, start: bool, negated: bool) -> str:
        relation, (tally, window, inner), bound = part
        amount = counted(bound, "step") if tally == "count" else f"{100 * bound:.10g}% of the steps"
        how = {"<": "less than", ">": "more than", "==": "exactly"}.get(relation)
        said = f"{self._grouped(inner, False)} for {how or _RELATIONS[relation]} {amount}"
        return f"{'it is not so that ' if negated else ''}{said}{_range(window, start)}"

    def _grouped(self, part: Expression, start: bool, beside: str = "") -> str:
        """A part of a longer sentence, in brackets if its end would be unclear."""
        said = self.condition(part, start)
        inner = part[1] if head(part) == "not" else part
        if head(inner) in ("G", "F"):
            plain = _is_atom(inner[2]) and not _is_tally_bound(inner[2])
        else:
            plain = (
                _is_atom(inner) or head(part) in (beside, "stays") or head(part) not in OPERATORS
            )
        return said if plain and not said.startswith("it is not so") else f"({said})"

    def _term(self, part: Expression, start: bool) -> str:
        said = self.signal(part, start)
        return f"({said})" if head(part) in ("-", *SUMMARIES, *TALLIES) else said

    def _plugin(self, call: Expression) -> str:
        kinds, _, phrase, _ = self.operators[call[0]]
        said = [
            self._grouped(argument, False) if kind == "condition" else self._term(argument, False)
            for kind, argument in zip(kinds, call[1:])
        ]
        return printable(phrase.format(*said))


def _range(window: Expression, start: bool) -> str:
    """The words for a window, with a leading space; none for the whole series."""
    _, first, last = window
    if window == WHOLE:
        return "" if start else " from then on"
    if start:
        return f" from step {first} " + ("on" if last == math.inf else f"to {last}")
    if last == math.inf:
        return f" from {counted(first, 'step')} later on"
    return f" from {first or 'then'} to {counted(last, 'step')} later"


def _is_atom(part: Expression) -> bool:
    return isinstance(part, str) or head(part) in COMPARE


def _is_tally_bound(part: Expression) -> bool:
    return head(part) in COMPARE and head(part[1]) in TALLIES and isinstance(part[2], (int, float))


def _reads_one_step(part: Expression) -> bool:
    if head(part) in (*COMPARE, "-", "abs"):
        return any(map(_reads_one_step, part[1:]))
    return isinstance(part, str) or head(part) not in ("", "text", *SUMMARIES, *TALLIES)
