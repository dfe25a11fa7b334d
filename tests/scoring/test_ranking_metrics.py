"""The metrics of probabilities, against their definitions."""

import math
from statistics import mean

import pytest
from hypothesis import assume, given
from hypothesis import strategies as st

import minitrees as mt

CASES = st.lists(st.tuples(st.booleans(), st.sampled_from([0.1, 0.25, 0.5, 0.9])), min_size=2)
METRICS = [mt.roc_auc, mt.average_precision, mt.log_loss, mt.brier_score]


@given(CASES)
def test_each_metric_is_its_definition(cases):
    y, scores = zip(*cases)
    assume(len(set(y)) == 2)
    positives, negatives = ([p for true, p in cases if true is side] for side in (True, False))
    pairs = [(a > b) + (a == b) / 2 for a in positives for b in negatives]
    precisions = [mean(float(true) for true, p in cases if p >= least) for least in positives]
    expected = [
        mean(pairs),
        mean(precisions),
        mean(-math.log(p if true else 1 - p) for true, p in cases),
        mean((true - p) ** 2 for true, p in cases),
    ]
    rows = [[1 - p, p] for p in scores]
    for metric, value in zip(METRICS, expected):
        assert metric(y, scores) == pytest.approx(value)
        assert metric(y, rows) == pytest.approx(value)
        assert metric([not true for true in y], scores, False) == pytest.approx(value)


@pytest.mark.parametrize("metric", METRICS)
def test_a_weight_counts_as_copies(metric):
    weighted = metric(
        ["a", "b", "a", "b", "b"], [0.2, 0.3, 0.4, 0.9, 1], sample_weight=[1, 2, 1, 1, 0]
    )
    assert weighted == pytest.approx(metric(list("abbab"), [0.2, 0.3, 0.3, 0.4, 0.9]))


def test_a_class_that_y_lacks_is_named_by_classes():
    rows = [[0.5, 0.25, 0.25], [0.25, 0.25, 0.5]]
    assert mt.roc_auc(["a", "c"], rows, classes=list("abc")) == 1
    assert mt.log_loss(["a", "c"], rows, classes=list("abc")) == pytest.approx(math.log(2))


@pytest.mark.parametrize(
    "metric, arguments, message",
    [
        (mt.roc_auc, (["a", "a"], [0.1, 0.2], "a"), "both positive and negative"),
        (mt.roc_auc, (list("abc"), [0.1, 0.2, 0.3]), "positive="),
        (mt.roc_auc, (list("ab"), [0.1, 0.2], "B"), "positive is 'B'"),
        (mt.roc_auc, (list("ab"), list("ab")), "must be a number"),
        (mt.roc_auc, (list("ab"), [[0.2, 0.3, 0.5]] * 2), "classes=model.classes_"),
        (mt.log_loss, (list("ab"), [3, 7]), "from 0 to 1"),
        (mt.brier_score, ([], []), "no cases"),
    ],
)
def test_bad_input_is_named(metric, arguments, message):
    with pytest.raises(mt.MinitreesError, match=message):
        metric(*arguments)
