"""Kernels, likelihoods and linear algebra, against known values and finite differences."""

import math
import random
from itertools import combinations_with_replacement
from statistics import NormalDist

import pytest
from hypothesis import given
from hypothesis import strategies as st
from pytest import approx

from minitrees import MinitreesError, gp
from minitrees.gp import numerics, probit
from minitrees.gp.numerics import Cholesky
from minitrees.gp.posterior import Covariance

STATIONARY = [gp.Matern12, gp.Matern32, gp.Matern52, gp.SquaredExponential]


def differences(function, position, step=1e-4):
    def at(index, change):
        return function([x + change * (i == index) for i, x in enumerate(position)])[0]

    return [(at(i, step) - at(i, -step)) / (2 * step) for i in range(len(position))]


def assert_gradient(function, position, tolerance=2e-4):
    gradient = function(position)[1]
    largest = max(1, *map(abs, gradient))
    assert gradient == approx(differences(function, position), abs=tolerance * largest)


priors = st.sampled_from([gp.Prior(), gp.Normal(0.5, 2), gp.Gamma(2, 1.5), gp.Fixed()])
simple_kernels = st.builds(
    lambda kind, prior: kind(priors={"scale": prior}),
    st.sampled_from([*STATIONARY, gp.Periodic, gp.Linear, gp.Constant, gp.Noise]),
    priors,
) | st.builds(lambda kind: kind([0.7, 1.5]), st.sampled_from(STATIONARY))
kernels = st.recursive(
    simple_kernels,
    lambda inner: (
        st.builds(lambda a, b: a + b, inner, inner) | st.builds(lambda a, b: a * b, inner, inner)
    ),
    max_leaves=3,
)
means = st.sampled_from(
    [None, gp.ConstantMean(0.3, priors={"level": gp.Normal(0, 1)}), gp.LinearMean([0.2, -0.1])]
)


@pytest.mark.parametrize(
    "likelihood",
    [gp.Bernoulli(), gp.Gaussian(0.5), gp.StudentT(priors={"noise": gp.Gamma(2, 2)}), gp.Poisson()],
    ids=repr,
)
@given(kernels, means, st.integers(1, 6), st.integers(0, 10**6))
def test_gradients_match_finite_differences(likelihood, kernel, mean, size, seed):
    rng = random.Random(seed)
    X = [[rng.uniform(-1, 1), rng.uniform(-1, 1)] for _ in range(size)]
    model = gp.GP(X, [rng.randrange(2) for _ in X], kernel + gp.Noise(0.2), likelihood, mean)
    assert_gradient(model.log_posterior, [x + rng.uniform(-0.3, 0.3) for x in model.start])


@pytest.mark.parametrize("kind", STATIONARY)
@pytest.mark.parametrize("likelihood", [gp.Bernoulli(), gp.Gaussian()], ids=repr)
def test_repeated_inputs_have_finite_gradients(kind, likelihood):
    X = [[0, 1, 0], [0, 1, 0], [1, 0, 1], [1, 0, 1 + 1e-13], [2, 2, 0]]
    model = gp.GP(X, [0, 1, 1, 1, 0], kind([1, 2], groups=[0, 1, 1]), likelihood)
    assert_gradient(model.log_posterior, [0.3 + 0.1 * i for i in range(len(model.start))])


@given(st.integers(1, 8), st.floats(0.1, 100), st.integers(0, 10**6))
def test_scores_give_the_labels_and_have_the_right_gradient(size, scale, seed):
    rng = random.Random(seed)
    X, signs = [rng.random() for _ in range(size)], rng.choices([-1, 1], k=size)
    model = gp.GP(X, [0] * size, gp.Matern52(1, scale), gp.Bernoulli(), gp.ConstantMean(0.4))
    covariance, position = Covariance(model.process, [1] * size), [rng.gauss(0, 1) for _ in X]
    z = covariance.values(probit.generate(covariance, signs, position).cut)
    assert all(sign * value > 0 for sign, value in zip(signs, z))
    assert_gradient(lambda x: probit.score_density(covariance, signs, x), position)


@given(st.integers(1, 9), st.sampled_from([1e-8, 1, 1e8]), st.integers(0, 10**6))
def test_the_factor_multiplies_back(size, unit, seed):
    rng = random.Random(seed)
    rows = [[unit * rng.gauss(0, 1) for _ in range(size + 3)] for _ in range(size)]
    pairs = list(combinations_with_replacement(range(size), 2))
    packed = [sum(a * b for a, b in zip(rows[i], rows[j])) for i, j in pairs]
    factor = Cholesky(packed, size)
    lower = [[*row, pivot] for row, pivot in zip(factor.rows, factor.diagonal)]
    product = [sum(a * b for a, b in zip(lower[i], lower[j])) for i, j in pairs]
    assert product == approx(packed, abs=1e-12 * unit**2)
    x = [rng.gauss(0, 1) for _ in rows]
    assert factor.solve(factor.times(x)) == approx(x)
    assert factor.transposed_solve(factor.transposed_times(x)) == approx(x)


