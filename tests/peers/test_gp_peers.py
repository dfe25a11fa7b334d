"""Gaussian processes beside scikit-learn and ArviZ."""

import math
import random

import pytest
from pytest import approx

import minitrees as mt
from minitrees import gp

np = pytest.importorskip("numpy")
theirs = pytest.importorskip("sklearn.gaussian_process")
metrics = pytest.importorskip("sklearn.metrics")
K = theirs.kernels
LENGTHS = [0.5, 2.0, 1.3]
pytestmark = pytest.mark.filterwarnings("ignore")


@pytest.mark.parametrize(
    ("ours", "peer", "features"),
    [
        (gp.Matern12(LENGTHS, 2), 4 * K.Matern(LENGTHS, nu=0.5), 3),
        (gp.Matern32(LENGTHS), K.Matern(LENGTHS, nu=1.5), 3),
        (gp.Matern52(0.7) + gp.Noise(0.5), K.Matern(0.7, nu=2.5) + K.WhiteKernel(0.25), 3),
        (gp.SquaredExponential(LENGTHS, 3), 9 * K.RBF(LENGTHS), 3),
        (gp.Linear(2) * gp.Matern32() + gp.Constant(3), 4 * K.DotProduct(0) * K.Matern() + 9, 3),
        (gp.Periodic(1.7, 0.8), K.ExpSineSquared(0.8, 1.7), 1),
    ],
)
@pytest.mark.parametrize("noise", [0.05, 1])
def test_exact_regression_equals_scikit_learn(ours, peer, features, noise):
    rng = np.random.default_rng(0)
    X, new = rng.normal(size=(80, features)), rng.normal(size=(30, features))
    y = np.sin(3 * X[:, 0]) + noise * rng.normal(size=80)
    fitted = theirs.GaussianProcessRegressor(peer, alpha=noise**2, optimizer=None).fit(X, y)
    model = gp.GP(X, y, ours, gp.Gaussian(noise))
    mean, variance = model.condition().predict_f(new)
    their_mean, their_sd = fitted.predict(new, return_std=True)
    assert mean == approx(their_mean, abs=1e-8, rel=0)
    assert np.sqrt(variance) == approx(their_sd, abs=1e-8, rel=0)
    evidence = fitted.log_marginal_likelihood_value_
    assert model.log_posterior(model.start)[0] == approx(evidence, abs=1e-8, rel=0)


@pytest.mark.parametrize("correlation", [-0.5, 0, 0.9, 0.999])
@pytest.mark.parametrize(("chains", "length"), [(2, 12), (2, 401), (4, 1000)])
@pytest.mark.parametrize("moves", [1, 0.05])
def test_diagnostics_equal_arviz(correlation, chains, length, moves):
    arviz = pytest.importorskip("arviz")
    rng, trace = random.Random(0), []
    for _ in range(chains):
        draws = [rng.gauss(0, 1)]
        for step in range(1, length):
            moved = step % 5 == 0 or rng.random() < moves
            draws.append(correlation * draws[-1] + rng.gauss(0, 1) if moved else draws[-1])
        trace.append(draws)
    assert gp.effective_size(trace) == approx(float(arviz.ess(np.array(trace))), rel=1e-6)
    assert gp.r_hat(trace) == approx(float(arviz.rhat(np.array(trace))), rel=1e-6)


def split(name, size, seed=0):
    X, y = mt.load_dataset(name)
    order = random.Random(seed).sample(range(len(y)), len(y))
    return [(X.take(rows), [y[row] for row in rows]) for rows in (order[:size], order[size:])]


def standardised(train, test):
    a, b = (np.array([column.cells() for column in X.columns]).T for X in (train, test))
    return (a - a.mean(0)) / a.std(0), (b - a.mean(0)) / a.std(0)


@pytest.mark.parametrize("quick", [False, True])
@pytest.mark.parametrize("name", ["iris", "wine", "breast_cancer"])
def test_the_classifier_is_no_worse_than_scikit_learn(name, quick):
    (X, y), (new, truth) = split(name, 60)
    a, b = standardised(X, new)
    peer = theirs.GaussianProcessClassifier(1 * K.RBF(a.shape[1] ** 0.5)).fit(a, y).predict_proba(b)
    ours = mt.GPClassifier(quick=quick).fit(X, y).predict_proba(new)
    assert metrics.log_loss(truth, ours) < metrics.log_loss(truth, peer)


def test_the_regressor_is_as_good_as_scikit_learn():
    (X, y), (new, truth) = split("diabetes", 150)
    a, b = standardised(X, new)
    peer = theirs.GaussianProcessRegressor(1 * K.RBF() + K.WhiteKernel(), normalize_y=True)
    model = mt.GPRegressor().fit(X, y)
    assert model.score(new, truth) > peer.fit(a, y).score(b, truth) - 0.03
    covered = [low < v < high for (low, high), v in zip(model.predict_interval(new), truth)]
    assert np.mean(covered) == approx(0.95, abs=0.04)


@pytest.mark.parametrize("quick", [False, True])
def test_crabs(quick):
    losses, right = [], []
    for seed in range(5):
        (X, y), (new, truth) = split("crabs", 100, seed)
        model = mt.GPClassifier(quick=quick).fit(X, y)
        for shares, label in zip(model.predict_proba(new), truth):
            losses.append(-math.log(shares[model.classes_.index(label)]))
            right.append(losses[-1] < math.log(2))
    assert np.mean(right) >= 0.98
    assert np.mean(losses) <= 0.04
