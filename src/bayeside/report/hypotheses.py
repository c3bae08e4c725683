"""A Bayes factor in words."""

import math

from bayeside.distributions import Distribution
from bayeside.evidence import MEASURES
from bayeside.inference import BayesFactor
from bayeside.report import words
from bayeside.report.describing import describer
from bayeside.report.document import Document, Figure, Note, Role, Table, drawing
from bayeside.report.evidence import stated
from bayeside.report.figures.updating import draw_before_and_after
from bayeside.report.words import Units


def times(log: float) -> str:
    if math.isinf(log):
        return "infinitely many"
    return words.figures(math.exp(log)) if log < 700 else f"about 1e{round(log / math.log(10))}"


@describer.register
def describe_bayes_factor(factor: BayesFactor) -> Document:
    units = Units(MEASURES[factor.evidence.measure])
    h1, h0 = (
        f"follows {words.formula(h)}" if isinstance(h, Distribution) else f"is {units.prose(units.exact(h))}"
        for h in (factor.h1, factor.h0)
    )
    favoured, other = (h1, h0) if factor.log >= 0 else (h0, h1)
    answer = (
        f"The data are {times(abs(factor.log))} times as probable if the {units.measure.label} {favoured} as if it "
        f"{other}. From even odds, the probability that it {h1} becomes {words.chance(factor.probability())}."
    )
    rows = [[words.percent(before), words.chance(factor.probability(before))] for before in (0.1, 0.25, 0.5, 0.75, 0.9)]
    caption = f"The probability that the {units.measure.label} {h1}, after the data against before them."
    curve = drawing(draw_before_and_after, {"After the data": [factor.log]}, "the hypothesis")
    return Document(
        "Bayes factor",
        answer,
        tables=[Table(f"Probability that it {h1}", ["Before", "After"], rows)],
        notes=[Note(Role.READ_AS, words.capital(stated(factor.evidence)) + ".")],
        cautions=factor.evidence.cautions,
        figures=[Figure("bayes-factor", caption, curve)],
        data={
            "value": factor.value,
            "log": factor.log,
            "probability": factor.probability(),
            "h1": repr(factor.h1),
            "h0": repr(factor.h0),
        },
    )
