"""A paper as the bytes of the file that its name asks for. Each renderer is loaded only when it is needed."""

from bayeside.report.paper import Paper


def encode(paper: Paper, ending: str) -> bytes:
    """As Word for ".docx", and otherwise as HTML."""
    if ending.lower() == ".docx":
        from bayeside.report.render.word import as_word

        return as_word(paper)
    from bayeside.report.render.page import as_page

    return as_page(paper)
