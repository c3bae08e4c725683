"""The priors at which a conclusion changes."""

import math
from dataclasses import asdict

import numpy as np

from bayeside.analyses.robustness.figures import draw_credibility, draw_prior_map, draw_tipping
from bayeside.analyses.robustness.wording import claimed, heading, sd_scale
from bayeside.evidence import MEASURES, Evidence
from bayeside.report import words
from bayeside.report.describing import describer
from bayeside.report.document import Document, Figure, Note, Role, Table, drawing
from bayeside.report.evidence import stated
from bayeside.report.words import Units, chance
from bayeside.robustness import Credibility, PriorMap, Tipping

MATTHEWS = (
    "Matthews RAJ. Beyond 'significance': principles and practice of the Analysis of Credibility. "
    "R Soc Open Sci 2018;5:171047."
)
_Z = 1.959963984540054


@describer.register
def describe_tipping(result: Tipping) -> Document:
    claim, measure = result.claim, MEASURES[result.claim.measure]
    goal, (factor, scale) = words.percent(claim.probability), sd_scale(claim)
    opening, sceptic = f"The probability that {claimed(claim)}", result.varied == "sd"
    if sceptic:
        title, label = "The sceptic's tipping point", f"Sceptic's SD{scale}"
        centre = "the margin" if claim.margin else "no effect"
        method = f"The sceptic's prior is normal{scale if factor == 1 else ''}, centred on {centre}."
    else:
        title, label, factor = "The tipping point of borrowing", "Weight on the earlier evidence", 1
        arm = f" for the {result.arm} arm" if result.arm else ""
        if isinstance(result.earlier, Evidence):
            method = f"The likelihood of the earlier study{arm} ({stated(result.earlier)}) is raised to the weight."
        else:
            parts = words.formula(result.earlier), words.formula(result.vague)
            method = f"The prior{arm} gives the weight to {parts[0]}, and the rest to {parts[1]}."
    state = "is at least" if result.holds_alone else "is under"
    if (point := result.point) is None:
        answer = f"{opening} {state} {goal} {'for every sceptic' if sceptic else 'at every weight'}."
        if not sceptic:
            answer = (
                f"{answer[:-1]}: {chance(result.probabilities[0])} at 0 and {chance(result.probabilities[-1])} at 1."
            )
    elif sceptic:
        low, high = (float(measure.axis(claim.sceptics_centre + side * _Z * point)) for side in (-1, 1))
        units = Units(measure, (high - low) / 3)
        answer = units.prose(
            f"{opening} {state} {goal} for any sceptic whose SD{scale} is above {words.figures(point * factor)}, "
            f"that is, whose 95% interval is wider than {units.span(low, high)}."
        )
    else:
        change = "falls below" if result.holds_alone else "reaches"
        answer = (
            f"{opening} is {chance(result.probabilities[0])} with nothing borrowed, and {change} {goal} "
            f"when the weight on the earlier evidence passes {words.figures(point)}."
        )
    if others := [words.figures(x * factor) for x in result.points if x != point]:
        answer += f" The conclusion changes again at {words.listed(others)}."
    caption = f"{opening}, as the prior changes."
    name = "sceptic" if sceptic else "borrowing"
    return Document(
        title,
        answer,
        notes=[Note(Role.METHOD, method)],
        figures=[Figure(name, caption, drawing(draw_tipping, result, label, factor))],
        data={
            "claim": asdict(claim),
            "varied": result.varied,
            "point": point,
            "points": result.points,
            "holds_alone": result.holds_alone,
            "curve": {"values": result.values, "probabilities": result.probabilities},
        },
        measure=measure,
    )


@describer.register
def describe_map(result: PriorMap) -> Document:
    claim, found, (factor, scale) = result.claim, result.probabilities, sd_scale(result.claim)
    rows, columns = (sorted({round(k * (n - 1) / 4) for k in range(5)}) for n in found.shape)
    units = Units(MEASURES[claim.measure], float(np.ptp(result.means)) or math.inf)
    table = Table(
        f"{heading(claim)} by the prior's centre (across) and its SD{scale} (down)",
        ["SD", *(units.value(result.means[j]) for j in columns)],
        [[words.figures(result.sds[i] * factor), *(chance(found[i, j]) for j in columns)] for i in rows],
    )
    caption = f"The probability that {claimed(claim)}, under normal priors of each centre and SD."
    figure = Figure("map", caption, drawing(draw_prior_map, result), (6.4, 4.4))
    return Document(
        "Map of priors",
        f"Over the priors on the map, the probability that {claimed(claim)} runs from {chance(found.min())} "
        f"to {chance(found.max())}.",
        tables=[table],
        figures=[figure] if min(found.shape) > 1 else [],
        data={"claim": asdict(claim), "means": result.means, "sds": result.sds, "probabilities": found},
        measure=units.measure,
    )


@describer.register
def describe_credibility(result: Credibility) -> Document:
    measure, level, (low, high) = MEASURES[result.estimate.measure], words.percent(result.level), result.limits
    units = Units(measure, min(high - low, result.interval[1] - result.interval[0]) or math.inf)
    span = units.span(low, high)
    if result.significant:
        own = (
            "outside that range, so the result is credible on its own"
            if result.intrinsic
            else ("inside that range, so the result needs outside support")
        )
        answer = (
            f"The result is credible at the {level} level to a sceptic whose {level} interval for the {measure.label} "
            f"is wider than {span}. The estimate lies {own}."
        )
    elif low == high:
        answer = "The estimate is exactly no effect, so it gives an advocate of either direction no support."
    else:
        answer = (
            f"The result is not significant at the {level} level, but it still makes an effect credible to an advocate "
            f"whose {level} interval for the {measure.label} starts at no effect and lies within {span}."
        )
    method = "Matthews' analysis of credibility takes the confidence interval as normal on the analysis scale."
    caption = "The result's confidence interval, and the prior interval that would just change its conclusion."
    return Document(
        "Analysis of credibility",
        units.prose(answer),
        notes=[Note(Role.METHOD, method)],
        cautions=result.estimate.cautions,
        figures=[Figure("credibility", caption, drawing(draw_credibility, result), (6.4, 2.4))],
        data={name: getattr(result, name) for name in ("significant", "limits", "intrinsic", "interval", "level")},
        references=[MATTHEWS],
        measure=measure,
    )
