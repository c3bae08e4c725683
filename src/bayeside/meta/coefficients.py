"""A meta-regression's coefficients given the heterogeneity, for log-concave likelihoods that are not normal.

Each study's own effect is integrated out exactly, which leaves a likelihood of its linear predictor. The coefficients
are then integrated out by adaptive Gauss-Hermite quadrature: a rule centred on their mode and scaled by the Hessian
there. The posterior of one weighted sum of them is tabulated by holding it at each value and integrating over the rest.
"""

import itertools
import math
from collections.abc import Callable
from dataclasses import dataclass
from functools import cache, cached_property
from typing import NamedTuple, TypeAlias

import numpy as np
from numpy.polynomial import hermite_e
from scipy import special

from bayeside.distributions import Flat
from bayeside.errors import AccuracyError
from bayeside.meta.normal import Linear, log_normal
from bayeside.meta.slices import TOLERANCE, Slices, first_edges, slice_depths
from bayeside.meta.studies import Studies
from bayeside.numerics.arrays import LOG_ROOT_TAU, Array, Index, log_sum, quiet
from bayeside.numerics.interpolation import Piecewise, tabulate
from bayeside.numerics.quadrature import Landmarks

StudyLogs: TypeAlias = Callable[[Array, Index], Array]
"""Each study's log likelihood at linear predictors of shape (..., items, studies), given each item's row of tau."""

_MOST_NODES_A_SIDE = 15
_NODES_FOR_ALL = 729
"""The size of a rule over all the coefficients, which is used once for each value of tau."""
_NODES_FOR_THE_REST = 81
"""The size of a rule over the coefficients left when one sum is held, which is used for each value of that sum."""

_DIFFERENCE_STEP = 0.05
"""For derivatives, as a share of a likelihood's width. They only place a rule, so they need not be exact."""
_SETTLED = 1e-6
"""The gain in log density, as Newton's method predicts it, at which the mode counts as found."""
_USUAL_NEWTON_STEPS, _SETTLED_AFTER_THOSE = 20, 1e-3
"""At a huge tau, the likelihoods' own error can keep the steps from shrinking. This is still within 0.04 SD."""
_MAX_NEWTON_STEPS = 100

_NEAR_SDS, _FAR_SDS = 5.0, 40.0
"""A study's likelihood is tabulated this far from its fitted value. Past that it goes on as a straight line."""
_EXACT_SHRINKAGE = 30
"""With more studies, a fitted value is taken as normal given tau when its study's own effect is worked out.
The exact form costs time in proportion to the square of the number of studies."""
_AT_ONCE = 100_000  # likelihoods in one call, which bounds the memory


class Rule(NamedTuple):
    """Nodes of shape (nodes, dimensions), and log weights that integrate a nearly standard normal function."""

    nodes: Array
    log_weights: Array


