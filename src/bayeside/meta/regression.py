"""Studies whose true effects scatter about a line."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from os import PathLike
from typing import Any

import numpy as np

from bayeside import checks
from bayeside.distributions import Distribution
from bayeside.errors import InputError
from bayeside.evidence import MEASURES, Measure
from bayeside.inference.measured import Measured
from bayeside.meta import defaults
from bayeside.meta.analysis import Pooled, meta_analysis, on_analysis_scale
from bayeside.meta.engine import Combination, Marginal
from bayeside.meta.sources import gathered
from bayeside.meta.studies import Studies, made_log_concave
from bayeside.numerics.arrays import Array
from bayeside.numerics.maps import IDENTITY
from bayeside.terms import MeasureName

MAX_COVARIATES = 20


@dataclass(frozen=True, eq=False, repr=False)
class MetaRegression(Pooled):
    """How the effect varies with features of the studies, from `meta_regression`.

    Its `heterogeneity` is what the covariates leave unexplained.

    Attributes:
        covariates: Each covariate's values, in the order of the studies.
        contrasts: The covariates that compare one label with another, and are 0 or 1.

    >>> trials = [Estimate(y, "MD", se=0.5) for y in (1.0, 2.1, 2.9, 4.0)]
    >>> round(meta_regression(trials, {"dose": [10, 20, 30, 40]}).effect({"dose": 25}).median(), 2)
    2.5
    """

    covariates: Mapping[str, Array]
    contrasts: frozenset[str]

    @cached_property
    def slopes(self) -> dict[str, Distribution]:
        """For each covariate, the change on the analysis scale per unit of it; `.exp()` gives a ratio of ratios."""
        unit = np.eye(len(self.covariates) + 1)
        slopes: dict[str, Distribution] = {}
        for i, (name, values) in enumerate(self.covariates.items(), 1):
            slope = Marginal(self.fit, Combination(tuple(unit[i] / values.std())), IDENTITY, f"the slope of {name}")
            slopes[name] = Measured(slope, Measure("slope", f"slope of {name}", IDENTITY, 0.0))
        return slopes

    @property
    def main_effect(self) -> Distribution:
        """The `effect` at the studies' average covariates, which a sensitivity analysis follows."""
        return self.effect()

    def effect(self, at: Mapping[str, float] | None = None) -> Distribution:
        """What is the mean effect in studies with these values of the covariates?

        Args:
            at: A value for each covariate, by name. One that is left out is at the studies' average.
        """
        return self._marginal(Combination(self._weights(at or {})), f"pooled {MEASURES[self.measure].label}")

    def prediction(self, at: Mapping[str, float] | None = None) -> Distribution:
        """What will the true effect be in a new study with these values of the covariates?

        Args:
            at: A value for each covariate, by name. One that is left out is at the studies' average.
        """
        label = f"{MEASURES[self.measure].label} in a new study"
        return self._marginal(Combination(self._weights(at or {}), new_study=True), label)

    def _weights(self, at: Mapping[str, float]) -> tuple[float, ...]:
        if not isinstance(at, Mapping):
            raise InputError(f"at must give values by covariate, such as {{'{next(iter(self.covariates))}': 1}}", "at")
        given = {checks.choice("covariate", name, self.covariates): checks.finite(name, x) for name, x in at.items()}
        checks.require(not any(map(np.ndim, given.values())), "at must give one number for each covariate", field="at")
        return 1.0, *(float((given.get(name, x.mean()) - x.mean()) / x.std()) for name, x in self.covariates.items())


def meta_regression(
    evidence: Any,
    covariates: Mapping[str, Sequence[Any] | Mapping[str, Any]] | Sequence[str] | str,
    heterogeneity: Distribution | str | float | None = None,
    *,
    measure: MeasureName | None = None,
    labels: Sequence[str] | None = None,
) -> MetaRegression:
    """Does the effect vary with a feature of the studies? It is taken as linear on the analysis scale.

    Counts keep the likelihood that they have in `meta_analysis`. The coefficients have flat priors, unless counts of
    zero would then leave one unbounded.

    Args:
        evidence: A list of studies, a dict of them by label, or a table or its path.
        covariates: Each covariate's values by name, or the names of columns of the table. A list is in the studies'
            order; a dict or a pandas Series is matched to the studies by label. Each label in a covariate of text is
            compared with the first study's.
        heterogeneity: A prior for the SD that the covariates leave unexplained, "Turner", "Rhodes", or 0 for none.
        measure: The measure of effect, if a table leaves it open.
        labels: The studies' names.

    >>> trials = [Estimate(y, "MD", se=0.5) for y in (1.0, 2.1, 2.9, 4.0)]
    >>> round(meta_regression(trials, {"dose": [10, 20, 30, 40]}).slopes["dose"].median(), 3)
    0.098
    """
    if not isinstance(covariates, Mapping):
        headers = [covariates] if isinstance(covariates, str) else covariates
        evidence, covariates = _from_table(evidence, headers, measure)
    row_labels = _row_labels(evidence)
    found, names, reading = gathered(evidence, measure, labels)
    columns: dict[str, Array] = {}
    for name, given in covariates.items():
        columns |= _columns(str(name), _in_order(str(name), given, names, row_labels), names)
    design = _design(columns)
    plain = meta_analysis(found, heterogeneity, labels=names)
    fit, prior = replace(plain.fit, design=design), plain.prior
    if not fit.studies.concave:
        fit = replace(fit, studies=Studies.of([made_log_concave(study) for study in plain.evidence]))
    if not _identifies(design[fit.studies.bounded]):
        prior = defaults.prior_for_zero_counts(found)
        analysed = on_analysis_scale(prior, plain.axis)
        fit = replace(fit, prior=analysed, slope_sd=analysed.sd())
    contrasts = frozenset(columns) - set(map(str, covariates))
    settings = plain.axis, prior, plain.heterogeneity_prior, plain.default_priors
    return MetaRegression(plain.evidence, names, *settings, reading, fit, columns, contrasts)


