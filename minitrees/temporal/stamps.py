"""The time stamps of series that come from Python, as seconds."""

from __future__ import annotations

import math
from array import array
from collections.abc import Sequence
from typing import Any

from ..core.errors import InputError
from ..core.text import short_repr
from ..data.series import RawSeries, Recording
from .stepwise import seconds


def times_of(raw: RawSeries, stamps: list[Any] | None, items: list[Any]) -> Sequence[float] | None:
    """From each series' `stamps` or, with none, from the times that all the `items` carry."""
    stamps = stamps or list(map(_own_stamps, items))
    if any(own is None for own in stamps):
        return None
    times = array("d")
    for own in stamps:
        if getattr(getattr(own, "dtype", None), "kind", "") in ("m", "M") and hasattr(own, "flat"):
            own = own.astype(f"{own.dtype.kind}8[us]").tolist()  # numpy's own times, as Python's
        latest = -math.inf
        for stamp in own:
            try:
                time = seconds(stamp)
            except (TypeError, ValueError, OverflowError):
                time = math.nan
            if not (math.isfinite(time) and time >= latest):
                cause = "is before the last; sort the steps" if time < latest else "is not a time"
                raise InputError(f"{raw.place(len(times))}: {short_repr(stamp)} {cause}")
            times.append(latest := time)
    return times


def _own_stamps(item: Any) -> Any:
    """Those of a row of a SeriesSet, or a frame's index if that is of rising times."""
    if isinstance(item, Recording):
        return item.times
    if not hasattr(getattr(item, "index", None), "get_level_values"):
        return None
    index = item.index.get_level_values(-1)
    return index if index.dtype.kind in "mM" and index.is_monotonic_increasing else None
