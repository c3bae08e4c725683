"""The effect of changing one column: predict every patient both ways, average, then contrast."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np

from bayeside import checks
from bayeside.display import Displayable
from bayeside.distributions import Distribution, Draws
from bayeside.errors import InputError, suggestion
from bayeside.evidence import Measure
from bayeside.numerics.arrays import Array, Index, quiet
from bayeside.progress import Progress
from bayeside.regression.averaging import standardised
from bayeside.regression.covariates import outside_domain
from bayeside.regression.families import refuse_at
from bayeside.regression.model import Model
from bayeside.regression.sampling import Sample
from bayeside.regression.variables import Variable

MAX_SUBGROUPS = 30


@dataclass(frozen=True)
class Arms:
    """Two values of one column."""

    variable: Variable
    treated: float
    control: float

    @classmethod
    def of(cls, model: Model, column: str, treated: Any, control: Any) -> "Arms":
        variable = model.variable(column, "column")
        if (column := variable.column) == model.cluster:
            raise InputError(f"{column!r} is the cluster; to compare its levels, make it a term of the formula")
        if treated is None and control is None and len(variable.levels) == 2 and variable.plain:
            return cls(variable, 1 - variable.reference, variable.reference)
        if control is None and variable.levels and variable.plain:
            control = variable.levels[variable.reference]
        if treated is None or control is None:
            known = f"from {', '.join(variable.levels):.200}" if variable.levels else "as two of its values"
            raise InputError(f"which is treated and which control is not plain for {column!r}; give both, {known}")
        codes = variable.code(treated, "treated"), variable.code(control, "control")
        if codes[0] == codes[1]:
            raise InputError(f"treated and control are both {variable.spell(codes[0])!r}; give two different values")
        for factor in (basis.factor for term in model.covariates.terms for basis in term):
            if factor.column == column and outside_domain(factor, np.array(codes)).any():
                raise InputError(f"{factor} has no value at {min(codes):g}; compare other values")
        return cls(variable, *codes)

    def __str__(self) -> str:
        treated, control = map(self.variable.spell, (self.treated, self.control))
        return f"{self.variable.column} = {treated} against {control}"


@dataclass(frozen=True, repr=False, eq=False, init=False)
class Effect(Draws):
    """Posterior draws that know what they measure."""

    measure: str
    """The measure as it was asked for, such as "OR" or "RMST"."""
    quantity: Measure
    arms: Arms
    patients: int
    """How many it is averaged over."""
    averages: tuple[Draws, ...]
    """For a standardised effect, the mean outcome if all were treated and if all were controls."""

    def __init__(self, sample: Sample, each: Array, **about: Any) -> None:
        super().__init__(*sample.shaped(each))
        checks.store(self, **about)


@quiet
def effect(
    model: Model, sample: Sample, arms: Arms, measure: str | None, at: Any, rows: Index, progress: Progress | None
) -> Effect:
    own, known = model.measure, model.family.measures
    name = next((name for name in known if name.lower() == str(measure or own.name).strip().lower()), None)
    if name is None:
        raise InputError(f"measure {measure!r:.60} does not suit a {model.kind} model; use one of {', '.join(known)}")
    settings = [{arms.variable.column: code} for code in (arms.treated, arms.control)]
    if name == own.name:
        refuse_at(at, f"the {own.label}, which is the same throughout")
        varying = rows if model.covariates.partners(arms.variable.column) else rows[:1]
        treated, control = (model.rows(varying, **setting)[0] for setting in settings)
        quantity, means = own, []
        each = own.axis((treated - control).mean(axis=0) @ sample.values[model.slopes])
    else:
        quantity, expectation = model.family.contrast(name, at)
        key = arms, name.replace("RR", "RD"), repr(at), rows.tobytes()  # those two contrast the same risks
        if key not in sample.averages:
            sample.averages[key] = list(standardised(model, sample.values, rows, expectation, settings, progress))
        means = sample.averages[key]
        each = means[0] / means[1] if quantity.is_ratio else means[0] - means[1]
    if not np.all(np.abs(each) <= checks.MAX_MAGNITUDE):
        raise InputError(f"the {quantity.label} for {arms} is past 1e100 in some draws; compare nearer values")
    averages = tuple(map(sample.draws, means))
    return Effect(sample, each, measure=name, quantity=quantity, arms=arms, patients=len(rows), averages=averages)


def groups(model: Model, column: str) -> dict[str, Index]:
    """The patients at each level of a column, or in each third of a measurement."""
    variable, values = model.variables[column], model.values[column]
    if variable.levels or len(np.unique(values)) <= 3:
        return {f"{column} = {variable.spell(code)}": np.flatnonzero(values == code) for code in np.unique(values)}
    third = np.searchsorted(np.quantile(values, [1 / 3, 2 / 3]), values)
    parts = [np.flatnonzero(third == k) for k in np.unique(third)]
    return {f"{column} {values[rows].min():.4g} to {values[rows].max():.4g}": rows for rows in parts}


def modifier(model: Model, arms: Arms, by: str) -> Variable:
    """A column to take subgroups of. Without its interaction they would agree by assumption, whatever the data."""
    treatment, partners = arms.variable.column, model.covariates.partners(arms.variable.column)
    if (variable := model.variable(by, "subgroup column")).column not in partners:
        hint = f"; or else {suggestion(variable.column, partners)}" if partners else ""
        raise InputError(
            f"this model gives every level of {variable.column!r} the same effect; "
            f"for subgroups, put {treatment} * {variable.column} in the formula{hint}"
        )
    return variable


def members(model: Model, arms: Arms, subgroup: Mapping[str, Any]) -> Index:
    """The patients with these labels, or within these (low, high) ranges."""
    inside = np.ones(model.n, bool)
    for name, wanted in subgroup.items():
        variable = modifier(model, arms, name)
        ranged = not variable.levels and np.shape(wanted) == (2,)
        low, high = checks.number("subgroup", wanted) if ranged else [variable.code(wanted, "subgroup")] * 2
        inside &= (model.values[variable.column] >= low) & (model.values[variable.column] <= high)
    if not inside.any():
        raise InputError(f"no patient analysed is in the subgroup {dict(subgroup)!r:.100}")
    return np.flatnonzero(inside)


@dataclass(frozen=True, eq=False)
class Subgroups(Displayable):
    effects: Mapping[str, Effect]
    overall: Effect

    def against_first(self, name: str) -> Draws:
        """One subgroup's effect divided by the first's, or less it if effects are differences."""
        one, first = self.effects[name], next(iter(self.effects.values()))
        return Draws(one.points / first.points if one.quantity.is_ratio else one.points - first.points, one.weights)


@dataclass(frozen=True, eq=False)
class Community(Displayable):
    """One effect under each of several priors for the treatment's coefficient."""

    effects: Mapping[str, Effect]
    priors: Mapping[str, Distribution]
    subject: str
    refitted: tuple[str, ...]
    """The priors for which reweighting was too poor to use."""
    by_default: Effect
    """The model's own measure under its default prior, which the other priors are checked against."""
