"""A number needed to treat, in words and as Altman (1998) drew it."""

import math
from dataclasses import asdict

from bayeside import checks
from bayeside.evidence import MEASURES
from bayeside.inference.two_arms import NumberNeeded
from bayeside.report import words
from bayeside.report.describing import describer
from bayeside.report.document import Document, Figure, drawing
from bayeside.report.figures.number_needed import draw_number_needed
from bayeside.terms import Better

_ROUNDING_ERROR = 1e-9
"""A number needed is rounded up, but 25.000000001 is 25."""


def needed_in_words(needed: NumberNeeded, better: Better | None, from_counts: bool = False) -> str:
    """With counts, the sign says more events or fewer. A printed difference may have been taken either way round."""

    def per(n: float) -> str:
        if math.isinf(n):
            return "no difference"
        if better is not None:
            change = "one patient helped" if (n < 0) == (better == "lower") else "one patient harmed"
        elif from_counts:
            change = "one fewer event" if n < 0 else "one more event"
        else:
            change = f"one outcome changed (difference {'below' if n < 0 else 'above'} 0)"
        return f"{change} per {math.ceil(abs(n) * (1 - _ROUNDING_ERROR)):,} treated"

    through = ", through no difference," if needed.through_infinity else ""
    return (
        f"{words.capital(per(needed.median))}; the {words.percent(needed.level)} interval runs from "
        f"{per(needed.at_lower)}{through} to {per(needed.at_upper)}."
    )


@describer.register
def describe_number_needed(needed: NumberNeeded, better: Better | None = None) -> Document:
    if better is not None:
        better = "lower" if checks.choice("better", better, ("lower", "higher")) == "lower" else "higher"
    caption = f"The median and {words.percent(needed.level)} interval of the risk difference, and its number needed."
    return Document(
        "Number needed to treat",
        needed_in_words(needed, better),
        figures=[Figure("number-needed", caption, drawing(draw_number_needed, needed), (6.4, 1.8))],
        data=asdict(needed),
        measure=MEASURES["RD"],
    )
