"""The superiority threshold at which equal arms give a winner with a chosen probability."""

import math
from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Generic

from bayeside.design.simulated.simulation import Simulation
from bayeside.design.simulated.specification import A, A_co
from bayeside.display import Displayable
from bayeside.errors import InputError

_STEPS = 100_000
"""Thresholds have five decimals. The search is on the gap, 1 - threshold, in these steps."""
_MAX_ROUNDS = 14
_EXPONENT = 1.15
"""The error grows a little less than in proportion to the gap, so a step goes a little further than proportion."""
_MAX_LEAP = 10
"""A run with no winners at all says only that the gap is much too small."""


@dataclass(frozen=True)
class AdaptiveCalibration(Displayable, Generic[A_co]):
    """A superiority threshold, from `AdaptiveTrial.calibrate`.

    Attributes:
        threshold: The threshold that was found, to five decimals.
        alpha: The type I error that it aims at.
        check: A simulation with it, on trials that the search did not see.

    >>> found = AdaptiveTrial("binary", ["A", "B"], [200], better="lower").calibrate([0.3, 0.3], trials=4000)
    >>> 0.97 < found.threshold < 0.98, abs(found.check.superiority - 0.05) < 0.02
    (True, True)
    """

    threshold: float
    alpha: float
    check: Simulation[A_co]

    @property
    def trial(self) -> A_co:
        """The design with this threshold."""
        return self.check.trial


def calibrate(
    trial: A, simulate: Callable[[A, int], Simulation[A]], alpha: float, trials: int, seed: int
) -> AdaptiveCalibration[A]:
    """Each run, on the same random numbers, says where to try next; the steps are kept inside a bracket."""
    error = math.sqrt(alpha * (1 - alpha) / trials)
    holds, fails = 0, _STEPS // 2
    gap = max(round(_STEPS * (1 - (trial.superiority or 0.99))), 1)
    for _ in range(_MAX_ROUNDS):
        rate = simulate(_with_gap(trial, gap), seed).superiority
        holds, fails = (gap, fails) if rate <= alpha else (holds, gap)
        if abs(rate - alpha) <= error:  # further runs would only chase their own noise
            holds = max(int(gap * alpha / max(rate, alpha)), 1)
            break
        if fails - holds <= 1:
            break
        gap = round(gap * (alpha / max(rate, alpha / _MAX_LEAP)) ** _EXPONENT)
        if not holds < gap < fails:
            gap = max(round(math.sqrt(holds * fails)), holds + 1)
    if not holds:
        raise InputError(
            f"no superiority threshold up to {1 - fails / _STEPS:.5f} holds alpha ({alpha:g}); check that the truths "
            "are equal, or lower inferiority, since the last arm left open wins"
        )
    return AdaptiveCalibration(round(1 - holds / _STEPS, 5), alpha, simulate(_with_gap(trial, holds), seed + 1))


def _with_gap(trial: A, gap: int) -> A:
    """Without a control, an inferiority of 1 - superiority stays so, short of where it could drop every arm."""
    mirrored = trial.control is None and math.isclose((trial.superiority or 0) + (trial.inferiority or 0), 1)
    inferiority = min(gap / _STEPS, 0.99 / len(trial.arms)) if mirrored else trial.inferiority
    return replace(trial, superiority=round(1 - gap / _STEPS, 5), inferiority=inferiority)
