"""Trials with a row for each patient, analysed by `bs.regress`, `compare` and `rate` with their defaults."""

import tempfile
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd
from scipy import integrate, special

import bayeside as bs
from bayeside.analyses.compare.request import Compare
from bayeside.analyses.one_arm.request import OneMean, OneRate
from bayeside.requests.workspace import Workspace
from truths import Answer, Scenario


def allocate(treated: int, control: int) -> np.ndarray:
    """1 for each treated patient and 0 for each control."""
    return np.repeat([1, 0], [treated, control])


def trial(treated: np.ndarray, **columns: np.ndarray) -> pd.DataFrame:
    return pd.DataFrame({"arm": np.where(treated == 1, "treated", "control"), **columns})


def headline(command, data: pd.DataFrame, **flags: str) -> Answer:
    """The headline of a command that is run on these patients' file."""
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "patients.csv")
        data.to_csv(path, index=False)
        request = command.checked({"file": path.name, **flags})
        found = request.run(Workspace(folder=None, uploads={path.name: path})).data
    found = found.get("effect", found)
    return Answer(found["median"], *found["interval"])


# Binary outcomes


def rare_events(rng):
    """Risks near 2% and 1%, so about 15 events in all."""
    treated, age = allocate(500, 500), rng.normal(65, 10, 1000)
    risk = special.expit(-4 + np.log(0.5) * treated + 0.04 * (age - 65))
    fit = bs.regress("died ~ arm + age", trial(treated, age=age, died=rng.binomial(1, risk)), "logistic")
    return Answer.of(fit.effect("arm"))


def troponin_cohort(rng):
    """Troponin spans five orders of magnitude. It raises both the risk and the chance of a useless treatment."""
    troponin = rng.lognormal(3, 2.2, 400)
    treated = rng.binomial(1, special.expit(0.8 * (np.log(troponin) - 3)))
    died = rng.binomial(1, special.expit(-2 + 0.03 * troponin))
    return bs.regress("died ~ arm + troponin", trial(treated, troponin=troponin, died=died), "logistic")


def skewed_covariate(rng):
    return Answer.of(troponin_cohort(rng).parameter("troponin"))


def skewed_confounder(rng):
    return Answer.of(troponin_cohort(rng).effect("arm"))


# Measurements


def skewed_errors(rng):
    """Length of stay: log-normal errors, whose skewness is 6."""
    treated, age = allocate(50, 50), rng.normal(65, 10, 100)
    days = 2 - treated + 0.02 * age + 3 * rng.lognormal(0, 1, 100)
    return Answer.of(bs.regress("days ~ arm + age", trial(treated, age=age, days=days), "linear").effect("arm"))


def stays(rng, n, mean):
    """Log-normal, with an SD equal to the mean, and so a skewness of 4."""
    return mean * rng.lognormal(-np.log(2) / 2, np.sqrt(np.log(2)), n)


def skewed_mean(rng):
    return headline(OneMean, pd.DataFrame({"cost": stays(rng, 40, 6)}), outcome="cost")


def skewed_means(sizes, rng):
    cost = np.concatenate([stays(rng, n, mean) for n, mean in zip(sizes, (8, 6), strict=True)])
    return headline(Compare, trial(allocate(*sizes), cost=cost), outcome="cost", arm="arm", measure="MD")


def unequal_variances(sd_ratio, rng):
    """Three treated for each control, and the controls vary more."""
    treated, before = allocate(90, 30), rng.normal(150, 12, 120)
    after = 60 + 0.6 * before - 5 * treated + rng.normal(0, np.where(treated, 8, 8 * sd_ratio))
    fit = bs.regress("after ~ arm + before", trial(treated, before=before, after=after), "linear")
    return Answer.of(fit.effect("arm"))


def middle_third(rng):
    """The treatment works only in middle age, which a straight interaction cannot show."""
    treated, age = allocate(150, 150), rng.uniform(30, 90, 300)
    score = 0.05 * age - 1.0 * treated * ((age > 46) & (age < 74)) + rng.normal(0, 1, 300)
    fit = bs.regress("score ~ arm * age", trial(treated, age=age, score=score), "linear")
    _, middle, _ = fit.subgroups("arm", by="age").effects.values()
    return Answer.of(middle)


# Counts


def exacerbations(rng, treated, spread):
    """Rates of 1.5 and 0.9 a year, times a log-normal frailty whose log has this SD, over unequal follow-up."""
    years = rng.uniform(0.25, 2, len(treated))
    frailty = rng.lognormal(-(spread**2) / 2, spread, len(treated))
    return trial(treated, years=years, attacks=rng.poisson(1.5 * 0.6**treated * frailty * years))


def compared_rates(spread, rng):
    data = exacerbations(rng, allocate(100, 100), spread)
    return headline(Compare, data, outcome="attacks", exposure="years", arm="arm")


