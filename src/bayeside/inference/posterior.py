"""The posterior: a distribution that remembers its prior and its evidence."""

import math
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from bayeside.distributions import Beta, Distribution, Flat, Gamma, Mixture
from bayeside.distributions.contrast import Contrast, contrast
from bayeside.distributions.ends import Ends
from bayeside.distributions.transformed import Transformed
from bayeside.errors import InputError
from bayeside.evidence import MEASURES, Comparison, Evidence, Proportion, Rate
from bayeside.evidence.base import need_evidence
from bayeside.evidence.pooled import compares_counts
from bayeside.inference.cautions import cautions_for
from bayeside.inference.chain import Chain
from bayeside.inference.prediction import predict
from bayeside.inference.product import Product
from bayeside.inference.updating import update, usable
from bayeside.numerics.arrays import Array, Values
from bayeside.numerics.maps import Map
from bayeside.numerics.quadrature import Landmarks

_LEANS_ON_THE_PRIOR = (
    "The smaller arm had no events, or only events, and is too small to have expected otherwise. The prior's half "
    "event, not the data, then sets the direction of the effect; use a prior on the effect."
)


@dataclass(frozen=True, repr=False)
class Posterior(Distribution):
    """What to believe after the evidence. `distribution` is the Beta, Gamma, Normal or Mixture itself, if it is one."""

    distribution: Distribution
    evidence: Evidence
    prior: Distribution
    """Where the priors are on the `arms`, the treated arm's."""
    reference: bool = False
    """Whether the prior is the default."""
    arms: tuple["Posterior", ...] = ()
    """The treated and the control arm, if the effect was derived from them."""
    chain: Chain | None = None
    """The updates that led here, if there was more than one."""

    @property
    def measure(self) -> str:
        return self.evidence.measure

    @property
    def method(self) -> str:
        return "quadrature" if _by_quadrature(self.distribution) else "closed form"

    @cached_property
    def cautions(self) -> tuple[str, ...]:
        """What a reader should know before relying on this."""
        if self.arms:
            named = zip(("Treated", "Control"), self.arms, strict=True)
            own = tuple(f"{name} arm: {caution}" for name, arm in named for caution in arm.cautions)
            return own + (_LEANS_ON_THE_PRIOR,) * (self.reference and not self.rows and _lopsided(self.arms))
        return self.evidence.cautions + (
            () if self.rows else cautions_for(self.distribution, self.prior, self.evidence)
        )

    def update(self, evidence: Evidence) -> "Posterior":
        """This posterior used as the prior for more, independent evidence on the same quantity."""
        return posterior(evidence, self)

    def predict(self, n: float = 1) -> Any:
        """The events in n new patients or n person-time, as `Counts`; or the distribution of n new patients' mean."""
        return predict(self.distribution, self.evidence, n, flat=isinstance(self.prior, Flat))

    @property
    def axis(self) -> Map:
        return self.distribution.axis

    @property
    def ends(self) -> Ends:
        return self.distribution.ends

    @property
    def axis_landmarks(self) -> Landmarks:
        return self.distribution.axis_landmarks

    def axis_log(self, u: Values) -> Values:
        return self.distribution.axis_log(u)

    def axis_log_tail(self, u: Values, upper: Values) -> Values:
        return self.distribution.axis_log_tail(u, upper)

    def axis_quantile(self, p: Values, upper: Values) -> Values:
        return self.distribution.axis_quantile(p, upper)

    def axis_sample(self, n: int, rng: np.random.Generator) -> Array:
        return self.distribution.axis_sample(n, rng)

    def transform(self, by: Map) -> Distribution:
        return self.distribution.transform(by)

    def on(self, axis: Map) -> Distribution:
        return self.distribution.on(axis)

    def truncate(self, lower: float = -math.inf, upper: float = math.inf) -> Distribution:
        return self.distribution.truncate(lower, upper)

    def _mean(self) -> Values:
        return self.distribution.mean()

    def _sd(self) -> Values:
        return self.distribution.sd()

    def __repr__(self) -> str:
        return repr(self.distribution)


