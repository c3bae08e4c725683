"""What an analysis has to say, in a form that no renderer owns."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING, Any, Concatenate, ParamSpec

from bayeside import checks
from bayeside.distributions import Distribution
from bayeside.errors import InputError
from bayeside.evidence import Evidence
from bayeside.inference import Posterior

if TYPE_CHECKING:
    from matplotlib.axes import Axes

Given = ParamSpec("Given")


@dataclass(frozen=True)
class Table:
    """Cells are finished text. The first column names the row."""

    title: str
    header: Sequence[str]
    rows: Sequence[Sequence[str]]

    def prose_columns(self) -> list[bool]:
        """Which columns are words, to be set flush left; numbers go flush right."""
        cells = [[row[i] for row in self.rows if row[i]] for i in range(len(self.header))]
        return [not i or 2 * sum(cell[0].isalpha() for cell in column) > len(column) for i, column in enumerate(cells)]


@dataclass(frozen=True)
class Note:
    """A report builds its methods from the notes labelled "Read as", "Prior", "Method" and "Accuracy"."""

    label: str
    text: str


@dataclass(frozen=True)
class Grounds:
    """What its author says of a prior, in a study file or a saved prior."""

    name: str | None = None
    source: str | None = None
    justification: str | None = None


@dataclass(frozen=True)
class UsedPrior:
    """A prior that an analysis used, for a report to list, justify and weigh."""

    subject: str
    """What it is a prior for, such as "the hazard ratio"."""
    distribution: Distribution
    default: bool = False
    """Whether bayeside chose it."""
    measure: str | None = None
    """The measure that it is a prior for, if it is for one: it then has an effective sample size."""
    grounds: Grounds = field(default_factory=Grounds)


@dataclass(frozen=True)
class PriorToCheck:
    """A prior that an analysis used or tried, with the evidence that it could conflict with."""

    name: str
    """Such as "stated", "sceptical" or "control arm"."""
    prior: Distribution
    evidence: Evidence


@dataclass(frozen=True)
class Figure:
    """A figure that is not drawn, and matplotlib not loaded, until someone asks to see it."""

    name: str
    caption: str
    draw: Callable[["Axes"], None]
    size: tuple[float, float] = (6.4, 3.8)


def image_form(file: str | PathLike[str]) -> str:
    """What a figure's file name asks for. It can be checked before anything is computed or drawn."""
    form = Path(file).suffix.lower().removeprefix(".")
    if form not in ("svg", "png", "pdf"):
        raise InputError(f"the plot file {str(file)!r} must end in .svg, .png or .pdf")
    return form


def drawing(
    function: Callable[Concatenate["Axes", Given], None], *given: Given.args, **named: Given.kwargs
) -> Callable[["Axes"], None]:
    """A `Figure.draw` that calls the function with the axes and these arguments."""
    return lambda axes: function(axes, *given, **named)


@dataclass(frozen=True, repr=False)
class Document:
    """The answer in a sentence, then tables, notes and cautions. `data` has the same numbers, unrounded."""

    title: str
    answer: str
    tables: Sequence[Table] = ()
    notes: Sequence[Note] = ()
    cautions: Sequence[str] = ()
    figures: Sequence[Figure] = ()
    data: Mapping[str, Any] = field(default_factory=dict)
    priors: Sequence[UsedPrior] = ()
    references: Sequence[str] = ()
    posterior: Posterior | None = None
    """The posterior that it describes, if it is of one, for a report to try under other priors."""
    settled: Mapping[str, object] = field(default_factory=dict)
    """What a search found, as the request's fields, for the study file. None removes a target that has been met."""
    to_check: Sequence[PriorToCheck] = ()
    """Any of these that conflicts with the data has a caution already; a report also tabulates them all."""

    def including(self, key: str, other: "Document") -> "Document":
        """This document with another's parts added, and the other's data under `key`."""
        return replace(
            self,
            tables=(*self.tables, *other.tables),
            notes=(*self.notes, Note(other.title, other.answer), *other.notes),
            cautions=tuple(dict.fromkeys((*self.cautions, *other.cautions))),
            figures=(*self.figures, *other.figures),
            data={**self.data, key: other.data},
            priors=(*self.priors, *other.priors),
            references=tuple(dict.fromkeys((*self.references, *other.references))),
            to_check=(*self.to_check, *other.to_check),
        )

    def figure(self, name: str | None = None) -> Figure:
        """The figure of this name, or the main one."""
        if not self.figures:
            raise InputError("this result has no figure")
        by_name = {figure.name: figure for figure in self.figures}
        return self.figures[0] if name is None else by_name[checks.choice("figure", name, by_name)]

    def __repr__(self) -> str:
        from bayeside.report.render.terminal import as_text

        return as_text(self)

    def _repr_html_(self) -> str:
        from bayeside.report.render.html import fragment

        return fragment(self)
