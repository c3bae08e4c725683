"""One posterior gives every measure, and the default with a count of zero follows the data."""

import numpy as np
import pytest
from scipy import integrate, special, stats

import bayeside as bs
from bayeside import Comparison, Mean, Proportion, Rate

LEVELS = [0.025, 0.5, 0.975]


def weighted_quantiles(values, weights):
    order = np.argsort(values, axis=None)
    sorted_weights = weights.ravel()[order]
    below = (np.cumsum(sorted_weights) - sorted_weights / 2) / sorted_weights.sum()
    return np.interp(LEVELS, below, values.ravel()[order])


def test_every_measure_against_a_grid():
    # The odds ratio has Fisher's non-central likelihood. Given it, the arms have Jeffreys' joint posterior.
    log_odds_ratio, control = np.linspace(-2.5, 1.5, 401)[:, None], np.linspace(-2.5, 2, 397)
    p1, p0 = np.broadcast_arrays(special.expit(control + log_odds_ratio), special.expit(control))
    given = p1**9.5 * (1 - p1) ** 31.5 * p0**20.5 * (1 - p0) ** 25.5
    effect = stats.norm.pdf(log_odds_ratio, 0, 0.4) * stats.nchypergeom_fisher.pmf(
        9, 85, 40, 29, np.exp(log_odds_ratio)
    )
    weights = effect * given / given.sum(axis=1, keepdims=True)
    found = bs.compare(Proportion(9, 40), Proportion(20, 45), "OR", bs.LogNormal(0, 0.4))
    pairs = [(found.effects["RR"], p1 / p0), (found.effects["RD"], p1 - p0), (found.treated, p1), (found.control, p0)]
    for post, values in pairs:
        assert post.mean() == pytest.approx(np.average(values, weights=weights), rel=1e-6)
        assert post.quantile(LEVELS) == pytest.approx(weighted_quantiles(values, weights), abs=3e-3)


@pytest.mark.parametrize(
    ("treated", "control", "measure", "prior"),
    [
        (Proportion(30, 90), Proportion(41, 88), "RR", bs.LogNormal(0.1, 0.002)),
        (Proportion(1, 4), Proportion(9, 53), "RD", bs.Cauchy(0, 0.02)),
        (Proportion(50, 10**7), Proportion(80, 10**7), "OR", bs.Uniform(0.8, 1.1)),
        (Rate(4, 4000), Rate(0, 1500), "IRR", bs.Cauchy(0, 0.05).exp()),
        (Rate(12, 340), Rate(20, 355), "IRD", bs.Mixture([(0.8, bs.Normal(0, 0.001)), (0.2, bs.Normal(0, 0.1))])),
        (Mean(5, 2, 12), Mean(3, 1, 20), "MD", bs.Normal(0, 0.5)),
        (Mean(5, 2, 12), Mean(3, 2, 20), "SMD", bs.Cauchy(0, 0.3)),
        (Mean(5, 2, 12, True), Mean(3, 1, 20, True), "SMD", bs.Normal(0, 0.3)),
    ],
)
def test_the_measures_agree_with_each_other_and_with_the_arms(treated, control, measure, prior):
    found = bs.compare(treated, control, measure, prior)
    lower = [post.prob_below(1 if name in ("RR", "OR", "IRR") else 0) for name, post in found.effects.items()]
    assert lower == pytest.approx([lower[0]] * len(lower), abs=1e-6)
    (difference,) = (post for name, post in found.effects.items() if name in ("RD", "IRD", "MD"))
    assert found.treated.mean() - found.control.mean() == pytest.approx(difference.mean(), abs=1e-5 * difference.sd())


def test_a_prior_that_rules_out_an_effect_pools_the_arms():
    found = bs.compare(Rate(12, 300), Rate(30, 400), "IRR", bs.LogNormal(0, 1e-5))
    pooled = stats.gamma(43, scale=1 / 700).ppf(LEVELS)  # with each arm's half event
    assert found.treated.quantile(LEVELS) == pytest.approx(pooled, rel=1e-5)
    assert (
        abs(
            bs.number_needed(
                bs.compare(Proportion(9, 40), Proportion(20, 45), "RR", bs.LogNormal(0, 0.001)).effects["RD"]
            ).at_lower
        )
        > 1000
    )


def test_a_flat_prior_on_the_smd_gives_nearly_students_difference():
    # Flat on the SMD is flat on the difference, over the SD: Student's t with one more degree of freedom.
    found = bs.compare(Mean(5, 2, 6), Mean(3, 2, 6), "SMD", bs.Flat()).effects["MD"]
    assert found.quantile(LEVELS) == pytest.approx(stats.t(11, 2, 2 * np.sqrt(10 / 11 / 3)).ppf(LEVELS), rel=1e-6)


