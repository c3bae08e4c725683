"""One arm's posterior after every result at once, for any prior.

All results share one set of quadrature nodes, so the probability of an effect, for every pair of results,
is one matrix product. Accuracy is absolute (about 1e-10), which is what a comparison with a threshold needs.
"""

from dataclasses import dataclass, field
from functools import cached_property

import numpy as np

from bayeside.design.exact.sampling import Numbers, Sampling
from bayeside.distributions import Distribution
from bayeside.distributions.pairs import Pairs
from bayeside.errors import InputError
from bayeside.numerics import panels
from bayeside.numerics.arrays import Array, Index, exp_in_place, quiet
from bayeside.numerics.maps import Map
from bayeside.numerics.quadrature import ORDER, Landmarks

AROUND_A_BEND = np.array([-40.0, -16, -6, -2, 0, 2, 6, 16, 40])
"""Panel edges about a bend in a path of `Pairs`, which straightens exponentially on both sides."""
_PROBES = (1 - np.cos(np.linspace(0, np.pi, 40))) / 2
"""The quantiles of the results that choose the panels: crowded at the ends, where rare events change a posterior."""
_IMPROPER = 1e-9
"""With this much mass on an outermost panel, thousands of prior SDs out, a posterior is improper or nearly so."""
_OUTSIDE_SPAN = 1e-11
_ALL = slice(None)


