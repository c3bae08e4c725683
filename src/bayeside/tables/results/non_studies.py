"""Rows that are not studies: totals, pooled estimates, sub-headings, notes and a header that comes round again."""

import numpy as np
import pandas as pd

from bayeside.choices import OpenChoice, Option
from bayeside.tables.cells import is_figure, key
from bayeside.tables.labels import is_total
from bayeside.tables.ledger import Ledger
from bayeside.tables.origin import Origin
from bayeside.tables.results.keys import texts
from bayeside.tables.results.layouts import is_count, part_of
from bayeside.tables.results.recognition import Recognised

HEADING = "heading"
"""The column that is added to hold each row's sub-heading."""
_NEARLY_THE_SUM = 0.8
"""A typed total may be out of date, but not by more than this."""


def set_aside_prose(ledger: Ledger) -> None:
    """Leave out the lines of words between the results. Sub-headings become a column, by which rows can be chosen."""
    frame = ledger.frame
    filled = frame.notna().to_numpy()
    if frame.shape[1] < 3:
        return
    cells = frame.astype(object).to_numpy()
    first_cells = [str(row[own][0]) if own.any() else "" for row, own in zip(cells, filled, strict=True)]
    is_prose = (filled.sum(axis=1) <= 1) & ~np.array([is_figure(cell) for cell in first_cells], dtype=bool)
    headers = [key(header) for header in frame.columns]
    repeats_header = np.array(
        [
            sum(
                key(cell) in header
                for cell, header in zip(row, headers, strict=True)
                if isinstance(cell, str) and not is_figure(cell)
            )
            > 0.6 * len(headers)
            for row in cells
        ],
        dtype=bool,
    )
    is_result = ~is_prose & ~repeats_header
    if not is_result.any() or is_result.all():
        return
    ledger.leave_out(np.flatnonzero(repeats_header), "it repeats the header")
    above_a_result = is_prose & (np.arange(len(frame)) < np.flatnonzero(is_result)[-1]) & filled.any(axis=1)
    # Lines of words are sub-headings if the table opens with one. Otherwise they are studies with nothing entered.
    if above_a_result[0] and above_a_result.sum() > 1 and HEADING not in headers:
        headings = pd.Series(first_cells, index=frame.index).where(above_a_result).ffill()
        ledger.frame = Origin.of(frame).stamp(frame.assign(**{HEADING: headings}))
        rows = np.flatnonzero(above_a_result)
        ledger.leave_out(rows, "a sub-heading, with no result", [first_cells[i] for i in rows])
    rows = np.flatnonzero(is_prose & ledger.used)
    ledger.leave_out(rows, "no result is given", [first_cells[i] for i in rows if first_cells[i]])
    ledger.take(np.flatnonzero(is_result))


def set_aside_totals(ledger: Ledger, found: Recognised) -> None:
    """Leave out each row that sums up others, known by its label or by being their sum."""
    frame, column = ledger.frame, found.columns.get("study")
    labels = texts(frame, column)
    # A total's word may stand in any of the first columns, as beside an empty study number.
    leading = [texts(frame, header) for header in frame.columns[:3] if header != found.columns.get("subgroup")]
    roles = [role for role in found.values if is_count(role)]
    counts = (
        np.column_stack([found.values[role] for role in roles]).astype(float) if roles else np.zeros((len(frame), 0))
    )
    counts[list(found.absent)] = np.where(np.isnan(counts[list(found.absent)]), 0, counts[list(found.absent)])
    is_size = np.array([part_of(role) == "n" for role in roles], dtype=bool)
    named = [
        label or next((own[i] for own in leading if own[i] and is_total(own[i])), None)
        for i, label in enumerate(labels)
    ]
    says_total = np.array([name is not None and is_total(name) for name in named], dtype=bool)
    for i in np.flatnonzero(says_total).tolist():
        if column is not None and ledger.meant.name(column, named[i]):
            says_total[i] = False
    studies = np.nan_to_num(counts) * ~says_total[:, None]
    for i in np.flatnonzero(says_total).tolist():
        if column is not None and labels[i] and i not in found.problems:
            _require_a_sum(ledger, column, i, str(labels[i]), counts[i, is_size], studies[:, is_size], says_total)
        ledger.leave_out([i], "it sums up other rows", [str(named[i])])
    if len(roles) > 1 and column is not None:
        _set_aside_sums(ledger, column, labels, studies, says_total)


def _require_a_sum(
    ledger: Ledger, column: str, row: int, label: str, size: np.ndarray, sizes: np.ndarray, is_sum: np.ndarray
) -> None:
    """There is a trial called TOTAL. A row so labelled that is too small to be a total is asked about."""
    others = np.flatnonzero(is_sum)
    start = max((i + 1 for i in others if i < row), default=0)
    end = min((i for i in others if i > row), default=len(sizes))
    blocks = [block.sum() for block in (sizes[start:row], sizes[row + 1 : end]) if len(block)]
    if label.isupper() and size.size and blocks and np.nansum(size) < _NEARLY_THE_SUM * min(blocks):
        raise OpenChoice(
            f"{ledger.name}, {ledger.rows([row]).place} is labelled {label!r} but is not the sum of the rows beside it",
            [
                Option.of("meant", f"{column}={label}", "it is a study"),
                Option.of("where", f"{column}!={label}", "it is not"),
            ],
        )


def _set_aside_sums(
    ledger: Ledger, column: str, labels: list[str | None], counts: np.ndarray, is_sum: np.ndarray
) -> None:
    """Rows whose counts are all the sums of the rows above, back to the last total or to the top, or of all others."""
    since_last, since_top, in_block, in_all = np.zeros(counts.shape[1]), np.zeros(counts.shape[1]), 0, 0
    whole = counts.sum(axis=0)
    for i, row in enumerate(counts):
        # Small round numbers add up by chance, so a row with a name of its own must sum more, and close the table.
        fewest = 2 if labels[i] is None or (counts.shape[1] > 2 and row.all()) else 3
        at_an_end = labels[i] is None or i in (0, len(counts) - 1)
        sums = ((since_last, in_block), (since_top, in_all), (whole - row, int((~is_sum).sum()) - 1))
        adds_up = row.any() and at_an_end and any(size >= fewest and (row == total).all() for total, size in sums)
        if adds_up and not is_sum[i] and not ledger.meant.name(column, labels[i]):
            ledger.leave_out([i], "its counts are the sums of other rows", filter(None, [labels[i]]))
            if labels[i] is not None:
                ledger.cautions.append(
                    f"{labels[i]!r} was taken for a total, since its counts are the sums of the other rows. "
                    f"If it is a study, set meant to '{column}={labels[i]}'."
                )
            whole = whole - row
        if is_sum[i] or (not ledger.used[i] and adds_up):
            since_last, in_block = np.zeros(counts.shape[1]), 0
        else:
            since_last, since_top, in_block, in_all = since_last + row, since_top + row, in_block + 1, in_all + 1
