"""The two ways in which bayeside declines to answer."""

from collections.abc import Iterable, Sequence


class InputError(ValueError):
    """The input cannot be analysed. The message names the field, the value and the remedy."""


class ListedError(InputError):
    """An InputError whose message ends in a list, with a line for each item."""

    def __init__(self, opening: str, lines: Sequence[str] = ()) -> None:
        super().__init__("\n".join([opening, *lines]))
        self.opening, self.lines = opening, list(lines)


class AccuracyError(ArithmeticError):
    """A number could not be computed to its stated accuracy, so it is not given."""


def suggestion(word: str, known: Iterable[str]) -> str:
    """The end of a message about an unknown word: the nearest known one, or else all of them."""
    from difflib import get_close_matches

    by_lower = {name.lower(): name for name in known}
    if close := get_close_matches(word.lower(), by_lower, n=1):
        return f"did you mean {by_lower[close[0]]!r}?"
    return f"use one of {', '.join(by_lower.values())}"
