"""A plugin: three operators as plain functions of one series. spikes.grammar uses them."""

import minitrees as mt

plugin = mt.Plugin("spikes")


@plugin.operator("{0} jumps by more than {1}")
def jumps(x: mt.Signal, size: float) -> mt.Condition:
    """A condition is true or false at each step. A missing value is NaN."""
    return [False] + [abs(now - before) > size for before, now in zip(x, x[1:])]


@plugin.operator("the fall of {0} from its peak so far")
def drawdown(x: mt.Signal) -> mt.Signal:
    """A signal has a number at each step."""
    peak, falls = float("-inf"), []
    for value in x:
        peak = value if value > peak else peak
        falls.append(peak - value)
    return falls


@plugin.operator("the number of times that {0} crosses zero")
def crossings(x: mt.Signal) -> float:
    """One number may stand for the whole series."""
    return sum(before * now < 0 for before, now in zip(x, x[1:]))
