"""Counts that vary more between patients than a Poisson model allows."""

import math
from dataclasses import dataclass

import numpy as np
from scipy import special

from bayeside.evidence.arms import Rate
from bayeside.numerics.arrays import Array

SUSPECT_SCORE = 1.0
"""The z score past which overdispersion is allowed for. It is low because allowing for none costs a little width,
while overlooking some costs coverage."""


def overdispersed(counts: Array, expected: Array, parameters: int) -> bool:
    """The score test of Dean and Lawless (1989), adjusted for so many fitted parameters.

    Sparse counts do not upset it as they do Pearson's test. Counts of only 0 and 1 are first events, whose
    likelihood is Poisson in form although they are not Poisson counts.
    """
    if counts.max() <= 1:
        return False
    squares = np.square(expected).sum()
    lost_to_fitting = parameters * squares / expected.sum()
    excess = (np.square(counts - expected) - counts).sum() + lost_to_fitting
    return bool(excess > SUSPECT_SCORE * math.sqrt(2 * squares))


@dataclass(frozen=True)
class EffectiveRate:
    """A group's totals, and the Poisson count that has their rate and their true precision."""

    observed: Rate
    effective: Rate
    variance_ratio: float
    """The variance of the total count, over that of a Poisson count."""


def effective_rate(counts: Array, times: Array) -> EffectiveRate | None:
    """The evidence in patients' own counts and person-time, or None if their totals can be taken as Poisson.

    The variance of the total is the sandwich estimate, which assumes no form for the differences between patients.
    Events and person-time are both divided by its ratio to the Poisson variance. As with Korn and Graubard's (1998)
    effective sample size, they are divided again by (t / z)², since that variance is itself estimated.
    """
    observed, patients = Rate(counts.sum(), times.sum()), len(counts)
    expected = times * observed.events / observed.exposure
    if patients < 2 or not overdispersed(counts, expected, parameters=1):
        return None
    leverage = np.minimum(times / observed.exposure, 0.5)
    squares = np.square(counts - expected) / (1 - leverage)
    variance_ratio = float(squares.sum() / observed.events)
    if variance_ratio <= 1:
        return None
    uncertainty = (special.stdtrit(_degrees_of_freedom(squares, counts), 0.975) / special.ndtri(0.975)) ** 2
    events = max(round(observed.events / (variance_ratio * uncertainty)), 1)
    if events >= observed.events:
        return None
    exposure = float(f"{observed.exposure * events / observed.events:.6g}")  # so that it can be typed as it is shown
    return EffectiveRate(observed, Rate(events, exposure), variance_ratio)


def _degrees_of_freedom(squares: Array, counts: Array) -> float:
    """Satterthwaite's, for the ratio of these two sums. They are few when a few patients have most of the events."""
    relative_variance = np.square(squares / squares.sum() - counts / counts.sum()).sum()
    most = len(counts) - 1.0
    return min(2 / float(relative_variance), most) if relative_variance > 0 else most
