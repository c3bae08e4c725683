"""The likelihoods with which comparisons of counts are pooled.

Conditioning on a study's total removes its baseline exactly from an odds ratio or a rate ratio. Nothing does so for a
risk ratio or a difference. Integrating the baseline out, or maximising over it, leaves a small bias in each study that
does not shrink as studies are added, because a study's weight then depends on its own few events.

So these measures are pooled by quasi-likelihood. Each study's score has mean zero whatever its baseline, and its
variance is worked out at risks that are borrowed from the other studies as far as its own counts allow. With small
studies this weighs them by their size, as Mantel and Haenszel do; with large ones, by their inverse variance.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, NoReturn, TypeGuard

import numpy as np
from scipy import special

from bayeside.distributions import Distribution, Normal
from bayeside.distributions.curve import Curve
from bayeside.distributions.ends import End, Ends
from bayeside.errors import InputError
from bayeside.evidence.arms import Mean, Proportion, Rate
from bayeside.evidence.base import Evidence, Shaped
from bayeside.evidence.comparison import Comparison
from bayeside.evidence.counts import Poisson
from bayeside.evidence.effects import GivenTotalRate
from bayeside.numerics.arrays import Array, Values
from bayeside.numerics.maps import EXP, IDENTITY, Map
from bayeside.numerics.quadrature import Landmarks
from bayeside.terms import MeasureName

BORROWING_MEASURES = ("RR", "RD", "IRD")
"""The measures for which a study's pooled likelihood depends on the studies that it is pooled with."""

NEGLIGIBLE_OVERHANG = 1e-4
"""The probability on impossible risk differences that may be left, so that closed forms can be kept."""

_ALLOWED_TAILS = (0.001, 0.999)
"""A borrowed risk stays between these quantiles of the arm's own Jeffreys posterior. They are far enough out that
like arms nearly always share one risk."""

_HALF_OWN_EVENTS = 50.0
"""The events at which an arm's own risk has half the weight. The bias of own weights is about one over the events."""


def compares_counts(evidence: Evidence) -> TypeGuard[Comparison]:
    return isinstance(evidence, Comparison) and isinstance(evidence.treated, Proportion | Rate)


def as_rows(studies: Sequence[Evidence]) -> Evidence:
    """Studies of one form as a single piece of evidence, with a row for each."""

    def column(name: str) -> list[Any]:
        return [getattr(study, name) for study in studies]

    match first := studies[0]:
        case Comparison():
            return Comparison(as_rows(column("treated")), as_rows(column("control")), first.measure)
        case Mean():
            return Mean(column("mean"), column("sd"), column("n"), first.known_sd)
        case Rate():
            return Rate(column("events"), column("exposure"))
    return Proportion(column("events"), column("n"))


def pooled_likelihood(studies: Evidence) -> Curve:
    """For each row of `studies`, the likelihood that it brings to an analysis of all the rows."""
    if not isinstance(studies, Comparison) or studies.measure not in BORROWING_MEASURES:
        return studies.likelihood
    if studies.measure == "RR":
        return _risk_ratio(studies.treated, studies.control)
    observed = _observed(studies.treated) - _observed(studies.control)
    variance = _working_variance(studies.treated) + _working_variance(studies.control)
    return Shaped(Normal(observed, np.sqrt(variance)), IDENTITY)


def _risk_ratio(treated: Proportion, control: Proportion) -> Curve:
    """The rate ratio's conditional likelihood, as quasi-Poisson.

    Its score, a n0 - RR c n1, has mean zero for binomial counts too, but they vary less than Poisson counts by the
    factor `dispersion`. That is 1 for rare events, where this likelihood is exact.
    """
    treated_risk, control_risk = working_risk(treated), working_risk(control)
    treated_events, control_events = treated.n * treated_risk, control.n * control_risk
    treated_share = treated_events / (treated_events + control_events)
    dispersion = (1 - treated_share) * (1 - treated_risk) + treated_share * (1 - control_risk)
    return GivenTotalRate(
        Poisson(treated.events / dispersion, treated.n), Poisson(control.events / dispersion, control.n), EXP
    )


