"""Proportional hazards, with a baseline hazard that is constant between knots."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import pairwise
from typing import Any

import numpy as np

from bayeside import checks
from bayeside.errors import InputError
from bayeside.evidence import MEASURES, Measure
from bayeside.numerics.arrays import Array, Index, Mask, Values, quiet
from bayeside.numerics.maps import EXP
from bayeside.regression.families import RISK, Expectation, Family
from bayeside.regression.knots import MAX_INTERVALS, shared_edges
from bayeside.regression.parameters import WIDE, Parameter

# Events are taken as found at visits if over a quarter of them are at times that are each shared by at least 3
# patients and by over 5% of those at risk. Times that are merely rounded fall short of that.
_VISIT_PATIENTS, _VISIT_SHARE_AT_RISK, _VISIT_SHARE_OF_EVENTS = 3, 0.05, 0.25


@dataclass(frozen=True, eq=False)
class Survival(Family):
    """The piecewise exponential model. `y` is the time, and `own` the log hazard in each interval."""

    event: Array
    interval: Index
    """The interval in which each patient's follow-up ended."""
    spent: Array
    """The time that each patient is known to have spent in each interval, free of the event."""
    window: Array | None
    """For events that were found at a visit, the time in each interval during which they can have happened."""
    edges: tuple[float, ...]
    """Where the intervals start, and the last time observed."""
    knots_stated: bool

    measures = ("HR", "survival", "RMST", "RD", "RR")

    @classmethod
    def of(cls, times: Array, event: Array, knots: Sequence[float] | None) -> "Survival":
        if knots is None:
            edges = shared_edges(times, event)
        else:
            inner = np.ravel(checks.positive("knots", knots))
            checks.require(inner.size < MAX_INTERVALS, f"there can be at most {MAX_INTERVALS - 1} knots")
            checks.require(inner < times.max(), "a knot ({}) must be before the last time ({})", inner, times.max())
            edges = np.unique([0, *inner, times.max()])
        spent = time_in_intervals(last_clear(times, event)[:, None], edges)
        window = time_in_intervals(times[:, None], edges) - spent
        return cls(
            y=times[:, None],
            event=event[:, None],
            interval=interval_of(times, edges),
            spent=spent,
            window=window if window.any() else None,
            edges=tuple(edges.tolist()),
            knots_stated=knots is not None,
        )

    def has_zero_cell(self, group: Mask) -> bool:
        return not self.event[group].any()

    def log_hazards(self, own: Array) -> Array:
        """The log baseline hazard, intervals by draws."""
        return own

    def _in_each_interval(self, events: Array) -> Array:
        return np.asarray(np.bincount(self.interval, events[:, 0], self.spent.shape[1]))

    def crude_log_hazards(self) -> Array:
        """Events over person-time in each interval, with half an event added."""
        person_time = self.spent if self.window is None else self.spent + self.window / 2
        return np.asarray(np.log((self._in_each_interval(self.event) + 0.5) / person_time.sum(axis=0)))

    def parameters(self) -> list[Parameter]:
        found, crude = [], self.crude_log_hazards()
        for k, (start, end) in enumerate(pairwise(self.edges)):
            subject = f"the hazard from {start:g} to {end:g} at the mean covariates"
            found.append(Parameter.about(f"(hazard {k + 1})", subject, EXP, crude[k], WIDE))
        return found

    def log_likelihood(self, eta: Array, own: Array) -> Array:
        log_hazards = self.log_hazards(own)
        ratio, hazards = np.exp(eta), np.exp(log_hazards)
        log_event = eta + log_hazards[self.interval]
        if self.window is not None:
            log_within_window = np.log(-np.expm1(-ratio * (self.window @ hazards)))
            log_event = np.where(self.window.any(axis=-1, keepdims=True), log_within_window, log_event)
        return np.asarray((self.event * log_event - ratio * (self.spent @ hazards)).sum(axis=0))

    def slopes(self, eta: Array, own: Array) -> tuple[Array, Values]:
        ratio, hazards = np.exp(eta), np.exp(self.log_hazards(own))
        by_eta = -ratio * (self.spent @ hazards)
        by_log_hazard = -hazards * (self.spent.T @ ratio)
        timed_exactly = self.event
        if self.window is not None:
            at_visit = self.window.any(axis=-1, keepdims=True)
            window_hazard = self.window @ hazards
            by_window_hazard = np.where(at_visit, ratio / np.expm1(ratio * window_hazard), 0.0)
            by_eta = by_eta + by_window_hazard * window_hazard
            by_log_hazard = by_log_hazard + hazards * (self.window.T @ by_window_hazard)
            timed_exactly = self.event - at_visit
        return by_eta + timed_exactly, by_log_hazard + self._in_each_interval(timed_exactly)[:, None]

    @property
    def last_follow_up(self) -> str:
        return f"the last follow-up ({self.edges[-1]:g})"

    def checked_time(self, at: Any) -> float:
        if at is None:
            raise InputError(f"set at to the time of interest, up to {self.last_follow_up}")
        at = checks.positive("at", at)
        checks.require(np.ndim(at) == 0, "at must be one time", field="at")
        if at > self.edges[-1]:
            raise InputError(f"at ({at:g}) is past {self.last_follow_up}; give an earlier time", "at")
        return float(at)

    def _spans_until(self, at: Any) -> Array:
        """How much of each interval comes before this time."""
        return time_in_intervals(self.checked_time(at), np.array(self.edges))

    def _cumulative_hazard(self, spans: Array, eta: Array, own: Array) -> Array:
        return np.asarray(np.exp(eta) * (spans @ np.exp(self.log_hazards(own))))

    def _restricted_mean(self, spans: Array, eta: Array, own: Array) -> Array:
        """The area under the survival curve. In each interval it is the fall in survival over the hazard."""
        ratio, alive, area = np.exp(eta), np.ones(eta.shape), np.zeros(eta.shape)
        for span, hazard in zip(spans[spans > 0], np.exp(self.log_hazards(own)), strict=False):
            rate = np.maximum(ratio * hazard, 1e-290)
            change = alive * np.expm1(-span * rate)
            area -= change / rate
            alive += change
        return area

    def expectation(self, at: Any) -> tuple[Measure, Expectation]:
        spans = self._spans_until(at)
        measure = replace(RISK, label=f"survival at {at:g}")
        return measure, lambda eta, own: np.exp(-self._cumulative_hazard(spans, eta, own))

    def contrast(self, measure: str, at: Any) -> tuple[Measure, Expectation]:
        spans = self._spans_until(at)
        if measure == "survival":
            return replace(MEASURES["RD"], label=f"difference in survival at {at:g}"), self.expectation(at)[1]
        if measure == "RMST":
            quantity = replace(MEASURES["MD"], label=f"difference in restricted mean survival to {at:g}")
            return quantity, lambda eta, own: self._restricted_mean(spans, eta, own)
        quantity = replace(MEASURES[measure], label=f"{MEASURES[measure].label} by {at:g}")
        return quantity, lambda eta, own: -np.expm1(-self._cumulative_hazard(spans, eta, own))

    @quiet
    def simulate(self, eta: Array, own: Array, rng: np.random.Generator) -> Array:
        """A time past the last follow-up, of which the model says nothing, is given as infinite."""
        hazard_left, time = rng.exponential(size=eta.shape) / np.exp(eta), np.zeros(eta.shape)
        for span, hazard in zip(np.diff(self.edges), np.exp(self.log_hazards(own)), strict=True):
            time += np.clip(hazard_left / hazard, 0, span)
            hazard_left -= span * hazard
        return np.where(hazard_left > 0, np.inf, time)


