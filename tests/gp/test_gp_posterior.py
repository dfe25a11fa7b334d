"""Posteriors, against quadrature and closed forms."""

import math
from itertools import combinations
from statistics import NormalDist, fmean, pstdev, pvariance

import pytest
from pytest import approx

from minitrees import gp

NORMAL = NormalDist()
GRID = [i / 5 for i in range(-25, 26)]  # in prior standard deviations
FIXED = {"length_scale": gp.Fixed(), "scale": gp.Fixed()}


def orthant(kernel, X, y):
    """The exact probability of two or three probit labels: Sheppard's formula."""
    angles = [
        math.asin((2 * s - 1) * (2 * t - 1) * kernel([a], [b]) / (kernel([a], [a]) + 1))
        for (a, s), (b, t) in combinations(zip(X, y), 2)
    ]
    return (1 + 2 * sum(angles) / math.pi) / 2 ** len(X)


def mean_and_sd(values, weights):
    mean = sum(v * w for v, w in zip(values, weights)) / sum(weights)
    return mean, math.sqrt(sum((v - mean) ** 2 * w for v, w in zip(values, weights)) / sum(weights))


def sampled(posterior, name):
    draws = sum(posterior.diagnostics.traces[name], [])
    return fmean(draws), pstdev(draws)


def test_the_default_sampler_matches_quadrature_on_three_points():
    X, y = [0, 0.2, 0.4], [1, 0, 1]
    grid = [(a, 2 + b, NORMAL.pdf(a) * NORMAL.pdf(b)) for a in GRID for b in GRID]
    lengths, scales, _ = zip(*grid)
    weights = [w * orthant(gp.Matern52(math.exp(a), math.exp(b)), X, y) for a, b, w in grid]
    priors = {"length_scale": gp.Normal(0, 1), "scale": gp.Normal(2, 1)}
    posterior = gp.GP(X, y, gp.Matern52(priors=priors), gp.Bernoulli()).sample(
        gp.MALA(iterations=5000)
    )
    assert mean_and_sd(lengths, weights)[0] < -0.3  # the data has moved it
    assert sampled(posterior, "log length_scale") == approx(mean_and_sd(lengths, weights), abs=0.1)
    assert sampled(posterior, "log scale") == approx(mean_and_sd(scales, weights), abs=0.1)


@pytest.mark.parametrize(
    ("sampler", "whitened"),
    [
        (gp.MALA(iterations=1500), False),
        (gp.MALA(iterations=3000), True),
        (gp.NUTS(iterations=500), False),
    ],
)
def test_predictions_match_quadrature_on_two_points(sampler, whitened):
    X, y, new = [0, 1], [1, 0], [-0.3, 0.8]

    def evidence(X, y):
        return sum(NORMAL.pdf(b) * orthant(gp.Matern32(1, math.exp(b)), X, y) for b in GRID)

    kernel = gp.Matern32(priors={**FIXED, "scale": gp.Normal(0, 1)})
    posterior = gp.GP(X, y, kernel, gp.Bernoulli()).sample(sampler, keep=400, whitened=whitened)
    expected = [evidence([*X, x], [*y, 1]) / evidence(X, y) for x in new]
    assert posterior.predict_y(new).mean == approx(expected, abs=0.035)
    each = [posterior.predict_y(new, draw).mean[0] for draw in range(400)]
    assert fmean(each) == approx(posterior.predict_y(new).mean[0])
    assert posterior.diagnostics.prediction_error == approx(pstdev(each) / 20, rel=1)


