"""The probability of each result under what is supposed true: values, arrays of them, or design priors."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from bayeside.design.exact.model import Model
from bayeside.design.exact.recursion import Look
from bayeside.design.exact.sampling import Numbers, Sampling
from bayeside.distributions import Distribution
from bayeside.numerics.arrays import Array, Index, exp_in_place

MAX_TRUTHS = 20_000
_LEFT_OUT = 1e-9
"""Of a design prior, at each end."""
_END_OF_AXIS = 700.0
"""A risk of 0 or 1, or a rate of 0, is put this far out, where its exp is still a float."""


def to_axis(sampling: Sampling, values: Numbers) -> Array:
    end = _END_OF_AXIS if sampling.discrete else np.inf
    return np.asarray(np.clip(sampling.axis.inverse()(values), -end, end))


@dataclass(frozen=True, eq=False)
class Truths:
    """For each arm of a model, a design prior or a value for each scenario."""

    sampling: Sampling
    arms: tuple[Distribution | Array, ...]

    @property
    def count(self) -> int:
        """The number of scenarios."""
        return max(1 if isinstance(arm, Distribution) else len(arm) for arm in self.arms)

    @property
    def uncertain(self) -> bool:
        """Whether any arm has a design prior."""
        return any(isinstance(arm, Distribution) for arm in self.arms)

    def take(self, scenarios: Index | slice) -> "Truths":
        return replace(self, arms=tuple(arm if isinstance(arm, Distribution) else arm[scenarios] for arm in self.arms))

    @cached_property
    def on_axis(self) -> list[Array]:
        """Each arm's values, or the two ends of its design prior."""
        ends = [arm.quantile([_LEFT_OUT, 1 - _LEFT_OUT]) if isinstance(arm, Distribution) else arm for arm in self.arms]
        return [to_axis(self.sampling, values) for values in ends]

    @cached_property
    def model(self) -> Model:
        """The analysis of someone who knew the design priors, in the first scenario."""
        return Model(self.sampling, tuple(arm if isinstance(arm, Distribution) else float(arm[0]) for arm in self.arms))

    def chances(self, look: Look) -> list[Array]:
        """For each arm, the probability of each result (in rows) in each scenario, were there no stopping."""
        found = []
        for i, (arm, n, y) in enumerate(zip(self.arms, look.sizes, look.results, strict=True)):
            if isinstance(arm, Distribution):
                logs = self.model.log_marginal(i, n, y)[:, None]
            else:
                logs = self.sampling.log_likelihood(y, n, self.on_axis[i])
            found.append(exp_in_place(logs) * look.steps[i])
        return found


def expectation(weights: Array, chances: list[Array]) -> Array:
    """For each scenario, the sum of the weights over all results, each by its probability."""
    over_control = weights @ chances[1] if len(chances) == 2 else weights
    return np.asarray((chances[0] * over_control).sum(axis=0))
