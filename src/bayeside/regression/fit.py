"""Regression, and the questions that its result answers."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np

from bayeside import checks
from bayeside.display import Displayable
from bayeside.distributions import Distribution, Draws, Flat
from bayeside.distributions.base import need_distribution
from bayeside.errors import InputError
from bayeside.evidence import Estimate
from bayeside.numerics.arrays import Array
from bayeside.priors.standard import cochrane, neutral
from bayeside.progress import Progress
from bayeside.regression import checking, effects, prediction
from bayeside.regression.cautions import cautions
from bayeside.regression.comparison import LeaveOneOut, leave_one_out
from bayeside.regression.effects import Arms, Community, Effect, Subgroups
from bayeside.regression.model import Model, build
from bayeside.regression.sampling import METHODS, Diagnostics, Sample, Settings, generator, reweighted, sample

MIN_DRAWS, MAX_VALUES = 400, 2 * 10**7


@dataclass(frozen=True, eq=False, repr=False)
class Fit(Displayable):
    """The posterior of a regression. `column`, `treated` and `control` name the two values to compare."""

    model: Model
    sample: Sample
    settings: Settings
    progress: Progress | None = None

    @property
    def n(self) -> int:
        """The number of patients analysed."""
        return self.model.n

    @property
    def diagnostics(self) -> Diagnostics:
        return self.sample.diagnostics

    @property
    def priors(self) -> dict[str, Distribution]:
        """Every parameter's prior, by name, in clinical units."""
        return {p.name: p.prior for p in self.model.parameters}

    @cached_property
    def cautions(self) -> tuple[str, ...]:
        return tuple(cautions(self.model, self.sample))

    def dropped(self, by: str) -> dict[str | None, int]:
        """How many rows were dropped for missing values at each level of a column; None is for those without one."""
        if not (variable := self.model.variable(by, "by")).levels:
            raise InputError(f"by {by!r} holds measurements; name a column of groups")
        labels = self.model.lost[variable.column]
        counts: dict[Any, int] = dict.fromkeys(variable.levels, 0)
        counts |= labels.value_counts().to_dict() | {None: labels.isna().sum()}
        return {level: int(count) for level, count in counts.items() if count or level is not None}

    def parameter(self, name: str) -> Draws:
        """One parameter in the units of its prior: a coefficient is a ratio, or in a linear model a difference."""
        if len(found := self.model.named(name, "parameter")) > 1:
            raise InputError(f"parameter {name!r} stands for several; name one, such as {found[0]!r}")
        i = list(self.priors).index(found[0])
        return self.sample.draws(self.sample.values[i]).transform(self.model.parameters[i].axis)

    def effect(
        self,
        column: str,
        treated: Any = None,
        control: Any = None,
        measure: str | None = None,
        *,
        at: Any = None,
        subgroup: Mapping[str, Any] | None = None,
    ) -> Effect:
        """The model's own measure, or one standardised to the patients analysed, or to a subgroup of them."""
        arms = Arms.of(self.model, column, treated, control)
        rows = effects.members(self.model, arms, _mapping("subgroup", subgroup, "{'sex': 'female'}"))
        return effects.effect(self.model, self.sample, arms, measure, at, rows, self.progress)

    def subgroups(
        self,
        column: str,
        treated: Any = None,
        control: Any = None,
        measure: str | None = None,
        *,
        by: str,
        at: Any = None,
    ) -> Subgroups:
        """The effect at each level of `by`, or in each third of it. The formula must have their interaction."""
        arms = Arms.of(self.model, column, treated, control)
        parts = effects.groups(self.model, effects.modifier(self.model, arms, by).column)
        found = {
            name: effects.effect(self.model, self.sample, arms, measure, at, rows, self.progress)
            for name, rows in parts.items()
        }
        return Subgroups(found, self.effect(column, treated, control, measure, at=at))

    def with_priors(self, priors: Mapping[str, Distribution]) -> "Fit":
        """The fit under these priors too: by reweighting the draws, or afresh where the weights are poor."""
        model = self.model.given(_mapping("priors", priors, "{'arm': LogNormal(0, 0.35)}"))
        drawn = reweighted(self.sample, self.model, model) if model.covariates is self.model.covariates else None
        return replace(self, model=model, sample=drawn or sample(model, self.settings, self.progress))

    @cached_property
    def with_default_priors(self) -> "Fit":
        """The same model, fitted as if no prior had been stated."""
        if not self.model.stated:
            return self
        model = replace(self.model, stated={})
        return replace(self, model=model, sample=sample(model, self.settings, self.progress))

    def sensitivity(
        self,
        priors: Mapping[str, Distribution] | None,
        column: str,
        treated: Any = None,
        control: Any = None,
        measure: str | None = None,
        *,
        at: Any = None,
    ) -> Community:
        """The effect under each named prior for the model's own measure. A flat prior stands for the default.

        None gives the usual ones, which favour no direction. A prior stated for the fit comes first, as "as analysed".
        """
        arms = Arms.of(self.model, column, treated, control)
        if not arms.variable.levels:
            raise InputError(f"{column!r} holds measurements; use with_priors, or write factor({column})")
        column, treated, control = arms.variable.column, *map(arms.variable.spell, (arms.treated, arms.control))
        name, base = f"{column}={treated}", self
        others = {key: prior for key, prior in self.model.stated.items() if key not in (name, f"{column}={control}")}
        model = replace(self.model, stated=others).against({column: control})
        if len(others) < len(self.model.stated) or arms.variable.reference != arms.control:
            base = replace(self, sample=sample(model, self.settings, self.progress))
        base = replace(base, model=model)
        if priors is None:
            priors = _usual(base.effect(column, treated, control))
        if not (priors := _mapping("priors", priors, "bs.priors.community(0.7, 'OR')")):
            raise InputError("priors is empty; give at least one, by name")
        fits = {"as analysed": self} if name in self.model.stated and arms.variable.reference == arms.control else {}
        fits |= {
            label: base.with_priors({name: prior}) if need_distribution(label, prior).proper else base
            for label, prior in priors.items()
        }
        return Community(
            {label: fit.effect(column, treated, control, measure, at=at) for label, fit in fits.items()},
            {label: fit.priors[name] for label, fit in fits.items()},
            f"the {model.measure.label} for {name}",
            tuple(label for label, fit in fits.items() if fit not in (base, self) and not fit.diagnostics.reweighted),
            base.effect(column, treated, control),
        )

    def predict(self, patients: Any, *, at: Any = None) -> prediction.Predictions:
        """For a table of new patients, or a dict for one. An unknown or absent cluster is a new one."""
        return prediction.predict(self.model, self.sample, patients, at, self.settings.seed)

    def check(self, by: str | None = None) -> checking.Checks:
        """Do data simulated from the fit resemble the real ones, in each group of `by`?"""
        return checking.check(self.model, self.sample, by, generator(self.model, self.settings.seed + 1))

    def survival_curves(self, by: str | None = None) -> checking.SurvivalCurves:
        """The fitted survival of each group of `by`, with its Kaplan-Meier estimate."""
        return checking.survival_curves(self.model, self.sample, by)

    def loo(self) -> LeaveOneOut:
        """How well does the model predict each patient from the others?"""
        return leave_one_out(self.model, self.sample, self.settings)

    def draws(self) -> dict[str, Array]:
        """Equally weighted draws of each parameter and cluster effect, chains by draws, on the analysis scale."""
        cluster = self.model.cluster
        names = [*self.priors, *(f"{cluster}[{x}]" for x in (self.model.variables[cluster].levels if cluster else ()))]
        each = (self.sample.draws(values).values for values in self.sample.values)
        return dict(zip(names, map(np.atleast_2d, each), strict=True))

    def to_arviz(self) -> Any:
        """`draws()` as the posterior group of ArviZ's DataTree."""
        try:
            from arviz_base import from_dict
        except ImportError:
            raise InputError("to_arviz needs ArviZ: install bayeside with its arviz extra, or use draws()") from None
        return from_dict({"posterior": {name.replace("/", "∕"): x for name, x in self.draws().items()}})

    def __repr__(self) -> str:
        return f"Fit({self.model.formula!r}, model={self.model.kind!r}, n={self.n})"


