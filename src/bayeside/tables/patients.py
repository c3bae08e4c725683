"""Arms summed up from a table with one row for each patient."""

import re
from dataclasses import dataclass

import numpy as np
import pandas as pd

from bayeside.errors import InputError
from bayeside.evidence import Evidence, Mean, Proportion, Rate
from bayeside.evidence.dispersion import EffectiveRate, effective_rate
from bayeside.numerics.arrays import Array, quiet
from bayeside.tables.cells import key
from bayeside.tables.columns import (
    NO,
    column_kind,
    find_column,
    find_label,
    is_yes_no,
    label_column,
    numeric_column,
    refuse,
    refuse_errors,
    some,
    yes_no_column,
)
from bayeside.tables.origin import Origin

_CONTROLS = ("control", "controls", "placebo", "sham", "usual care", "standard care", "standard of care")
_CENSORING = re.compile(r"cnsr|cens|censor(ed|ing)?")


@dataclass(frozen=True)
class Arm:
    """`label` is None if the whole table is one group."""

    label: str | None
    evidence: Evidence
    used: int
    missing: int
    dispersion: EffectiveRate | None = None
    """If the counts are overdispersed, how `evidence` was discounted from their totals."""


@dataclass(frozen=True)
class Patients:
    """The arms, and what became of every row."""

    source: str
    rows: int
    arms: tuple[Arm, ...]
    outcome: str
    event: str | None
    exposure: str | None
    arm: str | None
    no_arm: int
    other_arms: int
    other_labels: tuple[str, ...]


@dataclass(frozen=True)
class Outcome:
    """The columns that hold an outcome. `kind` is "proportion", "rate" or "mean"; with None, the column decides."""

    column: str
    kind: str | None = None
    event: str | None = None
    exposure: str | None = None
    known_sd: bool = False

    def kind_in(self, frame: pd.DataFrame) -> str:
        if self.kind or self.exposure or self.event is not None:
            return self.kind or ("rate" if self.exposure else "proportion")
        if column_kind(frame, self.column) == "labels" or is_yes_no(frame, self.column):
            return "proportion"
        values = numeric_column(frame, self.column)
        if len(found := np.unique(values[~np.isnan(values)])) <= 2 and not np.any(found % 1):
            raise InputError(
                f"outcome {self.column!r} holds only {some([f'{x:g}' for x in found]) or 'empty cells'}, which may be "
                "codes; set event to the one that counts, or set the measure to MD to compare means"
            )
        return "mean"


def two_arms(frame: pd.DataFrame, outcome: Outcome, arm: str, treated: str | None, control: str | None) -> Patients:
    """With only two arms one label gives the other, and a control called placebo or the like needs none."""
    refuse_errors(frame, arm := find_column(frame, arm, "arm"))
    labels = label_column(frame, arm)
    known = list(labels.categories)
    treated = None if treated is None else find_label(labels, treated, arm, "treated")
    control = None if control is None else find_label(labels, control, arm, "control")
    if len(known) == 2:
        usual = [label for label in known if key(label) in _CONTROLS or (key(label) in NO and is_yes_no(frame, arm))]
        if treated is None and control is None and len(usual) == 1:
            control = usual[0]
        if (treated is None) != (control is None):
            (other,) = set(known) - {treated, control}
            treated, control = treated or other, control or other
    if treated is None or control is None:
        raise InputError(
            f"column {arm!r} holds {some(known) or 'nothing'}; set treated and control to two of its labels"
        )
    if treated == control:
        raise InputError(f"treated and control are both {treated!r}; column {arm!r} holds {some(known)}")
    return _summed(frame, outcome, arm, [treated, control])


