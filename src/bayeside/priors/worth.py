"""How many patients a prior is worth."""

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
        live = [(w, _smooth(part, sampling.axis)) for w, part in parts(prior) if w > 0]
        mixture = Mixture.from_logs([math.log(w) for w, _ in live], [part for _, part in live])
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
    kind, (low, high) = None if measure is None else find_measure(measure), prior.support
    gamma = all(isinstance(part, Gamma) for _, part in parts(prior))
    if sd is not None:
        if kind is None and (gamma or all(isinstance(part, Beta) for _, part in parts(prior))):
            raise InputError("a proportion or a rate has its own variance; leave out sd")
        axis = prior.axis if kind is None else kind.axis
        on_axis = prior.within("this measure", *axis.range).transform(axis.inverse())
        return _Sampling(IDENTITY, checks.positive("sd", sd)), on_axis
    name = kind.name if kind else "proportion" if low >= 0 and high <= 1 else "rate" if gamma else None
    if name not in ("proportion", "rate"):
        raise InputError(
            "there is no effective sample size without the SD of one observation; give it as sd: "
            "for a ratio it is on the log scale, where 2 gives the worth in events"
        )
    axis = EXPIT if name == "proportion" else EXP
    return _Sampling(axis), prior.within(f"a {name}", *axis.range)


def _moment(prior: Distribution, sampling: _Sampling) -> float:
    """The size of the conjugate prior with the same mean and variance."""
    if not math.isfinite(spread := prior.sd()):
        raise InputError("the moment effective sample size does not exist here: the prior has no variance")
    if sampling.axis == IDENTITY:
        return float((sampling.sd / spread) ** 2)
    mean = prior.mean()
    if sampling.timed:
        return float((mean / spread) ** 2)
    return float(mean / spread / spread if sampling.axis == EXP else mean * (1 - prior).mean() / spread**2 - 1)


def _smooth(part: Distribution, axis: Map) -> Distribution:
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


def _slopes(part: Distribution, u: Values) -> tuple[Values, Values]:
    """The first and second derivatives of the log density on the axis."""
    match part:
        case Beta(a=a, b=b):
            x, rest = special.expit(u), special.expit(-u)
            return a * rest - b * x, -(a + b) * x * rest
        case Gamma(shape=shape, rate=rate):
            expected = rate * np.exp(np.minimum(u, 300 - math.log(rate)))
            return shape - expected, -expected
        case StudentT(df=df, loc=loc, scale=scale):
            room = df * scale**2 + (u - loc) ** 2
            return -(df + 1) * (u - loc) / room, (df + 1) * (1 - 2 * df * scale**2 / room) / room
    assert isinstance(part, Normal)
    return (part.location - u) / part.spread / part.spread, -(part.spread**-2) + 0 * u


@quiet
def _alone(part: Distribution, sampling: _Sampling) -> float:
    """One component's ELIR, in closed form. A shape of exactly 1 has no curvature at its end."""
    if isinstance(part, Beta | Gamma):
        pairs = [(part.a, part.b), (part.b, part.a)] if isinstance(part, Beta) else [(part.shape, part.rate)]
        if any(shape < 1 for shape, _ in pairs):
            raise InputError(
                "the ELIR effective sample size does not exist, since a shape is below 1; use the moment method"
            )
        if sampling.timed:
            return float(pairs[0][0] - 1)
        return float(sum(size for shape, size in pairs if shape > 1))
    if isinstance(part, StudentT):
        return float((part.df + 1) / (part.df + 3) * (sampling.sd / part.scale) ** 2)
    assert isinstance(part, Normal)
    if sampling.axis == IDENTITY:
        return float((sampling.sd / part.spread) ** 2)
    down, up = (np.exp(side * part.location + part.spread**2 / 2) for side in (-1, 1))
    return float((down if sampling.axis == EXP else 2 + down + up) / part.spread**2)


