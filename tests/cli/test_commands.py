import re
import subprocess
import sys
from pathlib import Path

import pytest
from scipy import stats

DIAGNOSE = "diagnose --prevalence 0.4% --sensitivity 0.94 --specificity 0.97"


def test_reported(cli):
    got = cli.json("reported 'OR 0.85 (90% CI 0.68 to 1.06)' --threshold 0,9 --level 80% --margin 1.25")
    want = stats.lognorm((stats.norm.ppf(0.95) * 2) ** -1 * 0.443931, scale=0.85)
    assert [t["prob_below"] for t in got["thresholds"]] == pytest.approx(want.cdf([1, 0.9]), rel=1e-5)
    assert got["interval"] == pytest.approx(want.interval(0.8), rel=1e-5)
    assert got["equivalence"]["probability"] == pytest.approx(want.cdf(1.25) - want.cdf(0.8), rel=1e-5)


@pytest.mark.parametrize(
    ("line", "want"),
    [
        ("proportion '5 of 1,420' --prior 'Beta(1, 1)'", stats.beta(6, 1416)),
        ("rate 12/340.5", stats.gamma(12.5, scale=1 / 340.5)),
        ("mean -0.13 0.03 14", stats.t(13, -0.13, 0.03 / 14**0.5)),
        ("mean '0,13 ± 0,03, n = 14' --known-sd", stats.norm(0.13, 0.03 / 14**0.5)),
        ("compare 12/340 20/355 --measure irr", stats.betaprime(12.5, 20.5, scale=355 / 340)),
        ("compare -1,3,9 '2 (4) 16' --known-sd", stats.norm(-3, 2**0.5)),
    ],
)
def test_arms(cli, line, want):
    assert cli.json(line)["interval"] == pytest.approx(want.interval(0.95), rel=1e-6)


def test_benefit_is_named_only_when_its_direction_is_given(cli):
    line = "reported 'HR 0.76 (95% CI 0.55-1.04)' --threshold 1.1"
    assert not re.search("benefit|harm", cli(line))
    assert "any benefit (HR below 1) is 95.4% and of a harm that matters (HR above 1.1) is 1.1%" in cli(
        line + " --better lower"
    )
    assert "any benefit (HR above 1) is 4.6%" in cli(line + " --better higher")


def test_nothing_extreme_reads_as_certain(cli):
    for line in (
        "compare 8/18198 162/18325",
        "proportion 10000000/10000000 --threshold 0.5",
        f"{DIAGNOSE} --results {'+' * 20}",
    ):
        assert not re.search(r"(?<![\d.,])(0|100)(\.0+)?%", cli(line))


def test_a_beta_prior_goes_to_each_arm(cli):
    got = cli.json("compare 3/10 0/10 --prior 'Beta(1, 1)'")
    assert got["effects"]["RD"]["mean"] == pytest.approx(4 / 12 - 1 / 12)


def test_number_needed_to_treat(cli):
    assert "through no difference" in cli("compare 24/614 22/626")
    text = cli("reported 'RD -4% (95% CI -6 to -2)' --better lower")
    assert "helped per 25 treated; the 95% interval runs from one patient helped per 17 treated to one" in text


def test_without_events_the_difference_leads_and_a_ratio_threshold_is_not_applied_to_it(cli):
    got = cli.json("compare 0/50 0/500 --threshold 0.8")
    assert (got["measure"], len(got["thresholds"]), list(got["effects"])) == ("RD", 1, ["RD"])
    assert "say nothing about the risk ratio" in got["cautions"][0]


def test_results_may_look_like_flags(cli):
    assert cli.json(f"{DIAGNOSE} --results --")["bayes_factor"] == pytest.approx((0.06 / 0.97) ** 2)
    got = cli.json(f"{DIAGNOSE} --sensitivity 0.5 --results -+")
    assert got["bayes_factor"] == pytest.approx(0.06 / 0.97 * 0.5 / 0.03)


