"""With no covariates or censoring, a regression with few events must agree with the exact analysis of its counts."""

import numpy as np
import pandas as pd
import pytest
from scipy import stats

import bayeside as bs
from bayeside.regression.density import Density
from bayeside.regression.stratified import stratified

TABLES = [(0, 180, 4, 320), (6, 200, 0, 210), (0, 20, 3, 500)]


def trial(treated_events, treated, control_events, control):
    """These events come by day 30, and many more after it."""
    rng = np.random.default_rng(5)
    early = np.concatenate([np.arange(treated) < treated_events, np.arange(control) < control_events])
    days = np.where(early, rng.uniform(1, 29, len(early)), 30 + rng.exponential(200, len(early)))
    arm = np.repeat(["treated", "control"], [treated, control])
    columns = {"early": 1 * early, "days": np.minimum(days, 120), "died": 1 * (days < 120)}
    return pd.DataFrame({"arm": arm, "months": 1.0, "age": rng.normal(60, 9, len(early)), **columns})


def assert_near(found, exact):
    """Each of the exact quantiles has about its own probability below it."""
    for p, tolerance in ((0.025, 0.015), (0.5, 0.08), (0.975, 0.015)):
        assert found.prob_below(exact.quantile(p)) == pytest.approx(p, abs=tolerance)


@pytest.mark.parametrize("table", [*TABLES, (1, 150, 5, 150)])
def test_risks_at_a_time_agree_with_the_counts(table):
    fit = bs.regress("days ~ arm", trial(*table), "survival", event="died")
    exact = bs.compare(bs.Proportion(*table[:2]), bs.Proportion(*table[2:]))
    for measure in ("RR", "RD"):
        assert_near(fit.effect("arm", measure=measure, at=30), exact.effects[measure])


def test_each_arm_with_events_has_jeffreys_posterior():
    fit = bs.regress("days ~ arm", trial(1, 150, 5, 150), "survival", event="died")
    for risk, events in zip(fit.effect("arm", measure="RD", at=30).averages, (1, 5), strict=True):
        jeffreys = stats.beta(events + 0.5, 150 - events + 0.5)
        assert risk.prob_below(jeffreys.median()) == pytest.approx(0.5, abs=0.04)


@pytest.mark.parametrize("table", TABLES)
def test_logistic_and_poisson_regression_agree_with_the_counts(table):
    data = trial(*table)
    risks = bs.compare(bs.Proportion(*table[:2]), bs.Proportion(*table[2:]), "OR")
    rates = bs.compare(bs.Rate(*table[:2]), bs.Rate(*table[2:]))
    logistic = bs.regress("early ~ arm", data, "logistic")
    poisson = bs.regress("early ~ arm", data, "poisson", exposure="months")
    for fit, exact in ((logistic, risks), (poisson, rates)):
        for measure, posterior in exact.effects.items():
            assert_near(fit.effect("arm", measure=measure), posterior)


def test_a_risk_ratio_before_any_event_is_refused():
    fit = bs.regress("days ~ arm", trial(0, 100, 0, 100), "survival", event="died")
    assert fit.effect("arm", measure="RD", at=30).prob_below(0) == pytest.approx(0.5, abs=0.04)
    with pytest.raises(bs.InputError, match="no events in any arm by 30"):
        fit.effect("arm", measure="RR", at=30)


def test_the_gradients_of_these_priors_match_differences():
    data = trial(0, 40, 3, 60)
    survival = bs.regress("days ~ arm + age", data, "survival", event="died", draws=400).model
    logistic = bs.regress("early ~ arm + age", data, "logistic", draws=400).model
    poisson = bs.regress("early ~ arm + age", data, "poisson", exposure="months", draws=400).model
    for model in (stratified(survival, ["arm"], 30), logistic, poisson):
        density = Density.of(model, np.arange(model.n))
        point = np.array([[p.start + 0.1] for p in model.parameters])
        steps = 1e-6 * np.eye(len(point))
        differences = (density(point + steps) - density(point - steps)) / 2e-6
        assert density.with_gradient(point)[1][:, 0] == pytest.approx(differences, abs=1e-5)
