"""Under the reference prior, the answer has the paper's own three figures."""

import math
import random

import pandas as pd
import pytest

import bayeside as bs


def test_figures_rounded_from_a_normal_curve_come_back_from_one():
    rng, moved = random.Random(3), 0
    for _ in range(300):
        centre, half = rng.gauss(0, 0.4), rng.uniform(0.25, 0.8)
        printed = [f"{math.exp(centre + side * half):.2f}" for side in (0, -1, 1)]
        e = bs.Estimate.parse("HR {} (95% CI {} to {})".format(*printed))
        post = bs.posterior(e)
        assert [f"{x:.2f}" for x in (post.median(), *post.interval())] == printed
        assert e.off_centre or "1.00" in printed or not e.skewed
        moved += e.unrounded is not e
    assert moved > 30


def test_figures_that_no_normal_curve_gives_come_back_too():
    post = bs.posterior(bs.Estimate.parse("OR 1.210 (95% CI 0.883 to 1.670)"))
    assert [post.median(), *post.interval()] == pytest.approx([1.21, 0.883, 1.67], rel=1e-5)


def test_an_interval_stays_on_its_side_of_no_effect():
    assert bs.posterior(bs.Estimate(0.6, "HR", ci=(0.355, 0.995))).interval()[1] < 1
    assert bs.posterior(bs.Estimate.parse("HR 0.80 (95% CI 0.63 to 1.00)")).prob_below(1) == pytest.approx(0.975)


def test_an_efficacy_may_reach_100_percent():
    e = bs.Estimate.parse("Vaccine efficacy was 92.0% (95% CI 55.0 to 100).")
    post = bs.posterior(e)
    assert e.ci == (0.55, 1.0)
    assert [round(x, 3) for x in (post.median(), *post.interval())] == [0.92, 0.55, 1.0]


def test_a_table_of_printed_results_gives_the_same_answers():
    texts = ["HR 0.76 (0.55-1.04)", "HR 1.210 (0.883-1.670)", "efficacy 92.0% (55.0 to 100)"]
    table = bs.batch(pd.DataFrame({"result": texts}))
    assert list(table["median"]) == pytest.approx([0.76, 1.21, 0.92])
    assert list(table["credible_upper"]) == pytest.approx(
        [bs.posterior(bs.Estimate.parse(t)).interval()[1] for t in texts]
    )


def test_they_can_be_pooled():
    studies = [bs.Estimate.parse(f"efficacy {text}") for text in ("92.0% (55.0 to 100)", "80% (60 to 90)")]
    assert 0.6 < bs.meta_analysis(studies).effect.median() < 0.95
