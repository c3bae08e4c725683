"""A file with a row for each patient."""

from contextlib import suppress
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Annotated, Any, Self

from pydantic import Field

from bayeside.analyses.regress.page import PAGE
from bayeside.distributions import Distribution, Flat
from bayeside.errors import AccuracyError, InputError, blaming
from bayeside.evidence import MEASURES, Evidence, Measure
from bayeside.inference.question import Question
from bayeside.progress import Progress
from bayeside.report.document import Document
from bayeside.requests import fields, typed
from bayeside.requests.community import (
    AskingOfAnEffect,
    community_of,
    describe_on_one_effect,
    own_priors,
    with_bayes_factor,
)
from bayeside.requests.findings import measured_prior
from bayeside.requests.tabular import ReadsPatients
from bayeside.requests.typed import Numbers, Text, Texts, TypedAdjustedMeasure, Whole
from bayeside.requests.workspace import Workspace
from bayeside.terms import AdjustedMeasure

if TYPE_CHECKING:
    import pandas as pd

    from bayeside.inference import Sensitivity
    from bayeside.regression import Fit
    from bayeside.regression.effects import Reweighted


Compared = tuple[str, str | None, str | None]
"""A column, with its treated and its control value if they are named."""


@dataclass(frozen=True)
class Contrast:
    """The one effect that a request is about."""

    arms: Compared
    measure: AdjustedMeasure | None
    at: float | str | None
    """The time or the level, if this measure has one."""


