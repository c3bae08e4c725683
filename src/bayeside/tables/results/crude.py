"""The textbook estimates from two arms, which serve only to check a table against the results that it prints."""

from collections.abc import Sequence
from typing import Literal

import numpy as np

from bayeside.evidence import MEASURES
from bayeside.numerics.arrays import Array, quiet
from bayeside.tables.results.layouts import Layout, part_of

_CLOSE = 0.5
"""A printed estimate agrees with the crude one when it is within this many standard errors of it."""


@quiet
def from_counts(measure: str, a: Array, n1: Array, c: Array, n2: Array) -> tuple[Array, Array]:
    """The estimate, a ratio as its log, and its standard error, as RevMan computes them (Deeks and Higgins 2010)."""
    if measure == "Peto":
        n, events = n1 + n2, a + c
        variance = n1 * n2 * events * (n - events) / (n**2 * (n - 1))
        return (a - n1 * events / n) / variance, 1 / np.sqrt(variance)
    difference, all_had_it = a / n1 - c / n2, (a == n1) & (c == n2)
    half = 0.5 * ((a == 0) | (c == 0) | (a == n1) | (c == n2))
    if measure != "RD":  # RevMan gives no ratio for a study without events
        half = np.where((a == 0) & (c == 0), np.nan, half)
    a, c, n1, n2 = a + half, c + half, n1 + 2 * half, n2 + 2 * half
    if measure == "RD":
        return difference, np.sqrt(a * (n1 - a) / n1**3 + c * (n2 - c) / n2**3)
    if measure == "RR":
        return np.where(all_had_it, 0, np.log(a / n1 * n2 / c)), np.sqrt(1 / a - 1 / n1 + 1 / c - 1 / n2)
    return np.log(a / (n1 - a) * (n2 - c) / c), np.sqrt(1 / a + 1 / (n1 - a) + 1 / c + 1 / (n2 - c))


@quiet
def from_means(measure: str, m1: Array, sd1: Array, n1: Array, m2: Array, sd2: Array, n2: Array) -> tuple[Array, Array]:
    """The mean difference or Hedges' g, and its standard error."""
    if measure == "MD":
        return m1 - m2, np.sqrt(sd1**2 / n1 + sd2**2 / n2)
    n = n1 + n2
    pooled = np.sqrt(((n1 - 1) * sd1**2 + (n2 - 1) * sd2**2) / (n - 2))
    g = (m1 - m2) / pooled * (1 - 3 / (4 * n - 9))
    return g, np.sqrt(n / (n1 * n2) + g**2 / (2 * (n - 3.94)))


@quiet
def _crude(layout: Layout, measure: str, arms: Sequence[Array]) -> tuple[Array, Array]:
    parts = tuple(part_of(role) for role in layout.roles[: len(arms) // 2])
    if parts == ("events", "n"):
        return from_counts(measure, *arms)
    if parts == ("events", "others"):
        return from_counts(measure, arms[0], arms[0] + arms[1], arms[2], arms[2] + arms[3])
    if parts == ("events", "exposure"):
        a, t1, c, t2 = arms
        if measure == "IRD":
            return a / t1 - c / t2, np.sqrt(a / t1**2 + c / t2**2)
        return np.log((a + 0.5) / t1 * t2 / (c + 0.5)), np.sqrt(1 / (a + 0.5) + 1 / (c + 0.5))
    m1, s1, n1, m2, s2, n2 = arms
    if "se" in parts:
        s1, s2 = s1 * np.sqrt(n1), s2 * np.sqrt(n2)
    return from_means(measure, m1, s1, n1, m2, s2, n2)


@quiet
def agreement_with_arms(
    layout: Layout, arms: Sequence[Array], printed: Array, measure: str | None, is_log: bool
) -> tuple[Literal["same", "inverse", "different"], str]:
    """How most printed estimates stand to those from the arms, and the measure that comes nearest if none is named."""
    same, inverse, distance = {}, {}, {}
    for name in [str(measure)] if measure in layout.measures else layout.measures:
        crude, se = _crude(layout, name, arms)
        shown = np.log(printed) if MEASURES[name].is_ratio and not is_log else printed
        if name == "RD" and np.nanmax(np.abs(shown), initial=0) > 1:  # in percentage points
            shown = shown / 100
        known = np.isfinite(crude + se + shown)
        if not known.any():
            return "same", name
        allowed = _CLOSE * se[known] + 0.01
        same[name] = float(np.mean(np.abs(shown - crude)[known] <= allowed))
        inverse[name] = float(np.mean(np.abs(shown + crude)[known] <= allowed))
        distance[name] = np.mean(np.abs(shown - crude)[known])
    nearest = min(distance, key=lambda name: distance[name])
    if max(inverse.values()) > max(*same.values(), 0.5):
        return "inverse", nearest
    return "same" if max(same.values()) > 0.5 else "different", nearest
