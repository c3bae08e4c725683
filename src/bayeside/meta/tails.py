"""How fast each posterior dies away on the analysis scale, which decides whether its mean and SD exist."""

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
    return math.inf if tau is None or math.isfinite(tau.support[1]) or tau.ends[1].rate else tau.ends[1].power


def _slow(tau: Distribution | None) -> float:
    return 0.0 if tau is None else tau.ends[1].slow


def of_heterogeneity(decay: Array, tau: Distribution, flat: int) -> Ends:
    """Each study that is bounded on both sides costs a power of tau, and each `flat` prior gives one back."""
    low, high = tau.ends
    bounded = int((decay > 0).any(axis=1).all(axis=0).sum())
    return low, high.times(End(high.at, 0.0, bounded - flat)) if math.isinf(high.at) else high


@quiet
def of_effect(decay: Array, tau: Distribution | None, prior: Distribution, others: int = 0) -> Ends:
    """`others` counts a regression's further coefficients."""
    scale, ends = _normal_scale(tau), []
    bounded = int((decay > 0).any(axis=1).all(axis=0).sum()) - others
    for end, (rates, powers) in zip(prior.ends, decay, strict=True):
        rate = float(rates.sum()) if scale == 0 else 0.0
        if 0 < scale < math.inf and rates.any():
            # A far mean is reached at the tau² = ratio × mean that costs least, between the prior and the studies.
            each, counts = np.unique(np.minimum(rates, 1e150), return_counts=True)
            ratio = scale * math.sqrt(np.count_nonzero(rates)) * np.append(0.0, np.geomspace(1e-3, 1, 40))[:, None]
            costs = np.where(each * ratio < 1, each * (1 - each * ratio / 2), 0.5 / ratio) @ counts
            rate = float((costs + ratio[:, 0] / (2 * scale**2)).min())
        own = math.inf if rates.any() else float(powers.sum())
        power = 0.0 if rate else min(own, _power(tau) + bounded)
        ends.append(end.times(End(end.at, rate, power, _slow(tau))) if math.isinf(end.at) else end)
    return ends[0], ends[1]


def of_prediction(effect: Ends, heterogeneity: Ends | None, tau: Distribution | None) -> Ends:
    if tau is None or heterogeneity is None:
        return effect
    scale, ends = _normal_scale(tau), []
    power = heterogeneity[1].power if math.isfinite(_power(tau)) else math.inf
    for at, end in zip((-math.inf, math.inf), effect, strict=True):
        rate = end.rate if math.isinf(end.at) else math.inf
        if rate and scale < math.inf:
            spread = math.hypot(scale, 1 / rate)
            ends.append(End(at, 1 / spread if spread else math.inf, heterogeneity[1].power - 1))
        else:
            ends.append(End(at, 0.0, power if rate else min(power, end.power), _slow(tau)))
    return ends[0], ends[1]


def of_study(own: Array, predicted: Ends) -> Ends:
    low, high = (
        End(end.at, end.rate + rate, end.power + power)
        for end, (rate, power) in zip(predicted, own.tolist(), strict=True)
    )
    return low, high
