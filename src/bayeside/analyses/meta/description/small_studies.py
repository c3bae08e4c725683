"""What a review says when its small studies disagree with its large ones."""

from dataclasses import replace

from bayeside.analyses.meta.description import parts
from bayeside.analyses.meta.figures import draw_funnel
from bayeside.analyses.meta.lines import cell
from bayeside.evidence import MEASURES
from bayeside.meta import MetaAnalysis
from bayeside.meta.small_studies import SmallStudyTest
from bayeside.report import words
from bayeside.report.document import Document, Figure, Note, Role, drawing
from bayeside.report.words import Units

REFERENCES = (
    "Thompson SG, Sharp SJ. Explaining heterogeneity in meta-analysis: a comparison of methods. "
    "Stat Med 1999;18:2693-2708.",
    "Harbord RM, Egger M, Sterne JAC. A modified test for small-study effects in meta-analyses of controlled trials "
    "with binary endpoints. Stat Med 2006;25:3443-3457.",
    "Pustejovsky JE, Rodgers MA. Testing for funnel plot asymmetry of standardized mean differences. "
    "Res Synth Methods 2019;10:57-71.",
)
_METHOD = (
    "Small studies were compared with large ones by the regression test of Thompson and Sharp (1999), with "
    "imprecision taken from the sample sizes where they are known (Pustejovsky and Rodgers 2019) and counts entered "
    "by their efficient scores (Harbord et al. 2006)."
)


def disagreement(m: MetaAnalysis, units: Units, level: float) -> str:
    """The sentences that follow the headline. Empty unless the test finds a disagreement."""
    test = m.small_studies
    if test is None or not test.disagree:
        return ""
    largest = parts.observed(m.evidence[test.largest], level)
    assert largest is not None  # only studies that say something are tested
    return units.prose(
        f"But the small studies disagree with the large ones ({_p(test)}), so this pooled value may mislead: the "
        f"smaller the study, the {test.small_are} its {MEASURES[m.measure].label}. The largest, "
        f"{m.labels[test.largest]}, found {cell(largest, units)}."
    )


def with_small_studies(document: Document, m: MetaAnalysis, units: Units) -> Document:
    """The document with the test's result, method and funnel plot, if the test could be run."""
    test = m.small_studies
    if test is None:
        return replace(document, data={**document.data, "small_studies": None})
    data = {
        "disagree": test.disagree,
        "p_value": test.p_value,
        "t": test.statistic,
        "df": test.df,
        "small_are": test.small_are,
        "largest": m.labels[test.largest],
    }
    finding = f"The test of small against large studies gives t = {test.statistic:.2f} on {test.df} df ({_p(test)})."
    if test.disagree:
        finding += " Unpublished results, weaker methods or different patients in the small studies could each do this."
    caption = f"Each study's observed {MEASURES[m.measure].label} against its size, with the pooled value."
    return replace(
        document,
        notes=[*document.notes, Note.result("Small studies", finding), Note(Role.METHOD, _METHOD)],
        figures=[*document.figures, Figure("funnel", caption, drawing(draw_funnel, m, units))],
        data={**document.data, "small_studies": data},
        references=[*document.references, *REFERENCES],
    )


def _p(test: SmallStudyTest) -> str:
    value = words.p_value(test.p_value)
    return f"P {value[0]} {value[1:]}" if value[0] in "<>" else f"P = {value}"
