import math

import mpmath as mp
import numpy as np
import pytest
from scipy import stats

import bayeside as bs
from bayeside import Comparison, Estimate, Mean, Proportion, Rate
from bayeside.evidence.effects import log_pooled_prior
from bayeside.numerics.maps import EXP, EXPIT, IDENTITY


@pytest.mark.parametrize(
    "table",
    [
        (44, 124, 57, 125),
        (0, 25, 4, 27),
        (1, 1, 0, 1),
        (20, 20, 3, 9),
        (0, 5, 0, 7),
        (30, 10**7, 50, 10**7),
        (400, 900, 300, 800),
    ],
)
def test_odds_ratio_is_the_noncentral_hypergeometric(table):
    a, n1, c, n0 = table
    u = np.array([-200, -9, -0.5, 0, 0.3, 4, 30])
    with mp.workdps(30):
        ways = {
            k: mp.binomial(n1, k) * mp.binomial(n0, a + c - k) for k in range(max(a + c - n0, 0), min(a + c, n1) + 1)
        }
        want = [float(mp.log(ways[a] / mp.fsum(w * mp.exp((k - a) * mp.mpf(x)) for k, w in ways.items()))) for x in u]
    got = Comparison(Proportion(a, n1), Proportion(c, n0), "OR").likelihood.axis_log(u)
    np.testing.assert_allclose(got, want, rtol=1e-10, atol=1e-9)


@pytest.mark.parametrize(("measure", "effect"), [("RR", 0.4), ("RR", 3), ("RD", -0.3), ("RD", 0.05)])
@pytest.mark.parametrize("table", [(3, 12, 9, 20), (0, 8, 0, 30), (8, 8, 2, 5)])
def test_the_pooled_risk_is_integrated_out_as_documented(measure, effect, table):
    a, n1, c, n0 = table
    w = mp.mpf(n1) / (n1 + n0)

    def treated(p0):
        return p0 * effect if measure == "RR" else p0 + effect

    def joint(p0):
        p1 = treated(p0)
        pooled, stretch = w * p1 + (1 - w) * p0, w * effect + 1 - w if measure == "RR" else 1
        counts = mp.binomial(n1, a) * p1**a * (1 - p1) ** (n1 - a) * mp.binomial(n0, c) * p0**c * (1 - p0) ** (n0 - c)
        return counts * stretch / (mp.pi * mp.sqrt(pooled * (1 - pooled)))

    low, high = (0, min(1, 1 / effect)) if measure == "RR" else (max(0, -effect), min(1, 1 - effect))
    likelihood = Comparison(Proportion(a, n1), Proportion(c, n0), measure).likelihood
    got = likelihood.axis_log(likelihood.axis.inverse()(effect))
    assert got == pytest.approx(float(mp.log(mp.quad(joint, mp.linspace(low, high, 9)))), abs=1e-7)


def test_rates():
    treated, control = Rate(3, 40), Rate(7, 25)
    share = 0.5 * 40 / (0.5 * 40 + 25)
    assert Comparison(treated, control, "IRR").likelihood.axis_log(math.log(0.5)) == pytest.approx(
        stats.binom.logpmf(3, 10, share)
    )

    def joint(r):
        return stats.poisson.pmf(3, 40 * float(r)) * stats.poisson.pmf(7, 25 * float(r + 0.1)) / mp.sqrt(r + 2.5 / 65)

    want = mp.log(mp.quad(joint, [0, 0.1, 0.3, 3]))
    assert Comparison(treated, control, "IRD").likelihood.axis_log(-0.1) == pytest.approx(float(want), abs=1e-8)


@pytest.mark.parametrize(("t", "n"), [(0.3, 2), (25, 2), (-14, 3), (2.5, 30)])
@pytest.mark.parametrize("effect", [-6, -0.2, 1, 9])
def test_smd_is_the_noncentral_t_even_on_the_wrong_side(t, n, effect):
    df, shift = 2 * n - 2, effect * math.sqrt(n / 2)
    with mp.workdps(120):  # its series in two hypergeometric functions, which cancel on the wrong side
        v, x, m = mp.mpf(df), mp.mpf(t), mp.mpf(shift)
        z = (m * x) ** 2 / (2 * (v + x**2))
        odd = (
            mp.sqrt(2 / (v + x**2)) * m * x * mp.gamma(v / 2 + 1) / mp.gamma((v + 1) / 2) * mp.hyp1f1(v / 2 + 1, 1.5, z)
        )
        series = mp.log(mp.hyp1f1((v + 1) / 2, 0.5, z) + odd) - m**2 / 2
    evidence = Comparison(Mean(t * math.sqrt(2 / n), 1, n), Mean(0, 1, n), "SMD")
    assert evidence.likelihood.axis_log(effect) == pytest.approx(stats.t.logpdf(t, df) + float(series), abs=1e-8)


