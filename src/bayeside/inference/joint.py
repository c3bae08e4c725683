"""Both arms' joint distribution when the prior is on one measure of the effect, and every other measure from it.

A prior on the effect settles the effect's posterior, and says nothing about the baseline. So, given the effect, the
arms keep the distribution that their reference priors give them. That is the reference joint posterior, reweighted:

    joint(treated, control) = reference(treated) reference(control) weight(effect)
    weight(effect) = posterior(effect) / the reference posterior of the effect

The density of another measure is then one integral, along the pairs of arms that share its value.
"""

import math
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Literal

import numpy as np

from bayeside.distributions import Distribution
from bayeside.distributions.contrast import Contrast
from bayeside.distributions.curve import Rows, carried
from bayeside.distributions.ends import End, Ends
from bayeside.distributions.numerical import Numerical
from bayeside.distributions.pairs import Pairs
from bayeside.inference.log_tables import DEPTH, FIRST_EDGES, TOLERANCE, TabulatedLog, reach, tabulated_density
from bayeside.numerics.arrays import Array, Index, Values, quiet
from bayeside.numerics.interpolation import tabulate
from bayeside.numerics.maps import EXP, EXPIT, IDENTITY, Map
from bayeside.numerics.quadrature import Landmarks, log_integral

_NEAREST_TO_NO_EFFECT = 1e-9
"""In widths of a density. Nearer than this, rounding would decide which arm is the higher."""


@dataclass(frozen=True)
class Joint(Rows):
    """The arms of `reference`, reweighted so that their contrast has the distribution `effect`."""

    reference: Contrast
    effect: Distribution

    @cached_property
    @quiet
    def weight(self) -> TabulatedLog:
        density = tabulated_density(self.effect.on(self.reference.axis))

        def log_weight(u: Array, row: Index) -> Array:
            return np.asarray(density.table(u, row) - self.reference.take(row).axis_log(u))

        peak, (low, high) = Landmarks(*(values[:1] for values in density.landmarks)), reach(density.table)
        inner = np.vstack([density.landmarks.centres[1:], peak.centres + peak.widths * FIRST_EDGES[:, None]])
        edges = np.vstack([low, high, np.clip(inner, low, high), np.clip(0.0, low, high)])
        table = tabulate(log_weight, edges, peak, TOLERANCE, DEPTH, density.table, weight_alone=True)
        return replace(density, table=table)

    @cached_property
    def sharp_places(self) -> Landmarks:
        """The effects at which the weight changes faster than the arms' own densities do."""
        centres, widths, usual = np.broadcast_arrays(*self.weight.landmarks, self.reference.axis_landmarks.widths[0])
        sharp = widths < usual / 2
        kept = sharp.any(axis=1)
        return Landmarks(np.where(sharp, centres, np.nan)[kept], widths[kept])

    def contrast(self, treated: Values, control: Values, scale: Map) -> Values:
        """The arms, which are on their own axis, compared on this scale."""
        link = self.reference.a.axis.then(scale.inverse())
        if link == EXPIT:  # two risks near 1 keep their digits as the chances of no event
            side = np.where(control > 0, -1.0, 1.0)
            return side * (link(side * treated) - link(side * control))
        return link(treated) - link(control)

    def log_density(self, treated: Values, control: Values) -> Values:
        effect = self.contrast(treated, control, self.reference.scale)
        return self.reference.a.axis_log(treated) + self.reference.b.axis_log(control) + self.weight(effect)

    @quiet
    def typical_arms(self) -> tuple[Array, Array]:
        """Each arm at the joint peak, a width either way in the effect, and a width either way in the baseline."""
        centre, width = (values[0] for values in self.weight.landmarks)
        found = []
        for effect_step, baseline_step in ((0, 0), (-1, 0), (1, 0), (0, -1), (0, 1)):
            effect = np.clip(centre + effect_step * width, *self.weight.table.range)
            pairs = Pairs.apart(effect, self.reference.a.axis, self.reference.scale)
            place, spread = _typical_baseline(pairs, self.reference)
            found.append(pairs.at(place[0] + baseline_step * spread[0])[:2])
        treated, control = np.swapaxes(found, 0, 1)
        return treated, control


def _typical_baseline(pairs: Pairs, reference: Contrast) -> Landmarks:
    """Where along these pairs both arms are likeliest: the mean of each arm's own place, weighted by precision."""
    places, widths = pairs.landmarks(reference.a.axis_landmarks, reference.b.axis_landmarks)
    usable = np.isfinite(places + widths)
    finest = np.where(usable, widths, np.inf).min(axis=0)
    weights = np.where(usable, (finest / widths) ** 2, 0.0)
    centre = (weights * np.where(usable, places, 0.0)).sum(axis=0) / weights.sum(axis=0)
    found = usable.any(axis=0)
    return Landmarks.at(np.where(found, centre, 0.0), np.where(found, finest / np.sqrt(weights.sum(axis=0)), 1.0))


def _about_typical(values: Array) -> Landmarks:
    """From a quantity's values at `Joint.typical_arms`."""
    centre, lower_effect, higher_effect, lower_baseline, higher_baseline = values
    return Landmarks.at(centre, np.hypot(higher_effect - lower_effect, higher_baseline - lower_baseline) / 2)


