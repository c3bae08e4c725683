"""The two ways in which bayeside declines to answer."""

from collections.abc import Collection, Iterable, Iterator, Sequence
from contextlib import contextmanager


class InputError(ValueError):
    """The input cannot be analysed. The message names the field, the value and the remedy.

    Attributes:
        field: The parameter, flag or key that is at fault, or None if no single one is.
        place: Where in a study file it stands, such as "analysis 2", or None.
    """

    def __init__(self, message: str, field: str | None = None) -> None:
        super().__init__(message)
        self.field = field
        self.place: str | None = None

    def placed(self, text: str) -> str:
        """The text, led by the place of the fault if it has one."""
        return text if self.place is None else f"{self.place}: {text}"

    def __str__(self) -> str:
        return self.placed(super().__str__())


class ListedError(InputError):
    """An InputError whose message ends in a list, with a line for each item."""

    def __init__(self, opening: str, lines: Sequence[str] = ()) -> None:
        super().__init__("\n".join([opening, *lines]))
        self.opening, self.lines = opening, list(lines)


class AccuracyError(ArithmeticError):
    """A number could not be computed to its stated accuracy, so it is not given."""


@contextmanager
def blaming(field: str, unless: Collection[str] = ()) -> Iterator[None]:
    """A refusal within is about this field, unless it already names one of those in `unless`.

    Reading "Normal(0, -1)" fails on a parameter called `sd`, but the user typed it as the `prior`.
    """
    try:
        yield
    except InputError as error:
        if error.field not in unless:
            error.field = field
        raise


@contextmanager
def located(place: str) -> Iterator[None]:
    """A refusal within is led by this place. It keeps its type, its field and any list or choices."""
    try:
        yield
    except InputError as error:
        error.place = place if error.place is None else f"{place}: {error.place}"
        raise


def suggestion(word: str, known: Iterable[str]) -> str:
    """The end of a message about an unknown word: the nearest known one, or else all of them."""
    from difflib import get_close_matches

    by_lower = {name.lower(): name for name in known}
    if close := get_close_matches(word.lower(), by_lower, n=1):
        return f"did you mean {by_lower[close[0]]!r}?"
    return f"use one of {', '.join(by_lower.values())}"
