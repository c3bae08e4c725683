"""The size that reaches a power or an assurance."""

import math
from dataclasses import dataclass, field
from itertools import count
from typing import TYPE_CHECKING, Any

import numpy as np
from scipy import special

from bayeside import checks
from bayeside.design.calibration import CannotHold
from bayeside.design.estimation import effect_of
from bayeside.design.model import scale_of, shifted
from bayeside.design.operating import Characteristics
from bayeside.design.rules import Rule, one
from bayeside.design.specification import MAX_PATIENTS
from bayeside.display import Displayable
from bayeside.distributions import Distribution
from bayeside.distributions.contrast import contrast
from bayeside.errors import InputError
from bayeside.evidence import MEASURES
from bayeside.numerics.arrays import quiet

if TYPE_CHECKING:
    from bayeside.design.trial import Trial


@dataclass(frozen=True, eq=False)
class SampleSize(Displayable):
    """Sizes are of the first arm at the last look.

    With counts, power saw-tooths as the size grows. `first` is the smallest size that reaches the target, and
    `n` the smallest from which it stays reached, among the `sizes` that were tried.
    """

    n: int
    first: int
    target: float
    characteristics: Characteristics
    """Of the trial at size `n`."""
    sizes: tuple[int, ...]
    powers: tuple[float, ...]
    checked: tuple[int, int]
    """Every size in this range was tried."""

    @property
    def trial(self) -> "Trial":
        return self.characteristics.trial

    @property
    def power(self) -> float:
        return float(np.min(self.characteristics.success))


def _least(trial: "Trial") -> int:
    """The smallest size at which the looks stay apart."""
    gains = np.diff(trial.looks, axis=0)
    gains = gains.min(axis=1) if trial.outcome == "normal" and gains.all() else gains.max(axis=1)
    return 1 if trial.outcome == "count" or not len(gains) else math.ceil(trial.looks[-1][0] / gains.min())


