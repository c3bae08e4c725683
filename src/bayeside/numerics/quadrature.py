"""Adaptive quadrature of many positive functions at once, in log space and to relative accuracy.

The caller names landmarks: a centre and a width for each place where a factor of the integrand peaks
or breaks. Two rays leave each landmark, on which t = centre ± 4 width sinh(y), so that panels grow
geometrically and peaks a million widths apart are both seen. Panels include their end points, which
is what reveals a peak that lies between landmarks. They are split until each agrees with a polynomial,
and the outermost rays grow until nothing is left beyond them.

SciPy 1.17's `tanhsinh`, split at the peak, took 40 times as long on 500 normal curves, and leaves no panels to reuse.
"""

from collections.abc import Callable
from dataclasses import dataclass
from typing import NamedTuple, TypeAlias

import numpy as np
from numpy.polynomial import chebyshev, legendre

from bayeside.errors import AccuracyError
from bayeside.numerics.arrays import EPSILON, Array, Index, Values, quiet

Integrand: TypeAlias = Callable[[Array, Index], Array]
"""log f(t) for t of shape (nodes, panels), given the row that each panel belongs to."""

ORDER = 17
_EDGE = 1 - 1e-11  # just inside the panel, so that a jump at its end is seen from the right side
NODES = np.concatenate([[-_EDGE], legendre.Legendre.basis(ORDER - 1).deriv().roots().real, [_EDGE]])
_COEFFICIENTS = np.linalg.inv(chebyshev.chebvander(NODES, ORDER - 1))
ANTIDERIVATIVE = chebyshev.chebint(_COEFFICIENTS, lbnd=-1)
"""From values at the nodes to the Chebyshev series of their integral from -1."""
_RULE = np.vstack([ANTIDERIVATIVE.sum(axis=0), _COEFFICIENTS[-2:]])
_FRACTIONS = (NODES[:, None] + 1) / 2

_SIDES = np.array([[0], [1]])
_STRETCH = 4.0
_LADDER = np.array([0.0, 0.55, 1.1, 2.0, 4.0, 9.0, np.inf])
_MAX_ROUNDS = 120
_MAX_PANELS_A_RAY = 1000
_ROWS_AT_ONCE = 512
_BLOCK = 1024  # panels in one call of the integrand: its temporaries then stay in cache


class Landmarks(NamedTuple):
    """Centres and widths, of shape (landmarks, rows or 1). A centre that is not finite is passed over."""

    centres: Array
    widths: Array

    @classmethod
    def at(cls, centre: Values, width: Values) -> "Landmarks":
        """One landmark, or one for each row."""
        nothing = np.zeros((1, np.broadcast(centre, width).size))
        return cls(nothing + centre, nothing + width)

    @classmethod
    def join(cls, *parts: "Landmarks") -> "Landmarks":
        rows = np.zeros(np.broadcast_shapes(*(part.centres.shape[1:] for part in parts)))
        return cls(np.concatenate([p.centres + rows for p in parts]), np.concatenate([p.widths + rows for p in parts]))

    def take(self, rows: Index | slice) -> "Landmarks":
        return self if self.centres.shape[1] == 1 else Landmarks(self.centres[:, rows], self.widths[:, rows])


@dataclass(frozen=True)
class Panels:
    """A finished integration. On each panel t = origin + step sinh(y), for y from `start` to `stop`."""

    row: Index
    origin: Array
    step: Array
    start: Array
    stop: Array
    heights: Array
    """The integrand in y at the nodes, as a share of the row's total."""
    log_total: Array


def log_integral(
    log_f: Integrand, marks: Landmarks, rows: int = 1, lower: Values = -np.inf, upper: Values = np.inf
) -> Array:
    """log of the integral of exp(log_f) from `lower` to `upper`, for each row, in bounded memory."""
    if 0 < rows <= _ROWS_AT_ONCE:
        return integrate(log_f, marks, rows, lower, upper, total_only=True).log_total
    lower, upper, total = np.broadcast_to(lower, rows), np.broadcast_to(upper, rows), np.empty(rows)
    for first in range(0, rows, _ROWS_AT_ONCE):
        part = slice(first, first + _ROWS_AT_ONCE)

        def log_part(t: Array, row: Index, first: int = first) -> Array:
            return log_f(t, row + first)

        total[part] = log_integral(log_part, marks.take(part), len(total[part]), lower[part], upper[part])
    return total