@quiet
def _disagreement(mixture: Mixture, u: Values) -> tuple[Array, Array]:
    """At u, the log of each component's share of the density, and the log variance of their slopes."""
    logs = np.array([w + c.axis_log(u) for w, c in zip(mixture.log_weights, mixture.components, strict=True)])
    shares = np.nan_to_num(logs - log_sum(logs), nan=-np.inf, neginf=-np.inf)
    slopes = np.array([_slopes(part, u)[0] for part in mixture.components])
    j, k = np.triu_indices(len(slopes), 1)
    return shares, log_sum(shares[j] + shares[k] + 2 * np.log(np.abs(slopes[j] - slopes[k])))


def _elir(mixture: Mixture, sampling: _Sampling) -> float:
    """The components' own worth, less what their disagreement costs.

    Taken apart like this, the singular part is in closed form and what is integrated is positive.
    """
    own = sum(w * _alone(part, sampling) for w, part in zip(mixture.weights, mixture.components, strict=True))
    if len(mixture.components) == 1:
        return float(own)
    on_axis = Mixture.from_logs(mixture.log_weights, [c.transform(c.axis.inverse()) for c in mixture.components])

    def log_f(u: Array, _: Index) -> Array:
        cost = on_axis.axis_log(u) + _disagreement(mixture, u)[1] - sampling.log_information(u)
        return np.asarray(np.logaddexp(cost, on_axis.axis_log(u) + floor))

    floor = math.log(own) if 0 < own < math.inf else 0.0  # so that a cost of next to nothing need not be resolved
    worth = float(own - (np.exp(log_integral(log_f, on_axis.axis_landmarks)[0]) - math.exp(floor)))
    return 0.0 if abs(worth) < 1e-11 * math.exp(floor) else worth


@quiet
def _morita(mixture: Mixture, prior: Distribution, sampling: _Sampling) -> float:
    """The curvature at the mode, over what one observation adds to that of a prior with no information."""
    first, axis = mixture.components[0], sampling.axis
    if len(mixture.components) == 1 and isinstance(first, Beta | Gamma):  # the same at any point
        if isinstance(first, Beta):
            return float(first.a + first.b)
        return float(first.shape if sampling.timed else first.rate)

    def derivatives(u: Array) -> tuple[Array, Array]:
        each = np.array([_slopes(part, u) for part in mixture.components])
        if len(each) == 1:
            return each[0, 0], each[0, 1]
        shares, log_variance = _disagreement(mixture, u)
        slope, bend = (np.exp(shares)[:, None] * each).sum(axis=0)
        return slope, bend + np.exp(log_variance)

    def falling(u: Array, _: object = None) -> Array:  # in clinical units, where the mode is taken
        stretch = 0.0 if axis == IDENTITY else 1.0 if axis == EXP else -np.tanh(u / 2)
        return np.asarray((stretch - derivatives(u)[0]) * width)

    marks = [part.axis_landmarks for part in mixture.components]
    grid = np.unique([m.centres[0, 0] + m.widths[0, 0] * np.linspace(-12, 12, 481) for m in marks])
    width = min(m.widths[0, 0] for m in marks)
    logs = [w + c.axis_log(grid) for w, c in zip(mixture.log_weights, mixture.components, strict=True)]
    best = int(np.argmax(log_sum(np.array(logs)) - axis.log_slope(grid)))
    spike = any(end.power < 1 and math.isfinite(end.at) and not end.rate for end in prior.ends)
    if spike or not 0 < best < len(grid) - 1:
        raise InputError("the Morita effective sample size does not exist here: the prior peaks at an end of its range")
    mode = solve(falling, grid[best], width, grid[best - 1], grid[best + 1])
    curvature, x, mean = -derivatives(mode)[1][0], axis(mode[0]), prior.mean()
    if axis == IDENTITY:
        return float(curvature * sampling.sd**2)
    if axis == EXP:
        return float(curvature + 1 if sampling.timed else (curvature + 1) / mean)
    return float((curvature + (1 - 2 * x) ** 2) / (mean * (1 - x) ** 2 + (1 - mean) * x**2))