@pytest.mark.parametrize(
    ("line", "figures"),
    [
        (
            "compare 0/25 4/27 --measure RD --margin 5% --bayes-factor 'Normal(0, 0.1)'",
            "posterior thresholds update arms bayes-factor",
        ),
        ("compare 1,2,3 2,2,9 --measure SMD --prior 'Cauchy(0, 1)'", "update arms"),
        ("compare 0/25 4/27 --measure IRR", "update"),
        ("rate 0/30 --predict 1e6", "update prediction"),
    ],
)
def test_figures(cli, line, figures):
    for name in figures.split():
        cli(f"{line} --figure {name} --plot out.svg")
        assert Path("out.svg").read_text(encoding="utf-8").count("<text") > 3


@pytest.mark.parametrize(("ending", "start"), [("svg", b"<?xml"), ("PNG", b"\x89PNG"), ("pdf", b"%PDF")])
def test_a_figure_is_the_same_file_every_time(cli, ending, start):
    for name in "ab":
        cli(f"proportion 5/420 --plot {name}.{ending}")
    first, second = (Path(f"{name}.{ending}").read_bytes() for name in "ab")
    assert first.startswith(start) and first == second


@pytest.mark.parametrize(
    ("line", "says"),
    [
        ("proportion 420/5", "did you swap them"),
        ("proportion 1/2.000", "not a count"),
        ("proportion 5", "events/patients"),
        ("proportion 5/420 --threshold 5", "for 5% write 0.05"),
        ("proportion 5/420 --threshold abc", "not a number"),
        ("proportion 5/420 --level 95", "for 95% write 0.95"),
        ("proportion 5/420 --margin 0.01", "reference"),
        ("proportion 5/420 --plot out.jpg", ".svg, .png or .pdf"),
        ("proportion 5/420 --plot nowhere/out.png", "cannot write"),
        ("proportion 5/420 --plot out.png --figure tree", "use one of posterior"),
        ("proportion 5/420 --prior 'open(1)'", "not known"),
        ("proportion 5/420 --thresold 1", "--threshold"),
        ("rate 5/1,250", "could be 1250 or 1.250"),
        ("compare 1/2", "control is missing"),
        ("compare 12/340.5 20/355", "measure to IRR"),
        ("compare 1/9 2/9 --threshold -1", "above 0"),
        ("compare 1/9 2/9 --better up", "lower, higher"),
        ("reported 'HR 0.8 (0.7-0.9)' --prior 'Normal(0, 1)'", "LogNormal"),
        ("diagnose --prevalence 0.1 --sensitivity 94 --specificity 97", "write 0.94"),
        ("tipping 1/9 --control 2/9 --threshold 20%", "20% less is 0.8"),
        ("prior --community 30% --measure hr", "20% less is 0.8"),
        ("design --looks 9:9 --success 'P(RR < 1) > 0.9' --true-control 0.3 --effect 30%", "20% less is 0.8"),
        ("compare 1/9 2/9 --margin 0.1", "write 1.1"),
        ("comapre 1/2 1/2", "did you mean 'compare'"),
    ],
)
def test_bad_input_is_one_line_and_leaves_no_file(cli, line, says):
    assert says in cli.refusal(line)
    assert list(Path().iterdir()) == []


def test_the_main_job_loads_nothing_heavy():
    line = [sys.executable, "-X", "importtime", "-m", "bayeside", "reported", "HR 0.76 (95% CI 0.55-1.04)"]
    run = subprocess.run(line, capture_output=True, encoding="utf-8", errors="replace", check=True)
    loaded = set(re.findall(r"(?m)\| +(\S+)$", run.stderr))
    heavy = ("matplotlib", "pandas", "scipy.stats", "scipy.optimize", "jinja2")
    assert "numpy" in loaded and not [name for name in loaded if name.startswith(heavy)]
