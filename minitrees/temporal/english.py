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
_OPPOSITES = {"<": ">=", "<=": ">", ">": "<=", ">=": "<", "==": "!=", "!=": "=="}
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
            return f"{said} at the first step" if start and self._reads_one_step(part) else said
        if negated:
            return f"it is not so that {self._grouped(part, start)}"
        if name in ("and", "or"):
            sides = [self._grouped(side, start, beside=name) for side in part[1:]]
            later = name == "and" and not start and head(part[2]) == "F" and part[2][1][1]
            return (" and then " if later else f" {name} ").join(sides)
        if name == "->":
            return f"if {self._grouped(part[1], start)}, then {self._grouped(part[2], start)}"
        if name == "U":
            hold, goal = (self._grouped(side, False) for side in part[2:])
            when = "at some step" + _range(part[1], start)
            return f"{hold} {'from the start' if start else 'from then'} until, {when}, {goal}"
        if name == "stays":
            first = "the first " if start else ""
            return f"{self._lasting(part[1])} for {first}{counted(part[2], 'step')} in a row"
        if not name:
            return "(always true)" if part else "(never true)"
        return self._plugin(part) + (
            " at the first step" if start and self._reads_one_step(part) else ""
        )

    def signal(self, part: Expression, start: bool = True) -> str:
        name = head(part)
        if name == "change":
            return f"the change in {self._term(part[1], False)}"
        if name == "change_over":
            return f"the {part[2]}-step change in {self._term(part[1], False)}"
        if name == "abs":
            return f"the absolute value of {self._term(part[1], start)}"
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
        steps, (_, first, last) = _range(window, start), window
        if name == "G" and not start and last < math.inf:
            steps += " (or to the end)"
        if _is_atom(inner) and not _is_tally_bound(inner):
            if name == "G" or negated:
                adverb = "never" if name == "F" else "not always" if negated else "always"
                return self._atom(inner, False, adverb) + steps
            if not start and first == last > 0:
                return f"{counted(first, 'step')} later {self._atom(inner, False, '')}"
            if not start and first <= 1 <= last < math.inf:
                steps = f" {'' if first else 'then or '}within the next {counted(last, 'step')}"
                return self._atom(inner, False, "") + steps
            return f"{self._atom(inner, False, '')} at some step{steps}"
        if name == "F":
            said = self.condition(inner, False)
            return (
                f"there is no step{steps} at which {said}"
                if negated
                else f"at some step{steps}, {said}"
            )
        denial = "it is not so that " if negated else ""
        if head(inner) == "->":
            cause, effect = (self._grouped(side, False) for side in inner[1:])
            when = "" if window == WHOLE and start else f"{steps.strip()}, "
            return f"{denial}{when}whenever {cause}, {effect}"
        return f"{denial}at every step{steps}, {self.condition(inner, False)}"

    def _tallied(self, part: Expression, start: bool, negated: bool) -> str:
        relation, (tally, window, inner), bound = part
        if negated and (tally == "count" or not window[1]):  # then the tally is never missing
            relation, negated = _OPPOSITES[relation], False
        amount = f"{100 * bound:.10g}% of the steps"
        if tally == "count":
            amount = f"{show(bound)} step{'s' * (bound != 1)} in all"
        how = {"<": "less than", ">": "more than", "==": "exactly"}.get(relation)
        said = f"{self._lasting(inner)} for {how or _RELATIONS[relation]} {amount}"
        return f"{'it is not so that ' if negated else ''}{said}{_range(window, start)}"

    def _lasting(self, part: Expression) -> str:
        """A condition before "for so many steps", which a "not" in it must not seem to cover."""
        said = self.condition(part, False)
        plain = (_is_atom(part) and not _is_tally_bound(part)) or head(part) not in OPERATORS
        return said if plain else f"({said})"

    def _reads_one_step(self, part: Expression) -> bool:
        name = head(part)
        if name in (*COMPARE, "-", "abs"):
            return any(map(self._reads_one_step, part[1:]))
        if name in ("", "text", *SUMMARIES, *TALLIES):
            return isinstance(part, str)
        return self.operators[name].result in ("signal", "condition")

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
