"""A running trial's rules, applied to the data so far."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Generic

import numpy as np

from bayeside import checks
from bayeside.design.exact.lattice import Results
from bayeside.design.exact.model import Sizes
from bayeside.design.exact.rules import Criterion, InForce, Predictive, Rule, passes, posterior_rules
from bayeside.design.exact.specification import SPECIMENS, D, D_co, Design
from bayeside.display import Displayable
from bayeside.distributions.contrast import contrast
from bayeside.errors import AccuracyError, InputError
from bayeside.evidence import Comparison, Estimate, Evidence, Mean, Proportion, Rate, find_measure
from bayeside.inference import Posterior, posterior
from bayeside.terms import MeasureName

_LOPSIDED = "The interval is lopsided on the log scale; as in the design, only its width was used."
_OFF_PLAN = 0.1
"""Randomisation and late outcomes move an arm's size by less than this share, and the error rates hardly at all."""
_IMPLIED_SHORTFALL = 0.8
"""The events that a hazard ratio's interval implies can fall to this share of the true count, at a ratio of 0.4."""
_FEW_PATIENTS = 30
"""Below this, Student's t is noticeably wider than the normal."""
_SD_OFF_PLAN = 0.2
"""On the log scale; it changes the variance by half."""
_SLIVER = 1e-3  # the share by which a normal arm that is already full is taken to grow, since a step needs a width


@dataclass(frozen=True)
class Verdict:
    """One rule against the data.

    Attributes:
        purpose: "success" or "futility".
        rule: The rule.
        probability: The posterior probability of its claim, or the predictive probability of success.
        threshold: What that must pass at this look; None where the rule is not in force.

    >>> (verdict,) = Trial("binary", [20], success=Rule(above=0.2)).monitor(Proportion(9, 20)).verdicts
    >>> round(verdict.probability, 3), verdict.threshold, verdict.met
    (0.995, 0.975, True)
    """

    purpose: str
    rule: Criterion
    probability: float
    threshold: float | None

    @property
    def met(self) -> bool:
        """Whether the rule is in force and holds."""
        return self.threshold is not None and passes(self.rule, self.probability, self.threshold)


@dataclass(frozen=True, eq=False)
class Interim(Displayable, Generic[D_co]):
    """An interim or final analysis, from `Trial.monitor`.

    Attributes:
        trial: The design.
        action: "success", "futility", "continue", or "no success" at the last look.
        look: Counted from 1; None before the first, where no rule applies.
        posterior: That of the first success rule's measure.
        predictive_probability: Of success at the last look; None if it cannot be computed and no rule needs it.
        verdicts: One for each rule.
        sizes: Each arm's size so far.
        cautions: What weakens this answer.

    >>> found = Trial("binary", [20, 40], success=Rule(above=0.2), futility=Predictive(0.05)).monitor(Proportion(2, 20))
    >>> found.look, found.action
    (1, 'futility')
    """

    trial: D_co
    action: str
    look: int | None
    posterior: Posterior
    predictive_probability: float | None
    verdicts: tuple[Verdict, ...]
    sizes: tuple[float, ...]
    cautions: tuple[str, ...]


