"""The posterior with each cluster's effect integrated out, for when there are too many to weigh all at once."""

from dataclasses import dataclass, replace

import numpy as np
from scipy import sparse

from bayeside.numerics.arrays import Array, Index, log_sum, quiet
from bayeside.progress import Progress
from bayeside.regression.density import Density
from bayeside.regression.families import Family
from bayeside.regression.laplace import Peak, aligned

_NODES = 5
"""For each cluster's integral. Its noise costs some effective draws, but no accuracy."""
_GRID_SDS = 5.0
"""The even part of the grid spans so many conditional SDs. Nearly even steps suit a bell shape best."""
_TAIL_SDS = 0.5
"""The scale of the logit that is added to it, so that the grid reaches the rest of the line."""
_INSET = 1e-12
"""Keeps that logit finite."""
_CELLS = 2**15
"""Patients times points at once, so that the work stays in cache."""
_FEWEST_POINTS_AT_ONCE = 4

_NEWTON_STEPS = 10
_FURTHEST_START = 2
"""In SDs between clusters."""
_DIFFERENCE, _LONGEST_STEP = 1e-4, 1.5
"""The step for a second derivative, and the limit to a Newton step, in the family's `unit`."""
_UNSETTLED_SHARE = 0.05
"""Newton's method ends when less than this share of the modes moved by more than an SD."""
_DRAWS_FOR_MOMENTS = 3000


@dataclass(frozen=True, eq=False)
class Nested:
    """Given the other parameters, clusters are independent, and each is an integral in one dimension.

    It is taken on a grid that is shifted at random, so the estimate is unbiased and importance sampling stays exact,
    as in pseudo-marginal methods. One node, picked by its weight, is that cluster's draw.
    """

    priors: Density
    """The density of the other parameters, without any patients."""
    matrix: Array
    cluster: Index
    members: sparse.csr_array
    """Clusters by patients. Multiplying by it sums over each cluster's patients."""
    family: Family
    singly: Family
    """The same patients, laid out to give a log likelihood each."""
    start: Array
    """The cluster effects at the posterior's mode."""
    rng: np.random.Generator

    @classmethod
    def of(cls, density: Density, peak: Peak, rng: np.random.Generator) -> "Nested":
        model, patients = density.model, density.patients
        matrix, cluster = model.rows(patients)
        assert cluster is not None
        start, n = density.natural(peak.centre)[model.clusters], len(patients)
        return cls(
            priors=replace(density, blocks=[], clusters=None),
            matrix=matrix,
            cluster=cluster,
            members=sparse.csr_array((np.ones(n), (cluster, np.arange(n))), (len(start), n)),
            family=model.family.take(patients),
            singly=model.family.take(patients[None]),
            start=start,
            rng=rng,
        )

    def weigh(self, x: Array, progress: Progress | None = None) -> tuple[Array, Array]:
        """The log density at points that lack the cluster effects, and whole draws on the analysis scale."""
        natural, count = self.priors.natural(x), x.shape[1]
        at_once = max(_CELLS // len(self.cluster), _FEWEST_POINTS_AT_ONCE)
        log_likelihood, effects = np.empty(count), np.empty((len(self.start), count))
        for first in range(0, count, at_once):
            block = slice(first, first + at_once)
            log_likelihood[block], effects[:, block] = self._integrated(natural[:, block])
            if progress:
                progress(min(first + at_once, count), count)
        log_density = np.where(np.isfinite(log_likelihood), self.priors(x) + log_likelihood, -np.inf)
        return log_density, np.vstack([natural, effects])

    @quiet
    def _integrated(self, natural: Array) -> tuple[Array, Array]:
        """At each point, the log marginal likelihood, and a draw of every cluster's effect."""
        model = self.priors.model
        eta, own = model.predictor(self.matrix, None, natural), natural[model.own]
        between = np.exp(natural[-1])  # the SD between clusters
        mode, sd = self._conditional_modes(eta, own, between)

        shift = self.rng.uniform(_INSET, 1 - _INSET, mode.shape)
        nodes, log_terms = [], []
        for k in range(_NODES):
            deviate, slope = _grid((k + shift) / _NODES)
            effects = mode + sd * deviate
            weight = sd * slope / (_NODES * np.sqrt(2 * np.pi) * between)  # with the normal density's constant
            by_patient = self.singly.log_likelihood((eta + effects[self.cluster])[None], own)
            nodes.append(effects)
            log_terms.append(self.members @ by_patient - 0.5 * np.square(effects / between) + np.log(weight))

        log_integrals = log_sum(np.array(log_terms))
        running_share = np.cumsum(np.exp(log_terms[:-1] - log_integrals), axis=0)
        picked = (running_share < self.rng.random(mode.shape)).sum(axis=0)
        return log_integrals.sum(axis=0), np.choose(picked, nodes)

    def _conditional_modes(self, eta: Array, own: Array, between: Array) -> tuple[Array, Array]:
        """Each cluster's conditional mode and SD, by Newton's method. Errors here cost efficiency only."""
        difference, longest = _DIFFERENCE * self.family.unit, _LONGEST_STEP * self.family.unit
        mode = np.clip(self.start, -_FURTHEST_START * between, _FURTHEST_START * between)
        for _ in range(_NEWTON_STEPS):
            at_mode = eta + mode[self.cluster]
            score = self.members @ self.family.slopes(at_mode, own)[0]
            score_further = self.members @ self.family.slopes(at_mode + difference, own)[0]
            precision = np.maximum(score - score_further, 0) / difference + between**-2
            step = np.clip((score - mode / between**2) / precision, -longest, longest)
            mode = mode + step
            if np.mean(np.square(step) * precision > 1) < _UNSETTLED_SHARE:
                break
        return mode, precision**-0.5


def _grid(p: Array) -> tuple[Array, Array]:
    """The map from (0, 1) to conditional SDs from the mode, and its derivative."""
    return _GRID_SDS * (p - 0.5) + _TAIL_SDS * np.log(p / (1 - p)), _GRID_SDS + _TAIL_SDS / (p * (1 - p))


def without_clusters(density: Density, peak: Peak, rng: np.random.Generator) -> Peak:
    """The same peak in the coordinates of `Nested`, from the moments of draws, since the change is not linear."""
    points = peak.centre + peak.root @ rng.standard_normal((density.size, _DRAWS_FOR_MOMENTS))
    others = density.unfolded(points)[0][: density.model.clusters.start]
    root = others.std(axis=1, keepdims=True) * np.linalg.cholesky(np.corrcoef(others))
    return Peak(others.mean(axis=1, keepdims=True), aligned(root), peak.mass)
