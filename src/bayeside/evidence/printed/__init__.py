"""Reads results as journals print them, from one result to a whole abstract.

Everything that looks like a result is accounted for: it becomes an estimate, is known to be something else, or is
listed as unreadable, with why. Each stage has a file, in this order:

    tokens      sentences, clauses and brackets; numbers, names and P values
    intervals   pairs of limits, and their labels
    pairing     the estimate, standard error and P value of each interval
    naming      the name that governs each estimate
    signs       signs that are given in words
    counts      each arm's events and patients
    outcomes    the outcome's name, and whether it is primary
    accounting  all of these as one record for each result
    measuring   the measure and the unit to analyse it in
    building    the `Estimate`, with `rounding` and `consistency`
    listing     the list, and the choice of one result

`lexicon` holds the classes of words that they share. No stage looks more than a fixed number of tokens from what it is
reading, or beyond the next result, so the time taken is proportional to the length of the text.
"""

from bayeside.evidence.printed.listing import Finding, SeveralResults, findings, read_result

__all__ = ["Finding", "SeveralResults", "findings", "read_result"]
