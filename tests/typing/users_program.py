"""A user's program, which mypy checks and nothing runs.

Each `type: ignore` marks a call that must be rejected: strict mypy fails on an ignore that is not needed.
"""

from typing import assert_type

import numpy as np
import pandas as pd
from numpy.typing import NDArray

import bayeside as bs

Array = NDArray[np.float64]


def a_number_gives_a_float_and_several_give_an_array(frame: pd.DataFrame) -> None:
    post = bs.posterior(bs.Estimate.parse("HR 0.76 (95% CI 0.55-1.04)"), bs.priors.sceptical(0.7, "HR"))
    assert_type(post, bs.Posterior)
    assert_type(post.prob_below(0.9), float)
    assert_type(post.prob_above(1), float)
    assert_type(post.prob_below([0.8, 0.9]), Array)
    assert_type(post.pdf(np.linspace(0.5, 1.5, 11)), Array)
    assert_type(post.prob_above(frame["threshold"].astype(float)), Array)
    assert_type(post.prob_between(0.8, 1.25), float)
    assert_type(post.prob_between(0.8, [1.0, 1.25]), Array)
    assert_type(post.quantile(np.float64(0.5)), float)
    assert_type(post.median(), float)
    assert_type(post.interval(), tuple[float, float])
    assert_type(post.measure, bs.MeasureName)
    assert_type(bs.Draws([1, 2, 3]).quantile_error(), float)


def evidence_has_plain_numbers() -> None:
    result = bs.Estimate(0.76, "HR", ci=(0.55, 1.04))
    assert_type(result.value, float)
    assert_type(result.p_value(), float)
    assert_type(result.p_value([0.8, 0.9], "less"), Array)
    assert_type(bs.Proportion(5, 420).events, int)
    assert_type(bs.compare(bs.Proportion(24, 614), bs.Proportion(22, 626)).effects["RD"], bs.Posterior)


def every_package_is_seen(frame: pd.DataFrame) -> None:
    assert_type(bs.meta_analysis(frame, measure="OR"), bs.MetaAnalysis)
    assert_type(bs.regress("died ~ arm", frame, "logistic"), bs.Fit)
    assert_type(bs.read_studies("trials.csv", "RR"), bs.Studies)
    assert_type(bs.ess(bs.Beta(2, 8)), float)
    assert_type(bs.priors.zampieri(0.7), dict[str, bs.priors.NamedPrior])
    assert_type(bs.tipping_sd(bs.Estimate(0.76, "HR", se=0.1), better="lower"), bs.Tipping)
    assert_type(bs.Trial("binary", [100], success=bs.Rule("RD", below=0, probability=0.975)), bs.Trial)


def slips_are_rejected(post: bs.Posterior, frame: pd.DataFrame) -> None:
    bs.regres("died ~ arm", frame, "logistic")  # type: ignore[attr-defined]
    bs.priors.sceptic(0.7, "HR")  # type: ignore[attr-defined]
    bs.priors.sceptical(0.7, "hazard")  # type: ignore[arg-type]
    bs.Estimate(0.76, "HZ", se=0.1)  # type: ignore[arg-type]
    bs.batch(frame, better="smaller")  # type: ignore[arg-type]
    bs.regress("died ~ arm", frame, "logistic").effect("arm", "drug", "placebo", measure="SMD")  # type: ignore[arg-type]
    bs.Comparison((24, 614), bs.Proportion(22, 626), "RR")  # type: ignore[arg-type]
    bs.Proportion("5", 420)  # type: ignore[arg-type]
    bs.posterior(bs.Beta(1, 1), bs.Proportion(5, 420))  # type: ignore[arg-type]
    post.summary(better="smaller")  # type: ignore[arg-type]
    post.prob_below("0.9")  # type: ignore[arg-type]
    post.prob_below(0.9).shape  # type: ignore[attr-defined]  # noqa: B018
