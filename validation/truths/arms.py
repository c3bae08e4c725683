"""One group, and two groups, analysed by `bs.posterior` with its default priors."""

from functools import cache, partial

import numpy as np

import bayeside as bs
from truths import Answer, Scenario

RUNS = 4000
"""Tables of counts repeat, and each is analysed once, so many runs cost little."""

CLOSE_RUNS = 40_000
"""For the scenarios whose coverage is so near 92% that fewer runs could not say on which side it lies."""


@cache
def headline(evidence) -> Answer:
    return Answer.of(bs.posterior(evidence))


def one_proportion(rng, n, risk):
    return headline(bs.Proportion(int(rng.binomial(n, risk)), n))


def one_rate(rng, exposure, rate):
    return headline(bs.Rate(int(rng.poisson(rate * exposure)), exposure))


def summarised(values) -> bs.Mean:
    return bs.Mean(values.mean(), values.std(ddof=1), len(values))


def skewed(rng, n, mean, sd):
    """Log-normal, like a length of stay: with an SD of half the mean its skewness is 1.6, and with an equal SD, 4."""
    log_variance = np.log1p((sd / mean) ** 2)
    return summarised(rng.lognormal(np.log(mean) - log_variance / 2, np.sqrt(log_variance), n))


def normal(rng, n, mean, sd):
    return summarised(rng.normal(mean, sd, n))


def one_mean(rng, n, mean, sd):
    return Answer.of(bs.posterior(skewed(rng, n, mean, sd)))


def two_proportions(rng, sizes, risks, measure):
    arms = (bs.Proportion(int(rng.binomial(n, risk)), n) for n, risk in zip(sizes, risks, strict=True))
    return headline(bs.Comparison(*arms, measure))


def two_rates(rng, exposures, rates, measure):
    arms = (bs.Rate(int(rng.poisson(rate * time)), time) for time, rate in zip(exposures, rates, strict=True))
    return headline(bs.Comparison(*arms, measure))


def two_means(rng, draw, sizes, means, sds, measure):
    arms = (draw(rng, *arm) for arm in zip(sizes, means, sds, strict=True))
    return Answer.of(bs.posterior(bs.Comparison(*arms, measure)))


def of_proportions(name, sizes, risks, runs=RUNS) -> list[Scenario]:
    treated, control = risks
    truths = {
        "RR": treated / control,
        "OR": treated / (1 - treated) / (control / (1 - control)),
        "RD": treated - control,
    }
    return [
        Scenario(
            f"{name}, {measure}",
            partial(two_proportions, sizes=sizes, risks=risks, measure=measure),
            truth,
            ratio=measure != "RD",
            runs=runs,
            quick_runs=8,
        )
        for measure, truth in truths.items()
    ]


def of_rates(name, exposures, rates) -> list[Scenario]:
    truths = {"IRR": rates[0] / rates[1], "IRD": rates[0] - rates[1]}
    return [
        Scenario(
            f"{name}, {measure}",
            partial(two_rates, exposures=exposures, rates=rates, measure=measure),
            truth,
            ratio=measure == "IRR",
            runs=RUNS,
            quick_runs=8,
        )
        for measure, truth in truths.items()
    ]


def of_means(name, draw, sizes, means, sds) -> list[Scenario]:
    """The true SMD divides by the SD that pooling these arms estimates."""
    pooled_sd = np.sqrt(np.average(np.square(sds), weights=np.subtract(sizes, 1)))
    truths = {"MD": means[0] - means[1], "SMD": (means[0] - means[1]) / pooled_sd}
    return [
        Scenario(
            f"{name}, {measure}",
            partial(two_means, draw=draw, sizes=sizes, means=means, sds=sds, measure=measure),
            truth,
            runs=2000,
        )
        for measure, truth in truths.items()
    ]


SCENARIOS = [
    Scenario("one proportion, 1% of 150", partial(one_proportion, n=150, risk=0.01), 0.01, runs=RUNS),
    Scenario("one proportion, 40% of 25", partial(one_proportion, n=25, risk=0.4), 0.4, runs=RUNS),
    Scenario("one rate, 3 events expected", partial(one_rate, exposure=150, rate=0.02), 0.02, runs=CLOSE_RUNS),
    Scenario("one mean, 15 skewed values", partial(one_mean, n=15, mean=6, sd=3), 6, runs=CLOSE_RUNS),
    Scenario("one mean, 40 very skewed values", partial(one_mean, n=40, mean=6, sd=6), 6, runs=CLOSE_RUNS),
    *of_proportions("0.5% and 1.5% of 300", (300, 300), (0.005, 0.015)),
    *of_proportions("30% and 45% of 40", (40, 40), (0.3, 0.45)),
    *of_proportions("97% and 90% of 50", (50, 50), (0.97, 0.9)),
    *of_proportions("0.4% of 10 and of 1,000", (10, 1000), (0.004, 0.004)),
    *of_proportions("5% of 20, 1% of 1,000", (20, 1000), (0.05, 0.01), CLOSE_RUNS),
    *of_rates("1.5 and 8 events expected", (150, 400), (0.01, 0.02)),
    *of_means("12 skewed values an arm", skewed, (12, 12), (8, 6), (4, 3)),
    *of_means("very skewed arms of 20 and 60", skewed, (20, 60), (8, 6), (8, 6)),
    *of_means("SD 2 in 15 patients, 1 in 45", normal, (15, 45), (1, 0), (2, 1)),
]
