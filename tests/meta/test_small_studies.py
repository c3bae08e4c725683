from pathlib import Path

import numpy as np
import pytest
from scipy import stats

import bayeside as bs
from bayeside import Comparison, Estimate, Proportion, meta_analysis
from bayeside.report.render.image import draw

SE = np.geomspace(0.05, 0.6, 12)
SMALL = [(2, 40, 9, 40), (1, 30, 6, 30), (3, 60, 11, 60), (0, 25, 4, 25), (4, 80, 12, 80), (2, 50, 8, 50)]
LARGE = [(1500, 10_000, 1490, 10_000), (430, 3000, 450, 3000), (60, 500, 76, 500), (20, 200, 31, 200)]


def estimates(y, se=SE):
    return [Estimate(a, "MD", se=b) for a, b in zip(y, se, strict=True)]


def test_with_no_scatter_to_spare_it_is_weighted_least_squares():
    y = 2 * SE + 0.3 * SE * (-1) ** np.arange(12)
    (slope, _), covariance = np.polyfit(SE, y, 1, w=1 / SE, cov="unscaled")
    test, want = meta_analysis(estimates(y)).small_studies, slope / covariance[0, 0] ** 0.5
    assert (test.statistic, test.p_value) == pytest.approx((want, 2 * stats.t.sf(want, 10)))


def test_false_alarms_are_rare_with_sparse_counts_and_a_strong_effect():
    rng, n = np.random.default_rng(1), np.geomspace(20, 2000, 20).astype(int)
    alarms = 0
    for _ in range(100):
        control = rng.uniform(0.02, 0.1, 20)
        treated = control * np.exp(rng.normal(-1.2, 0.3, 20))
        arms = zip(rng.binomial(n, treated), rng.binomial(n, control), n, strict=True)
        test = meta_analysis([Comparison(Proportion(a, m), Proportion(c, m), "RR") for a, c, m in arms]).small_studies
        alarms += test.disagree
    assert alarms <= 3


@pytest.mark.parametrize("measure", ["OR", "RR"])
def test_a_disagreement_stands_beside_the_headline(cli, measure):
    rows = [f"T{i},{a},{n},{c},{m}" for i, (a, n, c, m) in enumerate(SMALL + LARGE)]
    Path("t.csv").write_text("\n".join(["study,treated_events,treated_n,control_events,control_n", *rows]))
    data = cli.json(f"meta t.csv --measure {measure} --report r.html")["small_studies"]
    assert (data["disagree"], data["small_are"], data["largest"]) == (True, "lower", "T6")
    assert "small studies disagree" in cli(f"meta t.csv --measure {measure}").split("Posterior")[0].replace("\n", " ")
    assert "Thompson SG" in Path("r.html").read_text(encoding="utf-8")


def test_agreement_is_only_noted_and_has_its_funnel():
    document = meta_analysis(estimates(SE * (-1) ** np.arange(12))).summary()
    assert "disagree" not in document.answer and document.data["small_studies"]["disagree"] is False
    assert len(draw(document.figure("funnel")).axes[0].collections[0].get_offsets()) == 12


def test_it_needs_ten_studies_of_different_sizes():
    assert meta_analysis(estimates(SE[:9], SE[:9])).small_studies is None
    assert meta_analysis(estimates(SE, np.ones(12))).small_studies is None
    assert bs.shrink_subgroups(estimates(SE)).small_studies is None
