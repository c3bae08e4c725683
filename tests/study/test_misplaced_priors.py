"""A prior or a hypothesis that is meant for one quantity is never silently put on another."""

import json
from pathlib import Path

import pytest

EXAMPLES = Path(__file__).parents[2] / "examples"
LOGISTIC = f"regress {EXAMPLES / 'patients.csv'} 'complication ~ arm' --model logistic --compare arm"
SURVIVAL = f"regress {EXAMPLES / 'patients.csv'} 'days ~ arm' --model survival --event died --compare arm --at 300"


@pytest.mark.parametrize(
    ("line", "why"),
    [
        (f"meta {EXAMPLES / 'bcg.csv'} --measure OR --prior 'Beta(2, 2)'", "rule out every value above 1"),
        (f"meta {EXAMPLES / 'bcg.csv'} --measure RD --prior 'Beta(2, 2)'", "rule out every value below 0"),
        (f"{LOGISTIC} --prior 'Beta(2, 2)'", "is for one arm's risk"),
        ("reported 'HR 0.9 (95% CI 0.7-1.16)' --also-prior 'Beta(2, 2)'", "is for one arm's risk"),
        ("compare 9/300 15/310 --measure IRR --also-prior 'Gamma(4, 90)'", "is for an arm, not for the effect"),
        (f"{SURVIVAL} --measure RMST --better higher --community 1.3", "a lower hazard ratio is better"),
        (f"{SURVIVAL} --measure RD --better lower --community 1.3", "a lower hazard ratio is better"),
        (f"{LOGISTIC} --measure RD --bayes-factor 5%", "must be a ratio"),
    ],
)
def test_refused(cli, line, why):
    assert why in cli.refusal(line)


def test_a_regressions_bayes_factor_is_on_its_own_measure(cli):
    asked = f"{LOGISTIC} --bayes-factor 'LogNormal(0, 0.4)' --json"
    own, beside_a_difference = (json.loads(cli(asked + more))["bayes_factor"] for more in ("", " --measure RD"))
    assert beside_a_difference["value"] == own["value"]


def test_a_bayes_factor_says_that_it_leaves_out_the_arms_priors(cli):
    asked = "compare 11/40 4/20 --bayes-factor 2"
    assert "does not use the arms' priors" in cli(f"{asked} --control-prior 'Beta(30, 170)'")
    assert "does not use the arms' priors" not in cli(asked)


def test_a_risk_past_certainty_is_named(cli):
    asked = "reported 'RR 1.2 (95% CI 1.05-1.37)' --baseline"
    assert "a risk over 100%" in cli(f"{asked} 80%")  # 1.37 x 80% is 110%
    assert "a risk over 100%" not in cli(f"{asked} 70%")
