"""The .ts format of the UEA and UCR archives: tags, then one series on each line."""

from __future__ import annotations

import math
import re
from array import array
from collections.abc import Iterator, Sequence
from itertools import chain, repeat
from typing import Any

from ..core.errors import InputError
from ..core.text import counted, listed, short_repr
from ..data.cells import finite_column, labels_of
from ..data.columns import packed
from ..data.schema import Schema, default_names, option
from ..data.series import SeriesSet
from ..data.table import Table
from .inference import MissingWords
from .longform import spaced
from .roles import as_target, suspect_code
from .source import Options, Source, numbered_as_in_training
from .times import parse_times

MAX_PADDING = 100  # values filled in for channels that do not line up, per value in the file
_FLAGS = ("@timestamps", "@equallength", "@univariate", "@targetlabel", "@classlabel")
_CHANNEL_END = re.compile(r":(?![^():]*(?::[^():]*){0,3}\))")  # not a colon in a time stamp
_STAMPED = re.compile(r"\(([^(),]*(?:,[^(),]*)?),([^(),]*)\)")


def _read_tags(source: Source, lines: Iterator[tuple[int, str]]) -> dict[str, list[str]]:
    """The words after each tag up to @data, all in lower case."""
    tags: dict[str, list[str]] = {}
    for line, text in lines:
        name, *words = text.lower().split()
        if name == "@data":
            return tags
        if name in _FLAGS and words[:1] not in (["true"], ["false"]):
            raise source.error(line, f"{text.split()[0]} must be followed by true or false")
        if name.startswith("@"):
            tags[name] = words
        elif tags:  # before the first tag, it is a title
            raise source.error(line, f"expected a tag or @data, not {short_repr(text)}")
    raise InputError(f"{source.name} is not a .ts file: it is empty or has no @data line")


def _count(words: Sequence[str]) -> int | None:
    return int(words[0]) if words and re.fullmatch("[0-9]{1,9}", words[0]) else None


def read_ts(source: Source, options: Options) -> tuple[SeriesSet, list[Any] | None]:
    series, labels = _parse(source, options)
    steps = Table(series.steps, options.categorical).drop(options.drop)
    if options.schema and numbered_as_in_training(options.schema, steps.names):
        steps = steps.with_columns(steps.columns, named=True)
    for remark in filter(None, map(suspect_code, steps.columns)):
        steps.note(remark)
    series = SeriesSet.of(steps, series.starts, times=series.times)
    return series, None if options.target is False else labels


def _parse(source: Source, options: Options) -> tuple[SeriesSet, list[Any] | None]:
    lines = source.content()
    tags, missing = _read_tags(source, lines), MissingWords(options.missing)
    flags = (tags[name][0] == "true" if name in tags else None for name in _FLAGS)
    stamped, equal, univariate, numeric_target, has_classes = flags
    labelled, classes = numeric_target or has_classes, set(tags.get("@classlabel", ())[1:])
    width = 1 if univariate else _count(tags.get("@dimensions", ()))
    length = _count(tags.get("@serieslength", ())) if equal and not stamped else None
    channels: list[array[float]] = []
    starts, series_lines, step_lines, labels = [0], [], array("i"), list[Any]()
    stamps: list[str] = []
    for line, text in lines:
        try:
            parts = _CHANNEL_END.split(text) if stamped else text.split(":")
            if labelled:
                label = _label(parts, classes)
                labels += _numbers([label], missing, plain=False) if numeric_target else [label]
            width = width or len(parts)
            if len(parts) != width:
                raise InputError(f"this series has {counted(len(parts), 'channel')}, not {width}")
            cells = _aligned(parts, stamps) if stamped else [part.split(",") for part in parts]
            cells = _evened(cells, length, may_differ=equal is False)
            channels = channels or [array("d") for _ in cells]
            for channel, its_cells in zip(channels, cells):
                channel += _numbers(its_cells, missing, plain="_" not in text)
        except InputError as error:
            raise source.error(line, str(error)) from None
        step_lines += array("i", [line]) * (len(channels[0]) - starts[-1])
        starts.append(len(channels[0]))
        series_lines.append(line)
    if not channels:
        raise InputError(f"{source.name} has no series after @data")

    place = source.place(step_lines)
    columns = map(finite_column, default_names(len(channels)), channels, repeat(place))
    how_read = Schema((), named=False, missing=options.missing, date_order=options.date_order)
    steps = Table.of(columns, how_read)
    steps.source, steps.lines = source.name, step_lines
    series = SeriesSet.of(steps, starts)
    if stamped:
        times = parse_times(stamps, options.date_order, place)
        series = _in_time_order(series, times, options)
    if numeric_target:
        place = source.place(series_lines)
        table = Table.of([finite_column("target", packed("d", labels), place)])
        is_sure = options.numeric or options.schema
        table.source, table.keep = source.name, frozenset(["target"] if is_sure else [])
        labels = labels_of(as_target(table.columns[0], table), place)
    return series, labels if labelled else None


