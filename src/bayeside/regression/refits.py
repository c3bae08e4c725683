"""The further fits that some questions need, where one baseline hazard or one spread for all arms would mislead."""

from dataclasses import dataclass, field, replace
from typing import TYPE_CHECKING

import numpy as np

from bayeside.regression.arms import Arms
from bayeside.regression.effects import linear_contrast
from bayeside.regression.model import Model
from bayeside.regression.proportionality import Proportionality, early_and_late, halves, trend_p_value
from bayeside.regression.sampling import sample
from bayeside.regression.spread import MAX_ARMS, with_arm_spreads
from bayeside.regression.stratified import Stratified, stratified
from bayeside.regression.survival import Survival

if TYPE_CHECKING:
    from bayeside.regression.fit import Fit

_KEPT_STRATIFIED = 4
"""Stratified fits are kept for the next measure at the same time, but a loop over times must not fill memory."""


@dataclass(frozen=True)
class Made:
    """One fit's further fits, by the column that has its own spreads, or by the strata and the time of interest."""

    with_spreads: "dict[str, Fit]" = field(default_factory=dict)
    with_strata: "dict[tuple[tuple[str, ...], float | None], Fit]" = field(default_factory=dict)


def refitted(fit: "Fit", model: Model) -> "Fit":
    if model is fit.model:
        return fit
    return replace(fit, model=model, sample=sample(model, fit.settings, fit.progress))


def for_comparing(fit: "Fit", column: str) -> "Fit":
    """This fit, or one with an SD or a dispersion for each level of `column`, if comparing them needs that."""
    if column == fit.spread_checked:
        return fit
    made = fit.further.with_spreads
    if column not in made:
        made[column] = replace(refitted(fit, with_arm_spreads(fit.model, column)), spread_checked=column)
    return made[column]


def for_measure(fit: "Fit", arms: Arms, measure: str, at: object, within: tuple[str, ...] = ()) -> "Fit":
    """The fit that a measure comes from. Only a hazard ratio may assume that the arms' hazards are proportional."""
    if measure == fit.model.measure.name or not _are_groups(fit.model, arms):
        return fit
    # Only one column of subgroups is sure to have patients in every arm at each of its levels.
    subgroup = within if len(within) == 1 and arms.variable.levels else ()
    return _with_strata(fit, (arms.variable.column, *subgroup), at)


def for_curves(fit: "Fit", column: str | None, at: object = None) -> "Fit":
    """The fit that survival is predicted from: with a baseline hazard for each level of `column`, if it holds arms."""
    if column is None or column == fit.model.cluster:
        return fit
    holds_arms = 2 <= len(fit.model.variables[column].levels) <= MAX_ARMS
    return _with_strata(fit, (column,), at) if holds_arms else fit


def proportionality(fit: "Fit", arms: Arms) -> Proportionality:
    """The test for a constant hazard ratio and, if it raises doubt, the ratio early and late."""
    found = Proportionality(arms, trend_p_value(fit.model, fit.sample, arms))
    times = halves(fit.model, arms) if found.doubted and _are_groups(fit.model, arms) else None
    if times is None:
        return found
    middle, end = times
    by_arm = _with_strata(fit, (arms.variable.column,), middle)
    log_average = linear_contrast(by_arm.model, by_arm.sample, arms, np.arange(fit.n))
    return replace(found, periods=early_and_late(by_arm.model, by_arm.sample, arms, log_average, middle, end))


def _with_strata(fit: "Fit", columns: tuple[str, ...], at: object) -> "Fit":
    family, made = fit.model.family, fit.further.with_strata
    if not isinstance(family, Survival) or isinstance(family, Stratified):
        return fit
    time = None if at is None else family.checked_time(at)
    if (columns, time) not in made:
        if len(made) == _KEPT_STRATIFIED:
            del made[next(iter(made))]
        made[columns, time] = refitted(fit, stratified(fit.model, columns, time))
    return made[columns, time]


def _are_groups(model: Model, arms: Arms) -> bool:
    """Whether two groups of patients are compared, as they are too for a number with few values, such as a dose."""
    if arms.variable.levels:
        return True
    seen = np.unique(model.values[arms.variable.column])
    return len(seen) <= MAX_ARMS and {arms.treated, arms.control} <= set(seen)
