"""Choosing the fairest test for some data, and running it.

The headline is the test most like real use: on the latest rows if they carry a time, and
otherwise on shuffled ones. Any other test that would tell a different story is run beside it.
An order in time, or hidden groups, would make a shuffled test too easy, so both are looked for.
"""

from __future__ import annotations

import math
from collections import Counter
from collections.abc import Sequence
from contextlib import suppress
from functools import partial
from operator import le
from typing import Any, NamedTuple

from ..core.errors import InputError
from ..core.parallel import run_jobs
from ..core.parts import optional
from ..core.text import counted, printable
from ..data.columns import Column, NumericColumn, pick
from ..data.dates import TIME_NAME, are_dates
from ..data.series import Data
from ..data.table import Table
from ..models.base import Model
from ..models.folds import Bundles, Cases, Fold, bundled
from ..models.held_out import METRICS, HeldOut, Metric, pooled
from ..models.validation import read_cases, read_groups, try_fold

_SHARE = 0.25  # of the cases, held out when there is one fold
_WORTH_SAYING = 0.95  # With fewer different cases than this share, duplicates are mentioned.
AT_RANDOM = "chosen at random"

_ORDERS = ("dmy", "mdy")
_FEWEST_GROUPS = 10
_FEWEST_CLASHES = 8  # If chance would give fewer than this, having none proves nothing.
_MOST_ROWS_SEARCHED = 20_000


class Trial(NamedTuple):
    """One way to divide the cases. `chosen` completes "The test cases were ..."."""

    folds: list[Fold]
    chosen: str


class Score(NamedTuple):
    """The outcome of a trial. `how` completes "Scored by ..."."""

    held_out: HeldOut
    how: str
    chosen: str = ""
    parts: Sequence[HeldOut] = ()
    log: Data | None = None  # the test cases, if they are rows of a log

    def alarms(self) -> Any:
        """The `AlarmScores` of a log that has a class of interest, or else None."""
        if self.log is None or self.held_out.positive is None:
            return None
        alarms, (truth, predicted, *_) = optional("temporal.alarms"), self.held_out
        event = alarms.event_of(self.log, self.held_out.positive)
        return alarms.alarm_scores(self.log, truth, predicted, event)


class Assessment(list[Score]):
    """The headline score, and then those to show beside it. It is empty if cases are too few."""

    def metric(self, model: Model) -> Metric:
        """What to lead with: AUC for two classes, whose accuracy would hide a rare one."""
        if not hasattr(model, "classes_"):
            return METRICS["r_squared"]
        return METRICS["auc" if is_ranking(self[0].held_out) else "accuracy"]


def is_ranking(held_out: HeldOut) -> bool:
    """Whether there is a positive class, with cases both in and out of it to rank."""
    positives = held_out.truth.count(held_out.positive)
    return bool(held_out.probabilities) and 0 < positives < len(held_out.truth)


def separate(held_out: HeldOut, X: Data) -> Assessment:
    how = f"testing the model on a separate set of {counted(len(held_out.truth), 'case')}"
    return Assessment([Score(held_out, how, log=X if X.schema.window else None)])


def plan(
    model: Model, X: Any, y: Any, groups: Any = None, count: int = 1, dropped: Sequence[Column] = ()
) -> list[Trial]:
    """The trials, with the headline first. Shuffled ones have `count` folds.

    Columns that the model ignores, or that were `dropped`, can still show times and groups.
    """
    cases, seed = read_cases(model, X, y), model._seed()
    keys = read_groups(X, groups, cases)
    if keys is None and hasattr(cases.data, "own_folds"):
        folds, words = cases.data.own_folds(count, seed, _SHARE)
        folds = [Fold(*fold) for fold in folds if all(fold)]
        return [Trial(folds, words)] if folds else []

    def shuffled(bundles: Bundles, chosen: str) -> Trial:
        if count == 1:
            return Trial([cases.drawn(bundles, _SHARE, seed)], chosen)
        return Trial(cases.dealt(bundles, count, seed), chosen)

    bundles = cases.bundles(keys)
    whole = ", with duplicates kept together" if len(bundles) < _WORTH_SAYING * len(cases.y) else ""
    whole = whole if keys is None else ", in whole groups"
    trials = [shuffled(bundles, AT_RANDOM + whole)]
    columns = [] if cases.data.schema.series else [*Table(X).columns, *dropped]
    if timed := find_times(columns):
        name, times = timed
        latest = _latest(cases, bundles, times)
        trials.insert(0, Trial([latest], f"the latest by {printable(name)}"))
    column = find_groups(columns, cases.y, [rows[0] for rows in bundles]) if keys is None else None
    if column and not (timed and column.name == timed[0]):
        chosen = f"{AT_RANDOM}, with each {printable(column.name)} held out whole"
        if len(hidden := bundled(column.cells())) >= count:
            trials.append(shuffled(hidden, chosen))
    trials = [trial for trial in trials if all(map(all, trial.folds))]
    if keys is not None and not trials:
        raise InputError("there are too few groups to hold any out; each class needs two")
    return trials


