import math

import pytest

import minitrees as mt
from minitrees.grammar.expressions import nesting

plugin = mt.Plugin("sums")


@plugin.operator("{0} plus {1}")
def add(a: float, b: float) -> float:
    return a + b


@plugin.operator("the digits {0}")
def digits(a: int, b: int, c: int, d: int, e: int, f: int) -> float:
    return abs(a - 3) + abs(b - 1) + abs(c - 4) + abs(d - 1) + abs(e - 5) + abs(f - 9)


SUMS = mt.Grammar.parse("E = `x` | 1..2 | add(E, E)", [plugin])
SEARCHES = [
    mt.MonteCarlo(3000, 3),
    mt.Exhaustive(3),
    mt.Genetic(200, 5, 3),
    mt.CrossEntropy(200, 5, 3),
]


def error(expression):
    return sum(abs(SUMS.evaluate(expression, {"x": x}) - (2 * x + 1)) for x in (0, 10))


@pytest.mark.parametrize("search", SEARCHES, ids=repr)
def test_each_search_finds_the_best_and_ranks_the_next(search):
    seen = []
    best = search.minimize(SUMS, lambda e: seen.append(e) or error(e), k=5, size_penalty=0.01)
    assert error(best.expression) == 0 and best.loss == pytest.approx(0.05)
    assert len(seen) == len(set(seen)) and max(map(nesting, seen)) == 3
    losses = [loss for _, loss in best.ranking]
    assert len(losses) == 5 and losses == sorted(losses) and best.ranking[0] == best[:2]
    assert search.minimize(SUMS, error, k=5, size_penalty=0.01) == best


def test_adaptive_searches_beat_blind_draws_where_parts_add_up():
    rules = "".join(f"\n{name} = 0..9" for name in "abcdef")
    grammar = mt.Grammar.parse("code = digits(a, b, c, d, e, f)" + rules, [plugin])

    def total(search):
        runs = (
            search.minimize(grammar, lambda e: grammar.evaluate(e, {}), seed) for seed in range(3)
        )
        return sum(best.loss for best in runs)

    assert total(mt.MonteCarlo(1500)) >= 6
    assert total(mt.Genetic(100, 15)) == total(mt.CrossEntropy(100, 15)) == 0


def test_nan_is_the_worst_loss():
    best = mt.Exhaustive(1).minimize(SUMS, lambda e: 5 if e == 2 else math.nan)
    assert best[:2] == (2, 5)


def test_the_trace_reports_each_improvement():
    losses = []
    with mt.listen(lambda event: losses.append(event.data["loss"]), "trace"):
        mt.Exhaustive(3).minimize(SUMS, error)
    assert losses[0] == 12 and losses[-1] == 0 and losses == sorted(set(losses), reverse=True)
