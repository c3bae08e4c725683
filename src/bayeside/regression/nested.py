"""The posterior with each cluster's effect integrated out, for when there are too many to weigh all at once."""

from dataclasses import dataclass, replace

import numpy as np
from scipy import sparse

from bayeside.numerics.arrays import Array, Index, log_sum, quiet
from bayeside.progress import Progress
from bayeside.regression.density import Density
from bayeside.regression.families import Family
from bayeside.regression.laplace import Peak, aligned

_NODES, _CELLS = 5, 2**15


@dataclass(frozen=True, eq=False)
class Nested:
    """Given the other parameters, clusters are independent, and each is an integral in one dimension.

    It is taken on a grid that is shifted at random, so the estimate is unbiased and importance sampling stays exact.
    One node, picked by its weight, is that cluster's draw.
    """

    priors: Density
    matrix: Array
    cluster: Index
    members: sparse.csr_array
    family: Family
    singly: Family
    """The same patients, laid out to give a log likelihood each."""
    start: Array
    rng: np.random.Generator

    @classmethod
    def of(cls, density: Density, peak: Peak, rng: np.random.Generator) -> "Nested":
        patients = density.patients
        model, (matrix, cluster) = density.model, density.model.rows(patients)
        assert cluster is not None
        start, n = density.natural(peak.centre)[model.clusters], len(patients)
        members = sparse.csr_array((np.ones(n), (cluster, np.arange(n))), (len(start), n))
        families = model.family.take(patients), model.family.take(patients[None])
        return cls(replace(density, blocks=[], clusters=None), matrix, cluster, members, *families, start, rng)

    def weigh(self, x: Array, progress: Progress | None = None) -> tuple[Array, Array]:
        """The log density at points that lack the cluster effects, and whole draws on the analysis scale."""
        natural, size, parts = self.priors.natural(x), max(_CELLS // len(self.cluster), 4), []
        for first in range(0, x.shape[1], size):
            parts.append(self._integrated(natural[:, first : first + size]))
            if progress:
                progress(min(first + size, x.shape[1]), x.shape[1])
        logs, effects = map(np.hstack, zip(*parts, strict=True))
        return np.where(np.isfinite(logs), self.priors(x) + logs, -np.inf), np.vstack([natural, effects])

    @quiet
    def _integrated(self, natural: Array) -> tuple[Array, Array]:
        model = self.priors.model
        eta, own, between = model.predictor(self.matrix, None, natural), natural[model.own], np.exp(natural[-1])
        centre, sd = self._peaks(eta, own, between)
        shift, nodes, logs = self.rng.uniform(1e-12, 1 - 1e-12, centre.shape), [], []
        for p in ((k + shift) / _NODES for k in range(_NODES)):
            # Nearly even steps suit a bell shape best; the logit reaches the rest of the line.
            nodes.append(effects := centre + sd * (5 * (p - 0.5) + 0.5 * np.log(p / (1 - p))))
            width = sd * (5 + 0.5 / (p * (1 - p))) / (_NODES * np.sqrt(2 * np.pi) * between)
            each = self.singly.log_likelihood((eta + effects[self.cluster])[None], own)
            logs.append(self.members @ each - 0.5 * np.square(effects / between) + np.log(width))
        total = log_sum(np.array(logs))
        picked = (np.cumsum(np.exp(logs[:-1] - total), axis=0) < self.rng.random(centre.shape)).sum(axis=0)
        return total.sum(axis=0), np.choose(picked, nodes)

    def _peaks(self, eta: Array, own: Array, between: Array) -> tuple[Array, Array]:
        """Each cluster's conditional mode and SD, by Newton's method. Errors here cost efficiency only."""
        centre, unit = np.clip(self.start, -2 * between, 2 * between), self.family.unit
        for _ in range(10):
            at = eta + centre[self.cluster]
            here, there = (self.members @ self.family.slopes(at + by, own)[0] for by in (0, 1e-4 * unit))
            precision = np.maximum(here - there, 0) / (1e-4 * unit) + between**-2
            step = np.clip((here - centre / between**2) / precision, -1.5 * unit, 1.5 * unit)
            centre = centre + step
            if np.mean(np.square(step) * precision > 1) < 0.05:
                break
        return centre, precision**-0.5


def without_clusters(density: Density, peak: Peak, rng: np.random.Generator) -> Peak:
    """The same peak in the coordinates of `Nested`."""
    points = peak.centre + peak.root @ rng.standard_normal((density.size, 3000))
    line = density.unfolded(points)[0][: density.model.clusters.start]
    root = line.std(axis=1, keepdims=True) * np.linalg.cholesky(np.corrcoef(line))
    return Peak(line.mean(axis=1, keepdims=True), aligned(root), peak.mass)
