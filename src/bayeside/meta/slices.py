"""Given the heterogeneity, the mean's likelihood for any studies, tabulated, under any prior."""

from dataclasses import dataclass
from functools import cached_property
from typing import TypeAlias

import numpy as np

from bayeside.distributions import Beta, Distribution, Flat, Gamma, Mixture, Normal, StudentT
from bayeside.distributions.ends import End, Ends
from bayeside.distributions.numerical import Numerical
from bayeside.distributions.transformed import Transformed
from bayeside.meta.normal import Linear
from bayeside.meta.studies import BLOCK, Stack, Studies
from bayeside.numerics.arrays import Array, Index, Values, log_sum, quiet
from bayeside.numerics.convolution import Irregularities, log_convolution
from bayeside.numerics.interpolation import Piecewise, tabulate
from bayeside.numerics.maps import EXP, EXPIT
from bayeside.numerics.quadrature import Landmarks, log_integral

TOLERANCE = 1e-6
"""For the last terms of a table's polynomials, which overstate its error about tenfold."""

_FIRST_EDGES = np.array([[-8.5], [0.0], [8.5]])


def log_concave(prior: Distribution) -> bool:
    """Whether a prior, on the analysis scale, is known to be smooth and to leave one peak."""
    if isinstance(prior, Transformed):
        return (type(prior.base), prior.by.inverse()) in ((Beta, EXPIT), (Gamma, EXP))
    return isinstance(prior, Normal | Flat)


def _smooth(prior: Distribution) -> bool:
    return (
        all(map(_smooth, prior.components))
        if isinstance(prior, Mixture)
        else log_concave(prior) or isinstance(prior, StudentT)
    )


def approximation(studies: Studies, prior: Distribution) -> Linear:
    """The model with every likelihood made normal, and the prior too unless it could leave several peaks."""
    width = np.where(studies.informative, studies.width, 100 * studies.width.max())
    centre, sd = (float(part[0, 0]) for part in prior.axis_landmarks)
    belief = (centre, sd) if log_concave(prior) and np.isfinite(centre) else ()
    return Linear(studies.centre, width, np.ones((len(studies), 1)), *belief)