@cache
def _rule(dimensions: int, size: int) -> Rule:
    """The largest Gauss-Hermite product rule of about this size, or evenly spread points if none has three a side."""
    order = min(int(size ** (1 / dimensions) + 1e-9), _MOST_NODES_A_SIDE)
    if order >= 3:
        z, weights = hermite_e.hermegauss(order)
        which = np.array(list(itertools.product(range(order), repeat=dimensions)))
        nodes, log_weights = z[which], np.log(weights / weights.sum())[which].sum(axis=1)
    else:
        nodes = _spread_points(dimensions, size // 2)
        log_weights = np.full(len(nodes), -math.log(len(nodes)))
    return Rule(nodes, log_weights + (nodes**2).sum(axis=1) / 2 + dimensions * LOG_ROOT_TAU)


def _spread_points(dimensions: int, pairs: int) -> Array:
    """Richtmyer's sequence as normal deviates, in opposite pairs, scaled to have exactly unit covariance.

    SciPy 1.17 has such sequences in `stats.qmc`, which would cost 0.4 s to import.
    """
    primes = (n for n in itertools.count(2) if all(n % d for d in range(2, n)))
    steps = np.sqrt(list(itertools.islice(primes, dimensions)))
    half = special.ndtri(np.outer(np.arange(1, pairs + 1), steps) % 1)
    half = np.linalg.solve(np.linalg.cholesky(half.T @ half / pairs), half.T).T
    return np.concatenate([half, -half])


class Modes(NamedTuple):
    """For each item, the coefficients at the peak, and minus the Hessian there along the free directions."""

    coefficients: Array
    precision: Array


@dataclass(frozen=True, eq=False)
class Coefficients:
    """The posterior of the coefficients at each of some values of tau.

    `rough` is the same model with normal likelihoods; it holds the design and the prior of the first coefficient.
    `slope_sds` are those of normal priors about 0 for the others, and infinite where a prior is flat.
    """

    studies: Studies
    rough: Linear
    slope_sds: Array
    tau: Array

    @cached_property
    def _prior(self) -> tuple[Array, Array]:
        """Each coefficient's prior mean and precision."""
        means = np.append(self.rough.prior_mean, np.zeros(len(self.slope_sds)))
        return means, np.append(self.rough.prior_sd, self.slope_sds) ** -2.0

    def _log_prior(self, coefficients: Array) -> Array:
        means, precisions = self._prior
        constant = (np.log(precisions[precisions > 0]) / 2 - LOG_ROOT_TAU).sum()
        return np.asarray(constant - 0.5 * (coefficients - means) ** 2 @ precisions)

    def _exact_logs(self, predictors: Array, row: Index) -> Array:
        return self.studies.log_each(predictors, self.tau[row, None], np.arange(len(self.studies)))

    def _tabulated_logs(self, predictors: Array, row: Index) -> Array:
        count = len(self.studies)
        return np.asarray(self._table(predictors, row[:, None] * count + np.arange(count)))

    @cached_property
    def _modes(self) -> Modes:
        every = np.eye(self.rough.design.shape[1])
        return self._maximised(self._exact_logs, self.rough.given(self.tau).means, np.arange(len(self.tau)), every)

    @cached_property
    def _covariances(self) -> Array:
        return np.asarray(np.linalg.inv(self._modes.precision), dtype=float)

    @cached_property
    def _table(self) -> Piecewise:
        """A row for each study at each tau, the studies running fastest."""
        design, count = self.rough.design, len(self.studies)
        fitted = (self._modes.coefficients @ design.T).ravel()
        sds = np.sqrt(np.einsum("jab,ia,ib->ji", self._covariances, design, design)).ravel()
        edges = fitted + sds * np.array([[-_FAR_SDS], [-_NEAR_SDS], [_NEAR_SDS], [_FAR_SDS]])

        def log_f(predictor: Array, row: Index) -> Array:
            return self.studies.log_each(predictor, self.tau[row // count], row % count)

        return tabulate(log_f, edges, Landmarks.at(fitted, sds), TOLERANCE)

    def _maximised(self, study_logs: StudyLogs, start: Array, row: Index, free: Array) -> Modes:
        """Newton's method from each row of `start`, along the columns of `free`.

        SciPy 1.17's L-BFGS-B, which takes one row at a time, took 35 times as long on 13 studies and 45 rows.
        """
        design, (prior_means, prior_precisions) = self.rough.design @ free, self._prior
        coefficients, precision = start.copy(), np.empty((len(start), free.shape[1], free.shape[1]))
        products = (design[:, :, None] * design[:, None, :]).reshape(len(design), -1)
        # The ridge keeps a step finite where every likelihood has gone straight.
        prior_precision = (free.T * prior_precisions) @ free + 1e-10 * np.eye(free.shape[1])
        moving = np.arange(len(start))
        for steps in range(_MAX_NEWTON_STEPS):
            here = coefficients[moving]
            slopes, curvatures = self._derivatives(study_logs, here @ self.rough.design.T, row[moving])
            gradient = slopes @ design - ((here - prior_means) * prior_precisions) @ free
            precision[moving] = (curvatures @ products).reshape(-1, *prior_precision.shape) + prior_precision
            step = np.linalg.solve(precision[moving], gradient[..., None])[..., 0]
            # A logistic-like curvature changes by at most a factor e for each unit moved, so this length must climb.
            longest = np.abs(step @ design.T).max(axis=1, keepdims=True) + 1e-300
            coefficients[moving] = here + (step * np.log1p(longest) / longest) @ free.T
            settled = _SETTLED if steps < _USUAL_NEWTON_STEPS else _SETTLED_AFTER_THOSE
            moving = moving[(step * gradient).sum(axis=1) > settled]
            if not len(moving):
                return Modes(coefficients, precision)
        raise AccuracyError("the regression's coefficients have no clear peak; leave a covariate out")

    def _derivatives(self, study_logs: StudyLogs, predictors: Array, row: Index) -> tuple[Array, Array]:
        """Of each study's log likelihood: its slope, and minus its second derivative."""
        step = _DIFFERENCE_STEP * np.hypot(self.studies.width, self.tau[row, None])
        below, level, above = study_logs(np.array([predictors - step, predictors, predictors + step]), row)
        return (above - below) / (2 * step), np.maximum(2 * level - below - above, 0.0) / step**2

    def _at_nodes(self, modes: Modes, row: Index, free: Array, size: int) -> tuple[Array, Array]:
        """The coefficients at a rule's nodes about each mode, and the logs of the terms that sum to the integral."""
        rule, root = _rule(free.shape[1], size), np.linalg.cholesky(modes.precision)
        points = modes.coefficients + np.einsum("na,iab->nib", rule.nodes, np.linalg.inv(root) @ free.T)
        blocks = np.array_split(points, min(len(points), 1 + points[..., 0].size * len(self.studies) // _AT_ONCE))
        logs = np.concatenate([self._tabulated_logs(b @ self.rough.design.T, row).sum(axis=-1) for b in blocks])
        log_volume = -np.log(np.diagonal(root, axis1=1, axis2=2)).sum(axis=1)
        return points, logs + self._log_prior(points) + rule.log_weights[:, None] + log_volume

    @cached_property
    def _whole(self) -> tuple[Array, Array]:
        return self._at_nodes(self._modes, np.arange(len(self.tau)), np.eye(len(self._prior[0])), _NODES_FOR_ALL)

    @cached_property
    def log_mass(self) -> Array:
        """The log probability of the data at each value of tau."""
        return np.asarray(log_sum(self._whole[1]))

    def along(self, weights: Array, log_weights: Array, depth: float) -> Slices:
        """The posterior of the sum of the coefficients with these weights, at each tau of a rule with `log_weights`."""
        free = np.linalg.svd(weights[None])[2][1:].T
        pull = self._covariances @ weights
        centres, variances = self._modes.coefficients @ weights, pull @ weights

        def log_density(value: Array, row: Index) -> Array:
            start = self._modes.coefficients[row] + pull[row] * ((value - centres[row]) / variances[row])[:, None]
            modes = self._maximised(self._tabulated_logs, start, row, free)
            return np.asarray(log_sum(self._at_nodes(modes, row, free, _NODES_FOR_THE_REST)[1]))

        return self._slices(log_density, Landmarks.at(centres, np.sqrt(variances)), log_weights, depth)

    def fitted(self, study: int, log_weights: Array, depth: float) -> Slices:
        """The posterior of one study's linear predictor."""
        weights = self.rough.design[study]
        if len(self.studies) <= _EXACT_SHRINKAGE:
            return self.along(weights, log_weights, depth)
        points, logs = self._whole
        values, shares = points @ weights, np.exp(logs - self.log_mass)
        means = (shares * values).sum(axis=0)
        sds = np.sqrt((shares * (values - means) ** 2).sum(axis=0))

        def log_density(value: Array, row: Index) -> Array:
            return log_normal(value, means[row], sds[row])

        return self._slices(log_density, Landmarks.at(means, sds), log_weights, depth)

    @quiet
    def _slices(
        self, log_density: Callable[[Array, Index], Array], about: Landmarks, log_weights: Array, depth: float
    ) -> Slices:
        def in_blocks(value: Array, row: Index) -> Array:
            values, rows = (part.ravel() for part in np.broadcast_arrays(value, row))
            blocks = np.array_split(np.arange(value.size), 1 + value.size * len(self.studies) // _AT_ONCE)
            return np.concatenate([log_density(values[i], rows[i]) for i in blocks]).reshape(value.shape)

        depths = slice_depths(depth, log_weights)
        # The fixed rule's own error can pass this tolerance, so a closer table would gain nothing.
        table = tabulate(in_blocks, first_edges(about), about, 10 * TOLERANCE, depths, limits=(-np.inf, np.inf))
        return Slices(self.studies, Flat(), self.tau, table, depth)
