"""Survival with a baseline hazard for each arm, so that the arms' hazards need not be proportional.

Each arm has its own knots and log hazards. Their weighted average over time is held equal across the arms, which
restricts nothing, since the formula still has the arm's coefficient. That coefficient is then the average log hazard
ratio, and a prior that was stated for the hazard ratio applies to it.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import pairwise
from typing import Any

import numpy as np

from bayeside.distributions import LogNormal
from bayeside.errors import InputError
from bayeside.evidence import Measure
from bayeside.numerics.arrays import Array, Index, Mask, Values
from bayeside.numerics.maps import EXP
from bayeside.regression.families import Expectation
from bayeside.regression.knots import arm_edges
from bayeside.regression.model import Model
from bayeside.regression.parameters import WIDE, Parameter
from bayeside.regression.survival import Survival, at_risk, interval_of, last_clear, time_in_intervals

OVERRUN = 0.1
"""An arm's last hazard is carried on for this share of its follow-up, since arms never end on quite the same day."""
_ALL_BUT_FLAT = 30.0
"""The prior SD of a log hazard that `risk_prior` governs, and on which no second prior should pull."""


@dataclass(frozen=True, eq=False)
class Stratum:
    """One arm, or one arm of one subgroup."""

    label: str
    codes: tuple[float, ...]
    """Its value in each of the stratifying columns."""
    edges: Array
    last_time: float
    intervals: slice
    """Where its intervals lie among those of all the strata."""

    def holds(self, interval: Index) -> Mask:
        """Which of these intervals are its own."""
        return np.asarray((interval >= self.intervals.start) & (interval < self.intervals.stop))


@dataclass(frozen=True, eq=False)
class Baselines:
    """`loadings` gives the log hazards of all the strata's intervals from the `parameters`."""

    loadings: Array
    parameters: list[Parameter]


@dataclass(frozen=True, eq=False)
class Stratified(Survival):
    """The likelihood is of all the strata. For expectations and simulation, `for_patient` picks one."""

    columns: tuple[str, ...]
    strata: tuple[Stratum, ...]
    baselines: Baselines
    at: float | None = None
    """The time by which each stratum's risk has the prior of `risk_prior`, if there is one."""
    chosen: Stratum | None = None

    def parameters(self) -> list[Parameter]:
        if self.at is None:
            return self.baselines.parameters
        empty = {_hazard_name(0, stratum) for stratum in self.strata if not self.events_until(self.at, stratum)}
        return [
            replace(p, default=LogNormal(p.start, _ALL_BUT_FLAT)) if p.name in empty else p
            for p in self.baselines.parameters
        ]

    def has_zero_cell(self, group: Mask) -> bool:
        return self.at is None and super().has_zero_cell(group)  # otherwise the risks have the prior for that

    def events_until(self, time: float, stratum: Stratum) -> int:
        """The stratum's events in its intervals that begin before this time."""
        begun = stratum.intervals.start + int(np.sum(stratum.edges[:-1] < time))
        return int(self.event[stratum.holds(self.interval) & (self.interval < begun)].sum())

    def contrast(self, measure: str, at: Any) -> tuple[Measure, Expectation]:
        time = self.checked_time(at)
        if measure == "RR" and not any(self.events_until(time, stratum) for stratum in self.strata):
            raise InputError(
                f"no events in any arm by {time:g} say nothing about the risk ratio; use RD, or a later time", "at"
            )
        return super().contrast(measure, at)

    def log_hazards(self, own: Array) -> Array:
        return np.asarray(self.baselines.loadings[self.chosen.intervals if self.chosen else slice(None)] @ own)

    def slopes(self, eta: Array, own: Array) -> tuple[Array, Values]:
        by_eta, by_log_hazard = super().slopes(eta, own)
        return by_eta, self.baselines.loadings.T @ by_log_hazard

    @cached_property
    def _by_codes(self) -> dict[tuple[float, ...], Stratum]:
        return {stratum.codes: stratum for stratum in self.strata}

    def stratum(self, values: Mapping[str, float]) -> Stratum:
        return self._by_codes[tuple(values[column] for column in self.columns)]

    def for_patient(self, values: Mapping[str, float]) -> "Stratified":
        stratum = self.stratum(values)
        return replace(self, edges=tuple(stratum.edges.tolist()), chosen=stratum)

    @property
    def last_follow_up(self) -> str:
        if self.chosen is None:
            return super().last_follow_up
        return f"the last follow-up where {self.chosen.label} ({self.chosen.last_time:g})"


