"""The scenarios of the study of fixed truths. Each module here lists its own in `SCENARIOS`, and is found by itself.

A module is as short as this:

    import bayeside as bs
    from truths import Answer, Scenario

    def rare_events(rng):
        treated, control = (bs.Proportion(int(rng.binomial(500, risk)), 500) for risk in (0.01, 0.02))
        return Answer.of(bs.posterior(bs.Comparison(treated, control, measure="RR")))

    SCENARIOS = [Scenario("rare events, RR", rare_events, truth=0.5, ratio=True)]
"""

import importlib
import pkgutil
from collections.abc import Callable
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np


class Answer(NamedTuple):
    """What a user reads off the headline: the median and the 95% interval, in clinical units."""

    median: float
    lower: float
    upper: float

    @classmethod
    def of(cls, posterior) -> "Answer":
        """The headline of a posterior, or of anything else that has quantiles."""
        return cls(*(float(posterior.quantile(p)) for p in (0.5, 0.025, 0.975)))


@dataclass(frozen=True)
class Scenario:
    """One fixed truth, and the default analysis of data that come from it.

    name: the row's label in the table.
    analyse: simulates one data set with the generator that it is given, and analyses it as a user would. If bayeside
        raises `InputError` or `AccuracyError`, the run counts as a refusal; any other error stops the study.
    truth: the true effect, in the units of the answer.
    ratio: whether the effect is a ratio, so that no effect is 1 and bias is judged on the log scale.
    runs: how many data sets the full study simulates.
    quick_runs: how many the tests simulate. Keep a scenario to about half a second there; 0 leaves it out.
    may_refuse: whether a refusal is a right answer to such data. If not, refusing often fails the scenario.
    """

    name: str
    analyse: Callable[[np.random.Generator], Answer]
    truth: float
    ratio: bool = False
    runs: int = 1000
    quick_runs: int = 20
    may_refuse: bool = False


def scenarios() -> dict[str, Scenario]:
    """Every module's scenarios, each under the name "module: scenario"."""
    found = {}
    for module in pkgutil.iter_modules(__path__):
        for scenario in importlib.import_module(f"{__name__}.{module.name}").SCENARIOS:
            name = f"{module.name}: {scenario.name}"
            if name in found:
                raise ValueError(f"two scenarios are called {name!r}")
            found[name] = scenario
    return found
