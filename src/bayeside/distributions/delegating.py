"""A distribution that adds an account of itself to another."""

import math

import numpy as np

from bayeside.distributions.base import Distribution
from bayeside.distributions.ends import Ends
from bayeside.numerics.arrays import Array, Flags, Values
from bayeside.numerics.maps import Map
from bayeside.numerics.quadrature import Landmarks


class Delegating(Distribution):
    """It answers every question as its `distribution` does."""

    distribution: Distribution

    @property
    def axis(self) -> Map:
        return self.distribution.axis

    @property
    def ends(self) -> Ends:
        return self.distribution.ends

    @property
    def axis_landmarks(self) -> Landmarks:
        return self.distribution.axis_landmarks

    def axis_log(self, u: Values) -> Values:
        return self.distribution.axis_log(u)

    def axis_log_tail(self, u: Values, upper: Flags) -> Values:
        return self.distribution.axis_log_tail(u, upper)

    def axis_quantile(self, p: Values, upper: Flags) -> Values:
        return self.distribution.axis_quantile(p, upper)

    def axis_sample(self, n: int, rng: np.random.Generator) -> Array:
        return self.distribution.axis_sample(n, rng)

    def transform(self, by: Map) -> Distribution:
        return self.distribution.transform(by)

    def on(self, axis: Map) -> Distribution:
        return self.distribution.on(axis)

    def truncate(self, lower: float = -math.inf, upper: float = math.inf) -> Distribution:
        return self.distribution.truncate(lower, upper)

    def _mean(self) -> Values:
        return self.distribution.mean()

    def _sd(self) -> Values:
        return self.distribution.sd()

    def __repr__(self) -> str:
        return repr(self.distribution)
