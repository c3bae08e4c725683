"""What a trial with one or two arms is, checked and put in one form, and how its mathematics sees it."""

import math
from collections.abc import Sequence
from dataclasses import KW_ONLY, dataclass, replace
from functools import cached_property
from typing import TYPE_CHECKING, NamedTuple, Self

import numpy as np
from numpy.typing import ArrayLike

from bayeside import checks
from bayeside.design.exact.effect_model import EffectModel
from bayeside.design.exact.model import Model, Sizes
from bayeside.design.exact.recursion import Plan
from bayeside.design.exact.rules import ByLook, Criterion, InForce, Predictive, Rule, in_force
from bayeside.design.exact.sampling import Binary, Count, Gaussian
from bayeside.design.exact.truths import MAX_TRUTHS, Truths
from bayeside.design.inputs import OUTCOMES, CheckedTruth, Truth, checked_looks, checked_sd, checked_truth, one
from bayeside.distributions import Distribution, Flat, difference
from bayeside.errors import InputError
from bayeside.evidence import MEASURES, Comparison, Estimate, Evidence, Mean, Proportion, Rate
from bayeside.evidence.measures import KnownMeasure
from bayeside.inference.defaults import reference_prior
from bayeside.inference.updating import usable
from bayeside.numerics.maps import EXP, IDENTITY

SPECIMENS: dict[str, Evidence] = {
    "binary": Proportion(1, 2),
    "count": Rate(1, 1),
    "normal": Mean(0, 1, 1, known_sd=True),
    "survival": Estimate(1, "HR", se=1),
}
"""Evidence of each kind, by which a prior is checked as `posterior` would check it."""
MAX_RULES = 10


class Supposed(NamedTuple):
    """Truths that have been checked against a design."""

    treated: CheckedTruth
    control: CheckedTruth | None
    truths: Truths
    """The same, as the model needs them."""
    shape: tuple[int, ...]
    """That of the array of scenarios."""


