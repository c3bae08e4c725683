"""How many patients a prior is worth: its effective sample size, by three methods.

The ELIR (Neuenschwander et al. 2020) is the prior's mean of its own information, minus the second derivative of its
log density, over one observation's. Morita, Thall and Müller (2008) compare the two at one point, here the mode.
Derivatives are taken on the natural parameter: the log odds, the log rate, or the mean itself.
"""

import math
from dataclasses import dataclass, replace

import numpy as np
from scipy import special

from bayeside import checks
from bayeside.distributions import Beta, Distribution, Gamma, Mixture, Normal, StudentT, Uniform
from bayeside.distributions.base import need_distribution
from bayeside.errors import InputError
from bayeside.evidence import find_measure
from bayeside.numerics.arrays import Array, Index, Values, log_sum, quiet
from bayeside.numerics.maps import EXP, EXPIT, IDENTITY, Map
from bayeside.numerics.quadrature import log_integral
from bayeside.numerics.roots import solve
from bayeside.priors.earlier import parts
from bayeside.priors.explained import WorthEvents, own_measure
from bayeside.terms import MeasureName

METHODS = ("elir", "moment", "morita")

_ROUNDING = 1e-11
"""A mixture's ELIR is a difference. Below this share of its terms, it is zero."""
_MODE_GRID = np.linspace(-12, 12, 481)
"""Where a mixture's mode is looked for, in widths from each component's centre."""
_LARGEST_LOG_COUNT = 300
"""Keeps the square of a gamma's derivative finite."""


def ess(
    prior: Distribution, method: str = "elir", sd: float | None = None, *, measure: MeasureName | None = None
) -> float:
    """How many patients is this prior worth? Its effective sample size.

    A prior on 0 to 1 is taken to be for a proportion. A gamma prior is taken to be for a rate, and its worth is in
    person-time. The methods can differ tenfold for a mixture, so name the one that you report.

    Args:
        prior: A proper prior, in clinical units.
        method: "elir" is the expected local information ratio (Neuenschwander et al. 2020). "moment" matches a
            conjugate prior's mean and variance. "morita" uses the curvature at the mode.
        sd: The SD of one observation on the analysis scale, which all but proportions and rates need. For a ratio, 2
            gives the worth in events.
        measure: What the prior is for, where its family does not show it, such as "rate" for a log-normal prior.

    >>> ess(Beta(20, 80)), round(ess(Normal(0, 2), sd=10), 6)
    (100.0, 25.0)
    """
    method = checks.choice("method", method, METHODS)
    prior = need_distribution("prior", prior)
    measure = measure or own_measure(prior)
    if not prior.proper or prior.rows is not None:
        raise InputError(f"{prior!r:.80} is not one proper distribution, so it has no effective sample size")
    in_events = isinstance(prior, WorthEvents) and sd is None
    sampling, prior = _sampling(prior.transform(IDENTITY), sd, measure)
    sampling = replace(sampling, timed=in_events)
    if method == "moment":
        worth = _moment(prior, sampling)
    else:
        mixture = _differentiable_mixture(prior, sampling.axis)
        worth = _elir(mixture, sampling) if method == "elir" else _morita(mixture, prior, sampling)
    if not 0 <= worth < math.inf:
        why = "is negative" if worth < 0 else "is not finite"
        name = {"elir": "ELIR", "moment": "moment", "morita": "Morita"}[method]
        raise InputError(f"the {name} effective sample size does not exist here: its formula {why}")
    return float(worth)


@dataclass(frozen=True)
class _Sampling:
    """One observation: yes or no (expit), a count in unit time (exp), or normal with this SD (identity)."""

    axis: Map
    sd: float = 1.0
    timed: bool = False
    """Whether a rate's observation is an exponential time to one event, in place of a count."""

    def log_information(self, u: Values) -> Values:
        """Fisher's information about u."""
        if self.timed:
            return np.zeros_like(u)
        return self.axis.log_slope(u) - 2 * math.log(self.sd)


def _sampling(prior: Distribution, sd: float | None, measure: MeasureName | None) -> tuple[_Sampling, Distribution]:
    """What one observation is, and the prior on the scale of that observation's mean."""
    named = None if measure is None else find_measure(measure)
    if sd is not None:
        if named is None and (_made_of(prior, Gamma) or _made_of(prior, Beta)):
            raise InputError("a proportion or a rate has its own variance; leave out sd")
        axis = prior.axis if named is None else named.axis
        on_axis = prior.within("this measure", *axis.range).transform(axis.inverse())
        return _Sampling(IDENTITY, checks.positive("sd", sd)), on_axis
    name = _evident_measure(prior) if named is None else named.name
    if name not in ("proportion", "rate"):
        raise InputError(
            "there is no effective sample size without the SD of one observation; give it as sd: "
            "for a ratio it is on the log scale, where 2 gives the worth in events"
        )
    axis = EXPIT if name == "proportion" else EXP
    return _Sampling(axis), prior.within(f"a {name}", *axis.range)


