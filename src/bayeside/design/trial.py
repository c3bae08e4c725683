"""A trial with one or two arms: its design, and everything that can be asked of it."""

import math
from collections.abc import Sequence
from dataclasses import KW_ONLY, dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from bayeside import checks
from bayeside.design import (
    borrowing,
    boundaries,
    calibration,
    estimation,
    monitoring,
    operating,
    planning,
    recommendation,
    specification,
    truths,
)
from bayeside.design.effect_prior import EffectModel
from bayeside.design.model import Model, Sizes
from bayeside.design.recursion import Plan
from bayeside.design.rules import Rule, in_force
from bayeside.design.sampling import Binary, Count, Gaussian
from bayeside.design.specification import OUTCOMES
from bayeside.design.truths import Truth
from bayeside.display import Displayable
from bayeside.distributions import Distribution, Flat, difference
from bayeside.errors import InputError
from bayeside.evidence import MEASURES, Evidence, Measure
from bayeside.inference.posterior import reference_prior
from bayeside.numerics.maps import EXP, IDENTITY


@dataclass(frozen=True)
class Trial(Displayable):
    """How will this design behave, and what do its rules say about the data so far?

    `outcome` is "binary", "count", "normal" (with a known `sd`) or "survival" (a normal log hazard ratio).
    `looks` are cumulative: (treated, control) pairs or one arm's sizes, in patients or person-time; for survival,
    the events in both arms, with `allocation` treated patients for each control. Give `priors`, one for each arm,
    or an `effect_prior`, or neither. All the rules of a list must hold, and success outranks futility.

    >>> trial = Trial("binary", [(50, 50), (100, 100)], success=Rule("RD", above=0, probability=0.985))
    >>> trial.characteristics([0.3, 0.5], 0.3).success.round(3).tolist()
    [0.026, 0.792]
    """

    outcome: str
    looks: Any
    priors: Any = None
    _: KW_ONLY
    success: Any
    futility: Any = ()
    effect_prior: Distribution | None = None
    sd: Any = None
    allocation: float = 1.0
    binding: bool = True
    """If not, the characteristics are those of a trial that carries on past its futility rule."""

    def __post_init__(self) -> None:
        checks.store(self, **specification.checked(self))

    def characteristics(self, treated: Any, control: Any = None) -> operating.Characteristics:
        """The chances of success and futility, and the expected size, under true values or design priors.

        A trial with one arm takes one truth, and a survival trial the hazard ratio.
        """
        return operating.characteristics(self, treated, control)

    def estimation(self, treated: Any, control: Any = None, level: float = 0.95) -> estimation.Estimation:
        """The bias and mean squared error of the estimate at stopping, and its interval's coverage and width."""
        return estimation.estimation(self, treated, control, level)

    def boundaries(self, control: Any = None) -> boundaries.Boundaries:
        """The results that stop the trial. `control` lists the observed risks, rates or means to give them at."""
        return boundaries.boundaries(self, control)

    def borrowing(
        self, control: Any = None, *, effect: float, vague: Any = None, alpha: float | None = None
    ) -> borrowing.Borrowing:
        """Error rates across true control values, beside the same design under `vague` or the reference priors.

        Power is for `effect`, on the measure of the first success rule. With `alpha`, the design without
        borrowing has its own threshold, calibrated over these control values.
        """
        return borrowing.borrowing(self, control, effect, vague, alpha)

    def sample_size(self, treated: Any, control: Any = None, power: float = 0.8) -> planning.SampleSize:
        """The smallest trial of this shape that reaches a power or, under design priors, an assurance."""
        return planning.sample_size(self, treated, control, power)

    def calibrate(
        self, treated: Truth, control: Truth | None = None, alpha: float = 0.025, *, drift: ArrayLike | None = None
    ) -> calibration.Calibration:
        """What is the lowest threshold of the first success rule that holds the type I error?

        If the rule's thresholds differ between looks, only the last is changed.

        Args:
            treated: The treated arm's truth under the null, or one for each scenario.
            control: The control's. If it is one value and an arm's prior is informative, alpha is held over a range
                about it, with the effect kept. A list of values is taken as it is.
            alpha: The one-sided type I error.
            drift: Control values whose range takes the place of the usual one, six standard errors each way.

        >>> history = Mixture([(0.5, Beta(15, 35)), (0.5, Beta(1, 1))])
        >>> trial = Trial("binary", [(60, 30)], (Beta(1, 1), history), success=Rule("RD", above=0))
        >>> trial.calibrate(0.3, 0.3, drift=[0.2, 0.4]).control_range
        (0.2, 0.4)
        """
        return calibration.calibrate(self, treated, control, alpha, drift)

    def recommend(
        self,
        *,
        control: float | None = None,
        effect: float | Sequence[float] = (),
        drift: Sequence[float] = (),
        design_priors: Distribution | Sequence[Truth] | None = None,
        power: float | None = None,
        assurance: float | None = None,
        alpha: float | None = None,
    ) -> recommendation.Recommendation:
        """Which design of this shape meets all these targets? Each size is tried with its own threshold.

        Args:
            control: The true control value; by default the median of its prior, if that is informative.
            effect: The effects to plan for, on the first success rule's measure; with one arm, its true values.
            drift: Control values over whose range alpha is held, in place of the usual range.
            design_priors: What is believed of the treated arm, or of it and the control.
            power: The probability of success wanted at the first effect.
            assurance: The probability of success wanted under the design priors.
            alpha: The one-sided type I error to hold. Without it the thresholds stay as they are.

        >>> guess = Trial("survival", [100, 200], success=Rule(below=1))
        >>> guess.recommend(effect=0.7, power=0.9, alpha=0.025).trial.looks
        ((182,), (364,))
        """
        return recommendation.recommend(self, control, effect, drift, design_priors, power, assurance, alpha)

    def monitor(
        self, treated: Evidence, control: Evidence | None = None, *, look: int | None = None, events: int | None = None
    ) -> monitoring.Interim:
        """The posterior, the predictive probability of success and the rules' verdict, given all the data so far.

        The rules are those of the last look whose total size has been reached, unless `look`, counted from 1,
        names another. A survival trial takes an `Estimate` of the hazard ratio, and its `events`.
        """
        return monitoring.monitor(self, treated, control, look, events)

    def predictive_probability(
        self, treated: Evidence, control: Evidence | None = None, *, events: int | None = None
    ) -> float:
        """The probability of success at the last look, given the data so far and the analysis priors."""
        return monitoring.Seen.of(self, treated, control, events).predictive()

    def resized(self, n: float) -> "Trial":
        """The same design with `n` in its first arm at the last look, and all other sizes in proportion."""
        scaled = np.array(self.looks) * (checks.positive("n", n) / self.looks[-1][0])
        return replace(self, looks=(scaled if self.outcome == "count" else np.ceil(scaled - 1e-9)).tolist())

    @property
    def two_arms(self) -> bool:
        """Whether truths and data come as a treated and a control arm."""
        return len(self.looks[0]) == 2

    @property
    def totals(self) -> tuple[float, ...]:
        """The size at each look, over all arms."""
        return tuple(map(sum, self.looks))

    @property
    def arm_measure(self) -> Measure:
        """What a truth is."""
        return MEASURES[OUTCOMES[self.outcome][0]]

    @property
    def measure(self) -> Measure:
        """That of the first success rule."""
        return MEASURES[self.success[0].measure]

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
        """Made anew for each question, so that what it remembers is freed afterwards."""
        if self.outcome == "survival" or self.by_difference:
            return Model(Gaussian(EXP if self.outcome == "survival" else IDENTITY), (self.effect_prior or Flat(),))
        sampling = {"binary": Binary(), "count": Count(), "normal": Gaussian()}[self.outcome]
        if self.effect_prior is not None:
            arms = (reference_prior(specification.SPECIMENS[self.outcome]),) * 2
            return EffectModel(sampling, arms, effect_prior=self.effect_prior, measure=self.measure.name)
        return Model(sampling, self.priors)

    def information(self, sizes: Sizes) -> Sizes:
        """Sizes as the model counts them: for a normal estimate, one over its variance."""
        if self.outcome == "survival":
            return (sizes[0] * self.allocation / (1 + self.allocation) ** 2,)
        if self.outcome != "normal":
            return sizes
        each = tuple(n / sd**2 for n, sd in zip(sizes, self.sd, strict=True))
        return (1 / sum(1 / part for part in each),) if self.by_difference else each

    def rules_at(self, look: int) -> tuple[list[Any], list[Any]]:
        """The success and futility rules in force, with their thresholds. Nothing is left to predict at the end."""
        futility = in_force(self.futility, look)
        if look == len(self.looks) - 1 and not all(isinstance(rule, Rule) for rule, _ in futility):
            futility = []
        return in_force(self.success, look), futility

    @property
    def plan(self) -> Plan:
        success, futility = zip(*map(self.rules_at, range(len(self.looks))), strict=True)
        sizes = [self.information(look) for look in self.looks]
        return Plan(self.model, sizes, success, futility if self.binding else [[]] * len(sizes))

    def supposing(self, treated: Any, control: Any) -> tuple[Any, Any, truths.Truths, tuple[int, ...]]:
        """The checked truths, the same as the model needs them, and the shape of their array."""
        if self.two_arms == (control is None):
            wanted = "the truth in both arms: treated, then control" if self.two_arms else "one truth and no control"
            raise InputError(f"this trial needs {wanted}")
        named = zip(("treated", "control"), (treated, control)[: 1 + self.two_arms], strict=False)
        given = [truths.checked(name, truth, self.arm_measure) for name, truth in named]
        try:
            shape = np.broadcast_shapes(*(np.shape(truth) for truth in given if not isinstance(truth, Distribution)))
        except ValueError:
            raise InputError("treated and control must be equally long, or one of them a single value") from None
        if not 0 < math.prod(shape) <= truths.MAX_TRUTHS:
            raise InputError(f"there are {math.prod(shape):,} truths; give from 1 to {truths.MAX_TRUTHS:,} at a time")
        arms = given
        if self.by_difference:
            if (priors := sum(isinstance(truth, Distribution) for truth in given)) and shape:
                raise InputError("beside a design prior, give the other arm one true mean at a time")
            arms = [difference(*given) if priors == 2 else given[0] - given[1]]
        flat = tuple(arm if isinstance(arm, Distribution) else np.broadcast_to(arm, shape).ravel() for arm in arms)
        return given[0], given[1] if self.two_arms else None, truths.Truths(self.model.sampling, flat), shape

    def with_threshold(self, probability: float) -> "Trial":
        """The same design with this threshold in its first success rule: at the last look, if they differ by look."""
        first, *others = self.success
        levels: Any = probability
        if isinstance(first.probability, Sequence):
            alike = len(set(first.probability) - {None}) == 1
            levels = [probability if alike and p is not None else p for p in first.probability[:-1]] + [probability]
        # An equivalence trial's two sides move together.
        moved = [r.needing(levels) if r in self.claims and r.probability == first.probability else r for r in others]
        return replace(self, success=(first.needing(levels), *moved))