def posterior(evidence: Evidence, prior: Distribution | None = None) -> Posterior:
    """How probable is each value, given this evidence? The prior is in clinical units; for two arms, on the effect.

    Without one it is Jeffreys' for each arm, or flat on the analysis scale of an estimate.

    >>> posterior(Proportion(5, 420), Beta(1, 1)).distribution
    Beta(6, 416)
    """
    evidence = need_evidence("evidence", evidence)
    if prior is not None:
        if isinstance(prior, Posterior):
            _need_same_quantity(prior.measure, evidence.measure)
            return _next_in_chain(prior, evidence)
        prior = usable(prior, evidence)
        return Posterior(update(prior, evidence), evidence, prior)
    if not isinstance(evidence, Comparison) or evidence.measure == "SMD":
        prior = reference_prior(evidence)
        return Posterior(update(prior, evidence), evidence, prior, reference=True)
    return from_arms(evidence, posterior(evidence.treated), posterior(evidence.control))


def _next_in_chain(earlier: Posterior, evidence: Evidence) -> Posterior:
    if earlier.chain is not None:
        chain = earlier.chain
    elif earlier.reference and compares_counts(earlier.evidence):
        chain = Chain(None, (earlier.evidence,))
    elif earlier.arms:  # priors on the arms cannot be applied again to pooled studies
        chain = Chain(earlier.distribution, ())
    else:
        chain = Chain(earlier.prior, (earlier.evidence,))
    chain, prior = chain.then(evidence), usable(earlier, evidence)
    return Posterior(chain.posterior() if chain.is_pooled else update(prior, evidence), evidence, prior, chain=chain)


def from_arms(evidence: Comparison, treated: Posterior, control: Posterior) -> Posterior:
    """The effect that two arms imply when each has a prior of its own."""
    if np.any(evidence.silent):
        found = "no events" if np.any(evidence.treated.events + evidence.control.events == 0) else "only events"
        raise InputError(
            f"{found} in either arm say nothing about the {MEASURES[evidence.measure].label}; "
            "use the difference, or give a prior on the effect"
        )
    effect = contrast(treated.distribution, control.distribution, evidence.scale)
    return Posterior(effect, evidence, treated.prior, treated.reference and control.reference, (treated, control))


def reference_prior(evidence: Evidence) -> Distribution:
    """Jeffreys' prior for a count, and otherwise flat on the analysis scale."""
    if isinstance(evidence, Proportion | Rate):
        return Beta(0.5, 0.5) if isinstance(evidence, Proportion) else Gamma(0.5, 0)
    return usable(Flat(), evidence)


def _lopsided(arms: tuple[Posterior, ...]) -> bool:
    """Whether Jeffreys' half event in an empty arm outweighs all that the larger arm would predict for it."""
    cells = []
    for seen in (arm.evidence for arm in arms):
        if isinstance(seen, Proportion):
            cells.append((seen.n, seen.events, seen.n - seen.events))
        elif isinstance(seen, Rate):
            cells.append((seen.exposure, seen.events, 1))
        else:
            return False
    (small, *few), (large, *many) = sorted(cells)
    return any(x == 0 and (y + 0.5) * small / large < 0.33 for x, y in zip(few, many, strict=True))


def _need_same_quantity(before: str, now: str) -> None:
    if before != now:
        raise InputError(
            f"a posterior for the {MEASURES[before].label} cannot be the prior for the {MEASURES[now].label}; "
            "to treat them as one quantity, pass its .distribution"
        )


def _by_quadrature(d: Distribution) -> bool:
    if isinstance(d, Mixture):
        return any(map(_by_quadrature, d.components))
    return _by_quadrature(d.base) if isinstance(d, Transformed) else isinstance(d, Product | Contrast)
