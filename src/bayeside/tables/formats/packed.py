"""A look inside an .xlsx file before it is loaded.

The loader holds a sheet as a full rectangle and copies repeated text into every cell, so a file of a few kilobytes
can ask for all the memory there is. It also gives a formula that was never worked out as an empty cell, or as 0.
"""

import posixpath
from collections.abc import Callable
from dataclasses import dataclass, field
from functools import lru_cache
from pathlib import Path
from xml.parsers import expat
from zipfile import ZipFile

from bayeside.tables import limits

Attributes = dict[str, str]


@dataclass
class Packed:
    path: Path
    name: str
    lengths: list[int] = field(default_factory=list)
    """The length of each shared text."""
    sheets: dict[str, str] = field(default_factory=dict)
    """Where each sheet is in the archive."""
    uncalculated: bool = False
    """Whether the program that wrote it left the formulas for the spreadsheet to work out."""
    hidden: dict[str, list[int]] = field(default_factory=dict)
    """The hidden rows of each sheet that has been looked at, from 1."""

    @classmethod
    def checked(cls, path: Path, name: str) -> "Packed":
        packed, targets = cls(path, name), dict[str, str]()
        with ZipFile(path) as archive:
            limits.check_bytes(name, sum(member.file_size for member in archive.infolist()), packed=True)
            if archive.testzip():  # the sizes are only declared, and this holds each part to its own
                raise ValueError("it is damaged")

        def start(tag: str, attributes: Attributes) -> None:
            if (tag := _local(tag)) == "si":
                packed.lengths.append(0)
            elif tag == "sst":
                limits.check_cells(name, int(attributes.get("uniqueCount", 0)))
            elif tag == "calcPr":
                packed.uncalculated = attributes.get("fullCalcOnLoad") in ("1", "true")
            elif tag == "Relationship":
                targets[attributes["Id"]] = posixpath.join("xl", attributes["Target"]).lstrip("/")
            elif tag == "sheet":
                (link,) = (value for key, value in attributes.items() if _local(key) == "id")
                packed.sheets[attributes["name"]] = targets.get(link, "")

        def text(characters: str) -> None:
            if packed.lengths:
                packed.lengths[-1] += len(characters)

        for part in ("xl/_rels/workbook.xml.rels", "xl/workbook.xml", "xl/sharedStrings.xml"):
            packed._walk(part, start, text)
        return packed

    def unsaved_in(self, title: str) -> dict[int, list[int]]:
        """The columns of each row's formulas that have no result, from 0, once the sheet is within the limits."""
        unsaved: dict[int, list[int]] = {}
        hidden = self.hidden[title] = []
        row = column = height = width = size = 0
        kind, inside, formula = "", False, False

        def saved() -> None:
            nonlocal formula
            formula = False
            unsaved[row - 1].pop()

        def start(tag: str, attributes: Attributes) -> None:
            nonlocal row, column, height, width, kind, inside, formula
            inside = (tag := _local(tag)) == "v"
            if tag == "extLst":  # the rules of formats and drop-down lists, which follow, have formulas too
                column = 0
            if tag == "c":
                kind, column, formula = attributes.get("t", ""), column + 1, False
                if place := attributes.get("r"):
                    letters = place.rstrip("0123456789")
                    row, column = int(place[len(letters) :]), _column(letters)
            elif tag == "row":
                row, column = int(attributes.get("r", row + 1)), 0
                if attributes.get("hidden") in ("1", "true") and row <= limits.MAX_ROWS:
                    hidden.append(row)
            elif (inside or tag in ("is", "f")) and (row > height or column > width):
                height, width = max(row, height), max(column, width)
                limits.check_shape(self.name, height - 1, width)
            if tag == "f" and column:
                formula = True
                unsaved.setdefault(row - 1, []).append(column - 1)
            elif formula and kind == "str" and inside and not self.uncalculated:  # its result may be empty text
                saved()

        def text(characters: str) -> None:
            nonlocal size, inside
            if inside and kind == "s" and (size := size + self.lengths[int(characters)]) > limits.MAX_BYTES:
                limits.check_bytes(self.name, size, packed=True)
            # Libraries that write formulas put 0 where the result would go.
            if inside and formula and not (self.uncalculated and characters == "0"):
                saved()
            inside = False

        if not self._walk(self.sheets.get(title, ""), start, text):
            raise ValueError(f"sheet {title!r} is not where it should be")
        return {i: columns for i, columns in unsaved.items() if columns}

    def _walk(self, part: str, start: Callable[[str, Attributes], None], text: Callable[[str], None]) -> bool:
        with ZipFile(self.path) as archive:
            found = [member for member in archive.infolist() if member.filename.lower() == part.lower()]
            for member in found:
                parser = expat.ParserCreate()
                parser.buffer_text, parser.StartElementHandler, parser.CharacterDataHandler = True, start, text
                with archive.open(member) as file:
                    while block := file.read(2**22):
                        parser.Parse(block)
        return bool(found)


@lru_cache(256)
def _local(tag: str) -> str:
    return tag.rpartition(":")[2]


@lru_cache(limits.MAX_COLUMNS)
def _column(letters: str) -> int:
    return sum((ord(letter) - 64) * 26**i for i, letter in enumerate(reversed(letters.upper()[:7])))
