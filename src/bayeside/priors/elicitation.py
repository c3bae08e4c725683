"""From what an expert says to a distribution, with what that distribution says back."""

import math
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass

import numpy as np
from scipy import special

from bayeside import checks
from bayeside.distributions import Beta, Distribution, Gamma, Normal, StudentT
from bayeside.errors import InputError
from bayeside.evidence import Measure, find_measure
from bayeside.numerics.arrays import Array, quiet
from bayeside.numerics.maps import EXP, EXPIT, IDENTITY, Map
from bayeside.priors.explained import Explained
from bayeside.terms import MeasureName

MAX_JUDGEMENTS = 200
POOR_FIT = 0.05
"""A probability missed by more than this, or by more than a factor of 2 in its odds, earns a caution."""
ALIKE = 0.005
"""Where every family fits badly, errors this close count as a tie, which goes to the plainer family."""
EXACT = 1e-5
"""An error this small is the fitting's own."""
PROBABILITIES, NORMAL_DEVIATES = "probabilities", "normal deviates"

Family = type[Distribution] | str | None
_Build = Callable[[float, float], Distribution]


def _beta(centre: float, width: float) -> Distribution:
    return Beta((1 + math.exp(centre)) / width**2, (1 + math.exp(-centre)) / width**2)


_FAMILIES: dict[str, tuple[Map | None, _Build]] = {  # its axis (None: the measure's); it, from a centre and width there
    "Beta": (EXPIT, _beta),
    "LogitNormal": (EXPIT, lambda centre, width: Normal(centre, width).expit()),
    "LogNormal": (EXP, lambda centre, width: Normal(centre, width).exp()),
    "Gamma": (EXP, lambda centre, width: Gamma(width**-2, math.exp(-centre) / width**2)),
    "Normal": (None, Normal),
    "StudentT": (None, lambda centre, width: StudentT(3, centre, width)),
}
_SUITED = {  # in order of preference
    None: ("Beta", "LogNormal", "Gamma", "Normal", "StudentT"),
    "proportion": ("Beta", "LogitNormal"),
    "rate": ("Gamma", "LogNormal"),
    "mean": ("Normal", "LogNormal", "Gamma", "StudentT"),
}


@dataclass(frozen=True)
class Feedback:
    """One judgement, that `probability` lies below `value`, beside what the fitted prior says."""

    probability: float
    value: float
    fitted_value: float
    fitted_probability: float

    @property
    def missed(self) -> bool:
        asked, got = self.probability, self.fitted_probability
        far = 0 < asked < 1 and abs(special.logit(got) - special.logit(asked)) > math.log(2)
        return bool(far or abs(got - asked) > POOR_FIT)


@dataclass(frozen=True, repr=False)
class Elicited(Explained):
    """A prior that was fitted to an expert's judgements. It can be used wherever a distribution can.

    Attributes:
        measure: What the prior is for, if that was given.
        family: The name of the family that was chosen.
        feedback: Each judgement, beside what the fitted prior says of it.
        errors: Each family that was tried, with its root mean square error in probability.
        fitted_to: The scale of the least squares: "probabilities" or "normal deviates".

    >>> from_interval(0.8, 0.5, 1.28, "RR").family
    'LogNormal'
    """

    family: str
    feedback: tuple[Feedback, ...]
    errors: tuple[tuple[str, float], ...]
    fitted_to: str

    @property
    def cautions(self) -> tuple[str, ...]:
        """Warnings that the fit is poor, or that its family rules out values which may be possible."""
        found = []
        if missed := [row for row in self.feedback if row.missed]:
            worst = max(missed, key=lambda row: abs(row.fitted_probability - row.probability))
            got = worst.fitted_probability
            share = "under 0.01" if got < 1e-4 else "over 99.99" if got > 1 - 1e-4 else f"{100 * got:.4g}"
            found.append(
                f"The fit is poor: {100 * worst.probability:.8g}% was to lie below {worst.value:.6g}, and the prior "
                f"puts {share}% there. Revisit the judgements, or try another family."
            )
        low, high = self.support
        if self.measure is None and len(self.errors) > 1 and low > -math.inf:
            ruled_out = "below 0" + " or above 1" * (high == 1)
            found.append(f"The fitted family rules out values {ruled_out}; give the measure if they can occur.")
        return tuple(found)


