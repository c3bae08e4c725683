"""Labels that people write once, at the top of the block of rows that they belong to."""

import pandas as pd

from bayeside.tables.columns import column_kind
from bayeside.tables.origin import Origin
from bayeside.tables.results.keys import key_columns


def fill_blocks(frame: pd.DataFrame) -> pd.DataFrame:
    """Give each row the outcome and the subgroup written above it, so that choosing by them misses no row."""
    keys = key_columns(frame, set(), {})
    filled = {}
    for header in filter(None, (keys.get("outcome"), keys.get("subgroup"))):
        column = frame[header]
        written_once = not (column.notna() & (column == column.shift())).any()
        if column_kind(frame, header) == "labels" and column.isna().any() and pd.notna(column.iloc[0]) and written_once:
            filled[header] = column.ffill()
    return Origin.of(frame).stamp(frame.assign(**filled)) if filled else frame
