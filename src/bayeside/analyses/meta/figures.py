"""Figures of pooled studies and borrowed priors."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.polynomial import chebyshev

from bayeside.analyses.meta.lines import Line, cell
from bayeside.distributions import Distribution
from bayeside.evidence import MEASURES, Measure
from bayeside.meta import FittedMixture, MetaAnalysis, MetaRegression
from bayeside.numerics.arrays import Array
from bayeside.report import words
from bayeside.report.figures import style
from bayeside.report.figures.densities import Stage
from bayeside.report.summary import Summary
from bayeside.report.words import Units

if TYPE_CHECKING:
    from matplotlib.axes import Axes

_LONGEST_LABEL = 32
_KNOTS = 11


def draw_forest(axes: Axes, lines: Sequence[Line], units: Units, level: float, heading: str) -> None:
    """`heading` names the studies' posteriors; without one only what they observed is drawn."""
    measure, size = units.measure, 9 if len(lines) < 30 else 8
    low, high = _forest_limits(lines, measure)
    y = [i + 0.5 * (line.kind != "study") for i, line in enumerate(lines)]
    paired, named, texts = bool(heading) and any(line.observed for line in lines), set(), []

    def interval(span: Sequence[float], at: float, label: str, colour: str, marker: str, **look: Any) -> None:
        legend = None if label in named else label
        named.add(label)
        axes.plot(
            np.clip([span[0], span[2]], low, high),
            [at, at],
            color=colour,
            linewidth=look.pop("width", 1.1),
            solid_capstyle="butt",
        )
        axes.plot(span[1], at, marker, color=colour, markersize=size / 2.2, label=legend, **look)
        for cut, end, arrow in ((span[0] < low, low, "<"), (span[2] > high, high, ">")):
            if cut:
                axes.plot(end, at, arrow, color=colour, markersize=3.5, clip_on=False)

    for i, (line, at) in enumerate(zip(lines, y, strict=True)):
        shown = line.posterior if heading or line.kind != "study" else line.observed
        texts.append(cell(shown, units).replace("-", "−") if shown else "")
        if line.kind == "summary":
            a, middle, b = line.posterior
            axes.fill([a, middle, b, middle], [at, at - 0.35, at, at + 0.35], color=style.INK, linewidth=0.6)
            axes.axvline(middle, color=style.BLUE, linewidth=0.6, linestyle="--", zorder=1)
        elif line.kind == "prediction":
            interval(line.posterior, at, "_", style.RED, "|", width=3.5, markeredgecolor="white")
        else:
            if i % 2 == 0:
                axes.axhspan(at - 0.5, at + 0.5, color="#F3F3F3", linewidth=0, zorder=0)
            if line.observed:
                interval(line.observed, at - 0.19 * paired, "Observed", style.GREY, "s", markerfacecolor="white")
            if heading:
                interval(line.posterior, at + 0.19 * paired, heading, style.BLUE, "o")
    if measure.null is not None:
        axes.axvline(measure.null, color=style.GREY, linewidth=0.8, zorder=1)
    style.measure_axis(axes, units, low, high, measure.is_ratio)
    labels = [x.label if len(x.label) <= _LONGEST_LABEL else x.label[: _LONGEST_LABEL - 1] + "…" for x in lines]
    axes.set_ylim(y[-1] + 0.7, -0.7)
    right = axes.secondary_yaxis("right")
    for side, names in ((axes, labels), (right, texts)):
        side.set_yticks(y, names, fontsize=size)
        side.tick_params(axis="y", length=0, pad=6)
        for text, line in zip(side.get_yticklabels(), lines, strict=True):
            text.set_fontweight("normal" if line.kind == "study" else "bold")
    axes.spines["left"].set_visible(False)
    right.spines["right"].set_visible(False)
    title = f"{heading or 'Observed'} ({words.percent(level)} interval)"
    axes.annotate(title, (1, 1), (6, 3), xycoords="axes fraction", textcoords="offset points", fontsize=size)
    if paired:
        style.legend_below(axes)


def _forest_limits(lines: Sequence[Line], measure: Measure) -> tuple[float, float]:
    """All the posteriors and observed values, and as much of the observed intervals as does not squeeze them."""
    forward, back = (np.log, np.exp) if measure.is_ratio else (np.asarray, np.asarray)
    observed = np.array([line.observed for line in lines if line.observed]).reshape(-1, 3)
    null = [] if measure.null is None else [measure.null]
    drawable = (observed > measure.low) & (observed < measure.high)  # a count of zero puts a ratio off the axis
    must = np.concatenate([np.ravel([line.posterior for line in lines]), observed[drawable[:, 1], 1], null])
    needed = forward(np.clip(must, 1e-100 if measure.is_ratio else -1e100, 1e100))
    room, wanted = np.ptp(needed), np.append(needed, forward(observed[drawable]))
    low, high = max(wanted.min(), needed.min() - room / 3), min(wanted.max(), needed.max() + room / 3)
    return float(back(low - room / 30)), float(back(high + room / 30))