@dataclass(frozen=True, eq=False)
class Slices:
    """`table` has a row for each value of tau: the log likelihood of the mean."""

    studies: Studies
    prior: Distribution
    tau: Array
    table: Piecewise
    depth: float

    @classmethod
    def of(cls, studies: Studies, prior: Distribution, tau: Array, depth: float, log_weights: Values = 0.0) -> "Slices":
        about, (low, high) = approximation(studies, prior).given(tau).peaks, prior.axis_bounds
        about = Landmarks(np.clip(about.centres, low, high), np.minimum(about.widths, high - low))
        # With many studies the likelihood is so nearly normal that one panel holds it.
        edges, margin = about.centres + about.widths * _FIRST_EDGES[:: 1 + (len(studies) > 5)], 0.0
        if not (log_concave(prior) and studies.concave):  # any peak of any factor could be the posterior's
            spots = np.append(prior.axis_landmarks.centres, [studies.centre.min(), studies.centre.max()])
            spots = spots[np.isfinite(spots), None] + np.zeros(len(tau))
            outside = np.abs(spots - about.centres) > _FIRST_EDGES[-1] * about.widths
            edges, margin = np.vstack([edges, np.where(outside, spots, edges[0])]), 5.0
        table = tabulate(
            lambda u, row: studies.log_likelihood(u, tau[row]),
            edges,
            about,
            TOLERANCE * max(1.0, len(studies) / 1000),
            np.maximum(depth + margin + log_weights, -6.0),
            lambda u, row: prior.axis_log(u),
            (low, high),
        )
        return cls(studies, prior, tau, table, depth)

    @cached_property
    def peaks(self) -> Landmarks:
        return self.table.peaks(lambda u, row: self.prior.axis_log(u))

    @cached_property
    def _irregularities(self) -> Irregularities | None:
        if log_concave(self.prior):
            return None if self.studies.concave else Irregularities()
        return Irregularities(self.prior.axis_landmarks, corners=not _smooth(self.prior))

    def _log_joint(self, u: Array, row: Index) -> Array:
        return np.asarray(self.table(u, row) + self.prior.axis_log(u))

    @cached_property
    def log_mass(self) -> Array:
        """The log probability of the data at each value of tau."""
        marks = self.peaks
        if not log_concave(self.prior):
            marks = Landmarks.join(marks, self.prior.axis_landmarks, Landmarks.at(self.table.centre, self.table.scale))
        return log_integral(self._log_joint, marks, len(self.tau), *self.table.range)

    def log_density(self, u: Array, row: Index) -> Array:
        return np.asarray(self._log_joint(u, row) - self.log_mass[row])

    def effect(self, log_weights: Array) -> "Tabulated":
        def log_f(u: Array) -> Array:
            each = self.table(u, np.arange(len(self.tau))[:, None])
            return np.asarray(log_sum(each + (log_weights - self.log_mass)[:, None]))

        return self._tabulated(log_f, log_weights, self.peaks, self.prior)

    def prediction(self, log_weights: Array) -> "Tabulated":
        peaks = Landmarks(self.peaks.centres, np.hypot(self.peaks.widths, self.tau))
        return self._tabulated(self._blurred(self.table, self.peaks, log_weights), log_weights, peaks, Flat())

    def shrunken(self, log_weights: Array, which: Index) -> "Tabulated":
        """A study's likelihood times what the other studies predict for it."""
        own = self.studies.take(which)
        others = self.table.minus(lambda u, row: own.log_likelihood(u, self.tau[row]))
        centre, width = (part[0] for part in self.peaks)
        total = own.width**2 + self.tau**2
        borrowed = np.where(own.informative, own.width**2 / total, 1.0)
        peaks = Landmarks.at(
            own.centre + borrowed * (centre - own.centre), np.sqrt(borrowed * self.tau**2 + (borrowed * width) ** 2)
        )
        log_f = self._blurred(others, Landmarks.at(centre, 1.1 * width), log_weights)
        return self._tabulated(log_f, log_weights, peaks, _Own(own.stacks[own.stack[0]], int(own.row[0])))

    def _blurred(self, table: Piecewise, peaks: Landmarks, log_weights: Array) -> Values:
        """The density of a study's effect: at each tau, the mean's blurred by that much; then their average."""
        count, offsets = len(self.tau), (log_weights - self.log_mass)[:, None]

        def log_shares(logs: Array) -> Array:
            terms = logs.reshape(count, -1) + offsets
            return np.asarray(terms - log_sum(terms)).ravel()

        def log_f(u: Array) -> Array:
            row = np.repeat(np.arange(count), len(u))
            logs = log_convolution(
                lambda mean, i: table(mean, row[i]) + self.prior.axis_log(mean),
                np.tile(u, count),
                self.tau[row],
                peaks.take(row),
                self._irregularities,
                self.prior.axis_bounds,
                log_shares,
                quick=self._irregularities is None,
            )
            return np.asarray(log_sum(logs.reshape(count, -1) + offsets))

        return log_f

    @quiet
    def _tabulated(self, log_f: Values, log_weights: Array, peaks: Landmarks, factor: "_Factor") -> "Tabulated":
        """log_f times the factor as a distribution, given about where it peaks at each tau."""
        centres, widths, weights = peaks.centres[0], peaks.widths[0], np.exp(log_weights)
        centre = (weights / widths) @ centres / (weights / widths).sum()
        about, step = Landmarks.at(centre, np.exp(weights @ np.log(widths))), BLOCK // len(self.tau) + 1
        counts = log_weights > -self.depth
        edges = [*(centre + about.widths[0] * np.array([-5, -1.5, 0, 1.5, 5])), *centres[counts][[0, -1]].tolist()]
        edges[5:] = [x for x in edges[5:] if not edges[0] < x < edges[4]]
        edges += [min(*(centres - 6 * widths)[counts], edges[0]), max(*(centres + 6 * widths)[counts], edges[4])]
        low, high = np.multiply(factor.axis_bounds, 1 - 1e-12)
        if not self.tau.any():
            low, high = max(low, self.table.range[0][0]), min(high, self.table.range[1][0])

        def in_blocks(u: Array, row: Index) -> Array:
            flat = u.ravel()
            return np.concatenate([log_f(flat[i : i + step]) for i in range(0, u.size, step)]).reshape(u.shape)

        table = tabulate(
            in_blocks, np.array(edges)[:, None], about, TOLERANCE, self.depth, lambda u, row: factor.axis_log(u),
            (low, high),
        )  # fmt: skip
        heaviest = [0, int(log_weights.argmax())] if counts[0] else [int(log_weights.argmax())]
        marks = Landmarks(centres[heaviest, None], widths[heaviest, None])
        concave = isinstance(factor, Distribution) and log_concave(factor)
        return Tabulated(table, factor, marks if concave else Landmarks.join(marks, factor.axis_landmarks))


@dataclass(frozen=True, eq=False)
class _Own:
    """One study's likelihood."""

    stack: Stack
    row: int

    @property
    def axis_bounds(self) -> tuple[float, float]:
        return self.stack.curve.axis_bounds

    @property
    def axis_landmarks(self) -> Landmarks:
        return self.stack.peaks.take(np.array([self.row]))

    def axis_log(self, u: Values) -> Values:
        return np.reshape(self.stack.log(np.atleast_1d(u), np.array([self.row])), np.shape(u))


_Factor: TypeAlias = Distribution | _Own


@dataclass(frozen=True, eq=False, repr=False)
class Tabulated(Numerical):
    """A smooth table times a factor, a prior or a likelihood, that is kept exact because it may jump."""

    table: Piecewise
    factor: _Factor
    marks: Landmarks

    @property
    def ends(self) -> Ends:
        low, high = self.factor.axis_bounds
        return End(low, np.inf), End(high, np.inf)

    @property
    def kernel_landmarks(self) -> Landmarks:
        return self.marks

    @quiet
    def axis_log_kernel(self, u: Values) -> Values:
        (low,), (high,) = self.table.range
        # Past the table there is nothing that counts, but even a level line there must die away.
        beyond = np.maximum(np.maximum(low - u, u - high), 0.0) / (high - low)
        return self.table(u) + self.factor.axis_log(u) - beyond
