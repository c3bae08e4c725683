"""A prediction in words."""

from typing import Any

from bayeside.distributions import Distribution
from bayeside.evidence import Measure
from bayeside.inference import Counts
from bayeside.inference.question import Question
from bayeside.numerics.maps import IDENTITY
from bayeside.report import words
from bayeside.report.describing import describer
from bayeside.report.document import Document, Figure, Table, drawing
from bayeside.report.figures.counts import draw_bars
from bayeside.report.figures.densities import draw_shaded
from bayeside.report.summary import Summary


def describe_prediction(prediction: Distribution | Counts, n: float, level: float) -> Document:
    interval = f"{words.percent(level)} prediction interval"
    if isinstance(prediction, Counts):
        median, (low, high) = prediction.median(), prediction.interval(level)
        among = f"{n:,.11g} {'new patients' if prediction.measure == 'proportion' else 'more units of person-time'}"
        answer = f"In {among}, the number of events will be about {median:,.0f} ({interval} {low:,.0f} to {high:,.0f})."
        draw = drawing(draw_bars, prediction, low, high, f"Events in {among}", interval)
    else:
        label = "value of a new patient" if n == 1 else f"mean of {n:,.0f} new patients"
        summary = Summary(prediction, Measure("value", label, IDENTITY, None), Question(level=level))
        (low, median, high), units = summary.quantiles, summary.units
        answer = f"The {label} will be about {units.value(median)} ({interval} {units.span(low, high)})."
        draw = drawing(draw_shaded, summary, "prediction")
    figure = Figure("prediction", f"The prediction, with its {interval}.", draw)
    return Document("Prediction", answer, figures=[figure], data={"n": n, "median": median, "interval": [low, high]})


@describer.register
def describe_counts(counts: Counts, level: float = 0.95, thresholds: Any = ()) -> Document:
    question = Question(thresholds=thresholds, level=level)
    cuts = question.thresholds or sorted({counts.median(), *counts.interval(level)})
    rows = [[f"{k:,.10g}", words.chance(counts.at_most(k)), words.chance(counts.at_least(k))] for k in cuts]
    table = Table("Predicted events", ["Events", "P(this many or fewer)", "P(this many or more)"], rows)
    return describe_prediction(counts, counts.n, level).adding(tables=[table])
