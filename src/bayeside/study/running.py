"""Runs a study's analyses. Every door comes through here."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

from bayeside.distributions import Distribution
from bayeside.errors import InputError
from bayeside.evidence import MEASURES
from bayeside.report.document import Document, Grounds
from bayeside.requests.workspace import Workspace
from bayeside.study.file import Study
from bayeside.study.protocol import as_followed

_ON_THE_EFFECT = ("threshold", "community", "margin", "between", "effect", "noninferiority")
_RATIOS = [name.lower() for name, measure in MEASURES.items() if measure.is_ratio]
_PRIORS = ("prior", "treated_prior", "control_prior", "effect_prior")


def answer(study: Study, workspace: Workspace, for_report: bool = False, number: int = 0) -> Document:
    """The document of one analysis. For a report it also has the checks that a reviewer will want."""
    values, request, workspace = study.analysis[number], study.request(number), replace(workspace, consulted={})
    _refuse_percentages_of_a_ratio(values, values)  # before anything is saved, if the measure was given
    document = (request.thorough() if for_report else request).answer(workspace)
    _refuse_percentages_of_a_ratio(values, document.data)
    if document.posterior and not request.of_the_trial and study.trial.keys() & _PRIORS and not values.keys() & _PRIORS:
        unused = 'The priors in [trial] are not used here; name them in this analysis, or make its kind "monitor".'
        document = replace(document, cautions=[*document.cautions, unused])
    return replace(_with_grounds(document, workspace.consulted), title=str(values.get("title", document.title)))


def run_all(study: Study, workspace: Workspace, for_report: bool = False) -> list[Document]:
    if not study.analysis:
        raise InputError("the study file has no [[analysis]]; `bayeside init KIND` writes an example")
    documents = []
    for number in range(len(study.analysis)):
        with study.locating(number):
            followed = as_followed(study, number, workspace)
            documents.append(answer(followed, workspace, for_report, number))
    return documents


def _refuse_percentages_of_a_ratio(values: Mapping[str, Any], data: Mapping[str, Any]) -> None:
    """20% could be a ratio of 0.2, 0.8 or 1.2."""
    if str(_measure_in(data)).strip().lower() in _RATIOS:
        for name in (name for name in _ON_THE_EFFECT if "%" in str(values.get(name))):
            raise InputError(f"{name} must be a ratio, not a percentage: 20% less is 0.8, and 20% more is 1.2", name)


def _measure_in(data: Mapping[str, Any]) -> Any:
    """The measure of the whole, or else of its first part that has one."""
    parts = (_measure_in(part) for part in data.values() if isinstance(part, Mapping))
    return data.get("measure") or next(filter(None, parts), None)


def _with_grounds(document: Document, consulted: Mapping[Grounds, Distribution]) -> Document:
    """Each prior with what its author said of it. Two that are alike take their accounts in turn."""
    unclaimed, priors = dict(consulted), []
    for prior in document.priors:
        fitting = [g for g in (*unclaimed, *consulted) if repr(consulted[g]) == repr(prior.distribution)]
        priors.append(replace(prior, grounds=fitting[0]) if fitting else prior)
        unclaimed.pop(priors[-1].grounds, None)
    return replace(document, priors=priors)