def test_conventional_tests_agree_with_scipy():
    welch = stats.ttest_ind_from_stats(0.13, 0.03, 14, 0.1, 0.02, 9, equal_var=False, alternative="greater")
    assert Comparison(Mean(0.13, 0.03, 14), Mean(0.1, 0.02, 9), "MD").p_value(0, "greater") == pytest.approx(
        welch.pvalue
    )
    pearson = stats.chi2_contingency([[24, 590], [22, 604]], correction=False).pvalue
    assert Comparison(Proportion(24, 614), Proportion(22, 626), "OR").p_value() == pytest.approx(pearson)
    counts = stats.chisquare([12, 30], [42 * 0.4, 42 * 0.6]).pvalue
    assert Comparison(Rate(12, 40), Rate(30, 60), "IRR").p_value(1) == pytest.approx(counts)
    one = stats.ttest_1samp([1, 2, 6], 0)
    assert Mean(3, 7**0.5, 3).p_value(0) == pytest.approx(one.pvalue)
    assert Mean(3, 7**0.5, 3).confidence_interval() == pytest.approx(one.confidence_interval())


@pytest.mark.parametrize("value", [0.7001, 0.75, 0.8, 0.9, 0.9999])
def test_a_skewed_estimate_gives_back_its_interval(value):
    estimate = Estimate(value, "RR", ci=(0.7, 1.0), level=0.9)
    assert bs.posterior(estimate).quantile([0.05, 0.5, 0.95]) == pytest.approx([0.7, value, 1.0])
    critical = estimate.critical_interval(1)
    assert (critical.lower, critical.upper, critical.level, estimate.p_value()) == pytest.approx((0.7, 1, 0.9, 0.1))


def test_efficacy_is_one_less_the_ratio():
    ratio = bs.posterior(Estimate(0.05, "RR", ci=(0.024, 0.097)), bs.LogNormal(0, 1))
    efficacy = bs.posterior(Estimate(0.95, "VE", ci=(0.903, 0.976)), 1 - bs.LogNormal(0, 1))
    assert efficacy.prob_below(0.3) == pytest.approx(ratio.prob_above(0.7), rel=1e-9, abs=0)


@pytest.mark.parametrize(
    ("make", "says"),
    [
        (lambda: Proportion(6, 5), r"events \(6\) cannot exceed n \(5\); did you swap them\?"),
        (lambda: Proportion(1, 10**11), "limit"),
        (lambda: Proportion(True, 5), "must be a number"),
        (lambda: Mean(1, 1, 1), "gives no SD"),
        (lambda: Comparison(Rate(1, 2), Rate(1, 2), "OR"), "use IRR or IRD"),
        (lambda: Comparison(Rate(1, 2), Proportion(1, 2), "RR"), "both"),
        (lambda: Estimate(0.8, "RR"), "one of"),
        (lambda: Estimate(0.8, "XR", se=1), "not known"),
        (lambda: Estimate(1, "RR", p=0.5), "no effect"),
        (lambda: Estimate(0.8, "RR", ci=(0.8, 0.9)), "more digits"),
        (lambda: Proportion(1, 5).p_value(), "null value"),
    ],
)
def test_refusals(make, says):
    with pytest.raises(bs.InputError, match=says):
        make()


@pytest.mark.parametrize(
    ("axis", "scale"), [(EXPIT, EXP), (EXPIT, EXPIT), (EXPIT, IDENTITY), (EXP, EXP), (EXP, IDENTITY)]
)
def test_the_pooled_prior_is_jeffreys_along_every_kind_of_effect(axis, scale):
    control = -1.2 + np.array([-1e-5, 0.0, 1e-5])
    treated = axis.inverse()(scale(scale.inverse()(axis(control)) + 0.15))
    pooled = (30 * axis(treated) + 70 * axis(control)) / 100
    jeffreys = stats.beta(0.5, 0.5).pdf(pooled[1]) if axis == EXPIT else pooled[1] ** -0.5
    found = np.exp(log_pooled_prior(treated[1], control[1], 30, 70, axis, scale))
    assert found == pytest.approx(jeffreys * (pooled[2] - pooled[0]) / 2e-5, rel=1e-8)