@dataclass(frozen=True, eq=False)
class DataSoFar:
    """A trial's data: as evidence, as each arm's size, and as the model counts them."""

    trial: Design
    arms: tuple[Evidence, ...]
    sizes: Sizes
    information: Sizes
    results: Results

    @classmethod
    def of(cls, trial: Design, treated: Evidence, control: Evidence | None, events: int | None) -> "DataSoFar":
        arms: tuple[Evidence, ...] = (treated,) if control is None else (treated, control)
        if isinstance(treated, Comparison) and control is None:
            arms = (treated.treated, treated.control)
        kind = type(SPECIMENS[trial.outcome])
        if len(arms) != len(trial.looks[0]) or not all(isinstance(arm, kind) and not arm.rows for arm in arms):
            each = "for the treated arm and one for the control" if trial.two_arms else "and no control"
            raise InputError(f"the data of this {trial.outcome} trial are one {kind.__name__} {each}")
        if isinstance(treated, Estimate):
            return cls._of_hazard_ratio(trial, treated, events)
        if events is not None:
            raise InputError("events is for survival trials; the other outcomes carry their own sizes", "events")
        if trial.outcome == "normal":
            return cls._of_means(trial, [arm for arm in arms if isinstance(arm, Mean)])
        counts = [arm for arm in arms if isinstance(arm, Proportion | Rate)]
        sizes = tuple(arm.exposure if isinstance(arm, Rate) else arm.n for arm in counts)
        return cls(trial, arms, sizes, sizes, tuple(np.array([float(arm.events)]) for arm in counts))

    @classmethod
    def _of_hazard_ratio(cls, trial: Design, estimate: Estimate, events: int | None) -> "DataSoFar":
        if estimate.measure != "HR":
            raise InputError(f"a survival trial is monitored by its hazard ratio, not by {estimate.measure}")
        information, of_one_event = estimate.se**-2, trial.information((1.0,))[0]
        size = round(information / of_one_event) if events is None else checks.count("events", events, least=1)
        if estimate.skewed:
            estimate = Estimate(estimate.value, "HR", se=estimate.se, cautions=(*estimate.cautions, _LOPSIDED))
        return cls(trial, (estimate,), (size,), (information,), (np.log([estimate.value]),))

    @classmethod
    def _of_means(cls, trial: Design, arms: Sequence[Mean]) -> "DataSoFar":
        """The observed SDs are taken as known."""
        sizes = tuple(arm.n for arm in arms)
        information = replace(trial, sd=tuple(arm.sd for arm in arms)).information(sizes)
        means = [arms[0].mean - arms[1].mean] if trial.by_difference else [arm.mean for arm in arms]
        known = tuple(replace(arm, known_sd=True) for arm in arms)
        return cls(trial, known, sizes, information, tuple(np.array([mean]) for mean in means))

    @property
    def looks_reached(self) -> int:
        """It goes by the total, since randomisation never fills the arms exactly as planned."""
        total = sum(self.sizes)
        return sum(total >= planned or math.isclose(total, planned) for planned in self.trial.totals)

    @property
    def sd_ratios(self) -> list[float]:
        """For each normal arm, the planned SD over the observed one."""
        planned = self.trial.sd or ()
        return [sd / arm.sd for arm, sd in zip(self.arms, planned, strict=False) if isinstance(arm, Mean)]

    def posterior(self, measure: MeasureName) -> Posterior:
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
        """The posterior probability of a rule's claim."""
        effect = self.posterior(find_measure(rule.measure).name)
        return float(effect.prob_above(rule.value) if rule.side == "above" else effect.prob_below(rule.value))

    def predictive(self, final: bool = False) -> float:
        """The predictive probability of success at the last look (Spiegelhalter, Freedman and Blackburn 1986)."""
        goal, model = self.trial.goal, self.trial.model
        if final or self.looks_reached == len(self.trial.looks):
            return float(all(passes(rule, self.probability(rule), level) for rule, level in posterior_rules(goal)))
        last = self._final_information()
        if not model.sampling.discrete:
            growth = max(end / n - 1 for end, n in zip(last, self.information, strict=True))
            last = tuple(max(end, n * (1 + _SLIVER * growth)) for end, n in zip(last, self.information, strict=True))
            # An arm that hardly grows has a very fine lattice already.
            both_grow = min(np.divide(last, self.information)) > 1 + 10 * _SLIVER * growth
            model = replace(model, fineness=4 if both_grow else 1)
        table = model.predictive(self.information, self.results, last, goal)
        return float(np.clip(table(self.results)[0, 0], 0, 1))

    def _final_information(self) -> Sizes:
        """What has been seen counts with its own precision, and what is to come with the planned one."""
        trial = self.trial
        final: Sizes = tuple(map(max, self.sizes, trial.looks[-1]))
        if trial.outcome == "survival":
            return (self.information[0] + trial.information((final[0] - self.sizes[0],))[0],)
        if trial.outcome == "normal":
            arms = zip(self.sizes, self.sd_ratios, final, strict=True)
            return trial.information(tuple(n * ratio**2 + end - n for n, ratio, end in arms))
        return final


