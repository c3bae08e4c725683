"""The posterior of the heterogeneity tau, and the Gauss rule that averages everything else over it."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from typing import Protocol, TypeVar

import numpy as np

from bayeside.distributions import Distribution
from bayeside.distributions.ends import End, Ends
from bayeside.distributions.numerical import Numerical
from bayeside.errors import AccuracyError
from bayeside.meta.normal import NormalSlices, log_normal
from bayeside.numerics.arrays import Array, Index, Values, log_sum, quiet
from bayeside.numerics.gauss import Rules, gauss_rules
from bayeside.numerics.interpolation import NEGLIGIBLE, Piecewise, tabulate
from bayeside.numerics.quadrature import Landmarks, integrate

_NODES = 10
_MAX_ROUNDS = 14
_DEVIATES = np.array([0.0, 1.5, 3.0, 4.5, 7.0, 11.0, 16.0, 22.0, 29.0, 37.0])


@dataclass(frozen=True)
class Stretch:
    """t = log(1 + (tau / unit)²) / 2. In it the likelihood is smooth, at tau = 0 and over any orders of magnitude."""

    log_unit: float

    def __call__(self, log_tau: Values) -> Values:
        return np.logaddexp(0.0, 2 * (log_tau - self.log_unit)) / 2

    @quiet
    def log_tau(self, t: Values) -> Values:
        return self.log_unit + t + np.log(-np.expm1(-2 * np.maximum(t, 0.0))) / 2


@dataclass(frozen=True, eq=False, repr=False)
class LogTau(Numerical):
    """The posterior of log tau: its exact prior times a table of the probability of the data."""

    prior: Distribution
    table: Piecewise
    stretch: Stretch

    rows = None  # the survey's arrays are not rows

    @classmethod
    @quiet
    def of(
        cls,
        log_likelihood: Callable[[Array], Array],
        prior: Distribution,
        scales: tuple[float, float],
        depth: float,
        tolerance: float,
        reach: float,
    ) -> "LogTau":
        """`scales` are the data's finest and coarsest. The table ends, at the latest, `reach` past them in logs."""
        centres, widths = (part[np.isfinite(prior.axis_landmarks.centres)] for part in prior.axis_landmarks)
        stretch = Stretch(min(math.log(scales[0]), centres.max() + 1))
        low, high = (float(stretch(bound)) for bound in prior.axis_bounds)
        usual = float(stretch(max(math.log(scales[1]), centres.max() + 1)))
        high = min(high, usual + reach)
        usual = min(max(usual, float(stretch(centres.max() + 1.8))), high)
        even = np.linspace(low, usual, 1 + math.ceil((usual - low) / 2))
        edges = np.concatenate([even, stretch(centres[widths < 0.3])])

        def log_weight(t: Array, row: Index) -> Array:
            inside = np.clip(
                np.maximum(stretch.log_tau(t), stretch.log_unit - 2), *np.add(prior.axis_bounds, [1e-9, -1e-9])
            )
            return np.asarray(prior.axis_log(inside))

        table = tabulate(
            lambda t, row: log_likelihood(np.exp(stretch.log_tau(t.ravel()))).reshape(t.shape),
            edges[:, None],
            Landmarks.at(usual, min(1.0, high - low)),
            tolerance,
            depth,
            log_weight,
            (low, high),
        )
        return cls(prior, table, stretch)

    @property
    def ends(self) -> Ends:
        low, high = self.prior.axis_bounds
        return End(low), End(high)

    def axis_log_kernel(self, u: Values) -> Values:
        return self.prior.axis_log(u) + self.table(self.stretch(u))

    @cached_property
    @quiet
    def survey(self) -> tuple[Array, Array]:
        """A fine grid of log tau over the table, and how far the log density lies below its peak there."""
        grid = self.stretch.log_tau(np.linspace(self.table.low, self.table.high, 65).T[:, 1:].ravel())
        logs = self.axis_log_kernel(grid := np.minimum(grid, self.prior.axis_bounds[1] - 1e-12))
        return grid, logs.max() - logs

    @cached_property
    @quiet
    def kernel_landmarks(self) -> Landmarks:
        grid, drop = self.survey
        around = np.pad(drop, 1, constant_values=np.inf)
        peaks = np.flatnonzero((drop < around[:-2]) & (drop <= around[2:]) & (drop < 40))
        peaks = peaks[np.argsort(drop[peaks])[:4]]
        steps = np.gradient(grid)
        widths = [min(0.4 * steps @ np.exp(-np.abs(drop - drop[i])), 1.0) for i in peaks]
        return Landmarks.join(Landmarks(grid[peaks, None], np.array(widths)[:, None]), self.prior.axis_landmarks)


class Conditional(Protocol):
    """The mean's posterior at each of some values of tau."""

    @property
    def tau(self) -> Array: ...

    @property
    def peaks(self) -> Landmarks: ...

    def log_density(self, u: Array, row: Index) -> Array: ...


