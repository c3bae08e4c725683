"""A second reading of two arms with a count of zero, for the claims that the default prior would favour.

The default prior on the ratio never points against the data. But it is centred on no effect, and so lets a small empty
arm borrow from the other arm. Jeffreys' prior for each arm borrows nothing, though its median can point against the
data. A claim that the arms are alike has to hold under both.
"""

import numpy as np

from bayeside.evidence import Comparison
from bayeside.inference.defaults import zero_cell_ratio
from bayeside.inference.noninferiority import Margin
from bayeside.inference.posterior import Posterior, from_arms, posterior
from bayeside.numerics.arrays import Values


def under_jeffreys(post: Posterior) -> Posterior | None:
    """The same effect with Jeffreys' prior for each arm, if this posterior has the default for a count of zero."""
    evidence = post.evidence
    if not (post.reference and isinstance(evidence, Comparison) and np.any(zero_cell_ratio(evidence) != "")):
        return None
    return from_arms(evidence, posterior(evidence.treated), posterior(evidence.control))


def prob_noninferior(post: Posterior, margin: Margin) -> Values:
    """The probability of non-inferiority; by default with a count of zero, the lower of those under the two priors."""
    second = under_jeffreys(post)
    own = margin.probability(post)
    return own if second is None else np.minimum(own, margin.probability(second))
