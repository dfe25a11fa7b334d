"""Trees and forests whose tests are temporal formulas."""

from __future__ import annotations

from collections.abc import Sequence
from contextlib import suppress
from functools import partial
from typing import Any

from ..core.checks import check_bool, check_choice, check_float, check_int
from ..core.errors import InputError
from ..data.convert import as_series
from ..data.series import Data, SeriesSet
from ..grammar.search import SEARCHES, Search, as_search
from ..models.bagging import Bagged
from ..models.base import Classifier, Regressor
from ..models.parameters import documented
from ..models.tree_model import TreeModel, depth_limit, pruned
from ..tree.criteria import ENTROPY, GINI, VARIANCE
from ..tree.deck import can_deal
from ..tree.grow import Learner, TreeLearner
from ..tree.pruning import Pruned, smoothed
from ..tree.target import Target
from .cases import carried_forward, find_attributes, given_once, with_attributes
from .evaluator import CACHE_MB
from .grammars import Grammar, as_grammar
from .splitter.context import FormulaSettings
from .splitter.learner import FormulaLearner
from .splitter.node import SplitLoss
from .splitter.thinning import StepLearner
from .steps import Steps

_CANDIDATES, _CANDIDATES_PER_CHANNEL = 2000, 30
_TRIED = 70  # candidates at a forest's node
_SHAPING = (
    *("max_features", "search", "loss", "size_penalty", "bootstrap", "oob_score"),
    *("max_depth", "min_samples_split", "min_samples_leaf"),
)

_MEANINGS = {
    "grammar": 'Which formulas may be used: "temporal", "classic" or a `Grammar`.',
    "differences": "Whether the grammar's `$difference` may subtract one channel from another.",
    "search": """A search, or its name, that explores the grammar afresh at each node. With None,
        `n_candidates` formulas are drawn once and shared by all nodes.""",
    "n_candidates": """How many formulas to draw. None means 2,000 and 30 more for each channel,
        or half as many again if the grammar draws shapes.""",
    "max_features": """How many of the candidates each node tries, each at a random threshold. With
        "auto", a classifier of whole series deals its tests from one deck, which is quick.
        Elsewhere, or if another parameter shapes the trees, "auto" is 70.""",
    "loss": """A function `loss(yes, no)` of each class's weight on the two sides of a test. None
        means 100 times their mean Gini impurity or, for one tree on steps, entropy.""",
    "size_penalty": """What each choice in a formula's derivation adds to its loss. None means 0.5,
        or 0.1 if the grammar fits no constants.""",
    "min_samples_leaf": "The fewest series, or episodes of a log, that a branch may have.",
    "cache_mb": "The most memory for the values of sub-expressions. It does not change the result.",
}


