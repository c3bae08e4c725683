"""Lets a result show itself without its layer knowing how: the top-level package names the presenter."""

from collections.abc import Callable
from os import PathLike
from typing import TYPE_CHECKING, Any, ClassVar

from bayeside.terms import Better

if TYPE_CHECKING:
    from types import ModuleType


class Displayable:
    """A result that is a table in a notebook and has `.plot()`."""

    _presenter: ClassVar[Callable[[], "ModuleType"]]

    def plot(
        self,
        kind: str | None = None,
        *,
        file: str | PathLike[str] | None = None,
        better: Better | None = None,
        **options: Any,
    ) -> Any:
        """What does this result look like? A matplotlib figure.

        Args:
            kind: The name of one of the result's figures. By default, its main one.
            file: An .svg, .png or .pdf file to save the figure in.
            better: "lower" or "higher", the direction of benefit.
            **options: Those of `summary`.
        """
        return Displayable._presenter().plot(self, kind, file, **_with_direction(options, better))

    def summary(self, *, better: Better | None = None, **options: Any) -> Any:
        """What does this result say, in words and tables? The same as the command line prints.

        Args:
            better: "lower" or "higher", the direction of benefit. Without it nothing is called benefit or harm.
            **options: What else to report. A distribution takes `thresholds` and `level`, among others.
        """
        return Displayable._presenter().describe(self, **_with_direction(options, better))

    def _repr_html_(self) -> str:
        return str(self.summary()._repr_html_())


def _with_direction(options: dict[str, Any], better: Better | None) -> dict[str, Any]:
    """`better` stands apart in the signatures so that a type checker sees it."""
    return options if better is None else {**options, "better": better}
