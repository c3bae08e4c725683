from pathlib import Path
from shlex import quote

import numpy as np
import pandas as pd
import pytest
from scipy import stats

from bayeside.evidence.dispersion import effective_rate

PATIENTS = Path(__file__).parents[2] / "examples" / "patients.csv"
FLAGS = f"{quote(str(PATIENTS))} --outcome admissions --exposure years"
QUANTILES = (np.arange(2000) + 0.5) / 2000


def test_the_variance_ratio_is_that_of_a_negative_binomial():
    counts = stats.nbinom.ppf(QUANTILES, 2, 0.25)  # its variance is 4 times its mean
    found = effective_rate(counts, np.ones(2000))
    assert found.variance_ratio == pytest.approx(4, rel=0.01)
    assert found.effective.events == pytest.approx(counts.sum() / 4, rel=0.02)
    assert found.effective.events / found.effective.exposure == pytest.approx(counts.mean(), rel=1e-5)


@pytest.mark.parametrize(
    "counts", [stats.poisson.ppf(QUANTILES, 3), 1.0 * (QUANTILES < 0.2), np.zeros(9), np.array([7])]
)
def test_other_counts_are_left_alone(counts):
    assert effective_rate(counts, np.ones(len(counts))) is None


def test_one_patient_with_every_event_is_one_event():
    assert effective_rate(np.array([0, 0, 0, 0, 0, 0, 0, 40.0]), np.ones(8)).effective.events == 1


def test_compare_matches_robust_poisson_regression(cli):
    """statsmodels 0.15 gives a log rate ratio of -0.412 with a sandwich SE of 0.134."""
    found = cli.json(f"compare {FLAGS} --arm arm")
    low, high = np.log(found.get("effect", found)["interval"])
    assert ((low + high) / 2, (high - low) / 3.92) == pytest.approx((-0.412, 0.134), abs=0.009)
    totals = pd.read_csv(PATIENTS).groupby("arm").admissions.sum().to_dict()
    assert {arm: each["events"] for arm, each in found["overdispersion"].items()} == totals


def test_a_rate_says_so_and_makes_no_poisson_prediction(cli):
    assert "effective totals" in " ".join(cli(f"rate {FLAGS}").split())
    assert "negative_binomial" in cli.refusal(f"rate {FLAGS} --predict 10")
