"""Probabilities from draws, written no more finely than the draws support."""

import math
from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

from bayeside.distributions import Draws
from bayeside.evidence import Measure
from bayeside.inference.measured import MeasuredDraws
from bayeside.inference.question import Question
from bayeside.report import words
from bayeside.report.describing import describer
from bayeside.report.distributions import describe_summary, describe_unnamed
from bayeside.report.document import Document, Note, Role, Table
from bayeside.report.summary import Summary


def drawn_chance(p: float, draws: float) -> str:
    """A probability from so many effective draws. Its last digit is worth at least its Monte Carlo error.

    >>> [drawn_chance(p, 4000) for p in (0.8312, 0.9981, 0.9996, 1.0)]
    ['83%', '99.8%', '>99.8%', '>99.9%']
    """
    nearer = min(p, 1 - p)
    error = math.sqrt(max(nearer, 0) * (1 - nearer) / draws)
    if nearer * draws < 5:  # too few draws lie there to give more than a bound
        bound = max(nearer + 2 * error + 3 / draws, 1e-4)
        step = 10 ** math.floor(math.log10(bound))
        bound = min(next(k * step for k in (1, 2, 5, 10) if k * step >= bound), 1)
        return f"<{words.percent(bound)}" if p < 0.5 else f">{words.percent(1 - bound)}"
    if error > 0.02:
        return f"about {min(max(round(20 * p) * 5, 5), 95)}%"
    decimals = min(max(math.floor(-math.log10(error)) - 2, 0), 2 if nearer < 0.00995 else 1)
    if nearer < (step := 10.0 ** -(decimals + 2)) / 2:
        return f"<{words.percent(step)}" if p < 0.5 else f">{words.percent(1 - step)}"
    return f"{p:.{decimals}%}"


@dataclass(frozen=True)
class DrawnSummary(Summary):
    distribution: Draws

    @cached_property
    def moments(self) -> tuple[float | None, float | None]:
        """None where a few draws far out in a tail would decide them."""
        draws, (low, high) = self.distribution, self.distribution.interval(0.9)
        return (None, None) if draws.sd() > 2 * (high - low) > 0 else (draws.mean(), draws.sd())

    def chance(self, p: float) -> str:
        return drawn_chance(p, self.distribution.effective_size)

    @property
    def asked_as(self) -> str:
        """The measure as the user named it. A difference in survival or in RMST borrows the units of another."""
        return getattr(self.distribution, "measure", self.measure.name)

    def thresholds_table(self, extra: Mapping[str, list[str]] | None = None) -> list[Table]:
        errors = [f"{self.distribution.probability_error(cut.threshold):.2%}" for cut in self.cuts]
        rows = [
            [self.units.exact(cut.threshold), self.chance(cut.below), self.chance(cut.above), error]
            for cut, error in zip(self.cuts, (text if text != "0.00%" else "" for text in errors), strict=True)
        ]
        header = [words.capital(self.measure.label), "P(below)", "P(above)", "Monte Carlo error"]
        return [replace(table, header=header, rows=rows) for table in super().thresholds_table()]

    def data(self) -> dict[str, Any]:
        found, draws = super().data(), self.distribution
        for row in found["thresholds"]:
            row["monte_carlo_error"] = draws.probability_error(row["threshold"])
        return found | {
            "median_monte_carlo_error": draws.quantile_error(),
            "effective_draws": draws.effective_size,
        }


@describer.register
def describe_draws(draws: Draws, question: Question) -> Document:
    """Draws on their own, which do not know what they measure."""
    summary = DrawnSummary(draws, Measure("value", "value", draws.axis, None), question)
    return describe_unnamed(summary).adding(notes=[_accuracy(draws)])


@describer.register
def describe_measured_draws(draws: MeasuredDraws, question: Question) -> Document:
    return describe_summary(DrawnSummary(draws, draws.quantity, question)).adding(notes=[_accuracy(draws)])


def _accuracy(draws: Draws) -> Note:
    worth = f"The {draws.points.size:,} draws are worth {draws.effective_size:,.0f} independent ones."
    return Note(Role.ACCURACY, worth)
