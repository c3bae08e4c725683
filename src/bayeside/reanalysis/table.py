"""Every row of a table of results, analysed as the single commands would."""

import os
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from itertools import chain
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from bayeside import checks
from bayeside.display import Displayable
from bayeside.distributions import Distribution
from bayeside.distributions.base import need_distribution, spell
from bayeside.errors import InputError
from bayeside.evidence import MEASURES, Comparison, Measure
from bayeside.inference import Posterior
from bayeside.inference.arm_priors import Priors
from bayeside.inference.defaults import zero_cell_ratio
from bayeside.inference.noninferiority import Margin
from bayeside.numerics.arrays import Array
from bayeside.progress import Progress
from bayeside.reanalysis.rowwise import Sorter, posterior_under, unsuited
from bayeside.tables import limits, writing
from bayeside.tables.cells import key
from bayeside.tables.ledger import Columns, Meant
from bayeside.tables.loading import TableLike, read_cells
from bayeside.tables.origin import Origin
from bayeside.tables.reading import Reading
from bayeside.tables.results.rows import Results, read_results
from bayeside.tables.selection import Where

MAX_THRESHOLDS = 50
NONINFERIOR = "prob_noninferior"


@dataclass(frozen=True)
class Asked:
    """What is wanted of each row's posterior."""

    thresholds: Sequence[float] = ()
    level: float = 0.95
    better: str | None = None
    reference: float | None = None
    noninferiority: float | None = None

    def __post_init__(self) -> None:
        cuts = tuple(dict.fromkeys(np.ravel(checks.finite("thresholds", self.thresholds)).tolist()))
        checks.require(len(cuts) <= MAX_THRESHOLDS, f"there can be at most {MAX_THRESHOLDS} thresholds")
        checks.store(self, thresholds=cuts, level=checks.probability("level", self.level))
        if self.better is not None:
            checks.store(self, better=checks.choice("better", self.better, ("lower", "higher")))
        if self.reference is not None:
            checks.store(self, reference=checks.finite("reference", self.reference))

    @property
    def side(self) -> str:
        return "above" if self.better == "higher" else "below"

    @property
    def headers(self) -> list[str]:
        beyond = [f"prob_{self.side}_{spell(threshold)}" for threshold in self.thresholds]
        if self.noninferiority is not None:
            beyond.append(NONINFERIOR)
        return ["median", "credible_lower", "credible_upper", "prob_below_null", *beyond]

    def null(self, measure: Measure) -> float | None:
        return self.reference if measure.null is None else measure.null

    def margin(self, measure: Measure) -> Margin | None:
        return None if self.noninferiority is None else Margin.of(self.noninferiority, measure, self.better)

    def of(self, post: Posterior) -> Array:
        """A line for each header. A threshold that the measure cannot take is meant for other rows."""
        measure, tail = MEASURES[post.measure], (1 - self.level) / 2
        answers = np.full((len(self.headers), post.evidence.rows or 1), np.nan)
        answers[:3] = post.quantile([[0.5], [tail], [1 - tail]])
        for i, cut in enumerate((self.null(measure), *self.thresholds), 3):
            if cut is not None and _possible(cut, measure):
                answers[i] = post.prob_above(cut) if i > 3 and self.side == "above" else post.prob_below(cut)
        if margin := self.margin(measure):
            answers[-1] = margin.probability(post)
        return answers


@dataclass(frozen=True, eq=False)
class Reanalysis(Displayable):
    """A table's answers, with what a reader needs to know of how they came about."""

    asked: Asked
    reading: Reading
    cells: pd.DataFrame = field(repr=False)
    tidied: pd.DataFrame = field(repr=False)
    answers: pd.DataFrame = field(repr=False)
    measures: "pd.Series[str]" = field(repr=False)
    examples: Sequence[Posterior] = field(repr=False)
    """One row's posterior for each way in which rows were analysed."""
    cautions: Mapping[int, Sequence[str]] = field(repr=False)
    label: str | None = None
    """The column that names the rows."""

    def table(self, typed: bool = True) -> pd.DataFrame:
        """The input and then the answers. With `typed`, a column of numbers that were read as text is numbers."""
        cells = writing.typed(self.cells, self.tidied) if typed else self.cells
        taken = set(self.answers.columns)
        names = [f"{name} (input)" if key(name) in taken else name for name in cells.columns]
        table = pd.concat([cells.set_axis(names, axis=1).reset_index(drop=True), self.answers], axis=1)
        return table.set_axis(cells.index)

    def save(self, path: Path) -> None:
        writing.write_table(self.table(typed=not writing.is_text_file(path)), path, Origin.of(self.tidied))


