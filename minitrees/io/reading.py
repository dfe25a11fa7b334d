"""The readers that users call."""

from __future__ import annotations

import os
import re
from typing import Any

from ..core.errors import InputError
from ..core.parts import optional
from ..core.text import listed
from ..data.columns import is_empty
from ..data.schema import Schema
from ..data.series import Data, SeriesSet
from ..data.table import Table
from .csvfile import read_csv
from .datasets import DATASETS, read_bundled
from .roles import check_cases
from .source import Options, Source

_TS_TAG = r"(?i)\s*@(?:problemname|timestamps|univariate|\w+label|data)\s"


def read_table(
    path: Any,
    *,
    categorical: Any = None,
    numeric: Any = None,
    drop: Any = None,
    header: bool | None = None,
    encoding: str | None = None,
    delimiter: str | None = None,
    decimal: str | None = None,
    missing: Any = None,
    schema: Schema | None = None,
    skip: int | str | None = None,
    dates: Any = None,
    date_order: str | None = None,
) -> Table:
    """Read a CSV file as a table. The table's `notes` say what was decided in reading.

    Args:
        path: A path, "-" for standard input, or an open file. It may be gzipped.
        categorical: The names or positions of columns to take as written, or True for all.
        numeric: Columns that must hold numbers.
        drop: Columns to leave out.
        header: Whether the first row has the names. By default the rows show it.
        encoding: The text's encoding, if it is not UTF-8.
        delimiter: One character, or "tab". By default the rows show it.
        decimal: The decimal mark, "." or ",". By default the numbers show it.
        missing: More words or numbers that mean a missing value, such as -999.
        schema: A model's schema. The table then has the columns and types of training,
            followed by the target if the file has it.
        skip: How many lines to pass over at the top, or which: "2-3" is two rows under a header.
        dates: Columns of dates, whose month, weekday and hour are features too.
        date_order: "dmy", "mdy" or "ymd", if the dates leave that open, as 01/02/03 does.

    >>> import io
    >>> read_table(io.StringIO("size;colour\\n1,5;red\\n")).row(0)
    {'size': 1.5, 'colour': 'red'}
    """
    options = Options(**_named_options(locals()))
    return _read_table(Source(path, encoding, skip), options.checked())


def read_series(
    path: Any,
    *,
    id: Any = None,
    time: Any = None,
    target: Any = None,
    step: Any = None,
    date_order: str | None = None,
    window: int | str | None = None,
    horizon: int | str | None = None,
    failure_at_end: bool = False,
    event: Any = None,
    until: str | None = None,
    **options: Any,
) -> tuple[SeriesSet, list[Any] | None]:
    """Read a .ts file, or a CSV file with one row per step, as (series, labels or None).

    Args:
        path: A path, "-" for standard input, or an open file. It may be gzipped.
        id: The column that tells the series apart. Without one, the file is one series.
        time: The column that orders the steps, or False for the file's order. By default it is
            the only one that holds dates or is named like a time.
        target: The column of labels, or False for none. By default it is the only one that
            varies between series but not within them or, with a window, the last.
        step: The spacing of a time grid to put the rows on: a number, or text such as "5min".
        date_order: "dmy", "mdy" or "ymd", for dates such as 01/02/03.
        window: Make each row a case that sees so many steps, or a time such as "30min". The
            result is then `Steps` in the file's order. Rows with no label are not cases.
        horizon: Label each row by whether the event comes within so many steps, or so much time.
        failure_at_end: Take each series' end as the event. With no horizon, the target is the
            time left.
        event: The label that a horizon warns of. By default it is 1, True or the rarer of two.
        until: A formula. Each series is cut before the first step at which it is true.
        **options: Those of `read_table`, such as `encoding` and `schema`.
    """
    given = Options(**options, **_named_options(locals()))
    source = Source(path, given.encoding, given.skip)
    return _read_series(source, given.checked(), _is_ts(source))


