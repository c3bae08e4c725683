"""A running trial's rules, applied to the data so far."""

import math
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Any

import numpy as np

from bayeside import checks
from bayeside.design.lattice import Results
from bayeside.design.model import Sizes
from bayeside.design.rules import Criterion, Rule, passes
from bayeside.design.specification import SPECIMENS
from bayeside.display import Displayable
from bayeside.distributions.contrast import contrast
from bayeside.errors import AccuracyError, InputError
from bayeside.evidence import Comparison, Estimate, Evidence, Mean, Proportion, Rate
from bayeside.inference import Posterior, posterior

if TYPE_CHECKING:
    from bayeside.design.trial import Trial

_LOPSIDED = "The interval is lopsided on the log scale; as in the design, only its width was used."
_OFF_PLAN = 0.1
"""Randomisation and late outcomes move an arm's size by less than this share, and the error rates hardly at all."""
_IMPLIED_SHORTFALL = 0.8
"""The events that a hazard ratio's interval implies can fall to this share of the true count, at a ratio of 0.4."""
_SLIVER = 1e-3  # the share by which a normal arm that is already full is taken to grow, since a step needs a width


@dataclass(frozen=True)
class Verdict:
    """One rule against the data. `threshold` is None where the rule is not in force."""

    purpose: str
    rule: Criterion
    probability: float
    threshold: float | None

    @property
    def met(self) -> bool:
        return self.threshold is not None and bool(passes(self.rule, self.probability, self.threshold))


@dataclass(frozen=True, eq=False)
class Interim(Displayable):
    """`action` is "success", "futility", "continue", or "no success" at the last look."""

    trial: "Trial"
    action: str
    look: int | None
    """Counted from 1; None before the first, where no rule applies."""
    posterior: Posterior
    predictive_probability: float | None
    """None if it cannot be computed and no rule needs it."""
    verdicts: tuple[Verdict, ...]
    sizes: tuple[float, ...]
    cautions: tuple[str, ...]


@dataclass(frozen=True, eq=False)
class Seen:
    """The data so far: as evidence, as each arm's size, and as the model counts them."""

    trial: "Trial"
    arms: tuple[Any, ...]
    sizes: Sizes
    information: Sizes
    results: Results

    @classmethod
    def of(cls, trial: "Trial", treated: Evidence, control: Evidence | None, events: int | None) -> "Seen":
        arms: tuple[Any, ...] = (treated,) if control is None else (treated, control)
        if isinstance(treated, Comparison) and control is None:
            arms = (treated.treated, treated.control)
        kind = type(SPECIMENS[trial.outcome])
        if len(arms) != len(trial.looks[0]) or not all(isinstance(arm, kind) and not arm.rows for arm in arms):
            each = "for the treated arm and one for the control" if trial.two_arms else "and no control"
            raise InputError(f"the data of this {trial.outcome} trial are one {kind.__name__} {each}")
        if isinstance(treated, Estimate):
            if treated.measure != "HR":
                raise InputError(f"a survival trial is monitored by its hazard ratio, not by {treated.measure}")
            implied = treated.se**-2 / trial.information((1.0,))[0]
            size = round(implied) if events is None else checks.count("events", events, least=1)
            normal = Estimate(treated.value, "HR", se=treated.se, cautions=(*treated.cautions, _LOPSIDED))
            estimate = normal if treated.skewed else treated
            return cls(trial, (estimate,), (size,), (treated.se**-2,), (np.log([treated.value]),))
        if events is not None:
            raise InputError("events is for survival trials; the other outcomes carry their own sizes")
        sizes = tuple(arm.exposure if isinstance(arm, Rate) else arm.n for arm in arms)
        if isinstance(arms[0], Proportion | Rate):
            return cls(trial, arms, sizes, sizes, tuple(np.array([float(arm.events)]) for arm in arms))
        information = replace(trial, sd=[arm.sd for arm in arms]).information(sizes)
        means = [arms[0].mean - arms[1].mean] if trial.by_difference else [arm.mean for arm in arms]
        known = tuple(replace(arm, known_sd=True) for arm in arms)
        return cls(trial, known, sizes, information, tuple(np.array([mean]) for mean in means))

    @property
    def complete(self) -> bool:
        return self.looks_reached == len(self.trial.looks)

    @property
    def looks_reached(self) -> int:
        """It goes by the total, since randomisation never fills the arms exactly as planned."""
        total = sum(self.sizes)
        return sum(total >= planned or math.isclose(total, planned) for planned in self.trial.totals)

    def posterior(self, measure: str) -> Posterior:
        trial = self.trial
        if not trial.two_arms:
            return posterior(self.arms[0], trial.priors[0] if trial.priors else trial.effect_prior)
        evidence = Comparison(self.arms[0], self.arms[1], measure)
        if not trial.priors:
            return posterior(evidence, trial.effect_prior)
        treated, control = map(posterior, self.arms, trial.priors)
        effect = contrast(treated.distribution, control.distribution, evidence.scale)
        return Posterior(effect, evidence, treated.prior, arms=(treated, control))

    def probability(self, rule: Rule) -> float:
        effect = self.posterior(str(rule.measure))
        return float(effect.prob_above(rule.value) if rule.side == "above" else effect.prob_below(rule.value))

    def predictive(self, final: bool = False) -> float:
        """What is seen counts with its own precision, and what is to come with the planned one."""
        trial = self.trial
        goal, model = trial.rules_at(len(trial.looks) - 1)[0], trial.model
        if final or self.complete:
            return float(all(passes(rule, self.probability(rule), level) for rule, level in goal))
        last: Sizes = tuple(map(max, self.sizes, trial.looks[-1]))
        if isinstance(self.arms[0], Mean):
            counted = (arm.n * (sd / arm.sd) ** 2 for arm, sd in zip(self.arms, trial.sd, strict=True))
            last = trial.information(
                tuple(seen + end - n for seen, end, n in zip(counted, last, self.sizes, strict=True))
            )
        elif isinstance(self.arms[0], Estimate):
            last = (self.information[0] + trial.information((last[0] - self.sizes[0],))[0],)
        if not model.sampling.discrete:
            most = max(end / n - 1 for end, n in zip(last, self.information, strict=True))
            last = tuple(max(end, n * (1 + _SLIVER * most)) for end, n in zip(last, self.information, strict=True))
            model = replace(model, fineness=4 if min(np.divide(last, self.information)) > 1 + 0.01 * most else 1)
        return float(np.clip(model.predictive(self.information, self.results, last, goal)(self.results)[0, 0], 0, 1))