def one_rate(rng):
    return headline(OneRate, exacerbations(rng, allocate(0, 80), 1.0), outcome="attacks", exposure="years")


def poisson_regression(spread, rng):
    data = exacerbations(rng, allocate(100, 100), spread)
    return Answer.of(bs.regress("attacks ~ arm", data, "poisson", exposure="years").effect("arm"))


def unequal_dispersion(rng):
    """Three treated for each control, and the controls' rates vary more."""
    treated = allocate(180, 60)
    data = exacerbations(rng, treated, np.where(treated, 0.4, 1.0))
    return Answer.of(bs.regress("attacks ~ arm", data, "negative_binomial", exposure="years").effect("arm"))


# Ordered levels


def sparse_levels(rng):
    """A scale from 0 to 100, of which 60 patients use about a dozen values."""
    treated = allocate(30, 30)
    score = np.clip(5 * np.round(10 + 1.5 * rng.logistic(np.log(4) * treated)), 0, 100).astype(int)
    fit = bs.regress("score ~ arm", trial(treated, score=score), "ordinal", levels=range(101))
    return Answer.of(fit.effect("arm"))


PAIN = {1: (0.62, 0.24, 0.10, 0.03, 0.01), 0: (0.60, 0.12, 0.08, 0.12, 0.08)}
"""Each arm's chances of a score from 0 to 4. The treatment prevents severe pain, but hardly any pain altogether."""


def severe_pain_only(measure, at, rng):
    treated = allocate(120, 120)
    pain = np.concatenate([rng.choice(5, 120, p=PAIN[arm]) for arm in (1, 0)])
    return Answer.of(
        bs.regress("pain ~ arm", trial(treated, pain=pain), "ordinal").effect("arm", measure=measure, at=at)
    )


# Times to an event

WEIBULL = {1: (0.6, 20.0), 0: (1.5, 14.0)}
"""Each arm's shape and scale. The treated die sooner at first and later after; the curves cross at 11 months."""


def alive_at(months: float, treated: int) -> float:
    shape, scale = WEIBULL[treated]
    return np.exp(-((months / scale) ** shape))


def restricted_mean(months: float, treated: int) -> float:
    return integrate.quad(alive_at, 0, months, args=(treated,))[0]


def followed(treated, times, ends, **columns):
    return trial(treated, months=np.minimum(times, ends), died=(times <= ends).astype(int), **columns)


def crossing_hazards(measure, at, rng):
    treated = allocate(200, 200)
    shape, scale = np.transpose([WEIBULL[arm] for arm in treated])
    data = followed(treated, scale * rng.weibull(shape), rng.uniform(12, 36, 400))
    fit = bs.regress("months ~ arm", data, "survival", event="died")
    return Answer.of(fit.effect("arm", measure=measure, at=at))


def delayed_risk(months: float, treated: int) -> float:
    """The risk in `delayed_effect`, averaged over age by Gauss-Hermite quadrature."""
    ages, weights = np.polynomial.hermite_e.hermegauss(30)
    exposure = months if not treated else min(months, 6) + 0.4 * max(months - 6, 0)
    return np.average(1 - np.exp(-0.06 * np.exp(0.5 * ages) * exposure), weights=weights)


def delayed_effect(rng):
    """No effect for six months, then a hazard ratio of 0.4, in an analysis adjusted for age."""
    treated, age = allocate(100, 100), rng.normal(0, 1, 200)
    untreated = rng.exponential(1 / (0.06 * np.exp(0.5 * age)))
    times = np.where((treated == 1) & (untreated > 6), 6 + (untreated - 6) / 0.4, untreated)
    data = followed(treated, times, rng.uniform(12, 36, 200), age=65 + 10 * age)
    fit = bs.regress("months ~ arm + age", data, "survival", event="died")
    return Answer.of(fit.effect("arm", measure="RD", at=24))


def early_events(measure, at, rng):
    """The hazard dies away within months, and controls are followed far longer. The hazard ratio is 0.8 throughout."""
    treated = allocate(200, 200)
    share_of_hazard = rng.exponential(size=400) / (0.5 * 0.8**treated)
    times = np.full(400, np.inf)
    times[share_of_hazard < 1] = -np.log1p(-share_of_hazard[share_of_hazard < 1])
    data = followed(treated, times, np.where(treated, rng.uniform(3, 9, 400), rng.uniform(36, 60, 400)))
    return Answer.of(bs.regress("months ~ arm", data, "survival", event="died").effect("arm", measure=measure, at=at))


def early_risk(months: float, treated: int) -> float:
    return 1 - np.exp(-0.5 * 0.8**treated * (1 - np.exp(-months)))


