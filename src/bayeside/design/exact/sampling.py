"""The sampling distribution of one arm's result, and how that result grows from look to look.

A result `y` is a sufficient statistic: the events so far, or the mean so far. So the distribution of an earlier
result, given a later one, does not depend on the truth, and one pass over the looks serves every truth.
"""

import math
from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass
from typing import ClassVar, TypeAlias

import numpy as np
from scipy import special

from bayeside.numerics.arrays import Array, Index, log_shares, quiet
from bayeside.numerics.maps import EXP, EXPIT, IDENTITY, Map

DEPTH = 24.0
"""Results are left out where less than exp(-DEPTH), or 4e-11, lies beyond them."""
_EARLIER_DEPTH = DEPTH + 6
"""Deeper, since this loss is repeated at each of up to 500 looks."""
_LARGEST_LOG = 600.0  # its exp is still a float, with room to add to it

Numbers: TypeAlias = float | Array


class Sampling(ABC):
    """`n` is the patients, the person-time or the information. The truth is `axis(u)`."""

    axis: Map
    discrete: ClassVar[bool] = True

    @abstractmethod
    def log_likelihood(self, y: Array, n: float, u: Array, by_y: Numbers = 0.0, by_u: Numbers = 0.0) -> Array:
        """With a row for each y and a column for each u. `by_y` and `by_u` are added to them, which saves a pass."""

    @abstractmethod
    def log_earlier(self, y: Array, n: float, later: Array, n_later: float) -> Array:
        """log P(y | the later result), with a row for each later result."""

    @abstractmethod
    def earlier_span(self, n: float, later: Array, n_later: float) -> tuple[float, float]:
        """The range of y that can have led to these later results."""

    @abstractmethod
    def span(self, u: Numbers, n: float, depth: float = DEPTH) -> tuple[float, float]:
        """The range of results that these truths can give."""

    @abstractmethod
    def estimate(self, y: Array, n: float) -> tuple[Array, Array]:
        """Each result's estimate on the axis and its standard error, with half an event added to counts."""

    def combined(self, y: float, n: float, more: float, n_more: float) -> float:
        """The result of two batches of patients together."""
        return y + more


@dataclass(frozen=True)
class Binary(Sampling):
    """A binomial count. An earlier count is hypergeometric given a later one."""

    axis: Map = EXPIT

    def log_likelihood(self, y: Array, n: float, u: Array, by_y: Numbers = 0.0, by_u: Numbers = 0.0) -> Array:
        return _outer_products((y, n - y), log_shares(u), log_choose(n, y) + by_y, by_u)

    def log_earlier(self, y: Array, n: float, later: Array, n_later: float) -> Array:
        gains, where = _distinct_gains(y, later, n_later - n)
        ways = log_choose(n_later - n, gains)[where] + log_choose(n, y)
        return np.asarray(ways - log_choose(n_later, later)[:, None])

    def earlier_span(self, n: float, later: Array, n_later: float) -> tuple[float, float]:
        share = later / n_later
        return _bernstein_range(n * share, min(n, n_later - n) * share * (1 - share), _EARLIER_DEPTH)

    def span(self, u: Numbers, n: float, depth: float = DEPTH) -> tuple[float, float]:
        mean = n * special.expit(u)
        low, high = _bernstein_range(mean, mean * special.expit(-u), depth)
        return low, min(high, n)

    def estimate(self, y: Array, n: float) -> tuple[Array, Array]:
        return np.log((y + 0.5) / (n - y + 0.5)), np.sqrt(1 / (y + 0.5) + 1 / (n - y + 0.5))


