"""The sets of columns in which a study's result can be given."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np

from bayeside import checks
from bayeside.errors import InputError
from bayeside.evidence import MEASURES, Comparison, Estimate, Evidence, Mean, Proportion, Rate
from bayeside.numerics.arrays import Values, plain, quiet
from bayeside.terms import MeasureName

_ARMS = ("treated", "control")


@dataclass(frozen=True)
class Layout:
    """`build` takes the measure, the confidence level and the roles' values: one study's numbers, or columns."""

    words: str
    roles: tuple[str, ...]
    build: Callable[..., Evidence]
    measures: tuple[str, ...] = ()
    """Those that it can give, the default first. If there are none, it can give any but must be told which."""

    @property
    def one_arm(self) -> bool:
        return len(self.measures) == 1

    def evidence(self, measure: str | None, values: Mapping[str, Any]) -> Evidence:
        return self.build(measure, values.get("level", 0.95), *(values[role] for role in self.roles))


def _two(words: str, parts: tuple[str, ...], arm: Callable[..., Evidence], measures: tuple[str, ...]) -> Layout:
    def build(measure: MeasureName, _: Any, *values: Any) -> Evidence:
        arms = []
        for name, own in zip(_ARMS, (values[: len(parts)], values[len(parts) :]), strict=True):
            try:
                arms.append(arm(*own))
            except InputError as error:
                raise InputError(f"{name}: {error}") from None
        return Comparison(arms[0], arms[1], measure)

    return Layout(words, tuple(f"{name}_{part}" for name in _ARMS for part in parts), build, measures)


def _on_analysis_scale(measure: MeasureName, _: Values, y: Values, se: Values) -> Evidence:
    kind = MEASURES[measure]
    if measure in ("VE", "proportion", "rate"):
        raise InputError(f"yi could be the {kind.label} on any of several scales; give the counts, or the interval")
    if kind.is_ratio:
        checks.require(np.abs(y) < 50, f"yi ({{}}) is too large to be the log of the {kind.label}", y)
    return Estimate(plain(kind.axis(y)), measure, se=se)


def _with_variance(measure: MeasureName, level: Values, y: Values, variance: Values) -> Evidence:
    return _on_analysis_scale(measure, level, y, np.sqrt(checks.positive("vi", variance)))


@quiet
def _with_limits(measure: MeasureName, level: Values, y: Values, low: Values, high: Values) -> Evidence:
    """The limits of a log ratio may be logs or ratios. They are whichever has the estimate nearer their middle."""
    if not MEASURES[measure].is_ratio:
        return Estimate(y, measure, ci=(low, high), level=level)
    are_ratios = (low > 0) & (np.abs(np.log(low * high) / 2 - y) < np.abs((low + high) / 2 - y))
    limits = [plain(np.where(are_ratios, limit, np.exp(limit))) for limit in (low, high)]
    return Estimate(plain(np.exp(y)), measure, ci=limits, level=level)


def _from_log_rank(measure: MeasureName, level: Values, o_minus_e: Values, variance: Values) -> Evidence:
    """The log ratio is (O − E)/V, with variance 1/V (Yusuf et al. 1985)."""
    if not MEASURES[measure].is_ratio:
        raise InputError(f"O − E and its variance give a ratio, not the {MEASURES[measure].label}")
    variance = checks.positive("the variance of O − E", variance)
    return _with_variance(measure, level, o_minus_e / variance, 1 / variance)


def _mean_with_se(mean: Values, se: Values, n: Values) -> Evidence:
    return Mean(mean, checks.positive("se", se) * np.sqrt(n), n)


_RISKS = ("RR", "OR", "RD")
MEANS = _two("means of two arms", ("mean", "sd", "n"), Mean, ("MD", "SMD"))
COUNTS = _two("counts of two arms", ("events", "n"), Proportion, _RISKS)
LOG_SCALE = Layout("estimates (a ratio as its log) with their standard errors", ("yi", "se"), _on_analysis_scale)
LOG_RANK = Layout("O − E with its variance", ("o_minus_e", "vi"), _from_log_rank)
LIMITS = Layout(
    "estimates with confidence intervals",
    ("estimate", "lower", "upper"),
    lambda measure, level, x, low, high: Estimate(x, measure, ci=(low, high), level=level),
)
WITH_P = Layout(
    "estimates with two-sided P values", ("estimate", "p"), lambda measure, _, x, p: Estimate(x, measure, p=p)
)
PRINTED = Layout("printed results", ("result",), lambda measure, _, text: Estimate.parse(text, measure))
LAYOUTS = (  # a row is read by the first that it fills: counts have an exact likelihood, and estimates do not
    MEANS,
    _two("means of two arms, with their standard errors", ("mean", "se", "n"), _mean_with_se, ("MD", "SMD")),
    COUNTS,
    _two("counts of two arms", ("events", "others"), lambda a, b: Proportion(a, a + b), _RISKS),
    _two("events and person-time of two arms", ("events", "exposure"), Rate, ("IRR", "IRD")),
    LOG_RANK,
    Layout("estimates (a ratio as its log) with their variances", ("yi", "vi"), _with_variance),
    LOG_SCALE,
    LIMITS,
    Layout("estimates (a ratio as its log) with confidence intervals", ("yi", "lower", "upper"), _with_limits),
    Layout(
        "estimates with standard errors (for a ratio, the ratio itself with the standard error of its log)",
        ("estimate", "se"),
        lambda measure, _, x, se: Estimate(x, measure, se=se),
    ),
    Layout(
        "estimates with variances (for a ratio, the ratio itself with the variance of its log)",
        ("estimate", "vi"),
        lambda measure, _, x, variance: Estimate(x, measure, se=np.sqrt(checks.positive("vi", variance))),
    ),
    WITH_P,
    PRINTED,
    Layout("means of one arm", ("mean", "sd", "n"), lambda _, __, *values: Mean(*values), ("mean",)),
    Layout("counts of one arm", ("events", "n"), lambda _, __, *values: Proportion(*values), ("proportion",)),
    Layout("events and person-time of one arm", ("events", "exposure"), lambda _, __, *v: Rate(*v), ("rate",)),
)
ROLES = (*dict.fromkeys(role for layout in LAYOUTS for role in layout.roles), "level", "measure")


def part_of(role: str) -> str:
    """The role without its arm: the part of treated_events is events."""
    return role.removeprefix("treated_").removeprefix("control_")


def is_count(role: str) -> bool:
    return part_of(role) in ("events", "others", "n")


def is_precision(role: str) -> bool:
    return part_of(role) in ("sd", "se", "vi", "lower", "upper", "p")