@dataclass(frozen=True, eq=False)
class Search:
    """The least power over some checked truths, as a function of size."""

    trial: "Trial"
    treated: Any
    control: Any
    tried: dict[int, float] = field(default_factory=dict)

    def design(self, n: int) -> "Trial":
        return self.trial.resized(n)

    def characteristics(self, n: int) -> Characteristics:
        return self.design(n).characteristics(self.treated, self.control)

    def power(self, n: int) -> float:
        if n not in self.tried:
            self.tried[n] = float(np.min(self.characteristics(n).success))
        return self.tried[n]

    def crossing(self, target: float, slack: float = 0.0) -> int:
        """The size at which power crosses the target; it is interpolated, if within `slack` of a size tried."""
        self._need_true_claims(target)
        last, least = self.trial.looks[-1], _least(self.trial)
        largest = 10**12 if self.trial.outcome == "count" else int(MAX_PATIENTS * last[0] / max(last))
        n, low, high = max(math.ceil(last[0]), least), least - 1, largest + 1
        for turn in count(1):
            low, high = (low, n) if self.power(n) >= target else (n, high)
            short = (
                f"no computable size reaches {target:g}: {low:,} in the first arm gives {self.tried.get(low, 0):.3g}"
            )
            if low >= largest:
                raise InputError(f"{short}, and is the limit")
            if high - low == 1:
                break
            guess = self._guess(target, low, high)
            if abs(guess - n) < slack * n and low <= guess <= high:
                return math.ceil(guess)
            if not low <= guess <= high or (turn > 4 and turn % 2):  # flat or saw-toothed power misleads a guess
                guess = 2 * n if high > largest else n / 2 if low < least else (low + high) / 2
            n = int(np.clip(math.ceil(np.clip(guess, n / 3, 3 * n)), low + 1, high - 1))
            try:
                self.power(n)
            except CannotHold:
                raise
            except InputError as error:
                raise InputError(f"{short}; beyond that, {error}") from None
        return high

    @quiet
    def _guess(self, target: float, low: int, high: int) -> float:
        """Power, as a normal deviate, is nearly straight in the root of the size; at no size it is about the error."""
        level = self.trial.rules_at(len(self.trial.looks) - 1)[0][0][1]
        ends = [(n, self.tried[n]) for n in (low, high) if n in self.tried]
        sizes, powers = np.transpose(ends if len(ends) == 2 else [(0, 1 - level), *ends])
        (a, b), (z_a, z_b) = np.sqrt(sizes).tolist(), np.ravel(special.ndtri(powers))
        root = a + (b - a) * (special.ndtri(target) - z_a) / (z_b - z_a)
        return float(root**2) if root > 0 and np.isfinite(z_a + z_b) else math.nan

    def _need_true_claims(self, target: float) -> None:
        """Against a false claim, more patients only lower the power."""
        for rule, level in self.trial.rules_at(len(self.trial.looks) - 1)[0]:
            refusal = f"no size reaches {target:g}: success needs {rule.claim}"
            if isinstance(self.treated, Distribution) or isinstance(self.control, Distribution):
                above = self._believed_above(rule)
                chance = above if rule.side == "above" else 1 - above
                checks.require(
                    chance > target, f"{refusal}, to which the design priors give only {{}}", np.round(chance, 4)
                )
                continue
            effect = effect_of(MEASURES[str(rule.measure)], self.treated, self.control)
            on_it = np.isclose(effect, rule.value, rtol=1e-12, atol=0)
            true = np.where(on_it, target < 1 - level, (effect > rule.value) == (rule.side == "above"))
            checks.require(true, f"{refusal}, and the truth is {{}}", effect)

    def _believed_above(self, rule: Rule) -> Any:
        """The design priors' probability of an effect above the rule's value."""
        treated, control, measure = self.treated, self.control, MEASURES[str(rule.measure)]
        if not isinstance(control, Distribution):
            return treated.prob_above(rule.value if control is None else shifted(control, measure.name, rule.value))
        if not isinstance(treated, Distribution):
            return control.prob_below(
                shifted(treated, measure.name, 1 / rule.value if measure.is_ratio else -rule.value)
            )
        return contrast(treated, control, scale_of(measure.name)).prob_above(rule.value)


def sample_size(trial: "Trial", treated: Any, control: Any, target: float) -> SampleSize:
    target, given = checks.probability("power", one("power", target)), trial.supposing(treated, control)[:2]
    return smallest_size(Search(trial, *given), target)


def smallest_size(search: Search, target: float) -> SampleSize:
    trial, given = search.trial, (search.treated, search.control)
    power, tried, least = search.power, search.tried, _least(trial)
    first = steady = low = high = search.crossing(target)
    patience = _patience(trial, given, first)
    least = max(least, first // 2)  # in a tiny trial the prior alone may declare success, which is no design
    while low > max(first - patience, least):
        low -= 1
        first = low if power(low) >= target else first
    while high < steady + patience:
        high += 1
        steady = steady if power(high) >= target else high + 1
    sizes = sorted(tried)
    found = search.characteristics(steady)
    return SampleSize(steady, first, target, found, tuple(sizes), tuple(tried[n] for n in sizes), (low, high))


def _patience(trial: "Trial", truths: tuple[Any, Any], n: int) -> int:
    """How many sizes in a row must agree before the teeth count as passed. A tooth lasts about one rare event."""
    if not trial.model.sampling.discrete:
        return 0
    values = [t.median() if isinstance(t, Distribution) else t for t in truths if t is not None]
    values += [] if trial.two_arms else [trial.success[0].value]
    rates = np.concatenate([np.ravel(value) for value in values])
    rarest = np.minimum(rates, 1 - rates) if trial.outcome == "binary" else rates
    tooth = 1 / np.min(rarest, where=rarest > 0, initial=1.0)
    return int(np.clip(max(2.5 * tooth, math.sqrt(n)), 10, 60 if trial.two_arms else 2500))