class Regress(ReadsPatients, AskingOfAnEffect):
    positional = ("file", "formula")
    example = {
        "file": "patients.csv",
        "formula": "complication ~ arm + age",
        "model": "logistic",
        "compare": "arm=treated,control",
        "better": "lower",
    }
    page = PAGE
    field_behind = {"outcome": "formula", "term": "formula", "subgroup column": "by"}

    file: str = Field(description="A table with a row for each patient: CSV, Excel, SPSS, Stata, SAS or Parquet.")
    formula: str = Field(description="Such as 'died ~ arm + age'. Use * for an interaction, spline(age) for a curve.")
    model: str = Field(
        description="logistic, linear, poisson, negative_binomial, ordinal or survival; or strict_poisson, "
        "which makes no allowance for overdispersion."
    )
    compare: str | None = Field(None, description="The column, treated and control, as arm=treated,control.")
    measure: TypedAdjustedMeasure | None = Field(
        None, description="What thresholds refer to, if not the model's own measure: RD, RR, MD, IRD, survival or RMST."
    )
    at: Text | None = Field(None, description="The time for survival, RMST or a risk; or an ordinal level to reach.")
    event: Text | None = Field(
        None, description="Logistic: the label that is the event. Survival: the column of events, or status=dead."
    )
    censored: str | None = Field(None, description="Survival: the column that marks censoring, in place of event.")
    exposure: str | None = Field(None, description="Counts: the column of person-time.")
    levels: str | None = Field(None, description="Ordinal: the outcome's levels, lowest first, between commas.")
    knots: Numbers = Field([], description="Survival: a time at which the baseline hazard may change. Can be repeated.")
    cluster: str | None = Field(None, description="A column, such as centre, to give a varying intercept.")
    reference: Texts = Field([], description="A column's reference level, as sex=female. Can be repeated.")
    prior: Annotated[
        fields.Prior,
        Field(description="A prior for the comparison, on the model's own measure, such as 'LogNormal(0, 0.35)'."),
    ]
    term_prior: Texts = Field([], description="Any parameter's prior, as 'age: LogNormal(0, 0.05)'. Can be repeated.")
    community: Annotated[
        fields.Community,
        Field(
            description="The effect, on the model's own measure, that the trial was designed to find: repeats the "
            "analysis under sceptical, enthusiastic and pessimistic priors."
        ),
    ]
    by: Texts = Field([], description="A column to give subgroup effects by; the formula needs its interaction.")
    predict: str | None = Field(None, description="A table of new patients to predict for.")
    check: bool = Field(False, description="Compare the data with data simulated from the fit.")
    versus: Texts = Field([], description="A formula to compare by leave-one-out, both under default priors.")
    method: str = Field("auto", description="auto, importance or nuts.")
    draws: Whole = Field(4000, description="The effective draws to aim for; more give finer probabilities.")
    seed: Whole = Field(0, description="The seed of the random numbers.")

    def thorough(self) -> Self:
        return self.model_copy(update={"sensitivity": True})

    def question(self, measure: Measure, workspace: Workspace) -> Question:
        """A design effect and a Bayes factor are on the model's own measure, which need not be the one asked about."""
        for name in ("community", "bayes_factor"):
            self.refuse_percentages(self._own_measure, only=name)
        community = None if self.community is None else float(self.community)
        others = self.model_copy(update={"community": community, "bayes_factor": None})
        question = AskingOfAnEffect.question(others, measure, workspace)
        weighing = Question(alternative=self.hypothesis(workspace)).checked(self._own_measure)
        return replace(question, alternative=weighing.alternative)

    def published_priors(self, measure: Measure) -> dict[str, Distribution]:
        """On the model's own measure. A margin on another says nothing of these."""
        from bayeside.regression.measures import better_on_own_measure

        if self._on_own_measure:
            return super().published_priors(measure)
        with blaming("community"):
            better = better_on_own_measure(self.model, self.measure, self.better)
            return community_of(self._own_measure, self.community, None, better, self.zampieri)

    def run(self, workspace: Workspace) -> Document:
        from bayeside import tables
        from bayeside.analyses.regress.description.checks import describe_checks, describe_predictions
        from bayeside.regression.measures import units_of

        question = self.question(units_of(self.model, self.measure), workspace)
        frame = tables.read_table(workspace.read(self.file), self.sheet, decimal=self.decimal)
        new = None if self.predict is None else tables.read_table(workspace.read(self.predict, "predict"))
        compared = self._compared(frame)
        with workspace.progress("Fitting and standardising") as advance:
            fit = self._main_fit(frame, compared, workspace, advance)
            contrast = self._contrast(fit, compared)
            document = self._described(fit, contrast, question, workspace)
            column = contrast.arms[0] if contrast else None
            if new is not None:
                predicted = fit.predict(new, at=self._at(fit), arm=column)
                document = document.including("prediction", describe_predictions(predicted, question.level))
            if self.check:
                document = document.including("checks", describe_checks(fit.check(column), question.level))
            if self.versus:
                document = document.including("comparison", self._against_rivals(fit, advance))
        return document

    def _main_fit(
        self, frame: "pd.DataFrame", compared: Compared | None, workspace: Workspace, advance: Progress
    ) -> "Fit":
        """The formula fitted with the control as its reference level, so that `prior` is for the comparison."""
        from bayeside import tables

        stated = self._term_priors(workspace)
        references = dict(_pair("reference", text, "=", "sex=female") for text in self.reference)
        if compared is not None:
            column, treated, control = compared
            has_levels = self._has_levels(tables.read_table(frame, where=self.where), column)
            if has_levels and control is not None:
                references[column] = control
            if self.prior is not None:
                if not has_levels:
                    raise InputError(f"{column!r} holds measurements; give its prior per unit, by term_prior", "prior")
                stated[column if treated is None else f"{column}={treated}"] = measured_prior(self.prior, workspace)
        elif self.prior is not None:
            raise InputError("a prior needs compare, as arm=treated,control, to say what it is for", "prior")
        return self._fit(
            self.formula,
            frame,
            where=self.where,
            columns=self.column,
            reference=references,
            priors=stated,
            progress=advance,
        )

    def _at(self, fit: "Fit") -> float | str | None:
        """A time, or an ordinal level as it was typed."""
        if self.at is None or fit.model.kind != "survival":
            return self.at
        with blaming("at"):
            return typed.number(self.at)

    def _contrast(self, fit: "Fit", compared: Compared | None) -> Contrast | None:
        """The effect that is asked for, or else the one that the formula makes evident, if there is one."""
        from bayeside.analyses.regress.description.fit import evident_comparison, time_for

        evident = evident_comparison(fit)
        arms = compared or (evident and (evident[0], None, None))
        if arms:
            return Contrast(arms, self.measure, time_for(fit, self.measure, self._at(fit)))
        for name in self.given_among("by", "also_prior", "community", "baseline", "bayes_factor"):
            raise InputError(f"{name} needs compare, as arm=treated,control", "compare")
        return None

    def _described(self, fit: "Fit", contrast: Contrast | None, question: Question, workspace: Workspace) -> Document:
        """The fit, and all that is asked about its effect."""
        from bayeside.analyses.regress.description.fit import describe_fit

        of_the_posterior = replace(question, alternative=None)
        if contrast is None:
            at = self._at(fit) if self.predict is None else None
            return describe_fit(fit, of_the_posterior, measure=self.measure, at=at)
        document = describe_fit(fit, of_the_posterior, compare=contrast.arms, measure=self.measure, at=self._at(fit))
        if question.alternative is not None:
            alone, method = _as_an_estimate(fit, Contrast(contrast.arms, None, None))
            weighing = Question(alternative=question.alternative)
            document = with_bayes_factor(document, alone, weighing, f"The Bayes factor is from {method}")
        document = self._with_subgroups(document, fit, contrast, of_the_posterior)
        return self._with_other_priors(document, fit, contrast, of_the_posterior, workspace)

    def _with_subgroups(self, document: Document, fit: "Fit", contrast: Contrast, question: Question) -> Document:
        from bayeside.analyses.regress.description.effects import describe_subgroups

        for column in self.by:
            subgroups = fit.subgroups(*contrast.arms, by=column, measure=contrast.measure, at=contrast.at)
            found = describe_subgroups(subgroups, question)
            if len(self.by) > 1:
                found = replace(found, figures=[replace(f, name=f"{f.name} {column}") for f in found.figures])
            document = document.including(f"by {column}", found)
        return document

    def _with_other_priors(
        self, document: Document, fit: "Fit", contrast: Contrast, question: Question, workspace: Workspace
    ) -> Document:
        from bayeside.analyses.regress.description.sensitivity import describe_sensitivity

        table = self._sensitivity(fit, contrast, workspace)
        if table is not None:
            table = replace(table, baseline=self.baseline)
            document = document.including("sensitivity", describe_sensitivity(table, question))
        if self.noninferiority is not None and not self._on_own_measure:
            # A standardised effect is no parameter of the model, so its margin's priors are set against its estimate.
            alone, method = _as_an_estimate(fit, contrast)
            community = community_of(MEASURES[alone.measure], None, self.noninferiority, self.better)
            method = f"Each prior of the community was set against {method}"
            effect = fit.effect(*contrast.arms, contrast.measure, at=contrast.at)
            found = describe_on_one_effect(alone, community, method, question, self.baseline, effect.quantity, effect)
            tables = [replace(each, title=f"{each.title}, for the margin") for each in found.tables]
            document = document.including("community", replace(found, tables=tables))
        return document

    def _sensitivity(self, fit: "Fit", contrast: Contrast, workspace: Workspace) -> "Sensitivity[Reweighted] | None":
        """The effect under the priors that are named for the model's own measure, or else under the usual ones."""

        def under(priors: dict[str, Distribution] | None) -> "Sensitivity[Reweighted]":
            return fit.sensitivity(priors, *contrast.arms, contrast.measure, at=contrast.at)

        named = self.published_priors(self._own_measure) | own_priors(self, workspace)
        named.pop("reference", None)
        if named:
            return under({"default": Flat(), **named})
        if self.noninferiority is not None:  # the usual priors are centred on no effect, and so would favour it
            return None
        if self.baseline is not None:
            return under(None)
        if self.sensitivity:
            with suppress(InputError, AccuracyError):  # as for a measurement: a report then asks its author for one
                return under(None)
        return None

    def _against_rivals(self, fit: "Fit", advance: Progress) -> Document:
        """The formula and those of `versus`, each under default priors and on the same patients."""
        from bayeside.analyses.regress.description.checks import describe_comparison
        from bayeside.regression import compare_models

        rows = fit.model.frame.iloc[fit.model.kept]
        with blaming("versus"):
            rivals = [self._fit(formula, rows, progress=advance) for formula in self.versus]
        if any(rival.n < fit.n for rival in rivals):
            raise InputError("versus lacks values for patients analysed; swap it with the formula", "versus")
        own = self._fit(self.formula, rows, progress=advance)
        return describe_comparison(compare_models([own, *rivals]))

    def _fit(self, formula: str, frame: "pd.DataFrame", **options: Any) -> "Fit":
        from bayeside.regression import regress

        same = {name: getattr(self, name) for name in ("event", "censored", "exposure", "cluster", "method", "meant")}
        levels = None if self.levels is None else self.levels.split(",")
        numbers: dict[str, Any] = {"draws": self.draws, "seed": self.seed, "knots": self.knots or None}
        return regress(formula, frame, self.model, levels=levels, **same, **numbers, **options)

    def _compared(self, frame: "pd.DataFrame") -> Compared | None:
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
        if not (uses := {f.transform for f in factors if tables.find_column(frame, f.column, "term") == column}):
            raise InputError(f"compare names {column!r}, which is not a term of the formula; add it", "compare")
        return bool(read_column(frame, column, uses)[1])

    def _term_priors(self, workspace: Workspace) -> dict[str, Distribution]:
        pairs = (_pair("term_prior", text, ": ", "'age: LogNormal(0, 0.05)'") for text in self.term_prior)
        return {name: measured_prior(text, workspace, "term_prior") for name, text in pairs}

    @property
    def _own_measure(self) -> Measure:
        from bayeside.regression.measures import units_of

        return units_of(self.model)

    @property
    def _on_own_measure(self) -> bool:
        return (self.measure or self._own_measure.name).strip().upper() == self._own_measure.name


def _as_an_estimate(fit: "Fit", contrast: Contrast) -> tuple[Evidence, str]:
    """What the model says of the effect under its default priors, and the end of a sentence that says so."""
    from bayeside.analyses.regress.description.conflict import effect_evidence

    effect = fit.with_default_priors.effect(*contrast.arms, contrast.measure, at=contrast.at)
    method = (
        f"the {effect.quantity.label} under the default priors, taken as an estimate with that median and 95% interval."
    )
    return effect_evidence(effect), method


def _pair(field: str, text: str, mark: str, example: str) -> tuple[str, str]:
    name, found, value = text.partition(mark)
    if not (found and name.strip() and value.strip()):
        raise InputError(f"{field} ({text!r:.100}) must be written as {example}", field)
    return name.strip(), value.strip()
