"""Building, eliciting, discounting, weighing and saving priors. The builders are used as `bs.priors.NAME`."""

from collections.abc import Callable, Mapping
from typing import Any

from bayeside.evidence import Comparison, Estimate, Mean, Proportion, Rate
from bayeside.priors.checking import PriorCheck, prior_check
from bayeside.priors.checking import induced as induced
from bayeside.priors.earlier import discount as discount
from bayeside.priors.earlier import robust as robust
from bayeside.priors.elicitation import Elicited as Elicited
from bayeside.priors.elicitation import from_chips as from_chips
from bayeside.priors.elicitation import from_interval as from_interval
from bayeside.priors.elicitation import from_quantiles as from_quantiles
from bayeside.priors.explained import plainly
from bayeside.priors.pooling import pool as pool
from bayeside.priors.saved import SavedPrior as SavedPrior
from bayeside.priors.saved import read_prior, save_prior
from bayeside.priors.saved import read_saved as read_saved
from bayeside.priors.standard import NamedPrior as NamedPrior
from bayeside.priors.standard import cochrane as cochrane
from bayeside.priors.standard import community as community
from bayeside.priors.standard import enthusiastic as enthusiastic
from bayeside.priors.standard import noninferiority as noninferiority
from bayeside.priors.standard import pessimistic as pessimistic
from bayeside.priors.standard import sceptical as sceptical
from bayeside.priors.standard import zampieri as zampieri
from bayeside.priors.worth import ess

__all__ = ["PriorCheck", "ess", "prior_check", "read_prior", "save_prior"]

_Functions = Mapping[str, Callable[..., Any]]

_BUILDERS: _Functions = {
    "skeptical": sceptical,
    **{f.__name__: f for f in (robust, sceptical, enthusiastic, pessimistic, cochrane, discount)},
    **{f.__name__: f for f in (from_quantiles, from_interval, from_chips, pool, induced)},
}
_EVIDENCE: _Functions = {kind.__name__: kind for kind in (Proportion, Rate, Mean, Comparison, Estimate)}

FUNCTIONS: _Functions = {**{name: plainly(build) for name, build in _BUILDERS.items()}, **_EVIDENCE}
"""What a typed prior may call besides the families: pass it to `parse_prior`. Each gives a plain distribution."""

EXPLAINING: _Functions = {**_BUILDERS, **_EVIDENCE}
"""The same, but a prior keeps its citation or its feedback."""
