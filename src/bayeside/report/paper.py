"""A whole report as a run of blocks, which the HTML and Word renderers each know how to set."""

from collections.abc import Sequence
from dataclasses import dataclass

from bayeside.report.document import Document, Figure, Table


@dataclass(frozen=True)
class Heading:
    text: str
    level: int


@dataclass(frozen=True)
class Paragraph:
    """`role` is "text", "answer", "caution", "author" (what only the author can supply), "reference" or "code"."""

    text: str
    role: str = "text"


Block = Heading | Paragraph | Table | Figure


@dataclass(frozen=True)
class Paper:
    title: str
    blocks: Sequence[Block]


def plain_paper(document: Document) -> Paper:
    """One document as it stands."""
    notes = [Paragraph(note.text) for note in document.notes]
    return Paper(document.title, [Paragraph(document.answer, "answer"), *notes, *document.tables])
