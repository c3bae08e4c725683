"""A hazard ratio's answer, with the check that one ratio holds throughout."""

from dataclasses import replace

from bayeside.analyses.regress.description.summaries import brief_header, forest
from bayeside.inference.question import Question
from bayeside.regression.proportionality import Proportionality
from bayeside.report import words
from bayeside.report.document import Document, Note, Role, Table
from bayeside.report.draws import DrawnSummary

SCORE_TEST = (
    "Grambsch PM, Therneau TM. Proportional hazards tests and diagnostics based on weighted residuals. "
    "Biometrika 1994;81:515-526."
)


def with_proportionality(document: Document, found: Proportionality, overall: DrawnSummary) -> Document:
    """If the data contradict one hazard ratio, the answer and the main figure are of the ratio early and late."""
    level = overall.question.level
    summaries = {
        f"from {_time(period.start)} to {_time(period.end)}": DrawnSummary(
            period.hazard_ratio, overall.measure, Question(level=level)
        )
        for period in found.periods
    }
    periods = [
        {"from": period.start, "to": period.end, "median": summary.quantiles[1], "interval": summary.quantiles[::2]}
        for period, summary in zip(found.periods, summaries.values(), strict=True)
    ]
    method = f"Proportional hazards were checked by a score test for a trend with time ({_p(found)})."
    tables, figures, answer = [*document.tables], [*document.figures], document.answer
    if summaries:
        method += " The periods meet at the median event, and come from a fit with a baseline hazard for each arm."
        named = {words.capital(name): summary for name, summary in summaries.items()}
        rows = [summary.brief(name) for name, summary in named.items()]
        tables.insert(1, Table("Hazard ratio in each period", brief_header("Time", level), rows))
        figure = forest("periods", "The hazard ratio early and late in follow-up.", named)
        figures.insert(0 if found.contradicted else len(figures), figure)
    if found.contradicted:
        answer = _answer(found, summaries, overall)
    check = {"p_value": found.p_value, "contradicted": found.contradicted, "periods": periods}
    return replace(
        document,
        answer=answer,
        tables=tables,
        notes=[*document.notes, Note(Role.METHOD, method)],
        cautions=[*document.cautions, *found.cautions],
        figures=figures,
        data={**document.data, "proportional_hazards": check},
        references=[*document.references, SCORE_TEST],
    )


def _time(time: float) -> str:
    return f"{time:.4g}" if time < 1000 else f"{time:,.0f}"


def _p(found: Proportionality) -> str:
    return "P < 0.001" if found.p_value < 0.001 else f"P = {found.p_value:.2g}"


def _estimate(summary: DrawnSummary, interval: str = "") -> str:
    low, median, high = summary.quantiles
    return summary.units.prose(f"{summary.units.value(median)} ({interval}{summary.units.span(low, high)})")


def _answer(found: Proportionality, periods: dict[str, DrawnSummary], overall: DrawnSummary) -> str:
    interval = f"{words.percent(overall.question.level)} credible interval "
    opening = f"For {found.arms}, the hazards are not proportional ({_p(found)}), so no one hazard ratio holds"
    if not periods:
        return f"{opening}. Its average over this follow-up is {_estimate(overall, interval)}."
    (early, early_ratio), (late, late_ratio) = periods.items()
    return (
        f"{opening}: it is {_estimate(early_ratio, interval)} {early}, and {_estimate(late_ratio)} {late}. "
        f"Its average over this follow-up is {_estimate(overall)}. "
        "For one summary of the effect, set measure to RMST or RD, and at to a time."
    )
