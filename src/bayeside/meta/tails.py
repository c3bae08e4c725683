"""How fast each posterior dies away on the analysis scale, which decides whether its mean and SD exist.

`decay` is `Studies.decay`: for each side, each study's exponential rate and its power, as in `End`.
"""

import math

import numpy as np

from bayeside.distributions import Distribution
from bayeside.distributions.ends import End, Ends
from bayeside.numerics.arrays import Array, quiet


@quiet
def _normal_scale(tau: Distribution | None) -> float:
    """The s for which the prior of tau ends as exp(-tau² / 2s²): 0 if it is bounded, infinite if it is heavier."""
    if tau is None or math.isfinite(tau.support[1]):
        return 0.0
    if tau.ends[1].rate < math.inf:
        return math.inf
    far = 1e9 * float(np.nanmax(tau.axis(tau.axis_landmarks.centres)))
    return float(f"{far / np.sqrt(-2 * tau.axis_log(tau.axis.inverse()(far))):.12g}")


def _power(tau: Distribution | None) -> float:
    """The power with which the prior of tau ends: infinite if it is bounded or falls exponentially."""
    if tau is None or math.isfinite(tau.support[1]) or tau.ends[1].rate:
        return math.inf
    return float(tau.ends[1].power)


def _slow(tau: Distribution | None) -> float:
    return 0.0 if tau is None else float(tau.ends[1].slow)


def _bounded_studies(decay: Array) -> int:
    """How many likelihoods die away on both sides."""
    return int((decay > 0).any(axis=1).all(axis=0).sum())


def of_heterogeneity(decay: Array, tau: Distribution, flat: int) -> Ends:
    """Each study that is bounded on both sides costs a power of tau, and each `flat` prior gives one back."""
    low, high = tau.ends
    if math.isinf(high.at):
        high = high.times(End(high.at, 0.0, _bounded_studies(decay) - flat))
    return low, high


@quiet
def of_effect(decay: Array, tau: Distribution | None, prior: Distribution, others: int = 0) -> Ends:
    """The prior's ends times the likelihood's. `others` counts a regression's further coefficients."""
    scale = _normal_scale(tau)
    power_through_tau = _power(tau) + _bounded_studies(decay) - others
    ends = []
    for end, (rates, powers) in zip(prior.ends, decay, strict=True):
        if math.isinf(end.at):
            rate = _likelihood_rate(rates, scale)
            # With no exponential fall, a far mean is reached through a large tau or through the studies' own tails.
            power_through_studies = math.inf if rates.any() else float(powers.sum())
            power = 0.0 if rate else min(power_through_studies, power_through_tau)
            ends.append(end.times(End(end.at, rate, power, _slow(tau))))
        else:
            ends.append(end)
    return ends[0], ends[1]


def _likelihood_rate(rates: Array, scale: float) -> float:
    """The exponential rate at which the mean's likelihood falls, given the studies' rates and `_normal_scale`."""
    if scale == 0:
        return float(rates.sum())
    if math.isinf(scale) or not rates.any():
        return 0.0
    # A far mean is reached at the tau² = ratio × mean that costs least, between the prior and the studies.
    distinct, counts = np.unique(np.minimum(rates, 1e150), return_counts=True)
    ratios = scale * math.sqrt(np.count_nonzero(rates)) * np.append(0.0, np.geomspace(1e-3, 1, 40))[:, None]
    study_costs = np.where(distinct * ratios < 1, distinct * (1 - distinct * ratios / 2), 0.5 / ratios) @ counts
    prior_costs = ratios[:, 0] / (2 * scale**2)
    return float((study_costs + prior_costs).min())


def of_prediction(effect: Ends, heterogeneity: Ends | None, tau: Distribution | None) -> Ends:
    """The ends of the mean plus tau times a normal deviate."""
    if tau is None or heterogeneity is None:
        return effect
    scale = _normal_scale(tau)
    tau_power = heterogeneity[1].power if math.isfinite(_power(tau)) else math.inf
    ends = []
    for at, end in zip((-math.inf, math.inf), effect, strict=True):
        rate = end.rate if math.isinf(end.at) else math.inf
        if rate and scale < math.inf:  # a half-normal tau times a normal deviate falls exponentially
            spread = math.hypot(scale, 1 / rate)
            ends.append(End(at, 1 / spread if spread else math.inf, heterogeneity[1].power - 1))
        else:
            ends.append(End(at, 0.0, tau_power if rate else min(tau_power, end.power), _slow(tau)))
    return ends[0], ends[1]


def of_study(own: Array, predicted: Ends) -> Ends:
    """A study's own `decay` times what the other studies predict for it."""
    low, high = (
        End(end.at, end.rate + rate, end.power + power)
        for end, (rate, power) in zip(predicted, own.tolist(), strict=True)
    )
    return low, high
