"""The likelihood of an effect for every pair of results at once, as `Comparison` defines it for one pair."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from bayeside.design.exact.posteriors import AROUND_A_BEND, Posteriors
from bayeside.design.exact.sampling import Binary, log_choose
from bayeside.distributions.pairs import Pairs
from bayeside.evidence import Comparison, Proportion
from bayeside.evidence.effects import log_pooled_prior
from bayeside.numerics.arrays import Array, exp_in_place, quiet
from bayeside.numerics.maps import Map
from bayeside.numerics.panels import nodes_between
from bayeside.numerics.quadrature import ORDER, Landmarks

_LOG_FLOOR = -345.0
"""The product of two likelihoods at this floor is not yet subnormal."""
# On the variance-stabilised scale, the root of the expected count, every likelihood has an SD of a half.
_PANEL_WIDTH = 3.0
_REACH = 19.0
"""Here, 38 SDs from the outermost result, a likelihood has underflowed."""
_RARE = -np.array([0.0, 2.5, 6, 12, 22, 36, 54])
"""Below one expected event that scale fails, and the edges are at these logs of the expected count."""


@dataclass(frozen=True, eq=False)
class OverPooled:
    """The pooled risk or rate is integrated out against Jeffreys' prior. The arms carry Jeffreys' priors too."""

    treated: Posteriors
    control: Posteriors
    scale: Map

    @quiet
    def __call__(self, u: Array) -> Array:
        """By effect, treated result and control result. Each effect has its own path of pairs to integrate along."""
        treated, control, sampling = self.treated, self.control, self.treated.sampling
        edges = self._edges(Pairs.apart(u, sampling.axis, self.scale)).T
        path, panel = np.nonzero(np.diff(edges) > 0)
        t, weights = nodes_between(edges[path, panel], edges[path, panel + 1])
        a, b, log_db_dt = Pairs.apart(np.repeat(u[path], ORDER), sampling.axis, self.scale).at(t)
        log_prior = log_pooled_prior(a, b, treated.n, control.n, sampling.axis, self.scale)
        log_weights = log_prior + log_db_dt + np.log(weights)
        first = exp_in_place(sampling.log_likelihood(treated.y, treated.n, a, by_u=log_weights), _LOG_FLOOR)
        second = exp_in_place(sampling.log_likelihood(control.y, control.n, b), _LOG_FLOOR)
        ends = ORDER * np.searchsorted(path, np.arange(len(u) + 1))
        return np.array([first[:, nodes] @ second[:, nodes].T for nodes in map(slice, ends[:-1], ends[1:])])

    @cached_property
    def _marks(self) -> list[Landmarks]:
        """For each arm: where its results' own posteriors begin and end, then its panels' edges."""
        points = (np.append(arm.span, _arm_edges(arm))[:, None] for arm in (self.treated, self.control))
        return [Landmarks(centres, np.ones_like(centres)) for centres in points]

    def _edges(self, pairs: Pairs) -> Array:
        """A column of edges for each path. A product of two likelihoods peaks between their own peaks."""
        treated, control = np.split(pairs.landmarks(*self._marks).centres, [len(self._marks[0].centres)])
        # A value that an arm cannot take with this effect lies past one end of the path.
        beyond = np.where(pairs.first_larger, -np.inf, np.inf)
        treated, control = np.where(np.isnan(treated), beyond, treated), np.where(np.isnan(control), -beyond, control)
        bends = AROUND_A_BEND[:, None] + np.zeros(treated.shape[1])
        edges = np.concatenate([treated, control, pairs.floor + bends, bends - pairs.ceiling])
        finite = np.where(np.isfinite(edges), edges, np.nan)
        low = np.maximum(np.minimum(treated[0], control[0]), np.nanmin(finite, axis=0))
        high = np.minimum(np.maximum(treated[1], control[1]), np.nanmax(finite, axis=0))
        # Past an arm's outermost panel its likelihood has vanished, unless a result lies at that end of its range.
        for arm, marks in ((self.treated, treated), (self.control, control)):
            if arm.y.min() > 0:
                low = np.maximum(low, marks[2])
            if not isinstance(arm.sampling, Binary) or arm.y.max() < arm.n:
                high = np.minimum(high, marks[-1])
        return np.sort(np.clip(edges, low, np.maximum(low, high)), axis=0)


@quiet
def _arm_edges(arm: Posteriors) -> Array:
    """Panels on the arm's axis, even on the variance-stabilised scale, out to where all likelihoods have vanished."""
    n, extremes = arm.n, np.array([arm.y.min(), arm.y.max()])
    binary = isinstance(arm.sampling, Binary)
    low, high = np.arcsin(np.sqrt(extremes / n)) * np.sqrt(n) if binary else np.sqrt(extremes)
    one_event, all_but_one = 1.0, np.pi / 2 * np.sqrt(n) - 1 if binary else np.inf
    start, stop = max(low - _REACH, one_event), min(high + _REACH, all_but_one)
    roots = np.linspace(start, stop, int(np.ceil((stop - start) / _PANEL_WIDTH)) + 1) if start < stop else np.empty(0)
    edges = [2 * np.log(np.tan(roots / np.sqrt(n))) if binary else np.log(roots**2 / n)]
    if start == one_event:
        edges.append(_RARE - np.log(n))
    if stop == all_but_one:
        edges.append(np.log(n) - _RARE)
    return np.sort(np.concatenate(edges))


@dataclass(frozen=True, eq=False)
class GivenTotal:
    """The odds ratio's conditional likelihood: Fisher's noncentral hypergeometric distribution."""

    treated: Posteriors
    control: Posteriors

    @quiet
    def __call__(self, u: Array) -> Array:
        """By effect, treated result and control result.

        Results with the same total share a normalising constant, which one typical table of each total gives.
        """
        y1, n1, y0, n0 = self.treated.y, self.treated.n, self.control.y, self.control.n
        totals, which = np.unique(np.add.outer(y1, y0), return_inverse=True)
        typical = np.clip(np.round(totals * n1 / (n1 + n0)), totals - n0, totals)
        of_typical = Comparison(Proportion(typical, n1), Proportion(totals - typical, n0), "OR").likelihood
        constants = of_typical.axis_log(u[:, None]) - log_choose(n1, typical) - log_choose(n0, totals - typical)
        logs = constants[:, which] + (y1[:, None] - typical[which]) * u[:, None, None]
        logs += np.add.outer(log_choose(n1, y1), log_choose(n0, y0))
        return exp_in_place(logs, _LOG_FLOOR)
