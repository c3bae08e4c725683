"""A file with a row for each patient."""

from contextlib import suppress
from dataclasses import replace
from typing import TYPE_CHECKING, Any

from pydantic import Field

from bayeside.analyses.regress.page import PAGE
from bayeside.distributions import Distribution, Flat
from bayeside.errors import AccuracyError, InputError, blaming
from bayeside.inference.question import Question
from bayeside.report.document import Document
from bayeside.requests import typed
from bayeside.requests.asking import NonInferiority
from bayeside.requests.community import community_of, describe_on_one_effect
from bayeside.requests.findings import Text, Texts, needed_prior
from bayeside.requests.tabular import ReadsPatients
from bayeside.requests.typed import Number, Numbers, Whole
from bayeside.requests.workspace import Workspace

if TYPE_CHECKING:
    import pandas as pd

    from bayeside.regression import Fit


class Regress(ReadsPatients):
    positional = ("file", "formula")
    example = {
        "file": "patients.csv",
        "formula": "complication ~ arm + age",
        "model": "logistic",
        "compare": "arm=treated,control",
        "better": "lower",
    }
    page = PAGE
    field_behind = {"outcome": "formula", "term": "formula", "subgroup column": "by", "priors": "term_prior"}

    file: str = Field(description="A table with a row for each patient: CSV, Excel, SPSS, Stata, SAS or Parquet.")
    formula: str = Field(description="Such as 'died ~ arm + age'. Use * for an interaction, spline(age) for a curve.")
    model: str = Field(
        description="logistic, linear, poisson, negative_binomial, ordinal or survival; or strict_poisson, "
        "which makes no allowance for overdispersion."
    )
    compare: str | None = Field(None, description="The column, treated and control, as arm=treated,control.")
    measure: str | None = Field(
        None, description="What thresholds refer to, if not the model's own measure: RD, RR, MD, IRD, survival or RMST."
    )
    at: Text | None = Field(None, description="The time for survival, RMST or a risk; or an ordinal level to reach.")
    threshold: Numbers = Field([], description="An effect that matters, such as 0.9. Can be repeated.")
    better: str | None = Field(None, description="'lower' or 'higher': the direction of benefit.")
    level: Number = Field(0.95, description="The probability inside the credible interval.")
    margin: Number | None = Field(None, description="The margin of equivalence: 1.25 for a ratio means 0.8 to 1.25.")
    noninferiority: NonInferiority = None
    between: tuple[Number, Number] | None = Field(None, description="Two values to give the probability between.")
    event: Text | None = Field(
        None, description="Logistic: the label that is the event. Survival: the column of events, or status=dead."
    )
    censored: str | None = Field(None, description="Survival: the column that marks censoring, in place of event.")
    exposure: str | None = Field(None, description="Counts: the column of person-time.")
    levels: str | None = Field(None, description="Ordinal: the outcome's levels, lowest first, between commas.")
    knots: Numbers = Field([], description="Survival: a time at which the baseline hazard may change. Can be repeated.")
    cluster: str | None = Field(None, description="A column, such as centre, to give a varying intercept.")
    reference: Texts = Field([], description="A column's reference level, as sex=female. Can be repeated.")
    prior: str | None = Field(
        None, description="A prior for the comparison, on the model's own measure, such as 'LogNormal(0, 0.35)'."
    )
    term_prior: Texts = Field([], description="Any parameter's prior, as 'age: LogNormal(0, 0.05)'. Can be repeated.")
    community: Number | None = Field(
        None,
        description="The effect, on the model's own measure, that the trial was designed to find: repeats the "
        "analysis under sceptical, enthusiastic and pessimistic priors.",
    )
    also_prior: Texts = Field([], description="A further prior for the comparison, to try. Can be repeated.")
    sensitivity: bool = Field(
        False, description="Repeat the comparison under the usual other priors, unless community or also_prior is set."
    )
    by: Texts = Field([], description="A column to give subgroup effects by; the formula needs its interaction.")
    predict: str | None = Field(None, description="A table of new patients to predict for.")
    check: bool = Field(False, description="Compare the data with data simulated from the fit.")
    versus: Texts = Field([], description="A formula to compare by leave-one-out, both under default priors.")
    method: str = Field("auto", description="auto, importance or nuts.")
    draws: Whole = Field(4000, description="The effective draws to aim for; more give finer probabilities.")
    seed: Whole = Field(0, description="The seed of the random numbers.")

    def run(self, workspace: Workspace) -> Document:
        from bayeside import tables
        from bayeside.analyses.regress.description.checks import (
            describe_checks,
            describe_comparison,
            describe_predictions,
        )
        from bayeside.analyses.regress.description.effects import (
            describe_community,
            describe_subgroups,
        )
        from bayeside.analyses.regress.description.fit import describe_fit, evident_comparison, time_for
        from bayeside.regression import compare_models

        frame = tables.read_table(workspace.read(self.file), self.sheet, decimal=self.decimal)
        new = None if self.predict is None else tables.read_table(workspace.read(self.predict, "predict"))
        compare, stated = self._compared(frame), self._term_priors(workspace)
        references = dict(_pair("reference", text, "=", "sex=female") for text in self.reference)
        if compare and self._has_levels(tables.read_table(frame, where=self.where), compare[0]):
            references |= {compare[0]: compare[2]} if compare[2] is not None else {}
        elif compare and self.prior:
            raise InputError(f"{compare[0]!r} holds measurements; give its prior per unit, by term_prior", "prior")
        if self.prior is not None:
            if compare is None:
                raise InputError("a prior needs compare, as arm=treated,control, to say what it is for", "prior")
            name = compare[0] if compare[1] is None else f"{compare[0]}={compare[1]}"
            stated[name] = needed_prior(self.prior, workspace)
        with workspace.progress("Fitting and standardising") as advance:
            options = {"reference": references, "priors": stated, "progress": advance}
            fit = self._fit(self.formula, frame, where=self.where, columns=self.column, **options)
            at = self.at if self.at is None or fit.model.kind != "survival" else typed.number(self.at)
            asked: dict[str, Any] = {"thresholds": self.threshold, "level": self.level, "better": self.better}
            asked["noninferiority"] = self.noninferiority
            ranges: dict[str, Any] = {"margin": self.margin, "between": self.between or ()}
            arms: Any = compare or evident_comparison(fit)
            when = at if arms or new is None else None
            shown = describe_fit(fit, Question(**asked, **ranges), compare=arms, measure=self.measure, at=when)
            if arms is None and (self.by or self.also_prior or self.community is not None):
                raise InputError("by, community and also_prior need compare, as arm=treated,control", "compare")
            effect = {"measure": self.measure, "at": time_for(fit, self.measure, at)}
            for column in self.by:
                found = describe_subgroups(fit.subgroups(*arms, by=column, **effect), Question(**asked))
                figures = [replace(f, name=f"{f.name} {column}") if len(self.by) > 1 else f for f in found.figures]
                shown = shown.including(f"by {column}", replace(found, figures=figures))
            community = None
            if priors := self._community(fit, workspace):
                community = fit.sensitivity(priors, *arms, **effect)
            elif self.sensitivity and arms and self.noninferiority is None:  # the usual priors favour that claim
                with suppress(InputError, AccuracyError):  # as for a measurement: a report then asks its author for one
                    community = fit.sensitivity(None, *arms, **effect)
            if community is not None:
                shown = shown.including("sensitivity", describe_community(community, Question(**asked)))
            if self.noninferiority is not None and not self._on_own_measure(fit):
                shown = shown.including("community", self._community_on_effect(fit, arms, effect, asked))
            if new is not None:
                predicted = fit.predict(new, at=at, arm=arms[0] if arms else None)
                shown = shown.including("prediction", describe_predictions(predicted, self.level))
            if self.check:
                shown = shown.including("checks", describe_checks(fit.check(arms and arms[0]), self.level))
            if self.versus:
                rows = fit.model.frame.iloc[fit.model.kept]
                with blaming("versus"):
                    rivals = [self._fit(formula, rows, progress=advance) for formula in self.versus]
                if any(rival.n < fit.n for rival in rivals):
                    raise InputError("versus lacks values for patients analysed; swap it with the formula", "versus")
                own = self._fit(self.formula, rows, progress=advance)
                shown = shown.including("comparison", describe_comparison(compare_models([own, *rivals])))
        return shown

    def _fit(self, formula: str, frame: "pd.DataFrame", **options: Any) -> "Fit":
        from bayeside.regression import regress

        same = {name: getattr(self, name) for name in ("event", "censored", "exposure", "cluster", "method", "meant")}
        levels = None if self.levels is None else self.levels.split(",")
        numbers: dict[str, Any] = {"draws": self.draws, "seed": self.seed, "knots": self.knots or None}
        return regress(formula, frame, self.model, levels=levels, **same, **numbers, **options)

    def _compared(self, frame: "pd.DataFrame") -> tuple[str, str | None, str | None] | None:
        from bayeside import tables

        if self.compare is None:
            return None
        name, _, values = (part.strip() for part in self.compare.partition("="))
        column = tables.find_column(frame, name, "compare")
        if not values:
            return column, None, None
        # A label may have a comma of its own: take the split that leaves two labels of the column.
        splits = [(values[:i].strip(), values[i + 1 :].strip()) for i, letter in enumerate(values) if letter == ","]
        if len(splits) > 1:
            labels = {label.lower() for label in tables.label_column(frame, column).categories}
            splits = [split for split in splits if {part.lower() for part in split} <= labels]
        if len(splits) != 1:
            raise InputError(f"compare ({self.compare!r:.100}) must be written as arm=treated,control", "compare")
        return column, *splits[0]

    def _has_levels(self, frame: "pd.DataFrame", column: str) -> bool:
        from bayeside import tables
        from bayeside.regression.formula import parse_formula
        from bayeside.regression.variables import read_column

        factors = [factor for term in parse_formula(self.formula).terms for factor in term]
        if not (uses := {f.transform for f in factors if tables.find_column(frame, f.column) == column}):
            raise InputError(f"compare names {column!r}, which is not a term of the formula; add it", "compare")
        return bool(read_column(frame, column, uses)[1])

    def _term_priors(self, workspace: Workspace) -> dict[str, Distribution]:
        pairs = (_pair("term_prior", text, ": ", "'age: LogNormal(0, 0.05)'") for text in self.term_prior)
        return {name: needed_prior(text, workspace, "term_prior") for name, text in pairs}

    def _on_own_measure(self, fit: "Fit") -> bool:
        return (self.measure or fit.model.measure.name).strip().upper() == fit.model.measure.name

    def _community(self, fit: "Fit", workspace: Workspace) -> dict[str, Distribution]:
        """The priors to try on the model's own measure. The margin and the direction of benefit may be of another."""
        own = {text: needed_prior(text, workspace, "also_prior") for text in self.also_prior}
        if self._on_own_measure(fit):
            named = community_of(fit.model.measure, self.community, self.noninferiority, self.better)
        else:
            named = community_of(fit.model.measure, self.community, None, None)
        named.pop("reference", None)
        return {"default": Flat(), **named, **own} if named or own else {}

    def _community_on_effect(self, fit: "Fit", arms: Any, effect: dict[str, Any], asked: dict[str, Any]) -> Document:
        """A standardised effect is no parameter of the model, so its margin's priors are set against its estimate."""
        from bayeside.analyses.regress.description.conflict import effect_evidence

        found = fit.with_default_priors.effect(*arms, **effect)
        community = community_of(found.quantity, None, self.noninferiority, self.better)
        method = (
            f"Each prior of the community was set against the {found.quantity.label} under the default priors, "
            "taken as an estimate with that median and 95% interval."
        )
        return describe_on_one_effect(effect_evidence(found), community, method, Question(**asked))


def _pair(field: str, text: str, mark: str, example: str) -> tuple[str, str]:
    name, found, value = text.partition(mark)
    if not (found and name.strip() and value.strip()):
        raise InputError(f"{field} ({text!r:.100}) must be written as {example}", field)
    return name.strip(), value.strip()
