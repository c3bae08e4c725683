"""Many simulated adaptive trials, in chunks that may run anywhere, and what they show."""

from collections import deque
from collections.abc import Iterator, Mapping
from concurrent.futures import Executor, Future
from dataclasses import dataclass
from typing import Generic

import numpy as np

from bayeside.design.simulated import cohort
from bayeside.design.simulated.cohort import Tally
from bayeside.design.simulated.decisions import ENDINGS
from bayeside.design.simulated.specification import A, A_co, AdaptiveDesign
from bayeside.display import Displayable
from bayeside.numerics.arrays import Array, Index
from bayeside.progress import Progress

CHUNK = 2500
"""Part of what a seed means: another size would give other, equally valid, numbers."""
_IN_FLIGHT = 512
"""Chunks sent ahead: enough to keep a cluster busy, and few enough that memory does not grow with the trials."""


@dataclass(frozen=True)
class Figures:
    """What a simulation estimates. Probabilities are per trial, and sizes count everyone who was randomised.

    Attributes:
        superiority: The probability of ending with a winner.
        futility: That of ending with every arm dropped against the control.
        equivalence: That of ending in equivalence.
        inconclusive: That of reaching the last look with none of these.
        expected_n: The mean number of patients.
        mean_outcome: The risk or the mean among a trial's own patients, which adaptive randomisation aims to improve.
        winners: By arm, the probability of winning.
        dropped: By arm, the probability of being dropped.
        patients: By arm, the mean number of patients.
        stop_by_look: The probability of ending at each look.

    >>> errors = AdaptiveTrial("binary", ["A", "B"], [200], better="lower").simulate([0.3, 0.15], 2500).error
    >>> round(errors.superiority, 2)
    0.01
    """

    superiority: float
    futility: float
    equivalence: float
    inconclusive: float
    expected_n: float
    mean_outcome: float
    winners: Mapping[str, float]
    dropped: Mapping[str, float]
    patients: Mapping[str, float]
    stop_by_look: tuple[float, ...]


@dataclass(frozen=True)
class Simulation(Figures, Displayable, Generic[A_co]):
    """An adaptive design's behaviour under one truth, from `AdaptiveTrial.simulate`. It has all the `Figures`.

    Attributes:
        error: Each figure's Monte Carlo standard error.
        trial: The design.
        truths: Each arm's true risk or mean.
        trials: How many trials were simulated.
        seed: The seed that gives these numbers again.

    >>> found = AdaptiveTrial("binary", ["A", "B"], [200], better="lower").simulate([0.3, 0.15], 2500)
    >>> round(found.winners["B"], 1), found.expected_n
    (0.6, 200.0)
    """

    error: Figures
    trial: A_co
    truths: tuple[float, ...]
    trials: int
    seed: int


def simulate(
    trial: A, truths: Array, trials: int, seed: int, executor: Executor | None, progress: Progress | None
) -> Simulation[A]:
    """See `AdaptiveTrial.simulate`."""
    total = Tally.empty(len(trial.looks), len(truths))
    for tally in _tallies(trial, truths, trials, seed, executor):
        total += tally
        if progress:
            progress(int(total.endings.sum()), trials)
    values, errors = _figures(trial, truths, total, trials)
    return Simulation(
        **vars(values), error=errors, trial=trial, truths=tuple(truths.tolist()), trials=trials, seed=seed
    )


def _tallies(
    trial: AdaptiveDesign, truths: Array, trials: int, seed: int, executor: Executor | None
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


def _figures(trial: AdaptiveDesign, truths: Array, total: Tally, trials: int) -> tuple[Figures, Figures]:
    """The estimates and their standard errors. Each array below has a row for the one and a row for the other."""

    def proportion(counts: Index) -> Array:
        # A share of 0 or 1 is given the error of half a trial, since it is not known exactly either.
        near = np.clip(counts, 0.5, trials - 0.5) / trials
        return np.array([counts / trials, np.sqrt(near * (1 - near) / trials)])

    def mean(sums: Array, squares: Array) -> Array:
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
