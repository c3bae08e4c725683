"""What the model expects on average of some patients, for each draw."""

from collections.abc import Mapping, Sequence

import numpy as np

from bayeside.numerics.arrays import Array, Index, quiet
from bayeside.progress import Progress
from bayeside.regression.density import DRAWS, PATIENTS
from bayeside.regression.families import Expectation
from bayeside.regression.model import Model

TOLERANCE = 0.02
"""The error allowed in a draw's average, in posterior SDs. It adds 0.04% to a variance."""
_FEW, _CHECKS = 512, 48


@quiet
def averaged(
    model: Model,
    draws: Array,
    rows: Index,
    expectation: Expectation,
    settings: Sequence[Mapping[str, float]] = ({},),
    progress: Progress | None = None,
) -> Array:
    """The mean over these patients, settings by draws. A setting gives some columns one value for all."""
    total = np.zeros((len(settings), draws.shape[1]))
    for start in range(0, len(rows), PATIENTS):
        for into, setting in zip(total, settings, strict=True):
            matrix, cluster = model.rows(rows[start : start + PATIENTS], **setting)
            for first in range(0, len(into), DRAWS):
                part = draws[:, first : first + DRAWS]
                each = expectation(model.predictor(matrix, cluster, part), part[model.own])
                into[first : first + DRAWS] += each.sum(axis=0)
        if progress:
            progress(min(start + PATIENTS, len(rows)), len(rows))
    return total / len(rows)


def spread_in_risk(model: Model, draws: Array, rows: Index, count: int) -> Index:
    """At most so many of these patients, evenly spaced in their linear predictor."""
    order = np.argsort(model.predictor(*model.rows(rows), draws.mean(axis=1, keepdims=True))[:, 0])
    count = min(len(rows), count)
    return np.asarray(rows[order[((np.arange(count) + 0.5) / count * len(rows)).astype(int)]])


@quiet
def standardised(
    model: Model,
    draws: Array,
    rows: Index,
    expectation: Expectation,
    arms: Sequence[Mapping[str, float]],
    progress: Progress | None,
) -> Array:
    """`averaged` under two arms, without the cost of every patient at every draw where that can be shown needless.

    In a large trial, what a few patients' mean leaves of everyone's is linear in the parameters. That line is fitted
    to some draws, and is used only if it reproduces others, the most extreme among them.
    """
    count, known = draws.shape[1], 3 * len(draws) + 30
    if _FEW / len(rows) + (known + _CHECKS) / count < 0.3:
        few = averaged(model, draws, spread_in_risk(model, draws, rows, _FEW), expectation, arms)
        terms = np.vstack([draws, few])
        terms = np.vstack([(terms - terms.mean(axis=1, keepdims=True)) / terms.std(axis=1, keepdims=True), few[0] ** 0])
        extreme = [np.argsort(each)[[0, 1, -2, -1]] for each in _contrasts(few)]
        checked = np.concatenate([np.arange(known, known + _CHECKS - 16), *extreme])
        if np.isfinite(terms).all():
            exact = averaged(model, draws[:, np.append(np.arange(known), checked)], rows, expectation, arms, progress)
            found = np.linalg.lstsq(terms[:, :known].T, exact[:, :known].T)[0].T @ terms
            errors = (_contrasts(found[:, checked]) - _contrasts(exact[:, known:])).T / _contrasts(exact).std(axis=1)
            if np.all(np.sqrt(np.square(errors).mean(axis=0)) < TOLERANCE):
                return np.asarray(found)
    return averaged(model, draws, rows, expectation, arms, progress)


def _contrasts(means: Array) -> Array:
    return np.array([*means, means[0] - means[1], means[0] / means[1]])
