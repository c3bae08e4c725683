"""Where a piecewise constant hazard may change, when the user has not said."""

import math
from itertools import pairwise

import numpy as np
from scipy import special

from bayeside.numerics.arrays import Array, Index

MAX_INTERVALS = 30
MAX_INTERVALS_IN_AN_ARM = 15
MAX_SPLITS = 10
SPLIT_DEVIANCE = 9.0
"""The gain in deviance for which an interval is split. A constant hazard seldom reaches it at any point."""
FIRST_EVENTS = 3
"""The events in an arm's first interval. With fewer, its log hazard is too skewed to sample well."""


def shared_edges(times: Array, event: Array) -> Array:
    """For a hazard ratio: the events are shared evenly among as many intervals as the root of their number."""
    count = min(round(math.sqrt(event.sum())), MAX_INTERVALS)
    return _with_splits(times, event, _after_shares(times, event, np.arange(1, count) / count))


def arm_edges(times: Array, event: Array, at: float | None) -> Array:
    """For one arm's survival curve: the knots come after about 3, 12, 27, 48, … events, and at the time of interest.

    The error of the cumulative hazard grows as the root of the events so far, and so may the intervals. The knot at
    `at` keeps later events from being smoothed back before it, or earlier ones past it.
    """
    count = min(round(math.sqrt(event.sum() / FIRST_EVENTS)), MAX_INTERVALS_IN_AN_ARM)
    knots = _after_shares(times, event, np.square(np.arange(1, count) / count))
    if at is not None and at < times.max():
        event_times = np.sort(times[event > 0])
        events_between = np.abs(event_times.searchsorted(knots, "right") - event_times.searchsorted(at, "right"))
        knots = np.append(knots[events_between >= FIRST_EVENTS], at)
    return _with_splits(times, event, knots)


def _after_shares(times: Array, event: Array, shares: Array) -> Array:
    """The times by which these shares of the events had happened."""
    return np.quantile(times[event > 0], shares, method="inverted_cdf") if shares.size else np.empty(0)


def _with_splits(times: Array, event: Array, knots: Array) -> Array:
    """The edges of the intervals: at these knots, and wherever the hazard plainly changes between them.

    Without those splits, the last events of an early burst would be spread over all the quiet follow-up after it,
    and the arm that is followed longer would seem the safer.
    """
    event_times, events = np.unique(times[event > 0], return_counts=True)
    edges = np.unique([0, *knots, times.max()])
    sorted_times = np.sort(times)
    for _ in range(MAX_SPLITS):
        splits = [_best_split(sorted_times, event_times, events, start, end) for start, end in pairwise(edges)]
        gain, knot = max(splits)
        if gain < SPLIT_DEVIANCE:
            break
        edges = np.unique([*edges, knot])
    return edges


def _best_split(
    sorted_times: Array, event_times: Array, events: Index, start: float, end: float
) -> tuple[float, float]:
    """The most that the deviance gains from one more knot, at an event time in this interval; and that time."""
    inside = (event_times > start) & (event_times <= end)
    knots = event_times[inside & (event_times < end)]
    if not knots.size:
        return 0.0, start
    ended = sorted_times[sorted_times.searchsorted(start, "right") :] - start
    person_time = _person_time(ended, np.append(knots, end) - start)
    share_of_time = np.minimum(person_time[:-1] / person_time[-1], 1 - 1e-15)
    total, before = events[inside].sum(), np.cumsum(events[inside])[: knots.size]
    gains = 2 * (
        special.rel_entr(before, total * share_of_time) + special.rel_entr(total - before, total * (1 - share_of_time))
    )
    return float(gains.max()), float(knots[gains.argmax()])


def _person_time(sorted_times: Array, until: Array) -> Array:
    """The total follow-up to each of these times."""
    gone = sorted_times.searchsorted(until)
    return np.asarray(np.append(0, np.cumsum(sorted_times))[gone] + until * (len(sorted_times) - gone))
