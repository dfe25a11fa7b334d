"""What must work with every scikit-learn from 1.3 on. CI runs this with the oldest too."""

import pytest

import minitrees as mt

sklearn = pytest.importorskip("sklearn")
pytest.importorskip("pandas")

from sklearn import (  # noqa: E402
    calibration,
    datasets,
    metrics,
    model_selection,
    pipeline,
    preprocessing,
    tree,
)

FRAME, TARGET = datasets.load_breast_cancer(return_X_y=True, as_frame=True)
ROWS = FRAME.to_numpy().tolist()
LABELS = [["ill", "well"][label] for label in TARGET]


def test_folds_are_stratified_for_a_classifier():
    X, y = datasets.load_iris(return_X_y=True)
    assert min(model_selection.cross_val_score(mt.TreeClassifier(), X, y, cv=3)) > 0.85


@pytest.mark.parametrize("labels", [LABELS, TARGET.tolist()], ids=["text", "numbers"])
@pytest.mark.parametrize("scoring", ["roc_auc", "neg_log_loss"])
def test_lists_score_as_arrays_do(scoring, labels):
    def scores(X):
        model = mt.TreeClassifier(max_depth=2)
        return model_selection.cross_val_score(model, X, labels, scoring=scoring, cv=2).tolist()

    assert scores(ROWS) == scores(FRAME.to_numpy())


def test_calibration_takes_lists():
    calibrated = calibration.CalibratedClassifierCV(mt.TreeClassifier(max_depth=2), cv=2)
    assert calibrated.fit(ROWS, TARGET).score(ROWS, TARGET) > 0.9


def test_loaded_and_imported_models_can_be_scored(tmp_path):
    ours, auc = mt.TreeClassifier().fit(FRAME, LABELS), metrics.get_scorer("roc_auc")
    mt.save(ours, tmp_path / "model.json")
    assert auc(mt.load(tmp_path / "model.json"), FRAME, LABELS) == auc(ours, FRAME, LABELS) > 0.9
    theirs = tree.DecisionTreeClassifier(max_depth=2).fit(FRAME, LABELS)
    if hasattr(theirs, "monotonic_cst"):  # models of earlier versions cannot be imported
        assert auc(mt.from_sklearn(theirs), FRAME, LABELS) == auc(theirs, FRAME, LABELS)


def test_feature_names_are_there_only_if_the_data_had_them():
    model = mt.TreeClassifier(max_depth=1)
    assert model.fit(FRAME, LABELS).feature_names_in_.tolist() == list(FRAME.columns)
    assert not hasattr(model.fit(ROWS, LABELS), "feature_names_in_")


def test_a_pipeline_routes_weights():
    weights = [float(label == "ill") for label in LABELS]
    with sklearn.config_context(enable_metadata_routing=True):
        scaler = preprocessing.StandardScaler().set_fit_request(sample_weight=False)
        steps = pipeline.make_pipeline(scaler, mt.TreeClassifier())
        assert steps.fit(FRAME, LABELS).score(FRAME, LABELS) > 0.9
        if not sklearn.__version__.startswith("1.3"):  # its pipelines route nothing yet
            assert set(steps.fit(FRAME, LABELS, sample_weight=weights).predict(FRAME)) == {"ill"}
