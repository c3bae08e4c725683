"""The posterior after every result at once, for any prior.

All results share one set of quadrature nodes, so the probability of an effect, for every pair of results,
is one matrix product. Accuracy is absolute (about 1e-10), which is what a comparison with a threshold needs.
"""

from collections.abc import Callable
from dataclasses import dataclass, field
from functools import cached_property

import numpy as np
from numpy.polynomial import chebyshev

from bayeside.design.sampling import Sampling
from bayeside.distributions import Distribution
from bayeside.distributions.pairs import Pairs
from bayeside.errors import AccuracyError, InputError
from bayeside.numerics.arrays import Array, Values, quiet
from bayeside.numerics.maps import Map
from bayeside.numerics.memory import reuse_freed_memory
from bayeside.numerics.quadrature import ANTIDERIVATIVE, NODES, ORDER, Landmarks

_WEIGHTS = ANTIDERIVATIVE.sum(axis=0)
_FROM_START = chebyshev.chebvander(NODES, ORDER) @ ANTIDERIVATIVE
_TO_END = (_WEIGHTS - _FROM_START).T
CHECKS = np.vstack([ANTIDERIVATIVE[[8, 9, -2, -1]], _WEIGHTS])
"""From a panel's heights to two middle terms of their integral's series, its last two, and the integral."""
_TOLERANCE = 2e-10
_TOLERANCE_IF_SMOOTH = 1e-6
"""On Gauss-Lobatto nodes an integral's error is about the square of the polynomial's, if the function is smooth."""
_PROBES = (1 - np.cos(np.linspace(0, np.pi, 40))) / 2  # crowded at the ends, where rare events make posteriors change
BENDS = np.array([-40.0, -16, -6, -2, 0, 2, 6, 16, 40])


def exp(logs: Array) -> Array:
    """In place, and stopping short of the subnormal numbers that make a matrix product crawl."""
    return np.exp(np.maximum(logs, -100.0, out=logs), out=logs)


def nodes_between(starts: Array, stops: Array) -> tuple[Array, Array]:
    """The nodes of all these panels, and their weights."""
    half = (stops - starts)[:, None] / 2
    return (starts[:, None] + half * (NODES + 1)).ravel(), (half * _WEIGHTS).ravel()


def _nodes(edges: Array) -> tuple[Array, Array]:
    return nodes_between(edges[:-1], edges[1:])


def unsettled(terms: Array) -> Values:
    """The panels to split, by the sizes of their `CHECKS`. At a corner or a jump the series falls too slowly."""
    middle, error = np.maximum(terms[0], terms[1]), np.maximum(terms[2], terms[3])
    return ~(error <= np.clip(middle / 100, _TOLERANCE, _TOLERANCE_IF_SMOOTH))


def _refined(density: Callable[[Array, Array], Array], edges: Array) -> tuple[Array, Array]:
    """Split panels until every row of `density` is a polynomial on each. Also gives each panel's largest mass."""
    reuse_freed_memory()
    for _ in range(70):
        start, width = edges[:-1], edges[1:] - edges[:-1]
        terms = np.abs(CHECKS @ density(*_nodes(edges)).reshape(-1, ORDER).T)
        terms = terms.reshape(len(CHECKS), -1, len(width)).max(axis=1) * (width / 2)
        rough, error = unsettled(terms), terms[3]
        if not rough.any():
            return edges, terms[-1]
        if len(edges) > 2000 or np.isnan(error).any():
            break
        quarters = (start + width * np.array([[0.25], [0.75]]))[:, error > 3e-3]
        edges = np.unique(np.concatenate([edges, (start + width / 2)[rough], quarters.ravel()]))
    raise AccuracyError("the trial's posteriors did not reach the stated accuracy; a prior may be too extreme")


