"""Files that store each column's type: SPSS, Stata, SAS and Parquet."""

from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any

import pandas as pd

from bayeside.tables import limits
from bayeside.tables.cells import MISSING, is_figure, key, spelt
from bayeside.tables.labels import is_no_answer
from bayeside.tables.origin import Origin

PACKAGES = {".sav": "sav", ".zsav": "sav", ".por": "por", ".dta": "dta", ".sas7bdat": "sas7bdat", ".xpt": "xport"}


def read_package(path: Path, name: str) -> pd.DataFrame:
    """Declared missing codes become missing, and codes become their labels."""
    try:
        frame, value_labels = _read(path, name, None)
    except UnicodeDecodeError:  # XPT and older Stata files do not name their encoding
        frame, value_labels = _read(path, name, "cp1252")
    origin = Origin(name)
    for column, labels in value_labels.items():
        codes = frame[column].infer_objects()
        no_answers = _codes_for_no_answer(codes, labels)
        if no_answers:
            meanings = ", ".join(f"{spelt(code)} ({labels[code]!r})" for code in no_answers)
            origin = replace(origin, blanked={**origin.blanked, column: meanings})
        frame[column] = _labelled(codes.mask(codes.isin(no_answers)), labels)
    return origin.stamp(frame)


def _read(path: Path, name: str, encoding: str | None) -> tuple[pd.DataFrame, dict[str, dict[Any, str]]]:
    """The table, if it is within the limits, and each column's labels for its codes."""
    import pyreadstat

    read = getattr(pyreadstat, f"read_{PACKAGES[path.suffix.lower()]}")
    options = {"encoding": encoding} if encoding else {}
    _, about = read(str(path), metadataonly=True, **options)
    width = max(about.number_columns, 1)
    limits.check_shape(name, about.number_rows or 0, width)
    # Some files do not declare their length: one row past the limit is enough to refuse them.
    most = {} if about.number_rows else {"row_limit": min(limits.MAX_ROWS, limits.MAX_CELLS // width) + 1}
    frame, about = read(str(path), **options, **most)
    limits.check_shape(name, *frame.shape)
    return frame, about.variable_value_labels


def _codes_for_no_answer(codes: "pd.Series[Any]", labels: Mapping[Any, str]) -> list[Any]:
    """The codes that are no values. On a scale of numbers "Don't know" is one; among categories it is a category."""
    present = set(codes.dropna().unique())
    is_scale = any(code not in labels or is_figure(labels[code]) for code in present)
    return [
        code
        for code, label in labels.items()
        if code in present and (key(label) in MISSING or (is_scale and is_no_answer(label)))
    ]


def _labelled(codes: "pd.Series[Any]", labels: Mapping[Any, str]) -> "pd.Series[Any]":
    present = set(codes.dropna().unique())
    unlabelled = present - labels.keys()
    if not unlabelled:
        order = list(dict.fromkeys(labels[code] for code in sorted(present)))
        return codes.map(labels).astype(pd.CategoricalDtype(order, ordered=not _is_alphabetical(order)))
    if not pd.api.types.is_numeric_dtype(codes):
        return codes.map(lambda code: labels.get(code, code))
    # Labels on a scale's ends leave it a number. A bound, or a code far off the scale (999), is not one.
    low, high = min(unlabelled), max(unlabelled)
    reach = max(high - low, 10)
    odd = {
        code: labels[code]
        for code in present & labels.keys()
        if not low - reach <= code <= high + reach or code < 0 <= low or labels[code].lstrip()[:1] in tuple("<>≤≥")
    }
    return codes.astype(object).map(lambda code: odd.get(code, code)) if odd else codes


def _is_alphabetical(labels: list[str]) -> bool:
    """Stata's encode and SPSS's autorecode number words by the alphabet, which says nothing of their order."""
    numbered = all(any(letter.isdigit() for letter in label) for label in labels)
    return len(labels) > 1 and not numbered and labels in (sorted(labels), sorted(labels, key=key))


def read_parquet(path: Path, name: str) -> pd.DataFrame:
    import pyarrow as pa
    import pyarrow.compute as pc
    import pyarrow.parquet as pq

    with pq.ParquetFile(path) as file:
        about, schema = file.metadata, file.schema_arrow
    limits.check_shape(name, about.num_rows, about.num_columns)
    groups = [about.row_group(i) for i in range(about.num_row_groups)]
    limits.check_bytes(name, sum(group.total_byte_size for group in groups), packed=True)
    values = sum(group.column(i).num_values for group in groups for i in range(about.num_columns))
    limits.check_cells(name, values)  # a cell may hold a list
    # Repeated text is stored once, so it is measured before it is spread over its rows.
    table, size = pq.read_table(path, read_dictionary=schema.names, partitioning=None), 0
    for part in (part for column in table.columns for part in column.chunks):
        if pa.types.is_dictionary(part.type) and not pa.types.is_primitive(part.type.value_type):
            size += pc.sum(pc.binary_length(part.dictionary).take(part.indices)).as_py() or 0
    limits.check_bytes(name, size, packed=True)
    frame = table.cast(schema).to_pandas()
    frame.attrs = {}
    return Origin(name).stamp(frame.reset_index(drop=not any(frame.index.names)))
