"""Sample size, calibration, borrowing and monitoring."""

import math

import numpy as np
import pytest
from scipy import special, stats

import bayeside as bs
from bayeside import Beta, Normal, Predictive, Rule, Trial

Z = special.ndtri(0.975)


def test_normal_size_and_schoenfelds_events():
    spread = (Z + special.ndtri(0.9)) ** 2
    normal = Trial("normal", [(20, 20)], sd=10, success=Rule("MD", above=0)).sample_size(3, 0, power=0.9)
    assert normal.n == normal.first == math.ceil(2 * 100 * spread / 9)
    survival = Trial("survival", [1000], success=Rule(below=1)).sample_size(0.7, power=0.9)
    assert survival.n == math.ceil(4 * spread / math.log(0.7) ** 2)


@pytest.mark.parametrize(("null", "truth"), [(0.2, 0.4), (0.02, 0.06)])
def test_the_saw_tooth_gives_a_first_and_a_steady_size(null, truth):
    n = np.arange(1, 500)
    needed = (stats.beta.sf(null, 1 + n[:, None] - 1, np.maximum(2 + n - n[:, None], 1)) > 0.95).argmax(axis=0)
    enough = stats.binom.sf(needed - 1, n, truth) >= 0.8
    enough[:10] = False  # there the prior alone decides
    found = Trial("binary", [100], Beta(1, 1), success=Rule(above=null, probability=0.95)).sample_size(truth)
    assert (found.first, found.n) == (n[enough][0], n[~enough][-1] + 1)
    assert found.first < found.n


def test_size_for_an_assurance_and_one_that_cannot_be_reached():
    trial, belief = Trial("normal", [10], sd=1, success=Rule(above=0)), Normal(0.3, 0.2)
    n = np.arange(1, 2000)
    assurance = stats.norm.sf(Z / np.sqrt(n), 0.3, np.sqrt(0.04 + 1 / n))
    assert trial.sample_size(belief).n == n[assurance >= 0.8][0]
    with pytest.raises(bs.InputError, match="no size reaches"):
        trial.sample_size(-0.1)
    with pytest.raises(bs.InputError, match=r"give only 0\.9332"):
        trial.sample_size(belief, power=0.95)


def test_the_search_outlasts_sizes_at_which_a_strong_prior_leaves_no_power():
    trial = Trial("survival", [10], effect_prior=bs.LogNormal(0, 0.002), success=Rule(below=1))
    n = trial.sample_size(0.5, power=0.5).n
    assert n == pytest.approx(4 * Z * math.sqrt(0.002**-2 + n / 4) / math.log(2), abs=1)


def test_calibration_finds_pococks_threshold():
    found = Trial("normal", [10, 20, 30], sd=1, success=Rule(above=0)).calibrate(0, alpha=0.025)
    assert special.ndtri(found.threshold) == pytest.approx(2.289, abs=1e-3)
    assert 0.0249 < found.type_i_error <= 0.025


def test_calibration_moves_only_the_last_of_unequal_thresholds():
    trial = Trial("binary", [20, 40], success=Rule(above=0.3, probability=[0.999, 0.9]))
    found = trial.calibrate([0.25, 0.3], alpha=0.05)
    assert found.trial.success[0].probability == (0.999, found.threshold)
    assert found.type_i_error <= 0.05 < trial.with_threshold(found.threshold - 1e-5).characteristics(0.3).success


def test_borrowing_from_a_conjugate_normal_prior():
    trial = Trial("normal", [(100, 50)], (bs.Flat(), Normal(0, 2 / 50**0.5)), sd=2, success=Rule("MD", above=0))
    control = np.array([-0.3, 0.0, 0.3])
    found = trial.borrowing(control, effect=0.8)
    power = stats.norm.sf(Z * math.sqrt(0.08), 0.8 + control / 2, math.sqrt(0.06))
    assert found.power == pytest.approx(power, abs=1e-6)
    assert found.type_i_error == pytest.approx(
        stats.norm.sf(Z * math.sqrt(0.08), control / 2, math.sqrt(0.06)), abs=1e-6
    )
    assert found.type_i_error_without == pytest.approx(0.025, abs=1e-6)
    assert found.ess == pytest.approx(50)
    assert found.saved == pytest.approx(18 * (Z + special.ndtri(power)) ** 2 / 0.64 - 150, abs=2)


