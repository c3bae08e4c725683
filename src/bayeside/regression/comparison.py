"""How well a model predicts each patient from all the others."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np

from bayeside.display import Displayable
from bayeside.errors import AccuracyError, InputError
from bayeside.numerics.arrays import Array, Index, log_sum, quiet
from bayeside.regression.model import Model
from bayeside.regression.pareto import smoothed
from bayeside.regression.sampling import Sample, Settings, sample

if TYPE_CHECKING:
    from bayeside.regression.fit import Fit

MAX_REFITS, K_LIMIT = 30, 0.7
_BLOCK = 16
_SCALES = {"linear": "measurement", "survival": "time"}


@dataclass(frozen=True, eq=False)
class LeaveOneOut(Displayable):
    """How well a model predicts each patient from all the others, from `Fit.loo`."""

    pointwise: Array
    """The log predictive density of each patient's outcome, given the others."""
    parameters: float
    """The effective number of parameters."""
    refits: int
    """How many patients were so influential that the model was fitted again without them."""

    @property
    def elpd(self) -> float:
        """The expected log predictive density, summed over the patients. Higher is better."""
        return float(self.pointwise.sum())

    @property
    def se(self) -> float:
        """The standard error of `elpd`."""
        return _error_of_sum(self.pointwise)


def _error_of_sum(terms: Array) -> float:
    return math.sqrt(len(terms) * terms.var(ddof=1))


def _each(model: Model, draws: Array, rows: Index) -> Array:
    """The log likelihood, patients by draws."""
    eta = model.predictor(*model.rows(rows), draws)
    return model.family.take(rows[None]).log_likelihood(eta[None], draws[model.own])


@quiet
def leave_one_out(model: Model, drawn: Sample, settings: Settings) -> LeaveOneOut:
    everyone, found, inside, hard = np.arange(model.n), np.empty(model.n), 0.0, []
    for rows in np.split(everyone, range(_BLOCK, model.n, _BLOCK)):
        each = _each(model, drawn.values, rows)
        top = each.max(axis=1, keepdims=True)
        ratios = np.exp(top - each)
        first, second = ratios @ drawn.weights, np.square(ratios) @ drawn.weights
        found[rows] = top[:, 0] - np.log(first)
        inside += float((top[:, 0] + np.log((1 / ratios) @ drawn.weights)).sum())
        # Leaving out most patients barely moves the weights, and then there is no tail to smooth.
        for i in np.flatnonzero(~(second < 1.05 * first**2)):
            weights, k = smoothed(drawn.log_ratios - each[i])
            found[rows[i]] = log_sum(weights + each[i])
            if not k < K_LIMIT:
                hard.append(rows[i])
    if len(hard) > MAX_REFITS:
        raise AccuracyError(
            f"{len(hard)} patients each sway this fit too much for leave-one-out, past the limit of {MAX_REFITS}; "
            "the model is too flexible for these data, or fits them badly"
        )
    for patient in hard:
        without = sample(model, settings, patients=np.delete(everyone, patient))
        logs = np.log(without.weights)
        found[patient] = log_sum(logs + _each(model, without.values, everyone[[patient]])[0])
    return LeaveOneOut(found, inside - float(found.sum()), len(hard))


@dataclass(frozen=True, eq=False)
class ModelComparison(Displayable):
    """The models' leave-one-out scores, from `compare_models`."""

    scores: Mapping[str, LeaveOneOut]
    """By name, the best first."""

    def difference(self, name: str) -> tuple[float, float]:
        """How far is this model's score below the best? The difference, which is negative, and its standard error.

        Args:
            name: The model's name in `scores`.
        """
        gaps = self.scores[name].pointwise - next(iter(self.scores.values())).pointwise
        return float(gaps.sum()), _error_of_sum(gaps)


def compare_models(fits: "Mapping[str, Fit] | Sequence[Fit]") -> ModelComparison:
    """Which model best predicts a patient whom it has not seen? By leave-one-out cross-validation.

    Patients are left out one at a time, and not by cluster. The result has `scores` by name, the best first.

    Args:
        fits: Two or more results of `regress` for the same patients and outcome: a dict by name, or a list.

    >>> import pandas as pd
    >>> data = pd.DataFrame({"dose": range(12), "y": [0, 2, 1, 4, 3, 5, 7, 6, 9, 8, 10, 12]})
    >>> list(compare_models([regress(f, data, model="linear") for f in ("y ~ 1", "y ~ dose")]).scores)
    ['y ~ dose', 'y ~ 1']
    """
    from bayeside.regression.fit import Fit

    every = list(fits.values() if isinstance(fits, Mapping) else fits) if isinstance(fits, Mapping | Sequence) else []
    if len(every) < 2 or not all(isinstance(fit, Fit) for fit in every):
        raise InputError("compare_models needs a list or a dict of at least two results of regress")
    asked = {fit.model.in_place_of or fit.model.kind for fit in every}
    if "negative_binomial" in asked and any(fit.model.in_place_of for fit in every):
        raise InputError(
            "these counts are overdispersed, so the poisson model was itself fitted as negative binomial; "
            "to compare the two, set its model to strict_poisson"
        )
    if isinstance(fits, Mapping):
        names = list(fits)
    elif len({fit.model.kind for fit in every}) > 1:
        names = [f"{fit.model.formula} ({fit.model.kind})" for fit in every]
    else:
        names = [fit.model.formula for fit in every]
    if len(set(names)) < len(names):
        raise InputError("two of these models have the same formula; name them in a dict")
    first = every[0].model
    for name, model in zip(names, (fit.model for fit in every), strict=True):
        if not np.array_equal(model.kept, first.kept):
            raise InputError(
                f"{name!r:.100} has other patients ({model.n:,}) than {names[0]!r:.100} ({first.n:,}); "
                "fit both to the rows that are complete for both"
            )
        same = all(np.array_equal(getattr(model.family, x, 0), getattr(first.family, x, 0)) for x in ("y", "event"))
        if not same or _SCALES.get(model.kind) != _SCALES.get(first.kind):
            raise InputError(f"{name!r:.100} and {names[0]!r:.100} model different outcomes, so cannot be compared")
    scores = {name: fit.loo() for name, fit in zip(names, every, strict=True)}
    return ModelComparison(dict(sorted(scores.items(), key=lambda item: -item[1].elpd)))