@dataclass(frozen=True, repr=False)
class ArmMarginal(Numerical):
    """One arm's risk, rate or mean."""

    joint: Joint
    arm: Literal["treated", "control"]

    _internal = frozenset({"joint"})

    @property
    def known_log_mass(self) -> Values:
        return self.joint.weight.log_mass

    @property
    def _own_and_other(self) -> tuple[Distribution, Distribution]:
        treated, control = self.joint.reference.a, self.joint.reference.b
        return (treated, control) if self.arm == "treated" else (control, treated)

    @property
    def axis(self) -> Map:
        return self.joint.reference.a.axis

    @property
    def ends(self) -> Ends:
        """A bound on its tails, which the prior may have made lighter."""
        return self._own_and_other[0].ends

    @cached_property
    def kernel_landmarks(self) -> Landmarks:
        treated, control = self.joint.typical_arms()
        return _about_typical(treated if self.arm == "treated" else control)

    @quiet
    def axis_log_kernel(self, u: Values) -> Values:
        shape, each, (own,) = self.flatten_kernel(u)
        link, sign = self.axis.then(self.joint.reference.scale.inverse()), 1 if self.arm == "treated" else -1

        def log_f(other: Array, i: Index) -> Array:
            arms = (own[i], other) if self.arm == "treated" else (other, own[i])
            return np.asarray(each.joint.take(i).log_density(*arms))

        def other_arm_at(effect: Array) -> Array:
            return np.asarray(link.inverse()(link(own) - sign * effect))

        same_as_this_arm = Landmarks.at(own, each._own_and_other[1].axis_landmarks.widths[0])
        marks = Landmarks.join(
            each._own_and_other[1].axis_landmarks, same_as_this_arm, carried(each.joint.sharp_places, other_arm_at)
        )
        return log_integral(log_f, marks, len(own)).reshape(shape)

    def __repr__(self) -> str:
        return f"<the {self.arm} arm, when the effect is {self.joint.effect!r}>"


@dataclass(frozen=True, repr=False)
class EffectMarginal(Numerical):
    """The arms compared on another `scale`: the identity for a difference, exp for a ratio, expit for odds."""

    joint: Joint
    scale: Map

    table_tolerance = TOLERANCE  # the weight is no better, and each value costs an integral

    _internal = frozenset({"joint", "scale"})

    @property
    def known_log_mass(self) -> Values:
        return self.joint.weight.log_mass

    @cached_property
    def _unweighted(self) -> Contrast:
        return Contrast(self.joint.reference.a, self.joint.reference.b, self.scale)

    @property
    def axis(self) -> Map:
        return self._unweighted.axis

    @cached_property
    def ends(self) -> Ends:
        """A bound on its tails. One ratio is as extreme as the other, and the odds ratio also as a risk nears 1."""
        reference = self.joint.reference
        if IDENTITY in (self.scale, reference.scale) or self.rows is not None:
            return self._unweighted.ends
        found = []
        for at, end, arm in zip((0.0, math.inf), self.joint.effect.ends, (reference.b, reference.a), strict=True):
            orders = [end.order if end.at == at else (math.inf, 1.0, 0.0)]
            if self.scale == EXPIT:
                orders.append(arm.ends[1].order)
            found.append(End(at, *min(orders)))
        return found[0], found[1]

    @cached_property
    def kernel_landmarks(self) -> Landmarks:
        peak = _about_typical(np.asarray(self.joint.contrast(*self.joint.typical_arms(), self.scale)))
        return Landmarks.join(peak, Landmarks.at(0.0, peak.widths[0]))  # all measures meet at no effect, in a cusp

    @quiet
    def axis_log_kernel(self, u: Values) -> Values:
        nearest = _NEAREST_TO_NO_EFFECT * self.kernel_landmarks.widths[0]
        shape, each, (gap,) = self.flatten_kernel(np.copysign(np.maximum(np.abs(u), nearest), u).reshape(np.shape(u)))
        arms_axis, reference = self.joint.reference.a.axis, each.joint.reference
        pairs, link = Pairs.apart(gap, arms_axis, self.scale), arms_axis.then(self.scale.inverse())

        def log_f(t: Array, i: Index) -> Array:
            treated, control, log_step = pairs.take(i).at(t)
            return np.asarray(each.joint.take(i).log_density(treated, control) - link.log_slope(treated) + log_step)

        def controls_at(effect: Array) -> Array:
            controls = _control_given({self.scale: gap, reference.scale: effect})
            return np.asarray(arms_axis.inverse()(controls))

        marks = _typical_baseline(pairs, reference)
        if len(each.joint.sharp_places.centres):
            sharp_controls = carried(each.joint.sharp_places, controls_at)
            marks = Landmarks.join(marks, pairs.landmarks(reference.a.axis_landmarks, sharp_controls))
        return log_integral(log_f, marks, len(gap)).reshape(shape)

    def __repr__(self) -> str:
        return f"<another measure, when the effect is {self.joint.effect!r}>"


def _control_given(effects: dict[Map, Array]) -> Array:
    """The control arm's value, from two measures of the effect on their axes. Two values suit an RD with an OR."""
    if IDENTITY not in effects:
        log_risk_ratio, log_odds_ratio = effects[EXP], effects[EXPIT]
        return np.asarray(np.expm1(log_odds_ratio - log_risk_ratio) / np.expm1(log_odds_ratio))
    difference = effects[IDENTITY]
    if EXP in effects:
        return np.asarray(difference / np.expm1(effects[EXP]))
    # The roots of p² - (1 - difference) p + difference / (odds ratio - 1), where it has any.
    half_sum, product = (1 - difference) / 2, difference / np.expm1(effects[EXPIT])
    larger = half_sum + np.sqrt(half_sum**2 - product)
    return np.concatenate([product / larger, larger])
