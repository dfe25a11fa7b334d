"""Thin estimators with scikit-learn's conventions, each a choice of the parts above."""

# Every estimator's module. A model file can name nothing else.
MODELS = {
    "TreeClassifier": "models.trees",
    "TreeRegressor": "models.trees",
    "GrammarTreeClassifier": "temporal.estimators",
    "GrammarForestClassifier": "temporal.estimators",
    "ID3Classifier": "models.id3",
    "RulesetClassifier": "models.ruleset",
    "BaggingClassifier": "models.bagging",
    "ForestClassifier": "models.forests",
    "ForestRegressor": "models.forests",
    "GPClassifier": "gp.estimators.classifier",
    "GPRegressor": "gp.estimators.regressor",
}
