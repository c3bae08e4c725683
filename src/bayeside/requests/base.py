"""The base of all requests, and their errors in plain words."""

from abc import abstractmethod
from collections.abc import Mapping
from enum import Enum
from typing import Annotated, Any, ClassVar, Self, get_args, get_origin

from pydantic import BaseModel, ConfigDict, ValidationError
from pydantic.fields import FieldInfo

from bayeside.errors import InputError, suggestion
from bayeside.report.document import Document
from bayeside.requests.page import Page
from bayeside.requests.workspace import Workspace


class Shape(Enum):
    """How many values a field takes, which is all that a flag or a form needs to know of its type."""

    SWITCH, TEXT, PAIR, NUMBERS, TEXTS = range(5)


def shape_of(field: FieldInfo) -> Shape:
    for option in (field.annotation, *get_args(field.annotation)):
        option = get_args(option)[0] if get_origin(option) is Annotated else option
        if option is bool:
            return Shape.SWITCH
        if get_origin(option) is list:
            return Shape.NUMBERS if float in get_args(get_args(option)[0])[:1] else Shape.TEXTS
        if get_origin(option) is tuple:
            return Shape.PAIR
    return Shape.TEXT


class Checked(BaseModel):
    """Fields that a user fills in."""

    model_config = ConfigDict(extra="forbid", frozen=True, defer_build=True)

    @classmethod
    def checked(cls, values: Mapping[str, Any]) -> Self:
        try:
            return cls.model_validate(values)
        except ValidationError as errors:
            # A misspelt key also makes the right one missing, and is the more useful to hear of.
            error = min(errors.errors(), key=lambda error: error["type"] != "extra_forbidden")
        field = str(error["loc"][0]) if error["loc"] else ""
        name = ".".join(part for part in error["loc"] if isinstance(part, str) and part.isidentifier()) or field
        if error["type"] == "extra_forbidden":
            message = f"{name!r:.60} is not known; {suggestion(str(error['loc'][-1])[:60], cls.model_fields)}"
        elif error["type"] == "missing":
            message = f"{name} is missing: {cls.model_fields[field].description}"
        elif error["type"] == "value_error":
            message = f"{name}: {error['ctx']['error']}" if name else str(error["ctx"]["error"])
        else:
            message = f"{name} ({error['input']!r:.60}) {error['msg'].removeprefix('Input ')}"
        raise InputError(message, field or None)


class Request(Checked):
    """One analysis. A field's name is its flag, its key in a study file and its name in a form."""

    positional: ClassVar[tuple[str, ...]] = ()
    """The fields that the command line also takes without their flags, in order."""

    example: ClassVar[Mapping[str, object]]
    """A worked example, from which `init` writes a study file and the page starts."""

    page: ClassVar[Page | None] = None

    of_the_trial: ClassVar[bool] = False
    """Whether it also takes a study file's [trial] table, so that a trial's rules are written once."""

    field_behind: ClassVar[Mapping[str, str]] = {}
    """Where the mathematics has another name for a field, that name with the field's, so that refusals reach it."""

    @abstractmethod
    def run(self, workspace: Workspace) -> Document: ...

    def answer(self, workspace: Workspace) -> Document:
        """The document that `run` makes. A refusal names one of this request's fields, or none."""
        try:
            return self.run(workspace)
        except InputError as error:
            field = self.field_behind.get(error.field or "", error.field)
            error.field = field if field in type(self).model_fields else None
            raise

    @property
    def searches(self) -> bool:
        """Whether some fields are only a first guess, which running replaces: see `Document.settled`."""
        return False

    def thorough(self) -> Self:
        """As a report wants it: with its sensitivity analysis, where that is a switch."""
        switch = type(self).model_fields.get("sensitivity")
        return self.model_copy(update={"sensitivity": True}) if switch and shape_of(switch) is Shape.SWITCH else self
