"""The standard normal distribution, accurate far into its tails."""

from __future__ import annotations

import math

LOG_ROOT_TWO_PI = 0.5 * math.log(2 * math.pi)
_ROOT_HALF = math.sqrt(0.5)
_FAR = -30.0  # erfc underflows not far past this


def cdf(x: float) -> float:
    return 0.5 * math.erfc(-x * _ROOT_HALF)


def log_cdf(x: float) -> float:
    if x > 0:
        return math.log1p(-cdf(-x))
    if x > _FAR:
        return math.log(cdf(x))
    return -0.5 * x * x - LOG_ROOT_TWO_PI - math.log(log_cdf_slope(x))


def log_cdf_slope(x: float) -> float:
    """The derivative of `log_cdf`: the density over the distribution function."""
    if x > _FAR:
        return math.exp(-0.5 * x * x - LOG_ROOT_TWO_PI) / cdf(x)
    slope = -x
    for depth in range(8, 0, -1):  # Laplace's continued fraction
        slope = -x + depth / slope
    return slope


def quantile(p: float) -> float:
    return log_quantile(math.log(p))


def log_quantile(log_p: float) -> float:
    """The inverse of `log_cdf`."""
    if log_p > -0.69:  # past a half, where the mirror image is more accurate
        return -log_quantile(math.log(max(-math.expm1(log_p), 1e-300)))
    t = math.sqrt(-2 * log_p)  # a first guess by Abramowitz and Stegun, 26.2.23
    above = 2.515517 + t * (0.802853 + t * 0.010328)
    below = 1 + t * (1.432788 + t * (0.189269 + t * 0.001308))
    x = above / below - t
    error, slope = log_cdf(x) - log_p, log_cdf_slope(x)
    return x - error / (slope + error * (x + slope) / 2)  # one step of Halley's method
