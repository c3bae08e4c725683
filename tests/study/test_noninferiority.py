"""A margin of non-inferiority, through each analysis of an effect."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from scipy import stats

import bayeside as bs
from bayeside.report.render.image import draw

Z = stats.norm.ppf(0.95)


def test_a_printed_result_and_its_community(cli):
    found = cli.json("reported 'MD -1 (SE 1.5)' --better higher --noninferiority -4")
    assert found["noninferiority"] == {"margin": -4, "side": "above", "probability": pytest.approx(stats.norm.cdf(2))}
    assert "The probability of non-inferiority (MD above the margin of -4) is 97.7%." in found["answer"]
    assert [row["threshold"] for row in found["thresholds"]] == [0]
    rows = found["sensitivity"]["analyses"]
    assert list(rows) == ["reference", "sceptical", "enthusiastic"]
    for name, centre in (("sceptical", -4), ("enthusiastic", 0)):
        precision = 1 / 1.5**2 + (Z / 4) ** 2
        mean = (-1 / 1.5**2 + centre * (Z / 4) ** 2) / precision
        assert rows[name]["noninferiority"]["probability"] == pytest.approx(stats.norm.sf(-4, mean, precision**-0.5))


def test_the_enthusiast_is_centred_on_a_design_effect():
    found = bs.priors.noninferiority(1.4, "OR", effect=0.9)
    assert (found["enthusiastic"].median(), found["enthusiastic"].prob_above(1.4)) == pytest.approx((0.9, 0.05))
    assert (found["sceptical"].median(), found["sceptical"].prob_below(0.9)) == pytest.approx((1.4, 0.05))
    with pytest.raises(bs.InputError, match="better than the margin"):
        bs.priors.noninferiority(1.4, "OR", effect=1.5)


def test_counts_and_the_swap_of_arms(cli):
    first = cli.json("compare 170/200 176/200 --measure RD --better higher --noninferiority -10%")
    swapped = cli.json("compare 176/200 170/200 --measure RD --better lower --noninferiority 10%")
    want = stats.beta(176.5, 24.5).expect(lambda control: stats.beta.sf(control - 0.1, 170.5, 30.5))
    assert [found["noninferiority"]["probability"] for found in (first, swapped)] == pytest.approx([want, want])


def test_a_pooled_effect_and_each_row(cli):
    pd.DataFrame({"study": list("abcd"), "estimate": [0.5, 1.5, 1, 1], "se": [2] * 4}).to_csv("t.csv", index=False)
    options = "t.csv --measure MD --better lower --noninferiority 3"
    pooled = cli.json(f"meta {options} --heterogeneity none")
    assert pooled["noninferiority"]["probability"] == pytest.approx(stats.norm.cdf(2))
    precision = 1 + (Z / 3) ** 2
    sceptic = pooled["community"]["analyses"]["sceptical"]["noninferiority"]["probability"]
    assert sceptic == pytest.approx(stats.norm.cdf(2 / precision**0.5), rel=1e-5)
    rows = cli.json(f"batch {options}")["noninferiority"]["probability"]
    assert rows == pytest.approx(stats.norm.cdf([1.25, 0.75, 1, 1]))


@pytest.mark.parametrize(("measure", "margin", "where"), [("OR", 1.8, "sensitivity"), ("RD", 0.1, "community")])
def test_an_adjusted_effect(cli, measure, margin, where):
    died = np.repeat([1, 0, 1, 0], [66, 234, 60, 240])
    pd.DataFrame({"arm": np.repeat(["treated", "control"], 300), "died": died}).to_csv("p.csv", index=False)
    line = f"regress p.csv 'died ~ arm' --model logistic --measure {measure} --better lower --noninferiority {margin}"
    found = cli.json(line)
    wald = {"OR": np.log(1.8 / (66 * 240 / 234 / 60)) / 0.2006, "RD": 0.08 / 0.03325}[measure]
    assert found["noninferiority"]["probability"] == pytest.approx(stats.norm.cdf(wald), abs=0.006)
    rows = found[where]["analyses"]
    assert rows["sceptical"]["noninferiority"]["probability"] < found["noninferiority"]["probability"]


def test_the_tipping_sceptic_is_centred_on_the_margin(cli):
    # Moving the margin to no effect, and the estimate with it, changes nothing.
    found = cli.json("tipping 'MD 1 (SE 1)' --better lower --noninferiority 4")
    assert found["sceptic"]["point"] == pytest.approx(1 / np.sqrt((3 / 1.959964) ** 2 - 1), rel=1e-4)
    assert found["noninferiority"]["probability"] == pytest.approx(stats.norm.cdf(3))
    assert "credibility" not in found


def test_losses_to_follow_up(cli):
    line = "missing 30/300 28/300 --lost 9 6 --measure RD --better lower"
    by_threshold = cli.json(f"{line} --threshold 5%")["scenarios"]["with the prior"]["probability"]
    assert cli.json(f"{line} --noninferiority 5%")["noninferiority"]["probability"] == by_threshold


def test_the_summary_the_figure_and_the_report(cli):
    summary = bs.posterior(bs.Estimate(1.05, "HR", se=0.1)).summary(better="lower", noninferiority=1.25)
    assert summary.data["noninferiority"]["probability"] == pytest.approx(stats.norm.cdf(np.log(1.25 / 1.05) / 0.1))
    assert [text.xy[0] for text in draw(summary.figure()).axes[0].texts if text.get_text() == "Margin"] == [1.25]
    cli.json("reported 'HR 1.05 (95% CI 0.86-1.28)' --better lower --noninferiority 1.25 --report r.html")
    page = Path("r.html").read_text(encoding="utf-8")
    assert "centred on the margin of 1.25" in page and "noninferiority = " in page


@pytest.mark.parametrize(
    ("measure", "options", "why"),
    [
        ("HR", {"noninferiority": 1.3}, "direction of benefit"),
        ("HR", {"noninferiority": 1.25, "better": "higher"}, "such as 0.8"),
        ("HR", {"noninferiority": 0.3, "better": "lower"}, "such as 1.3"),
        ("HR", {"noninferiority": 1, "better": "lower"}, "no effect"),
        ("RD", {"noninferiority": 0.1, "better": "higher"}, "such as -0.1"),
        ("RD", {"noninferiority": 10, "better": "lower"}, "write 0.1"),
        ("VE", {"noninferiority": 0.3}, "is a benefit"),
        ("mean", {"noninferiority": 2, "better": "lower"}, "for an effect"),
    ],
)
def test_refusals(measure, options, why):
    with pytest.raises(bs.InputError, match=why):
        bs.posterior(bs.Estimate(0.5, measure, se=0.1)).summary(**options)


def test_one_margin_cannot_serve_rows_of_different_units():
    rows = pd.DataFrame({"result": ["HR 1.1 (95% CI 0.9-1.3)", "MD 0.2 (95% CI -1 to 1.4)"]})
    with pytest.raises(bs.InputError, match="units"):
        bs.batch(rows, better="lower", noninferiority=1.3)
