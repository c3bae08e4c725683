"""What became of the rows of a patient file."""

from dataclasses import replace

from bayeside.report import words
from bayeside.report.dispersion import with_dispersion
from bayeside.report.document import Document, Note
from bayeside.tables.columns import some
from bayeside.tables.patients import Patients


def _rows(n: int) -> str:
    return f"{n:,} row{'s' * (n != 1)}"


def with_patients(document: Document, found: Patients) -> Document:
    """The document of an analysis, with where its numbers came from."""
    used, missing = sum(arm.used for arm in found.arms), sum(arm.missing for arm in found.arms)
    lacking = "outcome" + " or person-time" * bool(found.exposure)
    split = f" ({words.listed(f'{arm.missing:,} in {arm.label}' for arm in found.arms)})"
    fates = [
        f"{used:,} used",
        f"{missing:,} missing the {lacking}{split * (len(found.arms) > 1 and missing > 0)}",
        *[f"{found.no_arm:,} missing the arm"] * bool(found.no_arm),
        *[f"{found.other_arms:,} in other arms ({some(list(found.other_labels))})"] * bool(found.other_arms),
    ]
    roles = ("treated", "control") if len(found.arms) > 1 else ("group",)
    named = dict(zip(roles, found.arms, strict=True))
    columns = [f"The outcome is column {found.outcome!r}" + f", with {found.event!r} as the event" * bool(found.event)]
    columns += [f"person-time is {found.exposure!r}"] * bool(found.exposure)
    if found.arm:
        columns.append(
            f"in {found.arm!r}, "
            + words.listed(f"{arm.label!r} is the {role}" + " arm" * (role != "group") for role, arm in named.items())
        )
    read_as = f"{found.source} has {_rows(found.rows)}: {words.listed(fates)}. {'; '.join(columns)}."
    notes = [Note(n.label, f"{read_as} {n.text}") if n.label == "Read as" else n for n in document.notes]
    left_out = missing + found.no_arm
    caution = (
        f"{_rows(left_out)} ({left_out / (used + left_out):.1%}) had a missing value and "
        f"{'was' if left_out == 1 else 'were'} left out, which assumes that such patients are like the rest."
    )
    data = {
        "rows": found.rows,
        "used": used,
        "missing": missing,
        "missing_arm": found.no_arm,
        "other_arms": found.other_arms,
        "arms": {role: {"label": arm.label, "used": arm.used, "missing": arm.missing} for role, arm in named.items()},
    }
    document = with_dispersion(replace(document, notes=notes), {arm.label: arm.dispersion for arm in found.arms})
    opening = " against ".join(arm.label for arm in found.arms if arm.label)
    return replace(
        document,
        answer=f"{found.outcome}{', ' * bool(opening)}{opening}: {document.answer[0].lower()}{document.answer[1:]}",
        cautions=[*document.cautions, *[caution] * bool(left_out)],
        data={**document.data, "patients": data},
    )