def from_quantiles(
    quantiles: Mapping[float, float] | Iterable[Sequence[float]],
    family: Family = None,
    measure: MeasureName | None = None,
) -> Elicited:
    """Which prior has these quantiles? It is fitted by least squares on the probabilities.

    The belief is taken to have one peak. Show the expert the result's `feedback` and `cautions`.

    Args:
        quantiles: Two or more judgements, as {probability below: value} or as pairs of those.
        family: The family to fit, as a class or by name: Beta, LogitNormal, LogNormal, Gamma, Normal or StudentT. By
            default it is the simplest of those that suit the measure, unless that fits badly.
        measure: What the prior is for, such as "proportion" or "RR". It decides which families are tried.

    >>> round(from_quantiles({0.25: 0.25, 0.5: 0.32, 0.75: 0.4}, family=Beta).median(), 3)
    0.321
    """
    return _best_fit(*_judgements(quantiles), family, measure)


def _judgements(quantiles: Mapping[float, float] | Iterable[Sequence[float]]) -> tuple[Array, Array]:
    try:
        given, values = zip(*(quantiles.items() if isinstance(quantiles, Mapping) else quantiles), strict=True)
    except (TypeError, ValueError):
        raise InputError("quantiles must pair probabilities with values, such as {0.25: 0.2, 0.75: 0.4}") from None
    p, x = checks.probability("a quantile's probability", given), checks.finite("a quantile's value", values)
    checks.require(p.ndim == x.ndim == 1 and len(p) >= 2, "a prior needs at least two quantiles")
    p, x = np.sort(p), x[np.argsort(p)]
    checks.require(np.diff(p) > 0, "the probability {} is given twice", p[1:])
    message = "values must rise with their probabilities, but {} has the value {} and {} has {}"
    checks.require(np.diff(x) > 0, message, p[:-1], x[:-1], p[1:], x[1:])
    return p, x


def from_interval(
    guess: float,
    low: float,
    high: float,
    measure: MeasureName | None = None,
    level: float = 0.95,
    family: Family = None,
) -> Elicited:
    """Which prior has this best guess, taken as its median, and this equal-tailed interval?

    The fit is to the normal deviates: on the probabilities, the further limit of a lopsided interval would be ignored.

    Args:
        guess: The best guess, in clinical units.
        low: The lower limit of the interval.
        high: Its upper limit.
        measure: What the prior is for, such as "proportion" or "RR". It decides which families are tried.
        level: The probability that the expert gives to the interval.
        family: The family to fit, as a class or by name: Beta, LogitNormal, LogNormal, Gamma, Normal or StudentT. By
            default it is the simplest of those that suit the measure, unless that fits badly.

    >>> round(from_interval(0.8, 0.5, 1.28, "RR").prob_below(1), 2)
    0.82
    """
    guess, low, high = (checks.finite(*pair) for pair in (("guess", guess), ("low", low), ("high", high)))
    checks.require(
        (low < guess) & (guess < high),
        "guess ({}) must lie between low ({}) and high ({})",
        guess,
        low,
        high,
        field="guess",
    )
    tail = (1 - checks.probability("level", level)) / 2
    return _best_fit(*_judgements({tail: low, 0.5: guess, 1 - tail: high}), family, measure, NORMAL_DEVIATES)


def from_chips(
    edges: Sequence[float], chips: Sequence[float], measure: MeasureName | None = None, family: Family = None
) -> Elicited:
    """Which prior matches this histogram? The expert puts chips in bins in proportion to belief (the roulette method).

    The belief is taken to have one peak, and is fitted by least squares on the probability below each edge.

    Args:
        edges: The edges of the bins in rising order, one more than there are bins.
        chips: The number of chips in each bin. At least three bins must have some.
        measure: What the prior is for, such as "proportion" or "RR". It decides which families are tried.
        family: The family to fit, as a class or by name: Beta, LogitNormal, LogNormal, Gamma, Normal or StudentT. By
            default it is the simplest of those that suit the measure, unless that fits badly.

    >>> round(from_chips([0, 0.1, 0.2, 0.3, 0.4], [2, 9, 7, 2], "proportion").median(), 2)
    0.19
    """
    x, counts = np.ravel(checks.finite("edges", edges)), np.ravel(checks.finite("chips", chips))
    checks.require(len(x) == len(counts) + 1, f"{len(counts)} bins of chips need {len(counts) + 1} edges, not {len(x)}")
    checks.require(np.diff(x) > 0, "edges must rise, but {} is followed by {}", x[:-1], x[1:])
    checks.require(counts >= 0, "chips ({}) cannot be negative", counts, field="chips")
    used = np.flatnonzero(counts)
    checks.require(
        len(used) >= 3, "chips must lie in at least three bins to show a spread; use narrower bins", field="chips"
    )
    below = np.cumsum([0, *counts[used[0] : used[-1] + 1]])
    return _best_fit(below / below[-1], x[used[0] : used[-1] + 2], family, measure)


