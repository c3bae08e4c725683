import pickle

import numpy as np
import pytest
from scipy import stats

import bayeside as bs
from bayeside import priors
from bayeside.evidence import MEASURES
from bayeside.priors.typed import FUNCTIONS


@pytest.mark.parametrize(("effect", "measure"), [(0.7, "RR"), (1.4, "HR"), (-3e-9, "MD"), (0.05, "RD"), (0.6, "VE")])
def test_community_by_its_definition(effect, measure):
    found, null = priors.community(effect, measure, chance=0.1), MEASURES[measure].null
    beyond = "prob_below" if effect < null else "prob_above"
    chances = [getattr(found[name], beyond)([effect, null]) for name in ("sceptical", "enthusiastic")]
    assert np.ravel(chances) == pytest.approx([0.1, 0.5, 0.5, 0.9])
    assert getattr(found["pessimistic"], beyond)(null) == pytest.approx(0.1)
    assert not found["reference"].proper


def test_zampieri():
    nine = pickle.loads(pickle.dumps(priors.zampieri(0.8)))
    assert [p.prob_above(1) for p in nine.values()] == pytest.approx([0.5, 0.5, 0.5, 0.3, 0.15, 0.05, 0.7, 0.85, 0.95])
    assert [p.spread for p in nine.values()][:3] == [5, 0.355, 0.205]
    assert "1.25" in nine["weak pessimistic"].summary().answer


def test_cochrane_shrinks_as_its_mixture_does():
    w, sd, z = np.array([0.32, 0.31, 0.30, 0.07]), np.array([0.61, 1.42, 2.16, 5.64]), -2.5
    w = w * stats.norm.pdf(z, 0, np.hypot(sd, 1))
    result = bs.Estimate(np.exp(0.1 * z), "HR", se=0.1)
    want = 0.1 * z * (w * sd**2 / (sd**2 + 1)).sum() / w.sum()
    assert bs.posterior(result, priors.cochrane(result)).log().mean() == pytest.approx(want)


@pytest.mark.parametrize(("effect", "measure"), [(1, "RR"), (-0.3, "OR"), (5, "RD"), (0.3, "proportion")])
def test_a_design_effect_must_be_one(effect, measure):
    with pytest.raises(bs.InputError):
        priors.sceptical(effect, measure)


def test_default_vague_parts():
    given = [(bs.Beta(20, 80), None), (bs.Gamma(20, 80), None), (bs.LogNormal(1, 0.1), None), (bs.Normal(5, 1), 9)]
    found = [priors.robust(prior, 0.2, sd=sd).components[-1] for prior, sd in given]
    assert found == [bs.Beta(1, 1), bs.Gamma(1, 4), bs.LogNormal(1, 2), bs.Normal(5, 9)]
    assert priors.robust(priors.sceptical(0.5, "VE"), 0.2).median() == pytest.approx(0, abs=1e-9)
    with pytest.raises(bs.InputError, match="patients' SD"):
        priors.robust(bs.Normal(5, 1), 0.2)


def test_an_overturned_component_is_reported_with_its_weights():
    def cautions(events, prior):
        return " ".join(bs.posterior(bs.Proportion(events, 40), prior).cautions)

    robust = priors.robust(bs.Beta(60, 15), 0.2)
    odds = 4 * stats.betabinom.pmf(22, 40, 60, 15) * 41
    assert f"informative part of the prior: its weight fell from 80.0% to {odds / (1 + odds):.1%}" in cautions(
        22, robust
    )
    assert not cautions(32, robust)
    rivals = priors.pool([bs.Beta(20, 80), bs.Beta(70, 30)])
    assert ("component 1" in cautions(30, rivals), "component 2" in cautions(8, rivals)) == (True, True)


def test_power_priors():
    assert priors.discount(bs.Rate(12, 340), 0.25) == bs.Gamma(3.5, 85)
    assert priors.discount(bs.Estimate(3, "MD", se=1), 0.25) == bs.Normal(3, 2)
    assert priors.discount(bs.Proportion(3, 9), 0) == bs.Beta(0.5, 0.5)
    for prior in (bs.Normal(0, 1).expit(), priors.robust(bs.Beta(20, 20), 0.3)):
        half = priors.discount(bs.Proportion(30, 120), 0.5, prior)
        assert half.interval() == pytest.approx(bs.posterior(bs.Proportion(15, 60), prior).interval())
    # The square root of a t with 15 degrees of freedom is a t with 7.
    want = stats.t(7, 1, 0.5 * (15 / 7) ** 0.5).interval(0.95)
    assert priors.discount(bs.Mean(1, 2, 16), 0.5).interval() == pytest.approx(want)


def test_typed_builders_give_plain_distributions():
    text = "from_interval(0.5, 0.3, 0.7, 'proportion')"
    assert type(bs.parse_prior(text, FUNCTIONS)) is bs.Beta
    assert bs.parse_prior("discount(Proportion(30, 120), 0.5, Beta(1, 1))", FUNCTIONS) == bs.Beta(16, 46)


def test_pools():
    assert priors.pool([bs.Normal(0, 1), bs.Normal(4, 1)], [3, 1]).mean() == 1
    assert priors.pool([bs.LogNormal(0, 1), bs.LogNormal(3, 0.5)], method="log").log().mean() == pytest.approx(2.4)
    # A uniform halves a beta's exponents, by another road than the closed form.
    found = priors.pool([bs.Beta(9, 3), bs.Uniform(0, 1)], method="log")
    assert found.interval() == pytest.approx(stats.beta(5, 2).interval(0.95))
    with pytest.raises(bs.InputError, match="no value is allowed"):
        priors.pool([bs.Uniform(0, 1), bs.Uniform(2, 3)], method="log")


def test_conflict_probabilities():
    assert bs.prior_check(bs.Proportion(8, 40), bs.Beta(60, 15)).probability == pytest.approx(
        2 * stats.betabinom.pmf(range(9), 40, 60, 15).sum(), rel=1e-6, abs=0
    )
    assert bs.prior_check(bs.Rate(30, 10), bs.Gamma(8, 5)).probability == pytest.approx(
        2 * stats.nbinom.sf(29, 8, 1 / 3)
    )
    found = bs.prior_check(bs.Estimate(0.4, "HR", se=0.3), bs.LogNormal(0, 0.4))
    assert (found.probability, found.conflict) == (pytest.approx(2 * stats.norm.cdf(np.log(0.4) / 0.5)), False)
    # With one degree of freedom and a Cauchy prior, the predictive is Cauchy too.
    found = bs.prior_check(bs.Mean(9, 2**0.5, 2), bs.Cauchy(0, 2))
    assert found.probability == pytest.approx(2 * stats.cauchy.sf(3))


def test_induced_by_uniform_arms():
    flat = bs.Beta(1, 1)
    assert priors.induced(flat, flat, "RD").prob_above(0.5) == pytest.approx(1 / 8)
    assert priors.induced(flat, flat, "RR").prob_above(4) == pytest.approx(1 / 8)