def one_arm(frame: pd.DataFrame, outcome: Outcome, arm: str | None, group: str | None) -> Patients:
    """Every row, or those of one group."""
    if arm is None:
        if group is not None:
            raise InputError(f"group {group!r:.60} needs arm, the column that holds it")
        return _summed(frame, outcome, None, [None])
    refuse_errors(frame, arm := find_column(frame, arm, "arm"))
    labels = label_column(frame, arm)
    if group is None:
        raise InputError(f"group is missing: set it to one of {some(list(labels.categories))}, or use compare")
    return _summed(frame, outcome, arm, [find_label(labels, group, arm, "group")])


def _summed(frame: pd.DataFrame, outcome: Outcome, arm: str | None, wanted: list[str] | list[None]) -> Patients:
    source, rows, column = Origin.of(frame).name, len(frame), find_column(frame, outcome.column, "outcome")
    no_arm, others, members = 0, list[str](), [np.ones(rows, dtype=bool)]
    if arm is not None:
        labels = label_column(frame, arm)
        chosen = labels.isin(wanted)
        frame, no_arm = frame[chosen], int(labels.isna().sum())
        others = [label for label in labels.categories if label not in wanted]
        members = [np.asarray(labels[chosen] == label) for label in wanted]
    kind = outcome.kind_in(frame)
    values, times = _values(frame, outcome, kind)
    arms = []
    for label, member in zip(wanted, members, strict=True):
        used = member & ~np.isnan(values + times)
        place = f"column {column!r} of {source}" + f", for {label!r}," * (label is not None)
        evidence = _evidence(kind, values[used], times[used], outcome.known_sd, place)
        dispersion = effective_rate(values[used], times[used]) if kind == "rate" else None
        evidence = dispersion.effective if dispersion else evidence
        arms.append(Arm(label, evidence, int(used.sum()), int((member & ~used).sum()), dispersion))
    exposure = outcome.exposure and find_column(frame, outcome.exposure)
    elsewhere = rows - no_arm - len(frame)
    return Patients(source, rows, tuple(arms), column, outcome.event, exposure, arm, no_arm, elsewhere, tuple(others))


def _values(frame: pd.DataFrame, outcome: Outcome, kind: str) -> tuple[Array, Array]:
    """Each patient's outcome and person-time."""
    if kind != "rate" and outcome.exposure is not None:
        raise InputError(f"exposure belongs to a rate, not to a {kind}; leave it out, or set the measure to IRR")
    if kind == "mean":
        if outcome.event is not None:
            raise InputError("event belongs to a proportion or a rate, not to a mean; leave it out")
        return numeric_column(frame, outcome.column), np.ones(len(frame))
    if outcome.event is None and _CENSORING.fullmatch(key(outcome.column)):
        raise InputError(
            f"outcome {outcome.column!r} seems to mark censoring, where 1 is no event; "
            "set event to the value that counts, which is 0 in CDISC data"
        )
    if kind == "proportion":
        return yes_no_column(frame, outcome.column, outcome.event), np.ones(len(frame))
    if outcome.exposure is None:
        raise InputError("exposure is missing: a rate needs the column of each patient's person-time")
    if outcome.event is not None or column_kind(frame, outcome.column) == "labels":
        events = yes_no_column(frame, outcome.column, outcome.event)
    else:
        events = numeric_column(frame, outcome.column, whole=True)
    times = numeric_column(frame, find_column(frame, outcome.exposure, "exposure"))
    negative = np.flatnonzero(times < 0).tolist()
    refuse(frame, outcome.exposure, {i: f"person-time ({times[i]:g}) cannot be negative" for i in negative})
    return events, times


@quiet
def _evidence(kind: str, values: Array, times: Array, known_sd: bool, place: str) -> Evidence:
    if not len(values):
        raise InputError(f"{place} has no complete rows")
    if kind != "mean":
        return Proportion(values.sum(), len(values)) if kind == "proportion" else Rate(values.sum(), times.sum())
    if np.ptp(values) == 0:
        raise InputError(f"{place} holds only the value {values[0]:g}, which gives no SD")
    return Mean(values.mean(), values.std(ddof=1), len(values), known_sd)
