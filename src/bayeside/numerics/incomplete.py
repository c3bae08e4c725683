"""The incomplete gamma function, at shapes too large for SciPy's.

More than 4.5 SDs below the mean, SciPy 1.17 sums a power series and stops at 2,000 terms. Against mpmath its
lower tail there is right to 1e-12 at a shape of 100,000, but 4% too small at 10 million.
"""

import numpy as np
from numpy.typing import ArrayLike
from scipy import special

from bayeside.numerics.arrays import Array, quiet

_LARGE_SHAPE = 1e5
"""From here, two terms of Temme's expansion are good to 1e-12."""
_SDS_BELOW = 4.0
"""Nearer the mean SciPy is right, and the expansion's terms cancel."""


@quiet
def log_gamma_tail(shape: ArrayLike, log_x: ArrayLike, upper: ArrayLike) -> Array:
    """The log probability that a gamma variable of rate 1 is below x or, where `upper`, above it."""
    a, v, above = np.broadcast_arrays(shape, log_x, np.asarray(upper, dtype=bool))
    x = np.exp(v)
    tail = np.asarray(np.log(np.where(above, special.gammaincc(a, x), special.gammainc(a, x))))
    if np.max(a, initial=0.0) > _LARGE_SHAPE:
        far = (a > _LARGE_SHAPE) & (x > 0) & (x < a - _SDS_BELOW * np.sqrt(a))
        lower = _log_lower_tail(a[far], v[far] - np.log(a[far]))
        tail[far] = np.where(above[far], np.log1p(-np.exp(lower)), lower)
    return tail


def _log_lower_tail(a: Array, log_ratio: Array) -> Array:
    """Temme's uniform asymptotic expansion (DLMF 8.12.3 to 8.12.9), for x / a = exp(log_ratio) below 1.

    P(a, x) = erfc(-η √(a / 2)) / 2 - exp(-a η² / 2) (c0 + c1 / a) / √(2πa),
    where η² / 2 = μ - log(1 + μ), μ = x / a - 1.
    """
    mu = np.expm1(log_ratio)
    eta = -np.sqrt(2 * (mu - log_ratio))
    c0 = 1 / mu - 1 / eta
    c1 = 1 / eta**3 - 1 / mu**3 - 1 / mu**2 - 1 / (12 * mu)
    scaled = special.erfcx(-eta * np.sqrt(a / 2)) / 2 - (c0 + c1 / a) / np.sqrt(2 * np.pi * a)
    return np.asarray(np.log(scaled) - a * eta**2 / 2)
