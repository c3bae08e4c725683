"""Cells that hold several numbers, such as 10/100, 55 (47) and 0.80 (0.60-1.07), parted into a column for each."""

import re
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from bayeside.tables.cells import Cells
from bayeside.tables.columns import scan_numbers
from bayeside.tables.loading import is_text
from bayeside.tables.origin import Origin
from bayeside.tables.results.headers import ARM_PARTS, Heading, heading_of, naming_words, stated_level, words_in

_SAMPLE = 200
_NUMBER = r"[-+−–]?(?:\d+(?:[.,·]\d+)*|[.·]\d+) ?%?"
_COUNT = r"\d+(?:[., ]\d{3})*"
_LIMITS = rf"(?P<lower>{_NUMBER}) ?(?:to|[-–—−~;,]) ?(?P<upper>{_NUMBER})"
_STATED = r"(?:(?P<level>\d\d(?:\.\d+)?) ?% ?C[IL][ :,=]*)?"
_FORMS = {
    "fraction": rf"(?P<events>{_COUNT}) ?(?:/|of) ?(?P<n>{_COUNT})(?: ?\({_NUMBER}\))?",
    "share": rf"(?P<events>{_COUNT}) ?\([\d.,·]+ ?%\)",
    "spread": rf"(?P<mean>{_NUMBER}) ?(?:\(±? ?|±|\+/-) ?(?P<sd>{_NUMBER})\)?",
    "estimate": rf"(?P<estimate>{_NUMBER}),? ?[(\[] ?{_STATED}{_LIMITS} ?[)\]]",
    "interval": rf"[(\[]? ?{_LIMITS} ?[)\]]?",
}
_PRINTED = re.compile(r"(?is)[^a-z]*+[a-z]\D*+\d(?>.*?\b(?:CI|confidence)\b)\D*+\d")
"""A letter, a digit, the name of an interval and a digit, in that order. It never backtracks, as cells can be long."""
_NOT_RESULTS = frozenset(
    "median iqr range min max quartiles date dates period male female sex dose study trial id ref".split()
)
_ARM_WORDS = frozenset(word for words in ARM_PARTS.values() for word in words.split()) | {"se", "sem", "%"}


@dataclass(frozen=True)
class Parted:
    """The table with a column added for each piece, and the headings of all its columns."""

    frame: pd.DataFrame
    headings: list[Heading]
    guesses: dict[str, str]
    """For a header that does not say what its pieces are, what was assumed."""


def parted(frame: pd.DataFrame, headings: list[Heading]) -> Parted:
    origin, pieces = Origin.of(frame), {}
    found, guesses = [], {}
    for heading in headings:
        texts = Cells(frame[heading.column]).text() if is_text(frame[heading.column]) else None
        form = None if texts is None or heading.part == "result" else _form_of(texts, heading)
        if texts is None or form is None:
            found.append(heading)
            continue
        if form == "printed":
            found.append(replace(heading, part="result", words=frozenset()))
            continue
        extracted = texts.astype("string").str.extract(f"^{_FORMS[form]}$").dropna(axis=1, how="all")
        # A cell of another form goes whole into the first piece, where it is refused by name or is missing.
        extracted.iloc[:, 0] = extracted.iloc[:, 0].fillna(texts)
        parts, guess = _parts(form, heading, origin.stamp(extracted), frame, headings)
        if guess:
            guesses[heading.header] = guess
        for piece, part in parts.items():
            name = f"{heading.header} [{part}]"
            pieces[name] = extracted[piece]
            found.append(_heading(heading, name, part, form, origin.banners.get(heading.header, "")))
    return Parted(origin.stamp(frame.assign(**pieces)) if pieces else frame, found, guesses)


def _form_of(texts: "pd.Series[str]", heading: Heading) -> str | None:
    """The form that most of the column's cells with a digit have, if the header allows it."""
    sample = [text for text in texts.dropna().head(_SAMPLE) if re.search(r"\d", text)]
    words = set(words_in(heading.header))
    if not sample or words & _NOT_RESULTS:
        return None
    says_interval = bool(words & {"ci", "cl", "cri", "interval"})
    for form, pattern in _FORMS.items():
        if 2 * sum(bool(re.fullmatch(pattern, text)) for text in sample) > len(sample):
            if form == "fraction" and not _counts_events(heading):
                return None
            if form == "interval" and not says_interval:
                return None
            if form == "estimate" and not says_interval and heading.part not in ("estimate", "yi"):
                return None
            return form
    return "printed" if 2 * sum(bool(_PRINTED.match(text)) for text in sample) > len(sample) else None


def _counts_events(heading: Heading) -> bool:
    """Whether cells such as 40/60 are events out of patients. Under "M/F" or "Sample size (T/C)" they are not."""
    named = re.search(r"(\w+)\W*/\W*\w", heading.header)
    if named:
        return (
            named[1] in ("n", "r", "No", "no")
            or heading_of(named[1]).part == "events"
            or "events" in heading.header.lower()
        )
    return heading.part != "n"


def _parts(
    form: str, heading: Heading, extracted: pd.DataFrame, frame: pd.DataFrame, headings: list[Heading]
) -> tuple[dict[str, str], str | None]:
    """The part of a result that each piece is, and what had to be assumed."""
    words = set(words_in(heading.header))
    as_named = {str(piece): str(piece) for piece in extracted.columns}
    if form == "estimate" and heading.log:
        return as_named | {"estimate": "yi"}, None
    if form == "fraction" and words & {"persontime", "py", "exposure"}:
        return {"events": "events", "n": "exposure"}, None
    if form != "spread" or "sd" in words:
        return as_named, None
    if words & {"se", "sem"}:
        return {"mean": "yi" if heading.log else "estimate" if heading.measure else "mean", "sd": "se"}, None
    if "%" in words or _is_percentage(extracted, frame, headings):
        return {"mean": "events"}, None
    return as_named, f"The cells of {heading.header!r} were taken as a mean and its SD, which the header does not say."


def _is_percentage(extracted: pd.DataFrame, frame: pd.DataFrame, headings: list[Heading]) -> bool:
    """Whether in cells such as 12 (24.0) the second number is the first as a percentage of some column of sizes."""
    count, share = (scan_numbers(extracted, piece)[0] for piece in ("mean", "sd"))
    for size in (heading for heading in headings if heading.part == "n"):
        n = scan_numbers(frame, size.column)[0]
        known = np.isfinite(count + share + n) & (n > 0)
        if known.any() and np.mean(np.abs(100 * count[known] / n[known] - share[known]) <= 0.51) > 0.5:
            return True
    return False


def _heading(whole: Heading, name: str, part: str, form: str, banner: str) -> Heading:
    if form in ("estimate", "interval"):
        words = whole.words - {"interval", "cri", "%", "95", "90", "99"} if whole.part != "events" else frozenset()
        level = stated_level(whole.header)
        return Heading(name, whole.header, part, frozenset(words), whole.measure, level, whole.log)
    own = [word for word in words_in(whole.header) if word not in _ARM_WORDS and word.upper() != whole.measure]
    words = naming_words(own) or naming_words(words_in(banner))
    return Heading(name, whole.header, part, words - {"log"}, whole.measure, None, whole.log)
