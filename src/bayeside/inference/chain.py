"""A run of updates by comparisons of counts, which is worked as the common-effect analysis of them all.

A risk ratio or a difference has one likelihood alone and another when it is pooled (see `evidence.pooled`), so each
update starts again from the first prior. The order of the studies then makes no difference.
"""

from dataclasses import dataclass

import numpy as np

from bayeside.distributions import Distribution, Flat
from bayeside.evidence import Comparison, Evidence
from bayeside.evidence.base import Shaped
from bayeside.evidence.pooled import CommonEffect, compares_counts, possible_difference
from bayeside.inference.defaults import ZERO_CELL_PRIOR
from bayeside.inference.updating import update, usable


@dataclass(frozen=True)
class Chain:
    """`first_prior` is None where the first update had the default prior."""

    first_prior: Distribution | None
    evidence: tuple[Evidence, ...]

    def then(self, evidence: Evidence) -> "Chain":
        return Chain(self.first_prior, (*self.evidence, evidence))

    @property
    def tables(self) -> tuple[Comparison, ...]:
        return tuple(study for study in self.evidence if compares_counts(study))

    @property
    def is_pooled(self) -> bool:
        """Whether it has counts to pool. Any other chain is only one update after another."""
        several = len(self.evidence) > 1
        return several and bool(self.tables) and all(study.rows is None for study in self.evidence)

    def posterior(self) -> Distribution:
        pooled = CommonEffect(self.tables)
        others = [study for study in self.evidence if not compares_counts(study)]
        belief = self.first_prior
        if belief is None:
            belief = usable(Flat(), pooled) if others or _some_study_is_bounded(pooled) else ZERO_CELL_PRIOR
        for study in (*others, pooled):
            belief = update(belief, study)
        return possible_difference(belief) if pooled.measure == "RD" else belief


def _some_study_is_bounded(pooled: CommonEffect) -> bool:
    """Whether one likelihood dies away on both sides, which that of a ratio with a count of zero does not."""
    if isinstance(pooled.each, Shaped):
        return True
    low, high = pooled.each.ends
    return bool(np.any((low.power > 0) & (high.power > 0)))
