"""The time stamps of series that come from Python, as seconds."""

from __future__ import annotations

import math
from array import array
from typing import Any

from ..core.text import short_repr
from ..data.series import RawSeries, Recording
from .stepwise import seconds


def with_times(raw: RawSeries, stamps: list[Any] | None, items: list[Any]) -> RawSeries:
    """Take them from each series' `stamps` or, with none, from what all the `items` carry."""
    times = array("d")
    for own in stamps or map(_own_stamps, items):
        if own is None:
            return raw
        latest = -math.inf
        for stamp in _plain_stamps(own):
            try:
                time = seconds(stamp)
            except (TypeError, ValueError, OverflowError):
                time = math.nan
            if not (math.isfinite(time) and time >= latest):
                cause = "is before the last; sort the steps" if time < latest else "is not a time"
                return raw._replace(fault=f"{raw.place(len(times))}: {short_repr(stamp)} {cause}")
            times.append(latest := time)
    return raw._replace(times=times)


def _plain_stamps(stamps: Any) -> Any:
    """The times of numpy and pandas become seconds all at once, with NaN for a missing one."""
    kind = getattr(getattr(stamps, "dtype", None), "kind", "")
    if kind not in ("m", "M"):
        return stamps
    ticks = getattr(stamps, "values", stamps).astype(f"{kind}8[us]").astype("int64").tolist()
    return [tick / 1e6 if tick > -(2**63) else math.nan for tick in ticks]


def _own_stamps(item: Any) -> Any:
    """Those of a row of a SeriesSet, or a frame's index if that is of times."""
    if isinstance(item, Recording):
        return item.times
    if not hasattr(getattr(item, "index", None), "get_level_values"):
        return None
    index = item.index.get_level_values(-1)
    return index if index.dtype.kind in "mM" else None
