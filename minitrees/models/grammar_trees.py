"""Trees and forests whose tests are temporal formulas."""

from __future__ import annotations

from typing import Any

from ..data.convert import as_series
from ..data.series import Data
from ..grammar.search import Search, as_search
from ..temporal.grammars import Grammar, as_grammar
from ..tree.formula_finder import FormulaLearner
from ..tree.grow import Learner
from ..tree.target import Target
from .base import Classifier
from .ensemble import Ensemble
from .tree_model import TreeModel, depth_limit


class GrammarTreeClassifier(TreeModel, Classifier):
    def __init__(
        self,
        *,
        grammar: Grammar | str = "classic",
        search: Search | str = "montecarlo",
        max_depth: int | None = None,
        random_state: int = 0,
    ) -> None:
        self._keep(locals())

    def _read(self, X: Any) -> Data:
        return as_series(X, self.categorical)

    def _learner(self, data: Data, target: Target) -> Learner:
        grammar, search = as_grammar(self.grammar), as_search(self.search)
        return FormulaLearner(data, target, grammar, search, depth_limit(self.max_depth), 0.1)


class GrammarForestClassifier(Ensemble, GrammarTreeClassifier):
    def __init__(
        self,
        *,
        n_estimators: int = 10,
        grammar: Grammar | str = "classic",
        search: Search | str = "montecarlo",
        max_depth: int | None = None,
        n_jobs: int | None = 1,
        random_state: int = 0,
    ) -> None:
        self._keep(locals())
