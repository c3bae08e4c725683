"""Running integrals read off the panels of a finished quadrature."""

import numpy as np

from bayeside.numerics.arrays import Array, Flags, Index, quiet
from bayeside.numerics.quadrature import ANTIDERIVATIVE, NODES, Landmarks, Panels

TOLERANCE = 2e-10
"""What to ask of the quadrature, for running integrals good to about 1e-11 of the total."""


class Cumulative:
    """The share of each row's integral that lies below or above any point."""

    @quiet
    def __init__(self, panels: Panels) -> None:
        t = panels.origin + panels.step * np.sinh([panels.start, panels.stop])
        order = np.lexsort((t.max(axis=0), t.min(axis=0), panels.row))
        self.log_total = panels.log_total
        self._row, self._origin, self._step = panels.row[order], panels.origin[order], panels.step[order]
        self._start, self._span = panels.start[order], (panels.stop - panels.start)[order]
        self._heights = panels.heights[:, order]
        self._series = ANTIDERIVATIVE @ self._heights * (self._span / 2)
        # Complex numbers sort by real part first, so one binary search finds both the row and the panel.
        self._keys = self._row + 1j * t.min(axis=0)[order]
        self._first = np.searchsorted(self._row, np.arange(len(self.log_total) + 1))
        self._mass = self._series.sum(axis=0)
        place = np.arange(len(order)) - self._first[self._row]
        grid = np.zeros((len(self.log_total), place.max() + 1))
        grid[self._row, place] = self._mass
        self._before = np.cumsum(grid, axis=1)[self._row, place] - self._mass
        self._after = np.cumsum(grid[:, ::-1], axis=1)[:, ::-1][self._row, place] - self._mass

    @quiet
    def share(self, t: Array, row: Index, upper: Flags) -> Array:
        """The share above `t` where `upper`, and below it elsewhere."""
        found = np.searchsorted(self._keys, row + 1j * np.clip(t, -1e300, 1e300), side="right") - 1
        i = np.maximum(found, self._first[row])
        y = np.arcsinh((t - self._origin[i]) / self._step[i])
        angle = np.arccos(np.clip(2 * (y - self._start[i]) / self._span[i] - 1, -1, 1))
        inner = (self._series[:, i] * np.cos(np.arange(len(self._series))[:, None] * angle)).sum(axis=0)
        within = np.where(upper == (self._step[i] > 0), self._mass[i] - inner, inner)
        return np.asarray(np.where(upper, self._after[i], self._before[i]) + within)

    @quiet
    def bulk(self) -> Landmarks:
        """For each row, a point near the median and the width of a normal curve as high as the integrand there."""
        i = self._first[:-1] + np.bincount(self._row, self._before < 0.5).astype(int) - 1
        wanted = np.where(self._step[i] > 0, 0.5 - self._before[i], 0.5 - self._after[i])
        running = np.polynomial.chebyshev.chebvander(NODES, len(self._series) - 1) @ self._series[:, i]
        node = np.abs(running - wanted).argmin(axis=0)
        y = self._start[i] + self._span[i] * (NODES[node] + 1) / 2
        height = self._heights[:, i].max(axis=0) / np.abs(self._step[i] * np.cosh(y))
        return Landmarks.at(self._origin[i] + self._step[i] * np.sinh(y), 0.4 / height)
