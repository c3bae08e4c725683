"""Whether a comparison of two risks survives the patients who were lost."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy import special

from bayeside import checks
from bayeside.display import Displayable
from bayeside.distributions import Distribution, LogNormal
from bayeside.distributions.base import need_distribution
from bayeside.distributions.contrast import contrast
from bayeside.distributions.ends import Ends
from bayeside.errors import InputError
from bayeside.evidence import Comparison, Proportion
from bayeside.inference import Posterior, posterior
from bayeside.inference.implied import Arm
from bayeside.inference.log_tables import Interpolated
from bayeside.inference.posterior import arm_of
from bayeside.numerics.arrays import Array, Flags, Index, Values, log_add, log_minus, log_shares, quiet
from bayeside.numerics.maps import EXPIT, IDENTITY, Map
from bayeside.numerics.quadrature import Landmarks, log_integral
from bayeside.robustness.claims import Claim
from bayeside.terms import Better

MAP_SIDE = 61
USUAL = LogNormal(0, 1)
"""The default prior on the odds ratio of an event among the lost: 95% from a seventh to seven times."""
_LARGEST_SHIFT = 200
"""Past this log odds ratio every lost patient has the event, or none has."""
_ONE_SD_EACH_WAY = (0.16, 0.5, 0.84)


@dataclass(frozen=True, eq=False)
class LossMap:
    """`probabilities[i, j]` is the claim's if `control[i]` and `treated[j]` of the lost had the event."""

    treated: Array
    control: Array
    probabilities: Array


@dataclass(frozen=True)
class LossToFollowUp(Displayable):
    """The effect under several assumptions about the patients who were lost, from `loss_to_follow_up`.

    Attributes:
        evidence: The counts among those who were followed.
        lost: The numbers lost from the treated arm and from the control arm.
        claim: The conclusion in question: its `threshold`, its `side` and the `probability` needed.
        odds_ratios: Each arm's prior for the odds of an event among the lost, relative to those followed.
        complete: The effect among those followed: the complete-case analysis.
        lowest: The effect if every lost control had the event, and no lost treated patient did.
        highest: The effect if every lost treated patient had the event, and no lost control did.
        adjusted: The effect in all patients, under the priors for the lost.

    >>> trial = Comparison(Proportion(12, 90), Proportion(24, 95), "RR")
    >>> list(loss_to_follow_up(trial, lost=(10, 5), better="lower").scenarios)
    ['followed only', 'with the prior', 'best case', 'worst case']
    """

    evidence: Comparison
    lost: tuple[int, int]
    claim: Claim
    odds_ratios: tuple[Distribution, Distribution]
    complete: Posterior
    lowest: Distribution
    highest: Distribution
    adjusted: Distribution

    @property
    def scenarios(self) -> Mapping[str, Distribution]:
        """The four effects by name. The extremes are called best and worst only if `better` was given."""
        names = {"lower": ("best case", "worst case"), "higher": ("worst case", "best case")}
        low, high = names.get(self.claim.better or "", ("lowest case", "highest case"))
        return {"followed only": self.complete, "with the prior": self.adjusted, low: self.lowest, high: self.highest}

    @cached_property
    def map(self) -> LossMap:
        """The conclusion's probability for each number of events among the lost, or for 61 evenly spaced numbers."""
        treated, control = (np.unique(np.linspace(0, lost, MAP_SIDE).round()) for lost in self.lost)
        events = np.tile(treated, len(control)), np.repeat(control, len(treated))
        found = np.asarray(self.claim.under(_filled_in(self.evidence, self.lost, events)))
        return LossMap(treated, control, found.reshape(len(control), len(treated)))