def _design(columns: Mapping[str, Array]) -> Array:
    """A column of ones, then each covariate standardised."""
    message = f"there are {{}} covariates; a meta-regression takes from 1 to {MAX_COVARIATES}"
    checks.require(0 < len(columns) <= MAX_COVARIATES, message, len(columns))
    standardised = np.column_stack([(x - x.mean()) / x.std() for x in columns.values()])
    design = np.column_stack([np.ones(len(standardised)), standardised])
    if not _identifies(design):
        raise InputError(
            f"{len(design)} studies cannot tell apart the effects of {', '.join(columns)}; leave a covariate out"
        )
    return design


def _identifies(design: Array) -> bool:
    """Whether these rows determine every coefficient."""
    count, coefficients = design.shape
    return count >= coefficients and bool(np.linalg.matrix_rank(design, rtol=1e-5) == coefficients)


def _from_table(source: Any, names: Sequence[str], measure: MeasureName | None) -> tuple[Any, dict[str, Any]]:
    from bayeside import tables

    if not isinstance(source, tables.Studies):
        if not (isinstance(source, str | PathLike | Mapping) or hasattr(source, "columns")):
            raise InputError("without a table, covariates must give their values, such as {'dose': [10, 20, 40]}")
        source = tables.read_studies(source, measure)
    columns = {}
    for header in (tables.find_column(source.table, name, "covariate") for name in names):
        numeric = tables.column_kind(source.table, header) != "labels"
        columns[header] = (tables.numeric_column if numeric else tables.label_column)(source.table, header)
    return source, columns


def _row_labels(evidence: object) -> list[object] | None:
    """The index of a frame of studies, which the Series that are taken from that frame share."""
    return list(evidence.index) if hasattr(evidence, "columns") and hasattr(evidence, "index") else None


def _in_order(name: str, given: Any, labels: Sequence[str], row_labels: list[object] | None) -> list[object]:
    """A covariate's values in the order of the studies. Values that carry labels are matched by those."""
    if not hasattr(given, "items"):
        return list(given) if np.ndim(given) == 1 else []
    keys, values = [key for key, _ in given.items()], [value for _, value in given.items()]
    wanted, by_label = list(labels), dict(zip(map(str, keys), values, strict=True))
    if keys == row_labels or list(map(str, keys)) == wanted:
        return values
    if row_labels is not None and len(row_labels) == len(labels) and set(row_labels) <= set(keys):
        wanted = list(map(str, row_labels))
    elif not isinstance(given, Mapping) and keys == list(range(len(keys))) and not by_label.keys() & set(labels):
        return values  # pandas' default index is no label, and these rows have not been reordered
    if len(by_label) < len(keys) or len(set(wanted)) < len(wanted):
        raise InputError(
            f"covariate {name!r} cannot be matched to the studies, since a label is used twice", "covariate"
        )
    for label in wanted:
        if label not in by_label:
            raise InputError(
                f"covariate {name!r} has no value labelled {label!r:.60}; label its values as the studies are "
                "labelled, or give a list in the studies' order",
                "covariate",
            )
    return [by_label[label] for label in wanted]


def _columns(name: str, values: list[object], labels: Sequence[str]) -> dict[str, Array]:
    """A covariate's numbers, or an indicator for each of its words but the first."""
    if len(values) != len(labels):
        raise InputError(f"covariate {name!r} has {len(values)} values for {len(labels)} studies", "covariate")
    for i, value in enumerate(values, 1):
        if value is None or repr(value) == "<NA>" or value != value:
            raise InputError(
                f"covariate {name!r} has no value for study {i}; fill it in, or leave the study out", "covariate"
            )
    first, *others = dict.fromkeys(values)
    if not others:
        raise InputError(f"covariate {name!r} is the same in every study, so it can explain nothing", "covariate")
    if not all(isinstance(value, str) for value in values):
        return {name: np.asarray(checks.finite(f"covariate {name!r}".replace("{", "{{").replace("}", "}}"), values))}
    if len(others) > MAX_COVARIATES:
        raise InputError(f"covariate {name!r} has {len(others) + 1} different words, past the limit of 21", "covariate")
    return {f"{name}: {word} against {first}": np.array([v == word for v in values], dtype=float) for word in others}
