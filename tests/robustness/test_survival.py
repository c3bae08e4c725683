import numpy as np
import pytest
from scipy import stats

import bayeside as bs
from bayeside import priors
from bayeside.evidence import MEASURES

HR = bs.Estimate(0.7, "HR", se=0.12)


def counts(a, n, b, m, measure="RR"):
    return bs.Comparison(bs.Proportion(a, n), bs.Proportion(b, m), measure)


def normal_update(mean, sd, y=np.log(0.7), se=0.12):  # noqa: B008
    precision = sd**-2 + se**-2
    return stats.norm((mean / sd**2 + y / se**2) / precision, precision**-0.5)


def test_table_in_closed_form():
    table = bs.sensitivity(HR, 0.75, [0.9], baseline=0.3)
    want = normal_update(0, np.log(0.75) / stats.norm.ppf(0.05)).cdf(np.log([1, 0.9]))
    assert (table.thresholds, table.prob_below["sceptical"]) == ((1, 0.9), pytest.approx(want))
    assert table.absolute(2) == pytest.approx(0.51 - 0.3)
    assert bs.sensitivity(counts(5, 50, 10, 50, "OR")).absolute(4) == pytest.approx(0.5 - 0.2)


@pytest.mark.parametrize("evidence", [counts(24, 614, 22, 626), counts(0, 20, 5, 20), counts(20, 20, 3, 50, "RD")])
def test_a_row_is_the_analysis_on_its_own(evidence):
    table = bs.sensitivity(evidence, 0.3)
    for name, prior in (("reference", None), ("pessimistic", priors.pessimistic(0.3, evidence.measure))):
        alone = bs.posterior(evidence, prior)
        assert table.prob_below[name] == pytest.approx(alone.prob_below(table.thresholds), rel=1e-6, abs=0)


def test_gurrins_scales():
    found = bs.sensitivity(bs.Proportion(5, 420), thresholds=0.0067).prob_above
    names = ["flat, normal on the identity scale", "flat, normal on the logit scale", "uniform"]
    assert [found[name][0] for name in names] == pytest.approx([0.837, 0.901, 0.934], abs=1e-3)


def test_a_prior_for_another_measure_is_refused():
    with pytest.raises(bs.InputError, match="measure='MD'"):
        bs.sensitivity(bs.Estimate(3, "MD", se=1), priors.zampieri(0.8))


@pytest.mark.parametrize(("z", "se"), [(1.97, 1), (-3, 1e-9), (400, 1e6)])
def test_the_sceptic_who_tips_is_matthews(z, se):
    result, level = bs.Estimate(z * se, "MD", se=se), stats.norm.ppf(0.975)
    want = se / ((z / level) ** 2 - 1) ** 0.5
    assert (bs.tipping_sd(result).point, bs.credibility(result).limits[1] / level) == pytest.approx(
        (want, want), rel=1e-6, abs=0
    )


def test_no_sceptic_is_convinced_by_a_weak_result_but_one_can_rescue_non_inferiority():
    weak = bs.Estimate(1.1, "HR", se=0.15)
    assert (bs.tipping_sd(weak).point, bs.tipping_sd(weak).holds_alone) == (None, False)
    point = bs.tipping_sd(weak, 1.3, better="lower").point
    assert normal_update(0, point, np.log(1.1), 0.15).cdf(np.log(1.3)) == pytest.approx(0.975)


def test_credibility():
    assert bs.credibility(bs.Estimate(11.4, "OR", ci=(6.0, 21.5))).limits == pytest.approx((0.84, 1.19), abs=0.005)
    found = bs.credibility(bs.Estimate(3, "MD", se=2))
    mean = found.limits[1] / 2
    assert (found.significant, found.limits[0]) == (False, 0)
    assert normal_update(mean, mean / stats.norm.ppf(0.975), 3, 2).cdf(0) == pytest.approx(0.025)
    assert bs.credibility(bs.Estimate(0.5, "RR", ci=(0.25, 1))).limits == (0, 1)


