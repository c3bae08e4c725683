"""A conclusion in words."""

from bayeside.evidence import MEASURES
from bayeside.evidence.measures import scale_name
from bayeside.report.words import Units
from bayeside.robustness.claims import Claim


def claimed(claim: Claim) -> str:
    """Such as "the risk ratio is below 1"."""
    units = Units(MEASURES[claim.measure])
    if claim.margin:
        margin = units.prose(units.exact(claim.threshold))
        return f"the treatment is non-inferior ({claim.measure} {claim.side} the margin of {margin})"
    return units.prose(f"the {units.measure.label} is {claim.side} {units.exact(claim.threshold)}")


def where(claim: Claim) -> str:
    """Such as "below 1"."""
    return f"{claim.side} {Units(MEASURES[claim.measure]).exact(claim.threshold)}"


def heading(claim: Claim) -> str:
    return f"P({where(claim)})"


def sd_scale(claim: Claim) -> tuple[float, str]:
    """The factor and the words with which to give a prior's SD."""
    measure = MEASURES[claim.measure]
    if measure.name == "RD":
        return 100, " in percentage points"
    return 1, "" if scale_name(measure.axis) == "identity" else " on the log scale"
