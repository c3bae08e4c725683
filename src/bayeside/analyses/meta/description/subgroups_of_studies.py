"""A review's subgroups, each pooled apart."""

from collections.abc import Mapping
from dataclasses import replace
from textwrap import fill
from typing import Any

from bayeside.analyses.meta.description import parts
from bayeside.analyses.meta.description.pooled import describe_meta_analysis, pooled_summary
from bayeside.evidence import MEASURES
from bayeside.inference.question import Question
from bayeside.meta import MetaAnalysis
from bayeside.report import words
from bayeside.report.document import Document, Figure, Note, Role, Table, drawing
from bayeside.report.figures.rows import draw_intervals
from bayeside.report.summary import Summary

_MOST_IN_THE_ANSWER = 4


def with_subgroups(document: Document, pooled: Mapping[str, MetaAnalysis], question: Question) -> Document:
    """An overall analysis, with a table and a figure of its subgroups."""
    table, figure, data = _side_by_side(pooled, question)
    note = Note(Role.METHOD, "Each subgroup of studies was also pooled by itself, in the same way.")
    return replace(
        document,
        tables=[*document.tables, table],
        notes=[*document.notes, note],
        figures=[*document.figures, figure],
        data={**document.data, "by_subgroup": data},
    )


def describe_apart(title: str, reason: str, pooled: Mapping[str, MetaAnalysis], question: Question) -> Document:
    """Subgroups that have no overall result, for this reason."""
    table, figure, data = _side_by_side(pooled, question)
    own = {name: describe_meta_analysis(m, question) for name, m in pooled.items()}
    sentences = [f"{title.rstrip('.')}: each of the {len(pooled)} subgroups was pooled by itself, since {reason}."]
    if len(pooled) <= _MOST_IN_THE_ANSWER:
        for name, m in pooled.items():
            effect = pooled_summary(m.effect, m.measure, question)
            sentences.append(effect.sentence(f"For {name.rstrip('.')}, across {parts.counted(m)}, "))
    forests = [
        replace(document.figure("forest"), name=f"forest-{i}", caption=f"{name}. {document.figure('forest').caption}")
        for i, (name, document) in enumerate(own.items(), 1)
    ]
    notes = dict.fromkeys(n for d in own.values() for n in d.notes_of(Role.PRIOR, Role.METHOD))
    priors = {(used.subject, repr(used.distribution)): used for d in own.values() for used in d.priors}
    first = next(iter(pooled.values()))
    return Document(
        "Meta-analysis by subgroup",
        " ".join(sentences),
        tables=[table],
        notes=list(notes),
        cautions=_cautions(own),
        figures=[figure, *forests],
        data={"measure": first.measure, "level": question.level, "by_subgroup": data},
        priors=list(priors.values()),
        references=list(dict.fromkeys(reference for document in own.values() for reference in document.references)),
        measure=MEASURES[first.measure],
        question=question,
    )


def _cautions(own: Mapping[str, Document]) -> list[str]:
    """Each caution once, with the subgroups that it is about unless it is about them all."""
    about: dict[str, list[str]] = {}
    for name, document in own.items():
        for caution in document.cautions:
            about.setdefault(caution, []).append(name)
    return [text if len(names) == len(own) else f"{words.listed(names)}: {text}" for text, names in about.items()]


def _side_by_side(pooled: Mapping[str, MetaAnalysis], question: Question) -> tuple[Table, Figure, dict[str, Any]]:
    measure = MEASURES[next(iter(pooled.values())).measure]
    effects = {name: Summary(m.effect, measure, question) for name, m in pooled.items()}
    first = next(iter(effects.values()))
    sides = [first.side(cut) for cut in first.cuts]
    header = ["Subgroup", "Studies", words.capital(measure.label), f"{words.percent(question.level)} interval"]
    header += [f"P({side} {first.units.exact(cut.threshold)})" for cut, side in zip(first.cuts, sides, strict=True)]
    rows = [
        [
            name,
            f"{len(pooled[name].evidence):,}",
            effect.units.value(effect.quantiles[1]),
            effect.units.span(*effect.quantiles[::2]),
            *(words.chance(getattr(cut, side)) for cut, side in zip(effect.cuts, sides, strict=True)),
        ]
        for name, effect in effects.items()
    ]
    lines = [(_short(name), e.quantiles[1], e.quantiles[0], e.quantiles[2]) for name, e in effects.items()]
    caption = f"The pooled {measure.label} in each subgroup of studies."
    draw = drawing(draw_intervals, lines, measure, measure.null)
    data = {name: {"count": len(pooled[name].evidence), **e.brief_data()} for name, e in effects.items()}
    return (
        Table("Each subgroup, pooled", header, rows),
        Figure("subgroups", caption, draw, (7.4, 1.3 + 0.4 * len(lines))),
        data,
    )


def _short(name: str) -> str:
    return fill(name, 42, max_lines=2, placeholder=" …")
