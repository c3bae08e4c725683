"""One chunk of simulated adaptive trials, which advance together from look to look."""

from dataclasses import dataclass, fields
from typing import TYPE_CHECKING, Any

import numpy as np

from bayeside.design import ranking
from bayeside.design.allocation import limited, randomised
from bayeside.distributions import Beta, Normal
from bayeside.numerics.arrays import Array, quiet
from bayeside.numerics.memory import reuse_freed_memory

if TYPE_CHECKING:
    from bayeside.design.adaptive import AdaptiveTrial

ENDINGS = ("superiority", "futility", "equivalence", "inconclusive")
_SUPERIOR, _FUTILE, _EQUIVALENT, _INCONCLUSIVE = range(4)
_GOING = -1


@dataclass(frozen=True, eq=False)
class Tally:
    """What is kept of a chunk: sums, whose size does not grow with the number of trials."""

    endings: Any
    """The trials that ended in each way (rows) at each look."""
    wins: Any
    drops: Any
    sums: Array
    """Of each arm's patients, then of the mean outcome less the best arm's truth; and below, of their squares."""

    def __add__(self, other: "Tally") -> "Tally":
        return Tally(*(getattr(self, field.name) + getattr(other, field.name) for field in fields(self)))


@quiet
def run(trial: "AdaptiveTrial", truths: Array, trials: int, seed: int, chunk: int) -> Tally:
    """Its random numbers depend only on the seed and the chunk's number, not on where it runs."""
    reuse_freed_memory()
    rng, arms = np.random.default_rng(np.random.SeedSequence(seed, spawn_key=(chunk,))), len(truths)
    endings, wins, drops = np.zeros((4, len(trial.looks)), int), np.zeros(arms, int), np.zeros(arms, int)
    sums, open_ = np.zeros((2, arms + 1)), np.ones((trials, arms), dtype=bool)
    shares = _shares(trial, np.ones((trials, arms)), open_)
    enrolled = np.zeros((2, trials, arms))  # the patients, and the sum of their outcomes
    awaited: dict[int, Array] = {}
    recruited = 0
    for k, (look, reach) in enumerate(zip(trial.looks, trial.randomised, strict=True)):
        for end in sorted({n for n in (*trial.looks, reach) if recruited < n <= reach}):
            n = randomised(rng, end - recruited, shares)
            outcomes = rng.binomial(n, truths) if trial.sd is None else rng.normal(n * truths, np.sqrt(n) * trial.sd)
            enrolled, recruited = enrolled + np.array([n, outcomes]), end
            if end in trial.looks:
                awaited[end] = enrolled
        ending, winner, open_, chances = _analysed(trial, awaited.pop(look), open_)
        if k == len(trial.looks) - 1:
            ending[ending == _GOING] = _INCONCLUSIVE
        if (over := ending != _GOING).any():
            endings[:, k] = np.bincount(ending[over], minlength=4)
            wins += np.bincount(winner[ending == _SUPERIOR], minlength=arms)
            drops += (~open_[over]).sum(axis=0)
            n, outcomes = enrolled[:, over]
            kept = np.column_stack([n, outcomes.sum(axis=1) / recruited - trial.best_of(truths)])
            sums += kept.sum(axis=0), (kept**2).sum(axis=0)
            enrolled, open_, chances = enrolled[:, ~over], open_[~over], chances[~over]
            awaited = {end: table[:, ~over] for end, table in awaited.items()}
        if not len(open_):
            break
        shares = _shares(trial, chances, open_)
    return Tally(endings, wins, drops, sums)


def _posteriors(trial: "AdaptiveTrial", n: Array, outcomes: Array) -> ranking.Arms:
    """Turned over, if need be, so that higher is better."""
    if trial.sd is None:
        a, b = np.array([(prior.a, prior.b) for prior in trial.priors if isinstance(prior, Beta)]).T
        shapes = a + outcomes, b + n - outcomes
        return ranking.Betas(*(shapes if trial.better == "higher" else shapes[::-1]))
    mean, weight = np.array([(p.location, p.spread**-2) if isinstance(p, Normal) else (0, 0) for p in trial.priors]).T
    precision = weight + n / np.square(trial.sd)
    centre = (mean * weight + outcomes / np.square(trial.sd)) / precision
    return ranking.Normals(centre if trial.better == "higher" else -centre, precision**-0.5)


