"""The design, monitor and adaptive commands, from flags and from files."""

from pathlib import Path

import pytest
from scipy import stats

import bayeside as bs
from bayeside.analyses.design.adaptive import Adaptive
from bayeside.analyses.design.trial import read_looks, read_rules
from bayeside.report.render.image import draw
from bayeside.requests.workspace import Workspace

EXAMPLES = Path(__file__).parents[2] / "examples"
TWO_ARMS = "--looks 30:30 --success 'P(RD > 0) > 0.95'"
ADAPTIVE = "adaptive --arms A,B --looks 40,80 --better lower --truths 0.2,0.4 --trials 500"


def test_looks_and_rules_as_typed():
    assert read_looks(["50:25, 100:50"]) == [[50, 25], [100, 50]]
    assert read_looks(["20:10 to 50:25 by 20:10"]) == [[20, 10], [40, 20], [50, 25]]
    assert read_rules(["P(rr<1) > 99%, off, 0.975 and P(RD > -0.1) < 0.1", "predictive < 0.05"]) == [
        bs.Rule("RR", below=1, probability=[0.99, None, 0.975]),
        bs.Rule("RD", below=-0.1, probability=0.9),
        bs.Predictive(0.05),
    ]


def test_the_vaccine_example_gives_the_protocols_figures(cli):
    file = EXAMPLES / "bnt162b2.toml"
    found = cli.json(f"design '{file}'")
    assert found["characteristics"]["success"][:3] == pytest.approx([0.021, 0.866, 0.439], abs=6e-4)
    assert [look["at_most"] for look in found["boundaries"]["success"]] == [[6], [15], [25], [35], [53]]
    actions = [cli.json(f"monitor '{file}' --result {cases}/62")["action"] for cases in (15, 16, 25, 26)]
    assert actions == ["success", "continue", "continue", "futility"]
    assert cli(f"monitor '{file}'").startswith("At the final analysis the success rule is met.")


def test_a_files_priors_reach_the_monitoring(cli):
    found = cli.json(f"monitor '{EXAMPLES / 'biostemi.toml'}' --treated 14/325 --control 22/325")
    arms = [
        bs.posterior(bs.Proportion(events, 325), bs.Mixture([(0.5, earlier), (0.5, bs.Beta(1, 1))]))
        for events, earlier in ((14, bs.Beta(8, 196)), (22, bs.Beta(16, 187)))
    ]
    assert found["rules"][0]["probability"] == pytest.approx(bs.ratio(*arms).prob_below(1))


def test_size_threshold_and_assurance_from_flags(cli):
    line = "design --outcome normal --sd 10 --looks 50:50 --success 'P(MD > 0) > 0.9' --effect 5"
    found = cli.json(f"{line} --alpha 0.025 --power 0.8 --design-prior 'Normal(5, 3)'")
    assert found["calibration"]["threshold"] == pytest.approx(0.975, abs=2e-5)
    assert found["sample_size"]["looks"] == [[63, 63]]
    wanted = stats.norm.sf(stats.norm.ppf(0.975) * (200 / 63) ** 0.5, 5, (9 + 200 / 63) ** 0.5)
    assert found["assurance"]["success"] == pytest.approx(wanted, abs=1e-4)


def test_a_design_says_what_a_report_needs_to_weigh_its_priors():
    trial = bs.Trial("normal", [(20, 10)], (None, bs.Normal(0, 1)), sd=3, success=bs.Rule("MD", above=0))
    document = trial.summary(effect=2, drift=[0])
    assert document.data["patient_sd"] == 3 and [used.measure for used in document.priors] == ["mean", "mean"]
    assert "one-sided type I error" in document.answer


def test_a_very_vague_prior_costs_only_the_estimates(cli):
    line = "design --outcome count --looks 100:100 --success 'P(IRR < 1) > 0.975' --true-control 0.05 --effect 0.3"
    said = cli(f"{line} --prior 'Gamma(0.001, 0.001)'")
    assert "the power is" in said and "Bias and coverage are left out" in said


def test_a_design_that_cannot_succeed_or_gives_up_the_wrong_way_says_so():
    document = bs.Trial("binary", [2, 3], success=bs.Rule(above=0.5), futility=bs.Rule(above=0.4)).summary()
    assert document.data["characteristics"]["treated"][1] > 0.5
    assert "faces the same way" in document.cautions[-1]


def test_a_trial_too_large_to_predict_can_still_be_monitored(cli):
    found = cli.json(
        "monitor --looks 1e6:1e6,5e6:5e6 --success 'P(RD > 0) > 0.99' --treated 305000/1000000 --control 300000/1000000"
    )
    assert (found["action"], found["predictive_probability"]) == ("success", None)


def test_every_figure_is_drawn():
    rules = {"success": bs.Rule("RR", above=1), "futility": bs.Rule("RR", below=1, probability=0.6), "binding": False}
    trial = bs.Trial("binary", [(15, 10), (30, 20)], (None, bs.Beta(6, 14)), **rules)
    design = trial.summary(effect=2.5, power=0.8, drift=[0.2, 0.3])
    adaptive = bs.AdaptiveTrial("binary", ["A", "$B$"], [20, 40], better="lower").simulate([0.2, 0.4], 100).summary()
    names = ["power", "sizes", "boundaries", "drift", "drift-power", "power-by-size", "sizes", "winners"]
    assert [figure.name for figure in (*design.figures, *adaptive.figures)] == names
    assert all(draw(figure).axes[0].has_data() for figure in (*design.figures, *adaptive.figures))
    assert "not binding" in repr(design)


def test_the_adaptive_example_states_its_errors(cli):
    found = cli.json(f"adaptive '{EXAMPLES / 'adaptive.toml'}' --trials 300")
    assert max(found["winners"], key=found["winners"].get) == "High dose"
    assert found["patients"]["Usual care"] / found["expected_n"] == pytest.approx(0.35, abs=0.005)
    assert 0 < found["error"]["superiority"] < 0.03


def test_workers_change_nothing(cli):
    assert cli(f"{ADAPTIVE} --workers 1") == cli(ADAPTIVE)


@pytest.mark.parametrize("field", [{"workers": 2}, {"scheduler": ""}, {"trials": 10**7}])
def test_a_page_starts_no_processes_and_no_endless_runs(field):
    request = Adaptive.checked({"arms": "A, B", "looks": [10, 20], "better": "lower", "truths": [0.1, 0.2]} | field)
    with pytest.raises(bs.InputError, match="command line"):
        request.run(Workspace(None))


@pytest.mark.parametrize(
    ("line", "message"),
    [
        (f"design {TWO_ARMS}", "true_control is missing"),
        (f"design {TWO_ARMS} --true-control 0.9 --effect 0.2", "treated proportion 1.1"),
        (f"design {TWO_ARMS} --true-control 0.3 --effect 0,2", "ambiguous"),
        (f"design {TWO_ARMS} --true-control 0.3 --power 0.8", "needs the effect"),
        ("design --looks 1,300 --success 'P(p > 0.2) > 0.9'", "write 1300"),
        ("design --looks 30 --success 'p > 0.2'", "success: 'p > 0.2' cannot be read"),
        ("design --looks '1 to 9999999 by 1' --success 'P(p > 0.2) > 0.9'", "500 looks"),
        (f"monitor {TWO_ARMS} --treated 5/30", "control is missing"),
        (f"monitor {TWO_ARMS} --treated 5/30 --control 4/30 --look 2", "past the trial's last"),
        (f"{ADAPTIVE} --workers 1000", "at most"),
    ],
)
def test_refusals(cli, line, message):
    assert message in cli.refusal(line)
