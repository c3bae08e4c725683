"""Two groups."""

from pydantic import Field

from bayeside import checks
from bayeside.analyses.compare.page import PAGE
from bayeside.errors import InputError
from bayeside.evidence import Evidence, find_measure
from bayeside.evidence.comparison import MEASURES_FOR
from bayeside.inference import compare
from bayeside.inference.arm_priors import placed
from bayeside.inference.question import Question
from bayeside.report.document import Document
from bayeside.report.inference import describe_two_arms
from bayeside.requests import findings
from bayeside.requests.community import AskingOfAnEffect
from bayeside.requests.findings import Text
from bayeside.requests.patients import EVENT, EXPOSURE, FromPatients
from bayeside.requests.workspace import Workspace

_OUTCOMES = {name: arm.measure for arm, names in MEASURES_FOR.items() for name in names}


class Compare(FromPatients, AskingOfAnEffect):
    positional = ("treated", "control")
    example = {"treated": "24/614", "control": "22/626", "better": "lower", "threshold": [1.25]}
    page = PAGE

    treated: Text | None = Field(
        None,
        description="The treated arm: events/patients, events/person-time, or mean,SD,n; or its label in the file.",
    )
    control: Text | None = Field(None, description="The control arm, in the same form.")
    measure: str | None = Field(
        None,
        description="What thresholds and the prior refer to: RR (the default), OR or RD; IRR or IRD, which make "
        "the arms rates; MD (the default for means) or SMD.",
    )
    treated_prior: str | None = Field(None, description="A prior for the treated arm, in place of one on the effect.")
    control_prior: str | None = Field(None, description="A prior for the control arm.")
    known_sd: bool = Field(False, description="Take the SDs of means as known.")
    event: Text | None = Field(None, description=EVENT)
    exposure: Text | None = Field(None, description=EXPOSURE)

    def run(self, workspace: Workspace) -> Document:
        if self.file is None:
            treated, control = (
                findings.arm(self.given(role), self.measure, role, self.known_sd) for role in ("treated", "control")
            )
            return self._answer(treated, control, workspace)
        from bayeside.report.patients import with_patients
        from bayeside.tables.patients import Outcome, two_arms

        kind = None if self.measure is None else _OUTCOMES[checks.choice("measure", self.measure, _OUTCOMES)]
        outcome = Outcome(self.needed("outcome"), kind, self.event, self.exposure, self.known_sd)
        self.needed("arm")
        found = two_arms(self.records(workspace, outcome), outcome, self.treated, self.control)
        return with_patients(self._answer(found.arms[0].evidence, found.arms[1].evidence, workspace), found)

    def _answer(self, treated: Evidence, control: Evidence, workspace: Workspace) -> Document:
        asked, arm = find_measure(self.measure or MEASURES_FOR[type(treated)][0]), treated.measure
        # A prior saved for a mean cannot be told by its family from one for their difference, so it is refused.
        either = workspace.prior(self.prior, asked.name, *[arm] * (arm != "mean"))
        for_treated = workspace.prior(self.treated_prior, arm, field="treated_prior")
        for_control = workspace.prior(self.control_prior, arm, field="control_prior")
        prior, for_treated, for_control = placed((either, for_treated, for_control), treated)
        result = compare(treated, control, self.measure, prior, treated_prior=for_treated, control_prior=for_control)
        options = self.options(workspace)
        if asked.is_ratio and asked.name not in result.effects and result.effect.measure in ("RD", "IRD"):
            if self.noninferiority is not None:
                raise InputError(
                    f"noninferiority cannot be judged on the {asked.label}, of which these counts say nothing; "
                    f"set the measure to {result.effect.measure}, and give the margin as a difference",
                    "noninferiority",
                )
            # Values meant for the ratio must not be read as differences.
            options |= {"thresholds": (), "margin": None, "between": (), "alternative": None}
        return self.with_community(describe_two_arms(result, Question(**options)), result.effect, workspace)
