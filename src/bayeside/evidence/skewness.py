"""A mean of skewed values, whose t statistic is skewed the other way (Hall 1992)."""

import math
from collections.abc import Sequence

import numpy as np
from scipy import special

from bayeside.distributions.skewed import Skewed
from bayeside.numerics.arrays import Array

EVIDENT_SCORE = 2.0
"""The standard errors by which a skewness must differ from 0. Otherwise the values are taken as normal."""
LEAST_OF_THE_ESTIMATE = 0.1
"""An estimate with less skewness than this has 95% limits within about 0.15 standard errors of the t interval's."""
_FEWEST_VALUES = 8
"""Fewer show no skewness, whatever they are."""
_LEVEL = 0.95


def skewness_that_matters(arms: Sequence[Array]) -> float:
    """The skewness of one arm's values, or that common to two arms, if it is evident and bears on the answer; else 0.

    It bears on one mean unless the arm is large. In a difference it cancels when the arms are alike in size.
    """
    n = sum(map(len, arms))
    if n < _FEWEST_VALUES:
        return 0.0
    standardised = np.concatenate([(values - values.mean()) / values.std() for values in arms])
    skewness = float(np.mean(standardised**3)) * math.sqrt(n * (n - 1)) / (n - 2)
    error_if_normal = math.sqrt(6 * n * (n - 1) / ((n - 2) * (n + 1) * (n + 3)))
    summaries = [(skewness, len(values)) for values in arms]
    if abs(skewness) < EVIDENT_SCORE * error_if_normal or abs(of_estimate(*summaries)) < LEAST_OF_THE_ESTIMATE:
        return 0.0
    return round(skewness, 2)


def of_estimate(*arms: tuple[float, int]) -> float:
    """The skewness of one mean, or of the first less the second, from each arm's skewness and size.

    The arms' SDs are taken as equal here. Skewed values have SDs that differ widely by chance, and along with their
    means: using them cut the coverage for equal arms from 95% to 93%.
    """
    third_moments = [skewness / n**2 for skewness, n in arms]
    variance = sum(1 / n for _, n in arms)
    return (third_moments[0] - sum(third_moments[1:])) / math.sqrt(variance**3)


def hall_curve(estimate: float, se: float, df: float, skewness: float) -> Skewed:
    """A curve through the estimate and both of Hall's 95% limits. `skewness` is that of the estimate.

    With g for it, Hall's transformation of the t statistic, T + gT²/3 + g²T³/27 + g/6, is symmetric to the first order.
    It is monotone, so the limits come from inverting it at Student's quantiles.
    """
    quantiles = special.stdtrit(df, (1 + _LEVEL) / 2) * np.array([1, -1])
    statistics = quantiles
    if abs(skewness) > 1e-8:
        statistics = 3 / skewness * (np.cbrt(1 + skewness * (quantiles - skewness / 6)) - 1)
    low, high = (estimate - se * statistics).tolist()
    return Skewed(estimate, low, high, _LEVEL)
