"""The obvious evaluator, one step at a time, and random formulas and series to try it on."""

import math
import operator

from hypothesis import strategies as st

COMPARE = {
    "<": operator.lt,
    "<=": operator.le,
    ">": operator.gt,
    ">=": operator.ge,
    "==": operator.eq,
    "!=": operator.ne,
}


def steps(window, series, now):
    return [t for t in range(len(series["x"])) if window[1] <= t - now <= window[2]]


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
        sd = math.sqrt(math.fsum((v - mean) * (v - mean) for v in seen) / len(seen))
        spread, rise = max(seen) - min(seen), seen[-1] - seen[0]
        return {"mean": mean, "sd": sd, "range": spread, "rise": rise}[name]
    operands = [value(part, series, now) for part in inner]
    if name in ("change", "change_over"):
        then = now - (1 if name == "change" else inner[1])
        operands[1:] = [value(inner[0], series, then) if then >= 0 else None]
    if None in operands:
        return None
    return abs(operands[0]) if name == "abs" else operands[0] - operands[1]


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
            "x": channel(NUMBERS),
            "y": channel(NUMBERS),
            "door": channel(st.booleans()),
            "mode": channel(st.sampled_from(["idle", "run", "stop"])),
        }
    )


# The first series has a value in every channel, which fixes the channels' types.
TYPED = {"x": [0.5, 1.5], "y": [1.5, 0.5], "door": [True, False], "mode": ["idle", "run"]}
SERIES = st.lists(st.integers(1, 11).flatmap(series_of), min_size=1, max_size=4).map(
    lambda rest: [TYPED, *rest]
)
WINDOWS = st.builds(
    lambda first, width: ("window", first, first + width),
    st.sampled_from([0, 0, 1, 2, 3, 12]),
    st.sampled_from([0, 1, 2, 4, 5, 6, math.inf, math.inf]),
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
        call("-", inner, inner),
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
        call("U", WINDOWS, inner, inner),
        call("stays", inner, st.integers(0, 5)),
    ]
    return st.sampled_from([atoms, *compound]).flatmap(lambda chosen: chosen)


FORMULAS = formulas(3)