@dataclass(frozen=True, init=False)
class Design:
    """A trial's looks, priors and rules. `Trial` explains each, and adds the questions that can be asked.

    The fields have the types below once they are checked; `__init__` takes them more freely.
    """

    outcome: str
    looks: tuple[Sizes, ...]
    priors: tuple[Distribution, ...] | None = None
    _: KW_ONLY
    success: tuple[Rule, ...]
    futility: tuple[Criterion, ...] = ()
    effect_prior: Distribution | None = None
    sd: tuple[float, ...] | None = None
    allocation: float = 1.0
    binding: bool = True

    def __init__(
        self,
        outcome: str,
        looks: ArrayLike,
        priors: Distribution | Sequence[Distribution | None] | None = None,
        *,
        success: Criterion | Sequence[Criterion],
        futility: Criterion | Sequence[Criterion] | None = (),
        effect_prior: Distribution | None = None,
        sd: ArrayLike | None = None,
        allocation: float = 1.0,
        binding: bool = True,
    ) -> None:
        outcome = checks.choice("outcome", outcome, OUTCOMES)
        sizes = checked_looks(outcome, looks)
        arms = len(sizes[0])
        measures = OUTCOMES[outcome].effect_measures if arms == 2 else (OUTCOMES[outcome].arm_measure,)
        checks.store(self, outcome=outcome, looks=sizes, binding=binding)
        checks.store(self, success=_rules("success", success, measures, len(sizes)))
        checks.store(self, futility=_rules("futility", futility, measures, len(sizes)))
        _need_a_way_to_succeed(self.success, len(sizes))
        checks.store(self, allocation=checks.positive("allocation", one("allocation", allocation)))
        if self.allocation != 1 and outcome != "survival":
            raise InputError(
                "allocation is for survival trials; for others give each arm's size in the looks", "allocation"
            )
        checks.store(self, sd=checked_sd(outcome, sd, arms))
        if effect_prior is not None and priors is not None:
            raise InputError("give a prior on the effect or priors for the arms, not both")
        if outcome == "survival" and priors is not None:
            raise InputError("a survival trial takes its prior on the hazard ratio, as effect_prior")
        if outcome == "survival" or effect_prior is not None:
            checks.store(self, priors=None, effect_prior=_effect_prior(self, effect_prior))
        else:
            checks.store(self, priors=_arm_priors(self, priors), effect_prior=None)
        if outcome == "normal" and arms == 2 and priors and np.any(np.diff(sizes, axis=0) == 0):
            raise InputError("looks: under a prior for each normal arm, both arms must grow from look to look")

    def resized(self, n: float) -> Self:
        """The same design at another size.

        Args:
            n: The first arm's size at the last look. All other sizes follow in proportion, with patients rounded up.

        >>> Trial("binary", [(20, 10), (40, 20)], success=Rule("RD", above=0)).resized(50).looks
        ((25, 13), (50, 25))
        """
        scaled = np.array(self.looks) * (checks.positive("n", n) / self.looks[-1][0])
        return replace(self, looks=(scaled if self.outcome == "count" else np.ceil(scaled - 1e-9)).tolist())

    def with_threshold(self, probability: float) -> Self:
        """The same design with another threshold in its first success rule, and in its opposite, for equivalence.

        Args:
            probability: The new threshold. If the rule's thresholds differ by look, it replaces only the last.

        >>> trial = Trial("binary", [20, 40], success=Rule(above=0.3, probability=[0.999, 0.9]))
        >>> print(trial.with_threshold(0.95).success[0])
        P(proportion > 0.3) > 0.999, 0.95
        """
        first, *others = self.success
        thresholds: ByLook = probability
        if isinstance(first.probability, Sequence):
            alike = len(set(first.probability) - {None}) == 1
            thresholds = [probability if alike and p is not None else p for p in first.probability[:-1]] + [probability]
        together = [rule for rule in self.claims if rule.probability == first.probability]
        moved = [rule.needing(thresholds) if rule in together else rule for rule in others]
        return replace(self, success=(first.needing(thresholds), *moved))

    @property
    def two_arms(self) -> bool:
        """Whether truths and data come as a treated and a control arm."""
        return len(self.looks[0]) == 2

    @property
    def totals(self) -> tuple[float, ...]:
        """The size at each look, over all arms."""
        return tuple(map(sum, self.looks))

    @property
    def arm_measure(self) -> KnownMeasure:
        """What a truth is."""
        return MEASURES[OUTCOMES[self.outcome].arm_measure]

    @property
    def measure(self) -> KnownMeasure:
        """That of the first success rule."""
        return MEASURES[str(self.success[0].measure)]

    @property
    def claims(self) -> tuple[Rule, ...]:
        """What a success asserts: the first rule's claim and, in an equivalence trial, the first opposite one."""
        first = self.success[0]
        facing = [rule for rule in self.success if rule.measure == first.measure and rule.side != first.side]
        return (first, *facing[:1])

    @cached_property
    def by_difference(self) -> bool:
        """Whether two normal arms matter only through their difference."""
        return self.outcome == "normal" and self.two_arms and (not self.priors or self.priors == (Flat(), Flat()))

    @property
    def model(self) -> Model:
        """The analysis. It is made anew for each question, so that what it remembers is freed afterwards."""
        if self.outcome == "survival" or self.by_difference:
            return Model(Gaussian(EXP if self.outcome == "survival" else IDENTITY), (self.effect_prior or Flat(),))
        sampling = {"binary": Binary(), "count": Count(), "normal": Gaussian()}[self.outcome]
        if self.effect_prior is not None:
            arms = (reference_prior(SPECIMENS[self.outcome]),) * 2
            return EffectModel(sampling, arms, effect_prior=self.effect_prior, measure=self.measure.name)
        return Model(sampling, self.priors or ())

    def information(self, sizes: Sizes) -> Sizes:
        """Each arm's size as the model counts it: for a normal estimate, one over its variance.

        A log hazard ratio's comes from the events by Schoenfeld's (1981) formula.
        """
        if self.outcome == "survival":
            return (sizes[0] * self.allocation / (1 + self.allocation) ** 2,)
        if self.sd is None:
            return sizes
        each = tuple(n / sd**2 for n, sd in zip(sizes, self.sd, strict=True))
        return (1 / sum(1 / part for part in each),) if self.by_difference else each

    def rules_at(self, look: int) -> tuple[InForce, InForce]:
        """The success and futility rules in force at a look, counted from 0. Nothing is left to predict at the end."""
        futility = in_force(self.futility, look)
        if look == len(self.looks) - 1 and any(isinstance(rule, Predictive) for rule, _ in futility):
            futility = []
        return in_force(self.success, look), futility

    @property
    def goal(self) -> InForce:
        """The success rules of the last look."""
        return self.rules_at(len(self.looks) - 1)[0]

    @property
    def plan(self) -> Plan:
        """What the recursion runs on. A futility rule that is not binding is left out."""
        success, futility = zip(*map(self.rules_at, range(len(self.looks))), strict=True)
        sizes = [self.information(look) for look in self.looks]
        return Plan(self.model, sizes, success, futility if self.binding else [[]] * len(sizes))

    def supposing(self, treated: Truth, control: Truth | None) -> Supposed:
        """The truth in each arm, checked against this design."""
        if self.two_arms == (control is None):
            wanted = "the truth in both arms: treated, then control" if self.two_arms else "one truth and no control"
            raise InputError(f"this trial needs {wanted}")
        given = [checked_truth("treated", treated, self.arm_measure)]
        if control is not None:
            given.append(checked_truth("control", control, self.arm_measure))
        shape = _scenarios_shape(given)
        arms = [_difference(given[0], given[1], shape)] if self.by_difference else given
        flat = tuple(arm if isinstance(arm, Distribution) else np.broadcast_to(arm, shape).ravel() for arm in arms)
        return Supposed(given[0], given[1] if self.two_arms else None, Truths(self.model.sampling, flat), shape)


