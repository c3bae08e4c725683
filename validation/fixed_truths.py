"""The study of fixed truths: python validation/fixed_truths.py [--runs N] [--bias SE] [SCENARIO ...]

Calibration draws its data from the model, so it cannot see that a model is wrong. Here the data come from a fixed
truth that the model does not assume, and the default analysis is judged by the performance measures usual in
simulation studies: bias, coverage and its Monte Carlo error. The scenarios are in truths/. `--bias` moves every
answer by that many of its standard errors, to show the study failing.
"""

import argparse
import os
import sys
import zlib
from collections import Counter
from dataclasses import dataclass

os.environ.setdefault("OMP_NUM_THREADS", "1")

import numpy as np
from scipy import stats
from truths import Scenario, scenarios

import bayeside as bs

LEAST_COVERAGE = 0.92
"""What a default 95% interval must reach. No interval has exactly 95% at every truth, least of all for counts."""

MOST_REFUSALS = 0.05
"""Refusing ordinary data is a fault too. Without this limit, an analysis could pass by never answering."""

Z_95 = stats.norm.ppf(0.975)

HEADER = (
    "| Scenario | Truth | Runs | Median answer | Bias in SEs | Coverage (MC error) | Sign errors | Refused | Holds |"
)


@dataclass(frozen=True)
class Performance:
    """How the default analysis did in one scenario.

    answers: a row for each run that was answered: median, lower and upper limit. Ratios are held as logs.
    refusals: how many times each message was given.
    """

    scenario: Scenario
    answers: np.ndarray
    refusals: Counter[str]

    @property
    def truth(self) -> float:
        return np.log(self.scenario.truth) if self.scenario.ratio else self.scenario.truth

    @property
    def answered(self) -> int:
        return len(self.answers)

    @property
    def runs(self) -> int:
        return self.answered + self.refusals.total()

    @property
    def median_answer(self) -> float:
        """The median over the runs of the posterior median, in clinical units."""
        middle = np.median(self.answers[:, 0])
        return np.exp(middle) if self.scenario.ratio else middle

    @property
    def bias(self) -> float:
        """The median error, in units of the standard error that the median interval implies."""
        medians, lower, upper = self.answers.T
        return np.median(medians - self.truth) / np.median(standard_errors(lower, upper))

    @property
    def covered(self) -> int:
        """How many intervals hold the truth."""
        _, lower, upper = self.answers.T
        return int(np.sum((lower <= self.truth) & (self.truth <= upper)))

    @property
    def coverage(self) -> float:
        return self.covered / self.answered

    @property
    def coverage_error(self) -> float:
        """The Monte Carlo standard error of the coverage."""
        return np.sqrt(self.coverage * (1 - self.coverage) / self.answered)

    @property
    def sign_errors(self) -> float:
        """The share of intervals that lie wholly on a side of no effect where the truth is not."""
        _, lower, upper = self.answers.T
        wrongly_above = (lower > 0) & (self.truth <= 0)
        wrongly_below = (upper < 0) & (self.truth >= 0)
        return np.mean(wrongly_above | wrongly_below)

    def holds(self) -> bool:
        """The full study's verdict, which takes the observed rates at face value."""
        refuses_too_often = self.refusals.total() > MOST_REFUSALS * self.runs and not self.scenario.may_refuse
        return not refuses_too_often and self.covered >= LEAST_COVERAGE * self.answered

    def p_value(self) -> float:
        """For a short study: the chance of so many misses, or so many refusals, if the scenario only just held."""
        p_misses = stats.binom.cdf(self.covered, self.answered, LEAST_COVERAGE)
        if self.scenario.may_refuse:
            return p_misses
        return min(p_misses, stats.binom.sf(self.refusals.total() - 1, self.runs, MOST_REFUSALS))


def standard_errors(lower: np.ndarray, upper: np.ndarray) -> np.ndarray:
    return (upper - lower) / (2 * Z_95)


def simulate(scenario: Scenario, runs: int, bias: float = 0.0) -> Performance:
    """Run a scenario. Each run is seeded by the scenario's name and its own number, so any one can be repeated."""
    answers, refusals = [], Counter()
    for run in range(runs):
        rng = np.random.default_rng([zlib.crc32(scenario.name.encode()), run])
        try:
            answers.append(scenario.analyse(rng))
        except (bs.InputError, bs.AccuracyError) as refusal:
            refusals[str(refusal)] += 1
    table = np.array(answers, dtype=float).reshape(-1, 3)
    if scenario.ratio:
        table = np.log(table)
    if bias:
        table += bias * standard_errors(table[:, 1], table[:, 2])[:, None]
    return Performance(scenario, table, refusals)


def table_row(name: str, result: Performance) -> str:
    measures = ["–"] * 4
    if result.answered:
        measures = [
            f"{result.median_answer:.3g}",
            f"{result.bias:+.2f}",
            f"{result.coverage:.1%} ({100 * result.coverage_error:.1f})",
            f"{result.sign_errors:.1%}",
        ]
    refused = f"{result.refusals.total() / result.runs:.1%}"
    verdict = "yes" if result.holds() else "NO"
    return (
        "| " + " | ".join([name, f"{result.scenario.truth:.3g}", str(result.runs), *measures, refused, verdict]) + " |"
    )


def main(arguments: list[str] | None = None) -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("scenarios", nargs="*", help="the start of a scenario's name, such as 'patients'")
    parser.add_argument("--runs", type=int, help="in place of each scenario's own number")
    parser.add_argument("--bias", type=float, default=0.0)
    options = parser.parse_args(arguments)
    if options.runs is not None and options.runs < 1:
        parser.error("--runs must be at least 1")
    known = scenarios()
    chosen = [name for name in known if name.startswith(tuple(options.scenarios) or "")]
    if not chosen:
        parser.error(f"the scenarios are: {'; '.join(known)}")

    print(HEADER)
    print("|---" * (HEADER.count("|") - 1) + "|")
    all_hold = True
    for name in chosen:
        result = simulate(known[name], options.runs or known[name].runs, options.bias)
        all_hold &= result.holds()
        print(table_row(name, result), flush=True)
        for message, count in result.refusals.most_common(1):
            print(f"{name}: commonest refusal ({count}): {message}", file=sys.stderr)
    return 0 if all_hold else 1


if __name__ == "__main__":
    sys.exit(main())