def _label(parts: list[str], classes: set[str]) -> str:
    """Take the label off the end of a line's parts."""
    label = parts.pop().strip()
    if not parts or not label or (not classes and "," in label):
        raise InputError("the series has no label after a colon at its end")
    if classes and label.lower() not in classes and not classes >= set(label.lower().split()):
        raise InputError(
            f"the line ends in {short_repr(label)}, but @classLabel lists {listed(sorted(classes))}"
        )
    return label


def _aligned(parts: list[str], stamps: list[str]) -> list[list[str]]:
    """Channels of (time,value) pairs as cells at all their times, which are added to `stamps`."""
    channels = []
    for part in parts:
        if rest := _STAMPED.sub("", part).replace(",", "").strip().strip("?"):
            raise InputError(f"expected (time,value) pairs, but found {short_repr(rest)}")
        pairs = [(time.strip(), value) for time, value in _STAMPED.findall(part)]
        channels.append(dict(pairs))
        if len(channels[-1]) < len(pairs):
            raise InputError("a channel has the same time stamp twice; remove the duplicate")
    times = list(dict.fromkeys(chain.from_iterable(channels)))
    _check_padding(len(times) * len(channels), sum(map(len, channels)))
    stamps += times
    return [[channel.get(time, "?") for time in times] for channel in channels]


def _evened(cells: list[list[str]], length: int | None, may_differ: bool) -> list[list[str]]:
    """Channels of one length. Where the file allows short ones, they end in missing values."""
    sizes = list(map(len, cells))
    longest = length or max(sizes)
    if not longest:
        raise InputError("the series is empty")
    for size, channel in zip(sizes, cells):
        if size != longest and not may_differ and channel not in ([""], ["?"]):
            raise InputError(f"a channel has {counted(size, 'value')}, not {longest:,}")
    if min(sizes) == longest:
        return cells
    _check_padding(longest * len(cells), sum(sizes))
    return [channel + ["?"] * (longest - len(channel)) for channel in cells]


def _check_padding(padded: int, given: int) -> None:
    if padded > MAX_PADDING * given:
        raise InputError(
            f"lining up the channels would add over {MAX_PADDING} missing values per value"
        )


def _numbers(cells: list[str], missing: MissingWords, plain: bool) -> array[float]:
    """`plain` says that no cell has an underscore, which `float` would take, as in 1_000."""
    try:
        if plain and not missing.own:
            return packed("d", list(map(float, cells)))
    except ValueError:
        pass
    values = []
    for cell in map(str.strip, cells):
        try:
            values.append(math.nan if cell in missing.in_numbers else float(cell.replace("_", " ")))
        except ValueError:
            advice = option("missing", [cell[:30]])
            raise InputError(
                f"{short_repr(cell)} is not a number; if it means a missing value, pass {advice}"
            ) from None
    return packed("d", missing.without_sentinels(values))


def _in_time_order(series: SeriesSet, times: list[float], options: Options) -> SeriesSet:
    spans = map(range, series.starts, series.starts[1:])
    order = [row for span in spans for row in sorted(span, key=times.__getitem__)]
    ordered = SeriesSet.of(series.steps.take(order), series.starts)
    return spaced(ordered, list(map(times.__getitem__, order)), options)
