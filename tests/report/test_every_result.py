"""Results that are not a command's answer show themselves too, and the shared ones have one shape."""

import json
import math

import numpy as np
import pandas as pd
import pytest
from scipy import stats

import bayeside as bs
from bayeside.report.render.json import as_json

TEXT = (
    "Death was rarer (HR 0.7, 95% CI 0.55 to 0.89). Bleeding was not (RR 1.2, 95% CI 0.8 to 1.8). Pain fell (P=0.01)."
)
TABLE = pd.DataFrame(
    {
        "study": ["A", "B", "C", "Total"],
        "treated_events": [10, 0, 20, 30],
        "treated_n": [100, 50, 200, 350],
        "control_events": [20, 4, 25, 49],
        "control_n": [100, 50, 200, 350],
    }
)
HAZARD_RATIOS = [bs.Estimate(value, "HR", se=0.2) for value in (0.6, 0.8, 0.9)]


def review():
    return bs.meta_analysis(HAZARD_RATIOS, prior=bs.LogNormal(0, 0.5))


def trial():
    return bs.Trial("normal", [10, 20], sd=1, success=bs.Rule(above=0))


@pytest.fixture(scope="module")
def fit():
    arm = np.array(["treated", "control"] * 60)
    risk = np.where(arm == "treated", 0.3, 0.5)
    patients = pd.DataFrame({"arm": arm, "died": (np.random.default_rng(1).random(120) < risk).astype(int)})
    return bs.regress("died ~ arm", patients, "logistic", draws=1000)


def shows_itself(result, **options):
    document = result.summary(**options)
    assert json.loads(as_json(document))["answer"] == document.answer
    (axes, *_) = result.plot(**options).axes
    assert axes.has_data()
    return document.answer


@pytest.mark.parametrize(
    ("make", "said"),
    [
        (lambda: bs.findings(TEXT), "3 things that look like a result, and 2 could be read"),
        (lambda: bs.findings(TEXT)[0], "hazard ratio 0.7, 95% interval 0.55 to 0.89"),
        (lambda: bs.read_studies(TABLE, "RR"), "3 studies of the risk ratio"),
        (lambda: bs.read_studies(TABLE, "RR").reading, "has 4 rows; 3 were used"),
        (lambda: bs.number_needed(bs.Normal(-0.04, 0.03)), "per 25 treated"),
        (lambda: review().effect, "The pooled hazard ratio is"),
        (lambda: review().prediction, "The hazard ratio in a new study is"),
        (lambda: review().studies[0], "The shrunken hazard ratio of"),
        (lambda: review().heterogeneity, "The heterogeneity (tau) is"),
        (lambda: review().i_squared, "The I² is"),
        (lambda: review().bayes_factor_effect(), "pooled hazard ratio"),
        (lambda: review().bayes_factor_heterogeneity(), "heterogeneity (tau)"),
        (lambda: bs.meta_regression(HAZARD_RATIOS, {"dose": [1, 2, 3]}).slopes["dose"], "The slope of dose is"),
        (lambda: trial().estimation([0, 0.5]), "covers the truth"),
        (lambda: trial().calibrate(0, alpha=0.025), "type I error at 2.5%"),
    ],
)
def test_a_result_has_a_summary_and_a_plot(make, said):
    assert said in shows_itself(make())


def test_the_parts_of_a_regression_know_their_measure(fit):
    assert "odds ratio for arm=treated" in shows_itself(fit.parameter("arm=treated"))
    assert "%" in shows_itself(fit.predict({"arm": "control"}).expected()).partition("(")[0]
    assert "log predictive density" in shows_itself(fit.loo())


def test_an_adaptive_design_has_a_figure_once_it_has_truths():
    design = bs.AdaptiveTrial("normal", ["A", "B"], [20, 40], sd=1, better="higher")
    with pytest.raises(bs.InputError, match="Give truths"):
        design.plot()
    assert "type I error" in shows_itself(design, truths=[0, 0], trials=200)


def test_a_pooled_effect_is_asked_about_in_its_measure():
    effect = bs.meta_analysis(HAZARD_RATIOS, heterogeneity=0).effect
    below = stats.norm.cdf(0, np.log([0.6, 0.8, 0.9]).mean(), 0.2 / math.sqrt(3))
    assert f"any benefit (HR below 1) is {below:.2%}" in effect.summary(better="lower").answer
    with pytest.raises(bs.InputError, match="must lie above 0"):
        effect.summary(thresholds=[-0.2])


def test_every_sensitivity_analysis_has_one_shape(fit):
    for table in (bs.sensitivity(HAZARD_RATIOS[0]), review().sensitivity(), fit.sensitivity(None, "arm")):
        document = table.summary(thresholds=[0.9])
        assert isinstance(table, bs.Sensitivity) and document.figure().name == "sensitivity"
        assert list(document.data["analyses"]) == list(table.effects)
        for name, row in document.data["analyses"].items():
            assert row["prior"] and row["interval"][0] < row["median"] < row["interval"][1]
            assert [cut["threshold"] for cut in row["thresholds"]] == [1, 0.9]
            assert row["thresholds"][0]["prob_below"] == pytest.approx(table.prob_below[name][0], abs=1e-6)


def test_a_figure_of_draws_has_the_probability_that_the_sentence_has():
    draws = bs.Draws(np.random.default_rng(0).normal(size=400))
    said = draws.summary(thresholds=[0.3]).answer.rpartition(" is ")[2].rstrip(".")
    assert "." not in said  # 400 draws do not support tenths of a percent
    assert [text.get_text() for text in draws.plot("thresholds", thresholds=[0.3]).axes[0].texts] == [said]
