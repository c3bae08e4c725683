"""A number needed to treat, on the axis of its risk difference, where its interval is in one piece."""

from __future__ import annotations

from typing import TYPE_CHECKING

from bayeside.evidence import MEASURES
from bayeside.inference.two_arms import NumberNeeded
from bayeside.report import words
from bayeside.report.figures.rows import draw_intervals

if TYPE_CHECKING:
    from matplotlib.axes import Axes


def draw_number_needed(axes: Axes, needed: NumberNeeded) -> None:
    draw_intervals(axes, [("", 1 / needed.median, 1 / needed.at_lower, 1 / needed.at_upper)], MEASURES["RD"], 0.0)
    low, high = axes.get_xlim()
    ticks = [float(x) for x in axes.get_xticks() if low <= x <= high]
    top = axes.secondary_xaxis("top")
    top.set_xticks(ticks, [words.figures(1 / abs(x), 2) if abs(x) > 1e-9 * (high - low) else "∞" for x in ticks])
    top.set_xlabel("Patients treated for one outcome changed")
