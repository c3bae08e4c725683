"""Figures of a regression's fit to its data."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from textwrap import fill
from typing import TYPE_CHECKING

import numpy as np

from bayeside.numerics.arrays import Array
from bayeside.regression.checking import Checks, SurvivalCurves
from bayeside.report import words
from bayeside.report.figures import style

if TYPE_CHECKING:
    from matplotlib.axes import Axes


def draw_survival(axes: Axes, found: SurvivalCurves, level: float) -> None:
    for i, (name, curve) in enumerate(found.curves.items()):
        low, median, high = np.quantile(curve.draws, [(1 - level) / 2, 0.5, (1 + level) / 2], axis=1)
        look, (times, share) = style.line(i), curve.steps
        axes.fill_between(curve.times, low, high, color=look["color"], alpha=0.15, linewidth=0)
        axes.plot(curve.times, median, label=f"{name} ({curve.events:,} events in {curve.patients:,})", **look)
        axes.step([0, *times], [1, *share], where="post", color=look["color"], linewidth=0.7)
    axes.set(xlabel=f"Time ({found.time})", ylabel="Free of the event", xlim=(0, None), ylim=(0, 1.02))
    axes.set_title(f"Fitted survival with {words.percent(level)} bands; thin steps are Kaplan-Meier")
    style.percent_axis(axes.yaxis)
    style.legend_below(axes, 1 + (len(found.curves) != 3))


def _rows(axes: Axes, labels: Sequence[str]) -> None:
    axes.set_yticks(range(len(labels)), [fill(label, 45) for label in labels])
    axes.set_ylim(len(labels) - 0.4, -0.6)
    axes.tick_params(axis="y", length=0)
    axes.spines["left"].set_visible(False)
    axes.axvline(0, color=style.GREY, linewidth=1, zorder=0)


def draw_checks(axes: Axes, found: Checks, level: float) -> None:
    """Statistics in unlike units share one axis by being measured in the SDs of their replicates."""
    rows = []
    for each in found.statistics:
        values = [*np.quantile(each.replicated, [(1 - level) / 2, (1 + level) / 2]), each.observed]
        rows.append((np.array(values) - each.replicated.mean()) / (each.replicated.std() or 1))
    (low, high, seen), places = np.transpose(rows), range(len(rows))
    axes.hlines(places, low, high, color=style.SKY, linewidth=6, label=f"{words.percent(level)} of simulations")
    axes.plot(seen, places, "o", color=style.INK, markersize=5, label="Observed")
    axes.set_xlabel("Distance from the simulated mean, in SDs")
    _rows(axes, [words.capital(each.name) for each in found.statistics])
    style.legend_below(axes)


def draw_differences(axes: Axes, gaps: Mapping[str, tuple[float, float]]) -> None:
    values, errors = np.transpose(list(gaps.values()))
    axes.errorbar(values, range(len(gaps)), xerr=2 * errors, fmt="o", color=style.BLUE, markersize=5)
    axes.set_xlabel("Score less the best model's, ± 2 SE")
    _rows(axes, list(gaps))


def draw_scores(axes: Axes, pointwise: Array) -> None:
    """The patients whom a model predicts worst lie lowest."""
    axes.plot(np.arange(1, len(pointwise) + 1), pointwise, ".", color=style.BLUE, markersize=4, rasterized=True)
    axes.set(xlabel="Patient, in the order analysed", ylabel="Log predictive density")
