"""The margin of non-inferiority: the worst effect that would still be accepted."""

from dataclasses import dataclass
from typing import Literal

import numpy as np

from bayeside import checks
from bayeside.distributions import Distribution
from bayeside.errors import InputError
from bayeside.evidence import Measure
from bayeside.terms import DIRECTIONS, Better


@dataclass(frozen=True)
class Margin:
    """The treatment is non-inferior if its effect lies on this `side` of `value`, which is in clinical units."""

    value: float
    side: Literal["below", "above"]

    @classmethod
    def of(cls, value: float, measure: Measure, better: Better | None) -> "Margin":
        """The margin, once it is known to lie on the harmful side of no effect.

        The direction of benefit is never inferred from the margin: a margin typed with the wrong sign, or for the
        arms the other way round, would then give the probability of the opposite claim.
        """
        if measure.null is None:
            raise InputError(
                f"noninferiority is for an effect, and one {measure.label} is not; give the limit as a threshold"
            )
        if np.ndim(checks.finite("noninferiority", value)):
            raise InputError("noninferiority must be one number, the margin")
        value = measure.inside("noninferiority", value)
        if value == measure.null:
            raise InputError(f"noninferiority ({value:g}) is no effect; give the worst effect that would be accepted")
        if better is None and measure.name == "VE":  # efficacy is higher with fewer events, by its definition
            better = "higher"
        if better is None:
            raise InputError("noninferiority needs the direction of benefit; set better to lower or higher")
        better = checks.choice("better", better, DIRECTIONS)
        if (value > measure.null) != (better == "lower"):
            harmful_side = "above" if better == "lower" else "below"
            meant_as_a_share = measure.is_ratio and value < 0.5  # 0.3 for "30% worse"
            example = 1 + value if meant_as_a_share else measure.mirrored(value)
            raise InputError(
                f"noninferiority ({value:g}) is a benefit, since {better} is better; the margin is the worst "
                f"{measure.label} that would be accepted, {harmful_side} {measure.null:g}, "
                f"such as {example:.3g}"
            )
        return cls(value, "below" if better == "lower" else "above")

    def probability(self, effect: Distribution) -> float:
        """The probability of non-inferiority."""
        return effect.prob_below(self.value) if self.side == "below" else effect.prob_above(self.value)

    def data(self, probability: float | list[float]) -> dict[str, object]:
        """What every analysis gives under `noninferiority` in its JSON."""
        return {"margin": self.value, "side": self.side, "probability": probability}