def test_screening_by_the_hardest_rows_keeps_the_chain_exact():
    """With only noise for a kernel the rows are independent, so quadrature works on many."""
    y, levels = [1] * 15 + [0] * 3, [i / 20 for i in range(-80, 120)]
    chances = [NORMAL.cdf(level / math.sqrt(2)) for level in levels]
    weights = [NORMAL.pdf(x / 2) * p**15 * (1 - p) ** 3 for x, p in zip(levels, chances)]
    kernel = gp.Noise(priors={"scale": gp.Fixed()})
    mean = gp.ConstantMean(priors={"level": gp.Normal(0, 2)})
    model = gp.GP([0] * 18, y, kernel, gp.Bernoulli(), mean)
    posterior = model.sample(gp.MALA(iterations=1500, step_size=1))
    assert sampled(posterior, "level") == approx(mean_and_sd(levels, weights), abs=0.06)


def test_ep_is_close_to_exact():
    X, y, kernel = [0, 1], [1, 0], gp.Matern32(1, 3, priors=FIXED)
    expected = [orthant(kernel, [*X, x], [*y, 1]) / orthant(kernel, X, y) for x in (-0.3, 0.8)]
    posterior = gp.GP(X, y, kernel, gp.Bernoulli()).optimize()
    assert posterior.predict_y([-0.3, 0.8]).mean == approx(expected, abs=0.02)


@pytest.mark.parametrize("likelihood", [gp.Poisson(), gp.StudentT(priors={"noise": gp.Fixed()})])
def test_other_likelihoods_match_quadrature(likelihood):
    y, levels = [2, 3, 9], [i / 50 for i in range(-250, 400)]
    weights = [
        NormalDist(1, 2).pdf(f) * math.exp(sum(likelihood.log_density(one, f)[0] for one in y))
        for f in levels
    ]
    kernel = gp.Constant(2, priors={"scale": gp.Fixed()})
    model = gp.GP(
        [0, 1, 2], y, kernel, likelihood, gp.ConstantMean(1, priors={"level": gp.Fixed()})
    )
    f = model.sample(gp.HMC(iterations=500, leaps=4), keep=800).predict_f([5])
    mean, sd = mean_and_sd(levels, weights)
    assert (f.mean[0], math.sqrt(f.variance[0])) == approx((mean, sd), abs=0.15 * sd)


def test_exact_regression_on_one_point_by_hand():
    model = gp.GP([0], [3], gp.Matern12(1, 2), gp.Gaussian(1), gp.ConstantMean(1))
    posterior, k = model.condition(), 4 / math.e
    assert model.log_posterior(model.start)[0] == approx(math.log(NormalDist(1, 5**0.5).pdf(3)))
    assert posterior.predict_f([1]) == ([approx(1 + 2 * k / 5)], [approx(4 - k * k / 5)])
    assert posterior.predict_y([1]).variance == [approx(5 - k * k / 5)]
    here, there = zip(*posterior.functions([1, 2], 4000))
    assert (fmean(here), pvariance(here)) == approx((1 + 2 * k / 5, 4 - k * k / 5), rel=0.07)
    covariance = fmean(a * b for a, b in zip(here, there)) - fmean(here) * fmean(there)
    assert covariance == approx(k - k * k / math.e / 5, abs=0.2)


def test_optimize_finds_the_known_maximum():
    y = [1, 2, 4, 9]
    nothing = gp.Constant(1e-6, priors={"scale": gp.Fixed()})
    model = gp.GP(range(4), y, nothing, gp.Gaussian(), gp.ConstantMean())
    best = model.optimize(tolerance=1e-9).draws[0].theta
    assert best == approx([fmean(y), math.log(pstdev(y))], abs=1e-4)


@pytest.mark.parametrize("likelihood", [gp.Bernoulli(), gp.Gaussian(), gp.Poisson()], ids=repr)
def test_a_chain_that_strays_under_flat_priors_does_not_crash(likelihood):
    model = gp.GP([0, 1, 2], [0, 1, 1], gp.Matern32(1, 40), likelihood)
    posterior = model.sample(gp.MALA(iterations=300))
    assert all(map(math.isfinite, posterior.predict_y([1, 100]).mean))
    assert not posterior.diagnostics.parameters_settled
