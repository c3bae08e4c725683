"""Two arms compared on every measure at once, and the number needed to treat."""

import math
from collections.abc import Mapping
from dataclasses import dataclass, replace

from bayeside.display import Displayable
from bayeside.distributions import Distribution
from bayeside.errors import InputError
from bayeside.evidence import MEASURES, Comparison, Evidence
from bayeside.evidence.comparison import MEASURES_FOR
from bayeside.inference.posterior import Posterior, arm_of, from_arms, in_measure, posterior
from bayeside.terms import MeasureName


@dataclass(frozen=True)
class TwoArms(Displayable):
    """Two arms compared on every measure, all from one joint posterior. `compare` makes one.

    Attributes:
        treated: The posterior of the treated arm's own risk, rate or mean.
        control: The same for the control arm.
        effects: The posterior of the effect on each measure, by name. The one asked for comes first.
        cautions: What a reader should know before relying on these.

    >>> round(compare(Proportion(5, 50), Proportion(5, 50)).effects["RD"].prob_below(0), 3)
    0.5
    """

    treated: Posterior
    control: Posterior
    effects: Mapping[MeasureName, Posterior]
    cautions: tuple[str, ...]

    @property
    def effect(self) -> Posterior:
        """The posterior of the effect on the leading measure."""
        return next(iter(self.effects.values()))


def compare(
    treated: Evidence,
    control: Evidence,
    measure: MeasureName | None = None,
    prior: Distribution | None = None,
    *,
    treated_prior: Distribution | None = None,
    control_prior: Distribution | None = None,
) -> TwoArms:
    """How do two arms differ? It assumes that they are independent, and so not paired.

    Give a prior on the effect, priors for the arms, or neither. Every measure and both arms come from the one posterior
    that those priors give.

    Args:
        treated: The treated arm's `Proportion`, `Rate` or `Mean`.
        control: The control arm's, of the same kind.
        measure: The measure that leads the answer. The default is "RR" for proportions, "IRR" for rates and "MD" for
            means.
        prior: A prior for that measure, in clinical units.
        treated_prior: A prior for the treated arm's own risk, rate or mean.
        control_prior: The same for the control arm, such as one borrowed from earlier trials.

    >>> list(compare(Proportion(24, 614), Proportion(22, 626)).effects)
    ['RR', 'OR', 'RD']
    """
    measures = MEASURES_FOR.get(type(treated), ("RR",))
    asked = Comparison(treated, control, measure or measures[0])
    on_arms = treated_prior is not None or control_prior is not None
    if on_arms and prior is not None:
        raise InputError("give a prior on the effect or priors for the arms, not both")
    if "SMD" in measures and (on_arms or asked.treated.known_sd != asked.control.known_sd):
        measures = ("MD",)
    # A ratio of which the data say nothing is left out, unless a ratio has a prior. The difference leads in its place.
    ratio_has_prior = prior is not None and MEASURES[asked.measure].is_ratio
    unknown = [name for name in measures if not ratio_has_prior and Comparison(treated, control, name).silent]
    leading = replace(asked, measure=measures[-1]) if asked.measure in unknown else asked
    if on_arms:
        main = from_arms(leading, posterior(treated, treated_prior), posterior(control, control_prior))
    else:
        main = posterior(leading, prior)
    others = [name for name in measures if name != main.measure and name not in unknown]
    effects = {main.measure: main} | {name: in_measure(main, name) for name in others}
    cautions = (_nothing_about(unknown, asked),) if unknown else ()
    return TwoArms(arm_of(main, "treated"), arm_of(main, "control"), effects, cautions + main.cautions)


def _nothing_about(ratios: list[MeasureName], evidence: Comparison) -> str:
    found = "Every patient had the event" if evidence.treated.events else "Neither arm had an event"
    about = " or the ".join(MEASURES[name].label for name in ratios)
    return f"{found}, so the data say nothing about the {about}, which is left out with any threshold on it."


@dataclass(frozen=True)
class NumberNeeded(Displayable):
    """Patients treated for one more event (positive) or one fewer (negative), at the risk difference's quantiles.

    Attributes:
        median: At the median of the risk difference.
        at_lower: At the lower limit of its interval.
        at_upper: At the upper limit.
        level: The probability inside that interval.

    >>> number_needed(Normal(-0.01, 0.02)).through_infinity
    True
    """

    median: float
    at_lower: float
    at_upper: float
    level: float

    @property
    def through_infinity(self) -> bool:
        """Whether the difference may be zero, so that the interval runs from `at_lower` to `at_upper` by infinity."""
        return self.at_lower < 0 < self.at_upper


def number_needed(risk_difference: Distribution, level: float = 0.95) -> NumberNeeded:
    """How many must be treated to change one outcome? It has no mean, so it is given at quantiles (Altman 1998).

    It holds for patients with the baseline risk and the follow-up of those in the study.

    Args:
        risk_difference: The distribution of the treated risk minus the control risk, as fractions.
        level: The probability inside the interval.

    >>> number_needed(Normal(-0.04, 0.01)).median
    -25.0
    """
    if isinstance(risk_difference, Posterior) and risk_difference.measure != "RD":
        raise InputError(f"the number needed to treat comes from a risk difference, not from {risk_difference.measure}")
    low, high = risk_difference.interval(level)
    median, at_lower, at_upper = (
        1 / x if abs(x) > 1e-7 * (high - low) else math.inf for x in (risk_difference.median(), low, high)
    )
    return NumberNeeded(median, at_lower, at_upper, level)
