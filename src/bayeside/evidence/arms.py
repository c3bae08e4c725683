"""Evidence from one group of patients."""

from dataclasses import dataclass, field
from functools import cached_property

import numpy as np

from bayeside import checks
from bayeside.checks import Numbers
from bayeside.distributions import Beta, Distribution, Gamma, Normal, StudentT
from bayeside.errors import InputError
from bayeside.evidence.base import STANDARD_NORMAL, Evidence, Shaped
from bayeside.evidence.counts import Binomial, Poisson
from bayeside.evidence.estimate import Estimate
from bayeside.evidence.skewness import hall_curve, of_estimate
from bayeside.numerics.arrays import Values, per_row
from bayeside.numerics.maps import IDENTITY

HALF_ADDED = "A count of zero has no normal approximation, so a half was added to each count."


@dataclass(frozen=True, init=False)
class Proportion(Evidence):
    """The events in one group. It assumes that patients are independent and share one risk, so the count is binomial.

    Args:
        events: How many patients had the event.
        n: How many patients there were, with or without it.

    >>> round(Proportion(5, 420).p_value(0.0067), 3)
    0.191
    """

    events: int
    n: int
    measure = "proportion"

    _internal = frozenset({"size"})

    def __init__(self, events: Numbers, n: Numbers) -> None:
        events, n = checks.count("events", events), checks.count("n", n, least=1)
        checks.store_rows(self, events=events, n=n)
        checks.require(events <= n, "events ({}) cannot exceed n ({}); did you swap them?", events, n)

    @property
    def size(self) -> float:
        """What the events are divided by."""
        return self.n

    @cached_property
    def likelihood(self) -> Binomial:
        return Binomial(self.events, self.n - self.events)

    def conjugate(self, prior: Distribution) -> Distribution | None:
        return Beta(prior.a + self.events, prior.b + (self.n - self.events)) if isinstance(prior, Beta) else None

    def estimate(self, scale: str | None = None) -> Estimate:
        scale = checks.choice("scale", scale or "identity", ("identity", "logit"))
        half = 0.5 * ((self.events == 0) | (self.events == self.n))
        a, b = self.events + half, self.n - self.events + half
        se = np.sqrt(1 / a + 1 / b if scale == "logit" else a * b / (a + b) ** 3)
        return Estimate(a / (a + b), "proportion", se=se, scale=scale, cautions=(HALF_ADDED,) * bool(np.any(half)))

    def confidence_interval(self, level: float = 0.95) -> tuple[float, float]:
        """Wilson's interval: the risks that the score test does not reject."""
        lowest, fewest_spared = (_lowest_risk(count, self.n, level) for count in (self.events, self.n - self.events))
        return per_row(lowest), per_row(1 - fewest_spared)

    def test_statistic(self, null: Values) -> tuple[Values, Distribution, str]:
        return (self.events / self.n - null) / np.sqrt(null * (1 - null) / self.n), STANDARD_NORMAL, "score test"


def _lowest_risk(events: Values, n: Values, level: float) -> Values:
    z = STANDARD_NORMAL.interval(level)[1]
    return events**2 / n / (events + z**2 / 2 + z * np.sqrt(events * (n - events) / n + z**2 / 4))


