"""What all estimators share: parameters, input checks, predictions and scores."""

from __future__ import annotations

import sys
from collections.abc import Sequence
from typing import Any, TypeVar

from ..core.checks import check_float, check_int
from ..core.errors import InputError, NotFittedError
from ..core.text import listed, short_repr
from ..data.convert import as_table, conform, training_schema, wants_arrays
from ..data.labels import as_labels, match_labels, paired
from ..data.one_case import conform_one
from ..data.schema import Schema
from ..data.series import Data
from ..tree.decision import LIKELIEST, Decision, rarer_of_two
from ..tree.ensemble import TreeEnsemble
from ..tree.importances import Importances
from ..tree.target import Target
from .arrays import ArrayList, as_array
from .parameters import documented
from .targets import class_target, number_target, numbers, share_explained, share_right, sized

M = TypeVar("M", bound="Model")


class Model:
    """An estimator. A subclass takes keyword-only parameters, and writes `_fit` and `_scores`."""

    random_state: int
    categorical: Any = None
    schema_: Schema
    _estimator_type: str  # scikit-learn reads this up to version 1.5, and the tags from then on
    ensemble_: TreeEnsemble | None = None  # the fitted trees or rules, if it is made of those
    _classes: list[Any] | None = None
    _decision = LIKELIEST
    _fitted_on_arrays = False

    def __init_subclass__(cls) -> None:
        if cls.__doc__:
            cls.__doc__ = documented(cls.__doc__, cls._defaults())

    def fit(self: M, X: Any, y: Any, sample_weight: Any = None, executor: Any = None) -> M:
        """Learn from cases, and return the model.

        X: A Table, rows, dicts, a dict of columns, a frame or an array; or a set of series.
        y: A label or a number for each case.
        sample_weight: How much each case counts, or None for all alike.
        executor: Runs an ensemble's members or a sampler's chains, as `concurrent.futures` does.
        """
        data = self._read(X)
        if not len(data) or not data.schema.fields:
            raise InputError(f"there are no {'features' if len(data) else 'cases'} to learn from")
        target = self._target(paired(X, y), paired(X, sample_weight), len(data))
        # A fit that fails or is interrupted leaves the earlier model whole.
        fitted = type(self)(**self.get_params(deep=False))
        fitted._adopt(training_schema(data), target.classes)
        counts = target.class_counts(target.rows()) if target.classes else ()
        fitted._decide_by(fitted._wanted_decision(rarer_of_two(counts)))
        fitted._fit(data, target, executor)
        fitted._mark_used()
        fitted._decide_by(fitted._decision)
        fitted._fitted_on_arrays = wants_arrays(X)
        if fitted._classes is not None and wants_arrays(X):
            vars(fitted)["classes_"] = as_array(fitted._classes)
        for name in [name for name in vars(self) if name.endswith("_")]:
            delattr(self, name)
        vars(self).update(vars(fitted))
        return self

    def predict(self, X: Any) -> Any:
        """A label or number for each case: a list, or an array if X is an array or a frame."""
        predictions = self._predict(self._conform(X))
        return as_array(predictions) if wants_arrays(X) else predictions

    def predict_one(self, case: Any) -> Any:
        """The prediction for `case`, which is one row or one series."""
        return self._predict(self._conform_one(case))[0]

    def get_params(self, deep: bool = True) -> dict[str, Any]:
        """The parameters by name. `deep` adds an inner model's, as `estimator__max_depth`."""
        params = {name: getattr(self, name) for name in self._defaults()}
        for name, inner in list(params.items()):
            if deep and isinstance(inner, Model):
                params.update({f"{name}__{key}": v for key, v in inner.get_params().items()})
        return params

    def set_params(self: M, **params: Any) -> M:
        """Change parameters, named as `get_params` names them, and return the model.

        `positive` and `threshold` apply to a fitted model at once, and others at the next `fit`.
        """
        for key in sorted(params):  # an inner model is set before its own parameters
            name, _, inner = key.partition("__")
            if name not in self._defaults():
                known = ", ".join(self._defaults())
                raise InputError(f"{type(self).__name__} has no parameter {key!r}; it has {known}")
            if not inner:
                setattr(self, name, params[key])
            elif isinstance(getattr(self, name), Model):
                getattr(self, name).set_params(**{inner: params[key]})
            else:
                raise InputError(f"cannot set {key!r}: {name} is not a model")
        if params.keys() & {"positive", "threshold"} and self.__sklearn_is_fitted__():
            self._decide_by(self._wanted_decision(self._decision.positive))
        return self

    def importances(self) -> Importances:
        """How much each column or channel matters. Print it for a bar chart."""
        raise NotImplementedError

    @property
    def feature_importances_(self) -> Any:
        """The importances in the order of the columns or channels. They sum to 1."""
        shares = list(self.importances().values())
        return as_array(shares) if self._fitted_on_arrays else shares

    @property
    def n_features_in_(self) -> int:
        return len(self._schema().fields)

    @property
    def feature_names_in_(self) -> Any:
        """The names of the columns or channels, if the training data had names."""
        if not self._schema().named:
            raise AttributeError("the training data had no column names")
        names = [field.name for field in self.schema_.fields]
        return as_array(names).astype(object) if self._fitted_on_arrays else ArrayList(names)

    def __repr__(self) -> str:
        changed = (
            f"{name}={getattr(self, name)!r}"
            for name, default in self._defaults().items()
            if repr(getattr(self, name)) != repr(default)
        )
        return f"{type(self).__name__}({', '.join(changed)})"

    def __str__(self) -> str:
        if not self.__sklearn_is_fitted__():
            return repr(self)
        ignored = [field.name for field in self.schema_.fields if field.ignored]
        remark = f"\nIgnored as ids, dates or empty: {listed(ignored)}" if ignored else ""
        return self._describe() + remark

    def __sklearn_is_fitted__(self) -> bool:
        return hasattr(self, "schema_")

    def __sklearn_tags__(self) -> Any:
        utils = __import__("sklearn.utils", fromlist=["_"])  # only scikit-learn calls this
        classifies = isinstance(self, Classifier)
        return utils.Tags(
            estimator_type=self._estimator_type,
            target_tags=utils.TargetTags(required=True),
            classifier_tags=utils.ClassifierTags() if classifies else None,
            regressor_tags=None if classifies else utils.RegressorTags(),
            input_tags=utils.InputTags(allow_nan=True, string=True),
        )

    def get_metadata_routing(self) -> Any:
        """Tell scikit-learn's pipelines that `fit` and `score` take any `sample_weight` given."""
        routing = __import__("sklearn.utils.metadata_routing", fromlist=["_"])
        request = routing.MetadataRequest(owner=type(self).__name__)
        for method in request.fit, request.score:
            method.add_request(param="sample_weight", alias=True)
        return request

    def _read(self, X: Any) -> Data:
        return as_table(X, categorical=self.categorical)

    def _target(self, y: Any, sample_weight: Any, size: int) -> Target:
        raise NotImplementedError

    def _fit(self, data: Data, target: Target, executor: Any) -> None:
        """Check the parameters and learn. What is learned has a name that ends in `_`."""
        raise NotImplementedError

    def _scores(self, data: Data) -> list[list[float]]:
        """For each case of conforming data, the probability of each class, or [value]."""
        raise NotImplementedError

    def _describe(self) -> str:
        """What `print` shows of the fitted model."""
        raise NotImplementedError

    def _state(self) -> dict[str, Any]:
        """What was learned, besides the schema and the classes, as plain JSON values."""
        raise NotImplementedError

    def _restore(self, state: dict[str, Any], plugins: Sequence[Any]) -> None:
        """Check and take on a saved `_state`, after `_adopt`."""
        raise NotImplementedError

    def _save_param(self, name: str, value: Any) -> Any:
        """The JSON form of a parameter that is an object, such as a grammar or a kernel."""
        raise InputError(f"{name}={value!r} cannot be saved")

    @classmethod
    def _load_param(cls, name: str, saved: Any, plugins: Sequence[Any]) -> Any:
        """The inverse of `_save_param`."""
        raise InputError(f"{name} cannot be {saved!r}")

    def _predict(self, data: Data) -> list[Any]:
        if self._classes is None:
            return [value for (value,) in self._scores(data)]
        return [self._classes[self._decision.choose(shares)] for shares in self._scores(data)]

    def _wanted_decision(self, default_positive: int | None) -> Decision:
        return LIKELIEST

    def _mark_used(self) -> None:
        """Record in the schema which columns the tests read, as new data needs only those."""
        if ensemble := self.ensemble_:
            fields = (f._replace(used=f.name in ensemble.features) for f in self.schema_.fields)
            self.schema_ = ensemble.schema = self.schema_._replace(fields=tuple(fields))

    def _decide_by(self, decision: Decision) -> None:
        self._decision = decision
        if self.ensemble_:
            self.ensemble_ = self.ensemble_.deciding(decision)

    def _adopt(self, schema: Schema, classes: Sequence[Any] | None) -> None:
        self.schema_ = schema
        if classes is not None:
            self._classes = list(classes)
            vars(self)["classes_"] = ArrayList(classes)

    def _keep(self, arguments: dict[str, Any]) -> None:
        """Store `__init__`'s arguments untouched, as scikit-learn's `clone` requires."""
        for name in self._defaults():
            setattr(self, name, arguments[name])

    @classmethod
    def _defaults(cls) -> dict[str, Any]:
        return getattr(cls.__init__, "__kwdefaults__", None) or {}

    def _schema(self) -> Schema:
        if not self.__sklearn_is_fitted__():
            raise NotFittedError(f"this {type(self).__name__} is not fitted yet; call fit first")
        return self.schema_

    def _ensemble(self) -> TreeEnsemble:
        self._schema()
        if self.ensemble_ is None:
            raise InputError("a Gaussian process or a bag of whole models has no rules of its own")
        return self.ensemble_

    def _conform(self, X: Any) -> Data:
        return conform(X, self._schema())

    def _conform_one(self, case: Any) -> Data:
        return conform_one(case, self._schema())

    def _seed(self) -> int:
        return check_int("random_state", 0 if self.random_state is None else self.random_state)


