"""Piecewise polynomials that stand in for the logs of many costly functions, refined where they carry weight.

SciPy 1.17's `PPoly` has one set of breakpoints; one for each of 100 rows took five times as long to evaluate.
"""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from bayeside.errors import AccuracyError
from bayeside.numerics import chebyshev
from bayeside.numerics.arrays import Array, Index, Values, quiet
from bayeside.numerics.chebyshev import ORDER
from bayeside.numerics.quadrature import Integrand, Landmarks

NEGLIGIBLE = 17.0
"""How far, in logs, a function is followed past the depth to which it keeps its relative accuracy."""

_MAX_ROUNDS = 250
_MAX_PANELS_A_ROW = 2000


@dataclass(frozen=True, eq=False)
class Piecewise:
    """A function for each row. Past a row's panels it goes on as a straight line, level at most."""

    row: Index
    low: Array
    high: Array
    values: Array
    """At the nodes, of shape (ORDER, panels). Panels are in order of row, then of place."""
    centre: Array
    scale: Array

    @property
    def nodes(self) -> Array:
        return chebyshev.nodes(self.low, self.high)

    @cached_property
    def _outermost(self) -> tuple[Index, Index]:
        first = np.searchsorted(self.row, np.arange(len(self.centre) + 1))
        return first[:-1], first[1:] - 1

    @property
    def range(self) -> tuple[Array, Array]:
        first, last = self._outermost
        return self.low[first], self.high[last]

    @cached_property
    def _lookup(self) -> tuple[Array, Index, Array, Array, Array]:
        """Where each row's pieces start, the shift from there to their numbers, and their middles, inverse
        half-widths and coefficients. Each row has a straight piece at both ends."""
        (first, last), rows = self._outermost, np.arange(len(self.centre))
        middle, half = (self.low + self.high) / 2, (self.high - self.low) / 2
        powers = chebyshev.coefficients(self.values)
        degrees, lines = np.arange(ORDER - 1, -1, -1), np.zeros((2, ORDER, len(rows)))
        lines[0, -2] = np.maximum(-(degrees * (-1.0) ** degrees) @ powers[:, first], 0.0)
        lines[1, -2] = np.minimum(degrees @ powers[:, last], 0.0)
        lines[:, -1] = self.values[0, first], self.values[-1, last]
        starts = np.concatenate([self.low, np.full(len(rows), -np.inf), self.high[last]])
        order = np.lexsort((starts, owner := np.concatenate([self.row, rows, rows])))
        before = first + 2 * rows
        edges = np.full((len(rows), 1 << int((last - first).max() + 2).bit_length()), np.inf)
        edges[owner[order], np.arange(len(order)) - before[owner[order]]] = starts[order]
        middles, halves = np.concatenate([middle, *self.range]), np.concatenate([half, half[first], half[last]])
        coefficients = np.ascontiguousarray(np.concatenate([powers, *lines], axis=1)[:, order])
        return edges, before - rows * edges.shape[1], middles[order], 1 / halves[order], coefficients

    @quiet
    def __call__(self, x: Values, row: int | Index = 0) -> Array:
        edges, shifts, middles, inverses, coefficients = self._lookup
        x = np.maximum(np.minimum(x, 1e150), -1e150)
        if len(edges) == 1:
            panel = edges[0, 1:].searchsorted(x + 0 * row, side="right")
        else:  # a binary search in every row at once
            panel = row * (step := edges.shape[1])
            while step := step // 2:
                panel = panel + step * (x >= edges.take(panel + step))
            panel += shifts[row]
        return chebyshev.evaluate(coefficients, panel, (x - middles[panel]) * inverses[panel])

    def minus(self, f: Integrand) -> "Piecewise":
        """Less a function that is at least as smooth."""
        return replace(self, values=self.values - f(self.nodes, self.row))

    @quiet
    def peaks(self, log_weight: Integrand) -> Landmarks:
        """For each row, the mean and SD of exp(function + weight), roughly, and none the worse for a heavy tail."""
        x, (first, _) = self.nodes, self._outermost
        logs = self.values + log_weight(x, self.row)
        height = np.exp(logs - np.maximum.reduceat(logs.max(axis=0), first)[self.row])
        area = np.add.reduceat(np.trapezoid(height, x, axis=0), first)
        core = height**2 * np.gradient(x, axis=0)
        centre = np.add.reduceat((core * x).sum(axis=0), first) / np.add.reduceat(core.sum(axis=0), first)
        return Landmarks.at(centre, 0.4 * area)


