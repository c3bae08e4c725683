"""What a report adds to an analysis unasked: other priors, a check for conflict, and each prior's worth."""

from dataclasses import replace

from bayeside.distributions import Beta
from bayeside.errors import AccuracyError, InputError
from bayeside.evidence import MEASURES
from bayeside.inference.question import Question
from bayeside.report import priors
from bayeside.report.document import Document, TableRole, UsedPrior
from bayeside.report.other_priors import default_sensitivity

_MOST_THRESHOLDS = 4
"""Each is a column, and the table must fit a page."""


def varied(document: Document) -> Document | None:
    """Its posterior under the usual other priors, unless the user has chosen some."""
    post, asked = document.posterior, document.question
    if post is None or asked is None or document.priors_varied:
        return None
    thresholds = asked.cuts(MEASURES[post.measure])[:_MOST_THRESHOLDS]
    try:
        return default_sensitivity(post, Question(thresholds=thresholds, level=asked.level, better=asked.better))
    except (InputError, AccuracyError):  # the report then asks its author for one
        return None


def with_sensitivity(document: Document) -> Document:
    """For a page: the table of priors comes straight after the figure."""
    if others := varied(document):
        document = document.including("sensitivity", replace(others, notes=()))
    return replace(document, tables=sorted(document.tables, key=lambda table: table.role != TableRole.BY_PRIOR))


def conflict_check(document: Document, others: Document | None) -> Document | None:
    """The check of every prior in the report: the analysis's own, and those of the sensitivity analysis added to it."""
    to_check = [*document.to_check, *(others.to_check if others else ())]
    if not to_check and document.posterior is None:
        return None
    return priors.conflict_check(to_check)


def worth(prior: UsedPrior, document: Document) -> str:
    """The effective sample size in words. A prior for a mean is weighed in patients with the SD that was seen."""
    if prior.measure is None and not isinstance(prior.distribution, Beta):
        return "Not computed: it is defined for a prior on one arm's value or on an effect."
    sd = document.patient_sd
    # A difference between two equal arms has twice the SD of one patient, for each patient in the trial.
    factor = {"mean": 1, "MD": 2}.get(prior.measure or "")
    return priors.worth_in_words(prior.distribution, prior.measure, sd * factor if sd and factor else None)
