"""Gauss rules: for a function blurred by a normal curve, and for any weight that has been integrated."""

import math
from collections.abc import Callable
from functools import cache
from typing import NamedTuple

import numpy as np
from numpy.polynomial import hermite_e

from bayeside.numerics.arrays import LOG_ROOT_TAU, Array, Index, Values, quiet
from bayeside.numerics.quadrature import ANTIDERIVATIVE, NODES, Integrand, Landmarks, Panels, log_integral

# Newton steps toward the peak; nodes; and a limit for the last terms of the Hermite series, at which the sum's own
# error, being of twice their degree, is seldom above 3e-8.
_STAGES = ((1, 11, 2.5e-3), (0, 18, 2e-4), (2, 32, 2e-4), (1, 64, 2e-4))
_QUICK_STAGE = (1, 6, 5e-4)
_AT_ONCE = 25_000  # heights in one call: their temporaries then stay in cache
_AROUND = np.array([[-1.0], [0.0], [1.0]])
_AGREED = 1e-6  # for the change from one rule to the next, which is the error of the smaller
_Y, _SPACING = np.linspace(-2.9, 4.4, 81, retstep=True)
_OUTWARD = np.array([[-1.0], [1.0]]) * np.exp(_Y - np.exp(-_Y))  # from 1e-9 to 80 widths, on each side of a corner
_OUTWARD_WEIGHTS = _SPACING * _OUTWARD[1] * (1 + np.exp(-_Y))

# Until it has once freed a large block, glibc hands every mid-sized temporary back to the system, and faulting
# them in again made counts 40% slower (0.19 s against 0.135 s for 100 tables, with ten times the page faults).
# The block is never touched, and it leaves the allocator as freeing any 4 MB array would.
np.empty(2**19)


class Irregularities(NamedTuple):
    """What a rule about one peak could miss, in a function that is not log-concave."""

    marks: Landmarks = Landmarks.at(np.nan, 1.0)
    corners: bool = False
    """Whether it may bend or jump at the marks, rather than only peak there."""


@cache
def _hermite(n: int) -> tuple[Array, Array]:
    """Nodes, and the rows that take heights to the integral and to the last two terms of its Hermite series."""
    z, weights = hermite_e.hermegauss(n)
    degrees = [0, n - 2, n - 1]
    basis = hermite_e.hermevander(z, n - 1).T[degrees] / [[math.sqrt(math.factorial(d))] for d in degrees]
    return z[:, None], np.asarray(basis * weights * np.exp(z**2 / 2), dtype=float)


def _sums(log_f: Integrand, centre: Array, step: Array, item: Index, order: int) -> Array:
    """For each item the highest, first and last log heights, then the sums of `_hermite` relative to the highest."""
    (z, rule), found = _hermite(order), np.empty((6, len(item)))
    size = _AT_ONCE // order
    for part in (slice(first, first + size) for first in range(0, len(item), size)):
        logs = log_f(centre[part] + step[part] * z, item[part])
        found[:3, part] = (top := logs.max(axis=0)), logs[0], logs[-1]
        found[3:, part] = np.abs(rule @ np.exp(logs - top))
    return found


def _beside_corner(log_f: Integrand, corner: Array, step: Array, item: Index) -> Array:
    """log of the integral by double-exponential rules on both sides of a corner, or NaN where they do not settle."""
    found, size = np.empty(len(item)), _AT_ONCE // _OUTWARD.size
    for part in (slice(first, first + size) for first in range(0, len(item), size)):
        logs = log_f(corner[part] + step[part] * _OUTWARD.reshape(-1, 1), item[part]).reshape(2, len(_Y), -1)
        terms = np.exp(logs - (top := logs.max(axis=(0, 1)))) * _OUTWARD_WEIGHTS[:, None]
        total, coarse = terms.sum(axis=(0, 1)), 2 * terms[:, ::2].sum(axis=1)
        # The error of such a rule is about the square of that of every other node, unless f is cut short.
        settled = np.abs(coarse - terms.sum(axis=1)).sum(axis=0) < 3e-5 * total
        last = np.maximum(terms[:, -1], (terms[:, :-1] * np.isneginf(logs[:, 1:])).max(axis=1))
        found[part] = np.where(settled & (last.sum(axis=0) < 1e-9 * total), top + np.log(total * step[part]), np.nan)
    return found


