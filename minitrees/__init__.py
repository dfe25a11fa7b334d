"""Models that people can read: trees, rules, temporal logic and Gaussian processes."""

__version__ = "0.2.0"

# The registry of public names. Each is imported on first use, so that start-up is quick and a
# trimmed copy still works. One that ends in Classifier or Regressor can be saved and loaded.
_HOMES = {
    "MinitreesError": "core.errors",
    "listen": "core.events",
    "TreeClassifier": "models.trees",
    "TreeRegressor": "models.trees",
    "ID3Classifier": "models.id3",
    "RulesetClassifier": "models.ruleset",
    "BaggingClassifier": "models.bagging",
    "ForestClassifier": "models.forests",
    "ForestRegressor": "models.forests",
    "ScorecardClassifier": "scorecard.estimators",
    "ScorecardRegressor": "scorecard.estimators",
    "from_sklearn": "io.from_sklearn",
    "from_xgboost": "io.boosted_files",
    "from_lightgbm": "io.boosted_files",
    "ImportedClassifier": "io.boosted",
    "ImportedRegressor": "io.boosted",
    "PredicateGraph": "explain.predicate_graph",
    "clone": "models.base",
    "draw": "render.draw",
    "report": "render.report.page",
    "accuracy": "models.metrics",
    "rms_error": "models.metrics",
    "r_squared": "models.metrics",
    "roc_auc": "models.ranking",
    "average_precision": "models.ranking",
    "log_loss": "models.ranking",
    "brier_score": "models.ranking",
    "confusion_matrix": "models.metrics",
    "classification_report": "models.metrics",
    "cross_validate": "models.validation",
    "validation_curve": "models.validation",
    "train_test_split": "models.validation",
    "permutation_importances": "explain.permutation",
    "Table": "data.table",
    "SeriesSet": "data.series",
    "read_table": "io.reading",
    "read_series": "io.reading",
    "read_data": "io.reading",
    "load_dataset": "io.reading",
    "DATASETS": "io.datasets",
    "GrammarTreeClassifier": "temporal.estimators",
    "GrammarForestClassifier": "temporal.estimators",
    "GrammarTreeRegressor": "temporal.estimators",
    "GrammarForestRegressor": "temporal.estimators",
    "Steps": "temporal.steps",
    "alarm_scores": "temporal.alarms",
    "Formula": "temporal.formula",
    "Monitor": "temporal.monitor",
    "Grammar": "temporal.grammars",
    "Plugin": "grammar.plugins",
    "Signal": "grammar.plugins",
    "Condition": "grammar.plugins",
    "MonteCarlo": "grammar.search",
    "Exhaustive": "grammar.search",
    "Genetic": "grammar.search",
    "CrossEntropy": "grammar.search",
    "save": "io.model_file",
    "load": "io.model_file",
    "GPClassifier": "gp.estimators",
    "GPRegressor": "gp.estimators",
    "export": "exports",
}

__all__ = sorted(_HOMES)


def __getattr__(name: str) -> object:
    if name not in _HOMES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    from .core.errors import MissingNameError, UnavailableError
    from .core.parts import optional

    try:
        globals()[name] = value = getattr(optional(_HOMES[name]), name)
    except UnavailableError as error:
        raise MissingNameError(error) from None
    return value


def __dir__() -> list[str]:
    return __all__
