"""The readers that users call."""

from __future__ import annotations

import os
from typing import Any

from ..core.errors import InputError
from .convert import conform_table
from .csvfile import Options, gap_words, read_csv
from .datasets import DATASETS, read_bundled
from .schema import Names, Schema, listed
from .series import Data, SeriesSet
from .source import Source
from .table import Table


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
) -> Table:
    """Read a CSV file, "-" (standard input) or an open file.

    `categorical`, `numeric` and `drop` name columns. `header`, `delimiter` and the `decimal` mark
    are found in the file unless given. `missing` has more words for a gap. With a model's
    `schema`, the table has the columns and types of training, then the target if it is there.
    """
    options = Options(categorical, numeric, drop, header, delimiter, decimal, missing)
    source = Source(path, encoding)
    if schema is None:
        return read_csv(source, options)
    return _read_for_model(source, options, schema, schema.target)


def read_series(
    path: Any,
    *,
    id: Any = None,
    time: Any = None,
    target: Any = None,
    step: Any = None,
    date_order: str | None = None,
    encoding: str | None = None,
    schema: Schema | None = None,
    **options: Any,
) -> tuple[SeriesSet, list[Any] | None]:
    """Read a .ts file, or a CSV file with one row per step, as (series, labels or None).

    The `id` column tells series apart; without one, the file is one series. The `time` and
    `target` columns are looked for unless named or False. `step` puts the rows on a time grid.
    `date_order` is "dmy", "mdy" or "ymd". The other options are those of `read_table`.
    """
    source = Source(path, encoding)
    return _read_series(source, Options(**options), schema, id, time, target, step, date_order)


def read_data(
    source: Any,
    *,
    target: Any = None,
    id: Any = None,
    time: Any = None,
    step: Any = None,
    date_order: str | None = None,
    encoding: str | None = None,
    series: bool = False,
    schema: Schema | None = None,
    **options: Any,
) -> tuple[Data, list[Any] | None]:
    """Read any data file, or a bundled set by its name, as (table or series, labels or None).

    The data is series if it is a .ts file, or if `id`, `time`, `step`, `series` or the schema
    says so. A table's target is its last column unless named; `target=False` asks for none.
    """
    from .tsfile import is_ts

    if isinstance(source, str) and source in DATASETS and not os.path.isfile(source):
        if DATASETS[source].series:
            id, time = "recording", "step"
            target = "activity" if target is None and not schema else target
        source, encoding = read_bundled(source), None
    source, csv_options = Source(source, encoding), Options(**options)
    if schema and not schema.series and is_ts(source):
        raise InputError(f"the model was fitted on a table, but {source.name} holds series")
    asked = series or any(given is not None for given in (id, time, step))
    if schema.series if schema else asked or is_ts(source):
        return _read_series(source, csv_options, schema, id, time, target, step, date_order)
    if schema:
        wanted = schema.target if target is None else target
        table = _read_for_model(source, csv_options, schema, wanted)
        if len(table.columns) == len(schema.fields):
            _check_absent_target(target, source)
            return table, None
        return table.split_target() if _has_values(table, -1) else (table.drop(-1), None)
    table = read_csv(source, csv_options, roles=[target])
    if target is False:
        return table, None
    from .longform import refuse_hidden_series

    refuse_hidden_series(table, target)
    return table.split_target(target)


def load_dataset(name: str) -> tuple[Data, list[Any]]:
    """A bundled data set as (X, y). `DATASETS` has their names and credits."""
    if not isinstance(name, str) or name not in DATASETS:
        raise InputError(f"there is no data set {name!r}; there are {listed(list(DATASETS))}")
    if not DATASETS[name].series:
        return read_table(read_bundled(name)).split_target()
    X, y = read_series(read_bundled(name), id="recording", time="step", target="activity")
    return X, y or []


def _read_for_model(source: Source, options: Options, schema: Schema, target: Any) -> Table:
    table = read_csv(source, options, schema, [target])
    known = {field.name for field in schema.fields}
    extra = [column for column in table.columns if column.name not in known]
    features = conform_table(table, schema)
    return features.with_columns([*features.columns, *extra])


def _has_values(table: Table, name: Any) -> bool:
    """A file for prediction may have a target column that is yet to be filled in."""
    return any(cell is not None for cell in table.column(name).cells())


def _check_absent_target(target: Any, source: Source) -> None:
    if target is not None and target is not False:
        raise InputError(f"{source.name} has no target column {target!r}")


def _read_series(
    source: Source,
    options: Options,
    schema: Schema | None,
    id: Any,
    time: Any,
    target: Any,
    step: Any,
    date_order: str | None,
) -> tuple[SeriesSet, list[Any] | None]:
    # These are imported here so that reading a table does not wait for them.
    from .longform import gather_series
    from .times import parse_step
    from .tsfile import is_ts, read_ts

    step = parse_step(step) if step is not None else schema.step if schema else None
    if is_ts(source):
        series, labels = read_ts(source, gap_words(options, schema), step, date_order)
        steps = (
            series.steps if schema else Table(series.steps, options.categorical).drop(options.drop)
        )
        labels = None if target is False else labels
    elif schema is None:
        table = read_csv(source, options, None, [time, target], id)
        return gather_series(table, id, time, target, step, date_order)
    else:
        roles = [
            remembered if given is None else given
            for given, remembered in zip(
                (id, time, target), (schema.id, schema.time, schema.target)
            )
        ]
        table = read_csv(source, options, schema, roles[1:], roles[0])
        id, time, target = _roles_present(table, roles, id, target)
        series, labels = gather_series(table, id, time, target, step, date_order)
        steps = series.steps
    return SeriesSet.of(
        conform_table(steps, schema) if schema else steps, series.starts, series.ids
    ), labels


def _roles_present(table: Table, roles: list[Any], asked_id: Any, asked_target: Any) -> list[Any]:
    """A file for prediction may lack the target, and the id too if its times make it one series."""
    id, time, target = (False if role is None else role for role in roles)
    names = Names(table.names)
    if (
        asked_target is None
        and target
        and (names.find(target) is None or not _has_values(table, target))
    ):
        target = False
    if asked_id is None and id and time and names.find(id) is None:
        table.note(f"there is no column {id!r}, so the file is one series")
        id = False
    return [id, time, target]