def test_the_tipping_weight_gives_the_probability_required():
    trial, history = counts(14, 40, 3, 20, "RD"), bs.Beta(12, 88)
    weight = bs.tipping_weight(trial, history, arm="control").point
    found = bs.compare(trial.treated, trial.control, "RD", control_prior=priors.robust(history, 1 - weight))
    assert found.effect.prob_above(0) == pytest.approx(0.975)
    new, old = bs.Estimate(3, "MD", se=2), bs.Estimate(4, "MD", se=1)
    weight = bs.tipping_weight(new, old).point
    assert normal_update(4, weight**-0.5, 3, 2).sf(0) == pytest.approx(0.975)
    new, old = bs.Mean(3, 9, 20), bs.Mean(4, 9, 80)
    weight = bs.tipping_weight(new, old, 0).point
    assert bs.posterior(new, priors.discount(old, weight)).prob_above(0) == pytest.approx(0.975)


def test_map_in_closed_form():
    found = bs.prior_map(HR, 0.9)
    assert found.probabilities == pytest.approx(normal_update(np.log(found.means), found.sds[:, None]).cdf(np.log(0.9)))


@pytest.mark.parametrize(
    "evidence", [bs.Estimate(0.95, "VE", ci=(0.85, 0.976)), counts(0, 20, 5, 20), counts(9, 9, 7, 9, "RD")], ids=str
)
def test_map_by_quadrature(evidence):
    found, axis = bs.prior_map(evidence, size=20), MEASURES[evidence.measure].axis
    for i, j in [(0, 9), (5, 2), (19, 14)]:
        prior = bs.Normal(axis.inverse()(found.means[j]), found.sds[i]).transform(axis)
        assert found.probabilities[i, j] == pytest.approx(found.claim.under(bs.posterior(evidence, prior)), abs=1e-6)


def test_imprecise():
    assert bs.imprecise(bs.Proportion(5, 420)).prob_above(0.0067) == pytest.approx(
        stats.beta.sf(0.0067, [5, 7], [417, 415])
    )
    assert bs.imprecise(bs.Proportion(0, 10), 1).prob_above(0.2) == pytest.approx((0, 0.8**10))
    # Beta(1, 2) exceeds Beta(2, 1) one time in six.
    for measure, null in (("RR", 1), ("OR", 1), ("RD", 0)):
        assert bs.imprecise(counts(1, 2, 1, 2, measure), 1).prob_above(null) == pytest.approx((1 / 6, 5 / 6))
        assert bs.imprecise(counts(0, 9, 0, 5, measure)).prob_above(null) == (0, 1)
        assert bs.imprecise(counts(1, 1, 0, 1, measure), 1).prob_above(null) == pytest.approx((0.5, 1))
        assert bs.imprecise(counts(3, 3, 2, 2, measure)).prob_below(null) == (0, 1)


def test_armeros_losses():
    found = bs.loss_to_follow_up(counts(24, 614, 22, 626), (35, 25), better="lower")
    worst = bs.posterior(counts(59, 649, 22, 651))
    assert found.scenarios["worst case"].median() == worst.median()
    assert found.map.probabilities[0, -1] == pytest.approx(worst.prob_below(1), rel=1e-6, abs=0)


@pytest.mark.parametrize(("n", "lost", "prior"), [(30, 20, bs.LogNormal(1, 1)), (30000, 9000, bs.Uniform(0.5, 4))])
def test_prior_on_the_lost_against_simulation(n, lost, prior):
    found, rng = bs.loss_to_follow_up(counts(n / 3, n, 0, n, "RD"), (lost, 3), prior), np.random.default_rng(1)

    def risk(events, gone):
        p, k = rng.beta(events + 0.5, n - events + 0.5, 400_000), prior.sample(400_000, rng)
        return (n * p + gone * k * p / (1 - p + k * p)) / (n + gone)

    cuts = np.quantile(risk(n / 3, lost) - risk(0, 3), [0.05, 0.5, 0.9])
    assert found.adjusted.prob_below(cuts) == pytest.approx([0.05, 0.5, 0.9], abs=0.003)


def test_the_lost_are_ignorable_if_their_odds_are_the_same():
    found = bs.loss_to_follow_up(counts(2, 40, 9, 40, "OR"), (10, 30), bs.LogNormal(0, 1e-5))
    assert found.adjusted.prob_above([1, 20]) == pytest.approx(found.complete.prob_above([1, 20]), rel=1e-6, abs=0)
