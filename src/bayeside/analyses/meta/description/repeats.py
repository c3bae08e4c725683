"""What is learnt by running a meta-analysis again: on some of its studies, or under a rival hypothesis."""

from collections.abc import Sequence
from dataclasses import replace

from bayeside.analyses.meta.description import parts
from bayeside.analyses.meta.lines import Line, cell
from bayeside.evidence import MEASURES
from bayeside.inference import BayesFactor
from bayeside.inference.question import Question
from bayeside.meta import MetaAnalysis
from bayeside.progress import Progress
from bayeside.report import words
from bayeside.report.document import Document, Note, Table
from bayeside.report.hypotheses import factor_data, factor_in_words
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
            data[-1]["heterogeneity"] = tau[0].brief_data()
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


def with_bayes_factors(document: Document, factors: Sequence[tuple[str, BayesFactor]]) -> Document:
    """Each factor is named "effect" or "heterogeneity"."""
    note = Note.result("Bayes factors", " ".join(factor_in_words(factor) for _, factor in factors))
    data = {name: factor_data(factor) for name, factor in factors}
    return replace(document, notes=[note, *document.notes]).adding(data={"bayes_factors": data})
