"""Rows of one study under labels that differ, as "Ito 2010 (30 days)" and "Ito 2010 (90 days)" do."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import replace

from bayeside.evidence import Comparison
from bayeside.tables.ledger import Ledger
from bayeside.tables.results.entries import Entry
from bayeside.tables.results.independence import shares_a_control
from bayeside.tables.results.keys import study_columns, texts
from bayeside.tables.results.recognition import Recognised

_UP_TO_THE_YEAR = re.compile(r".*?[^\W\d].*?(?<!\d)(?:19|20)\d\d(?!\d)")
_BRACKETS = re.compile(r"\s*[(\[][^()\[\]]*[)\]]$")


def relabelled(ledger: Ledger, found: Recognised, entries: list[Entry]) -> list[Entry]:
    """Give one label to rows that are related by name, and that share a control or have arms of the very same sizes.

    They are then merged or asked about, as any repeated study is.
    """
    column = found.columns.get("study")
    if column is None or ledger.meant.cover(column):
        return entries
    entries = list(entries)
    for names in _family_names(ledger, found, entries):
        families: dict[str | None, list[int]] = {}
        for i, name in enumerate(names):
            families.setdefault(name, []).append(i)
        for name, members in families.items():
            own = [entries[i] for i in members]
            if name and len({entry.label for entry in own}) > 1 and (shares_a_control(own) or _same_sizes(own)):
                for i in members:
                    entries[i] = replace(entries[i], label=name)
    return entries


def _family_names(ledger: Ledger, found: Recognised, entries: Sequence[Entry]) -> Iterator[list[str | None]]:
    """Each way to name the rows' studies: by another column that names studies, and by the start of the label."""
    years = texts(ledger.frame, found.columns.get("year"))
    for header in study_columns(ledger.frame):
        if header != found.columns["study"]:
            names = texts(ledger.frame, header)
            rows = [entry.rows[0] for entry in entries]
            yield [f"{names[row]} {years[row] or ''}".strip() if names[row] else None for row in rows]
    yield [_stem(entry.label) for entry in entries]


def _stem(label: str) -> str:
    with_year = _UP_TO_THE_YEAR.match(label)
    return with_year[0] if with_year else _BRACKETS.sub("", label)


def _same_sizes(entries: Sequence[Entry]) -> bool:
    pairs = [entry.evidence for entry in entries if isinstance(entry.evidence, Comparison)]
    sizes = {(getattr(pair.treated, "n", pair.treated), getattr(pair.control, "n", pair.control)) for pair in pairs}
    return len(pairs) == len(entries) and len(sizes) == 1
