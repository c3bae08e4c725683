"""Figures with a line for each of several results, or for the rows of a table."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from textwrap import fill
from typing import TYPE_CHECKING

import numpy as np

from bayeside.evidence import Measure
from bayeside.numerics.arrays import Array
from bayeside.report.figures.style import BLUE, GREY, measure_axis, percent_axis
from bayeside.report.words import Units

if TYPE_CHECKING:
    from matplotlib.axes import Axes


def draw_intervals(
    axes: Axes, rows: Sequence[tuple[str, float, float, float]], measure: Measure, null: float | None
) -> None:
    """Each row is a label, a central value and two limits. One whose numbers are NaN has only its label."""
    labels, medians, lows, highs = zip(*rows, strict=True)
    places = np.arange(len(rows))
    ends = np.array([*lows, *highs] if null is None else [*lows, *highs, null])
    ends = ends[~np.isnan(ends)]
    scale = np.log(np.clip(ends, 1e-12, 1e12)) if measure.is_ratio else ends
    room = 0.05 * (np.ptp(scale) or 1.0) * np.array([-1, 1]) + [scale.min(), scale.max()]
    axes.hlines(places, lows, highs, color=BLUE)
    axes.plot(medians, places, "o", color=BLUE, markersize=5)
    if null is not None:
        axes.axvline(null, color=GREY, linewidth=1, zorder=0)
    low, high = np.exp(room) if measure.is_ratio else room
    measure_axis(axes, Units(measure), low, high, measure.is_ratio)
    axes.set_yticks(places, labels)
    axes.set_ylim(len(rows) - 0.4, -0.6)
    axes.tick_params(axis="y", length=0)
    axes.spines["left"].set_visible(False)


def draw_probabilities(axes: Axes, chances: Array) -> None:
    from matplotlib.ticker import MaxNLocator

    axes.hist(chances, bins=40, range=(0, 1), color=BLUE, edgecolor="white", linewidth=0.5)
    axes.set(xlim=(0, 1), xlabel="Probability of a value below the null", ylabel="Rows")
    axes.yaxis.set_major_locator(MaxNLocator(integer=True))
    percent_axis(axes.xaxis)


def draw_counts(axes: Axes, counts: Mapping[str, int]) -> None:
    """A bar for each count of rows. The first, of those that were used, stands out."""
    from matplotlib.ticker import MaxNLocator

    places = np.arange(len(counts))
    bars = axes.barh(places, list(counts.values()), height=0.6, color=[GREY if place else BLUE for place in places])
    axes.bar_label(bars, [f"{count:,}" for count in counts.values()], padding=3)
    axes.set_yticks(places, [fill(label, 40, max_lines=2, placeholder=" …") for label in counts])
    axes.set(ylim=(len(counts) - 0.4, -0.6), xlabel="Rows")
    axes.xaxis.set_major_locator(MaxNLocator(integer=True))
    axes.tick_params(axis="y", length=0)
