import math

import mpmath as mp
import numpy as np
import pytest
from scipy import stats

import bayeside as bs

AGAINST_SCIPY = [
    (bs.Normal(1, 2), stats.norm(1, 2)),
    (bs.StudentT(3.5, 1, 2), stats.t(3.5, 1, 2)),
    (bs.StudentT(1e7, 1, 2), stats.t(1e7, 1, 2)),
    (bs.Cauchy(1, 2), stats.cauchy(1, 2)),
    (bs.Uniform(1, 3), stats.uniform(1, 2)),
    (bs.Beta(0.5, 40.5), stats.beta(0.5, 40.5)),
    (bs.Beta(3e6, 7e6), stats.beta(3e6, 7e6)),
    (bs.Gamma(2.5, 4), stats.gamma(2.5, scale=0.25)),
    (bs.LogNormal(1, 2), stats.lognorm(2, scale=math.e)),
    (bs.HalfNormal(2), stats.halfnorm(scale=2)),
    (bs.HalfCauchy(2), stats.halfcauchy(scale=2)),
    (bs.Beta(3, 4).odds(), stats.betaprime(3, 4)),
    (bs.Gamma(0.3, 1).log(), stats.loggamma(0.3)),
    (1 / bs.Gamma(4, 1), stats.invgamma(4)),
    (bs.Normal(0, 1).truncate(-1, 2), stats.truncnorm(-1, 2)),
]


@pytest.mark.parametrize(("ours", "theirs"), AGAINST_SCIPY, ids=[repr(pair[0]) for pair in AGAINST_SCIPY])
def test_agrees_with_scipy(ours, theirs):
    p = np.array([1e-6, 0.1, 0.6, 0.999])
    x = theirs.ppf(p)
    np.testing.assert_allclose(ours.quantile(p), x, rtol=1e-8)
    np.testing.assert_allclose(ours.prob_above(x), theirs.sf(x), rtol=1e-8)
    np.testing.assert_allclose(ours.pdf(x), theirs.pdf(x), rtol=1e-7)
    if math.isfinite(theirs.var()):
        np.testing.assert_allclose([ours.mean(), ours.sd()], [theirs.mean(), theirs.std()], rtol=1e-8)


def test_far_tails_keep_their_digits():
    with mp.workdps(60):
        assert bs.Beta(40, 160).prob_above(0.9) == pytest.approx(
            float(mp.betainc(160, 40, 0, 0.1, True)), rel=1e-9, abs=0
        )
        tiny = mp.betainc(0.01, 100, 0, mp.exp(-2000), True)
        assert bs.Beta(0.01, 100).log().prob_below(-2000) == pytest.approx(float(tiny), rel=1e-9, abs=0)
        assert bs.Beta(0.01, 100).log().prob_above(-2000) == pytest.approx(float(1 - tiny), rel=1e-12)
    assert bs.Normal(0, 1).prob_between(20, 21) == pytest.approx(stats.norm.sf(20) - stats.norm.sf(21), rel=1e-9, abs=0)
    assert bs.Cauchy(0, 1).quantile(1e-200) == pytest.approx(-1e200 / math.pi, rel=1e-7)
    assert bs.HalfNormal(1).prob_below(1e-200) == pytest.approx(1e-200 * math.sqrt(2 / math.pi), rel=1e-9, abs=0)


@pytest.mark.parametrize(
    ("d", "mean", "sd"),
    [
        (bs.Cauchy(0, 1), math.nan, math.inf),
        (bs.HalfCauchy(1), math.inf, math.inf),
        (bs.StudentT(2, 5, 1), 5, math.inf),
        (bs.StudentT(30, 0, 0.01).exp(), math.inf, math.inf),
        (bs.Beta(2, 1).odds(), math.inf, math.inf),
        (bs.Beta(2, 1.01).odds(), 200, math.inf),
        (bs.Gamma(3, 2).exp(), 8, math.inf),
        (-bs.HalfCauchy(1), -math.inf, math.inf),
        (bs.ratio(bs.Beta(3.5, 47.5), bs.Beta(1.5, 49.5)), 3.5 / 51 * 50 / 0.5, math.inf),
    ],
)
def test_a_moment_is_infinite_exactly_when_it_does_not_exist(d, mean, sd):
    assert [d.mean(), d.sd()] == pytest.approx([mean, sd], rel=1e-7, nan_ok=True)


