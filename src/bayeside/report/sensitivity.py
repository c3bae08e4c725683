"""One result under many priors."""

from dataclasses import replace
from typing import Any

from bayeside.distributions import Flat
from bayeside.errors import AccuracyError
from bayeside.evidence import MEASURES, Comparison
from bayeside.inference import Posterior
from bayeside.inference.question import Question
from bayeside.report import words
from bayeside.report.describing import describer
from bayeside.report.distributions import with_margin
from bayeside.report.document import Document, Figure, Note, PriorToCheck, Role, Table, TableRole, drawing
from bayeside.report.evidence import evidence_data
from bayeside.report.figures.forest import draw_forest
from bayeside.report.inference import GURRIN, prior_data, prior_in_words
from bayeside.report.printed import ASSUMING
from bayeside.report.priors import describe_priors
from bayeside.report.summary import Summary
from bayeside.report.words import Units, chance
from bayeside.robustness import Sensitivity, sensitivity
from bayeside.robustness.table import Analysis


def default_sensitivity(post: Posterior, question: Question) -> Document:
    """This posterior beside those under priors that need no design effect."""
    return describe_sensitivity(with_stated(sensitivity(post.evidence), post), question)


def with_stated(table: Sensitivity, post: Posterior) -> Sensitivity:
    """The table, led by the analysis under the user's own prior if there was one."""
    own = (
        {}
        if post.reference
        else {"stated": Analysis(None if post.arms or post.source else post.prior, post, headline=True)}
    )
    return replace(table, analyses={**own, **table.analyses})


@describer.register
def describe_sensitivity(result: Sensitivity, question: Question) -> Document:
    asked, measure = question, MEASURES[result.evidence.measure]
    cuts = list(dict.fromkeys([*result.thresholds, *asked.thresholds]))
    question = replace(asked, thresholds=[x for x in cuts if x != measure.null], margin=None, between=())
    summaries = {name: Summary(post, measure, question) for name, post in result.posteriors.items()}
    first = next(iter(summaries.values()))
    units, level = min((r.units for r in summaries.values()), key=lambda u: u.width), words.percent(question.level)
    sides = [first.side(cut) for cut in first.cuts]
    columns = {
        f"{side} {units.exact(cut.threshold)}": {name: getattr(r.cuts[i], side) for name, r in summaries.items()}
        for i, (cut, side) in enumerate(zip(first.cuts, sides, strict=True))
    }
    rows = [
        [words.capital(name), units.value(median), units.span(low, high), *(chance(c[name]) for c in columns.values())]
        for name, summary in summaries.items()
        for low, median, high in [summary.quantiles]
    ]
    header = ["Prior", "Median", f"{level} interval", *(f"P({where})" for where in columns)]
    given = {name: a.prior for name, a in result.analyses.items() if a.prior is not None and a.scale is None}
    given = {name: result.posteriors[name].prior if isinstance(p, Flat) else p for name, p in given.items()}
    priors = describe_priors(given, measure, "The priors", question.level)
    notes = [
        Note(Role.PRIOR, f"In the {name} row, {words.continued(prior_in_words(a.posterior))}")
        for name, a in result.analyses.items()
        if a.prior is None and isinstance(result.evidence, Comparison)
    ]
    rescaled = any(analysis.scale for analysis in result.analyses.values())
    method = "The analysis was repeated under each prior, with the same likelihood"
    method += ", and by the normal approximation on each scale, since no prior is flat on both." if rescaled else "."
    data = {
        name: {
            "prior": prior_data(post),
            "scale": result.analyses[name].scale,
            "median": summary.quantiles[1],
            "interval": summary.quantiles[::2],
            **summary.probabilities(),
        }
        for (name, summary), post in zip(summaries.items(), result.posteriors.values(), strict=True)
    }
    tables = [Table(f"The {measure.label} under each prior", header, rows, TableRole.BY_PRIOR)]
    if result.baseline is not None or result.own_differences:
        try:
            table, method_notes = _absolute(result, summaries, data)
            tables, notes = [*tables, table], [*notes, *method_notes]
        except AccuracyError as error:  # the table that was asked for still stands
            notes.append(Note.result("Risk difference", f"It is not given under each prior: {error}."))
    caption = f"The median and {level} interval of the {measure.label} under each prior; pale bars are the priors' own."
    shown = drawing(draw_forest, summaries, given, dict(list(columns.items())[:3]))
    figure = with_margin(Figure("sensitivity", caption, shown, (7.4, 1.5 + 0.36 * len(rows))), first.margin)
    return Document(
        "Sensitivity to the prior",
        units.prose(_answer(summaries, columns, units)),
        tables=[*tables, *(priors.tables if given else ())],
        notes=[*priors.notes, *notes, Note(Role.METHOD, method)],
        cautions=result.cautions,
        figures=[figure, *priors.figures],
        data={
            "measure": measure.name,
            "evidence": evidence_data(result.evidence),
            "level": question.level,
            "baseline": result.baseline,
            "analyses": data,
        },
        references=[*priors.references, *[GURRIN] * rescaled],
        to_check=[
            PriorToCheck(name, analysis.posterior.prior, analysis.posterior.evidence)
            for name, analysis in result.analyses.items()
            if analysis.prior is not None and not analysis.headline
        ],
        measure=measure,
        question=question,
        priors_varied=True,
    )


