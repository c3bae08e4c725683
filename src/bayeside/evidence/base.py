"""What every kind of evidence offers."""

from abc import ABC, abstractmethod
from dataclasses import dataclass
from typing import TYPE_CHECKING, Literal, get_args, overload

import numpy as np

from bayeside import checks
from bayeside.checks import Numbers, Several
from bayeside.distributions import Distribution, Normal
from bayeside.distributions.curve import Curve, Rows
from bayeside.distributions.ends import End, Ends, mapped
from bayeside.errors import InputError
from bayeside.evidence.measures import MEASURES
from bayeside.numerics.arrays import Array, Values, plain
from bayeside.numerics.maps import Map
from bayeside.numerics.quadrature import Landmarks
from bayeside.terms import MeasureName

if TYPE_CHECKING:
    from bayeside.evidence.estimate import Estimate

STANDARD_NORMAL = Normal(0, 1)

Alternative = Literal["two-sided", "less", "greater"]


class Evidence(Rows, ABC):
    """What a study found about one quantity: a `Proportion`, `Rate`, `Mean`, `Comparison` or `Estimate`.

    Pass one to `posterior` with any prior. Each also gives the conventional analysis, under its own assumptions.

    >>> isinstance(Proportion(5, 420), Evidence)
    True
    """

    measure: MeasureName

    _internal = frozenset({"conjugate", "likelihood", "test_statistic"})

    @property
    @abstractmethod
    def likelihood(self) -> Curve: ...

    @abstractmethod
    def estimate(self, scale: str | None = None) -> "Estimate":
        """The conventional estimate, with its normal approximation.

        Args:
            scale: The scale on which it is taken as normal. A proportion has "identity" or "logit", and a rate "log" or
                "identity"; the first is the default. An effect has only its measure's own.

        >>> Proportion(20, 100).estimate().value
        0.2
        """

    @abstractmethod
    def test_statistic(self, null: Values) -> tuple[Values, Distribution, str]:
        """The conventional test: its statistic, the statistic's distribution under the null, and its name."""

    @property
    def cautions(self) -> tuple[str, ...]:
        """What had to be assumed in reading or approximating these data."""
        return ()

    def conjugate(self, prior: Distribution) -> Distribution | None:
        """The posterior under this prior, if it has a closed form."""
        return None

    def confidence_interval(self, level: float = 0.95) -> tuple[float, float]:
        """The conventional interval.

        Args:
            level: The confidence level.

        >>> [round(limit, 3) for limit in Proportion(81, 263).confidence_interval()]
        [0.255, 0.366]
        """
        return self.estimate().confidence_interval(level)

    @overload
    def p_value(self, null: float | None = None, alternative: Alternative = "two-sided") -> float: ...
    @overload
    def p_value(self, null: Several, alternative: Alternative = "two-sided") -> Array: ...
    def p_value(self, null: Numbers | None = None, alternative: Alternative = "two-sided") -> Values:
        """The usual P value: a score test of counts, a t or z test of means, or Wald's of an SMD or an estimate.

        Args:
            null: The value to test against, or several. The default is no effect; one group has no default.
            alternative: "two-sided", or the side of `null` that counts against it: "less" or "greater".

        >>> round(Estimate(1.96, "MD", se=1).p_value(), 3)
        0.05
        """
        alternative = checks.choice("alternative", alternative, get_args(Alternative))
        measure = MEASURES[self.measure]
        if null is None and (null := measure.null) is None:
            raise InputError(f"a P value for a {measure.label} needs the null value to test against")
        null = checks.finite("null", null)
        inside = (null > measure.low) & (null < measure.high)
        checks.require(inside, f"null ({{}}) must lie between {measure.low:g} and {measure.high:g}", null)
        statistic, reference, _ = self.test_statistic(null)
        if alternative == "two-sided":
            return plain(2 * reference.prob_above(np.abs(statistic)))
        return reference.prob_below(statistic) if alternative == "less" else reference.prob_above(statistic)


@dataclass(frozen=True)
class Shaped(Curve):
    """A likelihood that has the shape of a distribution on the analysis scale."""

    shape: Distribution
    scale: Map

    @property
    def axis(self) -> Map:
        return self.scale

    @property
    def ends(self) -> Ends:
        # A density falls faster, by one power, than the probability beyond it.
        low, high = (End(end.at, end.rate, end.power + 1) for end in self.shape.ends)
        return mapped((low, high), self.scale)

    @property
    def axis_landmarks(self) -> Landmarks:
        return self.shape.axis_landmarks

    def axis_log(self, u: Values) -> Values:
        return self.shape.axis_log(u)

    def conjugate(self, prior: Distribution) -> Distribution | None:
        """The posterior, if the shape and the prior are both normal on the analysis scale."""
        match self.shape, prior.transform(self.scale.inverse()):
            case Normal(location=y, spread=se), Normal(location=mean, spread=sd):
                both = np.hypot(sd, se)
                centre = y * (sd / both) ** 2 + mean * (se / both) ** 2
                return Normal(centre, sd * (se / both)).transform(self.scale)
        return None


def need_evidence(name: str, value: object) -> Evidence:
    if not isinstance(value, Evidence):
        raise InputError(f"{name} must be a Proportion, Rate, Mean, Comparison or Estimate, not {value!r:.60}")
    return value
