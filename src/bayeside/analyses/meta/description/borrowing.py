"""A fitted mixture, and the prior that a new trial borrows from earlier ones."""

from dataclasses import replace

from bayeside.analyses.meta.description import parts
from bayeside.analyses.meta.description.pooled import describe_meta_analysis
from bayeside.analyses.meta.figures import draw_mixture
from bayeside.distributions import Beta, Gamma, Mixture
from bayeside.evidence import MEASURES
from bayeside.inference.question import Question
from bayeside.meta import FittedMixture, MetaAnalysis
from bayeside.report import words
from bayeside.report.describing import describer
from bayeside.report.document import Document, Figure, Note, Role, Table, TableRole, drawing
from bayeside.report.priors import describe_prior, measure_of, worth, worth_in_words
from bayeside.report.summary import Summary
from bayeside.terms import MeasureName

SCHMIDLI = (
    "Schmidli H, Gsteiger S, Roychoudhury S, O'Hagan A, Spiegelhalter D, Neuenschwander B. Robust "
    "meta-analytic-predictive priors in clinical trials with historical control information. "
    "Biometrics 2014;70:1023-1032."
)


def _components(mixture: Mixture, vague: int = 0) -> Table:
    """The last `vague` components are named so."""
    count = len(mixture.weights)
    rows = [
        [f"{i + 1}{' (vague)' if i >= count - vague else ''}", f"{weight:.4f}", words.formula(part, 5)]
        for i, (weight, part) in enumerate(zip(mixture.weights, mixture.components, strict=True))
    ]
    return Table("Mixture", ["Component", "Weight", "Distribution"], rows)


def _fit_note(fit: FittedMixture, target: str) -> Note:
    count, family = len(fit.weights), type(fit.components[0])
    components = f"{count} {family.__name__} {'component' if count == 1 else 'components'}"
    bound = ", with no shape below 1" if family in (Beta, Gamma) else ""
    return Note(
        Role.METHOD,
        f"A mixture of {components} was fitted to {target} by weighted least "
        f"squares on its probabilities{bound}. The largest error in "
        f"the probability below any value is {words.figures(fit.error, 2)}.",
    )


def _fit_figure(fit: FittedMixture, summary: Summary, robust: Mixture | None = None) -> Figure:
    caption = "The mixture and its components, against the distribution that it stands in for."
    return Figure("mixture", caption, drawing(draw_mixture, fit, summary.measure, robust))


@describer.register
def describe_fit(
    fit: FittedMixture, question: Question, *, measure: MeasureName | None = None, sd: float | None = None
) -> Document:
    document = describe_prior(fit, question, measure=measure, sd=sd)
    summary = Summary(fit, measure_of(fit, measure), Question())
    return replace(
        document,
        title="Fitted mixture",
        tables=[_components(fit), *document.tables],
        notes=[*document.notes, _fit_note(fit, "its target")],
        figures=[_fit_figure(fit, summary), *document.figures],
        data={**document.data, "largest_error": fit.error},
    )


def describe_borrowing(m: MetaAnalysis, fit: FittedMixture, prior: Mixture, sd: float | None, level: float) -> Document:
    """`prior` is the fit, or the fit made robust. `sd` is that of one patient, where the measure needs it."""
    measure, question, vague = MEASURES[m.measure], Question(level=level), len(prior.weights) - len(fit.weights)
    pooled, own = describe_meta_analysis(m, question), describe_prior(prior, question, measure=m.measure, sd=sd)
    shown = {"Exact prediction": m.prediction, "Mixture": fit, **({"Robust mixture": prior} if vague else {})}
    summaries = {name: Summary(d, measure, question) for name, d in shown.items()}
    *_, final = summaries.values()
    opening = f"From {parts.counted(m)}, the {'robust prior' if vague else 'prior'} for a new trial says that "
    answer = f"{final.sentence(opening, interval='prior')} {worth_in_words(prior, m.measure, sd)}"
    # The SD of a difference between two equal arms is twice that of one patient, for each patient in the trial.
    patient_sd = sd and sd / (1 if m.measure == "mean" else 2)
    notes = [Note(Role.PRIOR, f"The prior for the {measure.label} in the new trial is {words.formula(prior)}.")]
    notes += [*pooled.notes, _fit_note(fit, "the prediction for a new study")]
    if vague:
        share, before = words.percent(round(sum(prior.weights[-vague:]), 10)), worth_in_words(fit, m.measure, sd)
        text = f"A weight of {share} goes to the vague part, which takes over if the new trial disagrees."
        notes += [Note(Role.METHOD, text), Note.result("Before robustness", before)]
    table = parts.posterior_table(summaries | parts.spread_summaries(m, level), level)
    components = [
        {"weight": w, "family": type(part).__name__, "distribution": repr(part)}
        for w, part in zip(prior.weights, prior.components, strict=True)
    ]
    data = {
        **own.data,
        "components": components,
        "patient_sd": patient_sd,
        "largest_error": fit.error,
        "ess_before_robustness": worth(fit, m.measure, sd),
        "meta_analysis": pooled.data,
    }
    return Document(
        "A prior borrowed from earlier trials",
        answer,
        tables=[
            _components(prior, vague),
            replace(table, title="The prior"),
            *(table for table in pooled.tables if table.role == TableRole.STUDIES),
        ],
        notes=notes,
        cautions=[*pooled.cautions, *own.cautions],
        figures=[
            _fit_figure(fit, final, prior if vague else None),
            *own.figures,
            *(figure for figure in pooled.figures if figure.name in ("forest", "heterogeneity")),
        ],
        data=data,
        priors=[*(replace(used, measure=m.measure) for used in own.priors), *pooled.priors],
        references=[SCHMIDLI, *own.references, *pooled.references],
        measure=measure,
        question=question,
        patient_sd=patient_sd,
    )
