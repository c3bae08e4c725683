"""RevMan 5's own files and Cochrane's zipped data packages. Each becomes the package's table of data rows."""

from collections.abc import Iterator
from pathlib import Path
from xml.etree import ElementTree
from zipfile import ZipFile

import pandas as pd

from bayeside.errors import InputError
from bayeside.tables import limits
from bayeside.tables.formats.delimited import read_delimited
from bayeside.tables.origin import Origin

_ANALYSIS = ["Analysis group", "Analysis number"]
_SETTINGS = ["Effect measure", "Experimental group label", "Control group label"]
_ATTRIBUTES = {
    "GIV Mean": "ESTIMATE",
    "GIV SE": "SE",
    "Experimental mean": "MEAN_1",
    "Experimental SD": "SD_1",
    "Experimental cases": "EVENTS_1",
    "Experimental N": "TOTAL_1",
    "Control mean": "MEAN_2",
    "Control SD": "SD_2",
    "Control cases": "EVENTS_2",
    "Control N": "TOTAL_2",
    "O-E": "O_E",
    "Variance": "VAR",
    "Weight": "WEIGHT",
    "Mean": "EFFECT_SIZE",
    "CI start": "CI_START",
    "CI end": "CI_END",
}
_DATA_TYPES = {"DICH": "Dichotomous", "CONT": "Continuous", "IV": "Contrast level", "IPD": "O-E and variance"}


def read_rm5(path: Path, name: str) -> pd.DataFrame:
    """A row for each study in each analysis of the review."""
    review = ElementTree.parse(path).getroot()
    names = {study.get("ID"): study.get("NAME", "") for study in review.iter("STUDY")}
    rows = [
        row
        for comparison in review.iter("COMPARISON")
        for outcome in comparison
        if outcome.tag.removesuffix("_OUTCOME") in _DATA_TYPES
        for row in _rows(comparison, outcome, names)
    ]
    if not rows:
        raise InputError(f"{name} holds no analyses of an intervention")
    return Origin(name, decimal=".").stamp(pd.DataFrame(rows, dtype="string"))


def _rows(
    comparison: ElementTree.Element, outcome: ElementTree.Element, names: dict[str | None, str]
) -> Iterator[dict[str, str]]:
    kind = outcome.tag.removesuffix("_OUTCOME")
    about = {
        "Analysis group": comparison.get("NO", ""),
        "Analysis number": outcome.get("NO", ""),
        "Analysis name": _text(outcome, "NAME"),
        "Data type": _DATA_TYPES[kind],
        "Effect measure": outcome.get("EFFECT_MEASURE", ""),
        "Experimental group label": _text(outcome, "GROUP_LABEL_1"),
        "Control group label": _text(outcome, "GROUP_LABEL_2"),
        "Overall estimates": "yes" if outcome.get("TOTALS", "YES") == "YES" else "no",
    }
    for part in (outcome, *outcome.findall(f"{kind}_SUBGROUP")):
        in_subgroup = part is not outcome
        subgroup = {
            "Subgroup": _text(part, "NAME") if in_subgroup else "",
            "Subgroup number": part.get("NO", "") if in_subgroup else "",
        }
        for data in part.findall(f"{kind}_DATA"):
            study = data.get("STUDY_ID", "")
            values = {header: data.get(attribute, "") for header, attribute in _ATTRIBUTES.items()}
            if data.get("ESTIMABLE") == "NO":  # RevMan then writes zeros for the result
                values |= dict.fromkeys(("Mean", "CI start", "CI end"), "")
            yield about | subgroup | {"Study": names.get(study) or study.removeprefix("STD-")} | values


def _text(element: ElementTree.Element, tag: str) -> str:
    child = element.find(tag)
    return "" if child is None else " ".join("".join(child.itertext()).split())


def read_data_package(path: Path, name: str) -> pd.DataFrame:
    """The package's data rows, each with its analysis's measure and the names of its arms."""
    with ZipFile(path) as archive:
        rows, settings = (_member(archive, ending, name) for ending in ("data-rows.csv", "and-settings.csv"))
    if rows is None:
        raise InputError(f"{name} is not a Cochrane data package, which holds one data-rows.csv; unzip your table")
    if settings is None or not set(_ANALYSIS) <= set(settings.columns) & set(rows.columns):
        return rows
    by_analysis = settings.drop_duplicates(_ANALYSIS).set_index(_ANALYSIS)
    matched = by_analysis.reindex(pd.MultiIndex.from_frame(rows[_ANALYSIS]))
    for header in matched.columns.intersection(_SETTINGS):
        rows[header] = matched[header].to_numpy()
    return rows


def _member(archive: ZipFile, ending: str, name: str) -> pd.DataFrame | None:
    found = [x for x in archive.infolist() if x.filename.endswith(ending) and not x.filename.startswith("__MACOSX")]
    if len(found) != 1:
        return None
    limits.check_bytes(name, found[0].file_size, packed=True)
    return read_delimited(archive.read(found[0]), name)
