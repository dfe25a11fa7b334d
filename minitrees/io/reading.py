"""The readers that users call."""

from __future__ import annotations

import os
from typing import Any

from ..core.errors import InputError
from ..core.text import listed
from ..data.columns import is_empty
from ..data.convert import conform_table
from ..data.schema import Names, Schema, numbered_as_in_training
from ..data.screening import check_cases
from ..data.series import Data, SeriesSet
from ..data.table import Table
from .csvfile import Options, gap_words, read_csv
from .datasets import DATASETS, read_bundled
from .source import Source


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
    labelled_only: bool = False,
    schema: Schema | None = None,
    **options: Any,
) -> tuple[Data, list[Any] | None]:
    """Read any data file, or a bundled set by its name, as (table or series, labels or None).

    The data is series if it is a .ts file, or if `id`, `time`, `step`, `series` or the schema
    says so. A table's target is its last column unless named; `target=False` asks for none.
    `labelled_only` leaves out the rows of a table that have no target.
    """
    if isinstance(source, str) and source in DATASETS and not os.path.isfile(source):
        if DATASETS[source].series:
            id, time, target = "recording", "step", "activity" if target is None else target
        source, encoding = read_bundled(source), None
    source, csv_options = Source(source, encoding), Options(**options)
    series = series or source.is_ts() or any(given is not None for given in (id, time, step))
    if schema and series and not schema.series:
        raise InputError(
            f"the model was fitted on a table, so it cannot read {source.name} as series"
        )
    if series or (schema and schema.series):
        return _read_series(source, csv_options, schema, id, time, target, step, date_order)
    if schema:
        return _read_cases_for_model(source, csv_options, schema, target, labelled_only)
    table = read_csv(source, csv_options, roles=[target])
    if target is False:
        return table, None
    check_cases(table, target)
    return table.split_target(target, labelled_only=labelled_only)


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
    features = conform_table(table.with_columns(table.columns, named=True), schema)
    return features.with_columns([*features.columns, *extra], named=schema.named)


def _read_cases_for_model(
    source: Source, options: Options, schema: Schema, target: Any, labelled_only: bool
) -> tuple[Table, list[Any] | None]:
    table = _read_for_model(source, options, schema, schema.target if target is None else target)
    if len(table.columns) > len(schema.fields):
        if is_empty(table.columns[-1]):
            return table.drop(-1), None
        return table.split_target(labelled_only=labelled_only)
    if target is not None and target is not False:
        raise InputError(f"{source.name} has no target column {target!r}")
    return table, None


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
    from .longform import TIME_JOINT, gather_series
    from .times import parse_step
    from .tsfile import read_ts

    step = parse_step(step) if step is not None else schema.step if schema else None
    date_order = date_order or (schema.date_order if schema else None)
    if source.is_ts():
        series, labels = read_ts(source, gap_words(options, schema), step, date_order)
        steps = Table(series.steps, options.categorical).drop(options.drop)
        if schema and numbered_as_in_training(schema, steps.names):
            steps = steps.with_columns(steps.columns, named=True)
        labels = None if target is False else labels
    elif schema is None:
        table = read_csv(source, options, None, [time, target], id)
        return gather_series(table, id, time, target, step, date_order)
    else:
        roles = [schema.time if time is None else time, schema.target if target is None else target]
        if schema.time and TIME_JOINT in schema.time:
            roles += schema.time.split(TIME_JOINT)
        table = read_csv(source, options, schema, roles, schema.id if id is None else id)
        if not len(table):
            return SeriesSet.of(conform_table(table, schema), [0]), None
        id, time, target = _roles_in_file(table, schema, id, time, target)
        series, labels = gather_series(table, id, time, target, step, date_order)
        steps = series.steps
    steps = conform_table(steps, schema) if schema else steps
    return SeriesSet.of(steps, series.starts, series.ids), labels


def _roles_in_file(table: Table, schema: Schema, id: Any, time: Any, target: Any) -> list[Any]:
    """Those given, or else the model's. A file for prediction may lack the target, or have it
    empty. It may lack the id too, if it has times that show it to be one series."""
    names = Names(table.names)
    if time is None:
        time = schema.time or False
    if target is None:
        at = names.find(schema.target) if schema.target else None
        target = False if at is None or is_empty(table.columns[at]) else schema.target
    if id is None:
        id = schema.id
        if id is None or (time is not False and names.find(id) is None):
            table.note("the file is one series, as it has no id column; id= (--id) names one")
            id = False
    return [id, time, target]
