"""The rules by which a trial stops."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import TypeAlias

import numpy as np

from bayeside import checks
from bayeside.design.inputs import one, one_probability
from bayeside.errors import InputError
from bayeside.evidence import find_measure
from bayeside.terms import MeasureName

ByLook: TypeAlias = float | Sequence[float | None]
"""One probability for every look, or one for each, with None where the rule is off."""

TIE = 1e-9
"""A probability this near its threshold has not passed it, so that rounding never settles an exact tie."""
_EXTREME = 1e-7
"""A threshold nearer 0 or 1 than this would be decided by the error of the quadrature."""


@dataclass(frozen=True, init=False)
class Rule:
    """A rule that holds when the posterior probability of a claim is high enough.

    Args:
        measure: What the claim is about: RD, RR, OR, IRD, IRR, MD or HR. A trial with one arm needs none.
        above: The claim is that the measure is above this value, in clinical units.
        below: The claim is that it is below this value. Give one of `above` and `below`.
        probability: The threshold to exceed: one for all looks, or one for each, with None where the rule is off.

    >>> print(Rule("RD", above=0, probability=0.975))
    P(RD > 0) > 0.975
    """

    measure: MeasureName | None
    side: str
    value: float
    probability: ByLook

    def __init__(
        self,
        measure: MeasureName | None = None,
        *,
        above: float | None = None,
        below: float | None = None,
        probability: ByLook = 0.975,
    ) -> None:
        if (above is None) == (below is None):
            raise InputError("a rule needs one of above= and below=; for equivalence, give two rules")
        side = "above" if below is None else "below"
        checks.store(
            self,
            measure=None if measure is None else find_measure(measure).name,
            side=side,
            value=one(side, above if below is None else below),
            probability=_checked_thresholds("probability", probability),
        )

    def at(self, look: int) -> float | None:
        """The threshold at one look, or None if the rule is off there.

        Args:
            look: The look, counted from 0.
        """
        return self.probability[look] if isinstance(self.probability, Sequence) else self.probability

    def needing(self, probability: ByLook) -> "Rule":
        """The same claim with other thresholds.

        Args:
            probability: One threshold, or one for each look.
        """
        return Rule(self.measure, **{self.side: self.value}, probability=probability)

    @property
    def claim(self) -> str:
        """Such as "RD > 0"."""
        digits = 6 if abs(self.value) < 1 else 10
        return f"{self.measure or 'value'} {'>' if self.side == 'above' else '<'} {self.value:.{digits}g}"

    def __str__(self) -> str:
        return f"P({self.claim}) > {_spelt(self.probability)}"


@dataclass(frozen=True)
class Predictive:
    """A futility rule that holds when the predictive probability of success at the last look is low enough.

    The prediction uses the analysis priors, and takes no account of the looks in between.

    Args:
        below: The threshold to fall under: one for all looks, or one for each, with None where the rule is off.

    >>> print(Predictive(below=[0.05, 0.1, None]))
    predictive < 0.05, 0.1, off
    """

    below: ByLook

    def __post_init__(self) -> None:
        checks.store(self, below=_checked_thresholds("below", self.below))

    def at(self, look: int) -> float | None:
        """The threshold at one look, or None if the rule is off there.

        Args:
            look: The look, counted from 0.
        """
        return self.below[look] if isinstance(self.below, Sequence) else self.below

    def __str__(self) -> str:
        return f"predictive < {_spelt(self.below)}"


Criterion: TypeAlias = Rule | Predictive
InForce: TypeAlias = Sequence[tuple[Criterion, float]]
"""The rules that are on at one look, each with its threshold. All must hold; with none, the trial goes on."""


def in_force(rules: Sequence[Criterion], look: int) -> InForce:
    thresholds = [(rule, rule.at(look)) for rule in rules]
    return [(rule, threshold) for rule, threshold in thresholds if threshold is not None]


def posterior_rules(rules: InForce) -> list[tuple[Rule, float]]:
    """Those that are not predictive."""
    return [(rule, threshold) for rule, threshold in rules if isinstance(rule, Rule)]


def passes(rule: Criterion, probability: float, threshold: float) -> bool:
    return probability < threshold - TIE if isinstance(rule, Predictive) else probability > threshold + TIE


def _checked_thresholds(name: str, value: ByLook) -> ByLook:
    def checked(given: object) -> float:
        p = one_probability(name, given)
        checks.require(
            _EXTREME <= p <= 1 - _EXTREME, f"{name} ({{}}) must be at least 1e-7 from 0 and from 1", p, field=name
        )
        return p

    if isinstance(value, list | tuple | np.ndarray):
        return tuple(None if p is None else checked(p) for p in value)
    return checked(value)


def _spelt(thresholds: ByLook) -> str:
    each = thresholds if isinstance(thresholds, Sequence) else [thresholds]
    return ", ".join("off" if p is None else f"{p:.10g}" for p in each)
