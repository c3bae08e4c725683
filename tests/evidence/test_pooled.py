"""The quasi-likelihoods of pooled counts, against the classical estimators that they reach in their limits."""

import numpy as np
import pytest
from scipy import stats

import bayeside as bs
from bayeside import Comparison, Proportion, Rate, meta_analysis

SPARSE = [(0, 60, 1, 60), (0, 80, 0, 80), (1, 45, 0, 45), (0, 120, 3, 120), (0, 70, 0, 70), (1, 90, 2, 90)]
HIGH = [(24, 25, 19, 25), (25, 25, 21, 25), (30, 30, 30, 30), (14, 15, 11, 15), (20, 20, 17, 20)]
LARGE = [(900, 20_000, 1100, 20_000), (3000, 9000, 3300, 9100), (1500, 8000, 800, 4000)]


def trials(measure, tables):
    arm = Rate if measure in ("IRD", "IRR") else Proportion
    return [Comparison(arm(a, n), arm(c, m), measure) for a, n, c, m in tables]


@pytest.mark.parametrize("measure", ["RD", "IRD"])
def test_sparse_differences_are_those_of_mantel_and_haenszel(measure):
    a, n, c, m = np.transpose(SPARSE)
    want = np.average(a / n - c / m, weights=n * m / (n + m))
    assert meta_analysis(trials(measure, SPARSE), 0).effect.median() == pytest.approx(want, rel=0.01)


def test_trials_without_events_do_not_hide_a_rare_harm():
    """Most trials have no event. Profile likelihoods would put the peak at no difference."""
    tables = [(0, 100, 0, 100)] * 140 + [(1, 100, 0, 100)] * 50 + [(0, 100, 1, 100)] * 10
    effect = meta_analysis(trials("RD", tables)).effect
    assert effect.median() == pytest.approx(40 / 20_000, rel=0.01)
    assert effect.sd() == pytest.approx(60**0.5 / 20_000, rel=0.05)


def test_a_ratio_of_high_risks_is_that_of_mantel_and_haenszel():
    a, n, c, m = np.transpose(HIGH)
    want = (a * m / (n + m)).sum() / (c * n / (n + m)).sum()
    assert meta_analysis(trials("RR", HIGH), 0).effect.median() == pytest.approx(want, rel=0.005)


@pytest.mark.parametrize("measure", ["RR", "RD", "IRD"])
def test_large_trials_are_weighed_by_their_inverse_variance(measure):
    a, n, c, m = np.transpose(LARGE)
    p, q = a / n, c / m
    y, variance = {
        "RR": (np.log(p / q), 1 / a - 1 / n + 1 / c - 1 / m),
        "RD": (p - q, p * (1 - p) / n + q * (1 - q) / m),
        "IRD": (p - q, p / n + q / m),
    }[measure]
    effect, se = meta_analysis(trials(measure, LARGE), 0).effect, (1 / variance).sum() ** -0.5
    got = (effect.log() if measure == "RR" else effect).interval()
    assert got == pytest.approx(stats.norm.interval(0.95, np.average(y, weights=1 / variance), se), abs=0.03 * se)


def test_a_ratio_of_rare_risks_has_the_conditional_likelihood():
    effect = meta_analysis(trials("RR", [(1, 10**7, 6, 10**7), (2, 10**7, 3, 10**7)]), 0).effect
    assert effect.interval() == pytest.approx(stats.betaprime(3, 9).interval(0.95), rel=1e-5)


@pytest.mark.parametrize("measure", ["RR", "RD", "IRD"])
def test_swapping_the_arms_inverts_the_answer(measure):
    tables = [(0, 20, 3, 41), (0, 50, 0, 500), (12, 12, 7, 10), (4, 40, 9, 25)]
    one, other = (meta_analysis(trials(measure, t)).effect for t in (tables, [(c, m, a, n) for a, n, c, m in tables]))
    low = other.quantile(0.9)
    assert one.quantile(0.1) == pytest.approx(1 / low if measure == "RR" else -low, rel=1e-5)


@pytest.mark.parametrize("measure", ["RR", "OR", "RD", "IRR", "IRD"])
@pytest.mark.parametrize("tables", [SPARSE, HIGH, [(0, 60, 1, 60), (0, 30, 2, 40)]])
@pytest.mark.parametrize("stated", [False, True])
def test_a_chain_of_updates_is_the_common_effect(measure, tables, stated):
    studies, prior = trials(measure, tables), None
    if stated:
        prior = bs.Mixture([(0.7, bs.Normal(0, 0.02)), (0.3, bs.Normal(0.1, 0.3))])
        prior = prior if measure in ("RD", "IRD") else prior.exp()
    belief = bs.posterior(studies[0], prior)
    for study in studies[1:]:
        belief = belief.update(study)
    assert belief.interval() == pytest.approx(meta_analysis(studies, 0, prior).effect.interval(), rel=1e-5)


def test_a_chain_may_mix_counts_and_estimates():
    first, second, *_ = trials("RR", HIGH)
    printed = bs.Estimate(1.1, "RR", se=0.1)
    want = meta_analysis([first, printed, second], 0).effect.interval()
    assert bs.posterior(first).update(printed).update(second).interval() == pytest.approx(want, rel=1e-5)
    assert bs.posterior(printed).update(second).update(first).interval() == pytest.approx(want, rel=1e-5)


def test_a_study_that_is_left_out_lends_nothing():
    studies = trials("RD", [*SPARSE, (30, 60, 20, 60)])
    without = meta_analysis(studies, bs.HalfNormal(0.02)).leave_one_out()[-1]
    assert without.effect.interval() == pytest.approx(
        meta_analysis(studies[:-1], bs.HalfNormal(0.02)).effect.interval()
    )


def test_a_risk_difference_stays_within_one():
    studies = trials("RD", [(4, 4, 0, 4), (3, 3, 0, 5)])
    m = meta_analysis(studies)
    assert 0.9 < m.effect.quantile(0.975) < 1 and (m.study_quantiles([0.975]) < 1).all()
    chained = bs.posterior(studies[0]).update(studies[1])
    assert chained.interval() == pytest.approx(m.common_effect().effect.interval()) and chained.support[1] == 1
