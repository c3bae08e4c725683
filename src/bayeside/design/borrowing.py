"""What informative priors gain and risk, as the truth drifts from what they expect."""

from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Any

import numpy as np

from bayeside import checks
from bayeside.design import planning, truths
from bayeside.design.calibration import CannotHold, Nulls, ThresholdSearch
from bayeside.design.lattice import Window
from bayeside.design.model import shifted
from bayeside.design.operating import Characteristics
from bayeside.design.rules import one
from bayeside.design.scenarios import informative
from bayeside.display import Displayable
from bayeside.distributions import Distribution
from bayeside.errors import InputError
from bayeside.numerics.arrays import Array, quiet

if TYPE_CHECKING:
    from bayeside.design.trial import Trial

MAX_CONTROLS = 50
_SLACK = 0.02
"""The size saved is interpolated over this share of the size, which is about what power's saw-teeth blur anyway."""


@dataclass(frozen=True, eq=False)
class Borrowing(Displayable):
    """Arrays have an entry for each true control value. The null is the first success rule's own value."""

    control: Array | None
    effect: float
    null: Characteristics
    alternative: Characteristics
    null_without: Characteristics
    alternative_without: Characteristics
    ess: Array
    """How much the control's prior adds to that arm's size, expected at the last look: by moments, and below 0
    where conflict leaves the posterior wider than the data alone would. NaN if the prior is on the effect."""
    saved: Array
    """The extra size, over all arms, that the design without borrowing needs for the same power; NaN if none tells."""

    @property
    def type_i_error(self) -> Array:
        return np.atleast_1d(self.null.success)

    @property
    def power(self) -> Array:
        return np.atleast_1d(self.alternative.success)

    @property
    def type_i_error_without(self) -> Array:
        return np.atleast_1d(self.null_without.success)

    @property
    def power_without(self) -> Array:
        return np.atleast_1d(self.alternative_without.success)


def without_borrowing(trial: "Trial", vague: Any = None) -> "Trial":
    """The same design with `vague` or the reference prior in place of each informative one."""
    if not trial.priors:
        return replace(trial, effect_prior=vague)
    if vague is None or isinstance(vague, Distribution):
        vague = [vague if strong else prior for prior, strong in zip(trial.priors, informative(trial), strict=True)]
    return replace(trial, priors=vague)


def borrowing(trial: "Trial", control: Any, effect: float, vague: Any, alpha: float | None) -> Borrowing:
    effect, measure, plain = one("effect", effect), trial.measure, without_borrowing(trial, vague)
    checks.require(measure.low < effect < measure.high, f"effect ({{}}) is not a possible {measure.label}", effect)
    null: Any = np.array([trial.success[0].value])
    alternative: Any = np.array([effect])
    if trial.two_arms != (control is not None) or isinstance(control, Distribution):
        raise InputError("borrowing needs the true control values" if trial.two_arms else "this trial has no control")
    if control is not None:
        control = np.ravel(truths.checked("control", control, trial.arm_measure))
        checks.require(0 < len(control) <= MAX_CONTROLS, f"give from 1 to {MAX_CONTROLS} true control values")
        null, alternative = (shifted(control, measure.name, x) for x in (null, alternative))
        for treated in (null, alternative):
            possible = (treated >= trial.arm_measure.low) & (treated <= trial.arm_measure.high)
            message = (
                f"at a control value of {{}} the treated {trial.arm_measure.label} would be {{}}; narrow the range"
            )
            checks.require(possible, message, control, treated)
    if alpha is not None:
        plain = _calibrated(plain, control, checks.probability("alpha", one("alpha", alpha)))
    found = [design.characteristics(treated, control) for design in (trial, plain) for treated in (null, alternative)]
    controls = [None] if control is None else control
    saved = [_saved(plain, *row) for row in zip(alternative, controls, found[1].success, found[3].success, strict=True)]
    worth = [_worth(trial, truth) for truth in (alternative if control is None else control)]
    return Borrowing(control, effect, found[0], found[1], found[2], found[3], np.array(worth), np.array(saved))


def _calibrated(plain: "Trial", control: Array | None, alpha: float) -> "Trial":
    """A threshold that was raised to offset a prior would handicap the design that does without that prior."""
    effects = np.array([rule.value for rule in plain.claims])
    nulls = Nulls(effects, None) if control is None else Nulls.across(plain, effects, control)
    try:
        return ThresholdSearch(plain, nulls, alpha).calibration().trial
    except CannotHold:  # its earlier looks are too lax without the prior, so it is compared as it stands
        return plain


def _saved(plain: "Trial", treated: float, control: float | None, power: float, without: float) -> float:
    if not 0.05 < power < 0.999:  # there, power hardly depends on size
        return np.nan
    try:
        known = {n: without} if (n := plain.looks[-1][0]) % 1 == 0 else {}
        n = planning.Search(plain, treated, control, known).crossing(power - 1e-9, _SLACK)
    except InputError:
        return np.nan
    return plain.resized(n).totals[-1] - plain.totals[-1]


@quiet
def _worth(trial: "Trial", truth: float) -> float:
    """The posterior's effective sample size less the real one, averaged over the last arm's results."""
    if not trial.priors or trial.by_difference:
        return np.nan
    model, arm = trial.model, len(trial.priors) - 1
    sampling, n = model.sampling, trial.information(trial.looks[-1])[arm]
    u = truths.Truths(sampling, (np.array([truth]),)).on_axis[0]
    (y,) = Window((sampling.span(u, n),), model.steps([n**-0.5 / 2])).results()
    mean, variance = np.concatenate([part.moments(sampling.axis) for part in model.beliefs(arm, n, y)], axis=1)
    sizes = {"binary": mean * (1 - mean) / variance - 1, "count": mean / variance, "normal": 1 / variance}
    extra = np.average(sizes[trial.outcome], weights=np.exp(sampling.log_likelihood(y, n, u)[:, 0])) - n
    return float(extra * (trial.sd[arm] ** 2 if trial.sd else 1))