def stratified(model: Model, columns: Sequence[str], at: float | None = None) -> Model:
    """The same model, with a baseline hazard for each combination of these columns' values and a knot at `at`."""
    shared = model.family
    assert isinstance(shared, Survival)
    times, event = shared.y[:, 0], shared.event[:, 0]
    combinations, member = np.unique([model.values[column] for column in columns], axis=1, return_inverse=True)
    member = member.ravel()
    # Knots that were stated, or whose hazards have stated priors, are kept.
    hazard_priors = {name: prior for name, prior in model.stated.items() if name.startswith("(hazard ")}
    kept_edges = np.array(shared.edges) if shared.knots_stated or hazard_priors else None
    clear = last_clear(times, event)

    strata: list[Stratum] = []
    for i, codes in enumerate(combinations.T.tolist()):
        label = " and ".join(f"{c} = {model.variables[c].spell(code)}" for c, code in zip(columns, codes, strict=True))
        own_times, own_event = times[member == i], event[member == i]
        if not own_times.any():
            raise InputError(f"there is no follow-up where {label}")
        knot = at if at is not None and _splits_events(at, clear[member == i], own_times) else None
        edges = arm_edges(own_times, own_event, knot) if kept_edges is None else kept_edges
        edges = np.append(edges[edges < own_times.max()], _reach(own_times, own_event, times.max()))
        start = strata[-1].intervals.stop if strata else 0
        strata.append(Stratum(label, tuple(codes), edges, own_times.max(), slice(start, start + len(edges) - 1)))

    separate = _split_follow_up(shared, strata, member)
    baselines = _baselines(strata, separate.crude_log_hazards(), _time_weights(separate, strata, member))
    family = Stratified(
        separate.y,
        separate.event,
        separate.interval,
        separate.spent,
        separate.window,
        shared.edges,
        shared.knots_stated,
        tuple(columns),
        tuple(strata),
        baselines,
        None if hazard_priors else at,
    )
    stated = {name: prior for name, prior in model.stated.items() if name not in hazard_priors}
    for parameter in baselines.parameters:
        shared_name = parameter.name.partition(",")[0] + ")"
        if shared_name in hazard_priors:
            stated[parameter.name] = hazard_priors[shared_name]
    return replace(model, family=family, stated=stated)


def _splits_events(time: float, last_clear: Array, ends: Array) -> bool:
    """Whether each event is known to lie on one side of this time. One that was found at the next visit is not."""
    return not np.any((last_clear < time) & (time < ends))


def _hazard_name(interval: int, stratum: Stratum) -> str:
    return f"(hazard {interval + 1}, {stratum.label})"


def _reach(times: Array, event: Array, end_of_study: float) -> float:
    """How far one stratum's curve can be trusted: a little past its follow-up, or to the end if nobody is left."""
    if event[times == times.max()].all():
        return end_of_study
    return min((1 + OVERRUN) * float(times.max()), end_of_study)


def _split_follow_up(shared: Survival, strata: Sequence[Stratum], member: Index) -> Survival:
    """The same patients, each with follow-up in the intervals of their own stratum only."""
    times = shared.y[:, 0]
    clear = last_clear(times, shared.event[:, 0])
    spent, window = np.zeros((2, len(times), strata[-1].intervals.stop))
    interval = np.zeros(len(times), np.intp)
    for i, stratum in enumerate(strata):
        rows, intervals = member == i, stratum.intervals
        spent[rows, intervals] = time_in_intervals(clear[rows, None], stratum.edges)
        if shared.window is not None:
            window[rows, intervals] = time_in_intervals(times[rows, None], stratum.edges) - spent[rows, intervals]
        interval[rows] = intervals.start + interval_of(times[rows], stratum.edges)
    return replace(shared, interval=interval, spent=spent, window=None if shared.window is None else window)


def _time_weights(separate: Survival, strata: Sequence[Stratum], member: Index) -> Array:
    """Strata by intervals: each row averages one stratum's log hazards, with the same weights over time.

    An event time is weighted by what it tells about the hazard ratio: p(1 - p) for two arms that expect the shares p
    and 1 - p of its events. That is Cox's weighting, so with proportional hazards the average is the usual ratio.
    """
    times, crude = separate.y[:, 0], np.exp(separate.crude_log_hazards())
    moments = times[separate.event[:, 0] > 0] if separate.event.any() else times
    places = [stratum.intervals.start + interval_of(moments, stratum.edges) for stratum in strata]
    # A stratum with nobody left at risk keeps a trace, so that the weights never all vanish.
    followed = [np.maximum(at_risk(times[member == i], moments), 1e-6) for i in range(len(strata))]
    expected = np.array([crude[place] * count for place, count in zip(places, followed, strict=True)])
    information = 1 / (expected.sum(axis=0) / expected).sum(axis=0)
    return np.array([np.bincount(place, information / information.sum(), len(crude)) for place in places])


def _baselines(strata: Sequence[Stratum], crude: Array, weights: Array) -> Baselines:
    """In each stratum but the first, the most heavily weighted log hazard follows from the equal averages."""
    loadings, free = np.eye(len(crude)), np.ones(len(crude), bool)
    for own_weights in weights[1:]:
        determined = own_weights.argmax()
        loadings[determined] += (weights[0] - own_weights) / own_weights[determined]
        free[determined] = False

    averages, parameters = weights @ crude, []
    for stratum, average in zip(strata, averages, strict=True):
        centres = crude[stratum.intervals] - average + averages.mean()
        for k, (start, end) in enumerate(pairwise(stratum.edges)):
            subject = f"the baseline hazard from {start:g} to {end:g} where {stratum.label}"
            parameters.append(Parameter.about(_hazard_name(k, stratum), subject, EXP, centres[k], WIDE))
    return Baselines(loadings[:, free], [p for p, is_free in zip(parameters, free, strict=True) if is_free])
