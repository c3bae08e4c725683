"""A question that only the user can settle, with the settings that would settle it."""

import re
from dataclasses import dataclass

from bayeside.errors import InputError

MOST_IN_A_SENTENCE = 12


@dataclass(frozen=True)
class Option:
    """One answer to a question: the options to set, as pairs of a name and a value, and what that means."""

    settings: tuple[tuple[str, str], ...]
    meaning: str = ""

    @classmethod
    def of(cls, name: str, value: str, meaning: str = "") -> "Option":
        return cls(((name, value),), meaning)

    @property
    def flags(self) -> str:
        """The settings as a command line takes them."""
        return " ".join(f"--{name} {_quoted(value)}" for name, value in self.settings)

    @property
    def label(self) -> str:
        """The option as a button names it."""
        settings = ", ".join(f"{name} {value}" for name, value in self.settings)
        return f"{settings}: {self.meaning}" if self.meaning else settings

    def __str__(self) -> str:
        settings = " and ".join(f"{name} to {value!r}" for name, value in self.settings)
        return f"{settings} ({self.meaning})" if self.meaning else settings


@dataclass(frozen=True)
class Choice:
    """A question about the input, and its possible answers."""

    question: str
    options: tuple[Option, ...]

    def __str__(self) -> str:
        if not self.options:
            return self.question
        shown = "; or ".join(str(option) for option in self.options[:MOST_IN_A_SENTENCE])
        hidden = len(self.options) - MOST_IN_A_SENTENCE
        return f"{self.question}; set {shown}" + (f"; or one of {hidden:,} more" if hidden > 0 else "")


class OpenChoice(InputError):
    """The input can be read in more than one way. `choice` has the question, and the settings that answer it."""

    def __init__(self, question: str, options: "tuple[Option, ...] | list[Option]" = ()) -> None:
        self.choice = Choice(question, tuple(options))
        super().__init__(str(self.choice))


def _quoted(value: str) -> str:
    """Double quotes work in every system's shell. Text that a Unix shell would expand within them gets single ones."""
    if re.fullmatch(r"[\w.=/:+-]+", value):
        return value
    if re.search(r'["$`\\]|!(?!=)', value):
        return "'" + value.replace("'", "'\\''") + "'"
    return f'"{value}"'
