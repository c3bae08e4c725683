"""How the time of a sensitivity analysis grows with the patients, and that of a prior map with the priors."""

from timing import Cost, multiple, ours

import bayeside as bs


def table(measure, scale=1):
    counts = bs.Comparison(bs.Proportion(277 * scale, 501 * scale), bs.Proportion(251 * scale, 509 * scale), measure)
    return bs.sensitivity(counts, bs.priors.zampieri(0.8), [0.9, 1.1]).summary()


def prior_map(lower, size=100):
    return bs.prior_map(bs.Estimate(0.76, "HR", ci=(lower, 1.04)), size=size)


def rows():
    usual, large = ours(lambda: table("RR")), ours(lambda: table("RR", 10))
    yield Cost("Nine priors on the exact counts of 10,100 patients", large, multiple(large / usual, "1,010"))

    usual, large = ours(lambda: prior_map(0.5)), ours(lambda: prior_map(0.5, 316))
    yield Cost("A map of 100,000 priors, from a skewed interval", large, multiple(large / usual, "10,000"))