def test_the_published_starting_log_posterior():
    rng = random.Random(0)
    X = [[rng.uniform(5, 50) for _ in range(5)] for _ in range(100)]
    model = gp.GP(X, rng.choices([0, 1], k=100), gp.Matern32([1] * 5), gp.Bernoulli())
    assert model.log_posterior(model.start)[0] == approx(-161.209, abs=5e-4)  # GaussianProcesses.jl


@pytest.mark.parametrize("kind", STATIONARY)
@pytest.mark.parametrize("variance", [1, 1e10])
def test_jitter_is_scaled_to_the_diagonal(kind, variance):
    X = [0, 0, 1e-9, 1]
    model = gp.GP(X, [0, 0, 1, 1], kind(100, math.sqrt(variance)), gp.Bernoulli())
    posterior = model.condition()
    assert all(0 <= v < 1e-8 * variance for v in posterior.predict_f(X).variance)
    assert max(map(abs, posterior.functions(X)[0])) < 1e-3 * math.sqrt(variance)


@pytest.mark.parametrize(
    ("f", "value", "slope"), [(-10, -53.231285, 10.098093), (-40, -804.608442, 40.024969)]
)
def test_probit_far_in_the_tail(f, value, slope):
    assert gp.Bernoulli().log_density(1, f)[:2] == approx((value, slope), abs=1e-6)
    assert gp.Bernoulli().log_density(0, -f)[:2] == approx((value, -slope), abs=1e-6)


@given(st.floats(-1000, 30))
def test_quantiles_invert_the_distribution_function(x):
    assert numerics.log_quantile(numerics.log_cdf(x)) == approx(x, abs=1e-8)
    assert math.exp(numerics.log_cdf(x)) == approx(NormalDist().cdf(x), abs=1e-14)


def test_a_large_offset_costs_no_digits():
    a, b = [1e8 + 0.1], [1e8 + 0.2]
    assert gp.SquaredExponential()(a, b) == approx(0.995012, abs=1e-6)
    assert gp.Matern32()(a, b) == approx(0.986625, abs=1e-6)


def test_kernel_values():
    a, b = [1, 2], [4, 6]
    assert gp.Matern12([3, 4], 2)(a, b) == approx(4 * math.exp(-math.sqrt(2)))
    assert gp.Matern52(5)(a, b) == approx(0.523994, abs=1e-6)
    assert gp.Periodic(4, 2)([0], [6]) == approx(math.exp(-0.5))
    assert (gp.Linear(2) * gp.Constant(3) + gp.Noise())(a, b) == approx(4 * 16 * 9)


@pytest.mark.parametrize("likelihood", [gp.StudentT(0.7, 9), gp.Poisson()], ids=repr)
def test_moments_agree_with_the_density(likelihood):
    counts = isinstance(likelihood, gp.Poisson)
    ys, width = (range(60), 1) if counts else ([i / 4 for i in range(-120, 120)], 0.25)
    fs = {0.5 + 0.4 * i / 3: NormalDist().pdf(i / 3) / 3 for i in range(-18, 19)}
    masses = [
        width * sum(w * math.exp(likelihood.log_density(y, f)[0]) for f, w in fs.items())
        for y in ys
    ]
    total, mean, square = (sum(m * y**k for m, y in zip(masses, ys)) for k in range(3))
    assert (total, mean, square - mean**2) == approx((1, *likelihood.moments(0.5, 0.16)), rel=1e-4)


@pytest.mark.parametrize(
    ("mistake", "words"),
    [
        (lambda: gp.Matern32(-1), "length_scale"),
        (lambda: gp.Matern32(priors={"lenght": gp.Normal(0, 1)}), "'length_scale', 'scale'"),
        (lambda: gp.Matern32(priors={"scale": (0, 1)}), "must be a Prior"),
        (lambda: gp.GP([[1, 2]], [0], gp.Matern32([1] * 3), gp.Gaussian()), "3 length scales"),
        (lambda: gp.GP([[1], [math.nan]], [0, 1], gp.Linear(), gp.Gaussian()), r"X\[1\]\[0\]"),
        (lambda: gp.GP([[1], [1, 2]], [0, 1], gp.Linear(), gp.Gaussian()), "2 features"),
        (lambda: gp.GP([1, 2], [0], gp.Linear(), gp.Gaussian()), "2 rows"),
        (lambda: gp.GP([1], [-1], gp.Linear(), gp.Bernoulli()), "0 or 1"),
        (lambda: gp.GP([1], [0.5], gp.Linear(), gp.Poisson()), "count"),
        (lambda: gp.GP([1], [1], gp.Linear, gp.Poisson()), "not a kernel"),
        (lambda: gp.GP([1], [1], gp.Linear(), gp.Poisson()).optimize(), "use sample"),
        (lambda: gp.GP(range(2000), range(2000), gp.Linear(), gp.Poisson()), "max_rows=2000"),
        (lambda: gp.MALA().sample(lambda x: (0, [0]), [0, 1]), "each coordinate"),
        (lambda: gp.MALA(iterations=10, burn_in=10), "burn_in"),
        (lambda: gp.MALA().sample(lambda x: (math.nan, [0]), [0]), "finite at the start"),
    ],
)
def test_mistakes_are_named(mistake, words):
    with pytest.raises(MinitreesError, match=words):
        mistake()
