"""Defaults on data that a plain model would mislead about, beside maximum likelihood and closed forms."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from scipy import optimize, special, stats

import bayeside as bs
from bayeside.regression.laplace import approximate

EXAMPLE = bs.read_table(Path(__file__).parents[2] / "examples" / "patients.csv")


@pytest.mark.parametrize("zeros", [0, 0.6])
def test_a_skewed_covariate_matches_maximum_likelihood(zeros):
    rng = np.random.default_rng(3)
    x = rng.lognormal(1, 3, 800) * (rng.random(800) >= zeros)
    y = rng.logistic(-1.5 + 0.2 * x) > 0
    deviance = lambda p: -special.log_expit((2 * y - 1) * (p[0] + p[1] * x)).sum()  # noqa: E731
    best = optimize.minimize(deviance, [0, 0.1], method="Nelder-Mead").x[1]
    for model in ("logistic", "ordinal"):
        slope = bs.regress("y ~ x", pd.DataFrame({"x": x, "y": 1 * y}), model).parameter("x").log()
        assert slope.median() == pytest.approx(best, abs=0.25 * slope.sd())


def test_overdispersed_counts_are_fitted_as_negative_binomial():
    """statsmodels 0.15's negative binomial regression gives a log rate ratio of -0.4313, with SE 0.1240."""
    fit = bs.regress("admissions ~ arm", EXAMPLE, "poisson", exposure="years")
    found = fit.effect("arm").log()
    assert (found.mean(), found.sd()) == pytest.approx((-0.4313, 0.1240), abs=0.007)
    assert "so a negative binomial regression was fitted" in fit.summary().notes[0].text
    with pytest.raises(bs.InputError, match="strict_poisson"):
        bs.compare_models({"a": fit, "b": bs.regress("admissions ~ arm", EXAMPLE, "negative_binomial", draws=400)})


def test_poisson_counts_and_first_events_stay_poisson():
    counts = pd.DataFrame({"y": stats.poisson.ppf((np.arange(200) + 0.5) / 200, 3)})
    assert bs.regress("y ~ 1", counts, "poisson", draws=400).model.kind == "poisson"
    deaths = EXAMPLE.assign(died=1 * (EXAMPLE.died == "yes"))
    assert bs.regress("died ~ arm", deaths, "poisson", exposure="days", draws=400).model.kind == "poisson"


def unequal_arms():
    quantiles = [stats.norm.ppf((np.arange(n) + 0.5) / n) for n in (200, 50)]
    y = np.concatenate([quantiles[0] + 1, 4 * quantiles[1]])
    return pd.DataFrame({"group": np.repeat(["a", "b"], [200, 50]), "sex": np.arange(250) % 2, "y": y})


@pytest.mark.parametrize("formula", ["y ~ group", "y ~ sex + group"])
def test_unequal_arms_with_unequal_spreads_match_welch(formula):
    data = unequal_arms()
    welch = stats.ttest_ind(data.y[:200], data.y[200:], equal_var=False).confidence_interval()
    fit = bs.regress(formula, data, "linear")
    assert fit.effect("group", "a", "b").interval() == pytest.approx(welch, abs=0.08)
    shown = fit.summary(compare=("group", "a", "b"))
    assert shown.data["coefficients"]["group=b"]["median"] == pytest.approx(-shown.data["median"])
    assert "its own residual SD" in repr(shown)


def test_each_arm_is_predicted_with_its_own_spread():
    fit = bs.regress("y ~ group", unequal_arms(), "linear")
    found = fit.predict({"group": ["a", "b"]})
    assert [found.outcome(i).sd() for i in (0, 1)] == pytest.approx([1, 4], rel=0.06)
    assert not fit.check("group").misfits
    assert fit.loo().elpd == pytest.approx(-250 * 1.419 - 50 * np.log(4), abs=5)  # the two normals' entropies


@pytest.mark.parametrize("model", ["linear", "negative_binomial"])
def test_the_gradient_with_arm_spreads_is_that_of_the_density(model):
    data = unequal_arms().assign(y=lambda d: np.round(np.exp(2 + d.y / 3)))
    fit = bs.regress("y ~ group", data, model, draws=400)
    assert any(" ratio group=b" in name for name in fit.priors)
    density, (peak,) = approximate(fit.model, np.arange(250))
    x, step = peak.centre + 0.1, 1e-5 * np.eye(density.size)
    assert density.with_gradient(x)[1][:, 0] == pytest.approx((density(x + step) - density(x - step)) / 2e-5, abs=1e-4)


@pytest.mark.parametrize("ages", [np.arange(300) // 2, np.arange(300) // 100])
def test_subgroups_of_a_measurement_have_their_own_effects(ages):
    arm, third = np.arange(300) % 2, np.arange(300) // 100
    y = np.array([0, 3, 0])[third] * arm + np.random.default_rng(0).normal(size=300)
    fit = bs.regress("y ~ arm * age", pd.DataFrame({"arm": arm, "age": ages, "y": y}), "linear")
    crude = [y[(third == k) & (arm == 1)].mean() - y[(third == k) & (arm == 0)].mean() for k in range(3)]
    found = fit.subgroups("arm", by="age")
    assert [effect.mean() for effect in found.effects.values()] == pytest.approx(crude, abs=0.03)
    assert "fitted again" in repr(found.summary())
    assert fit.effect("arm", subgroup={"age": (ages[100], ages[199])}).mean() == pytest.approx(crude[1], abs=0.05)


def test_empty_levels_change_nothing():
    scaled = EXAMPLE[:80].assign(score=10 * EXAMPLE.disability + 20)
    used, every = (bs.regress("score ~ arm", scaled, "ordinal", levels=levels) for levels in (None, range(101)))
    for measure, at, between in (("OR", None, None), ("MD", None, None), ("RD", 40, 35)):
        expected = used.effect("arm", measure=measure, at=at).interval()
        assert every.effect("arm", measure=measure, at=between).interval() == pytest.approx(expected)
    assert set(every.predict({"arm": "treated"}).outcome().points) == set(scaled.score)
    with pytest.raises(bs.InputError, match="above the highest level"):
        every.effect("arm", measure="RD", at=100)


def test_only_an_ordered_categorical_gives_an_order():
    grades = pd.Categorical.from_codes(np.arange(60) % 3, ["high", "low", "medium"])
    with pytest.raises(bs.InputError, match="order"):
        bs.regress("grade ~ 1", pd.DataFrame({"grade": grades}), "ordinal")
    ordered = grades.reorder_categories(["low", "medium", "high"], ordered=True)
    fit = bs.regress("grade ~ 1", pd.DataFrame({"grade": ordered}), "ordinal", draws=400)
    assert "low < medium < high" in fit.model.meaning
