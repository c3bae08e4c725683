"""Building, eliciting, discounting, weighing and saving priors. The builders are used as `bs.priors.NAME`."""

from bayeside.priors.checking import PriorCheck, induced, prior_check
from bayeside.priors.earlier import discount, robust
from bayeside.priors.elicitation import Elicited, from_chips, from_interval, from_quantiles
from bayeside.priors.pooling import pool
from bayeside.priors.saved import SavedPrior, read_prior, read_saved, save_prior
from bayeside.priors.standard import (
    NamedPrior,
    cochrane,
    community,
    enthusiastic,
    noninferiority,
    pessimistic,
    sceptical,
    zampieri,
)
from bayeside.priors.worth import ess

__all__ = [
    "Elicited",
    "NamedPrior",
    "PriorCheck",
    "SavedPrior",
    "cochrane",
    "community",
    "discount",
    "enthusiastic",
    "ess",
    "from_chips",
    "from_interval",
    "from_quantiles",
    "induced",
    "noninferiority",
    "pessimistic",
    "pool",
    "prior_check",
    "read_prior",
    "read_saved",
    "robust",
    "save_prior",
    "sceptical",
    "zampieri",
]


def __dir__() -> list[str]:
    """Without the package's modules, which Python would list too."""
    return __all__