def _best_fit(p: Array, x: Array, family: Family, measure: MeasureName | None, scale: str = PROBABILITIES) -> Elicited:
    checks.require(len(p) <= MAX_JUDGEMENTS, f"there can be at most {MAX_JUDGEMENTS} quantiles or bins")
    kind, inner = None if measure is None else find_measure(measure), (p > 0) & (p < 1)
    if kind is not None:
        possible = np.where(inner, (x > kind.low) & (x < kind.high), (x >= kind.low) & (x <= kind.high))
        hint = "; write a percentage as a fraction, or with its sign" * kind.percent
        checks.require(possible, f"{{}} must lie between {kind.low:g} and {kind.high:g} for the {kind.label}{hint}", x)
    fits = {}
    for name in _candidates(family, kind, p[inner]):
        axis, build = _FAMILIES[name]
        if axis is None:
            axis = kind.axis if kind and kind.null is not None else IDENTITY
            build = _through(build, axis)
        if np.all(np.isfinite(u := axis.inverse()(x[inner]))):
            fits[name] = _fit(build, p, x, u, scale)
        elif family is not None:
            low, high = axis.range
            raise InputError(f"a {name} prior needs values between {low:g} and {high:g}; use another family")
    errors = {name: math.sqrt(np.mean((fit.prob_below(x) - p) ** 2)) for name, fit in fits.items()}
    feedback = {
        name: tuple(Feedback(*row) for row in np.transpose([p, x, fit.quantile(p), fit.prob_below(x)]).tolist())
        for name, fit in fits.items()
    }
    name = _plainest_that_fits(errors, feedback)
    return Elicited.of(fits[name], kind and kind.name, name, feedback[name], tuple(errors.items()), scale)


def _plainest_that_fits(errors: Mapping[str, float], feedback: Mapping[str, Sequence[Feedback]]) -> str:
    """The first family, in order of preference, that misses no judgement badly.

    An expert's numbers are rough, so a slightly smaller error is no reason for heavy tails that were never stated.
    But a family that meets every judgement exactly is the one that they were read from.
    """
    exact = [name for name, error in errors.items() if error <= EXACT]
    fair = [name for name, rows in feedback.items() if not any(row.missed for row in rows)]
    least = min(errors.values())
    nearest = [name for name, error in errors.items() if error <= least + ALIKE]
    return (exact or fair or nearest)[0]


def _candidates(family: Family, kind: Measure | None, probabilities: Array) -> Sequence[str]:
    if family is not None:
        return [checks.choice("family", getattr(family, "__name__", family), _FAMILIES)]
    suited: Sequence[str] = _SUITED.get(kind.name if kind else None, ("Normal", "StudentT"))
    if kind is not None and kind.is_ratio:
        suited = "LogNormal", "StudentT"
    # A median and one interval say nothing about how heavy the tails are. A t would only hide a lopsided interval.
    tail_areas = np.unique(np.minimum(probabilities, 1 - probabilities).round(9))
    speaks_of_tails = np.count_nonzero(tail_areas < 0.5) > 1
    return [name for name in suited if name != "StudentT" or speaks_of_tails]


def _through(build: _Build, axis: Map) -> _Build:
    return lambda centre, width: build(centre, width).transform(axis)


@quiet
def _fit(build: _Build, p: Array, x: Array, u: Array, scale: str) -> Distribution:
    """The search is in units of a first guess's width, so that no unit of measurement is special."""
    from scipy.optimize import least_squares

    inner = (p > 0) & (p < 1)
    z = special.ndtri(p[inner])
    width = float(np.mean((z - z.mean()) * (u - u.mean())) / z.var())
    centre = float(u.mean() - width * z.mean())
    checks.require(width > 1e-7 * abs(centre), "the values are too close together to fit; give more distinct ones")

    def prior(step: Array) -> Distribution:
        return build(centre + width * step[0], width * math.exp(step[1]))

    def misfit(step: Array, in_deviates: bool) -> Array:
        try:
            below = prior(step).prob_below(x)
        except (InputError, OverflowError):  # a step past the parameters' limits
            return np.full(len(z if in_deviates else p), 100.0)
        return np.asarray(np.clip(special.ndtri(below[inner]), -40, 9) - z if in_deviates else below - p)

    step = np.zeros(2)
    # Deviates come first in any case: a far tail's probability has no slope to follow.
    for in_deviates in (True, False) if scale == PROBABILITIES else (True,):
        step = least_squares(misfit, step, args=(in_deviates,), method="lm", xtol=1e-12, ftol=1e-12, x_scale=1.0).x
    return prior(step)
