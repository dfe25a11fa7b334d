"""Thin estimators with scikit-learn's conventions, each a choice of the parts above."""

# Every estimator's module. A model file can name nothing else.
MODELS = {
    "TreeClassifier": "trees",
    "TreeRegressor": "trees",
    "GrammarTreeClassifier": "grammar_trees",
    "GrammarForestClassifier": "grammar_trees",
    "ID3Classifier": "id3",
    "RulesetClassifier": "ruleset",
    "BaggingClassifier": "bagging",
    "ForestClassifier": "forests",
    "ForestRegressor": "forests",
    "GPClassifier": "gaussian.classifier",
    "GPRegressor": "gaussian.regressor",
}
