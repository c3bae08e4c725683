"""The mixtures that the R package RBesT saves as JSON, whose scale is not always ours."""

from dataclasses import asdict, dataclass
from typing import Any

from bayeside import checks
from bayeside.distributions import Beta, Distribution, Gamma, Mixture, Normal
from bayeside.errors import InputError
from bayeside.evidence import Measure
from bayeside.numerics.maps import EXP, EXPIT, IDENTITY, Map
from bayeside.priors.earlier import parts
from bayeside.priors.explained import WorthEvents
from bayeside.terms import MeasureName


@dataclass(frozen=True)
class _Class:
    """One of RBesT's classes of mixture."""

    family: type[Beta | Gamma | Normal]
    rows: tuple[str, str, str]
    likelihood: str
    measure: MeasureName | None


_CLASSES = {
    "betaMix": _Class(Beta, ("w", "a", "b"), "binomial", "proportion"),
    "gammaMix": _Class(Gamma, ("w", "a", "b"), "poisson", "rate"),
    "normMix": _Class(Normal, ("w", "m", "s"), "normal", None),
}
_SCALES: dict[str, Map] = {"identity": IDENTITY, "log": EXP, "logit": EXPIT}
_MOSTLY_POSSIBLE = 0.95
"""A normal mixture with this much of its mass on possible risks or rates might be meant in those very units."""


def from_json(content: dict[str, Any], wanted: Measure | None) -> tuple[Distribution, MeasureName | None, float | None]:
    """The prior in clinical units, its measure if the file shows it, and the SD of one observation."""
    meta = {key: value[0] if isinstance(value, list) and value else value for key, value in content["meta"].items()}
    if meta["class"] not in _CLASSES:
        raise InputError(f"it holds a {meta['class']!r:.40}; only beta, gamma and normal mixtures can be read")
    kind = _CLASSES[meta["class"]]
    mixture = Mixture([(w, kind.family(first, second)) for w, first, second in zip(*content["comp"], strict=True)])
    checks.require(mixture.rows is None, "its components must be single numbers")
    # A link only sets the scale on which RBesT reports a mixture. The components themselves are never linked.
    linked = checks.choice("link", meta.get("link", "identity"), _SCALES) != "identity"
    scale = _SCALES[checks.choice("scale", meta.get("scale", "identity"), _SCALES)]
    if kind.family is Normal and wanted is not None and "scale" not in meta and not linked:
        scale = _scale_for(mixture, wanted)
    components = [(w, part if scale == IDENTITY else part.transform(scale)) for w, part in parts(mixture)]
    prior = Mixture(components) if len(components) > 1 else components[0][1]
    if kind.family is Gamma and meta.get("likelihood") == "exp":
        prior = WorthEvents.of(prior, kind.measure)
    return prior, kind.measure, meta.get("sigma")


def _scale_for(mixture: Mixture, measure: Measure) -> Map:
    """RBesT models a ratio or a rate by a normal mixture for its log, and a risk by one for its log odds."""
    if measure.is_ratio:
        return EXP
    if measure.name not in ("proportion", "rate"):
        return IDENTITY
    if mixture.prob_above(measure.low) - mixture.prob_above(measure.high) > _MOSTLY_POSSIBLE:
        scale = "logit" if measure.name == "proportion" else "log"
        raise InputError(
            f"its normal mixture could be for the {measure.label} or for its {scale}; "
            f'add "scale": "identity" or "scale": "{scale}" to its "meta"'
        )
    return measure.axis


def as_json(prior: Distribution, sd: float | None, worth_events: bool) -> dict[str, Any]:
    """What RBesT's `read_mix_json` reads. It keeps "scale" as an attribute and makes no use of it."""
    name, scale, columns = _as_mixture(prior)
    kind, names = _CLASSES[name], [f"comp{i + 1}" for i in range(len(columns))]
    meta: dict[str, Any] = {
        "dim": [3, len(columns)],
        # R would read two lists of three as a matrix, and RBesT then refuses the file.
        "dimnames": [kind.rows, names] if len(names) != 3 else {"parameter": kind.rows, "component": names},
        "link": ["identity"],
        "class": [name, "mix"],
        "likelihood": ["exp" if worth_events else kind.likelihood],
    }
    if kind.family is Normal and sd:
        meta["sigma"] = [sd]
    if scale != "identity":
        meta["scale"] = [scale]
    return {"meta": meta, "comp": list(zip(*columns, strict=True))}


def _as_mixture(prior: Distribution) -> tuple[str, str, list[tuple[float, ...]]]:
    """RBesT's class, the scale on which the prior is of that class, and each component's weight and parameters."""
    for scale, axis in _SCALES.items():
        if not prior.proper or prior.support[0] < axis.range[0] or prior.support[1] > axis.range[1]:
            continue
        components = [(w, part.transform(axis.inverse())) for w, part in parts(prior)]
        for name, kind in _CLASSES.items():
            if all(type(part) is kind.family for _, part in components):
                columns = [(w, *asdict(part).values()) for w, part in components if isinstance(part, kind.family)]
                return name, scale, columns
    raise InputError(
        f"RBesT holds only proper mixtures of beta, gamma, normal, log-normal or logit-normal distributions, "
        f"not {prior!r:.80}; fit a mixture first"
    )