def last_clear(times: Array, event: Array) -> Array:
    """When each patient was last known to be free of the event.

    Where many events share a time, as when they are found at visits, taking it as exact would draw hazard ratios
    toward 1 and overstate survival. Those are known only to have happened since the event time before.
    """
    distinct, tied = np.unique(times[event > 0], return_counts=True)
    is_visit = (tied >= _VISIT_PATIENTS) & (tied > _VISIT_SHARE_AT_RISK * at_risk(times, distinct))
    if tied[is_visit].sum() <= _VISIT_SHARE_OF_EVENTS * tied.sum():
        return times
    before = np.append(0, distinct)[distinct.searchsorted(times)]
    return np.where((event > 0) & np.isin(times, distinct[is_visit]), before, times)


def at_risk(times: Array, moments: Array) -> Index:
    """How many of these patients were still followed at each moment."""
    return len(times) - np.sort(times).searchsorted(moments)


def interval_of(times: Array, edges: Array) -> Index:
    """A time at a knot belongs to the interval that ends there."""
    return np.searchsorted(edges[1:-1], times)


def time_in_intervals(time: Values, edges: Array) -> Array:
    return np.asarray(np.clip(time - edges[:-1], 0, np.diff(edges)))


def kaplan_meier(times: Array, event: Array | Mask) -> tuple[Array, Array]:
    """The distinct times, and the estimated share still free of the event just after each.

    SciPy 1.17's `stats.ecdf` took six times as long on 400 patients, and a predictive check calls this 500 times.
    """
    distinct, place, leaving = np.unique(times, return_inverse=True, return_counts=True)
    return distinct, np.cumprod(1 - np.bincount(place, event) / np.cumsum(leaving[::-1])[::-1], dtype=np.float64)
