"""What is supposed true: values, arrays of them, or design priors."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import ArrayLike

from bayeside import checks
from bayeside.design.beliefs import exp
from bayeside.design.model import Model
from bayeside.design.recursion import Look
from bayeside.design.sampling import Sampling
from bayeside.distributions import Distribution, Draws
from bayeside.errors import InputError
from bayeside.evidence import Measure
from bayeside.numerics.arrays import Array, Values
from bayeside.numerics.maps import IDENTITY

Truth: TypeAlias = float | Sequence[float] | Array | Distribution
"""An arm's true value, one for each scenario, or a design prior."""

MAX_TRUTHS = 20_000
_LEFT_OUT = 1e-9


def checked(name: str, truth: Any, measure: Measure) -> Any:
    """A possible value, an array of them, or a proper design prior."""
    if isinstance(truth, Distribution):
        if isinstance(truth, Draws) or not truth.proper or truth.rows:
            raise InputError(
                f"{name}: a design prior must be one proper distribution with a density, not {truth!r:.60}"
            )
        return truth.transform(IDENTITY).within(f"a design prior for the {measure.label}", measure.low, measure.high)
    if measure.name == "proportion":
        return checks.probability(name, truth, closed=True)
    value = checks.positive(name, truth) if measure.is_ratio else checks.finite(name, truth)
    checks.require(value >= measure.low, f"{name} ({{}}) cannot be negative", value)
    return value


def values(name: str, given: ArrayLike, measure: Measure) -> Array:
    """One possible value or several, where a design prior will not do."""
    return np.ravel(checked(name, checks.finite(name, given), measure))


@dataclass(frozen=True, eq=False)
class Truths:
    """For each arm of a model, a design prior or a value for each scenario."""

    sampling: Sampling
    arms: tuple[Distribution | Array, ...]

    @property
    def count(self) -> int:
        return max(1 if isinstance(arm, Distribution) else len(arm) for arm in self.arms)

    @property
    def uncertain(self) -> bool:
        return any(isinstance(arm, Distribution) for arm in self.arms)

    def take(self, rows: Values) -> "Truths":
        return replace(self, arms=tuple(arm if isinstance(arm, Distribution) else arm[rows] for arm in self.arms))

    @cached_property
    def on_axis(self) -> list[Array]:
        """Each arm's values, or the two ends of its design prior."""
        back, far = self.sampling.axis.inverse(), 700.0 if self.sampling.discrete else np.inf
        ends = [arm.quantile([_LEFT_OUT, 1 - _LEFT_OUT]) if isinstance(arm, Distribution) else arm for arm in self.arms]
        return [np.clip(back(values), -far, far) for values in ends]

    @cached_property
    def model(self) -> Model:
        """What someone who knew the design priors would believe, in the first scenario."""
        return Model(self.sampling, tuple(arm if isinstance(arm, Distribution) else float(arm[0]) for arm in self.arms))

    def chances(self, look: Look) -> list[Array]:
        """For each arm, the probability of each result (in rows) in each scenario, were there no stopping."""
        found = []
        for i, (arm, n, y) in enumerate(zip(self.arms, look.sizes, look.results, strict=True)):
            if isinstance(arm, Distribution):
                logs = self.model.log_marginal(i, n, y)[:, None]
            else:
                logs = self.sampling.log_likelihood(y, n, self.on_axis[i])
            found.append(exp(logs) * look.steps[i])
        return found


def total(weights: Array, chances: list[Array]) -> Array:
    """For each scenario, the sum of the weights over all results, each by its probability."""
    return np.asarray((chances[0] * (weights @ chances[1] if chances[1:] else weights)).sum(axis=0))
