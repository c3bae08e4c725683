"""Which columns hold an estimate, and which give its precision."""

from collections.abc import Mapping
from itertools import pairwise

import numpy as np
import pandas as pd

from bayeside.choices import OpenChoice, Option
from bayeside.tables.columns import scan_numbers
from bayeside.tables.results.found import Found
from bayeside.tables.results.headers import Heading

_ESTIMATES = ("yi", "estimate", "o_minus_e")
_PRECISIONS = ("vi", "se", "lower", "upper", "p", "level")


def effect_columns(headings: list[Heading], named: Mapping[str, Heading]) -> Found:
    """An estimate goes with the limits or the error whose headers say the same: "Adjusted HR", "Adjusted lower"."""
    found = Found()
    chosen = [named[role] for role in _ESTIMATES if role in named]
    estimates = chosen or [h for h in headings if h.part in _ESTIMATES]
    if not chosen and len(estimates) > 1:
        estimates = [h for h in estimates if _has_precision(h, headings)] or estimates
    for part in ("result", "measure"):
        found.offer(part, [h for h in headings if h.part == part])
    if not estimates:
        for part in _PRECISIONS:
            found.offer(part, [h for h in headings if h.part == part and not h.words])
        return found
    if not chosen and not _are_one_result(estimates):
        options = [Option.of("column", f"{h.part}={h.header}") for h in estimates]
        found.undecided = OpenChoice("several columns hold estimates", options)
        return found
    for role in _ESTIMATES:
        found.offer(role, [h for h in estimates if h.part == role and not chosen])
    for part in _PRECISIONS:
        found.offer(part, _beside(estimates, part, headings))
    return found


def _are_one_result(estimates: list[Heading]) -> bool:
    """A ratio and its log are one result; a crude and an adjusted ratio are two."""
    parts = [h.part for h in estimates]
    measures = {h.measure for h in estimates} - {None}
    return len(set(parts)) == len(parts) and len({h.words for h in estimates}) == 1 and len(measures) <= 1


def _has_precision(estimate: Heading, headings: list[Heading]) -> bool:
    return any(h.part in _PRECISIONS and h.words <= estimate.words for h in headings) and (
        not estimate.words
        or any(h.part in _PRECISIONS and h.words == estimate.words for h in headings)
        or estimate.measure is not None
    )


def _beside(estimates: list[Heading], part: str, headings: list[Heading]) -> list[Heading]:
    """The columns that could give this part of the estimate's precision, of the closest kind that there is."""
    words, measures = estimates[0].words, {h.measure for h in estimates}
    own = [h for h in headings if h.part == part and (h.measure is None or h.measure in measures or measures == {None})]
    same_cell = [h for h in own if h.header in {estimate.header for estimate in estimates}]
    named_alike = [h for h in own if h.words == words]
    # Repeated headers, "HR, Lower, Upper, OR, Lower, Upper", are told apart by their places.
    unnamed = [h for h in own if h.words <= words or all(word.isdecimal() for word in h.words)]
    candidates = same_cell or named_alike or unnamed
    with_measure = [h for h in candidates if h.measure is not None]
    candidates = with_measure or candidates
    if len(candidates) > 1:
        on_its_scale = [h for h in candidates if h.log == (part in ("se", "vi"))]
        candidates = on_its_scale if len(on_its_scale) == 1 else candidates
    return candidates


def unnamed_limits(frame: pd.DataFrame, estimate: Heading, unused: list[Heading]) -> Option | None:
    """Two neighbouring columns that hold the estimate between them in every row, whatever their headers."""
    value = scan_numbers(frame, estimate.column)[0]
    columns = [(h, scan_numbers(frame, h.column)[0]) for h in unused[:50]]
    for (first, low), (second, high) in pairwise(columns):
        known = np.isfinite(value + low + high)
        if known.any() and np.all((low[known] < value[known]) & (value[known] < high[known])):
            return Option((("column", f"lower={first.header}"), ("column", f"upper={second.header}")))
    return None
