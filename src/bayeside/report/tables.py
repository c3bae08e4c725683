"""How a table was read, for any analysis that read one."""

from dataclasses import asdict, replace
from typing import TYPE_CHECKING, Any

from bayeside.report.document import Document, Note

if TYPE_CHECKING:  # studies that were typed in need no pandas
    from bayeside.tables.reading import Reading, Rows

_MOST_RUNS = 1000


def with_reading(document: Document, reading: "Reading") -> Document:
    """The document, with the reading at the head of its "Read as" and of its cautions, and in its data."""
    own = [note.text for note in document.notes if note.label == "Read as"]
    others = [note for note in document.notes if note.label != "Read as"]
    return replace(
        document,
        notes=[Note("Read as", " ".join([str(reading), *own])), *others],
        cautions=[*reading.cautions, *document.cautions],
        data={**document.data, "reading": _data(reading)},
    )


def _data(reading: "Reading") -> dict[str, Any]:
    def rows(part: "Rows") -> dict[str, Any]:
        return {"count": len(part), "rows": part.runs[:_MOST_RUNS], "reason": part.reason, "labels": part.labels}

    return {
        "source": reading.source,
        "unit": reading.unit,
        "rows": reading.rows,
        "used": len(reading.used),
        "columns": {column.header: column.role for column in reading.columns},
        "left_out": [rows(part) for part in reading.left_out],
        "merged": [rows(part) for part in reading.merged],
        "remarks": reading.remarks,
        "choices": [asdict(choice) for choice in reading.choices],
    }
