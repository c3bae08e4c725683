"""Saving a table, whole or not at all, so that a spreadsheet takes no text for a formula."""

import datetime
import math
import os
import re
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from bayeside.errors import InputError
from bayeside.files import replacing
from bayeside.tables.cells import all_whole, distinct, spelt
from bayeside.tables.formats.grid import distinct_names
from bayeside.tables.loading import is_text
from bayeside.tables.origin import Origin

_EXCEL_ROWS = 1_048_575
_EXCEL_TEXT = 32_767
# A signed number, or a lone sign, is safe.
_FORMULA = re.compile(r"\s*[=@]|\s*[-+](?![\d., ]*(?:[eE][-+]?\d+)?%?$)|[\t\r]")


def is_text_file(path: Path) -> bool:
    return path.suffix.lower() in (".csv", ".tsv")


def check_target(path: Path, rows: int) -> None:
    if not is_text_file(path) and path.suffix.lower() not in (".xlsx", ".parquet"):
        raise InputError(f"out ({path.name!r:.200}) must end in .csv, .tsv, .xlsx or .parquet", "out")
    if path.suffix.lower() == ".xlsx" and rows > _EXCEL_ROWS:
        raise InputError(f"{rows:,} rows are past Excel's limit of {_EXCEL_ROWS:,}; save as .csv or .parquet")
    if os.path.isdir(path) or not os.access(path.parent, os.W_OK):
        raise InputError(f"cannot write {path}: it must be a file, in a folder that exists and can be written to")


def typed(cells: pd.DataFrame, tidied: pd.DataFrame) -> pd.DataFrame:
    """A text file's columns of numbers as numbers, unless that would lose something, as it would the zeros of 007."""
    if not Origin.of(cells).delimiter:
        return cells
    table = cells.copy(deep=False)
    for i in range(cells.shape[1]):
        text, numbers = cells.iloc[:, i], tidied.iloc[:, i]
        if not isinstance(text.dtype, pd.StringDtype) and text.dtype != object:
            continue
        if not is_text(numbers) and not text.astype(str).str.contains(r"^\s*(?:0\d|\+)|%").any():
            table.isetitem(i, numbers.to_numpy())
        else:
            table.isetitem(i, text.mask(text == "").array)
    return table


def write_table(table: pd.DataFrame, path: Path, origin: Origin) -> None:
    """A CSV file keeps the delimiter and the decimal mark of the one that it came from."""
    check_target(path, len(table))
    table = table.reset_index(drop=not any(table.index.names), allow_duplicates=True)
    table.attrs = {}
    with replacing(path) as scratch:
        if is_text_file(path):
            delimiter = "\t" if path.suffix.lower() == ".tsv" else ";" if origin.delimiter == ";" else ","
            comma = origin.delimiter and (origin.decimal or origin.marks or "," * (delimiter == ";")) == ","
            _write_text(table, scratch, delimiter, "," if comma else ".")
        elif path.suffix.lower() == ".xlsx":
            _write_workbook(table, scratch)
        else:
            _write_parquet(table, scratch)


def _write_text(table: pd.DataFrame, path: Path, delimiter: str, decimal: str) -> None:
    header = _defused(pd.Series(map(str, table.columns), dtype=object))
    columns = [_defused(column) if is_text(column) else _bare(column) for _, column in table.items()]
    plain = all("".join(column.dropna()).isascii() for column in (header, *filter(is_text, columns)))
    pd.concat(columns, axis=1).to_csv(
        path,
        sep=delimiter,
        decimal=decimal,
        header=list(header),
        index=False,
        lineterminator="\r\n",  # so that a cell with either character is quoted
        encoding="utf-8" if plain else "utf-8-sig",  # without the mark, Excel garbles accents
    )


def _bare(column: "pd.Series[Any]") -> "pd.Series[Any]":
    """Counts beside a gap are held as floats, but are not written as 4.0."""
    return column.astype("Int64") if column.dtype == float and all_whole(column.dropna().to_numpy()) else column


def _defused(column: "pd.Series[Any]") -> "pd.Series[Any]":
    codes, found = distinct(column)
    texts = [f"'{text}" if _FORMULA.match(text) else text for text in map(spelt, found.tolist())]
    return pd.Series(np.array([*texts, None], dtype=object)[codes], dtype=object)


def _write_workbook(table: pd.DataFrame, path: Path) -> None:
    import xlsxwriter

    options = {"constant_memory": True, "remove_timezone": True, "use_zip64": True}
    try:
        with xlsxwriter.Workbook(path, options) as book:
            sheet, bold = book.add_worksheet("Answers"), book.add_format({"bold": True})
            day, moment = (book.add_format({"num_format": form}) for form in ("yyyy-mm-dd", "yyyy-mm-dd hh:mm:ss"))
            sheet.freeze_panes(1, 0)
            for j, name in enumerate(map(str, table.columns)):
                sheet.set_column(j, j, min(max(len(name) + 2, 12), 40))
                _write_words(sheet, 0, j, name, bold)
            for i, row in enumerate(table.itertuples(index=False, name=None), 1):
                for j, cell in enumerate(row):
                    if isinstance(cell, bool | np.bool_):
                        sheet.write_boolean(i, j, bool(cell))
                    elif (isinstance(cell, float | np.floating) and math.isfinite(cell)) or (
                        isinstance(cell, int | np.integer) and abs(int(cell)) < 10**15
                    ):
                        sheet.write_number(i, j, cell)
                    elif pd.isna(cell) is True:
                        continue
                    elif isinstance(cell, datetime.date) and cell.year >= 1900:
                        sheet.write_datetime(i, j, cell, moment if isinstance(cell, datetime.datetime) else day)
                    elif text := str(cell):
                        _write_words(sheet, i, j, text)
    except xlsxwriter.exceptions.FileCreateError as error:
        raise error.args[0] from None


def _write_words(sheet: Any, i: int, j: int, text: str, *style: Any) -> None:
    if len(text) > _EXCEL_TEXT:
        raise InputError(f"row {i + 1} has a cell past Excel's limit of {_EXCEL_TEXT:,} characters; save as .csv")
    if text.startswith("<r>") and text.endswith("</r>"):  # XlsxWriter would take it for its own markup
        sheet.write_rich_string(i, j, text[0], text[1], text[2:])
    else:
        sheet.write_string(i, j, text, *style)


def _write_parquet(table: pd.DataFrame, path: Path) -> None:
    """Parquet needs distinct headers, and one type in a column."""
    table = table.set_axis(distinct_names(table.columns), axis=1)
    for name, column in table.items():
        if column.dtype == object and len(set(map(type, column.dropna()))) > 1:
            table[name] = column.map(str, na_action="ignore")
    table.to_parquet(path, index=False)
