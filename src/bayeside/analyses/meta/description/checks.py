"""A pooled effect against a margin of non-inferiority, and against its stated prior."""

from dataclasses import replace

from bayeside.evidence import Evidence
from bayeside.inference.conflict import informative
from bayeside.inference.marginal import as_evidence
from bayeside.meta import MetaAnalysis, MetaRegression
from bayeside.report.distributions import with_margin
from bayeside.report.document import Document, PriorToCheck
from bayeside.report.priors import with_checks
from bayeside.report.summary import Summary


def pooled_evidence(m: MetaAnalysis | MetaRegression) -> Evidence:
    """What the studies alone say of the headline effect, with the heterogeneity integrated out."""
    alone = m if "prior" in m.default_priors else m.with_default_prior()
    return as_evidence(alone.main_effect, m.measure, m.axis)


def checked(document: Document, m: MetaAnalysis | MetaRegression, headline: Summary) -> Document:
    """The document with any margin on its forest plot and in its data, and any stated prior checked for conflict."""
    if headline.margin:
        document = replace(
            document,
            figures=[with_margin(f, headline.margin) if f.name == "forest" else f for f in document.figures],
            data={**document.data, "noninferiority": headline.margin.data(headline.prob_noninferior)},
        )
    if "prior" in m.default_priors or not informative(m.prior):
        return document
    return with_checks(document, [PriorToCheck("stated", m.prior, pooled_evidence(m))])