def rare_deaths(rng):
    """About 15 deaths, with a hazard that rises: risks at 24 months of 4% and 8%."""
    treated = allocate(125, 125)
    times = 24 * np.sqrt(rng.exponential(size=250) / -np.log1p(-np.where(treated, 0.04, 0.08)))
    fit = bs.regress("months ~ arm", followed(treated, times, rng.uniform(18, 30, 250)), "survival", event="died")
    return Answer.of(fit.effect("arm", measure="RD", at=24))


def early_risks(measure, rng):
    """Risks by 3 months of 0.6% and 1.5%, so that an arm has no events by then in one trial of four; many die later."""
    treated = allocate(250, 250)
    early = rng.random(500) < np.where(treated, 0.006, 0.015)
    times = np.where(early, rng.uniform(0, 3, 500), 3 + rng.exponential(40, 500))
    fit = bs.regress("months ~ arm", followed(treated, times, rng.uniform(12, 36, 500)), "survival", event="died")
    return Answer.of(fit.effect("arm", measure=measure, at=3))


def difference(function, months: float) -> float:
    return function(months, 1) - function(months, 0)


def scenario(name, analyse, truth, ratio=False, quick_runs=4, runs=400):
    """A fit takes a few hundredths of a second, so runs are few, except where coverage is too near 92% to tell."""
    return Scenario(name, analyse, truth, ratio, runs, quick_runs)


SCENARIOS = [
    scenario("rare events, OR", rare_events, 0.5, ratio=True, quick_runs=3),
    scenario("skewed covariate, its OR", skewed_covariate, np.exp(0.03), ratio=True, runs=1200),
    scenario("skewed confounder, OR", skewed_confounder, 1, ratio=True, quick_runs=0, runs=1200),
    scenario("skewed errors, MD", skewed_errors, -1, quick_runs=12),
    scenario("one mean, 40 very skewed values", skewed_mean, 6, runs=4000),
    scenario("very skewed arms of 25 and 200, MD", partial(skewed_means, (25, 200)), 2, quick_runs=0, runs=1000),
    scenario("very skewed arms of 40 each, MD", partial(skewed_means, (40, 40)), 2, quick_runs=0, runs=1000),
    scenario("3:1 arms, SDs 1:2.5, MD", partial(unequal_variances, 2.5), -5, quick_runs=15),
    scenario("3:1 arms, SDs 1:1.3, MD", partial(unequal_variances, 1.3), -5, quick_runs=0),
    scenario("middle third of age, MD", middle_third, -1),
    scenario("overdispersion, compare, IRR", partial(compared_rates, 1.0), 0.6, ratio=True, quick_runs=20),
    scenario("mild overdispersion, compare, IRR", partial(compared_rates, 0.4), 0.6, ratio=True, quick_runs=0),
    scenario("overdispersion, one rate", one_rate, 1.5, ratio=True, quick_runs=20),
    scenario("overdispersion, poisson, IRR", partial(poisson_regression, 1.0), 0.6, ratio=True, quick_runs=10),
    scenario("mild overdispersion, poisson, IRR", partial(poisson_regression, 0.4), 0.6, ratio=True, quick_runs=0),
    scenario("3:1 arms, unequal dispersion, IRR", unequal_dispersion, 0.6, ratio=True, quick_runs=0),
    scenario("sparse ordinal levels, OR", sparse_levels, 4, ratio=True),
    scenario("odds not proportional, RR of level 3", partial(severe_pain_only, "RR", 3), 0.2, ratio=True),
    scenario("odds not proportional, RD of level 1", partial(severe_pain_only, "RD", 1), -0.02, quick_runs=0),
    scenario("crossing hazards, RMST to 12", partial(crossing_hazards, "RMST", 12), difference(restricted_mean, 12)),
    scenario(
        "crossing hazards, survival at 2",
        partial(crossing_hazards, "survival", 2),
        difference(alive_at, 2),
        quick_runs=0,
    ),
    scenario(
        "crossing hazards, survival at 30",
        partial(crossing_hazards, "survival", 30),
        difference(alive_at, 30),
        quick_runs=0,
    ),
    scenario("delayed effect, adjusted RD at 24", delayed_effect, difference(delayed_risk, 24), quick_runs=0),
    scenario("early events, unequal follow-up, HR", partial(early_events, "HR", None), 0.8, ratio=True),
    scenario("early events, RD at 6", partial(early_events, "RD", 6), difference(early_risk, 6), quick_runs=0),
    scenario("few early deaths, RD at 3", partial(early_risks, "RD"), -0.009, quick_runs=0),
    scenario("few early deaths, RR at 3", partial(early_risks, "RR"), 0.4, ratio=True, quick_runs=3),
    scenario("rare deaths, RD at 24", rare_deaths, -0.04, quick_runs=0, runs=1200),
]
