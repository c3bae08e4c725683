"""A trial with several arms whose randomisation follows its results."""

from collections.abc import Mapping
from concurrent.futures import Executor
from dataclasses import KW_ONLY, dataclass
from functools import cached_property
from typing import Any

import numpy as np

from bayeside import checks
from bayeside.design import simulation, specification, truths
from bayeside.design.rules import one
from bayeside.design.simulation import AdaptiveCalibration, Simulation
from bayeside.distributions import Beta, Distribution, Flat, Normal
from bayeside.errors import InputError
from bayeside.evidence import MEASURES
from bayeside.numerics.arrays import Array
from bayeside.progress import Progress

MAX_ARMS = 10
MAX_TRIALS = 10**8
MAX_ANALYSES = 10**10


@dataclass(frozen=True)
class AdaptiveTrial:
    """How will a trial behave that drops its losing arms and favours its leading ones?

    `outcome` is "binary", or "normal" with a known `sd`. `looks` are the cumulative numbers of outcomes over all
    arms, and `lag` more patients have been randomised by each. Randomisation starts equal, then follows
    P(best) ** `allocation_power` within its limits. A rule whose threshold is None is off.

    Without a `control`, an arm is dropped when P(best) is under `inferiority`; the trial stops when one is over
    `superiority`, or when P(all open arms lie within `equivalence_margin`) is over `equivalence`. With a `control`,
    each arm is judged against it by the same rules, and is also dropped when P(it gains less than
    `futility_margin`) is over `futility`.

    >>> trial = AdaptiveTrial("binary", ["A", "B", "C"], range(300, 901, 300), better="lower")
    >>> trial.simulate([0.25, 0.1, 0.3], trials=1000).winners["B"] > 0.95
    True
    """

    outcome: str
    arms: Any
    looks: Any
    _: KW_ONLY
    better: str
    superiority: float | None = 0.99
    inferiority: float | None = 0.01
    allocation_power: float = 0.5
    min_allocation: float = 0.0
    max_allocation: float = 1.0
    control: str | None = None
    control_allocation: float | None = None
    """The control's fixed share; without it, one over the number of open arms."""
    futility: float | None = None
    futility_margin: float | None = None
    equivalence: float | None = None
    equivalence_margin: float | None = None
    lag: int = 0
    priors: Any = None
    """One for all arms, or one for each: Beta (by default uniform), or Normal or Flat (the default)."""
    sd: Any = None

    def __post_init__(self) -> None:
        outcome = checks.choice("outcome", self.outcome, ("binary", "normal"))
        if isinstance(self.arms, str) or not hasattr(self.arms, "__len__") or not 2 <= len(self.arms) <= MAX_ARMS:
            raise InputError(f"arms must list from 2 to {MAX_ARMS} names, not {self.arms!r:.60}")
        if len(set(arms := tuple(map(str, self.arms)))) < len(arms):
            raise InputError(f"arms {list(arms)!r:.100} has a name twice")
        looks = specification.checked_looks(outcome, self.looks)
        checks.require(len(looks[0]) == 1, "looks must give the number of outcomes over all arms, one for each look")
        sd = specification.checked_sd(outcome, self.sd, len(arms))
        checks.store(self, outcome=outcome, arms=arms, looks=tuple(int(n) for (n,) in looks))
        checks.store(self, better=checks.choice("better", self.better, ("lower", "higher")), priors=self._priors())
        checks.store(self, sd=sd, lag=checks.count("lag", one("lag", self.lag)))
        if self.control is not None:
            control = str(self.control)
            checks.store(self, control=control if control in arms else checks.choice("control", control, arms))
        self._check_rules()
        self._check_allocation()

    def simulate(
        self,
        truths: Any,
        trials: int = 10_000,
        seed: int = 0,
        executor: Executor | None = None,
        progress: Progress | None = None,
    ) -> Simulation:
        """Simulate under a true risk or mean for each arm. One seed gives the same result with any `executor`.

        `progress` is told how many trials are done, and out of how many.
        """
        if isinstance(truths, Mapping) and set(truths) == set(self.arms):
            truths = [truths[arm] for arm in self.arms]
        values = truths_of(truths, self.outcome, len(self.arms))
        trials, seed = checks.count("trials", one("trials", trials), least=2), checks.count("seed", one("seed", seed))
        if trials > MAX_TRIALS or trials * len(self.looks) * len(self.arms) > MAX_ANALYSES:
            raise InputError(
                f"trials ({trials:,}) is too many for this design; a million already gives errors under 0.05%"
            )
        executor = executor.get_executor() if hasattr(executor, "get_executor") else executor  # type: ignore[union-attr]
        return simulation.simulate(self, values, trials, seed, executor, progress)

    def calibrate(
        self,
        truths: Any,
        alpha: float = 0.05,
        trials: int = 10_000,
        seed: int = 0,
        executor: Executor | None = None,
        progress: Progress | None = None,
    ) -> AdaptiveCalibration:
        """The superiority threshold at which these truths, of no difference, give a winner with probability `alpha`.

        Without a control, an `inferiority` of 1 - `superiority` is kept so.
        """
        alpha, trials = checks.probability("alpha", one("alpha", alpha)), checks.count("trials", one("trials", trials))
        checks.require(
            trials * alpha >= 20, "trials ({}) is too few for this alpha; use at least {}", trials, np.ceil(20 / alpha)
        )

        def run(trial: AdaptiveTrial, seed: int) -> Simulation:
            return trial.simulate(truths, trials, seed, executor, progress)

        return simulation.calibrate(self, run, alpha, trials, checks.count("seed", one("seed", seed)))

    @cached_property
    def randomised(self) -> tuple[int, ...]:
        """The patients who have been randomised by each look."""
        return tuple(min(n + self.lag, self.looks[-1]) for n in self.looks)

    def best_of(self, truths: Array) -> float:
        return float(truths.max() if self.better == "higher" else truths.min())

    def _priors(self) -> tuple[Distribution, ...]:
        binary = self.outcome == "binary"
        priors = self.priors if self.priors is not None else Beta(1, 1) if binary else Flat()
        priors = [priors] * len(self.arms) if isinstance(priors, Distribution) else priors
        if not isinstance(priors, list | tuple) or len(priors) != len(self.arms):
            raise InputError(f"priors must be one distribution, or a list of one for each of the {len(self.arms)} arms")
        for prior in priors:
            if not isinstance(prior, Beta if binary else Normal | Flat) or prior.rows:
                raise InputError(
                    f"an adaptive trial's priors are {'Beta' if binary else 'Normal or Flat'}, not {prior!r:.60}"
                )
            if isinstance(prior, Beta) and min(prior.a, prior.b) < 0.1:
                raise InputError(f"the prior {prior!r} is too vague to rank arms by; use shapes of 0.1 or more")
        return tuple(priors)

    def _check_rules(self) -> None:
        for name in ("superiority", "inferiority", "futility", "equivalence"):
            if (level := getattr(self, name)) is not None:
                level = checks.probability(name, one(name, level), closed=name == "inferiority")
                checks.require(name == "inferiority" or level > 0.5, f"{name} ({{}}) must be above 0.5", level)
                checks.require(level <= 0.99999, f"{name} ({{}}) can be 0.99999 at most; None turns it off", level)
                checks.store(self, **{name: level or None})
        most = 1 / len(self.arms) if self.control is None else 0.5
        level = self.inferiority or 0
        checks.require(level < most, "inferiority ({}) must be under {}, or it could drop every arm", level, most)
        for name in ("futility", "equivalence"):
            if (getattr(self, name) is None) != ((margin := getattr(self, f"{name}_margin")) is None):
                raise InputError(f"{name} and {name}_margin go together: a probability, and a difference that matters")
            if margin is not None:
                check = checks.probability if self.outcome == "binary" else checks.positive
                checks.store(self, **{f"{name}_margin": check(f"{name}_margin", one(f"{name}_margin", margin))})
        if self.control is None and (self.futility is not None or self.control_allocation is not None):
            raise InputError("futility and control_allocation need a control; name one of the arms as control")

    def _check_allocation(self) -> None:
        power = one("allocation_power", self.allocation_power)
        checks.require(0 <= power <= 10, "allocation_power ({}) must lie between 0 (equal shares) and 10", power)
        least, most = (
            checks.probability(name, one(name, getattr(self, name)), closed=True)
            for name in ("min_allocation", "max_allocation")
        )
        even = 1 / len(self.arms)
        if self.control_allocation is not None:
            fixed = checks.probability("control_allocation", one("control_allocation", self.control_allocation))
            even = (1 - fixed) / (len(self.arms) - 1)
        checks.require(least <= even + 1e-12, "min_allocation ({}) cannot exceed an equal share, {}", least, even)
        checks.require(most >= even - 1e-12, "max_allocation ({}) cannot be under an equal share, {}", most, even)


def truths_of(given: Any, outcome: str, arms: int) -> Array:
    values = truths.checked("truths", given, MEASURES[specification.OUTCOMES[outcome][0]])
    if isinstance(values, Distribution) or np.shape(values) != (arms,):
        raise InputError(f"truths must list one number for each of the {arms} arms, not {given!r:.60}")
    return np.asarray(values)
