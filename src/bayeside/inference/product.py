"""Prior times likelihood, for any prior and any likelihood."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from bayeside.distributions import Distribution
from bayeside.distributions.curve import Curve, moved
from bayeside.distributions.ends import End, Ends
from bayeside.distributions.numerical import Numerical
from bayeside.errors import InputError
from bayeside.numerics.arrays import Values, quiet
from bayeside.numerics.maps import Map
from bayeside.numerics.quadrature import Landmarks, log_integral


@dataclass(frozen=True, repr=False)
class Product(Numerical):
    """A posterior that has no closed form."""

    prior: Distribution
    likelihoods: tuple[Curve, ...]

    _internal = frozenset({"likelihoods", "log_evidence", "of"})

    @classmethod
    def of(cls, prior: Distribution, likelihood: Curve) -> "Product":
        """A run of updates stays one flat product, so only its last is ever integrated."""
        if isinstance(prior, Product):
            return cls(prior.prior, (*prior.likelihoods, likelihood))
        return cls(prior, (likelihood,))

    @cached_property
    def axis(self) -> Map:
        """The axis with the tightest range, since a density may be infinite at the ends of its own."""
        best = self.likelihoods[0].axis
        for factor in (*self.likelihoods, self.prior):
            (low, high), (least, most) = factor.axis.range, best.range
            if least <= low and high <= most and (low, high) != (least, most):
                best = factor.axis
        return best

    @cached_property
    def ends(self) -> Ends:
        factors = [factor.ends for factor in (self.prior, *self.likelihoods)]
        low, high = max(ends[0].at for ends in factors), min(ends[1].at for ends in factors)
        if low >= high:
            raise InputError(f"the prior {self.prior!r} allows none of the values that the evidence can have")
        result = []
        for side, at in enumerate((low, high)):
            end = factors[0][side] if factors[0][side].at == at else End(at)
            for ends in factors[1:]:
                end = end.times(ends[side]) if ends[side].at == at else end
            result.append(end)
        return result[0], result[1]

    @cached_property
    def _prior_here(self) -> Distribution:
        return self.prior.on(self.axis)

    @cached_property
    def _links(self) -> tuple[Map, ...]:
        """From this axis to each likelihood's."""
        return tuple(self.axis.then(likelihood.axis.inverse()) for likelihood in self.likelihoods)

    @cached_property
    def kernel_landmarks(self) -> Landmarks:
        pairs = zip(self.likelihoods, self._links, strict=True)
        return Landmarks.join(
            *(moved(f.axis_landmarks, to.inverse()) for f, to in pairs), self._prior_here.axis_landmarks
        )

    @quiet
    def axis_log_kernel(self, u: Values) -> Values:
        total = self._prior_here.axis_log(u)
        for likelihood, link in zip(self.likelihoods, self._links, strict=True):
            total = total + likelihood.axis_log(np.clip(link(u), -1e150, 1e150) if link.steps else u)
        return total

    def log_evidence(self) -> Values:
        """`log_mass` alone, without the table that probabilities need."""
        total = log_integral(self.kernel_integrand, self.kernel_landmarks, self.rows or 1, *self.axis_bounds)
        return total[0] if self.rows is None else total

    def __repr__(self) -> str:
        return f"<{self.prior!r} updated by the data>"
