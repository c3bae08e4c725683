"""Regressions of counts against plain sums over grids, and the matching of covariates to studies."""

import numpy as np
import pandas as pd
import pytest
from scipy import interpolate, special, stats

import bayeside as bs
from bayeside import Comparison, Estimate, Proportion, Rate, meta_analysis, meta_regression

EVENTS, TIME = np.array([0, 1, 4, 2, 9, 0, 7]), np.array([40, 60, 90, 30, 80, 10, 35])
DOSE = np.array([0, 1, 2, 3, 4, 2.5, 5])
RATES = [Rate(*arm) for arm in zip(EVENTS, TIME, strict=True)]
P = [0.025, 0.5, 0.975]


def test_a_line_through_sparse_counts_agrees_with_brute_force():
    """The grid is of the log rate at dose 0, the slope, tau, and each study's own effect."""
    line = meta_regression(RATES, {"dose": DOSE}, bs.Uniform(0.2, 0.8))
    first, slope = np.linspace(-14, 0, 141), np.linspace(-1.5, 3, 181)
    theta, (x, weights) = np.linspace(-30, 20, 1001), special.roots_legendre(6)
    taus, likelihoods = 0.5 + 0.3 * x, stats.poisson.pmf(EVENTS[:, None], TIME[:, None] * np.exp(theta))
    joint, own = [], 0.0
    for tau, weight in zip(taus, weights, strict=True):
        blur = stats.norm.pdf(theta[:, None], theta, tau)
        logs = np.log(likelihoods @ blur + 1e-300)
        each = [np.exp(spline(theta, row, first[:, None] + slope * x)) for row, x in zip(logs, DOSE, strict=True)]
        joint.append(weight * np.prod(each, axis=0))
        others = weight * np.prod(each[1:], axis=0).sum(axis=1)
        own = own + likelihoods[0] * (stats.norm.pdf(theta[:, None], first, tau) @ others)
    joint = np.array(joint) / np.sum(joint)
    for posterior, grid, masses in (
        (line.effect({"dose": 0}).log(), first, joint.sum(axis=(0, 2))),
        (line.slopes["dose"], slope, joint.sum(axis=(0, 1))),
        (line.studies[0].log(), theta, own / own.sum()),
    ):
        at = np.searchsorted(masses.cumsum(), P)
        assert posterior.pdf(grid[at]) == pytest.approx(masses[at] / (grid[1] - grid[0]), rel=2e-4)
    assert line.heterogeneity.mean() == pytest.approx(taus @ joint.sum(axis=(1, 2)), rel=1e-5)


def spline(x, y, at):
    return interpolate.make_interp_spline(x, y, 3)(at)


@pytest.mark.parametrize(("groups", "error"), [(2, 1e-4), (3, 1e-4), (4, 5e-3), (8, 5e-3)])
def test_groups_with_no_heterogeneity_have_their_own_gamma_posteriors(groups, error):
    events = [2, 5, 3, 9, 1, 4, 6, 2][:groups]
    line = meta_regression([Rate(k, 50) for k in events], {"site": list("abcdefgh"[:groups])}, 0)
    at_first = line.effect(dict.fromkeys(line.covariates, 0))
    assert at_first.prob_below(stats.gamma(2, scale=1 / 50).ppf(P)) == pytest.approx(P, abs=error)
    ratio = line.slopes["site: b against a"].exp()
    assert ratio.prob_below(stats.betaprime(5, 2).ppf(P)) == pytest.approx(P, abs=error)


def test_an_idle_covariate_leaves_a_sparse_odds_ratio_alone():
    """Each trial appears at both values of the covariate."""
    tables = [(0, 90, 4, 90), (1, 120, 6, 115), (0, 60, 2, 62), (2, 150, 5, 150), (0, 70, 0, 70)] * 4
    trials = [Comparison(Proportion(a, n), Proportion(c, m), "OR") for a, n, c, m in tables]
    line = meta_regression(trials, {"idle": [0] * 10 + [1] * 10})
    assert line.effect().median() == pytest.approx(meta_analysis(trials).effect.median(), rel=0.06)
    assert line.slopes["idle"].median() == pytest.approx(0, abs=1e-4)


def test_a_group_with_only_zeros_takes_a_weak_prior_and_says_so():
    tables = [(0, 50, 3, 50), (0, 40, 2, 40), (5, 60, 6, 60), (7, 80, 6, 80)]
    trials = [Comparison(Proportion(a, n), Proportion(c, m), "RR") for a, n, c, m in tables]
    line = meta_regression(trials, {"dose": ["high", "high", "low", "low"]})
    assert line.prior == bs.LogNormal(0, 3) and line.slopes["dose: low against high"].prob_above(0) > 0.95
    assert "Normal(0, 3)" in repr(line.summary()).replace("LogNormal", "")


def test_the_quicker_shrinkage_of_many_studies_is_close_to_the_exact(monkeypatch):
    rng = np.random.default_rng(3)
    dose = np.linspace(0, 1, 32)
    rates = [Rate(k, 3) for k in rng.poisson(3 * np.exp(dose + rng.normal(0, 0.2, 32)))]
    quick = meta_regression(rates, {"dose": dose}).studies[0].quantile(P)
    monkeypatch.setattr("bayeside.meta.coefficients._EXACT_SHRINKAGE", 100)
    assert meta_regression(rates, {"dose": dose}).studies[0].prob_below(quick) == pytest.approx(P, abs=0.006)


STUDIES = {name: Estimate(y, "MD", se=0.1) for name, y in zip("PQRS", (1, 2, 3, 4), strict=True)}
FRAME = pd.DataFrame({"study": list("PQRS"), "md": [1, 2, 3, 4], "se": 0.1, "dose": [2, 4, 6, 8]})


@pytest.mark.parametrize(
    ("studies", "dose"),
    [
        (STUDIES, pd.Series([8, 2, 6, 4], index=list("SPRQ"))),
        (STUDIES, {"Z": 0, "S": 8, "R": 6, "Q": 4, "P": 2}),
        (STUDIES, pd.Series([2, 4, 6, 8])),
        (FRAME, FRAME.dose.iloc[::-1]),
        (FRAME.iloc[::-1], FRAME.dose),
        (FRAME.iloc[1:], FRAME.dose),
        (FRAME, FRAME.set_index("study").dose.iloc[::-1]),
    ],
)
def test_labelled_values_are_matched_by_label(studies, dose):
    assert meta_regression(studies, {"dose": dose}).slopes["dose"].median() == pytest.approx(0.5)


@pytest.mark.parametrize(
    ("studies", "dose", "says"),
    [
        (STUDIES, {"P": 2, "Q": 4, "R": 6, "T": 8}, "no value labelled 'S'"),
        (STUDIES, FRAME.dose.iloc[::-1], "no value labelled 'P'"),
        (list(STUDIES.values()), pd.Series([2, 4, 6, 8], index=list("PQRS")), "give a list"),
        (STUDIES, pd.Series([2, 4, 6, 8, 9], index=list("PQRSS")), "used twice"),
    ],
)
def test_labels_that_do_not_match_are_refused(studies, dose, says):
    with pytest.raises(bs.InputError, match=says):
        meta_regression(studies, {"dose": dose})
