"""What every kind of distribution must do. A new kind joins by a line in KINDS."""

import math
import pickle
from functools import cache
from itertools import pairwise

import numpy as np
import pytest
from scipy import integrate, stats

import bayeside as bs
from bayeside import Beta, Cauchy, Comparison, Gamma, LogNormal, Mean, Normal, Proportion, Rate, StudentT, posterior

KINDS = {
    "normal": lambda: Normal(3e-7, 1e-7),
    "t": lambda: StudentT(5, 1, 2),
    "cauchy": lambda: Cauchy(1, 2),
    "uniform": lambda: bs.Uniform(-1, 3),
    "beta": lambda: Beta(2.5, 40),
    "beta, u-shaped": lambda: Beta(0.5, 0.9),
    "gamma": lambda: Gamma(0.5, 1e6),
    "log-normal": lambda: LogNormal(1, 0.5),
    "half-normal": lambda: bs.HalfNormal(2),
    "half-cauchy": lambda: bs.HalfCauchy(2),
    "mixture": lambda: bs.Mixture([(0.8, Beta(20, 80)), (0.2, Beta(1, 1))]),
    "mixture of kinds": lambda: bs.Mixture([(0.5, Gamma(3, 2)), (0.3, Normal(0, 1)), (0.2, bs.Uniform(0, 2))]),
    "expit": lambda: Normal(-1, 1).expit(),
    "log": lambda: Beta(3, 5).log(),
    "logit": lambda: bs.Uniform(0.1, 0.6).logit(),
    "odds": lambda: Beta(3, 8).odds(),
    "complement": lambda: 1 - Beta(3, 8),
    "efficacy": lambda: 1 - LogNormal(-1, 0.3),
    "percent": lambda: 100 * Beta(3, 8),
    "reciprocal": lambda: 1 / Gamma(9, 2),
    "truncated": lambda: Normal(0, 1).truncate(lower=5),
    "truncated twice": lambda: Beta(2, 2).truncate(upper=0.8).truncate(lower=0.1),
    "truncated flat": lambda: bs.Flat().exp().truncate(0.1, 10),
    "risk difference": lambda: bs.difference(Beta(0.5, 10.5), Beta(3.5, 20.5)),
    "risk ratio": lambda: bs.ratio(Beta(4.5, 10.5), Beta(13.5, 0.5)),
    "odds ratio": lambda: bs.odds_ratio(Beta(4.5, 10.5), Beta(13.5, 20.5)),
    "rate difference": lambda: bs.difference(Gamma(0.5, 50), Gamma(7.5, 300)),
    "mixed ratio": lambda: bs.ratio(LogNormal(0, 1), bs.Uniform(1, 2)),
    "behrens-fisher": lambda: bs.difference(StudentT(6, 1, 2), StudentT(9, 0, 1)),
    "skewed estimate": lambda: posterior(bs.Estimate(0.21, "OR", ci=(0.02, 0.94))),
    "posterior": lambda: posterior(Proportion(3, 20), Normal(-1, 1).expit()),
    "posterior, two modes": lambda: posterior(bs.Estimate(3.5, "MD", se=1), Cauchy(0, 0.01)),
    "posterior, odds ratio": lambda: posterior(
        Comparison(Proportion(0, 25), Proportion(4, 27), "OR"), LogNormal(0, 0.5)
    ),
    "posterior, rate difference": lambda: posterior(Comparison(Rate(3, 25), Rate(4, 27), "IRD"), Normal(0, 0.1)),
    "posterior, smd": lambda: posterior(Comparison(Mean(1, 1, 5), Mean(0, 2, 4), "SMD")),
    "derived effect": lambda: bs.compare(Proportion(9, 40), Proportion(20, 45), "RR", LogNormal(0, 0.5)).effects["RD"],
    "derived arm": lambda: bs.compare(Rate(0, 25), Rate(4, 27)).treated,
    "derived smd": lambda: bs.compare(Mean(1, 1, 9), Mean(0, 2, 8), "MD", Normal(0, 1)).effects["SMD"],
    "prediction": lambda: posterior(Mean(1, 2, 8), Normal(0, 1)).predict(2),
    "pooled effect": lambda: pooled("estimates").effect,
    "heterogeneity": lambda: pooled("estimates").heterogeneity,
    "i squared": lambda: pooled("estimates").i_squared,
    "new study": lambda: pooled("counts").prediction,
    "shrunken study": lambda: pooled("counts").studies[0],
    "fitted mixture": lambda: bs.fit_mixture(pooled("counts").prediction),
}
PROBABILITIES = np.array([1e-7, 0.025, 0.3, 0.5, 0.9, 1 - 1e-5])


