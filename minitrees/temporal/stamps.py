"""The time stamps of series: as seconds, if they come from Python, and how far apart they are."""

from __future__ import annotations

import math
from array import array
from collections.abc import Iterable
from operator import sub
from typing import Any

from ..core.errors import InputError
from ..core.text import short_repr
from ..data.schema import Schema, option
from ..data.series import RawSeries, Recording, SeriesSet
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
                fault = f"{raw.place(len(times))}: {short_repr(stamp)} {cause}"
                return raw._replace(fault=fault, goes_back=time < latest)
            times.append(latest := time)
    return raw._replace(times=times)


def _plain_stamps(stamps: Any) -> Any:
    """The times of numpy and pandas become seconds all at once, with NaN for a missing one."""
    kind = getattr(getattr(stamps, "dtype", None), "kind", "")
    if kind not in ("m", "M"):
        return stamps
    ticks = getattr(stamps, "values", stamps).astype(f"{kind}8[us]").astype("int64").tolist()
    return [tick / 1e6 if tick > -(2**63) else math.nan for tick in ticks]


def spacing(series: SeriesSet) -> float | None:
    """The usual time from a step to the next, if most of the first steps keep to it."""
    times = (series.times or [])[:1000]
    starts = set(series.starts[:1000])
    gaps = enumerate(map(sub, times[1:], times), 1)
    return steady_gap(gap for at, gap in gaps if at not in starts)


def steady_gap(between_steps: Iterable[float]) -> float | None:
    gaps = sorted(between_steps)
    if len(gaps) < 3 or not 0 < gaps[len(gaps) * 4 // 5] <= 1.1 * gaps[len(gaps) // 5]:
        return None
    return float(f"{gaps[len(gaps) // 2]:.6g}")


def most_rows(steps: Any) -> int:
    """About the most rows in one window of a log, for which exported C must have room."""
    return int(max(at + 1 - steps.first_seen(at) for at in range(0, len(steps.times), 8)))


def check_spacing(series: SeriesSet, schema: Schema) -> None:
    if not series.schema.step and (now := spacing(series)):
        check_rate(now, schema, option("step", now))


def check_rate(now: float, schema: Schema, way_past: str) -> None:
    """Windows and changes count steps, so at another rate a formula would mean something else."""
    then = schema.spacing
    if then and max(now, then) > 1.2 * min(now, then):
        raise InputError(
            f"the steps are {now:g} apart, but in training they were {then:g} apart; resample "
            f"them or, to take each row as a step all the same, read with {way_past}"
        )


def _own_stamps(item: Any) -> Any:
    """Those of a row of a SeriesSet, or a frame's index if that is of times."""
    if isinstance(item, Recording):
        return item.times
    if not hasattr(getattr(item, "index", None), "get_level_values"):
        return None
    index = item.index.get_level_values(-1)
    return index if index.dtype.kind in "mM" else None
