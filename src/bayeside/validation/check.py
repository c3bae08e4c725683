"""One number that `validate` recomputes."""

from collections.abc import Callable
from dataclasses import dataclass


@dataclass(frozen=True)
class Check:
    """One number, with what it should be. A relative tolerance is a share of `expected`."""

    what: str
    compute: Callable[[], float]
    expected: float
    tolerance: float
    relative: bool = False
