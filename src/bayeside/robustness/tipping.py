"""The prior at which a conclusion changes."""

import math
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from scipy import special

from bayeside.display import Displayable
from bayeside.distributions import Distribution, Normal
from bayeside.distributions.base import need_distribution
from bayeside.distributions.contrast import contrast
from bayeside.errors import InputError
from bayeside.evidence import Comparison, Evidence
from bayeside.inference import posterior
from bayeside.inference.updating import log_marginal, usable
from bayeside.numerics.arrays import Array, quiet
from bayeside.numerics.roots import solve
from bayeside.priors import discount
from bayeside.priors.earlier import vague_part
from bayeside.priors.standard import effect_measure
from bayeside.robustness.claims import Claim, for_many_priors, typical
from bayeside.terms import Better

_POWER_WEIGHTS = np.concatenate([[0], np.geomspace(1e-3, 0.05, 4), np.linspace(0.1, 1, 10)])
"""Each costs a posterior. They crowd near 0, where a little of a large study already counts for much."""
_MIXTURE_WEIGHTS = np.linspace(0, 1, 201)
_SD_MARGIN = 30
"""The fine grid of a sceptic's SDs goes this factor past those at which the conclusion is likely to change."""
_FINE_SDS = 49
_FURTHER_LOG_SDS = np.array([2.0, 6.0])
"""Past each end of the fine grid, to show the limits of a certain sceptic and of none."""


@dataclass(frozen=True)
class Tipping(Displayable):
    """Where a conclusion changes as its prior is varied, from `tipping_sd` or `tipping_weight`.

    Attributes:
        evidence: The study's result.
        claim: The conclusion in question: its `threshold`, its `side` and the `probability` needed.
        varied: "sd" for a sceptic's SD, "mixture" for the weight on an informative prior, or "power" for the weight on
            an earlier study.
        values: The SDs or weights that were tried, in rising order.
        probabilities: The conclusion's posterior probability at each.
        points: The values at which it crosses the probability needed.
        earlier: The prior or the study that was borrowed from, if any.
        vague: The prior with nothing borrowed, if there is one.
        arm: "treated" or "control", if the borrowing was for one arm.

    >>> found = tipping_sd(Estimate(6, "MD", se=2))
    >>> found.holds_alone, round(found.point, 2)
    (True, 1.73)
    """

    evidence: Evidence
    claim: Claim
    varied: str
    values: tuple[float, ...]
    probabilities: tuple[float, ...]
    points: tuple[float, ...]
    earlier: Distribution | Evidence | None = None
    vague: Distribution | None = None
    arm: str | None = None

    @property
    def point(self) -> float | None:
        """The tipping point nearest to the analysis without the prior; None if the conclusion never changes."""
        return None if not self.points else self.points[-1 if self.varied == "sd" else 0]

    @property
    def holds_alone(self) -> bool:
        """Whether the conclusion holds with no scepticism, or no borrowing."""
        return self.probabilities[-1 if self.varied == "sd" else 0] >= self.claim.probability


def tipping_sd(
    evidence: Evidence,
    threshold: float | None = None,
    *,
    better: Better | None = None,
    probability: float = 0.975,
    noninferiority: float | None = None,
) -> Tipping:
    """How firm must a sceptic be to stay unconvinced? The prior SD at which the conclusion changes.

    The sceptic's prior is normal on the analysis scale, and centred on no effect or on the non-inferiority margin.

    Args:
        evidence: An estimate of an effect, or a comparison of two arms.
        threshold: The value that the conclusion is about, in clinical units. By default, no effect.
        better: "lower" or "higher", the side of the threshold that is claimed. By default, the side of the estimate.
        probability: The posterior probability that is needed to draw the conclusion.
        noninferiority: A non-inferiority margin, in place of `threshold`.

    >>> round(tipping_sd(Estimate(6, "MD", se=2)).point, 2)
    1.73
    """
    claim = Claim.about(evidence, threshold, better, probability, noninferiority)
    axis = effect_measure(claim.measure).axis
    grid = _sceptics_log_sds(evidence, claim)
    evidence = for_many_priors(evidence)

    def chance(log_sd: Array) -> Array:
        sceptics = Normal(np.full_like(log_sd, claim.sceptics_centre), np.exp(log_sd)).transform(axis)
        return np.asarray(claim.under(posterior(evidence, sceptics)))

    found = chance(grid)
    points = np.exp(_crossings(chance, grid, found, claim.probability))
    return Tipping(evidence, claim, "sd", *_curve(np.exp(grid), found, points))


def _sceptics_log_sds(evidence: Evidence, claim: Claim) -> Array:
    """With an estimate d from the sceptic's centre, conclusions change at SDs from about se² / d up to d."""
    centre, se = typical(evidence)
    distance = max(abs(centre - claim.sceptics_centre), se)
    fine = np.linspace(math.log(se**2 / distance / _SD_MARGIN), math.log(_SD_MARGIN * distance), _FINE_SDS)
    return np.concatenate([fine[0] - _FURTHER_LOG_SDS[::-1], fine, fine[-1] + _FURTHER_LOG_SDS])


