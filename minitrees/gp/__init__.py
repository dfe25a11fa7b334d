"""Gaussian processes, and samplers for any log density. See docs/gaussian-processes.md."""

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
from .model import GP
from .parts import (
    Bernoulli,
    ConstantMean,
    Fixed,
    Gamma,
    Gaussian,
    Likelihood,
    LinearMean,
    Mean,
    Normal,
    Poisson,
    Prior,
    StudentT,
    ZeroMean,
)
from .posterior import Posterior
from .samplers import HMC, MALA, NUTS, Chains

__all__ = [
    "GP", "Posterior",
    "Kernel", "Matern12", "Matern32", "Matern52", "SquaredExponential",
    "Periodic", "Linear", "Constant", "Noise",
    "Mean", "ZeroMean", "ConstantMean", "LinearMean",
    "Likelihood", "Bernoulli", "Gaussian", "StudentT", "Poisson",
    "Prior", "Normal", "Gamma", "Fixed",
    "MALA", "HMC", "NUTS", "Chains", "Diagnostics", "effective_size", "r_hat",
]  # fmt: skip
