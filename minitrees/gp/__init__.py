"""Gaussian processes, and samplers for any log density. See docs/gaussian-processes.md."""

from .chains import Chains
from .diagnostics import Diagnostics, effective_size, r_hat
from .kernels import (
    Constant,
    Kernel,
    Linear,
    Matern12,
    Matern32,
    Matern52,
    Noise,
    Periodic,
    SquaredExponential,
)
from .likelihoods import Bernoulli, Gaussian, Likelihood, Poisson, StudentT
from .means import ConstantMean, LinearMean, Mean, ZeroMean
from .model import GP
from .parameters import Fixed, Gamma, Normal, Prior
from .posterior import Posterior
from .samplers import HMC, MALA, NUTS

__all__ = [
    "GP", "Posterior",
    "Kernel", "Matern12", "Matern32", "Matern52", "SquaredExponential",
    "Periodic", "Linear", "Constant", "Noise",
    "Mean", "ZeroMean", "ConstantMean", "LinearMean",
    "Likelihood", "Bernoulli", "Gaussian", "StudentT", "Poisson",
    "Prior", "Normal", "Gamma", "Fixed",
    "MALA", "HMC", "NUTS", "Chains", "Diagnostics", "effective_size", "r_hat",
]  # fmt: skip
