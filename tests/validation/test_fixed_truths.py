"""A quick slice of validation/fixed_truths.py, and tests of the runner on answers whose performance is known."""

import fixed_truths
import numpy as np
import pytest
from fixed_truths import simulate
from scipy import stats
from truths import Answer, Scenario, scenarios

import bayeside as bs

QUICK = {name: scenario for name, scenario in scenarios().items() if scenario.quick_runs}
ALARM = 0.005
"""The chance that a scenario which only just holds fails its slice. The seeds are fixed, so this is no flakiness."""


@pytest.mark.parametrize("name", QUICK)
def test_the_default_analysis_covers_the_truth(name):
    scenario = QUICK[name]
    assert simulate(scenario, scenario.quick_runs).p_value() > ALARM


def test_a_planted_bias_fails_the_slice():
    scenario = QUICK["patients: skewed errors, MD"]
    assert simulate(scenario, scenario.quick_runs, bias=2).p_value() < ALARM


def z_interval(rng):
    """The textbook interval for a normal mean of 0.5, with a standard error of 1."""
    estimate = rng.normal(0.5)
    return Answer(estimate, estimate - 1.959964, estimate + 1.959964)


def test_the_measures_match_their_closed_forms():
    result = simulate(Scenario("z", z_interval, truth=0.5), 4000, bias=-1)
    coverage = stats.norm.cdf(1.96 + 1) - stats.norm.cdf(-1.96 + 1)
    assert result.bias == pytest.approx(-1, abs=0.06)
    assert result.coverage == pytest.approx(coverage, abs=0.02)
    assert result.coverage_error == pytest.approx((coverage * (1 - coverage) / 4000) ** 0.5, rel=0.05)
    assert result.sign_errors == pytest.approx(stats.norm.cdf(-1.96 + 0.5), abs=0.015)
    assert not result.holds()


def test_a_ratio_is_judged_on_the_log_scale():
    result = simulate(Scenario("ratio", lambda rng: np.exp(z_interval(rng)), np.exp(0.5), ratio=True), 4000)
    assert result.bias == pytest.approx(0, abs=0.06)
    assert result.median_answer == pytest.approx(np.exp(0.5), rel=0.06)
    assert result.holds()


@pytest.mark.parametrize("may_refuse", [False, True])
def test_refusing_passes_only_where_it_is_a_right_answer(may_refuse):
    def refuse(rng):
        raise bs.InputError("no")

    result = simulate(Scenario("refusal", refuse, truth=0, may_refuse=may_refuse), 10)
    assert result.holds() == (result.p_value() > ALARM) == may_refuse
    assert "| 100.0% |" in fixed_truths.table_row("refusal", result)


@pytest.mark.parametrize(("bias", "status", "verdict"), [("0", 0, "| yes |"), ("1", 1, "| NO |")])
def test_the_command_fails_when_a_scenario_does(monkeypatch, capsys, bias, status, verdict):
    monkeypatch.setattr(fixed_truths, "scenarios", lambda: {"toy: z": Scenario("z", z_interval, truth=0.5)})
    assert fixed_truths.main(["toy", "--bias", bias]) == status
    assert verdict in capsys.readouterr().out
