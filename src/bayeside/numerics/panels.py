"""Composite Gauss-Lobatto quadrature on one set of panels that many densities share.

It serves where thousands of posteriors differ only by their data or their prior, so that all their integrals are
one matrix product. Accuracy is absolute, as a share of each density's total. `quadrature` instead gives each
integrand its own panels, and relative accuracy.
"""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np
from numpy.polynomial import chebyshev

from bayeside.errors import AccuracyError
from bayeside.numerics.arrays import Array, Mask
from bayeside.numerics.quadrature import ANTIDERIVATIVE, NODES, ORDER

WEIGHTS = ANTIDERIVATIVE.sum(axis=0)
"""On a panel from -1 to 1."""
TO_PANEL_END = (WEIGHTS - chebyshev.chebvander(NODES, ORDER) @ ANTIDERIVATIVE).T
"""From the heights on that panel to their integrals from each node to its end."""
CHECKS = np.vstack([ANTIDERIVATIVE[[8, 9, -2, -1]], WEIGHTS])
"""From a panel's heights to two middle terms of their integral's Chebyshev series, its last two, and the integral."""

TOLERANCE = 2e-10
_TOLERANCE_IF_SMOOTH = 1e-6
"""On Gauss-Lobatto nodes an integral's error is about the square of the polynomial's, if the function is smooth."""
_SMOOTH_DECAY = 100
"""A smooth function's series falls by at least this factor from its middle to its end; at a corner it does not."""
_VERY_ROUGH = 3e-3
"""A panel with this error would need splitting twice, so it is quartered at once."""
_MAX_ROUNDS = 70
_MAX_EDGES = 2000
_NO_MASS = 1e-15


class Refined(NamedTuple):
    edges: Array
    mass: Array
    """On each panel, the largest of any density."""

    def occupied(self) -> Array:
        """The edges, less the empty panels at both ends."""
        held = np.flatnonzero(self.mass > _NO_MASS)
        return self.edges[held[0] : held[-1] + 2] if len(held) else self.edges[:0]


def nodes_between(starts: Array, stops: Array) -> tuple[Array, Array]:
    """The nodes of all these panels, and their weights."""
    half = (stops - starts)[:, None] / 2
    return (starts[:, None] + half * (NODES + 1)).ravel(), (half * WEIGHTS).ravel()


def nodes(edges: Array) -> tuple[Array, Array]:
    """The nodes and weights of the panels between these sorted edges."""
    return nodes_between(edges[:-1], edges[1:])


def later_masses(masses: Array) -> Array:
    """From masses by row and panel, to the total on the panels after each but the last, with an axis for its nodes."""
    return masses[:, :0:-1].cumsum(axis=1)[:, ::-1, None]


def unsettled(checks: Array, tolerance: float = TOLERANCE) -> Mask:
    """The panels to split, given the sizes of their `CHECKS` on a first axis."""
    middle, last = np.maximum(checks[0], checks[1]), np.maximum(checks[2], checks[3])
    return np.asarray(~(last <= np.clip(middle / _SMOOTH_DECAY, tolerance, _TOLERANCE_IF_SMOOTH)))


def refine(densities: Callable[[Array, Array], Array], edges: Array, tolerance: float = TOLERANCE) -> Refined:
    """Split panels until every density is a polynomial on each.

    Args:
        densities: From the nodes and their weights to the heights, with a row for each density.
        edges: Those of the first panels, in order.
        tolerance: The error allowed on a panel where a density is not smooth.

    >>> found = refine(lambda x, weights: np.exp(-x)[None], np.array([0.0, 50.0]))
    >>> x, weights = nodes(found.edges)
    >>> round(float(np.exp(-x) @ weights), 9)
    1.0
    """
    for _ in range(_MAX_ROUNDS):
        start, width = edges[:-1], np.diff(edges)
        checks = np.abs(CHECKS @ densities(*nodes(edges)).reshape(-1, ORDER).T)
        checks = checks.reshape(len(CHECKS), -1, len(width)).max(axis=1) * (width / 2)
        rough, error = unsettled(checks, tolerance), checks[3]
        if not rough.any():
            return Refined(edges, checks[-1])
        if len(edges) > _MAX_EDGES or np.isnan(error).any():
            break
        quarters = (start + width * np.array([[0.25], [0.75]]))[:, error > _VERY_ROUGH]
        edges = np.unique(np.concatenate([edges, (start + width / 2)[rough], quarters.ravel()]))
    raise AccuracyError("the posteriors did not reach the stated accuracy; a prior may be too extreme")
