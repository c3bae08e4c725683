"""A meta-analysis or a meta-regression under other priors."""

from dataclasses import replace
from typing import Any

from bayeside.analyses.meta.description import parts
from bayeside.analyses.meta.description.pooled import pooled_summary, slope_summaries
from bayeside.analyses.meta.description.subgroups import MOST_NAMED, subgroup_summaries
from bayeside.analyses.meta.lines import Line, cell
from bayeside.errors import AccuracyError
from bayeside.evidence import MEASURES
from bayeside.inference.question import Question
from bayeside.meta import MetaAnalysis, MetaRegression, MetaSensitivity
from bayeside.meta.analysis import Pooled
from bayeside.meta.defaults import EMPIRICAL
from bayeside.report import words
from bayeside.report.describing import describer
from bayeside.report.document import Document, Note, Role, Table, TableRole
from bayeside.report.inference import prior_name
from bayeside.report.summary import Summary
from bayeside.report.words import chance

_MOST_THRESHOLDS = 3
_ROUNDED = Note(Role.ACCURACY, "Under the other priors, small probabilities too are accurate only to about 1e-6.")


@describer.register
def describe_meta_sensitivity(result: MetaSensitivity, question: Question) -> Document:
    cautions = []
    found: dict[str, tuple[dict[str, Summary], dict[str, Any]]] = {}
    for name, m in result.analyses.items():
        if found and not m.fit.closed:  # the table shows no probability below 0.01%
            m = replace(m, fit=replace(m.fit, far_tails=False))
        try:
            found[name] = _summarised(m, question)
        except AccuracyError as error:  # one prior too extreme for these data should not cost the others
            if not found:
                raise
            cautions.append(f"The sensitivity analysis named {name!r} is left out: {error}.")
    own, level = next(iter(result.analyses.values())), question.level
    effects = {name: summaries["effect"] for name, (summaries, _) in found.items()}
    first, mean = next(iter(effects.values())), parts.mean_in_words(own)
    if isinstance(own, MetaAnalysis) and own.subgroups:
        mean = f"the whole trial's {MEASURES[own.measure].label}"
    units, sides = first.units, [first.side(cut) for cut in first.cuts[:_MOST_THRESHOLDS]]
    chances = {
        f"{side} {units.exact(first.cuts[i].threshold)}": [getattr(r.cuts[i], side) for r in effects.values()]
        for i, side in enumerate(sides)
    }
    beside = list(dict.fromkeys(key for summaries, _ in found.values() for key in summaries if key != "effect"))
    rows = [
        [
            words.capital(name),
            cell(effects[name].quantiles, units),
            *(chance(column[i]) for column in chances.values()),
            *(cell(summaries[key].quantiles, summaries[key].units) if key in summaries else "" for key in beside),
        ]
        for i, (name, (summaries, _)) in enumerate(found.items())
    ]
    header = ["Prior", f"Median ({words.percent(level)} interval)", *(f"P({where})" for where in chances), *beside]
    subject = f"{mean}{' at the average covariates' * isinstance(own, MetaRegression)}"
    medians = _between([r.quantiles[1] for r in effects.values()], units.value)
    claims = "".join(f"; the probability that it is {x} {_between(column, chance)}" for x, column in chances.items())
    lines = [Line(words.capital(name), r.quantiles) for name, r in effects.items()]
    caption = f"The median and {words.percent(level)} interval of {subject} under each prior."
    return Document(
        "Sensitivity to the prior",
        units.prose(f"Across {len(found)} analyses the median of {subject} {medians}{claims}."),
        tables=[Table(f"{words.capital(mean)} under each prior", header, rows, TableRole.BY_PRIOR)],
        notes=[
            Note(Role.METHOD, _method({name: result.analyses[name] for name in found})),
            *[_ROUNDED] * (not own.fit.closed),
        ],
        cautions=cautions,
        figures=[parts.forest("sensitivity", caption, lines, units, level, "Pooled")],
        data={"measure": own.measure, "level": level, "analyses": {name: data for name, (_, data) in found.items()}},
        references=[parts.SOURCES[x] for x in EMPIRICAL if any(parts.source(result.analyses[n]) == x for n in found)],
        measure=first.measure,
        question=question,
        priors_varied=True,
    )


def _summarised(m: Pooled, question: Question) -> tuple[dict[str, Summary], dict[str, Any]]:
    """The effect's summary and those of the table's further columns, and their data."""
    assert isinstance(m, MetaAnalysis | MetaRegression)
    measure, tau = MEASURES[m.measure], m.heterogeneity_prior
    summaries = {
        "effect": pooled_summary(m.effect() if isinstance(m, MetaRegression) else m.effect, m.measure, question)
    }
    data = {"prior": repr(m.prior), "heterogeneity_prior": tau and repr(tau), **parts.brief_data(summaries["effect"])}
    if isinstance(m, MetaRegression):
        slopes = slope_summaries(m, question.level)
        summaries |= {f"Slope of {name}": summary for name, summary in slopes.items()}
        data["slopes"] = {name: parts.brief_data(summary) for name, summary in slopes.items()}
    elif m.subgroups:  # the whole trial's effect owes nothing to the heterogeneity's prior; the subgroups' do
        subgroups = subgroup_summaries(m, question) if len(m.labels) <= MOST_NAMED else []
        summaries |= {f"In {label}": summary for label, summary in subgroups}
        data["subgroups"] = [{"label": label, **parts.brief_data(summary)} for label, summary in subgroups]
    elif tau is not None:
        summaries["A new study"] = Summary(m.prediction, measure, question)
        data["prediction"] = parts.brief_data(summaries["A new study"])
    if tau is not None:
        data["heterogeneity"] = parts.brief_data(next(iter(parts.spread_summaries(m, question.level).values())))
    return summaries, data


def _between(values: list[float], write: Any) -> str:
    low, high = write(min(values)), write(max(values))
    return f"is always {low}" if low == high else f"runs from {low} to {high}"


def _method(analyses: dict[str, Pooled]) -> str:
    (_, own), *others = analyses.items()
    taus = [(name, m.heterogeneity_prior) for name, m in others if m.prior is own.prior]
    tried = [f"{prior_name(tau)} ({name})" for name, tau in taus if tau is not None]
    changes = [f"the heterogeneity's prior changed to {words.listed(tried)}"] if tried else []
    changes += ["no heterogeneity"] * (len(tried) < len(taus))
    changes += [f"the mean's prior changed to {prior_name(m.prior)}" for _, m in others if m.prior is not own.prior]
    return f"The analysis was repeated with {'; with '.join(changes)}." if changes else "No other prior was tried."
