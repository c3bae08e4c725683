"""The software-testing record."""

import platform
from datetime import date
from itertools import groupby

from bayeside.report.describing import describer
from bayeside.report.document import Document, Note, Role, Table
from bayeside.report.software import versions, versions_table
from bayeside.validation import Outcome, Validation


def _row(outcome: Outcome) -> list[str]:
    check, obtained = outcome.check, outcome.obtained
    return [
        check.what,
        f"{check.expected:.8g}",
        obtained if isinstance(obtained, str) else f"{obtained:.8g}",
        f"{check.tolerance:g}{' relative' if check.relative else ''}",
        "pass" if outcome.passed else "FAIL",
    ]


@describer.register
def describe_validation(validation: Validation) -> Document:
    outcomes, header = validation.outcomes, ["Quantity", "Expected", "Obtained", "Tolerance", "Result"]
    failed, system = sum(not outcome.passed for outcome in outcomes), f"{platform.system()} {platform.machine()}"
    tables = [Table(source, header, list(map(_row, group))) for source, group in groupby(outcomes, lambda o: o.source)]
    checks = [
        {"source": o.source, "what": o.check.what, "expected": o.check.expected, "obtained": o.obtained}
        | {"tolerance": o.check.tolerance, "relative": o.check.relative, "passed": o.passed}
        for o in outcomes
    ]
    method = (
        f"Each number was computed on this machine ({system}) on {date.today()}"
        " and compared with a value from outside bayeside. "
        "A published value's tolerance allows for its rounding, for rounding in the paper's own working, "
        "and for the error of any simulation that gave it."
    )
    return Document(
        "Validation of bayeside",
        f"{failed} of {len(outcomes)} checks FAILED: do not rely on this installation."
        if failed
        else f"All {len(outcomes)} checks passed.",
        tables=[*tables, versions_table()],
        notes=[Note(Role.METHOD, method)],
        data={"passed": validation.passed, "checks": checks, "versions": versions(), "system": system},
    )
