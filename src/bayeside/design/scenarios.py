"""Truths worth looking at, for when the user names none."""

from typing import TYPE_CHECKING

import numpy as np

from bayeside.design.model import scale_of, shifted
from bayeside.errors import InputError
from bayeside.numerics.arrays import Array, Values, quiet
from bayeside.priors import ess

if TYPE_CHECKING:
    from bayeside.design.trial import Trial

WEAK = 2.001
"""A prior worth no more patients than the uniform, or no more events, borrows nothing."""
_POINTS_PER_ERROR = 32
"""Control values for each standard error in a range. A peak of the type I error is then missed by about 1e-5."""
_MAX_POINTS = 4000
_TELLING_POWER = 0.8


def informative(trial: "Trial") -> list[bool]:
    """For each of the trial's priors, whether it brings information."""
    if not trial.priors:
        return [trial.effect_prior is not None and trial.effect_prior.proper]
    found = []
    for prior, sd in zip(trial.priors, trial.sd or [None] * len(trial.priors), strict=True):
        try:
            worth = (
                ess(prior, "moment", sd, measure=trial.arm_measure.name)
                * (prior.mean() if trial.outcome == "count" else 1)
                if prior.proper
                else 0
            )
        except InputError:  # it has no variance, or strays outside the arm's range
            worth = np.inf
        found.append(bool(worth > WEAK or len(getattr(prior, "components", ())) > 1))
    return found


def borrows(trial: "Trial") -> bool:
    return any(informative(trial))


def drift_matters(trial: "Trial") -> bool:
    """Whether a prior on one of two arms makes the type I error depend on where the true control value lies."""
    return trial.two_arms and bool(trial.priors) and borrows(trial)


def treated_at(trial: "Trial", control: Values, effect: Values) -> Values:
    """The first truth that `characteristics` takes, for an effect on the first success rule's measure."""
    return shifted(control, trial.measure.name, effect) if trial.two_arms else effect


def possible(trial: "Trial", values: Values) -> Values:
    return (values >= trial.arm_measure.low) & (values <= trial.arm_measure.high)


def expected_control(trial: "Trial") -> float | None:
    """Where the control's prior expects it, if that says anything; 0 if it does not matter."""
    if trial.by_difference:
        return 0.0
    return float(trial.priors[1].median()) if trial.two_arms and trial.priors and informative(trial)[1] else None


def _error(trial: "Trial", arm: int, truth: float, look: int = -1) -> tuple[float, float]:
    """A truth on the model's axis, and its standard error there."""
    sampling, n = trial.model.sampling, trial.information(trial.looks[look])[arm]
    centre, width = sampling.peak(np.array([truth * n if sampling.discrete else sampling.axis.inverse()(truth)]), n)
    return float(centre[0]), float(width[0])


@quiet
def effects(trial: "Trial", control: float | None, including: Values = (), count: int = 41) -> Array:
    """Effects from just short of the success rule's value to where power should be complete."""
    first, axis = trial.success[0], trial.measure.axis
    if control is None or trial.by_difference:
        se = _error(trial, 0, first.value)[1]
    else:
        link = trial.model.sampling.axis.then(scale_of(first.measure).inverse())
        errors = (_error(trial, arm, control) for arm in (0, 1))
        se = float(np.hypot(*(width * np.exp(link.log_slope(u)) for u, width in errors)))
    named = axis.inverse()(np.array([rule.value for rule in trial.success if rule.measure == first.measure]))
    before, beyond = (1, 1) if len(trial.claims) == 2 else (1, 5) if first.side == "above" else (5, 1)
    ends = np.append([named.min() - before * se, named.max() + beyond * se], axis.inverse()(np.array(including)))
    values = axis(np.linspace(ends.min(), ends.max(), count))
    inside = (values > trial.measure.low) & (values < trial.measure.high)
    return np.asarray(values[inside & possible(trial, treated_at(trial, control, values))])


def controls(trial: "Trial", control: float, errors: float, count: int, look: int = -1) -> Array:
    """Control values evenly about this one, out to so many standard errors at a look."""
    centre, width = _error(trial, 1, control, look)
    values = trial.model.sampling.axis(
        centre + min(errors * width, 1.5 if trial.sd is None else np.inf) * np.linspace(-1, 1, count)
    )
    values[count // 2] = control
    return np.asarray(values)


def drifts(trial: "Trial", control: float, effect: float) -> Array:
    """Round control values, far enough each way for the data to contradict a prior."""
    values = controls(trial, control, 6, 9)
    unit = 10 ** np.floor(np.log10(np.maximum(np.abs(np.gradient(values)), 1e-300) / 2))
    values = np.unique(np.append(np.delete(np.round(values / unit) * unit, 4), control))
    usable = [possible(trial, treated_at(trial, values, x)) for x in (effect, trial.success[0].value)]
    return np.asarray(values[usable[0] & usable[1] & possible(trial, values)])


def filled(trial: "Trial", named: Array) -> Array:
    """These sorted control values, and enough between them that no peak of the type I error is passed over."""
    if len(named) == 1 or trial.by_difference:
        return named
    axis = trial.model.sampling.axis
    errors = [width * np.exp(axis.log_slope(centre)) for centre, width in (_error(trial, 1, x) for x in named)]
    count = min(_POINTS_PER_ERROR * np.ptp(named) / min(errors) + 2, _MAX_POINTS)
    return np.union1d(np.linspace(named[0], named[-1], int(count)), named)


def telling_effect(trial: "Trial", control: float | None) -> float:
    """For when no effect is named: a round one near 80% power, or the middle of an equivalence range."""
    if len(trial.claims) == 2:
        axis = trial.measure.axis
        return float(axis(np.mean([axis.inverse()(rule.value) for rule in trial.claims])))
    grid = effects(trial, control)
    power = trial.characteristics(treated_at(trial, control, grid), control).success
    outward = np.arange(len(grid))[:: -1 if trial.claims[0].side == "above" else 1]  # so a tie goes to the largest
    i = outward[np.argmin(np.abs(power - _TELLING_POWER).round(9)[outward])]
    rounded = round(float(grid[i]), -int(np.floor(np.log10(np.gradient(grid)[i]))))
    return rounded if grid[0] <= rounded <= grid[-1] else float(grid[i])
