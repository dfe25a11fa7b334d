"""The obvious evaluator, one step at a time, and random formulas and series to try it on."""

import math
import operator
from fractions import Fraction
from itertools import accumulate

from hypothesis import assume
from hypothesis import strategies as st

COMPARE = {
    "<": operator.lt,
    "<=": operator.le,
    ">": operator.gt,
    ">=": operator.ge,
    "==": operator.eq,
    "!=": operator.ne,
}
ARITHMETIC = {"abs": abs, "+": operator.add, "*": operator.mul, "/": operator.truediv}


def distance(end, series, now, then):
    """How far one step is after another, and how far the end of a window is, in the end's unit."""
    if isinstance(end, tuple):
        return round(series["time"][then] - series["time"][now], 6), end[1]
    return then - now, end


def steps(window, series, now, direction=1):
    def inside(t):
        ends = (distance(end, series, *(now, t)[::direction]) for end in window[1:])
        (from_first, first), (from_last, last) = ends
        return first <= from_first and from_last <= last

    return list(filter(inside, range(len(series["x"]))))


def value(signal, series, now):
    """A number, a category, or None where it is missing."""
    if isinstance(signal, str):
        return series[signal][now]
    if not isinstance(signal, tuple):
        return signal
    name, *inner = signal
    if name == "text":
        return inner[0]
    if name in ("count", "share"):
        truths = [holds(inner[1], series, t) for t in steps(inner[0], series, now)]
        return sum(truths) if name == "count" else sum(truths) / len(truths) if truths else None
    if name in ("mean", "sd", "range", "rise"):
        seen = [value(inner[1], series, t) for t in steps(inner[0], series, now)]
        seen = [v for v in seen if v is not None]
        if not seen:
            return None
        mean = math.fsum(seen) / len(seen)
        pairs = sum((Fraction(a) - Fraction(b)) ** 2 for a in seen for b in seen) / 2
        sd = math.sqrt(float(pairs) / len(seen) ** 2)
        spread, rise = max(seen) - min(seen), seen[-1] - seen[0]
        return {"mean": mean, "sd": sd, "range": spread, "rise": rise}[name]
    operands = [value(part, series, now) for part in inner]
    if name in ("change", "change_over"):
        then = now - (1 if name == "change" else inner[1])
        operands[1:] = [value(inner[0], series, then) if then >= 0 else None]
    if None in operands:
        return None
    if name == "/" and not operands[1]:
        return None
    result = ARITHMETIC.get(name, operator.sub)(*map(float, operands))
    assume(math.isfinite(result) and abs(result) < 1e100)
    return result


def holds(formula, series, now=0):
    if not isinstance(formula, tuple):
        return bool(value(formula, series, now))
    name, *inner = formula
    if name in COMPARE:
        left, right = (value(side, series, now) for side in inner)
        return left is not None and right is not None and COMPARE[name](left, right)
    if name in ("G", "F"):
        truths = [holds(inner[1], series, t) for t in steps(inner[0], series, now)]
        return all(truths) if name == "G" else any(truths)
    if name == "U":
        return any(
            holds(inner[2], series, t) and all(holds(inner[1], series, s) for s in range(now, t))
            for t in steps(inner[0], series, now)
        )
    if name == "since":
        return any(
            holds(inner[2], series, t)
            and all(holds(inner[1], series, s) for s in range(t + 1, now + 1))
            for t in steps(inner[0], series, now, -1)
        )
    if name == "stays":
        later = range(now, now + inner[1])
        return all(t < len(series["x"]) and holds(inner[0], series, t) for t in later)
    truths = [holds(part, series, now) for part in inner]
    if name == "not":
        return not truths[0]
    return {"and": all(truths), "or": any(truths), "->": truths[-1] or not truths[0]}[name]


NUMBERS = st.sampled_from([-2.5, -1, -0.0, 0, 0.1, 0.3, 0.1 + 0.2, 1, 2, 1e-300, 1e9])


def series_of(length):
    def channel(values):
        return st.lists(st.one_of(values, values, st.none()), min_size=length, max_size=length)

    return st.fixed_dictionaries(
        {
            "time": st.lists(
                st.sampled_from([0, 0.1, 0.1, 0.2, 60]), min_size=length, max_size=length
            ).map(lambda gaps: [1.7e9 + round(total, 1) for total in accumulate(gaps)]),
            "x": channel(NUMBERS),
            "y": channel(NUMBERS),
            "door": channel(st.booleans()),
            "mode": channel(st.sampled_from(["idle", "run", "stop"])),
        }
    )


# The first series has a value in every channel, which fixes the channels' types.
TYPED = {"x": [0.5, 1.5], "y": [1.5, 0.5], "door": [True, False], "mode": ["idle", "run"]}
TYPED["time"] = [0, 0]
SERIES = st.lists(st.integers(1, 11).flatmap(series_of), min_size=1, max_size=4).map(
    lambda rest: [TYPED, *rest]
)


def windows(firsts, times):
    in_steps = st.builds(
        lambda first, width: ("window", first, first + width),
        st.sampled_from(firsts),
        st.sampled_from([0, 1, 2, 4, 5, 6, math.inf, math.inf]),
    )
    in_time = st.lists(st.sampled_from(times), min_size=2, max_size=2, unique=True).map(
        lambda ends: ("window", *[("seconds", t) if 0 < abs(t) < 99 else t for t in sorted(ends)])
    )
    return st.one_of(in_steps, in_time)


AHEAD = windows([0, 0, 1, 2, 3, 12], [0, 0.1, 0.3, 60, math.inf])
WINDOWS = st.one_of(
    AHEAD,
    windows([-1, -2, -4, -5, -12], [-math.inf, -60, -0.3, -0.1, 0, 0.2]),
    st.sampled_from([-3, -1, 0, 2, math.inf]).map(lambda last: ("window", -math.inf, last)),
)


def call(names, *arguments):
    return st.tuples(st.sampled_from(names.split()), *arguments)


def signals(depth):
    channels = st.sampled_from(["x", "y", "x", "y", "door"])
    if not depth:
        return channels
    inner = signals(depth - 1)
    return st.one_of(
        channels,
        call("change abs", inner),
        call("change_over", inner, st.sampled_from([0, 2, 3, 99])),
        call("- + * /", inner, inner),
        call("mean sd range rise", WINDOWS, inner),
        call("count share", WINDOWS, formulas(depth - 1)),
    )


def formulas(depth):
    signal = signals(max(depth - 1, 0))
    atoms = st.one_of(
        call("< <= > >= == !=", signal, NUMBERS),
        call("< <= > >= == !=", signal, signal),
        call("== !=", st.just("mode"), st.sampled_from([("text", "idle"), ("text", "new")])),
        st.sampled_from(["door", "door", "x", True, False]),
    )
    if not depth:
        return atoms
    inner = formulas(depth - 1)
    compound = [
        call("not", inner),
        call("and or ->", inner, inner),
        call("G F", WINDOWS, inner),
        call("U since", AHEAD, inner, inner),
        call("stays", inner, st.integers(0, 5)),
    ]
    return st.sampled_from([atoms, *compound]).flatmap(lambda chosen: chosen)


FORMULAS = formulas(3)
