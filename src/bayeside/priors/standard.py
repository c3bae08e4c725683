"""Published priors for an effect, built from the one number that a clinician has: the effect a trial was sized for."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy import special

from bayeside import checks
from bayeside.distributions import Distribution, Flat, Mixture, Normal
from bayeside.errors import InputError
from bayeside.evidence import Evidence, Measure, find_measure
from bayeside.evidence.base import need_evidence
from bayeside.priors.explained import Explained
from bayeside.terms import MeasureName

SPIEGELHALTER = (
    "Spiegelhalter DJ, Freedman LS, Parmar MKB. Bayesian approaches to randomized trials. "
    "J R Stat Soc Ser A 1994;157:357-416."
)
ZAMPIERI = (
    "Zampieri FG, Casey JD, Shankar-Hari M, Harrell FE, Harhay MO. Using Bayesian methods to augment the "
    "interpretation of critical care trials. Am J Respir Crit Care Med 2021;203:543-552."
)
VAN_ZWET = (
    "van Zwet E, Gelman A, Greenland S, Imbens G, Schwab S, Goodman SN. A new look at P values for randomized "
    "clinical trials. NEJM Evid 2023;3(1). doi:10.1056/EVIDoa2300003."
)
_SIGNAL_TO_NOISE = ((0.32, 0.61), (0.31, 1.42), (0.30, 2.16), (0.07, 5.64))  # weight, SD


@dataclass(frozen=True, repr=False)
class NamedPrior(Explained):
    """A published prior, with its source. It can be used wherever a distribution can.

    Attributes:
        measure: The measure that it is for.
        name: Its name in reports, such as "sceptical".
        rationale: Its centre and spread, in words.
        citation: The paper that it comes from.

    >>> sceptical(0.7, "HR").rationale
    'centred on no effect, with a 5% chance of an effect beyond 0.7'
    """

    measure: MeasureName
    name: str
    rationale: str
    citation: str


def _named(on_axis: Distribution, measure: Measure, name: str, rationale: str, citation: str) -> NamedPrior:
    return NamedPrior.of(on_axis.transform(measure.axis), measure.name, name, rationale, citation)


def effect_measure(name: object) -> Measure:
    """A measure that has a value of no effect, which is 0 on its analysis scale."""
    if (measure := find_measure(name)).null is None:
        raise InputError(f"this needs an effect, such as an RR, OR, HR, RD or MD; a single {measure.label} is not one")
    return measure


def analysed(name: str, value: Any, measure: Measure) -> float:
    """One value in clinical units, on the measure's analysis scale."""
    if np.ndim(value := checks.finite(name, value)):
        raise InputError(f"{name} must be one number, not several", name)
    hint = "; write a percentage as a fraction" * measure.percent + "; give the ratio, not its log" * measure.is_ratio
    limits = f"{name} ({{}}) must lie between {measure.low:g} and {measure.high:g} for the {measure.label}"
    checks.require(measure.low < value < measure.high, limits + hint, value, field=name)
    return float(measure.axis.inverse()(value))


def _design(effect: float, measure: MeasureName, chance: float) -> tuple[Measure, float, float]:
    """The measure, the effect on its analysis scale, and the SD that leaves `chance` at that distance."""
    kind = effect_measure(measure)
    distance = analysed("effect", effect, kind)
    checks.require(
        distance != 0,
        "effect ({}) is no effect; give the one that the trial was designed to find",
        effect,
        field="effect",
    )
    return kind, distance, _sd_leaving(chance, distance)


def _sd_leaving(chance: float, distance: float) -> float:
    """The SD of a normal distribution that has `chance` beyond this distance from its centre, on one side."""
    chance = checks.probability("chance", chance)
    checks.require(chance < 0.5, "chance ({}) is the share in one tail, and must be below 0.5", chance)
    return abs(distance) / -float(special.ndtri(chance))