def loss_to_follow_up(
    evidence: Comparison,
    lost: Sequence[float],
    odds_ratio: Distribution | Sequence[Distribution] = USUAL,
    threshold: float | None = None,
    *,
    better: Better | None = None,
    probability: float = 0.975,
    noninferiority: float | None = None,
) -> LossToFollowUp:
    """Could the patients who were lost to follow-up change the answer?

    The two arms' odds ratios are taken as independent, and the shares lost as known.

    Args:
        evidence: A comparison of two proportions, among the patients who were followed.
        lost: The numbers lost from the treated arm and from the control arm.
        odds_ratio: A prior for the odds of an event among the lost, divided by the odds among those followed; or a pair
            of priors, for the treated and the control arm. The default gives 95% to ratios from 0.14 to 7.1.
        threshold: The value that the conclusion is about, in clinical units. By default, no effect.
        better: "lower" or "higher", the side of the threshold that is claimed. By default, the side of the estimate.
        probability: The posterior probability that is needed to draw the conclusion.
        noninferiority: A non-inferiority margin, in place of `threshold`.

    >>> stents = Comparison(Proportion(24, 614), Proportion(22, 626), "RR")
    >>> round(loss_to_follow_up(stents, lost=(35, 25)).highest.median(), 1)
    2.7
    """
    claim = Claim.about(evidence, threshold, better, probability, noninferiority)
    if not (isinstance(evidence, Comparison) and isinstance(evidence.treated, Proportion)):
        raise InputError("loss to follow-up needs a Comparison of two proportions")
    counts = checks.count("lost", lost)
    if np.shape(counts) != (2,):
        raise InputError(f"lost must be two counts, the treated arm's and the control arm's, not {lost!r:.60}", "lost")
    lost = int(counts[0]), int(counts[1])
    treated_prior, control_prior = _each_arms_prior(odds_ratio)
    complete = posterior(evidence)
    lowest = _filled_in(evidence, lost, events=(0, lost[1]))
    highest = _filled_in(evidence, lost, events=(lost[0], 0))
    adjusted: Distribution = complete
    if any(lost):
        treated = _overall_risk(_followed_risk(complete, "treated"), treated_prior, lost[0], evidence.treated.n)
        control = _overall_risk(_followed_risk(complete, "control"), control_prior, lost[1], evidence.control.n)
        adjusted = contrast(treated, control, evidence.scale)
    return LossToFollowUp(evidence, lost, claim, (treated_prior, control_prior), complete, lowest, highest, adjusted)


def _each_arms_prior(odds_ratio: Distribution | Sequence[Distribution]) -> tuple[Distribution, Distribution]:
    given = odds_ratio if isinstance(odds_ratio, list | tuple) and len(odds_ratio) == 2 else (odds_ratio, odds_ratio)
    treated, control = (need_distribution("odds_ratio", prior).transform(IDENTITY) for prior in given)
    for prior in (treated, control):
        if prior.support[0] < 0 or not prior.proper:
            raise InputError(
                f"odds_ratio {prior!r} must be a proper prior on a ratio, such as LogNormal(0, 1)", "odds_ratio"
            )
    return treated, control


def _overall_risk(risk: Distribution, odds_ratio: Distribution, lost: int, followed: float) -> Distribution:
    """An arm's risk over all its patients, from the risk among those followed."""
    return _Everyone(risk, odds_ratio.log().on(IDENTITY), lost / (lost + followed)) if lost else risk


def _followed_risk(complete: Posterior, arm: Arm) -> Distribution:
    """With a count of zero the default prior ties the arms together. Each is then taken at its own posterior."""
    risk = arm_of(complete, arm).distribution
    return risk if complete.arms else Interpolated(risk)


def _filled_in(evidence: Comparison, lost: Sequence[int], events: Sequence[Values]) -> Distribution:
    """The effect if so many of each arm's lost patients had the event."""
    arms = zip((evidence.treated, evidence.control), lost, events, strict=True)
    treated, control = (Proportion(arm.events + more, arm.n + gone) for arm, gone, more in arms)
    return posterior(Comparison(treated, control, evidence.measure))