def _latest(cases: Cases, bundles: Bundles, times: list[float]) -> Fold:
    """A fold that tests on the bundles that start last. Equal times stay on one side."""
    starts = [-math.inf] * len(times)
    for bundle in bundles:
        start = min(map(times.__getitem__, bundle))
        for row in bundle:
            starts[row] = start
    cut = sorted(starts)[int((1 - _SHARE) * len(starts))]
    later = [row for row, start in enumerate(starts) if start >= cut]
    if len(later) > len(starts) / 2:
        later = [row for row in later if starts[row] > cut]
    return cases.testing_on(later)


def assess(model: Model, X: Any, y: Any, trials: Sequence[Trial], n_jobs: int = 1) -> Assessment:
    """Fit a copy of the model for each fold of each trial."""
    cases = read_cases(model, X, y)
    work, scores = partial(try_fold, model, cases), Assessment()
    for folds, chosen in trials:
        parts = run_jobs(work, folds, "scoring", n_jobs, None)
        train, test = map(len, folds[0])
        how = (
            f"fitting a copy of the model on {train:,} of the cases, and testing that copy "
            f"on the other {test:,}, which were {chosen}"
        )
        if len(folds) > 1:
            which = f", on cases {chosen}".removeprefix(f", on cases {AT_RANDOM}")
            how = f"{len(folds)}-fold cross-validation{which}"
        held_out = pooled(parts)
        log = cases.data.take(held_out.rows) if cases.data.schema.window else None
        scores.append(Score(held_out, how, chosen, parts, log))
    return scores


def find_times(columns: Sequence[Column]) -> tuple[str, list[float]] | None:
    """The name of the column that says when each row happened, and the rows' times.

    Of several dates, one that the file is sorted by is the likeliest to be the row's own.
    """
    found = [(column.name, times) for column in columns for times in _readings(column)]
    return max(found, key=lambda pair: _rises(pair[1]), default=None)


def _readings(column: Column) -> list[list[float]]:
    """Each way to read the column as times. A missing one counts as the earliest."""
    if isinstance(column, NumericColumn):
        if getattr(column.name, "part", None) in ("day", "second"):  # a date, as a model sees it
            return [[time if time == time else -math.inf for time in column.values]]
        # Out of order, a number named "time" or "day" is more likely a duration or a weekday.
        is_clock = TIME_NAME.fullmatch(column.name) and _rises(column.values)
        return [list(column.values)] if is_clock else []
    if not are_dates(column.categories):
        return []
    texts = list(map(str, column.categories))
    parsed = [times for order in _ORDERS if (times := _seconds(texts, order))]
    if not parsed:  # Some date is mistyped, so each is read by itself.
        each = (
            [(_seconds([text], order) or [-math.inf])[0] for text in texts] for order in _ORDERS
        )
        parsed = [min(each, key=lambda times: times.count(-math.inf))]
    readings = [list(pick([*times, -math.inf], column.codes)) for times in parsed]
    # A clock with no day, such as 13:45, gives an order only to rows that are in that order.
    return [times for times in readings if _rises(times) or not 0 <= max(times) <= 24 * 3600]


def _seconds(texts: list[str], order: str) -> list[float]:
    with suppress(InputError):
        return list(optional("io.times").parse_times(texts, order, str))
    return []


def _rises(times: Sequence[float]) -> bool:
    return all(map(le, times, times[1:])) and times[0] < times[-1]


def find_groups(columns: Sequence[Column], y: list[Any], rows: list[int]) -> Column | None:
    """A column of many values, with a few of these rows each, that all but fixes the target.

    Such a value is often a patient or a machine, which a model can recognise without learning
    anything that holds for the next one.
    """
    rows = rows[:_MOST_ROWS_SEARCHED]
    targets = pick(y, rows)
    chance_of_clash = 1 - math.fsum((n / len(rows)) ** 2 for n in Counter(targets).values())
    for column in columns:
        cases = [case for case in zip(column.take(rows).cells(), targets) if case[0] is not None]
        target_of = dict(cases)
        if not _FEWEST_GROUPS <= len(target_of) <= len(cases) * 2 / 3:
            continue
        clashes = sum(target_of[value] != target for value, target in cases)
        expected = chance_of_clash * (len(cases) - len(target_of))
        is_amount = any(type(value) is float and value % 1 for value in target_of)
        if expected >= _FEWEST_CLASHES and clashes <= expected / 10 and not is_amount:
            return column
    return None