def _made_of(prior: Distribution, family: type[Distribution]) -> bool:
    return all(isinstance(part, family) for _, part in parts(prior))


def _evident_measure(prior: Distribution) -> MeasureName | None:
    low, high = prior.support
    if low >= 0 and high <= 1:
        return "proportion"
    return "rate" if _made_of(prior, Gamma) else None


def _moment(prior: Distribution, sampling: _Sampling) -> float:
    """The size of the conjugate prior with the same mean and variance."""
    spread = prior.sd()
    if not math.isfinite(spread):
        raise InputError("the moment effective sample size does not exist here: the prior has no variance")
    if sampling.axis == IDENTITY:
        return float((sampling.sd / spread) ** 2)
    mean = prior.mean()
    if sampling.timed:
        return float((mean / spread) ** 2)
    if sampling.axis == EXP:
        return float(mean / spread / spread)
    return float(mean * (1 - prior).mean() / spread**2 - 1)


def _differentiable_mixture(prior: Distribution, axis: Map) -> Mixture:
    weighted = [(weight, part) for weight, part in parts(prior) if weight > 0]
    log_weights = [math.log(weight) for weight, _ in weighted]
    return Mixture.from_logs(log_weights, [_differentiable(part, axis) for _, part in weighted])


def _differentiable(part: Distribution, axis: Map) -> Distribution:
    """A component whose derivatives are known, with its density on the axis."""
    part = Beta(1, 1) if part == Uniform(0, 1) and axis == EXPIT else part
    if isinstance(part, Beta | Gamma) and part.axis == axis:
        return part
    on_axis = part.transform(axis.inverse())
    if isinstance(on_axis, Normal) or (isinstance(on_axis, StudentT) and axis == IDENTITY):
        return on_axis
    raise InputError(
        "the ELIR and Morita methods need a beta, gamma or normal prior, or a mixture of them; "
        "use the moment method, or fit a mixture first"
    )


def _derivatives(part: Distribution, u: Values) -> tuple[Values, Values]:
    """The first and second derivatives of the log density on the axis."""
    match part:
        case Beta(a=a, b=b):
            x, rest = special.expit(u), special.expit(-u)
            return a * rest - b * x, -(a + b) * x * rest
        case Gamma(shape=shape, rate=rate):
            expected = rate * np.exp(np.minimum(u, _LARGEST_LOG_COUNT - math.log(rate)))
            return shape - expected, -expected
        case StudentT(df=df, loc=loc, scale=scale):
            room = df * scale**2 + (u - loc) ** 2
            return -(df + 1) * (u - loc) / room, (df + 1) * (1 - 2 * df * scale**2 / room) / room
    assert isinstance(part, Normal)
    return (part.location - u) / part.spread / part.spread, -(part.spread**-2) + 0 * u


@quiet
def _component_elir(part: Distribution, sampling: _Sampling) -> float:
    """In closed form."""
    if isinstance(part, Beta | Gamma):
        return _conjugate_elir(part, sampling)
    if isinstance(part, StudentT):
        return float((part.df + 1) / (part.df + 3) * (sampling.sd / part.scale) ** 2)
    assert isinstance(part, Normal)
    if sampling.axis == IDENTITY:
        return float((sampling.sd / part.spread) ** 2)
    # One observation's information has the inverse exp(-u) for a count, and 2 + exp(-u) + exp(u) for a yes or no.
    mean_exp_minus_u, mean_exp_u = (np.exp(sign * part.location + part.spread**2 / 2) for sign in (-1, 1))
    if sampling.axis == EXP:
        return float(mean_exp_minus_u / part.spread**2)
    return float((2 + mean_exp_minus_u + mean_exp_u) / part.spread**2)


def _conjugate_elir(part: Beta | Gamma, sampling: _Sampling) -> float:
    """a + b, or a gamma's rate. A shape of exactly 1 gives no curvature at its end, and loses its term."""
    smallest_shape = min(part.a, part.b) if isinstance(part, Beta) else part.shape
    if smallest_shape < 1:
        raise InputError(
            "the ELIR effective sample size does not exist, since a shape is below 1; use the moment method"
        )
    if isinstance(part, Beta):
        return float((part.b if part.a > 1 else 0) + (part.a if part.b > 1 else 0))
    if sampling.timed:
        return float(part.shape - 1)
    return float(part.rate) if part.shape > 1 else 0.0


def _log_terms(mixture: Mixture, u: Values) -> Array:
    """For each component, the log of its weight times its density."""
    weighted = zip(mixture.log_weights, mixture.components, strict=True)
    return np.array([log_weight + part.axis_log(u) for log_weight, part in weighted])


