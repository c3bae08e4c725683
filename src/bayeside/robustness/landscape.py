"""A conclusion's probability under every normal prior on a grid of means and SDs."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np

from bayeside import checks
from bayeside.display import Displayable
from bayeside.distributions import Normal
from bayeside.distributions.curve import Curve
from bayeside.errors import AccuracyError
from bayeside.evidence import Evidence, Measure
from bayeside.numerics import panels
from bayeside.numerics.arrays import Array, quiet
from bayeside.priors.standard import analysed, effect_measure
from bayeside.robustness.claims import Claim, typical
from bayeside.terms import Better

MAX_SIDE = 1000
ACCURACY = 1e-6
_MAX_PANELS = 1000
_BLOCK = 15_000  # terms at once: they then stay in cache
_PANEL_WIDTH = 9
"""In SDs of the narrowest posterior. No posterior between the probes can then hide between a panel's nodes."""
_PROBES = np.linspace(0, 1, 7)
"""The quantiles of the means and of the SDs whose posteriors choose the panels."""
_WIDENING, _TAIL_SDS = 1.5, 12
"""Beyond the peaks each panel is so much wider than the last, out to so many of the widest SD."""
_CLOSING_IN = 0.2 ** np.arange(1, 4)
"""The edges on either side of a corner, in panels from it."""
_UNDERFLOW = -700.0  # exp is slow below this


@dataclass(frozen=True, eq=False)
class PriorMap(Displayable):
    """A conclusion's probability under each normal prior on a grid, from `prior_map`.

    Attributes:
        evidence: The study's result.
        claim: The conclusion in question: its `threshold`, its `side` and the `probability` needed.
        means: The priors' centres, in clinical units.
        sds: The priors' SDs, on the analysis scale.
        probabilities: The conclusion's posterior probability, with a row for each SD and a column for each centre.

    >>> prior_map(Estimate(6, "MD", se=2), means=[-2, 0, 2], sds=[1, 2]).probabilities.shape
    (2, 3)
    """

    evidence: Evidence
    claim: Claim
    means: Array
    sds: Array
    probabilities: Array


def prior_map(
    evidence: Evidence,
    threshold: float | None = None,
    *,
    better: Better | None = None,
    probability: float = 0.975,
    means: Sequence[float] | None = None,
    sds: Sequence[float] | None = None,
    size: int = 100,
    noninferiority: float | None = None,
) -> PriorMap:
    """Who would be convinced? The probability of the conclusion under a grid of priors.

    Every prior is normal on the analysis scale.

    Args:
        evidence: An estimate of an effect, or a comparison of two arms.
        threshold: The value that the conclusion is about, in clinical units. By default, no effect.
        better: "lower" or "higher", the side of the threshold that is claimed. By default, the side of the estimate.
        probability: The posterior probability that is needed to draw the conclusion.
        means: The priors' centres, in clinical units. By default they lie evenly about no effect.
        sds: The priors' SDs, on the analysis scale. By default they run from firm to vague.
        size: The number of centres, and of SDs, where they are not given.
        noninferiority: A non-inferiority margin, in place of `threshold`.

    >>> found = prior_map(Estimate(6, "MD", se=2), means=[-2, 0], sds=[2])
    >>> found.probabilities.round(3).tolist()
    [[0.921, 0.983]]
    """
    claim = Claim.about(evidence, threshold, better, probability, noninferiority)
    measure, (centre, width) = effect_measure(claim.measure), typical(evidence)
    cut, size = analysed("threshold", claim.threshold, measure), checks.count("size", size, least=2)
    counts = [size if given is None else np.size(given) for given in (means, sds)]
    checks.require(1 <= min(counts) <= max(counts) <= MAX_SIDE, f"a map has from 1 to {MAX_SIDE} means and SDs")
    # By default the centres go half as far again as the estimate and the threshold, and the SDs span the same scale.
    reach = 1.5 * max(abs(centre), abs(cut), 1.5 * width)
    if measure.name == "RD":
        reach = min(reach, 0.99)
    centres = np.linspace(-reach, reach, size) if means is None else _centres(means, measure)
    spreads = np.geomspace(reach / 15, 2 * reach, size) if sds is None else np.ravel(checks.positive("sds", sds))
    grid = Normal(np.tile(centres, len(spreads)), np.repeat(spreads, len(centres))).transform(measure.axis)
    closed = evidence.conjugate(grid)
    if closed is not None:
        found = np.reshape(claim.under(closed), (len(spreads), len(centres)))
    else:
        found = _on_shared_nodes(evidence.likelihood, centres, spreads, cut, claim.side == "below")
    return PriorMap(evidence, claim, measure.axis(centres), spreads, found)