class _GrammarTrees(TreeModel):
    """What the trees and the forests share."""

    def __init_subclass__(cls) -> None:
        if cls.__doc__:
            cls.__doc__ = documented(cls.__doc__, cls._defaults(), _MEANINGS)
        super().__init_subclass__()

    grammar: Grammar | str
    search: Search | str | None
    n_candidates: int | None
    differences: bool
    loss: SplitLoss | None = None
    size_penalty: float | None
    max_depth: int | None
    min_samples_split: int
    min_samples_leaf: int
    cache_mb: float

    def _read(self, X: Any) -> Data:
        series = as_series(X, self.categorical)
        if isinstance(series, Steps):
            return carried_forward(series, given_once(series))
        if "$attribute" not in str(as_grammar(self.grammar)):
            return series
        return with_attributes(series, find_attributes(series))

    def _n_candidates(self, data: Data) -> int:
        if self.n_candidates is None:
            usual = _CANDIDATES + _CANDIDATES_PER_CHANNEL * len(data.names)
            has_shapes = "shape(" in str(as_grammar(self.grammar, isinstance(data, Steps)))
            return usual + usual // 2 * has_shapes
        return check_int("n_candidates", self.n_candidates, 1)

    def _grower(
        self, data: Data, target: Target, max_features: int = 0, significance_stop: bool = False
    ) -> TreeLearner:
        assert isinstance(data, SeriesSet)
        grammar, penalty = as_grammar(self.grammar, isinstance(data, Steps)), self.size_penalty
        if penalty is None:
            penalty = 0.5 if grammar.fits_constants else 0.1
        if not (self.loss is None or callable(self.loss)):
            raise InputError(
                f"loss must be a function of two lists of class weights, not {self.loss!r}"
            )
        # Entropy tells small risks apart, which Gini hardly does. A forest does so by its mean.
        criterion = ENTROPY if isinstance(data, Steps) and not max_features else GINI
        settings = FormulaSettings(
            grammar=grammar,
            search=None if self.search is None else as_search(self.search),
            n_candidates=self._n_candidates(data),
            criterion=criterion if target.classes else VARIANCE,
            loss=self.loss,
            size_penalty=check_float("size_penalty", penalty, 0),
            max_depth=depth_limit(self.max_depth),
            min_samples_split=check_int("min_samples_split", self.min_samples_split, 2),
            min_samples_leaf=check_int("min_samples_leaf", self.min_samples_leaf, 1),
            cache_mb=check_float("cache_mb", self.cache_mb, 0),
            seed=self._seed(),
            differences=check_bool("differences", self.differences),
            significance_stop=significance_stop,
            max_features=max_features,
        )
        if isinstance(data, Steps):
            return StepLearner(data, target, settings)
        return FormulaLearner(data, target, settings)

    def _save_param(self, name: str, value: Any) -> Any:
        if isinstance(value, Grammar):
            return {"grammar": str(value)}
        if type(value) in SEARCHES.values():
            return {"search": type(value).__name__.lower(), **vars(value)}
        return None

    @classmethod
    def _load_param(cls, name: str, saved: Any, plugins: Sequence[Any]) -> Any:
        settings = dict(saved)
        if "search" in settings:
            return SEARCHES[settings.pop("search")](**settings)
        if "grammar" in settings:
            with suppress(InputError):  # it may name plugins that the fitted formulas do not use
                return Grammar.parse(settings["grammar"], plugins)
        return None


class GrammarTreeClassifier(_GrammarTrees, Classifier):
    """A tree of temporal formulas, for classifying whole series or `Steps`.

    Each node takes the formula with the least loss plus size penalty.

    prune: With None, a grammar that fits constants stops where the best test gains no more than
        chance would, and the probabilities are smoothed. False grows on until the leaves are pure,
        and True also prunes as on tables.
    """

    prune: bool | None
    ccp_alpha: float | None
    max_leaves: int | None

    def __init__(
        self,
        *,
        grammar: Grammar | str = "temporal",
        differences: bool = True,
        search: Search | str | None = None,
        n_candidates: int | None = None,
        loss: SplitLoss | None = None,
        size_penalty: float | None = None,
        max_leaves: int | None = None,
        max_depth: int | None = None,
        min_samples_split: int = 2,
        min_samples_leaf: int = 1,
        prune: bool | None = None,
        ccp_alpha: float | None = None,
        cache_mb: float = CACHE_MB,
        positive: Any = None,
        threshold: float | None = None,
        class_weight: Any = None,
        categorical: Any = None,
        random_state: int = 0,
    ) -> None:
        self._keep(locals())

    def _learner(self, data: Data, target: Target) -> Learner:
        prune = check_choice("prune", self.prune, [None, True, False])
        grower = self._grower(data, target, significance_stop=prune is not False)
        tried = self._n_candidates(data)
        learner = pruned(grower, tried, bool(prune), self.ccp_alpha, self.max_leaves)
        if prune is None and self.ccp_alpha is None and as_grammar(self.grammar).fits_constants:
            return Pruned(learner, partial(smoothed, n_features=tried))
        return learner


