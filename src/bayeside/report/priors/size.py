"""What a prior is worth, in words."""

from collections.abc import Mapping
from typing import Any

from bayeside.distributions import Beta, Distribution, Gamma
from bayeside.errors import AccuracyError, InputError
from bayeside.evidence import MEASURES, Measure, find_measure
from bayeside.evidence.measures import KnownMeasure
from bayeside.priors import ess
from bayeside.priors.earlier import ONE_EVENT, parts
from bayeside.priors.explained import WorthEvents, own_measure
from bayeside.report import words

METHODS = {"elir": "ELIR", "moment": "moment", "morita": "Morita"}


def measure_of(prior: Distribution, measure: str | None = None) -> Measure:
    """The measure named, or the prior's own, or the one that its family is for, or else a nameless value."""
    if name := measure or own_measure(prior):
        return find_measure(name)
    usual = {frozenset([Beta]): "proportion", frozenset([Gamma]): "rate"}
    name = usual.get(frozenset(type(part) for _, part in parts(prior)))
    return MEASURES[name] if name else Measure("value", "value", prior.axis, None)


def worth(prior: Distribution, measure: str | None = None, sd: float | None = None) -> dict[str, Any]:
    """The effective sample size by each method (None where it has none, and `why_not` says why), and its unit."""
    kind = measure_of(prior, measure)
    unit = {"proportion": "patients", "rate": "units of person-time"}.get(kind.name)
    if isinstance(prior, WorthEvents):
        unit = "events"
    if unit:
        sd = None
    elif sd is not None:
        unit = f"observations of SD {sd:g}"
    elif kind.is_ratio or kind.name in ("VE", "SMD"):
        sd, unit = ONE_EVENT, "patients" if kind.name == "SMD" else "events in a trial with equal arms"
    found: dict[str, Any] = {"unit": unit or "patients", "why_not": {}}
    for method in METHODS:
        try:
            found[method] = ess(prior, method, sd, measure=kind.name if isinstance(kind, KnownMeasure) else None)
        except (InputError, AccuracyError) as error:
            found[method], found["why_not"][method] = None, str(error).partition("; ")[0]
    return found


def worth_in_words(prior: Distribution, measure: str | None = None, sd: float | None = None) -> str:
    """A sentence with the prior's effective sample size by ELIR and by moments, or the reason that it has none."""
    if not prior.proper:
        return "The prior is improper, so it has no effective sample size."
    return worth_sentence(worth(prior, measure, sd), ("elir", "moment"))


def worth_sentence(found: Mapping[str, Any], methods: tuple[str, ...]) -> str:
    texts: list[str] = []
    for method in methods:
        if found[method] is not None:
            unit = "" if texts else f" {found['unit']}"  # it is said once
            texts.append(f"{words.figures(found[method])}{unit} by the {METHODS[method]} method")
    sentences = [f"the effective sample size is {words.listed(texts)}"] if texts else []
    sentences += dict.fromkeys(found["why_not"][m] for m in methods if found[m] is None)
    return " ".join(words.capital(sentence) + "." for sentence in sentences)
