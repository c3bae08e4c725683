"""Where a table came from, so that a message can name a row as the file numbers it."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace

import numpy as np
import pandas as pd

from bayeside.numerics.arrays import Index


@dataclass(frozen=True)
class Origin:
    """It travels in the frame's `attrs`, as plain values that pandas can copy and save."""

    name: str = "the table"
    starts: Sequence[int] = (0,)
    offsets: Sequence[int] = (1,)
    """From each of `starts` on, what to add to the frame's index to get the file's row."""
    delimiter: str = ""
    marks: str = ""
    """The decimal marks that the table's unambiguous numbers use."""
    decimal: str = ""
    """The decimal mark, if the user gave it."""
    other_sheets: Sequence[str] = ()
    overflowing: Sequence[int] = ()
    """The rows of a text file that have more cells than its header."""
    indexed: bool = False
    """Whether the frame's index counts the table's rows, as it does for any that was read from a file."""
    hidden: Sequence[int] = ()
    """The rows that a sheet hides, as it numbers them."""
    banners: Mapping[str, str] = field(default_factory=dict)
    """For a header, the label that stands over it in the row above, such as an arm's name."""
    title: str = ""
    """The line of words that stands just above the header."""
    blanked: Mapping[str, str] = field(default_factory=dict)
    """For a header, the labelled codes for no answer that were made missing."""
    remarks: Sequence[str] = ()
    """What was done to the file's cells that its reader should be told."""

    @classmethod
    def of(cls, frame: pd.DataFrame) -> "Origin":
        return cls(**frame.attrs.get("bayeside", {}))

    def numbered(self, rows: Index) -> "Origin":
        """The same origin, for a frame whose rows have these numbers in the file."""
        offsets = rows - np.arange(len(rows))
        starts = np.flatnonzero(np.diff(offsets, prepend=-1))
        return replace(self, starts=starts.tolist(), offsets=offsets[starts].tolist())

    def remarking(self, remark: str) -> "Origin":
        return replace(self, remarks=[*self.remarks, remark])

    def stamp(self, frame: pd.DataFrame) -> pd.DataFrame:
        # pandas copies `attrs` at every step, so only what differs from the defaults is kept.
        frame.attrs["bayeside"] = {name: value for name, value in vars(self).items() if value != _DEFAULTS[name]}
        return frame


_DEFAULTS = vars(Origin())


def row_numbers(frame: pd.DataFrame, positions: Index | None = None) -> Index:
    """The file's own numbers for the frame's rows, or for those at these positions. Otherwise rows count from 1."""
    origin = Origin.of(frame)
    positions = np.arange(len(frame)) if positions is None else positions
    if not origin.indexed or frame.index.dtype.kind not in "iu":
        return positions + 1
    index = frame.index.to_numpy()[positions]
    return np.asarray(index + np.array(origin.offsets)[np.searchsorted(origin.starts, index, side="right") - 1])


def row_number(frame: pd.DataFrame, position: int) -> int:
    return int(row_numbers(frame, np.array([position]))[0])


def where(frame: pd.DataFrame, position: int, column: str | None = None) -> str:
    """The place of that row, such as "trial.csv, row 7, column 'age'"."""
    origin, place = Origin.of(frame), f"row {row_number(frame, position)}"
    if origin.name != Origin.name:
        place = f"{origin.name}, {place}"
    elif not origin.indexed:
        place += f" (index {frame.index[position]})"
    return place if column is None else f"{place}, column {column!r:.60}"
