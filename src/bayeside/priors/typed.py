"""What a typed prior may call besides the families. Pass one of these mappings to `parse_prior`."""

from collections.abc import Callable, Mapping
from typing import Any

from bayeside.evidence import Comparison, Estimate, Mean, Proportion, Rate
from bayeside.priors.checking import induced
from bayeside.priors.earlier import discount, robust
from bayeside.priors.elicitation import from_chips, from_interval, from_quantiles
from bayeside.priors.explained import plainly
from bayeside.priors.pooling import pool
from bayeside.priors.standard import cochrane, enthusiastic, pessimistic, sceptical

_Functions = Mapping[str, Callable[..., Any]]

_BUILDERS: _Functions = {
    "skeptical": sceptical,
    **{f.__name__: f for f in (robust, sceptical, enthusiastic, pessimistic, cochrane, discount)},
    **{f.__name__: f for f in (from_quantiles, from_interval, from_chips, pool, induced)},
}
_EVIDENCE: _Functions = {kind.__name__: kind for kind in (Proportion, Rate, Mean, Comparison, Estimate)}

FUNCTIONS: _Functions = {**{name: plainly(build) for name, build in _BUILDERS.items()}, **_EVIDENCE}
"""Each gives a plain distribution."""

EXPLAINING: _Functions = {**_BUILDERS, **_EVIDENCE}
"""The same, but a prior keeps its citation or its feedback."""
