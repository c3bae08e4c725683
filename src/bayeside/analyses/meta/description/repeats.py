"""What is learnt by running a meta-analysis again: on some of its studies, or under a rival hypothesis."""

from collections.abc import Sequence
from dataclasses import replace

from bayeside.analyses.meta.description import parts
from bayeside.analyses.meta.lines import Line, cell
from bayeside.evidence import MEASURES
from bayeside.inference.question import Question
from bayeside.meta import MetaAnalysis
from bayeside.meta.analysis import Factor
from bayeside.progress import Progress
from bayeside.report import words
from bayeside.report.document import Document, Note, Table
from bayeside.report.hypotheses import times
from bayeside.report.summary import Summary


def with_repeats(document: Document, m: MetaAnalysis, cumulative: bool, level: float, advance: Progress) -> Document:
    """The document with the cumulative analysis, or else with each study left out in turn."""
    key, title, lead = (
        ("cumulative", "Cumulative", "+") if cumulative else ("leave_one_out", "Leave one out", "Without")
    )
    waiting, question, measure = (
        list(m.cumulative() if cumulative else m.leave_one_out()),
        Question(level=level),
        MEASURES[m.measure],
    )
    units, lines, rows, data = Summary(m.effect, measure, question).units, [], [], []
    for i, label in enumerate(m.labels):
        part = waiting.pop(0)  # so that each one's tables are freed when it has been read
        effect, tau = Summary(part.effect, measure, question), [*parts.spread_summaries(part, level).values()][:1]
        lines.append(Line(f"{lead} {label}", effect.quantiles))
        rows.append([lines[-1].label, cell(effect.quantiles, units), *(cell(t.quantiles, t.units) for t in tau)])
        data.append({"label": label, "median": effect.quantiles[1], "interval": effect.quantiles[::2]})
        if tau:
            data[-1]["heterogeneity"] = parts.brief_data(tau[0])
        advance(i + 1, len(m.labels))
    header = ["", words.capital(measure.label), "Heterogeneity (tau)"][: len(rows[0])]
    caption = f"The pooled {measure.label} " + ("as each study is added." if cumulative else "without each study.")
    lines.append(Line("All", Summary(m.effect, measure, question).quantiles, kind="summary"))
    return replace(
        document,
        tables=[*document.tables, Table(title, header, rows)],
        figures=[*document.figures, parts.forest(key.replace("_", "-"), caption, lines, units, level, "Pooled")],
        data={**document.data, key: data},
    )


def with_bayes_factors(document: Document, factors: Sequence[tuple[str, Factor]]) -> Document:
    """Each factor is named "effect" or "heterogeneity"."""
    sentences = []
    for name, factor in factors:
        sides = ["with an effect as its prior describes it", "with the null value"]
        if name == "heterogeneity":
            sides = ["with heterogeneity as its prior describes it", "with none"]
        favoured, other = sides if factor.log >= 0 else sides[::-1]
        other = other.replace("with none", "without") if factor.log >= 0 else other
        favoured = favoured.replace("with none", "without heterogeneity")
        sentences.append(f"The data are {times(abs(factor.log))} times as probable {favoured} as {other}.")
    data = {name: {"value": factor.value, "log": factor.log} for name, factor in factors}
    notes = [Note.result("Bayes factors", " ".join(sentences)), *document.notes]
    return replace(document, notes=notes, data={**document.data, "bayes_factors": data})
