"""The fields that describe a trial, and its looks and rules as people type them."""

import math
import re
from collections.abc import Sequence
from typing import Annotated, Any

from pydantic import BeforeValidator, Field

from bayeside import checks
from bayeside.design import Predictive, Rule, Trial
from bayeside.design.inputs import MAX_LOOKS, OUTCOMES
from bayeside.errors import InputError
from bayeside.evidence import find_measure
from bayeside.requests import fields, typed
from bayeside.requests.base import Request
from bayeside.requests.typed import Number, Value
from bayeside.requests.workspace import Workspace

EXAMPLE_TRIAL: dict[str, object] = {
    "outcome": "binary",
    "looks": "75:75, 150:150",
    "success": "P(RD < 0) > 0.995, 0.977",
    "futility": "predictive < 0.05",
}

_ONE_ARM = ("", "p", "x", "theta", "θ", "value", "risk", "share")
_RULE = re.compile(r"(?i)pr?\( ?([^\W\d]*) ?([<>≤≥])=? ?([^()]+)\) ?([<>])(?!=)(.+)")
_PREDICTIVE = re.compile(r"(?i)predictive(?: probability)? ?<(?!=)(.+)")


def _texts(value: Any) -> Any:
    """A file may give numbers, or pairs of them, where a flag gives text."""
    items = typed.as_list(value)
    return [":".join(map(str, item)) if isinstance(item, list | tuple) else str(item) for item in items]


def items(value: Any) -> Any:
    """A list, or text with a comma between its items."""
    return [part.strip() for text in _texts(value) for part in re.split("[,;]", text) if part.strip()]


def _number_list(value: Any) -> Any:
    for text in _texts(value):
        if re.search(r"(?:^|[\s;])-?\d+,\d+%?(?:$|[\s;]|, )", text):
            raise InputError(f"{text!r:.60} is ambiguous; write decimals with a point, and a space after each comma")
    return items(value)


Texts = Annotated[list[str], BeforeValidator(_texts)]
NumberList = Annotated[list[Number], BeforeValidator(_number_list)]
ValueList = Annotated[list[Value], BeforeValidator(_number_list)]


def read_looks(texts: list[str]) -> list[list[float]]:
    """From "50:25, 100:50" for two arms, "32, 62, 92" for one, or "300 to 2000 by 100"."""
    if any(re.search(r"(?<![\d.])\d,\d{3}\b", text) for text in texts):
        raise InputError("commas separate the looks, so write 1300 and not 1,300")
    looks: list[list[float]] = []
    for item in items(texts):
        first, *rest = ([typed.whole(n) for n in part.split(":")] for part in re.split(" to | by ", item))
        if not rest:
            looks.append(first)
            continue
        if len(rest) != 2 or not len(first) == len(rest[0]) == len(rest[1]) or rest[1][0] <= 0:
            raise InputError(f"{item!r:.60} cannot be read; write a range like 300 to 2000 by 100")
        steps = (rest[0][0] - first[0]) / rest[1][0]
        if not 0 <= steps < MAX_LOOKS:
            raise InputError(f"{item!r:.60} must give from 1 to {MAX_LOOKS} looks")
        looks += [[n + k * by for n, by in zip(first, rest[1], strict=True)] for k in range(math.ceil(steps - 1e-9))]
        looks.append(rest[0])
    if len({len(look) for look in looks}) > 1:
        raise InputError("give every look as treated:control, or every look as one size")
    return looks


def read_rules(texts: list[str]) -> list[Rule | Predictive]:
    """From "P(RD > 0) > 0.975" or "predictive < 0.05"; "0.99, 0.99, off" gives a threshold for each look."""
    rules: list[Rule | Predictive] = []
    for text in (part for whole in texts for part in re.split(r" and |;", " ".join(whole.split())) if part.strip()):
        if text.strip().lower() in ("none", "off"):
            continue
        if found := _PREDICTIVE.fullmatch(text.strip()):
            rules.append(Predictive(_levels(found[1])))
        elif found := _RULE.fullmatch(text.strip()):
            # P(above) < 0.1 is P(below) > 0.9.
            name, turned = None if found[1].lower() in _ONE_ARM else find_measure(found[1]).name, found[4] == "<"
            side = "above" if (found[2] in ">≥") != turned else "below"
            rules.append(Rule(name, **{side: typed.number(found[3])}, probability=_levels(found[5], turned)))
        else:
            raise InputError(f"{text!r:.60} cannot be read; write it like 'P(RD > 0) > 0.975' or 'predictive < 0.05'")
    return rules


