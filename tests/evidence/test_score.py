"""The conventional interval of counts is that of the conventional test."""

import numpy as np
import pytest
from scipy import optimize, special, stats

from bayeside import Comparison, Proportion, Rate

TABLES = [(0, 12, 3, 900), (1, 100, 7, 100), (15, 15, 40, 44), (9, 9, 0, 8), (50, 10**7, 80, 10**7), (0, 20, 0, 70)]


def every_comparison(a, n, c, m):
    yield from (Comparison(Proportion(a, n), Proportion(c, m), measure) for measure in ("RR", "OR", "RD"))
    yield from (Comparison(Rate(a, n), Rate(c, m), measure) for measure in ("IRR", "IRD"))


@pytest.mark.parametrize("table", TABLES)
def test_the_interval_never_contradicts_the_p_value(table):
    for evidence in every_comparison(*table):
        (low, high), null = evidence.confidence_interval(), 0 if evidence.measure.endswith("D") else 1
        assert (low < null < high) == (evidence.p_value() > 0.05)
        for limit in {low, high} - {0, 1, np.inf}:
            assert evidence.p_value(limit) == pytest.approx(0.05, rel=1e-5)


@pytest.mark.parametrize(("measure", "null"), [("RR", 1.7), ("OR", 0.4), ("RD", -0.2), ("RD", 0.3)])
@pytest.mark.parametrize("table", [(7, 30, 11, 45), (0, 12, 3, 40)])
def test_against_pearsons_statistic_at_a_numerical_maximum(table, measure, null):
    a, n, c, m = table

    def risks(control):
        if measure == "OR":
            return np.array([special.expit(special.logit(control) + np.log(null)), control])
        return np.array([null * control if measure == "RR" else control + null, control])

    bounds = {"RR": (0, 1 / null), "OR": (0, 1), "RD": (max(0, -null), min(1, 1 - null))}[measure]
    best = optimize.minimize_scalar(
        lambda p: -stats.binom.logpmf([a, c], [n, m], risks(p)).sum(), bounds=bounds, options={"xatol": 1e-12}
    )
    p1, p0 = risks(best.x)
    if measure == "RD":
        squared = (a / n - c / m - null) ** 2 / (p1 * (1 - p1) / n + p0 * (1 - p0) / m)
    else:
        squared = (a - n * p1) ** 2 / (n * p1 * (1 - p1)) + (c - m * p0) ** 2 / (m * p0 * (1 - p0))
    found = Comparison(Proportion(a, n), Proportion(c, m), measure).p_value(null)
    assert found == pytest.approx(stats.chi2.sf(squared, 1), rel=1e-4)


@pytest.mark.parametrize("events", [0, 3, 20])
def test_one_arm(events):
    wilson = stats.binomtest(events, 20).proportion_ci(method="wilson")
    assert Proportion(events, 20).confidence_interval() == pytest.approx(tuple(wilson))
    rate = Rate(events, 35)
    assert rate.p_value(rate.confidence_interval(0.9)[1]) == pytest.approx(0.1)
