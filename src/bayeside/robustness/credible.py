"""Matthews' analysis of credibility: Bayes' theorem run backwards, from a conclusion to the prior that it needs."""

import math
from dataclasses import dataclass

from bayeside.display import Displayable
from bayeside.errors import InputError
from bayeside.evidence import Comparison, Estimate, Evidence
from bayeside.priors.standard import effect_measure
from bayeside.robustness.claims import one_result


@dataclass(frozen=True)
class Credibility(Displayable):
    """The prior that would just overturn a result, from `credibility`.

    Attributes:
        estimate: The result, as an estimate with a standard error.
        level: The level of the intervals.
        interval: The result's confidence interval at that level.
        significant: Whether that interval excludes no effect.
        limits: The critical prior interval: a sceptic's if the result is significant, and otherwise an advocate's.

    >>> found = credibility(Estimate(11.4, "OR", ci=(6.0, 21.5)))
    >>> found.significant, found.intrinsic
    (True, True)
    """

    estimate: Estimate
    level: float
    interval: tuple[float, float]
    significant: bool
    limits: tuple[float, float]

    @property
    def intrinsic(self) -> bool:
        """Whether a significant estimate lies outside the sceptic's interval, and so needs no outside support."""
        return self.significant and not self.limits[0] <= self.estimate.value <= self.limits[1]


def credibility(estimate: Evidence, level: float = 0.95) -> Credibility:
    """What prior would just overturn this result? Matthews' (2018) analysis of credibility.

    A significant result is credible to anyone who allows effects outside `limits`. A non-significant one still
    convinces an advocate whose interval runs from no effect to somewhere inside them. The confidence interval is taken
    as normal on the analysis scale.

    Args:
        estimate: An estimate of an effect, or a comparison of two arms.
        level: The level of the confidence interval and of the prior's interval.

    >>> [round(x, 2) for x in credibility(Estimate(11.4, "OR", ci=(6.0, 21.5))).limits]
    [0.84, 1.19]
    """
    measure = effect_measure(one_result(estimate).measure)
    if isinstance(estimate, Comparison) and estimate.silent:
        raise InputError("these counts say nothing about the ratio; use the difference")
    interval = estimate.confidence_interval(level)
    if interval[0] <= measure.low or interval[1] >= measure.high:
        raise InputError(f"a count of zero leaves the interval of the {measure.label} open, so it is far from normal")
    low, high = (float(measure.axis.inverse()(x)) for x in interval)
    significant, ends = _critical_prior(low, high)
    least, most = (min(max(float(measure.axis(end)), measure.low), measure.high) for end in ends)
    return Credibility(estimate.estimate(), level, interval, significant, (least, most))


def _critical_prior(low: float, high: float) -> tuple[bool, tuple[float, float]]:
    """Whether the interval (L, U) on the analysis scale excludes 0, and the critical prior interval there.

    The scepticism limit is (U - L)² / (4 √(UL)), and the advocacy limit is -(U + L) (U - L)² / (2 UL).
    """
    product = low / (high - low) * high / (high - low)  # UL / (U - L)², which cannot overflow
    if product > 0:
        scepticism = (high - low) / (4 * math.sqrt(product))
        return True, (-scepticism, scepticism)
    advocacy = -(high + low) / (2 * product) if product else math.copysign(math.inf, high + low)
    return False, (min(0.0, advocacy), max(0.0, advocacy))