@pytest.mark.parametrize(
    ("arms", "prior"),
    [
        ((Proportion(7, 60), Proportion(12, 58)), None),
        ((Proportion(0, 60), Proportion(5, 58)), None),
        ((Proportion(7, 60), Proportion(12, 58)), bs.LogNormal(0, 0.3)),
        ((Rate(7, 60), Rate(12, 58)), None),
        ((Mean(5, 3, 8), Mean(3, 1, 20)), None),
    ],
)
def test_each_effects_prior_gives_that_effect_again(arms, prior):
    for post in bs.compare(*arms, prior=prior).effects.values():
        assert bs.posterior(post.evidence, post.prior).interval() == pytest.approx(post.interval(), rel=1e-9)


def test_the_prior_is_that_of_the_effect():
    uniform = bs.Beta(1, 1)
    found = bs.compare(Proportion(7, 60), Proportion(12, 58), treated_prior=uniform, control_prior=uniform)
    assert found.effects["RD"].prior.prob_below(-0.5) == pytest.approx(1 / 8)  # triangular
    assert found.effects["RR"].prior.prob_below(0.5) == pytest.approx(1 / 4)
    derived = bs.compare(Proportion(7, 60), Proportion(12, 58), "OR", bs.LogNormal(0.3, 0.3)).effects["RD"]
    assert derived.prior.prob_below(0) == pytest.approx(stats.norm.cdf(-1), rel=1e-5)


def test_a_report_has_one_reference_interval_for_the_difference(cli):
    found = cli.json("compare 30/90 41/88 --community 0.7")
    assert found["sensitivity"]["analyses"]["reference"]["risk_difference"]["interval"] == pytest.approx(
        found["effects"]["RD"]["interval"]
    )


def test_a_zero_count_against_direct_integration():
    def density(log_ratio):  # given the total, all three events fell in the control arm
        return stats.norm.pdf(log_ratio, 0, 3) * (900 / (900 + 12 * np.exp(log_ratio))) ** 3

    below, above = (integrate.quad(density, *limits)[0] for limits in ((-40, 0), (0, 40)))
    for measure, null in (("IRR", 1), ("IRD", 0)):
        post = bs.posterior(Comparison(Rate(0, 12), Rate(3, 900), measure))
        assert post.prob_below(null) == pytest.approx(below / (below + above), rel=1e-6)


@pytest.mark.parametrize(("small", "large", "events"), [(2, 30, 20), (25, 30, 1), (2, 5000, 1), (25, 5000, 20)])
def test_a_zero_count_never_points_against_the_data(small, large, events):
    for measure, null in (("RR", 1), ("OR", 1), ("RD", 0)):
        no_events = Comparison(Proportion(0, small), Proportion(events, large), measure)
        only_events = Comparison(Proportion(small, small), Proportion(large - events, large), measure)
        assert bs.posterior(no_events).median() < null < bs.posterior(only_events).median()


def test_no_events_at_all_point_nowhere():
    assert bs.compare(Rate(0, 20), Rate(0, 700)).effect.prob_above(0) == pytest.approx(0.5, rel=1e-6)


def test_one_table_agrees_with_its_meta_analysis():
    table = Comparison(Proportion(0, 12), Proportion(3, 900), "OR")
    assert bs.posterior(table).interval() == pytest.approx(bs.meta_analysis([table], 0).effect.interval(), rel=1e-4)


def test_rows_of_different_defaults_keep_their_own():
    events = [0, 4, 12]
    together = bs.posterior(Comparison(Proportion(events, 12), Proportion(9, 30), "RR")).prob_below(1.5)
    singly = [bs.posterior(Comparison(Proportion(x, 12), Proportion(9, 30), "RR")).prob_below(1.5) for x in events]
    assert together == pytest.approx(singly, rel=1e-6)


def test_the_default_smd_lets_each_arm_have_its_own_sd():
    treated, control = Mean(0.5, 3, 15), Mean(0, 1, 90)
    rng = np.random.default_rng(3)
    v1, v0 = (arm.sd**2 * (arm.n - 1) / rng.chisquare(arm.n - 1, 400_000) for arm in (treated, control))
    draws = rng.normal(0.5, np.sqrt(v1 / 15 + v0 / 90)) / np.sqrt((14 * v1 + 89 * v0) / 103)
    assert bs.compare(treated, control, "SMD").effect.quantile(LEVELS) == pytest.approx(
        np.quantile(draws, LEVELS), abs=0.06
    )
    assert "one SD" in bs.compare(treated, control, "SMD", bs.Normal(0, 1)).cautions[0]