@cache
def pooled(kind):
    estimates = [bs.Estimate(y, "MD", se=se) for y, se in ((0.2, 0.1), (0.5, 0.2), (-0.1, 0.15), (0.35, 0.3))]
    return bs.meta_analysis(estimates if kind == "estimates" else [Proportion(0, 20), Proportion(9, 60)])


@cache
def built(name):
    return KINDS[name]()


@pytest.fixture(params=KINDS)
def d(request):
    return built(request.param)


def test_quantiles_invert_both_tails(d):
    x = d.quantile(PROBABILITIES)
    np.testing.assert_allclose(d.prob_below(x), PROBABILITIES, rtol=1e-6)
    np.testing.assert_allclose(d.prob_above(x), 1 - PROBABILITIES, rtol=1e-6)


def test_density_integrates_to_the_probabilities(d):
    edges = d.quantile(np.linspace(0.55, 0.7, 9))
    area = sum(integrate.fixed_quad(d.pdf, a, b, n=30)[0] for a, b in pairwise(edges))
    assert area == pytest.approx(0.15, rel=1e-4)
    assert d.prob_between(edges[0], edges[-1]) == pytest.approx(0.15, rel=1e-6)


def test_moments_are_those_of_the_quantile_function(d):
    if not math.isfinite(d.sd()):
        assert d.quantile(1 - 1e-8) > 90 * d.quantile(1 - 1e-4)  # a tail of index 2 or less
        return
    z = np.linspace(-7, 7, 141)
    x, weight = d.quantile(stats.norm.cdf(z)), stats.norm.pdf(z) * 0.1
    assert weight @ x == pytest.approx(d.mean(), abs=2e-3 * d.sd())
    assert weight @ (x - d.mean()) ** 2 == pytest.approx(d.sd() ** 2, rel=5e-3)


def test_ends_of_the_support(d):
    low, high = d.quantile([0, 1])
    assert (d.prob_below(low), d.prob_above(low), d.prob_below(high), d.prob_above(high)) == (0, 1, 1, 0)
    assert d.pdf([low - 1, high + 1, -math.inf]).tolist() == [0, 0, 0]
    assert 0 <= d.prob_above(1e90) <= 1e-80 and 0 <= d.prob_below(-1e90) <= 1e-80


def test_shapes_and_types_are_kept(d):
    assert {type(x) for x in (d.median(), d.prob_above(0.5), d.pdf(0.5), d.mean(), *d.interval())} == {float}
    assert d.quantile([[0.1, 0.2]]).shape == d.prob_below([[0.1, 0.2]]).shape == d.pdf([[0.1, 0.2]]).shape == (1, 2)
    assert d.prob_above([]).shape == (0,)


def test_hdi_holds_its_level_and_is_no_longer_than_equal_tails(d):
    low, high = d.hdi(0.9)
    assert d.prob_between(low, high) == pytest.approx(0.9, rel=1e-6)
    assert high - low <= np.ptp(d.interval(0.9)) * (1 + 1e-6)


def test_draws_follow_it_and_repeat(d):
    draws = d.sample(300, seed=1)
    assert stats.kstest(draws, d.prob_below).pvalue > 1e-3
    assert np.array_equal(d.sample(3, seed=2), d.sample(3, seed=2))


def test_it_survives_being_written_down_or_pickled(d):
    assert pickle.loads(pickle.dumps(d)).median() == d.median()
    if "<" not in repr(d):
        assert bs.parse_prior(repr(d)).quantile(0.3) == pytest.approx(d.quantile(0.3), rel=1e-9)


def test_it_can_be_shown(d):
    assert "<table>" in d._repr_html_()
    assert d.plot().axes[0].lines


def test_bad_arguments_are_refused(d):
    for bad in (lambda: d.quantile(1.5), lambda: d.interval(95), lambda: d.prob_above(math.nan), lambda: d.pdf("a")):
        with pytest.raises(bs.InputError):
            bad()