def monitor(trial: D, treated: Evidence, control: Evidence | None, look: int | None, events: int | None) -> Interim[D]:
    """See `Trial.monitor`."""
    seen = DataSoFar.of(trial, treated, control, events)
    look = _look(seen, look, events)
    final = look == len(trial.looks)
    predictive, unknown = None, []
    try:
        predictive = seen.predictive(final)
    except (InputError, AccuracyError) as error:
        if any(isinstance(rule, Predictive) for rule in trial.futility):
            raise
        unknown = [f"There is no predictive probability, which the rules do not need: {str(error).partition('; ')[0]}."]

    def verdicts(purpose: str, rules: Sequence[Criterion], in_force: InForce) -> list[Verdict]:
        values = [seen.probability(rule) if isinstance(rule, Rule) else predictive or 0.0 for rule in rules]
        return [Verdict(purpose, rule, p, dict(in_force).get(rule)) for rule, p in zip(rules, values, strict=True)]

    success_rules, futility_rules = trial.rules_at(look - 1) if look else ([], [])
    success = verdicts("success", trial.success, success_rules)
    futility = verdicts("futility", trial.futility, futility_rules)
    action = _action(success, futility, final)
    effect = seen.posterior(trial.measure.name)
    cautions = (*effect.cautions, *_cautions(seen, look), *unknown)
    return Interim(trial, action, look, effect, predictive, (*success, *futility), seen.sizes, cautions)


def _action(success: Sequence[Verdict], futility: Sequence[Verdict], final: bool) -> str:
    for purpose, verdicts in (("success", success), ("futility", futility)):
        in_force = [verdict for verdict in verdicts if verdict.threshold is not None]
        if in_force and all(verdict.met for verdict in in_force):
            return purpose
    return "no success" if final else "continue"


def _look(seen: DataSoFar, named: int | None, events: int | None) -> int | None:
    """The look whose rules apply, counted from 1."""
    if named is not None:
        look, last = int(checks.count("look", named, least=1)), len(seen.trial.looks)
        checks.require(look <= last, "look ({}) is past the trial's last, which is {}", look, last)
        return look
    if seen.trial.outcome == "survival" and events is None:
        _need_no_look_in_doubt(seen)
    return seen.looks_reached or None


def _need_no_look_in_doubt(seen: DataSoFar) -> None:
    """Events that are only implied by an interval cannot show that a look just ahead has not been reached."""
    implied = seen.sizes[0]
    for number, planned in enumerate(seen.trial.totals, 1):
        if _IMPLIED_SHORTFALL * planned <= implied < planned:
            raise InputError(
                f"the interval implies about {implied:,} events, too near the {planned:,} of look {number} to tell "
                "whether that look has been reached; give events, or look"
            )


def _cautions(seen: DataSoFar, look: int | None) -> list[str]:
    trial, found = seen.trial, []
    if look and not np.allclose(seen.sizes, trial.looks[look - 1], rtol=_OFF_PLAN):
        got, planned = (" and ".join(f"{n:,.10g}" for n in sizes) for sizes in (seen.sizes, trial.looks[look - 1]))
        found.append(
            f"Look {look} was planned at a size of {planned}, not {got}; the design's error rates are for the plan."
        )
    if trial.outcome == "normal" and min(seen.sizes) < _FEW_PATIENTS:
        found.append(
            f"The observed SD is taken as known, which with under {_FEW_PATIENTS} patients in an arm overstates the "
            "evidence."
        )
    if any(abs(math.log(ratio)) > _SD_OFF_PLAN for ratio in seen.sd_ratios):
        found.append("The observed SD is far from the planned one, which the prediction still uses for new patients.")
    if trial.two_arms and trial.priors and Comparison(seen.arms[0], seen.arms[1], trial.measure.name).silent:
        found.append(f"These counts say nothing about the {trial.measure.label}; its posterior comes from the priors.")
    return found
