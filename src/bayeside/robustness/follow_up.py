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
    if np.shape(counts := checks.count("lost", lost)) != (2,):
        raise InputError(f"lost must be two counts, the treated arm's and the control arm's, not {lost!r:.60}", "lost")
    lost = int(counts[0]), int(counts[1])
    given = odds_ratio if isinstance(odds_ratio, list | tuple) and len(odds_ratio) == 2 else (odds_ratio, odds_ratio)
    treated, control = (need_distribution("odds_ratio", prior).transform(IDENTITY) for prior in given)
    for prior in (treated, control):
        if prior.support[0] < 0 or not prior.proper:
            raise InputError(
                f"odds_ratio {prior!r} must be a proper prior on a ratio, such as LogNormal(0, 1)", "odds_ratio"
            )
    complete = posterior(evidence)
    followed = [_followed_risk(complete, arm) for arm in ("treated", "control")]
    risks = [
        _Everyone(arm, prior.log().on(IDENTITY), gone / (gone + seen.n)) if gone else arm
        for arm, prior, gone, seen in zip(
            followed, (treated, control), lost, (evidence.treated, evidence.control), strict=True
        )
    ]
    extremes = (_filled_in(evidence, lost, events) for events in ((0, lost[1]), (lost[0], 0)))
    adjusted = contrast(risks[0], risks[1], evidence.scale) if any(lost) else complete
    return LossToFollowUp(evidence, lost, claim, (treated, control), complete, next(extremes), next(extremes), adjusted)


def _followed_risk(complete: Posterior, arm: Arm) -> Distribution:
    """With a count of zero the default prior ties the arms together. Each is then taken at its own posterior."""
    risk = arm_of(complete, arm).distribution
    return risk if complete.arms else Interpolated(risk)


def _filled_in(evidence: Comparison, lost: Sequence[int], events: Sequence[Values]) -> Distribution:
    arms = zip((evidence.treated, evidence.control), lost, events, strict=True)
    treated, control = (Proportion(arm.events + more, arm.n + gone) for arm, gone, more in arms)
    return posterior(Comparison(treated, control, evidence.measure))


@dataclass(frozen=True, repr=False)
class _Everyone(Distribution):
    """An arm's risk over all its patients: (1 - share) expit(v) + share expit(v + shift), v being the followed's."""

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
        v, width = (float(values[0, 0]) for values in self.followed.axis_landmarks)
        (p, q), (lost_p, lost_q) = (
            log_shares(v),
            log_shares(v + np.clip(self.shift.quantile([0.16, 0.5, 0.84]), -99, 99)),
        )
        low, middle, high = np.asarray(self._blend(p, lost_p) - self._blend(q, lost_q))
        return Landmarks.at(middle, math.hypot(width, (high - low) / 2))

    def axis_log(self, u: Values) -> Values:
        return self._average(u, None)

    def axis_log_tail(self, u: Values, upper: Flags) -> Values:
        return self._average(u, upper)

    def _blend(self, followed: Values, lost: Values) -> Values:
        return log_add(math.log1p(-self.share) + followed, math.log(self.share) + lost)

    def _followed_at(self, u: Values, shift: Values) -> Values:
        """The v that gives everyone the log odds u. Its odds solve a quadratic, here without overflow."""
        a, c = self._blend(0.0, shift) - (shift + u) / 2, self._blend(shift, 0.0) + (u - shift) / 2
        size = np.maximum(log_minus(np.maximum(a, c), np.minimum(a, c)) - math.log(2), -700)
        return (u - shift) / 2 - np.sign(a - c) * log_add(size, log_add(2 * size, 0.0) / 2)

    @quiet
    def _average(self, u: Values, upper: Flags | None) -> Values:
        """The density (if `upper` is None) or a tail, averaged over the shift."""
        shape, _, (u, side) = self.flatten(u, False if upper is None else upper)

        def log_f(t: Array, i: Index) -> Array:
            shift = np.clip(t, -200, 200)  # past this every lost patient has the event, or none has
            v = self._followed_at(u[i], shift)
            if upper is None:
                slope = self._blend(sum(log_shares(v)), sum(log_shares(v + shift))) - sum(log_shares(u[i]))
                return np.asarray(self.shift.axis_log(t) + self.followed.axis_log(v) - slope)
            return np.asarray(self.shift.axis_log(t) + self.followed.axis_log_tail(v, side[i].astype(bool)))

        # With many patients the integrand is sharp where the followed are at their likeliest.
        centre, width = (float(values[0, 0]) for values in self.followed.axis_landmarks)
        risk = special.expit(centre)
        needed = (special.expit(u) - (1 - self.share) * risk) / self.share
        stretch = 1 + (1 - self.share) * risk * (1 - risk) / (self.share * needed * (1 - needed))
        marks = self.shift.axis_landmarks
        sharp = np.where(width * stretch < marks.widths[0] / 2, special.logit(needed) - centre, np.nan)
        marks = Landmarks.join(marks, Landmarks.at(sharp, width * stretch))
        return log_integral(log_f, marks, len(u), *self.shift.axis_bounds).reshape(shape)

    def __repr__(self) -> str:
        return f"<{self.followed!r} with {self.share:.1%} lost>"
