"""The margin of non-inferiority, marked on a figure whose x axis is the effect."""

from __future__ import annotations

from collections.abc import Callable
from typing import TYPE_CHECKING

import numpy as np

from bayeside.report.figures import style

if TYPE_CHECKING:
    from matplotlib.axes import Axes

_ROOM = 0.05
"""The share of the axis left beyond a margin that the figure did not reach."""


def mark(axes: Axes, margin: float) -> None:
    """A labelled dashed line."""
    axes.axvline(margin, color=style.RED, linewidth=1.2, linestyle="--")
    axes.annotate(
        "Margin",
        (margin, 1),
        (3, -2),
        axes.get_xaxis_transform(),
        "offset points",
        color=style.RED,
        fontsize=8,
        va="top",
    )


def draw_marked(axes: Axes, draw: Callable[[Axes], None], margin: float) -> None:
    """Another figure, widened to reach the margin if need be, with the margin marked."""
    draw(axes)
    scale = axes.xaxis.get_transform()
    low, high, at = scale.transform(np.array([*axes.get_xlim(), margin]))
    room = _ROOM * (high - low)
    axes.set_xlim(*scale.inverted().transform(np.array([min(low, at - room), max(high, at + room)])))
    mark(axes, margin)
