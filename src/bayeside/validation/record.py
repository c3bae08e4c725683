"""Runs the checks and keeps what each gave."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass

from bayeside.display import Displayable
from bayeside.validation.check import Check


@dataclass(frozen=True)
class Outcome:
    source: str
    check: Check
    obtained: float | str
    """The number, or the error that came in its place."""

    @property
    def passed(self) -> bool:
        allowed = self.check.tolerance * (abs(self.check.expected) if self.check.relative else 1)
        return not isinstance(self.obtained, str) and abs(self.obtained - self.check.expected) <= allowed


@dataclass(frozen=True)
class Validation(Displayable):
    outcomes: tuple[Outcome, ...]

    @property
    def passed(self) -> bool:
        return all(outcome.passed for outcome in self.outcomes)


def validate() -> Validation:
    """Does this installation give the numbers that papers, other software and algebra say it should?"""
    from bayeside.validation import identities, published

    groups: dict[str, Callable[[], Iterable[Check]]] = published.GROUPS | identities.GROUPS
    return Validation(tuple(_run(source, check) for source, checks in groups.items() for check in checks()))


def _run(source: str, check: Check) -> Outcome:
    try:
        return Outcome(source, check, float(check.compute()))
    except Exception as error:  # a broken installation must give a record of failure, not none at all
        return Outcome(source, check, f"{type(error).__name__}: {error}")
