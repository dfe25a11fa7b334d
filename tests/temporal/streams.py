"""Formulas and models that can follow a stream, and a way to feed them."""

import math
import random
from functools import cache
from itertools import accumulate

import minitrees as mt
from tests.temporal.stepwise import FORMULAS


def bounded(part, name=""):
    """The part, with each look ahead that has no end, or is in time, cut to a few steps."""
    if not isinstance(part, tuple):
        return part
    if part[0] != "window":
        return (part[0], *(bounded(inner, part[0]) for inner in part[1:]))
    first, last = (end[1] if isinstance(end, tuple) else end for end in part[1:])
    timed = any(isinstance(end, tuple) for end in part)
    if name == "since" or last <= 0 or not (timed or last == math.inf):
        return part
    first = first if math.isinf(first) else math.ceil(first) % 4
    return "window", first, max(first, 0) + 2


STREAMABLE = FORMULAS.map(bounded)


def formula_of(expression):
    return mt.Formula("true").with_expression(expression)


def rows_of(series):
    return [dict(zip(series, cells)) for cells in zip(*series.values())]


def run(monitor, rows):
    """The answer for each row."""
    answers = list(map(monitor.update, rows))
    assert answers[: monitor.delay] == [None] * min(monitor.delay, len(rows))
    return answers[monitor.delay :] + monitor.finish()


def log_of(seed, size=400):
    """A machine is unwell if it has run hot lately, or was just stopped with its door open."""
    draw = random.Random(seed)
    heat = [round(50 + 20 * math.sin(step / 3) + draw.gauss(0, 6), 1) for step in range(size)]
    log = {
        "time": list(accumulate(draw.choice([0.5, 1, 1, 2]) for _ in heat)),
        "heat": [None if draw.random() < 0.03 else value for value in heat],
        "mode": draw.choices(["run", "idle", 'st"op */', None], [6, 6, 2, 1], k=size),
        "door": draw.choices([False, True, None], [8, 4, 1], k=size),
    }
    odd = [mode == 'st"op */' and door is True for mode, door in zip(log["mode"], log["door"])]
    recent = [slice(max(step - 3, 0), step + 1) for step in range(size)]
    return log, [(sum(heat[at]) > 255) + 2 * any(odd[at]) for at in recent]


@cache
def step_models(name):
    """A model of steps, and a log that it has not seen."""
    log, levels = log_of(0)
    X = mt.Steps(mt.SeriesSet([log], time="time"), "12s" if name == "timed" else 12)
    if name == "numbers":
        return mt.GrammarTreeRegressor(max_depth=4).fit(X, levels), log_of(1, 150)[0]
    model = (
        mt.GrammarForestClassifier(n_estimators=5)
        if name == "forest"
        else mt.GrammarTreeClassifier()
    )
    return model.fit(X, ["unwell" if level else "well" for level in levels]), log_of(1, 150)[0]
