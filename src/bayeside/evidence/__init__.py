"""Measures, likelihoods, and reading a printed result."""

from bayeside.evidence.arms import Mean, Proportion, Rate
from bayeside.evidence.base import Evidence
from bayeside.evidence.comparison import Comparison
from bayeside.evidence.estimate import Estimate
from bayeside.evidence.measures import MEASURES, Measure, find_measure
from bayeside.evidence.printed import findings

__all__ = [
    "MEASURES",
    "Comparison",
    "Estimate",
    "Evidence",
    "Mean",
    "Measure",
    "Proportion",
    "Rate",
    "find_measure",
    "findings",
]
