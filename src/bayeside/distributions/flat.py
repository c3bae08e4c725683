"""Distributions that favour no value."""

import math
from dataclasses import dataclass

import numpy as np

from bayeside import checks
from bayeside.distributions.base import Distribution
from bayeside.distributions.ends import End, Ends
from bayeside.numerics.arrays import Flags, Values, quiet
from bayeside.numerics.quadrature import Landmarks


@dataclass(frozen=True, repr=False)
class Uniform(Distribution):
    """Every value from `low` to `high` is as likely as any other, and no data can move belief outside them.

    Args:
        low: The lowest possible value.
        high: The highest possible value.

    >>> round(Uniform(0, 2).prob_below(0.5), 3)
    0.25
    """

    low: float
    high: float

    def __post_init__(self) -> None:
        checks.store(self, low=checks.finite("low", self.low), high=checks.finite("high", self.high))
        checks.require(self.low < self.high, "low ({}) must be below high ({})", self.low, self.high)

    @property
    def ends(self) -> Ends:
        return End(self.low), End(self.high)

    @property
    def axis_landmarks(self) -> Landmarks:
        return Landmarks(np.array([[self._mean()], [self.low], [self.high]]), np.full((3, 1), self._sd()))

    def axis_log(self, u: Values) -> Values:
        return np.where((u >= self.low) & (u <= self.high), -math.log(self.high - self.low), -np.inf)

    @quiet
    def axis_log_tail(self, u: Values, upper: Flags) -> Values:
        return np.log(np.clip(np.where(upper, self.high - u, u - self.low) / (self.high - self.low), 0, 1))

    def axis_quantile(self, p: Values, upper: Flags) -> Values:
        return np.where(upper, self.high - p * (self.high - self.low), self.low + p * (self.high - self.low))

    def _mean(self) -> float:
        return (self.low + self.high) / 2

    def _sd(self) -> float:
        return (self.high - self.low) / math.sqrt(12)


@dataclass(frozen=True, repr=False)
class Flat(Distribution):
    """The improper flat prior: on the log of a ratio, on an estimate's analysis scale, else on the value itself.

    It has no parameters and no probabilities of its own, and assumes that the data alone bound the quantity.
    `Flat().expit()` is flat on the log odds and `Flat().exp()` on the log.

    >>> posterior(Estimate(2, "MD", se=1), Flat()).distribution
    Normal(2, 1)
    """

    @property
    def ends(self) -> Ends:
        return End(-math.inf, 0.0, -1.0), End(math.inf, 0.0, -1.0)

    @property
    def axis_landmarks(self) -> Landmarks:
        return Landmarks.at(math.nan, 1.0)

    def axis_log(self, u: Values) -> Values:
        return np.zeros(np.shape(u))

    def axis_log_tail(self, u: Values, upper: Flags) -> Values:
        return np.full(np.broadcast(u, upper).shape, np.inf)
