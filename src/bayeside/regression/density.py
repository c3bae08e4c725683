"""The one log posterior density that the mode search, importance sampling and NUTS all use."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from bayeside.distributions import Beta, Distribution, Normal
from bayeside.numerics.arrays import Array, Index, quiet
from bayeside.numerics.maps import EXPIT, IDENTITY, Map
from bayeside.progress import Progress
from bayeside.regression.families import Family
from bayeside.regression.model import Model

PATIENTS, DRAWS = 512, 64
"""The size of a block of the linear predictor, which then stays in the processor's cache."""


@dataclass(frozen=True, eq=False)
class Clusters:
    """An exact change of variables under which the cluster effects are near standard normal, whatever their SD.

    Taking the likelihood as normal, the effects along `directions` are independent given the SD, and the other
    parameters follow them by `drag`. Without this the posterior is a funnel that neither sampler can cross.
    """

    directions: Array
    information: Array
    pull: Array
    drag: Array

    def given(self, log_sd: Array) -> tuple[Array, Array]:
        """The conditional mean and variance along each direction."""
        variance = 1 / (self.information + np.exp(-2 * log_sd))
        return variance * self.pull, variance


@dataclass(frozen=True, eq=False)
class Density:
    """Points are columns, on the whole line in every coordinate. `natural` gives them on the analysis scale."""

    model: Model
    patients: Index
    blocks: list[tuple[Array, Index | None, Family]]
    clusters: Clusters | None
    broad: bool = False
    """Whether to put the default in place of each prior that may have several peaks, to find the data's own."""

    @classmethod
    def of(cls, model: Model, patients: Index) -> "Density":
        (matrix, cluster), blocks = model.rows(patients), []
        for start in range(0, len(patients), PATIENTS):
            part = slice(start, start + PATIENTS)
            blocks.append((matrix[part], None if cluster is None else cluster[part], model.family.take(patients[part])))
        others, count = model.clusters.start, model.clusters.stop - model.clusters.start
        none = np.zeros((count, 1))
        clusters = Clusters(np.eye(count), none, none, np.zeros((others, count))) if count else None
        return cls(model, patients, blocks, clusters)

    @property
    def size(self) -> int:
        return int(self.model.clusters.stop)

    @cached_property
    def _bends(self) -> dict[int, Map]:
        return {i: p.bend for i, p in enumerate(self.model.parameters) if p.bend != IDENTITY}

    @cached_property
    def _priors(self) -> list[tuple[list[int], Distribution, Array]]:
        """Coordinates, their prior and the step for its derivative. Normal and beta priors go in one call each."""
        groups, normals, betas = [], {}, {}
        for i, p in enumerate(self.model.parameters):
            p = replace(p, stated=None) if self.broad and p.peaks and i not in self._bends else p
            if p.normal:
                normals[i] = p.normal.location, p.normal.spread
            elif isinstance(p.prior, Beta) and p.axis == EXPIT:
                betas[i] = p.prior.a, p.prior.b
            else:
                prior = Normal(0, 2) if self.broad and p.peaks else p.unbent
                groups.append(([i], prior, np.array(1e-4 * min([width for _, width in p.peaks] or [1.0]))))
        if normals:
            means, sds = np.array(list(normals.values())).T
            groups.append((list(normals), Normal(means, sds), sds))
        if betas:
            groups.append((list(betas), Beta(*np.array(list(betas.values())).T), np.array(1e-4)))
        return groups

    def unfolded(self, x: Array) -> tuple[Array, Array]:
        """The points on the samplers' line with each cluster's own effect, and the same on the analysis scale."""
        line, start = x.copy(), self.model.clusters.start
        if self.clusters:
            mean, variance = self.clusters.given(self.model.parameters[-1].bend(x[start - 1]))
            line[start:] = self.clusters.directions @ (mean + np.sqrt(variance) * x[start:])
            line[:start] += self.clusters.drag @ line[start:]
        natural = line.copy()
        for i, bend in self._bends.items():
            natural[i] = bend(line[i])
        return line, natural

    @quiet
    def natural(self, x: Array) -> Array:
        return self.unfolded(x)[1]

    def __call__(self, x: Array, progress: Progress | None = None) -> Array:
        parts = []
        for start in range(0, x.shape[1], DRAWS):
            parts.append(self._evaluate(x[:, start : start + DRAWS], slopes=False)[0])
            if progress:
                progress(min(start + DRAWS, x.shape[1]), x.shape[1])
        return np.concatenate(parts)

    def weigh(self, x: Array, progress: Progress | None = None) -> tuple[Array, Array]:
        return self(x, progress), self.natural(x)

    def with_gradient(self, x: Array) -> tuple[Array, Array]:
        if x.shape[1] <= DRAWS:
            return self._evaluate(x, slopes=True)
        values, slopes = zip(*map(self.with_gradient, np.split(x, range(DRAWS, x.shape[1], DRAWS), 1)), strict=True)
        return np.concatenate(values), np.hstack(slopes)

    @quiet
    def _evaluate(self, x: Array, slopes: bool) -> tuple[Array, Array]:
        model, (line, natural), count = self.model, self.unfolded(x), x.shape[1]
        total, slope, own = np.zeros(count), np.zeros(x.shape), natural[model.own]
        for matrix, cluster, family in self.blocks:
            eta = model.predictor(matrix, cluster, natural)
            total += family.log_likelihood(eta, own)
            if slopes:
                by_eta, by_own = family.slopes(eta, own)
                slope[model.slopes] += matrix.T @ by_eta
                slope[model.own] += by_own
                if cluster is not None:
                    cells, into = cluster[:, None] * count + np.arange(count), slope[model.clusters]
                    into += np.bincount(cells.ravel(), by_eta.ravel(), into.size).reshape(into.shape)
        if self.clusters:
            start = model.clusters.start
            log_sd, effects = natural[start - 1], natural[start:]
            (mean, variance), precision = self.clusters.given(log_sd), np.exp(-2 * log_sd)
            squares = precision * np.square(effects).sum(axis=0)
            total += 0.5 * (np.log(variance * precision).sum(axis=0) - squares)
        for i, bend in self._bends.items():
            slope[i] *= np.exp(bend.log_slope(line[i]))
        for places, prior, step in self._priors:
            # A prior gives no derivative. A central difference is exact for a normal one, and near enough for others.
            at = line[places].T
            logs = prior.axis_log(np.array([at, at + step, at - step] if slopes else [at]))
            total += logs[0].sum(axis=1)
            if slopes:
                slope[places] += ((logs[1] - logs[2]) / (2 * step)).T
        if self.clusters and slopes:
            by_effect = slope[start:] - precision * effects + self.clusters.drag.T @ slope[:start]
            along, shrink, sd = self.clusters.directions.T @ by_effect, variance * precision, np.sqrt(variance)
            by_log_sd = squares + (shrink * (1 + along * (2 * mean + sd * x[start:])) - 1).sum(axis=0)
            slope[start - 1] += by_log_sd * np.exp(model.parameters[-1].bend.log_slope(x[start - 1]))
            slope[start:] = along * sd
        return np.where(np.isfinite(total), total, -np.inf), slope
