"""A table of distributions whose rows are not all of one kind."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np

from bayeside.distributions.base import Distribution
from bayeside.distributions.ends import Ends
from bayeside.numerics.arrays import Array, Flags, Index, Values
from bayeside.numerics.maps import Map
from bayeside.numerics.quadrature import Landmarks


@dataclass(frozen=True, repr=False)
class Stitched(Distribution):
    """Row i is row `place[i]` of `parts[part[i]]`. The parts share their axis and their support."""

    parts: list[Distribution]
    """A list, since taking some rows must leave the parts whole."""
    part: Index
    place: Index

    _internal = frozenset({"of", "part", "parts", "place"})

    @classmethod
    def of(cls, parts: Sequence[Distribution], rows: Sequence[Index]) -> "Stitched":
        """`rows[k]` are the table's rows that `parts[k]` gives, in its order."""
        part, place = np.empty((2, sum(map(len, rows))), dtype=np.intp)
        for number, own_rows in enumerate(rows):
            part[own_rows], place[own_rows] = number, np.arange(len(own_rows))
        return cls([each.on(parts[0].axis) for each in parts], part, place)

    @property
    def axis(self) -> Map:
        return self.parts[0].axis

    @property
    def ends(self) -> Ends:
        return self.parts[0].ends

    @property
    def axis_landmarks(self) -> Landmarks:
        centres = self._by_part(lambda part: part.axis_landmarks.centres[0])
        return Landmarks.at(centres, self._by_part(lambda part: part.axis_landmarks.widths[0]))

    def axis_log(self, u: Values) -> Values:
        return self._by_part(lambda part, u: part.axis_log(u), u)

    def axis_log_tail(self, u: Values, upper: Flags) -> Values:
        return self._by_part(lambda part, u, upper: part.axis_log_tail(u, upper), u, upper)

    def axis_quantile(self, p: Values, upper: Flags) -> Values:
        return self._by_part(lambda part, p, upper: part.axis_quantile(p, upper), p, upper)

    def _by_part(self, ask: Callable[..., Values], *arguments: Values | Flags) -> Array:
        shape, each, flat = self.flatten(*arguments)
        found = np.empty(len(each.part))
        for number, part in enumerate(self.parts):
            if len(own := np.flatnonzero(each.part == number)):
                _, part, _ = part.flatten()  # so that any table is made once, for all of the part's rows
                found[own] = ask(part.take(each.place[own]), *(values[own] for values in flat))
        return found.reshape(shape)

    def __repr__(self) -> str:
        return f"<rows of {len(self.parts)} kinds>"
