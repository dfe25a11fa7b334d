"""Forests of formulas, whose trees are extremely randomised (Geurts et al., 2006).

A node tries a few candidates, each at a random cut. `random_split` draws the cuts afresh, and can
obey any setting. `dealt_forest` draws them once, for the deck of tree/deck.py, and is far quicker.
"""

from __future__ import annotations

import math
from bisect import bisect_right
from collections.abc import Iterator, Sequence
from functools import cache, partial
from itertools import repeat
from operator import gt
from random import Random
from typing import Any

from ...core.bits import from_flags
from ...core.compat import popcount
from ...core.seeds import stream
from ...data.columns import pick
from ...grammar.expressions import head, parts
from ...tree.deck import Test, deal_forest
from ...tree.grow import Split
from ...tree.node import Cut
from ...tree.tree import Tree
from .candidates import Candidate
from .context import SearchContext
from .node import FormulaNode, Trial, somewhere_between
from .soft_split import alike_groups

_ATTEMPTS = 5  # a few unlucky draws must not end a branch
_CUTS = 4  # in the deck, for each draw of a candidate
_BREADTH = 12  # of a hand, over a table's, since most formulas tell nothing


def random_split(
    context: SearchContext, draws: Sequence[Candidate], rng: Random, node: FormulaNode
) -> Split | None:
    """The best of a few of the `draws`, each tried at a random cut."""
    for _ in range(_ATTEMPTS):
        few = rng.choices(draws, k=context.settings.max_features) if draws else ()
        trials = context.trials(node, partial(node.random_trial, rng), few, rng)
        for trial in sorted(trials, key=Trial.total):
            scores = pick(trial.candidate.per_series(), node.rows)
            formula = trial.candidate.finished(_widened(trial.cut.below, sorted(scores)))
            if formula is not None:
                passes = [score > trial.cut.below for score in scores]
                return context.split(node, formula, passes, trial.total())
    return None


def dealt_forest(
    context: SearchContext,
    draws: dict[Candidate, int],
    n_trees: int,
    n_jobs: int | None,
    executor: Any,
) -> list[Tree]:
    """The trees, from candidates that were each drawn so many times.

    Most tests are never chosen. So each goes by a number, and its opposite by that number's
    complement, until the trees are grown and those that they use are written as formulas.
    """
    seed, cuts = context.settings.seed, list[tuple[Candidate, Cut]]()
    rng, groups = stream(seed, "cuts"), alike_groups(context.root(context.target.rows()).node)

    def make_tests(cases: list[int]) -> list[Test]:
        tests: list[Test] = []
        for candidate, times in draws.items():
            scores = pick(candidate.per_series(), cases)
            names_a_category = "text" in map(head, parts(candidate.expression))
            for cut in _random_cuts(candidate, sorted(scores), groups, times * _CUTS, rng):
                passing = from_flags(map(gt, scores, repeat(cut.below)))
                # Tests of a common category are dealt less, so an unseen one joins the many.
                if not names_a_category or rng.random() * len(cases) > popcount(passing):
                    number: Any = len(cuts)
                    cuts.append((candidate, cut))
                    tests.append(Test(number, ~number, passing))
        return tests

    @cache
    def written(number: Any) -> Any:
        if number < 0:
            return written(~number).opposites()[0]
        candidate, cut = cuts[number]
        return context.test(candidate.formula(cut))

    trees = deal_forest(make_tests, context.target, n_trees, seed, n_jobs, executor, _BREADTH)
    for tree in trees:
        tree.predicates[1:] = map(written, tree.predicates[1:])
    return trees


def _random_cuts(
    candidate: Candidate,
    ordered: Sequence[float],
    groups: Sequence[Sequence[int]],
    count: int,
    rng: Random,
) -> Iterator[Cut]:
    """Cuts between series of two groups. Groups are equally likely, to give rare classes a say."""
    scores, uniform = candidate.per_series(), rng.random
    groups = list(filter(None, groups))
    for _ in range(count if candidate.is_writable() else 0):
        first = int(uniform() * len(groups))
        second = first - 1 - int(uniform() * (len(groups) - 1))
        one, other = groups[first], groups[second]
        ends = scores[one[int(uniform() * len(one))]], scores[other[int(uniform() * len(other))]]
        at = somewhere_between(*ends, uniform()) if candidate.free else 0
        if ordered[0] <= at < ordered[-1]:
            cut = _widened(at, ordered)
            if not candidate.splits_hairs(cut):
                yield cut


def _widened(at: float, ordered: Sequence[float]) -> Cut:
    """From a cut at one point to one that reaches halfway to the nearest score on each side."""
    position = bisect_right(ordered, at)
    below, above = ordered[position - 1 : position + 1]
    if math.isinf(below) or math.isinf(above):
        return Cut(0.0, below, above)
    return Cut(0.0, below / 2 + at / 2, above / 2 + at / 2)
