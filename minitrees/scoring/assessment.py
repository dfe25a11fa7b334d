"""Choosing the fairest test for some data, and running it.

The headline is the test most like real use: on the latest rows if they carry a time, and
otherwise on shuffled ones. Any other test that would tell a different story is run beside it.
An order in time, or hidden groups, would make a shuffled test too easy, so both are looked for.
"""

from __future__ import annotations

import math
import re
from collections.abc import Sequence
from contextlib import suppress
from functools import partial
from operator import le
from typing import Any, NamedTuple

from ..core.errors import InputError
from ..core.parallel import run_jobs
from ..core.parts import optional
from ..core.seeds import stream
from ..core.text import counted, exact, printable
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
_MONTH = re.compile(r"(?i)\d{4}[-/]\d\d|(\d\d?|[a-z]{3,9})[-/ ]\d{4}")
_CALENDAR_NAME = re.compile(r"(?i)date|time|stamp|epoch|unix|day|created|[ _](at|on|dt)$|^ts?$")
_FEWEST_GROUPS = 10
_FEWEST_CLASHES = 8  # If chance would give fewer than this, having none proves nothing.
_AS_ALIKE = 0.4  # Rows of a group differ by less than this share of what others do.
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
        cuts = (_latest(cases, bundles, times, share) for share in (_SHARE, 2 * _SHARE))
        varied = (fold for fold in cuts if all(len(set(pick(cases.y, rows))) > 1 for rows in fold))
        if latest := next(varied, None):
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


def _latest(cases: Cases, bundles: Bundles, times: list[float], share: float) -> Fold:
    """Test on the latest rows of the bundles that start last; learn the others' earlier rows."""
    starts = [-math.inf] * len(times)
    for bundle in bundles:
        start = min(map(times.__getitem__, bundle))
        for row in bundle:
            starts[row] = start
    late, held_out = _last(times, share), _last(starts, share)
    if len(held_out) < share * len(times) / 2:  # They start together, so any of them will do.
        held_out = set(cases.drawn(bundles, share, 0).test)
    return Fold(sorted(set(range(len(times))) - late - held_out), sorted(late & held_out))


def _last(times: list[float], share: float) -> set[int]:
    """The positions of about this share of the times, from the end. Equal ones stay together."""
    cut = sorted(times)[int((1 - share) * len(times))]
    later = {row for row, time in enumerate(times) if time >= cut}
    if len(later) > (share + _SHARE) * len(times):
        return {row for row in later if times[row] > cut}
    return later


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
        held_out = held_out._replace(apart=parts) if log and len(parts) > 1 else held_out
        scores.append(Score(held_out, how, chosen, parts, log))
    return scores


def find_times(columns: Sequence[Column]) -> tuple[str, list[float]] | None:
    """The name of the column that says when each row happened, and the rows' times.

    A date of birth is not a row's own, nor one that many rows lack, such as that of closing. Of
    the others, one that the file is sorted by is the likeliest, and then the latest.
    """
    columns = [column for column in columns if not re.search(r"(?i)birth|born|^dob$", column.name)]
    found = [(column.name, times) for column in columns for times in _readings(column)]
    found = [pair for pair in found if pair[1].count(-math.inf) <= len(pair[1]) / 10]

    def merit(times: list[float]) -> tuple[bool, float]:
        return _rises(times) or _rises(times[::-1]), sorted(times)[len(times) // 2]

    return max(found, key=lambda pair: merit(pair[1]), default=None)


def _readings(column: Column) -> list[list[float]]:
    """Each way to read the column as times. A missing one counts as the earliest."""
    if isinstance(column, NumericColumn):
        is_time = _counts_time(column)
        return [[time if time == time else -math.inf for time in column.values]] if is_time else []
    some = column.categories[:30]
    if not (are_dates(column.categories) or (some and all(map(_MONTH.fullmatch, map(str, some))))):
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


def _counts_time(column: NumericColumn) -> bool:
    """Whether numbers are a model's date, a clock, Unix times or days such as 20240131."""
    if getattr(column.name, "part", None) in ("day", "second"):
        return True
    # Out of order, a number named "time" or "day" is more likely a duration or a weekday.
    is_named_so = TIME_NAME.fullmatch(column.name) or column.name.lower() == "year"
    if is_named_so and _rises(column.values):
        return True
    some = list(filter(math.isfinite, column.values[:100]))
    if not some or not _CALENDAR_NAME.search(column.name):
        return False
    return min(some) > 3e8 or optional("io.times").are_compact_dates(map(exact, some))


def _seconds(texts: list[str], order: str) -> list[float]:
    with suppress(InputError):
        return list(optional("io.times").parse_times(texts, order, str))
    return []


def _rises(times: Sequence[float]) -> bool:
    return all(map(le, times, times[1:])) and times[0] < times[-1]


def find_groups(columns: Sequence[Column], y: list[Any], rows: list[int]) -> Column | None:
    """A column of many values, with a few of these rows each, that goes far to fix the target.

    Such a value is often a patient or a machine, which a model can recognise without learning
    anything that holds for the next one.
    """
    rows = rows[:_MOST_ROWS_SEARCHED]
    rows = stream(0, "groups").sample(rows, len(rows))  # so that neighbours are random pairs
    targets = pick(y, rows)
    are_numbers = len(set(targets)) > _FEWEST_GROUPS and {*map(type, targets)} <= {int, float}

    def difference(pairs: Sequence[tuple[Any, Any]]) -> float:
        return math.fsum((a - b) ** 2 if are_numbers else a != b for a, b in pairs) / len(pairs)

    by_chance = difference(list(zip(targets, [*targets[1:], targets[0]])))
    for column in columns:
        cases = [case for case in zip(column.take(rows).cells(), targets) if case[0] is not None]
        values = dict(cases).keys()
        is_amount = any(type(value) is float and value % 1 for value in values)
        if is_amount or not _FEWEST_GROUPS <= len(values) <= len(cases) * 2 / 3:
            continue
        cases.sort(key=lambda case: (isinstance(case[0], str), case[0]))
        within = [(a[1], b[1]) for a, b in zip(cases, cases[1:]) if a[0] == b[0]]
        between = difference([(a[1], b[1]) for a, b in zip(cases, cases[1:]) if a[0] != b[0]])
        # A column with few values, or whose next number has much the same target, may just be a
        # good feature. So it must all but fix the target.
        is_smooth = isinstance(column, NumericColumn) and between < _AS_ALIKE * by_chance
        may_be_feature = is_smooth or len(values) ** 2 < len(cases)
        limit = min(between, by_chance) * (0.1 if may_be_feature else _AS_ALIKE)
        has_evidence = are_numbers or by_chance * len(within) >= _FEWEST_CLASHES
        if has_evidence and difference(within) < limit:
            return column
    return None
