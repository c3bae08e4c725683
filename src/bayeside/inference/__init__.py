"""Updating, prediction and Bayes factors."""

from bayeside.inference.hypotheses import BayesFactor, bayes_factor
from bayeside.inference.posterior import Posterior, posterior
from bayeside.inference.prediction import Counts
from bayeside.inference.sensitivity import Sensitivity
from bayeside.inference.two_arms import TwoArms, compare, number_needed

__all__ = [
    "BayesFactor",
    "Counts",
    "Posterior",
    "Sensitivity",
    "TwoArms",
    "bayes_factor",
    "compare",
    "number_needed",
    "posterior",
]
