"""Whether a conclusion survives other priors, and the patients who were lost."""

from bayeside.robustness.credible import Credibility, credibility
from bayeside.robustness.follow_up import LossToFollowUp, loss_to_follow_up
from bayeside.robustness.landscape import PriorMap, prior_map
from bayeside.robustness.table import sensitivity
from bayeside.robustness.tipping import Tipping, tipping_sd, tipping_weight
from bayeside.robustness.walley import Imprecise, imprecise

__all__ = [
    "Credibility",
    "Imprecise",
    "LossToFollowUp",
    "PriorMap",
    "Tipping",
    "credibility",
    "imprecise",
    "loss_to_follow_up",
    "prior_map",
    "sensitivity",
    "tipping_sd",
    "tipping_weight",
]
