"""Ratios that were entered where their logs belong."""

import numpy as np

from bayeside.choices import OpenChoice, Option
from bayeside.evidence import MEASURES
from bayeside.tables.ledger import Ledger
from bayeside.tables.results.headers import squashed, words_in
from bayeside.tables.results.recognition import Recognised

_SMALLEST_RATIO = 0.15
"""Ratios in a review are seldom below this, while some of its log ratios nearly always are."""


def require_logs(ledger: Ledger, found: Recognised) -> None:
    """Values that are all well above 0 may be the ratios themselves, and 0.7 as a log would mean a ratio of 2."""
    groups = [g for g in found.groups if g.layout.roles[0] == "yi" and MEASURES[str(g.measure)].is_ratio]
    if not groups or ledger.meant.cover(found.columns["yi"]):
        return
    header, rows = found.columns["yi"], np.concatenate([group.rows for group in groups])
    values = found.values["yi"][rows[ledger.used[rows]]].astype(float)
    if len(values) < 2 or values.min() < _SMALLEST_RATIO:
        return
    doubt = f"every value in column {header!r} is above 0, as ratios are, but the column is for their logs"
    if "log" in words_in(header) or squashed(header) == "yi":  # the header is explicit, or a program wrote it
        ledger.cautions.append(
            f"{doubt.capitalize()[0]}{doubt[1:]}. If they are ratios, set column to 'estimate={header}'."
        )
        return
    options = [
        Option.of("column", f"estimate={header}", "they are ratios"),
        Option.of("meant", header, "they are logs"),
    ]
    raise OpenChoice(doubt, options)
