"""Rows that are not studies: totals, pooled estimates, sub-headings, notes and a header that comes round again."""

from collections.abc import Iterable, Iterator, Sequence

import numpy as np
import pandas as pd

from bayeside.choices import OpenChoice, Option
from bayeside.errors import InputError
from bayeside.numerics.arrays import Array
from bayeside.tables.cells import is_figure, key
from bayeside.tables.labels import is_pooled
from bayeside.tables.ledger import Ledger
from bayeside.tables.results.keys import TITLE, texts
from bayeside.tables.results.layouts import is_count, part_of
from bayeside.tables.results.recognition import NOT_REPORTED, Recognised
from bayeside.tables.selection import Mask

HEADING = "heading"
"""The column that is added to hold each row's sub-heading."""
_MOST_OF_A_HEADER = 0.6
_NEARLY_THE_SUM = 0.8
"""A typed total may be out of date, but not by more than this."""


def set_aside_prose(ledger: Ledger) -> None:
    """Leave out the lines of words between the results. Sub-headings become a column, by which rows can be chosen."""
    frame = ledger.frame
    if frame.shape[1] < 3:
        return
    cells, filled = frame.to_numpy(object), frame.notna().to_numpy()
    lines = {int(i): "".join(map(str, cells[i][filled[i]])) for i in np.flatnonzero(filled.sum(axis=1) <= 1)}
    lines = {i: text for i, text in lines.items() if not is_figure(text)}
    headers = [key(header) for header in frame.columns]
    _refuse_other_headers(ledger, cells, headers)
    repeats = [i for i, row in enumerate(cells) if _repeats_header(row, headers)]
    results = np.setdiff1d(np.arange(len(frame)), [*lines, *repeats]).astype(np.intp)
    if len(results) in (0, len(frame)):
        return
    ledger.leave_out(repeats, "it repeats the header")
    titles = {i - 1: lines[i - 1] for i in repeats if lines.get(i - 1)}
    if titles:
        first = ledger.origin.title or "the first"
        ledger.replace(TITLE, pd.Series({0: first} | titles).reindex(range(len(frame))).ffill().to_numpy(object))
        ledger.leave_out(list(titles), "the title of a further table", titles.values())
    # Lines of words are sub-headings if the table opens with one. Otherwise they are studies with nothing entered.
    headings = {i: text for i, text in lines.items() if text and i < results[-1]}
    if 0 in headings and len(headings) > 1 and HEADING not in headers:
        ledger.replace(HEADING, pd.Series(headings).reindex(range(len(frame))).ffill().to_numpy(object))
        ledger.leave_out(list(headings), "a sub-heading, with no result", headings.values())
    others = [i for i in lines if ledger.used[i]]
    ledger.leave_out(others, NOT_REPORTED, filter(None, (lines[i] for i in others)))
    ledger.take(results)
    ledger.retidy()


def _refuse_other_headers(ledger: Ledger, cells: Iterable[Sequence[object]], headers: list[str]) -> None:
    """A second table under the first, with the same columns in another order, would be read in the first's."""
    for i, row in enumerate(cells):
        moved = [x for x, header in zip(row, headers, strict=True) if isinstance(x, str) and key(x) != header]
        if len(moved) > 1 and sum(key(cell) in headers for cell in moved) > max(1, len(moved) / 2):
            place = f"{ledger.name}, {ledger.rows([i]).place}"
            raise InputError(f"{place} is a second header, with the columns in another order; give all rows one order")


def _repeats_header(row: Iterable[object], headers: list[str]) -> bool:
    words = [(cell, header) for cell, header in zip(row, headers, strict=True) if isinstance(cell, str)]
    least = _MOST_OF_A_HEADER * len(headers)
    return len(words) > least and sum(not is_figure(cell) and key(cell) in header for cell, header in words) > least


def set_aside_totals(ledger: Ledger, found: Recognised) -> None:
    """Leave out each row that sums up others, known by its label or by being their sum."""
    column = found.columns.get("study")
    labels = texts(ledger.frame, column)
    labelled = _labelled_totals(ledger, labels)
    totals = {i: name for i, name in labelled if not ledger.meant.name(str(column), name)}
    is_total_row = np.isin(np.arange(len(labels)), list(totals))
    roles = [role for role in found.values if is_count(role)]
    by_role = np.array([found.values[role] for role in roles], dtype=float).reshape(len(roles), len(labels))
    counts = np.nan_to_num(by_role.T)
    sizes = counts[:, [part_of(role) == "n" for role in roles]].sum(axis=1)
    for i, name in totals.items():
        if column is not None and labels[i] and sizes[i]:
            _require_a_sum(ledger, column, i, name, sizes, is_total_row)
        ledger.leave_out([i], "it sums up other rows", [name])
    if len(roles) > 1 and column is not None:
        _set_aside_sums(ledger, column, labels, counts * ~is_total_row[:, None], is_total_row)


def _labelled_totals(ledger: Ledger, labels: list[str | None]) -> Iterator[tuple[int, str]]:
    """In a row with no label of its own, a total's word may stand in any of the first columns."""
    leading = [texts(ledger.frame, header) for header in ledger.frame.columns[:3]] if None in labels else []
    for i, label in enumerate(labels):
        names = [label] if label else [column[i] for column in leading]
        yield from [(i, name) for name in names if name and is_pooled(name)][:1]


def _require_a_sum(ledger: Ledger, column: str, row: int, label: str, sizes: Array, is_total_row: Mask) -> None:
    """There is a trial called TOTAL. A row so labelled that is too small to be a total is asked about."""
    totals = np.flatnonzero(is_total_row)
    start = max((i + 1 for i in totals if i < row), default=0)
    end = min((i for i in totals if i > row), default=len(sizes))
    blocks = [block.sum() for block in (sizes[start:row], sizes[row + 1 : end]) if len(block)]
    if label.isupper() and blocks and sizes[row] < _NEARLY_THE_SUM * min(blocks):
        question = f"{ledger.name}, {ledger.rows([row]).place} is labelled {label!r} but is not a sum of other rows"
        keep = Option.of("meant", f"{column}={label}", "it is a study")
        raise OpenChoice(question, [keep, Option.of("where", f"{column}!={label}", "it is not")])


def _set_aside_sums(ledger: Ledger, column: str, labels: list[str | None], counts: Array, is_total_row: Mask) -> None:
    """Rows whose counts are all the sums of the studies above, back to the last total or to the top, or of all others.

    Small round numbers add up by chance. So a row with a name of its own must stand first or last, and sum more.
    """
    is_study = ~is_total_row
    for i in (i for i, label in enumerate(labels) if label is None or i in (0, len(labels) - 1)):
        start = max(np.flatnonzero(~is_study[:i]) + 1, default=0)
        others = np.flatnonzero(is_study & (np.arange(len(labels)) != i))
        blocks = [others[(start <= others) & (others < i)], others[others < i], others]
        fewest = 2 if labels[i] is None or (counts.shape[1] > 2 and counts[i].all()) else 3
        adds_up = any(len(rows) >= fewest and (counts[rows].sum(axis=0) == counts[i]).all() for rows in blocks)
        if not (is_study[i] and counts[i].any() and adds_up) or ledger.meant.name(column, labels[i]):
            continue
        is_study[i] = False
        ledger.leave_out([i], "its counts are the sums of other rows", filter(None, [labels[i]]))
        if labels[i] is not None:
            ledger.cautions.append(
                f"{labels[i]!r} was taken for a total, since its counts are the sums of the other rows. "
                f"If it is a study, set meant to '{column}={labels[i]}'."
            )
