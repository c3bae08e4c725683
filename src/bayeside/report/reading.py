"""How a table was read, as a document of its own."""

from bayeside.report.describing import describer
from bayeside.report.document import Document, Figure, Table, drawing
from bayeside.report.figures.rows import draw_counts
from bayeside.report.tables import reading_data
from bayeside.tables.reading import Reading


@describer.register
def describe_reading(reading: Reading) -> Document:
    columns = [[column.header, column.role or "not used"] for column in reading.columns]
    tables = [Table("Columns", ["Header", "Read as"], columns)]
    set_apart = [
        [fate, f"{len(part):,}", part.place, part.reason]
        for fate, parts in (("Merged", reading.merged), ("Left out", reading.left_out))
        for part in parts
    ]
    if set_apart:
        tables.append(Table("Rows set apart", ["", "Rows", "Where", "Why"], set_apart))
    counts = {"Used": len(reading.used)}
    for part in reading.left_out:
        label = f"Left out: {part.reason}"
        counts[label] = counts.get(label, 0) + len(part)
    caption = "The rows that were used, and those left out for each reason."
    return Document(
        "How the table was read",
        str(reading),
        tables=tables,
        cautions=reading.cautions,
        figures=[Figure("rows", caption, drawing(draw_counts, counts), (6.4, 1.1 + 0.45 * len(counts)))],
        data=reading_data(reading),
    )
