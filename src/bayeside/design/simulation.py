"""Many simulated adaptive trials, in chunks that may run anywhere, and what they show."""

import math
from collections import deque
from collections.abc import Callable, Iterator, Mapping
from concurrent.futures import Executor, Future
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Any

import numpy as np

from bayeside.design import cohort
from bayeside.design.cohort import ENDINGS, Tally
from bayeside.display import Displayable
from bayeside.errors import InputError
from bayeside.numerics.arrays import Array
from bayeside.progress import Progress

if TYPE_CHECKING:
    from bayeside.design.adaptive import AdaptiveTrial

CHUNK = 2500
"""Part of what a seed means: another size would give other, equally valid, numbers."""
_IN_FLIGHT = 512
_CALIBRATION_ROUNDS = 14


@dataclass(frozen=True)
class Figures:
    """What a simulation estimates. Probabilities are per trial, and sizes count everyone who was randomised."""

    superiority: float
    futility: float
    equivalence: float
    inconclusive: float
    expected_n: float
    mean_outcome: float
    """The risk or the mean among a trial's own patients, which adaptive randomisation is meant to improve."""
    winners: Mapping[str, float]
    dropped: Mapping[str, float]
    patients: Mapping[str, float]
    stop_by_look: tuple[float, ...]


@dataclass(frozen=True)
class Simulation(Figures, Displayable):
    """An adaptive design's behaviour under one truth. `error` has each figure's Monte Carlo standard error."""

    error: Figures
    trial: "AdaptiveTrial"
    truths: tuple[float, ...]
    trials: int
    seed: int


@dataclass(frozen=True)
class AdaptiveCalibration(Displayable):
    """The superiority threshold that was found, and a check of it on trials that the search did not see."""

    threshold: float
    alpha: float
    check: Simulation

    @property
    def trial(self) -> "AdaptiveTrial":
        return self.check.trial


def simulate(
    trial: "AdaptiveTrial", truths: Array, trials: int, seed: int, executor: Executor | None, progress: Progress | None
) -> Simulation:
    total = None
    for tally in _tallies(trial, truths, trials, seed, executor):
        total = tally if total is None else total + tally
        if progress:
            progress(int(total.endings.sum()), trials)
    assert total is not None
    values, errors = _figures(trial, truths, total, trials)
    return Simulation(
        **vars(values), error=errors, trial=trial, truths=tuple(truths.tolist()), trials=trials, seed=seed
    )


def _tallies(
    trial: "AdaptiveTrial", truths: Array, trials: int, seed: int, executor: Executor | None
) -> Iterator[Tally]:
    """In the chunks' own order, so that even the rounding of sums is the same everywhere."""
    pending: deque[Future[Tally]] = deque()
    try:
        for chunk, first in enumerate(range(0, trials, CHUNK)):
            job = trial, truths, min(CHUNK, trials - first), seed, chunk
            if executor is None:
                yield cohort.run(*job)
                continue
            pending.append(executor.submit(cohort.run, *job))
            if len(pending) >= _IN_FLIGHT:
                yield pending.popleft().result()
        while pending:
            yield pending.popleft().result()
    finally:
        for future in pending:
            future.cancel()


def _figures(trial: "AdaptiveTrial", truths: Array, total: Tally, trials: int) -> tuple[Figures, Figures]:
    def proportion(counts: Any) -> Array:
        # A share of 0 or 1 is given the error of half a trial, since it is not known exactly either.
        near = np.clip(counts, 0.5, trials - 0.5) / trials
        return np.array([counts / trials, np.sqrt(near * (1 - near) / trials)])

    def mean(sums: Any, squares: Any) -> Array:
        return np.array([sums / trials, np.sqrt(np.maximum(squares - sums**2 / trials, 0) / (trials - 1) / trials)])

    by_look, sizes = total.endings.sum(axis=0), np.array(trial.randomised, dtype=float)
    size, averages = mean(by_look @ sizes, by_look @ sizes**2), mean(*total.sums)
    averages[0, -1] += trial.best_of(truths)
    endings, wins, drops, stops = map(proportion, (total.endings.sum(axis=1), total.wins, total.drops, by_look))
    values, errors = (
        Figures(
            **dict(zip(ENDINGS, endings[i].tolist(), strict=True)),
            expected_n=float(size[i]),
            mean_outcome=float(averages[i, -1]),
            winners=dict(zip(trial.arms, wins[i].tolist(), strict=True)),
            dropped=dict(zip(trial.arms, drops[i].tolist(), strict=True)),
            patients=dict(zip(trial.arms, averages[i, :-1].tolist(), strict=True)),
            stop_by_look=tuple(stops[i].tolist()),
        )
        for i in (0, 1)
    )
    return values, errors


def calibrate(
    trial: "AdaptiveTrial", run: Callable[["AdaptiveTrial", int], Simulation], alpha: float, trials: int, seed: int
) -> AdaptiveCalibration:
    """The error is nearly proportional to 1 - threshold, so each run says where to try next."""
    mirrored = trial.control is None and math.isclose((trial.superiority or 0) + (trial.inferiority or 0), 1)

    def at(rest: int) -> "AdaptiveTrial":  # 1 - threshold, in hundred-thousandths
        inferiority = min(rest / 1e5, 0.99 / len(trial.arms)) if mirrored else trial.inferiority
        return replace(trial, superiority=round(1 - rest / 1e5, 5), inferiority=inferiority)

    error, holds, fails = math.sqrt(alpha * (1 - alpha) / trials), 0, 50_000
    rest = max(round(1e5 * (1 - (trial.superiority or 0.99))), 1)
    for _ in range(_CALIBRATION_ROUNDS):
        rate = run(at(rest), seed).superiority
        holds, fails = (rest, fails) if rate <= alpha else (holds, rest)
        if abs(rate - alpha) <= error:  # further runs would only chase their own noise
            holds = max(int(rest * alpha / max(rate, alpha)), 1)
            break
        if fails - holds <= 1:
            break
        rest = round(rest * (alpha / max(rate, alpha / 10)) ** 1.15)
        rest = rest if holds < rest < fails else max(round(math.sqrt(holds * fails)), holds + 1)
    if not holds:
        raise InputError(
            f"no superiority threshold up to {1 - fails / 1e5:.5f} holds alpha ({alpha:g}); check that the truths are "
            "equal, or lower inferiority, since the last arm left open wins"
        )
    return AdaptiveCalibration(round(1 - holds / 1e5, 5), alpha, run(at(holds), seed + 1))
