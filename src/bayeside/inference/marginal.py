"""What a model with many parameters says about one of them, as evidence that any prior can be set against."""

from dataclasses import dataclass
from functools import cached_property

from bayeside.distributions import Distribution, Draws, Flat
from bayeside.distributions.curve import Curve
from bayeside.distributions.ends import Ends
from bayeside.evidence import MEASURES, Estimate, Evidence
from bayeside.evidence.base import Shaped
from bayeside.evidence.measures import scale_name
from bayeside.numerics.arrays import Values
from bayeside.numerics.maps import IDENTITY, Map
from bayeside.numerics.quadrature import Landmarks
from bayeside.terms import MeasureName


@dataclass(frozen=True)
class _OverItsPrior(Curve):
    """A posterior divided by its proper prior, which is given on the analysis scale."""

    posterior: Shaped
    prior: Distribution

    @property
    def axis(self) -> Map:
        return self.posterior.axis

    @property
    def ends(self) -> Ends:
        """The quotient need not fall at either end, as with counts of zero."""
        return Shaped(Flat(), self.axis).ends

    @property
    def axis_landmarks(self) -> Landmarks:
        return self.posterior.axis_landmarks

    def axis_log(self, u: Values) -> Values:
        return self.posterior.axis_log(u) - self.prior.axis_log(u)


@dataclass(frozen=True)
class MarginalLikelihood(Evidence):
    """A parameter's posterior under a flat prior is its likelihood, with the other parameters integrated out."""

    posterior: Distribution
    measure: MeasureName
    scale: Map
    """From the scale on which that prior was flat to clinical units."""
    prior: Distribution | None = None
    """That prior, if it had to be proper. It is divided out, so that it is not counted beside another."""

    @cached_property
    def likelihood(self) -> Curve:
        shape = self.posterior.transform(self.scale.inverse()).on(IDENTITY)
        if self.prior is None:
            return Shaped(shape, self.scale)
        return _OverItsPrior(Shaped(shape, self.scale), self.prior.transform(self.scale.inverse()).on(IDENTITY))

    @cached_property
    def _summary(self) -> Estimate:
        return _through_quantiles(self.posterior, self.measure, self.scale)

    def estimate(self, scale: str | None = None) -> Estimate:
        return self._summary.estimate(scale)

    def test_statistic(self, null: Values) -> tuple[Values, Distribution, str]:
        return self._summary.test_statistic(null)


def as_evidence(posterior: Distribution, measure: str, scale: Map) -> Evidence:
    """A posterior under a default prior, as evidence. Draws have no density, and so give their median and interval."""
    name = MEASURES[measure].name
    if isinstance(posterior, Draws):
        return _through_quantiles(posterior, name, scale)
    return MarginalLikelihood(posterior, name, scale)


def _through_quantiles(posterior: Distribution, measure: MeasureName, scale: Map) -> Estimate:
    return Estimate(posterior.median(), measure, ci=posterior.interval(), scale=scale_name(scale))
