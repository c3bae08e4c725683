"""Tables that give both the arms and an estimate."""

from collections.abc import Mapping

import pandas as pd

from bayeside.choices import Choice, OpenChoice, Option
from bayeside.tables.columns import scan_numbers
from bayeside.tables.ledger import Ledger
from bayeside.tables.results.crude import agreement_with_arms
from bayeside.tables.results.headers import Heading
from bayeside.tables.results.layouts import PRINTED, Layout


def reconciled(
    ledger: Ledger,
    frame: pd.DataFrame,
    roles: Mapping[str, Heading],
    layouts: list[Layout],
    asked: str | None,
    chosen: bool,
) -> tuple[list[Layout], str | None]:
    """The layouts and the measure. Where a table has both the arms and an estimate, they must tell one story."""
    in_headers = (roles[role].measure for role in ("estimate", "yi") if role in roles)
    own_measure = next(filter(None, in_headers), None)
    of_arms = [layout for layout in layouts if layout.measures and not layout.one_arm]
    of_estimates = [layout for layout in layouts if not layout.measures and layout is not PRINTED]
    if not of_arms or not of_estimates or chosen or "measure" in roles:
        return layouts, own_measure
    role = of_estimates[0].roles[0]
    use_estimate = Option.of("column", f"{role}={roles[role].header}", "the table's own estimates")
    first = of_arms[0].roles[0]
    use_arms = Option.of("column", f"{first}={roles[first].header}", f"the {of_arms[0].words} as they stand")
    giving = [layout for layout in of_arms if own_measure in layout.measures]
    if own_measure is not None and not giving and asked is None:
        ledger.choices.append(
            Choice(f"The {of_arms[0].words} were not used, since they give no {own_measure}", (use_arms,))
        )
        return of_estimates, own_measure
    layout = (giving or of_arms)[0]
    arms = [scan_numbers(frame, roles[part].column)[0] for part in layout.roles]
    printed = scan_numbers(frame, roles[role].column)[0]
    if role == "o_minus_e":
        return layouts, own_measure
    verdict, nearest = agreement_with_arms(layout, arms, printed, own_measure, is_log=role == "yi")
    if verdict == "inverse":
        question = (
            f"column {roles[role].header!r} points the other way from the {layout.words}, as if they were swapped"
        )
        raise OpenChoice(question, [use_estimate, use_arms])
    if verdict == "different" and own_measure is not None and asked in (None, own_measure):
        question = f"column {roles[role].header!r} is not what the {layout.words} give; it may be adjusted"
        raise OpenChoice(question, [use_estimate, use_arms])
    ledger.choices.append(Choice(f"Column {roles[role].header!r} was used only for rows without arms", (use_estimate,)))
    # Estimates that are plainly standardised say that the studies' scales differ.
    return layouts, own_measure or ("SMD" if (verdict, nearest) == ("same", "SMD") else None)