def _answer(summaries: dict[str, Summary], columns: dict[str, dict[str, float]], units: Units) -> str:
    if len(summaries) == 1:
        name, summary = next(iter(summaries.items()))
        return summary.sentence(f"Only the {name} prior was tried, under which ")

    def spread(values: dict[str, float], write: Any) -> str:
        low, high = min(values, key=values.__getitem__), max(values, key=values.__getitem__)
        if write(values[low]) == write(values[high]):
            return f"is always {write(values[low])}"
        return f"runs from {write(values[low])} ({low}) to {write(values[high])} ({high})"

    opening, label = f"Across {len(summaries)} analyses the", units.measure.label
    if not columns:
        return f"{opening} median {label} {spread({n: r.quantiles[1] for n, r in summaries.items()}, units.value)}."
    leading = next(iter(summaries.values()))
    if leading.margin:
        chances = {name: summary.prob_noninferior for name, summary in summaries.items()}
        return f"{opening} probability of {leading.noninferiority_in_words()} {spread(chances, chance)}."
    first, *others = (f"{where} {spread(column, chance)}" for where, column in list(columns.items())[:3])
    return f"{opening} probability that the {label} is {first}{''.join(f'; that it is {x}' for x in others)}."


def _absolute(result: Sensitivity, summaries: dict[str, Summary], data: dict[str, Any]) -> tuple[Table, list[Note]]:
    """The risk difference under each prior: the trial's own, or that at a baseline risk which the user gave."""
    level = next(iter(summaries.values())).question.level
    if result.own_differences:
        changes = {
            name: list(Summary(difference, MEASURES["RD"], Question(level=level)).quantiles)
            for name, difference in result.own_differences.items()
        }
        title, notes = "The risk difference under each prior", []
    else:
        assert result.baseline is not None
        changes = {name: sorted(result.absolute(summary.quantiles).tolist()) for name, summary in summaries.items()}
        risk, assumed = f"{100 * result.baseline:.3g}%", ASSUMING.get(result.evidence.measure, "")
        title = f"Change in risk from {risk}"
        notes = [Note(Role.METHOD, f"Absolute effects take a baseline risk of {risk}, as known{assumed}.")]
    units, rows = Units(MEASURES["RD"], min(high - low for low, _, high in changes.values())), []
    for name, (low, median, high) in changes.items():
        data[name]["risk_difference"] = {"median": median, "interval": [low, high]}
        rows.append([words.capital(name), units.value(median), units.span(low, high)])
    return Table(title, ["Prior", "Median", f"{words.percent(level)} interval"], rows, TableRole.BY_PRIOR), notes