@dataclass(frozen=True, eq=False)
class Beliefs:
    """One arm's posterior after each of the results `y`, which are a few hundred at most. `prior` is on its axis."""

    sampling: Sampling
    prior: Distribution
    n: float
    y: Array
    wider: "Beliefs | None" = None
    """Those of results on both sides of these, whose panels serve here too."""
    _paths: dict[object, Array] = field(default_factory=dict, init=False)

    @cached_property
    def _probes(self) -> Values:
        """The rows by which panels are chosen; those between them are no harder."""
        return np.argsort(self.y)[np.unique(np.round(_PROBES * (len(self.y) - 1)).astype(np.intp))]

    def _log_joint(self, u: Array, rows: Values = slice(None)) -> Array:
        return self.sampling.log_likelihood(self.y[rows], self.n, u, by_u=self.prior.axis_log(u))

    def density(self, u: Array, log_step: Values = 0.0, rows: Values = slice(None)) -> Array:
        by_u = self.prior.axis_log(u) + log_step
        return exp(self.sampling.log_likelihood(self.y[rows], self.n, u, -self.log_marginal[rows], by_u))

    @cached_property
    @quiet
    def edges(self) -> Array:
        """Panels that hold all these posteriors."""
        if self.wider:
            return self.wider.edges
        peaks, spreads = self.sampling.peak(np.array([self.y.min(), self.y.max()]), self.n)
        marks, (low, high) = self.prior.axis_landmarks, self.prior.axis_bounds
        centres, widths = np.append(marks.centres, peaks), np.append(marks.widths, spreads)
        known = np.isfinite(centres + widths) & (widths > 0)
        centres, widths = centres[known], widths[known]
        rungs = spreads.min() * 4.0 ** np.arange(1, np.log2(widths.max() / spreads.min()) / 2 + 8)
        edges = np.concatenate([centres, centres.min() - rungs, centres.max() + rungs, [low, high]])
        edges = np.unique(np.clip(edges[np.isfinite(edges)], low, high))

        def density(u: Array, weights: Array) -> Array:
            logs = self._log_joint(u, self._probes)
            heights = exp(logs - logs.max(axis=1, keepdims=True))
            return np.asarray(heights / (heights @ weights)[:, None])

        edges, mass = _refined(density, edges)
        if (mass[0] > 1e-9 and edges[0] > low) or (mass[-1] > 1e-9 and edges[-1] < high):
            raise InputError(
                f"some results would leave the posterior improper, or nearly so, under {self.prior!r}; "
                "give a proper prior with lighter tails, or none"
            )
        held = np.flatnonzero(mass > 1e-15)
        return edges[held[0] : held[-1] + 2]

    @cached_property
    @quiet
    def log_marginal(self) -> Array:
        """log of each result's prior probability."""
        u, weights = _nodes(self.edges)
        logs = self._log_joint(u)
        top = logs.max(axis=1)
        logs -= top[:, None]
        return np.asarray(top + np.log(exp(logs) @ weights))

    @quiet
    def moments(self, link: Map) -> tuple[Array, Array]:
        """The posterior means and variances of link(u)."""
        u, weights = _nodes(self.edges)
        shares, x = self.density(u) * weights, link(u)
        mean = shares @ x
        return mean, (shares * np.subtract.outer(mean, x) ** 2).sum(axis=1)

    @cached_property
    def span(self) -> Array:
        """The u outside which none of these posteriors has more than 1e-11."""
        u, weights = _nodes(self.edges)
        shares = self.density(u, rows=self._probes[[0, -1]]) * weights
        return np.array(
            [u[np.argmax(shares[0].cumsum() > 1e-11)], u[::-1][np.argmax(shares[1, ::-1].cumsum() > 1e-11)]]
        )

    @quiet
    def above(self, u: float) -> Array:
        """The probability of a value above this point of the axis."""
        if not self.edges[0] < u < self.edges[-1]:
            return np.full(len(self.y), float(u <= self.edges[0]))
        nodes, weights = _nodes(np.append(u, self.edges[self.edges > u]))
        return self.density(nodes) @ weights

    @quiet
    def exceeds(self, other: "Beliefs", scale: Map, gap: float) -> Array:
        """P(scale⁻¹(this) - scale⁻¹(other) > gap), with a row for each of these results, a column for each other."""
        if gap < 0:
            return 1 - other.exceeds(self, scale, -gap).T
        link, mine, theirs = self.sampling.axis.then(scale.inverse()), self.wider or self, other.wider or other
        least, most = link(mine.span) - link(theirs.span[::-1])
        if not least <= gap <= most:
            return np.full((len(self.y), len(other.y)), float(gap < least))
        pairs = Pairs.apart(gap, self.sampling.axis, scale)
        if (key := (theirs, scale, gap)) not in mine._paths:
            mine._paths[key] = mine._panels(theirs, pairs)
        if not len(edges := mine._paths[key]):
            return np.zeros((len(self.y), len(other.y)))
        t, weights = _nodes(edges)
        a, b, log_step = pairs.at(t)
        # Each panel's weights go into the logs, which spares passes over the tables.
        log_half = np.repeat(np.log((edges[1:] - edges[:-1]) / 2), ORDER)
        first = self.density(a, t - a + pairs.raised + log_half).reshape(-1, ORDER)
        second = other.density(b, log_step + np.log(weights))
        tails = (first @ _TO_END).reshape(len(self.y), -1, ORDER)
        tails[:, :-1] += (first @ _WEIGHTS).reshape(len(self.y), -1)[:, :0:-1].cumsum(axis=1)[:, ::-1, None]
        return np.asarray(tails.reshape(len(self.y), -1) @ second.T)

    def _panels(self, other: "Beliefs", pairs: Pairs) -> Array:
        """The edges along the path of pairs."""
        marks = (Landmarks(arm.edges[:, None], np.ones((len(arm.edges), 1))) for arm in (self, other))
        # Where one arm runs out of room the path bends, whatever the posteriors are.
        bends = [pairs.floor + BENDS, BENDS - pairs.ceiling]
        edges = np.concatenate([pairs.landmarks(*marks).centres.ravel(), *bends])

        def both(t: Array, _: Array) -> Array:
            a, b, log_step = pairs.at(t)
            return np.vstack(
                [self.density(a, t - a + pairs.raised, self._probes), other.density(b, log_step, other._probes)]
            )

        edges, mass = _refined(both, np.unique(edges[np.isfinite(edges)]))
        held = np.flatnonzero(mass > 1e-15)
        return edges[held[0] : held[-1] + 2] if len(held) else edges[:0]
