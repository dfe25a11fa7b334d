"""Our table estimators inside scikit-learn's tools."""

import warnings

import pytest

import minitrees as mt

np = pytest.importorskip("numpy")
pd = pytest.importorskip("pandas")
pytest.importorskip("sklearn")

from sklearn import (  # noqa: E402  # noqa: E402
    base,
    calibration,
    compose,
    datasets,
    ensemble,
    feature_selection,
    inspection,
    model_selection,
    pipeline,
    preprocessing,
)
from sklearn.utils.estimator_checks import check_estimator  # noqa: E402

CLASSIFIERS = [
    mt.TreeClassifier(),
    mt.ID3Classifier(),
    mt.RulesetClassifier(),
    mt.BaggingClassifier(n_estimators=3),
    mt.ForestClassifier(n_estimators=8),
    mt.ScorecardClassifier(),
]
REGRESSORS = [mt.TreeRegressor(), mt.ForestRegressor(n_estimators=8), mt.ScorecardRegressor()]
PROCESSES = [mt.GPClassifier(quick=True), mt.GPRegressor()]

# What we do differently on purpose. A failure of any other check is a fault.
OTHERWISE = {
    "check_estimators_unfitted": "our NotFittedError cannot inherit from scikit-learn's",
    "check_supervised_y_2d": "a column of targets is accepted with no warning",
    "check_n_features_in_after_fitting": "refused, in our own words",
    "check_complex_data": "refused, in our own words",
    "check_estimators_empty_data_messages": "refused, in our own words",
    "check_requires_y_none": "refused, in our own words",
}
RESAMPLING = {"check_sample_weight_equivalence_on_dense_data": "rows are drawn, not weights"}
UNPRUNED = {"check_class_weight_classifiers": "pure leaves ignore class weights"}
BY_MODEL = {
    mt.TreeClassifier: {**dict.fromkeys(RESAMPLING, "pruning counts rows as evidence"), **UNPRUNED},
    mt.ID3Classifier: UNPRUNED,
    mt.RulesetClassifier: RESAMPLING,
    mt.BaggingClassifier: RESAMPLING,
    mt.ForestClassifier: {**RESAMPLING, **UNPRUNED},
    mt.TreeRegressor: RESAMPLING,  # in the folds that choose how far to prune
    mt.ForestRegressor: RESAMPLING,
    mt.ScorecardRegressor: dict.fromkeys(RESAMPLING, "bins and rounding go by rows, not weights"),
}


@pytest.fixture(scope="module")
def cancer():
    X, y = datasets.load_breast_cancer(return_X_y=True, as_frame=True)
    return X.iloc[::4, ::3], y[::4].map({0: "malignant", 1: "benign"})


@pytest.mark.parametrize("model", CLASSIFIERS + REGRESSORS, ids=repr)
def test_check_estimator(model):
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")
        results = check_estimator(model, on_fail=None, on_skip=None)
    failed = {r["check_name"]: r["exception"] for r in results if r["status"] == "failed"}
    assert len(results) > 50
    excused = {**OTHERWISE, **BY_MODEL.get(type(model), {})}
    assert not {name: error for name, error in failed.items() if name not in excused}


@pytest.mark.parametrize("model", CLASSIFIERS + REGRESSORS + PROCESSES, ids=repr)
def test_clone_keeps_parameters_and_drops_the_fit(model):
    fitted = base.clone(model).fit([[0.0], [1.0], [2.0], [3.0]] * 3, [0, 0, 1, 1] * 3)
    fresh = base.clone(fitted)
    assert fresh.get_params() == model.get_params()
    assert base.is_classifier(fresh) != base.is_regressor(fresh)
    with pytest.raises(mt.MinitreesError, match="not fitted"):
        fresh.predict([[0.0]])


@pytest.mark.parametrize("scoring", [None, "roc_auc", "f1_macro"])
@pytest.mark.parametrize("model", [*CLASSIFIERS, PROCESSES[0]], ids=repr)
def test_cross_val_score(model, scoring, cancer):
    scores = model_selection.cross_val_score(
        model, *cancer, cv=3, scoring=scoring, error_score="raise"
    )
    assert scores.mean() > 0.8  # columns in the wrong order would give an AUC near 0


@pytest.mark.parametrize("model", [*REGRESSORS, PROCESSES[1]], ids=repr)
def test_cross_val_predict_for_numbers(model):
    X, y = datasets.make_friedman1(150, 5, random_state=0)
    predicted = model_selection.cross_val_predict(model, X, y, cv=3)
    assert np.corrcoef(predicted, y)[0, 1] > 0.6


def test_grid_search_over_a_pipeline_in_two_processes(cancer):
    steps = pipeline.make_pipeline(preprocessing.StandardScaler(), mt.TreeClassifier())
    grid = {"treeclassifier__max_depth": np.array([0, 3])}
    search = model_selection.GridSearchCV(steps, grid, cv=3, n_jobs=2, error_score="raise")
    search.fit(*cancer)
    assert search.best_params_ == {"treeclassifier__max_depth": 3}
    assert search.predict_proba(cancer[0]).shape == (len(cancer[1]), 2)
    assert "TreeClassifier" in search._repr_html_()


def test_grid_search_reaches_an_inner_estimator(cancer):
    bag = mt.BaggingClassifier(estimator=mt.TreeClassifier(), n_estimators=3)
    search = model_selection.GridSearchCV(bag, {"estimator__max_depth": [0, 2]}, cv=3).fit(*cancer)
    assert search.best_estimator_.estimator.max_depth == 2
    assert bag.estimator.max_depth is None


def test_a_frame_with_text_and_gaps_passes_through_a_pipeline():
    X = pd.DataFrame({"size": [1.0, None, 3.0, 4.0] * 9, "colour": ["red", "blue", None] * 12})
    y = X["colour"].eq("red")
    scale = (preprocessing.StandardScaler(), ["size"])
    columns = compose.make_column_transformer(scale, remainder="passthrough")
    steps = pipeline.make_pipeline(columns.set_output(transform="pandas"), mt.TreeClassifier())
    assert steps.fit(X, y).score(X, y) == 1
    assert "colour" in str(steps[-1])


@pytest.mark.parametrize(
    "wrap",
    [
        calibration.CalibratedClassifierCV,
        lambda tree: ensemble.AdaBoostClassifier(tree, n_estimators=5, random_state=0),
        lambda tree: ensemble.VotingClassifier([("a", tree), ("b", tree)], voting="soft"),
        lambda tree: ensemble.StackingClassifier([("a", tree)]),
        lambda tree: feature_selection.RFE(tree, n_features_to_select=3),
        lambda tree: pipeline.make_pipeline(feature_selection.SelectFromModel(tree), tree),
    ],
    ids=["calibration", "boosting", "voting", "stacking", "elimination", "selection"],
)
def test_meta_estimators(wrap, cancer):
    assert wrap(mt.TreeClassifier(max_depth=2)).fit(*cancer).score(*cancer) > 0.85


def test_inspection(cancer):
    tree = mt.TreeClassifier(max_depth=1).fit(*cancer)
    found = inspection.permutation_importance(tree, *cancer, random_state=0).importances_mean
    assert found.argmax() == np.argmax(tree.feature_importances_)
    curve = inspection.partial_dependence(tree, cancer[0], [int(found.argmax())], grid_resolution=5)
    assert np.ptp(curve["average"]) > 0.5
