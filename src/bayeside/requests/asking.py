"""The fields shared by every request that ends in a posterior."""

from dataclasses import replace

from bayeside.distributions import Distribution
from bayeside.evidence import Measure
from bayeside.inference.question import Question
from bayeside.requests import fields
from bayeside.requests.base import Request
from bayeside.requests.workspace import Workspace


class Asking(Request):
    """An analysis of one quantity. If that is an effect, use `AskingOfAnEffect`, which adds to these."""

    prior: fields.Prior
    threshold: fields.Threshold
    level: fields.Level
    better: fields.Better
    margin: fields.Margin
    between: fields.Between
    bayes_factor: fields.BayesFactor
    also_prior: fields.AlsoPrior
    sensitivity: fields.Sensitivity

    def question(self, measure: Measure, workspace: Workspace) -> Question:
        question = super().question(measure, workspace)
        return replace(question, alternative=self.hypothesis(workspace)).checked(measure)

    def hypothesis(self, workspace: Workspace) -> Distribution | float | None:
        """The value or the prior that a Bayes factor is asked for."""
        if isinstance(self.bayes_factor, str):
            return workspace.prior(self.bayes_factor, field="bayes_factor")
        return self.bayes_factor
