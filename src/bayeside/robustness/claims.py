"""The conclusion whose robustness is in question."""

from copy import copy
from dataclasses import dataclass

import numpy as np

from bayeside import checks
from bayeside.distributions import Distribution
from bayeside.errors import InputError
from bayeside.evidence import MEASURES, Comparison, Evidence
from bayeside.evidence.base import need_evidence
from bayeside.evidence.effects import OverPooled
from bayeside.inference.noninferiority import Margin
from bayeside.inference.tabulated import Tabulated
from bayeside.priors.standard import analysed
from bayeside.terms import DIRECTIONS, Better, MeasureName


@dataclass(frozen=True)
class Claim:
    """That the measure lies on one `side` of `threshold`; it is drawn when at least `probability` is there."""

    measure: MeasureName
    threshold: float
    side: str
    probability: float
    better: Better | None
    margin: Margin | None = None
    """Where the claim is of non-inferiority, its margin, which is then the threshold."""

    @classmethod
    def about(
        cls,
        evidence: Evidence,
        threshold: float | None,
        better: Better | None,
        probability: float,
        noninferiority: float | None = None,
    ) -> "Claim":
        """The side is the better one, or if that is not given, the one on which the estimate lies."""
        measure = MEASURES[one_result(evidence).measure]
        probability = checks.probability("probability", probability)
        if noninferiority is not None:
            if threshold is not None:
                raise InputError("the conclusion is about a threshold or about noninferiority; give one of them")
            margin = Margin.of(noninferiority, measure, better)
            better = "lower" if margin.side == "below" else "higher"
            return cls(measure.name, margin.value, margin.side, probability, better, margin)
        threshold = measure.null if threshold is None else threshold
        if threshold is None:
            raise InputError(f"a conclusion about one {measure.label} needs a threshold")
        analysed("threshold", threshold, measure)
        better = None if better is None else checks.choice("better", better, DIRECTIONS)
        seen = evidence.observed if isinstance(evidence, Comparison) else evidence.estimate().value
        below = better == "lower" if better else seen < threshold
        return cls(measure.name, float(threshold), "below" if below else "above", probability, better)

    @property
    def sceptics_centre(self) -> float:
        """Where one who doubts the claim expects the effect, on the analysis scale: at the margin, or at no effect."""
        return analysed("margin", self.margin.value, MEASURES[self.measure]) if self.margin else 0.0

    def under(self, belief: Distribution) -> float:
        """The probability that the claim is true."""
        return belief.prob_below(self.threshold) if self.side == "below" else belief.prob_above(self.threshold)


def one_result(evidence: object) -> Evidence:
    found = need_evidence("evidence", evidence)
    if found.rows is not None:
        raise InputError("this takes one result, not a column of them")
    return found


def for_many_priors(evidence: Evidence) -> Evidence:
    """The same evidence, which keeps its likelihood's values if each of them costs an integral."""
    if not isinstance(evidence.likelihood, OverPooled):
        return evidence
    kept = copy(evidence)
    checks.store(kept, likelihood=Tabulated(evidence.likelihood))
    return kept


def typical(evidence: Evidence) -> tuple[float, float]:
    """Where the likelihood peaks on the analysis scale, and about how wide it is."""
    centre, width = (float(np.ravel(values)[0]) for values in evidence.likelihood.axis_landmarks)
    return centre, width
