"""Trees and forests whose tests are temporal formulas."""

from __future__ import annotations

from collections.abc import Sequence
from contextlib import suppress
from typing import Any, NamedTuple

from ..core.checks import check_choice, check_float, check_int
from ..core.errors import InputError
from ..data.convert import as_series
from ..data.series import Data, SeriesSet
from ..grammar.search import SEARCHES, Search, as_search
from ..models.bagging import Bagged
from ..models.base import Classifier
from ..models.tree_model import TreeModel, depth_limit, pruned
from ..tree.grow import Learner
from ..tree.target import Target
from .evaluator import CACHE_MB
from .grammars import Grammar, as_grammar
from .splitter.cuts import SplitLoss, gini_loss
from .splitter.finder import Settings
from .splitter.learner import FormulaLearner

_CANDIDATES, _CANDIDATES_PER_CHANNEL = 2000, 30


class Unsaved(NamedTuple):
    """In a loaded model, a parameter that needs code. The model predicts without it."""

    saved: dict[str, Any]

    def __repr__(self) -> str:
        return "<left out of the model file; set it before fitting again>"


class _GrammarTrees(TreeModel, Classifier):
    """What the tree and the forest share."""

    grammar: Grammar | str
    search: Search | str | None
    n_candidates: int | None
    loss: SplitLoss | None
    size_penalty: float | None
    max_depth: int | None
    min_samples_split: int
    min_samples_leaf: int
    cache_mb: float

    def _read(self, X: Any) -> Data:
        return as_series(X, self.categorical)

    def _grower(
        self, data: Data, target: Target, max_features: int = 0, stop_at_flukes: bool = False
    ) -> FormulaLearner:
        assert isinstance(data, SeriesSet)
        grammar, penalty = as_grammar(self.grammar), self.size_penalty
        n_candidates = self.n_candidates
        if n_candidates is None:
            n_candidates = _CANDIDATES + _CANDIDATES_PER_CHANNEL * len(data.names)
        if penalty is None:
            penalty = 0.5 if grammar.fits_constants else 0.1
        if not (self.loss is None or callable(self.loss)):
            raise InputError(
                f"loss must be a function of two lists of class weights, not {self.loss!r}"
            )
        settings = Settings(
            grammar,
            None if self.search is None else as_search(self.search),
            check_int("n_candidates", n_candidates, 1),
            self.loss or gini_loss,
            check_float("size_penalty", penalty, 0),
            depth_limit(self.max_depth),
            check_int("min_samples_split", self.min_samples_split, 2),
            check_int("min_samples_leaf", self.min_samples_leaf, 1),
            check_float("cache_mb", self.cache_mb, 0),
            self._seed(),
            stop_at_flukes,
            max_features,
        )
        return FormulaLearner(data, target, settings)

    def _save_param(self, name: str, value: Any) -> Any:
        if isinstance(value, Grammar):
            return {"grammar": str(value)}
        if type(value) in SEARCHES.values():
            return {"search": type(value).__name__.lower(), **vars(value)}
        if isinstance(value, Unsaved):
            return value.saved
        return {"code": getattr(value, "__name__", type(value).__name__)}

    @classmethod
    def _load_param(cls, name: str, saved: Any, plugins: Sequence[Any]) -> Any:
        settings = dict(saved)
        if "search" in settings:
            return SEARCHES[settings.pop("search")](**settings)
        if "grammar" in settings:
            with suppress(InputError):  # it may name plugins that the fitted formulas do not use
                return Grammar.parse(settings["grammar"], plugins)
        return Unsaved(settings)


class GrammarTreeClassifier(_GrammarTrees):
    """A tree of temporal formulas, for classifying series.

    `grammar` says which formulas may be used. By default `n_candidates` of them are drawn once
    and tried at every node; a `search` explores the grammar afresh at each node instead. The
    best has the least `loss(yes, no)`, which gets each class's weight on the two sides, plus
    `size_penalty` for each choice in its derivation.

    If the grammar fits constants, growth stops where the best test looks like a fluke.
    `prune=False` grows on until leaves are pure, and `prune=True` also prunes as on tables.
    """

    prune: bool | None
    ccp_alpha: float | None

    def __init__(
        self,
        *,
        grammar: Grammar | str = "temporal",
        search: Search | str | None = None,
        n_candidates: int | None = None,
        loss: SplitLoss | None = None,
        size_penalty: float | None = None,
        max_depth: int | None = None,
        min_samples_split: int = 2,
        min_samples_leaf: int = 1,
        prune: bool | None = None,
        ccp_alpha: float | None = None,
        cache_mb: float = CACHE_MB,
        class_weight: Any = None,
        categorical: Any = None,
        random_state: int = 0,
    ) -> None:
        self._keep(locals())

    def _learner(self, data: Data, target: Target) -> Learner:
        prune = check_choice("prune", self.prune, [None, True, False])
        grower = self._grower(data, target, stop_at_flukes=prune is not False)
        return pruned(grower, bool(prune), self.ccp_alpha)


class GrammarForestClassifier(Bagged, _GrammarTrees):
    """The mean of many extremely randomised trees of temporal formulas.

    Each node tries `max_features` of the candidates, each with a random constant. The other
    parameters are those of `GrammarTreeClassifier`.
    """

    max_features: int

    def __init__(
        self,
        *,
        n_estimators: int = 300,
        grammar: Grammar | str = "temporal",
        search: Search | str | None = None,
        n_candidates: int | None = None,
        max_features: int = 70,
        loss: SplitLoss | None = None,
        size_penalty: float | None = 0.0,
        max_depth: int | None = None,
        min_samples_split: int = 2,
        min_samples_leaf: int = 1,
        bootstrap: bool = False,
        oob_score: bool = False,
        cache_mb: float = CACHE_MB,
        class_weight: Any = None,
        categorical: Any = None,
        n_jobs: int | None = 1,
        random_state: int = 0,
    ) -> None:
        self._keep(locals())

    def _learner(self, data: Data, target: Target) -> Learner:
        return self._grower(data, target, check_int("max_features", self.max_features, 1))
