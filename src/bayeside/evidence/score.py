"""The score test of two counts against any effect, and the interval of the effects that it does not reject.

Each arm's variance is taken at its maximum-likelihood value under the effect being tested. At no effect that is the
pooled value, and the test is Pearson's chi-squared. The intervals are Koopman's for a risk ratio, Mee's for a risk
difference and Cornfield's for an odds ratio, without corrections. None needs anything added to a count of zero.
"""

from collections.abc import Callable

import numpy as np
from scipy import special

from bayeside.evidence.arms import Proportion, Rate
from bayeside.evidence.measures import Measure
from bayeside.numerics.arrays import Array, Index, Values, quiet
from bayeside.numerics.roots import solve
from bayeside.terms import MeasureName


@quiet
def score_statistic(
    treated: Proportion | Rate, control: Proportion | Rate, measure: MeasureName, null: Values
) -> Values:
    """Positive when the data suggest a higher effect than `null`; 0 if they have no variance under it."""
    x1, x0, n1, n0 = treated.events, control.events, treated.size, control.size
    if measure == "IRR":
        control_rate = (x1 + x0) / (null * n1 + n0)
        excess, variance = x1 / n1 - null * x0 / n0, null * control_rate / n1 + null**2 * control_rate / n0
    elif measure == "IRD":
        lower_events = np.where(null > 0, x0, x1)
        lower = _positive_root(n1 + n0, (n1 + n0) * np.abs(null) - x1 - x0, lower_events * np.abs(null))
        excess = x1 / n1 - x0 / n0 - null
        variance = (lower + np.maximum(null, 0)) / n1 + (lower + np.maximum(-null, 0)) / n0
    elif measure == "RR":
        middle = n1 * null + x1 + n0 + x0 * null
        p0 = 2 * (x1 + x0) / (middle + np.sqrt(np.maximum(middle**2 - 4 * (n1 + n0) * null * (x1 + x0), 0)))
        p1 = null * p0
        excess, variance = x1 / n1 - null * x0 / n0, p1 * (1 - p1) / n1 + null**2 * p0 * (1 - p0) / n0
    elif measure == "OR":
        odds0 = _positive_root(null * (n1 + n0 - x1 - x0), null * n1 + n0 - (x1 + x0) * (1 + null), x1 + x0)
        odds1 = null * odds0
        excess = x1 - n1 * odds1 / (1 + odds1)
        variance = 1 / ((1 + odds1) ** 2 / (n1 * odds1) + (1 + odds0) ** 2 / (n0 * odds0))
    else:
        p1, p0 = _risks_with_difference(x1, n1, x0, n0, null)
        excess, variance = x1 / n1 - x0 / n0 - null, p1 * (1 - p1) / n1 + p0 * (1 - p0) / n0
    return np.where(variance > 0, excess / np.sqrt(variance), 0.0)


def _positive_root(a: Values, b: Values, c: Values) -> Values:
    """Of a x² + b x - c, without cancellation."""
    root = np.sqrt(b**2 + 4 * a * c)
    return np.where(b > 0, 2 * c / (b + root), (root - b) / (2 * a))


def _risks_with_difference(x1: Values, n1: Values, x0: Values, n0: Values, difference: Values) -> tuple[Array, Array]:
    """The likeliest risks that differ by so much: there the two log likelihoods have equal and opposite slopes.

    The usual cubic loses its digits when events are rare, so the slope is found by a search.
    """
    shape = np.broadcast(x1, n1, x0, n0, difference).shape
    x1, n1, x0, n0, difference = (np.broadcast_to(x, shape).ravel() for x in (x1, n1, x0, n0, difference))
    observed = x1 / n1 - x0 / n0
    variance = (x1 + 0.5) * (n1 - x1 + 0.5) / n1**3 + (x0 + 0.5) * (n0 - x0 + 0.5) / n0**3

    def risks(slope: Array, i: Index | slice) -> tuple[Array, Array]:
        return _risk_at_slope(x1[i], n1[i], slope), _risk_at_slope(x0[i], n0[i], -slope)

    def shortfall(slope: Array, i: Index) -> Array:
        treated, control = risks(slope, i)
        return np.asarray((difference[i] - (treated - control)) / np.sqrt(variance[i]))

    slope = solve(shortfall, (observed - difference) / variance, variance**-0.5)
    treated, control = risks(slope, slice(None))
    return treated.reshape(shape), control.reshape(shape)


def _risk_at_slope(events: Array, n: Array, slope: Array) -> Array:
    """The risk at which the binomial log likelihood has this slope, or the end of the range that comes nearest."""
    counted = np.where(slope >= 0, events, n - events)  # a negative slope is a positive one for the non-events
    steepness = np.abs(slope)
    share = 2 * counted / (n + steepness + np.sqrt((n - steepness) ** 2 + 4 * steepness * (n - counted)))
    return np.asarray(np.where(slope >= 0, share, 1 - share))


@quiet
def inverted_test(
    statistic: Callable[[Array, Index], Values],
    measure: Measure,
    observed: Array,
    guess: Array,
    se: Array,
    level: float,
) -> tuple[Array, Array]:
    """For each row, the lowest and the highest effect at which `statistic(effect, rows)` is not significant.

    `observed` may be at an end of the measure's range, which is then a limit, or undefined, when both ends are.
    `guess` and `se`, on the analysis scale, start the search.
    """
    z, to_axis, limits = special.ndtri((1 + level) / 2), measure.axis.inverse(), []
    for side, end in ((-1, measure.low), (1, measure.high)):
        rows = np.flatnonzero((observed != end) & ~np.isnan(observed))

        def excess(u: Array, i: Index, rows: Index = rows, side: int = side) -> Array:
            return np.asarray(-statistic(measure.axis(u), rows[i]) - side * z)

        bracket = np.sort([to_axis(observed[rows]), np.full(len(rows), to_axis(end))], axis=0)
        limit = np.full(len(observed), end)
        limit[rows] = measure.axis(solve(excess, (guess + side * z * se)[rows], se[rows], *bracket))
        limits.append(limit)
    return limits[0], limits[1]
