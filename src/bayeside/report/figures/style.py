"""The look that all figures share."""

from __future__ import annotations

import math
from typing import TYPE_CHECKING, Any

import numpy as np

from bayeside.report.words import Units

if TYPE_CHECKING:
    from matplotlib.axes import Axes

# Okabe and Ito's colours, which stay apart under colour blindness. Lines also differ by dash, for print.
BLUE, ORANGE, GREEN, RED, PURPLE, SKY = "#0072B2", "#E69F00", "#009E73", "#D55E00", "#CC79A7", "#56B4E9"
INK, GREY = "#222222", "#6B6B6B"
COLOURS = (BLUE, RED, GREEN, PURPLE, ORANGE, SKY, INK)
DASHES = ("-", "--", "-.", ":")

SETTINGS: Any = {
    "font.size": 10,
    "text.parse_math": False,  # a dollar sign in a user's label is a dollar sign
    "text.color": INK,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.edgecolor": GREY,
    "axes.titlesize": 10.5,
    "axes.titlelocation": "left",
    "legend.frameon": False,
    "legend.fontsize": 9,
    "lines.linewidth": 1.8,
    "svg.hashsalt": "bayeside",
    "svg.fonttype": "none",
    "pdf.fonttype": 42,
}


def line(i: int) -> dict[str, Any]:
    """The colour and dash of the i-th of several curves."""
    return {"color": COLOURS[i % len(COLOURS)], "linestyle": DASHES[i % len(DASHES)]}


def measure_axis(axes: Axes, units: Units, low: float, high: float, log: bool) -> None:
    """Make x the measure's axis, in the units that people read."""
    from matplotlib.ticker import FuncFormatter, LogLocator, MaxNLocator, NullLocator

    if log:
        axes.set_xscale("log")
        axes.xaxis.set_minor_locator(NullLocator())
        decades = math.log10(high) - math.log10(low)
        if decades < 0.45:
            axes.xaxis.set_major_locator(MaxNLocator(7, steps=[1, 2, 2.5, 5, 10]))
        else:
            steps = (1, 1.5, 2, 3, 5, 7) if decades < 1.4 else (1, 2, 5) if decades < 2.8 else (1,)
            axes.xaxis.set_major_locator(LogLocator(subs=steps, numticks=8))
    else:
        axes.xaxis.set_major_locator(MaxNLocator(7, steps=[1, 2, 2.5, 5, 10]))
    axes.set_xlim(low, high)
    axes.xaxis.set_major_formatter(FuncFormatter(lambda x, _: f"{x * units.factor:z.10g}".replace("-", "−")))
    axes.set_xlabel(f"{units.axis_label}, log scale" if log else units.axis_label)


def percent_axis(axis: Any) -> None:
    from matplotlib.ticker import FuncFormatter

    axis.set_major_formatter(FuncFormatter(lambda p, _: f"{100 * p:.6g}%"))


def density_axis(axes: Axes, heights: Any, room: float = 1.05) -> None:
    """Make y a density axis. Its numbers mean nothing to a reader, and a spike at the edge is cut off."""
    heights = np.atleast_2d(heights)
    top = max(min(row.max(), 3 * row[8:-8].max()) for row in heights)
    axes.set_ylim(0, top * room)
    axes.set_yticks([])
    axes.set_ylabel("Probability density")


def legend_below(axes: Axes, columns: int = 2) -> None:
    """Under the axes, where it cannot cover a curve."""
    axes.figure.legend(loc="outside lower center", ncols=columns)
