"""Posteriors out of a larger model, which know what they measure."""

from dataclasses import dataclass

from bayeside import checks
from bayeside.distributions import Distribution, Draws
from bayeside.distributions.delegating import Delegating
from bayeside.evidence import Measure


@dataclass(frozen=True, eq=False, repr=False)
class Measured(Delegating):
    """It answers as its `distribution` does. Its summary and plot have the name, units and null of its `quantity`."""

    distribution: Distribution
    quantity: Measure

    @property
    def proper(self) -> bool:
        return self.distribution.proper

    @property
    def support(self) -> tuple[float, float]:
        return self.distribution.support


@dataclass(frozen=True, eq=False, repr=False, init=False)
class MeasuredDraws(Draws):
    """The same for a posterior that was sampled."""

    quantity: Measure

    def __init__(self, draws: Draws, quantity: Measure) -> None:
        checks.store(self, points=draws.points, weights=draws.weights, quantity=quantity)
