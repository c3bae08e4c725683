"""Each of a trial's subgroups, with the probabilities that were asked of the whole trial."""

from bayeside.analyses.meta.description import parts
from bayeside.analyses.meta.lines import cell
from bayeside.evidence import MEASURES
from bayeside.inference.question import Question
from bayeside.meta import MetaAnalysis
from bayeside.report import words
from bayeside.report.document import Document, Table
from bayeside.report.summary import Summary
from bayeside.report.words import chance

MOST_NAMED = 4
"""The subgroups that one sentence, or one row of a table, has room for."""


def subgroup_summaries(m: MetaAnalysis, question: Question) -> list[tuple[str, Summary]]:
    """Each subgroup's label and shrunken effect."""
    measure = MEASURES[m.measure]
    return [(label, Summary(own, measure, question)) for label, own in zip(m.labels, m.studies, strict=True)]


def subgroups_sentence(m: MetaAnalysis, trial: Summary) -> str:
    """Every subgroup if they are few, or else the two at the extremes, with the probability of the first threshold."""
    subgroups, units = subgroup_summaries(m, trial.question), trial.units
    every = len(subgroups) <= MOST_NAMED
    if not every:
        subgroups = [pick(subgroups, key=lambda pair: pair[1].quantiles[1]) for pick in (min, max)]
    effects = [f"{cell(summary.quantiles, units)} in {label}" for label, summary in subgroups]
    text = "After shrinkage "
    text += f"it is {words.listed(effects)}" if every else f"the subgroups range from {' to '.join(effects)}"
    if trial.cuts:
        side = trial.side(trial.cuts[0])
        chances = [f"{chance(getattr(summary.cuts[0], side))} in {label}" for label, summary in subgroups]
        text += f"; the probability that it is {side} {units.exact(trial.cuts[0].threshold)} is {words.listed(chances)}"
    return units.prose(text) + "."


def with_subgroup_probabilities(document: Document, m: MetaAnalysis, trial: Summary) -> Document:
    """The document with a table of them, and with them in each subgroup's data."""
    if len(m.labels) > parts.MAX_LISTED:
        return document
    subgroups, units = subgroup_summaries(m, trial.question), trial.units
    columns = {"Subgroup": list(m.labels)}
    for i, cut in enumerate(trial.cuts):
        side = trial.side(cut)
        heading = f"P({side} {units.exact(cut.threshold)})"
        columns[heading] = [chance(getattr(summary.cuts[i], side)) for _, summary in subgroups]
    for i, (_, low, high, _) in enumerate(trial.ranges):
        columns[f"P({units.exact_span(low, high)})"] = [chance(summary.ranges[i][-1]) for _, summary in subgroups]
    tables = []
    if len(columns) > 1:
        rows = list(zip(*columns.values(), strict=True))
        tables.append(Table("Each subgroup's probability, after shrinkage", list(columns), rows))
    shrunken = [summary.brief_data() for _, summary in subgroups]
    return document.adding(tables=tables, data={"studies": parts.studies_data(m, shrunken)})
