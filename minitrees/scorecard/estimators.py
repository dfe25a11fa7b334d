"""Scorecards as estimators: their parameters, and the columns of a table as features."""

from __future__ import annotations

import math
from collections.abc import Mapping, Sequence
from functools import partial
from typing import Any

from ..core.checks import check_int
from ..core.collector import collector_paused
from ..core.errors import InputError
from ..core.parts import optional
from ..data.columns import NumericColumn, is_empty, pick
from ..data.schema import Names
from ..data.series import Data, SeriesSet, holds_series
from ..data.table import Table
from ..models.base import Classifier, Regressor
from ..models.tree_model import TreeModel
from ..tree.binning import rare_categories
from ..tree.ensemble import TreeEnsemble
from ..tree.importances import Importances
from ..tree.links import IDENTITY, SOFTMAX
from ..tree.predicates import Interval
from ..tree.target import Target
from ..tree.tree import Tree
from . import card
from .features import Categories, Feature, Numbers
from .fitting import Limits, Term, fit_terms
from .losses import LogLoss, SquaredLoss
from .trees import as_trees, no_term

_PAGE, _PER_CLASS = 100, 15  # the most numbers on a card; very many classes need more
_FORMULAS, _MOST_RUNGS, _DRAWS, _THRIFTY_DRAWS = 30, 64, 8000, 1500
_PLENTY = 150  # series of each class, from which the data can place the steps
_FRESH = 5  # cases' worth of evidence in a window of a log