@dataclass(frozen=True, repr=False)
class _Everyone(Distribution):
    """An arm's risk over all its patients: (1 - share) expit(v) + share expit(v + shift).

    v is the log odds among those followed, `share` is the share lost, and `shift` is the log of the informative
    missingness odds ratio (White, Higgins and Wood 2008). Below, u is the log odds of the risk over all.
    """

    followed: Distribution
    shift: Distribution
    share: float

    @property
    def axis(self) -> Map:
        return EXPIT

    @property
    def ends(self) -> Ends:
        return self.followed.ends

    @cached_property
    def axis_landmarks(self) -> Landmarks:
        v, width = self._followed_peak
        shifts = np.clip(self.shift.quantile(_ONE_SD_EACH_WAY), -99, 99)
        (log_p, log_q), (log_p_lost, log_q_lost) = log_shares(v), log_shares(v + shifts)
        low, middle, high = np.asarray(self._blend(log_p, log_p_lost) - self._blend(log_q, log_q_lost))
        return Landmarks.at(middle, math.hypot(width, (high - low) / 2))

    @property
    def _followed_peak(self) -> tuple[float, float]:
        centres, widths = self.followed.axis_landmarks
        return float(centres[0, 0]), float(widths[0, 0])

    def axis_log(self, u: Values) -> Values:
        return self._average(u, None)

    def axis_log_tail(self, u: Values, upper: Flags) -> Values:
        return self._average(u, upper)

    def _blend(self, followed: Values, lost: Values) -> Values:
        """The mean over all patients of a quantity, from and to its log."""
        return log_add(math.log1p(-self.share) + followed, math.log(self.share) + lost)

    def _followed_at(self, u: Values, shift: Values) -> Values:
        """The v that gives everyone the log odds u.

        Its odds solve a quadratic, whose root is v = (u - shift) / 2 - arcsinh((exp(a) - exp(c)) / 2). That is worked
        in logs, so that it cannot overflow.
        """
        a = self._blend(0.0, shift) - (shift + u) / 2
        c = self._blend(shift, 0.0) + (u - shift) / 2
        log_size = np.maximum(log_minus(np.maximum(a, c), np.minimum(a, c)) - math.log(2), -700)
        arcsinh = np.sign(a - c) * log_add(log_size, log_add(2 * log_size, 0.0) / 2)
        return (u - shift) / 2 - arcsinh

    @quiet
    def _average(self, u: Values, upper: Flags | None) -> Values:
        """The density (if `upper` is None) or a tail, averaged over the shift."""
        shape, _, (u, side) = self.flatten(u, False if upper is None else upper)

        def log_f(t: Array, i: Index) -> Array:
            shift = np.clip(t, -_LARGEST_SHIFT, _LARGEST_SHIFT)
            v = self._followed_at(u[i], shift)
            if upper is not None:
                return np.asarray(self.shift.axis_log(t) + self.followed.axis_log_tail(v, side[i].astype(bool)))
            log_du_dv = self._blend(EXPIT.log_slope(v), EXPIT.log_slope(v + shift)) - EXPIT.log_slope(u[i])
            return np.asarray(self.shift.axis_log(t) + self.followed.axis_log(v) - log_du_dv)

        marks = Landmarks.join(self.shift.axis_landmarks, self._sharp_shift(u))
        return log_integral(log_f, marks, len(u), *self.shift.axis_bounds).reshape(shape)

    def _sharp_shift(self, u: Values) -> Landmarks:
        """The shift that gives u when the followed are at their likeliest, if the integrand is sharp there."""
        v, width_of_v = self._followed_peak
        risk = special.expit(v)
        lost_risk = (special.expit(u) - (1 - self.share) * risk) / self.share
        shift_per_v = 1 + (1 - self.share) * risk * (1 - risk) / (self.share * lost_risk * (1 - lost_risk))
        width = width_of_v * shift_per_v
        sharp = width < self.shift.axis_landmarks.widths[0] / 2
        return Landmarks.at(np.where(sharp, special.logit(lost_risk) - v, np.nan), width)

    def __repr__(self) -> str:
        return f"<{self.followed!r} with {self.share:.1%} lost>"
