"""Simulation-based calibration: python validation/calibration.py [--runs N] [--bias SD] [FAMILY ...]

A truth is drawn from the prior and data from the truth. If the posterior is right, its probability below the
truth is uniform over many runs. `--bias` moves every posterior by that many of its SDs, to show the test failing.
"""

import argparse
import os
import sys
import zlib

os.environ.setdefault("OMP_NUM_THREADS", "1")

import numpy as np
from families import FAMILIES
from scipy import stats

ALARM = 0.01
"""The chance that a whole study of correct posteriors fails."""


def ranks(family, runs, bias=0.0):
    """For each quantity that the family checks, the posterior probability below its truth in each run."""
    rng, found = np.random.default_rng(zlib.crc32(family.encode())), []
    while len(found) < runs:
        if pairs := FAMILIES[family](rng):  # a family may pass over a run, on the strength of its data alone
            found.append([posterior.prob_below(truth) for posterior, truth in pairs])
    return stats.norm.cdf(stats.norm.ppf(np.transpose(found)) - bias)


def p_value(uniform):
    """The smallest P of three tests on each quantity (shape, centre and spread), corrected for their number."""
    z = stats.norm.ppf(np.clip(uniform, 1e-4, 1 - 1e-4))
    spread = stats.chi2.cdf((z**2).sum(axis=1), z.shape[1])
    tests = [
        [stats.kstest(row, "uniform").pvalue for row in uniform],
        2 * stats.norm.sf(np.abs(z.sum(axis=1)) / z.shape[1] ** 0.5),
        2 * np.minimum(spread, 1 - spread),
    ]
    return min(np.min(tests) * np.size(tests), 1.0)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("families", nargs="*", help="the start of a family's name")
    parser.add_argument("--runs", type=int, default=1000)
    parser.add_argument("--bias", type=float, default=0.0)
    options = parser.parse_args()
    names = [name for name in FAMILIES if name.startswith(tuple(options.families) or "")]
    if not names:
        parser.error(f"the families are: {'; '.join(FAMILIES)}")
    print("| Family | Runs | Truths inside the 95% interval | P | Calibrated |\n|---|---|---|---|---|")
    failures = 0
    for name in names:
        uniform = ranks(name, options.runs, options.bias)
        p, covered = p_value(uniform), np.mean(np.abs(uniform - 0.5) < 0.475)
        failures += (failed := p < ALARM / len(names))
        print(f"| {name} | {options.runs} | {covered:.1%} | {p:.2g} | {'NO' if failed else 'yes'} |", flush=True)
    return int(failures > 0)


if __name__ == "__main__":
    sys.exit(main())