@dataclass(frozen=True)
class Count(Sampling):
    """A Poisson count. An earlier count is binomial given a later one."""

    axis: Map = EXP

    def log_likelihood(self, y: Array, n: float, u: Array, by_y: Numbers = 0.0, by_u: Numbers = 0.0) -> Array:
        log_mean = u + math.log(n)
        mean = np.exp(np.minimum(log_mean, _LARGEST_LOG))
        return _outer_products((y,), (log_mean,), by_y - special.gammaln(y + 1), by_u - mean)

    @quiet
    def log_earlier(self, y: Array, n: float, later: Array, n_later: float) -> Array:
        gains, where = _distinct_gains(y, later, math.inf)
        gained = np.where(gains < 0, -np.inf, special.xlogy(gains, 1 - n / n_later) - special.gammaln(gains + 1))
        kept = y * math.log(n / n_later) - special.gammaln(y + 1)
        return np.asarray(gained[where] + kept + special.gammaln(later + 1)[:, None])

    def earlier_span(self, n: float, later: Array, n_later: float) -> tuple[float, float]:
        share = n / n_later
        return _bernstein_range(later * share, later * share * (1 - share), _EARLIER_DEPTH)

    def span(self, u: Numbers, n: float, depth: float = DEPTH) -> tuple[float, float]:
        mean = n * np.exp(np.minimum(u, _LARGEST_LOG / 2))
        return _bernstein_range(mean, mean, depth)

    def estimate(self, y: Array, n: float) -> tuple[Array, Array]:
        return np.log((y + 0.5) / n), 1 / np.sqrt(y + 0.5)


@dataclass(frozen=True)
class Gaussian(Sampling):
    """An estimate on the axis, with variance 1 / n. An earlier one is normal about a later one: a Brownian bridge."""

    axis: Map = IDENTITY
    discrete: ClassVar[bool] = False

    def log_likelihood(self, y: Array, n: float, u: Array, by_y: Numbers = 0.0, by_u: Numbers = 0.0) -> Array:
        logs = np.subtract.outer(y, u)
        logs *= logs
        logs *= -n / 2
        logs += by_u + math.log(n / (2 * math.pi)) / 2
        logs += np.reshape(by_y, (-1, 1))
        return np.asarray(logs)

    def log_earlier(self, y: Array, n: float, later: Array, n_later: float) -> Array:
        return self.log_likelihood(later, n / (1 - n / n_later), y)

    def earlier_span(self, n: float, later: Array, n_later: float) -> tuple[float, float]:
        return self.span(later, n / (1 - n / n_later), _EARLIER_DEPTH)

    def span(self, u: Numbers, n: float, depth: float = DEPTH) -> tuple[float, float]:
        reach = math.sqrt(2 * depth / n)
        return float(np.min(u)) - reach, float(np.max(u)) + reach

    def estimate(self, y: Array, n: float) -> tuple[Array, Array]:
        return y, np.full(len(y), n**-0.5)

    def combined(self, y: float, n: float, more: float, n_more: float) -> float:
        return y + (more - y) * n_more / (n + n_more)


def log_choose(n: Numbers, y: Array) -> Array:
    """The log binomial coefficient; minus infinity for an impossible y."""
    return np.asarray(special.gammaln(n + 1) - special.gammaln(y + 1) - special.gammaln(n - y + 1))


def _bernstein_range(mean: Numbers, variance: Numbers, depth: float) -> tuple[float, float]:
    """The counts that Bernstein's inequality allows, which unlike so many SDs also holds for rare events."""
    reach = depth / 3 + np.sqrt(depth**2 / 9 + 2 * depth * variance)
    return max(float(np.floor(np.min(mean - reach))), 0.0), float(np.ceil(np.max(mean + reach)))


def _outer_products(of_y: Sequence[Array], of_u: Sequence[Array], by_y: Array, by_u: Numbers) -> Array:
    """The sum of the outer products of_y[i] × of_u[i] and of both offsets, as one matrix product."""
    rows, columns = np.ones((len(of_y) + 2, len(by_y))), np.ones((len(of_u) + 2, len(of_u[0])))
    rows[:-2], columns[:-2] = of_y, of_u
    rows[-2] = by_y
    columns[-1] = np.maximum(by_u, -1e300)  # a matrix product may turn an infinity into NaN
    return np.asarray(rows.T @ columns)


def _distinct_gains(y: Array, later: Array, most: float) -> tuple[Array, Index]:
    """Every gain in events that occurs (-1 for all impossible ones), and its place for each pair of results."""
    gains = np.subtract.outer(later, y)
    gains[(gains < 0) | (gains > most)] = -1
    least = gains.min()
    return np.arange(least, gains.max() + 1), (gains - least).astype(np.intp)
