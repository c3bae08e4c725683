"""How well a model predicts each patient from all the others.

The method is Pareto-smoothed importance sampling leave-one-out (Vehtari, Gelman and Gabry 2017).
"""

import math
from dataclasses import dataclass

import numpy as np

from bayeside.display import Displayable
from bayeside.errors import AccuracyError
from bayeside.numerics.arrays import Array, Index, log_sum, quiet
from bayeside.regression.model import Model
from bayeside.regression.pareto import smoothed
from bayeside.regression.sampling import Sample, Settings, sample

MAX_REFITS, K_LIMIT = 30, 0.7
_BLOCK = 16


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
        return error_of_sum(self.pointwise)


def error_of_sum(terms: Array) -> float:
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
