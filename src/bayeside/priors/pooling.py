"""One prior from several experts'."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from bayeside import checks
from bayeside.distributions import Beta, Distribution, Gamma, Mixture, Normal
from bayeside.distributions.base import need_distribution
from bayeside.distributions.ends import End, Ends
from bayeside.distributions.numerical import Numerical
from bayeside.errors import InputError
from bayeside.numerics.arrays import Values
from bayeside.numerics.maps import IDENTITY, Map, axis_for
from bayeside.numerics.quadrature import Landmarks

MAX_EXPERTS = 100


def pool(
    priors: Sequence[Distribution], weights: Sequence[float] | None = None, method: str = "linear"
) -> Distribution:
    """What do these experts believe together?

    Either pool averages their opinions. It does not add them up as independent evidence.

    Args:
        priors: Each expert's prior for the same quantity.
        weights: Each expert's weight. They are equal by default, and need not add up to 1.
        method: "linear" averages the densities, and so keeps the experts' disagreement. "log" takes their geometric
            mean, which settles on a compromise and rules out whatever any expert does.

    >>> pool([Beta(2, 8), Beta(6, 4)], method="log")
    Beta(4, 6)
    """
    method = checks.choice("method", "log" if method == "logarithmic" else method, ("linear", "log"))
    if isinstance(priors, Distribution) or not 1 <= len(priors) <= MAX_EXPERTS:
        raise InputError(f"a pool needs a list of 1 to {MAX_EXPERTS} priors")
    experts = [need_distribution("an expert's prior", prior).transform(IDENTITY) for prior in priors]
    shares = np.ones(len(experts)) if weights is None else np.ravel(checks.finite("weights", weights))
    checks.require(len(shares) == len(experts), f"there are {len(shares)} weights for {len(experts)} priors")
    checks.require((shares >= 0) & (shares.sum() > 0), "a weight ({}) cannot be negative, nor can all be 0", shares)
    shares = shares if abs(shares.sum() - 1) < 1e-12 else shares / shares.sum()
    linear = Mixture([pair for pair in zip(shares.tolist(), experts, strict=True) if pair[0]])
    if len(linear.components) == 1:
        return linear.components[0]
    return linear if method == "linear" else _geometric(linear)


def _geometric(linear: Mixture) -> Distribution:
    weights, experts, axis = np.array(linear.weights), linear.components, linear.axis
    if len(betas := [(p.a, p.b) for p in experts if isinstance(p, Beta)]) == len(experts):
        return Beta(*weights @ betas)
    if len(gammas := [(p.shape, p.rate) for p in experts if isinstance(p, Gamma)]) == len(experts):
        return Gamma(*weights @ gammas)
    on_axis = [expert.transform(axis.inverse()) for expert in experts]
    if len(normals := [(p.location, p.spread) for p in on_axis if isinstance(p, Normal)]) == len(experts):
        centres, spreads = np.array(normals).T
        precisions = weights / spreads**2
        return Normal(precisions @ centres / precisions.sum(), precisions.sum() ** -0.5).transform(axis)
    pooled = _Geometric(linear.weights, experts)
    if pooled.support[0] >= pooled.support[1]:
        raise InputError("no value is allowed by every expert, so there is no logarithmic pool; use the linear one")
    return pooled


@dataclass(frozen=True, repr=False)
class _Geometric(Numerical):
    """As the weights add up to 1, it is the same distribution on whichever axis the mean is taken."""

    weights: tuple[float, ...]
    experts: tuple[Distribution, ...]

    @cached_property
    def ends(self) -> Ends:
        lows, highs = zip(*(expert.ends for expert in self.experts), strict=True)
        low, high = (
            End(
                at, *np.dot(self.weights, np.array([(end if end.at == at else End(at)).order for end in ends])).tolist()
            )
            for at, ends in ((max(end.at for end in lows), lows), (min(end.at for end in highs), highs))
        )
        return low, high

    @cached_property
    def axis(self) -> Map:
        return axis_for(*self.support)

    @cached_property
    def _parts(self) -> tuple[Distribution, ...]:
        return tuple(expert.on(self.axis) for expert in self.experts)

    @cached_property
    def kernel_landmarks(self) -> Landmarks:
        return Landmarks.join(*(part.axis_landmarks for part in self._parts))

    def axis_log_kernel(self, u: Values) -> Values:
        return sum(w * part.axis_log(u) for w, part in zip(self.weights, self._parts, strict=True))

    def __repr__(self) -> str:
        return f"pool({list(self.experts)}, {list(self.weights)}, 'log')"
