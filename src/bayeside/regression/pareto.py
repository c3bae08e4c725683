"""Pareto-smoothed importance weights (Vehtari, Simpson, Gelman, Yao and Gabry 2024).

ArviZ has them too, and the tests compare the two; but importing it takes longer than most fits do.
"""

import math

import numpy as np
from scipy import special

from bayeside.numerics.arrays import Array, log_sum, quiet

_FLAT_TOP = 1e-3
"""Log weights that are this close together have no tail to fit."""
_PRIOR_SHAPE, _PRIOR_DRAWS = 0.5, 10
"""The paper's weak prior for the shape, which steadies it when the tail is short."""


@quiet
def smoothed(log_ratios: Array) -> tuple[Array, float]:
    """The log weights, which sum to 1, and the shape k̂ of their tail. Above about 0.7 they cannot be trusted.

    The largest weights are replaced by evenly spaced quantiles of a generalised Pareto distribution fitted to them.
    """
    count, largest = log_ratios.size, log_ratios.max()
    if not np.isfinite(largest):
        return np.full(count, -math.log(count)), math.inf
    logs = log_ratios - largest
    unsmoothed = logs - log_sum(logs)
    tail_size = int(min(3 * math.sqrt(count), count / 5))
    order = np.argsort(logs)
    tail, threshold = order[-tail_size:], np.exp(logs[order[-tail_size - 1]])
    if logs[tail[0]] > -_FLAT_TOP:
        return unsmoothed, 0.0

    shape, scale = _fit_generalised_pareto(np.exp(logs[tail]) - threshold)
    if not (math.isfinite(shape) and scale > 0):
        return unsmoothed, math.inf
    exponential_quantiles = -np.log1p(-(np.arange(tail_size) + 0.5) / tail_size)
    quantiles = scale * exponential_quantiles * special.exprel(shape * exponential_quantiles)
    logs[tail] = np.minimum(np.log(threshold + quantiles), 0)
    return logs - log_sum(logs), shape


def _fit_generalised_pareto(excesses: Array) -> tuple[float, float]:
    """The shape and scale of sorted excesses, by Zhang and Stephens's (2009) method.

    It averages θ = -shape / scale over a grid, weighted by the profile likelihood.
    """
    n = len(excesses)
    points = 30 + int(math.sqrt(n))
    lower_quartile = excesses[int(n / 4 + 0.5) - 1]
    grid = 1 / excesses[-1] + (1 - np.sqrt(points / (np.arange(points) + 0.5))) / (3 * lower_quartile)
    shapes = np.log1p(-grid[:, None] * excesses).mean(axis=1)
    profile = n * (np.log(-grid / shapes) - shapes - 1)
    theta = grid @ special.softmax(profile)
    shape = np.log1p(-theta * excesses).mean()
    return float((n * shape + _PRIOR_DRAWS * _PRIOR_SHAPE) / (n + _PRIOR_DRAWS)), float(-shape / theta)


def effective_draws(log_weights: Array) -> float:
    """Kish's effective sample size."""
    return float(np.exp(2 * log_sum(log_weights) - log_sum(2 * log_weights)))
