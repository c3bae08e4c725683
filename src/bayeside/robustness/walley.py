"""Walley's imprecise beta model: every beta prior of one strength at once."""

import math
from dataclasses import dataclass
from typing import overload

import numpy as np

from bayeside import checks
from bayeside.checks import Numbers, Several
from bayeside.display import Displayable
from bayeside.distributions import Beta, Distribution
from bayeside.distributions.contrast import contrast
from bayeside.errors import InputError
from bayeside.evidence import Comparison, Evidence, Proportion
from bayeside.numerics.arrays import Array, Values, plain
from bayeside.robustness.claims import one_result

Extreme = Distribution | float
"""A posterior at the edge of the set. With no events, or nothing else, it is certain of one value."""


@dataclass(frozen=True)
class Imprecise(Displayable):
    """The bounds of the posteriors under a set of beta priors, from `imprecise`. Each answer is a (lower, upper) pair.

    Attributes:
        evidence: The counts.
        strength: The number of patients that each prior is worth.
        least: The posterior that lies lowest. At a count of zero it can be a single value.
        greatest: The posterior that lies highest, likewise.

    >>> [round(median, 2) for median in imprecise(Proportion(5, 20)).median()]
    [0.22, 0.31]
    """

    evidence: Evidence
    strength: float
    least: Extreme
    greatest: Extreme

    @overload
    def prob_above(self, x: float) -> tuple[float, float]: ...
    @overload
    def prob_above(self, x: Several) -> tuple[Array, Array]: ...
    def prob_above(self, x: Numbers) -> tuple[Values, Values]:
        """What are the least and the greatest probability of lying above a value?

        Args:
            x: The value, or an array of values, in clinical units.
        """
        return _beyond(self.least, x, True), _beyond(self.greatest, x, True)

    @overload
    def prob_below(self, x: float) -> tuple[float, float]: ...
    @overload
    def prob_below(self, x: Several) -> tuple[Array, Array]: ...
    def prob_below(self, x: Numbers) -> tuple[Values, Values]:
        """What are the least and the greatest probability of lying below a value?

        Args:
            x: The value, or an array of values, in clinical units.
        """
        return _beyond(self.greatest, x, False), _beyond(self.least, x, False)

    def quantile(self, p: float) -> tuple[float, float]:
        """What are the least and the greatest value of a quantile?

        Args:
            p: The probability below the quantile.
        """
        p = checks.probability("p", p)
        low, high = (d.quantile(p) if isinstance(d, Distribution) else d for d in (self.least, self.greatest))
        return low, high

    def median(self) -> tuple[float, float]:
        """What are the least and the greatest posterior median?"""
        return self.quantile(0.5)

    def interval(self, level: float = 0.95) -> tuple[float, float]:
        """Which interval holds the credible interval from every one of the priors?

        Args:
            level: The probability within the equal-tailed interval.
        """
        tail = (1 - checks.probability("level", level)) / 2
        return self.quantile(tail)[0], self.quantile(1 - tail)[1]


def imprecise(evidence: Evidence, strength: float = 2) -> Imprecise:
    """What follows under every beta prior of a given strength? Walley's (1996) imprecise beta model.

    With two arms, each has its own set of priors, and the arms are independent.

    Args:
        evidence: A proportion, or a comparison of two.
        strength: The number of patients that each prior is worth: a + b in Beta(a, b).

    >>> [round(p, 3) for p in imprecise(Proportion(5, 420)).prob_above(0.0067)]
    [0.845, 0.975]
    """
    evidence, strength = one_result(evidence), float(checks.positive("strength", strength))
    if isinstance(evidence, Proportion):
        return Imprecise(evidence, strength, *_extremes(evidence, strength))
    if not (isinstance(evidence, Comparison) and isinstance(evidence.treated, Proportion)):
        raise InputError("the imprecise beta prior needs counts: a Proportion, or a Comparison of two")
    treated, control = _extremes(evidence.treated, strength), _extremes(evidence.control, strength)
    least, greatest = _effect(treated[0], control[1], evidence), _effect(treated[1], control[0], evidence)
    return Imprecise(evidence, strength, least, greatest)


def _extremes(arm: Proportion, strength: float) -> tuple[Extreme, Extreme]:
    """The posteriors if none of the prior's patients had the event, and if all had."""
    events, others = arm.events, arm.n - arm.events
    return Beta(events, others + strength) if events else 0.0, Beta(events + strength, others) if others else 1.0


def _effect(treated: Extreme, control: Extreme, evidence: Comparison) -> Extreme:
    if isinstance(treated, Distribution) and isinstance(control, Distribution):
        return contrast(treated, control, evidence.scale)
    if evidence.measure == "RD":
        return treated - control  # type: ignore[operator]  # at most one is a distribution
    if treated == 0 or (evidence.measure == "OR" and control == 1):
        return 0.0
    if control == 0 or evidence.measure == "OR":
        return math.inf
    return treated / control  # type: ignore[operator]


def _beyond(extreme: Extreme, x: Numbers, above: bool) -> Values:
    if isinstance(extreme, Distribution):
        return extreme.prob_above(x) if above else extreme.prob_below(x)
    x = checks.number("x", x)
    return plain(np.asarray(extreme > x if above else extreme < x, dtype=float))