def tipping_weight(
    evidence: Evidence,
    earlier: Distribution | Evidence,
    threshold: float | None = None,
    *,
    better: Better | None = None,
    probability: float = 0.975,
    vague: Distribution | None = None,
    sd: float | None = None,
    arm: str | None = None,
    noninferiority: float | None = None,
) -> Tipping:
    """How much must be borrowed for the conclusion to change? The weight runs from 0 (nothing) to 1 (all).

    Args:
        evidence: The new study's result.
        earlier: A prior, whose weight in a robust mixture is varied; or an earlier study's result, whose weight in a
            power prior is varied.
        threshold: The value that the conclusion is about, in clinical units. By default, no effect.
        better: "lower" or "higher", the side of the threshold that is claimed. By default, the side of the estimate.
        probability: The posterior probability that is needed to draw the conclusion.
        vague: The prior with nothing borrowed. By default it is that of `priors.robust` for a mixture, and the
            reference prior for a power prior.
        sd: The SD of one observation, which the default vague component for a mean or a difference needs.
        arm: "treated" or "control", if `earlier` describes that arm and not the effect. The other arm then has the
            reference prior.
        noninferiority: A non-inferiority margin, in place of `threshold`.

    >>> round(tipping_weight(Proportion(12, 30), Beta(30, 30), 0.25, probability=0.99).point, 2)
    0.43
    """
    claim = Claim.about(evidence, threshold, better, probability, noninferiority)
    if arm is not None and (arm not in ("treated", "control") or not isinstance(evidence, Comparison)):
        raise InputError(f"arm ({arm!r:.60}) must be 'treated' or 'control', and needs a comparison of two arms")
    if arm is not None and claim.measure == "SMD":
        raise InputError("a prior on one arm's mean does not give an SMD; use MD")
    informed = for_many_priors(evidence if arm is None else getattr(evidence, arm))

    def under(belief: Distribution) -> float:
        return float(claim.under(_effect(evidence, arm, belief) if isinstance(evidence, Comparison) else belief))

    if isinstance(earlier, Evidence):
        if earlier.measure != informed.measure:
            raise InputError(f"the earlier study measures {earlier.measure}, and this one {informed.measure}")
        # The earlier study comes second: at a small weight it could not make a flat prior proper.
        study, alone = for_many_priors(earlier), posterior(informed, vague)

        def chance(weights: Array) -> Array:
            return np.array([under(discount(study, w, alone)) for w in weights.tolist()])

        varied, grid = "power", _POWER_WEIGHTS
        found = chance(grid)
        points = _crossings(chance, grid, found, claim.probability)
    else:
        earlier = usable(need_distribution("earlier", earlier), informed)
        vague = vague_part(earlier, sd) if vague is None else usable(vague, informed, "vague prior")
        if not (earlier.proper and vague.proper):
            raise InputError("both parts of a robust mixture must be proper; use a wide prior in place of a flat one")
        log_bayes_factor = float(log_marginal(earlier, informed) - log_marginal(vague, informed))
        varied, grid = "mixture", _MIXTURE_WEIGHTS
        none, full = (under(posterior(informed, prior)) for prior in (vague, earlier))
        found, points = _mixed(grid, none, full, log_bayes_factor, claim.probability)
    return Tipping(evidence, claim, varied, *_curve(grid, found, points), earlier, vague, arm)


def _curve(
    values: Array, found: Array, points: Array
) -> tuple[tuple[float, ...], tuple[float, ...], tuple[float, ...]]:
    return tuple(values.tolist()), tuple(found.tolist()), tuple(points.tolist())


def _effect(evidence: Comparison, arm: str | None, belief: Distribution) -> Distribution:
    """The effect, if the belief is about one arm and the other has the reference prior."""
    if arm == "treated":
        return contrast(belief, posterior(evidence.control), evidence.scale)
    return belief if arm is None else contrast(posterior(evidence.treated), belief, evidence.scale)


@quiet
def _mixed(weights: Array, none: float, full: float, log_bayes_factor: float, required: float) -> tuple[Array, Array]:
    """The claim's probability is a straight line in the posterior weight, so the point has a closed form.

    `none` and `full` are the probabilities at weights of 0 and 1. It returns those at `weights`, and the point if any.
    """
    found = none + (full - none) * special.expit(special.logit(weights) + log_bayes_factor)
    if (none >= required) == (full >= required):
        return found, np.empty(0)
    return found, special.expit(special.logit([(required - none) / (full - none)]) - log_bayes_factor)


def _crossings(chance: Callable[[Array], Array], grid: Array, found: Array, required: float) -> Array:
    """Every point between two of the grid at which the chance passes the one required."""
    holds = found >= required
    left = np.flatnonzero(holds[1:] != holds[:-1])
    low, high, rise = grid[left], grid[left + 1], found[left + 1] - found[left]
    return solve(lambda x, i: (chance(x) - required) / rise[i], (low + high) / 2, high - low, low, high, 1e-6)