@quiet
def log_convolution(
    log_f: Integrand,
    mean: Array,
    sd: Array,
    peak: Landmarks,
    hazards: Irregularities | None = None,
    bounds: tuple[float, float] = (-np.inf, np.inf),
    log_shares: Callable[[Array], Array] | None = None,
    quick: bool = False,
) -> Array:
    """log of the average of f over Normal(mean, sd), for each item, in whatever units and however far out.

    Gauss-Hermite rules of rising order are centred on the integrand; items that they do not settle go to the
    adaptive quadrature. `hazards` is None for a log-concave f.
    `log_shares` tells, from rough results, how much each counts: one that counts little is settled sooner.
    `quick` tries a smaller rule first, for an f that is likely to be nearly normal.
    """
    count, centre, width = len(mean), peak.centres[0], peak.widths[0]
    # Offsets from the factor that confines the integrand keep their digits.
    origin = np.where((sd < width) | (hazards is not None) & (np.abs(mean - centre) > 1e3 * sd), mean, centre)
    lead, inverse = origin - mean, 1 / sd

    def integrand(offset: Array, i: Index) -> Array:
        return np.asarray(log_f(origin[i] + offset, i) - 0.5 * np.square((lead[i] + offset) * inverse[i]))

    caution = 1.0 if hazards is None else 6.0
    both = np.hypot(sd, width)
    at, spread = (centre - origin) * (sd / both) ** 2 - lead * (width / both) ** 2, sd * (width / both)
    result, i, left, expected = np.full(count, np.nan), np.arange(count), [], spread.copy()
    for stage, (steps, order, limit) in enumerate((_QUICK_STAGE, *_STAGES) if quick else _STAGES, -quick):
        here, step = at[i], spread[i]
        for _ in range(steps):
            below, level, above = integrand(here + step * _AROUND, i)
            bend = np.fmax(2 * level - below - above, 0.25 * (step * inverse[i]) ** 2)
            move = (above - below) / (2 * bend)
            sound = np.isfinite(move + bend)
            here, step = np.where(sound, here + step * move, here), np.where(sound, step / np.sqrt(bend), step)
        top, at_left, at_right, total, *last = _sums(integrand, here, step, i, order)
        before = result[i]
        result[i], at[i], spread[i] = top + np.log(total * step), here, step
        doubt = (last[0] + last[1]) / total
        settled = doubt < limit / caution * np.maximum(np.abs(top) * 1e-7, 1.0)
        # Under tails heavier than the normal's the series diverges, though the sums converge.
        settled |= np.abs(result[i] - before) < _AGREED / caution**2
        hopeless = ~np.isfinite(top) & (hazards is not None)
        if hazards is not None:
            places, widths = hazards.marks.take(i)
            spots = np.vstack([centre[i] - origin[i], -lead[i], places - origin[i]])
            heights = np.where(np.isfinite(spots), integrand(np.where(np.isfinite(spots), spots, here), i), -np.inf)
            missed = np.abs(spots - here) < _hermite(order)[0][-1] * step
            rises = ~missed & (heights > np.fmax(np.where(spots < here, at_left, at_right), top - 24))
            missed[:2] = False
            missed[2:] &= hazards.corners | (widths < step / 2)
            hopeless |= missed.any(axis=0) | (rises & (stage > 1)).any(axis=0)
            settled &= ~(hopeless | rises.any(axis=0))
            doubt = np.where(hopeless | rises.any(axis=0), 1.0, doubt)
            result[i] = np.where(settled, result[i], np.fmax(result[i], heights.max(axis=0) + np.log(step)))
            if hazards.corners and len(places) == 1 and len(j := np.flatnonzero(missed[2] & ~rises.any(axis=0))):
                split = _beside_corner(integrand, spots[2, j], expected[i[j]], i[j])
                result[i[j]], settled[j] = np.where(np.isnan(split), result[i[j]], split), ~np.isnan(split)
        if log_shares is not None:
            shares = log_shares(np.nan_to_num(result - np.log(sd), nan=-np.inf, neginf=-np.inf))[i]
            settled |= np.isfinite(result[i]) & (shares < np.where(doubt < 0.3, -14.0, -22.0 if stage > 1 else -45.0))
        left.append(i[~settled & hopeless])
        i = i[~settled & ~hopeless]
        if not len(i):
            break
    if len(i := np.concatenate([i, *left])):
        marks = [Landmarks.at(centre[i] - origin[i], width[i]), Landmarks.at(-lead[i], sd[i])]
        marks.append(Landmarks.at(at[i], spread[i]))
        if hazards is not None:
            places, widths = hazards.marks.take(i)
            marks.append(Landmarks(places - origin[i], widths + np.zeros(len(i))))
        # A factor's peak at which the integrand is nothing would only add panels.
        centres, widths = Landmarks.join(*marks)
        heights = integrand(np.where(np.isfinite(centres), centres, at[i]), i)
        centres[:2] = np.where(heights[:2] < heights.max(axis=0) - 50, np.nan, centres[:2])
        limits = (bound - origin[i] for bound in bounds)
        result[i] = log_integral(lambda t, j: integrand(t, i[j]), Landmarks(centres, widths), len(i), *limits)
    return np.asarray(result - np.log(sd) - LOG_ROOT_TAU)


class Rules(NamedTuple):
    """A Gauss rule for each row, in arrays of shape (rows, nodes)."""

    nodes: Array
    log_weights: Array
    last_terms: Array
    """The two highest orthonormal polynomials at the nodes, on a first axis, for judging what a rule misses."""


@quiet
def gauss_rules(panels: Panels, variable: Callable[[Array], Values], order: int) -> Rules:
    """For each row of an integration, the rule that is exact for polynomials in `variable` under that integrand."""
    rows, span = len(panels.log_total), panels.stop - panels.start
    x = variable(panels.origin + panels.step * np.sinh(panels.start + span * (NODES[:, None] + 1) / 2))
    mass = panels.heights * ANTIDERIVATIVE.sum(axis=0)[:, None] * (span / 2)

    def average(values: Array) -> Array:
        return np.asarray(np.bincount(panels.row, (mass * values).sum(axis=0), rows))

    centre = average(x)
    x = x - centre[panels.row]
    jacobi, before, now, link = np.zeros((rows, order, order)), np.zeros_like(x), np.ones_like(x), np.zeros(rows)
    for n in range(order):  # Stieltjes' recurrence for the orthonormal polynomials
        jacobi[:, n, n] = middle = average(x * now**2)
        if n + 1 < order:
            ahead = (x - middle[panels.row]) * now - link[panels.row] * before
            jacobi[:, n + 1, n] = link = np.sqrt(average(ahead**2))
            before, now = now, ahead / np.maximum(link, 1e-300)[panels.row]
    nodes, vectors = np.linalg.eigh(jacobi)
    first = np.where(vectors[:, 0] == 0, 1e-150, vectors[:, 0])
    log_weights = 2 * np.log(np.abs(first)) + panels.log_total[:, None]
    return Rules(centre[:, None] + nodes, log_weights, np.array([vectors[:, -2], vectors[:, -1]]) / first)