@dataclass(frozen=True, eq=False)
class Posteriors:
    """One arm's posterior after each of the results `y`, which are a few hundred at most. `prior` is on its axis."""

    sampling: Sampling
    prior: Distribution
    n: float
    y: Array
    wider: "Posteriors | None" = None
    """The posteriors of a wider range of results, whose quadrature panels are reused."""
    _path_edges: dict[tuple["Posteriors", Map, float], Array] = field(default_factory=dict, init=False)
    """The panels found so far for comparisons, by the other arm, the scale and the gap."""

    def density(self, u: Array, log_factor: Numbers = 0.0, rows: Index | slice = _ALL) -> Array:
        """On the axis, with a row for each result, and each column multiplied by exp(log_factor)."""
        by_u = self.prior.axis_log(u) + log_factor
        return exp_in_place(self.sampling.log_likelihood(self.y[rows], self.n, u, -self.log_marginal[rows], by_u))

    @cached_property
    @quiet
    def log_marginal(self) -> Array:
        """The log of each result's prior predictive probability."""
        u, weights = panels.nodes(self.edges)
        logs = self._log_joint(u)
        highest = logs.max(axis=1)
        logs -= highest[:, None]
        return np.asarray(highest + np.log(exp_in_place(logs) @ weights))

    @quiet
    def moments(self, link: Map) -> tuple[Array, Array]:
        """The posterior means and variances of link(u)."""
        u, weights = panels.nodes(self.edges)
        shares, x = self.density(u) * weights, link(u)
        mean = shares @ x
        return mean, (shares * np.subtract.outer(mean, x) ** 2).sum(axis=1)

    @cached_property
    def span(self) -> Array:
        """The two points of the axis beyond which none of these posteriors has any mass to speak of."""
        u, weights = panels.nodes(self.edges)
        lowest, highest = self.density(u, rows=self._probes[[0, -1]]) * weights
        low = u[np.argmax(lowest.cumsum() > _OUTSIDE_SPAN)]
        high = u[::-1][np.argmax(highest[::-1].cumsum() > _OUTSIDE_SPAN)]
        return np.array([low, high])

    @quiet
    def above(self, u: float) -> Array:
        """The probability of a value above this point of the axis."""
        if not self.edges[0] < u < self.edges[-1]:
            return np.full(len(self.y), float(u <= self.edges[0]))
        nodes, weights = panels.nodes(np.append(u, self.edges[self.edges > u]))
        return self.density(nodes) @ weights

    @quiet
    def exceeds(self, other: "Posteriors", scale: Map, gap: float) -> Array:
        """P(scale⁻¹(this) - scale⁻¹(other) > gap), with a row for each of these results, a column for each other."""
        if gap < 0:
            return 1 - other.exceeds(self, scale, -gap).T
        shape = len(self.y), len(other.y)
        mine, theirs = self.wider or self, other.wider or other
        link = self.sampling.axis.then(scale.inverse())
        least, most = link(mine.span) - link(theirs.span[::-1])
        if not least <= gap <= most:
            return np.full(shape, float(gap < least))
        pairs, key = Pairs.apart(gap, self.sampling.axis, scale), (theirs, scale, gap)
        if key not in mine._path_edges:
            mine._path_edges[key] = mine._edges_along(pairs, theirs)
        edges = mine._path_edges[key]
        return self._integral_along(pairs, other, edges) if len(edges) else np.zeros(shape)

    def _integral_along(self, pairs: Pairs, other: "Posteriors", edges: Array) -> Array:
        """The integral of this arm's upper tail times the other's density, over the pairs that are the gap apart."""
        t, weights = panels.nodes(edges)
        a, b, log_db_dt = pairs.at(t)
        # Each panel's half-width goes into the logs, which spares passes over the tables.
        log_half_width = np.repeat(np.log(np.diff(edges) / 2), ORDER)
        by_panel = self.density(a, t - a + pairs.raised + log_half_width).reshape(-1, ORDER)
        tails = (by_panel @ panels.TO_PANEL_END).reshape(len(self.y), -1, ORDER)
        masses = (by_panel @ panels.WEIGHTS).reshape(len(self.y), -1)
        tails[:, :-1] += panels.later_masses(masses)
        return np.asarray(tails.reshape(len(self.y), -1) @ other.density(b, log_db_dt + np.log(weights)).T)

    def _edges_along(self, pairs: Pairs, other: "Posteriors") -> Array:
        """Panels along the path of pairs, on which both arms' densities are polynomials."""
        marks = (Landmarks(arm.edges[:, None], np.ones((len(arm.edges), 1))) for arm in (self, other))
        # Where one arm runs out of room the path bends, whatever the posteriors are.
        bends = [pairs.floor + AROUND_A_BEND, AROUND_A_BEND - pairs.ceiling]
        edges = np.concatenate([pairs.landmarks(*marks).centres.ravel(), *bends])

        def densities(t: Array, weights: Array) -> Array:
            a, b, log_db_dt = pairs.at(t)
            log_da_dt = t - a + pairs.raised
            return np.vstack([self.density(a, log_da_dt, self._probes), other.density(b, log_db_dt, other._probes)])

        return panels.refine(densities, np.unique(edges[np.isfinite(edges)])).occupied()

    @cached_property
    @quiet
    def edges(self) -> Array:
        """Panels that hold all these posteriors."""
        if self.wider:
            return self.wider.edges

        def densities(u: Array, weights: Array) -> Array:
            logs = self._log_joint(u, self._probes)
            heights = exp_in_place(logs - logs.max(axis=1, keepdims=True))
            return np.asarray(heights / (heights @ weights)[:, None])

        found, (low, high) = panels.refine(densities, self._first_edges()), self.prior.axis_bounds
        spills_below = found.mass[0] > _IMPROPER and found.edges[0] > low
        spills_above = found.mass[-1] > _IMPROPER and found.edges[-1] < high
        if spills_below or spills_above:
            raise InputError(
                f"some results would leave the posterior improper, or nearly so, under {self.prior!r}; "
                "give a proper prior with lighter tails, or none"
            )
        return found.occupied()

    def _first_edges(self) -> Array:
        """At the prior's landmarks and the extreme estimates, then outward in panels that grow fourfold."""
        estimates, errors = self.sampling.estimate(np.array([self.y.min(), self.y.max()]), self.n)
        marks, (low, high) = self.prior.axis_landmarks, self.prior.axis_bounds
        centres, widths = np.append(marks.centres, estimates), np.append(marks.widths, errors)
        known = np.isfinite(centres + widths) & (widths > 0)
        centres, widths = centres[known], widths[known]
        # Seven steps past the widest landmark's own width, which is room for a heavy tail.
        outward = errors.min() * 4.0 ** np.arange(1, np.log2(widths.max() / errors.min()) / 2 + 8)
        edges = np.concatenate([centres, centres.min() - outward, centres.max() + outward, [low, high]])
        return np.unique(np.clip(edges[np.isfinite(edges)], low, high))

    @cached_property
    def _probes(self) -> Index:
        """The rows by which panels are chosen; those between them are no harder."""
        ranks = np.unique(np.round(_PROBES * (len(self.y) - 1)).astype(np.intp))
        return np.asarray(np.argsort(self.y)[ranks])

    def _log_joint(self, u: Array, rows: Index | slice = _ALL) -> Array:
        return self.sampling.log_likelihood(self.y[rows], self.n, u, by_u=self.prior.axis_log(u))