class Classifier(Model):
    """A model that predicts labels. `classes_` has them in sorted order."""

    _estimator_type = "classifier"
    class_weight: Any = None
    positive: Any = None
    threshold: float | None = None
    classes_: Any

    @property
    def positive_(self) -> Any:
        """The class of interest: the `positive` given, or else the rarer of two, or else None."""
        position = self._schema() and self._decision.positive
        return None if position is None else (self._classes or [])[position]

    def decide(self, probabilities: Sequence[float]) -> Any:
        """The label that `predict` gives for these `probabilities`, a row of `predict_proba`."""
        self._schema()
        return (self._classes or [])[self._decision.choose(list(probabilities))]

    def predict_proba(self, X: Any) -> Any:
        """For each case, the probability of each class, in the order of `classes_`."""
        scores = self._scores(self._conform(X))
        if not wants_arrays(X) or "numpy" not in sys.modules:
            return ArrayList(scores)
        return sys.modules["numpy"].array(scores).reshape(-1, len(self.classes_))

    def score(self, X: Any, y: Any, sample_weight: Any = None) -> float:
        """The share of the cases X whose label in y is predicted, by `sample_weight` if given."""
        predicted = self._predict(self._conform(X))
        truth = match_labels(sized("y", paired(X, y), len(predicted)), self._classes or [])
        return share_right(truth, predicted, paired(X, sample_weight))

    def _target(self, y: Any, sample_weight: Any, size: int) -> Target:
        return class_target(y, sample_weight, self.class_weight, size)

    def _wanted_decision(self, default_positive: int | None) -> Decision:
        classes, positive = self._classes or [], default_positive
        if self.positive is not None:
            (label,) = match_labels(as_labels([self.positive]), classes)
            if label not in classes:
                wanted = short_repr(self.positive)
                raise InputError(f"positive is {wanted}, but the classes are {listed(classes)}")
            positive = classes.index(label)
        if self.threshold is None or len(classes) == 1:
            return Decision(positive)
        if positive is None:
            raise InputError("with more than two classes, a threshold needs positive= (--positive)")
        return Decision(positive, check_float("threshold", self.threshold, 0, 1, "(]"))


class Regressor(Model):
    """A model that predicts numbers."""

    _estimator_type = "regressor"

    def score(self, X: Any, y: Any, sample_weight: Any = None) -> float:
        """R squared on the cases X and their targets y: 1 is perfect, and 0 is the mean's."""
        predicted = self._predict(self._conform(X))
        truth = numbers("y", paired(X, y), len(predicted))
        return share_explained(truth, predicted, paired(X, sample_weight))

    def _target(self, y: Any, sample_weight: Any, size: int) -> Target:
        return number_target(y, sample_weight, size)


def clone(model: M, **changes: Any) -> M:
    """An unfitted copy of `model`, with the same parameters but for the `changes`.

    >>> clone(mt.TreeClassifier(max_depth=2), prune=False)
    TreeClassifier(max_depth=2, prune=False)
    """
    params = model.get_params(deep=False)
    copies = {name: clone(v) if isinstance(v, Model) else v for name, v in params.items()}
    return type(model)(**copies).set_params(**changes)
