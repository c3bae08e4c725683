"""Whether a review's small studies disagree with its large ones.

The test is Egger's regression in the form of Thompson and Sharp (1999): the effects are regressed on their imprecision,
with an additive variance between studies, and the slope is referred to t. Two changes keep its false alarms rare.
Imprecision comes from the sample sizes alone (Pustejovsky and Rodgers 2019), and counts enter through their efficient
scores (Harbord, Egger and Sterne 2006), since an estimate from counts is correlated with its own standard error.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from scipy import special

from bayeside.evidence import Evidence
from bayeside.meta.studies import Studies, effective_size
from bayeside.numerics.arrays import Array, Index

FEWEST_STUDIES = 10
"""With fewer the test cannot tell chance from asymmetry, and it is not usual to run it."""

ALARM = 0.01
"""The P value under which a review speaks up unasked. At the usual 0.1, one sound review in ten would."""

_DIFFERENCE_STEP = 0.01  # for derivatives, as a share of a likelihood's width


@dataclass(frozen=True, eq=False)
class SmallStudyTest:
    """The test of whether the effect changes with the size of the study.

    statistic, df, p_value: the slope's t, its degrees of freedom, and the two-sided P value.
    studies: the positions of those that were tested, which are all that say anything about the effect.
    imprecision: for each of them, √(1/n₁ + 1/n₀), or an estimate's standard error.
    """

    statistic: float
    df: int
    p_value: float
    studies: Index
    imprecision: Array

    @property
    def disagree(self) -> bool:
        """Whether the small studies differ from the large ones by more than chance would often allow."""
        return self.p_value < ALARM

    @property
    def small_are(self) -> str:
        """Whether the small studies' effects are "lower" or "higher"."""
        return "lower" if self.statistic < 0 else "higher"

    @property
    def largest(self) -> int:
        """The position of the largest study."""
        return int(self.studies[self.imprecision.argmin()])


def small_study_test(evidence: Sequence[Evidence], studies: Studies) -> SmallStudyTest | None:
    """None if the studies are too few, or all of one size."""
    tested = np.flatnonzero(studies.informative)
    if len(tested) < FEWEST_STUDIES:
        return None
    imprecision = _imprecision([evidence[i] for i in tested.tolist()], studies.width[tested])
    if np.ptp(imprecision) < 1e-6 * imprecision.max():
        return None
    effects, variances = _working_estimates(studies.take(tested))
    statistic, df = _slope_statistic(effects, variances, imprecision), len(tested) - 2
    return SmallStudyTest(statistic, df, float(2 * special.stdtr(df, -abs(statistic))), tested, imprecision)


def _imprecision(evidence: Sequence[Evidence], standard_errors: Array) -> Array:
    """From the sizes, if every study gives them."""
    sizes = np.array([effective_size(study) for study in evidence])
    return standard_errors if np.isnan(sizes).any() else sizes**-0.5


def _working_estimates(studies: Studies) -> tuple[Array, Array]:
    """Each study's estimate and variance: for counts, one Newton step from the pooled effect, which needs no half."""
    if studies.normal or not studies.concave:
        return studies.centre, studies.width**2
    pooled = np.average(studies.centre, weights=studies.width**-2)
    step = _DIFFERENCE_STEP * studies.width
    around = pooled + step * np.array([[-1.0], [0.0], [1.0]])
    below, level, above = studies.log_each(around, np.zeros(1), np.arange(len(studies)))
    score = (above - below) / (2 * step)
    information = np.maximum(2 * level - below - above, 1e-9) / step**2  # the floor is the likelihood's own error
    return score / information + pooled, 1 / information


def _slope_statistic(effects: Array, variances: Array, imprecision: Array) -> float:
    """The slope over its standard error, with the variance between studies found by the method of moments."""
    design = np.column_stack([np.ones(len(effects)), (imprecision - imprecision.mean()) / imprecision.std()])
    df = len(effects) - 2

    def weighted_fit(weights: Array) -> tuple[float, Array, float]:
        """The slope, the coefficients' covariance, and the weighted sum of squared residuals."""
        solver = np.linalg.pinv(design * np.sqrt(weights)[:, None])
        coefficients = solver @ (effects * np.sqrt(weights))
        return coefficients[1], solver @ solver.T, float(weights @ (effects - design @ coefficients) ** 2)

    weights = 1 / variances
    _, covariance, misfit = weighted_fit(weights)
    leverages = weights * np.einsum("ia,ab,ib->i", design, covariance, design)
    between = max(misfit - df, 0.0) / (weights @ np.maximum(1 - leverages, 1e-12))
    slope, covariance, misfit = weighted_fit(1 / (variances + between))
    # Scatter beyond the weights' widens the error, as Knapp and Hartung do; a lack of it never narrows it.
    return float(slope / np.sqrt(covariance[1, 1] * max(misfit / df, 1.0)))
