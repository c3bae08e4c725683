"""Importance sampling from the normal approximation, given heavy tails, with Pareto-smoothed weights."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
from scipy import special

from bayeside.distributions.draws import arviz
from bayeside.numerics.arrays import Array, log_sum, quiet
from bayeside.progress import Progress
from bayeside.regression.density import Density
from bayeside.regression.families import WithSpread
from bayeside.regression.laplace import Peak, aligned
from bayeside.regression.nested import Nested, without_clusters

K_LIMIT = 0.6
"""Vehtari et al. allow 0.7. An estimate of k̂ is uncertain by about 0.1, and NUTS is there to fall back on."""
LEAST_EFFICIENCY = 0.1
_ENOUGH = (0.75, 0.5, 0.3, 0.2, LEAST_EFFICIENCY, LEAST_EFFICIENCY)
"""The first proposal is trusted only if nearly perfect; one that has been moved has seen more of the tails."""
_BEFORE_NESTING = (0.75, 0.2, 0.15)
"""A draw with the clusters integrated out costs about ten joint ones."""
_DEVIATES = np.array([-1e9, *np.linspace(-3.5, 3.5, 29), 1e9])
_FEW_CLUSTERS = 20
_WIDTH = 1.5
_T_HEIGHT = 2 / (math.pi * math.sqrt(3) * _WIDTH)


@quiet
def smoothed(log_ratios: Array) -> tuple[Array, float]:
    """The Pareto-smoothed log weights, which sum to 1, and k̂."""
    if not np.isfinite(top := log_ratios.max()):
        return np.full(log_ratios.size, -math.log(log_ratios.size)), math.inf
    plain, tail = log_ratios - log_sum(log_ratios), int(3 * math.sqrt(log_ratios.size))
    if np.partition(log_ratios, -tail)[-tail] > top - 1e-3:  # a flat top has no tail to fit
        return plain, 0.0
    # psislw negates what it is given, as it is written for leave-one-out.
    logs, k = arviz().psislw(np.minimum(top - log_ratios, 1e6))
    return (np.asarray(logs), float(k)) if np.isfinite(k) and not np.isnan(logs).any() else (plain, math.inf)


def effective(log_weights: Array) -> float:
    """Kish's effective sample size."""
    return float(np.exp(2 * log_sum(log_weights) - log_sum(2 * log_weights)))


@dataclass(frozen=True, eq=False)
class Proposal:
    """A mixture of peaks. In each, every coordinate is normal, or with chance `heavy` a wide t with 3 df.

    Posteriors have long tails in a few parameters. A multivariate t wide enough for those wastes most draws.
    """

    peaks: Sequence[Peak]
    heavy: Array
    shapes: Array | None = None
    """For a skewed posterior, where each coordinate sends `_DEVIATES`; it is straight between them."""

    @property
    def _shares(self) -> Array:
        mass = np.exp([peak.mass for peak in self.peaks])
        return np.asarray(0.8 * mass / mass.sum() + 0.2 / len(mass))

    def draw(self, count: int, rng: np.random.Generator) -> Array:
        z = rng.standard_normal((len(self.peaks[0].centre), count))
        wide = rng.random(z.shape) < self.heavy
        z[wide] = _WIDTH * rng.standard_t(3, wide.sum())
        if self.shapes is not None:
            z = np.array([np.interp(row, _DEVIATES, shape) for row, shape in zip(z, self.shapes, strict=True)])
        which = rng.choice(len(self.peaks), count, p=self._shares)
        for k, peak in enumerate(self.peaks):
            z[:, which == k] = peak.centre + peak.root @ z[:, which == k]
        return z

    def logs(self, x: Array) -> Array:
        """Each peak's part of the log density."""
        parts = []
        for peak, share in zip(self.peaks, self._shares, strict=True):
            z, stretch = peak.standard(x), np.zeros(x.shape[1])
            for i, shape in enumerate(() if self.shapes is None else self.shapes):
                stretch += np.log(np.diff(shape) / np.diff(_DEVIATES))[shape[1:-1].searchsorted(z[i])]
                z[i] = np.interp(z[i], shape, _DEVIATES)
            squares = np.square(z)
            each = (1 - self.heavy) / math.sqrt(2 * math.pi) * np.exp(-0.5 * squares)
            each += self.heavy * _T_HEIGHT / np.square(1 + squares / (3 * _WIDTH**2))
            parts.append(np.log(each).sum(axis=0) - stretch + math.log(share) - np.linalg.slogdet(peak.root)[1])
        return np.array(parts)

    @quiet
    def matched(self, x: Array, log_weights: Array) -> "Proposal":
        """The proposal with the moments of these weighted draws."""
        logs = self.logs(x)
        weights = np.exp(logs - log_sum(logs) + log_weights)
        peaks = [matched(peak, x, w) if w.sum() > 1e-3 else peak for peak, w in zip(self.peaks, weights, strict=True)]
        peaks = [replace(peak, mass=float(np.log(w.sum()))) for peak, w in zip(peaks, weights, strict=True)]
        return replace(self, peaks=peaks, heavy=np.maximum(self.heavy, min(0.6 / len(x), 0.2)))

    @quiet
    def shaped(self, target: Density | Nested) -> "Proposal":
        """The proposal with the skew of the posterior's slice along each coordinate. It must have one peak."""
        (peak,), seen, fine = self.peaks, 2 * np.sinh(np.linspace(-2.6, 2.6, 21)), np.linspace(-13, 13, 1041)
        slices = target.weigh(peak.centre + np.kron(peak.root, seen))[0].reshape(-1, len(seen))
        means, sds, shapes = np.empty((len(slices), 1)), np.empty(len(slices)), []
        for i, logs in enumerate(slices):
            mass = np.exp(np.interp(fine, seen, np.fmax(logs - logs.max(), -200)))
            mass /= mass.sum()
            means[i] = mass @ fine
            sds[i] = max(math.sqrt(mass @ np.square(fine - means[i])), 0.1)
            inner = (np.interp(special.ndtr(_DEVIATES[1:-1]), np.cumsum(mass) - mass / 2, fine) - means[i]) / sds[i]
            outer = 1e9 * np.maximum(np.diff(inner)[[0, -1]] / (_DEVIATES[2] - _DEVIATES[1]), 1)
            shapes.append([-outer[0], *inner, outer[1]])
        return Proposal([Peak(peak.centre + peak.root @ means, peak.root * sds)], self.heavy, np.array(shapes))


