"""Figures of predicted counts."""

from __future__ import annotations

from typing import TYPE_CHECKING

import numpy as np

from bayeside.inference import Counts
from bayeside.report.figures import style

if TYPE_CHECKING:
    from matplotlib.axes import Axes


def draw_bars(axes: Axes, counts: Counts, low: float, high: float, label: str, interval: str) -> None:
    """The probability of each count; where there are too many to draw, of evenly spaced ones."""
    from matplotlib.ticker import MaxNLocator

    first, last = counts.interval(0.998)
    step = max(np.ceil((last - first) / 120), 1)
    k = np.arange(min(first, low), max(last + 1, high) + step / 2, step)
    p, inside = counts.pmf(k), (k >= low) & (k <= high)
    axes.bar(k[inside], p[inside], 0.85 * step, color=style.BLUE, label=f"{interval}: {low:,.0f} to {high:,.0f}")
    axes.bar(k[~inside], p[~inside], 0.85 * step, color="#BBBBBB")
    axes.set(xlabel=label, ylabel="Probability of exactly this many")
    axes.xaxis.set_major_locator(MaxNLocator(8, integer=True))
    style.percent_axis(axes.yaxis)
    style.legend_below(axes)
