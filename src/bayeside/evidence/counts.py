"""The exact likelihoods of one count."""

import math
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from bayeside.distributions.curve import Curve
from bayeside.distributions.ends import End, Ends
from bayeside.numerics.arrays import Values
from bayeside.numerics.kernels import beta_kernel, gamma_kernel, log_pair_peak, log_peak
from bayeside.numerics.maps import EXP, EXPIT, Map
from bayeside.numerics.quadrature import Landmarks


@dataclass(frozen=True)
class Binomial(Curve):
    """The probability of so many events and non-events, as a function of the risk."""

    events: Values
    others: Values

    @property
    def axis(self) -> Map:
        return EXPIT

    @property
    def ends(self) -> Ends:
        return End(0.0, 0.0, self.events), End(1.0, 0.0, self.others)

    @property
    def axis_landmarks(self) -> Landmarks:
        a, b = self.events + 0.5, self.others + 0.5
        return Landmarks.at(np.log(a / b), np.sqrt(1 / a + 1 / b))

    _row_constants = ("_log_height",)

    @cached_property
    def _log_height(self) -> Values:
        return log_pair_peak(self.events, self.others)

    def axis_log(self, u: Values) -> Values:
        return beta_kernel(u, self.events, self.others) + self._log_height


@dataclass(frozen=True)
class Poisson(Curve):
    """The probability of so many events in this exposure, as a function of the rate."""

    events: Values
    exposure: Values

    @property
    def axis(self) -> Map:
        return EXP

    @property
    def ends(self) -> Ends:
        return End(0.0, 0.0, self.events), End(math.inf, self.exposure, -self.events)

    @property
    def axis_landmarks(self) -> Landmarks:
        return Landmarks.at(np.log((self.events + 0.5) / self.exposure), 1 / np.sqrt(self.events + 0.5))

    _row_constants = ("_log_height",)

    @cached_property
    def _log_height(self) -> Values:
        return log_peak(self.events)

    def axis_log(self, u: Values) -> Values:
        return gamma_kernel(u, self.events, self.exposure) + self._log_height
