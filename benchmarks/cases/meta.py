"""Meta-analysis of estimates and of counts, the mixture for a protocol, and growth with the number of studies."""

import csv
import sys
from pathlib import Path

import numpy as np
from timing import BesidePeer, Cost, agree, in_r, multiple, ours, peak, processes

import bayeside as bs

EXAMPLES = Path(__file__).parents[2] / "examples"
QUANTILES = [0.025, 0.5, 0.975]


def counts(name, *columns):
    with open(EXAMPLES / name, encoding="utf-8") as file:
        return [[int(row[column]) for column in columns] for row in csv.DictReader(file)]


def two_by_two(a, n, c, m, measure):
    return bs.Comparison(bs.Proportion(a, n), bs.Proportion(c, m), measure)


TABLES = counts("bcg.csv", "treated_events", "treated_n", "control_events", "control_n")
BCG = [(e.value, e.se) for e in (two_by_two(*table, "RR").estimate() for table in TABLES)]
CONTROLS = counts("controls.csv", "events", "n")


def estimates():
    """Medians and intervals of the effect, the heterogeneity, the prediction and all 13 shrunken effects."""
    m = bs.meta_analysis([bs.Estimate(y, "RR", se=se) for y, se in BCG], bs.HalfNormal(0.5), bs.Flat())
    m.study_quantiles(QUANTILES)
    return [
        *np.log([m.effect.quantile(QUANTILES), m.prediction.quantile(QUANTILES)]).flat,
        *m.heterogeneity.quantile(QUANTILES),
    ]


def prediction():
    arms = [bs.Proportion(*arm) for arm in CONTROLS]
    return bs.meta_analysis(arms, bs.HalfNormal(1), bs.Normal(0, 2).expit()).prediction


def many(count):
    """Simulated trials of 20 to 500 per arm, some with a zero cell."""
    rng = np.random.default_rng(1)
    n, control = rng.integers(20, 500, count), rng.uniform(0.02, 0.3, count)
    treated = 1 / (1 + (1 / control - 1) * np.exp(-rng.normal(-0.3, 0.3, count)))
    tables = zip(rng.binomial(n, treated), n, rng.binomial(n, control), n, strict=True)
    m = bs.meta_analysis([two_by_two(*table, "OR") for table in tables])
    return m.effect.interval(), m.heterogeneity.interval(), m.prediction.interval()


def rows():
    y, se = (", ".join(map(str, column)) for column in zip(*((np.log(y), se) for y, se in BCG), strict=True))
    work = f"bayesmeta(c({y}), c({se}), tau.prior = function(t) dhalfnormal(t, 0.5), interval.type = 'central')"
    peer = in_r("bayesmeta", work, values="c(result$summary[c('95% lower', 'median', '95% upper'), c(2, 3, 1)])")
    agree(peer, estimates(), 3e-3)
    yield BesidePeer("Meta-analysis of 13 estimates, with summaries", ours(estimates), peer)

    priors = "tau.dist = 'HalfNormal', tau.prior = 1, beta.prior = 2"
    work = f"set.seed(1); gMAP(cbind(r, n - r) ~ 1 | study, binomial, AS, {priors})"
    peer = in_r("RBesT", work, values="summary(result)$theta.pred[3:5]")
    agree(peer, prediction().quantile(QUANTILES), 0.04)
    yield BesidePeer("Predictive prior from 8 control arms", ours(lambda: prediction().quantile(QUANTILES)), peer)

    peer = in_r("RBesT", f"automixfit({{{work}}})", values="qmix(result, c(0.025, 0.5, 0.975))")
    agree(peer, bs.fit_mixture(prediction(), bs.Beta).quantile(QUANTILES), 0.04)
    yield BesidePeer("The same, as a beta mixture", ours(lambda: bs.fit_mixture(prediction(), bs.Beta)), peer)

    small, large = ours(lambda: many(100)), ours(lambda: many(1000))
    yield Cost("Meta-analysis of 1,000 exact 2×2 tables", large, multiple(large / small, "100 tables"))
    code = f"import sys; sys.path[:0] = [{str(Path(__file__).parents[1])!r}]; from cases.meta import many; many(1000)"
    [(seconds, memory)] = processes([sys.executable, "-c", code], repeats=1)
    yield Cost("The same, whole process", seconds, peak(memory))