@quiet
def _disagreement(mixture: Mixture, u: Values) -> tuple[Array, Array]:
    """At u, the log of each component's share of the density, and the log variance of their scores.

    A score is the derivative of a log density. The variance is summed over pairs, so that nothing cancels.
    """
    logs = _log_terms(mixture, u)
    log_shares = np.nan_to_num(logs - log_sum(logs), nan=-np.inf, neginf=-np.inf)
    scores = np.array([_derivatives(part, u)[0] for part in mixture.components])
    j, k = np.triu_indices(len(scores), 1)
    return log_shares, log_sum(log_shares[j] + log_shares[k] + 2 * np.log(np.abs(scores[j] - scores[k])))


def _elir(mixture: Mixture, sampling: _Sampling) -> float:
    """The components' mean ELIR, less the expected variance of their scores over one observation's information.

    Taken apart like this, the singular part is in closed form and what is integrated is positive.
    """
    weighted = zip(mixture.weights, mixture.components, strict=True)
    mean_elir = sum(weight * _component_elir(part, sampling) for weight, part in weighted)
    if len(mixture.components) == 1:
        return float(mean_elir)
    on_axis = Mixture.from_logs(mixture.log_weights, [c.transform(c.axis.inverse()) for c in mixture.components])
    # This is added to the integrand and then taken off, so that a loss of next to nothing need not be resolved.
    log_offset = math.log(mean_elir) if 0 < mean_elir < math.inf else 0.0

    def log_integrand(u: Array, row: Index) -> Array:
        log_density, (_, log_variance) = on_axis.axis_log(u), _disagreement(mixture, u)
        log_loss = log_density + log_variance - sampling.log_information(u)
        return np.asarray(np.logaddexp(log_loss, log_density + log_offset))

    loss = np.exp(log_integral(log_integrand, on_axis.axis_landmarks)[0]) - math.exp(log_offset)
    elir = float(mean_elir - loss)
    return 0.0 if abs(elir) < _ROUNDING * math.exp(log_offset) else elir


@quiet
def _morita(mixture: Mixture, prior: Distribution, sampling: _Sampling) -> float:
    """The curvature at the mode, over what one observation adds to that of a prior with no information."""
    first, axis = mixture.components[0], sampling.axis
    if len(mixture.components) == 1 and isinstance(first, Beta | Gamma):  # the same at any point
        if isinstance(first, Beta):
            return float(first.a + first.b)
        return float(first.shape if sampling.timed else first.rate)
    mode = _mode(mixture, prior, axis)
    curvature = -_mixture_derivatives(mixture, mode)[1][0]
    if axis == IDENTITY:
        return float(curvature * sampling.sd**2)
    mean = prior.mean()
    if axis == EXP:
        return float(curvature + 1 if sampling.timed else (curvature + 1) / mean)
    risk = axis(mode[0])
    return float((curvature + (1 - 2 * risk) ** 2) / (mean * (1 - risk) ** 2 + (1 - mean) * risk**2))


def _mixture_derivatives(mixture: Mixture, u: Array) -> tuple[Array, Array]:
    """The first and second derivatives of the mixture's log density on the axis."""
    each = np.array([_derivatives(part, u) for part in mixture.components])
    if len(each) == 1:
        return each[0, 0], each[0, 1]
    log_shares, log_variance = _disagreement(mixture, u)
    first, mean_second = (np.exp(log_shares)[:, None] * each).sum(axis=0)
    return first, mean_second + np.exp(log_variance)


def _mode(mixture: Mixture, prior: Distribution, axis: Map) -> Array:
    """Where on the axis the density in clinical units is highest: the best of a grid, then the root of the score."""
    marks = [part.axis_landmarks for part in mixture.components]
    grid = np.unique([mark.centres[0, 0] + mark.widths[0, 0] * _MODE_GRID for mark in marks])
    width = min(mark.widths[0, 0] for mark in marks)
    best = int(np.argmax(log_sum(_log_terms(mixture, grid)) - axis.log_slope(grid)))
    infinite_at_an_end = any(end.power < 1 and math.isfinite(end.at) and not end.rate for end in prior.ends)
    if infinite_at_an_end or not 0 < best < len(grid) - 1:
        raise InputError("the Morita effective sample size does not exist here: the prior peaks at an end of its range")

    def minus_score(u: Array, _: Index) -> Array:
        return np.asarray((_log_jacobian_slope(axis, u) - _mixture_derivatives(mixture, u)[0]) * width)

    return solve(minus_score, grid[best], width, grid[best - 1], grid[best + 1])


def _log_jacobian_slope(axis: Map, u: Array) -> Values:
    """The derivative of `axis.log_slope`."""
    if axis == EXPIT:
        return -np.tanh(u / 2)
    return 1.0 if axis == EXP else 0.0