def test_a_robust_prior_is_worth_less_as_the_control_drifts():
    prior = bs.priors.robust(Beta(20, 80), 0.5)
    trial = Trial("binary", [(60, 30)], (Beta(1, 1), prior), success=Rule("RD", above=0))
    found, y = trial.borrowing([0.2, 0.5], effect=0.25), np.arange(31)
    worth = [bs.ess(bs.posterior(bs.Proportion(k, 30), prior), "moment") - 30 for k in y]
    assert found.ess == pytest.approx(stats.binom.pmf(y, 30, [[0.2], [0.5]]) @ worth)
    assert found.null_without.trial.priors == (Beta(1, 1), Beta(0.5, 0.5))


def test_predictive_probability_of_lee_and_liu_2008():
    trial = Trial("binary", [40], [Beta(0.6, 0.4)], success=Rule(above=0.6, probability=0.9))
    assert trial.predictive_probability(bs.Proportion(16, 23)) == pytest.approx(0.5656, abs=5e-5)


@pytest.mark.parametrize("sizes", [(30, 20), (60, 20), (30, 45)])
@pytest.mark.parametrize("prior", [None, Normal(0, 1e6)])
def test_normal_prediction_in_closed_form_even_with_one_arm_full(sizes, prior):
    trial = Trial("normal", [(60, 40)], prior, sd=2, success=Rule("MD", above=0))
    now, final = 4 / np.array(sizes), 4 / np.maximum(sizes, (60, 40))
    wanted = stats.norm.sf(Z * np.sqrt(final.sum()), 0.9, np.sqrt((now - final).sum()))
    arms = bs.Mean(1.0, 2, sizes[0]), bs.Mean(0.1, 2, sizes[1])
    assert trial.predictive_probability(*arms) == pytest.approx(wanted, abs=2e-4)


def test_the_total_decides_which_look_applies():
    trial = Trial("binary", [(30, 30), (60, 60)], success=Rule("RD", above=0, probability=[0.9999, 0.975]))
    for (treated, control), look, action in [
        ((31, 28), None, "continue"),
        ((28, 32), 1, "continue"),
        ((62, 57), 1, "continue"),
        ((63, 57), 2, "success"),
    ]:
        found = trial.monitor(bs.Proportion(treated // 2, treated), bs.Proportion(control // 4, control))
        assert (found.look, found.action) == (look, action)
        assert bool(found.cautions) == ("look 2 is due at 120" in found.summary().answer) == (treated == 62)


def test_events_that_an_interval_implies_do_not_decide_a_close_call():
    trial = Trial("survival", [150, 300], success=Rule(below=1, probability=[0.999, 0.975]))
    result = bs.Estimate(0.75, "HR", se=math.sqrt(4 / 290))
    with pytest.raises(bs.InputError, match="give events"):
        trial.monitor(result)
    assert trial.monitor(result, events=300).action == "success"


def test_one_arms_verdicts():
    trial = Trial("binary", [20, 40], Beta(1, 1), success=Rule(above=0.3, probability=0.95), futility=Predictive(0.1))
    seen = [trial.monitor(bs.Proportion(*data)) for data in ((15, 19), (15, 21), (3, 20), (12, 40), (25, 43))]
    assert [(each.look, each.action) for each in seen] == [
        (None, "continue"),
        (1, "success"),
        (1, "futility"),
        (2, "no success"),
        (2, "success"),
    ]
    early = trial.monitor(bs.Proportion(15, 17), look=1)
    assert early.action == "success" and "planned at a size of 20" in early.cautions[-1]
    assert early.posterior.distribution == Beta(16, 3)
    with pytest.raises(bs.InputError, match="one Proportion"):
        trial.monitor(bs.Rate(3, 20))
