"""The probit model with f integrated out, in coordinates where MALA mixes.

A label is the sign of z = f + noise, and z is normal with covariance K + I = L L'. Row by row,
z = mean + L e, where each e is a standard normal cut off so that z has the right sign (the
construction of Geweke, Hajivassiliou and Keane). The sampler holds the uncut normal *score* with
the same quantile as each e. However `theta` moves, z follows and still agrees with every label.
"""

from __future__ import annotations

from typing import NamedTuple

from ..core.compat import dot
from .linalg import Vector, moved
from .normal import log_cdf, log_cdf_slope, log_quantile
from .process import Covariance, log_standard_normal


class Rows(NamedTuple):
    """The cut-off normals that some scores give, and the log density of those scores."""

    cut: Vector
    margins: Vector  # how far each cut lies out in its tail, in standard deviations
    log_density: float


def _harmless(margin: float, score: float) -> bool:
    """Whether a cut lies too far out to matter, as it does for most rows of an easy problem."""
    return margin > 7 and score > -4


def generate(covariance: Covariance, signs: Vector, scores: Vector) -> Rows:
    cut: Vector = []
    factor, margins = covariance.factor, []
    log_density = log_standard_normal(scores)
    for i, (sign, score) in enumerate(zip(signs, scores)):
        margin = sign * (covariance.means[i] + dot(factor.rows[i], cut)) / factor.diagonal[i]
        if not _harmless(margin, score):
            log_mass = log_cdf(margin)
            log_density += log_mass
            score = -log_quantile(log_mass + log_cdf(-score))
        cut.append(sign * score)
        margins.append(margin)
    return Rows(cut, margins, log_density)


def scores_of(covariance: Covariance, signs: Vector, z: Vector) -> Vector:
    """The scores that generate z, which must agree with the signs."""
    factor, scores = covariance.factor, []
    cut = factor.solve(moved(z, -1, covariance.means))
    for sign, value, e, pivot in zip(signs, z, cut, factor.diagonal):
        margin = sign * (value / pivot - e)
        scores.append(-log_quantile(log_cdf(-sign * e) - log_cdf(margin)))
    return scores


def score_density(covariance: Covariance, signs: Vector, scores: Vector) -> tuple[float, Vector]:
    """The log density of the scores, and its gradient: the chain rule, from the last row back."""
    factor, rows = covariance.factor, generate(covariance, signs, scores)
    gradient: Vector = []
    by_centre: Vector = []
    for i in reversed(range(len(signs))):
        sign, score, margin = signs[i], scores[i], rows.margins[i]
        by_score, by_margin = sign * dot(factor.columns[i], by_centre), 0.0
        if not _harmless(margin, score):
            pull = by_score / log_cdf_slope(-sign * rows.cut[i])
            by_score, by_margin = pull * log_cdf_slope(-score), (1 - pull) * log_cdf_slope(margin)
        gradient.append(by_score - score)
        by_centre.insert(0, sign * by_margin / factor.diagonal[i])
    return rows.log_density, gradient[::-1]
