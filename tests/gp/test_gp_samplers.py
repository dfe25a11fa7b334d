"""Samplers and diagnostics, on distributions whose answers are known."""

import math
import random
from concurrent.futures import ThreadPoolExecutor
from statistics import fmean, pvariance

import pytest
from pytest import approx

import minitrees as mt
from minitrees import gp
from minitrees.gp.samplers import evaluate, metropolis


def standard(x):
    return -0.5 * x[0] ** 2, [-x[0]]


def correlated(position):
    """Means 1 and -2, standard deviations 1 and 2, correlation 0.8."""
    a, b = position[0] - 1, (position[1] + 2) / 2
    value = -(a * a - 1.6 * a * b + b * b) / 0.72
    return value, [(0.8 * b - a) / 0.36, (0.8 * a - b) / 0.72]


def exponential(x):
    return (-x[0], [-1.0]) if x[0] > 0 else (math.nan, [math.nan])


@pytest.mark.parametrize(
    "sampler",
    [gp.MALA(iterations=15000), gp.HMC(iterations=5000, leaps=8), gp.NUTS(iterations=3000)],
)
def test_a_correlated_gaussian_is_recovered(sampler):
    chains = sampler.sample(correlated, [5, 5])
    a, b = zip(*chains.pooled())
    assert (fmean(a), fmean(b) / 2) == approx((1, -1), abs=0.1)
    assert (pvariance(a), pvariance(b)) == approx((1, 4), rel=0.1)
    assert fmean(x * y for x, y in zip(a, b)) - fmean(a) * fmean(b) == approx(1.6, rel=0.1)
    assert chains.acceptance == approx(sampler.target_acceptance, abs=0.08)
    assert chains.diagnostics().parameters_settled


def test_the_mala_ratio():
    here, there = evaluate(standard, [2.0]), evaluate(standard, [0.5])
    assert gp.MALA().log_ratio(here, there, 0.5) == approx(0.234375)


@pytest.mark.parametrize(("kind", "h"), [(gp.MALA, 1), (gp.HMC, 1.3), (gp.NUTS, 1.3)])
def test_long_steps_leave_the_variance_right(kind, h):
    draws = kind(step_size=h, iterations=8000, chains=1).sample(standard, [0]).trace(0)[0]
    assert pvariance(draws) == approx(1, abs=0.07)  # without the test, MALA gives 4/3


def test_nuts_goes_on_until_it_turns():
    calls = []
    sampler = gp.NUTS(step_size=0.1, iterations=200, chains=1)
    sampler.sample(lambda x: calls.append(x) or standard(x), [1])
    assert 12 < len(calls) / 200 < 32  # a swing from end to end takes 31 steps


def test_nuts_recovers_a_skewed_density():
    """The logarithm of an exponential variable. Paths that favour one direction miss it."""
    sampler = gp.NUTS(step_size=0.4, iterations=8000, chains=1)
    draws = sampler.sample(lambda x: (x[0] - math.exp(x[0]), [1 - math.exp(x[0])]), [0]).trace(0)[0]
    assert fmean(draws) == approx(-0.5772, abs=0.06)
    assert pvariance(draws) == approx(math.pi**2 / 6, rel=0.12)


@pytest.mark.parametrize("kind", [gp.MALA, gp.HMC, gp.NUTS])
def test_nan_is_rejected(kind):
    draws = kind(step_size=0.3, iterations=6000, chains=1).sample(exponential, [1]).trace(0)[0]
    assert min(draws) > 0
    assert fmean(draws) == approx(1, abs=0.2)
    assert metropolis(math.nan) == 0


def test_the_step_size_adapts_in_the_burn_in_only():
    def step_sizes(**settings):
        events = []
        with mt.listen(events.append, "trace"):
            chains = gp.MALA(iterations=50, burn_in=20, thin=4, chains=1, **settings).sample(
                standard, [0]
            )
        assert chains.draws == [[event.data["position"] for event in events[23::4]]]
        return [event.data["step_size"] for event in events]

    assert len(set(step_sizes()[:20])) == 20
    assert len(set(step_sizes()[20:])) == 1
    assert set(step_sizes(step_size=0.7)) == {0.7}


def test_chains_differ_and_workers_change_nothing():
    sampler = gp.NUTS(iterations=20, chains=3)
    alone = sampler.sample(correlated, [0, 0])
    with ThreadPoolExecutor(2) as pool:
        assert sampler.sample(correlated, [0, 0], executor=pool) == alone
    others = sampler.sample(correlated, [0, 0], random_state=1)
    assert len({tuple(chain[-1]) for chain in alone.draws + others.draws}) == 6


def autoregressive(correlation, length, seed, shift=0):
    rng, x, draws = random.Random(seed), 0, []
    for _ in range(length):
        x = correlation * x + rng.gauss(0, 1)
        draws.append(x + shift)
    return draws


@pytest.mark.parametrize("correlation", [-0.3, 0, 0.8])
def test_effective_size_of_an_autoregression(correlation):
    trace = [autoregressive(correlation, 4000, seed) for seed in range(2)]
    expected = 8000 * (1 - correlation) / (1 + correlation)
    assert gp.effective_size(trace) == approx(expected, rel=0.15)
    assert gp.r_hat(trace) == approx(1, abs=0.01)


def test_poor_runs_are_called_poor():
    noise = autoregressive(0, 400, 0)
    apart = [noise, autoregressive(0, 400, 1, shift=3)]
    drifting = [[x + i / 100 for i, x in enumerate(noise)]]
    unequal = [noise, [8 * x for x in autoregressive(0, 400, 1)]]
    for trace in apart, drifting, unequal, [[1.0] * 50]:
        assert gp.r_hat(trace) > 1.2
        assert "too short" in str(gp.Diagnostics({"x": trace}, 0.5))
    assert "smaller step" in gp.Diagnostics({"x": [noise]}, 0.02).verdict()[0]
    assert "are pinned down" in gp.Diagnostics({"x": [noise]}, 0.5, 0.2).verdict()[1]
    assert "not settled" in gp.Diagnostics({"x": [noise]}, 0.5, 0.2).verdict()[2]