def monitor(
    trial: "Trial", treated: Evidence, control: Evidence | None, look: int | None, events: int | None
) -> Interim:
    seen, looks = Seen.of(trial, treated, control, events), len(trial.looks)
    if look is not None:
        look = checks.count("look", look, least=1)
        checks.require(look <= looks, "look ({}) is past the trial's last, which is {}", look, looks)
    else:
        if trial.outcome == "survival" and events is None:
            _need_no_look_in_doubt(seen)
        look = seen.looks_reached or None
    predictive, unknown = None, []
    try:
        predictive = seen.predictive(look == looks)
    except (InputError, AccuracyError) as error:
        if not all(isinstance(rule, Rule) for rule in trial.futility):
            raise
        unknown = [f"There is no predictive probability, which the rules do not need: {str(error).partition('; ')[0]}."]
    verdicts, holds = [], []
    for purpose, rules, active in zip(
        ("success", "futility"),
        (trial.success, trial.futility),
        trial.rules_at(look - 1) if look else ([], []),
        strict=True,
    ):
        found = [
            Verdict(
                purpose,
                rule,
                seen.probability(rule) if isinstance(rule, Rule) else predictive or 0.0,
                dict(active).get(rule),
            )
            for rule in rules
        ]
        verdicts += found
        holds.append(bool(active) and all(verdict.met for verdict in found if verdict.threshold is not None))
    action = "success" if holds[0] else "futility" if holds[1] else "no success" if look == looks else "continue"
    effect = seen.posterior(trial.measure.name)
    cautions = (*effect.cautions, *_cautions(seen, look), *unknown)
    return Interim(trial, action, look, effect, predictive, tuple(verdicts), seen.sizes, cautions)


def _need_no_look_in_doubt(seen: Seen) -> None:
    """Events that are only implied by an interval cannot show that a look just ahead has not been reached."""
    implied = seen.sizes[0]
    for number, planned in enumerate(seen.trial.totals, 1):
        if _IMPLIED_SHORTFALL * planned <= implied < planned:
            raise InputError(
                f"the interval implies about {implied:,} events, too near the {planned:,} of look {number} to tell "
                "whether that look has been reached; give events, or look"
            )


def _cautions(seen: Seen, look: int | None) -> list[str]:
    trial, found = seen.trial, []
    if look and not np.allclose(seen.sizes, trial.looks[look - 1], rtol=_OFF_PLAN):
        got, planned = (" and ".join(f"{n:,.10g}" for n in sizes) for sizes in (seen.sizes, trial.looks[look - 1]))
        found.append(
            f"Look {look} was planned at a size of {planned}, not {got}; the design's error rates are for the plan."
        )
    if isinstance(seen.arms[0], Mean) and min(seen.sizes) < 30:
        found.append(
            "The observed SD is taken as known, which with under 30 patients in an arm overstates the evidence."
        )
    if isinstance(seen.arms[0], Mean) and any(
        abs(np.log(a.sd / sd)) > 0.2 for a, sd in zip(seen.arms, trial.sd, strict=True)
    ):
        found.append("The observed SD is far from the planned one, which the prediction still uses for new patients.")
    if trial.two_arms and trial.priors and Comparison(seen.arms[0], seen.arms[1], trial.measure.name).silent:
        found.append(f"These counts say nothing about the {trial.measure.label}; its posterior comes from the priors.")
    return found
