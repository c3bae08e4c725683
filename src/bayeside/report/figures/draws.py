"""Figures of draws."""

from __future__ import annotations

from collections.abc import Callable
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from matplotlib.axes import Axes


def draw_relabelled(axes: Axes, draw: Callable[[Axes], None], reword: Callable[[str], str]) -> None:
    """Another figure, with its annotations and legend reworded."""
    draw(axes)
    for text in (*axes.texts, *(text for legend in axes.figure.legends for text in legend.get_texts())):
        text.set_text(reword(text.get_text()))
