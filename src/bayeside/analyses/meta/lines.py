"""The lines of a forest plot."""

from dataclasses import dataclass

from bayeside.report.words import Units

Span = tuple[float, float, float]
"""A lower limit, a central value and an upper limit."""


@dataclass(frozen=True)
class Line:
    """A line of a forest plot. A `summary` is drawn as a diamond and a `prediction` as a bar."""

    label: str
    posterior: Span
    observed: Span | None = None
    kind: str = "study"


def cell(span: Span, units: Units) -> str:
    return f"{units.value(span[1])} ({units.span(span[0], span[2])})"
