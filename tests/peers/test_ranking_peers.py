"""The metrics of probabilities agree with scikit-learn's."""

import pytest

import minitrees as mt

metrics = pytest.importorskip("sklearn.metrics")
np = pytest.importorskip("numpy")


@pytest.mark.parametrize("n_classes", [2, 4])
def test_the_metrics_agree_with_ties_and_weights(n_classes):
    random = np.random.default_rng(0)
    y, weights = random.integers(n_classes, size=300), random.random(300)
    truth = np.eye(n_classes)[y]
    votes = random.integers(1, 5, size=truth.shape) + truth
    rows = votes / votes.sum(axis=1, keepdims=True)
    theirs = (y, rows[:, 1]) if n_classes == 2 else (truth, rows)
    squares = np.average((truth - rows) ** 2, axis=0, weights=weights)
    expected = {
        mt.roc_auc: metrics.roc_auc_score(*theirs, sample_weight=weights),
        mt.average_precision: metrics.average_precision_score(*theirs, sample_weight=weights),
        mt.log_loss: metrics.log_loss(y, rows, sample_weight=weights),
        mt.brier_score: squares.sum()
        if n_classes > 2
        else metrics.brier_score_loss(*theirs, sample_weight=weights),
    }
    for metric, value in expected.items():
        assert metric(y, rows, sample_weight=weights) == pytest.approx(value)
