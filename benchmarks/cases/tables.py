"""Batch: files of estimates beside pandas, counts beside RBesT, and growth with the rows."""

import sys
import tempfile
import time
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd
from timing import BesidePeer, Cost, Timed, agree, in_r, multiple, ours, peak, processes

import bayeside as bs

PEER_ROWS = 200  # RBesT takes each row alone, so its time for the rest is in proportion


def estimates(rows, seed=1):
    """Hazard ratios to two decimals, as journals print them: rounding skews some, and spoils a few."""
    rng = np.random.default_rng(seed)
    log, se = rng.normal(-0.15, 0.4, rows), np.exp(rng.normal(-1.6, 0.9, rows)).clip(0.004, 1.2)
    numbers = {name: np.exp(log + z * se).round(2) for name, z in (("estimate", 0), ("lower", -1.96), ("upper", 1.96))}
    return pd.DataFrame({"study": [f"Trial {i}" for i in range(rows)], "measure": "HR", **numbers})


def counts(rows, seed=2):
    rng = np.random.default_rng(seed)
    n = np.exp(rng.normal(5, 1.1, rows)).astype(int) + 10
    other, risk = rng.binomial(2 * n, 0.5), rng.beta(1.5, 7, rows)
    treated, control = rng.binomial(n, 0.85 * risk), rng.binomial(other, risk)
    return pd.DataFrame({"treated_events": treated, "treated_n": n, "control_events": control, "control_n": other})


def once(work):
    start = time.process_time()
    result = work()
    return time.process_time() - start, result


def growth(small, large):
    """The large job's time, and its ratio to the small one's, which is run before and after so that drift cancels."""
    before = [once(small)[0] for _ in range(4)]
    seconds, _ = once(large)
    return seconds, seconds / np.mean(before + [once(small)[0] for _ in range(4)])


def of_estimates(folder):
    source, large, out = (folder / f"{name}.csv" for name in ("results", "large", "answers"))
    estimates(100_000).to_csv(source, index=False)
    answers = bs.batch(source, thresholds=[0.9])
    floor = ours(lambda: (pd.read_csv(source), answers.to_csv(out, index=False)))
    beside = "pandas takes to read and write them"
    seconds = ours(lambda: bs.batch(source, thresholds=[0.9], out=out))
    yield Cost("Batch of 100,000 estimates, CSV to CSV", seconds, multiple(seconds / floor, beside))
    with_prior = ours(lambda: bs.batch(source, prior=bs.LogNormal(0, 0.35), thresholds=[0.9], out=out))
    yield Cost("The same, under a sceptical prior", with_prior, multiple(with_prior / floor, beside))

    estimates(1_000_000).to_csv(large, index=False)
    jobs = (partial(bs.batch, path, thresholds=[0.9], out=out) for path in (source, large))
    seconds, ratio = growth(*jobs)
    yield Cost("Batch of 1,000,000 estimates", seconds, multiple(ratio, "100,000"))
    ((whole, memory),) = processes([sys.executable, "-m", "bayeside", "batch", large, "--out", out], repeats=1)
    yield Cost("The same, whole process", whole, peak(memory))


def of_counts(folder):
    table, source = counts(10_000), folder / "counts.csv"
    table.to_csv(source, index=False)
    seconds, answers = once(lambda: bs.batch(source, "RD", out=folder / "answers.csv"))
    assert not any(answers["problem"])
    setup = f"""
        d <- read.csv("{source.as_posix()}", nrows = {PEER_ROWS})
        arm <- function(r, n) mixbeta(c(1, r + 0.5, n - r + 0.5))
        row <- function(a, n, c, m) tryCatch(
            qmixdiff(arm(a, n), arm(c, m), c(0.5, 0.025, 0.975)), error = function(e) rep(NaN, 3))
    """
    peer = in_r("RBesT", "mapply(row, d[[1]], d[[2]], d[[3]], d[[4]])", setup, values="result")
    jeffreys = bs.batch(table.head(PEER_ROWS), "RD", bs.Beta(0.5, 0.5))  # the peer's prior for a count of zero too
    agree(peer, jeffreys[["median", "credible_lower", "credible_upper"]].to_numpy().ravel(), 1e-3)
    if isinstance(peer, Timed):
        peer = Timed(f"{peer.name}, from {PEER_ROWS} rows", peer.seconds * len(table) / PEER_ROWS)
    yield BesidePeer("Batch of 10,000 2×2 tables", seconds, peer)
    jobs = (partial(bs.batch, part, "RD") for part in (table.head(1000), table))
    seconds, ratio = growth(*jobs)
    yield Cost("Batch of 10,000 2×2 tables, in memory", seconds, multiple(ratio, "1,000"))


def rows():
    with tempfile.TemporaryDirectory() as folder:
        yield from of_estimates(Path(folder))
        yield from of_counts(Path(folder))
