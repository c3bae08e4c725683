"""Measures, likelihoods, and reading a printed result."""

from typing import TYPE_CHECKING

from bayeside.evidence.arms import Mean, Proportion, Rate
from bayeside.evidence.base import Evidence
from bayeside.evidence.comparison import Comparison
from bayeside.evidence.estimate import Estimate
from bayeside.evidence.measures import MEASURES as MEASURES
from bayeside.evidence.measures import Measure as Measure
from bayeside.evidence.measures import find_measure as find_measure

if TYPE_CHECKING:
    from bayeside.evidence.printed import findings

__all__ = [
    "Comparison",
    "Estimate",
    "Evidence",
    "Mean",
    "Proportion",
    "Rate",
    "findings",
]


if not TYPE_CHECKING:

    def __getattr__(name: str) -> object:
        """The reader of texts is loaded only by those who use it."""
        if name != "findings":
            raise AttributeError(f"module 'bayeside.evidence' has no attribute {name!r}")
        from bayeside.evidence.printed import findings

        return findings