class Scorecard(TreeModel):
    """What the classifier and the regressor share."""

    max_steps: int
    max_pairs: int
    max_terms: int | str | None
    monotone: Mapping[Any, int] | None
    grammar: Any
    n_candidates: int | None
    _single = False

    @property
    def n_values_(self) -> int:
        """How many numbers of points the card prints, its start included."""
        return sum(1 + len(one.lines) for one in card.cards(self._ensemble()))

    def explain(self, case: Any) -> Any:
        """The lines of the card that hold for `case`, with their points. Print it."""
        explanation = optional("scorecard.explanation").PointsExplanation
        return explanation(self._ensemble(), self._conform_one(case))

    def importances(self, kind: str = "gain") -> Importances:
        """Each feature's share of the points at stake, or for `kind="rows"` of the rows split."""
        return card.importances(self._ensemble()) if kind == "gain" else super().importances(kind)

    @collector_paused()  # which would go over a card's thousands of tests again and again
    def _predict(self, data: Data) -> list[Any]:
        return super()._predict(data)

    def _read(self, X: Any) -> Data:
        if not holds_series(X):
            return super()._read(X)
        return self._formula_tree()._read(X)  # type: ignore[no-any-return]

    def _formula_tree(self) -> Any:
        """A tree of formulas, which knows how to read series and how to save a grammar."""
        tree = optional("temporal.estimators").GrammarTreeClassifier
        return tree(grammar=self.grammar, categorical=self.categorical)

    def _save_param(self, name: str, value: Any) -> Any:
        if name == "grammar":
            return self._formula_tree()._save_param(name, value)
        return super()._save_param(name, value)

    @classmethod
    def _load_param(cls, name: str, saved: Any, plugins: Sequence[Any]) -> Any:
        if name == "grammar":
            return cls()._formula_tree()._load_param(name, saved, plugins)
        return super()._load_param(name, saved, plugins)

    def _fit(self, data: Data, target: Target, executor: Any) -> None:
        rows, width = target.rows(), len(target.classes or [None])
        weights = target.weights and pick(target.weights, rows)
        target = Target(pick(target.values, rows), target.classes, weights)
        limits, evidence = self._limits(width), list(weights or [1.0] * len(rows))
        even = target.without_class_weights().weights
        is_by_class = not even or getattr(self, "class_weight", None)  # and so are not repeats
        if is_by_class or not _are_counts(evidence, data, rows, target):
            evidence = _effective(even or [1.0] * len(rows))
        if isinstance(data, Table):
            if self.grammar != "temporal":
                raise InputError("grammar is for series, but the data is a table")
            trees, base = self._backfit(self._features(data, rows), target, evidence, limits)
        else:
            series = data.take(rows) if len(rows) < len(data) else data
            trees, base = self._fit_formulas(series, target, evidence, limits)
        link, members = SOFTMAX if target.classes else IDENTITY, trees or [no_term(target)]
        self.ensemble_ = TreeEnsemble(self.schema_, self._classes, members, link, base)

    def _backfit(
        self, features: Sequence[Feature], target: Target, evidence: list[float], limits: Limits
    ) -> tuple[list[Tree], list[float]]:
        """Fit a term for each feature and output."""
        width = len(target.classes or [None])
        loss = LogLoss(target, evidence) if target.classes else SquaredLoss(target.values, evidence)
        outputs = [1] if width == 2 else range(width)  # of two classes, the first stays at 0
        # Points for another class would take probability from the positive one.
        steered = self._decision.positive if len(outputs) > 1 else outputs[0]
        terms = [
            Term(feature, output)
            for output in (outputs if len(set(target.values)) > 1 else ())
            for feature in features
            if feature.n_bins > 1 and (output == steered or not feature.direction)
        ]
        return as_trees(fit_terms(terms, loss, limits), loss, target)

    def _fit_formulas(
        self, series: SeriesSet, target: Target, evidence: list[float], limits: Limits
    ) -> tuple[list[Tree], list[float]]:
        if self.monotone:
            raise InputError("monotone is for the columns of a table, but the data is series")
        if len(set(target.values)) == 1:
            return self._backfit([], target, evidence, limits)
        limits = limits._replace(steps=min(limits.steps, _MOST_RUNGS), pairs=0)
        limits = limits._replace(terms=_FORMULAS) if self.max_terms is None else limits
        keeps_all = self.max_terms == "all"
        thrifty = keeps_all and self.grammar == "temporal" and series.schema.window is None
        ladders, usual = optional("scorecard.ladders"), _THRIFTY_DRAWS if thrifty else _DRAWS
        formulas = ladders.Formulas(series, self.grammar, self._seed(), thrifty)
        draws = usual if self.n_candidates is None else self.n_candidates
        draws = check_int("n_candidates", draws, 1)
        learner = optional("scorecard.series").SeriesCard(formulas, target, limits, draws)
        if keeps_all:
            with collector_paused():
                return learner.with_all_terms()  # type: ignore[no-any-return]
        plenty = len(series) / (_PLENTY * max(len(target.classes or ()), 2))
        if plenty < 1 and formulas.overlap == 1:
            return learner.by_ridge()  # type: ignore[no-any-return]
        # Neighbouring steps are near copies, so each is only part of a case's worth of evidence.
        copies = max(1, min(formulas.overlap / _FRESH, plenty))
        return self._backfit(learner.chosen(), target, [e / copies for e in evidence], limits)

    def _limits(self, width: int) -> Limits:
        steps = check_int("max_steps", self.max_steps, 2)
        pairs = check_int("max_pairs", self.max_pairs)
        if self.max_terms == "all":
            return Limits(steps, pairs, math.inf, math.inf)
        terms = math.inf if self.max_terms is None else check_int("max_terms", self.max_terms, 1)
        return Limits(steps, pairs, terms, max(_PAGE, _PER_CLASS * width) - width)

    def _features(self, data: Table, rows: list[int]) -> list[Feature]:
        directions = self._directions(data)
        features: list[Feature] = []
        for at, column in enumerate(column.take(rows) for column in data.columns):
            if is_empty(column):
                continue
            if isinstance(column, NumericColumn):
                between = partial(Interval, column.name)
                features.append(Numbers(column.values, between, directions.get(at, 0)))
            else:
                rare = set() if column.name in data.keep else rare_categories(column)
                features.append(Categories(column, rare))
        return features

    def _directions(self, table: Table) -> dict[int, int]:
        """The `monotone` signs by column number, as they apply to the points that are fitted."""
        if not isinstance(self.monotone or {}, Mapping):
            raise InputError("monotone must be a dict, such as {'age': +1}")
        directions, width = {}, len(self._classes or ())
        for name, sign in (self.monotone or {}).items():
            at = Names(table.names).position(name)
            if sign not in (1, 0, -1):
                raise InputError(f"monotone[{name!r}] must be +1, -1 or 0, not {sign!r}")
            if sign and table.columns[at].field.categories:
                raise InputError(f"monotone needs numbers, but {name!r} has categories")
            if sign and width > 2 and self._decision.positive is None:
                raise InputError("with many classes, monotone needs positive= (--positive)")
            directions[at] = -sign if width == 2 and self._decision.positive == 0 else sign
        return directions

    def _describe(self) -> str:
        return card.describe(self._ensemble())

    def _repr_svg_(self) -> str | None:
        return optional("scorecard.pictures").picture(self.ensemble_) if self.ensemble_ else None

    def _report(self) -> Any:
        """What to call this model in a report, and the section on how it decides."""
        return "a scorecard", optional("scorecard.pictures").report_section(self._ensemble())