_Given = TypeVar("_Given", bound=Conditional)


@quiet
def averaged(
    posterior: LogTau,
    depth: float,
    tolerance: float,
    rough: Callable[[Array], NormalSlices],
    exact: Callable[[Array, Array], _Given] | None,
) -> tuple[Array, NormalSlices | _Given]:
    """Log weights, and the model at their values of tau, that give tails to exp(-depth) their relative accuracy.

    The range of tau is cut into pieces, each with the Gauss rule of the posterior there. Pieces are split until
    the rules suit a `rough` model, which costs nothing, and then until they suit the `exact` one, if that differs.
    `tolerance` is for the square of a rule's last terms, which overstates its error a hundredfold or more.
    """
    stretch = Stretch(math.log(rough(np.zeros(1)).peaks.widths[0, 0]))
    edges = _first_edges(posterior, stretch, depth)
    for _ in range(_MAX_ROUNDS):
        panels = integrate(
            posterior.kernel_integrand, posterior.kernel_landmarks, len(edges) - 1, edges[:-1], edges[1:], 1e-9
        )
        kept = panels.log_total > -1e299  # a prior may have gaps
        rules = gauss_rules(panels, stretch, _NODES)
        rules = Rules(rules.nodes[kept], rules.log_weights[kept], rules.last_terms[:, kept])
        rules.log_weights[:] -= log_sum(rules.log_weights.ravel())
        tau, log_weights = np.exp(stretch.log_tau(np.maximum(rules.nodes.ravel(), 1e-200))), rules.log_weights.ravel()
        if not (coarse := _too_coarse(rules, model := rough(tau), depth, tolerance)).any():
            if exact is None:
                return log_weights, model
            if not (coarse := _too_coarse(rules, tabulated := exact(tau, log_weights), depth, tolerance)).any():
                return log_weights, tabulated
        edges = np.union1d(edges, stretch.log_tau(rules.nodes[coarse][:, [0, -1]].mean(axis=1)))
    raise AccuracyError("the average over the heterogeneity did not reach the stated accuracy")


def _first_edges(posterior: LogTau, stretch: Stretch, depth: float) -> Array:
    """Values of log tau, evenly spaced in a distance that counts both tau and the fall of its density."""
    grid, drop = posterior.survey
    whole = grid[-1] > posterior.axis_bounds[1] - 1e-9  # the table reaches a bounded prior's end
    if not whole and drop[-1] < NEGLIGIBLE and posterior.prob_above(grid[-1]) > 1e-6:
        raise AccuracyError("the heterogeneity could be too large to compute with; give it a prior with a lighter tail")
    counts = np.flatnonzero(drop < depth + NEGLIGIBLE + 8)
    grid, drop = (part[max(counts[0] - 1, 0) : counts[-1] + 2] for part in (grid, drop))
    fall = np.sqrt(2 * np.minimum(drop, depth + 8))
    steps = np.hypot(np.diff(stretch(grid)) / 1.6, np.diff(fall) / (9 if depth < 20 else 2.5))
    distance = np.concatenate([[0.0], np.cumsum(steps)])
    inner = np.interp(np.linspace(0, distance[-1], 1 + math.ceil(distance[-1]))[1:-1], distance, grid)
    return np.concatenate([[posterior.axis_bounds[0]], inner, [grid[-1]]])


def _too_coarse(rules: Rules, model: Conditional, depth: float, tolerance: float) -> Values:
    """Whether each piece's rule misses too much of the mean's density, or of any that a normal model is tried on."""
    pieces, z = len(rules.nodes), _DEVIATES[2 * depth + 12 > _DEVIATES**2]
    row = np.arange(pieces * _NODES).reshape(pieces, _NODES)
    around = np.arange(pieces) + np.array([[0], [-1], [1], [-2], [2]])
    present, around = (around >= 0) & (around < pieces), np.clip(around, 0, pieces - 1)
    rows, middle = row[around][:, None], row[:, _NODES // 2]  # neighbour, value, piece, node
    log_weights = np.where(present[:, None, :, None], rules.log_weights[around][:, None], -np.inf)
    centres, sds = model.samples(rules.log_weights.argmax()) if isinstance(model, NormalSlices) else model.peaks
    u = (centres[:, None, middle] + np.concatenate([z, -z[1:]])[:, None] * sds[:, None, middle])[:, None, ..., None]
    if isinstance(model, NormalSlices):
        logs = log_weights + log_normal(u, centres[:, rows], sds[:, rows])
    else:
        logs = log_weights + model.log_density(u, rows)
    terms = np.exp(logs + np.log(sds[:, None, None, middle, None]) + depth / 2)
    shares = terms[:, 0] / (terms.sum(axis=(1, 4)) + math.exp(-depth / 2))[..., None]
    last = np.abs((shares * rules.last_terms[:, None, None]).sum(axis=-1)).mean(axis=0)
    return (last**2 > tolerance * shares.sum(axis=-1)).any(axis=(0, 1))
