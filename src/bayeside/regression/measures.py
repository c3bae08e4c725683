"""What each model measures, as far as that is known before any data are read."""

from bayeside import checks
from bayeside.errors import InputError
from bayeside.evidence import MEASURES, Measure
from bayeside.regression.families import Family, Linear, Logistic, NegativeBinomial, Poisson
from bayeside.regression.ordinal import Ordinal
from bayeside.regression.survival import Survival
from bayeside.terms import Better

_FAMILIES: dict[str, type[Family]] = {
    "logistic": Logistic,
    "linear": Linear,
    "poisson": Poisson,
    "negative_binomial": NegativeBinomial,
    "strict_poisson": Poisson,
    "ordinal": Ordinal,
    "survival": Survival,
}
_IN_THE_UNITS_OF = {"survival": "RD", "RMST": "MD"}
_OF_SURVIVING = ("survival", "RMST")


def model_named(kind: str) -> str:
    """The usual spelling of a kind of model."""
    return checks.choice("model", "_".join(str(kind).replace("-", " ").split()), _FAMILIES)


def measure_named(kind: str, measure: str | None) -> str:
    """The usual spelling of a measure that suits this kind of model; by default, the model's own."""
    usable = _FAMILIES[model_named(kind)].measures
    name = {name.lower(): name for name in usable}.get(str(measure or usable[0]).strip().lower())
    if name is None:
        raise InputError(
            f"measure {measure!r:.60} does not suit a {kind} model; use one of {', '.join(usable)}", "measure"
        )
    return name


def better_on_own_measure(kind: str, measure: str | None, better: Better | None) -> Better | None:
    """The direction of benefit of the model's own measure, from that of this one. Survival rises as hazard falls."""
    if better is None or measure_named(kind, measure) not in _OF_SURVIVING:
        return better
    return "lower" if better.strip().lower() == "higher" else "higher"


def units_of(kind: str, measure: str | None = None) -> Measure:
    """The measure whose range and null this effect shares. A difference in survival is a risk difference."""
    name = measure_named(kind, measure)
    return MEASURES[_IN_THE_UNITS_OF.get(name, name)]
