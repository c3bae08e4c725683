"""The no-U-turn sampler of mici, run on whitened coordinates until its diagnostics pass."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from bayeside.distributions.draws import arviz
from bayeside.errors import AccuracyError
from bayeside.numerics.arrays import Array, quiet
from bayeside.progress import Progress
from bayeside.regression.density import Density
from bayeside.regression.laplace import Peak
from bayeside.regression.proposal import moment_matched

CHAINS, WARM_UP, R_HAT_LIMIT = 4, 60, 1.01
_ACCEPTANCE = (0.85, 0.95, 0.99)
_LONGEST = 8
_WIDEST_STEP = 1.2
"""In radians. Longer steps pass a U-turn unseen."""


@dataclass(frozen=True, eq=False)
class Chains:
    points: Array
    """Parameters by chains by draws."""
    r_hat: float
    ess: float


@dataclass(slots=True)
class _State:
    """A point in whitened coordinates. `pull` is the part of the log density's gradient that a normal lacks."""

    pos: Array
    mom: Array
    dir: int
    log_density: float
    pull: Array

    def copy(self) -> "_State":
        return replace(self)


@dataclass
class _Dynamics:
    """The system and the integrator that mici builds its trees from.

    The standard normal part of the motion is a rotation, and is followed exactly (Shahbaba et al. 2014), so the step
    need not shrink as parameters are added. mici's own classes for that spend longer on caching than the model takes.
    """

    density: Density
    peak: Peak
    step_size: float = 1.0

    def at(self, pos: Array, mom: Array, direction: int = 1) -> _State:
        value, slope = self.density.with_gradient(self.peak.centre + self.peak.root @ pos[:, None])
        return _State(pos, mom, direction, float(value[0]), slope[:, 0] @ self.peak.root + pos)

    def step(self, state: _State) -> _State:
        time = state.dir * self.step_size
        cos, sin, mom = math.cos(time), math.sin(time), state.mom + time / 2 * state.pull
        new = self.at(cos * state.pos + sin * mom, cos * mom - sin * state.pos, state.dir)
        new.mom += time / 2 * new.pull
        return new

    def h(self, state: _State) -> float:
        return 0.5 * float(state.mom @ state.mom) - state.log_density


def _turned(_: _Dynamics, one: _State, other: _State, momentum: Array) -> bool:
    return bool(one.mom @ momentum < 0 or other.mom @ momentum < 0)


class _Sampler:
    """mici's own loop returns part-filled chains when it is interrupted, so its transitions are driven from here."""

    def __init__(self, density: Density, peak: Peak, starts: Array, rng: np.random.Generator) -> None:
        from mici.transitions import MultinomialDynamicIntegrationTransition as Transition

        self._peak, self._rng = peak, rng
        self._dynamics: Any = _Dynamics(density, peak)
        self._move = Transition(self._dynamics, self._dynamics, max_tree_depth=8, termination_criterion=_turned)
        self._states = [self._dynamics.at(z, 0 * z) for z in peak.standard(starts).T]

    def _step(self, chain: int) -> Any:
        self._states[chain].mom = self._rng.standard_normal(len(self._peak.root))
        self._states[chain], statistics = self._move.sample(self._states[chain], self._rng)
        return statistics

    def _points(self) -> Array:
        return np.asarray(self._peak.centre + self._peak.root @ np.array([state.pos for state in self._states]).T)

    def warm_up(self, acceptance: float) -> Array:
        """Tune the step size, which the chains share, and return the points visited."""
        from mici.adapters import DualAveragingStepSizeAdapter

        adapter = DualAveragingStepSizeAdapter(acceptance, log_step_size_reg_target=0.0)
        first, visited = self._states[0], []
        first.mom = self._rng.standard_normal(len(first.pos))
        tuning = adapter.initialize(first, self._move)
        for _ in range(WARM_UP):
            for chain in range(CHAINS):
                self._dynamics.step_size = min(self._dynamics.step_size, _WIDEST_STEP)
                statistics = self._step(chain)
                adapter.update(tuning, self._states[chain], statistics, self._move)
            visited.append(self._points())
        adapter.finalize(tuning, self._states[0], self._move, self._rng)
        self._dynamics.step_size = min(self._dynamics.step_size, _WIDEST_STEP)
        return np.hstack(visited[WARM_UP // 5 :])

    def run(self, count: int, progress: Progress | None) -> list[Array] | None:
        """So many more points of each chain, or None at the first divergence."""
        visited = []
        for done in range(count):
            if any(self._step(chain)["diverging"] for chain in range(CHAINS)):
                return None
            visited.append(self._points())
            if progress:
                progress(done + 1, count)
        return visited


@quiet
def nuts_sample(
    density: Density, peaks: Sequence[Peak], wanted: int, rng: np.random.Generator, progress: Progress | None
) -> Chains:
    """At least `wanted` draws, with no divergence, R-hat under 1.01 and half as many effective draws throughout."""
    # Chains start at different peaks, so that R-hat shows it if they cannot pass between them.
    real, peak = [each for each in peaks if each.mass > -8], peaks[0]
    homes = [real[chain % len(real)] for chain in range(CHAINS)]
    points = np.hstack([home.centre + home.root @ rng.uniform(-1, 1, home.centre.shape) for home in homes])
    points = np.where(np.isfinite(density(points)), points, peak.centre)
    points = _Sampler(density, peak, points, rng).warm_up(0.8)
    fault = "divergences"
    for acceptance in _ACCEPTANCE:
        peak = moment_matched(peak, points, np.ones(points.shape[1]))
        sampler = _Sampler(density, peak, points[:, -CHAINS:], rng)
        points, length = sampler.warm_up(acceptance), -(-wanted // CHAINS)
        visited: list[Array] = []
        while (more := sampler.run(length // 2 if visited else length, progress)) is not None:
            visited += more
            chains = np.stack(visited, axis=-1)
            natural = density.natural(chains.reshape(len(chains), -1)).reshape(chains.shape)
            r_hat = float(np.max(arviz().rhat(natural)))
            ess = float(np.min([arviz().ess(natural), arviz().ess(natural, method="tail", prob=(0.05, 0.95))]))
            if r_hat < R_HAT_LIMIT and ess >= wanted / 2:
                return Chains(natural, r_hat, ess)
            if len(visited) >= _LONGEST * max(length, 500) or not r_hat < 1.5:
                fault = f"R-hat {r_hat:.3f} with {ess:,.0f} effective draws"
                break
        if more is not None:
            break
    raise AccuracyError(
        f"NUTS could not sample this posterior ({fault}), so no result is given; "
        "simplify the formula, merge rare levels or state narrower priors"
    )
