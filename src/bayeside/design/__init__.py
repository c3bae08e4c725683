"""The design and monitoring of trials: `exact` for one or two arms, `simulated` for adaptive ones."""

from bayeside.design.exact.rules import Predictive, Rule
from bayeside.design.exact.trial import Trial
from bayeside.design.simulated.trial import AdaptiveTrial

__all__ = ["AdaptiveTrial", "Predictive", "Rule", "Trial"]
