"""A table's studies as they were read, before any pooling. It stands apart because it loads pandas."""

import math

from bayeside.analyses.meta.description import parts
from bayeside.analyses.meta.lines import Span, cell
from bayeside.evidence import MEASURES, Measure
from bayeside.inference.question import Question
from bayeside.report import words
from bayeside.report.describing import describer
from bayeside.report.document import Document, Figure, Table, TableRole, drawing
from bayeside.report.evidence import evidence_data, stated
from bayeside.report.figures.rows import draw_intervals
from bayeside.report.tables import with_reading
from bayeside.report.words import Units
from bayeside.tables.results.studies import Studies


@describer.register
def describe_studies(studies: Studies, level: float = 0.95) -> Document:
    level, measure = Question(level=level).level, MEASURES[studies.evidence[0].measure]
    pairs = list(zip(studies.labels, studies.evidence, strict=True))
    rows, lines = [], []
    for label, study in pairs[: parts.MAX_LISTED]:
        span = parts.observed(study, level)
        rows.append([label, stated(study), cell(span, Units(measure, span[2] - span[0])) if span else "none"])
        lines.append(_line(label, span, measure))
    answer = f"There {'is 1 study' if len(pairs) == 1 else f'are {len(pairs):,} studies'} of the {measure.label}."
    if len(pairs) > len(rows):
        answer += f" The first {len(rows)} are shown."
    interval = f"{words.percent(level)} confidence interval"
    caption = f"Each study's observed {measure.label} and {interval}."
    draw = drawing(draw_intervals, lines, measure, measure.null)
    document = Document(
        studies.title or "Studies",
        answer,
        tables=[Table("Studies", ["Study", "Data", f"Observed ({interval})"], rows, TableRole.STUDIES)],
        figures=[Figure("forest", caption, draw, (6.4, 1.1 + 0.28 * len(lines)))],
        data={
            "measure": measure.name,
            "count": len(pairs),
            "studies": [{"label": label, "evidence": evidence_data(study)} for label, study in pairs],
        },
        measure=measure,
    )
    return with_reading(document, studies.reading)


def _line(label: str, span: Span | None, measure: Measure) -> tuple[str, float, float, float]:
    """A count of zero puts a ratio off its axis. Such a study keeps its line, so that it is not overlooked."""
    if span is None or (measure.is_ratio and not 0 < span[0] <= span[2] < math.inf):
        return f"{label} (a count of zero)", math.nan, math.nan, math.nan
    low, value, high = span
    return label, value, low, high
