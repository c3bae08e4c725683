"""What a prior implies: the data that it expects, and the effect that two arms' priors make."""

from dataclasses import dataclass

from bayeside.display import Displayable
from bayeside.distributions import Distribution, difference
from bayeside.distributions.base import need_distribution
from bayeside.distributions.contrast import contrast
from bayeside.errors import InputError
from bayeside.evidence import Comparison, Evidence, Proportion, Rate
from bayeside.evidence.base import Shaped, need_evidence
from bayeside.inference import Counts, Posterior, posterior
from bayeside.inference.conflict import in_conflict, on_analysis_scale
from bayeside.inference.prediction import predict
from bayeside.numerics.maps import EXPIT, IDENTITY
from bayeside.priors.standard import effect_measure
from bayeside.terms import MeasureName


@dataclass(frozen=True)
class PriorCheck(Displayable):
    """Did the prior expect the result? The answer from `prior_check`.

    Attributes:
        posterior: The posterior under the prior that was checked.
        predictive: The prior predictive distribution of the result, for a study of this size.
        observed: The result that was seen: a count of events, or an estimate.
        at_most: The prior predictive probability of a result at or below that.
        at_least: The prior predictive probability of a result at or above it.
        approximate: Whether two arms' exact likelihood was replaced by its normal approximation.

    >>> check = prior_check(Proportion(2, 9), Beta(1, 1))
    >>> round(check.at_most, 2), round(check.probability, 2)
    (0.3, 0.6)
    """

    posterior: Posterior
    predictive: Distribution | Counts
    observed: float
    at_most: float
    at_least: float
    approximate: bool

    @property
    def probability(self) -> float:
        """The conflict probability: twice that of a result at least this far out, on the side where it fell."""
        return min(2 * self.at_most, 2 * self.at_least, 1.0)

    @property
    def conflict(self) -> bool:
        """Whether that probability is under 5%. A uniform or Jeffreys beta is too weak to conflict with anything."""
        return bool(in_conflict(self.posterior.prior, self.posterior.evidence))


def prior_check(evidence: Evidence, prior: Distribution) -> PriorCheck:
    """Would this prior have expected these data? Box's (1980) check, by the tails of the prior predictive.

    The study's size, and an estimate's standard error, are taken as fixed.

    Args:
        evidence: The result of one study.
        prior: A proper prior for the same measure, in clinical units.

    >>> prior_check(Proportion(8, 40), Beta(60, 15)).conflict
    True
    """
    post = posterior(need_evidence("evidence", evidence), need_distribution("prior", prior))
    if not post.prior.proper:
        raise InputError(f"{prior!r} is improper, so it predicts nothing and cannot conflict with the data")
    if post.rows is not None:
        raise InputError("a prior is checked against one result at a time")
    if isinstance(evidence, Proportion | Rate):
        size, seen = evidence.n if isinstance(evidence, Proportion) else evidence.exposure, evidence.events
        counts = predict(post.prior, evidence, size, flat=False)
        assert isinstance(counts, Counts)
        return PriorCheck(post, counts, seen, counts.at_most(seen), counts.at_least(seen), False)
    if isinstance(evidence, Comparison) and evidence.silent:
        raise InputError("these counts say nothing about the ratio, so they cannot conflict with its prior")
    approximate = not isinstance(evidence.likelihood, Shaped)
    (truth, shape, axis), observed = on_analysis_scale(post.prior, evidence), float(evidence.estimate().value)
    # The likelihood's shape, about the estimate, is that of the truth less the estimate.
    expected = difference(truth.on(IDENTITY), shape - float(axis.inverse()(observed))).transform(axis)
    return PriorCheck(
        post, expected, observed, expected.prob_below(observed), expected.prob_above(observed), approximate
    )


def induced(treated: Distribution, control: Distribution, measure: MeasureName) -> Distribution:
    """What do independent priors on two arms say about the effect? Often more than was meant.

    Args:
        treated: The prior for the treated arm's risk, rate or mean.
        control: The prior for the control arm's.
        measure: The measure of effect: "RR", "OR", "RD", "IRR", "IRD", "VE" or "MD".

    >>> [round(x, 2) for x in induced(Beta(1, 1), Beta(1, 1), "RR").interval()]
    [0.05, 20.0]
    """
    if (kind := effect_measure(measure)).name == "SMD":
        raise InputError("priors on the arms' means do not give an SMD; use MD")
    if kind.name in ("RR", "RD"):
        for arm in (treated, control):
            need_distribution("an arm's prior", arm).within(f"a {kind.label}", 0, 1)
    if kind.name == "VE":
        return 1 - induced(treated, control, "IRR")
    return contrast(treated, control, EXPIT if kind.name == "OR" else kind.axis)
