"""A posterior of a larger model, which knows what it measures."""

from dataclasses import dataclass

from bayeside.distributions import Distribution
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
