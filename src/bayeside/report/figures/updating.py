"""Figures of how evidence moves a probability."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING

import numpy as np
from scipy import special

from bayeside.report.figures import style
from bayeside.report.words import chance

if TYPE_CHECKING:
    from matplotlib.axes import Axes


def draw_before_and_after(
    axes: Axes, curves: Mapping[str, Sequence[float]], subject: str, case: tuple[float, float] | None = None
) -> None:
    """The probability after against that before, for each run of log Bayes factors."""
    log_odds = np.linspace(-14, 14, 401)
    axes.plot([0, 1], [0, 1], color=style.GREY, linewidth=0.8, linestyle=":")
    for i, (name, logs) in enumerate(curves.items()):
        after = special.expit(log_odds + sum(logs))
        axes.plot(special.expit(log_odds), after, label=name, clip_on=False, **style.line(i))
    if case:
        label = f"This patient: {chance(case[0])} to {chance(case[1])}"
        axes.plot(*case, "o", color=style.INK, clip_on=False, zorder=5, label=label)
    axes.set(
        xlim=(0, 1), ylim=(0, 1), xlabel=f"Probability of {subject} before", ylabel=f"Probability of {subject} after"
    )
    style.percent_axis(axes.xaxis)
    style.percent_axis(axes.yaxis)
    style.legend_below(axes)
