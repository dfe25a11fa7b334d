"""The splitter of a forest, whose trees are extremely randomised (Geurts et al., 2006)."""

from __future__ import annotations

import math
from collections.abc import Sequence
from functools import partial
from random import Random

from ...data.columns import pick
from ...tree.grow import Split
from ...tree.node import Cut
from .candidates import Candidate
from .context import SearchContext
from .node import FormulaNode, Trial

_ATTEMPTS = 5  # a few unlucky draws must not end a branch


def random_split(
    context: SearchContext, draws: Sequence[Candidate], rng: Random, node: FormulaNode
) -> Split | None:
    """The best of a few of the `draws`, each tried at a random cut."""
    for _ in range(_ATTEMPTS):
        few = rng.choices(draws, k=context.settings.max_features) if draws else ()
        trials = context.trials(node, partial(node.random_trial, rng), few, rng)
        for trial in sorted(trials, key=Trial.total):
            scores = pick(trial.candidate.per_series(), node.rows)
            formula = trial.candidate.finished(_widened(trial.cut, scores))
            if formula is not None:
                passes = [score > trial.cut.below for score in scores]
                return context.split(node, formula, passes, trial.total())
    return None


def _widened(cut: Cut, scores: Sequence[float]) -> Cut:
    """From a cut at one point to one that reaches halfway to the nearest score on each side."""
    at = cut.below
    below, above = max(s for s in scores if s <= at), min(s for s in scores if s > at)
    if math.isinf(below) or math.isinf(above):
        return Cut(cut.gain, below, above)
    return Cut(cut.gain, below / 2 + at / 2, above / 2 + at / 2)
