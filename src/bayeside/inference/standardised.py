"""A mean difference from the standardised one, and the reverse, by integrating over the SD that links them.

The model is the SMD's: normal measurements with one SD for both arms, flat on its log. Work is in units of the
pooled sample SD, and s is the log of the true SD in those units, so that difference = SMD × exp(s).
"""

import math
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from bayeside.distributions import Distribution
from bayeside.distributions.curve import carried
from bayeside.distributions.ends import End, Ends, light
from bayeside.distributions.numerical import Numerical
from bayeside.evidence import Comparison
from bayeside.inference.log_tables import TabulatedLog, tabulated_density
from bayeside.numerics.arrays import Array, Index, Values, quiet
from bayeside.numerics.maps import IDENTITY
from bayeside.numerics.quadrature import Landmarks, log_integral

_FURTHEST_LOG_SD = 150.0
"""Past this the SD has no probability left, and soon its square would overflow."""


def other_mean_effect(evidence: Comparison, effect: Distribution, prior: Distribution) -> Distribution:
    """The MD's posterior if `evidence` is of the SMD, and the SMD's if it is of the MD. `effect` is its own."""
    pooled_sd = float(evidence.pooled_sd)
    if evidence.treated.known_sd:
        return effect * pooled_sd if evidence.measure == "SMD" else effect / pooled_sd
    sample = _Sample(*evidence.standardised())
    if evidence.measure == "SMD":
        return _Difference(sample, effect, prior) * pooled_sd
    return _Standardised(sample, (effect / pooled_sd).on(IDENTITY))


@dataclass(frozen=True)
class _Sample:
    cohens_d: float
    df: float
    se: float
    """Of the difference, if the true SD were the sample's."""

    def sum_of_squares(self, difference: Values) -> Values:
        """The residual sum of squares if this were the true difference."""
        return self.df + ((difference - self.cohens_d) / self.se) ** 2

    def log_sd_density(self, s: Values, difference: Values) -> Values:
        """Of s given the difference, up to a constant: the sum of squares over the variance is chi-squared."""
        log_ratio = np.log(self.sum_of_squares(difference) / (self.df + 1)) - 2 * s
        return (self.df + 1) / 2 * (log_ratio - np.expm1(log_ratio))

    def typical_log_sd(self, difference: Values) -> Landmarks:
        return Landmarks.at(np.log(self.sum_of_squares(difference) / (self.df + 1)) / 2, (2 * self.df) ** -0.5)


@dataclass(frozen=True, repr=False)
class _Standardised(Numerical):
    """The SMD, when the difference has this posterior."""

    sample_seen: _Sample
    difference: Distribution

    @property
    def ends(self) -> Ends:
        return light()

    @cached_property
    def _density(self) -> TabulatedLog:
        return tabulated_density(self.difference)

    @cached_property
    def kernel_landmarks(self) -> Landmarks:
        centres, widths = self._density.landmarks
        log_sd, spread = (values.T for values in self.sample_seen.typical_log_sd(centres[:, 0]))
        return Landmarks(centres / np.exp(log_sd), np.hypot(widths, centres * spread) / np.exp(log_sd))

    @quiet
    def axis_log_kernel(self, u: Values) -> Values:
        smd = np.ravel(u)

        def log_f(s: Array, i: Index) -> Array:
            difference = smd[i] * np.exp(s)
            return np.asarray(self._density(difference) + s + self.sample_seen.log_sd_density(s, difference))

        landmarks = self._density.landmarks
        marks = Landmarks.join(
            self.sample_seen.typical_log_sd(landmarks.centres[0]),
            carried(landmarks, lambda difference: np.log(difference / smd)),
        )
        return log_integral(log_f, marks, len(smd), -_FURTHEST_LOG_SD, _FURTHEST_LOG_SD).reshape(np.shape(u))

    def __repr__(self) -> str:
        return f"<the SMD, when the difference in SDs is {self.difference!r}>"


@dataclass(frozen=True, repr=False)
class _Difference(Numerical):
    """The difference, when the SMD has this posterior, from this prior."""

    sample_seen: _Sample
    smd: Distribution
    prior: Distribution

    @property
    def ends(self) -> Ends:
        """It has the signs that the SMD can have, and the tails of the SD."""
        (lowest, highest), power = self.smd.support, self.sample_seen.df + 1
        low = End(-math.inf, 0.0, power) if lowest < 0 else End(0.0)
        return low, End(math.inf, 0.0, power) if highest > 0 else End(0.0)

    @cached_property
    def kernel_landmarks(self) -> Landmarks:
        centres, widths = self.smd.axis_landmarks
        return Landmarks(centres, np.hypot(widths, centres / math.sqrt(2 * self.sample_seen.df)))

    @quiet
    def axis_log_kernel(self, u: Values) -> Values:
        difference, sample, prior = np.ravel(u), self.sample_seen, self.prior.on(self.axis)

        def log_f(s: Array, i: Index) -> Array:
            return np.asarray(prior.axis_log(difference[i] * np.exp(-s)) - s + sample.log_sd_density(s, difference[i]))

        marks = Landmarks.join(
            sample.typical_log_sd(difference), carried(prior.axis_landmarks, lambda smd: np.log(difference / smd))
        )
        over_sd = log_integral(log_f, marks, len(difference), -_FURTHEST_LOG_SD, _FURTHEST_LOG_SD)
        students_t = -(sample.df + 1) / 2 * np.log1p(((difference - sample.cohens_d) / sample.se) ** 2 / sample.df)
        log_kernel: Values = (students_t + over_sd).reshape(np.shape(u))
        return log_kernel

    def __repr__(self) -> str:
        return f"<the difference in SDs, when the SMD is {self.smd!r}>"