def matched(peak: Peak, x: Array, weights: Array) -> Peak:
    """The peak moved to the moments of weighted draws, each only as far as it stands out from their noise."""
    z, weights = peak.standard(x), weights / weights.sum()
    noise = np.square(weights).sum()
    mean = z @ weights
    change = (weights * (z - mean[:, None])) @ (z - mean[:, None]).T - np.eye(len(z))
    mean *= mean**2 / (mean**2 + 2 * noise)
    change *= change**2 / (change**2 + 4 * math.log(len(z) + 1) * noise)
    variances, directions = np.linalg.eigh(np.eye(len(z)) + change)
    root = peak.root @ (directions * np.sqrt(np.maximum(variances, 0.25)))
    return Peak(peak.centre + peak.root @ mean[:, None], aligned(root), peak.mass)


@dataclass(frozen=True, eq=False)
class Attempt:
    proposal: Proposal
    points: Array
    values: Array
    """The draws on the analysis scale."""
    log_ratios: Array
    log_weights: Array
    k: float

    @property
    def efficiency(self) -> float:
        return effective(self.log_weights) / self.log_weights.size


def importance_sample(
    density: Density, peaks: Sequence[Peak], wanted: int, rng: np.random.Generator, progress: Progress | None
) -> tuple[Attempt, bool]:
    """The last attempt, and whether it has a good k̂ and `wanted` effective draws."""
    heavy, first = np.full((density.size, 1), 0.12 / density.size), density.model.clusters.start
    family = density.model.family
    if isinstance(family, WithSpread) and family.spreads:
        heavy[density.model.own] = 0.5
    if not density.clusters:
        return _adapted(density, Proposal(peaks, heavy), _ENOUGH, wanted, rng, progress)
    heavy[first - 1] = 0.6  # data seldom rule out a cluster SD near 0, which is a long way off on the log scale
    # With few clusters the intercept's spread grows with their SD, which only the joint coordinates allow for.
    tries = _ENOUGH if density.size - first <= _FEW_CLUSTERS else _BEFORE_NESTING
    attempt, good = _adapted(density, Proposal(peaks, heavy), tries, wanted, rng, progress)
    if good:
        return attempt, True
    heavy = np.vstack([np.full((first - 1, 1), 0.12 / first), [0.3]])
    proposal = Proposal([without_clusters(density, peak, rng) for peak in peaks], heavy)
    return _adapted(Nested.of(density, peaks[0], rng), proposal, _ENOUGH, wanted, rng, progress)


def _adapted(
    target: Density | Nested,
    proposal: Proposal,
    efficiencies: Sequence[float],
    wanted: int,
    rng: np.random.Generator,
    progress: Progress | None,
) -> tuple[Attempt, bool]:
    """A poor proposal is moved to the moments that its draws show, and those draws are then discarded."""

    def more(proposal: Proposal, count: int, earlier: Attempt | None = None) -> Attempt:
        x = proposal.draw(count, rng)
        logs, values = target.weigh(x, progress)
        ratios = logs - log_sum(proposal.logs(x))
        if earlier:
            x, values = np.hstack([earlier.points, x]), np.hstack([earlier.values, values])
            ratios = np.concatenate([earlier.log_ratios, ratios])
        return Attempt(proposal, x, values, ratios, *smoothed(ratios))

    pilot, single = min(max(200 * len(proposal.heavy), 2000), max(wanted, 2000), 5000), len(proposal.peaks) == 1
    joint = isinstance(target, Density) and target.clusters is not None
    attempt, heavy_tails = (
        more(proposal.shaped(target) if single and isinstance(target, Nested) else proposal, pilot),
        0,
    )
    if single and isinstance(target, Density) and not joint and attempt.efficiency < efficiencies[0]:
        attempt = max(attempt, more(proposal.shaped(target), pilot), key=lambda each: each.efficiency)
    for turn, enough in enumerate(efficiencies):
        if turn:
            attempt = more(attempt.proposal.matched(attempt.points, attempt.log_weights), pilot)
        while attempt.efficiency >= enough and (short := wanted - effective(attempt.log_weights)) > 0:
            attempt = more(attempt.proposal, math.ceil(1.03 * short / attempt.efficiency) + 20, attempt)
        if attempt.efficiency >= enough and attempt.k < K_LIMIT:
            return attempt, True
        heavy_tails += attempt.efficiency >= enough
        # With enough tries k̂ would pass by luck; and a handful of effective draws shows no moments to move to.
        hopeless = attempt.efficiency < efficiencies[-1] / 3 if joint else effective(attempt.log_weights) < 20
        if heavy_tails == 3 or (hopeless and (turn or joint)):
            break
    return attempt, False