def _are_counts(weights: list[float], data: Data, rows: list[int], target: Target) -> bool:
    """Whether weights count repeats of a row. A survey's are whole too, but add no evidence.

    Among counts some row stands for one case, or else the rows are the cells of a contingency
    table: each profile comes with several classes, and with each only once.
    """
    if any(weight % 1 for weight in weights):
        return False
    if min(weights) == 1 or not (isinstance(data, Table) and target.classes):
        return min(weights) == 1
    profiles = list(zip(*(column.take(rows).cells() for column in data.columns)))
    return len(set(zip(profiles, target.values))) == len(rows) >= 1.5 * len(set(profiles))


def _effective(weights: Sequence[float]) -> list[float]:
    """Weights that only say which rows matter more, scaled to Kish's effective sample size."""
    heaviest = max(weights)
    shares = [max(weight / heaviest, 1e-12) for weight in weights]
    scale = math.fsum(shares) / math.fsum(share * share for share in shares)
    return [share * scale for share in shares]


class ScorecardClassifier(Scorecard, Classifier):
    """A card of points that add up to the log odds of a class, to be read and used by hand.

    It is a generalised additive model with pairs (Lou et al., 2013), cut down to a few steps.

    max_steps: The most steps in a column's term.
    max_pairs: The most 2 x 2 tables, for two columns that matter together.
    max_terms: The most columns and pairs, or formulas; None for a page of them, or "all".
    grammar: For series and `Steps`, the formulas to use: "temporal", "classic" or a `Grammar`.
    n_candidates: How many formulas to draw from it; None for a few thousand.
    monotone: A dict from column to +1 or -1: the positive class's probability never falls, or
        never rises, with it.

    >>> ages = list(range(20, 60)) * 3
    >>> health = ["ill" if age > 49 else "well" for age in ages]
    >>> card = mt.ScorecardClassifier().fit({"age": ages}, health)
    >>> card.predict({"age": [30, 55]})
    ['well', 'ill']
    """

    def __init__(
        self,
        *,
        max_steps: int = 8,
        max_pairs: int = 8,
        max_terms: int | str | None = None,
        monotone: Mapping[Any, int] | None = None,
        grammar: Any = "temporal",
        n_candidates: int | None = None,
        positive: Any = None,
        threshold: float | None = None,
        class_weight: Any = None,
        categorical: Any = None,
        random_state: int = 0,
    ) -> None:
        self._keep(locals())


class ScorecardRegressor(Scorecard, Regressor):
    """A card of points that add up to the prediction, learned as `ScorecardClassifier` is.

    max_steps: The most steps in a column's term.
    max_pairs: The most 2 x 2 tables, for two columns that matter together.
    max_terms: The most columns and pairs, or formulas; None for a page of them, or "all".
    grammar: For series and `Steps`, the formulas to use: "temporal", "classic" or a `Grammar`.
    n_candidates: How many formulas to draw from it; None for a few thousand.
    monotone: A dict from column to +1 or -1: the prediction never falls, or never rises, with it.

    >>> rooms = {"rooms": [1, 2, 3, 4] * 9, "view": ["sea"] * 18 + ["yard"] * 18}
    >>> rent = [500 + 200 * (n > 2) + 90 * (view == "sea") for n, view in zip(*rooms.values())]
    >>> mt.ScorecardRegressor().fit(rooms, rent).predict_one({"rooms": 4, "view": "sea"})
    790.0
    """

    def __init__(
        self,
        *,
        max_steps: int = 8,
        max_pairs: int = 8,
        max_terms: int | str | None = None,
        monotone: Mapping[Any, int] | None = None,
        grammar: Any = "temporal",
        n_candidates: int | None = None,
        categorical: Any = None,
        random_state: int = 0,
    ) -> None:
        self._keep(locals())
