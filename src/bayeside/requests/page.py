"""What an analysis says of its web page, and the words that several pages share."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field


@dataclass(frozen=True)
class Page:
    """Which of a request's fields come first, and the terms that the page explains. The form is made from the rest."""

    path: str
    tab: str
    title: str
    lead: str
    main: Mapping[str, str]
    """The fields in view, with their labels. The request's others are under "More options"."""
    terms: Mapping[str, str]
    clears: Mapping[str, str] = field(default_factory=dict)
    """For a field, the others whose example values no longer apply once it changes."""
    choices: Mapping[str, Mapping[str, str]] = field(default_factory=dict)
    off: Sequence[str] = ()
    file: str | None = None
    """The field that takes an upload."""
    quick: bool = True
    """Whether it answers at once, and so need not wait behind slow work."""


EFFECT = {
    "better": "Direction of benefit",
    "threshold": "Effects that matter",
    "community": "Effect hoped for",
    "prior": "Your prior",
}
PRIOR = {"Prior": "is what was believed before the study; the reference prior lets the data speak alone."}
INTERVAL = {"Credible interval": "is a range that holds the true value with the stated probability."}
POSTERIOR = {**PRIOR, "Posterior": "is what to believe after it.", **INTERVAL}
SCEPTIC = {"Sceptical prior": "expects no effect, and an enthusiastic one expects the effect hoped for."}