@dataclass(frozen=True, init=False)
class Rate(Evidence):
    """The events in one group's person-time. It assumes one constant rate for all patients, so the count is Poisson.

    Args:
        events: How many events there were.
        exposure: The total person-time, in any unit. The rate, and any prior for it, is per that unit.

    >>> round(Rate(12, 340).estimate().value, 4)
    0.0353
    """

    events: int
    exposure: float
    measure = "rate"

    _internal = frozenset({"size"})

    def __init__(self, events: Numbers, exposure: Numbers) -> None:
        events, exposure = checks.count("events", events), checks.positive("exposure", exposure)
        checks.store_rows(self, events=events, exposure=exposure)

    @property
    def size(self) -> float:
        """What the events are divided by."""
        return self.exposure

    @cached_property
    def likelihood(self) -> Poisson:
        return Poisson(self.events, self.exposure)

    def conjugate(self, prior: Distribution) -> Distribution | None:
        return Gamma(prior.shape + self.events, prior.rate + self.exposure) if isinstance(prior, Gamma) else None

    def estimate(self, scale: str | None = None) -> Estimate:
        scale = checks.choice("scale", scale or "log", ("identity", "log"))
        half = 0.5 * (self.events == 0)
        events = self.events + half
        se = 1 / np.sqrt(events) if scale == "log" else np.sqrt(events) / self.exposure
        return Estimate(events / self.exposure, "rate", se=se, scale=scale, cautions=(HALF_ADDED,) * bool(np.any(half)))

    def confidence_interval(self, level: float = 0.95) -> tuple[float, float]:
        """The rates that the score test does not reject."""
        z = STANDARD_NORMAL.interval(level)[1]
        most = (z / 2 + np.sqrt(self.events + z**2 / 4)) ** 2
        return per_row(self.events**2 / most / self.exposure), per_row(most / self.exposure)

    def test_statistic(self, null: Values) -> tuple[Values, Distribution, str]:
        expected = null * self.exposure
        return (self.events - expected) / np.sqrt(expected), STANDARD_NORMAL, "score test"


@dataclass(frozen=True, init=False)
class Mean(Evidence):
    """The measurements of one group. It assumes that they are independent, and normal unless a skewness is given.

    Args:
        mean: Their mean.
        sd: Their standard deviation, not the standard error of the mean.
        n: How many there were.
        known_sd: Whether `sd` is the true value, known from elsewhere. If not, the true value is integrated out, under
            a prior that is flat on its log.
        skewness: Their skewness, to allow for by Hall's (1992) transformation of the t statistic. It is one number, for
            one group whose SD is not known.

    >>> [round(x, 3) for x in Mean(0.13, 0.03, 14, known_sd=True).confidence_interval()]
    [0.114, 0.146]
    """

    mean: float
    sd: float
    n: int
    known_sd: bool = False
    skewness: float = field(default=0.0, repr=False)
    measure = "mean"

    def __init__(self, mean: Numbers, sd: Numbers, n: Numbers, known_sd: bool = False, skewness: float = 0.0) -> None:
        mean, sd, n = checks.finite("mean", mean), checks.positive("sd", sd), checks.count("n", n, 1)
        checks.store_rows(self, mean=mean, sd=sd, n=n)
        checks.store(self, known_sd=known_sd, skewness=checks.finite("skewness", skewness))
        if np.ndim(skewness) or (skewness and (known_sd or self.rows)):
            raise InputError("skewness is one number, for one group whose SD is not known", "skewness")
        if abs(skewness) > np.sqrt(np.max(n)) + 0.01:
            raise InputError(f"skewness ({skewness:g}) is more than {n} values can have", "skewness")
        if not self.known_sd and np.any(n < 2):
            raise InputError("n (1) gives no SD; if the SD is known from elsewhere, say so (known_sd=True, --known-sd)")

    @property
    def se(self) -> float:
        """The standard error of the mean."""
        return per_row(self.sd / np.sqrt(self.n))

    @cached_property
    def likelihood(self) -> Shaped:
        if not self.skewness:
            return Shaped(self._if_normal, IDENTITY)
        of_the_mean = of_estimate((self.skewness, self.n))
        return Shaped(hall_curve(self.mean, self.se, self.n - 1, of_the_mean), IDENTITY)

    @property
    def _if_normal(self) -> Distribution:
        return Normal(self.mean, self.se) if self.known_sd else StudentT(self.n - 1, self.mean, self.se)

    def conjugate(self, prior: Distribution) -> Distribution | None:
        return self.likelihood.conjugate(prior)

    def estimate(self, scale: str | None = None) -> Estimate:
        return Estimate(self.mean, "mean", se=self.se, scale=scale)

    def confidence_interval(self, level: float = 0.95) -> tuple[float, float]:
        return self._if_normal.interval(level)

    def test_statistic(self, null: Values) -> tuple[Values, Distribution, str]:
        statistic = (self.mean - null) / self.se
        return (statistic, STANDARD_NORMAL, "z test") if self.known_sd else (statistic, StudentT(self.n - 1), "t test")
