"""Where a piecewise constant hazard may change, when the user has not said."""

import math
from itertools import pairwise

import numpy as np
from scipy import special

from bayeside.numerics.arrays import Array, Index

MAX_INTERVALS = 30
MAX_INTERVALS_IN_AN_ARM = 20
MAX_SPLITS = 10
SPLIT_DEVIANCE = 9.0
"""The gain in deviance for which an interval is split. A constant hazard seldom reaches it at any point."""
ERRORS_PER_INTERVAL = 3
"""How far an arm's cumulative hazard rises in an interval, in standard errors. One event adds at most 1."""
_FEWEST_EVENTS = 3
"""A knot that is fewer events than this from `at` gives way to it: so skewed a log hazard is slow to sample."""


def shared_edges(times: Array, event: Array) -> Array:
    """For a hazard ratio: the events are shared evenly among as many intervals as the root of their number."""
    count = min(round(math.sqrt(event.sum())), MAX_INTERVALS)
    knots = np.quantile(times[event > 0], np.arange(1, count) / count, method="inverted_cdf")
    return _with_splits(times, event, knots)


def arm_edges(times: Array, event: Array, at: float | None) -> Array:
    """For one arm's survival curve: in each interval the Nelson-Aalen estimate rises by a few of its standard errors.

    Intervals are then short where smoothing would do most harm: at the start, and where few are left at risk. A knot
    at `at` keeps later events from being smoothed back before that time, or earlier ones past it.
    """
    event_times = np.sort(times[event > 0])
    steps = 1 / (len(times) - np.sort(times).searchsorted(event_times))
    rises = steps / np.sqrt(np.cumsum(np.square(steps)))
    count = min(round(rises.sum() / ERRORS_PER_INTERVAL), MAX_INTERVALS_IN_AN_ARM)
    knots = event_times[np.cumsum(rises).searchsorted(np.linspace(0, rises.sum(), count + 1)[1:-1])]
    if at is not None and at < times.max():
        events_between = np.abs(event_times.searchsorted(knots, "right") - event_times.searchsorted(at, "right"))
        knots = np.append(knots[events_between >= _FEWEST_EVENTS], at)
    return _with_splits(times, event, knots)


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
