"""Whether the model reproduces its data: posterior predictive checks, and survival curves."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass

import numpy as np

from bayeside.display import Displayable
from bayeside.errors import InputError
from bayeside.numerics.arrays import Array, Index, quiet
from bayeside.regression.averaging import Setting, averaged, spread_in_risk
from bayeside.regression.families import Family, Linear, Logistic
from bayeside.regression.model import Model
from bayeside.regression.ordinal import Ordinal
from bayeside.regression.sampling import Sample
from bayeside.regression.subgroups import MAX_SUBGROUPS, groups
from bayeside.regression.survival import Survival, kaplan_meier

REPLICATES = 500
_CURVE_PATIENTS = 1000

_Statistics = tuple[list[str], Callable[[Array, Array], Array]]
"""Names, and their values for some patients' outcomes and event marks."""


@dataclass(frozen=True, eq=False)
class Statistic:
    name: str
    observed: float
    replicated: Array

    @property
    def above(self) -> float:
        """The share of replicates above the observed value, with ties counted as half."""
        return float(np.mean(np.sign(self.replicated - self.observed)) + 1) / 2


@dataclass(frozen=True, eq=False)
class Checks(Displayable):
    """Statistics of the data, beside those of data simulated from the fit."""

    statistics: tuple[Statistic, ...]

    @property
    def misfits(self) -> list[Statistic]:
        """The statistics whose observed value lies in the outer 2% of their simulated values."""
        return [each for each in self.statistics if not 0.01 <= each.above <= 0.99]


def _split(model: Model, by: str | None) -> dict[str, Index]:
    found = {"all": np.arange(model.n)} if by is None else groups(model, model.variable(by, "by").column)
    if len(found) > MAX_SUBGROUPS:
        raise InputError(f"by {by!r} has {len(found)} levels, past the limit of {MAX_SUBGROUPS}", "by")
    return found


def _statistics(family: Family) -> _Statistics:
    if isinstance(family, Survival):
        events = family.y[family.event > 0]
        times = np.unique(np.quantile(events if events.size else family.y, [0.25, 0.5, 0.75, 0.95], method="lower"))

        def surviving(y: Array, event: Array) -> Array:
            distinct, share = kaplan_meier(y, event)
            return np.append(1, share)[distinct.searchsorted(times, "right")]

        return [f"survival at {time:.4g}" for time in times], surviving
    if isinstance(family, Ordinal):
        levels = family.outcome.levels
        ranks = np.unique(np.linspace(1, len(levels) - 1, 6).round().astype(int))
        return [f"share at {levels[k]} or higher" for k in ranks], lambda y, _: (y[:, None] >= ranks).mean(axis=0)
    if isinstance(family, Logistic):
        return ["events"], lambda y, _: y.sum(keepdims=True)
    if isinstance(family, Linear):
        return ["mean", "SD", "lowest", "highest"], lambda y, _: np.array([y.mean(), y.std(), y.min(), y.max()])
    return ["mean", "SD", "zeros", "highest"], lambda y, _: np.array([y.mean(), y.std(), (y == 0).sum(), y.max()])


def _censoring(family: Survival, rng: np.random.Generator) -> Callable[[], Array]:
    """Censoring times: a patient's own if it was seen, or else a later one from their Kaplan-Meier estimate."""
    times, event = family.y[:, 0], family.event[:, 0] > 0
    distinct, followed = kaplan_meier(times, ~event)
    before = np.append(1, followed)[distinct.searchsorted(times)]

    def draw() -> Array:
        later = np.searchsorted(-followed, -before * rng.random(len(times)))
        return np.where(event, distinct[np.minimum(later, len(distinct) - 1)], times)

    return draw


@quiet
def check(model: Model, sample: Sample, by: str | None, rng: np.random.Generator) -> Checks:
    family, parts, (matrix, cluster) = model.family, _split(model, by), model.rows(np.arange(model.n))
    (names, compute), draws = _statistics(family), sample.thinned(REPLICATES)
    if isinstance(family, Logistic):  # a total is fitted almost exactly, so calibration is where it can fail
        eta = model.predictor(matrix, cluster, draws.mean(axis=1, keepdims=True))[:, 0]
        fifth = np.searchsorted(np.quantile(eta, [0.2, 0.4, 0.6, 0.8]), eta)
        parts |= {f"fifth {k + 1} of predicted risk": np.flatnonzero(fifth == k) for k in np.unique(fifth)}

    def summarised(y: Array, event: Array) -> Array:
        return np.concatenate([compute(y[rows], event[rows]) for rows in parts.values()])

    censoring, replicates = _censoring(family, rng) if isinstance(family, Survival) else lambda: np.inf, []
    for draw in draws.T[:, :, None]:
        y, end = family.simulate(model.predictor(matrix, cluster, draw), draw[model.own], rng)[:, 0], censoring()
        replicates.append(summarised(np.minimum(y, end), (y <= end).astype(float)))
    observed = summarised(family.y[:, 0], getattr(family, "event", family.y)[:, 0])
    labels = [f"{name}, {part}" for part in parts for name in names]
    return Checks(tuple(map(Statistic, labels, observed.tolist(), np.array(replicates).T)))


@dataclass(frozen=True, eq=False)
class Curve:
    """One group's survival."""

    patients: int
    events: int
    steps: tuple[Array, Array]
    """The Kaplan-Meier estimate."""
    times: Array
    draws: Array
    """The model's mean survival among the group's own patients, times by draws."""


@dataclass(frozen=True, eq=False)
class SurvivalCurves(Displayable):
    """Fitted survival beside the Kaplan-Meier estimate, from `Fit.survival_curves`.

    Attributes:
        time: The name of the column of times.
        curves: Each group's curves, by its label.
    """

    time: str
    curves: Mapping[str, Curve]


def survival_curves(model: Model, sample: Sample, by: str | None) -> SurvivalCurves:
    family = model.family
    if not isinstance(family, Survival):
        raise InputError(f"survival curves need a survival model, not a {model.kind} one")
    draws, curves = sample.thinned(REPLICATES), {}
    for name, rows in _split(model, by).items():
        seen, event = family.y[rows, 0], family.event[rows, 0]
        baseline = family.for_patient({column: float(x[rows[0]]) for column, x in model.values.items()})
        times = np.unique([*np.linspace(0, seen.max(), 25), *(edge for edge in baseline.edges if edge < seen.max())])
        # In a large group, patients evenly spaced in risk draw the same curve as all of them.
        shown = spread_in_risk(model, draws, rows, _CURVE_PATIENTS)
        later = averaged(model, draws, shown, [Setting(baseline.expectation(time)[1]) for time in times[1:]])
        heights = np.vstack([np.ones(REPLICATES), later])
        curves[name] = Curve(len(rows), int(event.sum()), kaplan_meier(seen, event), times, heights)
    return SurvivalCurves(model.outcome_columns[0], curves)
