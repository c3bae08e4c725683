"""A likelihood that is itself an integral, worked out once for the many integrals that it enters."""

from dataclasses import dataclass, field
from functools import cached_property

import numpy as np

from bayeside.distributions.curve import Curve
from bayeside.distributions.ends import Ends
from bayeside.numerics import chebyshev
from bayeside.numerics.arrays import Array, Values, quiet
from bayeside.numerics.maps import Map
from bayeside.numerics.quadrature import Landmarks

_TOLERANCE = 1e-9
_HALVINGS = 7
"""A cell that still has no polynomial after so many holds a corner."""


@dataclass(frozen=True)
class Tabulated(Curve):
    """`curve`, through polynomials in its log, each fitted when its cell is first asked for.

    `interpolation.tabulate` must be told where accuracy matters, and here that depends on priors yet to come. So cells
    have a fixed place: they are the unit steps of arcsinh((u - centre) / (2 width)), and widen away from the peak.
    A cell that no polynomial matches is halved; one that holds a corner is left to the curve itself.
    """

    curve: Curve
    _fitted: dict[tuple[int, float], Array] = field(default_factory=dict, compare=False, repr=False)
    """Coefficients by the number of halvings and the cell. They are NaN where no polynomial matches."""

    @property
    def axis(self) -> Map:
        return self.curve.axis

    @property
    def ends(self) -> Ends:
        return self.curve.ends

    @cached_property
    def axis_landmarks(self) -> Landmarks:
        return self.curve.axis_landmarks

    @cached_property
    def _centre_and_scale(self) -> tuple[float, float]:
        centres, widths = self.axis_landmarks
        return float(centres[0, 0]), 2 * float(widths[0, 0])

    @quiet
    def axis_log(self, u: Values) -> Values:
        centre, scale = self._centre_and_scale
        points = np.ravel(u).astype(float)
        places = np.arcsinh((points - centre) / scale)
        found = np.full(points.shape, np.nan)
        for halvings in range(_HALVINGS + 1):
            wanted = np.isnan(found) & np.isfinite(places)
            if not wanted.any():
                break
            found[wanted] = self._interpolated(places[wanted] * 2**halvings, halvings)
        unmatched = np.isnan(found)
        if unmatched.any():
            found[unmatched] = self.curve.axis_log(points[unmatched])
        return found.reshape(np.shape(u))

    def _interpolated(self, places: Array, halvings: int) -> Array:
        """At these places, counted in cells that have been halved so many times."""
        cells, which = np.unique(np.floor(places), return_inverse=True)
        new = [cell for cell in cells.tolist() if (halvings, cell) not in self._fitted]
        if new:
            self._fit(np.array(new), halvings)
        coefficients = np.array([self._fitted[halvings, cell] for cell in cells.tolist()]).T
        return chebyshev.evaluate(coefficients, which, 2 * (places - cells[which]) - 1)

    def _fit(self, cells: Array, halvings: int) -> None:
        centre, scale = self._centre_and_scale
        nodes = centre + scale * np.sinh(chebyshev.nodes(cells, cells + 1) / 2**halvings)
        logs = np.asarray(self.curve.axis_log(nodes))
        fitted = np.where(chebyshev.misfit(logs) < _TOLERANCE, chebyshev.coefficients(logs), np.nan)
        for cell, coefficients in zip(cells.tolist(), fitted.T, strict=True):
            self._fitted[halvings, cell] = coefficients
