import pytest
from scipy import stats

import bayeside as bs
from bayeside import priors

P = [0.05, 0.25, 0.5, 0.9]


def test_against_shelf_1_13():
    found = priors.from_quantiles({0.25: 0.25, 0.5: 0.32, 0.75: 0.4}, family=bs.Beta)
    assert found.quantile([0.025, 0.5, 0.975]) == pytest.approx([0.1374906, 0.3210652, 0.5541455], rel=1e-3)
    assert [row.fitted_value for row in found.feedback] == pytest.approx(
        stats.beta(found.a, found.b).ppf([0.25, 0.5, 0.75])
    )
    assert not found.cautions
    assert bs.posterior(bs.Proportion(1, 3), found).distribution == bs.Beta(found.a + 1, found.b + 2)


@pytest.mark.parametrize(
    ("truth", "measure", "family"),
    [
        (stats.beta(0.3, 0.6), "proportion", "Beta"),
        (stats.beta(3, 4e8), "proportion", "Beta"),
        (stats.gamma(0.4, scale=1e-9), "rate", "Gamma"),
        (stats.lognorm(1.5, scale=1e6), None, "LogNormal"),
        (stats.norm(-1e9, 1e6), "MD", "Normal"),
        (stats.t(3, 5, 2), "mean", "StudentT"),
    ],
)
def test_the_family_and_its_parameters_are_recovered(truth, measure, family):
    found = priors.from_quantiles(dict(zip(P, truth.ppf(P), strict=True)), measure=measure)
    assert (found.family, found.interval()) == (family, pytest.approx(truth.interval(0.95), rel=1e-5, abs=0))


def test_an_interval_for_a_ratio_allows_harm():
    found = priors.from_interval(0.6, 0.4, 0.9, "RR", level=0.8)
    assert (found.interval(0.8), found.support[1]) == (pytest.approx((0.4, 0.9)), float("inf"))
    assert "rules out values below 0 or above 1" in priors.from_quantiles({0.1: 0.4, 0.9: 0.9}).cautions[0]


def test_a_lopsided_interval_does_not_give_a_confident_prior():
    found = priors.from_interval(1, 0.2, 1.1, "RR")
    assert found.interval()[0] < 0.3
    assert "fit is poor" in found.cautions[0]


def test_chips():
    edges = [-9, -5, -1, 0, 1, 5, 9]
    found = priors.from_chips(edges, [0, 158.655, 341.345, 341.345, 158.655, 0], "MD")
    assert (found.mean(), found.sd()) == pytest.approx((0, 1), abs=1e-4)
    assert "fit is poor" in priors.from_chips(edges, [9, 1, 0, 0, 1, 9], "MD").cautions[0]


@pytest.mark.parametrize(
    ("call", "why"),
    [
        (lambda: priors.from_quantiles({0.5: 1}), "at least two"),
        (lambda: priors.from_quantiles({25: 1, 75: 2}), "write 0.25"),
        (lambda: priors.from_quantiles({0.25: 2, 0.75: 1}), "must rise"),
        (lambda: priors.from_quantiles({0.25: 20, 0.75: 30}, bs.Beta), "between 0 and 1"),
        (lambda: priors.from_interval(30, 20, 40, "proportion"), "percentage"),
        (lambda: priors.from_interval(1, 2, 3), "must lie between"),
        (lambda: priors.from_chips([0, 1, 2], [1, 1]), "three bins"),
    ],
)
def test_refusals(call, why):
    with pytest.raises(bs.InputError, match=why):
        call()


@pytest.mark.parametrize(
    ("judgements", "family"),
    [((0.75, 0.55, 1.05, "OR"), "LogNormal"), ((0.7, 0.5, 0.9, "RR"), "LogNormal"), ((2, -1, 6, "MD"), "Normal")],
)
def test_one_interval_is_no_reason_for_heavy_tails(judgements, family):
    assert priors.from_interval(*judgements).family == family


def test_heavy_tails_are_used_only_where_the_plain_family_misses():
    def fitted(far):
        return priors.from_quantiles({0.01: -far, 0.25: -0.7, 0.75: 0.7, 0.99: far}, measure="MD").family

    assert (fitted(2.6), fitted(5)) == ("Normal", "StudentT")  # a normal with these quartiles has 2.41