def _centres(means: Sequence[float], measure: Measure) -> Array:
    return np.array([analysed("a prior's mean", x, measure) for x in np.ravel(checks.finite("means", means))])


@quiet
def _on_shared_nodes(likelihood: Curve, centres: Array, spreads: Array, cut: float, below: bool) -> Array:
    """The likelihood may itself be an integral, so all priors share one set of nodes, refined until it suffices."""
    some_centres, some_spreads = (np.quantile(values, _PROBES, method="nearest") for values in (centres, spreads))
    probe_centres, probe_spreads = (grid.reshape(-1, 1) for grid in np.meshgrid(some_centres, some_spreads))
    log_likelihood = _remembering(likelihood)

    def posteriors(u: Array, weights: Array) -> Array:
        logs = log_likelihood(u) - 0.5 * ((u - probe_centres) / probe_spreads) ** 2
        heights = np.exp(np.maximum(logs - logs.max(axis=1, keepdims=True), _UNDERFLOW))
        return np.asarray(heights / (heights @ weights)[:, None])

    found = panels.refine(posteriors, _edges(likelihood, centres, spreads, cut), ACCURACY / 100)
    u, weights = panels.nodes(found.occupied())
    counted = ((u < cut) == below).astype(float)
    return _shares(u, log_likelihood(u) + np.log(weights), counted, centres, spreads)


def _remembering(likelihood: Curve) -> Callable[[Array], Array]:
    """The log likelihood, computed only once at a node, since most panels outlive a round of refinement."""
    known: dict[float, float] = {}

    def log_likelihood(u: Array) -> Array:
        points = u.tolist()
        fresh = [point for point in points if point not in known]
        if fresh:
            known.update(zip(fresh, np.asarray(likelihood.axis_log(np.array(fresh))).tolist(), strict=True))
        return np.array([known[point] for point in points])

    return log_likelihood


def _edges(likelihood: Curve, centres: Array, spreads: Array, cut: float) -> Array:
    """Even panels wherever a posterior can peak, widening beyond, and closing in on any corner of the likelihood."""
    (peak, *corners), widths = (values[:, 0] for values in likelihood.axis_landmarks)
    step = _PANEL_WIDTH * min(widths[0], spreads.min())
    low, high = min(centres.min(), peak), max(centres.max(), peak)
    if (high - low) / step > _MAX_PANELS:
        raise AccuracyError("the map's priors are too narrow, or too far from the data, to be computed together")
    tail = _TAIL_SDS * max(spreads.max(), widths[0])
    widenings = np.arange(math.log(tail / step + 1, _WIDENING) + 1)
    beyond = step * (_WIDENING**widenings - 1)
    bounds = likelihood.axis_bounds
    at_corners = [x + side * step * _CLOSING_IN for x in (*corners, *bounds) for side in (-1, 0, 1)]
    edges = np.concatenate([np.arange(low, high, step), low - beyond, high + beyond, *at_corners, [cut]])
    return np.unique(np.clip(edges[np.isfinite(edges)], *bounds))


def _shares(u: Array, logs: Array, counted: Array, centres: Array, spreads: Array) -> Array:
    """Each posterior's share on the `counted` nodes. `logs` are those of the likelihood times the nodes' weights."""
    found, rows = np.empty((len(spreads), len(centres))), max(_BLOCK // len(u), 1)
    for j in range(0, len(centres), rows):
        squares = -0.5 * (u - centres[j : j + rows, None]) ** 2
        for i, spread in enumerate(spreads):
            terms = squares / spread**2 + logs
            terms = np.exp(np.maximum(terms - terms.max(axis=1, keepdims=True), _UNDERFLOW))
            found[i, j : j + rows] = np.minimum(terms @ counted / terms.sum(axis=1), 1)
    return found
