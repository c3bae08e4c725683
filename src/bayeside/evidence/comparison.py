"""Evidence from two groups."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
from scipy import special

from bayeside import checks
from bayeside.distributions import Distribution, Normal, StudentT, difference
from bayeside.distributions.curve import Curve
from bayeside.errors import InputError
from bayeside.evidence.arms import HALF_ADDED, Mean, Proportion, Rate
from bayeside.evidence.base import STANDARD_NORMAL, Evidence, Shaped
from bayeside.evidence.effects import GivenTotalOdds, GivenTotalRate, NoncentralT, OverPooled
from bayeside.evidence.estimate import Estimate
from bayeside.evidence.measures import MEASURES, find_measure
from bayeside.evidence.score import inverted_test, score_statistic
from bayeside.evidence.skewness import hall_curve, of_estimate
from bayeside.numerics.arrays import Array, Flags, Index, Values, per_row, quiet
from bayeside.numerics.maps import EXPIT, IDENTITY, Map
from bayeside.terms import MeasureName

MEASURES_FOR: dict[type[Evidence], tuple[MeasureName, ...]] = {
    Proportion: ("RR", "OR", "RD"),
    Rate: ("IRR", "IRD"),
    Mean: ("MD", "SMD"),
}


def scale_of(measure: MeasureName) -> Map:
    """For this measure, the arms are subtracted after its inverse."""
    return EXPIT if measure == "OR" else MEASURES[measure].axis


@dataclass(frozen=True, init=False)
class Comparison(Evidence):
    """A treated arm against a control, on one measure. It assumes that the arms are independent, and so not paired.

    Args:
        treated: The treated arm's `Proportion`, `Rate` or `Mean`.
        control: The control arm's, of the same kind.
        measure: "RR", "OR" or "RD" for proportions, "IRR" or "IRD" for rates, and "MD" or "SMD" for means. It is
            treated over control, or treated minus control.

    >>> round(Comparison(Proportion(24, 614), Proportion(22, 626), "RR").estimate().value, 2)
    1.11
    """

    treated: Any
    control: Any
    measure: MeasureName

    _internal = frozenset({"pooled_sd", "scale", "silent", "smd_with_separate_sds", "standardised"})

    def __init__(self, treated: Evidence, control: Evidence, measure: MeasureName) -> None:
        checks.store(self, treated=treated, control=control)
        kind = type(self.treated)
        if kind not in MEASURES_FOR or type(self.control) is not kind:
            raise InputError(
                "treated and control must both be a Proportion, both a Rate or both a Mean, "
                f"not {self.treated!r:.60} and {self.control!r:.60}"
            )
        measure = find_measure(measure).name
        if measure not in MEASURES_FOR[kind]:
            usable = " or ".join(MEASURES_FOR[kind])
            raise InputError(f"measure {measure!r} does not compare two {self.treated.measure}s; use {usable}")
        if (
            measure == "SMD"
            and len({arm.known_sd for arm in (self.control, self.treated) if isinstance(arm, Mean)}) > 1
        ):
            raise InputError("an SMD needs the SD to be known in both arms or in neither")
        checks.store(self, measure=measure)

    @property
    def scale(self) -> Map:
        """The arms are subtracted after its inverse."""
        return scale_of(self.measure)

    @property
    def silent(self) -> Flags:
        """Whether the counts say nothing about this measure: a ratio with no events, or odds with nothing else."""
        if not MEASURES[self.measure].is_ratio:
            return False
        events = self.treated.events + self.control.events
        silent: Flags = (events == 0) | (self.measure == "OR" and events == self.treated.n + self.control.n)
        return silent

    @property
    def skewed(self) -> bool:
        """Whether it is a difference of means that allows for skewness."""
        return self.measure == "MD" and bool(self.treated.skewness or self.control.skewness)

    def _hall_curve(self) -> Distribution:
        """Hall's transformation is applied to Welch's statistic, so that the arms' skewness cancels as it should."""
        treated, control, welch = self.treated, self.control, self._welch()
        assert isinstance(welch, StudentT)  # an arm with a skewness has an estimated SD
        skewness = of_estimate(*((arm.skewness, arm.n) for arm in (treated, control)))
        return hall_curve(treated.mean - control.mean, np.hypot(treated.se, control.se), float(welch.df), skewness)

    @cached_property
    def likelihood(self) -> Curve:
        treated, control = self.treated, self.control
        if self.skewed:
            return Shaped(self._hall_curve(), IDENTITY)
        if self.measure == "MD":
            return Shaped(difference(treated.likelihood.shape, control.likelihood.shape), IDENTITY)
        if self.measure == "SMD":
            d, df, unit = self.standardised()
            return Shaped(Normal(d, unit), IDENTITY) if treated.known_sd else NoncentralT(d / unit, df, unit)
        kind = {"OR": GivenTotalOdds, "IRR": GivenTotalRate}.get(self.measure, OverPooled)
        return kind(treated.likelihood, control.likelihood, self.scale)

    def conjugate(self, prior: Distribution) -> Distribution | None:
        return self.likelihood.conjugate(prior) if isinstance(self.likelihood, Shaped) else None

    def estimate(self, scale: str | None = None) -> Estimate:
        """Wald's estimate, with a half added to each count if one is zero; Hedges' g for an SMD."""
        treated, control = self.treated, self.control
        if self.measure == "MD":
            return Estimate(treated.mean - control.mean, "MD", se=np.hypot(treated.se, control.se), scale=scale)
        if self.measure == "SMD":
            d, df, unit = self.standardised()
            if treated.known_sd:
                return Estimate(d, "SMD", se=unit, scale=scale)
            g = d * special.poch((df - 1) / 2, 0.5) / np.sqrt(df / 2)
            return Estimate(g, "SMD", se=np.sqrt(unit**2 + g**2 / (2 * (df + 2))), scale=scale)
        cells = [treated.events, control.events]
        if isinstance(treated, Proportion):
            cells += [treated.n - treated.events, control.n - control.events]
        half = 0.5 * np.any(np.equal(np.broadcast_arrays(*cells), 0), axis=0)
        (x1, v1), (x0, v0) = self._wald(treated, half), self._wald(control, half)
        value, cautions = MEASURES[self.measure].axis(x1 - x0), (HALF_ADDED,) * bool(np.any(half))
        return Estimate(value, self.measure, se=np.sqrt(v1 + v0), scale=scale, cautions=cautions)

    @property
    @quiet
    def observed(self) -> float:
        """The effect as it was seen. With a count of zero a ratio is 0, infinite or undefined."""
        if isinstance(self.treated, Mean):
            return self.estimate().value
        treated, control = (self.scale.inverse()(arm.events / arm.size) for arm in (self.treated, self.control))
        return per_row(MEASURES[self.measure].axis(treated - control))

    def confidence_interval(self, level: float = 0.95) -> tuple[float, float]:
        """The effects that the conventional test does not reject: Welch's, Wald's for an SMD, else the score test."""
        estimate, measure = self.estimate(), MEASURES[self.measure]
        if self.measure == "SMD":
            return estimate.confidence_interval(level)
        if self.measure == "MD":
            low, high = self._welch().interval(level)
            return estimate.value + low * estimate.se, estimate.value + high * estimate.se

        def statistic(null: Array, rows: Index) -> Values:
            return self.take(rows).test_statistic(null)[0]

        observed, guess, se = np.atleast_1d(self.observed, measure.axis.inverse()(estimate.value), estimate.se)
        lows, highs = inverted_test(statistic, measure, observed, guess, se, checks.probability("level", level))
        return (per_row(lows), per_row(highs)) if self.rows else (float(lows[0]), float(highs[0]))

    def test_statistic(self, null: Values) -> tuple[Values, Distribution, str]:
        treated, control = self.treated, self.control
        if self.measure == "SMD":
            return self.estimate().test_statistic(null)
        if self.measure == "MD":
            statistic = (treated.mean - control.mean - null) / np.hypot(treated.se, control.se)
            return statistic, self._welch(), "z test" if treated.known_sd and control.known_sd else "Welch's test"
        return score_statistic(treated, control, self.measure, null), STANDARD_NORMAL, "score test"

    def _wald(self, arm: Proportion | Rate, half: Values) -> tuple[Values, Values]:
        """One arm's value on the analysis scale, and its variance."""
        a = arm.events + half
        if isinstance(arm, Rate):
            return (
                (np.log(a / arm.exposure), 1 / a) if self.measure == "IRR" else (a / arm.exposure, a / arm.exposure**2)
            )
        n = arm.n + 2 * half
        if self.measure == "OR":
            return np.log(a / (n - a)), 1 / a + 1 / (n - a)
        return (np.log(a / n), 1 / a - 1 / n) if self.measure == "RR" else (a / n, a * (n - a) / n**3)

    def _welch(self) -> Distribution:
        total = np.hypot(self.treated.se, self.control.se)
        parts = [(arm.se / total) ** 4 / (arm.n - 1) for arm in (self.treated, self.control) if not arm.known_sd]
        return StudentT(1 / np.maximum(sum(parts), 1e-15)) if parts else STANDARD_NORMAL

    @property
    def pooled_sd(self) -> float:
        """Of two means."""
        w1, w0 = self._sd_weights
        sd: float = np.sqrt((w1 * self.treated.sd**2 + w0 * self.control.sd**2) / (w1 + w0))
        return sd

    @property
    def _sd_weights(self) -> list[float]:
        return [arm.n if arm.known_sd else arm.n - 1 for arm in (self.treated, self.control)]

    def standardised(self) -> tuple[float, float, float]:
        """Cohen's d, its degrees of freedom, and its standard error at no effect. Unknown SDs are taken as equal."""
        treated, control = self.treated, self.control
        cohens_d = (treated.mean - control.mean) / self.pooled_sd
        se = self._separate_se if treated.known_sd else np.sqrt(1 / treated.n + 1 / control.n)
        return cohens_d, sum(self._sd_weights), se

    @property
    def _separate_se(self) -> float:
        se: float = np.hypot(self.treated.se, self.control.se) / self.pooled_sd
        return se

    def smd_with_separate_sds(self) -> Curve:
        """The SMD's likelihood if each arm has its own SD, by Welch's standard error and degrees of freedom.

        One SD for both would understate the uncertainty whenever the smaller arm is the more variable.
        """
        welch = self._welch()
        if not isinstance(welch, StudentT):
            return self.likelihood
        return NoncentralT(self.standardised()[0] / self._separate_se, welch.df, self._separate_se)
