"""A prior that carries an account of itself."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import wraps
from typing import TYPE_CHECKING, Any, Self

from bayeside.distributions import Distribution
from bayeside.distributions.transformed import Transformed
from bayeside.errors import InputError
from bayeside.evidence import MEASURES, Measure
from bayeside.inference import Posterior
from bayeside.numerics.arrays import Values
from bayeside.numerics.maps import EXPIT, IDENTITY
from bayeside.terms import MeasureName


@dataclass(frozen=True, repr=False)
class Explained(Transformed):
    """It answers as `distribution` does, and gives way to it in an update, so conjugacy is kept."""

    measure: MeasureName | None

    _internal = frozenset({"of"})

    @classmethod
    def of(cls, distribution: Distribution, *account: Any) -> Self:
        """The distribution, with an account of where it came from.

        Args:
            distribution: The prior itself.
            *account: The values of the class's own fields, in order, starting with the measure.
        """
        return cls(distribution, IDENTITY, distribution.axis, *account)

    @property
    def distribution(self) -> Distribution:
        """The same prior as a plain distribution, with no source or feedback."""
        return self.base

    def _mean(self) -> Values:
        return self.base.mean()

    def _sd(self) -> Values:
        return self.base.sd()

    if not TYPE_CHECKING:

        def __getattr__(self, name: str) -> Any:
            """The distribution's parameters, such as `a` and `b`."""
            if name.startswith("_") or name == "base":
                raise AttributeError(name)
            return getattr(self.base, name)


@dataclass(frozen=True, repr=False)
class WorthEvents(Explained):
    """A prior for the rate of exponential times to an event. Its worth is counted in events, not in person-time."""


def own_measure(prior: Distribution) -> MeasureName | None:
    """The measure that a prior is for, if it knows."""
    return prior.measure if isinstance(prior, Explained | Posterior) else None


def can_be_lent(made_for: Measure, wanted: Measure) -> bool:
    """A prior for one ratio is often lent to another, as Zampieri's are; any other loan is a mistake."""
    return made_for == wanted or (made_for.is_ratio and wanted.is_ratio)


def need_made_for(measure: MeasureName, name: str, prior: Distribution | None) -> None:
    """Refuse a prior that was made for another kind of measure, or that is for one arm's risk and not an effect."""
    wanted = MEASURES[measure]
    stated = MEASURES[prior.measure] if isinstance(prior, Explained) and prior.measure else wanted
    if not can_be_lent(stated, wanted):
        raise InputError(
            f"the prior {name!r:.60} is for the {stated.label}, but the result is for the {wanted.label}; "
            f"build it with measure={measure!r}"
        )
    if prior is not None and prior.axis == EXPIT and (wanted.is_ratio or measure == "RD"):
        raise InputError(
            f"the prior {prior!r:.60} is for one arm's risk; on the {wanted.label} it would rule out every value "
            f"{'above 1' if wanted.is_ratio else 'below 0'}, whatever the data. Give a prior for the effect, such as "
            f"{'LogNormal(0, 0.35)' if wanted.is_ratio else 'Normal(0, 0.05).truncate(-1, 1)'}"
        )


def plainly(build: Callable[..., Distribution]) -> Callable[..., Distribution]:
    """The same builder without the account, for code that goes by a prior's family."""
    return wraps(build)(lambda *given, **named: build(*given, **named).transform(IDENTITY))