class GrammarTreeRegressor(_GrammarTrees, Regressor):
    """A tree of temporal formulas that predicts a number, for whole series or `Steps`.

    prune: Stop where too few series, or stretches of a log, agree on the best test.

    >>> series = [{"heat": [1, peak, 2]} for peak in (3, 4, 8, 9)]
    >>> mt.GrammarTreeRegressor().fit(series, [10, 10, 30, 30]).predict(series[1:3])
    [10.0, 30.0]
    """

    prune: bool
    ccp_alpha: float | None
    max_leaves: int | None

    def __init__(
        self,
        *,
        grammar: Grammar | str = "temporal",
        differences: bool = True,
        search: Search | str | None = None,
        n_candidates: int | None = None,
        size_penalty: float | None = None,
        max_leaves: int | None = None,
        max_depth: int | None = None,
        min_samples_split: int = 2,
        min_samples_leaf: int = 1,
        prune: bool = True,
        ccp_alpha: float | None = None,
        cache_mb: float = CACHE_MB,
        categorical: Any = None,
        random_state: int = 0,
    ) -> None:
        self._keep(locals())

    def _learner(self, data: Data, target: Target) -> Learner:
        grower = self._grower(data, target, significance_stop=check_bool("prune", self.prune))
        return pruned(grower, self._n_candidates(data), False, self.ccp_alpha, self.max_leaves)


class _GrammarForest(Bagged, _GrammarTrees):
    """Grows its trees from a deck of tests, unless a parameter says how they must be grown."""

    max_features: int | str

    def _fit(self, data: Data, target: Target, executor: Any) -> None:
        n_trees, defaults = check_int("n_estimators", self.n_estimators, 1), self._defaults()
        is_free = all(repr(getattr(self, name)) == repr(defaults.get(name)) for name in _SHAPING)
        has_cuts = not isinstance(data, Steps) and as_grammar(self.grammar).fits_constants
        # A deck judges a test on numbers only by high and low, which many formulas fit by luck.
        if is_free and has_cuts and target.classes and can_deal(target, n_trees):
            learner = self._learner(data, target)
            assert isinstance(learner, FormulaLearner)
            self.ensemble_ = self._mean_of(list(learner.deal(n_trees, self.n_jobs, executor)))
        else:
            super()._fit(data, target, executor)

    def _learner(self, data: Data, target: Target) -> Learner:
        tried = _TRIED if self.max_features == "auto" else self.max_features
        return self._grower(data, target, check_int("max_features", tried, 1))


class GrammarForestClassifier(_GrammarForest, Classifier):
    """The mean of many extremely randomised trees of temporal formulas."""

    def __init__(
        self,
        *,
        n_estimators: int = 300,
        grammar: Grammar | str = "temporal",
        differences: bool = True,
        search: Search | str | None = None,
        n_candidates: int | None = None,
        max_features: int | str = "auto",
        loss: SplitLoss | None = None,
        size_penalty: float | None = 0.0,
        max_depth: int | None = None,
        min_samples_split: int = 2,
        min_samples_leaf: int = 1,
        bootstrap: bool = False,
        oob_score: bool = False,
        cache_mb: float = CACHE_MB,
        positive: Any = None,
        threshold: float | None = None,
        class_weight: Any = None,
        categorical: Any = None,
        n_jobs: int | None = 1,
        random_state: int = 0,
    ) -> None:
        self._keep(locals())


class GrammarForestRegressor(_GrammarForest, Regressor):
    """The mean of many extremely randomised trees of temporal formulas, for numbers."""

    def __init__(
        self,
        *,
        n_estimators: int = 300,
        grammar: Grammar | str = "temporal",
        differences: bool = True,
        search: Search | str | None = None,
        n_candidates: int | None = None,
        max_features: int | str = "auto",
        size_penalty: float | None = 0.0,
        max_depth: int | None = None,
        min_samples_split: int = 2,
        min_samples_leaf: int = 1,
        bootstrap: bool = False,
        oob_score: bool = False,
        cache_mb: float = CACHE_MB,
        categorical: Any = None,
        n_jobs: int | None = 1,
        random_state: int = 0,
    ) -> None:
        self._keep(locals())
