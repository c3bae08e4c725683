"""What a model with many parameters says about one of them, as evidence that any prior can be set against."""

from dataclasses import dataclass
from functools import cached_property

from bayeside.distributions import Distribution, Draws
from bayeside.evidence import MEASURES, Estimate, Evidence
from bayeside.evidence.base import Shaped
from bayeside.evidence.measures import scale_name
from bayeside.numerics.arrays import Values
from bayeside.numerics.maps import IDENTITY, Map
from bayeside.terms import MeasureName


@dataclass(frozen=True)
class MarginalLikelihood(Evidence):
    """A parameter's posterior under a flat prior is its likelihood, with the other parameters integrated out."""

    posterior: Distribution
    measure: MeasureName
    scale: Map
    """From the scale on which that prior was flat to clinical units."""

    @cached_property
    def likelihood(self) -> Shaped:
        return Shaped(self.posterior.transform(self.scale.inverse()).on(IDENTITY), self.scale)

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
