"""A prior in words, tables and figures: what it says, what it is worth, and whether the data agree with it."""

from bayeside.report.priors.conflict import conflict_check, describe_check, with_checks
from bayeside.report.priors.size import measure_of, worth, worth_in_words
from bayeside.report.priors.stated import describe_prior, describe_priors, with_feedback

__all__ = [
    "conflict_check",
    "describe_check",
    "describe_prior",
    "describe_priors",
    "measure_of",
    "with_checks",
    "with_feedback",
    "worth",
    "worth_in_words",
]