def batch(
    table: TableLike,
    measure: str | None = None,
    prior: Distribution | None = None,
    *,
    thresholds: Sequence[float] = (),
    level: float = 0.95,
    better: str | None = None,
    reference: float | None = None,
    noninferiority: float | None = None,
    treated_prior: Distribution | None = None,
    control_prior: Distribution | None = None,
    columns: Columns = None,
    sheet: str | int | None = None,
    decimal: str | None = None,
    where: Where = None,
    meant: Meant = None,
    out: str | os.PathLike[str] | None = None,
    progress: Progress | None = None,
) -> pd.DataFrame:
    """How probable is an effect that matters, in each row of this table?

    Rows are analysed apart, with no pooling and no adjustment for their number. The answer is the table with columns
    added. A row that cannot be analysed has the reason in `problem`. The frame's `attrs` has how the columns were read,
    and any cautions by position.

    Args:
        table: A path, or a pandas or polars frame, with a result in each row.
        measure: The measure of effect, such as "OR", if the table leaves it open.
        prior: A prior for every row, in clinical units, as in `compare`. By default, each row's reference prior.
        thresholds: Values that matter. Each adds a column with the probability of lying beyond it.
        level: The probability within the credible intervals.
        better: "lower" or "higher", the direction of benefit. With "higher" the columns give probabilities above.
        reference: For rows with one arm, the value to compare with.
        noninferiority: A non-inferiority margin, which needs `better` and adds the column `prob_noninferior`.
        treated_prior: A prior for the treated arm of every row.
        control_prior: A prior for the control arm of every row.
        columns: The header for each role that is not recognised, as {"treated_events": "deaths"}.
        sheet: The sheet of a workbook, by name or by number from 1.
        decimal: "." or ",", which settles what 1.234 means if the file does not.
        where: Conditions that the rows must meet, as {"outcome": "death"} or ["year>=2000"].
        meant: Columns, or values as "study=TOTAL", that look like mistakes but are to be taken as they stand.
        out: A .csv, .tsv, .xlsx or .parquet file to save the answers in.
        progress: A function that is called from time to time with how much is done, and out of how much.

    >>> import pandas as pd
    >>> results = pd.DataFrame({"result": ["HR 0.76 (95% CI 0.55-1.04)", "not reached"]})
    >>> batch(results, thresholds=[0.9])["prob_below_0.9"].round(2).tolist()
    [0.85, nan]
    """
    target = None if out is None else Path(out)
    if target and isinstance(table, str | os.PathLike) and _same_file(table, target):
        raise InputError(f"{str(out)!r} is the input, and would be lost; save under another name")
    asked, priors = Asked(thresholds, level, better, reference, noninferiority), (prior, treated_prior, control_prior)
    result = reanalyse(
        read_results(read_cells(table, sheet), measure, columns, decimal, where, meant), asked, priors, target, progress
    )
    answered = result.table()
    answered.attrs = {
        "read_as": " ".join([str(result.reading), *result.reading.cautions]),
        "cautions": {i: " ".join(c) for i, c in result.cautions.items()},
    }
    return answered


def reanalyse(
    table: Results,
    asked: Asked,
    priors: Priors,
    out: Path | None = None,
    progress: Progress | None = None,
) -> Reanalysis:
    """Whatever would stop the answers from being saved is refused before any is computed."""
    cells, found, ledger = table.cells, table.found, table.ledger
    origin, rows, width = Origin.of(cells), len(cells), cells.shape[1] + len(asked.headers) + 1
    limits.check_shape(f"{origin.name} with its answers", rows, width)
    if out is not None:
        writing.check_target(out, rows)
    _check_priors(priors)
    sorter = Sorter(found, priors, dict(found.problems))
    answers, measures, examples = _analysed(sorter, asked, rows, progress)
    problems = sorter.problems | dict(found.problems)
    answers[:, list(problems)], measures[list(problems)] = np.nan, None
    added = pd.DataFrame(dict(zip(asked.headers, answers, strict=True)))
    added["problem"] = pd.Series(problems, dtype=str).reindex(added.index, fill_value="")
    ledger.leave_out(sorted(problems), "each has its reason under problem")
    found.record(ledger)
    result = Reanalysis(
        asked,
        ledger.reading("result"),
        cells,
        ledger.frame,
        added,
        pd.Series(measures),
        examples,
        {i: said for i, said in sorted(sorter.cautions.items()) if i not in problems},
        next((found.columns[role] for role in ("study", "outcome", "subgroup") if role in found.columns), None),
    )
    if out is not None:
        result.save(out)
    return result


