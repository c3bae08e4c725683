"""The options that repeat an analysis under a community of priors."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

from pydantic import Field

from bayeside.distributions import Distribution
from bayeside.errors import InputError
from bayeside.evidence import MEASURES, Comparison, Evidence, Measure, find_measure
from bayeside.inference import Posterior
from bayeside.inference.noninferiority import Margin
from bayeside.inference.question import Question
from bayeside.report.document import Document, Note, Role
from bayeside.requests.asking import Asking, NonInferiority
from bayeside.requests.findings import Texts, measured_prior
from bayeside.requests.typed import Number
from bayeside.requests.workspace import Workspace


def community_of(
    measure: Measure, design_effect: float | None, margin: float | None, better: str | None, zampieri: bool = False
) -> dict[str, Distribution]:
    """The published priors for a design effect or a margin of non-inferiority; none if neither is given."""
    from bayeside import priors

    found: dict[str, Distribution] = {}
    if margin is not None:
        Margin.of(margin, measure, better)
        found |= priors.noninferiority(margin, measure.name, effect=design_effect)
    if design_effect is not None and (margin is None or zampieri):
        found |= (priors.zampieri if zampieri else priors.community)(design_effect, measure.name)
        if better and (design_effect < (measure.null or 0)) != (better.strip().lower() == "lower"):
            raise InputError(
                f"community ({design_effect:g}) is a harm, since {better} is better; "
                f"give the benefit that the trial was designed to find, such as {measure.mirrored(design_effect):.3g}",
                "community",
            )
    return found


def describe_on_one_effect(
    alone: Evidence, priors: Mapping[str, Distribution], method: str, question: Question
) -> Document:
    """A community set against one effect of a larger model. `alone` is what the model says of it by default."""
    from bayeside.report.sensitivity import describe_sensitivity
    from bayeside.robustness import sensitivity

    informative = {name: prior for name, prior in priors.items() if prior.proper}  # the headline is the reference
    table = describe_sensitivity(sensitivity(alone, informative), question)
    notes = [note for note in table.notes if note.role != Role.METHOD]
    figure = replace(table.figures[0], name="community")
    return replace(table, title="Community of priors", notes=[*notes, Note(Role.METHOD, method)], figures=[figure])


class AskingOfAnEffect(Asking):
    noninferiority: NonInferiority = None
    community: Number | None = Field(
        None,
        description="The effect that the trial was designed to find, such as 0.7: repeats the analysis under "
        "reference, sceptical, enthusiastic, pessimistic and Cochrane priors.",
    )
    zampieri: bool = Field(False, description="Make the community the nine priors of Zampieri et al. (ratios only).")
    also_prior: Texts = Field([], description="A further prior to repeat the analysis under. Can be repeated.")
    baseline: Number | None = Field(None, description="The risk without treatment, for absolute effects by prior.")

    def options(self, workspace: Workspace) -> dict[str, Any]:
        return super().options(workspace) | {"noninferiority": self.noninferiority}

    def with_community(self, document: Document, post: Posterior, workspace: Workspace) -> Document:
        if self.zampieri and self.community is None:
            raise InputError("zampieri needs community, the effect that the trial was designed to find", "zampieri")
        if self.community is None and self.noninferiority is None and self.baseline is None and not self.also_prior:
            return document
        asked = find_measure(getattr(self, "measure", None) or "RR")
        if isinstance(post.evidence, Comparison) and asked.is_ratio and post.measure in ("RD", "IRD"):
            # The difference stands in for a ratio that cannot be had; values meant for the ratio do not carry over.
            why = f"No other priors were tried: the data say nothing about the {asked.label}, and would change none."
            return replace(document, cautions=[*document.cautions, why])
        from bayeside.report.sensitivity import describe_sensitivity, with_stated
        from bayeside.robustness import sensitivity

        result = with_stated(sensitivity(post.evidence, self._priors(post, workspace), baseline=self.baseline), post)
        question = Question(self.threshold, self.level, self.better, noninferiority=self.noninferiority)
        table = describe_sensitivity(result, question)
        whole = document.including("sensitivity", table)
        return replace(whole, figures=[table.figures[0], *document.figures, *table.figures[1:]])

    def _priors(self, post: Posterior, workspace: Workspace) -> dict[str, Distribution | None]:
        from bayeside import priors
        from bayeside.robustness.table import usual_priors

        own = {text: measured_prior(text, workspace, "also_prior") for text in self.also_prior}
        found = community_of(MEASURES[post.measure], self.community, self.noninferiority, self.better, self.zampieri)
        if not found:
            return usual_priors(post.evidence) | own
        if self.noninferiority is None:  # the Cochrane prior is centred on no effect, and so favours non-inferiority
            found["Cochrane"] = priors.cochrane(post.evidence)
        return {"reference": None, **found, **own}