def read_data(
    source: Any, *, series: bool = False, labelled_only: bool = False, **options: Any
) -> tuple[Data, list[Any] | None]:
    """Read any data file as the command line does, as (table or series, labels or None).

    Args:
        source: A path, "-" for standard input, an open file, or the name of a bundled set.
        series: Read series, even though the file is no .ts file and no option such as `id`,
            `window` or `schema` says so.
        labelled_only: Leave out the rows of a table that have no target.
        **options: Those of `read_table` and `read_series`. A table's `target` is its last
            column unless it is named, or False for none.
    """
    given = Options(**options).checked()
    if isinstance(source, str) and source in DATASETS and not os.path.isfile(source):
        if DATASETS[source].series:
            target = "activity" if given.target is None else given.target
            given = given._replace(id="recording", time="step", target=target)
        file = Source(read_bundled(source))
    else:
        file = Source(source, given.encoding, given.skip)
    schema, target, is_ts = given.schema, given.target, _is_ts(file)
    of_series = given.id, given.time, given.step, given.window, given.horizon, given.until
    series = series or is_ts or given.failure_at_end or set(of_series) != {None}
    if schema and series and not schema.series:
        raise InputError(
            f"the model was fitted on a table, so it cannot read {file.name} as series"
        )
    if series or (schema and schema.series):
        return _read_series(file, given, is_ts)

    table = _read_table(file, given)
    if target is False:
        return table, None
    if not schema:
        check_cases(table, target)
        return table.split_target(target, labelled_only=labelled_only)
    if len(table.columns) == len(schema.fields):
        if target is not None:
            raise InputError(f"{file.name} has no target column {target!r}")
        return table, None
    if is_empty(table.columns[-1]):
        return table.drop(-1), None
    return table.split_target(labelled_only=labelled_only)


def load_dataset(name: str) -> tuple[Data, list[Any]]:
    """A bundled data set as (X, y).

    Args:
        name: A key of `DATASETS`, which also has each set's credits.

    >>> X, y = load_dataset("iris")
    >>> len(X), y[0]
    (150, 'setosa')
    """
    if not isinstance(name, str) or name not in DATASETS:
        raise InputError(f"there is no data set {name!r}; there are {listed(list(DATASETS))}")
    if not DATASETS[name].series:
        return read_table(read_bundled(name)).split_target()
    X, y = read_series(read_bundled(name), id="recording", time="step", target="activity")
    return X, y or []


def _named_options(arguments: dict[str, Any]) -> dict[str, Any]:
    return {name: value for name, value in arguments.items() if name in Options._fields}


def _is_ts(source: Source) -> bool:
    """Whether this is a .ts file, by its name or by its first tag."""
    named_so = source.name.lower().endswith((".ts", ".ts.gz"))
    return named_so or re.match(_TS_TAG, next(source.content(), (0, ""))[1] + " ") is not None


def _read_table(source: Source, options: Options) -> Table:
    schema, target = options.schema, options.target
    if not schema:
        return read_csv(source, options, [target])
    if schema.dates:
        from .date_features import as_given, taken_apart

        schema = schema._replace(date_order=options.date_order or schema.date_order)
        given = as_given(schema)
        table = _read_table(source, options._replace(schema=given))
        own, rest = table.columns[: len(given.fields)], table.columns[len(given.fields) :]
        table = taken_apart(table.with_columns(own), schema)
        return table.with_columns([*table.columns, *rest])
    table = read_csv(source, options, [schema.target if target is None else target])
    known = {field.name for field in schema.fields}
    extra = [column for column in table.columns if column.name not in known]
    features = table.with_columns(table.columns, named=True).conformed(schema)
    return features.with_columns([*features.columns, *extra], named=schema.named)


def _read_series(
    source: Source, options: Options, is_ts: bool
) -> tuple[SeriesSet, list[Any] | None]:
    # These are imported here so that reading a table does not wait for them.
    from .longform import read_long
    from .times import parse_step
    from .tsfile import read_ts

    if options.dates is not None:
        raise InputError("dates= (--dates) is for tables; for series, name the time= (--time)")
    schema = options.schema or Schema(())
    options = options._replace(
        step=schema.step if options.step is None else parse_step(options.step),
        date_order=options.date_order or schema.date_order,
        window=schema.window if options.window is None else options.window,
        event=schema.event if options.event is None else options.event,
        until=options.until or (None if schema.window else schema.until),
    )
    if options.window is None and (options.horizon is not None or options.failure_at_end):
        raise InputError("early warning needs a case for each row, as with window=30 (--window 30)")
    if options.failure_at_end:
        if options.target not in (None, False):
            raise InputError("with failure_at_end (--failure-at-end), the end is the target")
        options = options._replace(target=False)
    series, labels = (read_ts if is_ts else read_long)(source, options)
    if options.window is not None or options.until:
        series, labels = optional("temporal.cases").as_asked(series, labels, options)
    return series.conformed(schema) if options.schema else series, labels
