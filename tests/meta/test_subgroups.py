import math

import pytest
from scipy import stats

import bayeside as bs
from bayeside import Comparison, Estimate, Proportion

PRINTED = {"Young": Estimate(0.5, "HR", se=0.1), "Old": Estimate(1.0, "HR", se=0.2)}


def test_the_headline_is_the_trial_s_own_effect():
    want = stats.lognorm(125**-0.5, scale=math.exp(0.8 * math.log(0.5))).interval(0.95)
    assert bs.shrink_subgroups(PRINTED).summary().data["effect"]["interval"] == pytest.approx(want)


def test_a_difference_is_that_of_all_the_patients():
    """By inverse variance the low risks would have twelve times the weight."""
    counts = {"Low risk": (15, 20), "High risk": (220, 300)}
    trial = {name: Comparison(Proportion(a, 1000), Proportion(c, 1000), "RD") for name, (a, c) in counts.items()}
    assert bs.shrink_subgroups(trial).effect.median() == pytest.approx((235 - 320) / 2000)


def test_the_whole_trial_s_difference_is_a_possible_one():
    trial = {name: Comparison(Proportion(4, 4), Proportion(0, 4), "RD") for name in "AB"}
    assert bs.shrink_subgroups(trial).effect.quantile(0.975) < 1


def test_each_subgroup_has_its_probabilities():
    """With a huge heterogeneity nothing is shrunk."""
    document = bs.shrink_subgroups(PRINTED, bs.Uniform(500, 501)).summary(thresholds=[0.8], better="lower")
    old = document.data["studies"][1]["shrunken"]["thresholds"]
    assert [cut["prob_below"] for cut in old] == pytest.approx([0.5, stats.norm.cdf(math.log(0.8) / 0.2)], abs=1e-5)
    assert "50% in Old" in document.answer.replace("50.0%", "50%")
    assert list(document.tables[-1].header) == ["Subgroup", "P(below 1)", "P(below 0.8)"]