def test_gaps_between_modes_and_narrow_ranges():
    apart = bs.Mixture([(0.5, bs.Beta(20, 180)), (0.5, bs.Beta(180, 20))])
    assert apart.median() == pytest.approx(0.5, rel=1e-9)
    assert apart.prob_between(0.4, 0.6) == pytest.approx(stats.beta(20, 180).sf(0.4), rel=1e-6, abs=0)
    assert bs.Normal(0, 1).prob_between(-1e-12, 1e-12) == pytest.approx(2e-12 * stats.norm.pdf(0), rel=1e-9, abs=0)


def test_hdi_reaches_the_edge_or_balances_the_density():
    assert bs.Beta(1, 10).hdi() == pytest.approx((0, 1 - 0.05**0.1))
    low, high = bs.Gamma(3, 1).hdi()
    assert stats.gamma(3).pdf(low) == pytest.approx(stats.gamma(3).pdf(high), rel=1e-7)


def test_draws():
    d = bs.Draws(np.arange(1, 101).reshape(4, 25))
    assert (d.prob_above(90), d.prob_below(11), d.median(), d.mean()) == pytest.approx((0.1, 0.1, 50.5, 50.5))
    assert d.log().exp().quantile([0, 1]) == pytest.approx([1, 100])
    assert np.ptp(d.hdi(0.5)) == 49
    assert bs.ratio(d, d).sd() == 0
    assert d.plot().axes[0].lines
    for bad in (lambda: d.pdf(3), lambda: bs.Draws([1, math.nan]), lambda: bs.posterior(bs.Rate(1, 1), d)):
        with pytest.raises(bs.InputError):
            bad()


@pytest.mark.parametrize(
    ("make", "says"),
    [
        (lambda: bs.Beta(0, 1), "above 0"),
        (lambda: bs.Normal("1", 1), "must be a number"),
        (lambda: bs.Uniform(2, 1), "below high"),
        (lambda: bs.Mixture([(0.8, bs.Beta(1, 1)), (0.3, bs.Beta(2, 2))]), "add up to 1.1"),
        (lambda: bs.Mixture([(1, bs.Flat())]), "improper"),
        (lambda: bs.Flat().median(), "improper"),
        (lambda: bs.Gamma(0.5, 0).pdf(1) and bs.Gamma(0.5, 0).mean(), "improper"),
        (lambda: bs.Normal(0, 1).log(), "needs values from 0"),
        (lambda: bs.ratio(bs.Normal(5, 1), bs.Normal(5, 1)), "needs values from 0"),
        (lambda: bs.Beta(1, 1).truncate(lower=2), "no probability"),
        (lambda: bs.Beta(1, 1) - bs.Beta(1, 1), "bs.difference"),
    ],
)
def test_refusals(make, says):
    with pytest.raises(bs.InputError, match=says):
        make()


@pytest.mark.parametrize("events", [200_000, 30_000_000])
@pytest.mark.parametrize("sds", [3.9, 4.7, 12])
def test_a_gammas_lower_tail_at_very_many_events(events, sds):
    """A gamma variable is below x when a Poisson count with mean x reaches its shape."""
    x = events - sds * events**0.5
    with mp.workdps(30):
        first = float(mp.exp(events * mp.log(x) - x - mp.loggamma(events + 1)))
    wanted = first * (1 + np.cumprod(x / np.arange(events + 1, events + 100_000)).sum())
    assert bs.Gamma(events, 1).prob_below(x) == pytest.approx(wanted, rel=1e-8, abs=0)
    assert bs.Gamma(events, 1).prob_above(x) == pytest.approx(1 - wanted, abs=1e-12)
    assert bs.Gamma(events, 1).quantile(wanted) == pytest.approx(x, abs=0.01)


def test_samples_are_independent_unless_they_share_a_seed():
    for source in (bs.Normal(0, 1), bs.posterior(bs.Proportion(30, 100)).predict(500)):
        assert abs(np.corrcoef(source.sample(4000), source.sample(4000))[0, 1]) < 0.12  # 7.6 standard errors
        assert np.array_equal(source.sample(50, seed=4), source.sample(50, seed=4))
