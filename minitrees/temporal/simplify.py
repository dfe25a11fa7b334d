"""Shorter ways to say exactly the same, on any series.

`not (x < 1)` never becomes `x >= 1`, since the two differ where x is missing. An operator
that no law here mentions is left as it is.
"""

from __future__ import annotations

import math

from ..grammar.expressions import Expression, head, rewrite
from .language import ORDERINGS
from .operators.windows import WHOLE

_DUAL = {"G": "F", "F": "G", "and": "or", "or": "and"}


def simplify(formula: Expression) -> Expression:
    return rewrite(formula, simpler)


def negation(formula: Expression) -> Expression:
    if isinstance(formula, bool):
        return not formula
    return formula[1] if head(formula) == "not" else ("not", formula)


def simpler(part: Expression) -> Expression:
    """One part, whose arguments are already simple."""
    name = head(part)
    if name == "not":
        return negation(part[1])
    if name in ("and", "or"):
        return _junction(*part)
    if name == "->":
        either = _junction("or", negation(part[1]), part[2])
        return either if head(either) != "or" or head(part[1]) == "not" else part
    if name in ("G", "F"):
        return _temporal(*part)
    if name == "stays" and part[2] == 1:
        return part[1]
    if name in ("<", ">") and part[1] == part[2]:
        return False
    if name in (">", "<") and head(part[1]) == "count" and _is_finite(part[2]):
        whole = math.floor(part[2]) + 1 if name == ">" else math.ceil(part[2]) - 1
        return (name + "=", part[1], whole) if abs(whole) < 1e15 else part
    return part


def _temporal(name: str, window: Expression, inner: Expression) -> Expression:
    if window[1:] == (0, 0) or (isinstance(inner, bool) and 0 in window[1:]):
        return inner
    if head(inner) == name and window == inner[1] == WHOLE:
        return inner
    if head(inner) == "not":
        return negation(_temporal(_DUAL[name], window, inner[1]))
    return name, window, inner


def _junction(name: str, left: Expression, right: Expression) -> Expression:
    decisive = name == "or"
    for one, other in (left, right), (right, left):
        if isinstance(one, bool):
            return one if one == decisive else other
        if one == negation(other):
            return decisive
        if implies(one, other):
            return other if decisive else one
    return name, left, right


def implies(one: Expression, other: Expression) -> bool:
    """Whether `other` must hold where `one` does, as far as is easily seen."""
    if one == other:
        return True
    if head(one) == head(other) == "not":
        return implies(other[1], one[1])
    if head(one) == head(other) in ("G", "F") and one[1] == other[1]:
        return implies(one[2], other[2])
    if head(other) == "F" and other[2] == one and 0 in other[1][1:]:
        return True
    if (head(one) == "and" and other in one[1:]) or (head(other) == "or" and one in other[1:]):
        return True
    if not (head(one) in ORDERINGS and head(other) in ORDERINGS and one[1] == other[1]):
        return False
    if one[0][0] != other[0][0] or not (_is_finite(one[2]) and _is_finite(other[2])):
        return False
    if one[2] == other[2]:
        return bool(other[0].endswith("="))
    return bool((one[2] < other[2]) == (one[0][0] == "<"))


def _is_finite(part: Expression) -> bool:
    return isinstance(part, (int, float)) and math.isfinite(part)
