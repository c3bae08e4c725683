"""A Griffe extension that shows the doctest at the end of a docstring as code."""

import re
import textwrap

import griffe


class TitleExamples(griffe.Extension):
    """Our docstrings end in a bare doctest, which Markdown would take for a quotation."""

    def on_instance(self, *, obj, **_):
        start = obj.docstring and re.search(r"(?m)^>>> ", obj.docstring.value)
        if start:
            prose, example = obj.docstring.value[: start.start()], obj.docstring.value[start.start() :]
            obj.docstring.value = f"{prose}Examples:\n{textwrap.indent(example, '    ')}"