def written_looks(looks: Sequence[Sequence[float]]) -> list[str]:
    """As `read_looks` reads them. Person-time need not be whole."""
    return [":".join(f"{n:.10f}" if n % 1 else f"{n:.0f}" for n in look) for look in looks]


def written_rule(rule: Rule) -> str:
    """As `read_rules` reads it, with every digit."""
    levels = rule.probability if isinstance(rule.probability, Sequence) else [rule.probability]
    thresholds = ", ".join("off" if level is None else str(level) for level in levels)
    sign = ">" if rule.side == "above" else "<"
    return f"P({rule.measure} {sign} {str(rule.value).removesuffix('.0')}) > {thresholds}"


def _levels(text: str, turned: bool = False) -> Any:
    given = [
        None if item.lower() in ("off", "none") else typed.number(item) for item in _number_list(text.strip(" []"))
    ]
    levels = [round(1 - p, 12) if turned and p is not None and 0 < p < 1 else p for p in given]
    return levels[0] if len(levels) == 1 else levels


class OfATrial(Request):
    of_the_trial = True

    outcome: str = Field(
        "binary", description="binary, count, normal or survival; adaptive trials take binary or normal."
    )
    looks: Texts = Field(
        description="The cumulative sizes at the analyses: '50:25, 100:50' (treated:control), '32, 62' for one arm, "
        "for events or for an adaptive trial's total, or '300 to 2000 by 100'."
    )
    sd: NumberList = Field([], description="A normal outcome's SD: one, or one for each arm.")

    def parsed(self, field: str, reader: Any) -> Any:
        """A field's text as read, or a refusal that names the field."""
        try:
            return reader(getattr(self, field))
        except InputError as error:
            raise InputError(f"{field}: {error}", field) from None


class OfOneOrTwoArms(OfATrial):
    success: Texts = Field(
        description="A rule such as 'P(RD > 0) > 0.975', with one threshold or one for each look ('off' for none). "
        "If repeated, all must hold."
    )
    futility: Texts = Field([], description="A rule such as 'P(RD < 0) > 0.8' or 'predictive < 0.05'.")
    non_binding: bool = Field(False, description="Compute error rates as if the futility rule were ignored.")
    prior: Annotated[fields.Prior, Field(description="The prior for each arm; for survival, for the hazard ratio.")]
    treated_prior: str | None = Field(None, description="The treated arm's own prior.")
    control_prior: str | None = Field(None, description="The control arm's own prior.")
    effect_prior: str | None = Field(None, description="A prior on the effect, in place of priors for the arms.")
    allocation: Number = Field(1.0, description="In a survival trial, the treated patients for each control.")
    level: fields.Level

    def trial(self, workspace: Workspace) -> Trial:
        looks = self.parsed("looks", read_looks)
        success, outcome = self.parsed("success", read_rules), checks.choice("outcome", self.outcome, OUTCOMES)
        arm_measure, measures, _ = OUTCOMES[outcome]
        named = [rule.measure for rule in success if isinstance(rule, Rule) and rule.measure in measures]
        each = workspace.prior(self.prior, arm_measure)
        effect = workspace.prior(self.effect_prior, str(named[0]) if named else measures[0], field="effect_prior")
        if outcome == "survival" and effect is None:
            each, effect = None, each
        priors = [
            workspace.prior(self.treated_prior, arm_measure, field="treated_prior") or each,
            workspace.prior(self.control_prior, arm_measure, field="control_prior") or each,
        ]
        if looks and len(looks[0]) == 1:
            if self.control_prior is not None:
                raise InputError("control_prior needs two arms; write each look as treated:control", "control_prior")
            priors = priors[:1]
        return Trial(
            self.outcome,
            looks,
            priors if any(priors) else None,
            success=success,
            futility=self.parsed("futility", read_rules),
            effect_prior=effect,
            sd=self.sd or None,
            allocation=self.allocation,
            binding=not self.non_binding,
        )
