"""Scorecards as estimators: their parameters, and the columns of a table as features."""

from __future__ import annotations

import math
from collections.abc import Mapping, Sequence
from functools import partial
from typing import Any

from ..core.checks import check_int
from ..core.errors import InputError
from ..core.parts import optional
from ..data.columns import NumericColumn, is_empty, pick
from ..data.schema import Names
from ..data.series import Data
from ..data.table import Table
from ..models.base import Classifier, Regressor
from ..models.tree_model import TreeModel
from ..tree.binning import rare_categories
from ..tree.ensemble import TreeEnsemble
from ..tree.importances import Importances
from ..tree.links import IDENTITY, SOFTMAX
from ..tree.predicates import Interval
from ..tree.target import Target
from . import card
from .features import Categories, Feature, Numbers
from .fitting import Limits, Term, fit_terms
from .losses import LogLoss, Loss, SquaredLoss
from .trees import as_trees

_PAGE, _PER_CLASS = 100, 15  # the most numbers on a card; very many classes need more


class Scorecard(TreeModel):
    """What the classifier and the regressor share."""

    max_steps: int
    max_pairs: int
    max_terms: int | str | None
    monotone: Mapping[Any, int] | None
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

    def _fit(self, data: Data, target: Target, executor: Any) -> None:
        rows, width = target.rows(), len(target.classes or [None])
        weights = target.weights and pick(target.weights, rows)
        target = Target(pick(target.values, rows), target.classes, weights)
        limits, evidence = self._limits(width), self._evidence(weights or [1.0] * len(rows))
        loss: Loss = (
            LogLoss(target.values, width, evidence)
            if target.classes
            else SquaredLoss(target.values, evidence)
        )
        outputs = [1] if width == 2 else range(width)  # of two classes, the first stays at 0
        terms = self._terms(data, rows, outputs) if len(set(target.values)) > 1 else []
        trees, base = as_trees(fit_terms(terms, loss, limits), loss, target)
        link = SOFTMAX if target.classes else IDENTITY
        self.ensemble_ = TreeEnsemble(self.schema_, self._classes, trees, link, base)

    def _limits(self, width: int) -> Limits:
        steps = check_int("max_steps", self.max_steps, 2)
        pairs = check_int("max_pairs", self.max_pairs)
        if self.max_terms == "all":
            return Limits(steps, pairs, math.inf, math.inf)
        terms = math.inf if self.max_terms is None else check_int("max_terms", self.max_terms, 1)
        return Limits(steps, pairs, terms, max(_PAGE, _PER_CLASS * width) - width)

    def _evidence(self, weights: Sequence[float]) -> list[float]:
        """How many cases each row is worth.

        Whole weights count repeats. Others only say which rows matter more, and are scaled to
        add up to Kish's effective sample size.
        """
        if not getattr(self, "class_weight", None) and not any(weight % 1 for weight in weights):
            return list(weights)
        heaviest = max(weights)
        shares = [max(weight / heaviest, 1e-12) for weight in weights]
        scale = math.fsum(shares) / math.fsum(share * share for share in shares)
        return [share * scale for share in shares]

    def _terms(self, data: Data, rows: list[int], outputs: Sequence[int]) -> list[Term]:
        """A term for each column and output, in the order of the outputs."""
        assert isinstance(data, Table)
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
        # Points for another class would take probability from the positive one.
        steered = self._decision.positive if len(outputs) > 1 else outputs[0]
        return [
            Term(feature, output)
            for output in outputs
            for feature in features
            if feature.n_bins > 1 and (output == steered or not feature.direction)
        ]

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


class ScorecardClassifier(Scorecard, Classifier):
    """A card of points that add up to the log odds of a class, to be read and used by hand.

    It is a generalised additive model with pairs (Lou et al., 2013), cut down to a few steps.

    max_steps: The most steps in a column's term.
    max_pairs: The most 2 x 2 tables, for two columns that matter together.
    max_terms: The most columns and pairs; None for all that fit on a page, or "all".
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
    max_terms: The most columns and pairs; None for all that fit on a page, or "all".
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
        categorical: Any = None,
        random_state: int = 0,
    ) -> None:
        self._keep(locals())