def possible_difference(posterior: Distribution) -> Distribution:
    """A pooled risk difference's posterior, held within ±1, which its normal likelihoods can overhang."""
    low, high = posterior.quantile([NEGLIGIBLE_OVERHANG, 1 - NEGLIGIBLE_OVERHANG])
    return posterior if low > -1 and high < 1 else posterior.truncate(-1, 1)


def _observed(arms: Proportion | Rate) -> Array:
    return np.asarray(arms.events / (arms.n if isinstance(arms, Proportion) else arms.exposure))


def _working_variance(arms: Proportion | Rate) -> Array:
    if isinstance(arms, Rate):
        return np.asarray(working_rate(arms) / arms.exposure)
    risk = working_risk(arms)
    return np.asarray(risk * (1 - risk) / arms.n)


def working_risk(arms: Proportion) -> Array:
    """For each study's arm, the risk at which its variance is worked out. It is never 0 or 1.

    The overall risk has one event and one non-event added, as in Agresti and Caffo's interval for a difference.
    """
    events, n = np.asarray(arms.events), np.asarray(arms.n)
    overall = (np.sum(events) + 1) / (np.sum(n) + 2)
    lowest, highest = (special.betaincinv(events + 0.5, n - events + 0.5, p) for p in _ALLOWED_TAILS)
    borrowed = np.clip(overall, lowest, highest)
    return _toward_own(borrowed, events / n, np.minimum(events, n - events))


def working_rate(arms: Rate) -> Array:
    """The same for a rate."""
    events, exposure = np.asarray(arms.events), np.asarray(arms.exposure)
    overall = (np.sum(events) + 1) / np.sum(exposure)
    lowest, highest = (special.gammaincinv(events + 0.5, p) / exposure for p in _ALLOWED_TAILS)
    return _toward_own(np.clip(overall, lowest, highest), events / exposure, events)


def _toward_own(borrowed: Array, own: Array, events: Array) -> Array:
    weight = 1 - 1 / (1 + (events / _HALF_OWN_EVENTS) ** 2)
    return np.asarray(weight * own + (1 - weight) * borrowed)


@dataclass(frozen=True)
class CommonEffect(Evidence):
    """Comparisons of counts that share one true effect, as a single piece of evidence."""

    studies: tuple[Comparison, ...]

    @property
    def measure(self) -> MeasureName:  # type: ignore[override]
        return self.studies[0].measure

    @cached_property
    def each(self) -> Curve:
        """The studies' likelihoods, a row for each."""
        return pooled_likelihood(as_rows(self.studies))

    @cached_property
    def likelihood(self) -> Curve:
        if not isinstance(self.each, Shaped):
            return _ProductOfRows(self.each)
        centre, width = _inverse_variance(self.each.axis_landmarks)
        return Shaped(Normal(centre, width), IDENTITY)

    def conjugate(self, prior: Distribution) -> Distribution | None:
        return self.likelihood.conjugate(prior) if isinstance(self.likelihood, Shaped) else None

    def estimate(self, scale: str | None = None) -> NoReturn:
        raise InputError("pooled studies have no single conventional estimate")

    def test_statistic(self, null: Values) -> NoReturn:
        self.estimate()


def _inverse_variance(peaks: Landmarks) -> tuple[float, float]:
    """The weighted mean of the rows' peaks, and its standard error."""
    centres, widths = peaks.centres[0], peaks.widths[0]
    weights = (widths.min() / widths) ** 2
    return float(np.average(centres, weights=weights)), float(widths.min() / np.sqrt(weights.sum()))


@dataclass(frozen=True)
class _ProductOfRows(Curve):
    """The product of a table of log-concave likelihoods."""

    each: Curve

    rows = None  # the studies' rows are multiplied away

    @property
    def axis(self) -> Map:
        return self.each.axis

    @property
    def ends(self) -> Ends:
        low, high = (End(end.at, 0.0, float(np.sum(end.power))) for end in self.each.ends)
        return low, high

    @cached_property
    def axis_landmarks(self) -> Landmarks:
        return Landmarks.at(*_inverse_variance(self.each.axis_landmarks))

    def axis_log(self, u: Values) -> Values:
        total: Values = np.sum(self.each.axis_log(np.asarray(u)[..., None]), axis=-1)
        return total
