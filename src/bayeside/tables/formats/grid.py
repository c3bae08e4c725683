"""Finding the table among the rows of a text file or a sheet."""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from itertools import chain, islice, zip_longest
from statistics import median_high
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa

from bayeside.errors import InputError
from bayeside.tables import limits
from bayeside.tables.cells import all_whole, is_figure, key, spelt
from bayeside.tables.formats.banners import header_in
from bayeside.tables.origin import Origin

Row = Sequence[Any]
SAMPLE = 200
_BLOCK = 2_000


def table_in(rows: Iterable[Row], origin: Origin) -> pd.DataFrame:
    """The cells under the header, as they were, without any title above, empty rows or footnotes below."""
    numbered = _filled(rows, origin)
    sample = list(islice(numbered, SAMPLE))
    if not sample:
        raise InputError(f"{origin.name} is empty")
    at, header, banners = header_in([row for _, row in sample], _header(sample))
    first = sample[at][0]
    above = [spelt(cell).strip() for cell in sample[at - 1][1] if str(cell).strip()] if at else []
    origin = replace(origin, banners=banners, title=above[0] if len(above) == 1 else "")
    if all(is_figure(cell) for cell in header if str(cell).strip()):
        raise InputError(f"{origin.name} has no header: row {first} holds numbers; name each column in a row above")
    if origin.delimiter and _has_row_names(header, [row for _, row in sample[at + 1 :]]):
        header = ["", *header]
    body = chain(sample[at + 1 :], numbered)
    width, usual = len(header), median_high(len(row) for _, row in sample[at:])
    numbers: list[int] = []
    overflowing, blocks = [], []
    while block := list(islice(body, _BLOCK)):
        if origin.delimiter:
            # A surplus cell counts even if it is empty, since those before it may have been pushed along.
            overflowing += [
                n for n, row in block if len(row) > width and "".join(row[width - (len(row) > usual) :]).strip()
            ]
        numbers += [n for n, _ in block]
        limits.check_shape(origin.name, len(numbers), len(header))
        columns = list(zip_longest(*(row for _, row in block), fillvalue=""))
        if origin.delimiter and len(columns) > width:  # the surplus stays with the last cell, so nothing is lost
            columns[width - 1 :] = [tuple(_rejoined(row[width - 1 :], origin.delimiter) for _, row in block)]
        columns += [("",) * len(block)] * (len(header) - len(columns))
        blocks.append([pa.array(c, pa.large_string()) if origin.delimiter else np.array(c, object) for c in columns])
    if not numbers:
        raise InputError(f"{origin.name} has a header in row {first}, but no rows under it")
    cells = {}
    for i, (name, parts) in enumerate(zip(header, zip(*blocks, strict=True), strict=True)):
        column = pa.chunked_array(parts).to_pandas() if origin.delimiter else _stored(np.concatenate(parts))
        if str(name).strip() or (column.notna() & (column != "")).any():
            cells[i] = column
    frame, rows_at = pd.DataFrame(cells), np.array(numbers)
    frame.columns = pd.Index([spelt(header[i]) for i in cells])
    if frame.shape[1] == 1:  # with one column, an empty line is a missing value
        frame, rows_at = frame.set_axis(rows_at), np.arange(rows_at[0], rows_at[-1] + 1)
        frame = frame.reindex(rows_at).reset_index(drop=True)
    end = _before_footnotes(frame, rows_at)
    if end < len(frame):
        origin = origin.remarking(f"The notes under the table, from row {rows_at[end]}, were not read.")
    overflowing = np.flatnonzero(np.isin(rows_at[:end], overflowing)).tolist()
    return replace(origin, overflowing=overflowing).numbered(rows_at[:end]).stamp(frame.iloc[:end])


def _filled(rows: Iterable[Row], origin: Origin) -> Iterator[tuple[int, Row]]:
    for number, row in enumerate(rows, 1):
        if len(row) > limits.MAX_COLUMNS or number > limits.MAX_ROWS + SAMPLE:
            limits.check_shape(origin.name, number, len(row))
        if len(row) == 1 and origin.delimiter and row[0].startswith("```"):  # a code fence, pasted with the table
            continue
        if "".join(row).strip() if origin.delimiter else any(str(cell).strip() for cell in row):
            yield number, row


def _rejoined(cells: Row, delimiter: str) -> str:
    return delimiter.join(cells if "".join(cells[1:]).strip() else cells[:1])


def _header(sample: list[tuple[int, Row]]) -> int:
    """The fullest row above the first row of data. Of equals it is the first that no empty row follows."""
    filled = [sum(bool(str(cell).strip()) for cell in row) for _, row in sample]
    figures = [any(map(is_figure, row)) for _, row in sample]
    usual = median_high(filled)
    data = (i for i in range(1, len(sample)) if figures[i] and 2 * min(filled[i], max(filled[:i])) > usual)
    stop = next(data, None)
    if stop is None:  # among labels alone, a row with a remark beside it is fuller than the header
        stop, filled = len(sample), [min(size, usual) for size in filled]

    def merit(i: int) -> tuple[int, bool, bool, int]:
        # Row 1 is a title, and not a header with a gap under it, if the next row too has no numbers.
        title = i + 1 < stop < len(sample) and sample[i + 1][0] > sample[i][0] + 1
        return filled[i], not figures[i] or stop == len(sample), not title, -i

    return max(range(stop), key=merit)


def _has_row_names(header: Row, rows: list[Row]) -> bool:
    """R's write.table leaves out the header of its first column, which numbers the rows."""
    return bool(rows) and all(len(row) == len(header) + 1 and row[0] == str(i) for i, row in enumerate(rows, 1))


def _stored(cells: Any) -> "pd.Series[Any]":
    cells[cells == ""] = None
    column = pd.Series(cells, dtype=object).infer_objects()
    return column.astype(np.int64) if column.dtype.kind == "f" and all_whole(column.to_numpy()) else column


def _before_footnotes(frame: pd.DataFrame, rows: Any) -> int:
    """The number of rows before any closing lines of prose that an empty row parts from the table."""
    end = len(frame)
    for i in range(len(frame) - 1, max(len(frame) - 20, 0), -1) if frame.shape[1] > 1 else ():
        filled = [cell for cell in frame.iloc[i].dropna() if str(cell).strip()]
        if len(filled) > 1 or " " not in key(filled[0]) or is_figure(filled[0]):
            break
        if rows[i] > rows[i - 1] + 1:
            end = i
    return end


def distinct_names(header: Iterable[object]) -> list[str]:
    """Headers without stray spaces. Repeated ones are all numbered, so that none is ever taken for another."""
    names = [" ".join(str(name).replace("\ufeff", "").split()) or f"column {i}" for i, name in enumerate(header, 1)]
    totals, seen = Counter(names), Counter[str]()
    for i, name in enumerate(names):
        while totals[name] > 1 and (names[i] == name or names[i] in totals):
            seen[name] += 1
            names[i] = f"{name} ({seen[name]})"
    return names
