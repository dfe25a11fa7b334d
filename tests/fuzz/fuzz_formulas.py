"""Fuzz formulas and grammars: `python tests/fuzz/fuzz_formulas.py -max_total_time=60`.

This needs atheris. test_fuzz_formulas.py runs the same checks on inputs from Hypothesis.
"""

import re
import sys
from contextlib import suppress
from pathlib import Path

FORMULAS = [
    "G(a > 0.5 -> F[0,5](b < -2e-1)) or not door U[1,inf] mode == 'on'",
    "F(stays(abs(change(a) - `b`) >= 1, 2) and count[0,3](door) != 2)",
    "mean[1,2](change_over(a, 2)) < sd(b) and share(a > b) > 0.5 or range(a) == rise(b)",
    "F(jumps(drawdown(a), 1)) -> crossings(b) > 0",
    "G(sd[-2,0](a * b) / (a + 1) < -b implies door since[0:1.5min] once[1:2] a > 0)",
    "historically (prev door until[0,2s] next a > 0) or F[-inf,-1](share[-1h,500ms](door) > 0)",
]
GRAMMARS = [
    "t = G(c) | F[$half](c) @2 # note\nc = c and c | $numeric < level(n, 3) | $category\nn = 1..3",
    "t = F(x > ?(0.1) and F[1,?(n)](x < ?)) | count[w](`door`) > ?\nx = `a` | $difference\n"
    "w = [0,n] | [n,inf]\nn = 0..4 by 2",
    "t = F(jumps($numeric, ?)) | F(stays($boolean, ?)) | share(mean[0,1](`b`) > ?) >= 0.5",
    "t = F(G[n,0](`a` / `b` > ?)) | F[d,inf](`door` since[0,d] `a` > ?)\nn = -2..1\nd = 1s | 2min",
]
PIECES = [*"()[],|?@=<>-`'\"\\$#. \n012", "", "..", "->", "==", "inf", "1e308", "-1", "0.5", "1e9"]
PIECES += ["a", "mode", "door", "true", "not", "and", "U", "G", "t", "n", "x", "level", "count"]
PIECES += ["window", "text", "stays", "crossings(a)", "'on'", "$rare", "\\u{d800}", "²", "\0"]
PIECES += [*"+*/:", "since", "once", "next", "until", "-inf", "-2", "1h", "-5s", "ms", "seconds"]
SERIES = [
    {"a": [0, 1, 2], "b": [1e308, -1e308, None], "door": [True, False, None], "mode": ["on"] * 3},
    {"a": [5], "b": [0], "door": [True], "mode": ["off"]},
    {"a": [None, 1], "b": [1, 2], "door": [False, False], "mode": [None, "on"]},
]
TIMES = [[0, 1, 1], [5], [0.5, 90]]
_plugins = []


def edited(text, edits):
    """Each edit replaces so many tokens, from a position on, with one of the pieces."""
    tokens = re.findall(r"\$?\w+\s*|.\s*", text)
    for position, removed, piece in edits:
        position %= len(tokens)
        tokens[position : position + removed % 3] = [PIECES[piece % len(PIECES)] + " "]
    return "".join(tokens)


def check(text):
    """Only our own errors may come out, and whatever is accepted prints as text that reads back."""
    import minitrees as mt

    if not _plugins:
        _plugins.append(mt.Plugin.load(Path(__file__).parents[2] / "grammars" / "spikes.py"))
    series = mt.SeriesSet([{**one, "t": t} for one, t in zip(SERIES, TIMES)], time="t")
    formulas, grammar = [], None
    with suppress(mt.MinitreesError):
        formulas.append(mt.Formula(text, _plugins))
    with suppress(mt.MinitreesError):
        grammar = mt.Grammar.parse(text, _plugins)
    if grammar:
        assert mt.Grammar.parse(str(grammar), _plugins) == grammar
        with suppress(mt.MinitreesError):
            tree = mt.GrammarTreeClassifier(grammar=grammar, n_candidates=8).fit(series, [0, 1, 2])
            formulas += [test.formula for test in tree.ensemble_.members[0].predicates[1:]]
    for formula in formulas:
        assert mt.Formula(str(formula), _plugins) == formula
        assert formula.english().isprintable() and str(formula).isprintable()
        with suppress(mt.MinitreesError):
            truths = formula.holds(series)
            assert formula.simplified().holds(series) == truths
            assert [formula.evidence(series.take([i])).holds for i in range(3)] == truths
            for truth, margin in zip(truths, formula.robustness(series)):
                assert margin >= 0 if truth else margin <= 0


def check_bytes(data):
    """The first byte chooses between raw text and edits of a sound formula or grammar."""
    seeds = FORMULAS + GRAMMARS
    if data and data[0] < 224:
        check(edited(seeds[data[0] % len(seeds)], zip(data[1:13:3], data[2::3], data[3::3])))
    else:
        check(data[1:].decode("utf-8", "replace"))


if __name__ == "__main__":
    import atheris

    sys.path.insert(0, str(Path(__file__).parents[2]))
    with atheris.instrument_imports():
        import minitrees.temporal.estimators  # noqa: F401
    atheris.Setup(sys.argv, check_bytes)
    atheris.Fuzz()
