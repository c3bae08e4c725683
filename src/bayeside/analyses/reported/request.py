"""A published result."""

from collections.abc import Mapping
from dataclasses import replace

from pydantic import Field, model_validator

from bayeside.analyses.reported.page import PAGE
from bayeside.errors import InputError, blaming
from bayeside.evidence import Estimate
from bayeside.inference import posterior
from bayeside.inference.question import Question
from bayeside.report.document import Document, Role
from bayeside.report.inference import describe_posterior
from bayeside.report.printed import quoted, source_data
from bayeside.requests.community import AskingOfAnEffect
from bayeside.requests.workspace import Workspace

_IN_THE_EFFECTS_UNIT = ("threshold", "margin", "between", "community", "noninferiority", "bayes_factor")
_FROM_COUNTS = {"RR": "RR", "OR": "OR", "RD": "RD", "HR": "RR", "IRR": "RR"}
"""The measure that the counts are analysed as, for each that can be printed beside them."""


class Reported(AskingOfAnEffect):
    positional = ("result",)
    example = {
        "result": "Death was less frequent with treatment (hazard ratio, 0.76; 95% CI, 0.55 to 1.04).",
        "better": "lower",
        "threshold": [0.9],
        "community": 0.7,
    }
    page = PAGE

    result: str = Field(description="The result as printed, such as 'HR 0.76 (95% CI 0.55-1.04)', or a whole abstract.")
    measure: str | None = Field(None, description="HR, OR, RR, IRR, RD, IRD, MD, SMD or VE, if the text does not say.")
    pick: int | None = Field(None, description="Which of several results in the text, by its number in their list.")
    counts: bool = Field(False, description="Analyse the arms' counts that the text gives, in place of its estimate.")

    @model_validator(mode="before")
    @classmethod
    def _keep_a_percent_unit(cls, values: object) -> object:
        """Beside a mean difference of -0.4% in HbA1c, a threshold of -0.3% is -0.3, and not a fraction."""
        if not isinstance(values, Mapping):
            return values
        in_percent = [name for name in _IN_THE_EFFECTS_UNIT if "%" in str(values.get(name))]
        if in_percent and _is_measured_in_percent(values):
            return {**values, **{name: _without_percent(values[name]) for name in in_percent}}
        return values

    def run(self, workspace: Workspace) -> Document:
        with blaming("result", unless=("measure", "pick")):
            estimate = Estimate.parse(self.result, self.measure, self.pick)
        if self.counts:
            return self._from_counts(estimate, workspace)
        post = posterior(estimate, workspace.prior(self.prior, estimate.measure))
        return self.with_community(describe_posterior(post, Question(**self.options(workspace))), post, workspace)

    def _from_counts(self, estimate: Estimate, workspace: Workspace) -> Document:
        from bayeside.analyses.compare.request import Compare

        source = estimate.source
        if source is None or source.counts is None:
            raise InputError("the text does not give both arms' counts for this result; leave counts out", "counts")
        treated, control = (f"{arm.events}/{arm.n}" for arm in source.counts)
        if estimate.measure not in _FROM_COUNTS:
            raise InputError(f"counts give a ratio and no efficacy; use `compare {treated} {control}`", "counts")
        asked = self.model_dump(include=set(AskingOfAnEffect.model_fields), exclude_unset=True)
        arms = {"treated": treated, "control": control, "measure": _FROM_COUNTS[estimate.measure]}
        document = Compare.checked(asked | arms).run(workspace)
        notes = [
            replace(note, text=f"{note.text.removesuffix('.')}{quoted(source)}.") if note.role == Role.READ_AS else note
            for note in document.notes
        ]
        return replace(document, notes=notes, data={**document.data, "source": source_data(source)})


def _is_measured_in_percent(values: Mapping[str, object]) -> bool:
    try:
        request = Reported.checked({name: values[name] for name in ("result", "measure", "pick") if name in values})
        source = Estimate.parse(request.result, request.measure, request.pick).source
    except InputError:
        return False  # running the request says why
    return source is not None and source.unit == "%"


def _without_percent(typed: object) -> object:
    if isinstance(typed, list | tuple):
        return [_without_percent(item) for item in typed]
    return typed.strip().removesuffix("%") if isinstance(typed, str) else typed
