"""Trials with a row for each patient, analysed by `bs.regress` with its defaults."""

import numpy as np
import pandas as pd
from scipy import special

import bayeside as bs
from truths import Answer, Scenario


def allocate(treated: int, control: int) -> np.ndarray:
    """1 for each treated patient and 0 for each control."""
    return np.repeat([1, 0], [treated, control])


def trial(treated: np.ndarray, **columns: np.ndarray) -> pd.DataFrame:
    return pd.DataFrame({"arm": np.where(treated == 1, "treated", "control"), **columns})


def rare_events(rng):
    """Risks near 2% and 1%, so about 15 events in all."""
    treated, age = allocate(500, 500), rng.normal(65, 10, 1000)
    risk = special.expit(-4 + np.log(0.5) * treated + 0.04 * (age - 65))
    fit = bs.regress("died ~ arm + age", trial(treated, age=age, died=rng.binomial(1, risk)), "logistic")
    return Answer.of(fit.effect("arm"))


def skewed_errors(rng):
    """Length of stay: log-normal errors, whose skewness is 6."""
    treated, age = allocate(50, 50), rng.normal(65, 10, 100)
    days = 2 - treated + 0.02 * age + 3 * rng.lognormal(0, 1, 100)
    return Answer.of(bs.regress("days ~ arm + age", trial(treated, age=age, days=days), "linear").effect("arm"))


SCENARIOS = [
    Scenario("rare events, OR", rare_events, truth=0.5, ratio=True, runs=400, quick_runs=8),
    Scenario("skewed errors, MD", skewed_errors, truth=-1, runs=400, quick_runs=12),
]