def _usual(effect: Effect) -> dict[str, Distribution]:
    """The priors that a printed result with this precision would be tried under."""
    se = effect.transform(effect.quantity.axis.inverse()).sd()
    found = neutral(effect.measure)[1:] if effect.quantity.is_ratio else []
    found.append(cochrane(Estimate(effect.median(), effect.measure, se=se)))
    return {"default": Flat(), **{prior.name: prior for prior in found}}


def _mapping(name: str, value: Any, example: str) -> Mapping[str, Any]:
    if value is not None and not isinstance(value, Mapping):
        raise InputError(f"{name} must be a dict, such as {example}, not {value!r:.60}")
    return value or {}


def regress(
    formula: str,
    data: Any,
    model: str,
    *,
    event: Any = None,
    censored: str | None = None,
    exposure: str | None = None,
    cluster: str | None = None,
    levels: Sequence[Any] | None = None,
    knots: Sequence[float] | None = None,
    reference: Mapping[str, Any] | None = None,
    priors: Mapping[str, Distribution] | None = None,
    method: str = "auto",
    draws: int = 4000,
    seed: int = 0,
    progress: Progress | None = None,
) -> Fit:
    """What is the effect, adjusted for the other terms? Patients are independent, given those and any cluster.

    `model` is logistic, linear, poisson, negative_binomial, ordinal or survival. `event` is the label that counts
    in a logistic model, and in a survival model the column that marks events (or `censored`, that marks the rest).
    `method` is auto, importance or nuts; whichever is used, a fit that fails its diagnostics is an AccuracyError.

    >>> import pandas as pd
    >>> data = pd.DataFrame({"arm": ["drug"] * 100 + ["placebo"] * 100, "died": [1] * 10 + [0] * 170 + [1] * 20})
    >>> round(regress("died ~ arm", data, model="logistic").effect("arm", "drug", "placebo", "RD").median(), 2)
    -0.1
    """
    settings = Settings(
        checks.choice("method", method, METHODS), checks.count("draws", draws, MIN_DRAWS), checks.count("seed", seed)
    )
    options = {"event": event, "censored": censored, "exposure": exposure, "levels": levels, "knots": knots}
    built = build(formula, data, model, cluster, **options)
    built = built.against(_mapping("reference", reference, "{'arm': 'placebo'}"))
    built = built.given(_mapping("priors", priors, "{'arm': LogNormal(0, 0.35)}"))
    most = min(MAX_VALUES // built.clusters.stop, 10**6)
    checks.require(settings.draws <= most, "draws ({}) is past this model's limit of {}", settings.draws, most)
    return Fit(built, sample(built, settings, progress), settings, progress)