@quiet
def tabulate(
    f: Integrand,
    edges: Array,
    about: Landmarks,
    tolerance: float,
    depth: Values = np.inf,
    log_weight: Callable[[Array, Index], Values] = lambda x, row: 0.0,
    limits: tuple[Values, Values] | None = None,
    weight_alone: bool = False,
) -> Piecewise:
    """Match f to `tolerance` wherever f + log_weight is within `depth` of its row's peak, and ever less well below.

    `edges`, of shape (edges, rows), bound the first panels, and `about` is one centre and scale for each row.
    Given `limits`, panels are added toward them until what lies beyond is negligible. With `weight_alone`, it is
    log_weight itself, without f, that says where accuracy matters.
    """
    rows = edges.shape[1]
    centre, scale, depth = (np.zeros(rows) + a for a in (about.centres[0], about.widths[0], depth))
    edges = np.sort(edges if limits is None else np.clip(edges, *limits), axis=0)
    lower, upper = (np.zeros(rows) + a for a in limits or (edges[0], edges[-1]))
    least, most = edges[0].copy(), edges[-1].copy()
    place, new_row = np.nonzero(np.diff(edges, axis=0) > 0)
    new = np.array([edges[place, new_row], edges[place + 1, new_row], np.full(len(place), np.inf)])
    row, state = new_row[:0], np.empty((ORDER + 7, 0))
    for _ in range(_MAX_ROUNDS):
        x = chebyshev.nodes(new[0], new[1])
        found = f(x, new_row)
        if not np.isfinite(found).all():
            break
        weight = log_weight(x, new_row) + np.log(scale[new_row] + np.abs(x - centre[new_row]))
        if not weight_alone:
            weight = weight + found
        fresh = np.vstack([new, chebyshev.misfit(found), weight.max(axis=0), weight[0], weight[-1], found])
        row, state = np.concatenate([row, new_row]), np.concatenate([state, fresh], axis=1)
        low, high, before, error, peak, at_low, at_high = state[:7]
        top = np.full(rows, -1e300)
        np.maximum.at(top, row, peak)
        drop, floor = np.maximum(top[row] - peak - error, 0.0), (top - depth - NEGLIGIBLE)[row]
        # A cusp is closed in on only until its panel is too narrow to matter.
        allowed = tolerance * (1 + drop) * np.exp(np.maximum(drop - depth[row], 0.0))
        allowed = allowed * np.maximum(0.05 * scale[row] / (high - low), 1.0)
        noise = (error > before / 2) & (error < 30 * allowed)  # splitting did not help: it is f's own error
        split = (error > allowed) & ~noise & (high - low > 1e-12 * np.abs(high))
        left = row[(low == least[row]) & (low > lower[row]) & (at_low > floor)]
        right = row[(high == most[row]) & (high < upper[row]) & (at_high > floor)]
        if not (split.any() or len(left) or len(right)):
            order = np.lexsort((low, row))
            return Piecewise(row[order], low[order], high[order], state[7:, order], centre, scale)
        if len(row) > _MAX_PANELS_A_ROW * rows:
            break
        middle = _halfway(low[split], high[split], centre[row[split]], 8 * scale[row[split]])
        was_least, was_most = least[left], most[right]
        least[left] = np.maximum(was_least - 2 * np.abs(was_least - centre[left]) - scale[left], lower[left])
        most[right] = np.minimum(was_most + 2 * np.abs(was_most - centre[right]) + scale[right], upper[right])
        new_row = np.concatenate([row[split], row[split], left, right])
        new = np.array(
            [
                np.concatenate([low[split], middle, least[left], was_most]),
                np.concatenate([middle, high[split], was_least, most[right]]),
                np.concatenate([error[split], error[split], np.full(len(left) + len(right), np.inf)]),
            ]
        )
        row, state = row[~split], state[:, ~split]
    raise AccuracyError("a table did not reach the stated accuracy; the prior or the data may be too extreme")


def _halfway(low: Array, high: Array, centre: Array, scale: Array) -> Array:
    """Far from the centre, halfway in orders of magnitude."""
    far = centre + scale * np.sinh((np.arcsinh((low - centre) / scale) + np.arcsinh((high - centre) / scale)) / 2)
    return np.asarray(np.where((far > low) & (far < high), far, (low + high) / 2))