def _analysed(sorter: Sorter, asked: Asked, rows: int, progress: Progress | None) -> tuple[Array, Any, list[Posterior]]:
    """The answers, each row's measure, and an example of each kind of row."""
    found, priors = sorter.found, sorter.priors
    # Printed text gives up its measures only when it is read, so all of it is read before any row is analysed.
    printed = [(group, part) for group in found.groups if not group.measure for part in sorter.parts(group, progress)]
    others = ((group, part) for group in found.groups if group.measure for part in sorter.parts(group))
    names = [*(group.measure for group in found.groups), *(evidence.measure for _, (_, evidence) in printed)]
    kinds = [MEASURES[name] for name in dict.fromkeys(names) if name]
    _check_thresholds(asked, kinds)
    _check_margin(asked, kinds)
    answers, measures = np.full((len(asked.headers), rows), np.nan), np.full(rows, None, dtype=object)
    examples, done, refusal = dict[tuple[object, ...], Posterior](), 0, None
    for group, (positions, evidence) in chain(printed, others):
        if refusal := unsuited(evidence, priors, any(kind.is_ratio for kind in kinds)):
            sorter.problems |= dict.fromkeys(positions.tolist(), refusal)
            continue
        default = str(np.ravel(zero_cell_ratio(evidence))[0]) if isinstance(evidence, Comparison) else ""
        kind = evidence.measure, group.layout.words, bool(np.any(getattr(evidence, "skewed", False))), default
        for some, numbers in sorter.answers((positions, evidence), asked.of):
            answers[:, some], measures[some], done = numbers, evidence.measure, done + len(some)
            if kind not in examples:
                examples[kind] = posterior_under(found.evidence(group, int(some[0])), priors)
        if progress:
            progress(done + len(sorter.problems), rows)
    if refusal and not examples:
        raise InputError(refusal)
    return answers, measures, list(examples.values())


def _same_file(first: str | os.PathLike[str], second: Path) -> bool:
    return os.path.exists(first) and os.path.exists(second) and os.path.samefile(first, second)


def _possible(value: float | None, measure: Measure) -> bool:
    return value is not None and measure.low < value < measure.high


def _check_priors(priors: Priors) -> None:
    for name, prior in zip(("prior", "treated_prior", "control_prior"), priors, strict=True):
        if prior is not None:
            need_distribution(name, prior)


def _check_margin(asked: Asked, measures: list[Measure]) -> None:
    """One margin has one unit, though it may serve several kinds of ratio."""
    if asked.noninferiority is None:
        return
    if len({"ratio" if measure.is_ratio else measure.name for measure in measures}) > 1:
        labels = ", ".join(measure.label for measure in measures)
        raise InputError(f"noninferiority is one margin, but the rows differ in their units ({labels}); part them")
    for measure in measures:
        asked.margin(measure)


def _check_thresholds(asked: Asked, measures: list[Measure]) -> None:
    single = [measure for measure in measures if measure.null is None]
    if asked.reference is not None and measures and not single:
        raise InputError("reference is for the results of one arm; for an effect, give it as a threshold")
    cuts = [("threshold", x, measures) for x in asked.thresholds] + [("reference", asked.reference, single)]
    for name, value, among in cuts:
        if value is not None and among and not any(_possible(value, measure) for measure in among):
            hint = f"; for {value:g}% write {value / 100:g}" * (among[0].percent and 1 <= abs(value) < 100)
            raise InputError(f"{name} ({value:g}) is impossible for the {among[0].label}{hint}")
