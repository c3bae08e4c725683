"""What a worker does with a filled form."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

from bayeside.analyses import request_type
from bayeside.choices import Choice, OpenChoice
from bayeside.errors import AccuracyError, InputError
from bayeside.evidence.printed import SeveralResults
from bayeside.requests.workspace import Workspace
from bayeside.study.file import Study
from bayeside.study.running import answer
from bayeside.web import forms

OUTPUTS = {
    "answer": "text/html",
    "report.html": "text/html",
    "report.docx": "application/vnd.openxmlformats-officedocument.wordprocessingml.document",
    "study.toml": "application/toml",
}


def reply(kind: str, what: str, typed: Mapping[str, str], uploads: Mapping[str, Path]) -> bytes | dict[str, Any]:
    """One of the outputs, or the refusal and the field that it is about."""
    try:
        return _make(kind, what, dict(typed), Workspace(folder=None, uploads=uploads))
    except (InputError, AccuracyError) as error:
        text = str(error)
        for name, path in uploads.items():
            text = text.replace(str(path), name)
        choices = None
        if isinstance(error, SeveralResults):
            choices = [{"pick": finding.pick, "text": str(finding)} for finding in error.findings]
        refusal = {"error": text, "field": forms.blamed(kind, error), "choices": choices}
        if isinstance(error, OpenChoice) and _can_be_set(kind, error.choice):
            options = [{"settings": option.settings, "text": option.label} for option in error.choice.options]
            return refusal | {"error": error.choice.question, "options": options}
        return refusal


def _can_be_set(kind: str, choice: Choice) -> bool:
    fields = request_type(kind).model_fields.keys() - set(forms.page_of(kind).off)
    return bool(choice.options) and all(name in fields for option in choice.options for name, _ in option.settings)


def _make(kind: str, what: str, typed: dict[str, str], workspace: Workspace) -> bytes:
    from bayeside.report.assessment import with_sensitivity
    from bayeside.report.render.html import table
    from bayeside.report.render.page import picture
    from bayeside.study.reporting import report_bytes

    wanted = typed.pop("figure", "")
    study = Study.of_one(kind, forms.values_of(kind, typed))
    if what == "study.toml":
        if study.request(0).searches:
            study = study.settled([answer(study, workspace)])
        return study.as_toml().encode()
    document = answer(study, workspace, for_report=what != "answer")
    if what != "answer":
        return report_bytes(study, [document], workspace, Path(what).suffix)
    document = with_sensitivity(document)
    by_name = {figure.name: figure for figure in document.figures}
    usual = by_name["posterior"] if document.posterior else next(iter(document.figures), None)
    shown = forms.TEMPLATES.get_template("answer.html")
    return shown.render(document=document, figure=by_name.get(wanted, usual), picture=picture, table=table).encode()


def warm_up() -> None:
    """Load the libraries and the fonts before anyone is waiting."""
    reply("reported", "answer", {"result": "HR 0.8 (0.64 to 1)"}, {})
