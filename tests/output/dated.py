"""Models whose answers turn on every part of a date, and cases to try them on."""

from datetime import datetime, timedelta
from functools import cache
from random import Random

import minitrees as mt

CUT = datetime(2000, 2, 29)


def moments(count, seed=0):
    """From 1960 to 2039, so that some come before 1970 and after 2038."""
    rng = Random(seed)
    return [datetime(1960, 1, 1) + timedelta(0, rng.randrange(25 * 10**8)) for _ in range(count)]


def price(moment, timed=True):
    if moment is None:
        return 99.0
    summer, weekend = moment.strftime("%m") in ("07", "08"), moment.strftime("%w") in "06"
    return 8.0 * (moment >= CUT) + 4 * summer + 2 * weekend + (timed and moment.hour >= 18)


def rows(cells):
    return [{"at": cell, "size": float(at % 3)} for at, cell in enumerate(cells)]


def training(timed, order=None):
    known = [*moments(600), None, None]
    cells = known if timed else [moment and moment.date() for moment in known]
    return mt.Table(rows(cells), dates=["at"], date_order=order), [price(m, timed) for m in known]


@cache
def models(timed, order):
    X, y = training(timed, order)
    noisy = [value + at % 7 / 10 for at, value in enumerate(y)]
    return [
        mt.TreeRegressor().fit(X, y),
        mt.ForestRegressor(n_estimators=2, max_depth=7).fit(X, noisy),
        mt.RulesetClassifier().fit(X, [value in (1, 6, 7, 10, 11, 12) for value in y]),
        mt.ScorecardRegressor().fit(X, y),
    ]


def cases(order):
    pair = "{0.day}{1}{0.month}" if order == "dmy" else "{0.month}{1}{0.day}"
    padded = "%d.%m.%Y %H:%M" if order == "dmy" else "%m/%d/%Y %H:%M:%S"
    cells = [None, "", "N/A", "2000-02-29", "1900-03-01", "1969-12-31 23:59:59"]
    for moment in moments(40, seed=1):
        cells += [str(moment), f" {moment.date()} ", f"{moment:%Y/%m/%d}", moment.strftime(padded)]
        cells += [f"{moment.isoformat()}.75+02:00", f"{moment:%Y-%m-%dT%H:%M}Z"]
        cells.append(f"{pair.format(moment, '/')}/{moment.year}")
    return rows(cells)
