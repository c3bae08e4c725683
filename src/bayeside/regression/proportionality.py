"""Whether one hazard ratio holds throughout follow-up, and what it is early and late if not."""

from dataclasses import dataclass

import numpy as np
from scipy import special

from bayeside.display import Displayable
from bayeside.distributions import Draws
from bayeside.numerics.arrays import Array, Index, quiet
from bayeside.regression.arms import Arms
from bayeside.regression.model import Model
from bayeside.regression.sampling import Sample
from bayeside.regression.stratified import Stratified
from bayeside.regression.survival import Survival, at_risk, interval_of

DOUBTED = 0.05
"""The P value below which the answer cautions that the hazard ratio is an average."""
CONTRADICTED = 0.01
"""The P value below which no single hazard ratio is headlined."""


@dataclass(frozen=True, eq=False)
class Period:
    start: float
    end: float
    hazard_ratio: Draws


@dataclass(frozen=True, eq=False)
class Proportionality(Displayable):
    """The check of proportional hazards for one comparison, from `Fit.proportionality`.

    Attributes:
        average: The one ratio that the model supposes.
        p_value: The P value of the test for a trend in the hazard ratio over time.
        periods: The `start`, `end` and `hazard_ratio` of an early and a late period. They are given only if groups are
            compared and proportional hazards are in doubt.
    """

    arms: Arms
    average: Draws
    p_value: float
    periods: tuple[Period, ...] = ()

    @property
    def doubted(self) -> bool:
        """Whether P is under 0.05, so that the hazard ratio should be read as an average."""
        return self.p_value < DOUBTED

    @property
    def contradicted(self) -> bool:
        """Whether P is under 0.01, so that no single hazard ratio describes the effect."""
        return self.p_value < CONTRADICTED

    @property
    def cautions(self) -> list[str]:
        """The warning to show beside the hazard ratio, if proportional hazards are in doubt."""
        return hazard_cautions(self.arms, self.p_value)


def hazard_cautions(arms: Arms, p_value: float) -> list[str]:
    if p_value >= DOUBTED:
        return []
    subject = arms if len(arms.variable.levels) > 2 else arms.variable.column
    verdict = "are not" if p_value < CONTRADICTED else "may not be"
    return [
        f"The hazards for {subject} {verdict} proportional, so the hazard ratio is an average that depends on "
        "the length of follow-up."
    ]


@quiet
def trend_p_value(model: Model, sample: Sample, arms: Arms) -> float:
    """Grambsch and Therneau's (1994) score test for a trend of the log hazard ratio with the rank of the event time.

    Only the patients of the two arms are used, and the other terms are held at their posterior means.
    """
    assert isinstance(model.family, Survival)
    values = model.values[arms.variable.column]
    if arms.variable.levels:
        rows = np.flatnonzero(np.isin(values, [arms.treated, arms.control]))
        x = (values[rows] == arms.treated).astype(float)
    else:
        rows, x = np.arange(model.n), _mid_ranks(values)
    eta = model.predictor(*model.rows(rows), sample.means)[:, 0]
    order = np.argsort(model.family.y[rows, 0])
    times, event = model.family.y[rows[order], 0], model.family.event[rows[order], 0] > 0
    if event.sum() < 2:
        return 1.0
    residuals, variances = _schoenfeld_residuals(times, event, x[order], eta[order])
    if not variances.sum() > 0:
        return 1.0
    trend = _mid_ranks(times[event])
    trend -= np.average(trend, weights=variances)
    information = np.square(trend) @ variances
    return float(special.chdtrc(1, (trend @ residuals) ** 2 / information)) if information > 1e-9 else 1.0


def _mid_ranks(values: Array) -> Array:
    """Ranks from 0 to 1, with ties given their mean. SciPy 1.17's `rankdata` would cost 0.4 s to import."""
    ordered = np.sort(values)
    return np.asarray((ordered.searchsorted(values) + ordered.searchsorted(values, "right")) / (2 * len(values)))


def _schoenfeld_residuals(times: Array, event: Index, x: Array, eta: Array) -> tuple[Array, Array]:
    """For each event, in order of time: x less its mean among those at risk, and the variance of x among them.

    The coefficient of x is first moved to the peak of Cox's partial likelihood, so that no prior affects the test.
    """
    first_at_risk = times.searchsorted(times[event])

    def over_risk_sets(each: Array) -> Array:
        return np.asarray(np.cumsum(each[::-1])[::-1][first_at_risk])

    for _ in range(25):
        risk = np.exp(np.maximum(eta - eta.max(), -600))
        mean = over_risk_sets(risk * x) / over_risk_sets(risk)
        variances = np.maximum(over_risk_sets(risk * x**2) / over_risk_sets(risk) - mean**2, 0)
        residuals = x[event] - mean
        newton_step = residuals.sum() / variances.sum()
        if not abs(newton_step) > 1e-6:
            break
        eta = eta + np.clip(newton_step, -1, 1) * x
    return residuals, variances


def halves(model: Model, arms: Arms) -> tuple[float, float] | None:
    """The median event time and the last time while both arms were followed, if events lie on both sides of it."""
    assert isinstance(model.family, Survival)
    values, times = model.values[arms.variable.column], model.family.y[:, 0]
    end = min(times[values == code].max() for code in (arms.treated, arms.control))
    compared = np.isin(values, [arms.treated, arms.control]) & (times <= end)
    event_times = times[compared & (model.family.event[:, 0] > 0)]
    possible = event_times[(event_times > 0) & (event_times < event_times.max(initial=0))]
    if not possible.size:
        return None
    median = np.quantile(event_times, 0.5, method="inverted_cdf")
    return float(np.clip(median, possible.min(), possible.max())), float(end)


def early_and_late(
    model: Model, sample: Sample, arms: Arms, log_average: Array, middle: float, end: float
) -> tuple[Period, ...]:
    """The hazard ratio before and after `middle`, from a stratified fit and its average log hazard ratio.

    Within a period each arm's hazard is averaged with Mantel and Haenszel's weights, n₁n₀ / (n₁ + n₀) at risk.
    """
    family, column = model.family, arms.variable.column
    assert isinstance(family, Stratified)
    codes, values, times = (arms.treated, arms.control), model.values[column], family.y[:, 0]
    each_arm = [family.for_patient({column: code}) for code in codes]
    knots = [edge for arm in each_arm for edge in arm.edges if 0 < edge < end]
    moments = np.unique([*times[times < end], *knots, middle, end])
    treated, control = (at_risk(times[values == code], moments) for code in codes)
    weights = np.diff(moments, prepend=0) * treated * control / (treated + control)

    def mean_hazard(arm: Stratified, during: Index) -> Array:
        places = interval_of(moments[during], np.array(arm.edges))
        shares = np.bincount(places, weights[during], len(arm.edges) - 1)
        return np.asarray(shares @ np.exp(arm.log_hazards(sample.values[model.own])))

    periods = []
    for start, stop in ((0.0, middle), (middle, end)):
        during = np.flatnonzero((moments > start) & (moments <= stop))
        ratio = np.exp(log_average) * mean_hazard(each_arm[0], during) / mean_hazard(each_arm[1], during)
        periods.append(Period(start, stop, sample.draws(ratio)))
    return tuple(periods)
