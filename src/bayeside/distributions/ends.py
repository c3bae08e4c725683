"""How fast a density dies away at each end, from which we know, not guess, whether an integral exists."""

import math
from dataclasses import dataclass

from bayeside.numerics.arrays import Values
from bayeside.numerics.maps import Affine, Map, Step


@dataclass(frozen=True)
class End:
    """An end of a distribution's support.

    With y the size of the value (or, at a finite end, one over its distance), the probability beyond y
    is of order exp(-rate y) / (y^power (log y)^slow). For a likelihood that is the order of the function itself.
    """

    at: float
    rate: Values = 0.0
    power: Values = 1.0
    slow: Values = 0.0

    @property
    def order(self) -> tuple[Values, Values, Values]:
        """Larger for a lighter tail."""
        return self.rate, self.power, self.slow

    def has_moment(self, k: int) -> bool:
        """Whether |x|^k has a finite integral here; k = 0 asks if the density does."""
        return self.order > (0, k if math.isinf(self.at) else 0, 0)

    def times(self, factor: "End") -> "End":
        return End(self.at, self.rate + factor.rate, self.power + factor.power, self.slow + factor.slow)

    def through(self, step: Step) -> "End":
        """The same end after a change of variable."""
        at = float(Map((step,))(self.at))
        if isinstance(step, Affine):
            return End(at, self.rate / abs(step.slope), self.power, self.slow)
        if step in ("exp", "expit") and math.isinf(self.at):
            return End(at, 0.0, self.rate, self.power)
        if step in ("log", "logit") and math.isinf(at):
            return End(at, self.power + (self.rate > 0) * 1e300, self.slow, 0.0)
        return End(at, self.rate, self.power, self.slow)


Ends = tuple[End, End]


def light(low: float = -math.inf, high: float = math.inf) -> Ends:
    """Ends beyond which there is less than any exponential, like the normal's."""
    return End(low, math.inf), End(high, math.inf)


def mapped(ends: Ends, by: Map) -> Ends:
    low, high = ends
    for step in by.steps:
        low, high = low.through(step), high.through(step)
    return (low, high) if by.increasing else (high, low)
