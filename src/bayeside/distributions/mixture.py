"""A weighted mixture of any distributions."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from functools import cached_property

import numpy as np

from bayeside import checks
from bayeside.distributions.base import Distribution, need_distribution, spell
from bayeside.distributions.ends import Ends
from bayeside.errors import InputError
from bayeside.numerics.arrays import EPSILON, Array, Flags, Index, Values, log_sum, plain, quiet
from bayeside.numerics.maps import IDENTITY, Map, axis_for
from bayeside.numerics.quadrature import Landmarks
from bayeside.numerics.roots import solve


@dataclass(frozen=True, repr=False, init=False)
class Mixture(Distribution):
    """Belief shared between several accounts of one quantity. It assumes that one of them is right.

    Data move the weight toward the components that predicted them.

    Args:
        parts: Pairs of a weight and a proper distribution. The weights must add up to 1; a total within 0.02 of that,
            as from rounding, is rescaled.

    >>> Mixture([(0.8, Beta(20, 80)), (0.2, Beta(1, 1))]).weights
    (0.8, 0.2)
    """

    weights: tuple[float, ...]
    components: tuple[Distribution, ...]
    log_weights: tuple[Values, ...] = field(compare=False)
    """Kept apart, because later data can revive a weight that has underflowed."""

    _internal = frozenset({"from_logs", "log_weights"})

    @quiet
    def __init__(self, parts: Iterable[tuple[float, Distribution]]) -> None:
        try:
            given, components = zip(*parts, strict=True)
        except (TypeError, ValueError):
            raise InputError("a mixture needs a list of (weight, distribution) pairs") from None
        weights = checks.probability("a mixture's weight", given, closed=True)
        total = float(weights.sum())
        checks.require(abs(total - 1) < 0.021, "a mixture's weights add up to {}; they must add up to 1", total)
        for component in components:
            if not need_distribution("a mixture's component", component).proper:
                raise InputError(f"{component!r} is improper and cannot have a weight; use a wide proper prior")
        weights = weights if abs(total - 1) < 1e-12 else weights / total
        logs = tuple(np.log(weights).tolist())
        checks.store(self, weights=tuple(weights.tolist()), components=components, log_weights=logs)

    @classmethod
    def from_logs(cls, log_weights: Sequence[Values], components: Sequence[Distribution]) -> "Mixture":
        """A mixture from the logs of weights that need not add up to 1."""
        logs = np.array(np.broadcast_arrays(*log_weights))
        logs = logs - log_sum(logs)
        mixture = object.__new__(cls)
        weights = tuple(map(plain, np.exp(logs)))
        checks.store(mixture, weights=weights, components=tuple(components), log_weights=tuple(map(plain, logs)))
        return mixture

    @property
    def _live(self) -> list[tuple[Values, Distribution]]:
        """The log weights and components that count, the heaviest first."""
        pairs = [(w, c) for w, c in zip(self.log_weights, self.components, strict=True) if np.any(w > -np.inf)]
        return sorted(pairs, key=lambda pair: -float(np.max(pair[0])))

    @cached_property
    def _parts(self) -> tuple[tuple[Values, Distribution], ...]:
        return tuple((log_weight, component.on(self.axis)) for log_weight, component in self._live)

    @cached_property
    def axis(self) -> Map:
        axes = {component.axis for _, component in self._live}
        return axes.pop() if len(axes) == 1 else axis_for(*self.support)

    @cached_property
    def ends(self) -> Ends:
        lows, highs = zip(*(component.ends for _, component in self._live), strict=True)
        return (
            min(lows, key=lambda end: (end.at, () if self.rows else end.order)),
            min(highs, key=lambda end: (-end.at, () if self.rows else end.order)),
        )

    @property
    def axis_landmarks(self) -> Landmarks:
        return Landmarks.join(*(part.axis_landmarks for _, part in self._parts))

    def axis_log(self, u: Values) -> Values:
        return log_sum(np.broadcast_arrays(*(w + part.axis_log(u) for w, part in self._parts)))

    def axis_log_tail(self, u: Values, upper: Flags) -> Values:
        return log_sum(np.broadcast_arrays(*(w + part.axis_log_tail(u, upper) for w, part in self._parts)))

    @quiet
    def axis_quantile(self, p: Values, upper: Flags) -> Values:
        """In a gap between components the cumulative probability is flat to rounding: balance their tails instead."""
        shape, each, (p, upper, root) = self.flatten(p, upper, super().axis_quantile(p, upper))
        passed = np.array([part.axis_log_tail(root, upper) > -np.log(2) for _, part in each._parts])
        owed = p - sum(np.exp(w) * done for (w, _), done in zip(each._parts, passed, strict=True))
        owed = np.where(np.abs(owed) < 4 * EPSILON * p, 0.0, owed)
        gaps, root = np.flatnonzero(np.abs(owed) < 1e-3 * p), root.copy()

        def surplus(u: Array, which: Index) -> Array:
            i, tails = gaps[which], []
            for (w, part), done in zip(each.take(i)._parts, passed[:, i], strict=True):
                tails.append(w + part.axis_log_tail(u, upper[i] != done))
            logs = np.array(tails)
            gained = log_sum([*np.where(passed[:, i], -np.inf, logs), np.log(np.maximum(-owed[i], 0.0))])
            wanting = log_sum([*np.where(passed[:, i], logs, -np.inf), np.log(np.maximum(owed[i], 0.0))])
            return np.asarray(np.nan_to_num(np.where(upper[i], wanting - gained, gained - wanting), nan=0.0))

        if len(gaps):
            root[gaps] = solve(surplus, root[gaps], each.take(gaps).axis_landmarks.widths[0], *self.axis_bounds)
        return root.reshape(shape)

    def axis_sample(self, n: int, rng: np.random.Generator) -> Array:
        counts = rng.multinomial(n, np.exp(np.array([w for w, _ in self._parts])))
        draws = [part.axis_sample(count, rng) for count, (_, part) in zip(counts, self._parts, strict=True)]
        return rng.permutation(np.concatenate(draws))

    def transform(self, by: Map) -> Distribution:
        if by == IDENTITY:
            return self
        return Mixture.from_logs(self.log_weights, [component.transform(by) for component in self.components])

    def _mean(self) -> Values:
        return sum(np.exp(w) * component.mean() for w, component in self._live)

    @quiet
    def _sd(self) -> Values:
        mean = self._mean()
        sd: Values = np.sqrt(sum(np.exp(w) * np.hypot(c.sd(), c.mean() - mean) ** 2 for w, c in self._live))
        return sd

    def __repr__(self) -> str:
        pairs = zip(self.weights, self.components, strict=True)
        return f"Mixture([{', '.join(f'({spell(weight)}, {component!r})' for weight, component in pairs)}])"