def sceptical(effect: float, measure: MeasureName, chance: float = 0.05) -> NamedPrior:
    """What does a sceptic believe? The prior is centred on no effect, and doubts one as large as was hoped for.

    It is normal on the analysis scale (Spiegelhalter et al. 1994). For a non-inferiority trial, use `noninferiority`.

    Args:
        effect: The effect that the trial was designed to find, in clinical units, such as 0.7 for a ratio.
        measure: The measure of that effect, such as "RR", "HR" or "MD".
        chance: The prior probability of an effect beyond `effect`.

    >>> round(sceptical(0.7, "RR").prob_below(0.7), 3)
    0.05
    """
    kind, _, sd = _design(effect, measure, chance)
    why = f"centred on no effect, with a {100 * chance:g}% chance of an effect beyond {effect:g}"
    return _named(Normal(0, sd), kind, "sceptical", why, SPIEGELHALTER)


def enthusiastic(effect: float, measure: MeasureName, chance: float = 0.05) -> NamedPrior:
    """What does an enthusiast believe? The prior is centred on the effect that was hoped for.

    It is normal on the analysis scale (Spiegelhalter et al. 1994).

    Args:
        effect: The effect that the trial was designed to find, in clinical units, such as 0.7 for a ratio.
        measure: The measure of that effect, such as "RR", "HR" or "MD".
        chance: The prior probability of an effect in the opposite direction.

    >>> round(enthusiastic(0.7, "RR").prob_above(1), 3)
    0.05
    """
    kind, distance, sd = _design(effect, measure, chance)
    why = f"centred on the design effect of {effect:g}, with a {100 * chance:g}% chance of an effect the other way"
    return _named(Normal(distance, sd), kind, "enthusiastic", why, SPIEGELHALTER)


def pessimistic(effect: float, measure: MeasureName, chance: float = 0.05) -> NamedPrior:
    """What does a pessimist believe? The prior is centred on the opposite of the effect that was hoped for.

    It is the enthusiast's prior, mirrored about no effect on the analysis scale.

    Args:
        effect: The effect that the trial was designed to find, in clinical units, such as 0.7 for a ratio.
        measure: The measure of that effect, such as "RR", "HR" or "MD".
        chance: The prior probability of any effect in the hoped-for direction.

    >>> round(pessimistic(0.8, "RR").median(), 3)
    1.25
    """
    kind, distance, sd = _design(effect, measure, chance)
    why = f"centred on the opposite of the design effect, with a {100 * chance:g}% chance of any effect as hoped"
    return _named(Normal(-distance, sd), kind, "pessimistic", why, SPIEGELHALTER)


def community(effect: float, measure: MeasureName, chance: float = 0.05) -> dict[str, NamedPrior]:
    """Whom should a trial convince? The reference (flat), sceptical, enthusiastic and pessimistic priors, by name.

    The last three are normal on the analysis scale, and suit a trial of superiority (Spiegelhalter et al. 1994).

    Args:
        effect: The effect that the trial was designed to find, in clinical units, such as 0.7 for a ratio.
        measure: The measure of that effect, such as "RR", "HR" or "MD".
        chance: The probability that the sceptic gives to an effect beyond `effect`, and that the other two give to the
            far side of no effect.

    >>> list(community(0.7, "HR"))
    ['reference', 'sceptical', 'enthusiastic', 'pessimistic']
    """
    flat = _reference(effect_measure(measure))
    others = [build(effect, measure, chance) for build in (sceptical, enthusiastic, pessimistic)]
    return {prior.name: prior for prior in (flat, *others)}