def draw_heterogeneity(axes: Axes, prior: Distribution, summary: Summary) -> None:
    (low, median, high), posterior, units = summary.quantiles, summary.distribution, summary.units
    end = max(min(posterior.quantile(0.999), 2 * high), min(prior.quantile(0.95), 3 * high))
    x = np.unique(np.concatenate([np.linspace(0, end, 301)[1:], np.linspace(low, high, 101)]))
    before, after = prior.pdf(x), posterior.pdf(x)
    level = f"{words.percent(summary.question.level)} credible interval"
    axes.plot(x, after, label="Posterior", **style.line(0))
    axes.plot(x, before, label="Prior", **style.line(2))
    inside = ((x >= low) & (x <= high)).tolist()
    axes.fill_between(x, after, where=inside, color=style.BLUE, alpha=0.15, linewidth=0, label=level)
    axes.set_title(f"Median {units.value(median)} ({level} {units.span(low, high)})")
    style.measure_axis(axes, units, 0, end, False)
    style.density_axis(axes, [after, before])
    style.legend_below(axes, 3)


def draw_mixture(axes: Axes, fit: FittedMixture, measure: Measure, robust: Distribution | None) -> None:
    stage = Stage(axes, measure, [fit], fit.interval())
    target = stage.density(fit.target)
    axes.fill_between(stage.x, target, color=style.BLUE, alpha=0.2, linewidth=0, label="Target")
    axes.plot(stage.x, fitted := stage.density(fit), label="Mixture", **style.line(0))
    for i, (weight, part) in enumerate(zip(fit.weights, fit.components, strict=True)):
        label = None if i else "Its components"
        axes.plot(stage.x, weight * stage.density(part), color=style.GREY, linewidth=0.9, linestyle=":", label=label)
    if robust is not None:
        axes.plot(stage.x, stage.density(robust), label="Robust mixture", **style.line(1))
    axes.set_title(f"Largest error in a probability: {words.figures(fit.error, 2)}")
    style.density_axis(axes, [target, fitted])
    style.legend_below(axes, 4)


def draw_funnel(axes: Axes, m: MetaAnalysis, units: Units) -> None:
    """Large studies are at the top, as is usual."""
    test, measure = m.small_studies, units.measure
    assert test is not None
    centres, pooled = m.fit.studies.centre[test.studies], m.effect.median()
    axes.scatter(m.axis(centres), test.imprecision, 28, facecolors="none", edgecolors=style.INK, label="Studies")
    axes.axvline(pooled, label="Pooled value", **style.line(0))
    shown = [*m.axis(centres), pooled]
    if measure.null is not None:
        axes.axvline(measure.null, color=style.GREY, linewidth=0.8)
        shown.append(measure.null)
    low, high = m.axis.inverse()(np.array([min(shown), max(shown)]))
    room = (high - low) / 12 or m.fit.studies.width.max()
    style.measure_axis(axes, units, m.axis(low - room), m.axis(high + room), measure.is_ratio)
    axes.set_ylim(1.08 * test.imprecision.max(), 0)
    axes.set_ylabel("Imprecision (large studies at the top)")
    verdict = "disagree with" if test.disagree else "are not shown to differ from"
    axes.set_title(f"The small studies {verdict} the large ones")
    style.legend_below(axes)


def _band(m: MetaRegression, name: str, level: float) -> tuple[Array, Array]:
    """Values of a covariate, and the mean effect's lower limit, median and upper limit at each.

    A posterior from counts is costly, so a smooth curve is drawn through a few.
    """
    low, high, p = m.covariates[name].min(), m.covariates[name].max(), [(1 - level) / 2, 0.5, (1 + level) / 2]
    knots, z = chebyshev.chebpts2(_KNOTS), np.linspace(-1, 1, 61)
    limits = [m.effect({name: at}).axis_quantile(np.array(p), False) for at in np.interp(knots, (-1, 1), (low, high))]
    curves = chebyshev.chebval(z, chebyshev.chebfit(knots, limits, _KNOTS - 1))
    return np.interp(z, (-1, 1), (low, high)), m.axis(np.asarray(curves, dtype=float))


def draw_bubbles(axes: Axes, m: MetaRegression, name: str, level: float) -> None:
    from matplotlib.ticker import FuncFormatter, LogLocator, NullLocator

    values, units, studies = m.covariates[name], Units(MEASURES[m.measure]), m.fit.studies
    x, (low, middle, high) = _band(m, name, level)
    axes.fill_between(x, low, high, color=style.BLUE, alpha=0.15, linewidth=0, label=f"{words.percent(level)} interval")
    axes.plot(x, middle, label="Mean effect", **style.line(0))
    area = 8 + 400 * (studies.width.min() / studies.width) ** 2 / max(len(studies) / 30, 1)
    axes.scatter(values, m.axis(studies.centre), area, facecolors="none", edgecolors=style.INK, linewidths=0.8)
    if units.measure.null is not None:
        axes.axhline(units.measure.null, color=style.GREY, linewidth=0.8, linestyle=":")
    if units.measure.is_ratio:
        axes.set_yscale("log")
        decades = np.ptp(np.log10(axes.get_ylim()))
        axes.yaxis.set_major_locator(LogLocator(subs=(1, 2, 5) if decades > 1 else (1, 1.5, 2, 3, 5, 7), numticks=8))
        axes.yaxis.set_minor_locator(NullLocator())
    axes.yaxis.set_major_formatter(FuncFormatter(lambda y, _: f"{y * units.factor:z.10g}".replace("-", "−")))
    axes.set(xlabel=name, ylabel=units.axis_label)
    style.legend_below(axes)
