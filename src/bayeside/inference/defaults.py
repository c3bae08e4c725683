"""The priors that apply when none is given."""

import numpy as np
from numpy.typing import NDArray

from bayeside.distributions import Beta, Distribution, Flat, Gamma, LogNormal
from bayeside.evidence import Comparison, Evidence, Proportion, Rate
from bayeside.inference.updating import usable
from bayeside.numerics.arrays import Index

ZERO_CELL_SD = 3
ZERO_CELL_PRIOR = LogNormal(0, ZERO_CELL_SD)
"""For a ratio when a count is zero, in one table or in every study of a meta-analysis.

Jeffreys' half event in an empty arm can outweigh the data: 0/10 against 1/1000 would have a risk ratio of 19. Such
a likelihood only falls, or only rises, so a prior that is symmetric about no effect cannot point against it.
"""


def reference_prior(evidence: Evidence) -> Distribution:
    """Jeffreys' prior for a count, and otherwise flat on the analysis scale."""
    if isinstance(evidence, Proportion | Rate):
        return Beta(0.5, 0.5) if isinstance(evidence, Proportion) else Gamma(0.5, 0)
    return usable(Flat(), evidence)


def zero_cell_ratio(evidence: Comparison) -> NDArray[np.str_]:
    """For each table, the ratio that takes `ZERO_CELL_PRIOR`, or "" if no count is zero.

    Where every patient of an arm had the event, it is the odds ratio that the data leave unbounded.
    """
    treated, control = evidence.treated, evidence.control
    if not isinstance(treated, Proportion | Rate):
        return np.array("")
    no_events = (treated.events == 0) | (control.events == 0)
    if isinstance(treated, Rate):
        return np.where(no_events, "IRR", "")
    only_events = (treated.events == treated.n) | (control.events == control.n)
    return np.select([no_events, only_events], ["OR" if evidence.measure == "OR" else "RR", "OR"], "")


def rows_by_default(evidence: Comparison) -> list[Index]:
    """A table's rows, in groups that share their default prior."""
    ratios = np.broadcast_to(zero_cell_ratio(evidence), evidence.rows or 1)
    return [np.flatnonzero(ratios == ratio) for ratio in np.unique(ratios)]