def noninferiority(
    margin: float, measure: MeasureName, chance: float = 0.05, *, effect: float | None = None
) -> dict[str, NamedPrior]:
    """Whom should a non-inferiority trial convince? The reference (flat), sceptical and enthusiastic priors, by name.

    A prior centred on no effect favours non-inferiority, so here it is the enthusiast's. The sceptic is centred on the
    hypothesis that the trial sets out to reject, which is the margin. Both are normal on the analysis scale.

    Args:
        margin: The worst effect that would be accepted, in clinical units, such as 1.3 for a hazard ratio.
        measure: The measure of that effect, such as "RR", "HR" or "MD".
        chance: The probability that each prior puts beyond the other's centre.
        effect: The effect that the trial was designed for. By default, no effect.

    >>> sceptic = noninferiority(1.3, "HR")["sceptical"]
    >>> round(sceptic.median(), 3), round(sceptic.prob_below(1), 3)
    (1.3, 0.05)
    """
    kind = effect_measure(measure)
    worst = analysed("margin", margin, kind)
    checks.require(
        worst != 0, "margin ({}) is no effect; give the worst effect that would be accepted", margin, field="margin"
    )
    expected = 0.0 if effect is None else analysed("effect", effect, kind)
    if expected / worst >= 1:
        raise InputError(f"the design effect ({effect:g}) must be better than the margin ({margin:g})")
    sd = _sd_leaving(chance, worst - expected)
    hoped_for, share = f"the design effect of {effect:g}" if expected else "no effect", f"{100 * chance:g}%"
    doubting = f"centred on the margin of {margin:g}, with a {share} chance of doing better than {hoped_for}"
    hoping = f"centred on {hoped_for}, with a {share} chance of an effect worse than the margin"
    members = [
        _reference(kind),
        _named(Normal(worst, sd), kind, "sceptical", doubting, SPIEGELHALTER),
        _named(Normal(expected, sd), kind, "enthusiastic", hoping, SPIEGELHALTER),
    ]
    return {prior.name: prior for prior in members}


def _reference(measure: Measure) -> NamedPrior:
    return _named(Flat(), measure, "reference", "flat on the analysis scale", SPIEGELHALTER)


def neutral(measure: MeasureName, weak: float = 5.0) -> list[NamedPrior]:
    """Zampieri's weak, moderate and strong neutral priors for a ratio, which need no design effect."""
    found, kind = [], effect_measure(measure)
    for strength, sd in (("weak", checks.positive("weak", weak)), ("moderate", 0.355), ("strong", 0.205)):
        why = f"centred on no effect, with SD {sd:g} on the log scale"
        found.append(_named(Normal(0, sd), kind, f"{strength} neutral", why, ZAMPIERI))
    return found


def zampieri(effect: float, measure: MeasureName = "OR", weak: float = 5.0) -> dict[str, NamedPrior]:
    """Does the result hold under the standard priors for critical care? The nine of Zampieri et al. (2021), by name.

    They are neutral, optimistic and pessimistic, each weak, moderate and strong, and normal on the log of the ratio.

    Args:
        effect: The effect that the trial was designed to find, in clinical units, such as 0.7 for a ratio.
        measure: The ratio. The priors were written for the odds ratio, and can be lent to others.
        weak: The SD of the weak neutral prior, for which published code uses 3 or 5.

    >>> round(zampieri(0.8)["moderate optimistic"].prob_above(1), 3)
    0.15
    """
    if not (kind := effect_measure(measure)).is_ratio:
        raise InputError(f"Zampieri's priors are for ratios, not for the {kind.label}; use the community of four")
    found = neutral(measure, weak)
    for outlook, build in (("optimistic", enthusiastic), ("pessimistic", pessimistic)):
        for strength, chance in (("weak", 0.30), ("moderate", 0.15), ("strong", 0.05)):
            prior = build(effect, measure, chance)
            found.append(_named(prior.log(), kind, f"{strength} {outlook}", prior.rationale, ZAMPIERI))
    return {prior.name: prior for prior in found}


def cochrane(estimate: Evidence) -> NamedPrior:
    """What effects are usual for a trial of this precision? The prior of van Zwet et al. (2023).

    It describes the effect divided by its standard error, in the trials of the Cochrane database. It assumes that this
    trial is like those, and it scales with the standard error, so it suits this estimate only.

    Args:
        estimate: The trial's result: an estimate of an effect, or a comparison of two arms.

    >>> result = Estimate(4.2, "MD", se=2)
    >>> round(posterior(result, cochrane(result)).mean(), 2)
    2.72
    """
    kind = effect_measure(need_evidence("estimate", estimate).measure)
    se = estimate.estimate().se
    why = "drawn from the effects of 23,551 Cochrane trials over their standard errors, and scaled by this one's"
    return _named(Mixture([(w, Normal(0, sd * se)) for w, sd in _SIGNAL_TO_NOISE]), kind, "Cochrane", why, VAN_ZWET)