@quiet
def integrate(
    log_f: Integrand,
    marks: Landmarks,
    rows: int,
    lower: Values,
    upper: Values,
    tolerance: float = 2e-8,
    *,
    total_only: bool = False,
) -> Panels:
    """Panels on each of which a polynomial matches the integrand to `tolerance` of the row's total.

    For a smooth integrand the error of the total is nearer the square of that. With `total_only`, the panels keep
    just their outermost height: carrying all of them from round to round costs time and memory.
    """
    origin, step, end, limit = _rays(marks, rows, lower, upper)
    rung, new_ray = np.nonzero(_LADDER[:-1, None] < end)
    new_start, new_stop = _LADDER[rung], np.minimum(_LADDER[rung + 1], end[new_ray])
    kept = [*range(6), -1] if total_only else list(range(ORDER + 6))
    ray, state = new_ray[:0], np.empty((len(kept), 0))
    for _ in range(_MAX_ROUNDS):
        fresh = [
            _evaluate(log_f, origin[r], step[r], r % rows, new_start[i : i + _BLOCK], new_stop[i : i + _BLOCK])[kept]
            for i in range(0, len(new_ray), _BLOCK)
            for r in [new_ray[i : i + _BLOCK]]
        ]
        ray, state = np.concatenate([ray, new_ray]), np.concatenate([state, *fresh], axis=1)
        (start, stop, peak, mass, error, noise), heights, row = state[:6], state[6:], ray % rows
        top = np.full(rows, -1e300)
        np.maximum.at(top, row, peak)
        scale = np.exp(peak - top[row])
        total = np.bincount(row, mass * scale, rows)
        share = scale / np.maximum(total, 1e-300)[row]
        split = (error - noise) * share > tolerance
        grow = (heights[-1] * share > tolerance / 1000) & (stop == end[ray]) & (stop < limit[ray]) & (peak > -1e13)
        if not (split.any() or grow.any()):
            # Rounding excuses an error only where the total is so far out that its logarithm is all that counts.
            if np.any((np.bincount(row, error * share, rows) > 2e-6) & (np.abs(top) < 1e4)):
                break
            return Panels(row, origin[ray], step[ray], start, stop, heights * share, top + np.log(total))
        if len(ray) > _MAX_PANELS_A_RAY * len(origin) or np.any(np.abs(step[ray[grow]] * np.sinh(stop[grow])) > 1e290):
            break
        grown = ray[grow]
        end[grown] = np.minimum(np.minimum(2 * end[grown], limit[grown]), np.log(1e295) - np.log(np.abs(step[grown])))
        cornered = (start == 0) & (stop < _LADDER[1] / 3)  # trouble at the landmark itself: close in on it faster
        pieces = np.where((cornered | (error > 1e-4 * mass))[split], 4, 2)
        parent = np.repeat(np.flatnonzero(split), pieces)
        piece = np.arange(len(parent)) - np.repeat(np.cumsum(pieces) - pieces, pieces)
        left, right = ((piece + _SIDES) / np.repeat(pieces, pieces)) ** np.where(cornered[parent], 4, 1)
        new_ray = np.concatenate([ray[parent], grown])
        new_start = np.concatenate([start[parent] * (1 - left) + stop[parent] * left, stop[grow]])
        new_stop = np.concatenate([start[parent] * (1 - right) + stop[parent] * right, end[grown]])
        ray, state = ray[~split], state.compress(~split, axis=1)
    raise AccuracyError("an integral did not reach the stated accuracy; the prior or the data may be too extreme")


def _rays(marks: Landmarks, rows: int, lower: Values, upper: Values) -> tuple[Array, Array, Array, Array]:
    """Each ray's origin, signed step, first extent and furthest extent in y. Ray i serves row i % rows."""
    columns = np.arange(rows)
    centres, widths = marks.centres + np.zeros(rows), marks.widths + np.zeros(rows)
    usable = np.isfinite(centres + widths)
    if not usable.all():  # a repeated landmark adds no panel
        spare, found = usable.argmax(axis=0), usable.any(axis=0)
        centres = np.where(usable, centres, np.where(found, centres[spare, columns], 0.0))
        widths = np.where(usable, widths, np.where(found, widths[spare, columns], 1.0))
    centres = np.minimum(np.maximum(centres, lower), upper)
    order = centres.argsort(axis=0)
    centres, widths = centres[order, columns], widths[order, columns]
    widths = np.maximum(widths, 1e-14 * np.abs(centres) + 1e-300)
    # A wide landmark beside a narrow one must start with panels as fine as its neighbour's.
    step = _STRETCH * (widths + np.abs(centres[:, None] - centres) / _STRETCH).min(axis=1)
    room = np.empty((2, *centres.shape))
    room[0, 1:] = room[1, :-1] = (centres[1:] - centres[:-1]) / 2
    room[0, 0], room[1, -1] = centres[0] - lower, upper - centres[-1]
    limit = np.arcsinh(room / step)
    end = limit.copy()
    for side, outer in ((0, 0), (1, -1)):
        reach = (8 * widths - np.abs(centres - centres[outer])).max(axis=0)
        end[side, outer] = np.minimum(limit[side, outer], np.maximum(np.arcsinh(reach / step[outer]), _LADDER[3]))
    return np.concatenate([centres, centres]).ravel(), np.concatenate([-step, step]).ravel(), end.ravel(), limit.ravel()


def _evaluate(log_f: Integrand, origin: Array, step: Array, row: Index, start: Array, stop: Array) -> Array:
    """For each panel: start, stop, log peak, mass, error, the error that rounding explains, then the heights."""
    span = stop - start
    y = start + span * _FRACTIONS
    grown = np.expm1(y)
    sinh = grown * (0.5 + 0.5 / (grown + 1))
    t = origin + step * sinh
    logs = log_f(t, row) + np.log(np.abs(step) * (grown + 1 - sinh))
    peak = np.maximum(logs.max(axis=0), -1e300)
    if not np.all(peak < np.inf):
        raise AccuracyError("an integrand could not be evaluated; the prior or the data may be too extreme")
    state = np.empty((ORDER + 6, len(row)))
    heights = np.exp(logs - peak, out=state[6:])
    mass, *last = np.abs(_RULE @ heights) * (span / 2)
    noise = mass * EPSILON * (8 * np.abs(peak) + 16 * np.abs(t[0]) / (np.abs(t[-1] - t[0]) + 1e-300))
    state[:6] = start, stop, peak, mass, last[0] + last[1], noise
    return state
