"""The default prior for the arms' risks when events are few, which is that of `compare` for two counts.

The wide priors on log hazards and intercepts are nearly flat. Alone, they would give an arm with d events the posterior
of Haldane's prior, Gamma(d, person-time), and so an arm with no events a risk of almost exactly zero. The priors here
multiply them. Each is a function of several parameters, and so is no one parameter's own.
"""

from dataclasses import dataclass

import numpy as np
from scipy import special

from bayeside.inference.defaults import ZERO_CELL_SD
from bayeside.numerics.arrays import Array, Mask
from bayeside.regression.families import INTERCEPT, Logistic, Poisson
from bayeside.regression.model import Model
from bayeside.regression.stratified import Stratified
from bayeside.regression.survival import time_in_intervals

_HALF_EVENT = 0.5
_POOLED_EVENTS = 2 * _HALF_EVENT
"""Given their ratio, two arms with Jeffreys' priors have their two half events in common."""


@dataclass(frozen=True, eq=False)
class RisksByATime:
    """A prior on H, each stratum's cumulative hazard by the time of interest, at the mean covariates.

    A stratum with events has Jeffreys' half event, a factor of √H. In one with none, a half event could outweigh the
    data of a small arm. It is pooled with that of the `anchor`, and the ratio of their H has the prior for a count of
    zero. Arrays have a row for each stratum.
    """

    model: Model
    loadings: Array
    """From the family's own parameters to the log hazards of all the strata's intervals."""
    mean_rows: Array
    """The mean row of the design matrix, if every patient were in the stratum."""
    spans: Array
    """How much of each of the stratum's intervals comes before the time."""
    log_sizes: Array
    empty: Mask
    anchor: int
    """The stratum with most events, or the largest if none has any."""

    @classmethod
    def of(cls, model: Model, family: Stratified, at: float) -> "RisksByATime":
        strata = family.strata
        spans = np.zeros((len(strata), strata[-1].intervals.stop))
        mean_rows = []
        for own_spans, stratum in zip(spans, strata, strict=True):
            own_spans[stratum.intervals] = time_in_intervals(at, stratum.edges)
            mean_rows.append(_mean_row(model, dict(zip(family.columns, stratum.codes, strict=True))))
        sizes = np.array([np.sum(stratum.holds(family.interval)) for stratum in strata])
        events = np.array([family.events_until(at, stratum) for stratum in strata])
        anchor = int(np.lexsort([sizes, events])[-1])
        loadings = family.baselines.loadings
        return cls(model, loadings, np.array(mean_rows), spans, np.log(sizes)[:, None], events == 0, anchor)

    def log_density(self, natural: Array, gradient: Array | None) -> Array:
        """At each point, up to a constant. Its derivatives are added to `gradient`, if one is given."""
        slopes, own = self.model.slopes, self.model.own
        hazards = np.exp(self.loadings @ natural[own])
        baselines = self.spans @ hazards
        total, by_log_cumulative = self._of_log_cumulative(self.mean_rows @ natural[slopes] + np.log(baselines))
        if gradient is not None:
            gradient[slopes] += self.mean_rows.T @ by_log_cumulative
            gradient[own] += self.loadings.T @ (hazards * (self.spans.T @ (by_log_cumulative / baselines)))
        return total

    def _of_log_cumulative(self, log_cumulative: Array) -> tuple[Array, Array]:
        """The log density as a function of each stratum's log H, and its derivatives by them."""
        sharing = self.empty.copy()
        if not sharing.any():
            return _HALF_EVENT * log_cumulative.sum(axis=0), np.full(log_cumulative.shape, _HALF_EVENT)
        sharing[self.anchor] = True
        total = _HALF_EVENT * log_cumulative[~sharing].sum(axis=0)
        derivatives = np.full(log_cumulative.shape, _HALF_EVENT)

        log_expected = (log_cumulative + self.log_sizes)[sharing]
        log_pooled = np.logaddexp.reduce(log_expected, axis=0)
        total += _POOLED_EVENTS * log_pooled
        derivatives[sharing] = _POOLED_EVENTS * np.exp(log_expected - log_pooled)

        log_ratios = log_cumulative[self.empty] - log_cumulative[self.anchor]
        total -= 0.5 * np.square(log_ratios / ZERO_CELL_SD).sum(axis=0)
        derivatives[self.empty] -= log_ratios / ZERO_CELL_SD**2
        derivatives[self.anchor] += log_ratios.sum(axis=0) / ZERO_CELL_SD**2
        return total, derivatives


@dataclass(frozen=True, eq=False)
class PooledHalfEvents:
    """Jeffreys' half events, for the risk or rate of all the groups together, when one of them has no events.

    The coefficient that compares them has the prior for a count of zero. Arrays have a row for each group.
    """

    model: Model
    mean_rows: Array
    log_shares: Array
    """Of the patients, or of the person-time."""

    @classmethod
    def of(cls, model: Model, column: str) -> "PooledHalfEvents":
        family, group = model.family, model.values[column].astype(np.intp)
        sizes = np.bincount(group, np.exp(family.log_exposure[:, 0]) if isinstance(family, Poisson) else None)
        mean_rows = np.array([_mean_row(model, {column: code}) for code in range(len(sizes))])
        return cls(model, mean_rows, np.log(sizes / sizes.sum())[:, None])

    def log_density(self, natural: Array, gradient: Array | None) -> Array:
        """At each point, up to a constant. Its derivatives are added to `gradient`, if one is given."""
        eta = self.mean_rows @ natural[self.model.slopes]
        # For events, and for non-events if there are any: each group's log chance or rate, and its derivative.
        outcomes = [(eta, np.ones(eta.shape))]
        if isinstance(self.model.family, Logistic):
            outcomes = [(special.log_expit(side * eta), side * special.expit(-side * eta)) for side in (1, -1)]
        total = np.zeros(eta.shape[1])
        for log_each, by_eta in outcomes:
            log_pooled = np.logaddexp.reduce(self.log_shares + log_each, axis=0)
            total += _POOLED_EVENTS * log_pooled
            if gradient is not None:
                parts = np.exp(self.log_shares + log_each - log_pooled)
                gradient[self.model.slopes] += _POOLED_EVENTS * self.mean_rows.T @ (parts * by_eta)
        return total


def risk_prior(model: Model) -> RisksByATime | PooledHalfEvents | None:
    """The prior that this model needs beside those of its parameters, if any."""
    family = model.family
    if isinstance(family, Stratified) and family.at is not None:
        return RisksByATime.of(model, family, family.at)
    if isinstance(family, Logistic | Poisson) and model.zero_cells and INTERCEPT not in model.stated:
        columns = list(model.zero_cells.values())
        return PooledHalfEvents.of(model, model.treatment if model.treatment in columns else columns[0])
    return None


def _mean_row(model: Model, changed: dict[str, float]) -> Array:
    """The mean row of the design matrix, if every patient had these values."""
    return np.asarray(model.rows(np.arange(model.n), **changed)[0].mean(axis=0))