# A result keeps the class of the design that it was asked of, so that a `Trial`'s results hold a `Trial`.
if TYPE_CHECKING:  # before Python 3.13, only a type checker knows of defaults
    from typing_extensions import TypeVar

    D = TypeVar("D", bound=Design)
    D_co = TypeVar("D_co", bound=Design, covariant=True, default=Design)
else:
    from typing import TypeVar

    D, D_co = TypeVar("D"), TypeVar("D_co")


def _scenarios_shape(given: Sequence[CheckedTruth]) -> tuple[int, ...]:
    try:
        shape = np.broadcast_shapes(*(np.shape(truth) for truth in given if not isinstance(truth, Distribution)))
    except ValueError:
        raise InputError("treated and control must be equally long, or one of them a single value") from None
    if not 0 < math.prod(shape) <= MAX_TRUTHS:
        raise InputError(f"there are {math.prod(shape):,} truths; give from 1 to {MAX_TRUTHS:,} at a time")
    return shape


def _difference(treated: CheckedTruth, control: CheckedTruth, shape: tuple[int, ...]) -> CheckedTruth:
    if not isinstance(treated, Distribution) and not isinstance(control, Distribution):
        return treated - control
    checks.require(not shape, "beside a design prior, give the other arm one true mean at a time")
    if not isinstance(treated, Distribution):
        return float(treated) - control
    return difference(treated, control) if isinstance(control, Distribution) else treated - float(control)


def _rules(name: str, given: object, measures: Sequence[str], looks: int) -> tuple[Criterion, ...]:
    if given is None:
        return ()
    rules = given if isinstance(given, list | tuple) else [given]
    checks.require(len(rules) <= MAX_RULES, f"{name} can have at most {MAX_RULES} rules")
    return tuple(_rule(name, rule, measures, looks) for rule in rules)


def _rule(name: str, rule: object, measures: Sequence[str], looks: int) -> Criterion:
    """The rule with its measure named, which a trial that has only one need not do."""
    if not isinstance(rule, Rule | Predictive):
        raise InputError(f"{name} must be a Rule, or a list of them, not {rule!r:.60}", name)
    thresholds = rule.probability if isinstance(rule, Rule) else rule.below
    if isinstance(thresholds, Sequence) and len(thresholds) != looks:
        raise InputError(
            f"{name} ({rule}) has {len(thresholds)} thresholds for {looks} looks; give one, or one for each", name
        )
    if isinstance(rule, Predictive):
        return rule
    named = rule.measure or (measures[0] if len(measures) == 1 else "")
    if named not in measures:
        raise InputError(f"{name} ({rule}) needs a measure of this trial: {' or '.join(measures)}", name)
    measure = MEASURES[named]
    if not measure.low < rule.value < measure.high:
        raise InputError(
            f"{name} ({rule}): the {measure.label} lies between {measure.low:g} and {measure.high:g}", name
        )
    return Rule(measure.name, **{rule.side: rule.value}, probability=thresholds)


def _need_a_way_to_succeed(success: Sequence[Criterion], looks: int) -> None:
    if not success or any(isinstance(rule, Predictive) for rule in success):
        raise InputError(
            "success needs a rule on the posterior, such as P(RD > 0) > 0.975; predictive is for futility", "success"
        )
    if not in_force(success, looks - 1):
        raise InputError("success is off at the last look; give it a probability there", "success")


def _effect_prior(design: Design, prior: Distribution | None) -> Distribution:
    specimen = SPECIMENS[design.outcome]
    if design.outcome == "survival":
        return _usable(prior, specimen, "effect_prior")
    if not design.two_arms:
        raise InputError("a trial with one arm has no effect to put effect_prior on; give that arm's prior")
    measures = {str(rule.measure) for rule in (*design.success, *design.futility) if isinstance(rule, Rule)}
    if len(measures) > 1:
        raise InputError(f"effect_prior speaks of one measure, but the rules use {' and '.join(sorted(measures))}")
    return _usable(prior, Comparison(specimen, specimen, MEASURES[measures.pop()].name), "effect_prior")


def _arm_priors(design: Design, given: object) -> tuple[Distribution, ...]:
    arms = len(design.looks[0])
    priors = [given] * arms if given is None or isinstance(given, Distribution) else given
    if not isinstance(priors, list | tuple) or len(priors) != arms:
        raise InputError(f"priors must list one distribution for each of the {arms} arms in looks, the treated first")
    return tuple(_usable(prior, SPECIMENS[design.outcome], "prior") for prior in priors)


def _usable(given: object, evidence: Evidence, name: str) -> Distribution:
    prior = reference_prior(evidence) if given is None else usable(given, evidence, name)
    measure, (low, high) = MEASURES[evidence.measure], prior.support
    if prior.rows or low >= measure.high or high <= measure.low:
        raise InputError(f"the {name} {prior!r:.80} is not one distribution for a {measure.label}")
    return prior
