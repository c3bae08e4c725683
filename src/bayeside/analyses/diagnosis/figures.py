"""The tree of natural frequencies."""

from __future__ import annotations

from typing import TYPE_CHECKING

from bayeside.analyses.diagnosis.wording import people
from bayeside.diagnosis import Frequencies
from bayeside.report.figures import style
from bayeside.report.words import chance

if TYPE_CHECKING:
    from matplotlib.axes import Axes


def draw_tree(axes: Axes, found: Frequencies) -> None:
    """The natural-frequency tree."""
    ill, well = found.true_positives + found.false_negatives, found.false_positives + found.true_negatives
    boxes = [  # x, y, the x it hangs from, count, name, colour
        (0.5, 0.9, None, found.total, "people tested", style.GREY),
        (0.25, 0.55, 0.5, ill, "have the disease", style.GREY),
        (0.75, 0.55, 0.5, well, "do not", style.GREY),
        (0.125, 0.2, 0.25, found.true_positives, "true positives", style.RED),
        (0.375, 0.2, 0.25, found.false_negatives, "false negatives", style.BLUE),
        (0.625, 0.2, 0.75, found.false_positives, "false positives", style.RED),
        (0.875, 0.2, 0.75, found.true_negatives, "true negatives", style.BLUE),
    ]
    for x, y, parent, count, name, colour in boxes:
        if parent is not None:
            axes.plot([parent, x], [y + 0.35, y], color=style.GREY, linewidth=1)
        frame = {"boxstyle": "round,pad=0.5", "facecolor": "white", "edgecolor": colour, "linewidth": 1.5}
        axes.text(x, y, f"{people(count)}\n{name}", ha="center", va="center", bbox=frame)
    if positive := found.true_positives + found.false_positives:
        share = f"{people(found.true_positives)} ({chance(found.true_positives / positive)})"
        axes.text(0.5, 0.02, f"Of {people(positive)} who test positive, {share} have the disease.", ha="center")
    axes.set(xlim=(0, 1), ylim=(0, 1))
    axes.set_axis_off()
