"""How a long computation says how far it has come."""

from collections.abc import Callable
from typing import TypeAlias

Progress: TypeAlias = Callable[[float, float], None]
"""Called from time to time with how much is done, and out of how much."""


def unwatched(done: float, total: float) -> None:
    """The `Progress` for when no one is waiting."""
