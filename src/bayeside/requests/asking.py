"""The fields shared by every request that ends in a posterior."""

from typing import Annotated, Any

from pydantic import BeforeValidator, Field

from bayeside.errors import InputError
from bayeside.requests.base import Request
from bayeside.requests.typed import Number, Numbers, number
from bayeside.requests.workspace import Workspace

NonInferiority = Annotated[
    Number | None,
    Field(
        description="The margin of non-inferiority: the worst effect that would be accepted, such as 1.3 for a ratio "
        "or -10% for a risk difference. It needs the direction of benefit."
    ),
]
"""The field `noninferiority`, which every analysis of an effect has."""


class Asking(Request):
    prior: str | None = Field(
        None, description="A prior in clinical units, such as 'Beta(1, 1)' or 'LogNormal(0, 0.35)'."
    )
    threshold: Numbers = Field([], description="A value that matters, such as 0.9 or 0.67%. Can be repeated.")
    level: Number = Field(0.95, description="The probability inside the credible interval.")
    better: str | None = Field(None, description="'lower' or 'higher': the direction of benefit.")
    margin: Number | None = Field(None, description="The margin of equivalence: 1.25 for a ratio means 0.8 to 1.25.")
    between: tuple[Number, Number] | None = Field(None, description="Two values to give the probability between.")
    bayes_factor: Annotated[str, BeforeValidator(str)] | None = Field(
        None, description="A value or a proper prior, to weigh against no effect or the reference."
    )

    def options(self, workspace: Workspace) -> dict[str, Any]:
        """What these fields ask of the posterior."""
        alternative: Any = None
        if self.bayes_factor is not None:
            try:
                alternative = number(self.bayes_factor)
            except InputError:
                alternative = workspace.prior(self.bayes_factor, field="bayes_factor")
        return {
            "thresholds": self.threshold,
            "level": self.level,
            "better": self.better,
            "margin": self.margin,
            "between": self.between or (),
            "alternative": alternative,
        }