def _analysed(trial: "AdaptiveTrial", seen: Array, open_: Any) -> tuple[Any, Any, Any, Array]:
    """Each trial's ending and winner, its open arms, and the chances that steer its randomisation."""
    ending, winner = np.full(len(open_), _GOING), np.zeros(len(open_), dtype=int)
    open_, chances = open_.copy(), np.ones(open_.shape)
    # Under a flat prior an arm has no posterior until it has an outcome, and until then the trial waits.
    ready = np.all((seen[0] > 0) | [prior.proper for prior in trial.priors], axis=1)
    if ready.any():
        decide = _among_all if trial.control is None else _against_control
        found = decide(trial, _posteriors(trial, *seen[:, ready]), open_[ready])
        ending[ready], winner[ready], open_[ready], chances[ready] = found
    return ending, winner, open_, chances


def _among_all(trial: "AdaptiveTrial", arms: ranking.Arms, open_: Any) -> tuple[Any, Any, Any, Array]:
    chances = ranking.best(arms, open_)
    while trial.inferiority is not None and (losing := open_ & (chances < trial.inferiority)).any():
        open_, rows = open_ & ~losing, losing.any(axis=1)
        chances[rows] = ranking.best(arms.take(rows), open_[rows])
    superior = (chances.max(axis=1) > (trial.superiority or np.inf)) | (open_.sum(axis=1) == 1)
    ending = np.where(superior, _SUPERIOR, _GOING)
    if trial.equivalence is not None and not superior.all():
        close = ranking.alike(arms.take(~superior), open_[~superior], trial.equivalence_margin or 0.0)
        ending[~superior] = np.where(close > trial.equivalence, _EQUIVALENT, _GOING)
    return ending, chances.argmax(axis=1), open_, chances


def _against_control(trial: "AdaptiveTrial", arms: ranking.Arms, open_: Any) -> tuple[Any, Any, Any, Array]:
    control = trial.arms.index(trial.control)
    testing = open_ & (np.arange(len(trial.arms)) != control)
    rows, columns = np.nonzero(testing[..., None])[:2]
    arm, usual = (arms.take((rows[:, None], j[:, None])) for j in (columns, np.full_like(columns, control)))

    def table(values: Array) -> Array:  # NaN for the control and the closed arms, so that no comparison holds
        spread = np.full(open_.shape, np.nan)
        spread[rows, columns] = values
        return spread

    better = table(ranking.ahead(arm, usual, 0.0))
    winning = better > (trial.superiority or np.inf)
    superior: Any = winning.any(axis=1)
    failed, same = better < (trial.inferiority or -np.inf), np.zeros_like(open_)
    if trial.equivalence is not None:
        margin = trial.equivalence_margin or 0.0
        same = ~failed & (
            table(1 - ranking.ahead(arm, usual, margin) - ranking.ahead(usual, arm, margin)) > trial.equivalence
        )
    if trial.futility is not None:
        failed |= ~same & (table(1 - ranking.ahead(arm, usual, trial.futility_margin or 0.0)) > trial.futility)
    closed = (failed | same) & ~winning
    left = testing & ~closed
    emptied = np.where(same.any(axis=1), _EQUIVALENT, _FUTILE)
    ending = np.where(superior, _SUPERIOR, np.where(left.any(axis=1), _GOING, emptied))
    chances, winner = np.ones(open_.shape), np.zeros(len(open_), dtype=int)
    # Among several arms that beat the control, the winner is the one most probably best.
    rivals = np.where(superior[:, None], winning, left)
    if (ranked := superior | ((ending == _GOING) & (trial.allocation_power > 0))).any():
        chances[ranked] = ranking.best(arms.take(ranked), rivals[ranked])
        winner = chances.argmax(axis=1)
    return ending, winner, open_ & ~closed, chances


def _shares(trial: "AdaptiveTrial", chances: Array, open_: Any) -> Array:
    """The control keeps a fixed share, or an equal one; the other arms divide the rest."""
    adapting, fixed = open_.copy(), np.zeros(open_.shape)
    if trial.control is not None:
        control = trial.arms.index(trial.control)
        adapting[:, control], fixed[:, control] = False, trial.control_allocation or 1 / open_.sum(axis=1)
    weights = chances**trial.allocation_power * adapting
    return fixed + limited(weights, adapting, 1 - fixed.sum(axis=1), trial.min_allocation, trial.max_allocation)
