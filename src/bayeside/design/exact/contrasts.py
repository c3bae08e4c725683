"""Between two arms' true values and the effect that they make."""

import numpy as np

from bayeside.design.exact.sampling import Numbers
from bayeside.evidence import MEASURES, Measure
from bayeside.numerics.arrays import Array, quiet
from bayeside.numerics.maps import EXPIT, Map


def scale_of(measure: str | None) -> Map:
    """The map whose inverse makes the measure a difference of two arms: expit for an odds ratio, exp for a ratio."""
    return EXPIT if measure == "OR" else MEASURES[measure or "MD"].axis


@quiet
def shifted(control: Numbers, measure: str | None, effect: Numbers) -> Array:
    """The treated arm's value, given the control's and the effect."""
    scale = scale_of(measure)
    return np.asarray(scale(scale.inverse()(control) + MEASURES[measure or "MD"].axis.inverse()(effect)))


@quiet
def effect_of(measure: Measure, treated: Numbers, control: Numbers | None) -> Array:
    """The measure's value, given the truth in each arm. With no control, it is the one truth."""
    if control is None:
        return np.asarray(treated)
    link = scale_of(measure.name).inverse()
    return np.asarray(measure.axis(link(treated) - link(control)))
