"""The cost of a fit, which is cubic in the rows, and the limit that follows from it."""

from __future__ import annotations

from ..core.checks import check_int
from ..core.errors import InputError

MAX_ROWS = 1000
MAX_SAMPLED_ROWS = 500


def seconds(rows: int, features: int, factorisations: float) -> float:
    """A rough time on CPython. A gradient costs as much as three factorisations."""
    return factorisations * rows**2 * (1.1e-9 * rows + 2e-7 + 6e-9 * features)


def duration(seconds: float) -> str:
    for unit, length in [("years", 31_557_600), ("days", 86_400), ("hours", 3600), ("minutes", 60)]:
        if seconds >= 2 * length:
            return f"about {seconds / length:,.0f} {unit}"
    return f"about {max(seconds, 2):.0f} seconds"


def check_rows(rows: int, max_rows: int, cost: str, other_ways: str = "use fewer rows") -> None:
    if rows > check_int("max_rows", max_rows, 1):
        raise InputError(
            f"{rows:,} rows are more than the {max_rows:,} that a Gaussian process takes, as its "
            f"time grows with their cube: {cost}. To go ahead anyway, set max_rows={rows}; "
            f"or {other_ways}"
        )
